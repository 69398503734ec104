"""Build local wheels, resolve and install them offline with pip, then import the result."""

import base64
import contextlib
import hashlib
import importlib
import importlib.metadata
import io
import os
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from pip._internal.cli.main import main as pip


def build_wheel(folder, name, version, requires):
    info = f"{name}-{version}.dist-info"
    files = {f"{name}/part{n}.py": f"def value():\n    return {n} * {version[0]}\n" for n in range(12)}
    files[f"{name}/__init__.py"] = f"from .part7 import value\nVERSION = {version!r}\n"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n" + "".join(
        f"Requires-Dist: {requirement}\n" for requirement in requires
    )
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:value\n"
    record = ""
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
            record += f"{path},sha256={digest.decode()},{len(text)}\n"
        wheel.writestr(f"{info}/RECORD", record + f"{info}/RECORD,,\n")


os.environ["PIP_CONFIG_FILE"] = os.devnull
with tempfile.TemporaryDirectory() as tmp:
    wheels, target = Path(tmp, "wheels"), Path(tmp, "target")
    wheels.mkdir()
    for n in range(6):
        for major in (1, 2, 3):
            requires = [f"shop{n + 1}>={major}", "shop5<3", "absent; python_version<'3'"] if n < 5 else []
            build_wheel(wheels, f"shop{n}", f"{major}.0", requires)
    with contextlib.redirect_stdout(io.StringIO()):
        code = pip(
            [
                "install",
                "--isolated",
                "--no-index",
                "--no-cache-dir",
                "--find-links",
                str(wheels),
                "--disable-pip-version-check",
                "--root-user-action=ignore",
                "--target",
                str(target),
                "shop0",
            ]
        )
    sys.path.insert(0, str(target))
    found = sorted((d.name, d.version) for d in importlib.metadata.distributions(path=[str(target)]))
    print("exit", code, "installed", found)
    print("value", importlib.import_module("shop0").value(), "scripts", len(os.listdir(target / "bin")))
    sources = b"".join(path.read_bytes() for path in sorted(target.rglob("*.py")))
print("crc32 %08x" % zlib.crc32(sources))
