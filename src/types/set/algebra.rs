//! Union, intersection and difference. Which operand is walked decides the order of the result, and is as in CPython.

use super::{FROZEN_SET, SET, Set};
use crate::object::prelude::*;

/// Visits the items of an iterable with their hashes, which sets and dicts know already.
#[inline]
pub fn for_each_hashed(vm: &Vm, iterable: &Value, mut visit: impl FnMut(Value, i64) -> PyResult<()>) -> PyResult<()> {
    if let Some(set) = iterable.downcast::<Set>() {
        return set.entries().try_for_each(|(key, hash)| visit(key, hash));
    }
    if let Some(dict) = iterable.exact::<Dict>() {
        let mut number = 0;
        return core::iter::from_fn(|| dict.next_entry(&mut number)).try_for_each(|(key, _, hash)| visit(key, hash));
    }
    vm.iterate(iterable)?.try_for_each(|key| {
        let key = key?;
        let hash = vm.hash(&key)?;
        visit(key, hash)
    })
}

impl Set {
    pub fn is_frozen(&self) -> bool {
        !self.is_exact() && self.class().is_subtype(&FROZEN_SET)
    }

    /// An empty `set` or `frozenset`, whichever this derives from.
    fn empty_like(&self, vm: &Vm) -> PyResult<Ref<Set>> {
        Set::new_as(vm, if self.is_frozen() { &FROZEN_SET } else { &SET })
    }

    pub(super) fn of_items(&self, vm: &Vm, iterable: &Value) -> PyResult<Ref<Set>> {
        let set = self.empty_like(vm)?;
        set.update(vm, iterable).map(|()| set)
    }

    pub(super) fn duplicate(&self, vm: &Vm) -> PyResult<Ref<Set>> {
        self.of_items(vm, &self.as_value())
    }

    pub fn update(&self, vm: &Vm, iterable: &Value) -> PyResult<()> {
        if let Some(other) = iterable.downcast::<Set>() {
            return self.merge(vm, other);
        }
        if let Some(dict) = iterable.exact::<Dict>() {
            self.expect(vm, dict.len())?;
        }
        for_each_hashed(vm, iterable, |key, hash| self.add_hashed(vm, key, hash))
    }

    pub fn intersect(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Set>> {
        if other.is_object(self) {
            return self.duplicate(vm);
        }
        let result = self.empty_like(vm)?;
        let (walked, probed) = match other.downcast::<Set>() {
            Some(larger) if larger.len() > self.len() => (self.as_value(), larger),
            _ => (other.borrowed(), self),
        };
        for_each_hashed(vm, &walked, |key, hash| {
            if probed.contains_hashed(vm, &key, hash)? { result.add_hashed(vm, key, hash) } else { Ok(()) }
        })?;
        Ok(result)
    }

    pub(super) fn keep_only(&self, vm: &Vm, other: &Value) -> PyResult<()> {
        self.intersect(vm, other).map(|common| self.swap_contents(&common))
    }

    pub fn subtract(&self, vm: &Vm, other: &Value) -> PyResult<()> {
        if other.is_object(self) {
            self.clear();
            return Ok(());
        }
        let is_much_larger = other.downcast::<Set>().is_some_and(|other| other.len() / 8 > self.len());
        let other = if is_much_larger { self.intersect(vm, other)?.into() } else { other.clone() };
        for_each_hashed(vm, &other, |key, hash| self.discard_hashed(vm, &key, hash).map(drop))?;
        self.compact(vm)
    }

    pub(super) fn without(&self, vm: &Vm, other: &Value) -> PyResult<Ref<Set>> {
        let (set, dict) = (other.downcast::<Set>(), other.exact::<Dict>());
        if set.map(Set::len).or(dict.map(Dict::len)).is_none_or(|size| self.len() / 4 > size) {
            let result = self.duplicate(vm)?;
            return result.subtract(vm, other).map(|()| result);
        }
        let result = self.empty_like(vm)?;
        for (key, hash) in self.entries() {
            let is_excluded = match (set, dict) {
                (Some(set), _) => set.contains_hashed(vm, &key, hash)?,
                (_, dict) => dict.map_or(Ok(None), |dict| dict.find(vm, &key, hash))?.is_some(),
            };
            if !is_excluded {
                result.add_hashed(vm, key, hash)?;
            }
        }
        Ok(result)
    }

    /// Removes the items that it has, and adds the others.
    pub fn toggle_all(&self, vm: &Vm, other: &Value) -> PyResult<()> {
        if other.is_object(self) {
            return self.subtract(vm, other);
        }
        let is_distinct = other.downcast::<Set>().is_some() || other.exact::<Dict>().is_some();
        let other = if is_distinct { other.clone() } else { self.of_items(vm, other)?.into() };
        for_each_hashed(vm, &other, |key, hash| {
            if self.discard_hashed(vm, &key, hash)? { Ok(()) } else { self.add_hashed(vm, key, hash) }
        })
    }

    /// Whether each of its keys is in `other`, or none is.
    pub(super) fn all_in(&self, vm: &Vm, other: &Set, wanted: bool) -> PyResult<bool> {
        for (key, hash) in self.entries() {
            if other.contains_hashed(vm, &key, hash)? != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `all_in` for the items of any iterable.
    pub(super) fn has_all(&self, vm: &Vm, items: &Value, wanted: bool) -> PyResult<bool> {
        for item in vm.iterate(items)? {
            let item = item?;
            if self.contains_hashed(vm, &item, vm.hash(&item)?)? != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn is_subset(&self, vm: &Vm, other: &Set) -> PyResult<bool> {
        Ok(self.len() <= other.len() && self.all_in(vm, other, true)?)
    }

    /// The hash of a frozenset with these keys. It does not depend on their order.
    pub(super) fn content_hash(&self) -> i64 {
        let shuffle = |hash: u64| (hash ^ 89_869_747 ^ hash << 16).wrapping_mul(3_644_798_167);
        let size = (self.len() as u64 + 1).wrapping_mul(1_927_868_237);
        let sum = self.entries().fold(size, |sum, (_, hash)| sum ^ shuffle(hash as u64));
        match (sum ^ sum >> 11 ^ sum >> 25).wrapping_mul(69069).wrapping_add(907_133_923) as i64 {
            -1 => 590_923_713,
            hash => hash,
        }
    }
}
