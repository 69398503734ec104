//! The `int` and `bool` types.

use super::arithmetic::{self, AnyInt};
use super::big::{Big, BigView};
use super::{IntView, text};
use crate::object::prelude::*;
use crate::types::bytearray::ByteArray;
use crate::types::format;

native_type! {
    #[doc = "An integer of any size. int(x) converts a number or a string, and int(x, base) reads digits in that base.\n\n>>> int('ff', 16)\n255"]
    pub static INT: Int = "int" {
        flags: BASE | MATCH_SELF | VARIABLE,
        members: [Int::METHODS],
        slots: {
            hash: |this: IntView, _| this.big().hash(),
            compare: compare,
            bool: |this: IntView, _| !this.big().is_zero(),
            repr: |this: &Value, vm| text::to_str(vm, this, 10),
            index: Int::conjugate,
            int: Int::conjugate,
            float: |this: IntView, vm| this.to_f64(vm),
            neg: |this: IntView, vm| this.big().negated().into_py(vm),
            pos: Int::conjugate,
            abs: |this: IntView, vm| this.big().absolute().into_py(vm),
            invert: invert,
            add: arithmetic::add,
            and: arithmetic::and,
            floordiv: arithmetic::floor_divide,
            lshift: arithmetic::shift_left,
            mul: arithmetic::multiply,
            rem: arithmetic::modulo,
            or: arithmetic::or,
            pow: arithmetic::power,
            rshift: arithmetic::shift_right,
            sub: arithmetic::subtract,
            truediv: arithmetic::true_divide,
            xor: arithmetic::xor,
            divmod: arithmetic::divmod,
            pow_mod: arithmetic::modular_power,
        }
    }
    /// The type of True and False. bool(x) is the truth of x.
    pub static BOOL: Int = "bool" {
        base: INT,
        members: [Int::BOOL_METHODS],
        slots: {
            repr: |this: &Value, _| if this.is(&Value::TRUE) { name!("True") } else { name!("False") },
            invert: invert_bool,
            and: |vm, a, b| on_bools(a, b, |a, b| a & b).unwrap_or_else(|| arithmetic::and(vm, a, b)),
            or: |vm, a, b| on_bools(a, b, |a, b| a | b).unwrap_or_else(|| arithmetic::or(vm, a, b)),
            xor: |vm, a, b| on_bools(a, b, |a, b| a ^ b).unwrap_or_else(|| arithmetic::xor(vm, a, b)),
        }
    }
}

fn on_bools(a: &Value, b: &Value, operate: fn(bool, bool) -> bool) -> Option<PyResult> {
    Some(Ok(operate(a.as_bool()?, b.as_bool()?).into()))
}

fn compare(this: IntView, _: &Vm, other: &Value, op: CompareOp) -> Value {
    other.int_view().map_or(Value::NOT_IMPLEMENTED, |other| op.holds(this.big().compare(other.big())).into())
}

fn invert(this: IntView, vm: &Vm) -> PyResult {
    match this.to_i128() {
        Some(n) => Ok((!n).into()),
        None => this.big().negated().minus(BigView::ONE).into_py(vm),
    }
}

fn invert_bool(this: IntView, vm: &Vm) -> PyResult {
    let message = format_args!(
        "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the bitwise \
         inversion of the underlying int object and is usually not what you expect from negating a bool. Use the \
         'not' operator for boolean negation or ~int(x) if you really want the bitwise inversion of the underlying int."
    );
    vm.warn(&exc::DeprecationWarning, 1, message)?;
    invert(this, vm)
}

impl Vm {
    /// Python's `int(value)`.
    pub fn to_int(&self, value: &Value) -> PyResult {
        if let Some(x) = value.as_immediate_float() {
            return self.truncate_float(x);
        }
        if value.exact::<Str>().is_some() {
            return text::parse_object(self, value, 10);
        }
        if let Some(int) = value.class().int_slot() {
            return self.index(&self.check_conversion(int(value, self)?, &INT, format_args!("__int__"))?);
        }
        if self.is_index(value) {
            return self.index(value);
        }
        if let Some(truncate) = self.lookup_special(value, name!("__trunc__"))? {
            self.warn(
                &exc::DeprecationWarning,
                1,
                format_args!("The delegation of int() to __trunc__ is deprecated."),
            )?;
            return match self.call(&truncate, &[])? {
                result if self.is_index(&result) => self.index(&result),
                other => raise!(self, TypeError, "__trunc__ returned non-Integral (type {})", other.type_name()),
            };
        }
        if value.is_a(&STR) || self.buffer(value).is_ok() {
            return text::parse_object(self, value, 10);
        }
        let expected = "a string, a bytes-like object or a real number";
        raise!(self, TypeError, "int() argument must be {expected}, not '{}'", value.type_name())
    }
}

fn is_little_endian(vm: &Vm, order: Option<&Str>) -> PyResult<bool> {
    match order.map(Str::as_bytes) {
        None | Some(b"big") => Ok(false),
        Some(b"little") => Ok(true),
        _ => raise!(vm, ValueError, "byteorder must be either 'little' or 'big'"),
    }
}

methods! { impl Int as BOOL_METHODS:
    /// Return the truth of the object.
    #[signature = "($type, object=False, /)"]
    #[name = "__new__"]
    fn new_bool(_cls: &Type, _vm: &Vm, truth: Option<bool>) -> bool {
        truth == Some(true)
    }
}

