"""C's data types. There is no C to call: function pointers lead only to Python functions."""

import _c_scalars as scalars
import _thread
import sys
from _addresses import Handle, expose, follow, object_at, tail, view
from _native import buffer_address
from _operator import index
from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "1.1.0"
RTLD_LOCAL, RTLD_GLOBAL = 0, 256
FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
SIZEOF_TIME_T = 8
CTYPES_MAX_ARGCOUNT = 1024

_pointer_type_cache: "dict[Any, Any]" = {}
_array_types: "dict[tuple[int, int], ref[Any]]" = {}
_this_thread = _thread._local()


class ArgumentError(Exception):
    __module__ = "ctypes"


class _Layout:
    """What a concrete type's instances are like. `code` is that of a simple type."""

    def __init__(self, size: int, alignment: int, code: str = "", order: "scalars.Order" = "little") -> None:
        self.size, self.alignment, self.code, self.order = size, alignment, code, order
        self.has_pointers = code in ("z", "Z", "P", "O")
        self.names: list[str] = []
        self.is_final = False


def _layout(kind: "Any", problem: str = "abstract class") -> _Layout:
    """Return the layout of a type, which may not change after this."""
    layout = getattr(kind, "_b_layout_", None)
    if not isinstance(kind, _DataType) or layout is None:
        raise TypeError(problem)
    layout.is_final = True
    return layout


def _place(kind: "Any", memory: memoryview, offset: int, base: "Any" = None, kept: "Any" = None) -> "Any":
    """Make an instance on bytes that exist."""
    size = _layout(kind).size
    self = object.__new__(kind)
    self._b_memory_, self._b_view_, self._b_base_ = memory, memory[offset : offset + size], base
    self._b_kept_ = {} if kept is None else kept
    self._b_needsfree_ = 0
    return self


def _read(kind: "Any", owner: "Any", memory: memoryview, offset: int) -> "Any":
    """Return an item or a field. Those of the fundamental types become Python values."""
    if kind.__base__ is _SimpleCData:
        layout = kind._b_layout_
        return scalars.load(layout.code, memory[offset : offset + layout.size], layout.order)
    return _place(kind, memory, offset, owner, owner._b_kept_)


def _write(kind: "Any", owner: "Any", target: memoryview, value: "Any") -> None:
    layout = kind._b_layout_
    if not isinstance(value, _CData) and layout.code:
        kept = scalars.store(layout.code, target, layout.order, value)
    elif isinstance(value, kind):
        target[:], kept = value._b_view_[: layout.size], value._b_kept_ or None
    elif isinstance(value, tuple):
        try:
            value = kind(*value)
        except Exception as error:
            raise RuntimeError(f"({kind.__name__}) {type(error).__name__}: {error}") from None
        return _write(kind, owner, target, value)
    elif issubclass(kind, _Pointer) and (value is None or isinstance(value, Array) and value._type_ is kind._type_):
        scalars.store("P", target, "little", value if value is None else addressof(value))
        kept = value
    elif isinstance(value, _CData):
        raise TypeError(f"incompatible types, {type(value).__name__} instance instead of {kind.__name__} instance")
    else:
        raise TypeError(f"expected {kind.__name__} instance, got {type(value).__name__}")
    if kept is not None:
        owner._b_kept_[buffer_address(target)] = kept


def _source_bytes(kind: "Any", source: "Any", offset: int) -> memoryview:
    size, memory = _layout(kind).size, memoryview(source)
    if not memory.c_contiguous:
        raise TypeError("underlying buffer is not C contiguous")
    if offset < 0:
        raise ValueError("offset cannot be negative")
    if size > memory.nbytes - offset:
        raise ValueError(f"Buffer size too small ({memory.nbytes} instead of at least {size + offset} bytes)")
    return memory.cast("B")


