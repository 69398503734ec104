"""JSON, whole and damaged, read and then written again."""

import json
from random import Random
from typing import Any

from . import mutate
from ._values import SCALARS, keyed, nested

ALLOWED = (ValueError, RecursionError)
COMPARED = True

PIECES = [*'[]{},:"\\ \n-+.eE019é\x1f', "\\u", "\\ud834", "\\udd1e", "null", "NaN", "-Infinity", "1e999"]

Case = tuple[str, bool, dict[str, Any]]


def options(random: Random) -> dict[str, Any]:
    flags: dict[str, Any] = {name: random.random() < 0.5 for name in ("ensure_ascii", "sort_keys")}
    return flags | random.choice([{}, {}, {"indent": 1}, {"separators": (",", ":")}])


def generate(random: Random) -> Case:
    text = json.dumps(nested(random, SCALARS, [list, keyed]), **options(random))
    return mutate(random, text, PIECES) if random.random() < 0.8 else text, random.random() < 0.8, options(random)


def run(case: Case) -> object:
    text, strict, settings = case
    try:
        value = json.loads(text, strict=strict)
    except json.JSONDecodeError as error:
        return str(error)
    return value, json.dumps(value, **settings), json.loads(text, strict=strict, object_pairs_hook=tuple, parse_int=str)
