import gc
import weakref


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("freed", self.name)

    def __add__(self, other):
        return Noisy(self.name + other.name)

    def size(self, other=None):
        return 1


def temporaries():
    print(Noisy("receiver").size(Noisy("argument")))
    total = Noisy("a") + Noisy("b")
    total = None
    for item in (Noisy(str(n)) for n in range(2)):
        print("item", item.name)
    print("returning")


def unwinding():
    try:
        [Noisy("pending"), 1 / 0]
    except ZeroDivisionError:
        print("caught")


def suspended():
    held = Noisy("held")
    try:
        yield held.name
    finally:
        print("closed")


for _ in range(3):
    temporaries()
    unwinding()
    print(next(suspended()))

gc.disable()
cycle = Noisy("cycle")
cycle.me = cycle
reference = weakref.ref(cycle, lambda _: print("callback"))
del cycle
print(reference() is not None)
gc.collect()
print(reference())

chain = None
for _ in range(200_000):
    chain = [chain]
del chain
