"""The interactive prompt."""

import os
import sys
from codeop import CommandCompiler


def _report(error: BaseException) -> None:
    """Shows an error without the frames of the prompt itself."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals.get("__name__") in (__name__, "codeop"):
        traceback = traceback.tb_next
    error.__traceback__ = traceback
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, traceback
    sys.last_exc = error
    sys.excepthook(type(error), error, traceback)


def _read_line(prompt: object) -> str:
    sys.stdout.flush()
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        print(file=sys.stderr)
        raise SystemExit
    return line.removesuffix("\n")


def _run_startup_file(namespace: dict[str, object]) -> None:
    if not sys.flags.ignore_environment and (path := os.environ.get("PYTHONSTARTUP")):
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), namespace)


def _run_statement(compiler: CommandCompiler, namespace: dict[str, object]) -> None:
    source = _read_line(sys.ps1)
    while not (code := compiler(source, "<stdin>", "single")):
        source += "\n" + _read_line(sys.ps2)
    exec(code, namespace)


def interact(is_fresh: bool) -> None:
    """Reads and runs statements in __main__ until the input ends. `is_fresh` says that no program ran before."""
    namespace, compiler = vars(sys.modules["__main__"]), CommandCompiler()
    sys.ps1, sys.ps2 = getattr(sys, "ps1", ">>> "), getattr(sys, "ps2", "... ")
    if is_fresh and not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
        print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
    while True:
        try:
            if is_fresh:
                is_fresh = False
                _run_startup_file(namespace)
            _run_statement(compiler, namespace)
        except SystemExit:
            raise
        except BaseException as error:
            failure = error
        else:
            continue
        _report(failure)
