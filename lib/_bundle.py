"""apython --bundle: writes a copy of this binary with an app inside."""

import _imp
import os
import struct
import sys
from collections.abc import Iterator

_USAGE = "usage: apython --bundle APP -o OUT"
_PAGE = 4096
# An ELF program header: type, flags, offset, two addresses, two sizes and alignment.
_SEGMENT = struct.Struct("<IIQQQQQQ")
_LOAD, _UNWIND_INDEX, _READABLE = 1, 0x6474E550, 4


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """The paths of a folder's files, through links, without caches and version control."""
    real = os.path.realpath(folder)
    if real in above:
        raise ValueError(f"{folder} is a link to a folder that holds it")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir() and entry.name not in ("__pycache__", ".git", ".hg"):
            yield from _walk(entry.path, above | {real})
        elif entry.is_file():
            yield entry.path


def _collect(app: str, output: str) -> dict[str, bytes]:
    if os.path.isdir(output):
        raise ValueError(f"{output} is a folder")
    if not os.path.isdir(app):
        main, files = app, {"__main__.py": _read(app)}
    else:
        main = os.path.join(app, "__main__.py")
        paths = [path for path in _walk(app) if os.path.realpath(path) != os.path.realpath(output)]
        if extensions := [path for path in paths if path.endswith(".so")]:
            raise ValueError("\n  ".join(["apython cannot load C extensions. Remove or replace these:", *extensions]))
        if main not in paths:
            raise ValueError(f"{app} has no __main__.py")
        files = {os.path.relpath(path, app): _read(path) for path in paths}
    if os.path.realpath(main) == os.path.realpath(output):
        raise ValueError(f"the bundle would replace {main}")
    compile(files["__main__.py"], main, "exec", dont_inherit=True)
    return files


def _join(binary: bytes, archive: bytes, address: int) -> bytearray:
    """Has the kernel map the archive. Its segment takes the place of one that only debuggers read."""
    (table,), (count,) = struct.unpack_from("<Q", binary, 32), struct.unpack_from("<H", binary, 56)
    segments = [_SEGMENT.unpack_from(binary, table + index * _SEGMENT.size) for index in range(count)]
    end = max(offset + size for _, _, offset, _, _, size, _, _ in segments)
    image = bytearray(binary[:end].ljust(-(-end // _PAGE) * _PAGE, b"\0"))
    spare = table + [kind for kind, *_ in segments].index(_UNWIND_INDEX) * _SEGMENT.size
    _SEGMENT.pack_into(image, spare, _LOAD, _READABLE, len(image), address, address, len(archive), len(archive), _PAGE)
    # The sections and the debugging information have been left behind.
    image[40:48], image[60:64] = bytes(8), bytes(4)
    return image + archive


def _write(path: str, contents: bytearray) -> None:
    draft = f"{path}.{os.getpid()}.partial"
    file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o777))  # noqa: SIM115
    try:
        with file:
            file.write(contents)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def main(*arguments: str) -> int:
    match arguments:
        case [app, "-o", output] | ["-o", output, app]:
            try:
                _write(output, _join(_read(sys.executable), *_imp.pack_app(_collect(app, output))))
            except (OSError, SyntaxError, ValueError) as error:
                print(f"apython: no bundle was made: {error}", file=sys.stderr)
                return 1
            return 0
    print(_USAGE, file=sys.stderr)
    return 2
