"""The users in /etc/passwd."""

import _accounts


class struct_passwd(_accounts.Record):
    """One user."""

    __slots__ = ()
    __match_args__ = ("pw_name", "pw_passwd", "pw_uid", "pw_gid", "pw_gecos", "pw_dir", "pw_shell")


def getpwall() -> list[struct_passwd]:
    """Return every user."""
    rows = _accounts.rows("/etc/passwd", 7)
    return [struct_passwd((*row[:2], int(row[2]), int(row[3]), *row[4:])) for row in rows if row[3].isdecimal()]


def getpwuid(uid: int, /) -> struct_passwd:
    """Return the user with this id."""
    uid = _accounts.checked_id("uid", uid)
    for user in getpwall():
        if user[2] == uid:
            return user
    raise KeyError(f"getpwuid(): uid not found: {uid}")


def getpwnam(name: str, /) -> struct_passwd:
    """Return the user with this name."""
    _accounts.checked_name("getpwnam", name)
    for user in getpwall():
        if user[0] == name:
            return user
    raise KeyError(f"getpwnam(): name not found: {name!r}")
