"""Time programs on apython and on CPython, in turn. Print a Markdown table, and draw docs/performance.svg.

Usage: bench.py APYTHON [PROGRAM...]. With programs named, no chart is drawn. The CPython is the one that runs this.
"""

import html
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RUNS = 5


class Result(NamedTuple):
    name: str
    cpython: float
    apython: float

    @property
    def speedup(self) -> float:
        return self.cpython / self.apython


def timed(interpreter: str, program: Path) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.run([interpreter, program], check=True, stdout=subprocess.PIPE).stdout
    return time.perf_counter() - start, output


def measure(apython: str, program: Path) -> Result:
    runs = [(timed(sys.executable, program), timed(apython, program)) for _ in range(RUNS)]
    if any(theirs[1] != ours[1] for theirs, ours in runs):
        sys.exit(f"{program.name} prints something else on apython")
    return Result(program.stem, min(theirs[0] for theirs, _ in runs), min(ours[0] for _, ours in runs))


def chart(results: list[Result]) -> str:
    left, width, row = 150, 460, 22
    scale, height = width / max(result.speedup for result in results), row * (len(results) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}" height="{height}"',
        ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="16">Times as fast as CPython 3.12, which is the dashed line</text>',
    ]
    for number, result in enumerate(sorted(results, key=lambda result: -result.speedup), 1):
        y, length = number * row + 6, result.speedup * scale
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{html.escape(result.name)}</text>',
            f'<rect x="{left}" y="{y}" width="{length:.0f}" height="16" fill="#3a76af"/>',
            f'<text x="{left + length + 6:.0f}" y="{y + 13}">{result.speedup:.1f}</text>',
        ]
    parts.append(f'<path d="M{left + scale:.0f} {row}V{height - 10}" stroke="black" stroke-dasharray="3"/></svg>')
    return "\n".join(parts) + "\n"


def main() -> None:
    apython, named = str(Path(sys.argv[1]).resolve()), [Path(name) for name in sys.argv[2:]]
    print("| Program | CPython, ms | apython, ms | Times as fast |\n|---|--:|--:|--:|")
    results = []
    for program in named or sorted((ROOT / "scripts" / "benchmarks").glob("*.py")):
        results.append(result := measure(apython, program))
        print(f"| {result.name} | {result.cpython * 1e3:.0f} | {result.apython * 1e3:.0f} | {result.speedup:.1f} |")
    print(f"| geometric mean | | | {statistics.geometric_mean(result.speedup for result in results):.1f} |")
    if not named:
        (ROOT / "docs" / "performance.svg").write_text(chart(results))


if __name__ == "__main__":
    main()
