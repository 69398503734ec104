"""The methods of str and bytes, and conversions of numbers, on text of every length around a vector's."""

import base64
import binascii
import zlib
from collections.abc import Callable
from random import Random
from typing import Any

ALLOWED = ()
COMPARED = True

ALPHABETS = ["ab", "aB 1\n", "a\r\n\t\x0b\x1c\x1f '\"\\\0\x7f", "0123456789", "0123456789.", "0123456789abcdefABCDEF"]
ALPHABETS += ["aé Ÿÿ\x85\xa0", "aЯ東 \u2028\u3000Σßİⱥ", "a𝄞𐐀\ud800 é", "abcdeXYZ0189+/" * 9 + "=\n"]

Case = tuple[str, str, int, int]

CALLS: list[Callable[[Any, Any, int, int], object]] = [
    lambda text, part, i, j: (text.split(), text.split(None, i), text.rsplit(None, i), text.splitlines(i % 2)),
    lambda text, part, i, j: (text.split(part), text.split(part, i), text.rsplit(part, i), text.partition(part)),
    lambda text, part, i, j: (text.find(part, i), text.rfind(part, i, j), text.count(part), part in text),
    lambda text, part, i, j: (text.startswith(part, i), text.endswith(part), text.strip(), text.strip(part)),
    lambda text, part, i, j: (
        text.replace(part, part[:1] * 2),
        text.replace(part[:1], text[-1:]),
        part.join([text] * 3),
    ),
    lambda text, part, i, j: (text.lower(), text.upper(), text.title(), repr(text), ascii(text), list(text)),
    lambda text, part, i, j: (text[i:j], text[::-1], text[j:i:-3], text[i::2], text[i], text[j], text[-i]),
    lambda text, part, i, j: (text.translate(text.maketrans(part, part[::-1])), text.casefold()),
    lambda text, part, i, j: (int(text[:j]), str(int(text[:j])), f"{-int(text[:j]):,}"),
    lambda text, part, i, j: (x := float(text[:j]), f"{x:.{i % 9}f} {-x / 7:,.2f}"),
    lambda text, part, i, j: (text.hex(), base64.b64encode(text), zlib.crc32(text), zlib.adler32(text)),
    lambda text, part, i, j: binascii.a2b_base64(text),
    lambda text, part, i, j: (binascii.unhexlify(text), bytes.fromhex(text)),
    lambda text, part, i, j: [text.encode(name).decode(name) == text for name in ("utf-16", "utf-16-be", "utf-32")],
    lambda text, part, i, j: (text.encode("latin-1").decode("latin-1"), text.encode("cp1252").decode("cp1252")),
]


def generate(random: Random) -> Case:
    alphabet = random.choice(ALPHABETS)
    text = "".join(random.choices(alphabet, k=random.randint(0, random.choice([20, 70, 300, 1200]))))
    start = random.randint(0, len(text))
    part = text[start : start + random.choice([1, 1, 2, 3, 9, 40])] or "a"
    return (
        text,
        part,
        random.choice([0, 1, 2, start]),
        random.choice([random.randint(1, 40), random.randint(0, len(text))]),
    )


def run(case: Case) -> list[object]:
    text, part, *numbers = case
    data, piece = text.encode("utf-8", "ignore"), part.encode("utf-8", "ignore")
    results = []
    for operands in [(text, part), (data, piece), (bytearray(data), piece)]:
        for call in CALLS:
            try:
                results.append(call(*operands, *numbers))
            except (ValueError, TypeError, AttributeError, IndexError) as error:
                results.append(type(error))
    return results
