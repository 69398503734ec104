//! `marshal`: the format of .pyc files.

use crate::bytecode::marshal::{self, Input, VERSION};
use crate::object::prelude::*;
use crate::types::bytearray::BYTEARRAY;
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
    last: Vec<u8>,
}

impl Input<Raised> for Stream<'_> {
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        let vm = self.vm;
        let room = vm.call1(&BYTEARRAY.as_value(), &count.into())?;
        let given = vm.to_isize(&vm.call_method(self.file, name!("readinto"), core::slice::from_ref(&room))?)?;
        let data = vm.buffer(&room)?;
        let data = data.get(..given as usize).ok_or_else(|| {
            error!(vm, ValueError, "read() returned too much data: {count} bytes requested, {given} returned")
        })?;
        self.last.clear();
        self.last.try_extend(vm, data)?;
        Ok(&self.last)
    }
}

pub fn read(vm: &Vm, mut data: &[u8]) -> PyResult {
    marshal::read(&Objects { vm, intern_names: false }, &mut data)
}

functions! { FUNCTIONS:
    /// Return the bytes that stand for a value.
    #[signature = "($module, value, version=4, /)"]
    fn dumps(vm: &Vm, value: &Value, version: Option<i32>) -> PyResult<Vec<u8>> {
        vm.audit("marshal.dumps", || (value, version.unwrap_or(VERSION)))?;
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
        vm.audit("marshal.loads", || (data.as_bytes(),))?;
        read(vm, &data)
    }

    /// Read one value from a binary file.
    #[signature = "($module, file, /)"]
    fn load(vm: &Vm, file: &Value) -> PyResult {
        vm.audit("marshal.load", Tuple::empty)?;
        let nothing = vm.call_method(file, name!("read"), &[0.into()])?;
        if !nothing.is_a(&BYTES) {
            return raise!(vm, TypeError, "file.read() returned not bytes but {}", nothing.type_name());
        }
        marshal::read(&Objects { vm, intern_names: false }, &mut Stream { vm, file, last: Vec::new() })
    }
}
