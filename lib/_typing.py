"""The type variables, Generic and type aliases that the language itself can create."""

import sys
from _native import freeze_class, identity, union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


_idfunc = identity
_idfunc.__module__ = __name__


def _typing() -> "Any":
    import typing

    return typing


def _read_only(slot: str) -> property:
    def refuse(self: object, *value: object) -> None:
        raise AttributeError("readonly attribute")

    return property(lambda self: getattr(self, slot), refuse, refuse)


def _lazy(slot: str) -> property:
    """An attribute whose slot holds either [value] or a function that gives the value."""

    def get(self: object) -> object:
        if callable(source := getattr(self, slot)):
            setattr(self, slot, source := [source()])
        return source[0]

    return property(get)


class _Final:
    __slots__ = ()

    def __init_subclass__(cls) -> None:
        for base in cls.__bases__:
            if not base.__name__.startswith("_"):
                raise TypeError(f"type 'typing.{base.__name__}' is not an acceptable base type")


class _Named(_Final):
    __slots__ = ()
    _name: str
    __name__ = _read_only("_name")

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        return self._name

    def _set_name(self, name: str) -> None:
        if not isinstance(name, str):
            kind = type(self).__name__.lower().removesuffix("type")
            raise TypeError(f"{kind}() argument 'name' must be str, not {type(name).__name__}")
        self._name = name  # type: ignore[misc]


class _Variable(_Named):
    __slots__ = ("__dict__", "__weakref__", "_name")

    def __mro_entries__(self, bases: object) -> None:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class _Variant(_Variable):
    __slots__ = ("_bound", "_contravariant", "_covariant", "_infer_variance")
    __bound__ = _lazy("_bound")
    __covariant__ = _read_only("_covariant")
    __contravariant__ = _read_only("_contravariant")
    __infer_variance__ = _read_only("_infer_variance")

    def _set_up(self, name: str, bound: object, covariant: bool, contravariant: bool, infer_variance: bool) -> None:
        self._set_name(name)
        if covariant and contravariant:
            raise ValueError("Bivariant types are not supported.")
        if infer_variance and (covariant or contravariant):
            raise ValueError("Variance cannot be specified with infer_variance.")
        self._bound: object = [None if bound is None else _typing()._type_check(bound, "Bound must be a type.")]
        self._covariant, self._contravariant = bool(covariant), bool(contravariant)
        self._infer_variance = bool(infer_variance)
        self.__module__ = sys._getframemodulename(2)  # type: ignore[assignment]

    def __repr__(self) -> str:
        sign = "" if self._infer_variance else "+" if self._covariant else "-" if self._contravariant else "~"
        return sign + self._name

    def __or__(self, other: object) -> object:
        return _typing()._make_union(self, other)

    def __ror__(self, other: object) -> object:
        return _typing()._make_union(other, self)


