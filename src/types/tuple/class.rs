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

impl Tuple {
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
