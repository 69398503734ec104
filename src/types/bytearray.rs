//! The `bytearray` type. What it shares with `bytes` is in `types/bytes` and `types/text`.

use crate::object::buffer::ByteStore;
use crate::object::prelude::*;
use crate::types::bytes::{content_of, to_byte, write_repr};
use crate::types::memoryview;
use crate::types::slice::{Span, Subscript, wrap_index};
use crate::types::str::{Name, StrBuilder};
use crate::types::text::{Shared, Text, fill_with, iterator, sequence};

payload! {
    pub struct ByteArray(ByteArrayData) of BYTEARRAY { pub store: ByteStore }
}

native_type! {
    /// bytearray(source) is a mutable sequence of bytes, made from integers, a length, a buffer, or a string and its encoding.
    pub static BYTEARRAY: ByteArray = "bytearray" {
        flags: BASE | MATCH_SELF | UNHASHABLE,
        members: [
            ByteArray::METHODS, memoryview::EXPORTER, Shared::BINARY, Shared::SEARCH, Shared::SPLIT, Shared::EDIT, Shared::CASE,
        ],
        slots: {
            compare: ByteArray::compare,
            iter: iterator::iterate,
            len: |this: &ByteArray, _| this.store.len(),
            getitem: sequence::item,
            setitem: ByteArray::set_item,
            contains: Text::contains,
            buffer: |this: &ByteArray, _, _| this.lend(),
            repr: ByteArray::repr,
            str: ByteArray::repr,
            rem: |vm, a: &Value, b| Shared::interpolate(vm, a.downcast::<ByteArray>().map(|a| Text::Lent(a.lend())), b),
            concat: sequence::concat,
            repeat: sequence::repeat,
            inplace_concat: ByteArray::concat_in_place,
            inplace_repeat: |this: &ByteArray, vm, times| this.store.repeat(vm, times).map(|()| this.to_ref()),
        }
    }
}

/// Editing by items of `size` bytes, which `array` shares.
impl ByteStore {
    pub fn repeat(&self, vm: &Vm, times: isize) -> PyResult<()> {
        let len = self.len();
        self.resize(vm, len.checked_mul(times.max(0) as usize).ok_or_else(|| vm.memory_error())?)?;
        if let Some((unit, copies)) = self.pin().split_at_mut_checked(len) {
            fill_with(copies, unit);
        }
        Ok(())
    }

    pub fn delete_span(&self, vm: &Vm, span: Span, size: usize) -> PyResult<()> {
        let (span, len) = (span.ascending(), self.len());
        if span.step == 1 || span.len == 0 {
            return self.splice(vm, span.start * size..(span.start + span.len) * size, b"");
        }
        self.check_resizable(vm)?;
        for index in 0..span.len {
            let end = if index + 1 < span.len { span.position(index + 1) * size } else { len };
            self.pin().copy_within((span.position(index) + 1) * size..end, (span.position(index) - index) * size);
        }
        self.resize(vm, len - span.len * size)
    }

    /// Overwrites the items of a span with as many others.
    pub fn scatter(&self, span: Span, size: usize, items: &[u8]) {
        let mut bytes = self.pin();
        match size {
            1 => span.positions().zip(items).for_each(|(position, &byte)| bytes[position] = byte),
            _ => span
                .positions()
                .zip(items.chunks(size))
                .for_each(|(at, item)| bytes[at * size..][..size].copy_from_slice(item)),
        }
    }
}

impl ByteArray {
    pub fn new(vm: &Vm, bytes: Vec<u8>) -> PyResult<Ref<ByteArray>> {
        ByteArray::alloc(vm, ByteArrayData { store: ByteStore::new(bytes) })
    }

    pub fn copy_of(vm: &Vm, bytes: &[u8]) -> PyResult<Ref<ByteArray>> {
        let mut copy = try_vec(vm, bytes.len())?;
        copy.extend_from_slice(bytes);
        ByteArray::new(vm, copy)
    }

