//! The format mini-language: `[[fill]align][sign][z][#][0][width][grouping][.precision][type]`.

use crate::types::text::utf8;
use crate::types::unicode::Details;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Align {
    Left,
    Right,
    Center,
    /// Between the sign and the digits.
    Numeric,
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Spec {
    pub fill: Option<u32>,
    pub align: Option<Align>,
    pub sign: Option<u8>,
    pub unsigned_zero: bool,
    pub alternate: bool,
    pub zero_padded: bool,
    pub width: usize,
    pub separator: Option<u8>,
    pub precision: Option<usize>,
    /// The type character, or 0.
    pub kind: u32,
}

#[derive(PartialEq, Debug)]
pub enum SpecError {
    Invalid,
    Message(&'static str),
    /// This separator does not go with this type.
    Grouping(u8, u32),
}

/// Takes the decimal number, in any script, that starts the text.
#[inline]
pub fn take_number(text: &mut &[u8]) -> Result<Option<usize>, &'static str> {
    let mut number = None;
    while let Some(&first) = text.first() {
        let (digit, length) = match first {
            b'0'..=b'9' => (first - b'0', 1),
            ..0x80 => break,
            _ => {
                let (code, length) = utf8::decode(text, 0);
                let Some(digit) = Details::of(code).decimal() else { break };
                (digit, length)
            }
        };
        let grown = number.unwrap_or(0isize).checked_mul(10).and_then(|n| n.checked_add(digit.into()));
        number = Some(grown.ok_or("Too many decimal digits in format string")?);
        *text = &text[length..];
    }
    Ok(number.map(isize::unsigned_abs))
}

#[inline]
fn take(text: &mut &[u8], wanted: impl Fn(u8) -> bool) -> Option<u8> {
    let first = text.first().copied().filter(|&byte| wanted(byte))?;
    *text = &text[1..];
    Some(first)
}

impl Spec {
    pub fn parse(mut text: &[u8], default_kind: u8) -> Result<Spec, SpecError> {
        let mut spec = Spec { kind: default_kind.into(), ..Spec::default() };
        let is_align = |byte: u8| matches!(byte, b'<' | b'>' | b'^' | b'=');
        if !text.is_empty() {
            let (fill, next) = utf8::decode(text, 0);
            if text.get(next).is_some_and(|&byte| is_align(byte)) {
                (spec.fill, text) = (Some(fill), &text[next..]);
            }
        }
        let text = &mut text;
        spec.align = take(text, is_align).map(|align| match align {
            b'<' => Align::Left,
            b'>' => Align::Right,
            b'^' => Align::Center,
            _ => Align::Numeric,
        });
        spec.sign = take(text, |byte| matches!(byte, b'+' | b'-' | b' '));
        spec.unsigned_zero = take(text, |byte| byte == b'z').is_some();
        spec.alternate = take(text, |byte| byte == b'#').is_some();
        spec.zero_padded = spec.fill.is_none() && take(text, |byte| byte == b'0').is_some();
        spec.width = take_number(text).map_err(SpecError::Message)?.unwrap_or(0);
        if let [b',', b'_', ..] | [b'_', b',', ..] = text {
            return Err(SpecError::Message("Cannot specify both ',' and '_'."));
        }
        spec.separator = take(text, |byte| matches!(byte, b',' | b'_'));
        if take(text, |byte| byte == b'.').is_some() {
            let precision = take_number(text).map_err(SpecError::Message)?;
            spec.precision = Some(precision.ok_or(SpecError::Message("Format specifier missing precision"))?);
        }
        if !text.is_empty() {
            let (kind, end) = utf8::decode(text, 0);
            spec.kind = if end == text.len() { kind } else { return Err(SpecError::Invalid) };
        }
        match (spec.separator, spec.ascii_kind()) {
            (None, _) | (_, 0 | b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%') => Ok(spec),
            (Some(b'_'), b'b' | b'o' | b'x' | b'X') => Ok(spec),
            (Some(separator), _) => Err(SpecError::Grouping(separator, spec.kind)),
        }
    }

    /// The type character, or a byte that is no valid type.
    #[inline]
    pub fn ascii_kind(&self) -> u8 {
        self.kind.min(0xff) as u8
    }

    #[inline]
    pub fn fill(&self) -> u32 {
        self.fill.unwrap_or(if self.zero_padded { b'0' } else { b' ' }.into())
    }

    /// How much fill goes before and after something of this length.
    #[inline]
    pub fn margins(&self, length: usize, default: Align) -> (usize, usize) {
        let margin = self.width.saturating_sub(length);
        match self.align.unwrap_or(default) {
            Align::Left => (0, margin),
            Align::Center => (margin / 2, margin - margin / 2),
            Align::Right | Align::Numeric => (margin, 0),
        }
    }
}
