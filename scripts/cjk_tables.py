"""Writes src/modules/cjk/tables.bin by asking the running CPython what its multibyte codecs do.

The file is a marshalled dict of deflated, marshalled tables. lib/_multibytecodec.py describes one.
"""

import contextlib
import itertools
import marshal
import zlib
from pathlib import Path
from typing import Any

CODECS = (
    "big5 big5hkscs cp932 cp949 cp950 euc_jis_2004 euc_jisx0213 euc_jp euc_kr gb18030 gb2312 gbk johab "
    "shift_jis shift_jis_2004 shift_jisx0213"
)
GAP = "\ufffe"
OUTPUT = Path(__file__).parent.parent / "src/modules/cjk/tables.bin"


def decodings(codec: str, prefix: bytes = b"") -> dict[bytes, str]:
    """Every sequence of up to three bytes that starts with the prefix and decodes."""
    found = {}
    for sequence in (prefix + bytes([byte]) for byte in range(256)):
        try:
            found[sequence] = sequence.decode(codec)
        except UnicodeDecodeError as error:
            if "incomplete" in error.reason and (not prefix or prefix == b"\x8f"):
                found |= decodings(codec, sequence)
    return found


def table(codec: str) -> tuple[Any, ...]:
    decoded = decodings(codec)
    encoded = {}
    for character in map(chr, range(0x30000)):
        with contextlib.suppress(UnicodeEncodeError):
            encoded[character] = character.encode(codec)
    rows = {}
    for prefix in sorted({sequence[:-1] for sequence in decoded}):
        texts = (decoded.get(prefix + bytes([byte]), "") for byte in range(256))
        rows[prefix] = "".join(text if len(text) == 1 else GAP for text in texts)
    pairs = {sequence: text for sequence, text in decoded.items() if len(text) > 1}
    expected = {text: sequence for sequence, text in sorted(decoded.items(), reverse=True) if len(text) == 1}
    # The longer sequences of gb18030 and euc_kr follow rules.
    irregular = {text: data for text, data in encoded.items() if len(data) < 4 and expected.get(text) != data}
    irregular |= {text: b"" for text in expected if text not in encoded}
    runs = []
    if codec == "gb18030":
        digits = itertools.product(range(0x81, 0x85), range(0x30, 0x3A), range(0x81, 0xFF), range(0x30, 0x3A))
        codes = [ord(bytes(sequence).decode(codec)) for sequence in itertools.islice(digits, 39420)]
        runs = [(index, code) for index, code in enumerate(codes) if index == 0 or code != codes[index - 1] + 1]
    return rows, pairs, irregular, runs


if __name__ == "__main__":
    tables = {codec: zlib.compress(marshal.dumps(table(codec), 2), 9) for codec in CODECS.split()}
    OUTPUT.write_bytes(marshal.dumps(tables, 2))
