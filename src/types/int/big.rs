//! Signed integers of any size, as a sign and limbs. Operands of up to 128 bits never reach GMP.

use crate::rt::gmp::{self, Limbs, NoMemory, zeroed};
use core::cmp::Ordering;

pub type Outcome<T = Big> = Result<T, NoMemory>;

/// A borrowed integer. Its top limb is not zero, and zero is not negative.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BigView<'a> {
    pub negative: bool,
    pub limbs: &'a [u64],
}

/// An owned integer, in the same normal form.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Big {
    negative: bool,
    limbs: Limbs,
}

/// The modulus of every numeric hash.
pub const HASH_MODULUS: u64 = (1 << 61) - 1;

impl Big {
    #[inline]
    pub fn new(negative: bool, mut limbs: Limbs) -> Big {
        limbs.truncate(limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1));
        Big { negative: negative && !limbs.is_empty(), limbs }
    }

    pub fn from_magnitude(negative: bool, magnitude: u128) -> Big {
        let count = (128 - magnitude.leading_zeros() as usize).div_ceil(64);
        let limbs = Limbs::inline_with_length([magnitude as u64, (magnitude >> 64) as u64, 0, 0, 0, 0], count);
        Big { negative: negative && count != 0, limbs }
    }

    #[inline]
    pub fn view(&self) -> BigView<'_> {
        BigView { negative: self.negative, limbs: &self.limbs }
    }
}

impl From<i128> for Big {
    fn from(n: i128) -> Big {
        Big::from_magnitude(n < 0, n.unsigned_abs())
    }
}

