//! The operators of `int`. Operands and results of up to 128 bits stay in registers.

use super::big::{Big, BigView, Outcome};
use super::{Int, IntView};
use crate::object::prelude::*;
use crate::rt::gmp::NoMemory;

impl IntView<'_> {
    #[inline(always)]
    pub fn big(&self) -> BigView<'_> {
        BigView { negative: self.negative, limbs: self.limbs() }
    }

    pub fn to_f64(&self, vm: &Vm) -> PyResult<f64> {
        match self.to_i64() {
            Some(n) => Ok(n as f64),
            None => self.big().to_float().ok_or_else(|| error!(vm, OverflowError, "int too large to convert to float")),
        }
    }
}

impl IntoPy for BigView<'_> {
    fn into_py(self, vm: &Vm) -> PyResult {
        Int::from_limbs(vm, self.negative, self.limbs)
    }
}

impl IntoPy for Big {
    fn into_py(self, vm: &Vm) -> PyResult {
        self.view().into_py(vm)
    }
}

impl<T: IntoPy> IntoPy for Outcome<T> {
    fn into_py(self, vm: &Vm) -> PyResult {
        vm.or_memory_error(self)?.into_py(vm)
    }
}

/// A parameter that takes anything with `__index__`, of any size.
pub struct AnyInt(pub Value);

impl AnyInt {
    pub fn new(vm: &Vm, value: &Value) -> PyResult<AnyInt> {
        vm.index(value).map(AnyInt)
    }

    pub fn view(&self) -> IntView<'_> {
        self.0.int_view().unwrap_or_default()
    }
}

impl FromValue<'_> for AnyInt {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<AnyInt> {
        AnyInt::new(vm, value)
    }
}

impl<'a> crate::object::Receiver<'a> for IntView<'a> {
    #[inline]
    fn receive(vm: &Vm, this: &'a Value) -> PyResult<Self> {
        this.int_view().ok_or_else(|| {
            error!(vm, TypeError, "descriptor requires a 'int' object but received a '{}'", this.type_name())
        })
    }
}

impl Vm {
    #[inline]
    pub fn or_memory_error<T>(&self, outcome: Outcome<T>) -> PyResult<T> {
        outcome.map_err(|NoMemory| self.memory_error())
    }

    /// `int(x)`.
    #[inline]
    pub fn truncate_float(&self, x: f64) -> PyResult {
        match x {
            _ if x.abs() < 9e18 => Ok((x as i64).into()),
            _ if x.is_nan() => raise!(self, ValueError, "cannot convert float NaN to integer"),
            _ if x.is_infinite() => raise!(self, OverflowError, "cannot convert float infinity to integer"),
            _ => Big::from_float(x).into_py(self),
        }
    }
}

/// Tries `narrow` on machine integers. If they are too large for it, or it declines, `wide` decides.
#[inline(always)]
fn operate(
    a: &Value,
    b: &Value,
    narrow: impl FnOnce(i128, i128) -> Option<i128>,
    wide: impl FnOnce(BigView, BigView) -> PyResult,
) -> PyResult {
    let (Some(a), Some(b)) = (a.int_view(), b.int_view()) else { return Ok(Value::NOT_IMPLEMENTED) };
    match a.to_i128().zip(b.to_i128()).and_then(|(a, b)| narrow(a, b)) {
        Some(result) => Ok(result.into()),
        None => wide(a.big(), b.big()),
    }
}

/// `divmod` of operands that are not negative, in 64 bits where that is enough.
#[inline(always)]
fn divide_narrow(a: i128, b: i128) -> Option<(i128, i128)> {
    if b <= 0 {
        return None;
    }
    let quotient = match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => (a / b).into(),
        _ => a.div_euclid(b),
    };
    Some((quotient, a.wrapping_sub(quotient.wrapping_mul(b))))
}

fn nonzero<'a>(vm: &Vm, divisor: BigView<'a>, message: &str) -> PyResult<BigView<'a>> {
    if divisor.is_zero() { raise!(vm, ZeroDivisionError, "{message}") } else { Ok(divisor) }
}

