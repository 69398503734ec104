//! Big integers to and from floats, text and bytes.

use super::big::{Big, BigView, Outcome, negate_limbs};
use crate::rt::gmp::{self, NoMemory, zeroed};
use crate::types::float::arithmetic::decompose;
use core::cmp::Ordering;
use smallvec::SmallVec;

/// The text of a number.
pub type Digits = SmallVec<u8, 64>;

const ALPHABET: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// Writes decimal digits at the end of a buffer, and says where they start.
#[inline]
pub fn write_decimal(buffer: &mut [u8], mut n: u64) -> usize {
    const PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut n) = ([[0; 2]; 100], 0);
        while n < 100 {
            pairs[n] = [b'0' + n as u8 / 10, b'0' + n as u8 % 10];
            n += 1;
        }
        pairs
    };
    let mut start = buffer.len();
    while n >= 10 {
        start -= 2;
        [buffer[start], buffer[start + 1]] = PAIRS[(n % 100) as usize];
        n /= 100;
    }
    if n != 0 || start == buffer.len() {
        start -= 1;
        buffer[start] = b'0' + n as u8;
    }
    start
}

/// The eight digits of a number below 10**8, in the order of a little-endian word.
#[inline(always)]
pub fn eight_digits(n: u64) -> u64 {
    let fours = (n / 10_000) | (n % 10_000) << 32;
    let high = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = high | (fours - high * 100) << 16;
    let high = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    high | (twos - high * 10) << 8 | u64::from_le_bytes([b'0'; 8])
}

/// The digits of a number below 10**8, and how many there are.
#[inline(always)]
pub fn short_decimal(n: u64) -> ([u8; 8], usize) {
    let digits = eight_digits(n);
    let zeros = (digits & u64::from_le_bytes([15; 8]) | 1 << 56).trailing_zeros() as usize / 8;
    ((digits >> (8 * zeros)).to_le_bytes(), 8 - zeros)
}

/// `write_decimal`, a word at a time.
#[inline]
pub fn write_words(buffer: &mut [u8; 24], mut n: u64) -> usize {
    let mut start = 16;
    while n >= 100_000_000 {
        buffer[start..start + 8].copy_from_slice(&eight_digits(n % 100_000_000).to_le_bytes());
        (n, start) = (n / 100_000_000, start - 8);
    }
    buffer[start..start + 8].copy_from_slice(&eight_digits(n).to_le_bytes());
    start + 8 - short_decimal(n).1
}

/// Writes a signed number at the end of a buffer.
#[inline]
pub fn decimal(buffer: &mut [u8; 24], n: i64) -> &[u8] {
    let start = write_words(buffer, n.unsigned_abs());
    buffer[start - 1] = b'-';
    &buffer[start - usize::from(n < 0)..]
}

/// `write_decimal` for 128 bits, into a buffer that is full of zero digits.
pub fn write_wide_decimal(buffer: &mut [u8], mut n: u128) -> usize {
    const CHUNK: u128 = 10u128.pow(19);
    let mut end = buffer.len();
    while n >> 64 != 0 {
        let higher = n / CHUNK;
        write_decimal(&mut buffer[..end], (n - higher * CHUNK) as u64);
        (n, end) = (higher, end - 19);
    }
    write_decimal(&mut buffer[..end], n as u64)
}

/// `(bits + something less than 1 if inexact) * 2**exponent`, correctly rounded. `bits` has at least 55 bits.
pub fn round_to_float(bits: u64, inexact: bool, exponent: i64) -> f64 {
    let excess = (i64::from(bits.ilog2()) + 1 - 53).max(-1074 - exponent);
    if excess > 64 {
        return 0.0;
    }
    let bits = u128::from(bits) | u128::from(inexact);
    let (kept, lost, half) = (bits >> excess, bits & ((1 << excess) - 1), 1 << (excess - 1));
    let rounded = kept as u64 + u64::from(lost > half || lost == half && kept & 1 != 0);
    fpmath::scalbn(rounded as f64, (exponent + excess).min(2000) as i32)
}

