"""Write NOTICES.txt, which `apython --licenses` shows, from the licence files of the crates in the binary."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RULE = "=" * 79
INTRODUCTION = """\
GMP, the GNU Multiple Precision Arithmetic Library, is linked into apython.
Copyright (c) Free Software Foundation, Inc. It is used under the GNU Lesser
General Public License, version 3, whose text follows under gmp-mpfr-sys. Its
source is at https://gmplib.org/. To use another GMP, install its libgmp.a and
build apython from source.

The Unicode tables are derived from the Unicode Character Database, under the
licence that follows under unicode-ident.

Rust's core and alloc libraries are copyright (c) The Rust Project Contributors,
under the MIT licence.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def licence_files(folder: Path, expression: str) -> list[Path]:
    """Where a crate offers a choice that includes MIT, that is the one taken."""
    files = sorted(path for path in folder.iterdir() if re.match("LICEN[CS]E|COPYING", path.name, re.IGNORECASE))
    files = [path for path in files if path.is_file()]
    chosen = [path for path in files if re.search("MIT|UNICODE", path.name.upper())]
    return chosen if chosen and "MIT" in expression else files


def main() -> None:
    linked = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}").splitlines()[1:]
    wanted = {tuple(line.split()[:2]) for line in linked}
    users = defaultdict(list)
    for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if (package["name"], "v" + package["version"]) in wanted:
            files = licence_files(Path(package["manifest_path"]).parent, package["license"])
            bare = f"By {', '.join(package['authors']) or 'its authors'}, under {package['license']}."
            for text in [file.read_text().strip() for file in files] or [bare]:
                users[text].append(package["name"])
    sections = [f"{RULE}\n{', '.join(names)}\n{RULE}\n\n{text}\n" for text, names in users.items()]
    (ROOT / "NOTICES.txt").write_text("\n".join([INTRODUCTION, *sections]))


if __name__ == "__main__":
    main()
