//! The text that has come and is not yet parsed, its encoding, and where in the document it is.

use super::errors::{Code, Parsed, require};
use crate::object::prelude::*;
use crate::types::str::count_code_points;
use alloc::rc::Rc;

/// Stands for bytes that don't decode. No token may hold it.
const UNDECODABLE: char = '\0';

#[derive(Default)]
enum Encoding {
    #[default]
    Undecided,
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    Narrow(Vec<char>),
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    /// Counted from 0.
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

#[derive(Default)]
pub struct Input {
    encoding: Encoding,
    /// Bytes that are not yet a whole character, or not yet enough to tell the encoding.
    pub undecoded: Vec<u8>,
    pub text: Rc<String>,
    /// The last offset whose position was worked out.
    counted: usize,
    position: Position,
}

/// The encoding that an XML declaration names, and where.
fn declared_encoding(head: &[u8]) -> Option<(&str, usize)> {
    let declaration = head.split(|&byte| byte == b'>').next().filter(|_| head.starts_with(b"<?xml"))?;
    let rest = &declaration[memchr::memmem::find(declaration, b"encoding")? + 8..];
    let [quote @ (b'"' | b'\''), rest @ ..] = rest.trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start() else {
        return None;
    };
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte)).count();
    let name = str::from_utf8(&rest[..length]).ok().filter(|_| rest.get(length) == Some(quote));
    name.filter(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()))
        .map(|name| (name, declaration.len() - rest.len()))
}

fn narrow_encoding(vm: &Vm, name: &str) -> Parsed<Encoding> {
    let all = vm.decode(&core::array::from_fn::<u8, 256, _>(|byte| byte as u8), name, Some("replace"))?;
    if all.len() != 256 {
        return Err(error!(vm, ValueError, "multi-byte encodings are not supported").into());
    }
    let character =
        |code| char::from_u32(code).filter(|&letter| letter != char::REPLACEMENT_CHARACTER).unwrap_or(UNDECODABLE);
    let table: Vec<char> = all.code_points().map(character).collect();
    let keeps_markup = b"<>&;=\"'?!/#%[]azAZ09 \n".iter().all(|&byte| table[usize::from(byte)] == byte.into());
    require(keeps_markup, Code::UNKNOWN_ENCODING).map(|()| Encoding::Narrow(table))
}

impl Input {
    pub fn has_started(&self) -> bool {
        !matches!(self.encoding, Encoding::Undecided)
    }

    pub fn is_utf8(&self) -> bool {
        matches!(self.encoding, Encoding::Utf8)
    }

    /// Tells the encoding from the first bytes, unless more are needed. This may run a codec's Python code.
    pub fn detect(vm: &Vm, head: &[u8], given: Option<&str>, is_final: bool) -> Parsed<Option<Input>> {
        let is_declaration = b"<?xml".starts_with(&head[..head.len().min(5)]) && !head.contains(&b'>');
        if !is_final && (is_declaration || head.len() < 2) {
            return Ok(None);
        }
        let (name, offset) = given.map(|name| (name, 0)).or_else(|| declared_encoding(head)).unwrap_or(("UTF-8", 0));
        let encoding = match (head, &name.to_ascii_uppercase()[..]) {
            ([0xFE, 0xFF, ..] | [0, _, ..], _) => Encoding::Utf16 { is_big_endian: true },
            ([0xFF, 0xFE, ..] | [_, 0, ..], _) => Encoding::Utf16 { is_big_endian: false },
            ([0xEF, 0xBB, ..], _) | (_, "UTF-8") => Encoding::Utf8,
            (_, "UTF-16" | "UTF-16BE" | "UTF-16LE") if given.is_none() => {
                return Err(super::errors::Stop::Malformed(Code::INCORRECT_ENCODING, offset));
            }
            (_, wide @ ("UTF-16" | "UTF-16BE" | "UTF-16LE")) => Encoding::Utf16 { is_big_endian: wide != "UTF-16LE" },
            _ => narrow_encoding(vm, name)?,
        };
        Ok(Some(Input { encoding, ..Input::default() }))
    }

    /// Forgets the text before an offset, and adds more.
    pub fn add(&mut self, vm: &Vm, parsed: usize, data: &[u8]) -> PyResult<()> {
        self.locate(parsed);
        self.counted = 0;
        let (text, mut joined) = (Rc::make_mut(&mut self.text), core::mem::take(&mut self.undecoded));
        text.drain(..parsed);
        text.try_reserve(data.len()).map_err(|_| vm.memory_error())?;
        let data = if joined.is_empty() { data } else { joined.try_extend(vm, data).map(|()| &joined[..])? };
        let used = match &self.encoding {
            Encoding::Undecided => 0,
            Encoding::Utf8 => simdutf8::compat::from_utf8(data).map(|valid| text.push_str(valid)).map_or_else(
                |error| {
                    text.push_str(str::from_utf8(&data[..error.valid_up_to()]).unwrap_or_default());
                    text.extend(error.error_len().map(|_| UNDECODABLE));
                    error.error_len().map_or(error.valid_up_to(), |_| data.len())
                },
                |()| data.len(),
            ),
            &Encoding::Utf16 { is_big_endian } => {
                let unit =
                    |&pair: &[u8; 2]| if is_big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
                let pairs = data.as_chunks().0;
                let whole =
                    pairs.len() - usize::from(pairs.last().is_some_and(|last| (0xD800..0xDC00).contains(&unit(last))));
                text.extend(
                    char::decode_utf16(pairs[..whole].iter().map(unit)).map(|letter| letter.unwrap_or(UNDECODABLE)),
                );
                2 * whole
            }
            Encoding::Narrow(table) => {
                text.extend(data.iter().map(|&byte| table[usize::from(byte)]));
                data.len()
            }
        };
        self.undecoded.try_extend(vm, &data[used..])
    }

    /// Text as it was in the document.
    pub fn encoded(&self, text: &str) -> Vec<u8> {
        match &self.encoding {
            Encoding::Utf16 { is_big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf16 { .. } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Narrow(table) => {
                text.chars().map(|letter| table.iter().position(|&known| known == letter).unwrap_or(0) as u8).collect()
            }
            _ => text.into(),
        }
    }

    /// Offsets only ever grow.
    pub fn locate(&mut self, offset: usize) -> Position {
        let Some(passed) = self.text.get(self.counted..offset) else { return self.position };
        let (bytes, position) = (passed.as_bytes(), &mut self.position);
        let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count();
        position.line += memchr::memchr_iter(b'\n', bytes).count() + lone_returns;
        position.column = match memchr::memrchr2(b'\n', b'\r', bytes) {
            Some(end) => count_code_points(&bytes[end + 1..]),
            None => position.column + count_code_points(bytes),
        };
        position.byte += match self.encoding {
            Encoding::Utf16 { .. } => 2 * passed.encode_utf16().count(),
            Encoding::Narrow(_) => count_code_points(bytes),
            _ => bytes.len(),
        };
        self.counted = offset;
        *position
    }
}
