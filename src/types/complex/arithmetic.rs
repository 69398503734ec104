//! Arithmetic on plain complex numbers, rounded as Python rounds it.

use core::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct Z {
    pub re: f64,
    pub im: f64,
}

#[inline(always)]
pub const fn z(re: f64, im: f64) -> Z {
    Z { re, im }
}

impl Add for Z {
    type Output = Z;

    fn add(self, other: Z) -> Z {
        z(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Z {
    type Output = Z;

    fn sub(self, other: Z) -> Z {
        z(self.re - other.re, self.im - other.im)
    }
}

impl Mul for Z {
    type Output = Z;

    fn mul(self, other: Z) -> Z {
        z(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

impl Neg for Z {
    type Output = Z;

    fn neg(self) -> Z {
        z(-self.re, -self.im)
    }
}

impl Z {
    pub const ZERO: Z = z(0.0, 0.0);
    pub const ONE: Z = z(1.0, 0.0);

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    pub fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    pub fn conjugate(self) -> Z {
        z(self.re, -self.im)
    }

    pub fn abs(self) -> f64 {
        if self.is_infinite() { f64::INFINITY } else { fpmath::hypot(self.re, self.im) }
    }

    pub fn phase(self) -> f64 {
        fpmath::atan2(self.im, self.re)
    }

    /// Smith's method, which avoids needless overflow. `None` for a zero divisor.
    pub fn divide(self, by: Z) -> Option<Z> {
        if by.re.abs() >= by.im.abs() {
            let ratio = by.im / by.re;
            let scale = by.re + by.im * ratio;
            (by.re != 0.0).then(|| z((self.re + self.im * ratio) / scale, (self.im - self.re * ratio) / scale))
        } else {
            let ratio = by.re / by.im;
            let scale = by.re * ratio + by.im;
            Some(z((self.re * ratio + self.im) / scale, (self.im * ratio - self.re) / scale))
        }
    }

    /// `None` for zero to a negative or complex power.
    pub fn power(self, exponent: Z) -> Option<Z> {
        let whole = exponent.re as i8;
        if exponent == z(whole.into(), 0.0) && whole.unsigned_abs() <= 100 {
            let (mut result, mut square, mut bits) = (Z::ONE, self, whole.unsigned_abs());
            while bits != 0 {
                if bits & 1 != 0 {
                    result = result * square;
                }
                (square, bits) = (square * square, bits >> 1);
            }
            return if whole > 0 { Some(result) } else { Z::ONE.divide(result) };
        }
        if self == Z::ZERO {
            return (exponent.im == 0.0 && !(..0.0).contains(&exponent.re)).then_some(Z::ZERO);
        }
        let (mut length, mut angle) = (fpmath::pow(self.abs(), exponent.re), self.phase() * exponent.re);
        if exponent.im != 0.0 {
            length /= fpmath::exp(self.phase() * exponent.im);
            angle += exponent.im * fpmath::ln(self.abs());
        }
        (!angle.is_infinite()).then(|| z(length * fpmath::cos(angle), length * fpmath::sin(angle)))
    }
}
