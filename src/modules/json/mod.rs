//! `_json`: the scanner and the encoder behind `json`.

mod encoder;
mod scanner;

use crate::object::prelude::*;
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

/// How many bytes at the start stand for themselves inside quotes, looking at eight at a time.
#[inline]
fn plain_prefix(text: &[u8], only_ascii: bool) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
    let (words, rest) = text.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let special = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        let found = (special | if only_ascii { word | below(word ^ (ONES * 0x7f), 1) } else { 0 }) & (ONES * 0x80);
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len()
        + rest
            .iter()
            .take_while(|&&byte| !matches!(byte, ..0x20 | b'"' | b'\\') && (byte < 0x7f || !only_ascii))
            .count()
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
