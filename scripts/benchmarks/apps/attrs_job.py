"""Validate, evolve and serialise an order book modelled with attrs classes."""

import enum
import inspect
import json
import pickle
import random
import zlib

import attrs
from attrs import validators as v


class State(enum.Enum):
    OPEN = "open"
    PAID = "paid"


@attrs.frozen(order=True, cache_hash=True)
class Line:
    sku: str = attrs.field(validator=v.matches_re(r"[A-Z]{2}-\d+"))
    quantity: int = attrs.field(converter=int, validator=[v.gt(0), v.lt(50)])
    cents: int = attrs.field(default=100, validator=v.instance_of(int))


@attrs.define
class Record:
    id: int

    def describe(self):
        return f"#{self.id}"


@attrs.define(kw_only=True)
class Order(Record):
    state: State = attrs.field(default="open", converter=State)
    lines: list[Line] = attrs.field(factory=list, validator=v.deep_iterable(v.instance_of(Line)))

    def describe(self):
        return f"{super().describe()} {sum(x.quantity * x.cents for x in self.lines)}"


rng, orders, rejected = random.Random(7), [], 0
for n in range(12000):
    try:
        lines = [
            Line(f"AB-{rng.randrange(60)}", str(rng.randrange(52)), rng.randrange(5) * 250)
            for _ in range(rng.randint(1, 4))
        ]
        orders.append(Order(id=n, lines=sorted(lines)))
    except ValueError:
        rejected += 1
orders = [attrs.evolve(o, state="paid") if o.id % 3 else o for o in orders]
assert pickle.loads(pickle.dumps(orders)) == orders
out = [json.dumps([attrs.asdict(o) for o in orders], default=lambda state: state.value)]
out += [o.describe() + repr(o) for o in orders]
for n in range(120):
    fields = {f"col{i}": attrs.field(default=i) for i in range(n % 9 + 1)}
    out.append(repr(attrs.make_class(f"Row{n}", fields, slots=True, frozen=True)()))
print("orders", len(orders), "rejected", rejected)
print("distinct lines", len({line for o in orders for line in o.lines}))
print("Line takes", list(inspect.signature(Line).parameters))
print("crc32 %08x" % zlib.crc32("\n".join(out).encode()))