impl BigView<'_> {
    /// The magnitude as `fraction * 2**exponent`, with the fraction correctly rounded and in `0.5..=1.0`.
    pub fn frexp(self) -> (f64, u64) {
        let Some(&top) = self.limbs.last() else { return (0.0, 0) };
        let below = self.limb(self.limbs.len().wrapping_sub(2));
        let leading = ((u128::from(top) << 64 | u128::from(below)) << top.leading_zeros() >> 64) as u64;
        let inexact = self.bit_length() - self.trailing_zeros() > 64;
        ((leading | u64::from(inexact)) as f64 / (1u128 << 64) as f64, self.bit_length())
    }

    /// The nearest float, unless that is infinite.
    pub fn to_float(self) -> Option<f64> {
        let (fraction, exponent) = self.frexp();
        let x = fpmath::scalbn(fraction, exponent.min(2000) as i32);
        x.is_finite().then_some(if self.negative { -x } else { x })
    }

    /// The correctly rounded quotient by a divisor that is not zero. It is infinite if it overflows.
    pub fn true_divide(self, divisor: BigView) -> Outcome<f64> {
        let (a, b) = (self.absolute(), divisor.absolute());
        let gap = a.bit_length() as i64 - b.bit_length() as i64;
        let magnitude = if a.is_zero() || gap < -1080 {
            0.0
        } else if gap > 1030 {
            f64::INFINITY
        } else {
            let exponent = gap - 60;
            let (quotient, rest) = match exponent {
                ..0 => a.shift_left(exponent.unsigned_abs())?.view().floor_divmod(b)?,
                _ => a.floor_divmod(b.shift_left(exponent.unsigned_abs())?.view())?,
            };
            round_to_float(quotient.view().limb(0), !rest.view().is_zero(), exponent)
        };
        Ok(if self.negative != divisor.negative { -magnitude } else { magnitude })
    }

    /// Compares exactly. `None` for a NaN.
    pub fn compare_to_float(self, x: f64) -> Option<Ordering> {
        match self.to_float() {
            _ if !x.is_finite() => 0.0.partial_cmp(&x),
            Some(nearest) if nearest != x => nearest.partial_cmp(&x),
            Some(_) => Some(self.compare(Big::from_float(x).ok()?.view())),
            None => Some(if self.negative { Ordering::Less } else { Ordering::Greater }),
        }
    }

    /// The digits of the magnitude in base 2, 8, 10 or 16.
    pub fn digits(self, base: u32) -> Outcome<Digits> {
        if let (&[] | &[_], 10) = (self.limbs, base) {
            let (mut text, mut buffer) = ([0; 64], [0; 24]);
            let start = write_words(&mut buffer, self.limb(0));
            crate::types::text::copy_short(&mut text, &buffer[start..]);
            return Ok(Digits::inline_with_length(text, buffer.len() - start));
        }
        let Some(mut n) = self.magnitude() else {
            let mut digits = gmp::to_digits(self.limbs, base)?;
            digits.drain(..digits.iter().take_while(|&&digit| digit == 0).count());
            digits.iter_mut().for_each(|digit| *digit = ALPHABET[usize::from(*digit)]);
            return Ok(Digits::from_vec(digits));
        };
        let mut buffer = [b'0'; 128];
        let mut start = buffer.len();
        if base == 10 {
            start = write_wide_decimal(&mut buffer, n);
        } else {
            while n != 0 {
                start -= 1;
                buffer[start] = ALPHABET[n as usize & (base as usize - 1)];
                n >>= base.ilog2();
            }
        }
        Ok(Digits::from(&buffer[start.min(127)..]))
    }

    /// Whether the number fits in this many bytes.
    pub fn fits_bytes(self, count: usize, signed: bool) -> bool {
        let is_minimum = self.negative && self.trailing_zeros() + 1 == self.bit_length();
        let needed = self.bit_length() + u64::from(signed && !is_minimum && !self.is_zero());
        (signed || !self.negative) && needed.div_ceil(8) <= count as u64
    }

    /// Writes the lowest bytes of the two's complement.
    pub fn write_bytes(self, out: &mut [u8], little_endian: bool) {
        let mut carry = true;
        for (index, chunk) in out.chunks_mut(8).enumerate() {
            let mut limb = self.limb(index);
            if self.negative {
                (limb, carry) = (!limb).overflowing_add(carry.into());
            }
            chunk.copy_from_slice(&limb.to_le_bytes()[..chunk.len()]);
        }
        if !little_endian {
            out.reverse();
        }
    }
}

