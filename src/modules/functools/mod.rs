//! `_functools`.

mod cache;
mod partial;

pub use partial::describe_arguments;

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_functools",
    doc: "The parts of functools that are native code.",
    functions: &[FUNCTIONS],
    types: &[&partial::PARTIAL, &cache::CACHE],
    init: |_, _| Ok(()),
};

payload! { struct Key(KeyData) of KEY { comparison: Value, object: Field<Option<Value>> } }

native_type! {
    static KEY: Key = "functools.KeyWrapper" {
        members: [Key::METHODS],
        slots: { call: |key: &Key, vm, args| Key::WRAP[0].call(&key.as_value(), vm, args), compare: Key::compare },
    }
}

impl Key {
    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let other = other.exact::<Key>().ok_or_else(|| error!(vm, TypeError, "other argument must be K instance"))?;
        let (a, b) = self.object.get().zip(other.object.get()).ok_or_else(|| error!(vm, AttributeError, "object"))?;
        vm.compare(&vm.call2(&self.comparison, &a, &b)?, &0.into(), op)
    }
}

methods! { impl Key as WRAP:
    #[name = "K"]
    #[signature = "($self, /, obj)"]
    fn wrap(&self, vm: &Vm, object: Value) -> PyResult<Ref<Key>> {
        Key::alloc(vm, KeyData { comparison: self.comparison.clone(), object: Some(object).into() })
    }
}

methods! { impl Key as METHODS:
    #[getter]
    fn obj(&self, _vm: &Vm) -> Option<Value> {
        self.object.get()
    }

    #[setter = "obj"]
    fn set_object(&self, _vm: &Vm, object: Option<Value>) {
        self.object.set(object);
    }
}

functions! { FUNCTIONS:
    /// Return a key function for sorting by a function that compares two items.
    #[signature = "($module, /, mycmp)"]
    fn cmp_to_key(vm: &Vm, comparison: Value) -> PyResult<Ref<Key>> {
        Key::alloc(vm, KeyData { comparison, object: Field::none() })
    }

    /// Combine the items from left to right by a function of two arguments.
    #[signature = "($module, function, iterable, initial=..., /)"]
    fn reduce(vm: &Vm, function: &Value, iterable: &Value, initial: Option<Value>) -> PyResult {
        let items = vm.catch(vm.iterate(iterable), &exc::TypeError)?;
        let mut items = initial.map(Ok).into_iter().chain(items.ok_or_else(|| error!(vm, TypeError, "reduce() arg 2 must support iteration"))?);
        let first = items.next().unwrap_or_else(|| raise!(vm, TypeError, "reduce() of empty iterable with no initial value"))?;
        items.try_fold(first, |total, item| vm.call2(function, &total, &item?))
    }
}
