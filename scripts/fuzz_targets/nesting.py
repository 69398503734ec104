"""Objects wrapped in each other far deeper than the stack could follow, used in a thread with a small stack."""

import collections
import copy
import functools
import itertools
import json
import marshal
import operator
import pickle
import threading
import types
import weakref
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

ALLOWED = ()
COMPARED = False
COST = 10

DEPTH = 15_000
STACK_SIZE = 256 << 10


def attached(holder: Any, name: str, inner: object) -> object:
    setattr(holder, name, inner)
    return holder


class Node:
    inner: object

    def __call__(self) -> None:
        pass


WRAPPERS: list[Callable[[Any], object]] = [
    lambda x: [x],
    lambda x: (x,),
    lambda x: {1: x},
    lambda x: {1: x}.values(),
    lambda x: {1: x}.items(),
    lambda x: slice(x),
    lambda x: collections.deque([x]),
    lambda x: collections.OrderedDict(a=x),
    lambda x: collections.defaultdict(x),
    lambda x: types.SimpleNamespace(a=x),
    lambda x: types.MethodType(x, 1),
    lambda x: types.MethodType(len, x),
    lambda x: types.GenericAlias(x, ()),
    lambda x: types.GenericAlias(list, (x,)),
    lambda x: functools.partial(len, x),
    lambda x: attached(functools.partial(x), "a", 1),
    lambda x: attached(Node(), "inner", x),
    lambda x: attached(types.ModuleType("m"), "__spec__", x),
    lambda x: attached(ValueError(), "__cause__", x),
    lambda x: ExceptionGroup("g", [x]),
    lambda x: operator.methodcaller("f", x),
    lambda x: map(int, x),
    lambda x: filter(None, x),
    lambda x: iter(x, None),
    lambda x: (item for item in x),
    lambda x: itertools.islice(x, 9),
    lambda x: itertools.starmap(max, x),
    lambda x: itertools.takewhile(bool, x),
    lambda x: itertools.compress(x, [1]),
    lambda x: itertools.batched(x, 1),
    *[ValueError, KeyError, property, staticmethod, classmethod, types.CellType, types.MappingProxyType, memoryview],
    *[zip, enumerate, itertools.chain, itertools.cycle, itertools.accumulate, itertools.pairwise, itertools.groupby],
    *[itertools.zip_longest, itertools.repeat, operator.itemgetter],
]
CORES: list[Callable[[], object]] = [Node, KeyError, lambda: [1], lambda: {1: 2}, lambda: b"a", lambda: int]
USES: list[Callable[[Any, Any], object]] = [
    operator.eq,
    operator.lt,
    operator.contains,
    operator.getitem,
    isinstance,
    issubclass,
    lambda x, _: (repr(x), str(x)),
    lambda x, _: hash(x),
    lambda x, _: x(),
    lambda x, _: next(iter(x)),
    lambda x, _: len(x),
    lambda x, _: x.missing,
    lambda x, _: x.__get__(1),
    lambda x, _: x.__isabstractmethod__,
    lambda x, _: (x.__parameters__, x[int]),
    lambda x, _: x.split(KeyError),
    lambda x, _: weakref.proxy(x).missing,
    lambda x, _: copy.deepcopy(x),
    lambda x, _: pickle.dumps(x),
    lambda x, _: marshal.dumps(x),
    lambda x, _: json.dumps(x),
]


def generate(random: Random) -> tuple[int, list[int], list[int]]:
    wrappers = random.sample(range(len(WRAPPERS)), random.choice([1, 1, 2]))
    return random.randrange(len(CORES)), wrappers, random.sample(range(len(USES)), 6)


def nest(core: int, wrappers: list[int]) -> object:
    value = CORES[core]()
    with suppress(Exception):
        for wrapper in itertools.islice(itertools.cycle(wrappers), DEPTH):
            value = WRAPPERS[wrapper](value)
    return value


def use(core: int, wrappers: list[int], uses: list[int]) -> None:
    first, second = nest(core, wrappers), nest(core, wrappers)
    for index in uses:
        with suppress(Exception):
            USES[index](first, second)


def run(case: tuple[int, list[int], list[int]]) -> None:
    threading.stack_size(STACK_SIZE)
    thread = threading.Thread(target=use, args=case)
    thread.start()
    thread.join()
