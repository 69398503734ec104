"""The parts of sys's default hooks that lean on the standard library."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import TextIO


def _import_standard(*names: str) -> "list[ModuleType]":
    """Imports from the standard library, whatever files the program has beside it."""
    path = sys.path
    sys.path = [sys._stdlib_dir]
    try:
        return [__import__(name) for name in names]
    finally:
        sys.path = path


def print_exception(exception: BaseException, file: "TextIO") -> None:
    traceback, *_ = _import_standard("traceback", "ast")
    limit = getattr(sys, "tracebacklimit", None)
    limit = -max(0, min(limit, sys.maxsize)) if isinstance(limit, int) else -1000
    report = traceback.TracebackException(type(exception), exception, exception.__traceback__, limit=limit, compact=True)
    file.write("".join(report.format()))
    if hasattr(file, "flush"):
        file.flush()


def find_debugger() -> object:
    import os

    target = (not sys.flags.ignore_environment and os.environ.get("PYTHONBREAKPOINT")) or "pdb.set_trace"
    if target == "0":
        return None
    module, dot, name = target.rpartition(".")
    try:
        return getattr(__import__(module if dot else "builtins", fromlist=[name]), name)
    except (ImportError, AttributeError, ValueError):
        import warnings

        warnings.warn(f'Ignoring unimportable $PYTHONBREAKPOINT: "{target}"', RuntimeWarning, stacklevel=2)
        return None
