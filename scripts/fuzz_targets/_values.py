"""Random nested data."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

SCALARS: list[Any] = [None, True, False, 0, -1, 255, 65536, -(2**31), 2**63, -(10**30), 0.1, -0.0, 1e300, float("inf")]
SCALARS += ["", "a", "key", 'quote " and \\ and \n', "é東𝄞", "\ud800", "\0\x7f", "a longer string, past one vector" * 2]


def nested(random: Random, leaves: Sequence[Any], kinds: Sequence[Callable[[list[Any]], Any]], depth: int = 3) -> Any:
    """Return a leaf, or what one of `kinds` makes of a list of such values."""
    if depth == 0 or random.random() < 0.25:
        return random.choice(leaves)
    return random.choice(kinds)([nested(random, leaves, kinds, depth - 1) for _ in range(random.randint(0, 4))])


def keyed(items: list[Any]) -> dict[str, Any]:
    return dict(zip(["b", "a", "é", ""], items))
