"""Decimal arithmetic under every rounding, around the sizes where its representation changes."""

import decimal
import operator
from random import Random

ALLOWED = ()
COMPARED = True

ROUNDINGS = sorted(name for name in dir(decimal) if name.startswith("ROUND_"))
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.mod, operator.lt, operator.eq]

Case = tuple[int, str, int, str, str]


def number(random: Random) -> str:
    digits = random.choices(
        random.choice(["0123456789", "9", "05", "10"]), k=random.choice([1, 2, 4, 9, 19, 20, 38, 39, 60])
    )
    return f"{random.choice('+-')}{''.join(digits)}e{random.choice([0, 0, -1, -2, -9, -30, 3, 40])}"


def generate(random: Random) -> Case:
    precision, highest = random.choice([1, 2, 9, 19, 28, 37, 38, 39, 50]), random.choice([45, 99, 999999])
    return precision, random.choice(ROUNDINGS), highest, number(random), number(random)


def run(case: Case) -> list[object]:
    precision, rounding, highest, *texts = case
    results: list[object] = []
    for operation in [*OPERATIONS, decimal.Decimal.quantize]:
        with decimal.localcontext(decimal.Context(precision, rounding, -highest, highest, traps=[])) as context:
            result = operation(*map(decimal.Decimal, texts))
            results.append((result, sorted(signal.__name__ for signal, is_set in context.flags.items() if is_set)))
    return results
