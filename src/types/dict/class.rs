//! The `dict` type.

use super::{DictData, DictIterator, DictView, Part};
use crate::object::Slot;
use crate::object::prelude::*;
use crate::types::sequence::GENERIC;
use crate::types::str::StrBuilder;

native_type! {
    /// dict(mapping_or_pairs=(), /, **keywords): a mapping from hashable keys to values, in the order of insertion.
    pub static DICT: Dict = "dict" {
        flags: BASE | MATCH_SELF | MAPPING,
        members: [Dict::METHODS, GENERIC],
        slots: {
            repr: Dict::repr,
            compare: Dict::compare,
            iter: |dict, vm| DictIterator::new(vm, dict, Part::Keys, false),
            len: |dict: &Dict, _| dict.len(),
            getitem: Dict::__getitem__,
            setitem: Dict::store,
            contains: Dict::contains,
            or: union,
            ior: union_in_place,
        },
    }
}

fn union(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    if a.downcast::<Dict>().is_none() || b.downcast::<Dict>().is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let result = Dict::new(vm)?;
    result.update(vm, a)?;
    result.update(vm, b).map(|()| result.into())
}

fn union_in_place(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    a.downcast::<Dict>().map_or(Ok(Value::NOT_IMPLEMENTED), |dict| dict.update_from(vm, b).map(|()| a.clone()))
}

impl Dict {
    /// The value as a dict, if iterating over it gives what its table holds.
    #[inline]
    pub fn plain(value: &Value) -> Option<&Dict> {
        value.downcast::<Dict>().filter(|dict| dict.is_exact() || dict.class().shares_slot(&DICT, Slot::Iter))
    }

    /// Adds the entries of a mapping. Anything without `keys` raises `AttributeError`.
    pub fn update(&self, vm: &Vm, mapping: &Value) -> PyResult<()> {
        let Some(other) = Dict::plain(mapping) else {
            let keys = vm.call_method(mapping, name!("keys"), &[])?;
            if !vm.is_iterable(&keys) {
                return raise!(
                    vm,
                    TypeError,
                    "{}.keys() returned a non-iterable (type {})",
                    mapping.type_name(),
                    keys.type_name()
                );
            }
            return vm.collect(&keys)?.iter().try_for_each(|key| self.set(vm, key, vm.get_item(mapping, key)?));
        };
        if self.is_empty() {
            return self.assign_copy(vm, other);
        }
        self.reserve(vm, other.len().saturating_sub(self.len()))?;
        let (mut number, limit) = (0, other.entry_limit());
        while let Some((key, value, hash)) = other.next_entry(&mut number) {
            self.set_hashed(vm, &key, hash, value)?;
            if other.entry_limit() != limit {
                return raise!(vm, RuntimeError, "dict mutated during update");
            }
        }
        Ok(())
    }

    /// Makes room in an empty dict for keys that may repeat, and so for only a modest number of them.
    fn expect(&self, vm: &Vm, count: usize) -> PyResult<()> {
        if self.is_empty() { self.reserve(vm, count.min(1024)) } else { Ok(()) }
    }

    /// Adds the entries of a mapping, or of an iterable of pairs.
    pub fn update_from(&self, vm: &Vm, source: &Value) -> PyResult<()> {
        let pair_count = source.exact::<List>().map(List::len).or(source.exact::<Tuple>().map(Tuple::len));
        if source.exact::<Dict>().is_some() || pair_count.is_none() && vm.has_attribute(source, name!("keys"))? {
            return self.update(vm, source);
        }
        self.expect(vm, pair_count.unwrap_or(0))?;
        for (index, item) in vm.iterate(source)?.enumerate() {
            let item = item?;
            if let Some([key, value]) = item.exact::<Tuple>().map(Tuple::items) {
                self.set(vm, key, value.clone())?;
                continue;
            }
            if !vm.is_iterable(&item) {
                return raise!(
                    vm,
                    TypeError,
                    "cannot convert dictionary update sequence element #{index} to a sequence"
                );
            }
            match vm.to_tuple(&item)?.items() {
                [key, value] => self.set(vm, key, value.clone())?,
                items => {
                    let length = items.len();
                    return raise!(
                        vm,
                        ValueError,
                        "dictionary update sequence element #{index} has length {length}; 2 is required"
                    );
                }
            }
        }
        Ok(())
    }

    /// Takes the arguments of `dict()` or `update()`.
    pub fn update_with(&self, vm: &Vm, function: &str, args: Args) -> PyResult<()> {
        if let [source] = Args::new(args.positional()).between(vm, function, 0, 1)? {
            self.update_from(vm, source)?;
        }
        args.keywords().try_for_each(|(name, value)| self.set_str(vm, name, value.clone()))
    }

    pub fn store(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        match value {
            Some(value) => self.set(vm, key, value.clone()),
            None => self.remove(vm, key)?.map(drop).ok_or_else(|| vm.key_error(key)),
        }
    }

