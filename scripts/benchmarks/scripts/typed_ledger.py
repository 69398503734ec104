"""Replay bank events through a typed ledger built from dataclasses, enums and match."""

import copy
import random
import zlib
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from enum import Flag, StrEnum, auto
from typing import NamedTuple, Protocol, get_type_hints, runtime_checkable


class Outcome(StrEnum):
    DONE = auto()
    REFUSED = auto()


class Rights(Flag):
    RECEIVE = auto()
    SEND = auto()


@runtime_checkable
class HasAmount(Protocol):
    cents: int


@dataclass(frozen=True, slots=True)
class Account:
    balance: int = 0
    rights: Rights = Rights.RECEIVE | Rights.SEND


class Transfer(NamedTuple):
    source: "int | None"
    target: int
    cents: int


type Event = Transfer | dict[str, int]


@dataclass
class Ledger[K]:
    accounts: dict[K, Account] = field(default_factory=dict)

    def move(self, key: K, cents: int) -> None:
        self.accounts[key] = replace(self.accounts[key], balance=self.accounts[key].balance + cents)

    def apply(self, event: Event) -> Outcome:
        match event:
            case Transfer(None, target, cents):
                self.move(target, cents)
            case Transfer(source, target, cents) if (
                Rights.SEND in self.accounts[source].rights and self.accounts[source].balance >= cents
            ):
                self.move(source, -cents)
                self.move(target, cents)
            case {"toggle": int(key)}:
                self.accounts[key] = replace(self.accounts[key], rights=self.accounts[key].rights ^ Rights.SEND)
            case _:
                return Outcome.REFUSED
        return Outcome.DONE


rng, ledger = random.Random(8), Ledger[int]({n: Account() for n in range(100)})
outcomes, snapshots, volume = Counter(), [], 0
for n in range(120000):
    a, b = rng.randrange(100), rng.randrange(100)
    event = {"toggle": a} if n % 20 == 0 else Transfer(a if n % 7 else None, b, rng.randrange(5000))
    outcomes[ledger.apply(event)] += 1
    volume += event.cents if isinstance(event, HasAmount) else 0
    if n % 2000 == 0:
        snapshots.append(asdict(copy.deepcopy(ledger)))
print({str(k): v for k, v in sorted(outcomes.items())}, "volume", volume)
print(get_type_hints(Transfer), Ledger.__type_params__, ledger.accounts[0])
print("crc32 %08x" % zlib.crc32(repr(snapshots).encode()))
