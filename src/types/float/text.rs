//! Floats to and from text: the shortest form, `%e`, `%f` and `%g`, decimal rounding, and hexadecimal.

use super::arithmetic::{decompose, round_even};
use crate::rt::gmp::NoMemory;
use crate::types::int::big_convert::{Digits, eight_digits, write_decimal, write_wide_decimal, write_words};
use alloc::{format, string::String};
use core::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// The fewest digits that identify the float, as `repr` gives.
    Shortest,
    Fixed(usize),
    Exponent(usize),
    General(usize),
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// `#`: keep the point, and the zeros that `%g` drops.
    pub alternate: bool,
    /// Never look like an integer.
    pub dot_zero: bool,
    /// `z`: what rounds to zero has no sign.
    pub unsigned_zero: bool,
    pub upper: bool,
}

/// No float has a nonzero digit beyond this place, counted from its first digit or from the point.
const LAST_PLACE: usize = 1100;

const POWERS_OF_TEN: [u128; 23] = {
    let (mut powers, mut index) = ([1; 23], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// `0.digits * 10**point`, with no zeros at the end. Zero has no digits, and its point is 1.
struct Decimal {
    digits: Digits,
    point: isize,
}

impl Write for Decimal {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.digits.extend_from_slice_copy(text.as_bytes());
        Ok(())
    }
}

/// `abs(x) * 10**places`, correctly rounded, where 128 bits are enough to work it out.
#[inline]
fn scale(x: f64, places: usize) -> Option<u128> {
    let (mantissa, exponent) = decompose(x);
    let product = u128::from(mantissa) * POWERS_OF_TEN.get(places)?;
    match exponent {
        ..=-128 => Some(0),
        -127..0 => {
            let (whole, rest, half) = (product >> -exponent, product & ((1 << -exponent) - 1), 1 << (-exponent - 1));
            Some(whole + u128::from(rest > half || rest == half && whole & 1 != 0))
        }
        _ => (exponent < product.leading_zeros() as i32).then(|| product << exponent),
    }
}

impl Decimal {
    fn new(digits: &[u8], point: isize) -> Decimal {
        let Some(first) = digits.iter().position(|&digit| digit != b'0') else {
            return Decimal { digits: Digits::new(), point: 1 };
        };
        let last = digits.iter().rposition(|&digit| digit != b'0').unwrap_or(first);
        Decimal { digits: Digits::from(&digits[first..=last]), point: point - first as isize }
    }

    fn scaled(n: u128, places: usize) -> Decimal {
        let mut buffer = [b'0'; 40];
        let start = write_wide_decimal(&mut buffer, n);
        Decimal::new(&buffer[start..], (40 - start) as isize - places as isize)
    }

    /// Reads unsigned digits with an optional point and exponent.
    fn read(text: &[u8]) -> Decimal {
        let (body, exponent) = text.split_at(text.iter().position(|&byte| byte == b'e').unwrap_or(text.len()));
        let exponent = exponent.get(1..).and_then(|text| str::from_utf8(text).ok()?.parse().ok()).unwrap_or(0isize);
        let point = body.iter().position(|&byte| byte == b'.').unwrap_or(body.len());
        let mut digits = Digits::from(&body[..point]);
        digits.extend_from_slice_copy(body.get(point + 1..).unwrap_or_default());
        Decimal::new(&digits, point as isize + exponent)
    }

    fn by_core(format: core::fmt::Arguments) -> Decimal {
        let mut text = Decimal { digits: Digits::new(), point: 0 };
        _ = text.write_fmt(format);
        Decimal::read(&text.digits)
    }

    fn to_places(x: f64, places: usize) -> Decimal {
        match scale(x, places) {
            Some(n) => Decimal::scaled(n, places),
            None => Decimal::by_core(format_args!("{:.*}", places.min(LAST_PLACE), x.abs())),
        }
    }

    fn to_significant(x: f64, count: usize) -> Decimal {
        // The estimate of the first digit's place is right or one too low.
        let first = ((decompose(x).1 as isize + 52) * 78913) >> 18;
        for first in [first, first + 1] {
            let Some(places) = (count as isize - 1 - first).try_into().ok().filter(|_| count < 20) else { break };
            match scale(x, places) {
                Some(n) if n <= POWERS_OF_TEN[count] => return Decimal::scaled(n, places),
                Some(_) => {}
                None => break,
            }
        }
        Decimal::by_core(format_args!("{:.*e}", count.min(LAST_PLACE) - 1, x.abs()))
    }

    /// Writes the digits with the point after `point` of them, and `places` after it.
    fn write(&self, out: &mut Digits, point: isize, places: usize, keep_point: bool) {
        let (whole, fraction) = self.digits.split_at(point.clamp(0, self.digits.len() as isize) as usize);
        let start = out.len();
        out.extend_from_slice_copy(whole);
        out.resize(start + point.max(1) as usize, b'0');
        if places > 0 || keep_point {
            out.push(b'.');
            let end = out.len() + places;
            out.resize(out.len() + (point.min(0).unsigned_abs()), b'0');
            out.extend_from_slice_copy(fraction);
            out.resize(end, b'0');
        }
    }

    fn write_with_exponent(&self, out: &mut Digits, places: usize, style: Style) {
        self.write(out, 1, places, style.alternate);
        out.extend_from_slice_copy(&[if style.upper { b'E' } else { b'e' }, if self.point > 0 { b'+' } else { b'-' }]);
        let mut buffer = [b'0'; 4];
        let start = write_decimal(&mut buffer, (self.point - 1).unsigned_abs() as u64);
        out.extend_from_slice_copy(&buffer[start.min(2)..]);
    }
}

/// Appends a float, with a minus sign if it has one.
pub fn write_float(out: &mut Digits, x: f64, notation: Notation, style: Style) -> Result<(), NoMemory> {
    if !x.is_finite() {
        let text = if x.is_nan() { "nan" } else { &"-inf"[usize::from(x > 0.0)..] };
        out.extend(text.bytes().map(|byte| if style.upper { byte.to_ascii_uppercase() } else { byte }));
        return Ok(());
    }
    let (decimal, precision) = match notation {
        Notation::Shortest => (Decimal::read(zmij::Buffer::new().format_finite(x.abs()).as_bytes()), 0),
        Notation::Fixed(places) => (Decimal::to_places(x, places), places),
        Notation::Exponent(places) => (Decimal::to_significant(x, places + 1), places),
        Notation::General(count) => (Decimal::to_significant(x, count.max(1)), count.max(1)),
    };
    if precision > LAST_PLACE && (style.alternate || !matches!(notation, Notation::General(_))) {
        out.try_reserve(precision + LAST_PLACE).map_err(|_| NoMemory)?;
    }
    if x.is_sign_negative() && !(style.unsigned_zero && decimal.digits.is_empty()) {
        out.push(b'-');
    }
    let widest = match notation {
        Notation::Fixed(places) => {
            decimal.write(out, decimal.point, places, style.alternate);
            return Ok(());
        }
        Notation::Exponent(places) => {
            decimal.write_with_exponent(out, places, style);
            return Ok(());
        }
        Notation::Shortest => 16,
        Notation::General(_) => precision as isize - isize::from(style.dot_zero),
    };
    let shown = decimal.digits.len().max(if style.alternate { precision } else { 0 }).max(1);
    if decimal.point <= -4 || decimal.point > widest {
        decimal.write_with_exponent(out, shown - 1, style);
    } else {
        let places = (shown as isize - decimal.point).max(style.dot_zero.into());
        decimal.write(out, decimal.point, places as usize, style.alternate);
    }
    Ok(())
}

/// The magnitude with a few places after the point, if it is not large.
#[inline]
pub fn short_fixed(buffer: &mut [u8; 32], x: f64, places: usize) -> Option<&[u8]> {
    let scaled = ((1..8).contains(&places) && x.abs() < 1e12).then(|| scale(x, places))?? as u64;
    let (unit, (whole, fraction)) = (POWERS_OF_TEN[places] as u64, buffer.split_first_chunk_mut()?);
    let start = write_words(whole, scaled / unit);
    // The first of these digits is a zero, which makes way for the point.
    let digits = eight_digits(scaled % unit * POWERS_OF_TEN[7 - places] as u64) - u64::from(b'0' - b'.');
    fraction.copy_from_slice(&digits.to_le_bytes());
    Some(&buffer[start..25 + places])
}

/// `repr(x)`.
#[inline]
pub fn repr(x: f64) -> Digits {
    if (1e-4..1e15).contains(&x.abs()) {
        return Digits::from(zmij::Buffer::new().format_finite(x).as_bytes());
    }
    let mut text = Digits::new();
    _ = write_float(&mut text, x, Notation::Shortest, Style { dot_zero: true, ..Style::default() });
    text
}

/// `round(x, places)`. It is infinite if that overflows.
pub fn round(x: f64, places: isize) -> f64 {
    let decimal = match places {
        _ if !x.is_finite() => return x,
        324.. => return x,
        ..-308 => return 0.0 * x,
        0 => return round_even(x),
        1.. => match scale(x, places as usize) {
            // Both are exact, so the quotient is correctly rounded.
            Some(n) if n < 1 << 53 && places < 20 => {
                return (n as i64 as f64 / POWERS_OF_TEN[places as usize] as u64 as f64).copysign(x);
            }
            _ => Decimal::to_places(x, places as usize),
        },
        _ => {
            let exact = Decimal::to_places(x, 60);
            match exact.point + places {
                0 if exact.digits[..] > b"5"[..] => Decimal::new(b"1", exact.point + 1),
                ..=0 => return 0.0 * x,
                count => Decimal::to_significant(x, count as usize),
            }
        }
    };
    let text = format!("0.{}0e{}", String::from_utf8_lossy(&decimal.digits), decimal.point);
    text.parse::<f64>().unwrap_or(x).copysign(x)
}

/// Removes underscores, unless one is not between two digits.
pub fn without_underscores(text: &[u8]) -> Option<Digits> {
    let digit_at = |index: usize| text.get(index).is_some_and(u8::is_ascii_digit);
    let is_valid = memchr::memchr_iter(b'_', text).all(|at| digit_at(at.wrapping_sub(1)) && digit_at(at + 1));
    is_valid.then(|| text.iter().copied().filter(|&byte| byte != b'_').collect())
}

/// Up to fifteen digits with perhaps a point. They and the power of ten are exact, so one division rounds correctly.
#[inline]
fn parse_short(text: &[u8]) -> Option<f64> {
    let unsigned = Some(text.strip_prefix(b"-").unwrap_or(text)).filter(|text| (2..=15).contains(&text.len()))?;
    let (mut n, mut places) = (0, None);
    for (index, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => n = n * 10 + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some(unsigned.len() - index - 1),
            _ => return None,
        }
    }
    let magnitude = n as f64 / POWERS_OF_TEN[places.unwrap_or(0)] as i64 as f64;
    Some(if unsigned.len() < text.len() { -magnitude } else { magnitude })
}

