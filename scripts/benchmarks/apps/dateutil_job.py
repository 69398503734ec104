"""Normalise messy timestamps and expand recurring meetings across time zones with dateutil."""

import io
import random
import zlib
from collections import Counter
from datetime import datetime, timedelta
from importlib import resources
from zoneinfo import ZoneInfo

from dateutil import easter, parser, rrule, tz
from dateutil.relativedelta import FR, relativedelta


def zone_file(name):
    return io.BytesIO(resources.files("tzdata").joinpath("zoneinfo", name).read_bytes())


berlin = tz.tzstr("CET-1CEST,M3.5.0,M10.5.0/3")
new_york = ZoneInfo.from_file(zone_file("America/New_York"))
FORMATS = [
    "%Y-%m-%dT%H:%M:%S+02:00",
    "%a, %d %b %Y %H:%M:%S -0500",
    "%B %d, %Y %I:%M %p CET",
    "%Y%m%dT%H%M%SZ",
    "paid on %d %B %Y at %H:%M UTC thanks",
    "%Y-14-45 99:00",
]
rng, out, bad = random.Random(17), [], 0
for _ in range(4500):
    moment = datetime(2015, 1, 1) + timedelta(seconds=rng.randrange(300_000_000))
    try:
        parsed = parser.parse(
            moment.strftime(rng.choice(FORMATS)),
            fuzzy=True,
            tzinfos={"CET": berlin, "UTC": tz.UTC},
            default=datetime(2000, 1, 1),
        )
    except parser.ParserError:
        bad += 1
        continue
    due = parsed + relativedelta(months=+1, day=31, weekday=FR(-1))
    out.append(f"{parsed.astimezone(new_york).isoformat()} {due:%F} {relativedelta(due, parsed)}")
meetings = rrule.rruleset()
start = datetime(2020, 1, 1, 14, 30, tzinfo=berlin)
for rule in ("FREQ=WEEKLY;BYDAY=MO,TH;COUNT=1500", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=170"):
    meetings.rrule(rrule.rrulestr(rule, dtstart=start))
for year in range(2020, 2035):
    meetings.exdate(datetime.combine(easter.easter(year) + timedelta(1), start.timetz()))
local = [meeting.astimezone(new_york) for meeting in meetings]
print("parsed", len(out), "rejected", bad)
print("meetings by New York hour", sorted(Counter(m.hour for m in local).items()))
print("crc32 %08x" % zlib.crc32("\n".join(out + list(map(str, local))).encode()))
