"""What sysconfig reports about this build."""

import sys

_prefix = sys.base_prefix

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": f"{_prefix}/bin",
    "BINLIBDEST": f"{_prefix}/lib/python3.12",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": "",
    "CONFIG_ARGS": "",
    "CXX": "c++",
    "DOUBLE_IS_LITTLE_ENDIAN_IEEE754": 1,
    "EXE": "",
    "EXT_SUFFIX": ".apython-312-x86_64-linux-gnu.so",
    "HAVE_GETRANDOM": 1,
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "INCLUDEPY": f"{_prefix}/include/python3.12",
    "LDFLAGS": "",
    "LDLIBRARY": "",
    "LDSHARED": "cc -shared",
    "LDVERSION": "3.12",
    "LIBDEST": sys._stdlib_dir,  # type: ignore[attr-defined]
    "LIBDIR": f"{_prefix}/lib",
    "LIBRARY": "",
    "MACHDEP": "linux",
    "MULTIARCH": "x86_64-linux-gnu",
    "PLATLIBDIR": "lib",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": "apython-312-x86_64-linux-gnu",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.12",
    "WITH_DOC_STRINGS": 1,
    "exec_prefix": _prefix,
    "prefix": _prefix,
}

# Tools tell the standard library's files by this path, and here it does not follow from the prefix.
for _scheme in "posix_prefix", "posix_venv", "venv":
    getattr(sys.modules.get("sysconfig"), "_INSTALL_SCHEMES", {}).get(_scheme, {})["stdlib"] = "{LIBDEST}"
