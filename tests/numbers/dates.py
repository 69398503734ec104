"""Dates, times and deltas: arithmetic, ISO 8601, zones and pickling."""

import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone

india = timezone(timedelta(hours=5, minutes=30), "IST")
moment = datetime(2024, 2, 29, 23, 59, 59, 999_999, india)
print(repr(moment + timedelta(microseconds=1)), moment.astimezone(UTC), moment.timestamp(), moment.isocalendar())
print(moment.strftime("%A %d %B %Y %H:%M:%S.%f %z %:z %Z %%f"), moment.ctime(), moment.isoformat(" ", "milliseconds"))
print([date.fromordinal(n).isocalendar()[:] for n in range(733_400, 733_412)], date.max - date.min)
print(timedelta(days=-1.5, microseconds=0.5), timedelta(1) / 7, timedelta(1) * 0.1, divmod(timedelta(1), timedelta(hours=5)))
for text in ("2020-W01-2T03:04", "20200102T030405,5Z", "2020-01-02 03+01:30", "2020-01-32", "2020-1-2"):
    try:
        print(repr(datetime.fromisoformat(text)))
    except ValueError as error:
        print(error)
for value in (moment, moment.date(), time(1, fold=1), india, timedelta(-3, 4)):
    print(repr(pickle.loads(pickle.dumps(value))))
print(moment == moment.astimezone(UTC), hash(moment) == hash(moment.astimezone(UTC)), moment == moment.replace(tzinfo=None))
