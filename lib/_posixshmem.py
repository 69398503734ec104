"""Named shared memory, which on Linux is files under /dev/shm."""

import errno
import posix


def _file(path: str) -> str:
    name = path.lstrip("/")
    if not name or "/" in name:
        raise OSError(errno.EINVAL, posix.strerror(errno.EINVAL), path)
    return f"/dev/shm/{name}"


def shm_open(path: str, flags: int, mode: int = 0o777) -> int:
    """Open shared memory, and return its descriptor."""
    return posix.open(_file(path), flags | posix.O_NOFOLLOW, mode)


def shm_unlink(path: str) -> None:
    """Remove the name of shared memory."""
    posix.unlink(_file(path))
