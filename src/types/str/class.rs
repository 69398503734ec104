//! The `str` type. Most of its methods are in `types/text`.

use super::StrBuilder;
use crate::object::prelude::*;
use crate::rt::simd::{self, Lanes};
use crate::types::format::template::{self, Source};
use crate::types::format::{self, percent};
use crate::types::text::{Shared, Text, iterator, put, sequence, utf8};
use crate::types::unicode::{self, Property};

native_type! {
    /// An immutable sequence of Unicode characters. str(object) describes an object, and str(bytes, encoding) decodes.
    pub static STR: Str = "str" {
        flags: BASE | MATCH_SELF,
        members: [Str::METHODS, Str::TRANSLATION, Shared::SEARCH, Shared::SPLIT, Shared::EDIT, Shared::CASE, Shared::UNICODE_CASE],
        slots: {
            hash: |this: &Str, _| this.hash(),
            compare: Str::compare,
            iter: iterator::iterate,
            len: |this: &Str, _| this.len(),
            getitem: sequence::item,
            contains: Text::contains,
            repr: Str::repr,
            str: Str::to_exact,
            rem: Str::interpolate,
            concat: Str::plus,
            repeat: sequence::repeat,
        }
    }
}

impl Str {
    fn compare(&self, _: &Vm, other: &Value, op: CompareOp) -> Value {
        match (other.downcast::<Str>(), op) {
            (None, _) => Value::NOT_IMPLEMENTED,
            (Some(other), CompareOp::Eq | CompareOp::Ne) => (self.equals(other) == (op == CompareOp::Eq)).into(),
            (Some(other), _) => op.holds(self.as_bytes().cmp(other.as_bytes())).into(),
        }
    }

    fn plus(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Str>> {
        match other.downcast::<Str>() {
            Some(other) => self.concat(vm, other),
            None => raise!(vm, TypeError, "can only concatenate str (not \"{}\") to str", other.type_name()),
        }
    }

    /// `template % values`.
    pub fn interpolate(vm: &Vm, template: &Value, values: &Value) -> PyResult {
        let Some(template) = template.downcast::<Str>() else { return Ok(Value::NOT_IMPLEMENTED) };
        let mut out = StrBuilder::new();
        percent::write(&mut out, vm, template.as_bytes(), values, true)?;
        out.finish(vm).into_py(vm)
    }

    pub fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let text = self.as_bytes();
        if plain_prefix(text, b'\'') == text.len() {
            return Str::build(vm, text.len() + 2, text.len() + 2, |mut out| {
                [b"'", text, b"'"].into_iter().for_each(|part| put(&mut out, part));
            });
        }
        let (mut out, quote, mut copied) = (StrBuilder::new(), choose_quote(text), 0);
        out.reserve(text.len() + 2);
        out.push_byte(quote);
        for at in simd::positions(text, |lanes| !(plain(lanes, quote) | lanes.within(0x80, 0xbf))) {
            let (code, next) = utf8::decode(text, at);
            if code < 0x80 || !unicode::is(code, Property::PRINTABLE) {
                out.push_text(&text[core::mem::replace(&mut copied, next)..at]);
                out.push_escape(code);
            }
        }
        out.push_text(&text[copied..]);
        out.push_byte(quote);
        out.finish(vm)
    }

    /// The text with an escape for each character beyond ASCII.
    pub fn escaped_to_ascii(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        self.code_points()
            .for_each(|code| if code < 0x80 { out.push_byte(code as u8) } else { out.push_hex_escape(code) });
        out.finish(vm)
    }

    pub fn is_identifier(&self) -> bool {
        let mut characters = self.code_points().map(|code| char::from_u32(code).unwrap_or_default());
        characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
            && characters.all(unicode_ident::is_xid_continue)
    }
}

/// The quote that `repr` puts around some text.
pub fn choose_quote(text: &[u8]) -> u8 {
    if simd::find_byte(text, b'\'').is_some() && simd::find_byte(text, b'"').is_none() { b'"' } else { b'\'' }
}

/// The bytes that stand for themselves between these quotes.
#[inline(always)]
fn plain(lanes: Lanes, quote: u8) -> Lanes {
    lanes.within(b' ', b'~') & !(lanes.is(quote) | lanes.is(b'\\'))
}

