"""Regular expressions: backtracking, groups, positions in wide text, and substitution."""

import random
import re
import zlib

rng = random.Random(4)
ATOMS = ["a", "b", "é", ".", "[ab]", r"\w", r"\b", "$", r"\s"]


def pattern(depth):
    if depth == 0:
        return rng.choice(ATOMS)
    left, right = pattern(depth - 1), pattern(rng.randrange(depth))
    repeat = rng.choice(["*", "+", "?", "*?", "{1,2}"])
    return rng.choice([left + right, f"(?:{left}|{right})", f"({left}){right}", f"(?:{left}){repeat}{right}", f"(?={left}){right}"])


checksum = 0
for _ in range(400):
    compiled, text = re.compile(pattern(3)), "".join(rng.choices("abé ", k=12))
    seen = [match.regs for match in compiled.finditer(text)], compiled.split(text), compiled.sub(r"<\g<0>>", text)
    checksum = zlib.crc32(repr(seen).encode(), checksum)
print(checksum)
print(re.match(r"(?i)(?P<word>ſ+)(\d)?", "Ss").groupdict(), re.findall(rb"\d+", bytearray(b"1 22")), re.compile("a", re.M))
print(re.fullmatch("(?:a|b)*", "ab" * 100_000).span(), re.subn("x*", lambda match: str(match.start()), "éxé"))