/// Why text is not an integer.
#[derive(Debug, PartialEq)]
pub enum ParseError {
    Invalid,
    /// It has this many digits, which is over the limit.
    TooLong(usize),
    NoMemory,
}

impl Big {
    /// Truncates a finite float.
    pub fn from_float(x: f64) -> Outcome {
        match decompose(x) {
            (mantissa, exponent @ 0..) => {
                Big::from_magnitude(x < 0.0, mantissa.into()).view().shift_left(exponent as u64)
            }
            _ => Ok(Big::from(i128::from(x as i64))),
        }
    }

    pub fn from_bytes(bytes: &[u8], little_endian: bool, signed: bool) -> Outcome {
        let top = if little_endian { bytes.last() } else { bytes.first() };
        let negative = signed && top.is_some_and(|&top| top >= 0x80);
        let fill = if negative { u64::MAX } else { 0 };
        let push = |limb: u64, &byte: &u8| limb << 8 | u64::from(byte);
        let mut limbs = zeroed(bytes.len().div_ceil(8))?;
        if little_endian {
            for (limb, chunk) in limbs.iter_mut().zip(bytes.chunks(8)) {
                *limb = chunk.try_into().map_or_else(|_| chunk.iter().rfold(fill, push), u64::from_le_bytes);
            }
        } else {
            for (limb, chunk) in limbs.iter_mut().zip(bytes.rchunks(8)) {
                *limb = chunk.try_into().map_or_else(|_| chunk.iter().fold(fill, push), u64::from_be_bytes);
            }
        }
        if negative {
            negate_limbs(&mut limbs);
        }
        Ok(Big::new(negative, limbs))
    }

    /// Parses what `int()` accepts, less surrounding space. Base 0 follows the prefix; a `limit` of 0 is none.
    pub fn parse(text: &[u8], base: u32, limit: usize) -> Result<Big, ParseError> {
        let (negative, text) = match text {
            [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
            _ => (false, text),
        };
        let prefix = match text {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 0,
        };
        let (text, base, must_be_zero) = match base {
            _ if prefix != 0 && (base == 0 || base == prefix) => {
                (text[2..].strip_prefix(b"_").unwrap_or(&text[2..]), prefix, false)
            }
            0 => (text, 10, text.starts_with(b"0")),
            _ => (text, base, false),
        };
        let mut digits = Digits::new();
        digits.try_reserve(text.len()).map_err(|_| ParseError::NoMemory)?;
        let mut after_digit = false;
        for &byte in text {
            match char::from(byte).to_digit(base) {
                Some(digit) => digits.push(digit as u8),
                None if byte == b'_' && after_digit => {}
                None => return Err(ParseError::Invalid),
            }
            after_digit = byte != b'_';
        }
        if !after_digit || must_be_zero && digits.iter().any(|&digit| digit != 0) {
            return Err(ParseError::Invalid);
        }
        if limit != 0 && digits.len() > limit && !base.is_power_of_two() {
            return Err(ParseError::TooLong(digits.len()));
        }
        match digits.iter().try_fold(0u128, |n, &digit| n.checked_mul(base.into())?.checked_add(digit.into())) {
            Some(magnitude) => Ok(Big::from_magnitude(negative, magnitude)),
            None => Ok(Big::new(negative, gmp::from_digits(&digits, base).map_err(|NoMemory| ParseError::NoMemory)?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_bytes_round_trip() {
        for text in ["0", "7", "10", "100", "18446744073709551616", "100000000000000000000000000000000000000000000007"]
        {
            let n = Big::parse(text.as_bytes(), 10, 0).unwrap();
            assert_eq!(&n.view().digits(10).unwrap()[..], text.as_bytes());
            let mut bytes = [0; 21];
            n.view().negated().write_bytes(&mut bytes, false);
            assert_eq!(Big::from_bytes(&bytes, false, true).unwrap().view(), n.view().negated());
            assert_eq!(n.view().to_float(), text.parse().ok());
        }
    }

    #[test]
    fn division_rounds_into_subnormals() {
        let huge = BigView::ONE.shift_left(1075).unwrap();
        assert_eq!(BigView::ONE.true_divide(huge.view()), Ok(0.0));
        assert_eq!(Big::from(3).view().true_divide(huge.view()), Ok(1e-323));
    }
}