class _DataType(type):
    def __mul__(cls, length: int) -> "Any":
        key = (id(cls), length := index(length))
        if length < 0:
            raise ValueError(f"Array length must be >= 0, not {length}")
        if (weak := _array_types.get(key)) is None or (kind := weak()) is None:
            namespace = {"_type_": cls, "_length_": length, "__module__": sys._getframe(1).f_globals.get("__name__")}
            kind = PyCArrayType(f"{cls.__name__}_Array_{length}", (Array,), namespace)
            _array_types[key] = ref(kind, lambda _: _array_types.pop(key, None))
        return kind

    __rmul__ = __mul__

    def from_buffer(cls, source: "Any", offset: int = 0, /) -> "Any":
        """Return an instance that shares a writable buffer."""
        if memoryview(source).readonly:
            raise TypeError("underlying buffer is not writable")
        return _place(cls, _source_bytes(cls, source, offset), offset, kept={0: source})

    def from_buffer_copy(cls, source: "Any", offset: int = 0, /) -> "Any":
        """Return an instance with a copy of a buffer's bytes."""
        self = _CData.__new__(cls)  # type: ignore[arg-type]
        self._b_view_[:] = _source_bytes(cls, source, offset)[offset : offset + sizeof(self)]
        return self

    def from_address(cls, address: int, /) -> "Any":
        """Return an instance on the memory at an address."""
        return _place(cls, *follow(address, _layout(cls).size))

    def in_dll(cls, library: "Any", name: str, /) -> "Any":
        """Return a variable of a shared library."""
        raise ValueError(f"undefined symbol: {name}")

    def from_param(cls: "Any", value: "Any", /) -> "Any":
        """Convert an argument of a function."""
        code = _layout(cls).code
        if code == "O":
            return cls(value)
        if isinstance(value, cls):
            return value
        if code in ("z", "Z", "P") or issubclass(cls, _Pointer):
            if issubclass(cls, _Pointer) and isinstance(value, cls._type_):
                return byref(value)
            if isinstance(value, CArgObject) and not code and not isinstance(value._obj, cls._type_):
                raise TypeError(f"expected {cls.__name__} instance instead of pointer to {type(value._obj).__name__}")
            if value is None or isinstance(value, CArgObject | Array | _Pointer | CFuncPtr):
                return value
            if code == "P" and isinstance(value, _SimpleCData) and value._type_ in "zZ":
                return value
            if code == "P" and isinstance(value, bytes | str):
                address, text = scalars.address_of("z" if isinstance(value, bytes) else "Z", value)
                return CArgObject(text, address)
        if hasattr(value, "_as_parameter_"):
            return cls.from_param(value._as_parameter_)
        if not code:
            raise TypeError(f"expected {cls.__name__} instance instead of {type(value).__name__}")
        try:
            return cls(value)
        except TypeError:
            if code not in "zZP":
                raise
            wanted = f"{cls.__module__}.{cls.__name__}"
            raise TypeError(f"{type(value).__name__!r} object cannot be interpreted as {wanted}") from None


class _CData:
    __slots__ = ("_b_memory_", "_b_view_", "_b_base_", "_b_kept_", "_b_needsfree_")
    _b_layout_: "Any" = None
    # The whole block, and this object's part of it.
    _b_memory_: memoryview
    _b_view_: memoryview
    # What the block's pointers lead to, by the address of each pointer.
    _b_kept_: "dict[int, Any]"

    def __new__(cls, *args: "Any", **fields: "Any") -> "Any":
        self = _place(cls, memoryview(bytearray(_layout(cls).size)), 0)
        self._b_needsfree_ = 1
        return self

    @property
    def _objects(self) -> "Any":
        return self._b_kept_ or None

    def __buffer__(self, flags: int) -> memoryview:
        kind: Any = type(self)
        shape = []
        while issubclass(kind, Array):
            shape.append(kind._length_)
            kind = kind._type_
        layout = kind._b_layout_
        if layout.code in ("", *"guzZO") or layout.order == "big" or 0 in shape or sizeof(self) != sizeof(type(self)):
            return self._b_view_[:]
        return self._b_view_.cast(layout.code, shape)

    def __hash__(self) -> int:
        raise TypeError("unhashable type")

    def __reduce__(self) -> "Any":
        if self._b_layout_.has_pointers:
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        return _unpickle, (type(self), (getattr(self, "__dict__", {}), bytes(self._b_view_)))

    def __setstate__(self, attributes: "dict[str, Any]", data: bytes) -> None:
        size = min(len(data), sizeof(self))
        self._b_view_[:size] = data[:size]
        self.__dict__.update(attributes)

    def __ctypes_from_outparam__(self) -> "Any":
        return self


def _refuse_deletion(*_: object) -> None:
    raise TypeError("can't delete attribute")


