//! The exact operations of the General Decimal Arithmetic Specification, each rounded once.

use super::number::{FAR, Kind, Number, Rounding};
use super::rules::{Conditions, Limits, Rules};
use super::whole::Whole;
use core::cmp::Ordering;

/// Returns early if an operand is a NaN.
macro_rules! propagate {
    ($rules:ident: $($operand:ident),+) => {
        if ($($operand.is_nan())||+) && let Some(nan) = $rules.propagate(&[$($operand),+]) {
            return nan;
        }
    };
}
pub(super) use propagate;

impl Rules {
    pub fn plus(&self, x: &Number) -> Number {
        self.unary(x, x.negative)
    }

    pub fn minus(&self, x: &Number) -> Number {
        self.unary(x, !x.negative)
    }

    pub fn abs(&self, x: &Number) -> Number {
        self.unary(x, false)
    }

    fn unary(&self, x: &Number, negative: bool) -> Number {
        propagate!(self: x);
        self.fit(x.with_sign(negative && (!x.is_zero() || self.rounding == Rounding::Floor)))
    }

    pub fn add(&self, a: &Number, b: &Number) -> Number {
        if !a.is_finite() || !b.is_finite() {
            propagate!(self: a, b);
            let cancel = a.kind == b.kind && a.negative != b.negative;
            return if cancel { self.invalid() } else { if a.is_finite() { b } else { a }.clone() };
        }
        let (high, mut low) = if a.exponent >= b.exponent { (a, b) } else { (b, a) };
        let trace;
        if high.exponent - low.exponent > self.precision && !high.is_zero() {
            // Far below the last digit of the result, only the sign of an operand matters.
            let floor = high.exponent + (high.coefficient.digits() - self.precision - 2).min(-1);
            if low.adjusted() < floor {
                trace = Number::new(low.negative, i64::from(!low.is_zero()).into(), floor);
                low = &trace;
            }
        }
        let mut sum = Number::signed(&high.aligned(low.exponent) + &low.aligned(low.exponent), low.exponent);
        if sum.is_zero() {
            sum.negative = if a.negative == b.negative { a.negative } else { self.rounding == Rounding::Floor };
        }
        self.fit(sum)
    }

    pub fn subtract(&self, a: &Number, b: &Number) -> Number {
        self.add(a, &b.with_sign(b.negative == b.is_nan()))
    }

    pub fn multiply(&self, a: &Number, b: &Number) -> Number {
        if a.is_finite() && b.is_finite() {
            return self.fit(a.times(b));
        }
        propagate!(self: a, b);
        if a.is_zero() || b.is_zero() { self.invalid() } else { Number::infinity(a.negative != b.negative) }
    }

    pub fn fma(&self, a: &Number, b: &Number, c: &Number) -> Number {
        let product = if a.is_finite() && b.is_finite() { a.times(b) } else { self.multiply(a, b) };
        if self.met.get().contains(Conditions::INVALID) { product } else { self.add(&product, c) }
    }

    /// The quotient, if the operands are not both finite or the divisor is zero.
    fn special_quotient(&self, a: &Number, b: &Number) -> Option<Number> {
        let negative = a.negative != b.negative;
        Some(match (a.kind, b.kind) {
            (Kind::Finite, Kind::Finite) if !b.is_zero() => return None,
            (Kind::Finite, Kind::Finite) if a.is_zero() => self.fail(Conditions::UNDEFINED),
            (Kind::Finite, Kind::Finite) => {
                self.signal(Conditions::DIVISION_BY_ZERO);
                Number::infinity(negative)
            }
            (Kind::Infinite, Kind::Infinite) => self.invalid(),
            (Kind::Infinite, Kind::Finite) => Number::infinity(negative),
            (Kind::Finite, Kind::Infinite) => Number::zero(negative, 0),
            _ => return self.propagate(&[a, b]),
        })
    }

