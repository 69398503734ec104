"""Syntax errors have CPython's class, message and position."""

SOURCES = [
    "print 'a'", "f(a b)", "x = (1,", "x = )", "if x = 1: pass", "if x:\npass", " x", "if x:\n\ta\n        b", "'abc",
    "1 = x", "f() += 1", "f(a=1, a=2)", "def f(a, a): pass", "def f(a=1, b): pass", "return", "break", "await x",
    "nonlocal x", "def f():\n x = 1\n global x", "0777", "1_", "é = 1 €", "f'{a!x}'", "f'{'", "b'é'", "a, *b, *c = d",
    "[(i := 1) for i in x]", "match x:\n case a: pass\n case 1: pass", "from __future__ import nothing",
    "try: pass\nexcept: pass\nexcept E: pass", "x\0", b"# coding: latin-1\nx = '\xe9' 1",
]  # fmt: skip

for source in SOURCES:
    try:
        compile(source, "<test>", "exec")
    except SyntaxError as error:
        print(type(error).__name__, error.msg, error.lineno, error.offset, error.end_lineno, error.end_offset)

# Each level of these is tried more than once.
for opening in "{1, a or b in ", "[not a < ", "(a or b or ":
    try:
        compile("x = " + opening * 40 + "1 1", "<nested>", "exec")
    except SyntaxError as error:
        print(error.msg)
print(ascii("\N{EM}\N{SUNDANESE LETTER ARCHAIC I}\N{ARABIC SMALL HIGH LIGATURE ALEF WITH YEH BARREE}"))