fn compare_magnitudes(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Negates a two's-complement number in place.
pub(super) fn negate_limbs(limbs: &mut [u64]) {
    if let Some(first) = limbs.iter().position(|&limb| limb != 0) {
        limbs[first] = limbs[first].wrapping_neg();
        limbs[first + 1..].iter_mut().for_each(|limb| *limb = !*limb);
    }
}

pub fn gcd_u64(mut a: u64, mut b: u64) -> u64 {
    if a == 0 || b == 0 {
        return a | b;
    }
    // One division first, because subtraction is slow to close a wide gap.
    (a, b) = (a.min(b), a.max(b) % a.min(b));
    if b == 0 {
        return a;
    }
    let twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    a << twos
}

/// `base ** exponent % modulus`, for a modulus that is not zero.
pub fn modular_power_u64(base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let multiply = |a: u64, b: u64| match a.checked_mul(b) {
        Some(product) => product % modulus,
        None => (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64,
    };
    let (mut result, mut square) = (1 % modulus, base % modulus);
    while exponent != 0 {
        if exponent & 1 != 0 {
            result = multiply(result, square);
        }
        square = multiply(square, square);
        exponent >>= 1;
    }
    result
}

/// Turns a residue of `HASH_MODULUS` into a hash, which is never -1.
#[inline]
pub fn signed_hash(negative: bool, residue: u64) -> i64 {
    let hash = if negative { -(residue as i64) } else { residue as i64 };
    if hash == -1 { -2 } else { hash }
}

impl<'a> BigView<'a> {
    pub const ONE: BigView<'static> = BigView { negative: false, limbs: &[1] };

    pub fn is_zero(self) -> bool {
        self.limbs.is_empty()
    }

    pub fn is_odd(self) -> bool {
        self.limb(0) & 1 != 0
    }

    #[inline]
    pub fn limb(self, index: usize) -> u64 {
        self.limbs.get(index).copied().unwrap_or(0)
    }

    pub fn negated(self) -> Self {
        BigView { negative: !self.negative && !self.is_zero(), ..self }
    }

    pub fn absolute(self) -> Self {
        BigView { negative: false, ..self }
    }

    #[inline]
    pub fn magnitude(self) -> Option<u128> {
        (self.limbs.len() <= 2).then(|| u128::from(self.limb(1)) << 64 | u128::from(self.limb(0)))
    }

    pub fn bit_length(self) -> u64 {
        self.limbs.last().map_or(0, |top| self.limbs.len() as u64 * 64 - u64::from(top.leading_zeros()))
    }

    pub fn trailing_zeros(self) -> u64 {
        let first = self.limbs.iter().position(|&limb| limb != 0);
        first.map_or(0, |first| first as u64 * 64 + u64::from(self.limbs[first].trailing_zeros()))
    }

    pub fn to_big(self) -> Outcome {
        Ok(Big::new(self.negative, self.padded(self.limbs.len())?))
    }

    /// The lowest `count` limbs of the magnitude.
    fn padded(self, count: usize) -> Outcome<Limbs> {
        let (mut limbs, shared) = (zeroed(count)?, count.min(self.limbs.len()));
        limbs[..shared].copy_from_slice(&self.limbs[..shared]);
        Ok(limbs)
    }

    /// The lowest `count` limbs in two's complement.
    pub(super) fn twos_complement(self, count: usize) -> Outcome<Limbs> {
        let mut limbs = self.padded(count)?;
        if self.negative {
            negate_limbs(&mut limbs);
        }
        Ok(limbs)
    }

    pub fn compare(self, other: BigView) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => compare_magnitudes(self.limbs, other.limbs),
            (true, true) => compare_magnitudes(other.limbs, self.limbs),
            (a, b) => b.cmp(&a),
        }
    }

    pub fn plus(self, other: BigView) -> Outcome {
        let (large, small) =
            if compare_magnitudes(self.limbs, other.limbs).is_lt() { (other, self) } else { (self, other) };
        let limbs = match (large.magnitude(), small.magnitude(), large.negative == small.negative) {
            (Some(a), Some(b), true) => {
                let (sum, carry) = a.overflowing_add(b);
                Limbs::from(&[sum as u64, (sum >> 64) as u64, carry.into()])
            }
            (Some(a), Some(b), false) => return Ok(Big::from_magnitude(large.negative, a - b)),
            (_, Some(0), _) => return large.to_big(),
            (_, _, true) => gmp::add(large.limbs, small.limbs)?,
            (_, _, false) => gmp::subtract(large.limbs, small.limbs)?,
        };
        Ok(Big::new(large.negative, limbs))
    }

    pub fn minus(self, other: BigView) -> Outcome {
        self.plus(other.negated())
    }

    pub fn times(self, other: BigView) -> Outcome {
        let (long, short) = if self.limbs.len() < other.limbs.len() { (other, self) } else { (self, other) };
        if short.is_zero() {
            return Ok(Big::default());
        }
        let limbs = if long.limbs.len() <= 2 {
            let mut product = [0; 6];
            for row in 0..2 {
                let mut carry = 0;
                for column in 0..2 {
                    carry +=
                        u128::from(long.limb(row)) * u128::from(short.limb(column)) + u128::from(product[row + column]);
                    product[row + column] = carry as u64;
                    carry >>= 64;
                }
                product[row + 2] = carry as u64;
            }
            Limbs::inline_with_length(product, 4)
        } else {
            gmp::multiply(long.limbs, short.limbs)?
        };
        Ok(Big::new(self.negative != other.negative, limbs))
    }

    /// Python's `divmod`, for a divisor that is not zero.
    pub fn floor_divmod(self, divisor: BigView) -> Outcome<(Big, Big)> {
        let negative = self.negative != divisor.negative;
        let (quotient, rest) = match (self.magnitude(), divisor.magnitude()) {
            (Some(a), Some(b)) => (Big::from_magnitude(negative, a / b), Big::from_magnitude(self.negative, a % b)),
            _ if self.limbs.len() < divisor.limbs.len() => (Big::default(), self.to_big()?),
            _ => {
                let (quotient, rest) = gmp::divide(self.limbs, divisor.limbs)?;
                (Big::new(negative, quotient), Big::new(self.negative, rest))
            }
        };
        if negative && !rest.limbs.is_empty() {
            return Ok((quotient.view().minus(BigView::ONE)?, rest.view().plus(divisor)?));
        }
        Ok((quotient, rest))
    }

    pub fn floor_divide(self, divisor: BigView) -> Outcome {
        Ok(self.floor_divmod(divisor)?.0)
    }

    pub fn modulo(self, divisor: BigView) -> Outcome {
        let &[limb] = divisor.limbs else { return Ok(self.floor_divmod(divisor)?.1) };
        let rest = match self.magnitude() {
            Some(magnitude) => (magnitude % u128::from(limb)) as u64,
            None => gmp::remainder_by_limb(self.limbs, limb),
        };
        let rest = if rest != 0 && self.negative != divisor.negative { limb - rest } else { rest };
        Ok(Big::from_magnitude(divisor.negative, rest.into()))
    }

    /// The quotient by a positive divisor, rounded to nearest with ties to even.
    pub fn divide_to_nearest(self, divisor: BigView) -> Outcome {
        let (quotient, rest) = self.floor_divmod(divisor)?;
        match rest.view().shift_left(1)?.view().compare(divisor) {
            Ordering::Less => Ok(quotient),
            Ordering::Equal if !quotient.view().is_odd() => Ok(quotient),
            _ => quotient.view().plus(BigView::ONE),
        }
    }

    pub fn shift_left(self, count: u64) -> Outcome {
        let Some(&top) = self.limbs.last() else { return Ok(Big::default()) };
        let (whole, bits) = ((count / 64) as usize, count % 64);
        let mut limbs = zeroed(whole + self.limbs.len() + 1)?;
        let spill = |limb: u64| limb >> 1 >> (63 - bits);
        limbs[whole] = self.limbs[0] << bits;
        for ((out, &low), &high) in limbs[whole + 1..].iter_mut().zip(self.limbs).zip(&self.limbs[1..]) {
            *out = high << bits | spill(low);
        }
        limbs[whole + self.limbs.len()] = spill(top);
        Ok(Big::new(self.negative, limbs))
    }

    pub fn shift_right(self, count: u64) -> Outcome {
        let (kept, bits) = (self.limbs.get((count / 64) as usize..).unwrap_or_default(), count % 64);
        let mut limbs = zeroed(kept.len())?;
        if let Some(top) = kept.last() {
            for ((out, &low), &high) in limbs.iter_mut().zip(kept).zip(&kept[1..]) {
                *out = low >> bits | high << 1 << (63 - bits);
            }
            limbs[kept.len() - 1] = top >> bits;
        }
        let truncated = Big::new(self.negative, limbs);
        if self.negative && self.trailing_zeros() < count {
            truncated.view().minus(BigView::ONE)
        } else {
            Ok(truncated)
        }
    }

    #[inline]
    fn bitwise(self, other: BigView, count: usize, operate: impl Fn(u64, u64) -> u64) -> Outcome {
        let mut limbs = self.twos_complement(count)?;
        let complement;
        let others = if other.negative {
            complement = other.twos_complement(count)?;
            &complement
        } else {
            other.limbs
        };
        let (shared, rest) = limbs.split_at_mut(count.min(others.len()));
        shared.iter_mut().zip(others).for_each(|(a, &b)| *a = operate(*a, b));
        rest.iter_mut().for_each(|a| *a = operate(*a, 0));
        let negative = operate(self.negative.into(), other.negative.into()) != 0;
        if negative {
            negate_limbs(&mut limbs);
        }
        Ok(Big::new(negative, limbs))
    }

    fn width_with(self, other: BigView) -> usize {
        self.limbs.len().max(other.limbs.len()) + usize::from(self.negative || other.negative)
    }

    pub fn and(self, other: BigView) -> Outcome {
        let bound = |n: BigView| if n.negative { usize::MAX } else { n.limbs.len() };
        self.bitwise(other, self.width_with(other).min(bound(self)).min(bound(other)), |a, b| a & b)
    }

    pub fn or(self, other: BigView) -> Outcome {
        self.bitwise(other, self.width_with(other), |a, b| a | b)
    }

    pub fn xor(self, other: BigView) -> Outcome {
        self.bitwise(other, self.width_with(other), |a, b| a ^ b)
    }

    /// `self ** abs(exponent)`.
    pub fn power(self, exponent: BigView) -> Outcome {
        let negative = self.negative && exponent.is_odd();
        let count = match (self.limbs, exponent.limbs) {
            (_, []) | ([1], _) => return Ok(Big::from_magnitude(negative, 1)),
            ([], _) => return Ok(Big::default()),
            (_, &[count]) => count,
            _ => return Err(NoMemory),
        };
        if let Some(power) = self.magnitude().and_then(|base| base.checked_pow(count.try_into().ok()?)) {
            return Ok(Big::from_magnitude(negative, power));
        }
        let bits = self.bit_length().checked_mul(count).ok_or(NoMemory)?;
        if self.trailing_zeros() + 1 == self.bit_length() {
            return BigView { negative, limbs: &[1] }.shift_left(bits - count);
        }
        Ok(Big::new(negative, gmp::power(self.limbs, count, (bits / 64) as usize)?))
    }

    /// Python's three-argument `pow`, for a modulus that is not zero. `None` if it needs an inverse that is missing.
    pub fn modular_power(self, exponent: BigView, modulus: BigView) -> Outcome<Option<Big>> {
        let mut base = self.modulo(modulus.absolute())?;
        if exponent.negative && modulus.limbs != [1] {
            let Some(inverse) = gmp::modular_inverse(&base.limbs, modulus.limbs)? else { return Ok(None) };
            base = Big::new(false, inverse);
        }
        let power = match (exponent.limbs, modulus.limbs) {
            ([] | [_], &[modulus]) => {
                Big::from_magnitude(false, modular_power_u64(base.view().limb(0), exponent.limb(0), modulus).into())
            }
            _ => Big::new(false, gmp::modular_power(&base.limbs, exponent.limbs, modulus.limbs)?),
        };
        if modulus.negative && !power.limbs.is_empty() { power.view().plus(modulus).map(Some) } else { Ok(Some(power)) }
    }

    /// The integer square root of the magnitude.
    pub fn square_root(self) -> Outcome {
        match self.magnitude() {
            Some(square) => Ok(Big::from_magnitude(false, square.isqrt())),
            None => Ok(Big::new(false, gmp::square_root(self.limbs)?)),
        }
    }

    pub fn gcd(self, other: BigView) -> Outcome {
        let (Some(mut a), Some(mut b)) = (self.magnitude(), other.magnitude()) else {
            return Ok(Big::new(false, gmp::gcd(self.limbs, other.limbs)?));
        };
        while b != 0 && (a | b) >> 64 != 0 {
            (a, b) = (b, a % b);
        }
        Ok(Big::from_magnitude(false, if b == 0 { a } else { gcd_u64(a as u64, b as u64).into() }))
    }

    pub fn hash(self) -> i64 {
        let fold = |n: u64| (n & HASH_MODULUS) + (n >> 61);
        // 2^64 is 8 modulo 2^61 - 1.
        let residue = self.limbs.iter().rev().fold(0, |residue, &limb| {
            let sum = fold(fold(residue << 3) + fold(limb));
            if sum >= HASH_MODULUS { sum - HASH_MODULUS } else { sum }
        });
        signed_hash(self.negative, residue)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = i128> + Clone {
        [0, 1, 7, 31, 50, 62, 63]
            .into_iter()
            .flat_map(|bits| [-1, 0, 1].map(|d| (1i128 << bits) + d))
            .flat_map(|n| [n, -n])
    }

    #[test]
    fn agrees_with_i128_at_every_scale() {
        for (a, b) in samples().flat_map(|a| samples().map(move |b| (a, b))) {
            for scale in [0, 1, 64, 200] {
                let scaled = |n: i128| Big::from(n).view().shift_left(scale).unwrap();
                let (x, y) = (scaled(a), scaled(b));
                let (x, y) = (x.view(), y.view());
                assert_eq!(x.plus(y), Ok(scaled(a + b)));
                assert_eq!(x.times(y).unwrap().view().shift_right(scale), Ok(scaled(a * b)));
                assert_eq!((x.and(y), x.or(y), x.xor(y)), (Ok(scaled(a & b)), Ok(scaled(a | b)), Ok(scaled(a ^ b))));
                assert_eq!(x.shift_right(scale + 5), Ok(Big::from(a >> 5)));
                assert_eq!(x.compare(y), a.cmp(&b));
                if b != 0 {
                    let quotient = (a * b.signum()).div_euclid(b.abs());
                    assert_eq!(x.floor_divmod(y), Ok((quotient.into(), scaled(a - quotient * b))));
                    assert_eq!(x.modulo(y), Ok(scaled(a - quotient * b)));
                }
            }
        }
    }

    #[test]
    fn hash_is_the_residue() {
        let n = Big::from(3).view().power(Big::from(200).view()).unwrap();
        assert_eq!(n.view().hash() as u64, modular_power_u64(3, 200, HASH_MODULUS));
    }
}
