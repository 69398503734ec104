import sys


def counter():
    yield 1


def work(n):
    total = 0
    for item in counter():
        total += item
    try:
        1 / n
    except ZeroDivisionError:
        total = -1
    return total


def tracer(frame, event, argument):
    print(frame.f_code.co_name, frame.f_lineno - frame.f_code.co_firstlineno, event)
    return tracer


for _ in range(3000):
    work(1)
sys.settrace(tracer)
work(0)
sys.settrace(None)

sys.setprofile(lambda frame, event, argument: print(frame.f_code.co_name, event))
len(str(work(1)))
sys.setprofile(None)


def meddler(frame, event, argument):
    if event == "line" and frame.f_locals.get("total") == 4000:
        frame.f_locals["total"] = 0.5
        frame.f_lineno += 1
    return meddler


def attach():
    sys.settrace(meddler)
    sys._getframe(1).f_trace = meddler
    return 1


def running():
    total = 0
    for n in range(4003):
        total = total + (attach() if n == 3999 else 1)
        total += 0
        total *= 1
    return total


print(running())
sys.settrace(None)
