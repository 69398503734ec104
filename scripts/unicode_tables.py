"""Write src/types/unicode/tables.bin from the Unicode 15.0 data of the CPython 3.12 that runs this.

src/types/unicode/mod.rs reads it. The file starts with the offset of each section, and all is little-endian.
"""

import struct
import sys
import unicodedata
from pathlib import Path
from typing import Any

BLOCK = 128
CATEGORIES = "Cn Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Zs Zl Zp Cc Cf Cs Co Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So".split()
DIRECTIONS = ["", *"L LRE LRO R AL RLE RLO PDF EN ES ET AN CS B S WS ON NSM BN LRI RLI FSI PDI".split()]
WIDTHS = "F H W Na A N".split()
ABSENT = 255


class Pool:
    """Strings, each stored once after its length."""

    def __init__(self) -> None:
        self.data = bytearray(1)
        self.offsets = {"": 0}

    def add(self, text: str) -> int:
        if text not in self.offsets:
            self.offsets[text] = len(self.data)
            self.data += bytes([len(text.encode())]) + text.encode()
        return self.offsets[text]


def flags(char: str, full: list[str]) -> int:
    """The bits of `Property`, in order."""
    is_cased = char.islower() or char.istitle()
    # A final sigma looks past case-ignorable characters for a cased one.
    is_ignorable = ("A" + char + "Σ").lower()[-1] != ("1" + char + "Σ").lower()[-1]
    bits = [
        char.isalpha(),
        char.isdecimal(),
        char.isdigit(),
        char.isnumeric(),
        char.islower(),
        char.isupper(),
        char.istitle() and not char.isupper(),
        is_cased,
        is_ignorable,
        char.isspace(),
        char.isprintable(),
        any(len(mapped) != 1 for mapped in full),
    ]
    return sum(bit << index for index, bit in enumerate(bits))


def details(database: Any, char: str, pool: Pool) -> bytes:
    numeric = database.numeric(char, None)
    return struct.pack(
        "<7BxH",
        CATEGORIES.index(database.category(char)),
        DIRECTIONS.index(database.bidirectional(char)),
        WIDTHS.index(database.east_asian_width(char)),
        database.combining(char),
        database.mirrored(char),
        database.decimal(char, ABSENT),
        database.digit(char, ABSENT),
        pool.add("" if numeric is None else repr(numeric)),
    )


def named_sequences() -> bytes:
    """Lines of "NAME;text". Python can't list these, so they come from Debian's unicode-data package."""
    lines = Path("/usr/share/unicode/NamedSequences.txt").read_text(encoding="utf-8").splitlines()
    names = [line.partition(";")[0].strip() for line in lines if line and not line.startswith("#")]
    return "".join(f"{name};{unicodedata.lookup(name)}\n" for name in names).encode()


def main() -> None:
    assert unicodedata.unidata_version == "15.0.0"
    pool, decomposed = Pool(), Pool()
    records: dict[bytes, int] = {}
    indices = []
    expansions, decompositions = bytearray(), bytearray()
    for code in range(sys.maxunicode + 1):
        char = chr(code)
        full = [char.lower(), char.upper(), char.title(), char.casefold()]
        if any(len(mapped) != 1 for mapped in full):
            expansions += struct.pack("<I4H", code, *map(pool.add, full))
        if text := unicodedata.decomposition(char):
            decompositions += struct.pack("<2I", code, decomposed.add(text))
        record = struct.pack("<I4i", flags(char, full), *(ord(mapped[0]) - code for mapped in full))
        record += details(unicodedata, char, pool) + details(unicodedata.ucd_3_2_0, char, pool)
        indices.append(records.setdefault(record, len(records)))
    blocks: dict[bytes, int] = {}
    top = [
        blocks.setdefault(struct.pack(f"<{BLOCK}H", *indices[start : start + BLOCK]), len(blocks))
        for start in range(0, len(indices), BLOCK)
    ]
    sections = [
        struct.pack(f"<{len(top)}H", *top),
        b"".join(blocks),
        b"".join(records),
        bytes(expansions),
        bytes(pool.data),
        bytes(decompositions),
        bytes(decomposed.data),
        named_sequences(),
    ]
    offsets = [4 * (len(sections) + 1)]
    for section in sections:
        offsets.append(offsets[-1] + len(section))
    target = Path(__file__).parent.parent / "src/types/unicode/tables.bin"
    target.write_bytes(struct.pack(f"<{len(offsets)}I", *offsets) + b"".join(sections))


if __name__ == "__main__":
    main()
