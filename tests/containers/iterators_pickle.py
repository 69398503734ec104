import pickle
from collections import OrderedDict, deque
from operator import length_hint

table = {"a": 1, "b": 2, "c": 3}
for iterator in (
    iter([1, 2, 3]), iter((1, 2, 3)), reversed([1, 2, 3]), reversed("abc"), iter(range(3)), iter(range(2**70, 2**70 + 3)),
    iter(table), iter(table.items()), reversed(table.values()), iter({1, 2, 3}), enumerate("abc", 2**64),
    zip("abc", "def", strict=True), map(abs, [-1, -2, -3]), filter(None, [0, 1, 2]), iter(deque("abc")),
    iter(OrderedDict(table)),
):
    next(iterator)
    print(type(iterator).__name__, length_hint(iterator, -1), list(pickle.loads(pickle.dumps(iterator))), list(iterator))
    print(list(pickle.loads(pickle.dumps(iterator))))
