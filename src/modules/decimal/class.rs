//! `Decimal`, and how it meets Python's other numbers.

use super::context::{Chosen, Context, getcontext};
use super::number::{FAR, Kind, Number, Rounding};
use super::rules::{Conditions, Limits, Rules};
use super::short::{self, Short};
use super::whole::{Whole, check_memory};
use crate::object::prelude::*;
use crate::types::complex::Complex;
use crate::types::int::big::{Big, HASH_MODULUS, modular_power_u64, signed_hash};
use crate::types::int::text::ascii_numeral;
use alloc::rc::Rc;

/// A `Whole` without the alignment of an `i128`, which payloads don't have.
enum Coefficient {
    Small([u8; 16]),
    Large(Rc<Big>),
}

payload! {
    pub struct Decimal(DecimalData) of DECIMAL { coefficient: Plain<Coefficient>, rest: Plain<(i64, bool, Kind)> }
}

impl From<Number> for DecimalData {
    #[inline(always)]
    fn from(x: Number) -> DecimalData {
        let coefficient = match x.coefficient {
            Whole::Small(n) => Coefficient::Small(n.to_ne_bytes()),
            Whole::Large(big) => Coefficient::Large(big),
        };
        DecimalData { coefficient: Plain(coefficient), rest: Plain((x.exponent, x.negative, x.kind)) }
    }
}

native_type! {
    /// A decimal floating-point number, made exactly from a string, an int, a float or a tuple.
    pub static DECIMAL: Decimal = "decimal.Decimal" {
        flags: BASE,
        members: [Decimal::METHODS, Decimal::OPERATIONS],
        slots: {
            hash: Decimal::hash,
            compare: Decimal::compare_with,
            bool: |this: &Decimal, _| !this.number().is_zero(),
            repr: |this: &Decimal, vm| this.text(vm).map(|text| format!("Decimal('{text}')")),
            str: Decimal::text,
            int: Decimal::__trunc__,
            float: Decimal::to_float,
            neg: |this: &Decimal, vm| getcontext(vm)?.run(vm, |rules| rules.minus(&this.number())),
            pos: |this: &Decimal, vm| getcontext(vm)?.run(vm, |rules| rules.plus(&this.number())),
            abs: |this: &Decimal, vm| getcontext(vm)?.run(vm, |rules| rules.abs(&this.number())),
            add: |vm, a, b| common_operator(vm, a, b, Short::add, Rules::add),
            sub: |vm, a, b| common_operator(vm, a, b, Short::subtract, Rules::subtract),
            mul: |vm, a, b| common_operator(vm, a, b, Short::multiply, Rules::multiply),
            truediv: |vm, a, b| common_operator(vm, a, b, Short::divide, Rules::divide),
            floordiv: |vm, a, b| operator(vm, a, b, Rules::divide_int),
            rem: |vm, a, b| operator(vm, a, b, Rules::remainder),
            divmod: |vm, a, b| operator(vm, a, b, |rules, a, b| (rules.divide_int(a, b), rules.remainder(a, b))),
            pow: |vm, a, b| operator(vm, a, b, Rules::power),
            pow_mod: |vm, a, b, modulus| match operand(modulus) {
                Some(modulus) => operator(vm, a, b, |rules, a, b| rules.modular_power(a, b, &modulus)),
                None => Ok(Value::NOT_IMPLEMENTED),
            },
        },
    }
}

impl IntoPy for Number {
    #[inline(always)]
    fn into_py(self, vm: &Vm) -> PyResult {
        Decimal::alloc(vm, self.into()).into_py(vm)
    }
}

#[inline(always)]
fn operand(value: &Value) -> Option<Number> {
    match (value.downcast::<Decimal>(), value.as_small_int()) {
        (Some(decimal), _) => Some(decimal.number()),
        (_, Some(n)) => Some(n.into()),
        _ => Some(Whole::from(value.int_view()?.big()).into()),
    }
}

#[inline(always)]
fn short_operand(value: &Value) -> Option<Short> {
    let Some(decimal) = value.downcast::<Decimal>() else {
        return value.as_small_int().map(|n| Short {
            coefficient: n.unsigned_abs().into(),
            exponent: 0,
            negative: n < 0,
        });
    };
    let (Coefficient::Small(bytes), (exponent, negative, Kind::Finite)) = (&*decimal.coefficient, *decimal.rest) else {
        return None;
    };
    Some(Short { coefficient: u128::from_ne_bytes(*bytes), exponent, negative })
}