/// Parses what `float()` accepts, less surrounding space.
pub fn parse(text: &[u8]) -> Option<f64> {
    let plain = |text: &[u8]| str::from_utf8(text).ok()?.parse().ok();
    parse_short(text).or_else(|| plain(text)).or_else(|| plain(&without_underscores(text)?))
}

/// Parses the float that starts the text, and gives the rest.
pub fn parse_prefix(text: &[u8]) -> Option<(f64, &[u8])> {
    let sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = sign(0);
    let starts_with =
        |word: &&str| text.get(start..start + word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word.as_bytes()));
    let mut end = digits(start);
    if let Some(word) = ["infinity", "inf", "nan"].into_iter().find(starts_with) {
        end += word.len();
    } else {
        if text.get(end) == Some(&b'.') {
            end = digits(end + 1);
        }
        if matches!(text.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
            end = digits(sign(end + 1));
        }
    }
    Some((parse(&text[..end])?, &text[end..]))
}

pub fn to_hex(x: f64) -> String {
    let sign = if x.is_sign_negative() { "-" } else { "" };
    match decompose(x) {
        _ if !x.is_finite() => String::from_utf8_lossy(&repr(x)).into(),
        (0, _) => format!("{sign}0x0.0p+0"),
        (mantissa, exponent) => {
            format!("{sign}0x{}.{:013x}p{:+}", mantissa >> 52, mantissa & ((1 << 52) - 1), exponent + 52)
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum HexError {
    Invalid,
    TooLarge,
}

/// `float.fromhex`, less surrounding space.
pub fn from_hex(text: &[u8]) -> Result<f64, HexError> {
    fn split_sign(text: &[u8]) -> (bool, &[u8]) {
        (text.starts_with(b"-"), &text[usize::from(matches!(text, [b'+' | b'-', ..]))..])
    }
    let (negative, body) = split_sign(text);
    if let [b'i' | b'I' | b'n' | b'N', ..] = body {
        return parse(text).ok_or(HexError::Invalid);
    }
    let body = if let [b'0', b'x' | b'X', rest @ ..] = body { rest } else { body };
    let mut parts = body.splitn(2, |byte| byte | 0x20 == b'p');
    let (digits, (is_small, power)) = (parts.next().unwrap_or_default(), split_sign(parts.next().unwrap_or(b"0")));
    if power.is_empty() || !power.iter().all(u8::is_ascii_digit) || matches!(digits, b"" | b".") {
        return Err(HexError::Invalid);
    }
    let power = power.iter().fold(0, |n: i64, digit| (n * 10 + i64::from(digit - b'0')).min(1 << 56));
    let (mut bits, mut exponent, mut inexact, mut in_fraction) =
        (0u64, if is_small { -power } else { power }, false, false);
    for &byte in digits {
        match char::from(byte).to_digit(16) {
            Some(digit) if bits >> 60 == 0 => bits = bits << 4 | u64::from(digit),
            Some(digit) => (inexact, exponent) = (inexact || digit != 0, exponent + 4),
            None if byte == b'.' && !in_fraction => (in_fraction, exponent) = (true, exponent + 4),
            None => return Err(HexError::Invalid),
        }
        exponent -= 4 * i64::from(in_fraction);
    }
    let magnitude = match bits.leading_zeros() {
        64 => 0.0,
        spare => crate::types::int::big_convert::round_to_float(bits << spare, inexact, exponent - i64::from(spare)),
    };
    if magnitude.is_infinite() { Err(HexError::TooLarge) } else { Ok(if negative { -magnitude } else { magnitude }) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(x: f64, notation: Notation) -> String {
        let mut out = Digits::new();
        write_float(&mut out, x, notation, Style::default()).unwrap();
        String::from_utf8(out.to_vec()).unwrap()
    }

    #[test]
    fn fast_paths_agree_with_core() {
        let mut seed = 1u64;
        for _ in 0..20_000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let (x, places) = (
                fpmath::scalbn((seed >> (11 + seed % 50)) as f64, (seed >> 8) as i32 % 70),
                (seed >> 20) as usize % 24,
            );
            assert_eq!(text(x, Notation::Fixed(places)), format!("{x:.places$}"));
            assert_eq!(parse(text(x, Notation::Exponent(places)).as_bytes()), format!("{x:.places$e}").parse().ok());
            assert_eq!(parse(&repr(x)), Some(x));
            assert_eq!(from_hex(to_hex(x).as_bytes()), Ok(x));
        }
    }

    #[test]
    fn layouts() {
        assert_eq!(
            [1e16, 1e15, 1e-5, -0.0].map(|x| repr(x).to_vec()),
            ["1e+16", "1000000000000000.0", "1e-05", "-0.0"].map(Vec::from)
        );
        assert_eq!([1e6, 0.0001, 999999.5].map(|x| text(x, Notation::General(6))), ["1e+06", "0.0001", "1e+06"]);
        assert_eq!([round(2.675, 2), round(25.0, -1), round(51.0, -2)], [2.67, 20.0, 100.0]);
    }
}
