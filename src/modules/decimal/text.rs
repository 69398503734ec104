//! Decimal numbers to and from text.

use super::number::{FAR, Kind, Number};
use super::rules::Limits;
use super::whole::{Whole, check_memory};
use crate::object::prelude::*;
use crate::types::format::spec::{Align, Spec};
use crate::types::int::big_convert::{Digits, decimal};
use crate::types::str::StrBuilder;

fn take_sign(text: &mut &[u8]) -> bool {
    matches!(text.first(), Some(b'+' | b'-')) && text.split_off_first() == Some(&b'-')
}

fn take_digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    text.split_off(..text.iter().take_while(|byte| byte.is_ascii_digit()).count()).unwrap_or_default()
}

fn take_word(text: &mut &[u8], word: &[u8]) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        && text.split_off(..word.len()).is_some()
}

impl Number {
    pub fn parse(mut text: &[u8]) -> Option<Number> {
        let text = &mut text;
        let (negative, whole) = (take_sign(text), take_digits(text));
        let has_point = take_word(text, b".");
        let fraction = take_digits(text);
        if whole.is_empty() && fraction.is_empty() {
            return Number::parse_special(text).filter(|_| !has_point).map(|x| x.with_sign(negative));
        }
        let mut exponent = 0;
        if take_word(text, b"e") {
            let (negative, digits) = (take_sign(text), Some(take_digits(text)).filter(|digits| !digits.is_empty())?);
            let size = digits.iter().fold(0, |n: i64, digit| n.saturating_mul(10).min(FAR) + i64::from(digit - b'0'));
            exponent = if negative { -size } else { size };
        }
        let coefficient = &Whole::parse(whole).scaled(fraction.len() as i64) + &Whole::parse(fraction);
        text.is_empty().then(|| Number::new(negative, coefficient, exponent - fraction.len() as i64))
    }

    fn parse_special(text: &mut &[u8]) -> Option<Number> {
        let number = if take_word(text, b"infinity") || take_word(text, b"inf") {
            Number::infinity(false)
        } else {
            let kind = if take_word(text, b"s") { Kind::Signaling } else { Kind::Quiet };
            take_word(text, b"nan").then(|| Number {
                kind,
                coefficient: Whole::parse(take_digits(text)),
                ..Number::NAN
            })?
        };
        text.is_empty().then_some(number)
    }

    /// Writes the magnitude, with the point after so many digits and an exponent to make up for that.
    fn write(&self, out: &mut StrBuilder, point: i64, letter: Option<u8>) {
        let digits = self.coefficient.text();
        if !self.is_finite() {
            out.push(["", "Infinity", "sNaN", "NaN"][self.kind as usize]);
            return out.push_ascii(if self.coefficient.is_zero() { b"" } else { &digits });
        }
        let (whole, fraction) = digits.split_at(point.clamp(0, digits.len() as i64) as usize);
        out.push_ascii(if whole.is_empty() { b"0" } else { whole });
        out.push_repeated(b'0'.into(), (point - digits.len() as i64).max(0) as usize);
        if !fraction.is_empty() {
            out.push_ascii(b".");
            out.push_repeated(b'0'.into(), (-point).max(0) as usize);
            out.push_ascii(fraction);
        }
        if let Some(letter) = letter {
            let exponent = self.exponent + digits.len() as i64 - point;
            out.push_ascii(&[letter, b'+'][..1 + usize::from(exponent >= 0)]);
            out.push_ascii(decimal(&mut [0; 24], exponent));
        }
    }

    /// Writes the magnitude, with an exponent only if it is large or very small.
    fn write_general(&self, out: &mut StrBuilder, letter: u8, engineering: bool) {
        let plain = self.adjusted() + 1;
        let point = match engineering {
            _ if self.exponent <= 0 && plain > -6 => plain,
            false => 1,
            true if self.is_zero() => (plain + 1).rem_euclid(3) - 1,
            true => (plain - 1).rem_euclid(3) + 1,
        };
        self.write(out, point, (point != plain).then_some(letter));
    }

    pub fn to_text(&self, vm: &Vm, capitals: bool, engineering: bool) -> PyResult<Ref<Str>> {
        let mut out = StrBuilder::new();
        out.push_ascii(&b"-"[..usize::from(self.negative)]);
        self.write_general(&mut out, if capitals { b'E' } else { b'e' }, engineering);
        check_memory(vm).and_then(|()| out.finish(vm))
    }

    /// Writes the magnitude as a format's type and precision say, and says whether it came to zero.
    fn write_as(&self, out: &mut StrBuilder, kind: u8, precision: Option<i64>, limits: &Limits) -> bool {
        let letter = if kind.is_ascii_uppercase() { b'E' } else { b'e' };
        let at = |x: &Number, exponent: i64| x.rescaled(exponent, limits.rounding).0;
        // Rounding up may add a digit, and a second pass takes it off.
        let significant = |count: i64| (0..2).fold(self.clone(), |x, _| at(&x, x.adjusted() + 1 - count));
        let mut x = self.clone();
        match (kind.to_ascii_lowercase(), precision) {
            _ if !x.is_finite() => x.write(out, 0, None),
            (b'e', Some(places)) if x.is_zero() => x.write(out, 1 - places, Some(letter)),
            (b'e', _) => {
                x = precision.map_or(x, |places| significant(places + 1));
                x.write(out, 1, Some(letter));
            }
            (b'f' | b'%', _) => {
                x.exponent += if kind == b'%' { 2 } else { 0 };
                x = at(
                    &x,
                    precision.map_or(if x.is_zero() { x.exponent.min(0) } else { x.exponent }, |places| -places),
                );
                x.write(out, x.adjusted() + 1, None);
            }
            _ => {
                x = precision
                    .map(|count| count.max(1))
                    .filter(|&count| count < x.coefficient.digits())
                    .map_or(x, significant);
                x.write_general(out, letter, false);
            }
        }
        out.push_ascii(&b"%"[..usize::from(kind == b'%')]);
        x.is_zero()
    }

