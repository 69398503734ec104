"""Imports from the library that is built into the binary.

The library has an entry in sys.path, so that earlier entries win over it. The entry is the folder that the library
came from if that is still there, and otherwise a path under the binary.
"""

import _imp
import builtins
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import (
    FileFinder,
    SourceFileLoader,
    SourcelessFileLoader,
    _get_supported_file_loaders,
    _path_isdir,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

_ROOT: str = sys._stdlib_dir + "/"  # type: ignore[attr-defined]


class EmbeddedSourceFileLoader(SourceFileLoader):
    """Takes the code and the source of a file from the binary."""

    def get_code(self, fullname: str) -> "CodeType | None":
        path = self.get_filename(fullname)
        code = None if sys.flags.optimize else _imp.embedded_code(path)
        return code or self.source_to_code(self.get_data(path), path)

    def get_data(self, path: str) -> bytes:
        data = _imp.embedded_data(path)
        return super().get_data(path) if data is None else data


class AssemblyLoader(SourceFileLoader):
    """Loads .pya files. They are not cached, since x.py and x.pya would share a .pyc file."""

    def get_code(self, fullname: str) -> "CodeType":
        path = self.get_filename(fullname)
        return _imp.assemble(self.get_data(path), path)


class EmbeddedFinder:
    """Finds the modules of one folder of the library, with no system calls."""

    def __init__(self, path: str) -> None:
        self.path = path

    def find_spec(self, fullname: str, target: "ModuleType | None" = None) -> ModuleSpec | None:
        stem = f"{self.path}/{fullname.rpartition('.')[2]}"
        is_package = _imp.is_embedded(stem + "/__init__.py")
        if not is_package and not _imp.is_embedded(stem + ".py"):
            return None
        path = stem + ("/__init__.py" if is_package else ".py")
        spec = ModuleSpec(fullname, EmbeddedSourceFileLoader(fullname, path), origin=path)
        spec.has_location = True
        if is_package:
            spec.submodule_search_locations = [stem]
        return spec

    def iter_modules(self, prefix: str = "") -> list[tuple[str, bool]]:
        """What pkgutil asks of a finder: each module's name, and whether it is a package."""
        import os

        specs = (
            self.find_spec(name.removesuffix(".py")) for name in sorted(os.listdir(self.path)) if name != "__init__.py"
        )
        return [(prefix + spec.name, bool(spec.submodule_search_locations)) for spec in specs if spec]


def _find_embedded(path: str) -> "EmbeddedFinder | FileFinder":
    if path + "/" == _ROOT or (path.startswith(_ROOT) and _imp.is_embedded(path + "/__init__.py")):
        return EmbeddedFinder(path)
    if _imp.is_in_app(path) and _path_isdir(path):
        return FileFinder(
            path, (EmbeddedSourceFileLoader, [".py"]), (SourcelessFileLoader, [".pyc"]), (AssemblyLoader, [".pya"])
        )
    raise ImportError("not an embedded folder", path=path)


def _find_zipped(path: str) -> "Any":
    """Stands in for zipimporter, which most programs never need."""
    if _path_isdir(path):
        raise ImportError("not a Zip file", path=path)
    import zipimport

    return zipimport.zipimporter(path)


def install() -> None:
    find_files = FileFinder.path_hook(*_get_supported_file_loaders(), (AssemblyLoader, [".pya"]))
    sys.path_hooks[:] = [_find_embedded, _find_zipped, find_files]


class _SiteBuiltin:
    """Stands for exit, help and their like until one of them is used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _real(self) -> "Any":
        if getattr(builtins, self._name, None) is self:
            import site

            site.setquit()
            site.setcopyright()
            site.sethelper()
        return getattr(builtins, self._name)

    def __call__(self, *args: object, **kwargs: object) -> object:
        return self._real()(*args, **kwargs)

    def __repr__(self) -> str:
        return repr(self._real())


def defer_site() -> None:
    """Does the work of site where it has no folders to add, without the cost of importing it."""
    for name in "quit", "exit", "copyright", "credits", "license", "help":
        setattr(builtins, name, _SiteBuiltin(name))
