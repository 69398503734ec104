//! Strings and bytes as sequences: subscripts, `+` and `*`.

use super::{Text, fill_with, put, utf8};
use crate::object::Receiver;
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::slice::{Span, Subscript, wrap_index};
use crate::types::str::StrBuilder;

pub fn item(this: &Value, vm: &Vm, key: &Value) -> PyResult {
    if let (Some(text), Some(index)) = (this.downcast::<Str>(), key.as_small_int())
        && let Some(position) = wrap_index(index as isize, text.len())
    {
        return Str::from_code_point(vm, utf8::decode(text.as_bytes(), text.offset_of(position)).0).into_py(vm);
    }
    // The key comes first: its `__index__` may resize a bytearray.
    let (subscript, text) = (Subscript::parse(vm, key)?, Text::receive(vm, this)?);
    let (prefix, kind) = match text {
        Text::Str(_) => ("string ", "string"),
        Text::Bytes(_) => ("", "byte"),
        Text::Lent(_) => ("bytearray ", "bytearray"),
    };
    match subscript {
        Some(Subscript::Slice(bounds)) => text.slice(vm, bounds.clip(text.length())),
        Some(Subscript::Index(index)) => match wrap_index(index, text.length()) {
            Some(position) if text.is_str() => {
                Str::from_code_point(vm, text.character(text.offset_of(position)).0).into_py(vm)
            }
            Some(position) => Ok(text[position].into()),
            None => raise!(vm, IndexError, "{prefix}index out of range"),
        },
        None if text.is_str() => raise!(vm, TypeError, "string indices must be integers, not '{}'", key.type_name()),
        None => raise!(vm, TypeError, "{kind} indices must be integers or slices, not {}", key.type_name()),
    }
}

impl Text<'_> {
    #[inline]
    pub fn slice(&self, vm: &Vm, span: Span) -> PyResult {
        match self {
            Text::Str(text) if span.step == 1 => text.substring(vm, span.start, span.start + span.len).into_py(vm),
            _ if span.step == 1 => self.part(vm, &self[span.start..][..span.len]),
            _ => self.stride(vm, span),
        }
    }

    fn stride(&self, vm: &Vm, span: Span) -> PyResult {
        let bytes = &**self;
        if !self.is_wide() {
            return self.build(vm, span.len, span.len, |out| match span.step {
                -1 => reverse_bytes(out, &bytes[..=span.start]),
                2 => out.iter_mut().zip(bytes[span.start..].chunks(2)).for_each(|(slot, pair)| *slot = pair[0]),
                _ => out.iter_mut().zip(span.positions()).for_each(|(slot, position)| *slot = bytes[position]),
            });
        }
        if span.step == -1 && span.len == self.length() {
            return self.build(vm, bytes.len(), span.len, |out| reverse_text(out, bytes));
        }
        let (mut out, mut at) = (StrBuilder::new(), self.offset_of(span.start));
        for index in 1..=span.len {
            out.push_code_point(utf8::decode(bytes, at).0);
            at = match span.step {
                _ if index == span.len => break,
                -8..=-1 => (span.step..0).fold(at, |at, _| utf8::previous(bytes, at)),
                1..8 => (0..span.step).fold(at, |at, _| utf8::next(bytes, at)),
                _ => self.offset_of(span.position(index)),
            };
        }
        out.finish(vm).into_py(vm)
    }
}

fn reverse_bytes(out: &mut [u8], bytes: &[u8]) {
    simd::widest(out.len(), || out.iter_mut().zip(bytes.iter().rev()).for_each(|(slot, &byte)| *slot = byte));
}

/// Reverses the bytes, and then puts those of each character back in order.
fn reverse_text(out: &mut [u8], text: &[u8]) {
    reverse_bytes(out, text);
    for at in simd::positions(text, |lanes| lanes.within(0xc0, 0xff)) {
        let (end, width) = (text.len() - at, utf8::next(text, at) - at);
        out.swap(end - width, end - 1);
        if width == 4 {
            out.swap(end - 3, end - 2);
        }
    }
}

/// `+` on `bytes` and `bytearray`.
pub fn concat(this: Text, vm: &Vm, other: &Value) -> PyResult {
    let Ok(tail) = this.operand(vm, other, Raised::already) else {
        let class = match &this {
            Text::Bytes(bytes) => bytes.class(),
            Text::Str(text) => text.class(),
            Text::Lent(buffer) => buffer.owner().class(),
        };
        return raise!(vm, TypeError, "can't concat {} to {}", other.type_name(), class.display_name());
    };
    match this.len() + tail.len() {
        _ if this.is_empty() && matches!(this, Text::Bytes(_)) && other.is_exactly(&BYTES) => Ok(other.clone()),
        _ if tail.is_empty() => this.unchanged(vm),
        len => this.build(vm, len, len, |mut out| {
            put(&mut out, &this);
            put(&mut out, &tail);
        }),
    }
}

pub fn repeat(this: Text, vm: &Vm, times: isize) -> PyResult {
    let times = times.max(0) as usize;
    match (this.len().checked_mul(times).filter(|&size| size <= isize::MAX as usize), &this) {
        _ if times == 1 => this.unchanged(vm),
        (Some(size), _) => this.build(vm, size, this.length() * times, |out| fill_with(out, &this)),
        (None, Text::Str(_)) => raise!(vm, OverflowError, "repeated string is too long"),
        (None, Text::Bytes(_)) => raise!(vm, OverflowError, "repeated bytes are too long"),
        (None, Text::Lent(_)) => Err(vm.memory_error()),
    }
}
