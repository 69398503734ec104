"""format(), str.format and %, with their errors."""

import itertools
import zlib


def outcome(function, *args):
    try:
        return function(*args)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        return repr(error)


parts = [("", "*^", "0=", "<"), ("", "+", " "), ("", "#"), ("", "9", "012"), ("", ",", "_"), ("", ".0", ".3"), ["", *"dxcefg%s"]]
specs = ["".join(choice) for choice in itertools.product(*parts)]
for value in (0, -1234567, 1234.5, -1e-7, float("nan"), 1 - 2j, "né"):
    print(repr(value), zlib.crc32(repr([outcome(format, value, spec) for spec in specs]).encode()))
for template in ("{} {}", "{1}{0!r:>{1}}", "{0[1]}{0.missing", "{{}}}", "{}{0}", "{2}", "{name}", "{!x}"):
    print(outcome(template.format, "ab", 6))
for template in ("%5s|%-5d|", "%*d", "%#x %c", "%.2f %%%a", "%s", "%(a)s", "%y", "%"):
    print(outcome(template.__mod__, (4, 233)), outcome(template.encode().__mod__, (4, 233)))
