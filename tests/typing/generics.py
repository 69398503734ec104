"""Generic aliases, unions and the type parameters of PEP 695."""

import typing

T = typing.TypeVar("T", bound=int)
print(dict[str, list[T]][int], tuple[()], [*tuple[int, ...]], list[T].__parameters__, list[int]([1]))
print(int | None | str | int, isinstance(None, int | None), (int | list[T])[str], int | str == str | int)


class Box[V: Later, *Rest, **P]:  # noqa: F821
    pass


class Later:
    pass


type Pair[V] = tuple[V, V]
print(Box.__type_params__, Box.__type_params__[0].__bound__, Box.__orig_bases__, Pair, Pair.__value__, Pair[int])
for mistake in "list[int][str]", "isinstance([], list[int])", "int | 1", "typing.TypeVar('T', int)":
    try:
        eval(mistake)
    except TypeError as error:
        print(error)
