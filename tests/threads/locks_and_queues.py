import contextvars
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from _show import show

lock, local, total = threading.Lock(), threading.local(), 0
variable = contextvars.ContextVar("variable", default="unset")
variable.set("main")
local.name = "main"


def work(number):
    global total
    seen = getattr(local, "name", None), variable.get()
    for _ in range(2000):
        with lock:
            total += number
    return seen


with ThreadPoolExecutor(4) as pool:
    print(set(pool.map(work, range(8))), total)

jobs, results = queue.SimpleQueue(), []
consumer = threading.Thread(target=lambda: results.extend(iter(jobs.get, None)))
consumer.start()
for job in [*range(5), None]:
    jobs.put(job)
consumer.join()
print(results, lock.acquire(), lock.acquire(timeout=0.01))
show(lambda: jobs.get(timeout=0.01), threading.RLock().release, threading.Lock().release)

# A thread that never blocks still has to let the others run.
is_done = False
threading.Thread(target=lambda: globals().update(is_done=True)).start()
while not is_done:
    pass
threading.Thread(target=threading.Event().wait, daemon=True).start()
print("a daemon does not delay the exit")