methods! { impl Int as METHODS:
    /// Convert a number or a string to an integer.
    #[signature = "($type, x=..., /, base=...)"]
    fn __new__(cls: &Type, vm: &Vm, x: Option<&Value>, base: Option<&Value>) -> PyResult {
        let n = match (x, base.map(|base| vm.to_clamped_index(base)).transpose()?) {
            _ if cls.is(&BOOL) => return raise!(vm, TypeError, "int.__new__(bool) is not safe, use bool.__new__()"),
            (None, None) => 0.into(),
            (None, Some(_)) => return raise!(vm, TypeError, "int() missing string argument"),
            (Some(x), None) => vm.to_int(x)?,
            (Some(x), Some(base @ (0 | 2..=36))) => {
                if !x.is_a(&STR) && !x.is_a(&BYTES) && x.downcast::<ByteArray>().is_none() {
                    return raise!(vm, TypeError, "int() can't convert non-string with explicit base");
                }
                text::parse_object(vm, x, base as u32)?
            }
            _ => return raise!(vm, ValueError, "int() base must be >= 2 and <= 36, or 0"),
        };
        match n.int_view() {
            Some(view) if !cls.is(&INT) => Int::new_as(vm, cls, view.negative, view.limbs()),
            _ => Ok(n),
        }
    }

    /// Return the number itself, as a plain int.
    #[signature = "($self, /)"]
    fn conjugate(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// Return the number itself.
    #[signature = "($self, /)"]
    fn __trunc__(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// Return the number itself.
    #[signature = "($self, /)"]
    fn __floor__(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// Return the number itself.
    #[signature = "($self, /)"]
    fn __ceil__(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// Round to a multiple of 10**-ndigits, with ties to even.
    #[signature = "($self, ndigits=..., /)"]
    fn __round__(this: IntView, vm: &Vm, places: Option<AnyInt>) -> PyResult {
        let Some(places) = places.as_ref().map(AnyInt::view).filter(|places| places.negative) else {
            return this.big().into_py(vm);
        };
        if places.to_i64().is_none_or(|places| places.unsigned_abs() > this.big().bit_length()) {
            return Ok(0.into());
        }
        let unit = vm.or_memory_error(Big::from(10).view().power(places.big()))?;
        this.big().divide_to_nearest(unit.view()).and_then(|count| count.view().times(unit.view())).into_py(vm)
    }

    #[doc = "Return the number of bits in the magnitude.\n\n>>> (-255).bit_length()\n8"]
    #[signature = "($self, /)"]
    fn bit_length(this: IntView, _vm: &Vm) -> u64 {
        this.big().bit_length()
    }

    #[doc = "Return the number of ones in the magnitude.\n\n>>> (-5).bit_count()\n2"]
    #[signature = "($self, /)"]
    fn bit_count(this: IntView, _vm: &Vm) -> u64 {
        this.limbs().iter().map(|limb| u64::from(limb.count_ones())).sum()
    }

    /// Return the number as bytes of the given length and order.
    #[signature = "($self, /, length=1, byteorder='big', *, signed=False)"]
    fn to_bytes(this: IntView, vm: &Vm, length: Option<isize>, order: Option<&Str>, signed: Option<bool>) -> PyResult<Ref<Bytes>> {
        let (little, signed) = (is_little_endian(vm, order)?, signed == Some(true));
        let Ok(length) = usize::try_from(length.unwrap_or(1)) else {
            return raise!(vm, ValueError, "length argument must be non-negative");
        };
        if this.negative && !signed {
            return raise!(vm, OverflowError, "can't convert negative int to unsigned");
        }
        if !(this.big().fits_bytes(length, signed) || length == 0 && this.to_i64() == Some(-1)) {
            return raise!(vm, OverflowError, "int too big to convert");
        }
        Bytes::build(vm, length, |out| this.big().write_bytes(out, little))
    }

    /// Return the integer that the bytes stand for.
    #[classmethod]
    #[signature = "($type, /, bytes, byteorder='big', *, signed=False)"]
    fn from_bytes(cls: &Type, vm: &Vm, bytes: &Value, order: Option<&Str>, signed: Option<bool>) -> PyResult {
        let little = is_little_endian(vm, order)?;
        let n = Big::from_bytes(vm.to_bytes(bytes)?.as_bytes(), little, signed == Some(true)).into_py(vm)?;
        if cls.is(&INT) { Ok(n) } else { vm.call1(&cls.as_value(), &n) }
    }

    #[doc = "Return the number and 1.\n\n>>> (7).as_integer_ratio()\n(7, 1)"]
    #[signature = "($self, /)"]
    fn as_integer_ratio(this: &Value, vm: &Vm) -> (PyResult, i64) {
        (vm.index(this), 1)
    }

    /// Return True.
    #[signature = "($self, /)"]
    fn is_integer(_this: &Value, _vm: &Vm) -> bool {
        true
    }

    /// Format the number as the specification says.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, spec: &Str) -> PyResult<Ref<Str>> {
        format::with(vm, this, spec, format::write_int)
    }

    /// Return the arguments that rebuild the number.
    #[signature = "($self, /)"]
    fn __getnewargs__(this: &Value, vm: &Vm) -> (PyResult,) {
        (vm.index(this),)
    }

    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(this: IntView, _vm: &Vm) -> usize {
        size_of::<Int>() + size_of_val(this.limbs())
    }

    /// The real part: the number itself.
    #[getter]
    fn real(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// The imaginary part: 0.
    #[getter]
    fn imag(_this: &Value, _vm: &Vm) -> i64 {
        0
    }

    /// The numerator in lowest terms: the number itself.
    #[getter]
    fn numerator(this: &Value, vm: &Vm) -> PyResult {
        vm.index(this)
    }

    /// The denominator in lowest terms: 1.
    #[getter]
    fn denominator(_this: &Value, _vm: &Vm) -> i64 {
        1
    }
}
