"""Large buffers keep their contents while they grow, shrink and are replaced around each other."""

import random
import zlib

choose = random.Random(1).randrange
buffers, checksum = [bytearray() for _ in range(12)], 0
for step in range(300):
    place = choose(len(buffers))
    buffer = buffers[place]
    match choose(6):
        case 0:
            del buffer[choose(len(buffer) + 1) :]
        case 1:
            buffers[place] = bytearray(choose(1 << 22))
        case 2:
            checksum = zlib.crc32(buffer, checksum)
            buffers[place] = buffer[: choose(1 << 21)]
        case _:
            buffer += bytes([step % 251]) * choose(1 << choose(15, 22))
print(checksum, [zlib.crc32(buffer) for buffer in buffers])
