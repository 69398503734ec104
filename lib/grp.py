"""The groups in /etc/group."""

import _accounts


class struct_group(_accounts.Record):
    """One group."""

    __slots__ = ()
    __match_args__ = ("gr_name", "gr_passwd", "gr_gid", "gr_mem")


def getgrall() -> list[struct_group]:
    """Return every group."""
    rows = _accounts.rows("/etc/group", 4)
    return [struct_group((*row[:2], int(row[2]), row[3].split(",") if row[3] else [])) for row in rows]


def getgrgid(id: int) -> struct_group:
    """Return the group with this id."""
    id = _accounts.checked_id("gid", id)
    for group in getgrall():
        if group[2] == id:
            return group
    raise KeyError(f"getgrgid(): gid not found: {id}")


def getgrnam(name: str) -> struct_group:
    """Return the group with this name."""
    _accounts.checked_name("getgrnam", name)
    for group in getgrall():
        if group[0] == name:
            return group
    raise KeyError(f"getgrnam(): name not found: {name!r}")
