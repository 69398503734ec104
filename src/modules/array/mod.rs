//! `array`: sequences of numbers of one C type.

mod methods;
mod pickling;

use crate::object::buffer::{ByteStore, Geometry};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::bytearray::BYTEARRAY;
use crate::types::iterators::reduce_iterator;
use crate::types::memoryview::EXPORTER;
use crate::types::scalar::{Kind, Scalar};
use crate::types::sequence::{self, GENERIC, Items};
use crate::types::slice::{Span, Subscript, wrap_index};

pub static DEF: ModuleDef = ModuleDef {
    name: "array",
    doc: "Compact sequences of numbers of one C type.",
    functions: &[pickling::FUNCTIONS],
    types: &[&ARRAY],
    init: |vm, module| {
        module.add(vm, "ArrayType", &ARRAY)?;
        module.add(vm, "typecodes", TYPE_CODES)?;
        let abstract_class = vm.import_attribute("_collections_abc", "MutableSequence")?;
        vm.call_method(&abstract_class, name!("register"), &[ARRAY.to_value()]).map(drop)
    },
};

const TYPE_CODES: &str = "bBuhHiIlLqQfd";

payload! {
    pub struct Array(ArrayData) of ARRAY { pub store: ByteStore, pub scalar: Plain<Scalar> }
}

payload! {
    struct ArrayIterator(ArrayIteratorData) of ARRAY_ITERATOR { array: Field<Option<Ref<Array>>>, index: Cell<usize> }
}

native_type! {
    /// A mutable sequence of numbers or characters, all stored as the C type that the type code names.
    pub static ARRAY: Array = "array.array" {
        flags: BASE | WEAKREF | SEQUENCE | UNHASHABLE,
        members: [Array::METHODS, Array::PICKLING, EXPORTER, GENERIC],
        slots: {
            compare: Array::compare,
            iter: |this: &Array, vm| ArrayIterator::alloc(vm, ArrayIteratorData { array: Some(this.to_ref()).into(), index: Cell::new(0) }),
            len: |this: &Array, _| this.size(),
            getitem: Array::get_item,
            setitem: Array::set_item,
            contains: Array::has,
            buffer: Array::lend,
            repr: Array::repr,
            concat: Array::concat,
            repeat: |this: &Array, vm, times| this.__copy__(vm)?.repeat(vm, times),
            inplace_concat: Array::concat_in_place,
            inplace_repeat: Array::repeat,
        }
    }
    static ARRAY_ITERATOR: ArrayIterator = "array.arrayiterator" {
        members: [ArrayIterator::METHODS],
        slots: { iter: self_iter, next: ArrayIterator::next },
    }
}

impl Items for Array {
    #[inline]
    fn size(&self) -> usize {
        self.store.len() >> self.scalar.size.trailing_zeros()
    }

    fn at(&self, index: usize) -> Option<Value> {
        let vm = Vm::current();
        (index < self.size()).then(|| self.read(vm, index).map_err(|_| vm.clear_exception()).ok())?
    }
}

fn scalar_of(code: u32) -> Option<Scalar> {
    match u8::try_from(code).ok().filter(|code| TYPE_CODES.as_bytes().contains(code))? {
        b'u' => Some(Scalar { code: b'u', kind: Kind::Unsigned, size: 4, big_endian: false }),
        code => Scalar::native(code),
    }
}

impl Array {
    fn create(vm: &Vm, class: &Type, scalar: Scalar, bytes: &[u8]) -> PyResult<Ref<Array>> {
        let array = Array::alloc_as(vm, class, ArrayData { store: ByteStore::default(), scalar: Plain(scalar) })?;
        array.store.extend(vm, bytes).map(|()| array)
    }

    fn holds_text(&self) -> bool {
        self.scalar.code == b'u'
    }

    /// The item at a position that is in range.
    #[inline]
    fn read(&self, vm: &Vm, index: usize) -> PyResult {
        let bytes = &self.store.pin()[index * self.scalar.size()..];
        match self.holds_text().then(|| self.scalar.load(bytes)) {
            None => self.scalar.read(vm, bytes),
            Some(code @ ..=0x10FFFF) => Str::from_code_point(vm, code as u32).into_py(vm),
            Some(code) => raise!(vm, ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]"),
        }
    }

    #[inline]
    fn bits_of(&self, vm: &Vm, value: &Value) -> PyResult<u64> {
        if self.holds_text() {
            let code = value.as_character();
            return code.map(u64::from).ok_or_else(|| error!(vm, TypeError, "array item must be unicode character"));
        }
        self.scalar.bits_of(vm, value)?.map_or_else(|| self.out_of_range(vm, value), Ok)
    }

