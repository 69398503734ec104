//! The `complex` type.

mod arithmetic;

pub use arithmetic::{Z, z};

use crate::object::prelude::*;
use crate::types::float::{arithmetic::hash, text};
use crate::types::format::{self, spec::Spec};
use crate::types::int::text::ascii_numeral;
use crate::types::str::StrBuilder;
use crate::types::text::trim_spaces;

payload! {
    pub struct Complex(ComplexData) of COMPLEX {
        pub real: f64,
        pub imag: f64,
    }
}

native_type! {
    /// A complex number: real + imag*1j.
    pub static COMPLEX: Complex = "complex" {
        flags: BASE,
        members: [Complex::METHODS],
        slots: {
            hash: Complex::hash,
            compare: Complex::compare,
            bool: |this: &Complex, _| this.get() != Z::ZERO,
            repr: Complex::repr,
            neg: |this: &Complex, _| -this.get(),
            pos: Complex::__complex__,
            abs: Complex::abs,
            add: |vm, a, b| operate(vm, a, b, |a, b| a + b),
            mul: |vm, a, b| operate(vm, a, b, |a, b| a * b),
            pow: power,
            sub: |vm, a, b| operate(vm, a, b, |a, b| a - b),
            truediv: divide,
            pow_mod: |vm, a, b, _| operate(vm, a, b, |_, _| -> PyResult { raise!(vm, ValueError, "complex modulo") }),
        }
    }
}

impl IntoPy for Z {
    #[inline]
    fn into_py(self, vm: &Vm) -> PyResult {
        Complex::new(vm, self.re, self.im).into_py(vm)
    }
}

/// A complex or real number, or anything with `__complex__`.
impl FromValue<'_> for Z {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Z> {
        as_complex(vm, value)?.map_or_else(|| Ok(z(vm.to_f64(value)?, 0.0)), Ok)
    }
}

#[inline]
fn operand(vm: &Vm, value: &Value) -> PyResult<Option<Z>> {
    match value.downcast::<Complex>() {
        Some(complex) => Ok(Some(complex.get())),
        None => {
            Ok(value.as_float().map(Ok).or_else(|| Some(value.int_view()?.to_f64(vm))).transpose()?.map(|x| z(x, 0.0)))
        }
    }
}

#[inline(always)]
fn operate<T: IntoPy>(vm: &Vm, a: &Value, b: &Value, apply: impl FnOnce(Z, Z) -> T) -> PyResult {
    let Some(a) = operand(vm, a)? else { return Ok(Value::NOT_IMPLEMENTED) };
    operand(vm, b)?.map_or(Ok(Value::NOT_IMPLEMENTED), |b| apply(a, b).into_py(vm))
}

fn divide(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(vm, a, b, |a, b| a.divide(b).ok_or_else(|| error!(vm, ZeroDivisionError, "complex division by zero")))
}

pub fn power(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    operate(vm, a, b, |a, b| match a.power(b) {
        None => raise!(vm, ZeroDivisionError, "0.0 to a negative or complex power"),
        Some(result) if result.is_infinite() => raise!(vm, OverflowError, "complex exponentiation"),
        Some(result) => Ok(result),
    })
}

/// What `__complex__` gives, if there is one.
fn as_complex(vm: &Vm, value: &Value) -> PyResult<Option<Z>> {
    if value.header().is_none() || value.is_exactly(&COMPLEX) {
        return Ok(value.downcast::<Complex>().map(Complex::get));
    }
    let Some(result) = vm.call_special(value, name!("__complex__"), &[])? else { return Ok(None) };
    Ok(vm.check_conversion(result, &COMPLEX, format_args!("__complex__"))?.downcast::<Complex>().map(Complex::get))
}

/// Reads `1`, `2j`, `1+2j` or `1-j`, perhaps in parentheses.
fn parse(text: &[u8]) -> Option<Z> {
    let text = match trim_spaces(text) {
        [b'(', inner @ .., b')'] => trim_spaces(inner),
        text => text,
    };
    let imaginary = |text: &[u8]| match text {
        [b'j' | b'J'] | [b'+', b'j' | b'J'] => Some(1.0),
        [b'-', b'j' | b'J'] => Some(-1.0),
        _ => text::parse_prefix(text).filter(|&(_, rest)| matches!(rest, b"j" | b"J")).map(|(x, _)| x),
    };
    match text::parse_prefix(text) {
        Some((real, [])) => Some(z(real, 0.0)),
        Some((real, rest @ [b'+' | b'-', ..])) => Some(z(real, imaginary(rest)?)),
        _ => Some(z(0.0, imaginary(text)?)),
    }
}

