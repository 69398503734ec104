//! Arithmetic operators, and conversions to machine numbers.

use crate::object::Slot;
use crate::object::prelude::*;

/// Tries each operand's function for a slot, a subclass's first, until one does not decline.
#[inline]
fn try_operands(operands: &[&Value], slot: Slot, mut attempt: impl FnMut(&Type) -> Option<PyResult>) -> PyResult {
    let mut order = [0, 1, 2];
    let class = |index: usize| operands[index].class();
    if !class(0).shares_slot(class(1), slot) && class(1).is_subtype(class(0)) {
        order = [1, 0, 2];
    }
    for (turn, &index) in order[..operands.len()].iter().enumerate() {
        if !order[..turn].iter().any(|&earlier| class(earlier).shares_slot(class(index), slot))
            && let Some(result) = attempt(class(index)).transpose()?
            && !result.is_not_implemented()
        {
            return Ok(result);
        }
    }
    Ok(Value::NOT_IMPLEMENTED)
}

impl Vm {
    fn try_binary(&self, a: &Value, b: &Value, slot: Slot) -> PyResult {
        try_operands(&[a, b], slot, |class| class.binary_slot(slot).map(|function| function(self, a, b)))
    }

    /// `a op b`.
    pub fn binary(&self, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
        if op == BinaryOp::Add {
            if let Some((a, b)) = a.as_small_int().zip(b.as_small_int()) {
                return Ok((a + b).into());
            }
            if let Some(list) = a.exact::<List>().filter(|_| b.exact::<List>().is_some()) {
                return list.concat(self, b).into_py(self);
            }
        }
        let result = self.try_binary(a, b, Slot::of(op))?;
        if result.is_not_implemented() { self.sequence_operator(op, a, b, false) } else { Ok(result) }
    }

    /// `a op= b`.
    pub fn in_place(&self, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
        let own = a.class().binary_slot(Slot::in_place(op));
        let mut result = own.map_or(Ok(Value::NOT_IMPLEMENTED), |function| function(self, a, b))?;
        if result.is_not_implemented() {
            result = self.try_binary(a, b, Slot::of(op))?;
        }
        if result.is_not_implemented() { self.sequence_operator(op, a, b, true) } else { Ok(result) }
    }

    /// What `+` and `*` try once the numeric slots have declined.
    pub fn sequence_operator(&self, op: BinaryOp, a: &Value, b: &Value, in_place: bool) -> PyResult {
        let class = a.class();
        if op == BinaryOp::Add
            && let Some(concat) = class.inplace_concat_slot().filter(|_| in_place).or(class.concat_slot())
        {
            return concat(a, self, b);
        }
        let left = class.inplace_repeat_slot().filter(|_| in_place).or(class.repeat_slot()).map(|f| (f, a, b));
        if op == BinaryOp::Multiply
            && let Some((repeat, sequence, count)) = left.or(b.class().repeat_slot().map(|f| (f, b, a)))
        {
            if !self.is_index(count) {
                return raise!(self, TypeError, "can't multiply sequence by non-int of type '{}'", count.type_name());
            }
            return repeat(sequence, self, self.to_index(count, &exc::OverflowError)?);
        }
        let suffix = match op {
            _ if in_place => "=",
            BinaryOp::Power => " or pow()",
            _ => "",
        };
        let is_print = a.downcast::<crate::types::builtin::Builtin>().is_some_and(|f| f.def.name == "print");
        let hint = match op == BinaryOp::RShift && !in_place && is_print {
            true => ". Did you mean \"print(<message>, file=<output_stream>)\"?",
            false => "",
        };
        let (symbol, a, b) = (op.symbol(), a.type_name(), b.type_name());
        raise!(self, TypeError, "unsupported operand type(s) for {symbol}{suffix}: '{a}' and '{b}'{hint}")
    }

    pub fn divmod(&self, a: &Value, b: &Value) -> PyResult {
        let result = self.try_binary(a, b, Slot::DivMod)?;
        if result.is_not_implemented() {
            let (a, b) = (a.type_name(), b.type_name());
            return raise!(self, TypeError, "unsupported operand type(s) for divmod(): '{a}' and '{b}'");
        }
        Ok(result)
    }

    /// Python's `pow`, whose modulus may be `None`.
    pub fn power(&self, a: &Value, b: &Value, modulus: &Value) -> PyResult {
        if modulus.is_none() {
            return self.binary(BinaryOp::Power, a, b);
        }
        let attempt = |class: &Type| class.pow_mod_slot().map(|function| function(self, a, b, modulus));
        let result = try_operands(&[a, b, modulus], Slot::PowMod, attempt)?;
        if result.is_not_implemented() {
            let (a, b, c) = (a.type_name(), b.type_name(), modulus.type_name());
            return raise!(self, TypeError, "unsupported operand type(s) for ** or pow(): '{a}', '{b}', '{c}'");
        }
        Ok(result)
    }