    #[cold]
    fn out_of_range(&self, vm: &Vm, value: &Value) -> PyResult<u64> {
        let is_negative = vm.to_clamped_index(value)? < 0;
        if self.scalar.size < 8 || self.scalar.code == b'l' {
            vm.to_bounded_int(value, i64::MIN.into(), u64::MAX.into(), "long")?;
        }
        let class = match self.scalar.code {
            b'b' => "signed char",
            b'B' => "unsigned byte integer",
            b'h' => "signed short integer",
            b'H' => "unsigned short",
            b'i' => "signed integer",
            b'I' | b'L' if is_negative => {
                return raise!(vm, OverflowError, "can't convert negative value to unsigned int");
            }
            b'Q' if is_negative => return raise!(vm, OverflowError, "can't convert negative int to unsigned"),
            b'I' => "unsigned int",
            b'l' => return raise!(vm, OverflowError, "Python int too large to convert to C long"),
            b'L' => return raise!(vm, OverflowError, "Python int too large to convert to C unsigned long"),
            _ => return raise!(vm, OverflowError, "int too big to convert"),
        };
        raise!(
            vm,
            OverflowError,
            "{class} is {}",
            if is_negative { "less than minimum" } else { "greater than maximum" }
        )
    }

    /// The store, which is about to change size unless `is_harmless`.
    #[inline]
    fn resizable(&self, vm: &Vm, is_harmless: bool) -> PyResult<&ByteStore> {
        match self.store.is_lent() && !is_harmless {
            true => raise!(vm, BufferError, "cannot resize an array that is exporting buffers"),
            false => Ok(&self.store),
        }
    }

    fn splice(&self, vm: &Vm, start: usize, len: usize, new: &[u8]) -> PyResult<()> {
        let size = self.scalar.size();
        self.resizable(vm, len * size == new.len())?.splice(vm, start * size..(start + len) * size, new)
    }

    fn add_bytes(&self, vm: &Vm, new: &[u8]) -> PyResult<()> {
        self.resizable(vm, new.is_empty())?.extend(vm, new)
    }

    fn lend(&self, _: &Vm, flags: BufferFlags) -> Buffer {
        let (buffer, code) =
            (ByteStore::lend(self, |this| &this.store), if self.holds_text() { b'w' } else { self.scalar.code });
        match flags.contains(BufferFlags::ND) {
            true => buffer.with_geometry(Geometry::flat(&[code], self.scalar.size(), self.size())),
            false => buffer,
        }
    }

    fn subscript(vm: &Vm, key: &Value) -> PyResult<Subscript> {
        Subscript::parse(vm, key)?.ok_or_else(|| error!(vm, TypeError, "array indices must be integers"))
    }

    #[inline]
    fn position(&self, vm: &Vm, index: isize, what: &str) -> PyResult<usize> {
        wrap_index(index, self.size()).ok_or_else(|| error!(vm, IndexError, "{what} index out of range"))
    }

    fn get_item(&self, vm: &Vm, key: &Value) -> PyResult {
        let span = match Array::subscript(vm, key)? {
            Subscript::Index(index) => return self.read(vm, self.position(vm, index, "array")?),
            Subscript::Slice(bounds) => bounds.clip(self.size()),
        };
        let (bytes, size) = (self.store.pin(), self.scalar.size());
        if span.step == 1 {
            return Array::create(vm, &ARRAY, *self.scalar, &bytes[span.start * size..][..span.len * size]).into_py(vm);
        }
        let slice = Array::create(vm, &ARRAY, *self.scalar, b"")?;
        span.positions().try_for_each(|position| slice.store.extend(vm, &bytes[position * size..][..size]))?;
        Ok(slice.into())
    }

    fn set_item(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        match (Array::subscript(vm, key)?, value) {
            (Subscript::Index(index), None) => self.splice(vm, self.position(vm, index, "array assignment")?, 1, b""),
            (Subscript::Index(index), Some(value)) => {
                self.position(vm, index, "array assignment")?;
                let bits = self.bits_of(vm, value)?;
                let position = self.position(vm, index, "array assignment")?;
                self.scalar.store(bits, &mut self.store.pin()[position * self.scalar.size()..]);
                Ok(())
            }
            (Subscript::Slice(bounds), _) => self.assign(vm, bounds.clip(self.size()), value),
        }
    }