#[inline(always)]
fn common_operator(
    vm: &Vm,
    a: &Value,
    b: &Value,
    quick: impl FnOnce(Short, Short, &Limits) -> short::Outcome,
    general: impl FnOnce(&Rules, &Number, &Number) -> Number,
) -> PyResult {
    if let Some((a, b)) = short_operand(a).zip(short_operand(b)) {
        let context = getcontext(vm)?;
        if let Some((result, conditions)) = quick(a, b, &context.limits()) {
            context.report(vm, conditions)?;
            return Decimal::alloc(vm, Number::from(result).into()).into_py(vm);
        }
    }
    operator(vm, a, b, general)
}

#[inline(never)]
fn operator<T: IntoPy>(
    vm: &Vm,
    a: &Value,
    b: &Value,
    operation: impl FnOnce(&Rules, &Number, &Number) -> T,
) -> PyResult {
    let (Some(a), Some(b)) = (operand(a), operand(b)) else { return Ok(Value::NOT_IMPLEMENTED) };
    getcontext(vm)?.run(vm, |rules| operation(rules, &a, &b))
}

/// A parameter that takes a `Decimal` or an `int`.
pub struct Operand(pub Number);

fn unsupported(vm: &Vm, value: &Value) -> Raised {
    error!(vm, TypeError, "conversion from {} to Decimal is not supported", value.type_name())
}

impl FromValue<'_> for Operand {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Operand> {
        operand(value).map(Operand).ok_or_else(|| unsupported(vm, value))
    }
}

/// What a constructor's argument stands for, or `None` for malformed text. Lenient text may have spaces around it,
/// and underscores.
pub fn convert(vm: &Vm, source: &Value, context: &Context, is_lenient: bool) -> PyResult<Option<Number>> {
    if let Some(text) = source.downcast::<Str>() {
        let text = ascii_numeral(text);
        let tidied = || {
            let spaced = text.iter().map(|&byte| if matches!(byte, 0xb | 0x1c..=0x1f) { b' ' } else { byte });
            spaced.collect::<Vec<_>>().trim_ascii().iter().copied().filter(|&byte| byte != b'_').collect::<Vec<_>>()
        };
        return Ok(Number::parse(&text).or_else(|| Number::parse(&is_lenient.then(tidied)?)));
    }
    match (operand(source), source.as_float()) {
        (Some(number), _) => Ok(Some(number)),
        (_, Some(x)) => context.report(vm, Conditions::FLOAT).map(|()| Some(x.into())),
        _ if source.is_a(&TUPLE) || source.is_a(&LIST) => Number::of_parts(vm, &vm.collect(source)?).map(Some),
        _ => Err(unsupported(vm, source)),
    }
}

impl Number {
    pub fn of_real(vm: &Vm, source: &Value) -> PyResult<Number> {
        let number =
            source.int_view().map(|n| Whole::from(n.big()).into()).or_else(|| source.as_float().map(Number::from));
        number.ok_or_else(|| error!(vm, TypeError, "argument must be int or float"))
    }

    fn of_parts(vm: &Vm, parts: &[Value]) -> PyResult<Number> {
        let [sign, digits, exponent] = parts else {
            return raise!(vm, ValueError, "argument must be a sequence of length 3");
        };
        let Some(sign @ (0 | 1)) = sign.as_i64() else {
            return raise!(vm, ValueError, "sign must be an integer with the value 0 or 1");
        };
        let (kind, exponent) = match exponent.downcast::<Str>().map(Str::as_bytes) {
            Some(b"F") => (Kind::Infinite, 0),
            Some(b"n") => (Kind::Quiet, 0),
            Some(b"N") => (Kind::Signaling, 0),
            Some(_) => return raise!(vm, ValueError, "string argument in the third position must be 'F', 'n' or 'N'"),
            None if exponent.is_int() => (Kind::Finite, (vm.to_isize(exponent)? as i64).clamp(-FAR, FAR)),
            None => return raise!(vm, ValueError, "exponent must be an integer"),
        };
        let digit =
            |digit: &Value| digit.as_i64().filter(|digit| (0..10).contains(digit)).map(|digit| b'0' + digit as u8);
        let digits = (digits.is_a(&TUPLE) || digits.is_a(&LIST)).then(|| vm.collect(digits)).transpose()?;
        let digits: Option<Vec<u8>> = digits.and_then(|digits| digits.iter().map(digit).collect());
        let digits = digits.ok_or_else(|| error!(vm, ValueError, "coefficient must be a tuple of digits"))?;
        let coefficient = if kind == Kind::Infinite { Whole::ZERO } else { Whole::parse(&digits) };
        Ok(Number { coefficient, exponent, negative: sign == 1, kind })
    }
}

