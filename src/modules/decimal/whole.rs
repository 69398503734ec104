//! The integers that decimal arithmetic is done in: 128 bits inline, and GMP's beyond.
//!
//! An operation that runs out of memory gives zero and leaves a mark, so that formulas read as formulas. Whoever
//! hands a result to Python calls `check_memory` first.

use crate::object::prelude::*;
use crate::types::int::big::{Big, BigView, Outcome};
use crate::types::int::big_convert::Digits;
use alloc::rc::Rc;
use core::cmp::Ordering;
use core::f64::consts::LOG10_2;
use core::ops::{Add, Div, Mul, Neg, Shl, Shr, Sub};

static EXHAUSTED: Global<Cell<bool>> = Global::new(Cell::new(false));

pub const POWERS: [i128; 39] = {
    let (mut powers, mut index) = ([1; 39], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// Zero has one.
#[inline(always)]
pub fn count_digits(n: u128) -> i64 {
    let guess = (((n | 1).ilog2() as usize + 1) * 1233) >> 12;
    guess as i64 + i64::from(n | 1 >= POWERS[guess] as u128)
}

pub fn is_exhausted() -> bool {
    EXHAUSTED.get()
}

#[inline]
pub fn check_memory(vm: &Vm) -> PyResult<()> {
    if EXHAUSTED.replace(false) { Err(vm.memory_error()) } else { Ok(()) }
}

fn or_mark<T: Default>(outcome: Outcome<T>) -> T {
    outcome.inspect_err(|_| EXHAUSTED.set(true)).unwrap_or_default()
}

/// A number is large only if it can't be small.
#[derive(Clone, PartialEq, Eq)]
pub enum Whole {
    Small(i128),
    Large(Rc<Big>),
}

use Whole::{Large, Small};

impl From<Big> for Whole {
    fn from(big: Big) -> Whole {
        Whole::small(big.view()).unwrap_or_else(|| Large(Rc::new(big)))
    }
}

impl From<BigView<'_>> for Whole {
    fn from(view: BigView) -> Whole {
        Whole::small(view).unwrap_or_else(|| or_mark(view.to_big()).into())
    }
}

impl From<i64> for Whole {
    fn from(n: i64) -> Whole {
        Small(n.into())
    }
}

impl IntoPy for Whole {
    fn into_py(self, vm: &Vm) -> PyResult {
        check_memory(vm)?;
        self.view(|view| view.into_py(vm))
    }
}

impl Whole {
    pub const ZERO: Whole = Small(0);
    pub const ONE: Whole = Small(1);

    fn small(view: BigView) -> Option<Whole> {
        let magnitude = i128::try_from(view.magnitude()?).ok()?;
        Some(Small(if view.negative { -magnitude } else { magnitude }))
    }

    pub fn view<T>(&self, look: impl FnOnce(BigView) -> T) -> T {
        match self {
            Small(n) => look(Big::from(*n).view()),
            Large(big) => look(big.view()),
        }
    }

    #[inline(never)]
    fn combine(&self, other: &Whole, operation: fn(BigView, BigView) -> Outcome) -> Whole {
        or_mark(self.view(|a| other.view(|b| operation(a, b)))).into()
    }

    /// The number that some ASCII digits spell.
    pub fn parse(digits: &[u8]) -> Whole {
        match digits.len() {
            ..=18 => digits.iter().fold(0, |n: i64, digit| n * 10 + i64::from(digit - b'0')).into(),
            _ => or_mark(Big::parse(digits, 10, 0).map_err(|_| crate::rt::gmp::NoMemory)).into(),
        }
    }

    /// The digits of the magnitude.
    pub fn text(&self) -> Digits {
        or_mark(self.view(|view| view.digits(10)))
    }

    pub fn to_i64(&self) -> Option<i64> {
        if let Small(n) = *self { n.try_into().ok() } else { None }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self, Small(0))
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        match self {
            Small(n) => *n < 0,
            Large(big) => big.view().negative,
        }
    }

    #[inline]
    pub fn is_odd(&self) -> bool {
        match self {
            Small(n) => n & 1 != 0,
            Large(big) => big.view().is_odd(),
        }
    }

    #[inline]
    pub fn negated_if(self, negate: bool) -> Whole {
        if negate { -&self } else { self }
    }

    pub fn bits(&self) -> i64 {
        self.view(|view| view.bit_length()) as i64
    }

    /// How many digits it has. Zero has one.
    #[inline]
    pub fn digits(&self) -> i64 {
        match self {
            Small(n) => count_digits(n.unsigned_abs()),
            Large(big) => Whole::count_digits(big.view()),
        }
    }

    fn count_digits(view: BigView) -> i64 {
        // The number of bits mostly settles it.
        let (top, below) = (view.limb(view.limbs.len() - 1), view.limb(view.limbs.len() - 2));
        let rough = (view.bit_length() - 1) as f64 * LOG10_2;
        if (rough - 1e-4) as i64 == (rough + LOG10_2 + 1e-4) as i64 {
            return rough as i64 + 1;
        }
        let leading = top as f64 + below as f64 / u64::MAX as f64;
        let logarithm = fpmath::log10(leading) + (64 * (view.limbs.len() - 1)) as f64 * LOG10_2;
        match ((logarithm - 1e-4) as i64, (logarithm + 1e-4) as i64) {
            (low, high) if low == high => low + 1,
            (_, high) => high + i64::from(Whole::ten_to(high).view(|power| view.absolute().compare(power).is_ge())),
        }
    }

    #[inline]
    pub fn ten_to(exponent: i64) -> Whole {
        POWERS.get(exponent as usize).map_or_else(|| Whole::large_power_of_ten(exponent), |&power| Small(power))
    }

    fn large_power_of_ten(exponent: i64) -> Whole {
        // A calculation asks for the same few again and again.
        static RECENT: Global<RefCell<[(i64, Whole); 16]>> = Global::new(RefCell::new([const { (0, Whole::ONE) }; 16]));
        let entry = &mut RECENT.borrow_mut()[exponent as usize % 16];
        if entry.0 != exponent || entry.1.is_zero() {
            *entry = (exponent, Small(10).power(&exponent.into()));
        }
        entry.1.clone()
    }

    /// Appends zeros.
    #[inline]
    pub fn scaled(&self, places: i64) -> Whole {
        if places == 0 || self.is_zero() { self.clone() } else { self * &Whole::ten_to(places) }
    }

    /// All but the last digits, and those.
    pub fn split(&self, places: i64) -> (Whole, Whole) {
        if places >= self.digits() { (Whole::ZERO, self.clone()) } else { self.divmod(&Whole::ten_to(places)) }
    }

    /// Takes off at most `limit` trailing zeros, and says how many.
    pub fn stripped(&self, limit: i64) -> (Whole, i64) {
        let limit = limit.min(self.view(|view| view.trailing_zeros()) as i64);
        let (mut rest, mut count, mut step) = (self.clone(), 0, limit);
        while step > 0 {
            match rest.divmod(&Whole::ten_to(step)) {
                (quotient, Small(0)) => (rest, count, step) = (quotient, count + step, step.min(limit - count - step)),
                _ => step /= 2,
            }
        }
        (rest, count)
    }

    /// Rounds towards minus infinity.
    pub fn divmod(&self, divisor: &Whole) -> (Whole, Whole) {
        match (self, divisor) {
            (_, Small(0)) => (Whole::ZERO, Whole::ZERO),
            (&Small(a @ 0..), &Small(b @ 1..)) => {
                let quotient = (a as u128 / b as u128) as i128;
                (Small(quotient), Small(a - quotient * b))
            }
            _ => {
                let (quotient, rest) = or_mark(self.view(|a| divisor.view(|b| a.floor_divmod(b))));
                (quotient.into(), rest.into())
            }
        }
    }

    pub fn power(&self, exponent: &Whole) -> Whole {
        self.combine(exponent, |a, b| a.power(b))
    }

    pub fn modular_power(&self, exponent: &Whole, modulus: &Whole) -> Whole {
        if modulus.is_zero() {
            return Whole::ZERO;
        }
        or_mark(self.view(|a| exponent.view(|b| modulus.view(|m| a.modular_power(b, m))))).unwrap_or_default().into()
    }

    pub fn gcd(&self, other: &Whole) -> Whole {
        self.combine(other, |a, b| a.gcd(b))
    }

    pub fn square_root(&self) -> Whole {
        or_mark(self.view(|view| view.absolute().square_root())).into()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $small:expr, $large:ident;)*) => {$(
        impl $name for &Whole {
            type Output = Whole;

            #[inline]
            fn $method(self, other: &Whole) -> Whole {
                match if let (&Small(a), &Small(b)) = (self, other) { $small(a, b) } else { None } {
                    Some(n) if n != i128::MIN => Small(n),
                    _ => self.combine(other, |a, b| a.$large(b)),
                }
            }
        }
    )*};
}

operators! {
    Add add: i128::checked_add, plus;
    Sub sub: i128::checked_sub, minus;
    Mul mul: i128::checked_mul, times;
}

impl Div for &Whole {
    type Output = Whole;

    fn div(self, divisor: &Whole) -> Whole {
        self.divmod(divisor).0
    }
}

impl Neg for &Whole {
    type Output = Whole;

    #[inline]
    fn neg(self) -> Whole {
        &Whole::ZERO - self
    }
}

impl Shl<i64> for &Whole {
    type Output = Whole;

    fn shl(self, count: i64) -> Whole {
        or_mark(self.view(|view| view.shift_left(count as u64))).into()
    }
}

impl Shr<i64> for &Whole {
    type Output = Whole;

    fn shr(self, count: i64) -> Whole {
        or_mark(self.view(|view| view.shift_right(count as u64))).into()
    }
}

impl Ord for Whole {
    #[inline]
    fn cmp(&self, other: &Whole) -> Ordering {
        match (self, other) {
            (Small(a), Small(b)) => a.cmp(b),
            _ => self.view(|a| other.view(|b| a.compare(b))),
        }
    }
}

impl PartialOrd for Whole {
    fn partial_cmp(&self, other: &Whole) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
