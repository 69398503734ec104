"""Small programs that between them use all of the language, for the targets that damage code."""

import itertools
import os
import signal
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

PROGRAMS = [text.strip() + "\n" for text in Path(__file__).with_name("programs.txt").read_text().split("\n\n")]


def family(code: CodeType) -> Iterator[CodeType]:
    """A code object, and all those inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from family(constant)


def execute(code: CodeType) -> None:
    """Run code that may raise anything, or loop for ever."""

    interruptions = itertools.count()

    def interrupt(*_: object) -> None:
        if next(interruptions) == 10:
            # The loop catches everything.
            os._exit(0)
        raise KeyboardInterrupt

    signal.signal(signal.SIGVTALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            exec(code, {"__name__": "damaged"})
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except BaseException:
        pass
