"""A thread that starts during an import waits for it, and a file that appears later still shadows the library."""

import importlib
import os
import sys
from pathlib import Path

sys.path.insert(0, os.getcwd())
import colorsys

Path("sched.py").write_text("is_mine = True")
importlib.invalidate_caches()
import sched

print(sched.is_mine, colorsys.__spec__.cached == colorsys.__cached__ == importlib._bootstrap_external.cache_from_source(colorsys.__file__))

import wsgiref.types

print(wsgiref.types.__package__, wsgiref.types.__spec__.parent, wsgiref.__path__ == wsgiref.__spec__.submodule_search_locations)

Path("outer.py").write_text("import inner\nis_complete = True")
Path("inner.py").write_text("""
import threading

def look():
    import outer
    print("the thread sees", getattr(outer, "is_complete", False))

thread = threading.Thread(target=look)
thread.start()
thread.join(0.2)
print("the thread waits", thread.is_alive())
""")
importlib.invalidate_caches()
import outer

outer.inner.thread.join()