fn from_arguments(vm: &Vm, real: &Value, imag: Option<&Value>) -> PyResult<Z> {
    if let Some(string) = real.downcast::<Str>() {
        if imag.is_some() {
            return raise!(vm, TypeError, "complex() can't take second arg if first is a string");
        }
        let Some(text) = text::without_underscores(&ascii_numeral(string)) else {
            return raise!(vm, ValueError, "could not convert string to complex: {}", vm.repr(real)?);
        };
        return parse(&text).ok_or_else(|| error!(vm, ValueError, "complex() arg is a malformed string"));
    }
    if imag.is_some_and(|imag| imag.is_a(&STR)) {
        return raise!(vm, TypeError, "complex() second arg can't be a string");
    }
    let is_number = |value: &Value| value.class().float_slot().is_some() || vm.is_index(value) || value.is_a(&COMPLEX);
    let first = as_complex(vm, real)?;
    if first.is_none() && !is_number(real) {
        return raise!(
            vm,
            TypeError,
            "complex() first argument must be a string or a number, not '{}'",
            real.type_name()
        );
    }
    if let Some(imag) = imag.filter(|imag| !is_number(imag)) {
        return raise!(vm, TypeError, "complex() second argument must be a number, not '{}'", imag.type_name());
    }
    let mut sum = first.map_or_else(|| Ok(z(vm.convert_to_float(real)?, 0.0)), Ok)?;
    if let Some(imag) = imag {
        let second = imag.downcast::<Complex>();
        let height = second.map_or_else(|| vm.convert_to_float(imag), |second| Ok(second.real))?;
        sum.re -= second.map_or(0.0, |second| second.imag);
        sum.im = if first.is_some() { sum.im + height } else { height };
    }
    Ok(sum)
}

impl Complex {
    #[inline]
    pub fn new(vm: &Vm, real: f64, imag: f64) -> PyResult<Ref<Complex>> {
        Complex::alloc(vm, ComplexData { real, imag })
    }

    #[inline(always)]
    pub fn get(&self) -> Z {
        z(self.real, self.imag)
    }

    fn hash(&self, _: &Vm) -> i64 {
        let part = |x: f64| if x.is_nan() { self.as_value().identity_hash() } else { hash(x) };
        let combined = part(self.real).wrapping_add(part(self.imag).wrapping_mul(1_000_003));
        combined - i64::from(combined == -1)
    }

    fn compare(&self, _: &Vm, other: &Value, op: CompareOp) -> Value {
        let is_real = |equal: bool| equal && self.imag == 0.0;
        let equal = (other.downcast::<Complex>().map(|other| self.get() == other.get()))
            .or_else(|| other.as_float().map(|x| is_real(x == self.real)))
            .or_else(|| Some(is_real(other.int_view()?.big().compare_to_float(self.real).is_some_and(|o| o.is_eq()))));
        Value::from_equality(equal, op)
    }

    fn abs(&self, vm: &Vm) -> PyResult<f64> {
        match self.get().abs() {
            f64::INFINITY if self.get().is_finite() => raise!(vm, OverflowError, "absolute value too large"),
            length => Ok(length),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        format::write_complex_as(&mut out, vm, self.get(), &Spec::default())?;
        out.finish(vm)
    }
}

methods! { impl Complex as METHODS:
    /// Make a complex number from its parts, or from a string.
    #[signature = "($type, /, real=0, imag=0)"]
    fn __new__(cls: &Type, vm: &Vm, real: Option<&Value>, imag: Option<&Value>) -> PyResult<Ref<Complex>> {
        if let (Some(same), None, true) = (real.and_then(Value::exact::<Complex>), imag, cls.is(&COMPLEX)) {
            return Ok(same.to_ref());
        }
        let (real, imag) = match (real.and_then(Value::as_immediate_float), imag.and_then(Value::as_immediate_float)) {
            (Some(real), Some(imag)) => (real, imag),
            _ => from_arguments(vm, real.unwrap_or(&0.into()), imag).map(|sum| (sum.re, sum.im))?,
        };
        Complex::alloc_as(vm, cls, ComplexData { real, imag })
    }

    /// Return the number with its imaginary part negated.
    #[signature = "($self, /)"]
    fn conjugate(&self, _vm: &Vm) -> Z {
        self.get().conjugate()
    }

    /// Return the number as a plain complex.
    #[signature = "($self, /)"]
    fn __complex__(&self, vm: &Vm) -> PyResult<Ref<Complex>> {
        if self.is_exact() { Ok(self.to_ref()) } else { Complex::new(vm, self.real, self.imag) }
    }

    /// Format the number as the specification says.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, spec: &Str) -> PyResult<Ref<Str>> {
        format::with(vm, this, spec, format::write_complex)
    }

    /// Return the arguments that rebuild the number.
    #[signature = "($self, /)"]
    fn __getnewargs__(&self, _vm: &Vm) -> (f64, f64) {
        (self.real, self.imag)
    }

    /// the real part of a complex number
    #[getter]
    fn real(&self, _vm: &Vm) -> f64 {
        self.real
    }

    /// the imaginary part of a complex number
    #[getter]
    fn imag(&self, _vm: &Vm) -> f64 {
        self.imag
    }
}
