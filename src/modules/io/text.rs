//! `TextIOWrapper`: setting it up, and writing. `text_reading.rs` has the rest.

use super::base::{StreamData, TEXT_BASE, UNPICKLABLE, closed_error, describe, forwarded};
use super::buffered::{Buffered, is_closed};
use super::decoder::{Codec, Decoder};
use super::newlines::{Newline, Seen};
use super::{DEFAULT_BUFFER_SIZE, OptionalText, ask, ask_flag, finally, patiently, text_of, unsupported};
use crate::object::prelude::*;

payload! {
    #[derive(Default)]
    pub struct TextWrapper(TextWrapperData): StreamData of TEXT_WRAPPER {
        base: StreamData,
        buffer: Field<Option<Value>>,
        is_detached: Cell<bool>,
        encoding: Field<Option<Ref<Str>>>,
        errors: Field<Option<Ref<Str>>>,
        codec: Cell<Codec>,
        pub(super) newline: Cell<Newline>,
        line_buffering: Cell<bool>,
        write_through: Cell<bool>,
        is_writable: Cell<bool>,
        /// The incremental encoder of `Codec::Other`.
        encoder: Field<Option<Value>>,
        /// Encoded text that has not yet gone to the buffer.
        pending: RefCell<Vec<u8>>,
        pub(super) chunk_size: Cell<usize>,
        pub(super) is_seekable: Cell<bool>,
        pub(super) has_read1: Cell<bool>,
        /// Iteration turns `tell` off, so as not to keep snapshots.
        pub(super) is_telling: Cell<bool>,
        pub(super) decoder: Field<Option<Ref<Decoder>>>,
        /// The last chunk, and how many of its bytes have been read.
        pub(super) decoded: Field<Option<Ref<Str>>>,
        pub(super) used: Cell<usize>,
        /// The decoder's flags before that chunk, and the bytes that it has been given since.
        pub(super) snapshot: Field<Option<(u64, Ref<Bytes>)>>,
    }
}

native_type! {
    /// A stream of text over a stream of bytes.
    pub static TEXT_WRAPPER: TextWrapper = "_io.TextIOWrapper" {
        base: TEXT_BASE,
        flags: BASE,
        members: [
            TextWrapper::METHODS,
            TextWrapper::READING,
            forwarded!(TextWrapper::attached; "fileno" "seekable" "readable" "writable" "isatty"; "name" "closed"),
            UNPICKLABLE,
        ],
        slots: { repr: TextWrapper::repr, next: TextWrapper::next },
    }
}

/// `file.write(text)`.
#[inline]
pub fn write_text(vm: &Vm, file: &Value, text: &Str) -> PyResult<()> {
    let is_patched = |stream: &TextWrapper| {
        stream.header().dict_field().and_then(Field::get).is_some_and(|dict| dict.find_str(name!("write")).is_some())
    };
    match file.exact::<TextWrapper>().filter(|stream| !is_patched(stream)) {
        Some(stream) => stream.write(vm, text).map(drop),
        None => vm.call_method(file, name!("write"), core::slice::from_ref(&text.as_value())).map(drop),
    }
}

fn parse_newline(vm: &Vm, text: Option<&Str>) -> PyResult<Newline> {
    Newline::parse(text)
        .ok_or_else(|| error!(vm, ValueError, "illegal newline value: {}", text.unwrap_or(&Str::empty())))
}

/// The encoding that a name stands for. Every locale that exists without a C library uses UTF-8.
fn resolve(encoding: &Str) -> &Str {
    if encoding == "locale" { name!("UTF-8") } else { encoding }
}

impl TextWrapper {
    fn check_ready(&self, vm: &Vm) -> PyResult<()> {
        if self.buffer.is_set() || self.is_detached.get() {
            Ok(())
        } else {
            raise!(vm, ValueError, "I/O operation on uninitialized object")
        }
    }

    #[inline]
    pub(super) fn attached(&self, vm: &Vm) -> PyResult {
        self.buffer.get().map_or_else(
            || self.check_ready(vm).and_then(|()| raise!(vm, ValueError, "underlying buffer has been detached")),
            Ok,
        )
    }