/// How many bytes at the start stand for themselves.
#[inline]
pub fn plain_prefix(text: &[u8], quote: u8) -> usize {
    simd::position(text, |lanes| !plain(lanes, quote)).unwrap_or(text.len())
}

/// Appends bytes as they are written between these quotes.
pub fn write_escaped(out: &mut StrBuilder, bytes: &[u8], quote: u8) {
    let mut copied = 0;
    for at in simd::positions(bytes, |lanes| !plain(lanes, quote)) {
        if copied < at {
            out.push_ascii(&bytes[copied..at]);
        }
        out.push_escape(bytes[at].into());
        copied = at + 1;
    }
    out.push_ascii(&bytes[copied..]);
}

methods! { impl Str as METHODS:
    /// Describe an object, or decode bytes.
    #[signature = "($type, /, object='', encoding=..., errors=...)"]
    fn __new__(cls: &Type, vm: &Vm, object: Option<&Value>, encoding: Option<Name>, errors: Option<Name>) -> PyResult<Ref<Str>> {
        let text = match object {
            None => Str::empty(),
            Some(object) if encoding.is_none() && errors.is_none() => vm.str(object)?,
            Some(object) if object.is_a(&STR) => return raise!(vm, TypeError, "decoding str is not supported"),
            Some(object) => match vm.buffer(object) {
                Ok(bytes) => vm.decode(&bytes, encoding.map_or("utf-8", |name| name.0), errors.map(|name| name.0))?,
                Err(_) => {
                    return raise!(vm, TypeError, "decoding to str: need a bytes-like object, {} found", object.type_name());
                }
            },
        };
        if cls.is(&STR) { Ok(text) } else { text.copy_as(vm, cls) }
    }

    /// Return the string as bytes in an encoding.
    #[signature = "($self, /, encoding='utf-8', errors='strict')"]
    fn encode(&self, vm: &Vm, encoding: Option<Name>, errors: Option<Name>) -> PyResult<Ref<Bytes>> {
        vm.encode(self, encoding.map_or("utf-8", |name| name.0), errors.map(|name| name.0))
    }

    /// Return the string with its {fields} filled in from the arguments.
    #[signature = "($self, /, *args, **kwargs)"]
    fn py_format(&self, vm: &Vm, args: Args) -> PyResult<Ref<Str>> {
        template::render(vm, self, Source::Arguments(args))
    }

    /// Return the string with its {fields} filled in from a mapping.
    #[signature = "($self, mapping, /)"]
    fn format_map(&self, vm: &Vm, mapping: &Value) -> PyResult<Ref<Str>> {
        template::render(vm, self, Source::Mapping(mapping))
    }

    /// Return whether the string has the form of a Python name.
    #[signature = "($self, /)"]
    fn isidentifier(&self, _vm: &Vm) -> bool {
        self.is_identifier()
    }

    /// Format the string as the specification says.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, spec: &Str) -> PyResult<Ref<Str>> {
        format::with(vm, this, spec, format::write_str)
    }

    /// Return the arguments that rebuild the string.
    #[signature = "($self, /)"]
    fn __getnewargs__(&self, vm: &Vm) -> (PyResult<Ref<Str>>,) {
        (self.copy_as(vm, &STR),)
    }

    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        size_of::<Str>() + self.as_bytes().len()
    }
}

/// A parameter that names something, such as an encoding: a string with no surrogate and no NUL.
#[derive(Clone, Copy)]
pub struct Name<'a>(pub &'a str);

impl<'a> FromValue<'a> for Name<'a> {
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self> {
        match <&str>::from_value(vm, value, argument)? {
            name if simd::find_byte(name.as_bytes(), 0).is_some() => raise!(vm, ValueError, "embedded null character"),
            name => Ok(Name(name)),
        }
    }
}

/// A parameter that takes a string of one character.
#[derive(Clone, Copy)]
pub struct Character(pub u32);

impl FromValue<'_> for Character {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Character> {
        value.as_character().map(Character).ok_or_else(|| argument.mismatch(vm, "a unicode character", value))
    }
}

impl Value {
    /// The code point of a string of one character.
    pub fn as_character(&self) -> Option<u32> {
        self.downcast::<Str>().filter(|text| text.len() == 1)?.code_points().next()
    }
}