def _unpickle(kind: "Any", state: "Any") -> "Any":
    self = kind.__new__(kind)
    self.__setstate__(*state)
    return self


class PyCSimpleType(_DataType):
    def __init__(cls: "Any", name: str, bases: "Any", namespace: "Any", **options: "Any") -> None:
        if bases == (_CData,) or "_b_layout_" in namespace:
            return
        if not hasattr(cls, "_type_"):
            raise AttributeError("class must define a '_type_' attribute")
        if not isinstance(code := cls._type_, str):
            raise TypeError("class must define a '_type_' string attribute")
        if len(code) != 1:
            raise ValueError("class must define a '_type_' attribute which must be a string of length 1")
        if not (size := scalars.SIZES.get(code)):
            raise AttributeError(
                f"class must define a '_type_' attribute which must be one of {''.join(scalars.SIZES)!r}."
            )
        cls._b_layout_ = _Layout(size, size, code)
        if code in "hHiIlLqQfd" and type(cls) is PyCSimpleType:
            swapped: Any = PyCSimpleType(
                f"{name}_be", bases, {**namespace, "_b_layout_": _Layout(size, size, code, "big")}
            )
            cls.__ctype_le__ = swapped.__ctype_le__ = cls
            cls.__ctype_be__ = swapped.__ctype_be__ = swapped


class _SimpleCData(_CData, metaclass=PyCSimpleType):
    _type_: str

    def __init__(self, *value: "Any") -> None:
        if value:
            (self.value,) = value

    @property
    def value(self) -> "Any":
        layout = self._b_layout_
        return scalars.load(layout.code, self._b_view_[: layout.size], layout.order)

    @value.setter
    def value(self, value: "Any") -> None:
        layout = self._b_layout_
        if (kept := scalars.store(layout.code, self._b_view_[: layout.size], layout.order, value)) is not None:
            self._b_kept_[buffer_address(self._b_view_)] = kept

    @value.deleter
    def value(self) -> None:
        _refuse_deletion(self)

    def __bool__(self) -> bool:
        return any(self._b_view_)

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"{name}({self.value!r})" if type(self).__base__ is _SimpleCData else f"<{name} object at {id(self):#x}>"


def _joined(kind: "Any", items: "list[Any]") -> "Any":
    """Return a slice, which for characters is text."""
    code = kind._b_layout_.code if kind.__base__ is _SimpleCData else ""
    return b"".join(items) if code == "c" else "".join(items) if code == "u" else items


def _text(self: "Any") -> "bytes | str":
    return (scalars.narrow_text if self._type_._type_ == "c" else scalars.wide_text)(self._b_view_)


def _set_raw(self: "Any", data: "Any", problem: str = "byte string too long") -> None:
    if len(data := memoryview(data).cast("B")) > len(self._b_view_):
        raise ValueError(problem)
    self._b_view_[: len(data)] = data


def _set_text(self: "Any", text: "Any") -> None:
    is_wide = self._type_._type_ == "u"
    if not isinstance(text, str if is_wide else bytes):
        raise TypeError(
            f"{'unicode string' if is_wide else 'bytes'} expected instead of {type(text).__name__} instance"
        )
    data = scalars.to_wide(text) if isinstance(text, str) else text
    data += bytes(sizeof(self._type_) * (len(data) < sizeof(self)))
    _set_raw(self, data, "string too long" if is_wide else "byte string too long")


class PyCArrayType(_DataType):
    def __init__(cls: "Any", name: str, bases: "Any", namespace: "Any", **options: "Any") -> None:
        if bases == (_CData,):
            return
        for needed in ("_length_", "_type_"):
            if not hasattr(cls, needed):
                raise AttributeError(f"class must define a '{needed}' attribute")
        if not isinstance(cls._length_, int):
            raise TypeError("The '_length_' attribute must be an integer")
        if cls._length_ < 0:
            raise ValueError("The '_length_' attribute must not be negative")
        item = _layout(cls._type_, "_type_ must have storage info")
        if max(item.size, 1) * cls._length_ > sys.maxsize:
            raise OverflowError("array too large")
        cls._b_layout_ = _Layout(item.size * cls._length_, item.alignment)
        cls._b_layout_.has_pointers = item.has_pointers
        if item.code in ("c", "u"):
            cls.value = property(_text, _set_text, _refuse_deletion)
        if item.code == "c":
            cls.raw = property(lambda self: bytes(self._b_view_), _set_raw)


