"""A call whose work is done at its site gives the same results, errors and tracebacks as a real one."""

import sys
import traceback

WARM = 2000
offset = 1


def shifted(x):
    return x + offset


def ratio(a, b):
    return a / b


def clamp(x, low, high):
    if x < low:
        return low
    if x > high:
        return high
    return x


def ignores(x, y):
    return x


def depth(node):
    if node is None:
        return 0
    return 1 + depth(node[0])


def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def dot(self, other):
        return self.x * other.x + self.y * other.y

    def sign(self):
        if self.x < 0:
            return -1
        return len(str(self.x))


def run(items, vector):
    total = 0
    for item in items:
        total += shifted(item) + ratio(1, item) + clamp(item, 5, 50) + ignores(item, 10 // item)
        total += vector.dot(vector) + vector.sign()
    return total


def show(label, items=range(1, WARM), vector=None):
    try:
        print(label, run(items, vector or Vector(-1.5, 2.0)))
    except Exception as error:
        print(label, repr(error), [(entry.name, entry.lineno) for entry in traceback.extract_tb(error.__traceback__)])


show("warm")
show("zero", [1, 0])
show("text", [1, "2"])
show("wide and float", [2**70, 0.5, True, float("inf")])
show("other values", vector=Vector(12, 2**40))
show("missing attribute", vector=Vector.__new__(Vector))
offset = 0.25
show("global rebound")
shifted.__code__ = (lambda x: -x).__code__
show("code replaced")
Vector.dot = lambda self, other: 3
show("method replaced")
del ratio
show("function deleted")

chain = None
for _ in range(40):
    chain = [chain]
print(sum(depth(chain) for _ in range(200)), fib(18), fib(7.5), fib(True))

calls = []
sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
fib(5)
sys.setprofile(None)
print(len(calls))


class Noisy:
    def __del__(self):
        deaths.append(len(deaths))


def first(a, b):
    if a:
        return a
    return str(b)


deaths = []
print(all(first(n + 1, Noisy()) == len(deaths) for n in range(WARM)))
