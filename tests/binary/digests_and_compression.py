"""Digests, ASCII armour and compressed streams, whole, in pieces and damaged."""

import base64
import binascii
import bz2
import hashlib
import hmac
import lzma
import zlib

DATA = b"".join(b"%d " % (n * n) for n in range(20_000))

for name in sorted(hashlib.algorithms_guaranteed):
    digest = hashlib.new(name, DATA)
    print(name, (digest.hexdigest(8) if name.startswith("shake") else digest.hexdigest())[:16])
running = hashlib.md5()
for size in (0, 1, 54, 1, 7, 1, 1, 200):
    running.update(DATA[:size])
    print(running.copy().hexdigest())
print(hmac.digest(b"k" * 200, DATA, "sha256").hex(), hashlib.pbkdf2_hmac("sha1", b"p", b"s", 3, 30).hex())
print(hashlib.blake2s(DATA, key=b"k", digest_size=5).hexdigest(), hashlib.scrypt(b"p", salt=b"s", n=4, r=1, p=1, dklen=8))
print(base64.b64encode(DATA[:7]), binascii.b2a_qp("é =\n".encode()), binascii.b2a_uu(b"abcd"), zlib.crc32(DATA))

for module, start in ((zlib, zlib.decompressobj), (bz2, bz2.BZ2Decompressor), (lzma, lzma.LZMADecompressor)):
    packed, stream = module.compress(DATA), start()
    pieces = [stream.decompress(packed[at : at + 999]) for at in range(0, len(packed) - 999, 999)]
    pieces.append(stream.decompress(packed[len(pieces) * 999 :] + b"rest"))
    print(b"".join(pieces) == DATA, stream.eof, stream.unused_data)
    for damaged in (packed[:-9], b"\xf0" + packed[1:]):
        try:
            module.decompress(damaged)
        except Exception as error:
            print(repr(error))
