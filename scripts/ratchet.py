"""The two ratchets: what has passed once may never fail.

`cpython` runs CPython's own test modules, and tests/cpython_floor.txt has how many cases of each must pass. `stdlib`
imports each module of the library in a new process, and tests/stdlib_floor.txt lists those that must import.
"""

import argparse
import os
import py_compile
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
TIMEOUT_SECONDS = 240
# Importing these opens a window or a browser, or prints.
NOT_FOR_IMPORT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo"}

COUNT_PASSES = """
import importlib, os, sys, unittest
from test import support
support.verbose, support.use_resources = 0, []
report = os.dup(1)
class Result(unittest.TestResult):
    passed = 0
    def addSuccess(self, test): self.passed += 1
    def addExpectedFailure(self, test, error): self.passed += 1
result = Result()
unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("test." + sys.argv[1])).run(result)
os.write(report, b"\\npassed: %d\\n" % result.passed)
os._exit(0)
"""


def run(command: Sequence[str | Path], **variables: str) -> tuple[int, str]:
    """Run a command in an empty folder and a session of its own. Return its status and its output."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment |= {"LC_ALL": "C.UTF-8", **variables}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                process.wait(TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return process.returncode, output.read().decode(errors="backslashreplace")


def find_tests() -> Path | None:
    """Find the `test` package of a CPython 3.12."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    libraries = [
        *sorted(pyenv.glob("versions/3.12*/lib/python3.12")),
        Path(os.__file__).parent,
        Path("/usr/lib/python3.12"),
    ]
    if chosen := os.environ.get("CPYTHON_LIB"):
        libraries = [Path(chosen)]
    return next((library / "test" for library in libraries if (library / "test/test_grammar.py").exists()), None)


def count_passes(apython: Path, package: Path, module: str, from_pyc: bool) -> tuple[int, str]:
    source = package / f"{module}.py"
    if from_pyc and source.exists():
        py_compile.compile(str(source), str(source.with_suffix(".pyc")), doraise=True)
        source.unlink()
    status, output = run([apython, "-c", COUNT_PASSES, module], PYTHONPATH=str(package.parent))
    counts = re.findall(r"^passed: (\d+)$", output, re.MULTILINE)
    return (int(counts[-1]), "") if counts else (0, f"exit status {status}\n{output[-1500:]}")


def try_import(apython: Path, module: str) -> tuple[int, str]:
    status, output = run([apython, "-W", "ignore", "-c", f"import {module}"])
    return int(status == 0), output[-1500:]


def read_floor(path: Path) -> dict[str, int]:
    rows = [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]
    return {row[0]: int(row[1]) if row[1:] else 1 for row in rows}


def write_floor(path: Path, floor: dict[str, int], with_counts: bool) -> None:
    heading = [line for line in path.read_text().splitlines() if line.startswith("#")]
    rows = [f"{name} {count}" if with_counts else name for name, count in sorted(floor.items()) if count]
    path.write_text("\n".join([*heading, *rows]) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apython", type=lambda path: Path(path).resolve())
    parser.add_argument("ratchet", choices=("cpython", "stdlib"))
    parser.add_argument("modules", nargs="*", help="check only these")
    parser.add_argument("--pyc", action="store_true", help="run each test module from CPython's bytecode")
    parser.add_argument("--record", action="store_true", help="raise the floor to what passes now")
    options = parser.parse_intermixed_args()
    is_cpython = options.ratchet == "cpython"
    path = TESTS / f"{options.ratchet}_{'pyc_' * options.pyc}floor.txt"
    floor = read_floor(path)
    everything = {*floor} if is_cpython or not options.record else sys.stdlib_module_names - NOT_FOR_IMPORT
    modules = options.modules or sorted(everything)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        if not is_cpython:
            results = list(pool.map(lambda module: try_import(options.apython, module), modules))
        elif tests := find_tests():
            # A copy, so that the tests see the embedded library and leave the original as it is.
            package = shutil.copytree(tests, Path(folder, "test"), ignore=shutil.ignore_patterns("__pycache__"))
            results = list(pool.map(lambda name: count_passes(options.apython, package, name, options.pyc), modules))
        else:
            print("skipped: no CPython 3.12 with its tests is installed. Set CPYTHON_LIB to the Lib folder of one.")
            return 0

    failed = 0
    for module, (count, problem) in zip(modules, results):
        if count < floor.get(module, 0):
            failed += 1
            print(f"FAIL {module}: {count} of the {floor[module]} that passed before\n{problem}")
        floor[module] = max(count, floor.get(module, 0))
    if options.record:
        write_floor(path, floor, is_cpython)
    print(f"{len(modules) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
