"""The Chinese, Japanese and Korean encodings: those that a table describes, and those that shift between tables."""

import marshal
import zlib
from _cjk_tables import TABLES
from bisect import bisect
from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter

_PACKED = marshal.loads(TABLES)
_GAP = "\ufffe"
_ESCAPE, _SHIFT_OUT, _SHIFT_IN = 0x1B, 0x0E, 0x0F


class Fault(Exception):
    reason = "illegal multibyte sequence"

    def __init__(self, start: int, size: int = 1) -> None:
        self.start, self.size = start, size


class Table:
    """Characters by their bytes, and bytes by their characters."""

    def __init__(self, decoded: dict[bytes, str], encoded: dict[str, bytes]) -> None:
        self.decoded, self.encoded = decoded, encoded
        self.bases = {text[0] for text in encoded if len(text) > 1}

    def match(self, text: str, at: int) -> tuple[bytes | None, int]:
        """The bytes for the character here, or for it and a mark that combines with it, and how many they stand for."""
        if text[at] in self.bases and (pair := text[at : at + 2]) in self.encoded:
            return self.encoded[pair], len(pair)
        return self.encoded.get(text[at]), 1


@cache
def _load(name: str) -> tuple[Table, list[tuple[int, int]]]:
    """A packed table has rows by their leading bytes, sequences of two characters, the encodings that are not
    simply the first sequence to decode to a character, and gb18030's runs of four-byte sequences."""
    rows, pairs, irregular, runs = marshal.loads(zlib.decompress(_PACKED[name]))
    decoded = {
        lead + bytes([last]): text for lead, row in rows.items() for last, text in enumerate(row) if text != _GAP
    }
    decoded |= pairs
    encoded = {text: data for data, text in sorted(decoded.items(), reverse=True)} | irregular
    return Table(decoded, {text: data for text, data in encoded.items() if data}), runs


class Scheme:
    """An encoding in use. Each direction converts from a position until it lacks input or meets a fault."""

    def __init__(self, name: str) -> None:
        self.name = name

    def encode(self, text: str, at: int, out: bytearray, final: bool) -> int:
        raise NotImplementedError

    def decode(self, data: bytes, at: int, out: list[str]) -> int:
        raise NotImplementedError

    def finish(self) -> bytes:
        """Return to the initial state."""
        return b""

    def save(self) -> int:
        return 0

    def restore(self, state: int) -> None:
        pass


class Tabulated(Scheme):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.table, self.runs = _load(name)

    def size(self, start: bytes) -> int:
        """The length of the sequence that starts with these two bytes."""
        return 3 if start[0] == 0x8F and self.name.startswith("euc_j") else 2

    def compose(self, character: str) -> bytes | None:
        """Encode a character by rule."""
        return None

    def decompose(self, sequence: bytes) -> str | None:
        return None

    def encode(self, text: str, at: int, out: bytearray, final: bool) -> int:
        end = len(text) - (not final and text[-1:] in self.table.bases)
        while at < end:
            data, size = self.table.match(text, at)
            if not (data := data or self.compose(text[at])):
                raise Fault(at)
            out += data
            at += size
        return at

    def decode(self, data: bytes, at: int, out: list[str]) -> int:
        find = self.table.decoded.get
        while at < len(data):
            size = 1
            if not (text := find(data[at : at + 1])):
                if self.name.startswith("shift_jis") and not (
                    0x80 < data[at] < 0xA0 or 0xE0 <= data[at] <= self.last_lead()
                ):
                    raise Fault(at)
                size = self.size(data[at : at + 2])
                if at + size > len(data):
                    break
                if not (text := find(data[at : at + size]) or self.decompose(data[at : at + size])):
                    raise Fault(at)
            out.append(text)
            at += size
        return at

    def last_lead(self) -> int:
        return 0xEA if self.name == "shift_jis" else 0xFC


