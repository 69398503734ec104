//! Turns source text into tokens: indentation, names, operators and brackets. Literals are in the sibling files.

mod numbers;
mod strings;
mod token;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use strings::FString;
use token::{CLASSES, Class, continues_name};
pub use token::{Kind, Token};

use super::source::{is_printable, line_from};
use super::{Error, ErrorKind, Warning};
use crate::bytecode::Position;

const MAX_INDENTS: usize = 100;
const MAX_BRACKETS: usize = 200;

/// How a lexical error ranks against an earlier error of the parser's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// A malformed token, which is the likelier cause.
    Token,
    /// Bad indentation or line joining, or the end of the source, which matter only if the parser gets that far.
    Layout,
}

pub struct LexError {
    pub error: Box<Error>,
    pub severity: Severity,
    /// More input could make the source valid.
    pub incomplete: bool,
}

type Lexed<T = Token> = Result<T, LexError>;

#[derive(Clone, Copy)]
struct Bracket {
    symbol: u8,
    line: i32,
    line_start: usize,
    offset: usize,
}

/// The lexer's place. It holds no reference to the source, so that the source can grow between tokens.
#[derive(Clone, Default)]
pub struct State {
    /// Report comments and blank lines, and be lenient, as the `tokenize` module is.
    pub keep_trivia: bool,
    pub type_comments: bool,
    /// `async` and `await` are ordinary names outside `async def`, as before Python 3.7.
    pub contextual_async: bool,
    pub warnings: Vec<Warning>,
    /// Whether the lexer has looked past the last byte.
    pub reached_end: bool,
    /// The quote of a triple-quoted string that the source ended inside.
    pub open_quotes: Option<u8>,
    position: usize,
    /// Lines before the current one.
    lines: i32,
    line_start: usize,
    mid_line: bool,
    blank_line: bool,
    /// The width of each open block's indentation, with tabs as eight columns and as one.
    indents: Vec<(u32, u32)>,
    /// Indents (positive) or dedents (negative) that are yet to be reported.
    pending: i32,
    brackets: Vec<Bracket>,
    fstrings: Vec<FString>,
    /// The depth of indentation of the `async def` that the lexer is in.
    async_def: Option<usize>,
}

impl State {
    pub fn in_fstring(&self) -> bool {
        !self.fstrings.is_empty()
    }

    /// The line of the innermost open bracket.
    pub fn open_bracket_line(&self) -> Option<i32> {
        self.brackets.last().map(|bracket| bracket.line)
    }

    /// Closes every open block, as the end of an interactive statement does.
    pub fn imply_dedents(&mut self) {
        self.pending = -(self.indents.len() as i32);
        self.indents.clear();
    }
}

