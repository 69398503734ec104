"""Try a release binary as people deploy it: alone in an empty root, as a bundle, and with pip.

Usage: check_release.py APYTHON [PROGRAM...]. Each program must print in the empty root what it does on CPython; the
default is the examples. It needs user namespaces, and a package index for this CPython's pip.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SLOWEST_BUNDLE_START = 1.5

# Runs in new namespaces, as process 1: brings up loopback, makes the root read-only, and enters it.
ENTER_ROOT = """
import fcntl, os, socket, struct, subprocess, sys
root, *command = sys.argv[1:]
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
subprocess.run(["mount", "--bind", "-o", "ro", root, root], check=True)
os.chroot(root)
os.chdir("/")
os.execve(command[0], command, {})
"""
FLASK_APP = """
import threading, urllib.request
import flask, werkzeug.serving

app = flask.Flask(__name__)
app.get("/<name>")(lambda name: flask.render_template("page.html", name=name))
server = werkzeug.serving.make_server("127.0.0.1", 0, app)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://127.0.0.1:{server.port}/you&me").read().decode())
"""
SOURCE_PACKAGE = """
[project]
name = "shout"
version = "1"
scripts = { shout = "shout:main" }
"""
# Serves the wheels as an index, and runs a command that uses it.
WITH_INDEX = """
import functools, http.server, os, subprocess, sys, threading
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="index")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run([*sys.argv[1:], "--index-url", f"http://127.0.0.1:{server.server_port}"], check=True)
"""


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=env, stdin=subprocess.DEVNULL, timeout=600)
    if done.returncode:
        raise AssertionError(f"{command[0]} ended with status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def expect(found: str, wanted: str) -> None:
    if wanted not in found:
        raise AssertionError(f"expected {wanted!r} in {found!r}")


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def in_empty_root(files: list[Path], *command: str) -> str:
    with tempfile.TemporaryDirectory() as root:
        for file in files:
            shutil.copy(file, root)
        namespaces = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child"]
        return output(*namespaces, sys.executable, "-c", ENTER_ROOT, root, *command)


def library_is_inside(apython: Path) -> None:
    program = "import json, re, dataclasses, os; print(os.getpid(), os.listdir('/'), os.access('/', os.W_OK))"
    expect(in_empty_root([apython], f"/{apython.name}", "-c", program), f"1 ['{apython.name}'] False")


def program_runs(program: Path, apython: Path) -> None:
    expect(in_empty_root([apython, program], f"/{apython.name}", program.name), output(sys.executable, program))


def flask_bundle_serves(apython: Path) -> None:
    output(sys.executable, "-m", "pip", "install", "--no-compile", "--target", "app", "flask")
    for extension in list(Path("app").rglob("*.so")):
        extension.unlink()
    write("app/__main__.py", FLASK_APP)
    write("app/templates/page.html", "<p>Hello, {{ name }}</p>")
    output(apython, "--bundle", "app", "-o", "site")
    expect(in_empty_root([Path("site")], "/site"), "<p>Hello, you&amp;me</p>")


def bundle_starts_quickly(apython: Path) -> None:
    def seconds(*command: str | Path) -> float:
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    write("hello.py", "print('hello')")
    output(apython, "--bundle", "hello.py", "-o", "hello")
    ratio = statistics.median(seconds("./hello") / seconds(apython, "-c", "pass") for _ in range(200))
    print(f"a bundle starts in {ratio:.2f} times the time of -c pass")
    if ratio > SLOWEST_BUNDLE_START:
        raise AssertionError(f"the limit is {SLOWEST_BUNDLE_START}")


def pip_installs(apython: Path) -> None:
    def without_cpython(*command: str | Path) -> str:
        """Runs a command with an empty folder in place of the library that apython was built from."""
        hide = 'mount -t tmpfs none "$0" && exec "$@"'
        namespaces = ["unshare", "--map-root-user", "--mount"]
        return output(*namespaces, "sh", "-c", hide, origin, *command, env={"PATH": os.defpath, "HOME": os.getcwd()})

    origin = output(apython, "-c", "import sys; print(sys._stdlib_dir)").strip()
    pure = ["--implementation", "py", "--only-binary", ":all:"]
    output(sys.executable, "-m", "pip", "download", "--dest", "wheels", *pure, "pytest")
    output(sys.executable, "-m", "pip", "download", "--dest", "index/setuptools", *pure, "setuptools")
    write("test_sum.py", "def test_sum():\n    assert sum([1, 2]) == 3\n")
    write("source/pyproject.toml", SOURCE_PACKAGE)
    write("source/shout.py", "def main():\n    print('HEY')\n")

    without_cpython(apython, "-m", "venv", "env")
    without_cpython("env/bin/pip", "install", "--no-index", "--find-links", "wheels", "pytest")
    expect(without_cpython("env/bin/pytest", "test_sum.py"), "1 passed")
    without_cpython(apython, "-c", WITH_INDEX, "env/bin/pip", "install", "./source")
    expect(without_cpython("env/bin/shout"), "HEY")


def main() -> int:
    apython, *programs = (Path(argument).resolve() for argument in sys.argv[1:])
    checks: dict[str, Callable[[Path], None]] = {
        check.__name__: check for check in (library_is_inside, flask_bundle_serves, bundle_starts_quickly, pip_installs)
    }
    checks |= {program.name: partial(program_runs, program) for program in programs or EXAMPLES.glob("*.py")}
    failed = 0
    for name, check in checks.items():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                check(apython)
            except AssertionError as error:
                print(f"FAIL {name}: {error}", flush=True)
                failed += 1
    print(f"{len(checks) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
