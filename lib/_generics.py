"""Finds and replaces the type variables in a types.GenericAlias or a types.UnionType."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _inner_parameters(arg: object) -> "tuple[Any, ...]":
    found = () if isinstance(arg, type) else getattr(arg, "__parameters__", ())
    return found if isinstance(found, tuple) else ()


def _is_variable(arg: object) -> bool:
    return not isinstance(arg, type) and hasattr(arg, "__typing_subst__")


def parameters(args: "tuple[Any, ...]") -> "tuple[Any, ...]":
    found = {id(each): each for arg in args for each in ((arg,) if _is_variable(arg) else _inner_parameters(arg))}
    return tuple(found.values())


def unpack(alias: "Any") -> object:
    return next(iter(alias))


def _flatten(item: object) -> "tuple[Any, ...]":
    """The items of a subscript, with *tuple[a, b] spread out."""
    items: list[object] = []
    for each in item if isinstance(item, tuple) else (item,):
        inner = None if isinstance(each, type) else getattr(each, "__typing_unpacked_tuple_args__", None)
        items += inner if isinstance(inner, tuple) and not (inner and inner[-1] is ...) else (each,)
    return tuple(items)


def substitute(alias: object, args: "tuple[Any, ...]", variables: "tuple[Any, ...]", item: object) -> list[object]:
    if not variables:
        raise TypeError(f"{alias!r} is not a generic class")
    items = _flatten(item)
    for variable in variables:
        if prepare := getattr(variable, "__typing_prepare_subst__", None):
            items = prepare(alias, items)
    if len(items) != len(variables):
        amount = "many" if len(items) > len(variables) else "few"
        raise TypeError(f"Too {amount} arguments for {alias!r}; actual {len(items)}, expected {len(variables)}")
    values = {id(variable): value for variable, value in zip(variables, items, strict=True)}
    result: list[object] = []
    for arg in args:
        new = arg
        if _is_variable(arg):
            new = arg.__typing_subst__(values[id(arg)])
        elif inner := _inner_parameters(arg):
            pairs = [(each, values.get(id(each), each)) for each in inner]
            spread = (
                value if hasattr(type(each), "__iter__") and isinstance(value, tuple) else (value,)
                for each, value in pairs
            )
            new = arg[sum(spread, ())]
        is_spread = not isinstance(arg, type) and getattr(arg, "__typing_is_unpacked_typevartuple__", False)
        result += new if is_spread else (new,)
    return result
