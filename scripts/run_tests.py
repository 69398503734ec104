"""Run the scripts under tests/ on apython, and compare their output and exit status with CPython's.

What CPython cannot judge has a transcript, tests/expected/<topic>/<name>.txt, in its place. Files whose names start
with an underscore are helpers. The oracle is the CPython 3.12 that runs this script.
"""

import argparse
import difflib
import os
import py_compile
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
TIMEOUT_SECONDS = 300
IO_BACKENDS = ("auto", "io_uring", "epoll")
VALGRIND_STATUS = 99
VALGRIND = (
    "valgrind",
    "--quiet",
    f"--error-exitcode={VALGRIND_STATUS}",
    "--leak-check=full",
    "--show-leak-kinds=definite",
    "--errors-for-leak-kinds=definite",
    "--child-silent-after-fork=yes",
    "--fair-sched=yes",
)
# These topics use threads or other processes, which wait for ever if their peer gets a MemoryError.
CONCURRENT_TOPICS = {"assembler", "asyncio", "cli", "deployment", "network", "processes", "threads"}
FAILURES_PER_SCRIPT = 12
# Caches fill in the first runs. A script that does not leak soon has a run that leaves nothing more behind.
COUNT_LIVE_BLOCKS = """
import array, contextlib, gc, os, runpy, sys, tempfile
script, counts = sys.argv.pop(), array.array("q", [0] * 12)
sys.path.insert(0, os.path.dirname(script))
for run in range(1, len(counts)):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(*[Exception] * (run > 1)):
        os.chdir(folder)
        runpy.run_path(script, run_name="__main__")
    for clear in getattr(sys.modules.get("typing"), "_cleanups", []):
        clear()
    getattr(sys.modules.get("ctypes"), "_reset_cache", int)()
    gc.collect()
    counts[run] = sys.getallocatedblocks()
    if counts[run] <= counts[run - 1]:
        break
print("leaked:", max(0, counts[run] - counts[run - 1]), flush=True)
os._exit(0)
"""

# A name, and what went wrong if anything did.
Verdict = tuple[str, str | None]


def run(command: Sequence[str | Path], **variables: str) -> tuple[str, str]:
    """Run a command in an empty folder. Return its transcript and its standard error."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1", "LC_ALL": "C.UTF-8", **variables}
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                command, cwd=folder, env=environment, input=b"", capture_output=True, timeout=TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            return "[timed out]\n", ""
    status = f"[exit status {done.returncode}]\n" if done.returncode else ""
    return done.stdout.decode(errors="backslashreplace") + status, done.stderr.decode(errors="backslashreplace")


def judge(expected: str, outcome: tuple[str, str]) -> str | None:
    transcript, errors = outcome
    if transcript == expected:
        return None
    difference = difflib.unified_diff(
        expected.splitlines(), transcript.splitlines(), "expected", "apython", lineterm=""
    )
    return "\n".join([*list(difference)[:40], *errors.splitlines()[-25:]])


def check_script(script: Path, apython: Sequence[str | Path], from_pyc: bool) -> Iterator[Verdict]:
    name = script.relative_to(TESTS)
    recorded = (TESTS / "expected" / name).with_suffix(".txt")
    expected, errors = (recorded.read_text(), "") if recorded.exists() else run([sys.executable, script])
    if not expected or (expected.startswith("[exit status") and "Traceback" in errors):
        yield str(name), f"the test shows nothing on CPython\n{errors}"
        return
    if name.parts[0] == "asyncio":
        for backend in IO_BACKENDS:
            yield f"{name} on {backend}", judge(expected, run([*apython, script], APYTHON_IO_BACKEND=backend))
        refusing = [sys.executable, Path(__file__).with_name("without_io_uring.py"), *apython, script]
        yield f"{name} with io_uring refused", judge(expected, run(refusing))
    else:
        yield str(name), judge(expected, run([*apython, script]))
    if from_pyc:
        with tempfile.TemporaryDirectory() as folder:
            compiled = Path(folder, script.stem + ".pyc")
            py_compile.compile(str(script), str(compiled), doraise=True)
            yield f"{name} from .pyc", judge(expected, run([*apython, compiled], PYTHONPATH=str(script.parent)))


def check_failed_allocations(script: Path, apython: Sequence[str | Path]) -> Iterator[Verdict]:
    """Whichever allocation fails, the script must end by itself and not by a signal."""
    name = str(script.relative_to(TESTS))
    choices = random.Random(name + os.environ.get("SEED", ""))
    for _ in range(FAILURES_PER_SCRIPT):
        check = f"fail:{int(2 ** choices.uniform(9, 19))}"
        transcript, errors = run([*apython, script], APYTHON_CHECK=check)
        has_died = "[exit status -" in transcript or "[timed out]" in transcript or "SystemError" in errors
        yield f"{name} with APYTHON_CHECK={check}", transcript[-200:] + errors[-1500:] if has_died else None


def check_leaks(script: Path, apython: Sequence[str | Path]) -> Iterator[Verdict]:
    """Running a script again must leave no more blocks allocated."""
    transcript, errors = run([*apython, "-c", COUNT_LIVE_BLOCKS, script], APYTHON_TYPED="eager")
    yield (
        str(script.relative_to(TESTS)),
        None if transcript.endswith("leaked: 0\n") else transcript[-40:] + errors[-1500:],
    )


def check_planted_faults(apython: Sequence[str | Path]) -> Iterator[Verdict]:
    """Prove that valgrind can fail, and that a panic explains itself."""
    for fault, report in (("use-after-free", "Invalid read"), ("leak", "definitely lost")):
        transcript, errors = run([*apython, "--version"], APYTHON_PLANT_FAULT=fault)
        caught = f"[exit status {VALGRIND_STATUS}]" in transcript and report in errors
        yield f"planted {fault}", None if caught else f"valgrind missed it\n{errors}"
    transcript, errors = run([*apython, "-c", "import gc; (lambda: gc.collect())()"], APYTHON_PLANT_FAULT="panic")
    explained = "[exit status -6]" in transcript and "bug in apython" in errors and "line 1 in <lambda>" in errors
    yield "planted panic", None if explained else transcript + errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyc", action="store_true", help="also run each script from CPython's bytecode")
    parser.add_argument("--valgrind", action="store_true", help="run apython under valgrind")
    parser.add_argument("--faults", choices=("allocations", "leaks"), help="look for these on a checking build")
    parser.add_argument("apython", type=Path)
    parser.add_argument("words", nargs="*", help="run only the tests whose paths contain one of these")
    options = parser.parse_args()
    if sys.version_info[:2] != (3, 12):
        parser.error("run this with CPython 3.12, which is the oracle")

    apython = [*(VALGRIND if options.valgrind else ()), options.apython.resolve()]
    scripts = [
        script
        for script in sorted(TESTS.glob("*/[!_]*.py"))
        if any(word in str(script.relative_to(TESTS)) for word in options.words or [""])
    ]
    if options.faults:
        check_faults = check_leaks if options.faults == "leaks" else check_failed_allocations
        checks = [check_faults(script, apython) for script in scripts if script.parent.name not in CONCURRENT_TOPICS]
    else:
        checks = [check_script(script, apython, options.pyc) for script in scripts]
    if options.valgrind:
        checks.append(check_planted_faults(apython))

    passed = failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for verdicts in pool.map(lambda check: list(check), checks):
            for name, problem in verdicts:
                if problem is None:
                    passed += 1
                else:
                    failed += 1
                    print(f"FAIL {name}\n{problem}\n", flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
