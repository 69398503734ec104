from fractions import Fraction

from _show import show

show(
    lambda: sum([0.1] * 10), lambda: sum([1, 2**63, 0.5]), lambda: sum([1e100, 1.0, -1e100]), lambda: sum([[1], [2]], []),
    lambda: sum([True, Fraction(1, 2), 2]), lambda: sum([], ""), lambda: sum([-0.0], -0.0),
    lambda: min([], default=4), lambda: max(1, 1.0), lambda: min("b", "A", key=str.lower), lambda: max([]), lambda: max(),
    lambda: min(1, 2, default=3), lambda: (all([]), any([0, []]), all(iter([1, 0]))),
    lambda: list(zip("ab", "abc", strict=True)), lambda: list(zip("ab", "ab", "a", strict=True)),
    lambda: list(iter([3, 2, 1].pop, 3)), lambda: next(iter([]), 5), lambda: reversed({1}), lambda: ord("ab"), lambda: chr(-1),
    lambda: (bin(-5), oct(8), hex(2**64), round(2.5), round(1234, -2), pow(3, -1, 7)), lambda: print(1, sep=2),
)
print(1, 2, sep="", end="!\n", flush=True)
