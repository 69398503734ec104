"""An `__init__` that only stores its arguments needs no frame, and nothing but speed shows that."""

import sys

WARM = 500


class Point:
    def __init__(self, x, y=2, *, label="p"):
        self.y = y
        self.seen = False
        self.x = x
        self.label = label


class Slotted(Point):
    __slots__ = ("x", "label")


class Twice:
    def __init__(self, x, y=0, label=""):
        self.x = x
        self.y = x
        self.x = y
        self.seen = self.label = label


def build(kind):
    for n in range(WARM):
        made = [kind(n), kind(n, [n]), kind(label=str(n), y=1.5, x=(n,))]
    return [(it.x, it.y, it.label, it.seen, list(vars(it))) for it in made]


def show(label):
    for kind in (Point, Slotted, Twice):
        try:
            print(label, build(kind))
        except (TypeError, AttributeError) as error:
            print(label, error)


show("start")
Point.__init__.__defaults__ = (7,)
Point.__init__.__kwdefaults__["label"] = "q"
show("defaults changed")
Point.y = property(lambda self: "read", lambda self, value: None)
show("property added")
del Point.y
Point.__setattr__ = lambda self, name, value: object.__setattr__(self, name, [value])
show("stores intercepted")
del Point.__setattr__
show("restored")

calls = []
sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
build(Point)
sys.setprofile(None)
print(calls.count("__init__"))

Point.__init__.__defaults__ = None
show("defaults removed")
Point.__init__.__code__ = (lambda self, x, y, *, label: 1).__code__
show("code replaced")