    pub fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "{...}") };
        let mut text = StrBuilder::new();
        text.push("{");
        for (index, (key, value)) in self.entries().enumerate() {
            text.push(if index > 0 { ", " } else { "" });
            text.push_str(&*vm.repr(&key)?);
            text.push(": ");
            text.push_str(&*vm.repr(&value)?);
        }
        text.push("}");
        text.finish(vm)
    }

    pub fn equals(&self, vm: &Vm, other: &Dict) -> PyResult<bool> {
        let (mut number, is_same_size) = (0, self.len() == other.len());
        while is_same_size && let Some((key, value, hash)) = self.next_entry(&mut number) {
            // Equal dicts often have the same keys in the same order.
            let in_place = other.entry_at(number - 1).filter(|entry| entry.0.is(&key)).map(|entry| entry.1);
            let theirs = if in_place.is_some() { in_place } else { other.get_hashed(vm, &key, hash)? };
            if !theirs.map_or(Ok(false), |theirs| vm.equals(&value, &theirs))? {
                return Ok(false);
            }
        }
        Ok(is_same_size)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let other = other.downcast::<Dict>().filter(|_| matches!(op, CompareOp::Eq | CompareOp::Ne));
        Ok(Value::from_equality(other.map(|other| self.equals(vm, other)).transpose()?, op))
    }
}

methods! { impl Dict as METHODS:
    /// Create an empty dict.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Dict>> {
        if cls.is(&DICT) { Dict::new(vm) } else { Dict::alloc_as(vm, cls, DictData::default()) }
    }

    /// Add the entries of a mapping or of an iterable of pairs, then the keywords.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.update_with(vm, "dict", args)
    }

    /// Return the value of a key.
    #[signature = "($self, key, /)"]
    pub fn __getitem__(&self, vm: &Vm, key: &Value) -> PyResult {
        let mut value = self.get(vm, key)?;
        if value.is_none() && !self.is_exact() {
            value = vm.call_special(&self.as_value(), name!("__missing__"), core::slice::from_ref(key))?;
        }
        value.ok_or_else(|| vm.key_error(key))
    }

    /// Return whether the dict has the key.
    #[signature = "($self, key, /)"]
    fn __contains__(&self, vm: &Vm, key: &Value) -> PyResult<bool> {
        self.contains(vm, key)
    }

    /// Return the value of a key, or the default if there is none.
    #[signature = "($self, key, default=None, /)"]
    fn py_get(&self, vm: &Vm, key: &Value, default: Option<&Value>) -> PyResult<Option<Value>> {
        Ok(self.get(vm, key)?.or_else(|| default.cloned()))
    }

    /// Return the value of a key, after giving it the default if it had none.
    #[signature = "($self, key, default=None, /)"]
    fn setdefault(&self, vm: &Vm, key: &Value, default: Option<&Value>) -> PyResult {
        self.set_default(vm, key, default.unwrap_or(&Value::NONE))
    }

    /// Take out a key and return its value, or the default if there is none.
    #[signature = "($self, key, default=..., /)"]
    fn pop(&self, vm: &Vm, key: &Value, default: Option<&Value>) -> PyResult {
        let value = if self.is_empty() { None } else { self.remove(vm, key)? };
        value.or_else(|| default.cloned()).ok_or_else(|| vm.key_error(key))
    }

    /// Take out and return the newest key and its value.
    #[signature = "($self, /)"]
    fn popitem(&self, vm: &Vm) -> PyResult<(Value, Value)> {
        self.pop_last().ok_or_else(|| error!(vm, KeyError, "popitem(): dictionary is empty"))
    }

    /// Return a view of the keys.
    #[signature = "($self, /)"]
    fn keys(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, self, Part::Keys)
    }

    /// Return a view of the values.
    #[signature = "($self, /)"]
    fn values(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, self, Part::Values)
    }

    /// Return a view of the pairs of key and value.
    #[signature = "($self, /)"]
    fn items(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, self, Part::Items)
    }

    /// Add the entries of a mapping or of an iterable of pairs, then the keywords.
    #[signature = "($self, /, *args, **kwargs)"]
    fn py_update(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.update_with(vm, "update", args)
    }

    /// Create a dict in which all the given keys have the same value.
    #[classmethod]
    #[signature = "($type, iterable, value=None, /)"]
    pub fn fromkeys(cls: &Type, vm: &Vm, keys: &Value, value: Option<&Value>) -> PyResult {
        let (result, value) = (vm.call(&cls.as_value(), &[])?, value.cloned().unwrap_or_default());
        let distinct = keys.exact::<Dict>().map(Dict::len).or(keys.exact::<crate::types::set::Set>().map(|set| set.len()));
        if let Some(dict) = result.exact::<Dict>() {
            distinct.map_or_else(|| dict.expect(vm, keys.exact::<List>().map_or(0, List::len)), |count| dict.reserve(vm, count))?;
        }
        match result.exact::<Dict>() {
            Some(dict) => crate::types::set::for_each_hashed(vm, keys, |key, hash| dict.set_hashed(vm, &key, hash, value.clone()))?,
            None => vm.iterate(keys)?.try_for_each(|key| vm.set_item(&result, &key?, &value))?,
        }
        Ok(result)
    }

    /// Take out all the entries.
    #[signature = "($self, /)"]
    fn py_clear(&self, _vm: &Vm) {
        self.clear();
    }

    /// Return a new dict with the same entries.
    #[signature = "($self, /)"]
    fn py_copy(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        if self.is_exact() {
            return self.copy(vm);
        }
        let copy = Dict::new(vm)?;
        copy.update(vm, &self.as_value()).map(|()| copy)
    }

    /// Return an iterator from the newest key to the oldest.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult<Ref<DictIterator>> {
        DictIterator::new(vm, self, Part::Keys, true)
    }

    /// Return the size of the dict in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(&self, _vm: &Vm) -> usize {
        self.as_value().basic_size() + self.block_size()
    }
}