class GB18030(Tabulated):
    """What the table lacks is numbered, and written in four bytes."""

    _DIGITS = ((0x81, 12600), (0x30, 1260), (0x81, 10), (0x30, 1))
    _BASIC, _ASTRAL = 39420, 189000

    def size(self, start: bytes) -> int:
        return 4 if start[1:].isdigit() else 2

    def compose(self, character: str) -> bytes | None:
        code = ord(character)
        if 0xD800 <= code < 0xE000:
            return None
        index, first = (
            (self._ASTRAL, 0x10000) if code > 0xFFFF else self.runs[bisect(self.runs, code, key=itemgetter(1)) - 1]
        )
        index += code - first
        return bytes([0x81 + index // 12600, 0x30 + index // 1260 % 10, 0x81 + index // 10 % 126, 0x30 + index % 10])

    def decompose(self, sequence: bytes) -> str | None:
        if not (sequence[1::2].isdigit() and len(sequence) == 4 and all(0x80 < byte < 0xFF for byte in sequence[::2])):
            return None
        index = sum((byte - zero) * weight for byte, (zero, weight) in zip(sequence, self._DIGITS, strict=True))
        if index < self._BASIC:
            start, code = self.runs[bisect(self.runs, index, key=itemgetter(0)) - 1]
            return chr(code + index - start)
        return chr(index - self._ASTRAL + 0x10000) if 0 <= index - self._ASTRAL < 0x100000 else None


class EUCKorean(Tabulated):
    """A syllable that the table lacks is spelled out: a filler, and then its three letters."""

    _FILLER = "\u3164"
    _LETTERS = (
        "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ",
        "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ",
        _FILLER + "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ",
    )

    def size(self, start: bytes) -> int:
        return 8 if start == b"\xa4\xd4" else 2

    def compose(self, character: str) -> bytes | None:
        if not 0 <= (index := ord(character) - 0xAC00) < 11172:
            return None
        letters = map(str.__getitem__, self._LETTERS, (index // 588, index // 28 % 21, index % 28))
        return b"".join(self.table.encoded[letter] for letter in (self._FILLER, *letters))

    def decompose(self, sequence: bytes) -> str | None:
        if len(sequence) < 8 or sequence[::2] != b"\xa4" * 4:
            return None
        first, vowel, last = map(str.find, self._LETTERS, (chr(0x3090 + byte) for byte in sequence[3::2]))
        return chr(0xAC00 + first * 588 + vowel * 28 + last) if min(first, vowel, last) >= 0 else None


# The character sets of ISO 2022 by their escape sequences: the EUC code that holds each, and its prefix there.
_PLANES = {
    b"$B": ("euc_jp", b""),
    b"$@": ("euc_jp", b""),
    b"$(D": ("euc_jp", b"\x8f"),
    b"$(A": ("gb2312", b""),
    b"$(C": ("euc_kr", b""),
    b"$(O": ("euc_jisx0213", b""),
    b"$(Q": ("euc_jis_2004", b""),
    b"$(P": ("euc_jis_2004", b"\x8f"),
}
_ASCII = b"(B"
_SETS = [_ASCII, b"(J", b"(I", b".A", b".F", *_PLANES]
_REPERTOIRES = {
    "iso2022_kr": b"$(C",
    "iso2022_jp": b"$B (J $@",
    "iso2022_jp_1": b"$B $(D (J $@",
    "iso2022_jp_2": b"$B $(D $(C $(A (J $@ .A .F",
    "iso2022_jp_2004": b"$B $(Q $(P",
    "iso2022_jp_3": b"$B $(O $(P",
    "iso2022_jp_ext": b"$B $(D (J (I $@",
}


@cache
def _character_set(designation: bytes) -> Table:
    if designation in _PLANES:
        name, prefix = _PLANES[designation]
        decoded = {
            bytes(byte & 0x7F for byte in data[-2:]): text
            for data, text in _load(name)[0].decoded.items()
            if len(data) > 1 and data[:-2] == prefix and data[-2] > 0xA0
        }
        if designation == b"$(P":
            others = _character_set(b"$(D").decoded
            decoded = {data: text for data, text in decoded.items() if others.get(data) != text}
    elif designation == b"(I":
        decoded = {bytes([byte]): chr(0xFF40 + byte) for byte in range(0x21, 0x60)}
    elif designation.startswith(b"."):
        upper = "latin-1" if designation == b".A" else "iso8859-7"
        decoded = {bytes([byte]): bytes([byte + 0x80]).decode(upper, "ignore") for byte in range(0x80)}
    else:
        decoded = {bytes([byte]): chr(byte) for byte in range(0x80)}
        decoded |= {b"\\": "\xa5", b"~": "\u203e"} if designation == b"(J" else {}
    return Table(decoded, {} if designation.startswith(b".") else {text: data for data, text in decoded.items()})


class ISO2022(Scheme):
    """Escape sequences put character sets in three slots. Korean text shifts to the second; others use the first."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.repertoire = [_ASCII, *_REPERTOIRES[name].split()]
        self.restore(0)

    def save(self) -> int:
        return int.from_bytes([*map(_SETS.index, self.slots), self.shifted])

    def restore(self, state: int) -> None:
        *slots, self.shifted = state.to_bytes(4)
        self.slots = [_SETS[index] for index in slots]

    def select(self, designation: bytes) -> bytes:
        slot = int(self.name == "iso2022_kr" and designation != _ASCII)
        escape = b"" if self.slots[slot] == designation else b"\x1b" + (b"$)C" if slot else designation)
        shift = b"" if self.shifted == slot else bytes([_SHIFT_OUT if slot else _SHIFT_IN])
        self.slots[slot], self.shifted = designation, slot
        return escape + shift

    def finish(self) -> bytes:
        return self.select(_ASCII)

    def encode(self, text: str, at: int, out: bytearray, final: bool) -> int:
        tables = [(designation, _character_set(designation)) for designation in self.repertoire]
        end = len(text) - (not final and any(text[-1:] in table.bases for _, table in tables))
        while at < end:
            matches = [(designation, *table.match(text, at)) for designation, table in tables]
            designation, data, size = max(matches, key=lambda match: match[2] if match[1] else 0)
            if not data:
                raise Fault(at)
            out += self.select(designation) + data
            at += size
        return at

    def designate(self, data: bytes, at: int) -> int:
        """Obey the escape sequence here, and return its length, or 0 if it is not all there."""
        end = next((end for end in range(at + 1, len(data)) if 0x40 <= data[end] <= 0x5A), None)
        if end is None:
            return 0
        sequence = data[at + 1 : end + 1]
        slot = 2 if sequence.startswith(b".") else int(b")" in sequence)
        designation = sequence.replace(b")", b"(")
        designation = {b"$A": b"$(A", b"$(B": b"$B", b"$(@": b"$@"}.get(designation, designation)
        if designation in self.repertoire:
            self.slots[slot] = designation
        elif sequence != b"&@":
            raise Fault(at, len(sequence) + 1)
        return len(sequence) + 1

    def decode(self, data: bytes, at: int, out: list[str]) -> int:
        while at < len(data):
            byte, following, size = data[at], data[at + 1 : at + 2], 1
            if byte == _ESCAPE and following in b"()$.&":
                if not (size := self.designate(data, at)):
                    break
            elif byte in (_SHIFT_OUT, _SHIFT_IN) and self.name == "iso2022_kr":
                self.shifted = int(byte == _SHIFT_OUT)
            else:
                designation, skip = _ASCII if byte < 0x20 else self.slots[self.shifted], 0
                if byte == _ESCAPE and following == b"N" and self.name == "iso2022_jp_2":
                    designation, skip = self.slots[2], 2
                size = skip + 1 + (byte < 0x80 and designation.startswith(b"$"))
                if at + size > len(data):
                    break
                if not (text := _character_set(designation).decoded.get(data[at + skip : at + size])):
                    raise Fault(at, size)
                self.shifted &= text != "\n"
                out.append(text)
            at += size
        return at


class HZ(Scheme):
    """GB 2312 in seven bits, between ~{ and ~}."""

    shifted = 0

    def save(self) -> int:
        return self.shifted

    def restore(self, state: int) -> None:
        self.shifted = state & 1

    def select(self, shifted: int) -> bytes:
        previous, self.shifted = self.shifted, shifted
        return b"" if previous == shifted else b"~{" if shifted else b"~}"

    def finish(self) -> bytes:
        return self.select(0)

    def encode(self, text: str, at: int, out: bytearray, final: bool) -> int:
        for index in range(at, len(text)):
            if text[index].isascii():
                out += self.select(0) + text[index].encode().replace(b"~", b"~~")
            elif data := _character_set(b"$(A").encoded.get(text[index]):
                out += self.select(1) + data
            else:
                raise Fault(index)
        return len(text)

    def decode(self, data: bytes, at: int, out: list[str]) -> int:
        while at < len(data):
            size = 2 if data[at] == ord("~") or (self.shifted and data[at] < 0x80) else 1
            sequence = data[at : at + size]
            if len(sequence) < size:
                break
            if sequence == (b"~}" if self.shifted else b"~{"):
                self.shifted ^= 1
            elif sequence in (b"~~", b"~\n") and not self.shifted:
                out.append("~" * (sequence == b"~~"))
            elif text := _character_set(b"$(A" if self.shifted else _ASCII).decoded.get(sequence):
                out.append(text)
            else:
                raise Fault(at)
            at += size
        return at


def find_scheme(name: str) -> Callable[[], Scheme]:
    kinds: dict[str, type[Scheme]] = {**dict.fromkeys(_PACKED, Tabulated), **dict.fromkeys(_REPERTOIRES, ISO2022)}
    kinds |= {"gb18030": GB18030, "euc_kr": EUCKorean, "hz": HZ}
    if name not in kinds:
        raise LookupError("no such codec is supported.")
    return partial(kinds[name], name)
