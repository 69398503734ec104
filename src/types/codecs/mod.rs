//! Text encodings: the registry, and the codecs that are built in.
//!
//! A codec is a function that converts until it meets a `Fault`. The drivers in `driver.rs` consult the error
//! handler, and call it again from where that says.

pub mod charmap;
pub mod driver;
pub mod escape;
pub mod handlers;
pub mod simple;
mod units;
pub mod utf7;
pub mod wide;

use crate::object::prelude::*;
use wide::{Order, Wide};

static SEARCH_FUNCTIONS: Lazy<List> = Lazy::new();
/// Set in development mode.
pub static CHECKS_NAMES: Global<Cell<bool>> = Global::new(Cell::new(false));
static CACHE: Lazy<Dict> = Lazy::new();

/// The codecs that need no look-up.
#[derive(Clone, Copy)]
enum Common {
    Utf8,
    Ascii,
    Latin1,
    Wide(Wide),
}

impl Common {
    #[inline]
    fn named(encoding: &str) -> Option<Common> {
        if encoding == "utf-8" {
            return Some(Common::Utf8);
        }
        let mut buffer = [0; 10];
        let name = buffer.get_mut(..encoding.len())?;
        for (slot, byte) in name.iter_mut().zip(encoding.bytes()) {
            *slot = if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
        }
        match &*name {
            b"utf-8" | b"utf8" => Some(Common::Utf8),
            b"ascii" | b"us-ascii" => Some(Common::Ascii),
            b"latin-1" | b"latin1" | b"iso-8859-1" | b"iso8859-1" => Some(Common::Latin1),
            b"utf-16" | b"utf16" => Some(Common::Wide(Wide { unit: 2, order: Order::Marked })),
            b"utf-16-le" | b"utf-16le" => Some(Common::Wide(Wide { unit: 2, order: Order::Little })),
            b"utf-16-be" | b"utf-16be" => Some(Common::Wide(Wide { unit: 2, order: Order::Big })),
            b"utf-32" | b"utf32" => Some(Common::Wide(Wide { unit: 4, order: Order::Marked })),
            _ => None,
        }
    }
}

pub fn search_functions(vm: &Vm) -> PyResult<&'static List> {
    SEARCH_FUNCTIONS.get_or_try(|| List::new(vm, Vec::new()))
}

pub fn cache(vm: &Vm) -> PyResult<&'static Dict> {
    CACHE.get_or_try(|| Dict::new(vm))
}

