"""Native functions and methods, with wrong types, huge sizes, subclasses and objects whose __init__ never ran."""

from random import Random

from ._awkward import MODULES, Call, describe, perform, random_call

ALLOWED = Exception
COMPARED = True


def generate(random: Random) -> Call:
    return random_call(random, [])


def run(call: Call) -> list[str]:
    operands: list[object] = []
    result = perform(call, operands)
    return [describe(result), "" if call[0] in MODULES else describe(operands[0])]
