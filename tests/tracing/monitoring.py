"""sys.monitoring reports CPython's events, in its order, and cProfile counts the same calls."""

import cProfile
import sys

monitoring, events = sys.monitoring, sys.monitoring.events


def items():
    yield 1


def work(n):
    total = next(items())
    for _ in range(2):
        total += len("ab")
    try:
        int("x" * n)
    except ValueError:
        total = -1
    return total


def listen(name, answer=None):
    def callback(code, *details):
        if code in (work.__code__, items.__code__):
            print(name, code.co_name, *(it if isinstance(it, int) else type(it).__name__ for it in details))
        return answer

    monitoring.register_callback(3, getattr(events, name), callback)
    return getattr(events, name)


monitoring.use_tool_id(3, "test")
for names in ["PY_START PY_YIELD PY_RETURN LINE", "CALL C_RETURN C_RAISE", "JUMP BRANCH"]:
    monitoring.set_events(3, sum(map(listen, names.split())))
    work(1)
    monitoring.set_events(3, 0)

monitoring.set_local_events(3, work.__code__, listen("LINE", monitoring.DISABLE))
for step in work, work, lambda _: monitoring.restart_events(), work:
    print(step(1))
monitoring.set_local_events(3, work.__code__, 0)

for mistake in (9, 0), (4, 1), (3, events.C_RETURN), (3, 1 << 20):
    try:
        monitoring.set_events(*mistake)
    except ValueError as error:
        print(error)

with cProfile.Profile() as profile:
    work(1)
labels = {getattr(entry.code, "co_name", entry.code): entry for entry in profile.getstats()}
print([(label, entry.callcount, len(entry.calls or ())) for label, entry in sorted(labels.items()) if label != "items"])