    pub fn divide(&self, a: &Number, b: &Number) -> Number {
        let (negative, ideal) = (a.negative != b.negative, a.exponent - b.exponent);
        match self.special_quotient(a, b) {
            Some(zero) if zero.is_zero() => return self.fit(Number::zero(negative, -FAR)),
            Some(special) => return special,
            None => {}
        }
        let quotient = |places: i64| {
            let (quotient, rest) = a.coefficient.scaled(places).divmod(&b.coefficient);
            (Number::new(negative, quotient, ideal - places), rest.is_zero())
        };
        let places = (self.precision + 1 + b.coefficient.digits() - a.coefficient.digits()).max(0);
        // A quotient that ends at all ends within this many places, however great the precision.
        let enough = 4 * b.coefficient.digits();
        let short = (enough < places).then(|| quotient(enough)).filter(|(_, is_exact)| *is_exact);
        match short.unwrap_or_else(|| quotient(places)) {
            (zero, true) if zero.is_zero() => self.fit(Number::zero(negative, ideal)),
            (exact, true) => self.fit(exact.stripped(ideal)),
            (truncated, false) => self.fit_truncated(truncated),
        }
    }

    /// The truncated quotient and the remainder, if the quotient fits. Both are finite, and `b` is not zero.
    fn long_division(&self, a: &Number, b: &Number) -> Option<(Number, Number)> {
        let (negative, exponent) = (a.negative != b.negative, a.exponent.min(b.exponent));
        let (gap, aligned) = (a.adjusted() - b.adjusted(), |x: &Number| x.coefficient.scaled(x.exponent - exponent));
        let (quotient, rest) = match gap {
            _ if a.is_zero() || gap < 0 => (Whole::ZERO, aligned(a)),
            _ if gap > self.precision => return None,
            _ => aligned(a).divmod(&aligned(b)),
        };
        let fits = quotient.digits() <= self.precision;
        fits.then(|| (Number::new(negative, quotient, 0), Number::new(a.negative, rest, exponent)))
    }

    pub fn divide_int(&self, a: &Number, b: &Number) -> Number {
        self.special_quotient(a, b).unwrap_or_else(|| match self.long_division(a, b) {
            Some((quotient, _)) => self.fit(quotient),
            None => self.fail(Conditions::IMPOSSIBLE),
        })
    }

    fn remainder_by(&self, a: &Number, b: &Number, choose: impl Fn(Number, Number) -> Option<Number>) -> Number {
        propagate!(self: a, b);
        match () {
            _ if a.is_zero() && b.is_zero() => self.fail(Conditions::UNDEFINED),
            _ if a.is_infinite() || b.is_zero() => self.invalid(),
            _ if b.is_infinite() => self.fit(a.clone()),
            _ => match self.long_division(a, b).and_then(|(quotient, rest)| choose(quotient, rest)) {
                Some(rest) => self.fit(rest),
                None => self.fail(Conditions::IMPOSSIBLE),
            },
        }
    }

    pub fn remainder(&self, a: &Number, b: &Number) -> Number {
        self.remainder_by(a, b, |_, rest| Some(rest))
    }

    pub fn remainder_near(&self, a: &Number, b: &Number) -> Number {
        self.remainder_by(a, b, |quotient, rest| {
            let against_half = rest.times(&2.into()).compare_magnitudes(b);
            if against_half.then(quotient.coefficient.is_odd().cmp(&false)).is_le() {
                return Some(rest);
            }
            let beyond = &b.coefficient.scaled(b.exponent - rest.exponent) - &rest.coefficient;
            let fits = (&quotient.coefficient + &Whole::ONE).digits() <= self.precision;
            fits.then(|| Number::new(!a.negative, beyond, rest.exponent))
        })
    }

    pub fn sqrt(&self, x: &Number) -> Number {
        propagate!(self: x);
        let ideal = x.exponent >> 1;
        match () {
            _ if x.is_zero() => return self.fit(Number::zero(x.negative, ideal)),
            _ if x.negative => return self.invalid(),
            _ if x.is_infinite() => return x.clone(),
            _ => {}
        }
        let square = x.coefficient.scaled(x.exponent & 1);
        let root = square.square_root();
        self.to_nearest(|rules| {
            if &root * &root == square {
                return rules.fit(Number::new(false, root.clone(), ideal));
            }
            let places = (self.precision + 1 - root.digits()).max(0);
            rules.fit_truncated(Number::new(false, square.scaled(2 * places).square_root(), ideal - places))
        })
    }

