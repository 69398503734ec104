"""The embedded library has source, specs and submodules, as one on disk does."""

import inspect
import json.decoder
import pkgutil

print(json.__spec__.name, json.__file__.endswith("/json/__init__.py"), json.decoder.__package__)
print(inspect.getsource(json.loads).startswith("def loads("))
print([module.name for module in pkgutil.iter_modules(json.__path__)])
print(pkgutil.get_data("json", "tool.py").count(b"def main"))
