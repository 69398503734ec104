"""Check that modules compiled by CPython survive apython's --disassemble and --assemble.

Usage: check_assembler.py APYTHON [FILE...]. With no files, it takes the whole standard library.
"""

import marshal
import os
import py_compile
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from types import CodeType

FIELDS = "code names varnames cellvars freevars exceptiontable flags argcount posonlyargcount kwonlyargcount qualname"


def describe(value: object) -> object:
    if isinstance(value, CodeType):
        return [getattr(value, f"co_{field}") for field in FIELDS.split()], [*map(describe, value.co_consts)]
    return value if isinstance(value, frozenset | int) else repr(value)


def survives(apython: str, source: Path, folder: Path) -> bool:
    original, text, copy = folder / "original.pyc", folder / "text.pya", folder / "copy.pyc"
    py_compile.compile(str(source), str(original), doraise=True)
    text.write_bytes(subprocess.check_output([apython, "--disassemble", original]))
    if subprocess.run([apython, "--assemble", text, "-o", copy], check=False).returncode:
        return False
    before, after = (describe(marshal.loads(file.read_bytes()[16:])) for file in (original, copy))
    return before == after


def main() -> int:
    warnings.simplefilter("ignore")
    library = Path(os.__file__).parent
    everything = (path for path in library.rglob("*.py") if not {"test", "tests", "site-packages"} & {*path.parts})
    sources = [*map(Path, sys.argv[2:])] or sorted(everything)
    with tempfile.TemporaryDirectory() as folder:
        failed = [source for source in sources if not survives(sys.argv[1], source, Path(folder))]
    for source in failed:
        print("FAIL", source)
    print(f"{len(sources) - len(failed)} passed, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
