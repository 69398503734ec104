"""Code objects survive marshal and replace, and check their parts."""

import marshal


def f(a, b=1):
    return lambda: (a, b, 2**70, 1j, "é\ud800", b"\xff")


code = f.__code__
copy = marshal.loads(marshal.dumps(code))
print(copy == code, hash(copy) == hash(code), ascii(type(f)(copy, {})(1, 2)()))
print(list(code.co_lines()), list(code.co_positions())[-3:], code.co_cellvars)
print(code.replace(co_name="g").co_name, code.replace(co_firstlineno=99) == code)
print(compile("1", "", "eval") == compile("1", "", "eval").replace(co_consts=(1.0,)))
for change in {"co_nlocals": 9}, {"co_argcount": 9}, {"co_code": b"x"}, {"co_stacksize": -1}:
    try:
        code.replace(**change)
    except (TypeError, ValueError) as error:
        print(type(error).__name__, error)
