//! Writing JSON.

use super::{ESCAPES, plain_prefix};
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::bytes::HEX_DIGITS;
use crate::types::codecs::wide::utf16_units;
use crate::types::sequence::Items;
use crate::types::str::StrBuilder;
use crate::types::text::copy_short;
use crate::types::{float, format, int};

payload! {
    pub struct Encoder(EncoderData) of ENCODER {
        checks_cycles: bool,
        default: Value,
        quote: Value,
        /// If `quote` is one of ours, whether it keeps to ASCII.
        only_ascii: Option<bool>,
        key_separator: Ref<Str>,
        item_separator: Ref<Str>,
        sorts_keys: bool,
        skips_keys: bool,
        allows_nan: bool,
    }
}

native_type! {
    /// Turns an object into pieces of JSON.
    pub static ENCODER: Encoder = "_json.Encoder" { members: [Encoder::METHODS], slots: { call: Encoder::call } }
}

#[inline]
pub fn write_string(out: &mut StrBuilder, text: &Str, only_ascii: bool) {
    let bytes = text.as_bytes();
    if plain_prefix(bytes, only_ascii) < bytes.len() {
        return write_escaped(out, text, only_ascii);
    }
    out.push_with(bytes.len() + 2, |room| {
        (room[0], room[bytes.len() + 1]) = (b'"', b'"');
        copy_short(&mut room[1..], bytes);
        (bytes.len() + 2, text.len() + 2)
    });
}

fn write_escaped(out: &mut StrBuilder, text: &Str, only_ascii: bool) {
    let mut rest = text.code_points();
    out.push_ascii(b"\"");
    loop {
        let plain = rest.0.split_off(..plain_prefix(rest.0, only_ascii)).unwrap_or_default();
        if only_ascii || text.is_ascii() {
            out.push_ascii(plain)
        } else {
            out.push_text(plain)
        }
        let Some(code) = rest.next() else { return out.push_ascii(b"\"") };
        match ESCAPES[1].iter().position(|&known| u32::from(known) == code) {
            Some(index) => out.push_ascii(&[b'\\', ESCAPES[0][index]]),
            None => utf16_units(code).for_each(|unit| {
                let [a, b, c, d] = [12, 8, 4, 0].map(|shift| HEX_DIGITS[unit as usize >> shift & 15]);
                out.push_ascii(&[b'\\', b'u', a, b, c, d]);
            }),
        }
    }
}

struct Writer<'a> {
    vm: &'a Vm,
    settings: &'a Encoder,
    out: StrBuilder,
    /// The containers that are being written.
    open: Vec<u64>,
}

