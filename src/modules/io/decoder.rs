//! Incremental decoding with line endings. The commonest encodings need no Python code.

use super::newlines::{Newline, Seen};
use crate::object::prelude::*;
use alloc::borrow::Cow;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Codec {
    Utf8,
    Ascii,
    Latin1,
    #[default]
    Other,
}

impl Codec {
    pub fn named(encoding: &str) -> Codec {
        match encoding.to_ascii_lowercase().replace('_', "-").as_str() {
            "utf-8" | "utf8" => Codec::Utf8,
            "ascii" | "us-ascii" => Codec::Ascii,
            "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" => Codec::Latin1,
            _ => Codec::Other,
        }
    }

    pub fn name(self) -> &'static str {
        ["utf-8", "ascii", "latin-1", ""][self as usize]
    }
}

payload! {
    pub struct Decoder(DecoderData) of DECODER {
        codec: Plain<Codec>,
        /// The name of the error handler. For `Codec::Other`, an incremental decoder or `None`.
        helper: Value,
        newline: Plain<Newline>,
        /// The start of a UTF-8 sequence.
        partial: RefCell<Vec<u8>>,
        holds_return: Cell<bool>,
        pub seen: Cell<Seen>,
    }
}

native_type! { static DECODER: Decoder = "_io._Decoder" {} }

/// How many bytes at the end could still become a whole character.
fn unfinished_length(bytes: &[u8]) -> usize {
    let is_unfinished =
        |tail: &[u8]| str::from_utf8(tail).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|&count| is_unfinished(&bytes[bytes.len() - count..])).unwrap_or(0)
}

pub fn parse_state(vm: &Vm, state: &Value) -> PyResult<(Ref<Bytes>, u64)> {
    let Some([input, flags]) = state.downcast::<Tuple>().map(Tuple::items) else {
        return raise!(vm, TypeError, "illegal decoder state");
    };
    let Some(input) = input.downcast::<Bytes>() else {
        return raise!(
            vm,
            TypeError,
            "illegal decoder state: the first item should be a bytes object, not '{}'",
            input.type_name()
        );
    };
    Ok((input.to_ref(), vm.to_bounded_int(flags, 0, u64::MAX.into(), "unsigned long")? as u64))
}

impl Decoder {
    pub fn new(vm: &Vm, codec: Codec, helper: Value, newline: Newline) -> PyResult<Ref<Decoder>> {
        let (partial, holds_return, seen) = Default::default();
        Decoder::alloc(
            vm,
            DecoderData { codec: Plain(codec), helper, newline: Plain(newline), partial, holds_return, seen },
        )
    }

    fn delegate(&self) -> Option<&Value> {
        self.helper.non_none().filter(|_| *self.codec == Codec::Other)
    }

    fn characters(&self, vm: &Vm, input: &Value, is_final: bool) -> PyResult<Ref<Str>> {
        if *self.codec == Codec::Other {
            let text = self.delegate().map_or(Ok(input.clone()), |decoder| {
                vm.call_method(decoder, name!("decode"), &[input.clone(), is_final.into()])
            });
            return text?.into_ref::<Str>().map_err(|other| {
                error!(vm, TypeError, "decoder should return a string result, not '{}'", other.type_name())
            });
        }
        let (input, mut joined) = (vm.buffer(input)?, self.partial.take());
        let bytes = if joined.is_empty() {
            input.as_bytes()
        } else {
            joined.try_extend(vm, input.as_bytes()).map(|()| &joined[..])?
        };
        let (whole, rest) = bytes
            .split_at(bytes.len() - if is_final || *self.codec != Codec::Utf8 { 0 } else { unfinished_length(bytes) });
        let text = vm.decode(whole, self.codec.name(), self.helper.downcast::<Str>().and_then(Str::as_str))?;
        self.partial.replace(rest.to_vec());
        Ok(text)
    }

    pub fn decode(&self, vm: &Vm, input: &Value, is_final: bool) -> PyResult<Ref<Str>> {
        let mut text = self.characters(vm, input, is_final)?;
        if !self.newline.is_universal() {
            return Ok(text);
        }
        if (is_final || !text.is_empty()) && self.holds_return.take() {
            text = Str::latin1(b'\r').concat(vm, &text)?;
        }
        // A line feed may be about to follow.
        if !is_final && text.as_bytes().ends_with(b"\r") {
            text = text.substring(vm, 0, text.len() - 1)?;
            self.holds_return.set(true);
        }
        let mut seen = self.seen.get();
        let scanned = seen.scan(text.as_bytes(), *self.newline == Newline::Translated);
        self.seen.set(seen);
        if let Cow::Owned(translated) = scanned { Str::from_text(vm, &translated) } else { Ok(text) }
    }

    /// The input that is not yet decoded, and flags for the state before it.
    pub fn state(&self, vm: &Vm) -> PyResult<(Ref<Bytes>, u64)> {
        let (input, flags) = match self.delegate() {
            Some(decoder) => parse_state(vm, &super::ask(vm, decoder, name!("getstate"))?)?,
            None => (Bytes::new(vm, &self.partial.borrow())?, 0),
        };
        Ok((input, flags << u32::from(self.newline.is_universal()) | u64::from(self.holds_return.get())))
    }

    pub fn set_state(&self, vm: &Vm, input: &Bytes, flags: u64) -> PyResult<()> {
        self.holds_return.set(self.newline.is_universal() && flags & 1 != 0);
        match self.delegate() {
            Some(decoder) => {
                _ = vm.call_method(
                    decoder,
                    name!("setstate"),
                    &[(input, flags >> u32::from(self.newline.is_universal())).into_py(vm)?],
                )?
            }
            None => _ = self.partial.replace(input.as_bytes().to_vec()),
        }
        Ok(())
    }

    pub fn reset(&self, vm: &Vm) -> PyResult<()> {
        self.seen.take();
        self.holds_return.take();
        self.partial.take();
        self.delegate().map_or(Ok(()), |decoder| super::ask(vm, decoder, name!("reset")).map(drop))
    }
}