class Array(_CData, metaclass=PyCArrayType):
    _type_: "Any"
    _length_: int
    __class_getitem__: "Any" = classmethod(type(list[int]))  # type: ignore[arg-type]

    def __init__(self, *items: "Any") -> None:
        for place, item in enumerate(items):
            self[place] = item

    def __len__(self) -> int:
        return self._length_

    def _b_offset_(self, key: "Any") -> int:
        if not hasattr(key, "__index__"):
            raise TypeError("indices must be integers")
        if not -self._length_ <= (place := index(key)) < self._length_:
            raise IndexError("invalid index")
        return place % self._length_ * sizeof(self._type_)

    def __getitem__(self, key: "Any") -> "Any":
        if isinstance(key, slice):
            return _joined(self._type_, [self[place] for place in range(self._length_)[key]])
        return _read(self._type_, self, self._b_memory_, _start(self) + self._b_offset_(key))

    def __setitem__(self, key: "Any", value: "Any") -> None:
        if not isinstance(key, slice):
            offset = self._b_offset_(key)
            return _write(self._type_, self, self._b_view_[offset : offset + sizeof(self._type_)], value)
        if len(places := range(self._length_)[key]) != len(value):
            raise ValueError("Can only assign sequence of same size")
        for source, place in enumerate(places):
            self[place] = value[source]

    def __delitem__(self, key: "Any") -> None:
        raise TypeError("Array does not support item deletion")


def _start(self: _CData) -> int:
    return buffer_address(self._b_view_) - buffer_address(self._b_memory_) if self._b_view_ else 0


class CField:
    """A field of a structure or a union. A bit field has a width, and a shift within its unit."""

    def __init__(self, kind: "Any", offset: int, width: int = 0, shift: int = 0) -> None:
        self._kind, self.offset, self._width, self._shift = kind, offset, width, shift
        self.size = width << 16 | shift if width else sizeof(kind)
        self._is_text = issubclass(kind, Array) and kind._type_._b_layout_.code in ("c", "u")

    def __get__(self, owner: "Any", owner_kind: "Any" = None) -> "Any":
        if owner is None:
            return self
        value = _read(self._kind, owner, owner._b_memory_, _start(owner) + self.offset)
        if self._width and (code := self._kind._type_) != "?":
            bits = getattr(value, "value", value) >> self._shift & (1 << self._width) - 1
            return bits - (bits >> self._width - 1 << self._width) * (code in scalars.SIGNED)
        return _text(value) if self._is_text else value

    def __set__(self, owner: "Any", value: "Any") -> None:
        layout = self._kind._b_layout_
        target = owner._b_view_[self.offset : self.offset + layout.size]
        if self._width and layout.code != "?":
            mask = (1 << self._width) - 1 << self._shift
            value = int.from_bytes(target, layout.order) & ~mask | index(value) << self._shift & mask
        if not self._is_text or isinstance(value, _CData):
            return _write(self._kind, owner, target, value)
        if isinstance(value, bytes | str) and len(value) > (room := self._kind._length_):
            raise ValueError(
                f"{'bytes' if isinstance(value, bytes) else 'string'} too long ({len(value)}, maximum length {room})"
            )
        _set_text(_place(self._kind, target, 0), value.partition(b"\0")[0] if isinstance(value, bytes) else value)

    __delete__ = _refuse_deletion

    def __repr__(self) -> str:
        extent = f":{self._shift}, bits={self._width}" if self._width else f", size={self.size}"
        return f"<Field type={self._kind.__name__}, ofs={self.offset}{extent}>"


def _checked_field(entry: "Any", number: int) -> "tuple[str, Any, _Layout, int]":
    if not isinstance(entry, tuple) or len(entry) not in (2, 3) or not isinstance(entry[0], str):
        raise TypeError("'_fields_' must be a sequence of (name, C type) pairs")
    name, kind, *width = entry
    item = _layout(kind, f"second item in _fields_ tuple (index {number}) must be a C type")
    if width and item.code not in (*scalars.INTEGERS, "?"):
        raise TypeError(f"bit fields not allowed for type {kind.__name__}")
    if width and not 0 < width[0] <= 8 * item.size:
        raise ValueError(f"number of bits invalid for bit field {name!r}")
    return name, kind, item, sum(width)


