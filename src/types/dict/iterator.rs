//! The iterators of a dict and its views, which share one payload.

use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::iterators::rebuilder;

/// What a view or an iterator shows of each entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    #[inline(always)]
    pub fn of(self, vm: &Vm, (key, value): (Value, Value)) -> PyResult {
        match self {
            Part::Keys => Ok(key),
            Part::Values => Ok(value),
            Part::Items => Tuple::from_array(vm, [key, value]).map(Value::from),
        }
    }

    /// This part of every entry.
    pub fn all_of(self, vm: &Vm, dict: &Dict) -> PyResult<Vec<Value>> {
        let mut all = try_vec(vm, dict.len())?;
        match self {
            Part::Keys => dict.entries().for_each(|(key, _)| all.push(key)),
            Part::Values => dict.entries().for_each(|(_, value)| all.push(value)),
            Part::Items => dict.entries().try_for_each(|pair| Part::Items.of(vm, pair).map(|item| all.push(item)))?,
        }
        Ok(all)
    }
}

payload! {
    #[derive(Clone)]
    pub struct DictIterator(DictIteratorData) of KEY_ITERATOR {
        dict: RefCell<Option<Ref<Dict>>>,
        /// The next entry's number, or one more when going backwards.
        position: Cell<usize>,
        expected_len: Cell<usize>,
        remaining: Cell<usize>,
        pub part: Plain<Part>,
        backwards: bool,
    }
}

macro_rules! iterator_types {
    ($($class:ident $name:tt)*) => {
        native_type! {$(
            pub static $class: DictIterator = $name {
                members: [DictIterator::METHODS],
                slots: { iter: self_iter, next: |iterator: &DictIterator, vm| iterator.next(vm) },
            }
        )*}
        pub static ITERATOR_TYPES: [&Type; 6] = [$(&$class),*];
    };
}

iterator_types! {
    KEY_ITERATOR "dict_keyiterator" VALUE_ITERATOR "dict_valueiterator" ITEM_ITERATOR "dict_itemiterator"
    REVERSE_KEY_ITERATOR "dict_reversekeyiterator" REVERSE_VALUE_ITERATOR "dict_reversevalueiterator"
    REVERSE_ITEM_ITERATOR "dict_reverseitemiterator"
}

impl DictIterator {
    pub fn new(vm: &Vm, dict: &Dict, part: Part, backwards: bool) -> PyResult<Ref<DictIterator>> {
        DictIterator::alloc_with(vm, ITERATOR_TYPES[part as usize + 3 * usize::from(backwards)], || DictIteratorData {
            dict: Some(dict.to_ref()).into(),
            position: if backwards { dict.entry_limit() } else { 0 }.into(),
            expected_len: dict.len().into(),
            remaining: dict.len().into(),
            part: Plain(part),
            backwards,
        })
    }
}

impl DictIteratorData {
    /// The next entry, uncounted, if nothing about it needs attention. `advance` moves past it.
    #[inline(always)]
    pub fn upcoming(&self) -> Option<super::Entry> {
        let dict = self.dict.try_borrow().ok()?;
        let is_plain = |dict: &&Ref<Dict>| dict.len() == self.expected_len.get() && self.remaining.get() > 0;
        let entry = dict.as_ref().filter(is_plain)?.raw_entry(self.position.get())?;
        (entry.key != crate::object::Word::EMPTY && !self.backwards).then_some(entry)
    }

    #[inline(always)]
    pub fn advance(&self) {
        self.position.update(|position| position + 1);
        self.remaining.update(|count| count - 1);
    }

    /// The next key and value.
    #[inline(always)]
    pub fn next_pair(&self, vm: &Vm) -> PyResult<Option<(Value, Value)>> {
        if let Some(dict) = &*self.dict.borrow()
            && dict.len() == self.expected_len.get()
            && self.remaining.get() > 0
            && !self.backwards
            && let Some((key, value, _)) = dict.entry_at(self.position.get())
        {
            self.position.update(|position| position + 1);
            self.remaining.update(|count| count - 1);
            return Ok(Some((key, value)));
        }
        self.search_for_pair(vm)
    }

    #[inline(never)]
    fn search_for_pair(&self, vm: &Vm) -> PyResult<Option<(Value, Value)>> {
        let Some(dict) = self.dict.borrow().clone() else { return Ok(None) };
        if dict.len() != self.expected_len.get() {
            self.expected_len.set(usize::MAX);
            return raise!(vm, RuntimeError, "dictionary changed size during iteration");
        }
        let mut position = self.position.get();
        let entry = match self.backwards {
            false => dict.next_entry(&mut position),
            true => (0..position).rev().inspect(|&number| position = number).find_map(|number| dict.entry_at(number)),
        };
        self.position.set(position);
        match entry {
            Some((key, value, _)) if self.remaining.get() > 0 => {
                self.remaining.update(|count| count - 1);
                Ok(Some((key, value)))
            }
            entry => {
                self.dict.take();
                entry.map_or(Ok(None), |_| raise!(vm, RuntimeError, "dictionary keys changed during iteration"))
            }
        }
    }

    #[inline(always)]
    pub fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.next_pair(vm)?.map(|pair| self.part.of(vm, pair)).transpose()
    }
}

methods! { impl DictIterator as METHODS:
    /// Return how many items are left.
    #[signature = "($self, /)"]
    fn __length_hint__(&self, _vm: &Vm) -> usize {
        let is_valid = self.dict.borrow().as_ref().is_some_and(|dict| dict.len() == self.expected_len.get());
        if is_valid { self.remaining.get() } else { 0 }
    }

    /// Say how to pickle the iterator.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let copy = DictIteratorData::clone(self);
        let rest = core::iter::from_fn(|| copy.next(vm).transpose()).collect::<PyResult<Vec<_>>>()?;
        (rebuilder(vm, name!("iter")), (rest,)).into_py(vm)
    }
}
