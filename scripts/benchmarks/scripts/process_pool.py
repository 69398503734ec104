"""Count words and primes in parallel with multiprocessing pools and a shared counter."""

import math
import multiprocessing
import random
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass


@dataclass
class Shard:
    number: int
    text: str


def share(counter):
    global progress
    progress = counter


def count_pairs(shard):
    if not shard.text:
        raise ValueError(f"shard {shard.number} is empty")
    words = shard.text.split()
    with progress.get_lock():
        progress.value += 1
    return Counter(zip(words, words[1:]))


def count_primes(start):
    return sum(all(n % d for d in range(3, math.isqrt(n) + 1, 2)) for n in range(start, start + 10000, 2))


def main():
    rng = random.Random(7)
    vocabulary = [f"w{n}" for n in range(50)]
    shards = [Shard(n, " ".join(rng.choices(vocabulary, k=30000))) for n in range(40)]
    counter, pairs = multiprocessing.Value("i", 0), Counter()
    with multiprocessing.Pool(2, share, (counter,)) as pool:
        for partial in pool.imap_unordered(count_pairs, shards, chunksize=2):
            pairs.update(partial)
        try:
            pool.apply_async(count_pairs, (Shard(99, ""),)).get(60)
        except ValueError as error:
            print("worker failed:", error)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        primes = list(executor.map(count_primes, range(3, 300000, 10000)))
    ranked = sorted(pairs.items(), key=lambda item: (-item[1], item[0]))
    print("shards", counter.value, "top pair", ranked[0], "odd primes", sum(primes))
    print("crc32 %08x" % zlib.crc32(repr((ranked, primes)).encode()))


if __name__ == "__main__":
    main()
