"""Damaged .pya text. It is refused with a SyntaxError, or it assembles and is run."""

import _imp
import functools
import re
import subprocess
import sys
from pathlib import Path
from random import Random

from . import mutate
from ._programs import PROGRAMS, execute

ALLOWED = (SyntaxError, MemoryError, RecursionError)
COMPARED = False
PIECES = [*"@:#()'\t\n\0é-", "    ", "+null", "4294967295", "65536", "-1", "nan", "def f(*a):", "class c:", "JUMP"]
PIECES += [".except", ".free", ".const", ".locals", ".cells", ".flags", "depth", "lasti", "EXTENDED_ARG 1\n"]


def generate(random: Random) -> tuple[int, int]:
    """Only apython can disassemble, so the input is a program's number and the seed of the damage."""
    return random.randrange(len(PROGRAMS)), random.getrandbits(48)


@functools.cache
def listing(number: int) -> str:
    Path("sample.py").write_text(PROGRAMS[number])
    return subprocess.check_output([sys.executable, "--disassemble", "sample.py"], text=True)


def damaged(random: Random, text: str) -> str:
    if random.random() < 0.4:
        return mutate(random, text, PIECES)
    parts = text.splitlines(keepends=True) if random.random() < 0.5 else re.findall(r"\s*\S+", text)
    for _ in range(random.choice([1, 1, 2, 3])):
        place = random.randrange(len(parts))
        parts[place] = random.choice(["", parts[place] * 2, random.choice(parts), " " + random.choice(PIECES)])
    return "".join(parts)


def run(case: tuple[int, int]) -> None:
    text = damaged(Random(case[1]), listing(case[0]))
    execute(_imp.assemble(text.encode(), "damaged.pya"))
