//! Formatting: the mini-language of `format()`, `str.format`, and the `%` operator.

mod number;
pub mod percent;
pub mod spec;
pub mod template;

pub use number::{write_complex, write_complex_as, write_float, write_int};

use crate::object::prelude::*;
use crate::types::int::big_convert::{decimal, short_decimal};
use crate::types::str::StrBuilder;
use spec::{Align, Spec, SpecError};

/// Appends a value as a specification says.
pub type Writer = fn(&mut StrBuilder, &Vm, &Value, &[u8]) -> PyResult<()>;

/// The `__format__` of a built-in type.
pub fn with(vm: &Vm, value: &Value, spec: &Str, write: Writer) -> PyResult<Ref<Str>> {
    if spec.is_empty() {
        return vm.str(value);
    }
    let mut out = StrBuilder::new();
    write(&mut out, vm, value, spec.as_bytes())?;
    out.finish(vm)
}

/// The writer of a plain `int`, `float` or `str`, whose `__format__` need not be looked up.
#[inline]
pub fn writer_of(value: &Value) -> Option<Writer> {
    match value {
        _ if value.word().is_int() => Some(write_int),
        _ if value.word().is_float() => Some(write_float),
        _ => value.exact::<Str>().map(|_| write_str as Writer),
    }
}

/// Appends `format(value, spec)`.
#[inline]
pub fn write(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &[u8]) -> PyResult<()> {
    match writer_of(value) {
        Some(_) if spec.is_empty() => write_plain(out, vm, value),
        Some(write) => write(out, vm, value, spec),
        None => vm.format(value, &*Str::from_text(vm, spec)?).map(|text| out.push_str(&text)),
    }
}

/// Appends `str(value)`.
#[inline]
pub fn write_plain(out: &mut StrBuilder, vm: &Vm, value: &Value) -> PyResult<()> {
    match (value.exact::<Str>(), value.as_small_int(), value.as_immediate_float()) {
        (Some(text), ..) => out.push_str(text),
        (_, Some(n @ 0..100_000_000), _) => {
            let (digits, len) = short_decimal(n as u64);
            out.push_prefix(digits, len, len);
        }
        (_, Some(n), _) => out.push_ascii(decimal(&mut [0; 24], n)),
        (.., Some(x)) => out.push_ascii(&crate::types::float::text::repr(x)),
        _ => out.push_str(&*vm.str(value)?),
    }
    Ok(())
}

/// A character of a specification, as an error shows it.
fn show_code(code: u32) -> String {
    if (33..128).contains(&code) { char::from(code as u8).into() } else { format!("\\x{code:x}") }
}

#[inline]
fn parse(vm: &Vm, text: &[u8], default_kind: u8, value: &Value) -> PyResult<Spec> {
    // A loop uses the same few specifications again and again.
    static RECENT: Global<[Cell<Option<(u64, Spec)>>; 32]> = Global::new([const { Cell::new(None) }; 32]);
    if text.len() > 6 {
        return parse_afresh(vm, text, default_kind, value);
    }
    let key = crate::rt::simd::first_word(text) << 16 | (text.len() as u64) << 8 | u64::from(default_kind);
    let entry = &RECENT[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 59) as usize];
    match entry.get() {
        Some((known, spec)) if known == key => Ok(spec),
        _ => parse_afresh(vm, text, default_kind, value).inspect(|&spec| entry.set(Some((key, spec)))),
    }
}

#[inline(never)]
fn parse_afresh(vm: &Vm, text: &[u8], default_kind: u8, value: &Value) -> PyResult<Spec> {
    Spec::parse(text, default_kind).or_else(|error| match error {
        SpecError::Message(message) => raise!(vm, ValueError, "{message}"),
        SpecError::Grouping(separator, kind) => {
            raise!(vm, ValueError, "Cannot specify '{}' with '{}'.", char::from(separator), show_code(kind))
        }
        SpecError::Invalid => {
            let (text, class) = (Str::from_text(vm, text)?, value.type_name());
            raise!(vm, ValueError, "Invalid format specifier '{text}' for object of type '{class}'")
        }
    })
}

fn unknown_code(vm: &Vm, spec: &Spec, value: &Value) -> Raised {
    error!(vm, ValueError, "Unknown format code '{}' for object of type '{}'", show_code(spec.kind), value.type_name())
}

/// Appends text of `len` code points, padded to the width.
fn write_padded(out: &mut StrBuilder, text: &[u8], len: usize, spec: &Spec, default: Align) {
    let (before, after) = spec.margins(len, default);
    out.push_repeated(spec.fill(), before);
    out.push_counted(text, len);
    out.push_repeated(spec.fill(), after);
}

pub fn write_str(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &[u8]) -> PyResult<()> {
    let spec = parse(vm, spec, b's', value)?;
    let Some(text) = value.downcast::<Str>().filter(|_| spec.ascii_kind() == b's') else {
        return Err(unknown_code(vm, &spec, value));
    };
    let refused = match spec.sign {
        Some(b' ') => "Space",
        Some(_) => "Sign",
        None if spec.unsigned_zero => "Negative zero coercion (z)",
        None if spec.alternate => "Alternate form (#)",
        None if spec.align == Some(Align::Numeric) => "'=' alignment",
        None => {
            let len = text.len().min(spec.precision.unwrap_or(usize::MAX));
            write_padded(out, &text.as_bytes()[..text.offset_of(len)], len, &spec, Align::Left);
            return Ok(());
        }
    };
    raise!(vm, ValueError, "{refused} not allowed in string format specifier")
}
