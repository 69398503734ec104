//! The `tuple` type.

use crate::object::prelude::*;
use crate::types::iterators::TupleIterator;
use crate::types::sequence::{self, GENERIC, Items, Position};
use crate::types::slice::{Bounds, Span, Subscript};

native_type! {
    /// An immutable sequence.
    pub static TUPLE: Tuple = "tuple" {
        flags: BASE | MATCH_SELF | SEQUENCE | VARIABLE,
        members: [Tuple::METHODS, GENERIC],
        slots: {
            repr: Tuple::repr,
            hash: Tuple::hash,
            compare: Tuple::compare,
            iter: TupleIterator::new,
            len: |tuple: &Tuple, _| tuple.len(),
            getitem: Tuple::subscript,
            contains: |tuple: &Tuple, vm, item| tuple.items().has(vm, item),
            concat: Tuple::concat,
            repeat: Tuple::repeat,
        },
    }
}

const XXHASH_PRIMES: [u64; 3] = [0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x27D4_EB2F_1656_67C5];

/// One xxHash round for each item. Programs print sets of tuples, so the result has to be CPython's.
#[inline]
pub fn mix_hashes(vm: &Vm, items: &[Value]) -> PyResult<u64> {
    items.iter().try_fold(XXHASH_PRIMES[2], |state, item| {
        let lane = (vm.hash(item)? as u64).wrapping_mul(XXHASH_PRIMES[1]);
        Ok(state.wrapping_add(lane).rotate_left(31).wrapping_mul(XXHASH_PRIMES[0]))
    })
}

#[inline]
pub fn finish_hash(state: u64) -> i64 {
    if state == u64::MAX { 1_546_275_796 } else { state as i64 }
}

impl Tuple {
    pub fn hash(&self, vm: &Vm) -> PyResult<i64> {
        let length = self.len() as u64 ^ XXHASH_PRIMES[2] ^ 3_527_539;
        Ok(finish_hash(mix_hashes(vm, self.items())?.wrapping_add(length)))
    }

    #[inline]
    pub fn slice(&self, vm: &Vm, bounds: Bounds) -> PyResult<Ref<Tuple>> {
        match bounds.clip(self.len()) {
            Span { step: 1, len, .. } if len == self.len() && self.is_exact() => Ok(self.to_ref()),
            span => Tuple::from_fn(vm, span.len, |index| Ok(self.items()[span.position(index)].clone())),
        }
    }

    fn subscript(&self, vm: &Vm, key: &Value) -> PyResult {
        match Subscript::of(vm, key, "tuple")? {
            Subscript::Index(index) => self.items().item(vm, index, "tuple"),
            Subscript::Slice(bounds) => self.slice(vm, bounds).into_py(vm),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "(...)") };
        sequence::join_reprs(vm, "(", self.items().walk(), if self.len() == 1 { ",)" } else { ")" })
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        other
            .downcast::<Tuple>()
            .map_or(Ok(Value::NOT_IMPLEMENTED), |other| sequence::compare(vm, self.items(), other.items(), op))
    }

    pub fn concat(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Tuple>> {
        let Some(other) = other.downcast::<Tuple>() else {
            return raise!(vm, TypeError, "can only concatenate tuple (not \"{}\") to tuple", other.type_name());
        };
        match (self.items(), other.items()) {
            ([], _) if other.is_exact() => Ok(other.to_ref()),
            (_, []) if self.is_exact() => Ok(self.to_ref()),
            (a, b) => {
                Tuple::from_fn(vm, a.len() + b.len(), |at| Ok(a.get(at).unwrap_or_else(|| &b[at - a.len()]).clone()))
            }
        }
    }

    fn repeat(&self, vm: &Vm, times: isize) -> PyResult<Ref<Tuple>> {
        if times == 1 && self.is_exact() {
            return Ok(self.to_ref());
        }
        let mut items = self.items().iter().cycle();
        Tuple::from_fn(vm, sequence::repeated_len(vm, self.len(), times)?, |_| Ok(items.next().cloned().into()))
    }
}

methods! { impl Tuple as METHODS:
    /// Create a tuple of the items of an iterable.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Tuple>> {
        let items = args.for_new(vm, cls, "tuple", 0, 1)?.first().map_or(Ok(Tuple::empty()), |items| vm.to_tuple(items))?;
        if cls.is(&TUPLE) { Ok(items) } else { Tuple::new_as(vm, cls, items.items()) }
    }

    /// Return the position of the first item that equals the value.
    #[signature = "($self, value, start=0, stop=sys.maxsize, /)"]
    fn index(&self, vm: &Vm, value: &Value, start: Option<Position>, stop: Option<Position>) -> PyResult<usize> {
        self.items().find_between(vm, value, start, stop)?.ok_or_else(|| error!(vm, ValueError, "tuple.index(x): x not in tuple"))
    }

    /// Return how many items equal the value.
    #[signature = "($self, value, /)"]
    fn count(&self, vm: &Vm, value: &Value) -> PyResult<usize> {
        self.items().occurrences(vm, value)
    }

    /// Return the arguments that rebuild the tuple.
    #[signature = "($self, /)"]
    fn __getnewargs__(&self, vm: &Vm) -> (PyResult<Ref<Tuple>>,) {
        (Tuple::new(vm, self.items()),)
    }
}
