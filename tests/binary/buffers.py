"""Lent bytes stay in place, and views, arrays and structs agree on their layout."""

import array
import struct


def attempt(action):
    try:
        print(action())
    except (BufferError, ValueError, TypeError, OverflowError, struct.error) as error:
        print(repr(error))


data = bytearray(range(24))
with memoryview(data) as view:
    attempt(lambda: data.append(0))
    view[1:9] = view[:8]
    print(view[::-5].tolist(), view.cast("H", (3, 4))[2, 1], view.cast("I").hex(":", 4))
attempt(view.tobytes)
del data[:3], data[::2]
data[1:2] = data
print(data)

numbers = array.array("h", [1, -2, 300])
print(numbers * 2, numbers[::-1], struct.unpack("<3h", numbers), memoryview(numbers) == array.array("d", numbers))
attempt(lambda: numbers.append(1 << 15))
print(struct.pack(">e?3sq", 1.5, [0], b"abcd", -1), struct.calcsize("@bi0l"), list(struct.iter_unpack("2B", b"abcd")))
attempt(lambda: struct.pack("B", 256))


class Lender:
    def __buffer__(self, flags):
        return memoryview(b"lent")

    def __release_buffer__(self, view):
        print("returned", bytes(view))


print(b"".join([Lender()]))
