"""How each simple C type is stored, by its ctypes code."""

from _addresses import Handle, expose, object_at, tail
from _operator import index
from _struct import pack, unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Order = Literal["little", "big"]

SIZES = dict(zip("cbB?hHiIfulLqQdzZPOg", (1, 1, 1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8, 8, 8, 16), strict=True))
INTEGERS = "bBhHiIlLqQ"
SIGNED = "bhilq"
_EXTENDED_BIAS, _EXTENDED_SPECIAL = 16383, 0x7FFF


def narrow_text(memory: memoryview) -> bytes:
    """Return the bytes before the first NUL."""
    return bytes(memory).partition(b"\0")[0]


def from_wide(memory: memoryview) -> str:
    return str(memory[: len(memory) & ~3], "utf-32-le", "surrogatepass")


def wide_text(memory: memoryview) -> str:
    """Return the wide characters before the first NUL."""
    units = memory[: len(memory) & ~3].cast("I")
    return from_wide(memory[: 4 * next((place for place, unit in enumerate(units) if not unit), len(units))])


def to_wide(text: str) -> bytes:
    return text.encode("utf-32-le", "surrogatepass")


def _to_extended(number: float) -> bytes:
    """Return a float in the x87's 80-bit format."""
    bits = int.from_bytes(pack("<d", number), "little")
    exponent, fraction = bits >> 52 & 0x7FF, (bits & (1 << 52) - 1) << 11
    if exponent:
        exponent, fraction = (
            _EXTENDED_SPECIAL if exponent == 0x7FF else exponent + _EXTENDED_BIAS - 1023,
            fraction | 1 << 63,
        )
    elif fraction:
        shift = 64 - fraction.bit_length()
        exponent, fraction = _EXTENDED_BIAS - 1022 - shift, fraction << shift
    return (fraction | exponent << 64 | bits >> 63 << 79).to_bytes(16, "little")


def _from_extended(bits: int) -> float:
    fraction, exponent = bits & (1 << 64) - 1, bits >> 64 & _EXTENDED_SPECIAL
    try:
        magnitude = float.fromhex(f"{fraction:x}p{exponent - _EXTENDED_BIAS - 63}")
    except OverflowError:
        magnitude = float("nan" if exponent == _EXTENDED_SPECIAL and fraction != 1 << 63 else "inf")
    return -magnitude if bits >> 79 & 1 else magnitude


def load(code: str, memory: memoryview, order: "Order") -> "Any":
    number = int.from_bytes(memory, order, signed=code in SIGNED)
    match code:
        case "f" | "d":
            return unpack("<>"[order == "big"] + code, memory)[0]
        case "g":
            return _from_extended(number)
        case "?":
            return number != 0
        case "c":
            return bytes(memory)
        case "u":
            return chr(number)
        case "P":
            return number or None
        case "z":
            return narrow_text(tail(number)) if number else None
        case "Z":
            return wide_text(tail(number)) if number else None
        case "O":
            if not number:
                raise ValueError("PyObject is NULL")
            return object_at(number)
    return number


def _real(value: "Any") -> float:
    if not hasattr(value, "__float__") and not hasattr(value, "__index__"):
        raise TypeError(f"must be real number, not {type(value).__name__}")
    return float(value)


def address_of(code: str, value: "Any") -> "tuple[int, Any]":
    if value is None or isinstance(value, int):
        return value or 0, None
    if isinstance(value, bytes if code == "z" else str) and code != "P":
        text = memoryview(value if isinstance(value, bytes) else bytearray(to_wide(value + "\0")))
        return expose(text), text
    if code == "P":
        raise TypeError("cannot be converted to pointer")
    wanted = "bytes" if code == "z" else "unicode string"
    raise TypeError(f"{wanted} or integer address expected instead of {type(value).__name__} instance")


def store(code: str, memory: memoryview, order: "Order", value: "Any") -> "Any":
    """Write a value, and return what must live as long as it is there."""
    kept = None
    match code:
        case "f" | "d":
            packed = pack(code, _real(value))
            memory[:] = packed if order == "little" else packed[::-1]
            return None
        case "g":
            memory[:] = _to_extended(_real(value))
            return None
        case "?":
            number = int(bool(value))
        case "c":
            number = value[0] if isinstance(value, bytes | bytearray) and len(value) == 1 else value
            if not isinstance(number, int) or not 0 <= number < 256:
                raise TypeError("one character bytes, bytearray or integer expected")
        case "u":
            if not isinstance(value, str):
                raise TypeError(f"unicode string expected instead of {type(value).__name__} instance")
            if len(value) != 1:
                raise TypeError("one character unicode string expected")
            number = ord(value)
        case "P" | "z" | "Z":
            number, kept = address_of(code, value)
        case "O":
            kept = Handle(value)
            number = kept.address
        case _:
            number = index(value)
    memory[:] = (number & (1 << 8 * len(memory)) - 1).to_bytes(len(memory), order)
    return kept
