"""Each construct compiles to CPython's instructions, positions and exception table."""

import types

SOURCES = [
    "x = a if b < c < d else not e in (1, 2) or f is None",
    "a, b = b, a; a, *b, c = d; del a[1:2], b.c; a.b += 1; a[b:c] *= 2",
    "f(a, *b, c=1, **d); a.b(c, d=1); x = {**a, 1: 2}, [*a, 1], {1, 2, 3}",
    "x = 2 ** 10, 'a' * 3, -1.5, (1, 2)[0], 1 / 0, '%s %5r' % (a, b), f'{a!r:>{b}}'",
    "def f(a, /, b=1, *c, d=2, **e) -> int:\n for x in a:\n  if x: break\n  continue\n else: return y\n y = 1",
    "def f():\n try: return g()\n except E as e: raise F from e\n else: pass\n finally: h()",
    "def f():\n try: g()\n except* E as e: h()",
    "async def f():\n async with a as b, c:\n  async for x in y: yield await x",
    "def f(n):\n while n: n = yield from g(lambda: n)",
    "x = [a for a in b if a for c in [a]], {a: (y := a) for a in b}, (a for a in b)",
    "class C(B, m=M):\n 'doc'\n __x: int = 1\n def f(self): return super().f(self.__x)",
    "match a:\n case [1, *b] | {'k': b}: pass\n case C(x, y=2) if x: pass\n case _: z",
    "def f[T: int, *U, **P](a: T = 1): pass\nclass C[T]: type A[V] = T",
    "from __future__ import annotations\nimport a.b as c\nx: list[int | None] = 1\nassert x, 'no'",
]


def show(code):
    print(code.co_qualname, code.co_flags, code.co_stacksize, code.co_names, code.co_varnames, code.co_freevars)
    print(code.co_code.hex(), code.co_linetable.hex(), code.co_exceptiontable.hex())
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            show(constant)
        else:
            print(repr(constant))


for source in SOURCES:
    show(compile(source, "<test>", "exec"))
