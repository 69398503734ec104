"""Feed seeded random inputs to apython's parsers and built-ins, and report what crashes, hangs or differs from CPython.

A target is a file in fuzz_targets/ that defines:

    generate(random)  returns an input, which marshal can write. It runs on CPython.
    run(input)        uses the input. It runs on apython, in an empty folder, under limits of time and memory.
                      It may give up on a case by ending the process with status 0.
    ALLOWED           the exceptions that `run` may raise. Any other is a fault.
    COMPARED          whether CPython must give the same repr() of the result, or the same type of exception.
    COST              is optional: a target that is N times as slow as most gets an Nth of the cases.
    is_known(input)   is optional, and says that a difference from CPython is one that we accept.

Case N depends only on N, so `--seed N --cases 1` repeats it.
"""

import argparse
import importlib
import marshal
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

TARGETS = Path(__file__).resolve().with_name("fuzz_targets")
BATCH = 1000
CPU_SECONDS_PER_CASE = 3
ADDRESS_SPACE = 1 << 30
FAULT = "FAULT "


def load(name: str) -> ModuleType:
    return importlib.import_module(f"{TARGETS.name}.{name}")


def work(name: str) -> None:
    """Run the cases in the file `inputs`, and write a line for each to the file `outcomes`."""
    target = load(name)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    with open("outcomes", "wb", buffering=0) as outcomes:
        for case in marshal.loads(Path("inputs").read_bytes()):
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_CASE)
            try:
                result = target.run(case)
                outcome = repr(result) if target.COMPARED else ""
            except target.ALLOWED as error:
                outcome = f"raises {type(error).__name__}"
            except Exception as error:
                outcome = f"{FAULT}{type(error).__name__}: {error}"
            outcomes.write(outcome.encode("unicode_escape") + b"\n")


def outcomes_of(interpreter: str, name: str, cases: list[Any]) -> list[str]:
    """Run cases, in a new process after each one that ends its process."""
    outcomes: list[str] = []
    while len(outcomes) < len(cases):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "inputs").write_bytes(marshal.dumps(cases[len(outcomes) :]))
            done = subprocess.run(
                [interpreter, "-B", "-W", "ignore", __file__, "--work", name],
                cwd=folder,
                env=os.environ | {"PYTHONHASHSEED": "0"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            last_words = done.stderr[-600:].decode(errors="replace")
            if not Path(folder, "outcomes").exists():
                sys.exit(f"{interpreter} cannot load the target {name}\n{last_words}")
            outcomes += Path(folder, "outcomes").read_bytes().decode().split("\n")[:-1]
        if done.returncode != 0:
            ending = "hangs" if done.returncode == -signal.SIGPROF else f"status {done.returncode}\n{last_words}"
            # A crash at exit is put down to the last case.
            outcomes[min(len(outcomes), len(cases) - 1) :] = [FAULT + ending]
        elif len(outcomes) < len(cases):
            outcomes.append("given up")
    return outcomes


def problems(apython: str, name: str, seeds: range, compare: bool) -> Iterator[str]:
    target = load(name)
    cases = [target.generate(random.Random(seed)) for seed in seeds]
    is_known = getattr(target, "is_known", lambda case: False)
    ours = outcomes_of(apython, name, cases)
    theirs = outcomes_of(sys.executable, name, cases) if compare and target.COMPARED else None
    for index, (seed, case, outcome) in enumerate(zip(seeds, cases, ours)):
        if outcome.startswith(FAULT):
            # Some requests are endless by nature, such as a huge power.
            if outcome != FAULT + "hangs" or not outcomes_of(sys.executable, name, [case])[0].startswith(FAULT):
                yield f"FAIL {name} --seed {seed}: {case!r:.400}\n  {outcome}"
        elif theirs and outcome != theirs[index] and not theirs[index].startswith(FAULT) and not is_known(case):
            yield f"FAIL {name} --seed {seed}: {case!r:.400}\n  gives {outcome:.200}\n  CPython {theirs[index]:.200}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("apython", type=os.path.abspath)
    parser.add_argument("targets", nargs="*", default=sorted(path.stem for path in TARGETS.glob("[!_]*.py")))
    parser.add_argument("--seed", type=int, default=0, help="the first case")
    parser.add_argument("--cases", type=int, help=f"how many cases each target gets, in place of {BATCH}")
    parser.add_argument("--seconds", type=float, default=0, help="go on until each target has run this long")
    parser.add_argument("--crashes-only", action="store_true", help="do not compare results with CPython's")
    options = parser.parse_intermixed_args()
    failed = 0
    for name in options.targets:
        start, tried, found = time.monotonic(), 0, 0
        batch = BATCH // getattr(load(name), "COST", 1)
        wanted = options.cases or batch
        while tried < wanted or time.monotonic() < start + options.seconds:
            count = min(batch, wanted - tried) if tried < wanted else batch
            seeds = range(options.seed + tried, options.seed + tried + count)
            for problem in problems(options.apython, name, seeds, not options.crashes_only):
                print(problem, flush=True)
                found += 1
            tried += count
        print(f"{name}: {tried - found} passed, {found} failed, in {time.monotonic() - start:.0f} s", flush=True)
        failed += found
    return int(failed > 0)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(sys.argv[2])
    else:
        sys.exit(main())
