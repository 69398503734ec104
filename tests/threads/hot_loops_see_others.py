"""Loops that have run long enough to be typed see another thread's writes, and stop for Ctrl-C."""

import os
import signal
import threading


class Box:
    pass


def on_global(started):
    count = 0
    while not stop:
        count += 1
        if count == 5000:
            started.set()


def on_attribute(started, box=Box()):
    box.level, count = 0.0, 0
    boxes.append(box)
    while box.level < 1.0:
        count += 1
        if count == 5000:
            started.set()


def on_item(started):
    count, items = 0, cells
    while items[0] * 2 < 1:
        count += 1
        if count == 5000:
            started.set()


stop, boxes, cells = False, [], [0]
for spin, write in [
    (on_global, lambda: globals().update(stop=True)),
    (on_attribute, lambda: setattr(boxes[0], "level", 2.0)),
    (on_item, lambda: cells.__setitem__(0, 1)),
    (on_item, lambda: os.kill(os.getpid(), signal.SIGINT)),
]:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    started, cells[0] = threading.Event(), 0
    threading.Thread(target=lambda: (started.wait(), write())).start()
    try:
        spin(started)
        print(spin.__name__, "saw it")
    except KeyboardInterrupt:
        print("interrupted")
