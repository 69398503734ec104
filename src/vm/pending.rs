//! Entry points that are declared ahead of their definitions. Delete each one as it is written.
#![allow(unused_variables)]

use crate::object::prelude::*;

impl Vm {
    /// Takes the pending exception and gives it to `sys.unraisablehook`. (front)
    pub fn write_unraisable(&self, message: Option<&str>, object: Option<&Value>) {}

    /// Imports a module by its absolute name, and returns that module. (front)
    pub fn import(&self, name: &str) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// `from module import name`. (front)
    pub fn import_attribute(&self, module: &str, name: &str) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// IMPORT_NAME, once the frame's `__import__` is known to be the built-in one. (front)
    pub fn import_name(&self, name: &Str, globals: &Value, from_list: &Value, level: &Value) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// IMPORT_FROM. (front)
    pub fn import_from(&self, module: &Value, name: &Str) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// `from module import *` into a mapping. (front)
    pub fn import_star(&self, module: &Value, locals: &Value) -> PyResult<()> {
        raise!(self, SystemError, "not written yet")
    }

    /// The interpreter's `builtins.__dict__`. (front)
    pub fn builtins(&self) -> &'static Dict {
        static BUILTINS: Lazy<Dict> = Lazy::new();
        self.infallibly(|vm| BUILTINS.get_or_try(|| Dict::new(vm)))
    }

    /// An attribute of `sys`. (front)
    pub fn sys_attribute(&self, name: &Str) -> Option<Value> {
        None
    }

    /// `types.GenericAlias(origin, item)`. (front)
    pub fn generic_alias(&self, origin: &Value, item: &Value) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// `a | b` on types, or `NotImplemented`. (front)
    pub fn union_type(&self, a: &Value, b: &Value) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }

    /// The intrinsics of PEP 695, by CALL_INTRINSIC_1's argument or, with `second`, CALL_INTRINSIC_2's. (front)
    pub fn typing_intrinsic(&self, number: u8, first: &Value, second: Option<&Value>) -> PyResult {
        raise!(self, SystemError, "not written yet")
    }
}
