//! The `%` operator of `str`, `bytes` and `bytearray`. For bytes, the builder counts each byte as a character.

use super::number::with_float_text;
use super::spec::{Align, Spec};
use super::{write_padded, write_plain};
use crate::object::prelude::*;
use crate::types::bytearray::ByteArray;
use crate::types::int::big_convert::decimal;
use crate::types::str::{StrBuilder, count_code_points};
use crate::types::text::utf8;

struct Formatter<'a> {
    vm: &'a Vm,
    out: &'a mut StrBuilder,
    is_text: bool,
    template: &'a [u8],
    at: usize,
    unused: &'a [Value],
    /// What `%(key)` has just looked up.
    selected: Option<Value>,
    mapping: Option<&'a Value>,
}

/// Appends `template % values`.
pub fn write(out: &mut StrBuilder, vm: &Vm, template: &[u8], values: &Value, is_text: bool) -> PyResult<()> {
    let tuple = values.downcast::<Tuple>();
    let is_string =
        || values.is_a(&STR) || !is_text && (values.is_a(&BYTES) || values.downcast::<ByteArray>().is_some());
    let mapping = (tuple.is_none() && vm.is_mapping(values) && !is_string()).then_some(values);
    let unused = tuple.map_or(core::slice::from_ref(values), Tuple::items);
    let mut formatter = Formatter { vm, out, is_text, template, at: 0, unused, selected: None, mapping };
    formatter.run()?;
    if mapping.is_none() && !formatter.unused.is_empty() {
        let kind = if is_text { "string" } else { "bytes" };
        return raise!(vm, TypeError, "not all arguments converted during {kind} formatting");
    }
    Ok(())
}

