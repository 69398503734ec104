//! The methods of `array.array`.

use super::{ARRAY, Array, scalar_of};
use crate::object::prelude::*;
use crate::types::sequence::{Items, Position};
use crate::types::str::{Character, StrBuilder};

impl Array {
    fn require_text(&self, vm: &Vm, method: &str) -> PyResult<()> {
        if self.holds_text() {
            Ok(())
        } else {
            raise!(vm, ValueError, "{method}() may only be called on unicode type arrays")
        }
    }
}

methods! { impl Array as METHODS:
    /// Create an array of a type, from an iterable, bytes or a string.
    #[signature = "($type, typecode, initializer=..., /, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, code: Character, initial: Option<&Value>, rest: Args) -> PyResult<Ref<Array>> {
        vm.audit("array.__new__", || (Str::from_code_point(vm, code.0), initial))?;
        if cls.find_in_mro(|class| class.own_attribute(name!("__init__")).map(|_| class.is(&OBJECT))) == Some(true) {
            rest.no_keywords(vm, "array.array")?;
        }
        let Some(scalar) = scalar_of(code.0) else {
            return raise!(vm, ValueError, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)");
        };
        let array = Array::create(vm, cls, scalar, b"")?;
        initial.map_or(Ok(()), |initial| array.initialize(vm, initial)).map(|()| array)
    }

    /// Add an item at the end.
    #[signature = "($self, v, /)"]
    fn append(&self, vm: &Vm, item: &Value) -> PyResult<()> {
        self.add_bytes(vm, &self.bits_of(vm, item)?.to_le_bytes()[..self.scalar.size()])
    }

    /// Add the items of an iterable at the end.
    #[signature = "($self, bb, /)"]
    pub fn extend(&self, vm: &Vm, items: &Value) -> PyResult<()> {
        match items.downcast::<Array>() {
            None => vm.iterate(items)?.try_for_each(|item| self.append(vm, &item?)),
            Some(other) if other.is(self) => self.repeat(vm, 2).map(drop),
            Some(other) if *other.scalar == *self.scalar => self.add_bytes(vm, &other.store.pin()),
            Some(_) => raise!(vm, TypeError, "can only extend with array of same kind"),
        }
    }

    /// Put an item before an index.
    #[signature = "($self, i, v, /)"]
    fn insert(&self, vm: &Vm, index: isize, item: &Value) -> PyResult<()> {
        let bytes = self.bits_of(vm, item)?.to_le_bytes();
        let at = if index < 0 { self.size().saturating_add_signed(index) } else { self.size().min(index as usize) };
        self.splice(vm, at, 0, &bytes[..self.scalar.size()])
    }

    /// Remove and return the item at an index, by default the last.
    #[signature = "($self, i=-1, /)"]
    fn pop(&self, vm: &Vm, index: Option<isize>) -> PyResult {
        if self.size() == 0 {
            return raise!(vm, IndexError, "pop from empty array");
        }
        let at = self.position(vm, index.unwrap_or(-1), "pop")?;
        let item = self.read(vm, at)?;
        self.splice(vm, at, 1, b"").map(|()| item)
    }

    /// Remove the first item that equals a value.
    #[signature = "($self, v, /)"]
    fn remove(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        let at = self.find(vm, value, 0, usize::MAX)?.ok_or_else(|| error!(vm, ValueError, "array.remove(x): x not in array"))?;
        self.splice(vm, at, 1, b"")
    }

    /// Return the index of the first item that equals a value.
    #[signature = "($self, v, start=0, stop=sys.maxsize, /)"]
    fn index(&self, vm: &Vm, value: &Value, start: Option<Position>, stop: Option<Position>) -> PyResult<usize> {
        self.find_between(vm, value, start, stop)?.ok_or_else(|| error!(vm, ValueError, "array.index(x): x not in array"))
    }

    /// Return how many items equal a value.
    #[signature = "($self, v, /)"]
    fn count(&self, vm: &Vm, value: &Value) -> PyResult<usize> {
        self.occurrences(vm, value)
    }

    /// Reverse the items in place.
    #[signature = "($self, /)"]
    fn reverse(&self, vm: &Vm) {
        (*self.store.pin()).reverse();
        self.byteswap(vm);
    }

    /// Reverse the bytes of each item.
    #[signature = "($self, /)"]
    fn byteswap(&self, _vm: &Vm) {
        self.store.pin().chunks_mut(self.scalar.size()).for_each(<[u8]>::reverse);
    }

    /// Return the address and the number of the items.
    #[signature = "($self, /)"]
    fn buffer_info(&self, _vm: &Vm) -> (usize, usize) {
        (if self.size() == 0 { 0 } else { self.store.pin().as_ptr().addr() }, self.size())
    }

    /// Add the items that some bytes hold.
    #[signature = "($self, buffer, /)"]
    pub fn frombytes(&self, vm: &Vm, source: &Value) -> PyResult<()> {
        let bytes = vm.buffer_with(source, BufferFlags::ND)?;
        if bytes.geometry().is_some_and(|geometry| geometry.item_size != 1) {
            return raise!(vm, TypeError, "a bytes-like object is required");
        }
        if bytes.len() % self.scalar.size() != 0 {
            return raise!(vm, ValueError, "bytes length not a multiple of item size");
        }
        self.add_bytes(vm, &bytes)
    }

    /// Return the items as bytes.
    #[signature = "($self, /)"]
    pub fn tobytes(&self, vm: &Vm) -> PyResult<Ref<Bytes>> {
        Bytes::new(vm, &self.store.pin())
    }

    /// Read n items from a binary file, and add them.
    #[signature = "($self, f, n, /)"]
    fn fromfile(&self, vm: &Vm, file: &Value, count: isize) -> PyResult<()> {
        let count = usize::try_from(count).map_err(|_| error!(vm, ValueError, "negative count"))?;
        let size = count.checked_mul(self.scalar.size()).filter(|&size| size as isize >= 0).ok_or_else(|| vm.memory_error())?;
        let read = vm.call_method(file, name!("read"), &[size.into()])?;
        let Some(bytes) = read.downcast::<Bytes>() else { return raise!(vm, TypeError, "read() didn't return bytes") };
        self.frombytes(vm, &read)?;
        if bytes.as_bytes().len() == size { Ok(()) } else { raise!(vm, EOFError, "read() didn't return enough bytes") }
    }

    /// Write the items to a binary file.
    #[signature = "($self, f, /)"]
    fn tofile(&self, vm: &Vm, file: &Value) -> PyResult<()> {
        let bytes = self.tobytes(vm)?;
        bytes.as_bytes().chunks(1 << 16).try_for_each(|block| vm.call_method(file, name!("write"), &[block.into_py(vm)?]).map(drop))
    }

    /// Add the items of a list, or none of them if one is wrong.
    #[signature = "($self, list, /)"]
    fn fromlist(&self, vm: &Vm, list: &Value) -> PyResult<()> {
        let Some(list) = list.downcast::<List>() else { return raise!(vm, TypeError, "arg must be list") };
        let (new, len) = (Array::create(vm, &ARRAY, *self.scalar, b"")?, list.len());
        for item in list.walk() {
            new.append(vm, &item)?;
            if list.len() != len {
                return raise!(vm, RuntimeError, "list changed size during iteration");
            }
        }
        self.extend(vm, &new.as_value())
    }

    /// Return the items as a list.
    #[signature = "($self, /)"]
    pub fn tolist(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        let mut items = try_vec(vm, self.size())?;
        (0..self.size()).try_for_each(|index| self.read(vm, index).map(|item| items.push(item))).map(|()| items)
    }

    /// Add the characters of a string.
    #[signature = "($self, ustr, /)"]
    pub fn fromunicode(&self, vm: &Vm, text: &Str) -> PyResult<()> {
        self.require_text(vm, "fromunicode")?;
        text.code_points().try_for_each(|code| self.add_bytes(vm, &code.to_le_bytes()))
    }

    /// Return the characters as a string.
    #[signature = "($self, /)"]
    pub fn tounicode(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        self.require_text(vm, "tounicode")?;
        let mut text = StrBuilder::new();
        for index in 0..self.size() {
            text.push_str(&*vm.str(&self.read(vm, index)?)?);
        }
        text.finish(vm)
    }

    /// Return a copy.
    #[signature = "($self, /)"]
    pub fn __copy__(&self, vm: &Vm) -> PyResult<Ref<Array>> {
        Array::create(vm, &ARRAY, *self.scalar, &self.store.pin())
    }

    /// Return a copy.
    #[signature = "($self, unused, /)"]
    fn __deepcopy__(&self, vm: &Vm, _memo: &Value) -> PyResult<Ref<Array>> {
        self.__copy__(vm)
    }

    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        size_of::<Array>() + self.store.capacity()
    }

    /// The character that names the type of the items.
    #[getter]
    pub fn typecode(&self, _vm: &Vm) -> &'static Str {
        Str::latin1(self.scalar.code)
    }

    /// The size of one item, in bytes.
    #[getter]
    fn itemsize(&self, _vm: &Vm) -> u8 {
        self.scalar.size
    }
}
