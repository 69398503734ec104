//! Comparison, hashing and truth.

use crate::object::Word;
use crate::object::prelude::*;
use core::cmp::Ordering;

/// The hash of an integer that fits a machine word.
#[inline(always)]
fn hash_small_int(n: i64) -> i64 {
    n - i64::from(n == -1)
}

#[inline(never)]
fn flat_tuples_are_equal(a: &Tuple, b: &Tuple) -> Option<bool> {
    crate::types::sequence::quick_order(&a.as_value(), &b.as_value()).map(Ordering::is_eq)
}

impl Value {
    /// The hash that follows from identity.
    #[inline]
    pub fn identity_hash(&self) -> i64 {
        hash_small_int(self.id().rotate_right(4) as i64)
    }

    /// The hash, where that takes no call.
    #[inline(always)]
    pub fn known_hash(&self) -> Option<i64> {
        match (self.exact::<Str>(), self.header()) {
            (Some(text), _) => text.known_hash(),
            (_, Some(_)) => self.class().shares_slot(&OBJECT, crate::object::Slot::Hash).then(|| self.identity_hash()),
            _ => self.as_small_int().map(hash_small_int),
        }
    }

    /// The result of a `compare` slot that knows only equality. `None` declines.
    pub fn from_equality(equal: Option<bool>, op: CompareOp) -> Value {
        match (equal, op) {
            (Some(equal), CompareOp::Eq) => equal.into(),
            (Some(equal), CompareOp::Ne) => (!equal).into(),
            _ => Value::NOT_IMPLEMENTED,
        }
    }

    /// `self == other`, where that is known without running any code.
    #[inline(always)]
    pub fn quick_equals(&self, other: &Value) -> Option<bool> {
        if self.is(other) {
            return Some(true);
        }
        if Word::both_ints(self.word(), other.word()) {
            return Some(false);
        }
        if let Some((a, b)) = self.as_immediate_float().zip(other.as_immediate_float()) {
            return Some(a == b);
        }
        match self.exact::<Str>() {
            Some(text) => Some(text.equals(other.exact::<Str>()?)),
            None => flat_tuples_are_equal(self.exact::<Tuple>()?, other.exact::<Tuple>()?),
        }
    }
}

impl Vm {
    /// `a op b`.
    pub fn compare(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult {
        let _depth = self.recurse(" in comparison")?;
        let mut attempts = [(a, b, op), (b, a, op.swapped())];
        if !a.class().is(b.class()) && b.is_a(a.class()) {
            attempts.reverse();
        }
        for (left, right, op) in attempts {
            if let Some(compare) = left.class().compare_slot() {
                let result = compare(left, self, right, op)?;
                if !result.is_not_implemented() {
                    return Ok(result);
                }
            }
        }
        match op {
            CompareOp::Eq => Ok(a.is(b).into()),
            CompareOp::Ne => Ok((!a.is(b)).into()),
            _ => {
                let (symbol, a, b) = (op.symbol(), a.type_name(), b.type_name());
                raise!(self, TypeError, "'{symbol}' not supported between instances of '{a}' and '{b}'")
            }
        }
    }

    /// `bool(a op b)`.
    #[inline]
    pub fn compare_bool(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult<bool> {
        if Word::both_ints(a.word(), b.word()) {
            return Ok(op.holds(a.word().0.cmp(&b.word().0)));
        }
        self.compare_bool_slowly(a, b, op)
    }

    #[inline(never)]
    fn compare_bool_slowly(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult<bool> {
        let ordering = match (a.as_immediate_float(), b.as_immediate_float()) {
            (Some(a), Some(b)) => a.partial_cmp(&b),
            _ => a.exact::<Str>().zip(b.exact::<Str>()).map(|(a, b)| a.as_bytes().cmp(b.as_bytes())),
        };
        match ordering {
            Some(ordering) => Ok(op.holds(ordering)),
            None => self.is_true(&self.compare(a, b, op)?),
        }
    }

    /// `a is b or a == b`, as containers compare their items.
    #[inline]
    pub fn equals(&self, a: &Value, b: &Value) -> PyResult<bool> {
        a.quick_equals(b).map_or_else(|| self.compare_bool_slowly(a, b, CompareOp::Eq), Ok)
    }

    #[inline]
    pub fn hash(&self, value: &Value) -> PyResult<i64> {
        if let Some(text) = value.exact::<Str>() {
            return Ok(text.hash());
        }
        value.as_small_int().map_or_else(|| self.hash_by_slot(value), |n| Ok(hash_small_int(n)))
    }

    #[inline(never)]
    fn hash_by_slot(&self, value: &Value) -> PyResult<i64> {
        match value.class().hash_slot() {
            _ if crate::rt::stack::is_low() => Err(self.recursion_error(" while hashing")),
            Some(hash) => hash(value, self),
            None => raise!(self, TypeError, "unhashable type: '{}'", value.type_name()),
        }
    }

    #[inline]
    pub fn is_true(&self, value: &Value) -> PyResult<bool> {
        value.as_bool().map_or_else(|| self.truth_by_slot(value), Ok)
    }

    #[inline(never)]
    fn truth_by_slot(&self, value: &Value) -> PyResult<bool> {
        let class = value.class();
        match (class.bool_slot(), class.len_slot()) {
            (Some(truth), _) => truth(value, self),
            (None, Some(len)) => Ok(len(value, self)? != 0),
            (None, None) => Ok(true),
        }
    }
}