    /// The buffer, which must be open.
    #[inline]
    pub(super) fn open_buffer(&self, vm: &Vm) -> PyResult {
        let buffer = self.attached(vm)?;
        let closed = if self.is_exact() { is_closed(vm, &buffer)? } else { is_closed(vm, &self.as_value())? };
        if closed { closed_error(vm) } else { Ok(buffer) }
    }

    pub(super) fn attach(
        &self,
        vm: &Vm,
        buffer: Value,
        encoding: Option<&Str>,
        errors: Option<&Str>,
        newline: Option<&Str>,
        flushing: [bool; 2],
    ) -> PyResult<()> {
        self.buffer.set(None);
        self.is_detached.set(false);
        if encoding.is_none() {
            super::warn_of_default_encoding(vm, 1)?;
        }
        if let Some(errors) = errors
            && super::has_flag(vm, name!("dev_mode"))?
        {
            vm.call1(&vm.import_attribute("_codecs", "lookup_error")?, &errors.as_value())?;
        }
        let encoding = match encoding {
            None if super::has_flag(vm, name!("utf8_mode"))? => name!("utf-8"),
            _ => resolve(encoding.unwrap_or(name!("locale"))),
        };
        self.line_buffering.set(flushing[0]);
        self.write_through.set(flushing[1]);
        self.chunk_size.set(DEFAULT_BUFFER_SIZE);
        self.pending.take();
        self.forget_decoded();
        self.is_seekable.set(ask_flag(vm, &buffer, name!("seekable"))?);
        self.is_telling.set(self.is_seekable.get());
        self.has_read1.set(vm.has_attribute(&buffer, name!("read1"))?);
        self.set_coding(vm, &buffer, encoding, errors.unwrap_or(name!("strict")), parse_newline(vm, newline)?)?;
        self.buffer.set(Some(buffer));
        Ok(())
    }

    fn set_coding(&self, vm: &Vm, buffer: &Value, encoding: &Str, errors: &Str, newline: Newline) -> PyResult<()> {
        let codec = Codec::named(encoding.to_utf8(vm)?);
        errors.to_utf8(vm)?;
        if encoding.as_bytes().contains(&0) {
            return raise!(vm, LookupError, "unknown encoding: {encoding}");
        }
        let info = (codec == Codec::Other)
            .then(|| vm.lookup_text_codec(encoding.to_utf8(vm)?, "codecs.open()"))
            .transpose()?;
        let make =
            |factory| info.as_ref().map(|info| vm.call_method(&info.as_value(), factory, &[errors.into()])).transpose();
        let decoder = ask_flag(vm, buffer, name!("readable"))?
            .then(|| Decoder::new(vm, codec, make(name!("incrementaldecoder"))?.unwrap_or(errors.into()), newline));
        self.decoder.set(decoder.transpose()?);
        self.is_writable.set(ask_flag(vm, buffer, name!("writable"))?);
        self.encoder.set(if self.is_writable.get() { make(name!("incrementalencoder"))? } else { None });
        self.codec.set(codec);
        self.newline.set(newline);
        self.encoding.set(Some(encoding.to_ref()));
        self.errors.set(Some(errors.to_ref()));
        if self.encoder.is_set() && self.is_seekable.get() && vm.is_true(&ask(vm, buffer, name!("tell"))?)? {
            self.reset_encoder(vm, false)?;
        }
        Ok(())
    }

    /// Only the start of a stream gets a byte order mark.
    pub(super) fn reset_encoder(&self, vm: &Vm, is_at_start: bool) -> PyResult<()> {
        match self.encoder.get() {
            Some(encoder) if is_at_start => ask(vm, &encoder, name!("reset")).map(drop),
            Some(encoder) => vm.call_method(&encoder, name!("setstate"), &[0.into()]).map(drop),
            None => Ok(()),
        }
    }

    pub(super) fn forget_decoded(&self) {
        self.decoded.set(None);
        self.used.set(0);
        self.snapshot.set(None);
    }

