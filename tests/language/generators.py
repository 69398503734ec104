def inner():
    try:
        received = yield 1
        yield received
    except KeyError:
        yield "handled"
    finally:
        print("inner done")
    return "result"


def outer():
    print((yield from inner()))
    yield from range(2)


def leaks():
    yield next(iter(()))


def stubborn():
    try:
        yield
    except GeneratorExit:
        yield


for _ in range(3):
    print(list(outer()))
    g = outer()
    print(next(g), g.send("sent"), g.gi_yieldfrom.__name__, g.throw(KeyError()), next(g), g.gi_suspended)
    g.close()
    print(g.gi_frame)

g = stubborn()
for action in (lambda: list(leaks()), lambda: outer().send(1), lambda: (next(g), g.close())):
    try:
        action()
    except (RuntimeError, TypeError) as error:
        print(repr(error), repr(error.__cause__))


class Pause:
    def __await__(self):
        return (yield "paused")


class Scope:
    async def __aenter__(self):
        return await Pause()

    async def __aexit__(self, *details):
        print("exit", details[0])
        return True


async def ticks():
    try:
        for n in range(3):
            await Pause()
            yield n
    finally:
        print("ticks done")


async def main():
    async with Scope() as entered:
        print(entered, [n async for n in ticks()])
        source = ticks()
        print(await anext(source))
        await source.aclose()
        raise ValueError
    return "finished"


coroutine = main()
try:
    print(coroutine.send(None))
    while True:
        coroutine.send("resumed")
except StopIteration as stop:
    print(stop.value)
