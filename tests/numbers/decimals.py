"""Decimal operations give the same results and signals, on random operands and in odd contexts."""

import decimal
import random
import sys
import zlib
from decimal import Context, Decimal

ROUNDINGS = sorted(name for name in dir(decimal) if name.startswith("ROUND_"))
UNARY = "abs exp ln log10 logb minus next_minus next_plus normalize sqrt to_eng_string to_integral_exact".split()
BINARY = "add subtract multiply divide divide_int remainder remainder_near quantize compare_total max_mag".split()
BINARY += "min next_toward scaleb rotate shift".split()
FORMATS = ["", "f", ".2f", "e", ".3E", ".4g", ",.1f", "012,f", "+.1%", "*^20", "=+12.0f", "015e", ".0e"]
rng = random.Random(1)


def number():
    if rng.random() < 0.04:
        return Decimal(rng.choice(["inf", "-inf", "nan12", "-snan", "0", "-0e5", "0e-9", "1", "1.00"]))
    digits = rng.randrange(10 ** rng.choice([1, 2, 5, 19, 28, 39, 60]))
    return Decimal(f"{rng.choice('+-')}{digits}e{rng.choice([0, 0, -2, rng.randint(-70, 40)])}")


def outcome(name, *operands):
    limit = rng.choice([9, 60, 999999])
    context = Context(rng.choice([1, 3, 9, 28, 50]), rng.choice(ROUNDINGS), -limit, limit, traps=[])
    result = getattr(context, name)(*operands)
    return f"{name}{operands} {result} {context}"


def show(title, lines):
    text = "\n".join(lines)
    print(text if sys.argv[1:] else (title, zlib.crc32(text.encode())))


count = int(sys.argv[1]) if sys.argv[1:] else 100
for name in UNARY:
    show(name, (outcome(name, number()) for _ in range(count)))
for name in BINARY:
    show(name, (outcome(name, number(), number()) for _ in range(count)))
for spec in FORMATS:
    show(spec, (f"{x} {spec} {x:{spec}}" for x in (number() for _ in range(count))))
show("hash", (f"{x} {hash(x)} {float(x)} {round(x)}" for x in (number() for _ in range(count)) if x.is_finite()))
for base, exponent in [("2", "0.5"), ("4", "0.5"), ("1.05", "360"), ("0.10", "-2"), ("-3", "41"), ("1e9", "1.5")]:
    print(Decimal(base) ** Decimal(exponent))
