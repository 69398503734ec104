def walrus(x):
    return x + (x := 10) + x, [x, (x := 2), x]


def swaps(a, b, c):
    a, b = b, a
    a, b, c = c, a, b
    a = b = a + b
    return a, b, c


def chained(x):
    return 0 <= x < 10, 1 < x == x > 3, (x and 5) or -1, x if x > 3 else -x


def augmented(rows, i):
    rows[i][i - 1] += rows[0][0]
    rows[i], rows[0] = rows[0], rows[i]
    rows[0][1:] *= 2
    return rows


def unbound(flag):
    if flag:
        value = 1
    try:
        del value
        return value
    except NameError as error:
        return type(error).__name__, str(error)


def comprehension(x):
    return x, [x for x in range(3)], x, {x: [y for y in range(x)] for x in range(3)}, x


def unpack(items):
    try:
        first, *middle, last = items
        a, b, c, d, e = items
        return first, middle, last, a, e
    except (ValueError, TypeError) as error:
        return str(error)


for n in range(0, 6, 2):
    print(walrus(n), swaps(n, 1, 2), chained(n), augmented([[1, 2], [3, n]], 1), unbound(n), comprehension(n))
print([unpack(items) for items in ("a", "abc", "abcde", "abcdef", 5)])
