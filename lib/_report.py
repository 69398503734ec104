"""The parts of sys's default hooks that lean on the standard library."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, TextIO


def _import_standard(*names: str) -> "list[ModuleType]":
    """Imports from the standard library, whatever files the program has beside it."""
    path = sys.path
    sys.path = [sys._stdlib_dir]  # type: ignore[attr-defined]
    try:
        return [__import__(name) for name in names]
    finally:
        sys.path = path


def _wants_colour(file: "TextIO") -> bool:
    (os,) = _import_standard("os")
    is_terminal = file is sys.__stderr__ and os.isatty(2)
    return is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _coloured(text: str) -> str:
    (re,) = _import_standard("re")
    for pattern, style in (
        (r'^([ |]+File )("[^\n]*", line \d+.*)', "35"),
        (r"^([ |]+)([~^]+)$", "1;31"),
        (r"^( *\| |)([\w.]+)(?=: |$)", "1;35"),
    ):
        text = re.sub(pattern, rf"\1\033[{style}m\2\033[0m", text, flags=re.MULTILINE)
    return text


def _fit_carets(report: "Any") -> None:
    """Gives each syntax error at least one caret, and none past the end of its line."""
    pending = [report]
    while pending:
        report = pending.pop()
        pending += filter(None, [report.__cause__, report.__context__, *(report.exceptions or ())])
        start, end, text = (getattr(report, name, None) for name in ("offset", "end_offset", "text"))
        if isinstance(start, int) and isinstance(end, int) and isinstance(text, str):
            if report.end_lineno and report.lineno and int(report.end_lineno) > int(report.lineno):
                end = len(text)
            report.end_offset = max(min(end, len(text) + 1), start + 1)


def print_exception(exception: BaseException, file: "TextIO") -> None:
    traceback, *_ = _import_standard("traceback", "ast")
    limit = getattr(sys, "tracebacklimit", None)
    limit = -max(0, min(limit, sys.maxsize)) if isinstance(limit, int) else -1000
    report = traceback.TracebackException(
        type(exception), exception, exception.__traceback__, limit=limit, compact=True
    )
    _fit_carets(report)
    text = "".join(report.format())
    file.write(_coloured(text) if _wants_colour(file) else text)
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
