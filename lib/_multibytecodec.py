"""The machinery of the Chinese, Japanese and Korean codecs. _cjk has the codecs themselves."""

from _cjk import Fault, Scheme, find_scheme
from codecs import lookup_error
from collections.abc import Iterable
from typing import Any

_Bytes = bytes | bytearray | memoryview


def _recover(errors: str, error: UnicodeDecodeError | UnicodeEncodeError) -> tuple[Any, int]:
    result: Any = lookup_error(errors)(error)
    decoding = isinstance(error, UnicodeDecodeError)
    kinds = str if decoding else str | bytes
    if not (
        isinstance(result, tuple) and len(result) == 2 and isinstance(result[0], kinds) and isinstance(result[1], int)
    ):
        raise TypeError(f"{'de' if decoding else 'en'}coding error handler must return (str, int) tuple")
    position = result[1] + len(error.object) if result[1] < 0 else result[1]
    if not 0 <= position <= len(error.object):
        raise IndexError(f"position {position} from error handler out of bounds")
    return result[0], position


def _encode(scheme: Scheme, text: str, errors: str, final: bool) -> tuple[bytes, str]:
    """Return the bytes, and the text that has to wait for what follows."""
    out, at = bytearray(), 0
    while True:
        try:
            at = scheme.encode(text, at, out, final)
            return bytes(out), text[at:]
        except Fault as fault:
            error = UnicodeEncodeError(scheme.name, text, fault.start, fault.start + 1, fault.reason)
        replacement, at = _recover(errors, error)
        out += replacement if isinstance(replacement, bytes) else _encode(scheme, replacement, "strict", True)[0]


def _decode(scheme: Scheme, data: bytes, errors: str, final: bool) -> tuple[str, bytes]:
    """Return the text, and the bytes that have to wait for what follows."""
    out: list[str] = []
    at = 0
    while True:
        try:
            at = scheme.decode(data, at, out)
            if at == len(data) or not final:
                return "".join(out), data[at:]
            error = UnicodeDecodeError(scheme.name, data, at, len(data), "incomplete multibyte sequence")
        except Fault as fault:
            error = UnicodeDecodeError(scheme.name, data, fault.start, fault.start + fault.size, fault.reason)
        replacement, at = _recover(errors, error)
        out.append(replacement)


class MultibyteCodec:
    """A codec, for whole strings."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError("encoding name must be a string.")
        self.start = find_scheme(name)

    def encode(self, input: object, errors: str | None = None) -> tuple[bytes, int]:
        text, scheme = str(input), self.start()
        return _encode(scheme, text, errors or "strict", True)[0] + scheme.finish(), len(text)

    def decode(self, input: _Bytes, errors: str | None = None) -> tuple[str, int]:
        data = bytes(memoryview(input))
        return _decode(self.start(), data, errors or "strict", True)[0], len(data)


class _Incremental:
    codec: MultibyteCodec

    def __init__(self, errors: str | None = None) -> None:
        self.errors = errors or "strict"
        self._scheme = self.codec.start()
        self._text, self._data = "", b""

    def _encode(self, input: object, final: bool = False) -> bytes:
        data, self._text = _encode(self._scheme, self._text + str(input), self.errors, final)
        return data + self._scheme.finish() if final else data

    def _decode(self, input: _Bytes, final: bool = False) -> str:
        text, self._data = _decode(self._scheme, self._data + input, self.errors, final)
        return text

    def reset(self) -> None:
        self._scheme = self.codec.start()
        self._text, self._data = "", b""


class MultibyteIncrementalEncoder(_Incremental):
    def encode(self, input: object, final: bool = False) -> bytes:
        return self._encode(input, final)

    def getstate(self) -> int:
        return self._scheme.save() << 21 | (ord(self._text) if self._text else 0)

    def setstate(self, state: int, /) -> None:
        self._scheme.restore(state >> 21)
        self._text = chr(state % (1 << 21)).strip("\0")


class MultibyteIncrementalDecoder(_Incremental):
    def decode(self, input: _Bytes, final: bool = False) -> str:
        return self._decode(input, final)

    def getstate(self) -> tuple[bytes, int]:
        return self._data, self._scheme.save()

    def setstate(self, state: tuple[bytes, int], /) -> None:
        self._data = state[0]
        self._scheme.restore(state[1])


class MultibyteStreamReader(_Incremental):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        _Incremental.__init__(self, errors)
        self.stream = stream

    def _read(self, method: str, size: int | None) -> str:
        read = getattr(self.stream, method)
        if size is None or size < 0:
            return self._decode(read(), True)
        while True:
            data = read(size)
            text = self._decode(data, size > 0 and not data)
            if text or not data:
                return text
            size = 1

    def read(self, size: int | None = None, /) -> str:
        return self._read("read", size)

    def readline(self, size: int | None = None, /) -> str:
        return self._read("readline", size)

    def readlines(self, sizehint: int | None = None, /) -> list[str]:
        return self._read("read", sizehint).splitlines(keepends=True)


class MultibyteStreamWriter(_Incremental):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        _Incremental.__init__(self, errors)
        self.stream = stream

    def write(self, text: str, /) -> None:
        self.stream.write(self._encode(text))

    def writelines(self, lines: Iterable[str], /) -> None:
        for line in lines:
            self.write(line)

    def reset(self) -> None:
        if self._text:
            self.stream.write(self._encode("", True))
