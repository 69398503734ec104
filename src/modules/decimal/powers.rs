//! Logarithms, exponentials and powers, correctly rounded.
//!
//! Each is approximated in binary fixed point, with more digits each time until the rounding is beyond doubt.
//! That never happens for a result that is exact, so those are found first.

use super::arithmetic::propagate;
use super::number::{FAR, Number, Rounding};
use super::rules::{Conditions, Rules};
use super::whole::{Whole, is_exhausted};

/// Fixed-point arithmetic with this many bits after the point.
#[derive(Clone, Copy)]
struct Fixed(i64);

impl Fixed {
    /// Enough for so many decimal places, after the reductions and a multiplication by any exponent.
    fn for_places(places: i64) -> Fixed {
        let bits = (places / 3).saturating_mul(10).min(FAR);
        Fixed(bits + 2 * bits.isqrt() + 96)
    }

    fn one(self) -> Whole {
        &Whole::ONE << self.0
    }

    fn times(self, a: &Whole, b: &Whole) -> Whole {
        &(a * b) >> self.0
    }

    fn over(self, a: &Whole, b: &Whole) -> Whole {
        &(a << self.0) / b
    }

    fn encode(self, x: &Number) -> Whole {
        Number { coefficient: &x.coefficient << self.0, ..x.clone() }.to_whole(Rounding::Down)
    }

    fn decode(self, x: &Whole, places: i64) -> Number {
        Number::signed(&x.scaled(places) >> self.0, -places)
    }

    /// For `1 <= x <= 10`. Square roots bring it close to 1, where the series of `atanh` is short.
    fn ln(self, x: Whole) -> Whole {
        let (roots, one) = (self.0.isqrt() / 3, self.one());
        if is_exhausted() {
            return Whole::ZERO;
        }
        let x = (0..roots).fold(x, |x, _| (&x << self.0).square_root());
        let mut power = self.over(&(&x - &one), &(&x + &one));
        let (square, mut sum, mut odd) = (self.times(&power, &power), Whole::ZERO, 1);
        while power > Whole::ZERO && !is_exhausted() {
            sum = &sum + &(&power / &odd.into());
            (power, odd) = (self.times(&power, &square), odd + 2);
        }
        &sum << (roots + 1)
    }

    fn ln_ten(self) -> Whole {
        use crate::object::prelude::{Global, RefCell};
        static BEST: Global<RefCell<(i64, Whole)>> = Global::new(RefCell::new((0, Whole::ZERO)));
        let mut best = BEST.borrow_mut();
        if best.0 < self.0 {
            match self.ln(self.one().scaled(1)) {
                _ if is_exhausted() => return Whole::ZERO,
                value => *best = (self.0, value),
            }
        }
        &best.1 >> (best.0 - self.0)
    }

    /// For `0 <= x < ln 10`. It is halved until the series is short, and the sum is squared as often.
    fn exp(self, x: &Whole) -> Whole {
        let halvings = self.0.isqrt() / 2;
        let (x, mut term, mut sum, mut count) = (x >> halvings, self.one(), Whole::ZERO, 1);
        while term > Whole::ZERO && !is_exhausted() {
            sum = &sum + &term;
            (term, count) = (&self.times(&term, &x) / &count.into(), count + 1);
        }
        (0..halvings).take_while(|_| !is_exhausted()).fold(sum, |sum, _| self.times(&sum, &sum))
    }
}

/// The logarithm of a positive number other than 1, to at least so many digits.
fn logarithm(x: &Number, digits: i64, in_tens: bool) -> Number {
    let adjusted = x.adjusted();
    // Close to 1, the logarithm is as small as the distance.
    let distance = || Number::signed(&x.coefficient - &Whole::ten_to(-x.exponent), x.exponent);
    let places = digits + 2 - if matches!(adjusted, -1 | 0) { distance().adjusted() } else { 0 };
    let fixed = Fixed::for_places(places);
    let (mantissa, ten) = (Number { exponent: x.exponent - adjusted, ..x.clone() }, fixed.ln_ten());
    let natural = &fixed.ln(fixed.encode(&mantissa)) + &(&ten * &adjusted.into());
    fixed.decode(&if in_tens { fixed.over(&natural, &ten) } else { natural }, places)
}