    /// Hands the pending bytes to the buffer.
    #[inline]
    pub(super) fn send_pending(&self, vm: &Vm, buffer: &Value) -> PyResult<()> {
        if self.pending.borrow().is_empty() {
            return Ok(());
        }
        let mut bytes = self.pending.take();
        match Buffered::plain(buffer) {
            Some(buffered) => buffered.write_bytes(vm, &bytes)?,
            None => _ = patiently(vm, || vm.call_method(buffer, name!("write"), &[bytes.as_slice().into_py(vm)?]))?,
        }
        if self.pending.borrow().is_empty() && bytes.capacity() <= 4 * DEFAULT_BUFFER_SIZE {
            bytes.clear();
            self.pending.replace(bytes);
        }
        Ok(())
    }

    fn encode(&self, vm: &Vm, text: &Str) -> PyResult<Ref<Bytes>> {
        let text = Str::from_text(vm, &self.newline.get().for_writing(text.as_bytes()))?;
        let Some(encoder) = self.encoder.get() else {
            return vm.encode(&text, self.codec.get().name(), self.errors.get().as_deref().and_then(Str::as_str));
        };
        let encoded = vm.call_method(&encoder, name!("encode"), &[text.into()])?.into_ref::<Bytes>();
        encoded
            .map_err(|other| error!(vm, TypeError, "encoder should return a bytes object, not '{}'", other.type_name()))
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        self.check_ready(vm)?;
        let (name, mode) =
            (describe(vm, &self.as_value(), name!("name"))?, describe(vm, &self.as_value(), name!("mode"))?);
        Ok(format!("<_io.TextIOWrapper{name}{mode} encoding={}>", vm.repr(&self.encoding.get().into())?))
    }
}

