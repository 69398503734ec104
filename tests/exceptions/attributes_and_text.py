import builtins
import errno
import pickle

from _show import show

for name, value in sorted(vars(builtins).items()):
    if isinstance(value, type) and issubclass(value, BaseException):
        print(name, [base.__name__ for base in value.__bases__])
for error in (
    KeyError("a"), KeyError(), ValueError(1, 2), StopIteration(3), SystemExit(1, 2), OSError(errno.ENOENT, "gone", "a", None, "b"),
    OSError(errno.EAGAIN, "busy", 7), OSError("plain"), ImportError("no", name="m", path="p"), AttributeError("x", name="n"),
    SyntaxError("bad", ("dir/f.py", 3, 4, "text", 3, 6)), UnicodeDecodeError("ascii", bytearray(b"\xff"), 0, 1, "why"),
    UnicodeEncodeError("ascii", "é€", 0, 2, "why"), UnicodeTranslateError("€", 0, 1, "why"),
):
    error.add_note("note")
    copy = pickle.loads(pickle.dumps(error))
    print(repr(copy), "|", copy, "|", copy.__notes__)
    print({name: getattr(copy, name) for name in dir(copy) if name[0] != "_" and not callable(getattr(copy, name, len))})
show(lambda: ValueError(x=1), lambda: setattr(KeyError(), "__cause__", 1), lambda: UnicodeEncodeError(1))
