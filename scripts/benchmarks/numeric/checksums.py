"""CRC-32, Adler-32 and MurmurHash3 over a buffer."""

TABLE = []
for index in range(256):
    for _ in range(8):
        index = index >> 1 ^ 0xEDB88320 if index & 1 else index >> 1
    TABLE.append(index)


def crc32(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = TABLE[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    return crc ^ 0xFFFFFFFF


def adler32(data):
    a, b = 1, 0
    for byte in data:
        a = (a + byte) % 65521
        b = (b + a) % 65521
    return b << 16 | a


def murmur3(data, h):
    for i in range(0, len(data) - 3, 4):
        k = data[i] | data[i + 1] << 8 | data[i + 2] << 16 | data[i + 3] << 24
        k = k * 0xCC9E2D51 & 0xFFFFFFFF
        k = (k << 15 | k >> 17) * 0x1B873593 & 0xFFFFFFFF
        h ^= k
        h = ((h << 13 | h >> 19) * 5 + 0xE6546B64) & 0xFFFFFFFF
    return h


buffer = bytes(i * i >> 3 & 255 for i in range(100_000)) * 25
print(crc32(buffer), adler32(buffer), murmur3(buffer, 42))
