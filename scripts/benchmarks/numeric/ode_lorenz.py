"""The Lorenz system, integrated by fourth-order Runge-Kutta steps on tuples."""


def lorenz(state):
    x, y, z = state
    return 10.0 * (y - x), x * (28.0 - z) - y, x * y - 8 / 3 * z


def shifted(state, slope, h):
    return state[0] + h * slope[0], state[1] + h * slope[1], state[2] + h * slope[2]


def step(state, h):
    k1 = lorenz(state)
    k2 = lorenz(shifted(state, k1, h / 2))
    k3 = lorenz(shifted(state, k2, h / 2))
    k4 = lorenz(shifted(state, k3, h))
    x, y, z = state
    return (
        x + h / 6 * (k1[0] + 2 * k2[0] + 2 * k3[0] + k4[0]),
        y + h / 6 * (k1[1] + 2 * k2[1] + 2 * k3[1] + k4[1]),
        z + h / 6 * (k1[2] + 2 * k2[2] + 2 * k3[2] + k4[2]),
    )


def main():
    state, crossings = (1.0, 1.0, 1.0), 0
    for _ in range(300_000):
        following = step(state, 0.001)
        if state[0] * following[0] < 0:
            crossings += 1
        state = following
    print(crossings, state)


main()
