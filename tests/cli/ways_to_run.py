"""Each way to name a program gives CPython's argv, path, output and status."""

import os
import subprocess
import sys
import tempfile

SHOW = "import sys; print(sys.argv, repr(sys.path[0]), __name__, __debug__)"
FINALIZER = "import atexit\nclass C:\n def __del__(self): print('freed')\nc = C()\natexit.register(print, 'at exit')"
CHAINED = "def f(d):\n    return d['a']['b']\ntry:\n    f({'a': {}})\nexcept KeyError as e:\n    raise ValueError(1) from e\n"

with tempfile.TemporaryDirectory() as root:
    os.chdir(root)
    os.mkdir("app")
    for name, text in {"show.py": SHOW, "app/__main__.py": SHOW, "chained.py": CHAINED, "bad.py": "x = (1 2)"}.items():
        with open(name, "w") as file:
            file.write(text)
    for args in [
        ["show.py", "-x"], ["-m", "show", "a"], ["-Oc", SHOW, "a"], ["app"], ["-", "a"], [], ["chained.py"], ["bad.py"],
        ["-c", "exit(3)"], ["-c", "raise SystemExit('why')"], ["-c", FINALIZER], ["-c", "lenn"],
        ["-W", "error", "-c", "1 is 1"], ["-c", "import warnings; warnings.warn('w')"],
    ]:  # fmt: skip
        done = subprocess.run([sys.executable, *args], input=SHOW, capture_output=True, text=True)
        print(done.returncode, (done.stdout + done.stderr).replace(os.getcwd(), "."))
    print([subprocess.run([sys.executable, arg], capture_output=True).returncode for arg in ("-Z", "missing.py")])
    os.chdir("/")
