"""Lint a generated code base with Pyflakes and tally the findings."""

import io
import re
import zlib
from collections import Counter

from pyflakes.api import check
from pyflakes.reporter import Reporter

HEADER = "import os, sys\nimport json\nfrom typing import TYPE_CHECKING, Optional\n"
UNIT = """
class Store{n}[T]:
    limit: "Optional[int]" = {n}

    async def fetch(self, keys: list[T], *, retry=True) -> "Missing{n}":
        unused = os.getcwd()
        async with self.lock as held:
            found = {{k: v async for k, v in held.scan() if (size := len(v)) > {n}}}
        try:
            return json.dumps(found), size
        except* ValueError as problem:
            print("failed %s %s" % (keys,), f"no placeholder")

    def route(self, event):
        match event:
            case {{"kind": "put", "rows": [first, *rest]}} if first is "x":
                return lambda: f"{{first!r:>{{self.limit}}}} {{rest}}"
            case Store{n}(limit=0) | None:
                import json
                return {{"a": 1, "a": 2, "b": totl}}
"""
warnings, errors = io.StringIO(), io.StringIO()
reporter, total = Reporter(warnings, errors), 0
for module in range(60):
    source = HEADER + "".join(UNIT.format(n=module * 10 + n) for n in range(10))
    total += check(source, f"store{module}.py", reporter)
for broken in ("def f(:\n    pass\n", "x = [1, 2\ny = 3\n", "if x:\npass\n", "print 'hi'\n"):
    total += check(broken, "broken.py", reporter)
lines = sorted(warnings.getvalue().splitlines())
kinds = Counter(re.sub(r"'[^']*'|\d+", "_", line.split(" ", 1)[1]) for line in lines)
print("findings", total)
for kind, count in sorted(kinds.items(), key=lambda item: (-item[1], item[0]))[:4]:
    print(f"{count:>6} {kind}")
print(*re.findall(r"^broken.*", errors.getvalue(), re.M), sep="\n")
print("crc32 %08x" % zlib.crc32("\n".join(lines).encode()))
