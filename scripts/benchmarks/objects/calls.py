"""Price orders through closures, decorators and flexible call signatures."""

ORDERS = 260000
call_counts = {}


def counted(func):
    def wrapper(*args, **kwargs):
        call_counts[func.__name__] = call_counts.get(func.__name__, 0) + 1
        return func(*args, **kwargs)

    return wrapper


def clamped(low=0, high=100000):
    def decorate(func):
        def limited(*args, **kwargs):
            return max(low, min(high, func(*args, **kwargs)))

        limited.__name__ = func.__name__
        return limited

    return decorate


def compose(*steps):
    def composed(value):
        for step in steps:
            value = step(value)
        return value

    return composed


def make_ledger(balance=0):
    def book(amount=0, *extras):
        nonlocal balance
        balance += amount + sum(extras)
        return balance

    return book


def percent(amount, rate=20, *, round_up=False):
    return (amount * rate + (99 if round_up else 0)) // 100


@counted
@clamped(high=40000)
def price(unit, quantity=1, discount=0, **fees):
    gross = unit * quantity
    return gross - percent(gross, rate=discount) + sum(fees.values())


@counted
def shipping(weight, zone=1, express=False):
    return (300 + weight * zone) * (2 if express else 1)


def main():
    book = make_ledger()
    options = [{}, {"zone": 3}, {"zone": 2, "express": True}]
    seed = 2024
    for _ in range(ORDERS):
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        unit, quantity = seed >> 19, seed % 7 + 1
        finish = compose(lambda v: v + percent(v, round_up=True), lambda v: v - v % quantity)
        amount = price(unit, quantity, discount=10, packing=50) if quantity > 3 else price(unit)
        book(finish(amount), shipping(unit % 40, **options[seed % 3]), percent(amount, 2))
    print(book(), call_counts)


if __name__ == "__main__":
    main()
