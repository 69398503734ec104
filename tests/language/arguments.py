def attempt(call):
    try:
        print(call())
    except TypeError as error:
        print(error)


def plain(a, b, c=3):
    return a, b, c


def every(a, /, b, *rest, c, d=4, **others):
    return a, b, rest, c, d, others


def only(a, b, /, *, c, d):
    return a, b, c, d


def many(a, b, c, d, e, f, g, h, i, j=10):
    return a + b + c + d + e + f + g + h + i + j


for _ in range(3):
    attempt(lambda: plain(1, 2))
    attempt(lambda: plain(c=1, b=2, a=3))
    attempt(lambda: plain())
    attempt(lambda: plain(1, 2, 3, 4))
    attempt(lambda: plain(1, 2, a=3))
    attempt(lambda: plain(1, 2, z=3))
    attempt(lambda: every(1, 2, 3, 4, c=5, a=6))
    attempt(lambda: every(*range(3), **{"c": 1}, **{"e": 2}))
    attempt(lambda: every(1, 2, **{"c": 1}, **{"c": 2}))
    attempt(lambda: only(1, 2))
    attempt(lambda: only(a=1, b=2, c=3, d=4))
    attempt(lambda: only(1, 2, 3, c=3))
    attempt(lambda: many(1, 2, 3, 4, 5, 6, 7, 8, 9))
    attempt(lambda: many(1, 2, 3, 4, 5, 6, 7, 8, j=1, i=2))
    attempt(lambda: many(1))
    attempt(lambda: plain(*1))
    attempt(lambda: plain(**[]))
    attempt(lambda: plain(**{1: 2}))
    plain.__defaults__ = (7, 8)
