"""A program that has imported nothing still finds what start-up gives every program."""

import subprocess
import sys
from pathlib import Path

DEEP = """
def descend():
    try:
        descend()
    except RecursionError:
        import sys
        print(len(sys.meta_path) >= 3)
descend()
"""
PROGRAMS = [
    "print(list(globals())[:5], __loader__.name, __loader__.get_source('__main__')[:5])",
    "print(repr(__loader__).split()[0], isinstance(__loader__, __import__('importlib.abc').abc.Loader))",
    "print(exit, __builtins__, __builtins__.__spec__.name)",
    "real = exit\n__builtins__.exit = lambda: real(3)\nrepr(quit)\nexit()",
    "class Last:\n    def __del__(self):\n        print('finalized')\nlast = Last()",
    "print('é'.encode('cp1252'))\n1 / 0",
    DEEP,
]
for program in PROGRAMS:
    Path("program.py").write_text(program)
    done = subprocess.run([sys.executable, "-I", "program.py"], capture_output=True, text=True)
    print(done.returncode, done.stdout, done.stderr.splitlines()[-1:])
