import random

from _show import show

rng = random.Random(3)
for size in (0, 1, 2, 31, 64, 65, 1000):
    for make in (lambda: rng.randrange(20), lambda: rng.choice([0.0, -0.0, 1.5, -2.0]), lambda: "prefixes" + rng.choice("abé"),
                 lambda: (rng.randrange(3), rng.random() < 0.5), lambda: rng.choice([1, 1.0, True, 2**70])):
        keys = [make() for _ in range(size)]
        for reverse in (False, True):
            print(hash(tuple(sorted(range(size), key=keys.__getitem__, reverse=reverse))), sorted(keys, reverse=reverse)[:9])


class Liar:
    def __lt__(self, other):
        return rng.random() < 0.5


liars = [Liar() for _ in range(500)]
print(set(sorted(liars)) == set(liars))
nan = float("nan")
items = [3, 1, 2]
show(lambda: sorted([2, nan, 1, nan, 0]), lambda: items.sort(key=lambda x: items.append(x) or x), lambda: items)
show(lambda: sorted([1, "a"]), lambda: sorted([(1, 2), (1, "a")]))


for keys in (
    [(n % 3, str(n % 5), -n) for n in range(70)],
    [("long shared prefix " + "ab"[n % 2], n % 7) for n in range(70)],
    [(0.0, 2), (-0.0, 1), (-1.5, 3), (0.0, 1)],
    [(1,), (), (0, 1), (0,)],
    [(1, "a"), (1.0, "A"), (True, ""), (0, None)],
    ["a\0", "a", "", "a\0\0", "12345678b", "12345678a", "é"],
):
    print(sorted(keys), sorted(range(len(keys)), key=keys.__getitem__, reverse=True))
