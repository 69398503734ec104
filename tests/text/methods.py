"""The methods that str, bytes and bytearray share, on seeded random text."""

import random
import zlib

rng = random.Random(3)


def sample(alphabet, limit):
    return "".join(rng.choices(alphabet, k=rng.randrange(limit)))


def outcome(method, *args):
    try:
        return method(*args)
    except (ValueError, TypeError) as error:
        return str(error)


def results(text, part, start, end):
    for name in ("find", "rfind", "index", "count", "startswith", "endswith"):
        yield outcome(getattr(text, name), part, start, end)
    for name in ("split", "rsplit"):
        yield outcome(getattr(text, name), part, start), getattr(text, name)(None, end)
    for name in ("partition", "rpartition", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix"):
        yield outcome(getattr(text, name), part)
    for name in "lower upper title swapcase capitalize splitlines expandtabs istitle islower isalnum isspace".split():
        yield getattr(text, name)()
    yield text.replace(part, text[:2], start), text.center(end), text.zfill(end), part.join([text, text])
    yield text[start:end], text[end : start : -2], part in text, text < part


for alphabet, convert in [
    ("abA \t\n\r'-", str),
    ("aΣß \x85\t東\ud800😀ǅ", str),
    ("abA \t\né'", str.encode),
    ("abA \t\né'", lambda text: bytearray(text.encode())),
]:
    checksum = 0
    for _ in range(300):
        text, part = convert(sample(alphabet, rng.choice((6, 150)))), convert(sample(alphabet, 3))
        seen = list(results(text, part, rng.randrange(-9, 9), rng.randrange(-9, 99)))
        checksum = zlib.crc32(repr(seen).encode(), checksum)
    print(ascii(alphabet), checksum)