    #[inline]
    pub fn lend(&self) -> Buffer {
        ByteStore::lend(self, |this| &this.store)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> Value {
        match vm.is_buffer(other).then(|| vm.buffer(other).map_err(|_| vm.clear_exception())) {
            Some(Ok(other)) => op.holds((*self.store.pin()).cmp(&other)).into(),
            _ => Value::NOT_IMPLEMENTED,
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        out.push_fmt(format_args!("{}(", self.class().name()));
        write_repr(&mut out, &self.store.pin(), true);
        out.push(")");
        out.finish(vm)
    }

    fn position(&self, vm: &Vm, index: isize, what: &str) -> PyResult<usize> {
        wrap_index(index, self.store.len()).ok_or_else(|| error!(vm, IndexError, "{what} index out of range"))
    }

    /// The bytes to put in a slice, which must not be a loan of this array.
    fn replacement(&self, vm: &Vm, value: &Value) -> PyResult<Buffer> {
        if value.is_a(&STR) || vm.is_index(value) || value.class().float_slot().is_some() {
            return raise!(vm, TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
        }
        let is_plain = value.is_a(&BYTES) || value.is_a(&BYTEARRAY) && !value.is_object(self);
        if is_plain {
            vm.buffer(value)
        } else {
            Ok(ByteArray::new(vm, content_of(vm, Some(value), None, None, "bytearray")?)?.lend())
        }
    }

    fn set_item(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        match (Subscript::of(vm, key, "bytearray")?, value) {
            (Subscript::Index(index), Some(value)) => {
                let byte = to_byte(vm, value)?;
                self.store.set(self.position(vm, index, "bytearray")?, byte);
                Ok(())
            }
            (Subscript::Index(index), None) => {
                self.position(vm, index, "bytearray").and_then(|at| self.store.splice(vm, at..at + 1, b""))
            }
            (Subscript::Slice(bounds), None) => self.store.delete_span(vm, bounds.clip(self.store.len()), 1),
            (Subscript::Slice(bounds), Some(value)) => {
                let new = self.replacement(vm, value)?;
                match bounds.clip(self.store.len()) {
                    span if new.is_empty() => self.store.delete_span(vm, span, 1),
                    Span { start, step: 1, len } => self.store.splice(vm, start..start + len, &new),
                    span if span.len == new.len() => {
                        self.store.scatter(span, 1, &new);
                        Ok(())
                    }
                    Span { len, .. } => {
                        raise!(
                            vm,
                            ValueError,
                            "attempt to assign bytes of size {} to extended slice of size {len}",
                            new.len()
                        )
                    }
                }
            }
        }
    }

    fn concat_in_place(&self, vm: &Vm, other: &Value) -> PyResult<Ref<ByteArray>> {
        let Ok(tail) = vm.buffer(other) else {
            return raise!(vm, TypeError, "can't concat {} to {}", other.type_name(), self.class().display_name());
        };
        self.store.extend(vm, &tail).map(|()| self.to_ref())
    }

    fn reduce(&self, vm: &Vm, protocol: i32) -> PyResult {
        let state = vm.call_method(&self.as_value(), name!("__getstate__"), &[])?;
        let args = match &*self.store.pin() {
            [] => Tuple::empty().into_py(vm),
            bytes if protocol < 3 => (vm.decode(bytes, "latin-1", None), "latin-1").into_py(vm),
            bytes => (bytes,).into_py(vm),
        };
        (self.class(), args, state).into_py(vm)
    }
}

methods! { impl ByteArray as METHODS:
    /// Create an empty array.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<ByteArray>> {
        ByteArray::alloc_as(vm, cls, ByteArrayData { store: ByteStore::default() })
    }

    /// Fill the array from integers, a length, a buffer, or a string and its encoding.
    #[signature = "($self, /, source=..., encoding=..., errors=...)"]
    fn __init__(&self, vm: &Vm, source: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult<()> {
        self.clear(vm)?;
        let content = content_of(vm, source, encoding, errors, "bytearray")?;
        if content.is_empty() { Ok(()) } else { self.store.replace(vm, content) }
    }

    /// Add a byte at the end.
    #[signature = "($self, item, /)"]
    fn append(&self, vm: &Vm, item: &Value) -> PyResult<()> {
        self.store.push(vm, to_byte(vm, item)?)
    }

    /// Add the bytes of a buffer or an iterable at the end.
    #[signature = "($self, iterable_of_ints, /)"]
    fn extend(&self, vm: &Vm, items: &Value) -> PyResult<()> {
        if items.is_object(self) {
            return self.store.repeat(vm, 2);
        }
        if vm.is_buffer(items) {
            let refuse = |_| error!(vm, TypeError, "can't set bytearray slice from {}", items.type_name());
            return self.store.extend(vm, &vm.buffer(items).map_err(refuse)?);
        }
        let Some(iterator) = vm.catch(vm.iterate(items), &exc::TypeError)? else {
            return raise!(vm, TypeError, "can't extend bytearray with {}", items.type_name());
        };
        let mut bytes = try_vec(vm, vm.length_hint(items, 0)?)?;
        for item in iterator {
            bytes.try_push(vm, to_byte(vm, &item?)?)?;
        }
        self.store.extend(vm, &bytes)
    }

    /// Put a byte before an index.
    #[signature = "($self, index, item, /)"]
    fn insert(&self, vm: &Vm, index: isize, item: &Value) -> PyResult<()> {
        let byte = to_byte(vm, item)?;
        let at = if index < 0 { self.store.len().saturating_add_signed(index) } else { index as usize };
        self.store.splice(vm, at..at, &[byte])
    }

    /// Remove and return the byte at an index, by default the last.
    #[signature = "($self, index=-1, /)"]
    fn pop(&self, vm: &Vm, index: Option<isize>) -> PyResult<Option<u8>> {
        if self.store.is_empty() {
            return raise!(vm, IndexError, "pop from empty bytearray");
        }
        let at = self.position(vm, index.unwrap_or(-1), "pop")?;
        let byte = self.store.get(at);
        self.store.splice(vm, at..at + 1, b"").map(|()| byte)
    }

    /// Remove the first byte with a value.
    #[signature = "($self, value, /)"]
    fn remove(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        let byte = to_byte(vm, value)?;
        let at = crate::rt::simd::find_byte(&self.store.pin(), byte).ok_or_else(|| error!(vm, ValueError, "value not found in bytearray"))?;
        self.store.splice(vm, at..at + 1, b"")
    }

    /// Remove all the bytes.
    #[signature = "($self, /)"]
    fn clear(&self, vm: &Vm) -> PyResult<()> {
        self.store.resize(vm, 0)
    }

    /// Return a copy.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<ByteArray>> {
        ByteArray::copy_of(vm, &self.store.pin())
    }

    /// Reverse the bytes in place.
    #[signature = "($self, /)"]
    fn reverse(&self, _vm: &Vm) {
        (*self.store.pin()).reverse();
    }

    /// Return how many bytes are allocated.
    #[signature = "($self, /)"]
    fn __alloc__(&self, _vm: &Vm) -> usize {
        self.store.capacity() + usize::from(self.store.capacity() != 0)
    }

    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        size_of::<ByteArray>() + self.store.capacity()
    }

    /// Return how to rebuild the array.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        self.reduce(vm, 2)
    }

    /// Return how to rebuild the array under a pickle protocol.
    #[signature = "($self, proto=0, /)"]
    fn __reduce_ex__(&self, vm: &Vm, protocol: Option<i32>) -> PyResult {
        self.reduce(vm, protocol.unwrap_or(0))
    }
}
