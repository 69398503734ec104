"""Running out of stack, memory or room for output is an exception, and the program can go on."""

import subprocess
import sys

PROGRAMS = {
    "memory": """
import resource
resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
def hoard():
    items = []
    while True:
        items.append([len(items)] * 50)
for attempt in hoard, lambda: "x" * 2**40, lambda: (1 << 2**31) * 3, lambda: dict.fromkeys(range(2**40)), hoard:
    try:
        attempt()
    except MemoryError:
        print("MemoryError")
""",
    "stack of a thread": """
import json, pickle, threading
def nested():
    value = ()
    for _ in range(100_000):
        value = [value]
    return value
def attempt_all():
    for attempt in repr, json.dumps, pickle.dumps, lambda value: value == nested():
        try:
            attempt(nested())
        except RecursionError:
            print("RecursionError")
threading.Thread(target=attempt_all).start()
""",
    "full disk": """
try:
    with open("/dev/full", "w") as file:
        file.write("x")
except OSError as error:
    print(error)
""",
    "closed pipe": """
import os
reader, writer = os.pipe()
os.close(reader)
try:
    os.write(writer, b"x")
except OSError as error:
    print(repr(error))
""",
    "failed flush at exit": "import os; print(end='x'); os.dup2(os.open('/dev/full', os.O_WRONLY), 1)",
}

for name, program in PROGRAMS.items():
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    print(name, done.returncode, done.stdout.split("\n"))

hashes = {subprocess.check_output([sys.executable, "-c", "print(hash('a'), hash(b'a'))"]) for _ in range(3)}
print("hashes differ between runs:", len(hashes) == 3)