pub fn tuple_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| {
        let (name, fields) = (name!("DecimalTuple").into(), name!("sign digits exponent").into());
        let class = vm.call(&vm.import_attribute("collections", "namedtuple")?, &[name, fields])?;
        vm.set_attribute(&class, name!("__module__"), &name!("decimal").as_value())?;
        class.into_ref::<Type>().map_err(|_| error!(vm, TypeError, "type expected from namedtuple call"))
    })
}

impl Decimal {
    #[inline]
    pub fn number(&self) -> Number {
        let coefficient = match &*self.coefficient {
            Coefficient::Small(bytes) => Whole::Small(i128::from_ne_bytes(*bytes)),
            Coefficient::Large(big) => Whole::Large(big.clone()),
        };
        let (exponent, negative, kind) = *self.rest;
        Number { coefficient, exponent, negative, kind }
    }

    pub fn new(vm: &Vm, class: &Type, number: Number) -> PyResult {
        check_memory(vm)?;
        Decimal::alloc_as(vm, class, number.into()).into_py(vm)
    }

    fn text(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let x = self.number();
        let has_letter = x.exponent > 0 || x.exponent < -6 && x.adjusted() < -6;
        x.to_text(vm, has_letter && getcontext(vm)?.limits().capitals, false)
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        const TENTH: u64 = ((9 * HASH_MODULUS as u128 + 1) / 10) as u64;
        let x = &self.number();
        match x.kind {
            Kind::Signaling => raise!(vm, TypeError, "Cannot hash a signaling NaN value"),
            Kind::Quiet => Ok(self.as_value().identity_hash()),
            Kind::Infinite => vm.hash(&self.to_float(vm)?.into()),
            Kind::Finite => {
                let scale =
                    modular_power_u64(if x.exponent < 0 { TENTH } else { 10 }, x.exponent.unsigned_abs(), HASH_MODULUS);
                let product = x.coefficient.view(|view| view.hash()) as u128 * u128::from(scale);
                Ok(signed_hash(x.negative, (product % u128::from(HASH_MODULUS)) as u64))
            }
        }
    }

    fn compare_with(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        if let Some(order) = short_operand(&self.as_value()).zip(short_operand(other)).and_then(|(a, b)| a.compare(b)) {
            return Ok(op.holds(order).into());
        }
        let (is_equality, mut mine) = (matches!(op, CompareOp::Eq | CompareOp::Ne), self.number());
        let real = || {
            let complex = other.downcast::<Complex>().map(Complex::get).filter(|z| is_equality && z.im == 0.0);
            other.as_float().or(complex.map(|z| z.re))
        };
        let theirs = if let Some(number) = operand(other) {
            number
        } else if let Some(x) = real() {
            match getcontext(vm)? {
                context if is_equality => context.record(Conditions::FLOAT),
                context => context.report(vm, Conditions::FLOAT)?,
            }
            x.into()
        } else if !other.is_none() && vm.is_instance(other, &vm.import_attribute("numbers", "Rational")?)? {
            let part = |name| {
                let part = vm.get_attribute(other, name)?;
                operand(&part).ok_or_else(|| unsupported(vm, &part))
            };
            if mine.is_finite() {
                mine = mine.times(&part(name!("denominator"))?);
            }
            part(name!("numerator"))?
        } else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        if !mine.is_nan() && !theirs.is_nan() {
            let order = mine.compare(&theirs);
            return check_memory(vm).map(|()| op.holds(order).into());
        }
        if !is_equality || mine.kind == Kind::Signaling || theirs.kind == Kind::Signaling {
            getcontext(vm)?.report(vm, Conditions::INVALID)?;
        }
        Ok((op == CompareOp::Ne).into())
    }

