"""Damaged replies from a name server. No socket is opened."""

import importlib
from random import Random

from . import mutate_bytes

ALLOWED = ()
COMPARED = False

HEADER = b"\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"
A, CNAME, PTR, AAAA = 1, 5, 12, 28
RECORDS = {A: bytes([10, 0, 0, 1]), CNAME: b"\x05alias\xc0\x10", PTR: b"\x04host\x04test\x00", AAAA: bytes(range(16))}


def generate(random: Random) -> tuple[bytes, bytes, int]:
    kind = random.choice([A, PTR, AAAA])
    question = b"\x03www\x04test\x00" + kind.to_bytes(2) + b"\x00\x01"
    kinds = random.choices([kind, kind, *RECORDS], k=random.randint(0, 5))
    records = [
        b"\xc0\x0c" + each.to_bytes(2) + b"\x00\x01\x00\x00\x00\x3c" + len(RECORDS[each]).to_bytes(2) + RECORDS[each]
        for each in kinds
    ]
    reply = HEADER[:2] + b"\x81\x80\x00\x01" + len(records).to_bytes(2) + bytes(4) + question + b"".join(records)
    return HEADER + question, mutate_bytes(random, reply), kind


def run(case: tuple[bytes, bytes, int]) -> None:
    records = importlib.import_module("_dns").read_reply(*case)
    assert all(isinstance(owner, str) and isinstance(value, str) for owner, value in records or [])
