class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(subject):
    match subject:
        case 0 | None:
            return "nothing"
        case int(n) if n < 0:
            return f"negative {n}"
        case [Point(0, y=y), *rest]:
            return f"on the axis at {y}, then {len(rest)}"
        case (first, _, last):
            return f"three from {first} to {last}"
        case {"kind": str() as kind, **others}:
            return f"{kind!r:>8} {others}"
        case Point(1, 2, 3):
            return "unreachable"
    return "other"


for subject in (0, -4, [Point(0, 5), 1], "abc", range(3), {"kind": "k", 1: 2}, {"kind": 1}, Point(1, 2)):
    try:
        print(describe(subject))
    except TypeError as error:
        print(error)