    /// Applies `Slot::Neg`, `Pos`, `Invert` or `Abs`.
    pub fn unary(&self, slot: Slot, value: &Value) -> PyResult {
        if let Some(function) = value.class().unary_slot(slot) {
            return function(value, self);
        }
        let operator = match slot {
            Slot::Neg => "unary -",
            Slot::Pos => "unary +",
            Slot::Invert => "unary ~",
            _ => "abs()",
        };
        raise!(self, TypeError, "bad operand type for {operator}: '{}'", value.type_name())
    }

    /// Whether it has `__index__`.
    #[inline]
    pub fn is_index(&self, value: &Value) -> bool {
        value.word().is_int() || value.class().index_slot().is_some()
    }

    /// `operator.index`: an exact `int`.
    pub fn index(&self, value: &Value) -> PyResult {
        if value.is_exactly(&INT) {
            return Ok(value.clone());
        }
        let converted = match value.class().index_slot() {
            _ if value.is_int() => value.clone(),
            Some(index) => self.check_conversion(index(value, self)?, &INT, format_args!("__index__"))?,
            None => {
                return raise!(self, TypeError, "'{}' object cannot be interpreted as an integer", value.type_name());
            }
        };
        converted.int_view().map_or(Ok(Value::NONE), |int| Int::from_limbs(self, int.negative, int.limbs()))
    }

    /// Checks what `__index__`, `__int__` or `__float__` returned. A subclass of `class` gets a warning.
    pub fn check_conversion(&self, result: Value, class: &Type, method: core::fmt::Arguments) -> PyResult {
        if !result.is_exactly(class) {
            let wanted = class.static_name();
            let message = format_args!("{method} returned non-{wanted} (type {})", result.type_name());
            if !result.is_a(class) {
                return Err(self.error(&exc::TypeError, message));
            }
            let advice = format_args!(
                "{message}.  The ability to return an instance of a strict subclass of {wanted} is deprecated, \
                 and may be removed in a future version of Python."
            );
            self.warn(&exc::DeprecationWarning, 1, advice)?;
        }
        Ok(result)
    }

    /// The value's `__index__`, clamped to the range of `i128`.
    fn to_clamped_i128(&self, value: &Value) -> PyResult<i128> {
        Ok(self
            .index(value)?
            .int_view()
            .map_or(0, |int| int.to_i128().unwrap_or(if int.negative { i128::MIN } else { i128::MAX })))
    }

    /// The value's `__index__`, or the `OverflowError` of a C type with these bounds.
    pub fn to_bounded_int(&self, value: &Value, min: i128, max: i128, c_name: &str) -> PyResult<i128> {
        match self.to_clamped_i128(value)? {
            n if n < 0 && min == 0 => raise!(self, OverflowError, "can't convert negative value to {c_name}"),
            n if n < min || n > max => raise!(self, OverflowError, "Python int too large to convert to C {c_name}"),
            n => Ok(n),
        }
    }

    #[inline]
    pub fn to_isize(&self, value: &Value) -> PyResult<isize> {
        let slowly = || Ok(self.to_bounded_int(value, isize::MIN as i128, isize::MAX as i128, "ssize_t")? as isize);
        value.as_small_int().map_or_else(slowly, |n| Ok(n as isize))
    }

    /// A position or a count. One that is too large raises `overflow`.
    #[inline]
    pub fn to_index(&self, value: &Value, overflow: &Type) -> PyResult<isize> {
        value.as_small_int().map_or_else(|| self.to_index_slowly(value, overflow), |n| Ok(n as isize))
    }

    fn to_index_slowly(&self, value: &Value, overflow: &Type) -> PyResult<isize> {
        self.to_clamped_i128(value)?.try_into().map_err(|_| {
            self.error(overflow, format_args!("cannot fit '{}' into an index-sized integer", value.type_name()))
        })
    }

    /// A position that saturates, as the bounds of a slice do.
    #[inline]
    pub fn to_clamped_index(&self, value: &Value) -> PyResult<isize> {
        let slowly = || Ok(self.to_clamped_i128(value)?.clamp(isize::MIN as i128, isize::MAX as i128) as isize);
        value.as_small_int().map_or_else(slowly, |n| Ok(n as isize))
    }

    /// Any real number: a float, or something with `__float__` or `__index__`.
    #[inline]
    pub fn to_f64(&self, value: &Value) -> PyResult<f64> {
        value.as_immediate_float().map_or_else(|| self.to_f64_slowly(value), Ok)
    }

    #[inline(never)]
    fn to_f64_slowly(&self, value: &Value) -> PyResult<f64> {
        if let Some(x) = value.as_small_int().map(|n| n as f64).or_else(|| value.as_float()) {
            return Ok(x);
        }
        match value.class().float_slot() {
            Some(float) => {
                let result = float(value, self)?;
                self.to_f64(&self.check_conversion(result, &FLOAT, format_args!("{}.__float__", value.type_name()))?)
            }
            None if self.is_index(value) => self.to_f64(&self.index(value)?),
            None => raise!(self, TypeError, "must be real number, not {}", value.type_name()),
        }
    }
}
