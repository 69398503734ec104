"""Floats and complex numbers: text, rounding, exact sums and special values."""

import cmath
import math
import random

rng = random.Random(2)
for x in [0.0, -0.0, 0.1, 2.675, 1e16, 5e-324, math.inf, *(rng.uniform(-1, 1) * 10 ** rng.randrange(-20, 20) for _ in range(20))]:
    print(x, x.hex(), hash(x), round(x, 3), round(x, -2), f"{x:.3e} {x:,.2f} {x:#.4g} {x:z=+12.1%}", "%8.3g" % x)
print([divmod(a, b) for a in (7.5, -7.5, 0.0) for b in (2.0, -0.3)])
print(math.fsum([1e100, 1.0, -1e100, 1e-100] * 3), math.hypot(3e200, 4e200), math.sumprod([0.1] * 10, [3] * 10))
print(math.nextafter(1, 2, steps=3), math.ulp(1e10), math.remainder(7, 2), math.log(10**400))
print(2**53 + 1 == float(2**53), 2**53 + 1 > float(2**53), (0.1).as_integer_ratio())
print(complex(" (1-j) "), (1 + 2j) ** 3, (1 + 2j) / (3 - 4j), f"{1.5 - 2j:>20.2f}", hash(3 + 0j), -0j)
print(cmath.sqrt(-4), cmath.exp(complex(-math.inf, math.nan)), cmath.atanh(complex(math.inf, 1)))
for call in ("1.0 / 0", "0.0 ** -1", "1e300 ** 2", "float('1_')", "int(math.nan)", "math.sqrt(-1)", "cmath.log(0)"):
    try:
        eval(call)
    except (ArithmeticError, ValueError) as error:
        print(repr(error))