impl Writer<'_> {
    fn string(&mut self, text: &Str) -> PyResult<()> {
        if let Some(only_ascii) = self.settings.only_ascii {
            write_string(&mut self.out, text, only_ascii);
            return Ok(());
        }
        let quoted = self.vm.call1(&self.settings.quote, &text.as_value())?;
        let refuse = || error!(self.vm, TypeError, "encoder() must return a string, not {}", quoted.type_name());
        self.out.push_str(quoted.downcast::<Str>().ok_or_else(refuse)?);
        Ok(())
    }

    /// Writes `None`, a truth value or a number, and says whether it was one.
    fn scalar(&mut self, value: &Value) -> PyResult<bool> {
        let (vm, out) = (self.vm, &mut self.out);
        match (value.as_bool(), value.as_float()) {
            _ if value.word().is_int() => format::write_plain(out, vm, value)?,
            _ if value.is_none() => out.push_ascii(b"null"),
            (Some(truth), _) => out.push_ascii(if truth { b"true" } else { b"false" }),
            (_, Some(x)) if x.is_finite() => out.push_ascii(&float::text::repr(x)),
            (_, Some(_)) if !self.settings.allows_nan => {
                return raise!(vm, ValueError, "Out of range float values are not JSON compliant: {}", vm.repr(value)?);
            }
            (_, Some(x)) => out.push(if x.is_nan() { "NaN" } else { &"-Infinity"[usize::from(x > 0.0)..] }),
            _ if value.is_int() => out.push_str(&*int::text::to_str(vm, value, 10)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn value(&mut self, value: &Value) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            return self.string(text);
        }
        if self.scalar(value)? {
            return Ok(());
        }
        let _depth = self.vm.recurse(" while encoding a JSON object")?;
        if self.settings.checks_cycles && self.open.contains(&value.id()) {
            return raise!(self.vm, ValueError, "Circular reference detected");
        }
        self.open.push(value.id());
        match (value.downcast::<Dict>(), value.exact::<List>()) {
            (Some(dict), _) if dict.is_empty() || dict.is_exact() && !self.settings.sorts_keys => {
                self.object(dict.entries().map(Ok))?
            }
            (Some(_), _) => self.mapping(value)?,
            (_, Some(list)) => self.array(list.walk())?,
            _ if value.is_a(&TUPLE) || value.is_a(&LIST) => {
                self.array(self.vm.to_tuple(value)?.items().iter().cloned())?
            }
            _ => self.value(&self.vm.call1(&self.settings.default, value)?)?,
        }
        self.open.pop();
        Ok(())
    }

    fn array(&mut self, items: impl Iterator<Item = Value>) -> PyResult<()> {
        self.out.push_ascii(b"[");
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.push_str(&self.settings.item_separator);
            }
            self.value(&item)?;
        }
        self.out.push_ascii(b"]");
        Ok(())
    }

    fn mapping(&mut self, mapping: &Value) -> PyResult<()> {
        let vm = self.vm;
        let items = List::new(vm, vm.collect(&vm.call_method(mapping, name!("items"), &[])?)?)?;
        if self.settings.sorts_keys {
            vm.call_method(&items.as_value(), name!("sort"), &[])?;
        }
        self.object(items.walk().map(|item| match item.downcast::<Tuple>().map(Tuple::items) {
            Some([key, value]) => Ok((key.clone(), value.clone())),
            _ => raise!(vm, ValueError, "items must return 2-tuples"),
        }))
    }

    fn object(&mut self, entries: impl Iterator<Item = PyResult<(Value, Value)>>) -> PyResult<()> {
        let mut is_first = true;
        self.out.push_ascii(b"{");
        for entry in entries {
            let (key, value) = entry?;
            let text = key.downcast::<Str>();
            if text.is_none() && !key.is_none() && !key.is_int() && key.as_float().is_none() {
                if self.settings.skips_keys {
                    continue;
                }
                return raise!(
                    self.vm,
                    TypeError,
                    "keys must be str, int, float, bool or None, not {}",
                    key.class().name()
                );
            }
            if !core::mem::take(&mut is_first) {
                self.out.push_str(&self.settings.item_separator);
            }
            if let Some(text) = text {
                self.string(text)?;
            } else {
                self.out.push_ascii(b"\"");
                self.scalar(&key)?;
                self.out.push_ascii(b"\"");
            }
            self.out.push_str(&self.settings.key_separator);
            self.value(&value)?;
        }
        self.out.push_ascii(b"}");
        Ok(())
    }
}

impl Encoder {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        Encoder::CALL[0].call(&self.as_value(), vm, args)
    }
}

methods! { impl Encoder as CALL:
    #[signature = "($self, /, obj, _current_indent_level)"]
    fn _iterencode(&self, vm: &Vm, value: &Value, _level: isize) -> PyResult<(Ref<Str>,)> {
        let mut writer = Writer { vm, settings: self, out: StrBuilder::new(), open: Vec::with_capacity(8) };
        writer.out.reserve(500);
        writer.value(value)?;
        Ok((writer.out.finish(vm)?,))
    }
}

methods! { impl Encoder as METHODS:
    /// Create an encoder.
    #[signature = "($type, /, markers, default, encoder, indent, key_separator, item_separator, sort_keys, skipkeys, allow_nan)"]
    fn __new__(
        _cls: &Type,
        vm: &Vm,
        markers: &Value,
        default: Value,
        quote: Value,
        _indent: &Value,
        key_separator: &Str,
        item_separator: &Str,
        sorts_keys: bool,
        skips_keys: bool,
        allows_nan: bool,
    ) -> PyResult<Ref<Encoder>> {
        if !markers.is_none() && !markers.is_a(&DICT) {
            return raise!(vm, TypeError, "make_encoder() argument 1 must be dict or None, not {}", markers.type_name());
        }
        let suffix = quote.downcast::<Builtin>().and_then(|function| function.def.name.strip_prefix("encode_basestring"));
        let (checks_cycles, only_ascii) = (!markers.is_none(), suffix.map(|suffix| !suffix.is_empty()));
        let (key_separator, item_separator) = (key_separator.to_ref(), item_separator.to_ref());
        let data =
            EncoderData { checks_cycles, default, quote, only_ascii, key_separator, item_separator, sorts_keys, skips_keys, allows_nan };
        Encoder::alloc(vm, data)
    }
}
