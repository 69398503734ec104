//! `marshal`: the format of .pyc files.

use crate::bytecode::marshal::{self, Input, VERSION};
use crate::object::prelude::*;
use crate::types::marshal::Objects;

pub static DEF: ModuleDef = ModuleDef {
    name: "marshal",
    doc: "Reads and writes simple values and code objects in the format of .pyc files.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| module.add(vm, "version", VERSION),
};

/// Takes from a file no more than the value needs.
struct Stream<'a> {
    vm: &'a Vm,
    file: &'a Value,
    last: Ref<Bytes>,
}

impl Input<Raised> for Stream<'_> {
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        let data = self.vm.call_method(self.file, name!("read"), &[count.into()])?.into_ref::<Bytes>();
        self.last = data
            .map_err(|other| error!(self.vm, TypeError, "file.read() returned not bytes but {}", other.type_name()))?;
        match self.last.as_bytes() {
            data if data.len() > count => raise!(
                self.vm,
                ValueError,
                "read() returned too much data: {count} bytes requested, {} returned",
                data.len()
            ),
            data => Ok(data),
        }
    }
}

pub fn read(vm: &Vm, mut data: &[u8]) -> PyResult {
    marshal::read(&Objects { vm, intern_names: false }, &mut data)
}

functions! { FUNCTIONS:
    /// Return the bytes that stand for a value.
    #[signature = "($module, value, version=4, /)"]
    fn dumps(vm: &Vm, value: &Value, version: Option<i32>) -> PyResult<Vec<u8>> {
        marshal::write(&Objects { vm, intern_names: false }, value, version.unwrap_or(VERSION))
    }

    /// Write a value to a binary file.
    #[signature = "($module, value, file, version=4, /)"]
    fn dump(vm: &Vm, value: &Value, file: &Value, version: Option<i32>) -> PyResult {
        vm.call_method(file, name!("write"), &[dumps(vm, value, version).into_py(vm)?])
    }

    /// Return the value that the bytes start with.
    #[signature = "($module, bytes, /)"]
    fn loads(vm: &Vm, data: Buffer) -> PyResult {
        read(vm, &data)
    }

    /// Read one value from a binary file.
    #[signature = "($module, file, /)"]
    fn load(vm: &Vm, file: &Value) -> PyResult {
        marshal::read(&Objects { vm, intern_names: false }, &mut Stream { vm, file, last: Bytes::new(vm, b"")? })
    }
}
