import bisect
import heapq
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from functools import cmp_to_key, lru_cache, partial, reduce
from operator import attrgetter, itemgetter, methodcaller, mul

rng = random.Random(5)
ordered, recent, heap, ranked = OrderedDict(), deque(maxlen=6), [], []
square = lru_cache(4)(lambda number: number * number)
for step in range(300):
    key = rng.randrange(12)
    ordered[key] = square(key)
    ordered.move_to_end(key, last=step % 3 > 0)
    if step % 5 == 0:
        ordered.popitem(last=step % 2)
    rng.choice([recent.append, recent.appendleft, recent.rotate])(key)
    heapq.heappush(heap, (key, step))
    bisect.insort(ranked, (key, step), key=itemgetter(0))
print(ordered, list(reversed(ordered.items())), recent * 2, square.cache_info(), heap[:9])
print(ranked == [heapq.heappop(heap) for _ in range(300)], ordered == OrderedDict(reversed(ordered.items())))
groups = defaultdict(list, a=[1])
groups["b"].append(2)
point = namedtuple("Point", "x y")(1, 2j)
print(groups | {"c": 3}, Counter("abracadabra"), attrgetter("x", "y.imag")(point), methodcaller("split", sep="b")("abc"))
print(partial(partial(int, base=8), base=2), reduce(mul, range(1, 25)), sorted("bca", key=cmp_to_key(lambda a, b: ord(b) - ord(a))))
