//! UTF-8, ASCII and Latin-1.

use super::driver::{self, characters_from, fault, is_surrogate};
use super::units;
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::str::{StrBuilder, encode_code_point};

/// Decodes UTF-8, and says how many bytes it used. Unless this is the last input, it leaves an unfinished sequence.
#[inline]
pub fn decode_utf8(vm: &Vm, bytes: &[u8], errors: Option<&str>, last: bool) -> PyResult<(Ref<Str>, usize)> {
    if bytes.is_ascii() {
        return Ok((Str::from_counted(vm, bytes, bytes.len())?, bytes.len()));
    }
    if simd::is_utf8(bytes) {
        return Ok((Str::from_text(vm, bytes)?, bytes.len()));
    }
    decode_damaged_utf8(vm, bytes, errors, last)
}

fn decode_damaged_utf8(vm: &Vm, bytes: &[u8], errors: Option<&str>, last: bool) -> PyResult<(Ref<Str>, usize)> {
    driver::decode(vm, "utf-8", bytes, errors, |input, at, out| {
        let error = str::from_utf8(&input[at..]).err();
        let start = error.map_or(input.len(), |error| at + error.valid_up_to());
        out.push_text(&input[at..start]);
        Ok(match (error.and_then(|error| error.error_len()), &input[start..]) {
            (_, []) => Ok(start),
            // `surrogatepass` may yet accept the start of a surrogate.
            (None, _) | (_, [0xED, 0xA0..0xC0]) if !last => Ok(start),
            (None, _) => fault(start, input.len(), "unexpected end of data"),
            (Some(len), [0xC2..=0xF4, ..]) => fault(start, start + len, "invalid continuation byte"),
            _ => fault(start, start + 1, "invalid start byte"),
        })
    })
}

pub fn decode_ascii(vm: &Vm, bytes: &[u8], errors: Option<&str>) -> PyResult<Ref<Str>> {
    if bytes.is_ascii() {
        return Str::from_counted(vm, bytes, bytes.len());
    }
    let decoded = driver::decode(vm, "ascii", bytes, errors, |input, at, out| {
        let end = at + input[at..].iter().take_while(|byte| byte.is_ascii()).count();
        out.push_ascii(&input[at..end]);
        Ok(if end == input.len() { Ok(end) } else { fault(end, end + 1, "ordinal not in range(128)") })
    });
    Ok(decoded?.0)
}

pub fn decode_latin1(vm: &Vm, bytes: &[u8]) -> PyResult<Ref<Str>> {
    if bytes.is_ascii() {
        return Str::from_counted(vm, bytes, bytes.len());
    }
    let mut out = StrBuilder::new();
    out.reserve(2 * bytes.len());
    units::push_mapped(&mut out, bytes, u16::from);
    out.finish(vm)
}

/// Encodes text in one byte for each character, unless `byte_of` gives some unit a number that is more than a byte.
#[inline(always)]
pub(super) fn encode_bytewise(vm: &Vm, text: &Str, byte_of: impl Fn(u16) -> u16) -> PyResult<Option<Ref<Bytes>>> {
    let mut is_complete = false;
    let bytes = Bytes::build(vm, text.len(), |mut out| {
        is_complete = units::all_batches(text.as_bytes(), |batch| {
            let Some(slots) = out.split_off_mut(..batch.len()) else { return false };
            let write = |seen, (slot, &unit): (&mut u8, _)| {
                let byte = byte_of(u16::from_le_bytes(unit));
                *slot = byte as u8;
                seen | byte
            };
            slots.iter_mut().zip(batch).fold(0, write) <= 0xff
        });
    })?;
    Ok(is_complete.then_some(bytes))
}

/// Encodes each character that it `accepts` with `write`, which takes no more bytes than UTF-8 does.
#[inline(always)]
fn encode_where(
    vm: &Vm,
    (encoding, reason): (&str, &'static str),
    text: &Str,
    errors: Option<&str>,
    accepts: impl Fn(u32) -> bool,
    write: impl Fn(&mut Vec<u8>, u32),
) -> PyResult<Ref<Bytes>> {
    driver::encode(vm, (encoding, 1), text, errors, Vec::new(), |text, at, out| {
        out.grow(vm, text.as_bytes().len() - text.offset_of(at))?;
        let mut characters = characters_from(text, at);
        while let Some((start, code)) = characters.next() {
            if accepts(code) {
                write(out, code);
            } else if errors != Some("ignore") {
                return Ok(fault(
                    start,
                    start + 1 + characters.take_while(|&(_, code)| !accepts(code)).count(),
                    reason,
                ));
            }
        }
        Ok(Ok(()))
    })
}

pub fn encode_utf8(vm: &Vm, text: &Str, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
    if text.as_str().is_some() {
        return Bytes::new(vm, text.as_bytes());
    }
    let write = |out: &mut Vec<u8>, code| out.extend_from_slice(encode_code_point(code, &mut [0; 4]));
    encode_where(vm, ("utf-8", "surrogates not allowed"), text, errors, |code| !is_surrogate(code), write)
}

/// ASCII or Latin-1, which have the code points below `limit`.
pub fn encode_narrow(vm: &Vm, text: &Str, errors: Option<&str>, limit: u32) -> PyResult<Ref<Bytes>> {
    if text.is_ascii() {
        return Bytes::new(vm, text.as_bytes());
    }
    if limit == 0x100
        && let Some(bytes) = encode_bytewise(vm, text, |unit| unit)?
    {
        return Ok(bytes);
    }
    let names =
        if limit == 0x80 { ("ascii", "ordinal not in range(128)") } else { ("latin-1", "ordinal not in range(256)") };
    encode_where(vm, names, text, errors, |code| code < limit, |out, code| out.push(code as u8))
}
