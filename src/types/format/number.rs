//! Lays out numbers for `format()`: the sign, the prefix, grouped digits, and padding.

use super::spec::{Align, Spec};
use super::{parse, unknown_code, write_padded};
use crate::object::prelude::*;
use crate::types::complex::{Complex, Z};
use crate::types::float::text::{self, Notation, Style};
use crate::types::int::big_convert::{Digits, decimal};
use crate::types::str::StrBuilder;

/// Appends a number: `whole` is the digits to be grouped, and `rest` whatever follows them.
#[inline(always)]
fn lay_out(out: &mut StrBuilder, spec: &Spec, negative: bool, prefix: &[u8], whole: &[u8], rest: &[u8]) {
    let sign = if negative { Some(b'-') } else { spec.sign.filter(|&sign| sign != b'-') };
    let align = spec.align.unwrap_or(if spec.zero_padded { Align::Numeric } else { Align::Right });
    let fixed = sign.as_slice().len() + prefix.len() + rest.len();
    let group = if matches!(spec.ascii_kind(), b'b' | b'o' | b'x' | b'X') { 4 } else { 3 };
    let separator = spec.separator.filter(|_| !whole.is_empty());
    let mut count = whole.len();
    if separator.is_some() && align == Align::Numeric && spec.fill() == b'0'.into() {
        // Padding zeros are digits too, and the number never starts with a separator.
        let room = spec.width.saturating_sub(fixed);
        count = count.max(room - room.saturating_sub(1) / (group + 1));
    }
    let len = fixed + count + separator.map_or(0, |_| (count - 1) / group);
    let (before, after) = spec.margins(len, align);
    let inner = if align == Align::Numeric { before } else { 0 };
    out.push_repeated(spec.fill(), before - inner);
    sign.into_iter().chain(prefix.iter().copied()).for_each(|byte| out.push_byte(byte));
    out.push_repeated(spec.fill(), inner);
    match separator {
        None => out.push_ascii(whole),
        Some(separator) if out.reserve(len) => {
            let mut until_separator = (count - 1) % group;
            for place in (0..count).rev() {
                let digit = whole.len().checked_sub(place + 1).map_or(b'0', |index| whole[index]);
                let size = 1 + usize::from(until_separator == 0 && place != 0);
                out.push_prefix([digit, separator], size, size);
                until_separator = until_separator.checked_sub(1).unwrap_or(group - 1);
            }
        }
        Some(_) => {}
    }
    out.push_ascii(rest);
    out.push_repeated(spec.fill(), after);
}

pub fn write_int(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &[u8]) -> PyResult<()> {
    let spec = parse(vm, spec, b'd', value)?;
    if let (Some(n), b'd', None, false) = (value.as_small_int(), spec.ascii_kind(), spec.precision, spec.unsigned_zero)
    {
        lay_out(out, &spec, n < 0, b"", decimal(&mut [0; 24], n.abs()), b"");
        return Ok(());
    }
    write_any_int(out, vm, value, spec)
}

#[inline(never)]
fn write_any_int(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: Spec) -> PyResult<()> {
    let n = value.int_view().unwrap_or_default();
    let base = match spec.ascii_kind() {
        b'd' | b'n' | b'c' => 10,
        b'b' => 2,
        b'o' => 8,
        b'x' | b'X' => 16,
        b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%' => return write_real(out, vm, vm.to_f64(value)?, &spec, true),
        _ => return Err(unknown_code(vm, &spec, value)),
    };
    if spec.precision.is_some() || spec.unsigned_zero {
        let refused = if spec.precision.is_some() { "Precision" } else { "Negative zero coercion (z)" };
        return raise!(vm, ValueError, "{refused} not allowed in integer format specifier");
    }
    if spec.ascii_kind() == b'c' {
        return write_character(out, vm, value, &spec);
    }
    let prefix = &[b'0', spec.ascii_kind()][..if spec.alternate && base != 10 { 2 } else { 0 }];
    let mut digits = crate::types::int::text::digits(vm, n.big(), base)?;
    if spec.ascii_kind() == b'X' {
        digits.make_ascii_uppercase();
    }
    lay_out(out, &spec, n.negative, prefix, &digits, b"");
    Ok(())
}

fn write_character(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &Spec) -> PyResult<()> {
    if spec.sign.is_some() || spec.alternate {
        let refused = if spec.sign.is_some() { "Sign" } else { "Alternate form (#)" };
        return raise!(vm, ValueError, "{refused} not allowed with integer format specifier 'c'");
    }
    let code @ 0..=0x10FFFF = vm.to_bounded_int(value, i64::MIN.into(), i64::MAX.into(), "long")? else {
        return raise!(vm, OverflowError, "%c arg not in range(0x110000)");
    };
    write_padded(out, Str::from_code_point(vm, code as u32)?.as_bytes(), 1, spec, Align::Right);
    Ok(())
}

