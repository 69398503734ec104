"""Text through every kind of codec and error handler, and damaged bytes back, whole and in pieces."""

import codecs
from random import Random

from . import mutate_bytes

ALLOWED = ()
COMPARED = True

CODECS = """utf-8 utf-8-sig utf-7 utf-16 utf-16-be utf-32 ascii latin-1 cp1252 koi8-r cp037 unicode_escape
raw_unicode_escape big5 big5hkscs cp932 cp949 cp950 euc_jis_2004 euc_jisx0213 euc_jp euc_kr gb18030 gb2312 gbk johab
shift_jis shift_jis_2004 shift_jisx0213 hz""".split()
# Damaged escape sequences are reported at other places than CPython's, so these see only whole input.
SHIFTING = [f"iso2022_{name}" for name in "kr jp jp_1 jp_2 jp_3 jp_2004 jp_ext".split()]
HANDLERS = "strict ignore replace backslashreplace surrogateescape".split()
BLOCKS = [(0x20, 0x7F)] * 3 + [(0xA0, 0x460), (0x3040, 0x3100), (0x4E00, 0x9FA0), (0xAC00, 0xD7A4), (0xFF00, 0xFFF0)]
BLOCKS += [(0x20000, 0x20100), (0xDC80, 0xDC90)]
WORDS = ["か\u309a", "Ê\u0304", "\n", "~", "a run of plain letters that is longer than a vector", "¥‾"]

Case = tuple[str, str, str, bytes]


def generate(random: Random) -> Case:
    codec = random.choice(CODECS + SHIFTING)
    letters = [chr(random.randrange(*random.choice(BLOCKS))) for _ in range(4)]
    text = "".join(random.choices(letters * 3 + WORDS, k=random.randint(0, 9)))
    data = text.encode(codec, "ignore")
    # CPython's incremental decoder drops the digits of an unfinished sequence that it escapes.
    handler = random.choice(HANDLERS[:-1] if codec == "gb18030" else HANDLERS)
    return codec, handler, text, data if codec in SHIFTING else mutate_bytes(random, data)[:200]


def run(case: Case) -> list[object]:
    codec, handler, text, data = case
    results: list[object] = []
    for convert in (
        lambda: text.encode(codec, handler),
        lambda: data.decode(codec, handler),
        lambda: b"".join(codecs.iterencode(text, codec, handler)),
        lambda: "".join(codecs.iterdecode((data[at : at + 3] for at in range(0, len(data), 3)), codec, handler)),
    ):
        try:
            results.append(convert())
        except UnicodeError as error:
            results.append(str(error))
    return results
