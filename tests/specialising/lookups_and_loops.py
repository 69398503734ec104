"""Lookups, unpacking and loops that have forms of their own, as what they work on changes."""

import collections
import enum

WARM = 1500
Row = collections.namedtuple("Row", "a b c d e")


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Limits:
    highest = 5


class Anything:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return hash("key")


class Noisy:
    def __del__(self):
        print("freed")


def attempt(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return repr(error)


def look(table, key):
    return key in table, key not in ("a", 1, None), key in {"key", 2}, table.get(key, 0), key == Colour.RED or table[key]


def unpack(row, a=None):
    a, b, c, d, e = row
    row, b, b, d, f = row
    return a, b, c, d, e, row, f


def walk(container, change):
    seen = []
    for item in container:
        seen.append(item)
        change(len(seen))
    return seen


def capped(n):
    return (n if n < Limits.highest else Limits.highest) + (1 if n % 2 else 0.5)


for _ in range(WARM):
    look({"key": 1}, "key"), unpack((1, 2, 3, 4, 5)), capped(_)
for key in ["key", "".join(["k", "ey"]), "other", Anything(), 1, True, 1.0, None, Colour.RED, [], (1, (2, "x"))]:
    print(attempt(look, {"key": 1, 1: 2, (1, (2, "x")): 3}, key), attempt(look, {}, key))
for row in [[1, 2, 3, 4, 5], Row(*"abcde"), "vwxyz", (1, 2), range(6)]:
    print(attempt(unpack, row))
print(unpack((1, 2, 3, 4, 5), Noisy()))

for view in (iter, dict.values, dict.items, set):
    for change in (lambda table: None, lambda table: table.pop(3), lambda table: table.update({9: table.pop(0)})):
        for _ in range(50):
            walk(view(dict.fromkeys(range(40))), id)
        table = {n: -n for n in range(6)}
        del table[2]
        print(attempt(walk, view(table), lambda count: count == 2 and change(table)))

for highest in (2, 2.5, "text"):
    Limits.highest = highest
    print(attempt(lambda: sum(capped(n) for n in range(WARM))))
