"""The C locale, and its UTF-8 variant. There are no others."""

import posix

LC_CTYPE, LC_NUMERIC, LC_TIME, LC_COLLATE, LC_MONETARY, LC_MESSAGES, LC_ALL = range(7)
CHAR_MAX = 127

_CATEGORIES = ("LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES")
_KNOWN = {"C": "C", "POSIX": "C", **{name: name for name in ("C.UTF-8", "C.utf8", "C.utf-8", "C.UTF8")}}
_DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]
_MONTHS = "January February March April May June July August September October November December"

CODESET = 14
RADIXCHAR, THOUSEP = 0x10000, 0x10001
AM_STR, PM_STR, D_T_FMT, D_FMT, T_FMT, T_FMT_AMPM, ERA = range(0x20026, 0x2002D)
ERA_D_FMT, ALT_DIGITS, ERA_D_T_FMT, ERA_T_FMT = range(0x2002E, 0x20032)
CRNCYSTR = 0x4000F
YESEXPR, NOEXPR = 0x50000, 0x50001

_INFO = {
    **dict.fromkeys([THOUSEP, ERA, ERA_D_FMT, ALT_DIGITS, ERA_D_T_FMT, ERA_T_FMT], ""),
    RADIXCHAR: ".",
    AM_STR: "AM",
    PM_STR: "PM",
    D_T_FMT: "%a %b %e %H:%M:%S %Y",
    D_FMT: "%m/%d/%y",
    T_FMT: "%H:%M:%S",
    T_FMT_AMPM: "%I:%M:%S %p",
    CRNCYSTR: "-",
    YESEXPR: "^[yY]",
    NOEXPR: "^[nN]",
}


def _number_names(kind: str, names: list[str], first: int) -> None:
    for index, name in enumerate(names):
        short, full = first + index, first + len(names) + index
        globals().update({f"AB{kind}_{index + 1}": short, f"{kind}_{index + 1}": full})
        _INFO.update({short: name[:3], full: name})


_number_names("DAY", _DAYS, 0x20000)
_number_names("MON", _MONTHS.split(), 0x2000E)


class Error(Exception):
    __module__ = "locale"


def _from_environment(category: str) -> str:
    values = (posix.environ.get(name.encode()) for name in ("LC_ALL", category, "LANG"))
    return next(filter(None, values), b"C").decode(errors="replace")


_current = ["C"] * len(_CATEGORIES)
_current[LC_CTYPE] = "C" if posix.environ.get(b"LC_ALL") in (b"C", b"POSIX") else "C.UTF-8"


def _check_text(function: str, text: object) -> None:
    if not isinstance(text, str):
        raise TypeError(f"{function}() argument must be str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError("embedded null character")


def setlocale(category: int, locale: str | None = None, /) -> str:
    """Return the locale of a category, after setting it if one is given."""
    if not 0 <= category <= LC_ALL:
        raise Error("locale query failed" if locale is None else "unsupported locale setting")
    chosen = range(LC_ALL) if category == LC_ALL else [category]
    if locale is not None:
        _check_text("setlocale", locale)
        parts = dict(part.partition("=")[::2] for part in locale.split(";"))
        names = [parts.get(_CATEGORIES[i], locale) or _from_environment(_CATEGORIES[i]) for i in chosen]
        if not _KNOWN.keys() >= set(names):
            raise Error("unsupported locale setting")
        for index, name in zip(chosen, names, strict=True):
            _current[index] = _KNOWN[name]
    if len({_current[index] for index in chosen}) == 1:
        return _current[chosen[0]]
    return ";".join(map("=".join, zip(_CATEGORIES, _current, strict=True)))


def localeconv() -> dict[str, object]:
    """Return the conventions for numbers and money."""
    texts = "int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign"
    numbers = "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space"
    return {
        **dict.fromkeys(texts.split(), ""),
        "mon_grouping": [],
        **dict.fromkeys([*numbers.split(), "p_sign_posn", "n_sign_posn"], CHAR_MAX),
        "decimal_point": ".",
        "thousands_sep": "",
        "grouping": [],
    }


def getencoding() -> str:
    """Return the encoding of the current locale."""
    return "ANSI_X3.4-1968" if _current[LC_CTYPE] == "C" else "UTF-8"


def nl_langinfo(key: int, /) -> str:
    """Return one fact about the current locale."""
    if key == CODESET:
        return getencoding()
    if key not in _INFO:
        raise ValueError("unsupported langinfo constant")
    return _INFO[key]


def strcoll(left: str, right: str, /) -> int:
    """Compare two strings in the order of the locale."""
    left, right = strxfrm(left), strxfrm(right)
    return (left > right) - (left < right)


def strxfrm(string: str, /) -> str:
    """Return a key that sorts strings in the order of the locale."""
    _check_text("strxfrm", string)
    return string


# Neither locale translates messages, so these only keep track of domains.
_domain = "messages"
_folders: dict[str, str] = {}
_codesets: dict[str, str] = {}


def gettext(message: str, /) -> str:
    """Return a message in the language of the locale."""
    _check_text("gettext", message)
    return message


def dgettext(domain: str | None, message: str, /) -> str:
    """Return a message of a domain in the language of the locale."""
    return gettext(message)


def dcgettext(domain: str | None, message: str, category: int, /) -> str:
    """Return a message of a domain in the language of one category of the locale."""
    return gettext(message)


def textdomain(domain: str | None, /) -> str:
    """Return the current domain of messages, after setting it if one is given."""
    global _domain
    if domain is not None:
        _check_text("textdomain", domain)
        _domain = domain or "messages"
    return _domain


def bindtextdomain(domain: str, folder: str | None, /) -> str:
    """Return the folder of a domain's catalogues, after setting it if one is given."""
    _check_text("bindtextdomain", domain)
    if not domain:
        raise ValueError("domain must be a non-empty string")
    if folder is not None:
        _folders[domain] = posix.fspath(folder)
    return _folders.get(domain, "/usr/share/locale")


def bind_textdomain_codeset(domain: str, codeset: str | None) -> str | None:
    """Return the encoding of a domain's messages, after setting it if one is given."""
    if codeset is not None:
        _codesets[domain] = codeset
    return _codesets.get(domain)
