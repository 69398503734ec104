//! What `str`, `bytes` and `bytearray` have in common. One set of methods serves all three, through `Text`.

mod case;
mod edit;
pub mod iterator;
pub mod search;
pub mod sequence;
mod split;
pub mod utf8;

use crate::object::Receiver;
use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::types::bytearray::ByteArray;
use crate::types::str::count_code_points;
use crate::types::unicode;

/// The content of a string or a bytes-like object. Results take the type of the receiver.
pub enum Text<'a> {
    Str(&'a Str),
    Bytes(&'a Bytes),
    /// A `bytearray`, or as an operand any other bytes-like object.
    Lent(Buffer),
}

/// The owner of the shared methods.
pub struct Shared;

impl core::ops::Deref for Text<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Text::Str(text) => text.as_bytes(),
            Text::Bytes(bytes) => bytes.as_bytes(),
            Text::Lent(buffer) => buffer,
        }
    }
}

impl<'a> Receiver<'a> for Text<'a> {
    #[inline(always)]
    fn receive(vm: &Vm, this: &'a Value) -> PyResult<Self> {
        this.downcast::<Str>().map_or_else(|| Text::of_binary(vm, this), |text| Ok(Text::Str(text)))
    }
}

impl<'a> Text<'a> {
    fn of_binary(vm: &Vm, this: &'a Value) -> PyResult<Self> {
        match this.downcast::<Bytes>() {
            Some(bytes) => Ok(Text::Bytes(bytes)),
            None => Ok(Text::Lent(<&ByteArray>::receive(vm, this)?.lend())),
        }
    }

    #[inline(always)]
    pub fn is_str(&self) -> bool {
        matches!(self, Text::Str(_))
    }

    /// Whether some characters take several bytes.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        matches!(self, Text::Str(text) if !text.is_ascii())
    }

    /// The number of characters.
    #[inline(always)]
    pub fn length(&self) -> usize {
        if let Text::Str(text) = self { text.len() } else { self.len() }
    }

    #[inline(always)]
    pub fn offset_of(&self, position: usize) -> usize {
        if let Text::Str(text) = self { text.offset_of(position) } else { position.min(self.len()) }
    }

    #[inline(always)]
    pub fn position_of(&self, offset: usize) -> usize {
        if let Text::Str(text) = self { text.position_of(offset) } else { offset }
    }

    /// The number of characters in a part of the content.
    #[inline(always)]
    fn measure(&self, part: &[u8]) -> usize {
        if self.is_wide() { count_code_points(part) } else { part.len() }
    }

    /// The character at an offset, and the offset of the next.
    #[inline(always)]
    fn character(&self, at: usize) -> (u32, usize) {
        if self.is_wide() { utf8::decode(self, at) } else { (self[at].into(), at + 1) }
    }

    #[inline(always)]
    fn is_space(&self, code: u32) -> bool {
        if self.is_str() { unicode::is_space(code) } else { is_space(code as u8) }
    }

    /// An argument of the same family. `refuse` words the error for a `str`.
    #[inline(always)]
    fn operand<'b>(&self, vm: &Vm, value: &'b Value, refuse: impl FnOnce() -> Raised) -> PyResult<Text<'b>> {
        match self {
            Text::Str(_) => value.downcast::<Str>().map(Text::Str).ok_or_else(refuse),
            _ => {
                value.exact::<Bytes>().map_or_else(|| vm.buffer(value).map(Text::Lent), |bytes| Ok(Text::Bytes(bytes)))
            }
        }
    }

    /// A new value of the receiver's type, of `len` characters, whose bytes `fill` writes.
    #[inline(always)]
    pub fn build(&self, vm: &Vm, byte_len: usize, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult {
        match self {
            _ if byte_len == 0 => self.part(vm, b""),
            Text::Str(_) => Str::build(vm, byte_len, len, fill).into_py(vm),
            Text::Bytes(_) => Bytes::build(vm, byte_len, fill).into_py(vm),
            Text::Lent(_) => {
                let mut bytes = try_vec(vm, byte_len)?;
                bytes.write_spare(|room| {
                    fill(&mut room[..byte_len]);
                    byte_len
                });
                ByteArray::new(vm, bytes).into_py(vm)
            }
        }
    }

    /// A copy with each byte changed, in a way that keeps the text well formed.
    #[inline(always)]
    pub fn mapped(&self, vm: &Vm, change: impl Fn(u8) -> u8) -> PyResult {
        self.build(vm, self.len(), self.length(), |out| map_bytes(out, self, change))
    }

    /// A part of the content, as a value of the receiver's type.
    #[inline]
    pub fn part(&self, vm: &Vm, part: &[u8]) -> PyResult {
        match self {
            Text::Str(text) if part.len() == self.len() => text.to_exact(vm).into_py(vm),
            Text::Str(_) => Str::from_counted(vm, part, self.measure(part)).into_py(vm),
            Text::Bytes(bytes) if part.len() == self.len() && bytes.is_exact() => bytes.into_py(vm),
            Text::Bytes(_) => part.into_py(vm),
            Text::Lent(_) => ByteArray::copy_of(vm, part).into_py(vm),
        }
    }

    /// `part`, by its offsets.
    #[inline(always)]
    pub fn range(&self, vm: &Vm, start: usize, end: usize) -> PyResult {
        match self {
            Text::Str(text) if text.is_ascii() && end - start < text.len() => {
                Str::from_ascii_range(vm, text.as_bytes(), start, end).into_py(vm)
            }
            _ => self.part(vm, &self[start..end]),
        }
    }

    #[inline]
    fn unchanged(&self, vm: &Vm) -> PyResult {
        if let Text::Str(text) = self { text.to_exact(vm).into_py(vm) } else { self.part(vm, self) }
    }
}

