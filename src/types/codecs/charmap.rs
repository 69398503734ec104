//! Codecs that are given by a table, as the single-byte encodings are.

use super::driver::{self, characters_from, fault, is_surrogate};
use super::simple::encode_bytewise;
use super::units;
use crate::object::prelude::*;
use alloc::rc::Rc;

const UNDEFINED: &str = "character maps to <undefined>";
/// The character that marks a gap in a table.
const GAP: u32 = 0xFFFE;

fn look_up(vm: &Vm, table: &Value, code: u32) -> PyResult {
    Ok(vm.catch(vm.get_item(table, &code.into()), &exc::LookupError)?.unwrap_or_default())
}

/// What `Units` has for a byte that needs a closer look. It is a surrogate.
const UNUSUAL: u16 = 0xD800;

/// The character of each byte.
type Units = [u16; 256];

/// A program tends to use one encoding, so the last table is kept.
fn units_of(table: &Str) -> Rc<Units> {
    static RECENT: Global<RefCell<Option<(Ref<Str>, Rc<Units>)>>> = Global::new(RefCell::new(None));
    match &mut *RECENT.borrow_mut() {
        Some((known, units)) if known.is(table) => units.clone(),
        recent => {
            let mut codes = table.code_points().map(|code| u16::try_from(code).ok().filter(|_| code != GAP));
            let units = Rc::new(core::array::from_fn(|_| codes.next().flatten().unwrap_or(UNUSUAL)));
            recent.insert((table.to_ref(), units)).1.clone()
        }
    }
}

pub fn decode(vm: &Vm, bytes: &[u8], errors: Option<&str>, table: &Value) -> PyResult<Ref<Str>> {
    let characters = table.exact::<Str>().map(|table| (table, units_of(table)));
    let decoded = driver::decode(vm, "charmap", bytes, errors, |input, mut next, out| {
        loop {
            if let Some((_, units)) = &characters {
                next += units::push_mapped(out, &input[next..], |byte| units[usize::from(byte)]);
            }
            let (at, Some(&byte)) = (next, input.get(next)) else { return Ok(Ok(next)) };
            next += 1;
            let code = if let Some((table, _)) = characters {
                table.code_point_at(byte.into()).unwrap_or(GAP)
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
    });
    Ok(decoded?.0)
}

/// Appends the bytes of a character, and says whether it has any.
fn encode_one(vm: &Vm, table: &Value, code: u32, out: &mut Vec<u8>) -> PyResult<bool> {
    if let Some(map) = table.exact::<EncodingMap>() {
        let byte = u16::try_from(code).ok().and_then(|unit| u8::try_from(map.byte_of(unit)).ok());
        return out.try_extend(vm, byte.as_slice()).map(|()| byte.is_some());
    }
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
    if let Some(map) = table.exact::<EncodingMap>()
        && let Some(bytes) = encode_bytewise(vm, text, |unit| map.byte_of(unit))?
    {
        return Ok(bytes);
    }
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

payload! {
    /// Characters of the basic plane, in pages of 256. The first page is empty.
    struct EncodingMap(EncodingMapData) of ENCODING_MAP { page_numbers: Plain<[u8; 256]>, pages: Plain<Vec<[u16; 256]>> }
}

native_type! {
    /// The bytes of a single-byte encoding, by their characters.
    static ENCODING_MAP: EncodingMap = "EncodingMap" { members: [EncodingMap::METHODS], }
}

const EMPTY_PAGE: [u16; 256] = [u16::MAX; 256];

impl EncodingMap {
    /// The byte of a character, or a number that is more than a byte.
    #[inline(always)]
    fn byte_of(&self, unit: u16) -> u16 {
        let [low, high] = unit.to_le_bytes().map(usize::from);
        self.pages[usize::from(self.page_numbers[high])][low]
    }
}

methods! { impl EncodingMap as METHODS:
    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn size(&self, _vm: &Vm) -> usize {
        size_of::<EncodingMap>() + size_of_val(&self.pages[..])
    }
}

/// The table for encoding that undoes a table for decoding.
pub fn invert(vm: &Vm, characters: &Str) -> PyResult {
    let mut entries = characters.code_points().take(256).enumerate().filter(|&(_, code)| code != GAP);
    // As in CPython, any table but the usual kind gives a dict. That also leaves at most 249 pages.
    if entries.clone().next() != Some((0, 0)) || entries.clone().any(|(_, code)| code > 0xffff || is_surrogate(code)) {
        let table = Dict::new(vm)?;
        return entries.try_for_each(|(byte, code)| table.set(vm, &code.into(), byte.into())).map(|()| table.into());
    }
    let (mut page_numbers, mut pages) = ([0; 256], vec![EMPTY_PAGE]);
    for (byte, code) in entries {
        let number = &mut page_numbers[code as usize >> 8];
        if *number == 0 {
            *number = pages.len() as u8;
            pages.push(EMPTY_PAGE);
        }
        pages[usize::from(*number)][code as usize & 0xff] = byte as u16;
    }
    EncodingMap::alloc(vm, EncodingMapData { page_numbers: Plain(page_numbers), pages: Plain(pages) }).into_py(vm)
}