    fn to_float(&self, vm: &Vm) -> PyResult<f64> {
        match self.number().kind {
            Kind::Signaling => raise!(vm, ValueError, "cannot convert signaling NaN to float"),
            Kind::Quiet => Ok(if self.number().negative { -f64::NAN } else { f64::NAN }),
            _ => Ok(crate::types::float::text::parse(self.number().to_text(vm, false, false)?.as_bytes())
                .unwrap_or(f64::NAN)),
        }
    }

    fn finite(&self, vm: &Vm, target: &str) -> PyResult<Number> {
        match self.number().kind {
            Kind::Finite => Ok(self.number()),
            Kind::Infinite => raise!(vm, OverflowError, "cannot convert Infinity to {target}"),
            _ => raise!(vm, ValueError, "cannot convert NaN to {target}"),
        }
    }

    fn to_int(&self, vm: &Vm, rounding: Rounding) -> PyResult {
        self.finite(vm, "integer")?.to_whole(rounding).into_py(vm)
    }
}

methods! { impl Decimal as METHODS:
    /// Create a number, exactly. The context says only what malformed text does.
    #[signature = "($type, /, value='0', context=None)"]
    fn __new__(cls: &Type, vm: &Vm, source: Option<&Value>, context: Chosen) -> PyResult {
        if let Some(source) = source.filter(|source| cls.is(&DECIMAL) && source.is_exactly(&DECIMAL)) {
            return Ok(source.clone());
        }
        let (number, rules) = (source.map_or(Ok(Some(0.into())), |source| convert(vm, source, &context.0, true))?, Rules::new(context.0.limits()));
        let number = number.map_or_else(|| rules.fail(Conditions::SYNTAX), |number| rules.exactly(number));
        context.0.report(vm, rules.met.get())?;
        Decimal::new(vm, cls, number)
    }

    /// Return the exact value of a float or an int.
    #[classmethod]
    #[signature = "($type, f, /)"]
    fn from_float(cls: &Type, vm: &Vm, source: &Value) -> PyResult {
        let exact = Decimal::new(vm, &DECIMAL, Number::of_real(vm, source)?)?;
        if cls.is(&DECIMAL) { Ok(exact) } else { vm.call1(&cls.as_value(), &exact) }
    }

    /// Return the number rounded to the exponent of another.
    #[signature = "($self, /, exp, rounding=None, context=None)"]
    fn quantize(&self, vm: &Vm, pattern: Operand, rounding: Option<Rounding>, context: Chosen) -> PyResult {
        context.0.run_rounding(vm, rounding, |rules| rules.quantize(&self.number(), &pattern.0))
    }

    /// Return the nearest whole number, signalling if it differs.
    #[signature = "($self, /, rounding=None, context=None)"]
    fn to_integral_exact(&self, vm: &Vm, rounding: Option<Rounding>, context: Chosen) -> PyResult {
        context.0.run_rounding(vm, rounding, |rules| rules.to_integral_exact(&self.number()))
    }

    /// Return the nearest whole number.
    #[signature = "($self, /, rounding=None, context=None)"]
    fn to_integral_value(&self, vm: &Vm, rounding: Option<Rounding>, context: Chosen) -> PyResult {
        context.0.run_rounding(vm, rounding, |rules| rules.to_integral_value(&self.number()))
    }

    /// The older name of to_integral_value().
    #[signature = "($self, /, rounding=None, context=None)"]
    fn to_integral(&self, vm: &Vm, rounding: Option<Rounding>, context: Chosen) -> PyResult {
        self.to_integral_value(vm, rounding, context)
    }

    /// Return self * other + third, rounded once.
    #[signature = "($self, /, other, third, context=None)"]
    fn fma(&self, vm: &Vm, other: Operand, third: Operand, context: Chosen) -> PyResult {
        context.0.run(vm, |rules| rules.fma(&self.number(), &other.0, &third.0))
    }

    /// Return the exponent of the first digit.
    #[signature = "($self, /)"]
    fn adjusted(&self, _vm: &Vm) -> i64 {
        if self.number().is_finite() { self.number().adjusted() } else { 0 }
    }

    /// Return the sign, the digits and the exponent.
    #[signature = "($self, /)"]
    fn as_tuple(&self, vm: &Vm) -> PyResult {
        let x = &self.number();
        let digits = if x.is_nan() && x.coefficient.is_zero() { Default::default() } else { x.coefficient.text() };
        check_memory(vm)?;
        let digits = Tuple::from_fn(vm, digits.len(), |index| Ok((digits[index] - b'0').into()))?;
        let exponent = if x.is_finite() { x.exponent.into() } else { ["", "F", "N", "n"][x.kind as usize].into_py(vm)? };
        Tuple::new_as(vm, tuple_class(vm)?, &[u8::from(x.negative).into(), digits.into(), exponent]).into_py(vm)
    }

    /// Return the number as a fraction in its lowest terms.
    #[signature = "($self, /)"]
    fn as_integer_ratio(&self, vm: &Vm) -> PyResult {
        let x = self.finite(vm, "integer ratio")?;
        let places = if x.is_zero() { 0 } else { (-x.exponent).max(0) };
        let (numerator, denominator) = (x.aligned(-places), Whole::ten_to(places));
        let common = numerator.gcd(&denominator);
        (&numerator / &common, &denominator / &common).into_py(vm)
    }

    /// Return the number itself, since all are canonical.
    #[signature = "($self, /)"]
    fn canonical(&self, _vm: &Vm) -> &Decimal {
        self
    }

    /// Return True.
    #[signature = "($self, /)"]
    fn is_canonical(&self, _vm: &Vm) -> bool {
        true
    }

    /// Return the number itself, since it is real.
    #[signature = "($self, /)"]
    fn conjugate(&self, _vm: &Vm) -> &Decimal {
        self
    }

    /// Return 10.
    #[signature = "($self, /)"]
    fn radix(&self, _vm: &Vm) -> Number {
        10.into()
    }

    /// Return the number itself, since it cannot change.
    #[signature = "($self, /)"]
    fn __copy__(&self, _vm: &Vm) -> &Decimal {
        self
    }

    /// Return the number itself, since it cannot change.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, _vm: &Vm, _memo: &Value) -> &Decimal {
        self
    }

    /// Return how to rebuild the number.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (self.text(vm),)).into_py(vm)
    }

    /// Format the number as the specification says, with a locale's punctuation if that is given.
    #[signature = "($self, format_spec, override=..., /)"]
    fn __format__(&self, vm: &Vm, spec: &Value, locale: Option<&Value>) -> PyResult<Ref<Str>> {
        let spec = spec.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "format arg must be str"))?;
        let locale = locale.map(|locale| locale.downcast::<Dict>().ok_or_else(|| error!(vm, TypeError, "optional argument must be a dict")));
        self.number().format(vm, spec, locale.transpose()?, &getcontext(vm)?.limits())
    }

    /// Return the nearest int, or a Decimal with so many places.
    #[signature = "($self, ndigits=..., /)"]
    fn __round__(&self, vm: &Vm, places: Option<&Value>) -> PyResult {
        let Some(places) = places else { return self.to_int(vm, Rounding::HalfEven) };
        let places = if places.is_int() { vm.to_isize(places)? } else { return raise!(vm, TypeError, "optional arg must be an integer") };
        getcontext(vm)?.run(vm, |rules| rules.round(&self.number(), places as i64))
    }

    /// Return the int that is nearest towards zero.
    #[signature = "($self, /)"]
    fn __trunc__(&self, vm: &Vm) -> PyResult {
        self.to_int(vm, Rounding::Down)
    }

    /// Return the greatest int that is not above the number.
    #[signature = "($self, /)"]
    fn __floor__(&self, vm: &Vm) -> PyResult {
        self.to_int(vm, Rounding::Floor)
    }

    /// Return the least int that is not below the number.
    #[signature = "($self, /)"]
    fn __ceil__(&self, vm: &Vm) -> PyResult {
        self.to_int(vm, Rounding::Ceiling)
    }

    /// Return the nearest complex number.
    #[signature = "($self, /)"]
    fn __complex__(&self, vm: &Vm) -> PyResult<Ref<Complex>> {
        Complex::new(vm, self.to_float(vm)?, 0.0)
    }

    /// Return the size in memory, in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        size_of::<Decimal>() + if let Whole::Large(big) = &self.number().coefficient { size_of_val(big.view().limbs) } else { 0 }
    }

    #[getter]
    fn real(&self, _vm: &Vm) -> &Decimal {
        self
    }

    #[getter]
    fn imag(&self, _vm: &Vm) -> Number {
        0.into()
    }
}