class _RecordType(_DataType):
    def __init__(cls: "Any", name: str, bases: "Any", namespace: "Any", **options: "Any") -> None:
        if bases == (_CData,) or "_abstract_" in namespace:
            return
        parent = _layout(cls) if cls._b_layout_ else _Layout(0, 1)
        cls._b_layout_ = layout = _Layout(parent.size, parent.alignment)
        layout.names, layout.has_pointers = parent.names[:], parent.has_pointers
        if "_fields_" in namespace:
            cls._fields_ = namespace["_fields_"]

    def __setattr__(cls, name: str, value: "Any") -> None:
        if name == "_fields_":
            _lay_out(cls, value)
        super().__setattr__(name, value)


def _lay_out(cls: "Any", entries: "Any") -> None:
    layout, packing = cls._b_layout_, getattr(cls, "_pack_", 0)
    if not isinstance(packing, int) or packing < 0:
        raise ValueError("_pack_ must be a non-negative integer")
    if layout is None or layout.is_final:
        raise AttributeError("_fields_ is final")
    fields = [_checked_field(entry, number) for number, entry in enumerate(entries)]
    if layout.is_final:
        raise AttributeError("Structure or union cannot contain itself")
    end = 8 * layout.size
    for name, kind, item, width in fields:
        alignment, unit = min(item.alignment, packing or item.alignment), 8 * item.size
        start = 0 if isinstance(cls, UnionType) else end
        if not width or start % (8 * alignment) + width > unit:
            start += -start % (8 * alignment)
        shift = start % (8 * alignment)
        offset, end = (start - shift) // 8, start + (width or unit)
        setattr(
            cls, name, CField(kind, offset, width, unit - shift - width if hasattr(cls, "_swappedbytes_") else shift)
        )
        layout.size, layout.alignment = max(layout.size, offset + item.size), max(layout.alignment, alignment)
        layout.has_pointers |= item.has_pointers
        layout.names.append(name)
    layout.size += -layout.size % layout.alignment
    layout.is_final = True
    for name in getattr(cls, "_anonymous_", ()):
        _lift_fields(cls, getattr(cls, name), 0)


def _lift_fields(cls: "Any", outer: CField, offset: int) -> None:
    """Make the fields of an anonymous member fields of the record too."""
    for name in outer._kind._b_layout_.names:
        inner = getattr(outer._kind, name)
        if name in getattr(outer._kind, "_anonymous_", ()):
            _lift_fields(cls, inner, offset + outer.offset)
        else:
            setattr(cls, name, CField(inner._kind, offset + outer.offset + inner.offset, inner._width, inner._shift))


def _fill_record(self: "Any", /, *values: "Any", **fields: "Any") -> None:
    names = self._b_layout_.names
    if len(values) > len(names):
        raise TypeError("too many initializers")
    for name, value in zip(names, values):
        if name in fields:
            raise TypeError(f"duplicate values for field {name!r}")
        setattr(self, name, value)
    for name, value in fields.items():
        setattr(self, name, value)


class PyCStructType(_RecordType):
    pass


class UnionType(_RecordType):
    pass


class Structure(_CData, metaclass=PyCStructType):
    __slots__ = ()
    __init__ = _fill_record


class Union(_CData, metaclass=UnionType):
    __slots__ = ()
    __init__ = _fill_record


class PyCPointerType(_DataType):
    def __init__(cls: "Any", name: str, bases: "Any", namespace: "Any", **options: "Any") -> None:
        if bases != (_CData,):
            cls._b_layout_ = _Layout(8, 8)
            cls._b_layout_.has_pointers = True
            if "_type_" in namespace:
                cls.set_type(cls._type_)

    def set_type(cls: "Any", kind: "Any") -> None:
        if getattr(kind, "_b_layout_", None) is None:
            raise TypeError("_type_ must have storage info" if isinstance(kind, type) else "_type_ must be a type")
        cls._type_ = kind


def _target(value: "Any") -> int:
    """Return the address that a pointer, or something that passes for one, leads to."""
    if isinstance(value, CArgObject):
        return value._address
    if isinstance(value, Array):
        return addressof(value)
    return 0 if value is None else int.from_bytes(value._b_view_, "little")


