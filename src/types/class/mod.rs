//! `type`.

use crate::object::prelude::*;

native_type! {
    pub static TYPE: Type = "type" { flags: BASE | WEAKREF, }
}

pub fn build_namespace(vm: &Vm, _: &Type) -> PyResult<Ref<Dict>> {
    Dict::new(vm)
}

pub fn call_native_new(vm: &Vm, _: &super::builtin::Builtin, _: Args) -> PyResult {
    raise!(vm, SystemError, "not written yet")
}

impl Type {
    pub fn find_attribute(&self, _: &Vm, name: &Str) -> PyResult<Option<Value>> {
        Ok(self.lookup(name))
    }

    /// Makes a class at run time, as `type(name, bases, {"__module__": ..})` does. `name` is "module.Name".
    pub fn create(vm: &Vm, _name: &str, _bases: &[&Type], _doc: &str) -> PyResult<Ref<Type>> {
        raise!(vm, SystemError, "not written yet")
    }

    /// `__module__`, if that is a string.
    pub fn module_name(&self) -> Option<Ref<Str>> {
        None
    }
}
