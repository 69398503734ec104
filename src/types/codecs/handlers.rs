//! The standard error handlers, and the registry of all handlers.

use super::driver::{Fault, characters_from, is_surrogate};
use super::wide::{Order, Wide};
use crate::object::Payload;
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::str::{StrBuilder, encode_code_point};
use crate::types::unicode::names;

#[derive(Clone, Copy, PartialEq)]
pub enum Handler {
    Ignore,
    Replace,
    XmlReference,
    Backslash,
    Name,
    SurrogatePass,
    SurrogateEscape,
}

/// The names of the handlers, in the order of `FUNCTIONS`.
const NAMES: [&str; 8] = [
    "strict",
    "ignore",
    "replace",
    "xmlcharrefreplace",
    "backslashreplace",
    "namereplace",
    "surrogatepass",
    "surrogateescape",
];

pub enum Replacement {
    Text(Ref<Str>),
    Bytes(Vec<u8>),
}

/// How an encoding of the UTF family writes a surrogate: `None` inside is UTF-8.
fn surrogate_form(encoding: &str) -> Option<Option<Wide>> {
    let (unit, order) = match encoding.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" | "cp65001" => return Some(None),
        "utf16" | "utf16le" => (2, Order::Little),
        "utf16be" => (2, Order::Big),
        "utf32" | "utf32le" => (4, Order::Little),
        "utf32be" => (4, Order::Big),
        _ => return None,
    };
    Some(Some(Wide { unit, order }))
}

impl Handler {
    pub fn named(errors: Option<&str>) -> Option<Handler> {
        use Handler::*;
        let index = NAMES[1..].iter().position(|&name| Some(name) == errors)?;
        Some([Ignore, Replace, XmlReference, Backslash, Name, SurrogatePass, SurrogateEscape][index])
    }

    /// Appends what stands for undecodable bytes, and says where to go on. `None` if it cannot help.
    pub fn decode(self, out: &mut StrBuilder, encoding: &str, input: &[u8], fault: Fault) -> Option<usize> {
        let bytes = input.get(fault.start..fault.end).unwrap_or_default();
        match self {
            Handler::Ignore => {}
            Handler::Replace => out.push("\u{fffd}"),
            Handler::Backslash => bytes.iter().for_each(|&byte| out.push_hex_escape(byte.into())),
            Handler::XmlReference | Handler::Name => return None,
            Handler::SurrogateEscape => {
                let count = bytes.iter().take(4).take_while(|&&byte| byte >= 0x80).count();
                bytes[..count].iter().for_each(|&byte| out.push_code_point(0xDC00 + u32::from(byte)));
                return (count > 0).then_some(fault.start + count);
            }
            Handler::SurrogatePass => {
                let (code, size) = match (surrogate_form(encoding)?, input.get(fault.start..)?) {
                    (Some(wide), rest) => (wide.read(rest)?, wide.unit),
                    (None, rest @ [0xED, 0x80..0xC0, 0x80..0xC0, ..]) => crate::types::text::utf8::decode(rest, 0),
                    _ => return None,
                };
                return is_surrogate(code).then(|| out.push_code_point(code)).map(|()| fault.start + size);
            }
        }
        Some(fault.end)
    }

    /// What stands for unencodable characters. `None` if it cannot help.
    pub fn encode(self, vm: &Vm, encoding: &str, text: &Str, fault: Fault) -> PyResult<Option<Replacement>> {
        let (mut out, mut bytes) = (StrBuilder::new(), Vec::new());
        for (_, code) in characters_from(text, fault.start).take(fault.end.saturating_sub(fault.start)) {
            match self {
                Handler::Ignore => break,
                Handler::Replace => out.push("?"),
                Handler::XmlReference => out.push_fmt(format_args!("&#{code};")),
                Handler::Name if let Some(name) = names::name(code) => out.push_fmt(format_args!("\\N{{{name}}}")),
                Handler::Name | Handler::Backslash => out.push_hex_escape(code),
                Handler::SurrogateEscape if (0xDC80..=0xDCFF).contains(&code) => bytes.try_push(vm, code as u8)?,
                Handler::SurrogatePass if is_surrogate(code) => match surrogate_form(encoding) {
                    Some(Some(wide)) => bytes.grow(vm, 4).map(|()| wide.write(&mut bytes, code))?,
                    Some(None) => bytes.try_extend(vm, encode_code_point(code, &mut [0; 4]))?,
                    None => return Ok(None),
                },
                _ => return Ok(None),
            }
        }
        let is_binary = matches!(self, Handler::SurrogateEscape | Handler::SurrogatePass);
        Ok(Some(if is_binary { Replacement::Bytes(bytes) } else { Replacement::Text(out.finish(vm)?) }))
    }

