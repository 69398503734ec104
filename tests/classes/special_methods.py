class Number:
    def __add__(self, other):
        return "add"

    def __radd__(self, other):
        return "radd"

    def __lt__(self, other):
        return NotImplemented

    def __eq__(self, other):
        return "equal"


class Derived(Number):
    def __radd__(self, other):
        return "derived radd"

    def __gt__(self, other):
        return "gt"


class Stack(list):
    def __getitem__(self, index):
        return "item", super().__getitem__(index)

    def __getattr__(self, name):
        return name.upper()


print(Number() + 1, 1 + Number(), Number() + Derived(), Number() < Derived(), Number() != 1, Number.__hash__)
stack = Stack([1, 2])
print(stack[0], stack + [3], stack * 2, 2 in stack, len(stack), stack.missing, list.__len__, (1).__add__(2))

Number.__len__ = lambda self: 0
print(bool(Derived()))
del Number.__len__
print(bool(Derived()))


class Temperature:
    @property
    def degrees(self):
        "In Celsius."
        return self._degrees

    @degrees.setter
    def degrees(self, value):
        self._degrees = value

    unit = classmethod(lambda cls: cls.__name__)
    zero = staticmethod(lambda: 0)


reading = Temperature()
reading.degrees = 4
print(reading.degrees, Temperature.degrees.__doc__, reading.unit(), reading.zero(), vars(reading))
try:
    del reading.degrees
except AttributeError as error:
    print(error)
