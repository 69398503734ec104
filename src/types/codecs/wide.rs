//! UTF-16 and UTF-32.

use super::driver::{self, Progress, characters_from, fault, is_surrogate};
use super::units;
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

/// The numbers are those of `utf_16_ex_decode`.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Little = -1,
    /// Given by a byte order mark, and little-endian without one.
    Marked = 0,
    Big = 1,
}

#[derive(Clone, Copy)]
pub struct Wide {
    /// The size of a code unit: 2 or 4.
    pub unit: usize,
    pub order: Order,
}

const MARK: u32 = 0xFEFF;

pub fn join_surrogates(high: u32, low: u32) -> u32 {
    0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF)
}

/// The one or two UTF-16 units of a code point.
pub fn utf16_units(code: u32) -> impl Iterator<Item = u32> {
    let above = code.checked_sub(0x1_0000);
    [above.map_or(code, |above| 0xD800 | above >> 10)].into_iter().chain(above.map(|above| 0xDC00 | above & 0x3FF))
}

impl Wide {
    fn name(self) -> &'static str {
        [["utf-16-le", "utf-16", "utf-16-be"], ["utf-32-le", "utf-32", "utf-32-be"]][self.unit / 4]
            [(self.order as i8 + 1) as usize]
    }

    /// The code unit that starts the bytes.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Option<u32> {
        Some(match (self.unit, self.order) {
            (2, Order::Big) => u16::from_be_bytes(*bytes.first_chunk()?).into(),
            (2, _) => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            (_, Order::Big) => u32::from_be_bytes(*bytes.first_chunk()?),
            _ => u32::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    #[inline]
    pub fn write(self, out: &mut Vec<u8>, unit: u32) {
        match (self.unit, self.order) {
            (2, Order::Big) => out.extend((unit as u16).to_be_bytes()),
            (2, _) => out.extend((unit as u16).to_le_bytes()),
            (_, Order::Big) => out.extend(unit.to_be_bytes()),
            _ => out.extend(unit.to_le_bytes()),
        }
    }

    /// Encodes text that has no surrogates.
    fn encode_valid(self, vm: &Vm, text: &Str) -> PyResult<Ref<Bytes>> {
        let (bytes, marks) = (text.as_bytes(), usize::from(self.order == Order::Marked));
        if self.unit == 4 {
            return Bytes::build(vm, 4 * (marks + text.len()), |out| {
                let codes = [MARK].into_iter().take(marks).chain(text.code_points());
                let mut slots = out.as_chunks_mut().0.iter_mut();
                codes.for_each(|code| {
                    let word = if self.order == Order::Big { code.to_be_bytes() } else { code.to_le_bytes() };
                    slots.next().into_iter().for_each(|slot| *slot = word);
                });
            });
        }
        // A character that takes two units takes four bytes.
        let most = marks + text.len() + (bytes.len() - text.len()) / 3 + units::SLACK;
        Bytes::read(vm, 2 * most, |room| {
            let out = room.as_chunks_mut().0;
            out[0] = (MARK as u16).to_le_bytes();
            let count = marks + units::write_all(&mut out[marks..], bytes);
            if self.order == Order::Big {
                out[..count].iter_mut().for_each(|unit| *unit = u16::from_le_bytes(*unit).to_be_bytes());
            }
            Ok(2 * count)
        })
    }

    pub fn encode(self, vm: &Vm, text: &Str, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
        if text.as_str().is_some() {
            return self.encode_valid(vm, text);
        }
        let mut start = Vec::new();
        if self.order == Order::Marked {
            self.write(&mut start, MARK);
        }
        driver::encode(vm, (self.name(), self.unit), text, errors, start, |text, at, out| {
            for (position, code) in characters_from(text, at) {
                out.grow(vm, 4)?;
                match self.unit {
                    _ if is_surrogate(code) => return Ok(fault(position, position + 1, "surrogates not allowed")),
                    2 => utf16_units(code).for_each(|unit| self.write(out, unit)),
                    _ => self.write(out, code),
                }
            }
            Ok(Ok(()))
        })
    }

    /// The text, the number of bytes used, and the order that a mark gave.
    pub fn decode(self, vm: &Vm, bytes: &[u8], errors: Option<&str>, last: bool) -> PyResult<(Ref<Str>, usize, Order)> {
        let is_marked =
            |&order: &Order| self.order == Order::Marked && Wide { order, ..self }.read(bytes) == Some(MARK);
        let marked = [Order::Little, Order::Big].into_iter().find(is_marked);
        let order = marked.unwrap_or(self.order);
        let codec = Wide { order: if order == Order::Big { order } else { Order::Little }, ..self };
        let mut skip = marked.map_or(0, |_| self.unit);
        let (text, used) = driver::decode(vm, codec.name(), bytes, errors, |input, at, out| {
            Ok(codec.decode_from(input, at + core::mem::take(&mut skip), out, last))
        })?;
        Ok((text, used, order))
    }

    fn decode_from(self, input: &[u8], mut at: usize, out: &mut StrBuilder, last: bool) -> Progress {
        loop {
            if (self.unit, self.order) == (2, Order::Little) {
                at += 2 * out.push_units(input[at..].as_chunks().0);
            }
            let Some(mut code) = self.read(&input[at..]) else { break };
            let mut next = at + self.unit;
            match (self.unit, code) {
                (2, 0xDC00..0xE000) => return fault(at, next, "illegal encoding"),
                (2, 0xD800..0xDC00) => match self.read(&input[next..]) {
                    Some(low @ 0xDC00..0xE000) => (code, next) = (join_surrogates(code, low), next + 2),
                    Some(_) => return fault(at, next, "illegal UTF-16 surrogate"),
                    None if last => return fault(at, input.len(), "unexpected end of data"),
                    None => return Ok(at),
                },
                (_, 0xD800..0xE000) => {
                    return fault(at, next, "code point in surrogate code point range(0xd800, 0xe000)");
                }
                (_, 0x11_0000..) => return fault(at, next, "code point not in range(0x110000)"),
                _ => {}
            }
            out.push_code_point(code);
            at = next;
        }
        if last && at < input.len() { fault(at, input.len(), "truncated data") } else { Ok(at) }
    }
}
