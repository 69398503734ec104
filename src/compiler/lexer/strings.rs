//! Finds the end of a string literal, and splits an f-string into text and replacement fields as PEP 701 says.

use alloc::format;

use super::{Kind, LexError, Lexed, Lexer, Severity, Token};

const MAX_FSTRINGS: usize = 150;
const MAX_FIELDS: u32 = 3;

/// An f-string that is open.
#[derive(Clone, Copy)]
pub(super) struct FString {
    quote: u8,
    quotes: usize,
    raw: bool,
    start: usize,
    line: i32,
    line_start: usize,
    /// Brackets of any kind that have been opened inside it.
    pub(super) brackets: u32,
    /// Replacement fields that are open: more than one inside a format spec.
    fields: u32,
    in_text: bool,
    in_format_spec: bool,
}

impl FString {
    pub(super) fn in_text(&self) -> bool {
        self.in_text
    }

    /// Whether the innermost open bracket is a replacement field's own.
    pub(super) fn at_field_level(&self) -> bool {
        self.fields > 0 && self.brackets == self.fields
    }

    /// Called at a colon, and tells whether it begins a format spec.
    pub(super) fn begin_format_spec(&mut self) -> bool {
        let begins = self.at_field_level();
        if begins {
            (self.in_text, self.in_format_spec) = (true, true);
        }
        begins
    }

    /// Tells whether there was a bracket to close.
    pub(super) fn close_bracket(&mut self, symbol: u8) -> bool {
        if symbol == b'}' && self.at_field_level() {
            self.fields -= 1;
            (self.in_text, self.in_format_spec) = (true, false);
        }
        self.brackets.checked_sub(1).map(|brackets| self.brackets = brackets).is_some()
    }
}

impl Lexer<'_> {
    /// Steps over the opening quotes, and gives the quote and how many there are.
    fn opening_quotes(&mut self) -> (u8, usize) {
        let quote = self.peek(0);
        let quotes = if self.peek(1) == quote && self.peek(2) == quote { 3 } else { 1 };
        self.state.position += quotes;
        (quote, quotes)
    }

    fn at_quotes(&self, quote: u8, quotes: usize) -> bool {
        (0..quotes).all(|ahead| self.peek(ahead) == quote)
    }

    fn step(&mut self) {
        let byte = self.peek(0);
        self.state.position += usize::from(self.state.position < self.source.len());
        if byte == b'\n' {
            self.begin_line();
        }
    }

    /// Steps over a backslash and the character that it escapes.
    fn escape(&mut self) {
        self.state.position += 1 + usize::from(self.peek(1) == b'\r');
        self.step();
    }

    fn unterminated(&mut self, noun: &str, quotes: usize, line: i32, line_start: usize, start: usize) -> LexError {
        let triple = if quotes == 3 { "triple-quoted " } else { "" };
        let message = format!("unterminated {triple}{noun} literal (detected at line {})", self.line());
        let error = self.report(line, line_start, start + 1, message);
        LexError { error, severity: Severity::Token, incomplete: self.at_end() }
    }

    pub(super) fn string(&mut self) -> Lexed {
        let line_start = self.state.line_start;
        let (quote, quotes) = self.opening_quotes();
        loop {
            let rest = &self.source[self.state.position..];
            self.state.position += memchr::memchr3(quote, b'\\', b'\n', rest).unwrap_or(rest.len());
            if self.at_quotes(quote, quotes) {
                self.state.position += quotes;
                return Ok(self.token(Kind::String));
            }
            if self.at_end() || (quotes == 1 && self.peek(0) == b'\n') {
                self.state.open_quotes = (quotes == 3).then_some(quote);
                let mut failure = self.unterminated("string", quotes, self.start_line, line_start, self.start);
                if self.state.fstrings.last().is_some_and(|outer| outer.quote == quote && outer.quotes == quotes) {
                    (failure.error.message, failure.incomplete) = ("f-string: expecting '}'".into(), false);
                }
                return Err(failure);
            }
            if self.peek(0) == b'\\' { self.escape() } else { self.step() }
        }
    }

    pub(super) fn fstring_start(&mut self) -> Lexed {
        let raw = self.state.position - self.start == 2;
        let (quote, quotes) = self.opening_quotes();
        if self.state.fstrings.len() + 1 >= MAX_FSTRINGS {
            return self.fail("too many nested f-strings");
        }
        self.state.fstrings.push(FString {
            quote,
            quotes,
            raw,
            start: self.start,
            line: self.line(),
            line_start: self.state.line_start,
            brackets: 0,
            fields: 0,
            in_text: true,
            in_format_spec: false,
        });
        Ok(self.token(Kind::FStringStart))
    }

    fn leave_text(&mut self, opens_field: bool) -> Lexed<()> {
        let Some(fstring) = self.state.fstrings.last_mut() else { return Ok(()) };
        (fstring.in_text, fstring.in_format_spec) = (false, false);
        fstring.fields += u32::from(opens_field);
        if fstring.fields > MAX_FIELDS { self.fail("f-string: expressions nested too deeply") } else { Ok(()) }
    }

    /// The next piece of text, or the closing quotes, or `None` where a replacement field begins.
    pub(super) fn fstring_text(&mut self) -> Lexed<Option<Token>> {
        let Some(&fstring) = self.state.fstrings.last() else { return Ok(None) };
        self.mark_start();
        if self.peek(0) == b'{' && self.peek(1) != b'{' {
            return self.leave_text(true).map(|()| None);
        }
        if self.at_quotes(fstring.quote, fstring.quotes) {
            self.state.position += fstring.quotes;
            self.state.fstrings.pop();
            return Ok(Some(self.token(Kind::FStringEnd)));
        }
        let mut in_character_name = false;
        while !self.at_quotes(fstring.quote, fstring.quotes) {
            let (byte, next) = (self.peek(0), self.peek(1));
            let line_ends = byte == b'\n' && fstring.quotes == 1;
            if self.at_end() || (line_ends && !fstring.in_format_spec) {
                return Err(self.unterminated(
                    "f-string",
                    fstring.quotes,
                    fstring.line,
                    fstring.line_start,
                    fstring.start,
                ));
            }
            match byte {
                b'}' if in_character_name => {
                    self.state.position += 1;
                    break;
                }
                b'{' | b'}' if next == byte && !fstring.in_format_spec && (byte == b'{' || fstring.fields == 0) => {
                    self.state.position += 2;
                    let token = self.token(Kind::FStringMiddle);
                    return Ok(Some(Token { end: token.end - 1, ..token }));
                }
                _ if line_ends || byte == b'{' || byte == b'}' => {
                    self.leave_text(byte == b'{')?;
                    break;
                }
                b'\\' if next == b'{' || next == b'}' => {
                    self.state.position += 1;
                    if !fstring.raw {
                        let message = format!("invalid escape sequence '\\{}'", next as char);
                        let warning = self.error_before(self.state.position + 1, message).error;
                        self.state.warnings.push(warning);
                    }
                }
                b'\\' if !fstring.raw && next == b'N' && self.peek(2) == b'{' => {
                    self.state.position += 3;
                    in_character_name = true;
                }
                b'\\' => self.escape(),
                _ => self.step(),
            }
        }
        Ok(Some(self.token(Kind::FStringMiddle)))
    }
}
