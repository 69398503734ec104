"""The interactive prompt."""

import __future__

import ast
import itertools
import keyword
import linecache
import os
import re
import sys
import warnings
from codeop import CommandCompiler
from collections.abc import Callable
from contextlib import suppress

_HISTORY_LENGTH = 1000
_FUTURES = sum(getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
# On a terminal, these words work alone, unless the user has given them a meaning.
_COMMANDS = {
    "exit": "raise SystemExit",
    "quit": "raise SystemExit",
    "help": "__import__('pydoc').help()",
    "clear": r"print(end='\x1b[H\x1b[2J')",
}


def _report(error: BaseException) -> None:
    """Shows an error without the frames of the prompt itself."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals.get("__name__") in (__name__, "_line_editor"):
        traceback = traceback.tb_next
    error.__traceback__ = traceback
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, traceback
    sys.last_exc = error
    sys.excepthook(type(error), error, traceback)


def _setting(name: str) -> str | None:
    return None if sys.flags.ignore_environment else os.environ.get(name)


def _is_finished(text: str) -> bool:
    """Whether more lines could not belong to the text. A block ends at a blank line."""
    last_line = text.rpartition("\n")[2]
    with warnings.catch_warnings(action="ignore"):
        try:
            if CommandCompiler()(text.rstrip(" "), "<stdin>", "exec") is None:
                return False
            statements = ast.parse(text).body
        except (SyntaxError, ValueError, OverflowError, MemoryError, RecursionError):
            return True
    return not last_line.strip() or not statements or not {"body", "cases"} & set(statements[-1]._fields)


def _read_plainly() -> str:
    lines: list[str] = []
    while not lines or not _is_finished("\n".join(lines)):
        sys.stdout.flush()
        print(sys.ps2 if lines else sys.ps1, end="", file=sys.stderr, flush=True)
        line = ""
        with suppress(OSError, ValueError):
            line = sys.stdin.readline()
        if not line:
            print(file=sys.stderr)
            if lines:
                break
            raise EOFError
        lines.append(line.removesuffix("\n"))
    return "\n".join(lines)


def _styles(text: str) -> list[str]:
    """Colours for text that may be half typed, which a tokenizer would refuse."""
    styles = [""] * len(text)
    if not os.environ.get("NO_COLOR"):
        string = r"""(?:\b[rbfu]{1,2})?(?P<quote>"{3}|'{3}|["'])(?:\\.|.)*?(?:(?P=quote)|\Z)"""
        keywords = "|".join(keyword.kwlist)
        pattern = rf"(?s)(?P<_31>#[^\n]*)|(?P<_32>(?i:{string}))|(?P<_33>\b\d[\w.]*)|(?P<_34>\b(?:{keywords})\b)"
        for found in re.finditer(pattern, text):
            styles[found.start() : found.end()] = [str(found.lastgroup)[1:]] * len(found[0])
    return styles


def _modules_for(word: str) -> list[str]:
    """The modules whose names start with the word. Nothing is imported to find them."""
    import pkgutil
    from importlib.machinery import PathFinder

    *packages, last = word.split(".")
    path = sys.path
    for name in packages:
        path = list(getattr(PathFinder.find_spec(name, path), "submodule_search_locations", None) or ())
    names = [module.name for module in pkgutil.iter_modules(path)] + list(() if packages else sys.builtin_module_names)
    return [".".join([*packages, name]) for name in names if name.startswith(last) and (last or name[0] != "_")]


def _terminal_reader(namespace: dict[str, object]) -> Callable[[], str]:
    from rlcompleter import Completer

    from _line_editor import Editor

    path = _setting("PYTHON_HISTORY") or os.path.expanduser("~/.apython_history")
    history: list[str] = []
    # An entry is one line of the file, with carriage returns for its own line breaks.
    with suppress(OSError), open(path, encoding="utf-8", errors="replace", newline="\n") as file:
        history = [line.removesuffix("\n").replace("\r", "\n") for line in file][-_HISTORY_LENGTH:]

    def complete(before: str, word: str) -> list[str]:
        if re.fullmatch(r"\s*(import\s+(.*,\s*)?|from\s+)", before):
            return _modules_for(word)
        if not word:
            return []
        completer = Completer(namespace)
        return list(itertools.takewhile(bool, (completer.complete(word, index) or "" for index in itertools.count())))

    editor = Editor(history, complete, _is_finished, _styles)

    def read() -> str:
        sys.stdout.flush()
        text = editor.read(str(sys.ps1), str(sys.ps2)).rstrip()
        if text and history[-1:] != [text]:
            history.append(text)
            with suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
                file.write(text.replace("\n", "\r").encode() + b"\n")
        return text if text in namespace else _COMMANDS.get(text, text)

    return read


class _Session:
    def __init__(self) -> None:
        self.namespace = vars(sys.modules["__main__"])
        self.futures = 0
        has_terminal = os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"
        self.is_editing = has_terminal and not _setting("PYTHON_BASIC_REPL")
        self.read = _terminal_reader(self.namespace) if self.is_editing else _read_plainly
        self.numbers = itertools.count(1)

    def run_startup_file(self) -> None:
        if path := _setting("PYTHONSTARTUP"):
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), self.namespace)

    def run_next(self) -> None:
        try:
            text = self.read()
        except EOFError:
            raise SystemExit from None
        name = f"<input {next(self.numbers)}>" if self.is_editing else "<stdin>"
        if self.is_editing:
            # Tracebacks, pdb and inspect find the source there.
            linecache.cache[name] = (len(text), None, (text + "\n").splitlines(keepends=True), name)
        statements = compile(text + "\n", name, "exec", self.futures | ast.PyCF_ONLY_AST).body
        code = compile(ast.Interactive(statements), name, "single", self.futures)
        self.futures |= code.co_flags & _FUTURES
        exec(code, self.namespace)


def _attempt(step: Callable[[], None]) -> None:
    try:
        return step()
    except SystemExit:
        raise
    except BaseException as error:
        failure = error
    _report(failure)


def interact(is_fresh: bool) -> None:
    """Reads and runs statements in __main__ until the input ends. `is_fresh` says that no program ran before."""
    session = _Session()
    sys.ps1, sys.ps2 = getattr(sys, "ps1", ">>> "), getattr(sys, "ps2", "... ")
    if is_fresh and not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
        print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
    if is_fresh:
        _attempt(session.run_startup_file)
    while True:
        _attempt(session.run_next)
