//! Python's arithmetic on plain `f64`, bit for bit, for the type and the VM alike.

use crate::types::int::big::{HASH_MODULUS, signed_hash};

/// From here on, every float is an integer.
const INTEGRAL: f64 = (1u64 << 52) as f64;

/// A finite float's magnitude as `mantissa * 2**exponent`.
#[inline]
pub fn decompose(x: f64) -> (u64, i32) {
    let (field, fraction) = ((x.to_bits() >> 52 & 0x7ff) as i32, x.to_bits() & ((1 << 52) - 1));
    if field == 0 { (fraction, -1074) } else { (fraction | 1 << 52, field - 1075) }
}

#[inline]
pub fn trunc(x: f64) -> f64 {
    if x.abs() < INTEGRAL { (x as i64 as f64).copysign(x) } else { x }
}

#[inline]
pub fn floor(x: f64) -> f64 {
    let whole = trunc(x);
    if whole > x { whole - 1.0 } else { whole }
}

#[inline]
pub fn ceil(x: f64) -> f64 {
    -floor(-x)
}

/// The nearest integer, with ties to even.
#[inline]
pub fn round_even(x: f64) -> f64 {
    if x.abs() < INTEGRAL { (x.abs() + INTEGRAL - INTEGRAL).copysign(x) } else { x }
}

#[inline]
#[allow(unsafe_code)]
pub fn sqrt(x: f64) -> f64 {
    use core::arch::x86_64::{_mm_cvtsd_f64, _mm_set_sd, _mm_sqrt_sd};
    // SAFETY: every x86-64 processor has SSE2.
    unsafe { _mm_cvtsd_f64(_mm_sqrt_sd(_mm_set_sd(x), _mm_set_sd(x))) }
}

/// C's `fmod`: the exact remainder, with the sign of `x`.
#[inline]
pub fn fmod(x: f64, y: f64) -> f64 {
    if x.abs() < y.abs() { x } else { reduce(x, y) }
}

fn reduce(x: f64, y: f64) -> f64 {
    if !x.is_finite() || y == 0.0 || y.is_nan() {
        return f64::NAN;
    }
    let ((mut rest, high), (modulus, low)) = (decompose(x), decompose(y));
    let mut gap = (high - low) as u32;
    let spare = modulus.trailing_zeros().min(gap);
    let (modulus, exponent) = (modulus >> spare, low + spare as i32);
    gap -= spare;
    while gap > 11 {
        let step = gap.min(64);
        rest = ((u128::from(rest) << step) % u128::from(modulus)) as u64;
        gap -= step;
    }
    let rest = ((rest << gap) % modulus) as i64 as f64;
    match exponent {
        -1022.. => rest * f64::from_bits(((exponent + 1023) as u64) << 52),
        _ => fpmath::scalbn(rest, exponent),
    }
    .copysign(x)
}

/// `x % y`, where `y` is not zero.
#[inline]
pub fn modulo(x: f64, y: f64) -> f64 {
    match fmod(x, y) {
        0.0 => 0f64.copysign(y),
        rest if (rest < 0.0) != (y < 0.0) => rest + y,
        rest => rest,
    }
}

/// `x // y`, where `y` is not zero.
pub fn floor_divide(x: f64, y: f64) -> f64 {
    let rest = fmod(x, y);
    let mut quotient = (x - rest) / y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) {
        quotient -= 1.0;
    }
    if quotient == 0.0 {
        return 0f64.copysign(x / y);
    }
    let whole = floor(quotient);
    if quotient - whole > 0.5 { whole + 1.0 } else { whole }
}

/// C's `pow`. Python's `**` gives the same whenever the result is finite.
#[inline]
pub fn pow(x: f64, y: f64) -> f64 {
    match y {
        2.0 => x * x,
        0.5 if x > 0.0 => sqrt(x),
        _ => fpmath::pow(x, y),
    }
}

/// The hash of a float other than a NaN, which equals that of the same number in any other type.
pub fn hash(x: f64) -> i64 {
    if x.is_infinite() {
        return if x > 0.0 { 314159 } else { -314159 };
    }
    let (mantissa, exponent) = decompose(x);
    let turn = exponent.rem_euclid(61);
    signed_hash(x < 0.0, (mantissa << turn) & HASH_MODULUS | mantissa >> (61 - turn))
}

/// The nearest IEEE half-precision number, or `None` if a finite number overflows.
pub fn to_half(x: f64) -> Option<u16> {
    let sign = (x.to_bits() >> 48) as u16 & 0x8000;
    if !x.is_finite() {
        return Some(sign | if x.is_nan() { 0x7e00 } else { 0x7c00 });
    }
    let exponent = (decompose(x).1 + 52).max(-14);
    let bits = ((exponent + 14) << 10) + round_even(fpmath::scalbn(x.abs(), 10 - exponent)) as i32;
    (bits < 0x7c00).then_some(sign | bits as u16)
}

pub fn from_half(bits: u16) -> f64 {
    let magnitude = match (i32::from(bits >> 10 & 31), f64::from(bits & 1023)) {
        (31, 0.0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => fpmath::scalbn(fraction, -24),
        (exponent, fraction) => fpmath::scalbn(fraction + 1024.0, exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fmod_is_exact() {
        let samples = [1e-320, 3e-310, 0.1, 1.0, -2.5, 360.0, 1e17, -7.7e200, f64::MAX];
        for (x, y) in samples.iter().flat_map(|&x| samples.map(|y| (x, y))) {
            assert_eq!(fmod(x, y).to_bits(), (x % y).to_bits(), "{x} % {y}");
        }
    }

    #[test]
    fn every_half_round_trips() {
        (0..=0x7c00).for_each(|bits| assert_eq!(to_half(from_half(bits)), Some(bits)));
    }
}
