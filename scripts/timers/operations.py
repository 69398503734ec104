"""Print the name and seconds of each expression in a file of scripts/sweeps.

Each block of the file is a line of set-up, then expressions. A set-up that uses `n` runs with a small and a large one.
"""

import re
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

BATCH_SECONDS = 0.004
SIZES = (8, 50_000)
# A generator, so that the set-up runs once and its names stay local.
TIMER = """
def timer(n):
    {setup}
    _loops = yield
    while True:
        _start = perf_counter()
        for _ in range(_loops):
            _result = {expression}
        _loops = yield perf_counter() - _start
"""


def seconds(setup: str, expression: str, size: int | None) -> float:
    namespace: dict[str, Any] = {"perf_counter": perf_counter}
    exec(TIMER.format(setup=setup, expression=expression), namespace)
    timer, loops = namespace["timer"](size), 1
    next(timer)
    while timer.send(loops) < BATCH_SECONDS:
        loops *= 4
    return min(timer.send(loops) for _ in range(3)) / loops


def main() -> None:
    sys.set_int_max_str_digits(0)
    for block in Path(sys.argv[1]).read_text(encoding="utf-8").strip().split("\n\n"):
        setup, *expressions = block.splitlines()
        for size in SIZES if re.search(r"(?<!\\)\bn\b", setup) else [None]:
            for expression in expressions:
                print(expression + (f"  [n={size}]" if size else ""), seconds(setup, expression, size), sep="\t")


main()
