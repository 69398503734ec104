"""Write random numeric programs, and compare three runs of each: typed at once, never typed, and on CPython.

Usage: fuzz_typed.py APYTHON [FIRST_SEED [COUNT]]. A program that differs is kept, and its path is printed.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

INTS = ["0", "1", "2", "3", "7", "-1", "-5", "255", "65521", "2**31", "2**50 - 1", "-2**50", "2**63", "2**64 - 1"]
FLOATS = ["0.0", "-0.0", "0.5", "2.0", "-1.25", "3.1", "1e-3", "1e300"]
SURPRISES = [*INTS, *FLOATS, "True", "None", "math.inf", "math.nan", "2**200"]
FUNCTIONS_PER_PROGRAM = 25

PRELUDE = """\
import math
MASK = 2**64 - 1
class Box:
    def __init__(self):
        self.i, self.f, self.row = 3, 0.25, [1, 2, 3, 4]
    def twice(self, n):
        return n + n
def blend(a, b):
    return a * 3 - b
def tame(n):
    return n % 1009 if isinstance(n, int) and n.bit_length() > 300 else n
"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def index(self) -> str:
        return self.random.choice(["0", "-1", "k", "k - 1", "k + 1", "n % 4", "n & 3", "(i0 ^ n) & 3"])

    def variable(self, kind: str) -> str:
        if kind == "i":
            places = ["box.i", f"ints[{self.index()}]", f"box.row[{self.index()}]", f"grid[k][{self.index()}]"]
        else:
            places = ["box.f", f"floats[{self.index()}]"]
        return self.random.choice([f"{kind}0", f"{kind}1", f"{kind}2", f"g{kind}", *places])

    def integer(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.15:
            leaves = [self.variable("i"), self.variable("i"), "n", f"({self.random.choice(INTS)})"]
            return self.random.choice([*leaves, self.random.choice(["len(ints)", "data[k]", "pair[1]"])])
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        shift, divisor = self.random.choice([1, 5, 13, 31, 63]), self.random.choice([2, 7, 16, 1000003, 2**32, 2**64])
        forms = [f"({a} {symbol} {b})" for symbol in ("+", "-", "*", "&", "|", "^", "//", "%")]
        forms += [f"({a} << {shift})", f"({a} >> {shift})", f"({a} % {divisor})", f"({a} // {divisor})", f"(-{a})"]
        forms += [f"({a} * {b} & MASK)", f"(~{a})", f"abs({a})", f"min({a}, {b})", f"max({a}, {b})", f"({a} ** 2)"]
        forms += [f"blend({a}, {b})", f"box.twice({a})", f"({a} if {self.test(depth - 1)} else {b})"]
        return self.random.choice([*forms, f"int({self.real(depth - 1)})", f"({a} + ({a} < {b}))"])

    def real(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.15:
            return self.random.choice([self.variable("f"), self.variable("f"), f"({self.random.choice(FLOATS)})"])
        a, b, n = self.real(depth - 1), self.real(depth - 1), self.integer(depth - 1)
        forms = [f"({a} {symbol} {b})" for symbol in ("+", "-", "*", "+", "-", "*", "/", "//", "%")]
        forms += [f"({a} * {n})", f"({n} - {a})", f"({n} / 7)", f"({a} / 4)", f"(-{a})", f"abs({a})", f"float({n})"]
        return self.random.choice(
            [*forms, f"min({a}, {b})", f"math.sqrt(abs({a}))", f"({a} * math.pi)", f"blend({a}, {b})"]
        )

    def test(self, depth: int) -> str:
        left, right = (self.random.choice([self.integer, self.real])(depth) for _ in range(2))
        comparison = f"{left} {self.random.choice(['<', '<=', '==', '!=', '>', '>='])} {right}"
        return self.random.choice([comparison, comparison, left, f"not {left}", f"0 <= {left} < {right}"])

    def statement(self) -> list[str]:
        kind = self.random.choice("if")
        target, other = self.variable(kind), self.variable(kind)
        value = (self.integer if kind == "i" else self.real)(self.random.randint(0, 3))
        bounded = f"{value} % {self.random.choice([97, 2**32, 2**61 - 1, 2**64])}" if kind == "i" else value
        forms = [[f"{target} = {bounded}"]] * 3 + [[f"{target} {self.random.choice('+-')}= {bounded}"]] * 2
        forms += [[f"{target}, {other} = {other}, {bounded}"], [f"log.append({value})"], [f"{target} = tame({value})"]]
        forms += [[f"if {self.test(1)}:", f"    {target} = {bounded}"], [f"if {self.test(1)}:", "    continue"]]
        return self.random.choice(forms)

    def function(self, number: int) -> str:
        body = [line for _ in range(self.random.randint(2, 6)) for line in self.statement()]
        surprise = f"{self.variable(self.random.choice('if'))} = {self.random.choice(SURPRISES)}"
        lines = [
            f"def f{number}():",
            "    global gi, gf",
            "    i0, i1, i2, gi, f0, f1, f2, gf = 1, 12, 345, 6, 0.5, 1.5, -2.25, 4.0",
            "    box, ints, floats, data, pair, log = Box(), [5, 6, 7, 8], [0.1, 0.2, 0.3, 0.4], b'abcd', (1, 2), []",
            "    grid = [[x * y for x in range(4)] for y in range(4)]",
            "    for n in range(300):",
            "        k = n % 3",
            "        try:",
            f"            if n == {self.random.randint(100, 400)}:",
            f"                {surprise}",
            *(f"            {line}" for line in body),
            "        except (ArithmeticError, TypeError, ValueError) as error:",
            "            log.append((str(error), error.__traceback__.tb_lineno))",
            "        log.append((i0, i1, i2, gi, f0, f1, f2, gf, box.i, box.f))",
            f"    print({number}, int.from_bytes(repr((log, ints, floats, grid, box.row)).encode()) % (2**61 - 1))",
            f"f{number}()",
        ]
        return "\n".join(lines) + "\n"

    def program(self) -> str:
        return PRELUDE + "".join(self.function(number) for number in range(FUNCTIONS_PER_PROGRAM))


def output(interpreter: str, script: Path, mode: str = "") -> tuple[int, bytes]:
    command = [interpreter, "-W", "ignore", "-X", "int_max_str_digits=0", str(script)]
    done = subprocess.run(command, env=os.environ | {"APYTHON_TYPED": mode}, capture_output=True, timeout=120)
    return done.returncode, done.stdout


def main() -> int:
    apython = os.path.abspath(sys.argv[1])
    first, count = [*map(int, sys.argv[2:]), *(1, 20)[len(sys.argv) - 2 :]]
    failures = 0
    for seed in range(first, first + count):
        script = Path(tempfile.gettempdir()) / f"apython-fuzz-{seed}.py"
        script.write_text(Writer(seed).program())
        expected = output(sys.executable, script)
        wrong = [mode for mode in ("eager", "never") if expected[0] != 0 or output(apython, script, mode) != expected]
        if wrong:
            print(f"{script} differs from CPython with APYTHON_TYPED={' and '.join(wrong)}")
            failures += 1
        else:
            script.unlink()
    print(f"{count - failures} passed, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
