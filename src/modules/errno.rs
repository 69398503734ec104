//! `errno`.

use crate::object::prelude::*;
use crate::rt::errno::ERRORS;

pub static DEF: ModuleDef =
    ModuleDef { name: "errno", doc: "The kernel's error numbers, by name.", functions: &[], types: &[], init };

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let names = Dict::with_capacity(vm, ERRORS.len())?;
    for (number, (name, _)) in ERRORS.iter().enumerate().filter(|(_, error)| !error.0.is_empty()) {
        module.add(vm, name, number)?;
        names.set(vm, &number.into(), Str::intern_static(name).into())?;
    }
    module.add_constants(vm, &[("EWOULDBLOCK", 11), ("EDEADLK", 35), ("EOPNOTSUPP", 95)])?;
    module.add(vm, "errorcode", names)
}
