//! `zlib`, `_bz2` and `_lzma`, and the incremental decompressor that they share.

pub mod bz2;
pub mod lzma;
pub mod zlib;

use crate::object::prelude::*;

/// Calls `step` with room in the output until it says that the stream has ended, it leaves room unused, or the
/// output has `limit` bytes. Says whether the stream ended.
fn drain(
    vm: &Vm,
    output: &mut Vec<u8>,
    limit: usize,
    mut step: impl FnMut(&mut Vec<u8>, usize) -> PyResult<bool>,
) -> PyResult<bool> {
    loop {
        output.grow(vm, output.len().clamp(1 << 14, 1 << 30).min(limit - output.len()))?;
        let full = output.capacity().min(limit).min(output.len() + (1 << 30));
        if step(output, full - output.len())? {
            return Ok(true);
        }
        if output.len() < full || full == limit {
            return Ok(false);
        }
    }
}

trait Decoder {
    /// Consumes some input and adds at most `room` bytes. Says whether the stream has ended.
    fn decode(&mut self, vm: &Vm, input: &mut &[u8], output: &mut Vec<u8>, room: usize) -> PyResult<bool>;

    /// The message for input after the end.
    fn end_message(&self) -> &'static str {
        "End of stream already reached"
    }

    /// What it consumed past the end of the stream.
    fn read_ahead(&self) -> &[u8] {
        b""
    }

    /// The number of the stream's integrity check.
    fn check(&self) -> i64 {
        0
    }
}

struct Progress {
    decoder: Box<dyn Decoder>,
    /// Input that is held back, of which the first `consumed` bytes are used. After the end, the unused data.
    pending: Vec<u8>,
    consumed: usize,
    has_ended: bool,
    needs_input: bool,
}

payload! {
    struct Decompressor(DecompressorData) of zlib::STREAM_DECOMPRESSOR { progress: Plain<RefCell<Progress>> }
}

impl Decompressor {
    fn create(vm: &Vm, class: &Type, decoder: impl Decoder + 'static) -> PyResult<Ref<Decompressor>> {
        let progress = Progress {
            decoder: Box::new(decoder),
            pending: Vec::new(),
            consumed: 0,
            has_ended: false,
            needs_input: true,
        };
        Decompressor::alloc_as(vm, class, DecompressorData { progress: Plain(RefCell::new(progress)) })
    }
}

/// The `__reduce__` of a stream.
fn refuse_pickling(vm: &Vm, stream: &Value) -> PyResult {
    raise!(vm, TypeError, "cannot pickle '{}' object", stream.type_name())
}

methods! { impl Decompressor as METHODS:
    /// Take more data, and return what can be decompressed: at most max_length bytes, unless that is negative.
    #[signature = "($self, /, data, max_length=-1)"]
    fn decompress(&self, vm: &Vm, data: Buffer, limit: Option<isize>) -> PyResult<Vec<u8>> {
        let Progress { decoder, pending, consumed, has_ended, needs_input } = &mut *self.progress.borrow_mut();
        if *has_ended {
            return raise!(vm, EOFError, "{}", decoder.end_message());
        }
        if !data.is_empty() {
            pending.drain(..core::mem::take(consumed));
            pending.try_extend(vm, &data)?;
        }
        let (mut input, mut output, limit) = (&pending[*consumed..], Vec::new(), limit.unwrap_or(-1) as usize);
        let ended = drain(vm, &mut output, limit, |output, room| decoder.decode(vm, &mut input, output, room));
        *consumed = pending.len() - input.len();
        *has_ended = ended?;
        *needs_input = !*has_ended && input.is_empty() && output.len() < limit;
        if *has_ended {
            pending.splice(..core::mem::take(consumed), decoder.read_ahead().iter().copied());
        }
        Ok(output)
    }

    /// Refuse to be pickled.
    #[signature = "($self, /)"]
    fn __reduce__(this: &Value, vm: &Vm) -> PyResult {
        refuse_pickling(vm, this)
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self, _vm: &Vm) -> bool {
        self.progress.borrow().has_ended
    }

    /// Whether more input is needed before there can be more output.
    #[getter]
    fn needs_input(&self, _vm: &Vm) -> bool {
        self.progress.borrow().needs_input
    }

    /// The data after the end of the stream.
    #[getter]
    fn unused_data(&self, vm: &Vm) -> PyResult<Ref<Bytes>> {
        let progress = self.progress.borrow();
        Bytes::new(vm, if progress.has_ended { &progress.pending[progress.consumed..] } else { b"" })
    }
}
