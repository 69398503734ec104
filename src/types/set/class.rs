//! The `set` and `frozenset` types.

use super::{Set, SetIterator};
use crate::object::prelude::*;
use crate::types::sequence::{GENERIC, join_reprs};

macro_rules! set_type {
    (#[doc = $doc:literal] $class:ident = $name:tt, $members:expr, $($slot:ident: $function:expr),*) => {native_type! {
        #[doc = $doc]
        pub static $class: Set = $name {
            flags: BASE | MATCH_SELF | WEAKREF,
            members: [Set::METHODS, $members, GENERIC],
            slots: {
                repr: Set::repr,
                compare: Set::compare,
                iter: SetIterator::new,
                len: |set: &Set, _| set.len(),
                contains: Set::contains,
                or: |vm, a, b| operator(vm, a, b, |set, vm, other| set.union(vm, core::slice::from_ref(other))),
                and: |vm, a, b| operator(vm, a, b, Set::intersect),
                sub: |vm, a, b| operator(vm, a, b, Set::without),
                xor: |vm, a, b| operator(vm, a, b, Set::symmetric_difference),
                $($slot: $function),*
            },
        }
    }};
}

set_type! {
    /// A mutable collection of distinct hashable items.
    SET = "set", Set::MUTABLE_METHODS,
    ior: |vm, a, b| in_place(vm, a, b, Set::update),
    iand: |vm, a, b| in_place(vm, a, b, Set::keep_only),
    isub: |vm, a, b| in_place(vm, a, b, Set::subtract),
    ixor: |vm, a, b| in_place(vm, a, b, Set::toggle_all)
}

set_type! {
    /// An immutable collection of distinct hashable items.
    FROZEN_SET = "frozenset", Set::FROZEN_METHODS, hash: Set::hash
}

fn operator(vm: &Vm, a: &Value, b: &Value, apply: impl Fn(&Set, &Vm, &Value) -> PyResult<Ref<Set>>) -> PyResult {
    match a.downcast::<Set>().zip(b.downcast::<Set>()) {
        Some((set, _)) => apply(set, vm, b).into_py(vm),
        None => Ok(Value::NOT_IMPLEMENTED),
    }
}

fn in_place(vm: &Vm, a: &Value, b: &Value, change: fn(&Set, &Vm, &Value) -> PyResult<()>) -> PyResult {
    operator(vm, a, b, |set, vm, other| change(set, vm, other).map(|()| set.to_ref()))
}

/// The hash to look a key up by. A set stands for the frozenset that it equals.
#[inline]
fn lookup_hash(vm: &Vm, key: &Value) -> PyResult<i64> {
    vm.hash(key).or_else(|raised| {
        let set = key.downcast::<Set>().ok_or(raised)?;
        vm.discard(&exc::TypeError).map(|()| set.content_hash())
    })
}

impl Set {
    #[inline]
    pub fn contains(&self, vm: &Vm, key: &Value) -> PyResult<bool> {
        self.contains_hashed(vm, key, lookup_hash(vm, key)?)
    }

    fn hash(&self, _vm: &Vm) -> i64 {
        if self.memo.get() == 0 {
            self.memo.set(self.content_hash());
        }
        self.memo.get()
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let name = self.class().name();
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::format(vm, format_args!("{name}(...)")) };
        match self.is_empty() {
            true => Str::format(vm, format_args!("{name}()")),
            false if self.is_exact() => join_reprs(vm, "{", vm.collect(&self.as_value())?, "}"),
            false => join_reprs(vm, &format!("{name}({{"), vm.collect(&self.as_value())?, "})"),
        }
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.downcast::<Set>() else { return Ok(Value::NOT_IMPLEMENTED) };
        let sizes = self.len().cmp(&other.len());
        Ok(Value::from(match op {
            CompareOp::Ne => !(sizes.is_eq() && self.is_subset(vm, other)?),
            CompareOp::Gt | CompareOp::Ge => op.holds(sizes) && other.is_subset(vm, self)?,
            _ => op.holds(sizes) && self.is_subset(vm, other)?,
        }))
    }
}

