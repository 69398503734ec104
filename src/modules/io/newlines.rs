//! The `newline` argument of text streams, and `IncrementalNewlineDecoder`.

use super::decoder::{Codec, Decoder};
use crate::object::prelude::*;
use alloc::borrow::Cow;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Newline {
    /// `None`: any ending is read as "\n".
    #[default]
    Translated,
    /// `""`: any ending ends a line, and is kept.
    Any,
    Lf,
    Cr,
    CrLf,
}

impl Newline {
    pub fn parse(text: Option<&Str>) -> Option<Newline> {
        [Newline::Translated, Newline::Any, Newline::Lf, Newline::Cr, Newline::CrLf]
            .into_iter()
            .find(|newline| newline.text().map(str::as_bytes) == text.map(Str::as_bytes))
    }

    pub fn text(self) -> Option<&'static str> {
        [None, Some(""), Some("\n"), Some("\r"), Some("\r\n")][self as usize]
    }

    pub fn is_universal(self) -> bool {
        matches!(self, Newline::Translated | Newline::Any)
    }

    /// Where the first line ends, if it does.
    #[inline]
    pub fn line_end(self, text: &[u8]) -> Option<usize> {
        match self {
            Newline::Translated | Newline::Lf => memchr::memchr(b'\n', text).map(|at| at + 1),
            Newline::Cr => memchr::memchr(b'\r', text).map(|at| at + 1),
            Newline::CrLf => memchr::memmem::find(text, b"\r\n").map(|at| at + 2),
            Newline::Any => {
                memchr::memchr2(b'\n', b'\r', text).map(|at| at + 1 + usize::from(text[at..].starts_with(b"\r\n")))
            }
        }
    }

    /// Text with each "\n" as it is to be written.
    #[inline]
    pub fn for_writing(self, text: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Newline::Cr | Newline::CrLf => text
                .split(|&byte| byte == b'\n')
                .collect::<Vec<_>>()
                .join(self.text().unwrap_or_default().as_bytes())
                .into(),
            _ => text.into(),
        }
    }
}

/// Which line endings have been read.
#[derive(Clone, Copy, Default)]
pub struct Seen([bool; 3]);

impl Seen {
    /// Notes the endings in the text, and gives it with all of them as "\n" if it `translates`.
    pub fn scan<'a>(&mut self, text: &'a [u8], translates: bool) -> Cow<'a, [u8]> {
        if memchr::memchr(b'\r', text).is_none() {
            self.0[1] = self.0[1] || text.contains(&b'\n');
            return text.into();
        }
        let (mut translated, mut rest) = (Vec::new(), text);
        while let Some(at) = memchr::memchr2(b'\r', b'\n', rest) {
            let is_pair = rest[at..].starts_with(b"\r\n");
            self.0[if is_pair { 2 } else { usize::from(rest[at] == b'\n') }] = true;
            if translates {
                translated.extend(rest[..at].iter().chain(b"\n"));
            }
            rest = &rest[at + 1 + usize::from(is_pair)..];
        }
        if translates { [&translated, rest].concat().into() } else { text.into() }
    }
}

impl IntoPy for Seen {
    fn into_py(self, vm: &Vm) -> PyResult {
        let endings = ["\r", "\n", "\r\n"].into_iter().zip(self.0).filter(|&(_, is_seen)| is_seen);
        let mut endings = endings.map(|(ending, _)| ending.into_py(vm)).collect::<PyResult<Vec<_>>>()?;
        if endings.len() > 1 { Tuple::from_vec(vm, endings).into_py(vm) } else { Ok(endings.pop().into()) }
    }
}

payload! { pub struct NewlineDecoder(NewlineDecoderData) of NEWLINE_DECODER { decoder: Field<Option<Ref<Decoder>>> } }

native_type! {
    /// An incremental decoder that also recognises every kind of line ending.
    pub static NEWLINE_DECODER: NewlineDecoder = "_io.IncrementalNewlineDecoder" { flags: BASE, members: [NewlineDecoder::METHODS], }
}

impl NewlineDecoder {
    fn inner(&self, vm: &Vm) -> PyResult<Ref<Decoder>> {
        self.decoder.get().ok_or_else(|| error!(vm, ValueError, "IncrementalNewlineDecoder.__init__() not called"))
    }
}

methods! { impl NewlineDecoder as METHODS:
    /// Create a decoder that is not yet set up.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<NewlineDecoder>> {
        NewlineDecoder::alloc_as(vm, cls, NewlineDecoderData { decoder: Field::none() })
    }

    /// Wrap another incremental decoder, or None for input that is text already.
    #[signature = "($self, /, decoder, translate, errors='strict')"]
    fn __init__(&self, vm: &Vm, decoder: Value, translates: bool, _errors: Option<&Value>) -> PyResult<()> {
        let newline = if translates { Newline::Translated } else { Newline::Any };
        Decoder::new(vm, Codec::Other, decoder, newline).map(|decoder| self.decoder.set(Some(decoder)))
    }

    /// Return the text of more input. A final carriage return is held back.
    #[signature = "($self, /, input, final=False)"]
    fn decode(&self, vm: &Vm, input: &Value, is_final: Option<bool>) -> PyResult<Ref<Str>> {
        self.inner(vm)?.decode(vm, input, is_final.unwrap_or(false))
    }

    /// Return the undecoded input, and a number for the rest of the state.
    #[signature = "($self, /)"]
    fn getstate(&self, vm: &Vm) -> PyResult<(Ref<Bytes>, u64)> {
        self.inner(vm)?.state(vm)
    }

    /// Restore what getstate returned.
    #[signature = "($self, state, /)"]
    fn setstate(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let (decoder, (input, flags)) = (self.inner(vm)?, super::decoder::parse_state(vm, state)?);
        decoder.set_state(vm, &input, flags)
    }

    /// Forget all input.
    #[signature = "($self, /)"]
    fn reset(&self, vm: &Vm) -> PyResult<()> {
        self.inner(vm)?.reset(vm)
    }

    #[getter]
    fn newlines(&self, vm: &Vm) -> PyResult<Seen> {
        Ok(self.inner(vm)?.seen.get())
    }
}