    /// Runs an operation that ignores the context's rounding.
    pub fn to_nearest(&self, operation: impl FnOnce(&Rules) -> Number) -> Number {
        let rules = self.rounding_by(Rounding::HalfEven);
        let result = operation(&rules);
        self.signal(rules.met.get());
        result
    }

    pub fn quantize(&self, x: &Number, pattern: &Number) -> Number {
        if let Some((result, conditions)) =
            x.short().zip(pattern.short()).and_then(|(x, pattern)| x.quantize(pattern, self))
        {
            self.signal(conditions);
            return result.into();
        }
        propagate!(self: x, pattern);
        if x.is_infinite() || pattern.is_infinite() {
            return if x.kind == pattern.kind { x.clone() } else { self.invalid() };
        }
        let exponent = pattern.exponent;
        if !(self.etiny()..=self.emax).contains(&exponent) || !x.is_zero() && x.adjusted() - exponent >= self.precision
        {
            return self.invalid();
        }
        let (result, is_inexact) = x.rescaled(exponent, self.rounding);
        if result.coefficient.digits() > self.precision || result.adjusted() > self.emax {
            return self.invalid();
        }
        self.report_rescaling(x, exponent, is_inexact);
        self.fit(result)
    }

    fn report_rescaling(&self, x: &Number, exponent: i64, is_inexact: bool) {
        if exponent > x.exponent && !x.is_zero() {
            self.signal(if is_inexact { Conditions::ROUNDED | Conditions::INEXACT } else { Conditions::ROUNDED });
        }
    }

    pub fn to_integral_exact(&self, x: &Number) -> Number {
        propagate!(self: x);
        if x.exponent >= 0 {
            return x.clone();
        }
        let (result, is_inexact) = x.rescaled(0, self.rounding);
        self.report_rescaling(x, 0, is_inexact);
        result
    }

    pub fn to_integral_value(&self, x: &Number) -> Number {
        propagate!(self: x);
        Rules::new(self.limits).to_integral_exact(x)
    }

    pub fn normalize(&self, x: &Number) -> Number {
        propagate!(self: x);
        match self.fit(x.clone()) {
            zero if zero.is_zero() => Number::zero(zero.negative, 0),
            finite if finite.is_finite() => finite.stripped(self.highest_exponent()),
            infinite => infinite,
        }
    }

    pub fn compare(&self, a: &Number, b: &Number) -> Number {
        propagate!(self: a, b);
        (a.compare(b) as i64).into()
    }

    pub fn compare_signal(&self, a: &Number, b: &Number) -> Number {
        if a.is_nan() || b.is_nan() {
            self.signal(Conditions::INVALID);
        }
        self.compare(a, b)
    }

    /// The operand that is on the wanted side of the other. A number beats a quiet NaN.
    pub fn extreme(&self, a: &Number, b: &Number, order: fn(&Number, &Number) -> Ordering, wanted: Ordering) -> Number {
        let chosen = match (a.kind, b.kind) {
            (Kind::Quiet, Kind::Finite | Kind::Infinite) => b,
            (Kind::Finite | Kind::Infinite, Kind::Quiet) => a,
            _ => {
                propagate!(self: a, b);
                if order(a, b).then_with(|| a.compare_total(b)) == wanted { a } else { b }
            }
        };
        self.fit(chosen.clone())
    }

    /// The closest representable number below, or above.
    pub fn neighbour(&self, x: &Number, downwards: bool) -> Number {
        propagate!(self: x);
        if x.is_infinite() {
            return if x.negative == downwards { x.clone() } else { self.largest(x.negative) };
        }
        let rules = self.rounding_by(if downwards { Rounding::Floor } else { Rounding::Ceiling });
        match rules.fit(x.clone()) {
            rounded if rules.met.get().contains(Conditions::INEXACT) => rounded,
            same => rules.add(&same, &Number::new(downwards, Whole::ONE, self.etiny() - 1)),
        }
    }

