//! The values of number and string tokens.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use num_bigint::BigInt;

use super::{Kind, Parsed, ParsedExpr, Parser, Stop, Token};
use crate::bytecode::{Constant, Position, push_code_point};

/// What a backslash and a letter stand for.
fn simple_escape(letter: u8) -> Option<u8> {
    Some(match letter {
        b'\\' | b'\'' | b'"' => letter,
        b'a' => 7,
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        _ => return None,
    })
}

/// The value of the digits, at most `limit` of them, at the start of `text`, and how many there are.
fn leading_digits(text: &[u8], radix: u32, limit: usize) -> (u32, usize) {
    let digits = text.iter().take(limit).map_while(|&byte| (byte as char).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

impl<'a> Parser<'a> {
    pub(super) fn number(&mut self) -> ParsedExpr<'a> {
        let token = self.expect(Kind::Number)?;
        let mut text = Cow::Borrowed(self.text(token));
        if text.contains('_') {
            if self.options.feature_version < 6 {
                return self
                    .fail_at_furthest("Underscores in numeric literals are only supported in Python 3.6 and greater");
            }
            text = Cow::Owned(text.replace('_', ""));
        }
        let float = |text: &str| text.parse::<f64>().map_err(|_| Stop::NoMatch);
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'o' | b'O', ..] => (8, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            [.., b'j' | b'J'] => {
                return Ok(self.constant(token.at, Constant::Complex(0.0, float(&text[..text.len() - 1])?)));
            }
            digits if digits.iter().all(u8::is_ascii_digit) => (10, &text[..]),
            _ => return Ok(self.constant(token.at, Constant::Float(float(&text)?))),
        };
        if let Ok(value) = i64::from_str_radix(digits, radix) {
            return Ok(self.constant(token.at, Constant::Int(value)));
        }
        let limit = self.options.max_int_digits;
        if radix == 10 && limit > 0 && digits.len() > limit {
            let message = format!(
                "Exceeds the limit ({limit} digits) for integer string conversion: value has {} digits; use \
                 sys.set_int_max_str_digits() to increase the limit - Consider hexadecimal for huge integer literals \
                 to avoid decimal conversion limits.",
                digits.len()
            );
            return self.fail(Position { column: -1, end_column: -1, ..token.at }, message);
        }
        let value = BigInt::parse_bytes(digits.as_bytes(), radix).ok_or(Stop::NoMatch)?;
        Ok(self.constant(token.at, Constant::from_big(value)))
    }

    /// Appends the value of a string token, and tells whether it is a bytes literal.
    pub(super) fn string_value(&mut self, token: Token, value: &mut Vec<u8>) -> Parsed<bool> {
        let text = self.text(token).as_bytes();
        let (prefix, quoted) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let has = |letter| prefix.iter().any(|byte| byte | 32 == letter);
        let quotes = if quoted.len() >= 6 && quoted[1] == quoted[0] { 3 } else { 1 };
        let content = &quoted[quotes..quoted.len() - quotes];
        if has(b'b') && !content.is_ascii() {
            return self.fail(token.at, "bytes can only contain ASCII literal characters");
        }
        if has(b'r') {
            value.extend_from_slice(content);
        } else {
            self.unescape(token, prefix.len() + quotes, content, has(b'b'), value)?;
        }
        Ok(has(b'b'))
    }

    /// `content` starts `skip` bytes into `token`.
    pub(super) fn unescape(
        &mut self,
        token: Token,
        skip: usize,
        content: &[u8],
        bytes: bool,
        value: &mut Vec<u8>,
    ) -> Parsed<()> {
        let mut next = 0;
        while let Some(distance) = memchr::memchr(b'\\', &content[next..]) {
            let start = next + distance;
            value.extend_from_slice(&content[next..start]);
            let Some(&letter) = content.get(start + 1) else {
                next = start;
                break;
            };
            next = start + 2;
            let point = match letter {
                b'\n' => continue,
                b'0'..=b'7' => {
                    let (point, count) = leading_digits(&content[start + 1..], 8, 3);
                    next = start + 1 + count;
                    if point > 0o377 {
                        self.warn_escape(token, skip + start, format!("invalid octal escape sequence '\\{point:o}'"));
                    }
                    Ok(point)
                }
                b'x' | b'u' | b'U' if letter == b'x' || !bytes => {
                    let (size, complaint) = match letter {
                        b'x' => (2, "truncated \\xXX escape"),
                        b'u' => (4, "truncated \\uXXXX escape"),
                        _ => (8, "truncated \\UXXXXXXXX escape"),
                    };
                    let (point, count) = leading_digits(&content[next..], 16, size);
                    next += count;
                    match point {
                        _ if count < size => Err(complaint),
                        0x11_0000.. => Err("illegal Unicode character"),
                        _ => Ok(point),
                    }
                }
                b'N' if !bytes => self.named_character(content, &mut next),
                _ => Ok(simple_escape(letter)
                    .unwrap_or_else(|| {
                        next -= 1;
                        if letter.is_ascii() && !(token.kind == Kind::FStringMiddle && b"{}".contains(&letter)) {
                            self.warn_escape(
                                token,
                                skip + start,
                                format!("invalid escape sequence '\\{}'", letter as char),
                            );
                        }
                        b'\\'
                    })
                    .into()),
            };
            match point {
                Ok(point) if bytes => value.push(point as u8),
                Ok(point) => push_code_point(value, point),
                Err(_) if bytes => {
                    return self.fail_at_furthest(format!("(value error) invalid \\x escape at position {start}"));
                }
                Err(reason) => {
                    let place = format!("position {start}-{}", next - 1);
                    return self.fail_at_furthest(format!(
                        "(unicode error) 'unicodeescape' codec can't decode bytes in {place}: {reason}"
                    ));
                }
            }
        }
        value.extend_from_slice(&content[next..]);
        Ok(())
    }

    fn named_character(&self, content: &[u8], next: &mut usize) -> Result<u32, &'static str> {
        const MALFORMED: &str = "malformed \\N character escape";
        let rest = content[*next..].strip_prefix(b"{").ok_or(MALFORMED)?;
        let length = memchr::memchr(b'}', rest);
        *next += 1 + length.unwrap_or(rest.len());
        let name = &rest[..length.filter(|&length| length > 0).ok_or(MALFORMED)?];
        *next += 1;
        let character = str::from_utf8(name).ok().and_then(self.options.character_named);
        character.map(u32::from).ok_or("unknown Unicode character name")
    }

    /// Warns of the first bad escape in a token, which is `offset` bytes into it.
    fn warn_escape(&mut self, token: Token, offset: usize, message: String) {
        if self.diagnosing || !self.warned.insert(token.start) {
            return;
        }
        let before = &self.text(token).as_bytes()[..offset];
        let line = token.at.line + memchr::memchr_iter(b'\n', before).count() as i32;
        let column = memchr::memrchr(b'\n', before)
            .map_or(token.at.column + offset as i32, |newline| (offset - newline - 1) as i32);
        self.context.warn(self.error_over(Position { line, end_line: line, column, end_column: column + 1 }, message));
    }
}