    pub fn format(&self, vm: &Vm, spec: &Str, locale: Option<&Dict>, limits: &Limits) -> PyResult<Ref<Str>> {
        let after_fill = spec.code_points().skip(2).find(|&code| !b"+- z#".iter().any(|&flag| code == flag.into()));
        let parsed = Spec::parse(spec.as_bytes(), if limits.capitals { b'G' } else { b'g' }).ok().filter(|spec| {
            let is_known = b"eEfFgGnN%".contains(&spec.ascii_kind()) && spec.separator != Some(b'_');
            is_known
                && !(spec.zero_padded && spec.align.is_some())
                && !(spec.fill.is_some() && after_fill == Some(b'0'.into()))
                && spec.width.max(spec.precision.unwrap_or(0)) < 1 << 60
        });
        let spec = parsed.ok_or_else(|| error!(vm, ValueError, "invalid format string"))?;
        let style = match locale {
            Some(locale) => Punctuation::of_locale(vm, locale)?,
            None => Punctuation {
                point: ".".into(),
                separator: ",".into(),
                groups: spec.separator.map_or(vec![], |_| vec![3, 0]),
            },
        };
        let mut plain = StrBuilder::new();
        let is_zero = self.write_as(&mut plain, spec.ascii_kind(), spec.precision.map(|count| count as i64), limits);
        check_memory(vm)?;
        let mut rest = plain.checked_bytes(vm)?;
        let whole = take_digits(&mut rest);
        let point =
            if take_word(&mut rest, b".") || spec.alternate && self.is_finite() { &style.point[..] } else { "" };
        let negative = self.negative && !(is_zero && spec.unsigned_zero);
        let sign = if negative { Some(b'-') } else { spec.sign.filter(|&sign| sign != b'-') };

        let fixed = sign.as_slice().len() + point.chars().count() + rest.len();
        let width = if spec.zero_padded && self.is_finite() { spec.width.saturating_sub(fixed) } else { 0 };
        let grouped = style.group(vm, whole, width)?;
        let (before, after) = spec.margins(fixed + grouped.len(), Align::Right);
        let (mut out, fill) = (StrBuilder::new(), spec.fill.unwrap_or(b' '.into()));
        let inner = if spec.align == Some(Align::Numeric) { before } else { 0 };
        out.push_repeated(fill, before - inner);
        out.push_ascii(sign.as_slice());
        out.push_repeated(fill, inner);
        out.push_str(&grouped);
        out.push(point);
        out.push_ascii(rest);
        out.push_repeated(fill, after);
        out.finish(vm)
    }
}

struct Punctuation {
    point: String,
    separator: String,
    /// The sizes of groups from the right, as C has them: 0 repeats the last size, and 127 ends the grouping.
    groups: Vec<u8>,
}

impl Punctuation {
    fn of_locale(vm: &Vm, locale: &Dict) -> PyResult<Punctuation> {
        let entry = |key| locale.get_str(key).map_or(Ok(String::new()), |value| Ok(vm.str(&value)?.to_string()));
        let (point, separator) = (entry(name!("decimal_point"))?, entry(name!("thousands_sep"))?);
        let groups = entry(name!("grouping"))?;
        if !(1..=4).contains(&point.len()) || separator.len() > 4 || !groups.is_ascii() {
            return raise!(vm, ValueError, "invalid override dict");
        }
        Ok(Punctuation { point, separator, groups: groups.into_bytes() })
    }

    /// Puts separators between the digits, and zeros before them up to a width.
    fn group(&self, vm: &Vm, digits: &[u8], width: usize) -> PyResult<Ref<Str>> {
        let (mut backwards, gap) = (Digits::new(), self.separator.chars().count());
        backwards.try_reserve(width.max(digits.len()).saturating_mul(5)).map_err(|_| vm.memory_error())?;
        let mut sizes = self.groups.iter().take_while(|&&size| size != 0).map(|&size| usize::from(size));
        let (mut size, mut filled, mut len, mut rest) = (sizes.next().unwrap_or(127), 0, 0, digits);
        while !rest.is_empty() || len < width {
            if filled == size && size != 127 {
                backwards.extend(self.separator.bytes().rev());
                (size, filled, len) = (sizes.next().unwrap_or(size), 0, len + gap);
            }
            backwards.push(rest.split_off_last().copied().unwrap_or(b'0'));
            (filled, len) = (filled + 1, len + 1);
        }
        backwards.reverse();
        Str::from_counted(vm, &backwards, len)
    }
}