methods! { impl Set as METHODS:
    /// Return whether the item is in the set.
    #[signature = "($self, object, /)"]
    fn __contains__(&self, vm: &Vm, key: &Value) -> PyResult<bool> {
        self.contains(vm, key)
    }

    /// Return a set of the same items.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult<Ref<Set>> {
        if self.class().is(&FROZEN_SET) { Ok(self.to_ref()) } else { self.duplicate(vm) }
    }

    /// Return the items that are in the set or in any of the others.
    #[signature = "($self, /, *others)"]
    fn union(&self, vm: &Vm, others: &[Value]) -> PyResult<Ref<Set>> {
        let result = self.duplicate(vm)?;
        others.iter().filter(|other| !other.is_object(self)).try_for_each(|other| result.update(vm, other)).map(|()| result)
    }

    /// Return the items that are in the set and in all of the others.
    #[signature = "($self, /, *others)"]
    fn intersection(&self, vm: &Vm, others: &[Value]) -> PyResult<Ref<Set>> {
        if others.is_empty() {
            return self.duplicate(vm);
        }
        others.iter().try_fold(self.to_ref(), |result, other| result.intersect(vm, other))
    }

    /// Return the items that are in the set and in none of the others.
    #[signature = "($self, /, *others)"]
    fn difference(&self, vm: &Vm, others: &[Value]) -> PyResult<Ref<Set>> {
        let Some((first, rest)) = others.split_first() else { return self.duplicate(vm) };
        let result = self.without(vm, first)?;
        result.difference_update(vm, rest).map(|()| result)
    }

    /// Return the items that are in just one of the two.
    #[signature = "($self, other, /)"]
    fn symmetric_difference(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Set>> {
        let result = self.of_items(vm, other)?;
        result.toggle_all(vm, &self.as_value()).map(|()| result)
    }

    /// Return whether the two have no item in common.
    #[signature = "($self, other, /)"]
    fn isdisjoint(&self, vm: &Vm, other: &Value) -> PyResult<bool> {
        match other.downcast::<Set>().filter(|other| other.class().spec.is_some()) {
            Some(other) if other.len() > self.len() => self.all_in(vm, other, false),
            Some(other) => other.all_in(vm, self, false),
            None => self.has_all(vm, other, false),
        }
    }

    /// Return whether the other has every item of the set.
    #[signature = "($self, other, /)"]
    fn issubset(&self, vm: &Vm, other: &Value) -> PyResult<bool> {
        match other.downcast::<Set>() {
            Some(other) => self.is_subset(vm, other),
            None => Ok(self.intersect(vm, other)?.len() == self.len()),
        }
    }

    /// Return whether the set has every item of the other.
    #[signature = "($self, other, /)"]
    fn issuperset(&self, vm: &Vm, other: &Value) -> PyResult<bool> {
        other.downcast::<Set>().map_or_else(|| self.has_all(vm, other, true), |other| other.is_subset(vm, self))
    }

    /// Say how to pickle the set.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let items = vm.collect(&self.as_value())?;
        let state = vm.call_method(&self.as_value(), name!("__getstate__"), &[])?;
        (self.class(), (items,), state).into_py(vm)
    }

    /// Return the size of the set in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.table_bytes()
    }
}

methods! { impl Set as FROZEN_METHODS:
    /// Create a frozenset of the items of an iterable.
    #[name = "__new__"]
    #[signature = "($type, *args, **kwargs)"]
    fn new_frozen(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        match args.for_new(vm, cls, "frozenset", 0, 1)? {
            [same] if cls.is(&FROZEN_SET) && same.is_exactly(cls) => Ok(same.clone()),
            source => {
                let set = Set::new_as(vm, cls)?;
                set.py_update(vm, source).map(|()| set.into())
            }
        }
    }
}

methods! { impl Set as MUTABLE_METHODS:
    /// Create an empty set.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Set>> {
        Set::new_as(vm, cls)
    }

    /// Replace the contents with the items of an iterable.
    #[signature = "($self, iterable=(), /)"]
    fn __init__(&self, vm: &Vm, iterable: Option<&Value>) -> PyResult<()> {
        self.clear();
        iterable.map_or(Ok(()), |iterable| self.update(vm, iterable))
    }

    /// Put an item in the set.
    #[signature = "($self, object, /)"]
    fn py_add(&self, vm: &Vm, key: Value) -> PyResult<()> {
        self.add(vm, key)
    }

    /// Take out an item, which must be there.
    #[signature = "($self, object, /)"]
    fn remove(&self, vm: &Vm, key: &Value) -> PyResult<()> {
        if self.discard_hashed(vm, key, lookup_hash(vm, key)?)? { Ok(()) } else { Err(vm.key_error(key)) }
    }

    /// Take out an item if it is there.
    #[signature = "($self, object, /)"]
    pub fn discard(&self, vm: &Vm, key: &Value) -> PyResult<()> {
        self.discard_hashed(vm, key, lookup_hash(vm, key)?).map(drop)
    }

    /// Take out and return some item.
    #[signature = "($self, /)"]
    fn pop(&self, vm: &Vm) -> PyResult {
        self.take_any().ok_or_else(|| error!(vm, KeyError, "pop from an empty set"))
    }

    /// Take out all the items.
    #[signature = "($self, /)"]
    fn py_clear(&self, _vm: &Vm) {
        self.clear();
    }

    /// Add the items of the others.
    #[signature = "($self, /, *others)"]
    fn py_update(&self, vm: &Vm, others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| self.update(vm, other))
    }

    /// Keep only the items that all the others have.
    #[signature = "($self, /, *others)"]
    fn intersection_update(&self, vm: &Vm, others: &[Value]) -> PyResult<()> {
        self.intersection(vm, others).map(|common| self.swap_contents(&common))
    }

    /// Take out the items of the others.
    #[signature = "($self, /, *others)"]
    fn difference_update(&self, vm: &Vm, others: &[Value]) -> PyResult<()> {
        others.iter().try_for_each(|other| self.subtract(vm, other))
    }

    /// Keep the items that are in just one of the two.
    #[signature = "($self, other, /)"]
    fn symmetric_difference_update(&self, vm: &Vm, other: &Value) -> PyResult<()> {
        self.toggle_all(vm, other)
    }
}
