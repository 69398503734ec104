"""Measure apython beside CPython, in turn. Print a Markdown table for each suite."""

import argparse
import html
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

SCRIPTS = Path(__file__).resolve().parent
BENCHMARKS = SCRIPTS / "benchmarks"
PACKAGES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "apython" / "benchmark-packages"
SUITES = ["numeric", "objects", "scripts", "apps", "startup", "pyperformance"]
STARTUP = [
    "pass",
    "import json, re",
    "import argparse, logging, pathlib, dataclasses, subprocess",
    "import asyncio",
]


class Job(NamedTuple):
    name: str
    arguments: list[str | Path]
    path: Path = BENCHMARKS
    # How many runs it gets. With none, it runs once and prints its own timings.
    runs: int = 3


def installed(name: str, *requirements: str) -> Path:
    """A folder with these packages, without their C extensions."""
    folder = PACKAGES / name
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
        subprocess.run([*pip, *requirements], check=True)
        for extension in list(folder.rglob("*.so")):
            extension.unlink()
    return folder


def jobs_of(suite: str) -> Iterator[Job]:
    match suite:
        case "startup":
            yield from (Job(code, ["-c", code], runs=30) for code in STARTUP)
        case "pyperformance":
            root = installed(suite, "pyperformance==1.14.0") / "pyperformance/data-files/benchmarks"
            for line in (BENCHMARKS / "pyperformance.txt").read_text().splitlines():
                folder, *options = line.split()
                yield Job(line, [root / f"bm_{folder}/run_benchmark.py", *options], SCRIPTS / "timers", runs=0)
        case "apps":
            packages = installed(suite, "-r", str(BENCHMARKS / "apps/requirements.txt"))
            yield from (Job(job.stem, [job], packages) for job in sorted((BENCHMARKS / suite).glob("*.py")))
        case _:
            programs = sorted((BENCHMARKS / suite).glob("*.py")) if suite in SUITES else [Path(suite).resolve()]
            yield from (Job(program.stem, [program]) for program in programs)


def run(python: str, job: Job, memory: bool) -> tuple[float, str]:
    """Milliseconds or MiB, and the output that every interpreter must agree on."""
    command = [*(["time", "--format=\n%M"] if memory else []), python, *job.arguments]
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.defpath, "HOME": folder, "LANG": "C.UTF-8", "PYTHONPATH": str(job.path)}
        start = time.perf_counter()
        done = subprocess.run(command, check=True, capture_output=True, text=True, cwd=folder, env=environment)
        elapsed = time.perf_counter() - start
    output = done.stdout if job.runs else ""
    if memory:
        return int(done.stderr.split()[-1]) / 1024, output
    timings = [elapsed] if job.runs else [float(line.split()[-1]) for line in done.stdout.splitlines() if "\t" in line]
    return 1e3 * geometric_mean(timings), output


def measure(job: Job, apython: str, peers: list[str], memory: bool) -> tuple[float, float]:
    """The best figure of any peer, and apython's best."""
    # The first round also fills bytecode caches.
    rounds = [[run(python, job, memory) for python in [apython, *peers]] for _ in range(job.runs + 1)]
    if any(ours[1] != oracle[1] for ours, oracle, *_ in rounds):
        sys.exit(f"{job.name} prints something else on apython")
    rounds = rounds[1:] or rounds
    return min(figure for _, *others in rounds for figure, _ in others), min(ours[0] for ours, *_ in rounds)


def chart(ratios: dict[str, list[float]]) -> str:
    left, width, row = 110, 480, 28
    scale, height = width / max(map(geometric_mean, ratios.values())), row * (len(ratios) + 1) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 50}" height="{height}"',
        ' font-family="sans-serif" font-size="14"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="18">Times as fast as CPython (the dashed line), as a geometric mean</text>',
    ]
    for number, (suite, each) in enumerate(ratios.items(), 1):
        y, mean = number * row + 4, geometric_mean(each)
        parts += [
            f'<text x="{left - 8}" y="{y + 15}" text-anchor="end">{html.escape(suite)}</text>',
            f'<rect x="{left}" y="{y}" width="{mean * scale:.0f}" height="20" fill="#3a76af"/>',
            f'<text x="{left + mean * scale + 6:.0f}" y="{y + 15}">{mean:.1f}</text>',
        ]
    parts.append(f'<path d="M{left + scale:.0f} {row}V{height - 6}" stroke="black" stroke-dasharray="3"/></svg>')
    return "\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench.sh", description=__doc__, epilog="`sweep [WORD]` times single operations."
    )
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of {', '.join(SUITES)}, or a program")
    parser.add_argument("--also", action="append", default=[], metavar="PYTHON", help="another peer: the best counts")
    parser.add_argument("--memory", action="store_true", help="compare peak resident memory, not time")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the means here")
    args = parser.parse_args()
    apython, peers, unit = str(SCRIPTS.parent / "apython"), [sys.executable, *args.also], "MiB" if args.memory else "ms"
    ratios: dict[str, list[float]] = {}
    for suite in args.suites:
        print(f"| {suite} | CPython, {unit} | apython, {unit} | Ratio |\n|---|--:|--:|--:|")
        for job in jobs_of(suite):
            theirs, ours = measure(job, apython, peers, args.memory)
            ratios.setdefault(suite, []).append(theirs / ours)
            print(f"| {job.name} | {theirs:.4g} | {ours:.4g} | {theirs / ours:.2f} |", flush=True)
        print(f"| geometric mean | | | {geometric_mean(ratios[suite]):.2f} |\n")
    if args.chart:
        args.chart.write_text(chart(ratios))


if __name__ == "__main__":
    main()
