//! Arithmetic on finite numbers whose coefficients stay within 128 bits, far from the ends of the exponent's range.
//! Each operation declines anything else, and `arithmetic.rs` then does the work.

use super::number::{Number, Rounding};
use super::rules::{Conditions, Limits};
use super::whole::{POWERS, Whole, count_digits};
use core::cmp::Ordering;

#[derive(Clone, Copy)]
pub struct Short {
    /// Below 2**127.
    pub coefficient: u128,
    pub exponent: i64,
    pub negative: bool,
}

pub type Outcome = Option<(Short, Conditions)>;

/// The most digits that always fit.
const DIGITS: i64 = POWERS.len() as i64 - 1;

#[inline(always)]
fn ten_to(exponent: i64) -> Option<u128> {
    POWERS.get(exponent as usize).map(|&power| power as u128)
}

#[inline(always)]
fn divide(a: u128, b: u128) -> (u128, u128) {
    let quotient = if (a | b) >> 64 == 0 { (a as u64 / b as u64).into() } else { a / b };
    (quotient, a - quotient * b)
}

#[inline(always)]
fn multiply(a: u128, b: u128) -> Option<u128> {
    let product = if (a | b) >> 64 == 0 { Some(u128::from(a as u64) * u128::from(b as u64)) } else { a.checked_mul(b) };
    product.filter(|product| product >> 127 == 0)
}

impl From<Short> for Number {
    #[inline(always)]
    fn from(x: Short) -> Number {
        Number::new(x.negative, Whole::Small(x.coefficient as i128), x.exponent)
    }
}

impl Short {
    /// Takes off some last digits, and says whether that changed the value. `has_more` is for digits beyond them.
    #[inline(always)]
    pub fn rounded(self, places: i64, has_more: bool, rounding: Rounding) -> Option<(Short, bool)> {
        let unit = ten_to(places)?;
        let (kept, lost) = divide(self.coefficient, unit);
        let (is_inexact, against_half) = (lost != 0 || has_more, || (2 * lost + u128::from(has_more)).cmp(&unit));
        let goes_up = is_inexact && rounding.goes_up(self.negative, against_half, kept & 1 != 0, || kept % 5 == 0);
        Some((Short { coefficient: kept + u128::from(goes_up), exponent: self.exponent + places, ..self }, is_inexact))
    }

    #[inline(always)]
    fn fit(self, limits: &Limits, has_more: bool) -> Outcome {
        if self.exponent < limits.emin || self.exponent + DIGITS >= limits.etop() {
            return None;
        }
        let Some(bound) = ten_to(limits.precision).filter(|&bound| self.coefficient >= bound) else {
            return Some((self, Conditions::empty()));
        };
        let (mut result, is_inexact) =
            self.rounded(count_digits(self.coefficient) - limits.precision, has_more, limits.rounding)?;
        if result.coefficient == bound {
            (result.coefficient, result.exponent) = (ten_to(limits.precision - 1)?, result.exponent + 1);
        }
        Some((result, if is_inexact { Conditions::ROUNDED | Conditions::INEXACT } else { Conditions::ROUNDED }))
    }

    /// Both coefficients for the lower exponent, and that.
    #[inline(always)]
    fn aligned(self, other: Short) -> Option<(u128, u128, i64)> {
        Some(match self.exponent - other.exponent {
            0 => (self.coefficient, other.coefficient, self.exponent),
            gap @ 1.. => (multiply(self.coefficient, ten_to(gap)?)?, other.coefficient, other.exponent),
            gap => (self.coefficient, multiply(other.coefficient, ten_to(-gap)?)?, self.exponent),
        })
    }

    #[inline(always)]
    pub fn compare(self, other: Short) -> Option<Ordering> {
        let (a, b, _) = self.aligned(other)?;
        let signed = |magnitude: u128, negative| if negative { -(magnitude as i128) } else { magnitude as i128 };
        Some(signed(a, self.negative).cmp(&signed(b, other.negative)))
    }

    #[inline(always)]
    pub fn add(self, other: Short, limits: &Limits) -> Outcome {
        let (a, b, exponent) = self.aligned(other)?;
        let (coefficient, negative) = match a.cmp(&b) {
            _ if self.negative == other.negative => (Some(a + b).filter(|sum| sum >> 127 == 0)?, self.negative),
            Ordering::Greater => (a - b, self.negative),
            Ordering::Less => (b - a, other.negative),
            Ordering::Equal => (0, limits.rounding == Rounding::Floor),
        };
        Short { coefficient, exponent, negative }.fit(limits, false)
    }

    #[inline(always)]
    pub fn subtract(self, other: Short, limits: &Limits) -> Outcome {
        self.add(Short { negative: !other.negative, ..other }, limits)
    }

    #[inline(always)]
    pub fn multiply(self, other: Short, limits: &Limits) -> Outcome {
        let (exponent, negative) = (self.exponent + other.exponent, self.negative != other.negative);
        Short { coefficient: multiply(self.coefficient, other.coefficient)?, exponent, negative }.fit(limits, false)
    }

    #[inline(always)]
    pub fn divide(self, other: Short, limits: &Limits) -> Outcome {
        if self.coefficient == 0 || other.coefficient == 0 {
            return None;
        }
        let mut places =
            (limits.precision + 1 + count_digits(other.coefficient) - count_digits(self.coefficient)).max(0);
        let (mut coefficient, rest) = divide(multiply(self.coefficient, ten_to(places)?)?, other.coefficient);
        if rest == 0 {
            // An exact quotient keeps none of the zeros that were added.
            for step in [32, 16, 8, 4, 2, 1] {
                if step <= places
                    && let (shorter, 0) = divide(coefficient, ten_to(step)?)
                {
                    (coefficient, places) = (shorter, places - step);
                }
            }
        }
        let (exponent, negative) = (self.exponent - other.exponent - places, self.negative != other.negative);
        Short { coefficient, exponent, negative }.fit(limits, rest != 0)
    }

    #[inline(always)]
    pub fn quantize(self, pattern: Short, limits: &Limits) -> Outcome {
        let (result, conditions) = match pattern.exponent - self.exponent {
            places @ 1.. if self.coefficient != 0 => match self.rounded(places, false, limits.rounding)? {
                (result, true) => (result, Conditions::ROUNDED | Conditions::INEXACT),
                (result, false) => (result, Conditions::ROUNDED),
            },
            places => {
                let coefficient = multiply(self.coefficient, ten_to(-places)?)?;
                (Short { coefficient, exponent: pattern.exponent, ..self }, Conditions::empty())
            }
        };
        result.fit(limits, false).filter(|fitted| fitted.1.is_empty()).map(|_| (result, conditions))
    }
}
