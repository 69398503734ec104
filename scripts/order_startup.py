"""List the functions and the library files that start-up and common imports use, so that a build keeps them together.

Usage: order_startup.py APYTHON LINK_MAP, for a release build. It needs valgrind, and rewrites two files in build/.
Stale lists do no harm beyond a slower start and more resident memory.
"""

import bisect
import re
import subprocess
import sys
import tempfile
from pathlib import Path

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


def addresses_run(apython: Path, program: str) -> set[int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.py").write_text(program)
        options = ["--quiet", "--tool=callgrind", "--dump-instr=yes", "--compress-pos=no", "--callgrind-out-file=out"]
        subprocess.run(["valgrind", *options, apython, "program.py"], cwd=folder, check=True, capture_output=True)
        return {int(address, 16) for address in re.findall(r"^0x\w+", Path(folder, "out").read_text(), re.MULTILINE)}


def pattern_for(section: str) -> str:
    """Leaves out what changes from build to build: crates' hashes, back references, and numbers of impls and copies."""
    varying = r"(?<=Cs)[^\W_]{9,12}(?=_)|(?<=B)[^\W_]{1,3}(?=_)|(?<=[MX]s)[^\W_]{1,2}(?=_)|\.llvm\..*"
    return re.sub(varying, "*", re.sub(r"^\.text(\.hot|\.unlikely)?", ".text*", section)) + "*"


def main() -> None:
    apython, known = Path(sys.argv[1]).resolve(), sections(Path(sys.argv[2]))
    patterns: list[str] = []
    files: list[str] = []
    for program in PROGRAMS:
        used = set()
        for address in addresses_run(apython, program):
            start, size, name = known[bisect.bisect_right(known, address, key=lambda section: section[0]) - 1]
            if start <= address < start + size and name != ".text.handlers":
                used.add(pattern_for(name))
        patterns += sorted(used)
        files += subprocess.check_output([apython, "-I", "-c", program + LIST_FILES], text=True).split()
    lines = ["/* Written by scripts/order_startup.py. */", *(f"*({pattern})" for pattern in dict.fromkeys(patterns))]
    (BUILD / "startup_code.ld").write_text("\n".join(lines) + "\n")
    (BUILD / "startup_files.txt").write_text("".join(f"{name}\n" for name in dict.fromkeys(files) if ".py" in name))


if __name__ == "__main__":
    main()
