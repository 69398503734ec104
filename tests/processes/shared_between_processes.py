import multiprocessing
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

if __name__ == "__main__":
    for method in ("fork", "spawn"):
        with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
            print(list(pool.map(abs, range(-5, 0))))
    gate = multiprocessing.BoundedSemaphore(1)
    print(gate.acquire(), gate.acquire(timeout=0.01))
    child = multiprocessing.get_context("fork").Process(target=gate.release)
    child.start()
    print(gate.acquire(timeout=60))
    child.join()
    print(sys._current_frames()[threading.get_ident()] is sys._getframe())
