"""Pickles of every protocol, whole and damaged. They can reach only a few harmless classes."""

import io
import pickle
from collections import OrderedDict, deque
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from types import SimpleNamespace
from typing import Any

from . import EDGE_BYTES, mutate
from ._values import SCALARS, keyed, nested

ALLOWED = Exception
COMPARED = False

LEAVES = [*SCALARS, b"", b"\xff\n", bytearray(b"ab"), 1j, range(3), frozenset({1}), {2}, Decimal("1.50")]
LEAVES += [date(2024, 2, 29), datetime(2024, 1, 2, 3, tzinfo=UTC), timedelta(1, 2, 3)]
OPCODES = [bytes([code]) for code in b"()012.BCFGIJKLMNPQRSTUVX]abcdeghijlopqrstu}" + bytes(range(0x80, 0x99))]
CLASSES = """complex range xrange set frozenset bytearray bytes encode deque OrderedDict SimpleNamespace date datetime
timedelta timezone Decimal""".split()


class Restricted(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in CLASSES or not module.isidentifier():
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)


def looped(items: list[Any]) -> list[Any]:
    items += [items, (items,), *items[:1]]
    return items


def generate(random: Random) -> tuple[bytes, bool]:
    kinds: list[Any] = [list, tuple, keyed, looped, deque, lambda items: OrderedDict(keyed(items))]
    value = nested(random, LEAVES, [*kinds, lambda items: SimpleNamespace(**keyed(items))])
    data = pickle.dumps(value, random.randint(0, pickle.HIGHEST_PROTOCOL))
    is_whole = random.random() < 0.1
    return data if is_whole else mutate(random, data, OPCODES + EDGE_BYTES), is_whole


def run(case: tuple[bytes, bool]) -> None:
    data, is_whole = case
    stream = io.BytesIO(data)
    try:
        value = Restricted(io.BufferedReader(stream, 16) if len(data) % 2 else stream).load()
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            copy = Restricted(io.BytesIO(pickle.dumps(value, protocol))).load()
            assert not is_whole or repr(copy) == repr(value)
    except Exception as error:
        if is_whole:
            raise SystemExit(f"a whole pickle did not survive: {error!r}") from None
        raise
