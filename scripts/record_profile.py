"""Train an instrumented apython, and print its counters in LLVM's text format.

Usage: record_profile.py APYTHON COUNTERS. pyperformance is left out, to show whether the gain is general.
"""

import hashlib
import itertools
import re
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bench

SUITES = ["numeric", "objects", "scripts", "apps", "startup"]
# Whole programs are short beside the loops of the rest, and matter more.
REPEATS = {"apps": 3, "scripts": 2, "startup": 20}
# These reach most of what benchmarks do not, so that it is not taken for dead code.
CPYTHON_TESTS = """
    array asyncgen base64 binascii builtin bytes bz2 codecs collections complex coroutines csv datetime decimal deque
    descr dict exceptions float fstring functools generators grammar hashlib heapq int itertools json list long lzma
    math memoryio memoryview operator ordered_dict patma pickle random range re set sort struct tuple typing unicode
    weakref xml_etree_c zlib
""".split()


def train(apython: str) -> None:
    def run_script(name: str, *arguments: str) -> None:
        subprocess.run([sys.executable, bench.SCRIPTS / name, apython, *arguments], stdout=sys.stderr)

    jobs = [job for suite in SUITES for job in bench.jobs_of(suite) for _ in range(REPEATS.get(suite, 1))]
    with ThreadPoolExecutor(2) as pool:
        sweep = pool.submit(lambda: subprocess.check_output([apython, bench.SCRIPTS / "sweep.py", "--work", ""]))
        list(pool.map(lambda job: bench.run(apython, job, memory=False), jobs))
        sweep.result()
    run_script("run_tests.py")
    run_script("ratchet.py", "cpython", *(f"test_{name}" for name in CPYTHON_TESTS))


def section(binary: str, name: str) -> tuple[int, bytes]:
    """A section's address and contents."""
    headers = subprocess.check_output(["readelf", "--section-headers", "--wide", binary], text=True)
    address, offset, size = (int(field, 16) for field in re.findall(rf" {name} +\w+ +(\w+) (\w+) (\w+)", headers)[0])
    return address, Path(binary).read_bytes()[offset : offset + size]


def names_in(data: bytes) -> Iterator[bytes]:
    """The section is a run of blocks: the plain and the packed size in LEB128, then names with \\1 between them."""
    while header := re.match(rb"\0*([\x80-\xff]*[\x01-\x7f])([\x80-\xff]*[\0-\x7f])", data):
        plain, packed = (sum((byte & 127) << 7 * n for n, byte in enumerate(size)) for size in header.groups())
        block, data = data[header.end() :][: packed or plain], data[header.end() + (packed or plain) :]
        yield from (zlib.decompress(block) if packed else block).split(b"\1")


def functions(binary: str, counters: bytes) -> Iterator[tuple[str, int, tuple[int, ...]]]:
    """Each function's name, the hash of its control flow, and its counts."""
    names = {hashlib.md5(name).digest()[:8]: name.decode() for name in names_in(section(binary, "__llvm_prf_names")[1])}
    (address, records), first_counter = section(binary, "__llvm_prf_data"), section(binary, "__llvm_prf_cnts")[0]
    # A record's size varies with LLVM. It starts with the name's digest, the hash and the distance to the counters.
    found = []
    for at in range(0, len(records), 8):
        if name := names.get(records[at : at + 8]):
            flow, distance = struct.unpack_from("<Qq", records, at + 8)
            found.append((address + at + distance - first_counter, name, flow))
    for (start, name, flow), (end, *_) in itertools.pairwise(sorted(found)):
        yield name, flow, struct.unpack(f"<{(end - start) // 8}Q", counters[start:end])


def main() -> None:
    apython, counters = sys.argv[1], Path(sys.argv[2])
    counters.write_bytes(section(apython, "__llvm_prf_cnts")[1])
    train(apython)
    print(":ir")
    for name, flow, counts in functions(apython, counters.read_bytes()):
        # A function that never ran is left out. With zeros it would be compiled for size.
        if any(counts):
            print(name, flow, len(counts), *counts, "", sep="\n")


if __name__ == "__main__":
    main()
