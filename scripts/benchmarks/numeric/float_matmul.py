"""Dense matrix products on lists of lists, by loops and by comprehensions."""

N = 160


def random_matrix(n, seed):
    matrix = []
    for _ in range(n):
        row = []
        for _ in range(n):
            seed = (seed * 1664525 + 1013904223) % 2**32
            row.append(seed / 2**32 - 0.5)
        matrix.append(row)
    return matrix


def multiply(a, b):
    rows, inner, cols = len(a), len(b), len(b[0])
    result = [[0.0] * cols for _ in range(rows)]
    for i in range(rows):
        for j in range(cols):
            total = 0.0
            for k in range(inner):
                total += a[i][k] * b[k][j]
            result[i][j] = total
    return result


def gram(a):
    """Return a times its transpose."""
    return [[sum(x * y for x, y in zip(p, q)) for q in a] for p in a]


def main():
    a = random_matrix(N, 1)
    b = random_matrix(N, 2)
    product = gram(multiply(multiply(a, b), a))
    trace = sum(product[i][i] for i in range(N))
    total = sum(abs(value) for row in product for value in row)
    print(f"{trace:.9g} {total:.9g}")


if __name__ == "__main__":
    main()
