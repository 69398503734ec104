"""Trees can be parsed, changed and compiled, and malformed ones are refused."""

import ast

tree = ast.parse("def f(a, *, b=2):\n    return [a + b for _ in 'é']\n")
print(ast.dump(tree, include_attributes=True))
tree.body[0].body[0].value.elt.op = ast.Mult()
namespace = {}
exec(compile(tree, "<tree>", "exec"), namespace)
print(namespace["f"](21))

for node in [
    ast.Name("x", ast.Store()),
    ast.BoolOp(ast.And(), []),
    ast.Constant([]),
    ast.Compare(ast.Constant(1), [ast.Lt()], []),
    ast.List([None], ast.Load()),
    ast.BinOp(ast.Constant(1), ast.Add()),
]:
    try:
        compile(ast.fix_missing_locations(ast.Expression(node)), "<tree>", "eval")
    except (TypeError, ValueError) as error:
        print(type(error).__name__, error)
