"""Time single expressions on apython and on this CPython, check that their results agree, and list them worst last.

A list in sweeps/ is blocks with blank lines between them: a line of set-up, then an expression a line. A block whose
set-up uses `n` runs with n = 8 and with n = 50,000.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LISTS = Path(__file__).resolve().with_name("sweeps")
BATCH_SECONDS = 0.002
# A generator, so that the set-up runs once and its names stay local.
TIMER = """
def timer(n):
    {setup}
    _loops = yield {expression}
    while True:
        _start = _clock()
        for _ in range(_loops):
            _result = {expression}
        _loops = yield _clock() - _start
"""


def cases(word: str) -> Iterator[tuple[str, str, int | None]]:
    for path in sorted(LISTS.glob("*.txt")):
        for setup, *expressions in map(str.splitlines, path.read_text("utf-8").strip().split("\n\n")):
            for size in (8, 50_000) if re.search(r"(?<!\\)\bn\b", setup) else (None,):
                yield from ((setup, each, size) for each in expressions if word in each or word == path.stem)


def measure(setup: str, expression: str, size: int | None) -> tuple[float, int]:
    """Return nanoseconds, and a checksum of the result. Floats are cut short, since their last bit may differ."""
    namespace: dict[str, Any] = {"_clock": time.thread_time}
    exec(TIMER.format(setup=setup, expression=expression), namespace)
    timer = namespace["timer"](size)
    result = next(timer)
    checksum = zlib.crc32((f"{result:.12}" if isinstance(result, float | complex) else ascii(result)).encode())
    loops = 1
    while timer.send(loops) < BATCH_SECONDS:
        loops *= 4
    return 1e9 * min(timer.send(loops) for _ in range(3)) / loops, checksum


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("apython")
    parser.add_argument("word", nargs="?", default="", help="the name of a list, or part of an expression")
    word, apython = (options := parser.parse_args()).word, options.apython
    ours, theirs = (
        json.loads(subprocess.check_output([python, __file__, "--work", word])) for python in (apython, sys.executable)
    )
    rows = [
        (other[0] / own[0], other[0], own[0], expression + (f"  [n={size}]" if size else ""), own[1] == other[1])
        for (_, expression, size), own, other in zip(cases(word), ours, theirs, strict=True)
    ]
    print(f"{'speed-up':>9} {'CPython ns':>12} {'apython ns':>12}")
    for ratio, other, own, name, agrees in sorted(rows, reverse=True):
        print(f"{ratio:8.2f}x {other:12.0f} {own:12.0f}  {name}{'' if agrees else '  WRONG'}")
    print(f"{statistics.geometric_mean(row[0] for row in rows):.2f}x CPython over {len(rows)} cases")
    return int(not all(row[-1] for row in rows))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        sys.set_int_max_str_digits(0)
        print(json.dumps([measure(*case) for case in cases(sys.argv[2])]))
    else:
        sys.exit(main())
