"""Damaged source text: it must compile to CPython's tree, or be refused by both."""

import ast
import keyword
import re
from random import Random

from . import mutate
from ._programs import PROGRAMS

ALLOWED = ()
COMPARED = True
PIECES = [
    *"()[]{}:,;.=*@'\"\\#!\t\f\r\n\0é\ufeff€ 0_",
    "\n    ",
    "'''",
    "f'{",
    ":=",
    "->",
    "**",
    "0x",
    "1e",
    "...",
    "b'",
]
PIECES += [f" {word} " for word in (*keyword.kwlist, *keyword.softkwlist)]


def generate(random: Random) -> tuple[str | bytes, str]:
    text = mutate(random, random.choice(PROGRAMS), PIECES)
    encoded = random.choice([b"", b"\xef\xbb\xbf", b"# coding: latin-1\n"]) + text.encode()
    return encoded if random.random() < 0.2 else text, random.choice(["exec"] * 8 + ["single", "eval"])


def is_known(case: tuple[str | bytes, str]) -> bool:
    """In the text that `{x=}` echoes, CPython takes the # of a nested string for a comment."""
    return bool(re.search(r"#.*=\s*[}!:]", repr(case[0])))


def run(case: tuple[str | bytes, str]) -> object:
    source, mode = case
    try:
        compile(source, "damaged", mode)
        return ast.dump(ast.parse(source, mode=mode), include_attributes=True)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        # Of several mistakes, the two parsers need not report the same one.
        return "refused"
