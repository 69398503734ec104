"""Packages, relative and circular imports, namespace packages, zip files and cached bytecode."""

import os
import sys
import tempfile
import zipfile

FILES = {
    "pkg/__init__.py": "__all__ = ['a']",
    "pkg/a.py": "from . import b\nvalue = b.value + 1",
    "pkg/b.py": "from . import a\nvalue = 1",
    "pkg/far.py": "from ... import x",
    "space/leaf.py": "value = 3",
    "colorsys.py": "value = 'shadows the library'",
    "broken.py": "1 / 0",
}

with tempfile.TemporaryDirectory() as root:
    for name, text in FILES.items():
        os.makedirs(os.path.dirname(f"{root}/{name}"), exist_ok=True)
        with open(f"{root}/{name}", "w") as file:
            file.write(text)
    with zipfile.ZipFile(f"{root}/lib.zip", "w") as archive:
        archive.writestr("zipped.py", "value = 4")
    sys.path[:0] = [root, f"{root}/lib.zip"]
    sys.dont_write_bytecode = False

    exec("from pkg import *\nimport space.leaf, zipped, colorsys\nprint(a.value, space.leaf.value, zipped.value, colorsys.value)")
    print(os.path.exists(sys.modules["pkg.a"].__cached__))
    for statement in "import pkg.far", "import pkg.missing", "from pkg import missing", "import broken":
        try:
            exec(statement)
        except Exception as error:
            frames, entry = [], error.__traceback__
            while entry := entry.tb_next:
                frames.append(os.path.basename(entry.tb_frame.f_code.co_filename))
            print(type(error).__name__, str(error).replace(root, ""), frames)
