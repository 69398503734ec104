//! UTF-7 (RFC 2152).

use super::driver::{self, Progress, fault};
use super::wide::{join_surrogates, utf16_units};
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

pub const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn sextet(byte: u8) -> Option<u32> {
    BASE64.iter().position(|&digit| digit == byte).map(|value| value as u32)
}

fn is_direct(code: u32) -> bool {
    matches!(u8::try_from(code), Ok(b'\t' | b'\n' | b'\r' | b' '..=b'*' | b','..=b'[' | b']'..=b'}'))
}

pub fn encode(vm: &Vm, text: &Str) -> PyResult<Vec<u8>> {
    let (mut out, mut codes) = (try_vec(vm, 5 * text.as_bytes().len())?, text.code_points().peekable());
    while let Some(first) = codes.next() {
        if is_direct(first) || first == b'+'.into() {
            out.extend([first as u8].into_iter().chain((first == b'+'.into()).then_some(b'-')));
            continue;
        }
        out.push(b'+');
        let (mut bits, mut count) = (0u32, 0);
        let run = [first].into_iter().chain(core::iter::from_fn(|| codes.next_if(|&code| !is_direct(code))));
        for unit in run.flat_map(utf16_units) {
            (bits, count) = (bits << 16 | unit, count + 16);
            while count >= 6 {
                count -= 6;
                out.push(BASE64[(bits >> count & 63) as usize]);
            }
        }
        out.extend((count > 0).then(|| BASE64[(bits << (6 - count) & 63) as usize]));
        out.extend(
            codes.peek().is_none_or(|&next| next == b'-'.into() || sextet(next as u8).is_some()).then_some(b'-'),
        );
    }
    Ok(out)
}

/// Decodes the shifted run whose `+` is at `start`, and says where it ends.
fn decode_run(input: &[u8], start: usize, out: &mut StrBuilder) -> Progress {
    let (mut at, mut bits, mut count, mut high) = (start + 1, 0u32, 0, None);
    while let Some(value) = input.get(at).copied().and_then(sextet) {
        (bits, count, at) = (bits << 6 | value, count + 6, at + 1);
        if count >= 16 {
            count -= 16;
            let unit = bits >> count;
            bits &= (1 << count) - 1;
            match high.take() {
                Some(high) if (0xDC00..0xE000).contains(&unit) => out.push_code_point(join_surrogates(high, unit)),
                lone => {
                    lone.into_iter().for_each(|lone| out.push_code_point(lone));
                    if (0xD800..0xDC00).contains(&unit) { high = Some(unit) } else { out.push_code_point(unit) }
                }
            }
        }
    }
    match input.get(at) {
        None if high.is_some() || count >= 6 || bits != 0 => fault(start, at, "unterminated shift sequence"),
        None => Ok(at),
        Some(_) if count >= 6 => fault(start, at + 1, "partial character in shift sequence"),
        Some(_) if bits != 0 => fault(start, at + 1, "non-zero padding bits in shift sequence"),
        Some(&next) => {
            high.filter(|_| next.is_ascii()).into_iter().for_each(|lone| out.push_code_point(lone));
            Ok(at + usize::from(next == b'-'))
        }
    }
}

pub fn decode(vm: &Vm, bytes: &[u8], errors: Option<&str>, last: bool) -> PyResult<(Ref<Str>, usize)> {
    let step = |input: &[u8], mut at: usize, out: &mut StrBuilder| loop {
        let (byte, size) = match &input[at..] {
            [] => return Ok(at),
            [0x80..=0xFF, ..] => return fault(at, at + 1, "unexpected special character"),
            [b'+', b'-', ..] => (b'+', 2),
            [b'+', next, ..] if sextet(*next).is_none() => return fault(at, at + 2, "ill-formed sequence"),
            [b'+', run @ ..] if !last && run.iter().all(|&byte| sextet(byte).is_some()) => return Ok(at),
            [b'+', ..] => {
                at = decode_run(input, at, out)?;
                continue;
            }
            &[byte, ..] => (byte, 1),
        };
        out.push_ascii(&[byte]);
        at += size;
    };
    driver::decode(vm, "utf7", bytes, errors, |input, at, out| Ok(step(input, at, out)))
}
