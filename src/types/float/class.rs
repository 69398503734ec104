//! The `float` type.

use super::text::{self, HexError};
use super::{FloatData, arithmetic};
use crate::object::prelude::*;
use crate::types::int::big::BigView;
use crate::types::int::text::ascii_numeral;
use crate::types::text::trim_spaces;
use crate::types::{complex, format};

native_type! {
    /// A double-precision floating-point number. float(x) converts a number or a string.
    pub static FLOAT: Float = "float" {
        flags: BASE | MATCH_SELF,
        members: [Float::METHODS],
        slots: {
            hash: hash,
            compare: compare,
            bool: |x: f64, _| x != 0.0,
            repr: |x: f64, vm| Str::from_text(vm, &text::repr(x)),
            int: Float::__trunc__,
            float: Float::conjugate,
            neg: |x: f64, _| -x,
            pos: Float::conjugate,
            abs: |x: f64, _| x.abs(),
            add: |vm, a, b| operate(vm, a, b, |a, b| a + b),
            floordiv: |vm, a, b| divide(vm, a, b, "floor division by zero", arithmetic::floor_divide),
            mul: |vm, a, b| operate(vm, a, b, |a, b| a * b),
            rem: |vm, a, b| divide(vm, a, b, "modulo", arithmetic::modulo),
            pow: power,
            sub: |vm, a, b| operate(vm, a, b, |a, b| a - b),
            truediv: |vm, a, b| divide(vm, a, b, "division by zero", |a, b| a / b),
            divmod: |vm, a, b| divide(vm, a, b, "divmod()", |a, b| (arithmetic::floor_divide(a, b), arithmetic::modulo(a, b))),
            pow_mod: refuse_modulus,
        }
    }
}

impl crate::object::Receiver<'_> for f64 {
    #[inline]
    fn receive(vm: &Vm, this: &Value) -> PyResult<f64> {
        this.as_immediate_float().map_or_else(|| <&Float>::receive(vm, this).map(|float| float.value), Ok)
    }
}

#[inline]
fn operand(vm: &Vm, value: &Value) -> PyResult<Option<f64>> {
    value.as_float().map(Ok).or_else(|| value.int_view().map(|n| n.to_f64(vm))).transpose()
}

#[inline(always)]
fn operate<T: IntoPy>(vm: &Vm, a: &Value, b: &Value, apply: impl FnOnce(f64, f64) -> T) -> PyResult {
    let Some(a) = operand(vm, a)? else { return Ok(Value::NOT_IMPLEMENTED) };
    operand(vm, b)?.map_or(Ok(Value::NOT_IMPLEMENTED), |b| apply(a, b).into_py(vm))
}

fn divide<T: IntoPy>(vm: &Vm, a: &Value, b: &Value, what: &str, apply: impl FnOnce(f64, f64) -> T) -> PyResult {
    operate(vm, a, b, |a, b| if b == 0.0 { raise!(vm, ZeroDivisionError, "float {what}") } else { Ok(apply(a, b)) })
}

pub fn power(vm: &Vm, base: &Value, exponent: &Value) -> PyResult {
    operate(vm, base, exponent, |x, y| match arithmetic::pow(x, y) {
        result if result.is_finite() || !x.is_finite() || !y.is_finite() => Ok(result.into()),
        _ if x == 0.0 => raise!(vm, ZeroDivisionError, "0.0 cannot be raised to a negative power"),
        result if result.is_nan() => complex::power(vm, base, exponent),
        _ => Err(out_of_range(vm)),
    })
}

/// The `OverflowError` of C's `ERANGE`.
pub fn out_of_range(vm: &Vm) -> Raised {
    vm.raise_new(&exc::OverflowError, &[34.into(), name!("Numerical result out of range").into()])
}

fn refuse_modulus(vm: &Vm, _: &Value, _: &Value, _: &Value) -> PyResult {
    raise!(vm, TypeError, "pow() 3rd argument not allowed unless all arguments are integers")
}

fn hash(this: &Value, _: &Vm) -> i64 {
    this.as_float().filter(|x| !x.is_nan()).map_or_else(|| this.identity_hash(), arithmetic::hash)
}

fn compare(x: f64, _: &Vm, other: &Value, op: CompareOp) -> Value {
    let ordering = match (other.as_float().or(other.as_small_int().map(|n| n as f64)), other.int_view()) {
        (Some(y), _) => x.partial_cmp(&y),
        (_, Some(n)) => n.big().compare_to_float(x).map(core::cmp::Ordering::reverse),
        _ => return Value::NOT_IMPLEMENTED,
    };
    ordering.map_or(op == CompareOp::Ne, |ordering| op.holds(ordering)).into()
}

impl Vm {
    /// Python's `float(value)`, as a machine number.
    pub fn convert_to_float(&self, value: &Value) -> PyResult<f64> {
        let parsed = match (value.class().float_slot(), value.downcast::<Str>()) {
            (Some(float), _) => {
                let method = format_args!("{}.__float__", value.type_name());
                return self.to_f64(&self.check_conversion(float(value, self)?, &FLOAT, method)?);
            }
            _ if self.is_index(value) => return self.to_f64(value),
            (_, Some(text)) => text::parse(trim_spaces(&ascii_numeral(text))),
            _ => match self.buffer(value) {
                Ok(bytes) => text::parse(trim_spaces(&bytes)),
                Err(_) => {
                    let found = value.type_name();
                    return raise!(
                        self,
                        TypeError,
                        "float() argument must be a string or a real number, not '{found}'"
                    );
                }
            },
        };
        parsed.map_or_else(|| raise!(self, ValueError, "could not convert string to float: {}", self.repr(value)?), Ok)
    }
}