def _point(pointer: _CData, address: int, kept: object) -> None:
    pointer._b_view_[:] = address.to_bytes(8, "little")
    pointer._b_kept_[buffer_address(pointer._b_view_)] = kept


class _Pointer(_CData, metaclass=PyCPointerType):
    _type_: "Any"

    def __init__(self, *target: "Any") -> None:
        if not hasattr(self, "_type_"):
            raise TypeError("Cannot create instance: has no _type_")
        if target:
            (self.contents,) = target

    @property
    def contents(self) -> "Any":
        return _place(self._type_, *follow(_target(self), sizeof(self._type_)), self, self._b_kept_)

    @contents.setter
    def contents(self, target: "Any") -> None:
        if not isinstance(target, self._type_):
            raise TypeError(f"expected {self._type_.__name__} instead of {type(target).__name__}")
        _point(self, addressof(target), target)

    def _b_item_(self, place: int) -> tuple[memoryview, int]:
        size = sizeof(self._type_)
        return follow(_target(self) and _target(self) + index(place) * size, size)

    def __getitem__(self, key: "Any") -> "Any":
        if not isinstance(key, slice):
            return _read(self._type_, self, *self._b_item_(key))
        if key.stop is None:
            raise ValueError("slice stop is required")
        if key.start is None and (key.step or 1) < 0:
            raise ValueError("slice start is required for step < 0")
        return _joined(
            self._type_, [self[place] for place in range(key.start or 0, key.stop, 1 if key.step is None else key.step)]
        )

    def __setitem__(self, key: int, value: "Any") -> None:
        memory, offset = self._b_item_(key)
        _write(self._type_, self, memory[offset : offset + sizeof(self._type_)], value)

    def __bool__(self) -> bool:
        return any(self._b_view_)


class CArgObject:
    """An address, as `byref` gives it."""

    def __init__(self, target: object, address: int) -> None:
        self._obj, self._address = target, address

    def __repr__(self) -> str:
        return f"<cparam 'P' ({self._address:#x})>"


class PyCFuncPtrType(PyCPointerType):
    pass


def _passed(kind: "Any", value: "Any") -> "Any":
    """Return what a function receives for a converted argument."""
    if not isinstance(value, kind):
        target, value = value, kind()
        _point(value, _target(target), target)
    return _read(kind, value, value._b_memory_, _start(value))


class CFuncPtr(_CData, metaclass=PyCFuncPtrType):
    errcheck: "Any" = None

    def __init__(self, target: "Any" = 0, parameter_flags: "Any" = None, /) -> None:
        self.argtypes, self.restype = getattr(self, "_argtypes_", ()), getattr(self, "_restype_", None)
        if callable(target) and self.restype is not None and not isinstance(self.restype, PyCSimpleType):
            raise TypeError("invalid result type for callback function")
        if isinstance(target, tuple):
            raise AttributeError(f"undefined symbol: {target[0]}")
        if isinstance(target, int):
            _point(self, target, None)
        elif callable(target):
            _point(self, id(target), Handle(target))
        else:
            raise TypeError("argument must be callable or integer function address")

    def __bool__(self) -> bool:
        return any(self._b_view_)

    def __call__(self, *args: "Any") -> "Any":
        kinds = getattr(self, "argtypes", getattr(self, "_argtypes_", ()))
        if len(args) < len(kinds):
            raise TypeError(
                f"this function takes at least {len(kinds)} argument{'s' * (len(kinds) != 1)} ({len(args)} given)"
            )
        converted = []
        for number, (kind, value) in enumerate(zip(kinds, args), 1):
            try:
                converted.append(kind.from_param(value))
            except Exception as error:
                raise ArgumentError(f"argument {number}: {type(error).__name__}: {error}") from None
        result = object_at(_target(self))(*map(_passed, kinds, converted))
        kind = getattr(self, "restype", getattr(self, "_restype_", None))
        if kind is None:
            result = None
        elif _layout(kind).code != "O":
            result = _passed(kind, kind.from_param(result))
        return result if self.errcheck is None else self.errcheck(result, self, args)


