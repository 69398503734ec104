"""Work a sheet of calculus, algebra and linear algebra problems with SymPy and mpmath."""

import zlib

import mpmath
import sympy as sp

x, y, z = sp.symbols("x y z")
answers = []


def answer(label, value, show=False):
    answers.append(f"{label}: {value}")
    if show:
        print(answers[-1])


answer("expand", sp.expand((x + 2 * y - z + 1) ** 6))
answer("factor", sp.factor(x**12 - y**12))
answer("partial fractions", sp.apart((3 * x + 5) / (x**3 - x), x), show=True)
answer("derivative", sp.diff(sp.exp(x**2) * sp.sin(x) / (1 + x), x, 3))
answer("integral", sp.integrate(x**2 * sp.cos(x), x), show=True)
answer("series", sp.series(sp.log(1 + sp.sin(x)), x, 0, 6), show=True)
answer("limit", sp.limit((1 + 3 / x) ** x, x, sp.oo))
answer("system", sp.solve([x**2 + y**2 - 25, x - y - 1], [x, y]), show=True)
hilbert = sp.Matrix(7, 7, lambda i, j: sp.Rational(1, i + j + 1))
answer("determinant", hilbert.det(), show=True)
answer("inverse", hilbert.inv().tolist())
answer("eigenvalues", sorted(sp.Matrix([[2, 1, 0], [1, 2, 0], [0, 0, 5]]).eigenvals()))
answer("primes", sorted(sp.factorint(2**64 + 1).items()))
parsed = sp.sympify("(x**2 - 1)/(x - 1) + 1/3")
answer("parsed", sp.latex(sp.cancel(parsed)))
answer("pretty", sp.pretty(sp.Integral(sp.sqrt(1 / x), x), use_unicode=True, wrap_line=False))
curve = sp.lambdify(x, sp.diff(sp.sin(x) * sp.exp(-x / 5), x), "math")
answer("sampled", "%.8f" % sum(curve(n / 100) for n in range(2000)))
mpmath.mp.dps = 2000
answer("pi", +mpmath.pi)
mpmath.mp.dps = 40
answer("quadrature", mpmath.quad(lambda t: mpmath.exp(-t * t), [0, 2]), show=True)
print("crc32 %08x" % zlib.crc32("\n".join(answers).encode()))