methods! { impl Float as METHODS:
    /// Convert a number or a string to a float.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        let x = args.for_new(vm, cls, "float", 0, 1)?.first();
        if let Some(x) = x.filter(|x| cls.is(&FLOAT) && x.is_exactly(&FLOAT)) {
            return Ok(x.clone());
        }
        let value = x.map_or(Ok(0.0), |x| vm.convert_to_float(x))?;
        if cls.is(&FLOAT) { Ok(value.into()) } else { Float::alloc_as(vm, cls, FloatData { value }).into_py(vm) }
    }

    /// Return the number itself, as a plain float.
    #[signature = "($self, /)"]
    fn conjugate(this: &Value, _vm: &Vm) -> Value {
        if this.is_exactly(&FLOAT) { this.clone() } else { this.as_float().into() }
    }

    /// Return the nearest integer towards zero.
    #[signature = "($self, /)"]
    fn __trunc__(x: f64, vm: &Vm) -> PyResult {
        vm.truncate_float(x)
    }

    /// Return the greatest integer that is not greater.
    #[signature = "($self, /)"]
    fn __floor__(x: f64, vm: &Vm) -> PyResult {
        vm.truncate_float(arithmetic::floor(x))
    }

    /// Return the least integer that is not less.
    #[signature = "($self, /)"]
    fn __ceil__(x: f64, vm: &Vm) -> PyResult {
        vm.truncate_float(arithmetic::ceil(x))
    }

    /// Round to an integer, or to ndigits decimal places, with ties to even.
    #[signature = "($self, ndigits=None, /)"]
    pub fn __round__(x: f64, vm: &Vm, places: Option<&Value>) -> PyResult {
        let Some(places) = places else { return vm.truncate_float(arithmetic::round_even(x)) };
        match text::round(x, vm.to_clamped_index(places)?) {
            rounded if rounded.is_infinite() && x.is_finite() => {
                raise!(vm, OverflowError, "rounded value too large to represent")
            }
            rounded => Ok(rounded.into()),
        }
    }

    #[doc = "Return the numerator and the positive denominator of the exact value, in lowest terms.\n\n>>> (0.75).as_integer_ratio()\n(3, 4)"]
    #[signature = "($self, /)"]
    fn as_integer_ratio(x: f64, vm: &Vm) -> PyResult {
        match arithmetic::decompose(x) {
            _ if x.is_nan() => raise!(vm, ValueError, "cannot convert NaN to integer ratio"),
            _ if x.is_infinite() => raise!(vm, OverflowError, "cannot convert Infinity to integer ratio"),
            _ if arithmetic::trunc(x) == x => (vm.truncate_float(x), 1).into_py(vm),
            (mantissa, exponent) => {
                let (twos, sign) = (mantissa.trailing_zeros(), x.signum() as i64);
                (sign * (mantissa >> twos) as i64, BigView::ONE.shift_left((-exponent - twos as i32) as u64)).into_py(vm)
            }
        }
    }

    /// Return whether the number is finite and has no fraction.
    #[signature = "($self, /)"]
    fn is_integer(x: f64, _vm: &Vm) -> bool {
        x.is_finite() && arithmetic::trunc(x) == x
    }

    #[doc = "Return the number in hexadecimal notation.\n\n>>> (3.0).hex()\n'0x1.8000000000000p+1'"]
    #[signature = "($self, /)"]
    fn hex(x: f64, _vm: &Vm) -> String {
        text::to_hex(x)
    }

    #[doc = "Read a number in hexadecimal notation.\n\n>>> float.fromhex('1.8p1')\n3.0"]
    #[classmethod]
    #[signature = "($type, string, /)"]
    fn fromhex(cls: &Type, vm: &Vm, string: &Value) -> PyResult {
        let Some(string) = string.downcast::<Str>() else {
            return raise!(vm, TypeError, "bad argument type for built-in operation");
        };
        match text::from_hex(trim_spaces(string.to_utf8(vm)?.as_bytes())) {
            Ok(x) => vm.call1(&cls.as_value(), &x.into()),
            Err(HexError::Invalid) => raise!(vm, ValueError, "invalid hexadecimal floating-point string"),
            Err(HexError::TooLarge) => raise!(vm, OverflowError, "hexadecimal value too large to represent as a float"),
        }
    }

    /// Describe how a C double or float is stored.
    #[classmethod]
    #[signature = "($type, typestr, /)"]
    fn __getformat__(_cls: &Type, vm: &Vm, kind: &str) -> PyResult<&'static str> {
        match kind {
            "double" | "float" => Ok("IEEE, little-endian"),
            _ => raise!(vm, ValueError, "__getformat__() argument 1 must be 'double' or 'float'"),
        }
    }

    /// Format the number as the specification says.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, spec: &Str) -> PyResult<Ref<Str>> {
        format::with(vm, this, spec, format::write_float)
    }

    /// Return the arguments that rebuild the number.
    #[signature = "($self, /)"]
    fn __getnewargs__(x: f64, _vm: &Vm) -> (f64,) {
        (x,)
    }

    /// The real part: the number itself.
    #[getter]
    fn real(this: &Value, vm: &Vm) -> Value {
        Float::conjugate(this, vm)
    }

    /// The imaginary part: 0.0.
    #[getter]
    fn imag(_x: f64, _vm: &Vm) -> f64 {
        0.0
    }
}
