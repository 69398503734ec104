"""Low-pass filtering with a radix-2 FFT on separate real and imaginary lists."""

import math

SIZE = 4096
FRAMES = 34


def noisy_tone(n, frequency, seed):
    for i in range(n):
        seed = (seed * 69069 + 1) & 0xFFFFFFFF
        yield math.sin(2 * math.pi * frequency * i / n) + seed / 0xFFFFFFFF - 0.5


def fft(re, im, inverse=False):
    n = len(re)
    j = 0
    for i in range(1, n):
        bit = n >> 1
        while j & bit:
            j ^= bit
            bit >>= 1
        j |= bit
        if i < j:
            re[i], re[j] = re[j], re[i]
            im[i], im[j] = im[j], im[i]
    half = 1
    while half < n:
        angle = math.pi / half if inverse else -math.pi / half
        twiddles = [(math.cos(angle * k), math.sin(angle * k)) for k in range(half)]
        for start in range(0, n, 2 * half):
            for k, (wr, wi) in enumerate(twiddles):
                a = start + k
                b = a + half
                tr = wr * re[b] - wi * im[b]
                ti = wr * im[b] + wi * re[b]
                re[b] = re[a] - tr
                im[b] = im[a] - ti
                re[a] += tr
                im[a] += ti
        half *= 2
    if inverse:
        for i in range(n):
            re[i] /= n
            im[i] /= n


def main():
    energy = 0.0
    peaks = 0
    for frame in range(FRAMES):
        re = list(noisy_tone(SIZE, 5 + 3 * frame, frame + 1))
        im = [0.0] * SIZE
        fft(re, im)
        power = [x * x + y * y for x, y in zip(re[: SIZE // 2], im)]
        peaks += power.index(max(power))
        for k in range(SIZE // 8, SIZE - SIZE // 8 + 1):
            re[k] = im[k] = 0.0
        fft(re, im, inverse=True)
        energy += sum(x * x for x in re)
    print(f"{peaks} {energy:.9g}")


if __name__ == "__main__":
    main()
