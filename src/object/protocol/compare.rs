//! Comparison, hashing and truth.

use crate::object::prelude::*;
use crate::object::{Slot, Word};

/// The hash of an integer that fits a machine word.
#[inline(always)]
fn hash_small_int(n: i64) -> i64 {
    n - i64::from(n == -1)
}

/// How deep in nested tuples `quick_equals` looks.
const DEEPEST: u8 = 8;

/// The rest of `quick_equals`, for two values that are not the same.
#[inline(never)]
fn others_are_equal(a: &Value, b: &Value, depth: u8) -> Option<bool> {
    let items = |value| {
        Value::downcast::<Tuple>(value).filter(|it| it.class().shares_slot(&TUPLE, Slot::Compare)).map(Tuple::items)
    };
    if let (Some(a), Some(b)) = (items(a), items(b)) {
        for (a, b) in a.iter().zip(b).filter(|(a, b)| !a.is(b)) {
            if Word::both_ints(a.word(), b.word()) || !others_are_equal(a, b, depth.checked_sub(1)?)? {
                return Some(false);
            }
        }
        return Some(a.len() == b.len());
    }
    let texts = || a.exact::<Str>().zip(b.exact::<Str>()).map(|(a, b)| a.equals(b));
    let bytes = || a.exact::<Bytes>().zip(b.exact::<Bytes>()).map(|(a, b)| a.as_bytes() == b.as_bytes());
    let floats = || a.as_immediate_float().zip(b.as_immediate_float()).map(|(a, b)| a == b);
    texts().or_else(bytes).or_else(floats).or_else(|| a.is_compared_by_identity(b).then_some(false))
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
            (_, Some(_)) => self.class().shares_slot(&OBJECT, Slot::Hash).then(|| self.identity_hash()),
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
        match (self.exact::<Str>(), other.exact::<Str>()) {
            (Some(text), Some(other)) => Some(text.equals(other)),
            _ => others_are_equal(self, other, DEEPEST),
        }
    }

    /// Whether `self == other` is known to mean `self is other`.
    #[inline(always)]
    pub fn is_compared_by_identity(&self, other: &Value) -> bool {
        let is_inert = |value: &Value| match value.header() {
            Some(object) => object.shape().class().shares_slot(&OBJECT, Slot::Compare),
            None => value.is_none(),
        };
        let is_simple = |value: &Value| value.header().is_none() || value.exact::<Str>().is_some();
        match (is_inert(self), is_inert(other)) {
            (true, true) => true,
            (mine, theirs) => mine && is_simple(other) || theirs && is_simple(self),
        }
    }
}

impl Vm {
    /// `a op b`.
    pub fn compare(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult {
        let _depth = self.recurse(" in comparison")?;
        if !a.class().is(b.class()) && b.is_a(a.class()) {
            let result = self.compare_by_slot(b, a, op.swapped()).or_else(|| self.compare_by_slot(a, b, op));
            return result.unwrap_or_else(|| self.compare_by_identity(a, b, op));
        }
        self.compare_by_slot(a, b, op).unwrap_or_else(|| self.compare_reflected(a, b, op))
    }

    /// The rest of `compare`, once the left operand has declined.
    pub fn compare_reflected(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult {
        self.compare_by_slot(b, a, op.swapped()).unwrap_or_else(|| self.compare_by_identity(a, b, op))
    }

    #[inline(always)]
    fn compare_by_slot(&self, a: &Value, b: &Value, op: CompareOp) -> Option<PyResult> {
        let result = a.class().compare_slot().map(|compare| compare(a, self, b, op));
        result.filter(|result| !result.as_ref().is_ok_and(Value::is_not_implemented))
    }

    fn compare_by_identity(&self, a: &Value, b: &Value, op: CompareOp) -> PyResult {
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
        let known = match op {
            CompareOp::Eq | CompareOp::Ne if a.is(b) => None,
            CompareOp::Eq | CompareOp::Ne => {
                others_are_equal(a, b, DEEPEST).map(|equal| equal == (op == CompareOp::Eq))
            }
            _ => crate::types::sequence::quick_order(a, b).map(|order| op.holds(order)),
        };
        known.map_or_else(|| self.is_true(&self.compare(a, b, op)?), Ok)
    }

    /// `a is b or a == b`, as containers compare their items.
    #[inline]
    pub fn equals(&self, a: &Value, b: &Value) -> PyResult<bool> {
        a.quick_equals(b).map_or_else(|| self.is_true(&self.compare(a, b, CompareOp::Eq)?), Ok)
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
            _ if let Some(hash) = value.exact::<Tuple>().and_then(Tuple::plain_hash) => Ok(hash),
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