methods! { impl TextWrapper as METHODS:
    /// Create a stream that has no buffer yet.
    #[signature = "($type, *args, **kwargs)"]
    pub(super) fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<TextWrapper>> {
        TextWrapper::alloc_as(vm, cls, TextWrapperData::default())
    }

    /// Decode what is read from a buffer, and encode what is written to it.
    #[signature = "($self, /, buffer, encoding=None, errors=None, newline=None, line_buffering=False, write_through=False)"]
    fn __init__(
        &self, vm: &Vm, buffer: Value, encoding: Option<OptionalText>, errors: Option<OptionalText>,
        newline: Option<OptionalText>, line_buffering: Option<bool>, write_through: Option<bool>,
    ) -> PyResult<()> {
        let flushing = [line_buffering, write_through].map(|flag| flag.unwrap_or(false));
        self.attach(vm, buffer, text_of(encoding), text_of(errors), text_of(newline), flushing)
    }

    /// Flush the stream, and change some of its settings.
    #[signature = "($self, /, *, encoding=None, errors=None, newline=..., line_buffering=None, write_through=None)"]
    fn reconfigure(
        &self, vm: &Vm, encoding: Option<&Str>, errors: Option<&Str>, newline: Option<OptionalText>,
        line_buffering: Option<i64>, write_through: Option<i64>,
    ) -> PyResult<()> {
        let buffer = self.attached(vm)?;
        let changes_coding = encoding.is_some() || errors.is_some() || newline.is_some();
        if changes_coding && self.decoded.is_set() {
            return unsupported(vm, "It is not possible to set the encoding or newline of stream after the first read");
        }
        let newline = newline.map_or(Ok(self.newline.get()), |newline| parse_newline(vm, newline.0))?;
        ask(vm, &self.as_value(), name!("flush"))?;
        if changes_coding && let Some((old_encoding, old_errors)) = self.encoding.get().zip(self.errors.get()) {
            let errors = errors.unwrap_or(if encoding.is_some() { name!("strict") } else { &old_errors });
            self.set_coding(vm, &buffer, encoding.map_or(&old_encoding, resolve), errors, newline)?;
        }
        self.line_buffering.update(|old| line_buffering.map_or(old, |flag| flag != 0));
        self.write_through.update(|old| write_through.map_or(old, |flag| flag != 0));
        Ok(())
    }

    /// Write text, and return its length.
    #[signature = "($self, text, /)"]
    fn write(&self, vm: &Vm, text: &Str) -> PyResult<usize> {
        let buffer = self.open_buffer(vm)?;
        if !self.is_writable.get() {
            return unsupported(vm, "not writable");
        }
        let is_verbatim = !matches!(self.newline.get(), Newline::Cr | Newline::CrLf)
            && if self.codec.get() == Codec::Utf8 { text.as_str().is_some() } else { self.codec.get() != Codec::Other && text.is_ascii() };
        let encoded = if is_verbatim { None } else { Some(self.encode(vm, text)?) };
        let bytes = encoded.as_ref().map_or(text.as_bytes(), |encoded| encoded.as_bytes());
        if bytes.len() >= self.chunk_size.get() {
            self.send_pending(vm, &buffer)?;
        }
        let grown = self.pending.borrow_mut().try_reserve(bytes.len());
        grown.map_err(|_| vm.memory_error())?;
        self.pending.borrow_mut().extend_from_slice(bytes);
        let ends_line = self.line_buffering.get() && memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
        if ends_line || self.write_through.get() || self.pending.borrow().len() >= self.chunk_size.get() {
            self.send_pending(vm, &buffer)?;
        }
        if ends_line {
            ask(vm, &buffer, name!("flush"))?;
        }
        if let Some(decoder) = self.decoder.get() {
            self.forget_decoded();
            decoder.reset(vm)?;
        }
        Ok(text.len())
    }

    /// Write out what is buffered.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult {
        let buffer = self.open_buffer(vm)?;
        self.is_telling.set(self.is_seekable.get());
        self.send_pending(vm, &buffer).and_then(|()| ask(vm, &buffer, name!("flush")))
    }

    /// Flush the stream and close its buffer.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult {
        let buffer = self.attached(vm)?;
        if is_closed(vm, &buffer)? {
            return Ok(Value::NONE);
        }
        if self.base.is_finalizing.get() {
            vm.preserving_exception(|| _ = vm.call_method(&buffer, name!("_dealloc_warn"), &[self.into()]));
        }
        finally(vm, ask(vm, &self.as_value(), name!("flush")), || ask(vm, &buffer, name!("close")))
    }

    /// Flush the stream, and give up and return its buffer.
    #[signature = "($self, /)"]
    fn detach(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.attached(vm)?;
        ask(vm, &self.as_value(), name!("flush"))?;
        self.is_detached.set(true);
        Ok(self.buffer.take())
    }

    /// Give the file this size, or end it at the position.
    #[signature = "($self, pos=None, /)"]
    fn truncate(&self, vm: &Vm, size: Option<Value>) -> PyResult {
        let buffer = self.attached(vm)?;
        ask(vm, &self.as_value(), name!("flush"))?;
        vm.call_method(&buffer, name!("truncate"), &[size.into()])
    }

    #[getter]
    fn py_buffer(&self, _vm: &Vm) -> Option<Value> {
        self.buffer.get()
    }

    #[getter]
    fn py_encoding(&self, _vm: &Vm) -> Option<Ref<Str>> {
        self.encoding.get()
    }

    #[getter]
    fn py_errors(&self, vm: &Vm) -> PyResult<Option<Ref<Str>>> {
        self.check_ready(vm).map(|()| self.errors.get())
    }

    #[getter]
    fn py_line_buffering(&self, _vm: &Vm) -> bool {
        self.line_buffering.get()
    }

    #[getter]
    fn py_write_through(&self, _vm: &Vm) -> bool {
        self.write_through.get()
    }

    #[getter]
    fn newlines(&self, vm: &Vm) -> PyResult<Option<Seen>> {
        self.check_ready(vm).map(|()| self.decoder.get().map(|decoder| decoder.seen.get()))
    }

    #[getter]
    fn _CHUNK_SIZE(&self, vm: &Vm) -> PyResult<usize> {
        self.attached(vm).map(|_| self.chunk_size.get())
    }

    #[setter = "_CHUNK_SIZE"]
    fn set_chunk_size(&self, vm: &Vm, size: Option<&Value>) -> PyResult<()> {
        self.attached(vm)?;
        let size = size.ok_or_else(|| error!(vm, AttributeError, "cannot delete attribute"))?;
        let size @ 1.. = vm.to_index(size, &exc::ValueError)? else { return raise!(vm, ValueError, "a strictly positive integer is required") };
        self.chunk_size.set(size as usize);
        Ok(())
    }
}
