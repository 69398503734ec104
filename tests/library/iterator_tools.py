from itertools import *

for size in range(4):
    for width in range(4):
        pool = "abc"[:size]
        print([["".join(row) for row in rows] for rows in (
            permutations(pool, width), combinations(pool, width), combinations_with_replacement(pool, width),
            product(pool, repeat=width),
        )])
source = iter(range(20))
print(list(islice(source, 2, 9, 3)), next(source), list(islice(source, 3, 1)), next(source))
first, second = tee(range(200))
print(sum(first), sum(second), [(key, list(group)) for key, group in groupby("aabccA", str.lower)])
for iterator in (
    accumulate([1, 2, 3], initial=9), batched("abcde", 2), chain.from_iterable(["ab", "", "c"]), compress("abc", [1, 0, 1]),
    count(0.5, 2), cycle("ab"), dropwhile(bool, [1, 0, 2]), takewhile(bool, [1, 0, 2]), filterfalse(None, [0, 1]),
    pairwise("abc"), repeat(1, 2), starmap(pow, [(2, 3)]), zip_longest("ab", "c", fillvalue="-"),
):
    print(list(islice(iterator, 5)))
