import random

rng = random.Random(7)
makers = [lambda: rng.randrange(-50, 5000), lambda: rng.random() * 100, lambda: (rng.randrange(9), rng.randrange(9))]
for round in range(90):
    make = makers[round % 3]
    a, b = ({make() for _ in range(rng.randrange(40))} for _ in "ab")
    b.update(list(a)[::3])
    print(a, a | b, a & b, a - b, a ^ b, b - a, set(dict.fromkeys(b)), frozenset(list(a)), hash(frozenset(a)))
    for change in (a.difference_update, a.update, a.symmetric_difference_update, a.intersection_update):
        change([make() for _ in range(9)] + list(b)[:12])
        a.add(make())
        print(a, a.pop(), a.copy())
print(list(set(range(0, 900000, 13)))[::4000], {frozenset({1}), 2}.__contains__({1}))
