"""Show the Python stack on a fatal signal, on another signal, or after a timeout."""

import _fault_report
import _signal
import _thread
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_FATAL = (_signal.SIGSEGV, _signal.SIGFPE, _signal.SIGABRT, _signal.SIGBUS, _signal.SIGILL)
_MOST_FRAMES = 100
_LONGEST_NAME = 500
_sigsegv, _sigabrt, _sigfpe = _fault_report.sigsegv, posix.abort, _fault_report.sigfpe

# Files are kept so that their descriptors stay open.
_fatal_file: object = None
_previous_handlers: "dict[int, tuple[Any, object]]" = {}
# The lock that cancels the timer, and the one that it holds while it runs.
_timer: "tuple[_thread.LockType, _thread.LockType] | None" = None


def _resolve(file: "Any") -> "tuple[object, int]":
    if file is None and (file := sys.stderr) is None:
        raise RuntimeError("sys.stderr is None")
    if isinstance(file, int):
        if file < 0:
            raise ValueError("file is not a valid file descriptor")
        return file, file
    fd = file.fileno()
    try:
        file.flush()
    except Exception:
        pass
    return file, fd


def _clipped(name: str) -> str:
    return name[:_LONGEST_NAME] + "..." * (len(name) > _LONGEST_NAME)


def _stack(frame: "FrameType | None") -> str:
    lines: list[str] = []
    while frame and len(lines) < _MOST_FRAMES:
        code = frame.f_code
        lines.append(f'  File "{_clipped(code.co_filename)}", line {frame.f_lineno} in {_clipped(code.co_name)}\n')
        frame = frame.f_back
    return "".join(lines) + "  ...\n" * bool(frame) or "  <no Python frame>\n"


def _dump(fd: int, all_threads: bool, current: "FrameType | None", heading: str = "") -> None:
    stacks = {"Stack": current}
    if all_threads:
        me = _thread.get_ident()
        stacks = {f"Thread {ident:#018x}": frame for ident, frame in sys._current_frames().items() if ident != me}
        if current:
            stacks[f"Current thread {me:#018x}"] = current
    text = "\n".join(f"{name} (most recent call first):\n{_stack(frame)}" for name, frame in stacks.items())
    posix.write(fd, (heading + text).encode("ascii", "backslashreplace"))


def dump_traceback(file: object = None, all_threads: bool = True) -> None:
    """Show the stack of this thread, or of all."""
    _dump(_resolve(file)[1], all_threads, sys._getframe(1))


def enable(file: object = None, all_threads: bool = True) -> None:
    """Show the running thread's stack when a fatal signal arrives."""
    global _fatal_file
    _fatal_file, fd = _resolve(file)
    _fault_report.set_target(fd, all_threads)


def disable() -> bool:
    """Undo enable, and return whether it was in force."""
    global _fatal_file
    was_enabled, _fatal_file = is_enabled(), None
    _fault_report.set_target(-1, False)
    return was_enabled


def is_enabled() -> bool:
    """Return whether fatal signals show the stack."""
    return _fatal_file is not None


def dump_traceback_later(timeout: float, repeat: bool = False, file: object = None, exit: bool = False) -> None:
    """Show every thread's stack after some seconds, and then end the process if exit is true."""
    global _timer
    if timeout <= 0:
        raise ValueError("timeout must be greater than 0")
    target = _resolve(file)
    seconds, microseconds = divmod(round(timeout * 1e6), 10**6)
    fraction = f".{microseconds:06}" if microseconds else ""
    heading = f"Timeout ({seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction})!\n"

    def watch() -> None:
        try:
            while not cancelled.acquire(timeout=timeout):
                _dump(target[1], True, None, heading)
                if exit:
                    posix._exit(1)
                if not repeat:
                    break
        finally:
            running.release()

    cancel_dump_traceback_later()
    _timer = cancelled, running = _thread.allocate_lock(), _thread.allocate_lock()
    cancelled.acquire()
    running.acquire()
    _thread.start_new_thread(watch, ())


def cancel_dump_traceback_later() -> None:
    """Undo dump_traceback_later."""
    global _timer
    if _timer:
        (cancelled, running), _timer = _timer, None
        cancelled.release()
        running.acquire()


def _forget_timer() -> None:
    global _timer
    _timer = None


posix.register_at_fork(after_in_child=_forget_timer)


def register(signum: int, file: object = None, all_threads: bool = True, chain: bool = False) -> None:
    """Show the stack whenever a signal arrives, and then call its previous handler if chain is true."""
    if signum in _FATAL:
        raise RuntimeError(f"signal {signum} cannot be registered, use enable() instead")
    file, fd = _resolve(file)
    unregister(signum)

    def handle(number: int, frame: "FrameType | None") -> None:
        _dump(fd, all_threads, frame)
        if chain and callable(previous):
            previous(number, frame)

    previous = _signal.signal(signum, handle)
    _previous_handlers[signum] = previous, file


def unregister(signum: int) -> bool:
    """Undo register, and return whether it was in force."""
    if entry := _previous_handlers.pop(signum, None):
        _signal.signal(signum, entry[0])
    return entry is not None
