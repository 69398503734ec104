//! The codecs of backslash escapes: `unicode_escape`, `raw_unicode_escape`, and the one between bytes.

use super::driver::{self, Fault, fault};
use crate::object::prelude::*;
use crate::types::str::{StrBuilder, plain_prefix, write_escaped};
use crate::types::unicode::names;

pub fn encode_text(vm: &Vm, text: &Str, raw: bool) -> PyResult<Ref<Bytes>> {
    let mut out = StrBuilder::new();
    let mut rest = text.code_points();
    loop {
        out.push_ascii(rest.0.split_off(..plain_prefix(rest.0, 0)).unwrap_or_default());
        match rest.next() {
            None => return Bytes::new(vm, out.checked_bytes(vm)?),
            Some(code @ ..0x100) if raw => out.push_byte(code as u8),
            Some(code) => out.push_escape(code),
        }
    }
}

pub fn encode_bytes(vm: &Vm, bytes: &[u8]) -> PyResult<Ref<Bytes>> {
    let mut out = StrBuilder::new();
    write_escaped(&mut out, bytes, b'\'');
    Bytes::new(vm, out.checked_bytes(vm)?)
}

/// The value of up to `limit` digits at the start of the text, and how many there are.
fn number(text: &[u8], radix: u32, limit: usize) -> (u32, usize) {
    let digits = text.iter().take(limit).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

/// Reads an escape that text and bytes share, from after its backslash: its character, if any, and its length.
/// An unknown one is just the backslash, and the first of those leaves a warning.
fn common_escape(rest: &[u8], warning: &mut Option<String>) -> (Option<u32>, usize) {
    match rest[0] {
        b'\n' => (None, 1),
        b'0'..=b'7' => {
            let (code, count) = number(rest, 8, 3);
            if code > 0xFF {
                warning.get_or_insert_with(|| format!("invalid octal escape sequence '\\{code:o}'"));
            }
            (Some(code), count)
        }
        letter => match b"\\'\"abfnrtv".iter().position(|&known| known == letter) {
            Some(index) => (Some(b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index].into()), 1),
            None => {
                warning.get_or_insert_with(|| format!("invalid escape sequence '\\{}'", char::from(letter)));
                (Some(b'\\'.into()), 0)
            }
        },
    }
}

fn warn(vm: &Vm, warning: Option<String>) -> PyResult<()> {
    warning.map_or(Ok(()), |message| vm.warn(&exc::DeprecationWarning, 1, format_args!("{message}")))
}

/// Reads the escape at `start`: its character, if any, and its end. A fault says whether more input could mend it.
fn text_escape(
    input: &[u8],
    start: usize,
    raw: bool,
    warning: &mut Option<String>,
) -> Result<(Option<u32>, usize), (Fault, bool)> {
    let fail = |end: usize, reason, is_short: bool| Err((Fault { start, end, reason }, is_short));
    let (digits, reason) = match &input[start + 1..] {
        [] => return fail(input.len(), "\\ at end of string", true),
        [b'u', ..] => (4, "truncated \\uXXXX escape"),
        [b'U', ..] => (8, "truncated \\UXXXXXXXX escape"),
        _ if raw => return Ok((Some(b'\\'.into()), start + 1)),
        [b'x', ..] => (2, "truncated \\xXX escape"),
        [b'N', rest @ ..] => {
            const MALFORMED: &str = "malformed \\N character escape";
            return match (rest.first(), memchr::memchr(b'}', rest)) {
                (None, _) | (Some(b'{'), None) => fail(input.len(), MALFORMED, true),
                (Some(b'{'), Some(1)) => fail(start + 3, MALFORMED, false),
                (Some(b'{'), Some(close)) => match str::from_utf8(&rest[1..close]).ok().and_then(names::character) {
                    Some(code) => Ok((Some(code), start + close + 3)),
                    None => fail(start + close + 3, "unknown Unicode character name", false),
                },
                _ => fail(start + 2, MALFORMED, false),
            };
        }
        rest => {
            let (code, count) = common_escape(rest, warning);
            return Ok((code, start + 1 + count));
        }
    };
    let (code, count) = number(&input[start + 2..], 16, digits);
    let end = start + 2 + count;
    match code {
        _ if count < digits => fail(end, reason, end == input.len()),
        0x11_0000.. => fail(end, if raw { "\\Uxxxxxxxx out of range" } else { "illegal Unicode character" }, false),
        _ => Ok((Some(code), end)),
    }
}

pub fn decode_text(vm: &Vm, bytes: &[u8], errors: Option<&str>, raw: bool, last: bool) -> PyResult<(Ref<Str>, usize)> {
    let (encoding, mut warning) = (if raw { "rawunicodeescape" } else { "unicodeescape" }, None);
    let decoded = driver::decode(vm, encoding, bytes, errors, |input, mut at, out| {
        loop {
            let code;
            (code, at) = match input[at..] {
                [] => return Ok(Ok(at)),
                [b'\\'] if raw && last => (Some(b'\\'.into()), at + 1),
                [b'\\', b'\\', ..] if raw => {
                    out.push("\\\\");
                    (None, at + 2)
                }
                [b'\\', ..] => match text_escape(input, at, raw, &mut warning) {
                    Ok(escape) => escape,
                    Err((_, true)) if !last => return Ok(Ok(at)),
                    Err((bad, _)) => return Ok(fault(bad.start, bad.end, bad.reason)),
                },
                [byte, ..] => (Some(byte.into()), at + 1),
            };
            code.into_iter().for_each(|code| out.push_code_point(code));
        }
    })?;
    warn(vm, warning).map(|()| decoded)
}

pub fn decode_bytes(vm: &Vm, input: &[u8], errors: Option<&str>) -> PyResult<Vec<u8>> {
    let (mut out, mut at, mut warning) = (try_vec(vm, input.len())?, 0, None);
    while at < input.len() {
        let (code, size) = match &input[at..] {
            [b'\\'] => return raise!(vm, ValueError, "Trailing \\ in string"),
            [b'\\', b'x', rest @ ..] => match (number(rest, 16, 2), errors.unwrap_or("strict")) {
                ((code, 2), _) => (Some(code), 4),
                ((_, count), "replace") => (Some(b'?'.into()), 2 + count),
                ((_, count), "ignore") => (None, 2 + count),
                (_, "strict") => return raise!(vm, ValueError, "invalid \\x escape at position {at}"),
                (_, other) => return raise!(vm, ValueError, "decoding error; unknown error handling code: {other}"),
            },
            [b'\\', rest @ ..] => {
                let (code, count) = common_escape(rest, &mut warning);
                (code, 1 + count)
            }
            rest => (Some(rest[0].into()), 1),
        };
        out.extend(code.map(|code| code as u8));
        at += size;
    }
    warn(vm, warning).map(|()| out)
}
