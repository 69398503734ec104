"""What pwd and grp share: reading the files of users and groups."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Self, SupportsIndex


class Record(tuple["Any", ...]):
    """A tuple whose subclasses name its items in __match_args__."""

    __slots__ = ()
    __match_args__: tuple[str, ...]

    def __init_subclass__(cls) -> None:
        for index, name in enumerate(cls.__match_args__):
            setattr(cls, name, property(lambda self, index=index: self[index]))  # type: ignore[misc]

    def __new__(cls, sequence: "Any") -> "Self":
        self = super().__new__(cls, sequence)
        if len(self) != (count := len(cls.__match_args__)):
            raise TypeError(f"{cls.__module__}.{cls.__name__}() takes a {count}-sequence ({len(self)}-sequence given)")
        return self

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in zip(self.__match_args__, self))
        return f"{self.__module__}.{type(self).__name__}({fields})"


def rows(path: str, width: int) -> "Iterator[list[str]]":
    """Yield the well-formed lines of a file, split at colons."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            lines = file.read().split("\n")
    except OSError:
        return
    yield from (row for line in lines if len(row := line.split(":")) == width and row[2].isdecimal())


def checked_name(function: str, name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{function}() argument must be str, not {type(name).__name__}")
    if "\0" in name:
        raise ValueError("embedded null byte")
    return name


def checked_id(kind: str, number: "SupportsIndex") -> int:
    if not hasattr(number, "__index__"):
        raise TypeError(f"{kind} should be integer, not {type(number).__name__}")
    return number.__index__()


def groups_of(user: str, first: int) -> list[int]:
    others = (int(row[2]) for row in rows("/etc/group", 4) if user in row[3].split(","))
    return list(dict.fromkeys([first, *others]))
