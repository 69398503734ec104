"""List the functions and the library files that most programs use, so that a build keeps them together.

Usage: order_startup.py APYTHON LINK_MAP, for a release build. It needs valgrind, and rewrites two files in build/.
Stale lists do no harm beyond a slower start and more resident memory.
"""

import bisect
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import bench

BUILD = Path(__file__).resolve().parent.parent / "build"
# From what every program does to what fewer do.
PROGRAMS = [
    "print(1, 'a')",
    "import os, re, json, collections, functools, typing",
    "import argparse, dataclasses, datetime, logging, pathlib, random, subprocess, tempfile",
    "import asyncio; asyncio.run(asyncio.sleep(0))",
]
LIST_FILES = """
import sys
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", "").partition(sys._stdlib_dir + "/")[2])
"""


def sections(link_map: Path) -> list[tuple[int, int, str]]:
    """The address, the size and the name of each function's section."""
    found = re.findall(r"^ *(\w+) +\w+ +(\w+) +\d+ .*:\((\.text\.\S+)\)$", link_map.read_text(), re.MULTILINE)
    return sorted((int(address, 16), int(size, 16), name) for address, size, name in found)


def addresses_run(apython: Path, job: bench.Job) -> set[int]:
    """Valgrind logs the address of each block of code as it first meets it."""
    options = ["--tool=none", "--vex-guest-chase=no", "--trace-flags=00100000", "--trace-notbelow=999999999"]
    with tempfile.NamedTemporaryFile("r") as log:
        bench.run(
            "valgrind", job._replace(arguments=[*options, f"--log-file={log.name}", apython, *job.arguments]), False
        )
        return {int(address, 16) for address in re.findall(r"\] (0x\w+)", log.read())}


def pattern_for(section: str) -> str:
    """Leaves out what changes from build to build: crates' hashes, back references, and numbers of impls and copies."""
    varying = r"(?<=Cs)[^\W_]{9,12}(?=_)|(?<=B)[^\W_]{1,3}(?=_)|(?<=[MX]s)[^\W_]{1,2}(?=_)|\.llvm\..*"
    # A new profile may call the function hot or unlikely. The part that is split from it is listed apart.
    return re.sub(r"^\.text\.(hot\.|unlikely\.)?_R", ".text.[!s]*R", re.sub(varying, "*", section)) + "*"


def main() -> None:
    apython, known = Path(sys.argv[1]).resolve(), sections(Path(sys.argv[2]))

    def patterns_used(job: bench.Job) -> list[str]:
        used = set()
        for address in addresses_run(apython, job):
            start, size, name = known[bisect.bisect_right(known, address, key=lambda section: section[0]) - 1]
            if start <= address < start + size and name != ".text.handlers":
                used.add(name)
        return sorted(map(pattern_for, used))

    def most_used_first(jobs: Iterable[bench.Job]) -> list[str]:
        with ThreadPoolExecutor(2) as pool:
            users = Counter(pattern for used in pool.map(patterns_used, jobs) for pattern in used)
        return [pattern for pattern, _ in users.most_common()]

    first, *imports = [patterns_used(bench.Job(program, ["-c", program])) for program in PROGRAMS]
    objects, apps = [most_used_first(bench.jobs_of(suite)) for suite in ("objects", "apps")]
    # What programs without imports need lies on one side of the shared code, and what imports need on the other.
    imported = {*first}.union(*imports)
    patterns = [pattern for pattern in reversed(objects) if pattern not in imported]
    patterns += chain(first, objects, *imports, apps)
    files: list[str] = []
    for program in PROGRAMS:
        files += subprocess.check_output([apython, "-I", "-c", program + LIST_FILES], text=True).split()
    lines = ["/* Written by scripts/order_startup.py. */", *(f"*({pattern})" for pattern in dict.fromkeys(patterns))]
    (BUILD / "startup_code.ld").write_text("\n".join(lines) + "\n")
    (BUILD / "startup_files.txt").write_text("".join(f"{name}\n" for name in dict.fromkeys(files) if ".py" in name))


if __name__ == "__main__":
    main()
