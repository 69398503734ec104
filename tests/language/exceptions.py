import sys


def lines(error):
    entry, found = error.__traceback__, []
    while entry:
        found.append((entry.tb_frame.f_code.co_name, entry.tb_lineno))
        entry = entry.tb_next
    return found


class Guard:
    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        print("exit", kind, sys.exception() is error)


def fails():
    with Guard():
        try:
            {}["key"]
        except KeyError as error:
            raise ValueError("wrapped") from error
        finally:
            print("finally", repr(sys.exception()))


def overrides():
    for n in range(3):
        try:
            try:
                continue
            finally:
                if n:
                    return n
        finally:
            print("left", n)


def endless(n):
    return endless(n + 1)


for _ in range(3):
    try:
        fails()
    except ValueError as error:
        print(lines(error), repr(error.__cause__), error.__suppress_context__)
    print(overrides(), sys.exception())

try:
    endless(0)
except RecursionError as error:
    print(error, len(lines(error)))

try:
    try:
        raise ExceptionGroup("both", [KeyError(1), TypeError(2)])
    except* KeyError as group:
        print(repr(group))
except ExceptionGroup as rest:
    print(repr(rest))
