"""What the pyperformance benchmarks ask of pyperf, in one process. It prints each one's name and seconds."""

import argparse
import sys
from collections.abc import Awaitable, Callable
from time import perf_counter

BATCH_SECONDS = 0.1


def python_implementation() -> str:
    return sys.implementation.name


class Runner:
    def __init__(self, **_options: object) -> None:
        self.metadata: dict[str, object] = {}
        self.argparser = argparse.ArgumentParser()

    def parse_args(self) -> argparse.Namespace:
        self.args = self.argparser.parse_args()
        return self.args

    def bench_time_func(self, name: str, time_func: Callable[..., float], *args: object, **_options: object) -> None:
        loops, start = 1, perf_counter()
        time_func(loops, *args)
        while perf_counter() - start < BATCH_SECONDS:
            loops, start = loops * 2, perf_counter()
            time_func(loops, *args)
        print(name, min(time_func(loops, *args) for _ in range(3)) / loops, sep="\t")

    def bench_func(self, name: str, func: Callable[..., object], *args: object, **_options: object) -> None:
        def timed(loops: int) -> float:
            start = perf_counter()
            for _ in range(loops):
                func(*args)
            return perf_counter() - start

        self.bench_time_func(name, timed)

    def bench_async_func(self, name: str, func: Callable[..., Awaitable[object]], *args: object, **_: object) -> None:
        import asyncio

        async def timed(loops: int) -> float:
            start = perf_counter()
            for _ in range(loops):
                await func(*args)
            return perf_counter() - start

        self.bench_time_func(name, lambda loops: asyncio.run(timed(loops)))
