"""Simpson's rule applied to several functions passed as arguments."""

import math

INTERVALS = 20000
TRIALS = 45


def simpson(f, a, b, n):
    h = (b - a) / n
    total = f(a) + f(b)
    for i in range(1, n):
        weight = 4 if i % 2 else 2
        total += weight * f(a + i * h)
    return total * h / 3


def bell(x):
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def ellipse_arc(t):
    return math.sqrt(1 - 0.64 * math.sin(t) ** 2)


def damped_wave(decay, frequency):
    def wave(t):
        return math.exp(-decay * t) * math.sin(frequency * t)

    return wave


def main():
    seed = 31337
    totals = [0.0] * 4
    for _ in range(TRIALS):
        seed = seed * 48271 % 2147483647
        upper = 1 + 4 * seed / 2147483647
        functions = [bell, ellipse_arc, damped_wave(0.3, upper), lambda x: x / (1 + x * x)]
        for i, f in enumerate(functions):
            totals[i] += simpson(f, 0.0, upper, INTERVALS)
    print(" ".join(f"{total:.9g}" for total in totals))


if __name__ == "__main__":
    main()
