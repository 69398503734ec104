"""Check the release binary: it is static, and its link map names no system archive but GMP's."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def linking_problems(binary: str) -> Iterator[str]:
    headers = output_of("readelf", "--program-headers", "--wide", binary)
    for kind in ("INTERP", "DYNAMIC", "TLS"):
        if re.search(rf"^\s+{kind}\s", headers, re.MULTILINE):
            yield f"the binary has a {kind} segment"

    link_map = max(ROOT.glob("target/release/build/apython-*/out/apython.map"), key=lambda path: path.stat().st_mtime)
    text = link_map.read_text()
    archives = set(re.findall(r"([^/\s]+\.a)\(", text))
    if archives != {"libgmp.a"}:
        yield f"the link map names the archives {sorted(archives)}"
    for name in sorted(set(re.findall(r"/\w*crt\w*\.o\b", text))):
        yield f"the link map names the start file {name}"


def main() -> int:
    problems = list(linking_problems(sys.argv[1]))
    print("\n".join(problems) or "the binary passes its checks")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
