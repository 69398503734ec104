"""Imports from the library that is built into the binary.

The library has an entry in sys.path, so that earlier entries win over it. The entry is the folder that the library
came from if that is still there, and otherwise a path under the binary.
"""

import _imp
import posix
import sys
from _frozen_importlib import BuiltinImporter, FrozenImporter, ModuleSpec
from _frozen_importlib_external import (
    FileFinder,
    PathFinder,
    SourceFileLoader,
    SourcelessFileLoader,
    _get_supported_file_loaders,
    _path_isdir,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, ModuleType
    from typing import Any

_ROOT: str = sys._stdlib_dir + "/"  # type: ignore[attr-defined]
_STANDARD_FINDERS: "list[Any]" = [BuiltinImporter, FrozenImporter, PathFinder]


class EmbeddedSourceFileLoader(SourceFileLoader):
    """Takes the code and the source of a file from the binary."""

    def get_code(self, fullname: str) -> "CodeType | None":
        path = self.path if fullname == self.name else self.get_filename(fullname)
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
        tail = fullname.rpartition(".")[2]
        stem = f"{self.path}/{tail}"
        is_package = _imp.is_embedded(stem + "/__init__.py")
        if not is_package and not _imp.is_embedded(stem + ".py"):
            return None
        folder, name = (stem, "__init__") if is_package else (self.path, tail)
        path = f"{folder}/{name}.py"
        spec = ModuleSpec(fullname, EmbeddedSourceFileLoader(fullname, path), origin=path)
        spec.has_location = True
        if sys.pycache_prefix is None and not sys.flags.optimize:
            spec.cached = f"{folder}/__pycache__/{name}.{sys.implementation.cache_tag}.pyc"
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


def _surely_lacks(finder: "Any", name: str) -> bool:
    """Whether a folder has no file that could be the module. This shares the finder's listing."""
    if type(finder) is not FileFinder:
        return finder is None
    try:
        modified = posix.stat(finder.path).st_mtime
    except OSError:
        return False
    if modified != finder._path_mtime:
        finder._fill_cache()
        finder._path_mtime = modified
    files = finder._path_cache
    return name not in files and files.isdisjoint([name + suffix for suffix, _ in finder._loaders])


def find_directly(fullname: str) -> ModuleSpec | None:
    """The spec of a module in the binary, or None if it takes a full search to tell which module is meant."""
    if sys.meta_path != _STANDARD_FINDERS:
        return None
    package, _, name = fullname.rpartition(".")
    if _imp.is_builtin(fullname):
        return ModuleSpec(fullname, BuiltinImporter, origin="built-in")  # type: ignore[arg-type]
    if _imp.is_frozen(fullname):
        return None if package else FrozenImporter.find_spec(fullname)
    for entry in getattr(sys.modules.get(package), "__path__", ()) if package else sys.path:
        finder = PathFinder._path_importer_cache(entry) if isinstance(entry, str) else None
        if type(finder) is EmbeddedFinder:
            return finder.find_spec(fullname)
        if not _surely_lacks(finder, name):
            break
    return None


def install() -> "Callable[[str], ModuleSpec | None]":
    find_files = FileFinder.path_hook(*_get_supported_file_loaders(), (AssemblyLoader, [".pya"]))
    sys.path_hooks[:] = [_find_embedded, _find_zipped, find_files]
    return find_directly
