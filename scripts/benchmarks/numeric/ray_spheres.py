"""Rays against spheres, with a small vector class."""

from math import sqrt


class Vector:
    def __init__(self, x, y, z):
        self.x = x
        self.y = y
        self.z = z

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self):
        length = sqrt(self.dot(self))
        return Vector(self.x / length, self.y / length, self.z / length)


class Sphere:
    def __init__(self, center, radius):
        self.center = center
        self.radius = radius

    def distance(self, origin, direction):
        offset = self.center - origin
        along = offset.dot(direction)
        gap = self.radius * self.radius - offset.dot(offset) + along * along
        return along - sqrt(gap) if gap > 0 else None


def render(spheres, size):
    eye, depth, hits = Vector(0.0, 0.0, -5.0), 0.0, 0
    for row in range(size):
        for column in range(size):
            direction = Vector(column / size - 0.5, row / size - 0.5, 1.0).unit()
            nearest = 1e9
            for sphere in spheres:
                distance = sphere.distance(eye, direction)
                if distance is not None and distance < nearest:
                    nearest = distance
            if nearest < 1e9:
                depth += nearest
                hits += 1
    return hits, depth


print(render([Sphere(Vector(i % 4 - 1.5, i // 4 - 1.0, i * 0.3), 0.45) for i in range(12)], 280))