/// `e ** x` for `|x| < 1e19`, to at least so many digits.
fn exponential(x: &Number, digits: i64) -> Number {
    let fixed = Fixed::for_places(digits);
    let (tens, rest) = fixed.encode(x).divmod(&fixed.ln_ten());
    let mantissa = fixed.decode(&fixed.exp(&rest), digits);
    Number { exponent: mantissa.exponent + tens.to_i64().unwrap_or(0), ..mantissa }
}

/// The whole root of a number above 1, if it has one.
fn exact_root(n: &Whole, degree: i64) -> Option<Whole> {
    let (lower, mut root) = (Whole::from(degree - 1), &Whole::ONE << (n.bits() / degree + 1));
    loop {
        let better = &(&(&root * &lower) + &(n / &root.power(&lower))) / &degree.into();
        if better >= root {
            return (root.power(&degree.into()) == *n).then_some(root);
        }
        root = better;
    }
}

/// Writes a fractional power as a whole power of a root, if the root is exact. Neither has trailing zeros.
fn as_whole_power(x: &Number, y: &Number) -> Option<(Number, Whole)> {
    // The denominator is at least `2 ** -exponent`, and must divide an exponent or a count of bits.
    let scale = Whole::ten_to(Some(-y.exponent).filter(|&places| places < 64)?);
    let common = y.coefficient.gcd(&scale);
    let degree = (&scale / &common).to_i64().filter(|&degree| x.exponent.checked_rem(degree) == Some(0))?;
    let root = match x.coefficient.bits() {
        1 => Whole::ONE,
        bits => exact_root(&x.coefficient, Some(degree).filter(|&degree| degree <= bits)?)?,
    };
    Some((Number::new(false, root, x.exponent / degree), &y.aligned(y.exponent) / &common))
}

impl Rules {
    /// Rounds an inexact result, given a way to find it to within two units in the last of many places.
    fn converge(&self, negative: bool, approximate: impl Fn(i64) -> Number) -> Number {
        let mut guard = 6;
        loop {
            let x = approximate(self.precision + guard);
            let spare = (x.coefficient.digits() - self.precision - 1).max(0);
            let [low, high] = [-2, 2].map(|error| (&x.coefficient + &error.into()).split(spare).0);
            if low == high || is_exhausted() {
                return self.fit_truncated(Number::new(x.negative != negative, low, x.exponent + spare));
            }
            guard *= 2;
        }
    }

    /// `e ** x`, if an estimate of `x` shows it to be out of range or next to 1.
    fn extreme_exponential(&self, x: &Number, negative: bool) -> Option<Number> {
        if x.adjusted() >= 19 {
            return Some(self.fit(Number::new(negative, Whole::ONE, if x.negative { -FAR } else { FAR })));
        }
        let places = self.precision + 1;
        let one = || &Whole::ten_to(places) - &i64::from(x.negative).into();
        (x.adjusted() < -places - 2).then(|| self.fit_truncated(Number::new(negative, one(), -places)))
    }

    pub fn exp(&self, x: &Number) -> Number {
        propagate!(self: x);
        match () {
            _ if x.is_zero() => Number::ONE,
            _ if x.is_infinite() && x.negative => Number::zero(false, 0),
            _ if x.is_infinite() => x.clone(),
            _ => self.to_nearest(|rules| {
                rules
                    .extreme_exponential(x, false)
                    .unwrap_or_else(|| rules.converge(false, |digits| exponential(x, digits)))
            }),
        }
    }

    pub fn log(&self, x: &Number, in_tens: bool) -> Number {
        propagate!(self: x);
        match x.stripped(FAR) {
            _ if x.is_zero() => Number::infinity(true),
            _ if x.negative => self.invalid(),
            _ if x.is_infinite() => x.clone(),
            x if x.coefficient == Whole::ONE && (in_tens || x.exponent == 0) => {
                self.to_nearest(|rules| rules.fit(x.exponent.into()))
            }
            x => self.to_nearest(|rules| rules.converge(false, |digits| logarithm(&x, digits, in_tens))),
        }
    }

