//! The live views of a dict's keys, values and items.

use super::{DictIterator, Part};
use crate::object::prelude::*;
use crate::types::mapping_proxy::MappingProxy;
use crate::types::set::Set;

payload! { pub struct DictView(DictViewData) of DICT_KEYS { pub dict: Ref<Dict>, pub part: Plain<Part> } }

macro_rules! set_like_views {
    ($($class:ident $name:tt)*) => {native_type! {$(
        pub static $class: DictView = $name {
            members: [DictView::METHODS, DictView::SET_METHODS],
            slots: {
                repr: DictView::repr,
                iter: DictView::iter,
                len: DictView::len,
                contains: DictView::contains,
                compare: DictView::compare,
                and: intersection,
                or: |vm, a, b| combine(vm, a, b, Set::update),
                sub: |vm, a, b| combine(vm, a, b, Set::subtract),
                xor: symmetric_difference,
            },
        }
    )*}};
}

set_like_views!(DICT_KEYS "dict_keys" DICT_ITEMS "dict_items");

native_type! {
    pub static DICT_VALUES: DictView = "dict_values" {
        members: [DictView::METHODS],
        slots: { repr: DictView::repr, iter: DictView::iter, len: DictView::len },
    }
}

fn set_like(value: &Value) -> Option<&DictView> {
    value.downcast::<DictView>().filter(|view| *view.part != Part::Values)
}

fn combine(vm: &Vm, a: &Value, b: &Value, change: fn(&Set, &Vm, &Value) -> PyResult<()>) -> PyResult<Ref<Set>> {
    let result = Set::new(vm)?;
    match a.downcast::<DictView>().filter(|view| *view.part == Part::Keys && view.dict.is_exact()) {
        Some(view) => result.update(vm, &view.dict.as_value())?,
        None => result.update(vm, a)?,
    }
    change(&result, vm, b).map(|()| result)
}

/// Adds the items that are in `filter`, or that are not.
fn add_filtered(vm: &Vm, result: &Set, items: &Value, filter: &Value, wanted: bool) -> PyResult<()> {
    vm.iterate(items)?.try_for_each(|item| {
        let item = item?;
        if vm.contains(filter, &item)? == wanted { result.add(vm, item) } else { Ok(()) }
    })
}

fn intersection(vm: &Vm, a: &Value, b: &Value) -> PyResult<Ref<Set>> {
    let (mut view, mut other) = if set_like(a).is_some() { (a, b) } else { (b, a) };
    let size = vm.len(view)?;
    if let Some(set) = other.exact::<Set>().filter(|set| size <= set.len()) {
        return set.intersect(vm, view);
    }
    if set_like(other).is_some_and(|other| other.dict.len() > size) {
        (view, other) = (other, view);
    }
    let result = Set::new(vm)?;
    add_filtered(vm, &result, other, view, true).map(|()| result)
}

fn symmetric_difference(vm: &Vm, a: &Value, b: &Value) -> PyResult<Ref<Set>> {
    if !(a.is_a(&DICT_ITEMS) && b.is_a(&DICT_ITEMS)) {
        return combine(vm, a, b, Set::toggle_all);
    }
    // Items that both have need not be hashable.
    let result = Set::new(vm)?;
    add_filtered(vm, &result, b, a, false)?;
    add_filtered(vm, &result, a, b, false).map(|()| result)
}

/// Whether each item is in `container`, or none is.
fn all_in(vm: &Vm, items: &Value, container: &Value, wanted: bool) -> PyResult<bool> {
    for item in vm.iterate(items)? {
        if vm.contains(container, &item?)? != wanted {
            return Ok(false);
        }
    }
    Ok(true)
}

impl DictView {
    pub fn new(vm: &Vm, dict: &Dict, part: Part) -> PyResult<Ref<DictView>> {
        DictView::new_as(vm, [&DICT_KEYS, &DICT_VALUES, &DICT_ITEMS][part as usize], dict, part)
    }

    pub fn new_as(vm: &Vm, class: &Type, dict: &Dict, part: Part) -> PyResult<Ref<DictView>> {
        DictView::alloc_as(vm, class, DictViewData { dict: dict.to_ref(), part: Plain(part) })
    }

    /// Whether it is a view of a `dict` itself, and not one that keeps another order.
    pub fn is_plain(&self) -> bool {
        self.class().is([&DICT_KEYS, &DICT_VALUES, &DICT_ITEMS][*self.part as usize])
    }

    fn len(&self, _vm: &Vm) -> usize {
        self.dict.len()
    }

    fn iter(&self, vm: &Vm) -> PyResult<Ref<DictIterator>> {
        DictIterator::new(vm, &self.dict, *self.part, false)
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Str::new(vm, "...") };
        crate::types::sequence::join_reprs(
            vm,
            &format!("{}([", self.class().display_name()),
            vm.collect(&self.as_value())?,
            "])",
        )
    }

    fn contains(&self, vm: &Vm, item: &Value) -> PyResult<bool> {
        if *self.part == Part::Keys {
            return self.dict.contains(vm, item);
        }
        let Some([key, value]) = item.downcast::<Tuple>().map(Tuple::items) else { return Ok(false) };
        self.dict.get(vm, key)?.map_or(Ok(false), |found| vm.equals(&found, value))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        if set_like(other).is_none() && other.downcast::<Set>().is_none() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let (this, sizes) = (self.as_value(), self.dict.len().cmp(&vm.len(other)?));
        Ok(Value::from(match op {
            CompareOp::Ne => !(sizes.is_eq() && all_in(vm, &this, other, true)?),
            CompareOp::Gt | CompareOp::Ge => op.holds(sizes) && all_in(vm, other, &this, true)?,
            _ => op.holds(sizes) && all_in(vm, &this, other, true)?,
        }))
    }
}

methods! { impl DictView as METHODS:
    /// Return an iterator from the newest entry to the oldest.
    #[signature = "($self, /)"]
    fn __reversed__(&self, vm: &Vm) -> PyResult<Ref<DictIterator>> {
        DictIterator::new(vm, &self.dict, *self.part, true)
    }

    #[getter]
    fn mapping(&self, vm: &Vm) -> PyResult<Ref<MappingProxy>> {
        MappingProxy::new(vm, self.dict.to_value())
    }
}

methods! { impl DictView as SET_METHODS:
    /// Return whether the view has nothing in common with an iterable.
    #[signature = "($self, other, /)"]
    fn isdisjoint(&self, vm: &Vm, other: &Value) -> PyResult<bool> {
        let is_larger = (set_like(other).is_some() || other.downcast::<Set>().is_some()) && vm.len(other)? > self.dict.len();
        if is_larger { all_in(vm, &self.as_value(), other, false) } else { all_in(vm, other, &self.as_value(), false) }
    }
}
