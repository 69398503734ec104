"""Monte Carlo estimates written as a plain script with global variables."""

import math

samples = 850000
modulus = 2147483647
seed = 987654321

hits = 0
total = 0.0
total_sq = 0.0
longest = 0.0
last_x = last_y = 0.5

for i in range(samples):
    seed = seed * 48271 % modulus
    x = seed / modulus
    seed = seed * 48271 % modulus
    y = seed / modulus

    # the share of points inside the quarter circle gives pi
    if x * x + y * y <= 1.0:
        hits += 1

    # distance between two random points of the unit square
    dx = x - last_x
    dy = y - last_y
    distance = math.sqrt(dx * dx + dy * dy)
    total += distance
    total_sq += distance * distance
    if distance > longest:
        longest = distance
    last_x, last_y = x, y

mean = total / samples
deviation = math.sqrt(total_sq / samples - mean * mean)
print("pi %.6f" % (4 * hits / samples))
print("distance %.9g +- %.9g, longest %.9g" % (mean, deviation, longest))
