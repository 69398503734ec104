"""Operators that were specialised for small numbers meet the edges of each representation."""

import math

EDGES = [0, 1, -1, 7, -7, 63, 64, True, 0.0, -0.0, 0.5, -2.5, 1e308, float("inf"), float("nan"), None]
EDGES += [sign * (2**bits + offset) for bits in (31, 32, 50, 53, 63, 64, 127) for offset in (-1, 0) for sign in (1, -1)]


def outcome(function, a, b):
    try:
        return repr(function(a, b))
    except (ArithmeticError, TypeError, ValueError) as error:
        return repr(error)


for symbol in "+ - * / // % & | ^ << >> < <= == != > >=".split():
    for warm in ((5, 3), (5.0, 3.0), (5, 3.0), (2**63, 3)):
        for body in (f"a {symbol} b", f"(a {symbol} b) * 2 - a", f"1 if a {symbol} b else 0"):
            function = eval(f"lambda a, b: {body}")
            for _ in range(300):
                outcome(function, *warm)
            pairs = [(a, b) for a in EDGES for b in EDGES if symbol != "<<" or not isinstance(b, int) or b < 200]
            text = " ".join(outcome(function, a, b) for a, b in pairs)
            print(body, len(text), int.from_bytes(text.encode()) % (2**61 - 1))


def many_arguments(a, n):
    return max(0, a, a, a, a, a, a, a, a, a, a, n + 1, n + 2), "{}{}".format(a, a, a, a, a, a, a, a, a, a, n * 2, -n)


def through_a_module(a, n):
    return math.hypot(0, a, a, a, a, a, a, a, a, a, a, n + 1, n + 2)


for n in [1] * 1000 + [2**70]:
    results = many_arguments(1, n), through_a_module(1, n)
print(results, through_a_module(1, 1.5))


def long_text_and_merged_entries():
    for size in (1023, 1024, 1025, 5000):
        text, table = "a" * size, {"a" * size: 1}
        others = ["a" * (size - 1) + end for end in "ab"]
        print(size, sum(text == other for other in others * 300), sum(table.get(other, 0) for other in others * 300))
    old = {"a": 1, "b": 2}
    print({**old, "a": 3}, {**old, "c": 3, **old}, old)
    try:
        {**old, []: 1}
    except TypeError as error:
        print(error)


long_text_and_merged_entries()
