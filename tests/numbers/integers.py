"""Integer arithmetic on each side of the immediate, 64-bit, 128-bit and GMP ranges."""

import math
import operator
import random
import zlib

rng = random.Random(1)
edges = [sign * ((1 << bits) + step) for bits in (0, 50, 63, 64, 127, 128, 400) for step in (-1, 0, 1) for sign in (1, -1)]
numbers = edges + [rng.getrandbits(rng.randrange(300)) * rng.choice((1, -1)) for _ in range(20)]


def outcome(function, *args):
    try:
        return function(*args)
    except (ArithmeticError, ValueError) as error:
        return type(error).__name__, str(error)


def summarise(label, results):
    print(label, zlib.crc32(repr(list(results)).encode()))


names = "add sub mul floordiv mod truediv and_ or_ xor lt eq".split()
for function in [*(getattr(operator, name) for name in names), divmod, math.gcd, math.lcm]:
    summarise(function.__name__, (outcome(function, a, b) for a in numbers for b in numbers))
for function in (operator.lshift, operator.rshift, pow, round, math.comb):
    summarise(function.__name__, (outcome(function, a, b) for a in numbers for b in (-3, 0, 1, 2, 13)))
for function in (hash, float, hex, oct, abs, operator.invert, int.bit_length, int.bit_count, math.isqrt):
    summarise(function.__name__, (outcome(function, n) for n in numbers))
summarise("modular", (outcome(pow, a, b, 1_000_003 << 70 | 1) for a in numbers for b in edges))
print(all(int(str(n)) == int(bin(n), 0) == int.from_bytes(n.to_bytes(60, signed=True), signed=True) == n for n in numbers))
print(outcome(str, 10**5000), outcome(int, "1" * 5000), outcome(int, "1__0"), int(" -\u0661_2 "))
