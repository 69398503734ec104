from collections import OrderedDict, deque
from heapq import heappush

from _show import show


class Wrecker:
    def __init__(self, victim):
        self.victim = victim

    def __hash__(self):
        return 1

    def __eq__(self, other):
        self.victim.clear()
        return False

    __lt__ = __gt__ = __eq__

    def __index__(self):
        self.victim.clear()
        return 2


def attempt(container, action):
    show(lambda: action(container, Wrecker(container)), lambda: len(container))


attempt([1, 2, 3], lambda c, w: w in c)
attempt([1, 2, 3], lambda c, w: c[w])
attempt([1, 2, 3], lambda c, w: c[:w])
attempt([1, 2, 3], lambda c, w: c.pop(w))
attempt([1, 2, 3], lambda c, w: c.remove(w))
attempt([1, 2, 3], heappush)
attempt({1, 2, 3}, lambda c, w: w in c)
attempt({1: 1, 2: 2}, lambda c, w: c.get(w))
attempt(deque([1, 2, 3]), lambda c, w: c.count(w))
for grown in ({1: 1, 2: 2}, OrderedDict(a=1, b=2)):
    show(lambda: [grown.setdefault(len(grown) + 5) for _ in grown])
numbers = {1, 2}
show(lambda: [numbers.add(n + 9) for n in numbers])
