//! The limits that arithmetic obeys, the conditions that it reports, and rounding a result to fit.

use super::number::{Kind, Number, Rounding};
use super::whole::Whole;
use core::cell::Cell;

pub const MAX_PREC: i64 = 999_999_999_999_999_999;

bitflags::bitflags! {
    /// In the order that a context shows them.
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    pub struct Conditions: u16 {
        const CLAMPED = 1;
        const SYNTAX = 1 << 1;
        const DIVISION_BY_ZERO = 1 << 2;
        const IMPOSSIBLE = 1 << 3;
        const UNDEFINED = 1 << 4;
        const INEXACT = 1 << 5;
        const BAD_CONTEXT = 1 << 6;
        const INVALID = 1 << 7;
        const FLOAT = 1 << 8;
        const OVERFLOW = 1 << 9;
        const ROUNDED = 1 << 10;
        const SUBNORMAL = 1 << 11;
        const UNDERFLOW = 1 << 12;
        /// The conditions that signal `InvalidOperation`.
        const ANY_INVALID = Self::SYNTAX.bits() | Self::IMPOSSIBLE.bits() | Self::UNDEFINED.bits()
            | Self::BAD_CONTEXT.bits() | Self::INVALID.bits();
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub precision: i64,
    pub emin: i64,
    pub emax: i64,
    pub rounding: Rounding,
    pub clamp: bool,
    pub capitals: bool,
}

impl Limits {
    pub const DEFAULT: Limits = Limits {
        precision: 28,
        emin: -999_999,
        emax: 999_999,
        rounding: Rounding::HalfEven,
        clamp: false,
        capitals: true,
    };
    pub const WIDEST: Limits = Limits { precision: MAX_PREC, emin: -MAX_PREC, emax: MAX_PREC, ..Limits::DEFAULT };

    pub fn etiny(&self) -> i64 {
        self.emin - self.precision + 1
    }

    pub fn etop(&self) -> i64 {
        self.emax - self.precision + 1
    }

    pub fn highest_exponent(&self) -> i64 {
        if self.clamp { self.etop() } else { self.emax }
    }

    pub fn largest(&self, negative: bool) -> Number {
        Number::new(negative, &Whole::ten_to(self.precision) - &Whole::ONE, self.etop())
    }

    pub fn is_subnormal(&self, x: &Number) -> bool {
        x.is_finite() && !x.is_zero() && x.adjusted() < self.emin
    }
}

/// One operation in progress.
pub struct Rules {
    pub limits: Limits,
    pub met: Cell<Conditions>,
}

impl core::ops::Deref for Rules {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        &self.limits
    }
}

impl Rules {
    #[inline]
    pub fn new(limits: Limits) -> Rules {
        Rules { limits, met: Cell::default() }
    }

    /// The same limits with another rounding. Its conditions are its own.
    pub fn rounding_by(&self, rounding: Rounding) -> Rules {
        Rules::new(Limits { rounding, ..self.limits })
    }

    #[inline]
    pub fn signal(&self, conditions: Conditions) {
        self.met.set(self.met.get() | conditions);
    }

    pub fn fail(&self, condition: Conditions) -> Number {
        self.signal(condition);
        Number::NAN
    }

    pub fn invalid(&self) -> Number {
        self.fail(Conditions::INVALID)
    }

    /// The result, if an operand is a NaN.
    pub fn propagate(&self, operands: &[&Number]) -> Option<Number> {
        let first = |kind| operands.iter().find(|operand| operand.kind == kind);
        let nan =
            first(Kind::Signaling).inspect(|_| self.signal(Conditions::INVALID)).or_else(|| first(Kind::Quiet))?;
        Some(self.fit(Number { kind: Kind::Quiet, ..(*nan).clone() }))
    }

    fn overflow(&self, negative: bool) -> Number {
        self.signal(Conditions::OVERFLOW | Conditions::INEXACT | Conditions::ROUNDED);
        match (self.rounding, negative) {
            (Rounding::Down | Rounding::ZeroFiveUp, _) | (Rounding::Ceiling, true) | (Rounding::Floor, false) => {
                self.largest(negative)
            }
            _ => Number::infinity(negative),
        }
    }

    /// Rounds an exact result to the precision and the range.
    #[inline]
    pub fn fit(&self, x: Number) -> Number {
        let fits = x.coefficient.digits() <= self.precision && (self.emin..=self.etop()).contains(&x.exponent);
        if fits && x.is_finite() { x } else { self.adjust(x) }
    }

    /// `fit`, for a result that was cut short after more digits than the precision.
    pub fn fit_truncated(&self, x: Number) -> Number {
        self.fit(Number::new(x.negative, &x.coefficient.scaled(1) + &Whole::ONE, x.exponent - 1))
    }

    fn adjust(&self, mut x: Number) -> Number {
        if !x.is_finite() {
            x.coefficient = x.coefficient.split(self.precision - i64::from(self.clamp)).1;
            return x;
        }
        if !x.is_zero() {
            let adjusted = x.adjusted();
            if adjusted > self.emax {
                return self.overflow(x.negative);
            }
            if adjusted < self.emin {
                self.signal(Conditions::SUBNORMAL);
            }
            let lowest = adjusted.max(self.emin) - self.precision + 1;
            if x.exponent < lowest {
                return self.shorten(&x, lowest, adjusted < self.emin);
            }
        }
        let exponent = x.exponent.max(self.etiny()).min(self.highest_exponent());
        if exponent == x.exponent {
            return x;
        }
        self.signal(Conditions::CLAMPED);
        x.rescaled(exponent, self.rounding).0
    }

    fn shorten(&self, x: &Number, exponent: i64, is_subnormal: bool) -> Number {
        let (mut result, is_inexact) = x.rescaled(exponent, self.rounding);
        if result.coefficient.digits() > self.precision {
            result = result.rescaled(exponent + 1, self.rounding).0;
        }
        self.signal(match (is_inexact, is_subnormal) {
            (false, _) => Conditions::ROUNDED,
            (true, false) => Conditions::ROUNDED | Conditions::INEXACT,
            (true, true) => Conditions::ROUNDED | Conditions::INEXACT | Conditions::UNDERFLOW,
        });
        if result.is_zero() {
            self.signal(Conditions::CLAMPED);
        }
        if result.exponent > self.etop() { self.overflow(x.negative) } else { result }
    }
}
