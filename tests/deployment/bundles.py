"""A bundle runs with its sources gone, reads its own data, and is never left half made."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

MAIN = """
import importlib.metadata, importlib.resources, multiprocessing, os, sys
import tools

def square(n):
    return n * n

if __name__ == "__main__":
    print(sys.argv[1:], importlib.metadata.version("tools"))
    print(importlib.resources.files("tools").joinpath("data/greeting.txt").read_text())
    folder = os.path.dirname(tools.__file__)
    print([(names, files) for _, names, files in os.walk(folder)], os.access(folder, os.W_OK))
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(square, [2, 3]), flush=True)
    try:
        open(folder + "/new", "w")
    except OSError as error:
        print(error.strerror)
    tools.fail()
"""
FILES = {
    "__main__.py": MAIN,
    "tools/__init__.py": "def fail():\n    return 1 / 0\n",
    "tools/data/greeting.txt": "hello",
    "tools-1.5.dist-info/METADATA": "Name: tools\nVersion: 1.5\n",
    "tools/fast.so": "",
}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    print(done.returncode, (done.stdout + done.stderr).replace(os.getcwd(), "."), sorted(os.listdir()))


for name, text in FILES.items():
    Path("app", name).parent.mkdir(parents=True, exist_ok=True)
    Path("app", name).write_text(text)
run(sys.executable, "--bundle", "app", "-o", "out")
os.remove("app/tools/fast.so")
run(sys.executable, "--bundle", "app/tools", "-o", "out")
run(sys.executable, "--bundle", "app", "-o", "app")
run(sys.executable, "--bundle", "app", "-o", "out")
shutil.rmtree("app")
run("./out", "-c", "--help")
