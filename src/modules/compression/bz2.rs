//! `_bz2`.

use super::{Decoder, Decompressor, drain, refuse_pickling};
use crate::object::prelude::*;
use crate::rt::compression::Bzip;
use libbz2_rs_sys::{BZ_FINISH, BZ_MEM_ERROR, BZ_RUN, BZ_STREAM_END};

pub static DEF: ModuleDef = ModuleDef {
    name: "_bz2",
    doc: "Bzip2 compression.",
    functions: &[],
    types: &[&COMPRESSOR, &DECOMPRESSOR],
    init: |_, _| Ok(()),
};

payload! {
    /// It has no stream once it has been flushed.
    struct Compressor(CompressorData) of COMPRESSOR { stream: Plain<RefCell<Option<Bzip>>> }
}

native_type! {
    /// An incremental bzip2 compressor.
    static COMPRESSOR: Compressor = "_bz2.BZ2Compressor" { members: [Compressor::METHODS], }
    /// An incremental bzip2 decompressor.
    static DECOMPRESSOR: Decompressor = "_bz2.BZ2Decompressor" { members: [Decompressor::BZ2, Decompressor::METHODS], }
}

impl Decoder for Bzip {
    fn decode(&mut self, vm: &Vm, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool> {
        match self.run(input, output, room, BZ_RUN) {
            BZ_MEM_ERROR => Err(vm.memory_error()),
            ..0 => raise!(vm, OSError, "Invalid data stream"),
            status => Ok(status == BZ_STREAM_END),
        }
    }
}

methods! { impl Decompressor as BZ2:
    /// Create a decompressor.
    #[signature = "($type, /)"]
    #[name = "__new__"]
    fn new_bz2(cls: &Type, vm: &Vm) -> PyResult<Ref<Decompressor>> {
        Decompressor::create(vm, cls, Bzip::new(None).ok_or_else(|| vm.memory_error())?)
    }
}

methods! { impl Compressor as METHODS:
    /// Create a compressor, with a level from 1 to 9.
    #[signature = "($type, compresslevel=9, /)"]
    fn __new__(_cls: &Type, vm: &Vm, level: Option<i32>) -> PyResult<Ref<Compressor>> {
        let level @ 1..=9 = level.unwrap_or(9) else { return raise!(vm, ValueError, "compresslevel must be between 1 and 9") };
        let stream = Bzip::new(Some(level)).ok_or_else(|| vm.memory_error())?;
        Compressor::alloc(vm, CompressorData { stream: Plain(RefCell::new(Some(stream))) })
    }

    /// Take more data, and return what is ready of the compressed stream.
    #[signature = "($self, data, /)"]
    fn compress(&self, vm: &Vm, data: Buffer) -> PyResult<Vec<u8>> {
        let Some(stream) = &mut *self.stream.borrow_mut() else { return raise!(vm, ValueError, "Compressor has been flushed") };
        let (mut input, mut output) = (&*data, Vec::new());
        while !input.is_empty() {
            drain(vm, &mut output, usize::MAX, |output, room| Ok(stream.run(&mut input, output, room, BZ_RUN) < 0))?;
        }
        Ok(output)
    }

    /// Return the rest of the compressed stream.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult<Vec<u8>> {
        let Some(mut stream) = self.stream.take() else { return raise!(vm, ValueError, "Repeated call to flush()") };
        let mut output = Vec::new();
        drain(vm, &mut output, usize::MAX, |output, room| Ok(stream.run(&mut &[][..], output, room, BZ_FINISH) == BZ_STREAM_END))?;
        Ok(output)
    }

    /// Refuse to be pickled.
    #[signature = "($self, /)"]
    fn __reduce__(this: &Value, vm: &Vm) -> PyResult {
        refuse_pickling(vm, this)
    }
}
