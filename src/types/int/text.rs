//! Integers to and from strings, within the limit on digits.

use super::big::{Big, BigView};
use super::big_convert::{Digits, ParseError, decimal, short_decimal};
use crate::object::prelude::*;
use crate::types::text::copy_short;
use crate::types::unicode::{self, Details};
use alloc::borrow::Cow;

/// `sys.get_int_max_str_digits()`. Zero is no limit.
pub static MAX_STR_DIGITS: Global<Cell<usize>> = Global::new(Cell::new(4300));

const ADVICE: &str = "use sys.set_int_max_str_digits() to increase the limit";

/// The digits of the magnitude in base 2, 8, 10 or 16.
pub fn digits(vm: &Vm, n: BigView, base: u32) -> PyResult<Digits> {
    let limit = Some(MAX_STR_DIGITS.get()).filter(|&limit| base == 10 && limit != 0).unwrap_or(usize::MAX);
    if (n.bit_length().saturating_sub(1) * 3 / 10) as usize <= limit {
        let digits = vm.or_memory_error(n.digits(base))?;
        if digits.len() <= limit {
            return Ok(digits);
        }
    }
    raise!(vm, ValueError, "Exceeds the limit ({limit} digits) for integer string conversion; {ADVICE}")
}

/// What `str`, `bin`, `oct` and `hex` give for an `int`.
pub fn to_str(vm: &Vm, value: &Value, base: u32) -> PyResult<Ref<Str>> {
    if let (Some(n @ 0..100_000_000), 10) = (value.as_small_int(), base) {
        let (digits, len) = short_decimal(n as u64);
        return Str::from_ascii_range(vm, &digits, 0, len);
    }
    if let (Some(n), 10) = (value.as_small_int(), base) {
        let buffer = &mut [0; 24];
        let text = decimal(buffer, n);
        return Str::from_counted(vm, text, text.len());
    }
    let n = value.int_view().unwrap_or_default();
    let prefix: &[u8] = match base {
        2 => b"-0b",
        8 => b"-0o",
        16 => b"-0x",
        _ => b"-",
    };
    let (prefix, digits) = (&prefix[usize::from(!n.negative)..], digits(vm, n.big(), base)?);
    let len = prefix.len() + digits.len();
    Str::build(vm, len, len, |out| {
        copy_short(out, prefix);
        copy_short(&mut out[prefix.len()..], &digits);
    })
}

/// The text of a number, with digits and spaces of any script in ASCII.
pub fn ascii_numeral(text: &Str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return text.as_bytes().into();
    }
    let to_ascii = |code| match code {
        ..0x80 => code as u8,
        _ if unicode::is_space(code) => b' ',
        _ => Details::of(code).decimal().map_or(b'?', |digit| b'0' + digit),
    };
    text.code_points().map(to_ascii).collect()
}

/// `int(text, base)`, where `shown` stands for the text in an error.
pub fn parse(vm: &Vm, text: &[u8], base: u32, shown: impl FnOnce() -> PyResult<Ref<Str>>) -> PyResult {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let read = |digits: &[u8]| {
        digits.iter().try_fold(0, |n, &digit| digit.is_ascii_digit().then(|| n * 10 + i64::from(digit - b'0')))
    };
    let sign = if unsigned.len() == text.len() { 1 } else { -1 };
    match (base, unsigned.split_last_chunk::<18>()) {
        (10, None) if let (Some(n), [_, ..]) = (read(unsigned), unsigned) => return Ok((sign * n).into()),
        (10, Some((high, low)))
            if high.len() <= 18
                && let Some((high, low)) = read(high).zip(read(low)) =>
        {
            return Ok((i128::from(sign * high) * 10i128.pow(18) + i128::from(sign * low)).into());
        }
        _ => {}
    }
    let limit = MAX_STR_DIGITS.get();
    match Big::parse(crate::types::text::trim_spaces(text), base, limit) {
        Ok(n) => n.into_py(vm),
        Err(ParseError::NoMemory) => Err(vm.memory_error()),
        Err(ParseError::TooLong(count)) => raise!(
            vm,
            ValueError,
            "Exceeds the limit ({limit} digits) for integer string conversion: value has {count} digits; {ADVICE}"
        ),
        Err(ParseError::Invalid) => {
            raise!(vm, ValueError, "invalid literal for int() with base {base}: {:.200}", shown()?)
        }
    }
}

/// `int(value, base)` for a string or a bytes-like object.
pub fn parse_object(vm: &Vm, value: &Value, base: u32) -> PyResult {
    match value.downcast::<Str>() {
        Some(text) => parse(vm, &ascii_numeral(text), base, || vm.repr(value)),
        None => {
            let bytes = vm.buffer(value)?;
            parse(vm, &bytes, base, || vm.repr(&bytes[..bytes.len().min(200)].into_py(vm)?))
        }
    }
}
