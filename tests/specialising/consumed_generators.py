"""A built-in that takes a generator's items without stopping it sees what it would see one item at a time."""

import sys


def outcome(consume, items):
    try:
        return consume(items)
    except Exception as error:
        return repr(error)


def noting(items, log):
    try:
        for item in items:
            log.append((yield item))
    finally:
        log.append("closed")


def reentering():
    yield 1
    yield outcome(sum, running)


def stopping():
    yield 1
    raise StopIteration


CASES = [range(1000), [0.1] * 1000, [1, 2**49, 2**49, 2**62, 0.5, 1j], [0, 0, 3, 0], [1, "a"], [[1], [2]], []]
for consume in (sum, any, all, min, max, sorted, tuple, lambda items: len(set(items))):
    for case in CASES:
        log = []
        generator = noting(case, log)
        direct = outcome(consume, (item for item in case))
        print(str(direct)[-40:], direct == outcome(consume, generator), len(log), next(generator, "ended"))
    running = reentering()
    print(outcome(consume, running), outcome(consume, stopping()))

events = []
sys.setprofile(lambda frame, event, _: events.append(event))
sum(n for n in range(5))
sys.setprofile(None)
print(events)


def consume_stored():
    from itertools import chain, islice

    mixed = [1, 2.5, 3, 1 << 70, 4]
    for consume in (list, tuple, sum, max, min, any, all):
        partly = iter(mixed)
        next(partly)
        joined = chain(mixed, (), (0, 7), {8: 0, 9: 0}, partly)
        print(consume(joined), list(joined), list(partly), consume(iter((3, 0, 2))))
    growing = [1, 2]
    growing.extend(islice(chain(growing), 5))
    print(growing)


consume_stored()