    pub fn power(&self, x: &Number, y: &Number) -> Number {
        propagate!(self: x, y);
        let (negative, is_whole) = (x.negative && y.is_odd(), y.is_integer());
        let limit = |grows: bool| if grows { Number::infinity(negative) } else { Number::zero(negative, 0) };
        match x.compare_magnitudes(&Number::ONE) {
            _ if y.is_zero() => return if x.is_zero() { self.invalid() } else { Number::ONE },
            _ if x.negative && !x.is_zero() && !is_whole => return self.invalid(),
            size if size.is_eq() && !is_whole => return self.padded_inexact(Number::ONE),
            size if x.is_zero() || x.is_infinite() || y.is_infinite() => return limit(size.is_gt() != y.negative),
            _ => {}
        }
        let (base, exponent) = (x.stripped(FAR).with_sign(false), y.stripped(FAR));
        if is_whole {
            // A count beyond this puts any base but 1 out of range, or makes it inexact.
            let count = if y.adjusted() < 20 { exponent.aligned(0) } else { Whole::ten_to(20).negated_if(y.negative) };
            if let Some(result) = self.whole_power(&base.with_sign(negative), &count, base.exponent - x.exponent) {
                return result;
            }
        } else if let Some((root, count)) = as_whole_power(&base, &exponent)
            && let Some(result) = self.whole_power(&root, &count, 0)
        {
            return if self.met.get().contains(Conditions::INEXACT) { result } else { self.padded_inexact(result) };
        }
        self.extreme_exponential(&logarithm(&base, 3, false).times(y), negative).unwrap_or_else(|| {
            self.converge(negative, |digits| exponential(&logarithm(&base, digits + 22, false).times(y), digits))
        })
    }

    /// A fractional power counts as inexact, and so has every digit, even where it is exact.
    fn padded_inexact(&self, x: Number) -> Number {
        let result = self.fit(x.rescaled(x.adjusted() - self.precision + 1, self.rounding).0);
        self.signal(Conditions::INEXACT | Conditions::ROUNDED);
        if self.met.get().contains(Conditions::SUBNORMAL) {
            self.signal(Conditions::UNDERFLOW);
        }
        result
    }

    /// Multiplies out a power, unless it is too long to be exact. The base has lost so many trailing zeros.
    fn whole_power(&self, base: &Number, count: &Whole, zeros: i64) -> Option<Number> {
        let times = count.clone().negated_if(count.is_negative());
        // The reciprocal of a power of 5 is the shortest, with a digit for every 7.8 bits.
        if &times * &(base.coefficient.bits() - 1).into() > &Whole::from(self.precision + 200) * &8.into() {
            return None;
        }
        let scaled = |n: i64| (&times * &n.into()).clamp((-FAR).into(), FAR.into()).to_i64().unwrap_or(0);
        let exact = Number::new(base.negative, base.coefficient.power(&times), scaled(base.exponent));
        if count.is_negative() {
            return Some(self.divide(&Number::ONE, &exact));
        }
        let padding = scaled(zeros).min(self.precision + 1 - exact.coefficient.digits()).max(0);
        Some(self.fit(exact.rescaled(exact.exponent - padding, self.rounding).0))
    }

    pub fn modular_power(&self, x: &Number, y: &Number, modulus: &Number) -> Number {
        propagate!(self: x, y, modulus);
        let is_defined = if y.is_zero() { !x.is_zero() } else { !y.negative };
        let fits = !modulus.is_zero() && modulus.adjusted() < self.precision;
        if !(is_defined && fits && [x, y, modulus].iter().all(|operand| operand.is_integer())) {
            return self.invalid();
        }
        let (modulus, base) = (modulus.with_sign(false).to_whole(Rounding::Down), x.stripped(0));
        let base = &base.coefficient * &Whole::from(10).modular_power(&base.exponent.max(0).into(), &modulus);
        Number::new(x.negative && y.is_odd(), base.modular_power(&y.to_whole(Rounding::Down), &modulus), 0)
    }
}
