"""Native functions and methods, with wrong types, huge sizes, subclasses and objects whose __init__ never ran."""

import re
from random import Random

from ._awkward import MODULES, Call, describe, perform, random_call

ALLOWED = Exception
COMPARED = True

# Each pattern is matched against "receiver attribute".
KNOWN_DIFFERENCES = [
    # CPython accepts and ignores arguments.
    r"lru_cache_wrapper.* __(deep)?copy__$",
    r"range.* __reduce__$",
    # Two things are wrong with the call, and we report the other.
    r"_io\.Buffered(Writer.* read1?|RWPair.* seek)$",
    r"blank\((_io|_struct)\.",
    # Names and helpers that are private to CPython's modules.
    r"_md5|_sha1|^_contextvars.Context.* (keys|values|items)$",
    r"_BytesIOBuffer|S_IS(DOOR|PORT|WHT)|^_elementtree |Pickler.* bin$|SetAllocTracker|SetBillionLaughs",
    # CPython judges a damaged header sooner, and marks small integers as shared.
    r"LZMADecompressor.* decompress$|^marshal dumps?$",
]


def generate(random: Random) -> Call:
    return random_call(random, [])


def run(call: Call) -> list[str]:
    operands: list[object] = []
    result = perform(call, operands)
    return [describe(result), "" if call[0] in MODULES else describe(operands[0])]


def is_known(call: Call) -> bool:
    return any(re.search(pattern, f"{call[0]} {call[1]}") for pattern in KNOWN_DIFFERENCES)
