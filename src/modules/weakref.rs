//! `_weakref`.

use crate::object::prelude::*;
use crate::object::weak::{WeakRef, references_to};
use crate::types::weak_proxy::{CALLABLE_PROXY, PROXY};
use crate::types::weakref::WEAK_REF;

pub static DEF: ModuleDef = ModuleDef {
    name: "_weakref",
    doc: "Weak references and proxies.",
    functions: &[FUNCTIONS],
    types: &[&WEAK_REF, &PROXY, &CALLABLE_PROXY],
    init: |vm, module| module.add(vm, "ref", &WEAK_REF),
};

functions! { FUNCTIONS:
    /// Return a stand-in for an object that does not keep it alive.
    #[signature = "(object, callback=None, /)"]
    fn proxy(vm: &Vm, object: &Value, callback: Option<Value>) -> PyResult<Ref<WeakRef>> {
        WeakRef::new(vm, if vm.is_callable(object) { &CALLABLE_PROXY } else { &PROXY }, object, callback)
    }

    /// Return the number of weak references to an object.
    #[signature = "(object, /)"]
    fn getweakrefcount(_vm: &Vm, object: &Value) -> usize {
        references_to(object).len()
    }

    /// Return the weak references to an object.
    #[signature = "(object, /)"]
    fn getweakrefs(_vm: &Vm, object: &Value) -> Vec<Value> {
        references_to(object).into_iter().map(Value::from).collect()
    }

    /// Delete a key whose value is a dead weak reference.
    #[signature = "(dct, key, /)"]
    fn _remove_dead_weakref(vm: &Vm, dict: &Dict, key: &Value) -> PyResult<()> {
        let Some(number) = dict.find(vm, key, vm.hash(key)?)? else { return Ok(()) };
        let reference = dict.value_at(number).and_then(|value| value.into_ref::<WeakRef>().ok());
        if reference.ok_or_else(|| error!(vm, TypeError, "not a weakref"))?.upgrade().is_none() {
            dict.remove_at(number);
        }
        Ok(())
    }
}
