"""Check the release binary: it is static, it links no system archive but GMP's, and its handlers end in jumps."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FEWEST_HANDLERS = 500


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def linking_problems(binary: str) -> Iterator[str]:
    headers = output_of("readelf", "--program-headers", "--wide", binary)
    for kind in ("INTERP", "DYNAMIC", "TLS"):
        if re.search(rf"^\s+{kind}\s", headers, re.MULTILINE):
            yield f"the binary has a {kind} segment"

    link_map = max(ROOT.glob("target/release/build/apython/*/out/apython.map"), key=lambda path: path.stat().st_mtime)
    text = link_map.read_text()
    archives = set(re.findall(r"([^/\s]+\.a)\(", text))
    if archives != {"libgmp.a"}:
        yield f"the link map names the archives {sorted(archives)}"
    for name in sorted(set(re.findall(r"/\w*crt\w*\.o\b", text))):
        yield f"the link map names the start file {name}"


def handler_problems(binary: str) -> Iterator[str]:
    """A call that is followed only by the epilogue should have been a jump."""
    listing = output_of("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", "--section=.handlers", binary)
    handlers = re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.MULTILINE)
    if len(handlers) < FEWEST_HANDLERS:
        yield f"only {len(handlers)} handlers were found"
    for name, body in handlers:
        if re.search(r"\tcall .*\n(?:.*\t(?:pop|add +\S+,%rsp|vzeroupper).*\n)*.*\tret", body):
            yield f"{name} calls the next handler"


def main() -> int:
    problems = [*linking_problems(sys.argv[1]), *handler_problems(sys.argv[1])]
    print("\n".join(problems) or "the binary passes its checks")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