const BY_ZERO: &str = "integer division or modulo by zero";

pub fn add(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(a, b, i128::checked_add, |a, b| a.plus(b).into_py(vm))
}

pub fn subtract(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(a, b, i128::checked_sub, |a, b| a.minus(b).into_py(vm))
}

pub fn multiply(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(a, b, i128::checked_mul, |a, b| a.times(b).into_py(vm))
}

pub fn floor_divide(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(a, b, |a, b| Some(divide_narrow(a, b)?.0), |a, b| a.floor_divide(nonzero(vm, b, BY_ZERO)?).into_py(vm))
}

pub fn modulo(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    let wide = |a: BigView, b: BigView| a.modulo(nonzero(vm, b, "integer modulo by zero")?).into_py(vm);
    operate(a, b, |a, b| Some(divide_narrow(a, b)?.1), wide)
}

pub fn divmod(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    if let Some(pair) = a.as_small_int().zip(b.as_small_int()).and_then(|(a, b)| divide_narrow(a.into(), b.into())) {
        return pair.into_py(vm);
    }
    operate(a, b, |_, _| None, |a, b| a.floor_divmod(nonzero(vm, b, BY_ZERO)?).into_py(vm))
}

pub fn true_divide(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    if let (Some(a), Some(b @ (..=-1 | 1..))) = (a.as_small_int(), b.as_small_int()) {
        return Ok((a as f64 / b as f64).into());
    }
    let wide = |a: BigView, b: BigView| match vm.or_memory_error(a.true_divide(nonzero(vm, b, "division by zero")?))? {
        x if x.is_infinite() => raise!(vm, OverflowError, "integer division result too large for a float"),
        x => Ok(x.into()),
    };
    operate(a, b, |_, _| None, wide)
}

fn shift_count(vm: &Vm, count: BigView) -> PyResult<u64> {
    match count.limbs {
        _ if count.negative => raise!(vm, ValueError, "negative shift count"),
        [] | [_] => Ok(count.limb(0)),
        _ => Ok(u64::MAX),
    }
}

pub fn shift_left(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    let narrow = |a: i128, b: i128| (0..i128::from(a.unsigned_abs().leading_zeros())).contains(&b).then(|| a << b);
    operate(a, b, narrow, |a, b| match shift_count(vm, b)? {
        _ if b.bit_length() > 66 && !a.is_zero() => raise!(vm, OverflowError, "too many digits in integer"),
        count => a.shift_left(count).into_py(vm),
    })
}

pub fn shift_right(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(a, b, |a, b| (b >= 0).then(|| a >> b.min(127)), |a, b| a.shift_right(shift_count(vm, b)?).into_py(vm))
}

macro_rules! bitwise {
    ($($name:ident $operator:tt),*) => {$(
        pub fn $name(vm: &Vm, a: &Value, b: &Value) -> PyResult {
            operate(a, b, |a, b| Some(a $operator b), |a, b| a.$name(b).into_py(vm))
        }
    )*};
}

bitwise!(and &, or |, xor ^);

pub fn power(vm: &Vm, base: &Value, exponent: &Value) -> PyResult {
    operate(
        base,
        exponent,
        |a, b| a.checked_pow(b.try_into().ok()?),
        |a, b| match b.negative {
            true => crate::types::float::power(vm, base, exponent),
            false => a.power(b).into_py(vm),
        },
    )
}

pub fn modular_power(vm: &Vm, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    let (Some(base), Some(exponent), Some(modulus)) = (base.int_view(), exponent.int_view(), modulus.int_view()) else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    if modulus.big().is_zero() {
        return raise!(vm, ValueError, "pow() 3rd argument cannot be 0");
    }
    match vm.or_memory_error(base.big().modular_power(exponent.big(), modulus.big()))? {
        Some(result) => result.into_py(vm),
        None => raise!(vm, ValueError, "base is not invertible for the given modulus"),
    }
}
