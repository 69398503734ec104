"""Well-formed code objects with wrong instructions or tables. Whatever lowering accepts must be safe to run."""

import dis
import marshal
import sys
from random import Random
from types import CodeType
from typing import Any

from . import mutate_bytes
from ._programs import PROGRAMS, execute, family

ALLOWED = (ValueError, SystemError)
COMPARED = False
OPCODES = sorted(number for name, number in dis.opmap.items() if number < 256 and "INSTRUMENTED" not in name)


def damaged_instructions(random: Random, code: bytes) -> bytes:
    units = [code[offset : offset + 2] for offset in range(0, len(code), 2)]
    places = [index for index, unit in enumerate(units) if unit[0] != dis.opmap["CACHE"]]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        place, other = random.choice(places), random.choice(places)
        opcode, argument = units[place]
        arguments = [0, 1, 2, 3, 255, argument + 1 & 255, argument - 1 & 255]
        match random.randrange(5):
            case 0:
                units[place] = bytes([random.choice(OPCODES), random.choice([argument, *arguments])])
            case 1:
                units[place] = bytes([dis.opmap[random.choice(["NOP", "PUSH_NULL", "LOAD_CONST", "COPY"])], 1])
            case 2:
                units[place], units[other] = units[other], units[place]
            case _:
                units[place] = bytes([opcode, random.choice(arguments)])
    return b"".join(units)


def generate(random: Random) -> tuple[bytes, int, dict[str, Any], bool]:
    """A module, which of its code objects to change, the changes, and whether to trace it."""
    module = compile(random.choice(PROGRAMS), "damaged", "exec")
    index, code = random.choice(list(enumerate(family(module))))
    changes: list[dict[str, Any]] = [
        {"co_exceptiontable": mutate_bytes(random, code.co_exceptiontable)},
        {"co_linetable": mutate_bytes(random, code.co_linetable)},
        {"co_stacksize": random.choice([0, 1, max(code.co_stacksize - 1, 0), 70_000])},
        {"co_flags": code.co_flags ^ 1 << random.randrange(10)},
        {"co_consts": tuple(random.sample(code.co_consts, len(code.co_consts)))},
        {"co_argcount": random.randrange(3), "co_freevars": code.co_freevars[1:]},
    ]
    if random.random() < 0.75:
        changes = [{"co_code": damaged_instructions(random, code.co_code)}]
    return marshal.dumps(module), index, random.choice(changes), random.random() < 0.2


def with_replaced(code: CodeType, old: CodeType, new: CodeType) -> CodeType:
    if code is old:
        return new
    constants = (with_replaced(item, old, new) if isinstance(item, CodeType) else item for item in code.co_consts)
    return code.replace(co_consts=tuple(constants))


def tracer(frame: Any, event: str, argument: object) -> Any:
    _ = frame.f_lineno, frame.f_locals
    return tracer


def run(case: tuple[bytes, int, dict[str, Any], bool]) -> None:
    data, index, changes, is_traced = case
    module = marshal.loads(data)
    victim = list(family(module))[index]
    module = with_replaced(module, victim, victim.replace(**changes))
    sys.settrace(tracer if is_traced else None)
    execute(module)
    sys.settrace(None)
