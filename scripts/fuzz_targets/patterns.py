"""Random regular expressions, on random text, through every method of a pattern."""

import re
from random import Random
from typing import Any

ALLOWED = (re.error, OverflowError, ValueError)
COMPARED = True

ALPHABETS = ["ab", "abc \n", "aAbB1_ -\n", "aéÉſK\u212aß 東\n𝄞"]
CLASSES = r". \w \W \d \D \s \S [ab] [^a] [^\n] [a-c1] [^b\s] [\wé] [à-ÿ] [A-Z] [\s\S]".split()
PLACES = r"^ $ \b \B \A \Z".split()
COUNTS = "* + ? {2} {0,2} {1,3} {2,} {0}".split()
FLAGS = [re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII]

Case = tuple[Any, int, list[tuple[Any, int, int]]]


def expression(random: Random, alphabet: str, depth: int) -> str:
    def item() -> str:
        kind = random.choices(range(6), [6, 4, 1, 4 * (depth > 0), depth > 0, 0.4])[0]
        if kind == 0:
            text = re.escape("".join(random.choices(alphabet, k=random.choice([1, 1, 2, 3]))))
        elif kind == 1:
            text = random.choice(CLASSES)
        elif kind == 2:
            return random.choice(PLACES)
        elif kind == 3:
            opening = random.choice(["", "", "", "?:", "?:", "?>", "?i:", "?=", "?!"])
            text = f"({opening}{expression(random, alphabet, depth - 1)})"
        elif kind == 4:
            return f"(?<{random.choice('=!')}{random.choice(CLASSES)})"
        else:
            text = random.choice([r"\1", r"\2", "(?(1)a|b)", "(?(1)a)"])
        # CPython loses the groups inside a possessive repeat, so only single characters get one.
        manner = random.choice(["", "", "?", "+" * (kind < 2)])
        return text + random.choice(COUNTS) + manner if random.random() < 0.4 else text

    branches = range(random.choice([1, 1, 1, 2, 3]))
    return "|".join("".join(item() for _ in range(random.choice([0, 1, 1, 2, 2, 3, 4]))) for _ in branches)


def generate(random: Random) -> Case:
    alphabet, depth = random.choice(ALPHABETS), random.choice([0, 0, 1, 1, 2])
    pattern = expression(random, alphabet, depth)
    # Nested repeats take exponential time, so only flat patterns see text that is long enough for vector searches.
    texts = ["".join(random.choices(alphabet, k=random.choice([0, 3, 8, 8 if depth else 70]))) for _ in range(4)]
    flags = sum(flag for flag in FLAGS if random.random() < 0.2)
    convert = str.encode if random.random() < 0.2 else str
    windows = [(random.choice([0, 0, 1, 3]), random.choice([99, 99, 5])) for _ in texts]
    return convert(pattern), int(flags), [(convert(text), *window) for text, window in zip(texts, windows)]


def run(case: Case) -> list[object]:
    source, flags, subjects = case
    pattern = re.compile(source, flags)
    template: Any = r"<\g<0>>" if isinstance(source, str) else rb"<\g<0>>"
    results: list[object] = []
    for text, start, end in subjects:
        start = min(start, len(text))
        matches = [pattern.match(text, start, end), pattern.fullmatch(text), *pattern.finditer(text, start, end)]
        results += [found and (found.regs, found.lastindex) for found in matches]
        results += [pattern.findall(text), pattern.split(text, 3), pattern.subn(template, text)]
    return results