def POINTER(kind: "Any", /) -> "Any":
    """Return the type of pointers to a type, or an incomplete one with this name."""
    if kind not in _pointer_type_cache:
        if isinstance(kind, str):
            incomplete = PyCPointerType(f"LP_{kind}", (_Pointer,), {})
            return _pointer_type_cache.setdefault(id(incomplete), incomplete)
        if not isinstance(kind, type):
            raise TypeError("must be a ctypes type")
        namespace = {"_type_": kind, "__module__": sys._getframe(1).f_globals.get("__name__")}
        _pointer_type_cache[kind] = PyCPointerType(f"LP_{kind.__name__}", (_Pointer,), namespace)
    return _pointer_type_cache[kind]


def pointer(target: _CData, /) -> "Any":
    """Return a pointer to an instance."""
    return POINTER(type(target))(target)


def sizeof(thing: "Any", /) -> int:
    """Return the size in bytes of a type or an instance."""
    if getattr(thing, "_b_layout_", None) is None:
        raise TypeError("this type has no size")
    return len(thing._b_view_) if isinstance(thing, _CData) else thing._b_layout_.size


def alignment(thing: "Any", /) -> int:
    """Return the alignment of a type or an instance."""
    if getattr(thing, "_b_layout_", None) is None:
        raise TypeError("no alignment info")
    return thing._b_layout_.alignment


def addressof(instance: _CData, /) -> int:
    """Return the address of an instance."""
    if not isinstance(instance, _CData):
        raise TypeError(f"addressof() argument must be a ctypes instance, not {type(instance).__name__!r}")
    return expose(instance._b_memory_) + _start(instance)


def byref(instance: _CData, offset: int = 0, /) -> CArgObject:
    """Return a light pointer to an instance, to pass to a function."""
    if not isinstance(instance, _CData):
        raise TypeError(f"byref() argument must be a ctypes instance, not {type(instance).__name__!r}")
    return CArgObject(instance, addressof(instance) + offset)


def resize(instance: "Any", size: int, /) -> None:
    """Give an instance more memory than its type needs."""
    if size < sizeof(type(instance)):
        raise ValueError(f"minimum size is {sizeof(type(instance))}")
    if not instance._b_needsfree_:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    instance._b_memory_ = instance._b_view_ = memoryview(bytearray(instance._b_view_[:size]).ljust(size, b"\0"))


def dlopen(name: "str | None", mode: int = RTLD_LOCAL, /) -> int:
    """Open the program itself, which exports nothing. No other library can be loaded."""
    if name is not None:
        raise OSError(f"{name}: apython is a static program, and cannot load shared libraries")
    return id(sys)


def get_errno() -> int:
    """Return ctypes's copy of errno."""
    return getattr(_this_thread, "errno", 0)


def set_errno(number: int, /) -> int:
    """Set ctypes's copy of errno, and return the old value."""
    old, _this_thread.errno = get_errno(), index(number)
    return old


def _memmove(target: int, source: int, size: int) -> int:
    view(target, size)[:] = view(source, size)
    return target


def _memset(target: int, byte: int, size: int) -> int:
    room = view(target, size)
    room[:] = bytes([byte & 255]) * size
    return target


def _string_at(address: int, size: int) -> bytes:
    if size < -1:
        raise SystemError("Negative size passed to PyBytes_FromStringAndSize")
    return scalars.narrow_text(tail(address)) if size == -1 else bytes(view(address, size))


def _wstring_at(address: int, size: int) -> str:
    return scalars.wide_text(tail(address)) if size < 0 else scalars.from_wide(view(address, 4 * size))


def _cast(address: "int | None", source: object, kind: "Any") -> "Any":
    if not isinstance(kind, PyCPointerType) and not (isinstance(kind, PyCSimpleType) and _layout(kind).has_pointers):
        raise TypeError(
            f"cast() argument 2 must be a pointer type, not {getattr(kind, '__name__', type(kind).__name__)}"
        )
    result = kind()
    if isinstance(source, bytes | str):
        address, source = scalars.address_of("z" if isinstance(source, bytes) else "Z", source)
    _point(result, address or 0, source)
    return result


_built_ins = [*map(Handle, (_memmove, _memset, _string_at, _wstring_at, _cast))]
_memmove_addr, _memset_addr, _string_at_addr, _wstring_at_addr, _cast_addr = (held.address for held in _built_ins)
