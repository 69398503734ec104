"""Gaussian elimination with partial pivoting, and back substitution."""


def system(n):
    return [[((i * 37 + j * j * 11) % 101) / 101 + (i == j) * 2 for j in range(n + 1)] for i in range(n)]


def solve(rows):
    n = len(rows)
    for column in range(n):
        best = column
        for r in range(column + 1, n):
            if abs(rows[r][column]) > abs(rows[best][column]):
                best = r
        rows[column], rows[best] = rows[best], rows[column]
        pivot = rows[column]
        for row in rows[column + 1 :]:
            factor = row[column] / pivot[column]
            for j in range(column, n + 1):
                row[j] -= factor * pivot[j]
    solution = [0.0] * n
    for i in reversed(range(n)):
        known = sum(rows[i][j] * solution[j] for j in range(i + 1, n))
        solution[i] = (rows[i][n] - known) / rows[i][i]
    return solution


print([round(sum(solve(system(n))), 9) for n in (200, 240, 280)])
