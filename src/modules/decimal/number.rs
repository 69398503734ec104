//! A decimal number, and what can be done with one without a context.

use super::short::Short;
use super::whole::Whole;
use crate::types::float::arithmetic::decompose;
use core::cmp::Ordering;

/// An exponent beyond every context's range. The sum of two, and a precision, still fits.
pub const FAR: i64 = 4_000_000_000_000_000_000;

/// In their total order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finite,
    Infinite,
    Signaling,
    Quiet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    ZeroFiveUp,
}

impl Rounding {
    /// Whether a magnitude that has lost digits goes up, given how those compare with a half, and what is kept.
    #[inline(always)]
    pub fn goes_up(
        self,
        negative: bool,
        against_half: impl Fn() -> Ordering,
        is_odd: bool,
        ends_in_fives: impl Fn() -> bool,
    ) -> bool {
        match self {
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !negative,
            Rounding::Floor => negative,
            Rounding::HalfUp => against_half().is_ge(),
            Rounding::HalfDown => against_half().is_gt(),
            Rounding::HalfEven => against_half().then(is_odd.cmp(&false)).is_gt(),
            Rounding::ZeroFiveUp => ends_in_fives(),
        }
    }
}

#[derive(Clone)]
pub struct Number {
    /// Never negative. It is the payload of a NaN.
    pub coefficient: Whole,
    pub exponent: i64,
    pub negative: bool,
    pub kind: Kind,
}

impl From<Whole> for Number {
    fn from(n: Whole) -> Number {
        Number::signed(n, 0)
    }
}

impl From<i64> for Number {
    fn from(n: i64) -> Number {
        Number::new(n < 0, Whole::Small(n.unsigned_abs().into()), 0)
    }
}

impl From<f64> for Number {
    fn from(x: f64) -> Number {
        if !x.is_finite() {
            return if x.is_nan() { Number::NAN } else { Number::infinity(x < 0.0) };
        }
        let (mantissa, exponent) = decompose(x.abs());
        let twos = mantissa.trailing_zeros() % 64;
        let (odd, exponent) = (Whole::from((mantissa >> twos) as i64), i64::from(exponent) + i64::from(twos));
        match exponent {
            _ if x == 0.0 => Number::zero(x.is_sign_negative(), 0),
            0.. => Number::new(x < 0.0, &odd << exponent, 0),
            _ => Number::new(x < 0.0, &odd * &Whole::from(5).power(&(-exponent).into()), exponent),
        }
    }
}

impl Number {
    pub const NAN: Number = Number { coefficient: Whole::ZERO, exponent: 0, negative: false, kind: Kind::Quiet };
    pub const ONE: Number = Number::new(false, Whole::ONE, 0);

    #[inline]
    pub const fn new(negative: bool, coefficient: Whole, exponent: i64) -> Number {
        Number { coefficient, exponent, negative, kind: Kind::Finite }
    }

    #[inline]
    pub fn signed(coefficient: Whole, exponent: i64) -> Number {
        let negative = coefficient.is_negative();
        Number::new(negative, coefficient.negated_if(negative), exponent)
    }

    pub fn zero(negative: bool, exponent: i64) -> Number {
        Number::new(negative, Whole::ZERO, exponent)
    }

    pub fn infinity(negative: bool) -> Number {
        Number { negative, kind: Kind::Infinite, ..Number::NAN }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    #[inline(always)]
    pub fn short(&self) -> Option<Short> {
        let (Whole::Small(n), Kind::Finite) = (&self.coefficient, self.kind) else { return None };
        Some(Short { coefficient: *n as u128, exponent: self.exponent, negative: self.negative })
    }

    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    #[inline]
    pub fn is_nan(&self) -> bool {
        self.kind > Kind::Infinite
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    /// The exponent of the first digit.
    #[inline]
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.coefficient.digits() - 1
    }

    pub fn with_sign(&self, negative: bool) -> Number {
        Number { negative, ..self.clone() }
    }

    /// The signed coefficient that goes with an exponent no greater than its own.
    #[inline]
    pub fn aligned(&self, exponent: i64) -> Whole {
        self.coefficient.scaled(self.exponent - exponent).negated_if(self.negative)
    }

    /// Without trailing zeros, as far as the exponent may rise.
    pub fn stripped(&self, highest: i64) -> Number {
        let (coefficient, count) = self.coefficient.stripped(highest.saturating_sub(self.exponent));
        Number::new(self.negative, coefficient, self.exponent + count)
    }

    pub fn is_integer(&self) -> bool {
        self.is_finite() && (self.exponent >= 0 || self.coefficient.split(-self.exponent).1.is_zero())
    }

    pub fn is_odd(&self) -> bool {
        self.exponent <= 0 && self.is_integer() && self.coefficient.split(-self.exponent).0.is_odd()
    }

    pub fn to_whole(&self, rounding: Rounding) -> Whole {
        self.rescaled(0, rounding).0.aligned(0)
    }

    /// The exact product of finite numbers.
    #[inline]
    pub fn times(&self, other: &Number) -> Number {
        let coefficient = &self.coefficient * &other.coefficient;
        Number::new(self.negative != other.negative, coefficient, self.exponent + other.exponent)
    }

    /// The finite number with another exponent, and whether its value has changed.
    pub fn rescaled(&self, exponent: i64, rounding: Rounding) -> (Number, bool) {
        let places = exponent - self.exponent;
        if places <= 0 {
            return (Number::new(self.negative, self.coefficient.scaled(-places), exponent), false);
        }
        if let Some((short, is_inexact)) = self.short().and_then(|short| short.rounded(places, false, rounding)) {
            return (short.into(), is_inexact);
        }
        let (kept, lost) = self.coefficient.split(places);
        let against_half = || match places > self.coefficient.digits() {
            true => Ordering::Less,
            false => (&lost + &lost).cmp(&Whole::ten_to(places)),
        };
        let ends_in_fives = || kept.divmod(&5.into()).1.is_zero();
        let goes_up = !lost.is_zero() && rounding.goes_up(self.negative, against_half, kept.is_odd(), ends_in_fives);
        (Number::new(self.negative, if goes_up { &kept + &Whole::ONE } else { kept }, exponent), !lost.is_zero())
    }

    /// Neither is a NaN.
    pub fn compare_magnitudes(&self, other: &Number) -> Ordering {
        if !self.is_finite() || !other.is_finite() {
            return self.kind.cmp(&other.kind);
        }
        if self.exponent == other.exponent || self.is_zero() || other.is_zero() {
            return self.coefficient.cmp(&other.coefficient);
        }
        let lowest = self.exponent.min(other.exponent);
        let aligned = |number: &Number| number.coefficient.scaled(number.exponent - lowest);
        self.adjusted().cmp(&other.adjusted()).then_with(|| aligned(self).cmp(&aligned(other)))
    }

    /// Neither is a NaN.
    pub fn compare(&self, other: &Number) -> Ordering {
        match (self.negative && !self.is_zero(), other.negative && !other.is_zero()) {
            (false, false) => self.compare_magnitudes(other),
            (true, true) => other.compare_magnitudes(self),
            (mine, theirs) => theirs.cmp(&mine),
        }
    }

    /// An order in which only identical representations are equal.
    pub fn compare_total(&self, other: &Number) -> Ordering {
        let order = self.kind.cmp(&other.kind).then_with(|| match self.kind {
            Kind::Finite => self.compare_magnitudes(other).then(self.exponent.cmp(&other.exponent)),
            _ => self.coefficient.cmp(&other.coefficient),
        });
        other.negative.cmp(&self.negative).then(if self.negative { order.reverse() } else { order })
    }
}