impl Formatter<'_> {
    fn run(&mut self) -> PyResult<()> {
        loop {
            let rest = &self.template[self.at..];
            let literal = &rest[..crate::rt::simd::find_byte(rest, b'%').unwrap_or(rest.len())];
            if self.is_text {
                self.out.push_text(literal)
            } else {
                self.out.push_ascii(literal)
            }
            self.at += literal.len();
            if !self.take(b'%') {
                return Ok(());
            }
            if self.take(b'%') {
                self.out.push_ascii(b"%");
            } else if !self.convert_bare()? {
                let spec = self.specification()?;
                let value = self.next_value()?;
                self.convert(&value, spec)?;
            }
        }
    }

    /// Does a plain `%s` or `%d`, and says whether one came next.
    #[inline]
    fn convert_bare(&mut self) -> PyResult<bool> {
        match (self.template.get(self.at), self.unused) {
            (Some(&kind), [value, rest @ ..])
                if kind == b's' && self.is_text || kind == b'd' && value.word().is_int() =>
            {
                (self.at, self.unused) = (self.at + 1, rest);
                write_plain(self.out, self.vm, value).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.template.get(self.at) == Some(&byte);
        self.at += usize::from(found);
        found
    }

    fn next_value(&mut self) -> PyResult {
        let value = self.selected.take().or_else(|| self.unused.split_off_first().cloned());
        value.ok_or_else(|| error!(self.vm, TypeError, "not enough arguments for format string"))
    }

    fn select(&mut self) -> PyResult<()> {
        let (vm, rest, mut depth) = (self.vm, &self.template[self.at..], 1);
        let Some(mapping) = self.mapping else { return raise!(vm, TypeError, "format requires a mapping") };
        let closes = |&byte: &u8| {
            depth += isize::from(byte == b'(') - isize::from(byte == b')');
            depth == 0
        };
        let Some(end) = rest.iter().position(closes) else { return raise!(vm, ValueError, "incomplete format key") };
        let key = if self.is_text { Str::from_text(vm, &rest[..end])?.into() } else { rest[..end].into_py(vm)? };
        (self.selected, self.unused) = (Some(vm.get_item(mapping, &key)?), &[]);
        self.at += end + 1;
        Ok(())
    }

    /// A width or a precision: digits, or `*` for the next value.
    #[inline(always)]
    fn number(&mut self, what: &str, limit: isize, c_name: &str) -> PyResult<isize> {
        if self.take(b'*') {
            return match self.next_value()? {
                n if n.is_int() => Ok(self.vm.to_bounded_int(&n, !limit as i128, limit as i128, c_name)? as isize),
                _ => raise!(self.vm, TypeError, "* wants int"),
            };
        }
        let mut n = 0isize;
        while let Some(digit @ b'0'..=b'9') = self.template.get(self.at) {
            let grown = n.checked_mul(10).and_then(|n| n.checked_add((digit - b'0').into())).filter(|&n| n <= limit);
            n = grown.ok_or_else(|| error!(self.vm, ValueError, "{what} too big"))?;
            self.at += 1;
        }
        Ok(n)
    }

    fn specification(&mut self) -> PyResult<Spec> {
        let mut spec = Spec::default();
        if self.take(b'(') {
            self.select()?;
        }
        loop {
            match self.template.get(self.at) {
                Some(b'-') => spec.align = Some(Align::Left),
                Some(b'+') => spec.sign = Some(b'+'),
                Some(b' ') => spec.sign = spec.sign.or(Some(b' ')),
                Some(b'#') => spec.alternate = true,
                Some(b'0') => spec.zero_padded = true,
                _ => break,
            }
            self.at += 1;
        }
        let width = self.number("width", isize::MAX, "ssize_t")?;
        spec.width = width.unsigned_abs();
        if width < 0 {
            spec.align = Some(Align::Left);
        }
        if self.take(b'.') {
            let what = if self.is_text { "precision" } else { "prec" };
            spec.precision = Some(self.number(what, i32::MAX as isize, "int")?.max(0) as usize);
        }
        _ = self.take(b'h') || self.take(b'l') || self.take(b'L');
        (spec.kind, self.at) = match self.template.get(self.at) {
            None => return raise!(self.vm, ValueError, "incomplete format"),
            Some(_) if self.is_text => utf8::decode(self.template, self.at),
            Some(&byte) => (byte.into(), self.at + 1),
        };
        Ok(spec)
    }

    fn convert(&mut self, value: &Value, spec: Spec) -> PyResult<()> {
        let vm = self.vm;
        match (spec.ascii_kind(), self.is_text) {
            (b'd', _) if let (Some(n), None) = (value.as_small_int(), spec.precision) => {
                self.numeral(&spec, n < 0, b"", 0, decimal(&mut [0; 24], n.abs()));
            }
            (b's', true) => self.text(&*vm.str(value)?, spec),
            (b'r', true) => self.text(&*vm.repr(value)?, spec),
            (b'a' | b'r', _) => self.text(&*vm.ascii(value)?, spec),
            (b's' | b'b', false) => {
                let bytes = self.to_bytes(value)?;
                let len = bytes.as_bytes().len().min(spec.precision.unwrap_or(usize::MAX));
                self.padded(&bytes.as_bytes()[..len], len, spec);
            }
            (b'c', true) => self.text(&*self.to_character(value)?, Spec { precision: None, ..spec }),
            (b'c', false) => self.padded(&[self.to_byte(value)?], 1, spec),
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) => self.integer(value, &spec)?,
            (b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => {
                let x = vm.to_f64(value).map_err(|raised| match self.is_text {
                    true => raised,
                    false => error!(vm, TypeError, "float argument required, not {}", value.type_name()),
                })?;
                with_float_text(vm, x, &spec, false, |negative, text| self.numeral(&spec, negative, b"", 0, text))?;
            }
            (kind, _) => {
                let (shown, code) =
                    (if (31..127).contains(&kind) || !self.is_text { kind.into() } else { '?' }, spec.kind);
                let index = if self.is_text { count_code_points(&self.template[..self.at]) } else { self.at } - 1;
                return raise!(vm, ValueError, "unsupported format character '{shown}' ({code:#x}) at index {index}");
            }
        }
        Ok(())
    }

    fn padded(&mut self, text: &[u8], len: usize, spec: Spec) {
        write_padded(self.out, text, len, &Spec { zero_padded: false, ..spec }, Align::Right);
    }

    fn text(&mut self, text: &Str, spec: Spec) {
        let len = text.len().min(spec.precision.unwrap_or(usize::MAX));
        self.padded(&text.as_bytes()[..text.offset_of(len)], len, spec);
    }

    fn numeral(&mut self, spec: &Spec, negative: bool, prefix: &[u8], zeros: usize, digits: &[u8]) {
        let sign = if negative { Some(b'-') } else { spec.sign };
        let (before, after) = spec.margins(sign.as_slice().len() + prefix.len() + zeros + digits.len(), Align::Right);
        let spaces = if spec.zero_padded { 0 } else { before };
        self.out.push_repeated(b' '.into(), spaces);
        self.out.push_ascii(sign.as_slice());
        self.out.push_ascii(prefix);
        self.out.push_repeated(b'0'.into(), zeros + before - spaces);
        self.out.push_ascii(digits);
        self.out.push_repeated(b' '.into(), after);
    }

    fn integer(&mut self, value: &Value, spec: &Spec) -> PyResult<()> {
        let (vm, kind, class) = (self.vm, spec.ascii_kind(), value.class());
        let base = match kind {
            b'o' => 8,
            b'x' | b'X' => 16,
            _ => 10,
        };
        let is_number = class.int_slot().is_some() || class.float_slot().is_some() || vm.is_index(value);
        let converted = if base == 10 && is_number && !value.is_int() { vm.to_int(value) } else { vm.index(value) };
        let Some(n) = vm.catch(converted, &exc::TypeError)? else {
            let wanted = if base == 10 { "a real number" } else { "an integer" };
            let kind = if kind == b'i' && !self.is_text { 'd' } else { kind.into() };
            return raise!(vm, TypeError, "%{kind} format: {wanted} is required, not {}", value.type_name());
        };
        if spec.precision > Some(i32::MAX as usize - 3) {
            return raise!(vm, OverflowError, "precision too large");
        }
        let n = n.int_view().unwrap_or_default();
        let mut digits = crate::types::int::text::digits(vm, n.big(), base)?;
        if kind == b'X' {
            digits.make_ascii_uppercase();
        }
        let prefix = &[b'0', kind][..if spec.alternate && base != 10 { 2 } else { 0 }];
        self.numeral(spec, n.negative, prefix, spec.precision.unwrap_or(0).saturating_sub(digits.len()), &digits);
        Ok(())
    }

    fn to_code(&self, value: &Value) -> PyResult<Option<isize>> {
        self.vm.catch(self.vm.to_clamped_index(value), &exc::TypeError)
    }

    fn to_character(&self, value: &Value) -> PyResult<Ref<Str>> {
        if let Some(text) = value.downcast::<Str>().filter(|text| text.len() == 1) {
            return Ok(text.to_ref());
        }
        match self.to_code(value)? {
            Some(code @ 0..=0x10FFFF) => Str::from_code_point(self.vm, code as u32),
            Some(_) => raise!(self.vm, OverflowError, "%c arg not in range(0x110000)"),
            None => raise!(self.vm, TypeError, "%c requires int or char"),
        }
    }

    fn to_byte(&self, value: &Value) -> PyResult<u8> {
        if let Some(byte) = crate::types::bytes::single_byte(value) {
            return Ok(byte);
        }
        match self.to_code(value)? {
            Some(code) => code.try_into().map_err(|_| error!(self.vm, OverflowError, "%c arg not in range(256)")),
            None => raise!(self.vm, TypeError, "%c requires an integer in range(256) or a single byte"),
        }
    }

    fn to_bytes(&self, value: &Value) -> PyResult<Ref<Bytes>> {
        if let Some(bytes) = value.downcast::<Bytes>() {
            return Ok(bytes.to_ref());
        }
        if self.vm.is_buffer(value) || value.class().lookup(name!("__bytes__")).is_some() {
            return self.vm.to_bytes(value);
        }
        let wanted = "a bytes-like object, or an object that implements __bytes__";
        raise!(self.vm, TypeError, "%b requires {wanted}, not '{}'", value.type_name())
    }
}
