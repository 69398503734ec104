//! `_native`: what modules in `lib/` need in order to pass for built-in ones.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_native",
    doc: "Support for apython's own Python modules.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

functions! { FUNCTIONS:
    /// Forbid changes to a class's attributes, and return the class.
    #[signature = "($module, cls, /)"]
    fn freeze_class(_vm: &Vm, class: &Type) -> Ref<Type> {
        class.set_flag(TypeFlags::IMMUTABLE, true);
        class.to_ref()
    }

    /// Return the types.UnionType of two types, or NotImplemented.
    #[signature = "($module, a, b, /)"]
    fn union(vm: &Vm, a: &Value, b: &Value) -> PyResult {
        vm.union_type(a, b)
    }

    /// Return the address of a buffer's first byte.
    #[signature = "($module, buffer, /)"]
    fn buffer_address(_vm: &Vm, buffer: Buffer) -> usize {
        buffer.as_ptr().addr()
    }

    /// Return its argument.
    #[signature = "($module, x, /)"]
    fn identity(_vm: &Vm, value: Value) -> Value {
        value
    }
}