class TypeVar(_Variant):
    """A type variable, which may have a bound or constraints."""

    __module__ = "typing"
    __slots__ = ("_constraints",)
    __constraints__ = _lazy("_constraints")

    def __init__(
        self,
        name: str,
        *constraints: object,
        bound: object = None,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._set_up(name, bound, covariant, contravariant, infer_variance)
        if len(constraints) == 1:
            raise TypeError("A single constraint is not allowed")
        if constraints and bound is not None:
            raise TypeError("Constraints cannot be combined with bound=...")
        self._constraints: object = [constraints]

    def __typing_subst__(self, arg: object) -> object:
        return _typing()._typevar_subst(self, arg)


class _ParamSpecPart(_Final):
    __slots__ = ("__weakref__", "_origin")
    __origin__ = _read_only("_origin")

    def __init__(self, origin: object) -> None:
        self._origin = origin

    def __repr__(self) -> str:
        owner = self._origin.__name__ if type(self._origin) is ParamSpec else repr(self._origin)
        return f"{owner}.{type(self).__name__.removeprefix('ParamSpec').lower()}"

    def __eq__(self, other: "Any") -> bool:
        return self._origin == other._origin if type(other) is type(self) else NotImplemented

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return type(self), (self._origin,)

    def __mro_entries__(self, bases: object) -> None:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class ParamSpecArgs(_ParamSpecPart):
    """What P.args gives, to annotate *args.

    >>> ParamSpec("P").args
    P.args
    """

    __module__ = "typing"
    __slots__ = ()


class ParamSpecKwargs(_ParamSpecPart):
    """What P.kwargs gives, to annotate **kwargs.

    >>> ParamSpec("P").kwargs
    P.kwargs
    """

    __module__ = "typing"
    __slots__ = ()


class ParamSpec(_Variant):
    """A variable that stands for the parameters of a callable.

    >>> P = ParamSpec("P")
    >>> P.args.__origin__ is P
    True
    """

    __module__ = "typing"
    __slots__ = ()
    args = property(ParamSpecArgs)
    kwargs = property(ParamSpecKwargs)

    def __init__(
        self,
        name: str,
        *,
        bound: object = None,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._set_up(name, bound, covariant, contravariant, infer_variance)

    def __typing_subst__(self, arg: object) -> object:
        return _typing()._paramspec_subst(self, arg)

    def __typing_prepare_subst__(self, alias: object, args: object) -> object:
        return _typing()._paramspec_prepare_subst(self, alias, args)


class TypeVarTuple(_Variable):
    """A variable that stands for any number of types."""

    __module__ = "typing"
    __slots__ = ()

    def __init__(self, name: str) -> None:
        self._set_name(name)
        self.__module__ = sys._getframemodulename(1)  # type: ignore[assignment]

    def __iter__(self) -> "Iterator[object]":
        return iter([_typing().Unpack[self]])

    def __typing_subst__(self, arg: object) -> object:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: object, args: object) -> object:
        return _typing()._typevartuple_prepare_subst(self, alias, args)


def _unpacked(parameters: "tuple[Any, ...]") -> tuple[object, ...]:
    return tuple(next(iter(each)) if type(each) is TypeVarTuple else each for each in parameters)


class TypeAliasType(_Named):
    """What a type statement creates. Its value is computed when it is first asked for."""

    __module__ = "typing"
    __slots__ = ("_module", "_name", "_type_params", "_value")
    __value__ = _lazy("_value")
    __type_params__ = property(lambda self: self._type_params)
    __parameters__ = property(lambda self: _unpacked(self._type_params))

    def __init__(self, name: str, value: object, *, type_params: tuple[object, ...] = ()) -> None:
        self._set_name(name)
        if not isinstance(type_params, tuple):
            raise TypeError("type_params must be a tuple")
        self._value: object = [value]
        self._type_params = type_params
        self._module = sys._getframemodulename(1)

    def __getattribute__(self, name: str) -> "Any":
        return object.__getattribute__(self, "_module" if name == "__module__" else name)

    def __getitem__(self, item: object) -> object:
        if not self._type_params:
            raise TypeError("Only generic type aliases are subscriptable")
        return type(list[int])(self, item)  # type: ignore[misc]

    def __or__(self, other: object) -> object:
        return union(self, other)

    def __ror__(self, other: object) -> object:
        return union(other, self)


class Generic:
    """The base of generic classes: class Box(Generic[T])."""

    __module__ = "typing"
    __slots__ = ()

    def __class_getitem__(cls, params: object) -> object:
        return _typing()._generic_class_getitem(cls, params)

    def __init_subclass__(cls, *args: object, **kwargs: object) -> None:
        _typing()._generic_init_subclass(cls, *args, **kwargs)


for _class in TypeVar, ParamSpec, ParamSpecArgs, ParamSpecKwargs, TypeVarTuple, TypeAliasType:
    freeze_class(_class)


# The interpreter calls the rest for the instructions of the same names.


def _implicit(variable: "Any") -> "Any":
    del variable.__module__
    return variable


def _intrinsic_typevar(name: str) -> "Any":
    return _implicit(TypeVar(name, infer_variance=True))


def _intrinsic_paramspec(name: str) -> object:
    return _implicit(ParamSpec(name, infer_variance=True))


def _intrinsic_typevartuple(name: str) -> object:
    return _implicit(TypeVarTuple(name))


def _intrinsic_typevar_with_bound(name: str, evaluate: "Callable[[], object]") -> object:
    variable = _intrinsic_typevar(name)
    variable._bound = evaluate
    return variable


def _intrinsic_typevar_with_constraints(name: str, evaluate: "Callable[[], object]") -> object:
    variable = _intrinsic_typevar(name)
    variable._constraints = evaluate
    return variable


def _intrinsic_subscript_generic(parameters: tuple[object, ...]) -> object:
    return _typing()._GenericAlias(Generic, _unpacked(parameters))


def _intrinsic_typealias(parts: "tuple[str, tuple[object, ...] | None, Callable[[], object]]") -> object:
    name, parameters, evaluate = parts
    alias = TypeAliasType(name, None, type_params=parameters or ())
    alias._value, alias._module = evaluate, evaluate.__module__
    return alias