/// Lower case, with one underscore for each inner run of punctuation.
fn normalize(encoding: &str) -> String {
    let words = encoding.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

impl Vm {
    /// `codecs.lookup`. The `encodings` package is imported the first time that it is needed.
    pub fn lookup_codec(&self, encoding: &str) -> PyResult<Ref<Tuple>> {
        let is_normal = encoding
            .as_bytes()
            .split(|&byte| byte == b'_')
            .all(|word| !word.is_empty() && word.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()));
        let name = if is_normal { Str::new(self, encoding) } else { Str::new(self, &normalize(encoding)) }?;
        if let Some(Ok(codec)) = cache(self)?.get_str(&name).map(Value::into_ref::<Tuple>) {
            return Ok(codec);
        }
        self.import("encodings")?;
        for search in search_functions(self)?.to_vec(self)? {
            match self.call1(&search, &name.as_value())?.into_ref::<Tuple>() {
                Ok(codec) if codec.len() == 4 => {
                    return cache(self)?.set_str(self, &name, codec.to_value()).map(|()| codec);
                }
                Err(other) if other.is_none() => {}
                _ => return raise!(self, TypeError, "codec search functions must return 4-tuples"),
            }
        }
        raise!(self, LookupError, "unknown encoding: {encoding}")
    }

    /// `lookup_codec`, for one between `str` and `bytes`. The error suggests `alternative` for any other.
    pub fn lookup_text_codec(&self, encoding: &str, alternative: &str) -> PyResult<Ref<Tuple>> {
        let codec = self.lookup_codec(encoding)?;
        match self.get_optional_attribute(&codec.as_value(), name!("_is_text_encoding"))? {
            Some(flag) if !self.is_true(&flag)? => {
                raise!(
                    self,
                    LookupError,
                    "'{encoding}' is not a text encoding; use {alternative} to handle arbitrary codecs"
                )
            }
            _ => Ok(codec),
        }
    }

    /// Calls a codec's encoder or decoder.
    pub fn run_codec(
        &self,
        codec: &Tuple,
        decoding: bool,
        input: &Value,
        encoding: &str,
        errors: Option<&str>,
    ) -> PyResult {
        let args = [input.clone(), errors.into_py(self)?];
        let result = self.call(&codec.items()[usize::from(decoding)], &args[..1 + usize::from(errors.is_some())]);
        let Ok(result) = result else {
            let (exception, verb) = (self.take_exception(), if decoding { "decoding" } else { "encoding" });
            let note = format!("{verb} with '{encoding}' codec failed").into_py(self)?;
            self.call_method(&exception.as_value(), name!("add_note"), &[note])?;
            return Err(self.restore_exception(exception));
        };
        match result.downcast::<Tuple>().map(Tuple::items) {
            Some([output, _]) => Ok(output.clone()),
            _ if decoding => raise!(self, TypeError, "decoder must return a tuple (object,integer)"),
            _ => raise!(self, TypeError, "encoder must return a tuple (object, integer)"),
        }
    }

    /// In development mode, looks up both names even if they will not be needed.
    #[inline]
    fn check_codec_names(&self, encoding: &str, errors: Option<&str>) -> PyResult<()> {
        if !CHECKS_NAMES.get() {
            return Ok(());
        }
        Common::named(encoding).map_or_else(|| self.lookup_codec(encoding).map(drop), |_| Ok(()))?;
        errors.map_or(Ok(()), |errors| handlers::lookup(self, errors).map(drop))
    }

    /// `text.encode(encoding, errors)`.
    pub fn encode(&self, text: &Str, encoding: &str, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
        self.check_codec_names(encoding, errors)?;
        match Common::named(encoding) {
            Some(Common::Utf8) => return simple::encode_utf8(self, text, errors),
            Some(Common::Ascii) => return simple::encode_narrow(self, text, errors, 0x80),
            Some(Common::Latin1) => return simple::encode_narrow(self, text, errors, 0x100),
            Some(Common::Wide(wide)) => return wide.encode(self, text, errors),
            None => {}
        }
        let codec = self.lookup_text_codec(encoding, "codecs.encode()")?;
        self.run_codec(&codec, false, &text.as_value(), encoding, errors)?.into_ref::<Bytes>().or_else(|other| {
            let advice = "use codecs.encode() to encode to arbitrary types";
            if other.downcast::<crate::types::bytearray::ByteArray>().is_some() {
                let message = format_args!("encoder {encoding} returned bytearray instead of bytes; {advice}");
                return self.warn(&exc::RuntimeWarning, 1, message).and_then(|()| self.to_bytes(&other));
            }
            raise!(
                self,
                TypeError,
                "'{encoding}' encoder returned '{}' instead of 'bytes'; {advice}",
                other.type_name()
            )
        })
    }

    /// `bytes.decode(encoding, errors)`.
    pub fn decode(&self, bytes: &[u8], encoding: &str, errors: Option<&str>) -> PyResult<Ref<Str>> {
        self.check_codec_names(encoding, errors)?;
        match Common::named(encoding) {
            _ if bytes.is_empty() => return Ok(Str::empty()),
            Some(Common::Utf8) => return Ok(simple::decode_utf8(self, bytes, errors, true)?.0),
            Some(Common::Ascii) => return simple::decode_ascii(self, bytes, errors),
            Some(Common::Latin1) => return simple::decode_latin1(self, bytes),
            Some(Common::Wide(wide)) => return Ok(wide.decode(self, bytes, errors, true)?.0),
            None => {}
        }
        let codec = self.lookup_text_codec(encoding, "codecs.decode()")?;
        let view = crate::types::memoryview::MemoryView::new(self, &bytes.into_py(self)?)?;
        self.run_codec(&codec, true, &view.as_value(), encoding, errors)?.into_ref::<Str>().map_err(|other| {
            let advice = "use codecs.decode() to decode to arbitrary types";
            error!(self, TypeError, "'{encoding}' decoder returned '{}' instead of 'str'; {advice}", other.type_name())
        })
    }
}
