//! The iterators of `str`, `bytes` and `bytearray`.

use super::utf8;
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::bytearray::ByteArray;

payload! {
    pub struct TextIterator(TextIteratorData) of STR_ASCII_ITERATOR {
        /// `None` once it is exhausted.
        pub source: Field<Value>,
        /// In bytes.
        pub offset: Cell<usize>,
    }
}

macro_rules! iterator_types {
    ($($name:ident = $python_name:literal: $next:ident),*) => {
        native_type! {$(
            pub static $name: TextIterator = $python_name {
                members: [TextIterator::METHODS],
                slots: { iter: self_iter, next: TextIterator::$next },
            }
        )*}
    };
}

iterator_types! {
    STR_ASCII_ITERATOR = "str_ascii_iterator": next_character,
    STR_ITERATOR = "str_iterator": next_character,
    BYTES_ITERATOR = "bytes_iterator": next_byte,
    BYTEARRAY_ITERATOR = "bytearray_iterator": next_byte
}

pub fn iterate(source: &Value, vm: &Vm) -> PyResult<Ref<TextIterator>> {
    let data = TextIteratorData { source: source.clone().into(), offset: Cell::new(0) };
    match source.downcast::<Str>() {
        Some(text) if text.is_ascii() => TextIterator::alloc(vm, data),
        Some(_) => TextIterator::alloc_as(vm, &STR_ITERATOR, data),
        None if source.downcast::<Bytes>().is_some() => TextIterator::alloc_as(vm, &BYTES_ITERATOR, data),
        None => TextIterator::alloc_as(vm, &BYTEARRAY_ITERATOR, data),
    }
}

/// All the items of a plain `str` or `bytes`, with no iterator.
pub fn items(vm: &Vm, source: &Value) -> Option<PyResult<Vec<Value>>> {
    let characters = |text: &Str| {
        let mut items = try_vec(vm, text.len())?;
        for code in text.code_points() {
            items.push(Str::from_code_point(vm, code)?.into());
        }
        Ok(items)
    };
    let numbers = |bytes: &[u8]| {
        let mut items = try_vec(vm, bytes.len())?;
        items.extend(bytes.iter().map(|&byte| Value::from(byte)));
        Ok(items)
    };
    source.exact::<Str>().map(characters).or_else(|| source.exact::<Bytes>().map(Bytes::as_bytes).map(numbers))
}

impl TextIterator {
    #[inline]
    pub fn next_character(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let (source, offset) = (self.source.get(), self.offset.get());
        let Some(text) = source.downcast::<Str>().map(Str::as_bytes).filter(|text| offset < text.len()) else {
            self.source.set(Value::NONE);
            return Ok(None);
        };
        let (code, next) = utf8::decode(text, offset);
        self.offset.set(next);
        Ok(Some(Str::from_code_point(vm, code)?.into()))
    }

    #[inline]
    pub fn next_byte(&self, _: &Vm) -> Option<Value> {
        let (source, offset) = (self.source.get(), self.offset.get());
        let byte = match source.downcast::<Bytes>() {
            Some(bytes) => bytes.as_bytes().get(offset).copied(),
            None => source.downcast::<ByteArray>().and_then(|array| array.store.get(offset)),
        };
        match byte {
            Some(_) => self.offset.set(offset + 1),
            None => self.source.set(Value::NONE),
        }
        byte.map(Value::from)
    }

    fn text<'a>(vm: &Vm, source: &'a Value) -> PyResult<Option<super::Text<'a>>> {
        source.non_none().map(|source| crate::object::Receiver::receive(vm, source)).transpose()
    }
}

methods! { impl TextIterator as METHODS:
    /// Return how many items remain.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, vm: &Vm) -> PyResult<usize> {
        let remaining = |text: super::Text| text.length().saturating_sub(text.position_of(self.offset.get()));
        Ok(TextIterator::text(vm, &self.source.get())?.map_or(0, remaining))
    }

    /// Return how to rebuild the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let iter = crate::types::iterators::rebuilder(vm, name!("iter"))?;
        let source = self.source.get();
        match TextIterator::text(vm, &source)? {
            Some(text) => (iter, (&source,), text.position_of(self.offset.get())).into_py(vm),
            None if self.is_exact() || self.class().is(&STR_ITERATOR) => (iter, ("",)).into_py(vm),
            None => (iter, (Tuple::empty(),)).into_py(vm),
        }
    }

    /// Move to a position.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, position: isize) -> PyResult<()> {
        if let Some(text) = TextIterator::text(vm, &self.source.get())? {
            self.offset.set(text.offset_of(position.max(0) as usize));
        }
        Ok(())
    }
}
