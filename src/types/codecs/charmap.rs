//! Codecs that are given by a table, as the single-byte encodings are.

use super::driver::{self, characters_from, fault};
use crate::object::prelude::*;

const UNDEFINED: &str = "character maps to <undefined>";
/// The character that marks a gap in a table.
const GAP: u32 = 0xFFFE;

fn look_up(vm: &Vm, table: &Value, code: u32) -> PyResult {
    Ok(vm.catch(vm.get_item(table, &code.into()), &exc::LookupError)?.unwrap_or_default())
}

pub fn decode(vm: &Vm, bytes: &[u8], errors: Option<&str>, table: &Value) -> PyResult<Ref<Str>> {
    let characters: Option<Vec<u32>> = table.exact::<Str>().map(|table| table.code_points().take(256).collect());
    let decoded = driver::decode(vm, "charmap", bytes, errors, |input, start, out| {
        for (at, &byte) in input.iter().enumerate().skip(start) {
            let code = if let Some(characters) = &characters {
                characters.get(usize::from(byte)).copied().unwrap_or(GAP)
            } else {
                let entry = look_up(vm, table, byte.into())?;
                match (entry.downcast::<Str>(), entry.as_i64()) {
                    (Some(text), _) if text.len() == 1 => text.code_point_at(0).unwrap_or(GAP),
                    (Some(text), _) => {
                        out.push_str(text);
                        continue;
                    }
                    (_, Some(code @ 0..=0x10FFFF)) => code as u32,
                    _ if entry.is_none() => GAP,
                    _ if entry.is_int() => {
                        return raise!(vm, TypeError, "character mapping must be in range(0x110000)");
                    }
                    _ => return raise!(vm, TypeError, "character mapping must return integer, None or str"),
                }
            };
            if code == GAP {
                return Ok(fault(at, at + 1, UNDEFINED));
            }
            out.push_code_point(code);
        }
        Ok(Ok(input.len()))
    });
    Ok(decoded?.0)
}

/// Appends the bytes of a character, and says whether it has any.
fn encode_one(vm: &Vm, table: &Value, code: u32, out: &mut Vec<u8>) -> PyResult<bool> {
    let entry = look_up(vm, table, code)?;
    match (entry.as_i64(), entry.downcast::<Bytes>()) {
        (Some(byte @ 0..=0xFF), _) => out.try_push(vm, byte as u8).map(|()| true),
        (_, Some(bytes)) => out.try_extend(vm, bytes.as_bytes()).map(|()| true),
        _ if entry.is_none() => Ok(false),
        _ if entry.is_int() => raise!(vm, TypeError, "character mapping must be in range(256)"),
        _ => raise!(vm, TypeError, "character mapping must return integer, bytes or None, not {}", entry.type_name()),
    }
}

pub fn encode(vm: &Vm, text: &Str, errors: Option<&str>, table: &Value) -> PyResult<Ref<Bytes>> {
    driver::encode(vm, ("charmap", 1), text, errors, Vec::new(), |text, at, out| {
        let mut characters = characters_from(text, at);
        while let Some((start, code)) = characters.next() {
            if !encode_one(vm, table, code, out)? {
                for (end, code) in characters {
                    if encode_one(vm, table, code, &mut Vec::new())? {
                        return Ok(fault(start, end, UNDEFINED));
                    }
                }
                return Ok(fault(start, text.len(), UNDEFINED));
            }
        }
        Ok(Ok(()))
    })
}

/// The table for encoding that undoes a table for decoding.
pub fn invert(vm: &Vm, characters: &Str) -> PyResult<Ref<Dict>> {
    let table = Dict::new(vm)?;
    let mut entries = characters.code_points().take(256).enumerate().filter(|&(_, code)| code != GAP);
    entries.try_for_each(|(byte, code)| table.set(vm, &code.into(), byte.into())).map(|()| table)
}
