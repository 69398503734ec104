//! `_collections`.

mod default_dict;
mod deque;
mod order;
mod ordered_dict;

pub use default_dict::{DEFAULT_DICT, DefaultDict};
pub use deque::{DEQUE, Deque};
pub use order::Order;

use crate::object::Slot;
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_collections",
    doc: "The containers that the collections module gets from native code.",
    functions: &[FUNCTIONS],
    types: &[
        &DEFAULT_DICT,
        &DEQUE,
        &deque::ITERATOR,
        &deque::REVERSE_ITERATOR,
        &ordered_dict::ORDERED_DICT,
        &TUPLE_GETTER,
    ],
    init: |_, _| Ok(()),
};

payload! { pub struct TupleGetter(TupleGetterData) of TUPLE_GETTER { pub index: usize, doc: Field<Value> } }

native_type! {
    pub static TUPLE_GETTER: TupleGetter = "collections._tuplegetter" {
        members: [TupleGetter::METHODS],
        slots: {
            repr: |getter: &TupleGetter, vm| crate::types::sequence::join_reprs(vm, "_tuplegetter(", [getter.index.into(), getter.doc.get()], ")"),
            descr_get: TupleGetter::get,
            descr_set: |_: &Value, vm: &Vm, _, value: Option<&Value>| -> PyResult<()> {
                raise!(vm, AttributeError, "can't {} attribute", if value.is_some() { "set" } else { "delete" })
            },
        },
    }
}

impl TupleGetter {
    fn get(&self, vm: &Vm, object: Option<&Value>, _class: Option<&Value>) -> PyResult {
        let Some(object) = object.and_then(Value::non_none) else { return Ok(self.into()) };
        let Some(tuple) = object.downcast::<Tuple>() else {
            return raise!(
                vm,
                TypeError,
                "descriptor for index '{}' for tuple subclasses doesn't apply to '{}' object",
                self.index,
                object.type_name()
            );
        };
        tuple.items().get(self.index).cloned().ok_or_else(|| error!(vm, IndexError, "tuple index out of range"))
    }
}

methods! { impl TupleGetter as METHODS:
    /// Create the attribute for one field of a named tuple.
    #[signature = "($type, index, doc, /)"]
    fn __new__(_cls: &Type, vm: &Vm, index: isize, doc: Value) -> PyResult<Ref<TupleGetter>> {
        TupleGetter::alloc(vm, TupleGetterData { index: index as usize, doc: doc.into() })
    }

    /// Say how to pickle the attribute.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (&TUPLE_GETTER, (self.index, self.doc.get())).into_py(vm)
    }

    #[getter]
    fn __doc__(&self, _vm: &Vm) -> Value {
        self.doc.get()
    }

    #[setter = "__doc__"]
    fn set_doc(&self, _vm: &Vm, doc: Option<Value>) {
        self.doc.set(doc.into());
    }
}

functions! { FUNCTIONS:
    /// Add one to the mapping's count of each item.
    #[signature = "($module, mapping, iterable, /)"]
    fn _count_elements(vm: &Vm, mapping: &Value, iterable: &Value) -> PyResult<()> {
        let inherits = |name| mapping.class().lookup(name).zip(DICT.lookup(name)).is_some_and(|(a, b)| a.is(&b));
        let plain = mapping.downcast::<Dict>().filter(|_| inherits(name!("get")) && (inherits(name!("__setitem__")) || mapping.class().shares_slot(&DICT, Slot::SetItem)));
        let one_more = |count: Value| count.as_small_int().map_or_else(|| vm.binary(BinaryOp::Add, &count, &1.into()), |count| Ok((count + 1).into()));
        vm.iterate(iterable)?.try_for_each(|key| {
            let key = key?;
            let Some(dict) = plain else {
                return vm.set_item(mapping, &key, &one_more(vm.call_method(mapping, name!("get"), &[key.clone(), 0.into()])?)?);
            };
            let hash = vm.hash(&key)?;
            match dict.find(vm, &key, hash)?.and_then(|number| Some((number, dict.value_at(number)?))) {
                Some((number, count)) if count.word().is_int() => one_more(count).map(|count| dict.set_value_at(number, count)),
                Some((_, count)) => dict.set_hashed(vm, &key, hash, one_more(count)?),
                None => dict.insert_absent(vm, key, hash, 1.into()),
            }
        })
    }
}
