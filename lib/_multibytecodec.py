"""The incremental and stream classes of the Chinese, Japanese and Korean codecs."""

from __future__ import annotations

from _cjk import MultibyteCodec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_Bytes = bytes | bytearray | memoryview


class _Incremental:
    codec: MultibyteCodec
    _state: int
    _text: str
    _data: bytes

    def __init__(self, errors: str | None = None) -> None:
        self.errors = errors or "strict"
        _Incremental.reset(self)

    def _encode(self, input: object, final: bool = False) -> bytes:
        text = self._text + str(input)
        data, used, self._state = self.codec._encode(text, self.errors, self._state, final)
        self._text = text[used:]
        return data

    def _decode(self, input: _Bytes, final: bool = False) -> str:
        data = self._data + input
        text, used, self._state = self.codec._decode(data, self.errors, self._state, final)
        self._data = data[used:]
        return text

    def reset(self) -> None:
        # The character sets in use, and the input that has to wait for what follows.
        self._state, self._text, self._data = 0, "", b""


class MultibyteIncrementalEncoder(_Incremental):
    def encode(self, input: object, final: bool = False) -> bytes:
        return self._encode(input, final)

    def getstate(self) -> int:
        return self._state << 21 | (ord(self._text) if self._text else 0)

    def setstate(self, state: int, /) -> None:
        self._state = state >> 21
        self._text = chr(state % (1 << 21)).strip("\0")


class MultibyteIncrementalDecoder(_Incremental):
    def decode(self, input: _Bytes, final: bool = False) -> str:
        return self._decode(input, final)

    def getstate(self) -> tuple[bytes, int]:
        return self._data, self._state

    def setstate(self, state: tuple[bytes, int], /) -> None:
        self._data, self._state = state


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
