from itertools import product

bounds = (None, -9, -3, -1, 0, 2, 5, 9, 2**70)
for start, stop in product(bounds, bounds):
    row = []
    for step in (None, 2, -1, -3):
        key = slice(start, stop, step)
        kept, replaced = list(range(6)), list(range(6))
        del kept[key]
        replaced[key] = "ab" if step is None else "x" * len(replaced[key])
        row.append((tuple(range(6))[key], range(1, 13, 2)[key], key.indices(6), kept, replaced))
    print(row)
huge = range(-(2**70), 2**70, 3)
print(huge[-1], huge[5:9], 2**69 in huge, huge.index(huge[77]), next(reversed(huge)), huge == huge[:])