    /// The handler as Python code calls it.
    fn call(self, vm: &Vm, exception: &Value) -> PyResult {
        use Handler::*;
        let is_decoding = exception.is_a(&exc::UnicodeDecodeError) && !matches!(self, XmlReference | Name);
        let is_translating =
            exception.is_a(&exc::UnicodeTranslateError) && matches!(self, Ignore | Replace | Backslash);
        if !is_decoding && !is_translating && !exception.is_a(&exc::UnicodeEncodeError) {
            return raise!(vm, TypeError, "don't know how to handle {} in error callback", exception.type_name());
        }
        let fault = |len: usize| {
            let bound = |name| vm.to_isize(&vm.get_attribute(exception, name)?).map(|bound| bound.max(0) as usize);
            let (start, end) =
                (bound(name!("start"))?.min(len.saturating_sub(1)), bound(name!("end"))?.max(1).min(len));
            PyResult::Ok(Fault { start, end, reason: "" })
        };
        let encoding = vm.get_attribute(exception, name!("encoding"))?;
        let encoding = encoding.downcast::<Str>().and_then(Str::as_str).unwrap_or_default();
        if is_decoding {
            let (bytes, mut out) = (subject::<Bytes>(vm, exception, "bytes")?, StrBuilder::new());
            let next = self.decode(&mut out, encoding, bytes.as_bytes(), fault(bytes.as_bytes().len())?);
            return next.map_or_else(|| strict_errors(vm, exception), |next| (out.finish(vm), next).into_py(vm));
        }
        let text = subject::<Str>(vm, exception, "unicode")?;
        let fault = fault(text.len())?;
        let replacement = match self.encode(vm, encoding, &text, fault)? {
            Some(Replacement::Text(marks)) if is_translating && self == Replace => {
                "\u{fffd}".repeat(marks.len()).into_py(vm)
            }
            Some(Replacement::Text(text)) => text.into_py(vm),
            Some(Replacement::Bytes(bytes)) => bytes.into_py(vm),
            None => strict_errors(vm, exception),
        };
        (replacement, fault.end).into_py(vm)
    }
}

/// The `object` of a Unicode error.
pub(super) fn subject<O: Subject>(vm: &Vm, exception: &Value, kind: &str) -> PyResult<Ref<Object<O::Data>>> {
    let object = vm.get_attribute(exception, name!("object"))?.into_ref::<Object<O::Data>>();
    object.map_err(|other| match other.is_none() {
        true => error!(vm, TypeError, "object attribute not set"),
        false => error!(vm, TypeError, "object attribute must be {kind}"),
    })
}

pub(super) trait Subject {
    type Data: Payload;
}

impl<T: Payload> Subject for Object<T> {
    type Data = T;
}

pub fn registry(vm: &Vm) -> PyResult<&'static Dict> {
    static REGISTRY: Lazy<Dict> = Lazy::new();
    REGISTRY.get_or_try(|| {
        let registry = Dict::new(vm)?;
        for (name, function) in NAMES.into_iter().zip(FUNCTIONS) {
            registry.set_str(vm, Str::intern_static(name), Builtin::new(vm, function, Value::NONE).into_py(vm)?)?;
        }
        Ok(registry)
    })
}

/// `codecs.lookup_error`.
pub fn lookup(vm: &Vm, name: &str) -> PyResult {
    let found = registry(vm)?.get_str(&*Str::new(vm, name)?);
    found.ok_or_else(|| error!(vm, LookupError, "unknown error handler name '{name}'"))
}

macro_rules! handler_functions {
    ($(#[doc = $doc:literal] $name:ident = $handler:ident;)*) => {
        functions! { FUNCTIONS:
            /// Raise the error.
            #[signature = "(exception, /)"]
            fn strict_errors(vm: &Vm, exception: &Value) -> PyResult {
                match exception.downcast::<Exception>() {
                    Some(exception) => Err(vm.raise(exception.to_ref())),
                    None => raise!(vm, TypeError, "codec must pass exception instance"),
                }
            }
            $(
                #[doc = $doc]
                #[signature = "(exception, /)"]
                fn $name(vm: &Vm, exception: &Value) -> PyResult {
                    Handler::$handler.call(vm, exception)
                }
            )*
        }
    };
}

handler_functions! {
    /// Skip what cannot be converted.
    ignore_errors = Ignore;
    /// Put a question mark or U+FFFD for what cannot be converted.
    replace_errors = Replace;
    /// Put XML character references for what cannot be encoded.
    xmlcharrefreplace_errors = XmlReference;
    /// Put backslash escapes for what cannot be converted.
    backslashreplace_errors = Backslash;
    /// Put named escapes for what cannot be encoded.
    namereplace_errors = Name;
    /// Let lone surrogates through a UTF encoding.
    surrogatepass = SurrogatePass;
    /// Carry undecodable bytes as lone surrogates.
    surrogateescape = SurrogateEscape;
}
