//! The values that compiled code can hold, and the encoding of their text.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use num_bigint::{BigInt, BigUint, Sign};

use super::CodeUnit;

/// UTF-8, extended with lone surrogates in their three-byte form. Pairs are never joined.
pub type Text = Rc<[u8]>;

/// Appends a code point, which may be a surrogate.
pub fn push_code_point(text: &mut Vec<u8>, point: u32) {
    match char::from_u32(point) {
        Some(character) => text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => text.extend([0xED, 0x80 | (point >> 6 & 0x3F) as u8, 0x80 | (point & 0x3F) as u8]),
    }
}

/// The code points of well-formed text.
pub fn code_points(text: &[u8]) -> impl Iterator<Item = u32> {
    text.chunk_by(|_, next| next & 0xC0 == 0x80).map(|bytes| {
        let lead = u32::from(bytes[0]) & (0x7F >> bytes[0].leading_ones());
        bytes[1..].iter().fold(lead, |point, byte| point << 6 | u32::from(byte & 0x3F))
    })
}

/// Two constants are equal when one can stand for the other: `1`, `1.0` and `True` differ, as do `0.0` and `-0.0`.
#[derive(Clone, Debug)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// Always outside the range of `Int`.
    BigInt(Rc<BigInt>),
    Float(f64),
    Complex(f64, f64),
    Str(Text),
    Bytes(Rc<[u8]>),
    Tuple(Rc<[Constant]>),
    /// The members in the order of insertion, which decides the order of iteration. Equal members may repeat.
    FrozenSet(Rc<[Constant]>),
    Code(Rc<CodeUnit>),
}

impl Constant {
    pub fn text(text: &str) -> Constant {
        Constant::Str(text.as_bytes().into())
    }

    pub fn from_big(value: BigInt) -> Constant {
        i64::try_from(&value).map_or_else(|_| Constant::BigInt(Rc::new(value)), Constant::Int)
    }

    /// The integer with this sign and these little-endian limbs.
    pub fn from_limbs(negative: bool, limbs: &[u64]) -> Constant {
        let halves = limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect();
        Constant::from_big(BigInt::from_biguint(if negative { Sign::Minus } else { Sign::Plus }, BigUint::new(halves)))
    }

    /// Whether a big integer is negative, and its little-endian limbs.
    pub fn limbs(value: &BigInt) -> (bool, Vec<u64>) {
        (value.sign() == Sign::Minus, value.magnitude().to_u64_digits())
    }

    pub fn is_true(&self) -> bool {
        match self {
            Constant::None => false,
            Constant::Ellipsis | Constant::BigInt(_) | Constant::Code(_) => true,
            Constant::Bool(value) => *value,
            Constant::Int(value) => *value != 0,
            Constant::Float(value) => *value != 0.0,
            Constant::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Constant::Str(bytes) | Constant::Bytes(bytes) => !bytes.is_empty(),
            Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Constant::None => "NoneType",
            Constant::Ellipsis => "ellipsis",
            Constant::Bool(_) => "bool",
            Constant::Int(_) | Constant::BigInt(_) => "int",
            Constant::Float(_) => "float",
            Constant::Complex(..) => "complex",
            Constant::Str(_) => "str",
            Constant::Bytes(_) => "bytes",
            Constant::Tuple(_) => "tuple",
            Constant::FrozenSet(_) => "frozenset",
            Constant::Code(_) => "code",
        }
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        use Constant::*;
        match (self, other) {
            (None, None) | (Ellipsis, Ellipsis) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (BigInt(a), BigInt(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits(),
            (Complex(a, b), Complex(c, d)) => a.to_bits() == c.to_bits() && b.to_bits() == d.to_bits(),
            (Str(a), Str(b)) | (Bytes(a), Bytes(b)) => a == b,
            (Tuple(a), Tuple(b)) => a == b,
            (FrozenSet(a), FrozenSet(b)) => a == b || members(a) == members(b),
            (Code(a), Code(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Constant {}

fn members(items: &[Constant]) -> hashbrown::HashSet<&Constant> {
    items.iter().collect()
}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        core::mem::discriminant(self).hash(state);
        match self {
            Constant::None | Constant::Ellipsis => {}
            Constant::Bool(value) => value.hash(state),
            Constant::Int(value) => value.hash(state),
            Constant::BigInt(value) => value.hash(state),
            Constant::Float(value) => value.to_bits().hash(state),
            Constant::Complex(real, imaginary) => (real.to_bits(), imaginary.to_bits()).hash(state),
            Constant::Str(bytes) | Constant::Bytes(bytes) => bytes.hash(state),
            Constant::Tuple(items) => items.hash(state),
            Constant::FrozenSet(items) => members(items).len().hash(state),
            Constant::Code(code) => (&code.name, code.first_line, &code.line_table).hash(state),
        }
    }
}
