"""Damaged marshal data, as in a .pyc file. Code that loads is inspected and run."""

import marshal
from random import Random
from types import CodeType

from . import mutate_bytes
from ._programs import PROGRAMS, execute, family

ALLOWED = (EOFError, ValueError, TypeError, SystemError, MemoryError, RecursionError, OverflowError)
COMPARED = False
SHARED = ["shared"]
DATA = [
    None,
    ...,
    True,
    -(2**70),
    1.5,
    2j,
    "é\ud800",
    b"x",
    (SHARED, SHARED),
    {1: {2}},
    frozenset({"a"}),
    StopIteration,
]


def generate(random: Random) -> bytes:
    sample = DATA if random.random() < 0.3 else compile(random.choice(PROGRAMS), "damaged", "exec")
    return mutate_bytes(random, marshal.dumps(sample, random.choice([1, 2, 3, 4, 4, 4])))  # type: ignore[arg-type]


def run(data: bytes) -> None:
    value = marshal.loads(data)
    marshal.dumps(value)
    if isinstance(value, CodeType):
        for code in family(value):
            _ = hash(code), repr(code), code.co_cellvars, code.replace(), [*code.co_lines()], [*code.co_positions()]
        execute(value)
