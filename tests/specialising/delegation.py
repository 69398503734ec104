"""Values pass down and up a chain of `yield from` or `await` in one step, and each frame is where it should be."""

import sys
import traceback


def leaf(count):
    total = 0
    for number in range(count):
        try:
            total += (yield number) or 0
        except KeyError:
            yield [frame.name for frame in traceback.extract_stack()]
    return total


def chain(depth, count):
    if depth == 0:
        return (yield from leaf(count))
    result = yield from chain(depth - 1, count)
    yield from [depth]
    return result + 1


def finish(generator, value):
    items = [next(generator)]
    try:
        while True:
            items.append(generator.send(value if len(items) < 5 else None))
    except StopIteration as stop:
        return items, stop.value


print(sum(sum(chain(6, 20)) for _ in range(300)), finish(chain(3, 5), 10))

generator = chain(3, 5)
for item in generator:
    if item == 2:
        break
link, lines = generator, []
while link is not None:
    lines.append((link.gi_frame.f_lineno, link.gi_running, link.gi_suspended))
    link = link.gi_yieldfrom
print(lines, generator.throw(KeyError()))

events = []
sys.setprofile(lambda frame, event, _: events.append((event, frame.f_code.co_name)))
for item in generator:
    break
sys.setprofile(None)
print(item, events)

try:
    for item in chain(4, 3):
        generator.close()
        outer = chain(2, 3)
        next(outer)
        outer.send("text")
except TypeError as error:
    print(error, [(entry.name, entry.lineno) for entry in traceback.extract_tb(error.__traceback__)])


def deep(depth):
    yield from deep(depth - 1) if depth else range(3)


def at_depth(levels, generator):
    if levels:
        return at_depth(levels - 1, generator)
    for item in generator:
        return item


generator = deep(600)
print(at_depth(0, generator))
try:
    at_depth(600, generator)
except RecursionError:
    print("too deep")


async def numbers(depth):
    if depth:
        async for number in numbers(depth - 1):
            yield number + await same(1)
    yield depth


async def same(value):
    return value


async def main():
    return [[number async for number in numbers(5)] for _ in range(300)][-1]


try:
    main().send(None)
except StopIteration as stop:
    print(stop.value)