/// `copy_from_slice`, which for a few bytes is two moves that may overlap, and no call.
#[inline(always)]
pub fn copy_short(out: &mut [u8], bytes: &[u8]) {
    #[inline(always)]
    fn ends<const N: usize>(out: &mut [u8], bytes: &[u8]) {
        out[..N].copy_from_slice(&bytes[..N]);
        out[bytes.len() - N..].copy_from_slice(&bytes[bytes.len() - N..]);
    }
    let (out, len) = (&mut out[..bytes.len()], bytes.len());
    match len {
        17.. => out.copy_from_slice(bytes),
        8.. => ends::<8>(out, bytes),
        4.. => ends::<4>(out, bytes),
        1.. => [out[0], out[len / 2], out[len - 1]] = [bytes[0], bytes[len / 2], bytes[len - 1]],
        0 => {}
    }
}

#[inline(always)]
fn map_bytes(out: &mut [u8], bytes: &[u8], change: impl Fn(u8) -> u8) {
    crate::rt::simd::widest(out.len(), || out.iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = change(byte)));
}

/// Writes at the front of `out`, and moves past it.
#[inline(always)]
pub fn put(out: &mut &mut [u8], bytes: &[u8]) {
    let (front, rest) = core::mem::take(out).split_at_mut(bytes.len());
    copy_short(front, bytes);
    *out = rest;
}

/// Fills `out`, whose length is a multiple of the unit's, with copies of it.
pub fn fill_with(out: &mut [u8], unit: &[u8]) {
    if let [byte] = *unit {
        return out.fill(byte);
    }
    let mut filled = unit.len().min(out.len());
    out[..filled].copy_from_slice(&unit[..filled]);
    while filled < out.len() {
        let count = filled.min(out.len() - filled);
        out.copy_within(..count, filled);
        filled += count;
    }
}

/// C's `isspace`.
#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, 9..=13 | b' ')
}

pub fn trim_spaces(text: &[u8]) -> &[u8] {
    let text = &text[text.iter().take_while(|&&byte| is_space(byte)).count()..];
    &text[..text.len() - text.iter().rev().take_while(|&&byte| is_space(byte)).count()]
}