    fn assign(&self, vm: &Vm, span: Span, value: Option<&Value>) -> PyResult<()> {
        let source = value
            .map(|value| self.peer(vm, value, "can only assign array (not \"", "\") to array slice"))
            .transpose()?;
        match source.filter(|source| source.size() != 0) {
            None => self.resizable(vm, span.len == 0)?.delete_span(vm, span, self.scalar.size()),
            Some(source) if source.is(self) => self.assign(vm, span, Some(&self.__copy__(vm)?.into())),
            Some(source) if span.step == 1 => self.splice(vm, span.start, span.len, &source.store.pin()),
            Some(source) if source.size() == span.len => {
                self.store.scatter(span, self.scalar.size(), &source.store.pin());
                Ok(())
            }
            Some(source) => {
                raise!(
                    vm,
                    ValueError,
                    "attempt to assign array of size {} to extended slice of size {}",
                    source.size(),
                    span.len
                )
            }
        }
    }

    /// Another array of the same kind. The error for anything else has its type between two texts.
    fn peer<'a>(&self, vm: &Vm, other: &'a Value, before: &str, after: &str) -> PyResult<&'a Array> {
        match other.downcast::<Array>() {
            Some(other) if *other.scalar == *self.scalar => Ok(other),
            Some(_) => raise!(vm, TypeError, "bad argument type for built-in operation"),
            None => raise!(vm, TypeError, "{before}{}{after}", other.type_name()),
        }
    }

    fn concat(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Array>> {
        let (other, sum) = (self.peer(vm, other, "can only append array (not \"", "\") to array")?, self.__copy__(vm)?);
        sum.add_bytes(vm, &other.store.pin()).map(|()| sum)
    }

    fn concat_in_place(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Array>> {
        if other.downcast::<Array>().is_none() {
            return raise!(vm, TypeError, "can only extend array with array (not \"{}\")", other.type_name());
        }
        self.extend(vm, other).map(|()| self.to_ref())
    }

    fn repeat(&self, vm: &Vm, times: isize) -> PyResult<Ref<Array>> {
        self.resizable(vm, times == 1 || self.size() == 0)?.repeat(vm, times).map(|()| self.to_ref())
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        match other.downcast::<Array>() {
            None => Ok(Value::NOT_IMPLEMENTED),
            Some(other)
                if matches!(op, CompareOp::Eq | CompareOp::Ne)
                    && *self.scalar == *other.scalar
                    && self.scalar.kind != Kind::Float =>
            {
                Ok(Value::from_equality(Some(*self.store.pin() == *other.store.pin()), op))
            }
            Some(other) => sequence::compare(vm, self, other, op),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let (class, code) = (self.class().name(), char::from(self.scalar.code));
        let items = match self.size() {
            0 => return Ok(format!("{class}('{code}')")),
            _ if self.holds_text() => self.tounicode(vm).into_py(vm)?,
            _ => self.tolist(vm).into_py(vm)?,
        };
        Ok(format!("{class}('{code}', {})", vm.repr(&items)?))
    }

    fn initialize(&self, vm: &Vm, initial: &Value) -> PyResult<()> {
        let (code, other) = (char::from(self.scalar.code), initial.downcast::<Array>());
        match initial.downcast::<Str>() {
            Some(text) if self.holds_text() => self.fromunicode(vm, text),
            Some(_) => raise!(vm, TypeError, "cannot use a str to initialize an array with typecode '{code}'"),
            None if other.is_some_and(Array::holds_text) && !self.holds_text() => {
                raise!(vm, TypeError, "cannot use a unicode array to initialize an array with typecode '{code}'")
            }
            None if initial.is_a(&BYTES) || initial.is_a(&BYTEARRAY) => self.frombytes(vm, initial),
            None if other.is_some_and(|other| *other.scalar != *self.scalar) => self.extend(vm, &vm.iter(initial)?),
            None => self.extend(vm, initial),
        }
    }
}

impl ArrayIterator {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(array) = self.array.get().filter(|array| self.index.get() < array.size()) else {
            self.array.set(None);
            return Ok(None);
        };
        array.read(vm, self.index.replace(self.index.get() + 1)).map(Some)
    }
}

methods! { impl ArrayIterator as METHODS:
    /// Return how to rebuild the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        reduce_iterator(vm, Tuple::empty(), || Some((self.array.get()?.into(), self.index.get())))
    }

    /// Move to a position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, _vm: &Vm, index: isize) {
        self.index.set((index.max(0) as usize).min(self.array.get().map_or(0, |array| array.size())));
    }
}
