"""The memory that ctypes can reach.

Addresses are real, but one can be followed only into a live buffer or object whose address was given out here. A wild
pointer therefore raises ValueError, and cannot crash the interpreter.
"""

from _bisect import bisect_left, bisect_right, insort_right
from _native import buffer_address
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The start of each buffer, its id, and a weak reference to it, in order.
_regions: "list[tuple[int, int, ref[memoryview]]]" = []
_handles: "dict[int, ref[Handle]]" = {}


def expose(memory: memoryview) -> int:
    """Return the address of some bytes, which can be followed while this view of them lives."""
    key = (buffer_address(memory), id(memory))
    place = bisect_left(_regions, key)
    if place == len(_regions) or _regions[place][:2] != key:
        insort_right(_regions, (*key, ref(memory, lambda _: _regions.pop(bisect_left(_regions, key)))))
    return key[0]


def follow(address: int, size: int = 0) -> tuple[memoryview, int]:
    """Return the buffer that has so many bytes at an address, and their offset in it."""
    if not address:
        raise ValueError("NULL pointer access")
    found = None
    for place in reversed(range(bisect_right(_regions, (address + 1,)))):
        start, _, weak = _regions[min(place, len(_regions) - 1)]
        if (memory := weak()) is not None and start <= address <= start + len(memory) - size:
            found = memory, address - start
            if address < start + len(memory):
                break
    if found is None:
        raise ValueError(f"address {address:#x} is outside the memory that ctypes has lent")
    return found


def view(address: int, size: int) -> memoryview:
    memory, offset = follow(address, size) if size else (memoryview(bytearray()), 0)
    return memory[offset : offset + size]


def tail(address: int) -> memoryview:
    """Return the bytes from an address to the end of their buffer."""
    memory, offset = follow(address)
    return memory[offset:]


class Handle:
    """Lets an object be found by its address while the handle lives."""

    __slots__ = ("target", "address", "__weakref__")
    target: "Any"
    address: int

    def __new__(cls, target: object) -> "Handle":
        address = id(target)
        if (weak := _handles.get(address)) is None or (self := weak()) is None:
            self = super().__new__(cls)
            self.target, self.address = target, address
            _handles[address] = ref(self, lambda _: _handles.pop(address, None))
        return self


def object_at(address: int) -> "Any":
    if (weak := _handles.get(address)) is None or (handle := weak()) is None:
        raise ValueError(f"address {address:#x} is not that of an object that ctypes holds")
    return handle.target
