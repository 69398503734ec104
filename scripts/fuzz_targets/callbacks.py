"""Native functions and methods, with arguments whose special methods clear, grow or close the other operands."""

import gc
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from typing import Any

from ._awkward import Call, describe, perform, random_call

ALLOWED = Exception
COMPARED = False

MEDDLERS = ["M()"] * 4 + [
    "[M(), M(), M()]",
    "(M(), M())",
    "{M(): M(), M(): 1}",
    "{M(), M()}",
    "[(M(), M()), (M(), M())]",
    "{'a': M(), 'b': M()}",
    "slice(M(), M())",
    "slice(0, 9, M())",
    "_collections.deque([M(), M()])",
    "_collections.OrderedDict({M(): 1, M(): 2})",
]
CHANGES: list[Callable[[Any], object]] = [
    lambda victim: victim.clear(),
    lambda victim: victim.__delitem__(slice(None)),
    lambda victim: victim.pop(),
    lambda victim: victim.extend([1] * 200),
    lambda victim: victim.update(dict.fromkeys(range(200))),
    lambda victim: victim.release(),
    lambda victim: victim.close(),
    lambda victim: victim.detach(),
    lambda victim: victim.truncate(0),
    lambda victim: victim.write(b"x" * 200),
    lambda victim: victim.__init__(),
    lambda victim: victim.__dict__.clear(),
    next,
    repr,
    lambda victim: gc.collect(0),
]
operands: list[Any] = []
# The changes still to be made, one for each callback.
plan: list[list[int]] = []


def meddling(result: Callable[[], object]) -> Callable[..., Any]:
    def method(*args: object, **kwargs: object) -> object:
        for change in plan.pop() if plan else []:
            for victim in operands:
                with suppress(Exception):
                    if type(victim).__name__ != "module":
                        CHANGES[change](victim)
        return result()

    return method


class Meddler:
    __hash__ = __index__ = __int__ = __len__ = __length_hint__ = __call__ = __add__ = __radd__ = meddling(lambda: 1)
    __mul__ = __rmul__ = __round__ = write = readinto = __del__ = meddling(lambda: 1)
    __eq__ = __lt__ = __gt__ = __bool__ = __contains__ = meddling(lambda: len(plan) % 2 == 0)
    __repr__ = __str__ = __format__ = __reduce__ = meddling(lambda: "m")
    __float__ = meddling(lambda: 1.0)
    __bytes__ = read = readline = meddling(lambda: b"m")
    __buffer__ = meddling(lambda: memoryview(bytearray(4)))
    keys = meddling(lambda: [1, 2])

    def __iter__(self) -> Iterator[int]:
        return (self() for _ in range(3))

    def __getitem__(self, index: object) -> int:
        return self() if index in (0, 1, 2) else [][0]


def generate(random: Random) -> tuple[Call, list[list[int]]]:
    receiver, *rest = random_call(random, MEDDLERS)
    for plain in ("[3, 1, 2]", "{1, 2, 3}", "(3, 1, 2)"):
        if random.random() < 0.5 and "array" not in receiver:
            receiver = receiver.replace(plain, f"{plain[0]}M(), M(), M(){plain[-1]}")
    receiver = receiver.replace("{1: 2, 'a': 3}", "{M(): M(), M(): M()}").replace("a=1, b=2", "{M(): 1, M(): 2}")
    changes = [random.sample(range(len(CHANGES)), random.choice([0, 3, 8])) for _ in range(6)]
    return (receiver, *rest), changes  # type: ignore[return-value]


def run(case: tuple[Call, list[list[int]]]) -> None:
    call, changes = case
    operands.clear()
    try:
        describe(perform(call, operands, lambda: plan.extend(changes), M=Meddler))
        describe(operands)
    finally:
        plan.clear()
