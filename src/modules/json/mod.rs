//! `_json`: the scanner and the encoder behind `json`.

mod encoder;
mod scanner;

use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::str::StrBuilder;

pub static DEF: ModuleDef = ModuleDef {
    name: "_json",
    doc: "The scanner and the encoder behind the json module.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add(vm, "make_scanner", &scanner::SCANNER)?;
        module.add(vm, "make_encoder", &encoder::ENCODER)
    },
};

fn text_of<'a>(vm: &Vm, value: &'a Value) -> PyResult<&'a Str> {
    value
        .downcast::<Str>()
        .ok_or_else(|| error!(vm, TypeError, "first argument must be a string, not {}", value.type_name()))
}

/// How many bytes at the start stand for themselves inside quotes.
#[inline(always)]
fn plain_prefix(text: &[u8], only_ascii: bool) -> usize {
    let highest = if only_ascii { 0x7e } else { 0xff };
    simd::position(text, |lanes| !lanes.within(b' ', highest) | lanes.is(b'"') | lanes.is(b'\\')).unwrap_or(text.len())
}

/// The letters of the short escapes, and what they stand for.
const ESCAPES: [&[u8; 8]; 2] = [b"\"\\bfnrt/", b"\"\\\x08\x0c\n\r\t/"];

fn quoted(vm: &Vm, text: &Value, only_ascii: bool) -> PyResult<Ref<Str>> {
    let mut out = StrBuilder::new();
    encoder::write_string(&mut out, text_of(vm, text)?, only_ascii);
    out.finish(vm)
}

functions! { FUNCTIONS:
    /// Read the JSON string whose opening quote is just before an index. Return it, and the index after it.
    #[signature = "($module, string, end, strict=True, /)"]
    fn scanstring(vm: &Vm, text: &Value, start: isize, strict: Option<bool>) -> PyResult<(Ref<Str>, usize)> {
        let text = text_of(vm, text)?;
        if start as usize > text.len() {
            return raise!(vm, ValueError, "end is out of bounds");
        }
        let mut reader = scanner::Reader::new(vm, text, start as usize, strict != Some(false));
        Ok((reader.string()?, reader.position()))
    }

    /// Return a string as JSON.
    #[signature = "($module, string, /)"]
    fn encode_basestring(vm: &Vm, text: &Value) -> PyResult<Ref<Str>> {
        quoted(vm, text, false)
    }

    /// Return a string as JSON, in ASCII.
    #[signature = "($module, string, /)"]
    fn encode_basestring_ascii(vm: &Vm, text: &Value) -> PyResult<Ref<Str>> {
        quoted(vm, text, true)
    }
}
