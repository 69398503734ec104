"""Writes src/modules/cjk/tables.bin by asking the running CPython what its multibyte codecs do.

For each codec in turn, the file has the sizes of a table, deflated and whole, and then the deflated table. That is
three lists of pairs: sequences and what they decode to; characters whose encoding is not simply the first sequence to
decode to them; and where gb18030's runs of four-byte sequences start. A list is its length and then its two columns,
each number as its difference from the one before, all in 32-bit words.
"""

import contextlib
import itertools
import struct
import zlib
from pathlib import Path

# In the order of `Charset` in src/modules/cjk/table.rs.
CODECS = (
    "big5 big5hkscs cp932 cp949 cp950 euc_jis_2004 euc_jisx0213 euc_jp euc_kr gb18030 gb2312 gbk johab "
    "shift_jis shift_jis_2004 shift_jisx0213"
)
NOTHING = 0xFFFFFFFF
OUTPUT = Path(__file__).parent.parent / "src/modules/cjk/tables.bin"


def decodings(codec: str, prefix: bytes = b"") -> dict[int, int]:
    """Every sequence of up to three bytes that starts with the prefix and decodes. Two characters share a number."""
    found = {}
    for sequence in (prefix + bytes([byte]) for byte in range(256)):
        try:
            text = sequence.decode(codec)
            found[int.from_bytes(sequence)] = sum(ord(each) << 16 * place for place, each in enumerate(text))
        except UnicodeDecodeError as error:
            if "incomplete" in error.reason and (not prefix or prefix == b"\x8f"):
                found |= decodings(codec, sequence)
    return found


def pack(pairs: dict[int, int]) -> bytes:
    keys = sorted(pairs)
    columns = keys, [pairs[key] for key in keys]
    steps = [(after - before) % 2**32 for column in columns for before, after in itertools.pairwise([0, *column])]
    return struct.pack(f"<{1 + len(steps)}I", len(pairs), *steps)


def table(codec: str) -> bytes:
    decoded = decodings(codec)
    encoded = {}
    for code in range(0x30000):
        with contextlib.suppress(UnicodeEncodeError):
            # The longer sequences of gb18030 and euc_kr follow rules.
            if len(data := chr(code).encode(codec)) < 4:
                encoded[code] = int.from_bytes(data)
    expected = {code: sequence for sequence, code in sorted(decoded.items(), reverse=True) if code < 0x30000}
    irregular = {code: encoded.get(code, NOTHING) for code in encoded | expected}
    irregular = {code: sequence for code, sequence in irregular.items() if expected.get(code) != sequence}
    runs = {}
    if codec == "gb18030":
        digits = itertools.product(range(0x81, 0x85), range(0x30, 0x3A), range(0x81, 0xFF), range(0x30, 0x3A))
        codes = [ord(bytes(sequence).decode(codec)) for sequence in itertools.islice(digits, 39420)]
        runs = {index: code for index, code in enumerate(codes) if index == 0 or code != codes[index - 1] + 1}
    return pack(decoded) + pack(irregular) + pack(runs)


if __name__ == "__main__":
    with OUTPUT.open("wb") as output:
        for whole in map(table, CODECS.split()):
            deflated = zlib.compress(whole, 9)
            output.write(struct.pack("<2I", len(deflated), len(whole)) + deflated)
