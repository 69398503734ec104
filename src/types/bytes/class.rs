//! The `bytes` type.

use super::binary::{content_of, write_repr};
use crate::object::prelude::*;
use crate::types::str::{Name, StrBuilder};
use crate::types::text::{Shared, Text, iterator, sequence};

native_type! {
    /// bytes(source) is an immutable sequence of bytes, made from integers, a length, a buffer, or a string and its encoding.
    pub static BYTES: Bytes = "bytes" {
        flags: BASE | MATCH_SELF | VARIABLE,
        members: [Bytes::METHODS, Shared::BINARY, Shared::SEARCH, Shared::SPLIT, Shared::EDIT, Shared::CASE],
        slots: {
            hash: |this: &Bytes, _| this.hash(),
            compare: Bytes::compare,
            iter: iterator::iterate,
            len: |this: &Bytes, _| this.as_bytes().len(),
            getitem: sequence::item,
            contains: Text::contains,
            buffer: |this: &Bytes, _, _| Buffer::of_bytes(this),
            repr: Bytes::repr,
            str: Bytes::repr,
            rem: |vm, a: &Value, b| Shared::interpolate(vm, a.downcast::<Bytes>().map(Text::Bytes), b),
            concat: sequence::concat,
            repeat: sequence::repeat,
        }
    }
}

impl Bytes {
    fn compare(&self, _: &Vm, other: &Value, op: CompareOp) -> Value {
        match (other.downcast::<Bytes>().map(Bytes::as_bytes), op) {
            (None, _) => Value::NOT_IMPLEMENTED,
            (Some(other), CompareOp::Eq | CompareOp::Ne) => {
                ((self.as_bytes() == other) == (op == CompareOp::Eq)).into()
            }
            (Some(other), _) => op.holds(self.as_bytes().cmp(other)).into(),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        write_repr(&mut out, self.as_bytes(), false);
        out.finish(vm)
    }
}

impl Vm {
    /// What `__bytes__` gives, if there is one.
    fn call_bytes_method(&self, value: &Value) -> PyResult<Option<Ref<Bytes>>> {
        let result = self.call_special(value, name!("__bytes__"), &[])?.map(Value::into_ref::<Bytes>).transpose();
        result.map_err(|other| error!(self, TypeError, "__bytes__ returned non-bytes (type {})", other.type_name()))
    }

    /// `bytes(value)`, for anything but a length.
    pub fn to_bytes(&self, value: &Value) -> PyResult<Ref<Bytes>> {
        if let Some(bytes) = value.exact::<Bytes>() {
            return Ok(bytes.to_ref());
        }
        match self.call_bytes_method(value)? {
            Some(bytes) => Ok(bytes),
            None => Bytes::new(self, &super::binary::collect(self, value, "bytes")?),
        }
    }
}

methods! { impl Bytes as METHODS:
    /// Make bytes from integers, a length, a buffer, or a string and its encoding.
    #[signature = "($type, /, source=..., encoding=..., errors=...)"]
    fn __new__(cls: &Type, vm: &Vm, source: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult<Ref<Bytes>> {
        let plain = source.filter(|_| encoding.is_none() && errors.is_none());
        let bytes = match (plain.map(|source| vm.call_bytes_method(source)).transpose()?.flatten(), plain) {
            (Some(bytes), _) => bytes,
            (_, Some(source)) if vm.is_buffer(source) && !vm.is_index(source) => {
                Bytes::new(vm, &vm.buffer_with(source, BufferFlags::FULL_RO)?.gather(vm)?)?
            }
            _ => Bytes::new(vm, &content_of(vm, source, encoding, errors, "bytes")?)?,
        };
        if cls.is(&BYTES) { Ok(bytes) } else { Bytes::new_as(vm, cls, bytes.as_bytes()) }
    }

    /// Return the content as plain bytes.
    #[signature = "($self, /)"]
    fn __bytes__(&self, vm: &Vm) -> PyResult {
        Text::Bytes(self).part(vm, self.as_bytes())
    }

    /// Return the arguments that rebuild the bytes.
    #[signature = "($self, /)"]
    fn __getnewargs__(&self, _vm: &Vm) -> (&[u8],) {
        (self.as_bytes(),)
    }
}
