"""A small star cluster under softened gravity, with bodies as objects."""

import math

STEPS = 5000
SOFTENING = 0.05


def uniforms(seed):
    while True:
        seed = seed * 48271 % 2147483647
        yield seed / 2147483647 * 2 - 1


class Body:
    def __init__(self, mass, position, velocity):
        self.mass = mass
        self.x, self.y, self.z = position
        self.vx, self.vy, self.vz = velocity

    def drift(self, dt):
        self.x += self.vx * dt
        self.y += self.vy * dt
        self.z += self.vz * dt

    def kinetic_energy(self):
        return 0.5 * self.mass * (self.vx**2 + self.vy**2 + self.vz**2)


def kick(bodies, dt):
    for i, a in enumerate(bodies):
        for b in bodies[i + 1 :]:
            dx = b.x - a.x
            dy = b.y - a.y
            dz = b.z - a.z
            dist_sq = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = dt / (dist_sq * math.sqrt(dist_sq))
            a.vx += dx * b.mass * pull
            a.vy += dy * b.mass * pull
            a.vz += dz * b.mass * pull
            b.vx -= dx * a.mass * pull
            b.vy -= dy * a.mass * pull
            b.vz -= dz * a.mass * pull


def main():
    rand = uniforms(20240611)
    bodies = []
    for _ in range(24):
        position = [2 * next(rand) for _ in range(3)]
        velocity = [0.3 * next(rand) for _ in range(3)]
        bodies.append(Body(0.1 + 0.05 * next(rand), position, velocity))
    for _ in range(STEPS):
        kick(bodies, 0.002)
        for body in bodies:
            body.drift(0.002)
    energy = sum(body.kinetic_energy() for body in bodies)
    spread = sum(abs(b.x) + abs(b.y) + abs(b.z) for b in bodies)
    print(f"{energy:.9g} {spread:.9g}")


if __name__ == "__main__":
    main()
