"""Draws the Mandelbrot set. Loops like this one end up as typed code."""

SHADES = " .:-=+*#%"


def steps_to_escape(real: float, imaginary: float, limit: int) -> int:
    x = y = 0.0
    for step in range(limit):
        x, y = x * x - y * y + real, 2 * x * y + imaginary
        if x * x + y * y > 4:
            return step
    return limit


for row in range(-11, 12):
    counts = (steps_to_escape(column / 26, row / 10, 20_000) for column in range(-54, 18))
    print("".join(SHADES[min(count // 3, len(SHADES) - 1)] for count in counts).rstrip())