/// Hands over the sign and the unsigned text of a float under a type character, precision and flags.
#[inline(always)]
pub fn with_float_text(vm: &Vm, x: f64, spec: &Spec, dot_zero: bool, take: impl FnOnce(bool, &[u8])) -> PyResult<()> {
    let mut buffer = [0; 32];
    let general;
    let is_fixed = spec.ascii_kind() == b'f' && !spec.unsigned_zero;
    let (negative, text) =
        match is_fixed.then(|| text::short_fixed(&mut buffer, x, spec.precision.unwrap_or(6))).flatten() {
            Some(text) => (x.is_sign_negative(), text),
            None => {
                general = float_text(vm, x, spec, dot_zero)?;
                general.strip_prefix(b"-").map_or((false, &general[..]), |unsigned| (true, unsigned))
            }
        };
    take(negative, text);
    Ok(())
}

fn float_text(vm: &Vm, x: f64, spec: &Spec, dot_zero: bool) -> PyResult<Digits> {
    let (kind, precision) = (spec.ascii_kind(), spec.precision.unwrap_or(6));
    if precision > i32::MAX as usize {
        return raise!(vm, ValueError, "precision too big");
    }
    let notation = match kind {
        0 if spec.precision.is_none() => Notation::Shortest,
        b'e' | b'E' => Notation::Exponent(precision),
        b'f' | b'F' | b'%' => Notation::Fixed(precision),
        _ => Notation::General(precision),
    };
    let (alternate, unsigned_zero) = (spec.alternate, spec.unsigned_zero);
    let style = Style { alternate, dot_zero: dot_zero && kind == 0, unsigned_zero, upper: kind.is_ascii_uppercase() };
    let mut digits = Digits::new();
    vm.or_memory_error(text::write_float(&mut digits, if kind == b'%' { x * 100.0 } else { x }, notation, style))?;
    if kind == b'%' {
        digits.push(b'%');
    }
    Ok(digits)
}

fn write_real(out: &mut StrBuilder, vm: &Vm, x: f64, spec: &Spec, dot_zero: bool) -> PyResult<()> {
    with_float_text(vm, x, spec, dot_zero, |negative, text| {
        let grouped =
            spec.separator.map_or(text.len(), |_| text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        lay_out(out, spec, negative, b"", &text[..grouped], &text[grouped..]);
    })
}

pub fn write_float(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &[u8]) -> PyResult<()> {
    let spec = parse(vm, spec, 0, value)?;
    match spec.ascii_kind() {
        0 | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'n' | b'%' => {
            write_real(out, vm, vm.to_f64(value)?, &spec, true)
        }
        _ => Err(unknown_code(vm, &spec, value)),
    }
}

pub fn write_complex(out: &mut StrBuilder, vm: &Vm, value: &Value, spec: &[u8]) -> PyResult<()> {
    let spec = parse(vm, spec, 0, value)?;
    match (spec.ascii_kind(), value.downcast::<Complex>()) {
        (0 | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'n', Some(number)) => {
            write_complex_as(out, vm, number.get(), &spec)
        }
        _ => Err(unknown_code(vm, &spec, value)),
    }
}

pub fn write_complex_as(out: &mut StrBuilder, vm: &Vm, number: Z, spec: &Spec) -> PyResult<()> {
    if spec.fill() == b'0'.into() {
        return raise!(vm, ValueError, "Zero padding is not allowed in complex format specifier");
    }
    if spec.align == Some(Align::Numeric) {
        return raise!(vm, ValueError, "'=' alignment flag is not allowed in complex format specifier");
    }
    let (mut text, mut part) = (StrBuilder::new(), Spec { width: 0, ..*spec });
    let has_real = spec.kind != 0 || number.re.to_bits() != 0;
    let parentheses = usize::from(spec.kind == 0 && has_real);
    text.push_ascii(&b"("[..parentheses]);
    if has_real {
        write_real(&mut text, vm, number.re, &part, false)?;
        part.sign = Some(b'+');
    }
    write_real(&mut text, vm, number.im, &part, false)?;
    text.push_ascii(&b"j)"[..1 + parentheses]);
    let text = text.finish(vm)?;
    write_padded(out, text.as_bytes(), text.len(), spec, Align::Right);
    Ok(())
}