pub struct Lexer<'s> {
    source: &'s [u8],
    pub state: State,
    start: usize,
    start_line: i32,
    start_column: i32,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str, state: State) -> Lexer<'s> {
        Lexer { source: source.as_bytes(), state, start: 0, start_line: 0, start_column: 0 }
    }

    /// Called when the source may have grown by whole lines.
    pub fn resume(&mut self) {
        self.state.reached_end = false;
        if self.state.position > self.state.line_start && self.source[self.state.position - 1] == b'\n' {
            self.begin_line();
        }
    }

    /// The byte `ahead` bytes on, or 0 past the end.
    #[inline]
    fn peek(&self, ahead: usize) -> u8 {
        self.source.get(self.state.position + ahead).copied().unwrap_or(0)
    }

    fn at_end(&mut self) -> bool {
        let at_end = self.state.position >= self.source.len();
        self.state.reached_end |= at_end;
        at_end
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = &self.source[self.state.position..];
        self.state.position += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    /// Called just past a newline. The end of the source counts as part of its last line.
    fn begin_line(&mut self) {
        if self.state.position < self.source.len() {
            self.state.lines += 1;
            self.state.line_start = self.state.position;
        }
    }

    fn line(&self) -> i32 {
        self.state.lines + i32::from(!self.source.is_empty())
    }

    fn column(&self) -> i32 {
        (self.state.position - self.state.line_start) as i32
    }

    fn mark_start(&mut self) {
        (self.start, self.start_line, self.start_column) = (self.state.position, self.line(), self.column());
    }

    fn token(&self, kind: Kind) -> Token {
        let at = Position {
            line: self.start_line,
            end_line: self.line(),
            column: self.start_column,
            end_column: self.column(),
        };
        Token {
            kind,
            level: self.state.brackets.len() as u8,
            start: self.start as u32,
            end: self.state.position as u32,
            at,
        }
    }

    fn textless(&mut self, kind: Kind) -> Token {
        self.mark_start();
        let token = self.token(kind);
        Token { at: Position { column: -1, end_column: -1, ..token.at }, ..token }
    }

    /// An error whose caret is under the last character before `offset`, on the line that starts at `line_start`.
    fn report(&self, line: i32, line_start: usize, offset: usize, message: String) -> Box<Error> {
        let before = &self.source[line_start..offset.clamp(line_start, self.source.len())];
        let column = before.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as i32;
        let text = line_from(self.source, line_start);
        let at = Position { line, end_line: line, column, end_column: column };
        Box::new(Error { kind: ErrorKind::Syntax, message, at, text: Some(text.trim_end_matches('\n').into()) })
    }

    fn error_before(&self, offset: usize, message: impl Into<String>) -> LexError {
        let error = self.report(self.line(), self.state.line_start, offset, message.into());
        LexError { error, severity: Severity::Token, incomplete: false }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Lexed<T> {
        Err(self.error_before(self.state.position, message))
    }

    fn layout_error(&self, kind: ErrorKind, offset: usize, end_column: i32, message: &str) -> LexError {
        let mut error = self.error_before(offset, message).error;
        (error.kind, error.at.end_column) = (kind, end_column);
        error.text = Some(line_from(self.source, self.state.line_start));
        LexError { error, severity: Severity::Layout, incomplete: false }
    }

    /// The error for the innermost bracket that is still open.
    pub fn unclosed_bracket(&self) -> Option<Box<Error>> {
        let bracket = self.state.brackets.last()?;
        let message = format!("'{}' was never closed", bracket.symbol as char);
        let mut error = self.report(bracket.line, bracket.line_start, bracket.offset + 1, message);
        error.at.end_column = 0;
        if bracket.line == self.line() {
            error.text = Some(line_from(self.source, bracket.line_start));
        }
        Some(error)
    }

    fn unexpected_end(&self) -> LexError {
        let plain =
            || self.layout_error(ErrorKind::Syntax, self.state.position, -1, "unexpected EOF while parsing").error;
        LexError { error: self.unclosed_bracket().unwrap_or_else(plain), severity: Severity::Layout, incomplete: true }
    }

    /// Steps over a backslash and the newline that must follow it.
    fn join_lines(&mut self) -> Lexed<()> {
        self.state.position += 1 + usize::from(self.peek(1) == b'\r');
        if self.peek(0) != b'\n' {
            let message = "unexpected character after line continuation character";
            let mut error = self.layout_error(ErrorKind::Syntax, self.state.position + 1, 0, message);
            error.incomplete = self.at_end();
            return Err(error);
        }
        self.state.position += 1;
        self.begin_line();
        if self.at_end() { Err(self.unexpected_end()) } else { Ok(()) }
    }

    fn indentation(&mut self) -> Lexed<()> {
        let (mut wide, mut narrow, mut before_join) = (0u32, 0u32, 0);
        loop {
            match self.peek(0) {
                b' ' => (wide, narrow) = (wide + 1, narrow + 1),
                b'\t' => (wide, narrow) = ((wide / 8 + 1) * 8, narrow + 1),
                0x0C => (wide, narrow) = (0, 0),
                b'\\' => {
                    before_join = if before_join == 0 { wide } else { before_join };
                    self.join_lines()?;
                    continue;
                }
                _ => break,
            }
            self.state.position += 1;
        }
        self.at_end();
        self.state.blank_line = matches!(self.peek(0), b'#' | b'\n' | b'\r');
        if self.state.blank_line || !self.state.brackets.is_empty() {
            return Ok(());
        }
        if before_join != 0 {
            (wide, narrow) = (before_join, before_join);
        }
        let line_end = self.state.line_start + 1;
        let current = |state: &State| state.indents.last().copied().unwrap_or((0, 0));
        let consistent = if wide > current(&self.state).0 {
            if self.state.indents.len() + 1 >= MAX_INDENTS {
                return Err(self.layout_error(ErrorKind::Indentation, line_end, 0, "too many levels of indentation"));
            }
            let consistent = narrow > current(&self.state).1;
            self.state.indents.push((wide, narrow));
            self.state.pending += 1;
            consistent
        } else {
            while self.state.indents.pop_if(|indent| wide < indent.0).is_some() {
                self.state.pending -= 1;
            }
            if wide != current(&self.state).0 {
                let end = self.state.line_start + line_from(self.source, self.state.line_start).len();
                let message = "unindent does not match any outer indentation level";
                return Err(self.layout_error(ErrorKind::Indentation, end, -1, message));
            }
            self.state.async_def.take_if(|depth| *depth >= self.state.indents.len());
            narrow == current(&self.state).1
        };
        if !consistent {
            return Err(self.layout_error(
                ErrorKind::Tab,
                line_end,
                0,
                "inconsistent use of tabs and spaces in indentation",
            ));
        }
        Ok(())
    }

    pub fn next_token(&mut self) -> Lexed {
        if self.state.fstrings.last().is_some_and(FString::in_text)
            && let Some(token) = self.fstring_text()?
        {
            return Ok(token);
        }
        loop {
            if !self.state.mid_line {
                self.state.mid_line = true;
                self.indentation()?;
            }
            if self.state.pending != 0 {
                let kind = if self.state.pending > 0 { Kind::Indent } else { Kind::Dedent };
                self.state.pending -= self.state.pending.signum();
                return Ok(self.textless(kind));
            }
            self.skip_while(|byte| CLASSES[byte as usize] == Class::Space);
            self.mark_start();
            if self.peek(0) == b'#'
                && let Some(token) = self.comment()
            {
                return Ok(token);
            }
            if self.at_end() {
                return if self.state.brackets.is_empty() {
                    Ok(self.textless(Kind::End))
                } else {
                    Err(self.unexpected_end())
                };
            }
            let byte = self.peek(0);
            match CLASSES[byte as usize] {
                Class::Letter => return self.word(),
                Class::Digit => return self.number(),
                Class::Dot if self.peek(1).is_ascii_digit() => return self.number(),
                Class::Quote => return self.string(),
                Class::Backslash => self.join_lines()?,
                Class::Newline if byte == b'\n' || self.peek(1) == b'\n' => {
                    self.state.position += 1 + usize::from(byte == b'\r');
                    let significant = !self.state.blank_line && self.state.brackets.is_empty();
                    let token = self.token(if significant { Kind::Newline } else { Kind::BlankLine });
                    self.state.mid_line = false;
                    self.begin_line();
                    if significant || self.state.keep_trivia {
                        return Ok(token);
                    }
                }
                Class::Open => return self.open_bracket(byte),
                Class::Close => return self.close_bracket(byte),
                Class::Newline if self.state.keep_trivia => self.state.position += 1,
                Class::Control | Class::Newline => {
                    self.state.position += 1;
                    return self.fail(format!("invalid non-printable character U+{byte:04X}"));
                }
                _ => return Ok(self.operator()),
            }
        }
    }

    fn comment(&mut self) -> Option<Token> {
        let rest = &self.source[self.start..];
        let comment = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        self.state.position += comment.len();
        let typed = comment[1..].trim_ascii_start().strip_prefix(b"type:").filter(|_| self.state.type_comments);
        let Some(text) = typed.map(<[u8]>::trim_ascii_start) else {
            return self.state.keep_trivia.then(|| self.token(Kind::Comment));
        };
        let tag = text
            .strip_prefix(b"ignore")
            .filter(|tag| tag.first().is_none_or(|&byte| byte == b'_' || !continues_name(byte)));
        self.start = self.state.position - tag.unwrap_or(text).len();
        self.start_column = (self.start - self.state.line_start) as i32;
        // A type comment on a line of its own is followed by a `Newline`, which the grammar expects.
        self.state.blank_line &= tag.is_some();
        Some(self.token(if tag.is_some() { Kind::TypeIgnore } else { Kind::TypeComment }))
    }

    fn word(&mut self) -> Lexed {
        self.skip_while(continues_name);
        let word = &self.source[self.start..self.state.position];
        if matches!(self.peek(0), b'\'' | b'"') && word.len() <= 2 {
            match (word[0] | 32, word.get(1).map(|byte| byte | 32)) {
                (b'f', None | Some(b'r')) | (b'r', Some(b'f')) => return self.fstring_start(),
                (b'r' | b'b' | b'u', None) | (b'b', Some(b'r')) | (b'r', Some(b'b')) => return self.string(),
                _ => {}
            }
        }
        self.at_end();
        if !word.is_ascii() && !self.state.keep_trivia {
            self.check_identifier(&String::from_utf8_lossy(word))?;
        }
        let mut kind = Kind::of_word(word);
        if self.state.contextual_async && matches!(kind, Kind::Async | Kind::Await) && self.state.async_def.is_none() {
            let rest = self.source[self.state.position..].trim_ascii_start();
            if kind == Kind::Async && rest.split(|&byte| !continues_name(byte)).next() == Some(b"def") {
                self.state.async_def = Some(self.state.indents.len());
            } else {
                kind = Kind::Name;
            }
        }
        Ok(self.token(kind))
    }

    fn check_identifier(&self, word: &str) -> Lexed<()> {
        let allowed = |(index, character): &(usize, char)| match index {
            0 => *character == '_' || unicode_ident::is_xid_start(*character),
            _ => unicode_ident::is_xid_continue(*character),
        };
        let Some((index, character)) = word.char_indices().find(|pair| !allowed(pair)) else { return Ok(()) };
        let message = match is_printable(character) {
            true => format!("invalid character '{character}' (U+{:04X})", character as u32),
            false => format!("invalid non-printable character U+{:04X}", character as u32),
        };
        Err(self.error_before(self.start + index + 1, message))
    }

    fn operator(&mut self) -> Token {
        if self.peek(0) == b':' && self.state.fstrings.last_mut().is_some_and(FString::begin_format_spec) {
            self.state.position += 1;
            return self.token(Kind::Colon);
        }
        let rest = &self.source[self.start..];
        let longest = if matches!(CLASSES[self.peek(1) as usize], Class::Operator | Class::Dot) { 3 } else { 1 };
        let found = (1..=longest).rev().find_map(|length| Some((Kind::operator(rest.get(..length)?)?, length)));
        let (kind, length) = found.unwrap_or((Kind::OtherOperator, 1));
        self.state.position += length;
        if !matches!(kind, Kind::Ellipsis) {
            self.at_end();
        }
        self.token(kind)
    }

    fn open_bracket(&mut self, symbol: u8) -> Lexed {
        self.state.position += 1;
        if self.state.brackets.len() >= MAX_BRACKETS {
            return self.fail("too many nested parentheses");
        }
        let bracket = Bracket { symbol, line: self.line(), line_start: self.state.line_start, offset: self.start };
        self.state.brackets.push(bracket);
        if let Some(fstring) = self.state.fstrings.last_mut() {
            fstring.brackets += 1;
        }
        Ok(self.token(Kind::operator(&[symbol]).unwrap_or(Kind::OtherOperator)))
    }

    fn close_bracket(&mut self, symbol: u8) -> Lexed {
        self.state.position += 1;
        let (closing, fstring) = (symbol as char, self.state.fstrings.last());
        if symbol == b'}' && fstring.is_some_and(|fstring| fstring.brackets == 0) {
            return self.fail("f-string: single '}' is not allowed");
        }
        match self.state.brackets.pop() {
            _ if self.state.keep_trivia => {}
            None => return self.fail(format!("unmatched '{closing}'")),
            Some(open) if matches!(&[open.symbol, symbol], b"()" | b"[]" | b"{}") => {}
            Some(open) if open.symbol == b'{' && fstring.is_some_and(FString::at_field_level) => {
                return self.fail(format!("f-string: unmatched '{closing}'"));
            }
            Some(open) => {
                let place = if open.line == self.line() { String::new() } else { format!(" on line {}", open.line) };
                let opening = open.symbol as char;
                return self.fail(format!(
                    "closing parenthesis '{closing}' does not match opening parenthesis '{opening}'{place}"
                ));
            }
        }
        if self.state.fstrings.last_mut().is_some_and(|fstring| !fstring.close_bracket(symbol)) {
            return self.fail(format!("f-string: unmatched '{closing}'"));
        }
        Ok(self.token(Kind::operator(&[symbol]).unwrap_or(Kind::OtherOperator)))
    }
}
