"""Run CPython's behaviour tests of event loops, which name the selector loop, on this interpreter's default loop."""

import asyncio
import importlib
import sys
import tempfile
import unittest
from pathlib import Path

from ratchet import find_tests


def main() -> int:
    if not (tests := find_tests()):
        print("skipped: no CPython 3.12 with its tests is installed. Set CPYTHON_LIB to the Lib folder of one.")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test").symlink_to(tests)
        sys.path.insert(0, folder)
        # apython has no TLS, so the same tests are left out on CPython.
        sys.modules["_ssl"] = None  # type: ignore[assignment]
        sys.modules.pop("ssl", None)
        result = unittest.TestResult()
        for name in ("test_events", "test_sendfile", "test_sock_lowlevel"):
            cases = importlib.import_module(f"test.test_asyncio.{name}").EPollEventLoopTests
            cases.create_event_loop = staticmethod(asyncio.new_event_loop)
            unittest.defaultTestLoader.loadTestsFromTestCase(cases).run(result)
    problems = result.errors + result.failures
    for test, text in problems:
        print(f"FAIL {test.id()}\n{text}")
    print(f"{result.testsRun - len(problems) - len(result.skipped)} passed, {len(problems)} failed")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
