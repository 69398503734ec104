"""The three languages of formatting, and the formats of struct and strftime."""

import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from . import mutate

ALLOWED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, struct.error)
COMPARED = True

NUMBERS: list[Any] = [0, -7, 65, 1234567, -(2**70), True, 0.0, -0.0, 2.5, -1234.5678, 1e-7, 1e22, 5e-324]
NUMBERS += [float("inf"), float("nan"), 1.5 - 2j, *map(Decimal, ["0", "-1234.5650", "1E+9", "NaN", "0.0000001"])]
VALUES: list[Any] = [*NUMBERS, "", "é𝄞 text", b"x", None, (1, "a"), {"a": 1}, [3]]
MOMENTS: list[Any] = [date(1999, 1, 3), time(0, 5, 6, 7), datetime(2024, 12, 30, 12, tzinfo=UTC) + timedelta(0, 61)]

SPEC = [["", "", "<", "^", "é>", "0=", "*^"], ["", "", "+", "-", " "], [""] * 5 + ["z"], ["", "", "#"], ["", "", "0"]]
SPEC += [["", "1", "9", "30"], ["", "", "", ",", "_"], ["", "", ".0", ".3", ".25"], ["", *"bcdeEfFgGnosxX%"]]
FIELD = [["{"], ["", "", "0", "1", "a"], ["", "", "", ".real", "[0]", "[a]"], ["", "", "!r", "!s", "!a"]]
CONVERSION = [["%"], [""] * 6 + ["(a)"], ["", "", "-", "0", "+", " #"], ["", "8", "*"], ["", ".2", ".", ".*"]]
CONVERSION += [[*"sradiuoxXeEfFgGcb%"]]
LAYOUT = [["", "", "", "0", "2", "3"], [*"xcbB?hHiIlLqQnNefdspP "]]
DIRECTIVE = [["%"], ["", "", "", "", "-", "_", "0"], [*"aAbBcCdDeFfgGhHIjklmMnpPrRStTuUVwWxXyYzZ%"]]
PIECES = [*"{}[]!:.%()*,_ 0é\0", "{{", "}}"]

Case = tuple[str, str, list[int]]


def generate(random: Random) -> Case:
    def draw(parts: list[list[str]]) -> str:
        return "".join(map(random.choice, parts))

    count = random.randint(1, 3)
    kind, text = random.choice(
        [
            ("format", draw(SPEC)),
            (
                "template",
                "é".join(draw(FIELD) + random.choice(["}", f":{draw(SPEC)}}}", ":{}}"]) for _ in range(count)),
            ),
            (random.choice(["percent", "bytes"]), " ".join(draw(CONVERSION) for _ in range(count))),
            ("struct", random.choice(["", *"@=<>!"]) + "".join(draw(LAYOUT) for _ in range(count))),
            ("strftime", " é".join(draw(DIRECTIVE) for _ in range(count))),
        ]
    )
    damaged = mutate(random, text, PIECES)
    # A repeated digit would ask for gigabytes of padding.
    if kind != "strftime" and random.random() < 0.3 and sum(map(str.isdigit, damaged)) < 6:
        text = damaged
    return kind, text, random.choices(range(len(VALUES)), k=count + random.choice([0, 0, 0, 1]))


def run(case: Case) -> object:
    kind, text, indices = case
    values = tuple(VALUES[index] for index in indices)
    operand = {"a": values[0]} if "(" in text else values
    if kind == "format":
        return format(values[0], text)
    if kind == "template":
        return text.format(*values, a=values[0])
    if kind == "struct":
        layout = struct.Struct(text)
        items = layout.unpack(bytes(index * 37 % 256 for index in range(layout.size)))
        return items, layout.pack(*items), layout.pack(values[0], *items[1:])
    if kind == "strftime":
        return [moment.strftime(text) for moment in MOMENTS]
    return text % operand if kind == "percent" else text.encode("ascii", "replace") % operand
