"""An operator whose method runs in its own frame still reflects, declines and raises as usual."""

WARM = 300


class Money:
    def __init__(self, amount):
        self.amount = amount

    def __add__(self, other):
        if not isinstance(other, Money) or other.amount < 0:
            return NotImplemented
        return Money(self.amount + other.amount)

    def __lt__(self, other):
        return NotImplemented if self.amount < 0 else [] if self.amount == 0 else self.amount < other.amount

    def __gt__(self, other):
        return "reflected"

    def __eq__(self, other):
        return self.amount == other.amount if isinstance(other, Money) and self.amount >= 0 else NotImplemented

    def __mul__(self, times):
        yield from range(times)

    def __repr__(self):
        return f"Money({self.amount})"


class Debt(Money):
    def __radd__(self, other):
        return "debt first"


def add(a, b):
    a += b
    return a


OPERATIONS = [add, lambda a, b: a < b, lambda a, b: "yes" if a < b else "no", lambda a, b: "same" if a == b else a != b]


def show(label):
    for operation in OPERATIONS:
        for _ in range(WARM):
            operation(Money(1), Money(2))
        results = []
        for a, b in [(1, Money(2)), (1, Money(-2)), (-1, Money(-1)), (0, Money(1)), (1, 5), (1, None), (1, Debt(1))]:
            try:
                results.append(operation(Money(a), b))
            except (TypeError, AttributeError) as error:
                results.append(str(error))
        print(label, results)


show("start")
print([list(Money(1) * 3) for _ in range(WARM)][-1])
Money.__iadd__ = lambda self, other: "in place"
Money.__lt__ = lambda self, other: 0
show("patched")