    pub fn next_toward(&self, x: &Number, target: &Number) -> Number {
        propagate!(self: x, target);
        let result = match x.compare(target) {
            Ordering::Equal => return x.with_sign(target.negative),
            order => self.neighbour(x, order.is_gt()),
        };
        let inexact = Conditions::INEXACT | Conditions::ROUNDED;
        if result.is_infinite() {
            self.signal(inexact | Conditions::OVERFLOW);
        } else if result.adjusted() < self.emin {
            self.signal(inexact | Conditions::UNDERFLOW | Conditions::SUBNORMAL);
            self.signal(if result.is_zero() { Conditions::CLAMPED } else { inexact });
        }
        result
    }

    pub fn logb(&self, x: &Number) -> Number {
        propagate!(self: x);
        if x.is_zero() {
            self.signal(Conditions::DIVISION_BY_ZERO);
        }
        if x.is_zero() || x.is_infinite() { Number::infinity(x.is_zero()) } else { self.fit(x.adjusted().into()) }
    }

    /// Runs an operation whose second operand is a count of places, at most `limit` either way.
    fn by_places(&self, x: &Number, count: &Number, limit: i64, operation: impl FnOnce(i64) -> Number) -> Number {
        propagate!(self: x, count);
        let places = (count.is_finite() && count.exponent == 0).then(|| count.aligned(0).to_i64()).flatten();
        match places.filter(|places| (-limit..=limit).contains(places)) {
            None => self.invalid(),
            Some(_) if x.is_infinite() => x.clone(),
            Some(places) => operation(places),
        }
    }

    pub fn scaleb(&self, x: &Number, count: &Number) -> Number {
        let limit = 2 * (self.emax + self.precision);
        self.by_places(x, count, limit, |places| self.fit(Number { exponent: x.exponent + places, ..x.clone() }))
    }

    /// Moves digits within the precision. Those that leave at one end may come back at the other.
    pub fn shift(&self, x: &Number, count: &Number, wraps: bool) -> Number {
        self.by_places(x, count, self.precision, |places| {
            let left = if places < 0 { places + self.precision } else { places };
            let (high, low) = x.coefficient.split(self.precision).1.split(self.precision - left);
            let coefficient = match wraps {
                true => &low.scaled(left) + &high,
                false if places < 0 => high,
                false => low.scaled(left),
            };
            Number { coefficient, ..x.clone() }
        })
    }

    /// Combines the digits of two numbers that are written in ones and zeros.
    pub fn logical(&self, a: &Number, b: &Number, combine: fn(u8, u8) -> u8) -> Number {
        let bits = |x: &Number| {
            let is_plain = x.is_finite() && !x.negative && x.exponent == 0;
            Some(x.coefficient.text()).filter(|digits| is_plain && digits.iter().all(|&digit| digit <= b'1'))
        };
        let (Some(a), Some(b)) = (bits(a), bits(b)) else { return self.invalid() };
        let (mut long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
        let others = short.iter().rev().chain(core::iter::repeat(&b'0'));
        long.iter_mut().rev().zip(others).for_each(|(digit, other)| *digit = b'0' | combine(*digit, *other));
        Whole::parse(&long[long.len().saturating_sub(self.precision as usize)..]).into()
    }

    pub fn logical_invert(&self, x: &Number) -> Number {
        self.logical(x, &(&Whole::ten_to(self.precision) / &9.into()).into(), |a, b| a ^ b)
    }

    /// `round(x, places)`.
    pub fn round(&self, x: &Number, places: i64) -> Number {
        self.quantize(x, &Number::zero(false, -places.clamp(-FAR, FAR)))
    }

    /// A number as it is written, if any context could hold it.
    pub fn exactly(&self, x: Number) -> Number {
        let widest = Rules::new(Limits::WIDEST);
        let x = widest.fit(x);
        if (widest.met.get() - Conditions::SUBNORMAL).is_empty() { x } else { self.invalid() }
    }
}

impl Limits {
    pub fn number_class(&self, x: &Number) -> &'static str {
        let names = match x.kind {
            Kind::Quiet => return "NaN",
            Kind::Signaling => return "sNaN",
            Kind::Infinite => ["+Infinity", "-Infinity"],
            _ if x.is_zero() => ["+Zero", "-Zero"],
            _ if self.is_subnormal(x) => ["+Subnormal", "-Subnormal"],
            _ => ["+Normal", "-Normal"],
        };
        names[usize::from(x.negative)]
    }
}
