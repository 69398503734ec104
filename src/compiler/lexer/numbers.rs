//! Finds the end of a numeric literal.

use alloc::format;

use super::token::continues_name;
use super::{Kind, Lexed, Lexer};

impl Lexer<'_> {
    pub(super) fn number(&mut self) -> Lexed {
        let (radix, noun) = match (self.peek(0), self.peek(1) | 32) {
            (b'0', b'x') => (16, "hexadecimal"),
            (b'0', b'o') => (8, "octal"),
            (b'0', b'b') => (2, "binary"),
            _ => return self.decimal(),
        };
        self.state.position += 2 + usize::from(self.peek(2) == b'_');
        self.digits(radix, noun)?;
        self.end_number(noun)
    }

    /// One or more digits, with single underscores between them.
    fn digits(&mut self, radix: u32, noun: &str) -> Lexed<()> {
        loop {
            let start = self.state.position;
            self.skip_while(|byte| (byte as char).is_digit(radix));
            let next = self.peek(0);
            if next.is_ascii_digit() {
                self.state.position += 1;
                return self.fail(format!("invalid digit '{}' in {noun} literal", next as char));
            }
            if self.state.position == start {
                return self.fail(format!("invalid {noun} literal"));
            }
            if next != b'_' {
                return Ok(());
            }
            self.state.position += 1;
        }
    }

    fn decimal(&mut self) -> Lexed {
        if self.peek(0) != b'.' {
            self.digits(10, "decimal")?;
        }
        let whole = &self.source[self.start..self.state.position];
        let zeros = whole.iter().take_while(|byte| matches!(byte, b'0' | b'_')).count();
        if (1..whole.len()).contains(&zeros)
            && !matches!(self.peek(0), b'.' | b'e' | b'E' | b'j' | b'J')
            && !self.state.keep_trivia
        {
            let message =
                "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers";
            let mut failure = self.error_before(self.start + 1, message);
            failure.error.at.end_column += zeros as i32;
            return Err(failure);
        }
        if self.peek(0) == b'.' {
            self.state.position += 1;
            if self.peek(0).is_ascii_digit() {
                self.digits(10, "decimal")?;
            }
        }
        if self.peek(0) | 32 == b'e' && matches!(self.peek(1), b'+' | b'-' | b'0'..=b'9') {
            self.state.position += 1 + usize::from(!self.peek(1).is_ascii_digit());
            self.digits(10, "decimal")?;
        }
        if self.peek(0) | 32 == b'j' {
            self.state.position += 1;
            return self.end_number("imaginary");
        }
        self.end_number("decimal")
    }

    /// A letter may follow a number only as the start of certain keywords, and then with a warning.
    fn end_number(&mut self, noun: &str) -> Lexed {
        let next = self.peek(0);
        if !self.at_end() && next.is_ascii() && continues_name(next) && !self.state.keep_trivia {
            let failure = self.error_before(self.state.position, format!("invalid {noun} literal"));
            let word = self.source[self.state.position..].split(|&byte| !continues_name(byte)).next();
            match word {
                Some(b"and" | b"else" | b"for" | b"or" | b"not" | [b'i', b'f' | b'n' | b's', ..]) => {
                    self.state.warnings.push(failure.error);
                }
                _ => return Err(failure),
            }
        }
        Ok(self.token(Kind::Number))
    }
}
