//! `BufferedRWPair`: one raw stream for reading and another for writing.

use super::base::{BUFFERED_BASE, StreamData, forwarded, require};
use super::buffered::{BUFFERED_READER, BUFFERED_WRITER, Buffered};
use super::{DEFAULT_BUFFER_SIZE, ask, ask_flag, finally};
use crate::object::prelude::*;

payload! {
    #[derive(Default)]
    pub struct Pair(PairData): StreamData of PAIR { base: StreamData, streams: Field<Option<(Value, Value)>> }
}

native_type! {
    /// Two one-way raw streams as one buffered stream.
    pub static PAIR: Pair = "_io.BufferedRWPair" {
        base: BUFFERED_BASE,
        flags: BASE,
        members: [
            Pair::METHODS,
            forwarded!(Pair::reader; "read" "peek" "read1" "readinto" "readinto1" "readable";),
            forwarded!(Pair::writer; "write" "flush" "writable"; "closed"),
        ],
    }
}

impl Pair {
    fn both(&self, vm: &Vm) -> PyResult<(Value, Value)> {
        self.streams.get().ok_or_else(|| error!(vm, ValueError, "I/O operation on uninitialized object"))
    }

    fn reader(&self, vm: &Vm) -> PyResult {
        Ok(self.both(vm)?.0)
    }

    fn writer(&self, vm: &Vm) -> PyResult {
        Ok(self.both(vm)?.1)
    }
}

methods! { impl Pair as METHODS:
    /// Create a pair that has no streams yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Pair>> {
        Pair::alloc_as(vm, cls, PairData::default())
    }

    /// Put a buffer in front of each stream.
    #[signature = "($self, reader, writer, buffer_size=8192, /)"]
    fn __init__(&self, vm: &Vm, reader: &Value, writer: &Value, size: Option<isize>) -> PyResult<()> {
        require(vm, reader, name!("readable"))?;
        require(vm, writer, name!("writable"))?;
        let size = size.map_or(DEFAULT_BUFFER_SIZE, |size| size.max(0) as usize);
        self.streams.set(Some((Buffered::over(vm, &BUFFERED_READER, reader, size)?, Buffered::over(vm, &BUFFERED_WRITER, writer, size)?)));
        Ok(())
    }

    /// Close both streams.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult {
        let (reader, writer) = self.both(vm)?;
        finally(vm, ask(vm, &writer, name!("close")), || ask(vm, &reader, name!("close")))
    }

    /// Return whether either stream is a terminal.
    #[signature = "($self, /)"]
    fn isatty(&self, vm: &Vm) -> PyResult<bool> {
        Ok(ask_flag(vm, &self.writer(vm)?, name!("isatty"))? || ask_flag(vm, &self.reader(vm)?, name!("isatty"))?)
    }
}
