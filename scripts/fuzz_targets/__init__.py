"""The targets of fuzz.py, and what they share."""

from collections.abc import Sequence
from random import Random

EDGE_BYTES = [bytes([byte]) for byte in (0, 1, 0x7F, 0x80, 0xC0, 0xFF)] + [b"\xff\xff\xff\x7f", b"\xff" * 4]


def mutate[Text: (str, bytes)](random: Random, sample: Text, pieces: Sequence[Text]) -> Text:
    """Damage a sample in a few places: insert or write over with a piece, or cut, repeat or move a part."""
    for _ in range(random.choice([1, 1, 1, 2, 2, 3, 6])):
        start, other = random.randint(0, len(sample)), random.randint(0, len(sample))
        length = random.choice([1, 1, 2, 4, 16])
        piece, part = random.choice(pieces), sample[other : other + length]
        new, removed = random.choice(
            [(piece, 0), (piece, len(piece)), (piece, length), (piece[:0], length), (part, 0), (part, length)]
            + [(part * random.choice([2, 50, 3000]), 0), (piece[:0], len(sample))] * (random.random() < 0.3)
        )
        sample = sample[:start] + new + sample[start + removed :]
    return sample


def mutate_bytes(random: Random, sample: bytes) -> bytes:
    """Damage binary data."""
    return mutate(random, sample, [*EDGE_BYTES, *(random.randbytes(1) for _ in range(8))])
