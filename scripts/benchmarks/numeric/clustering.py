"""K-means clustering of points in the plane."""

import math


def scatter(count):
    return [(math.fmod(i * 0.754877, 1) * 10 + i % 3 * 4, math.fmod(i * 0.56984, 1) * 10) for i in range(count)]


def cluster(points, centers, rounds):
    for _ in range(rounds):
        sums = [[0.0, 0.0, 0] for _ in centers]
        for x, y in points:
            best, least = 0, math.inf
            for index, (cx, cy) in enumerate(centers):
                distance = (x - cx) ** 2 + (y - cy) ** 2
                if distance < least:
                    best, least = index, distance
            total = sums[best]
            total[0] += x
            total[1] += y
            total[2] += 1
        centers = [(x / count, y / count) for x, y, count in sums]
    return centers


cloud = scatter(8000)
print([f"{x:.6f} {y:.6f}" for x, y in cluster(cloud, cloud[:12], 35)])
