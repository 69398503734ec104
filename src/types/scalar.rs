//! C's scalar types as bytes, under the format codes that `struct`, `array` and `memoryview` share.

use crate::object::prelude::*;
use crate::types::float::arithmetic::{from_half, to_half};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
    Bool,
    /// A `bytes` of length one.
    Byte,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub code: u8,
    pub kind: Kind,
    pub size: u8,
    pub big_endian: bool,
}

impl Scalar {
    /// The type with this code, as the C compiler lays it out.
    pub fn native(code: u8) -> Option<Scalar> {
        let size = match code {
            b'b' | b'B' | b'c' | b'?' => 1,
            b'h' | b'H' | b'e' => 2,
            b'i' | b'I' | b'f' => 4,
            b'l' | b'L' | b'q' | b'Q' | b'n' | b'N' | b'P' | b'd' => 8,
            _ => return None,
        };
        let kind = match code {
            b'c' => Kind::Byte,
            b'?' => Kind::Bool,
            b'e' | b'f' | b'd' => Kind::Float,
            b'a'.. => Kind::Signed,
            _ => Kind::Unsigned,
        };
        Some(Scalar { code, kind, size, big_endian: false })
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.size.into()
    }

    /// The least and the greatest value of an integer type.
    #[inline]
    pub fn range(self) -> (i128, i128) {
        let count = 1i128 << (8 * self.size);
        if self.kind == Kind::Signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// The bits of the item that starts the bytes.
    #[inline(always)]
    pub fn load(self, bytes: &[u8]) -> u64 {
        let bits = match self.size {
            1 => bytes[0].into(),
            2 => bytes.first_chunk().map_or(0, |&chunk| u16::from_le_bytes(chunk)).into(),
            4 => bytes.first_chunk().map_or(0, |&chunk| u32::from_le_bytes(chunk)).into(),
            _ => bytes.first_chunk().map_or(0, |&chunk| u64::from_le_bytes(chunk)),
        };
        self.reorder(bits)
    }

    #[inline(always)]
    pub fn store(self, bits: u64, out: &mut [u8]) {
        let bytes = self.reorder(bits).to_le_bytes();
        match self.size {
            1 => out[0] = bytes[0],
            2 => out[..2].copy_from_slice(&bytes[..2]),
            4 => out[..4].copy_from_slice(&bytes[..4]),
            _ => out[..8].copy_from_slice(&bytes),
        }
    }

    #[inline(always)]
    fn reorder(self, bits: u64) -> u64 {
        if self.big_endian { bits.swap_bytes() >> (64 - 8 * self.size) } else { bits }
    }

    /// The item that starts the bytes.
    #[inline]
    pub fn read(self, vm: &Vm, bytes: &[u8]) -> PyResult {
        let (bits, spare) = (self.load(bytes), 64 - 8 * self.size);
        Ok(match (self.kind, self.size) {
            (Kind::Signed, _) => ((bits << spare) as i64 >> spare).into(),
            (Kind::Unsigned, _) => bits.into(),
            (Kind::Float, 8) => f64::from_bits(bits).into(),
            (Kind::Float, 4) => f64::from(f32::from_bits(bits as u32)).into(),
            (Kind::Float, _) => from_half(bits as u16).into(),
            (Kind::Bool, _) => (bits != 0).into(),
            (Kind::Byte, _) => bytes[..1].into_py(vm)?,
        })
    }

    /// The bits of a value, or `None` if it does not fit. A `float` that is too large becomes infinite.
    #[inline]
    pub fn bits_of(self, vm: &Vm, value: &Value) -> PyResult<Option<u64>> {
        Ok(match (self.kind, self.size) {
            (Kind::Signed | Kind::Unsigned, _) => {
                let n = match value.as_small_int() {
                    Some(n) => Some(n.into()),
                    None => vm.index(value)?.int_view().and_then(|n| n.to_i128()),
                };
                let (min, max) = if self.code == b'P' { (i64::MIN.into(), u64::MAX.into()) } else { self.range() };
                n.filter(|n| (min..=max).contains(n)).map(|n| n as u64)
            }
            (Kind::Float, 8) => Some(vm.to_f64(value)?.to_bits()),
            (Kind::Float, 4) => Some((vm.to_f64(value)? as f32).to_bits().into()),
            (Kind::Float, _) => to_half(vm.to_f64(value)?).map(u64::from),
            (Kind::Bool, _) => Some(vm.is_true(value)?.into()),
            (Kind::Byte, _) => match value.downcast::<Bytes>().map(Bytes::as_bytes) {
                Some(&[byte]) => Some(byte.into()),
                Some(_) => None,
                None => return raise!(vm, TypeError, "char format requires a bytes object of length 1"),
            },
        })
    }
}
