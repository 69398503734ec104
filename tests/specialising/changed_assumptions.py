"""Each function runs until it is specialised, and then what it relies on changes."""

import builtins
import math

WARM = 3000
scale = 2


class Box:
    shared = 1

    def __init__(self, value):
        self.value = value

    def get(self):
        return self.value


def total(box, items):
    result = 0
    for item in items:
        result += box.get() * scale + box.value + box.shared + abs(item) + math.floor(item)
    return result


def show(label, box=None):
    print(label, total(box or Box(1), range(WARM)), total(box or Box(1.5), [0.5, -2, True, 2**62]))


show("start")
scale = 0.5
show("global rebound")
abs = lambda n: 7
show("built-in shadowed")
del abs
original, builtins.abs = builtins.abs, lambda n: 9
show("built-in replaced")
builtins.abs = original
math.floor, floor = math.ceil, math.floor
show("module patched")
math.floor = floor
Box.get = lambda self: 100
Box.shared = 5
show("class patched")
hiding = Box(3)
hiding.get = lambda: -1
hiding.shared = -2
show("instance hides", hiding)
vars(hiding)["value"] = 11
show("dict exposed", hiding)
Box.value = property(lambda self: 1000, lambda self, value: None)
show("property added")


def shrinking(items):
    seen = 0
    for index, item in enumerate(items):
        seen += item
        if index == WARM:
            del items[WARM + 5 :]
    return seen


print(shrinking(list(range(2 * WARM))))


def rebinds_midway():
    global scale
    result = 0
    for n in range(2 * WARM):
        result += scale
        if n == WARM:
            globals()["newcomer"] = globals().pop("scale")
            scale = 10
    return result


print(rebinds_midway())
