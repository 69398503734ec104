//! A recursive-descent parser. This file has its state, its ways of consuming tokens, and the choice of error.
//!
//! A rule that does not match returns `Stop::NoMatch`, and whoever tries alternatives rewinds. When the whole parse
//! fails it is run again with `diagnosing` set, and rules then also look for common mistakes, as CPython's do. If none
//! is found, the error is "invalid syntax" at the furthest token that the first run looked at.

mod arguments;
mod atoms;
mod compound;
mod expressions;
mod literals;
mod mistakes;
mod parameters;
mod patterns;
mod statements;
mod strings;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use super::ast::*;
use super::lexer::{Kind, LexError, Lexer, Severity, State, Token};
use super::{Context, Error, ErrorKind, Flags, Mode, Options, Result};
use crate::bytecode::Position;

/// Why a rule gave no node. For `Failed`, the parser holds the error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    NoMatch,
    Failed,
}

type Parsed<T> = core::result::Result<T, Stop>;
type ParsedExpr<'a> = Parsed<&'a Expr<'a>>;
type Rule<'a, T> = fn(&mut Parser<'a>) -> Parsed<T>;
type List<T> = SmallVec<T, 8>;

/// How deeply rules may nest, in steps that cost CPython's parser one level of its own.
const MAX_DEPTH: u32 = 6000;

struct Parser<'a> {
    context: &'a Context,
    source: &'a str,
    options: Options<'a>,
    /// Ends with `End` or `Error`.
    tokens: Vec<Token>,
    next: usize,
    furthest: usize,
    depth: u32,
    diagnosing: bool,
    ignores_rest: bool,
    /// The last opening bracket that began no expression, and whether that was while diagnosing.
    unmatched_bracket: Option<(usize, bool)>,
    /// While diagnosing, the same text is parsed many times over. This keeps that linear.
    memo: HashMap<(usize, u8), (ParsedExpr<'a>, usize)>,
    /// The strings that have had their warning.
    warned: HashSet<u32>,
    type_ignores: Vec<&'a TypeIgnore<'a>>,
    error: Option<Box<Error>>,
}

/// Parses text whose lines end in `\n`.
pub fn parse<'a>(context: &'a Context, source: &'a str, options: &Options<'a>) -> Result<&'a Mod<'a>> {
    let mut state = State::default();
    state.type_comments = options.flags.contains(Flags::TYPE_COMMENTS);
    state.contextual_async = options.feature_version < 7;
    let mut lexer = Lexer::new(source, state);
    let mut parser = Parser {
        context,
        source,
        options: *options,
        tokens: Vec::with_capacity(source.len() / 8 + 4),
        next: 0,
        furthest: 0,
        depth: 0,
        diagnosing: false,
        ignores_rest: false,
        unmatched_bracket: None,
        memo: HashMap::new(),
        warned: HashSet::new(),
        type_ignores: Vec::new(),
        error: None,
    };
    let (first_at_end, lex_error) = parser.tokenize(&mut lexer);
    lexer.state.warnings.drain(..).for_each(|warning| context.warn(warning));
    parser.start().map_err(|stop| parser.explain(stop, first_at_end, lex_error, &lexer))
}

impl<'a> Parser<'a> {
    /// Gives the index of the first token that needed a look at the end of the source, and the error that ended it.
    fn tokenize(&mut self, lexer: &mut Lexer) -> (usize, Option<LexError>) {
        let (mut first_at_end, mut owes_newline) = (usize::MAX, false);
        loop {
            let mut token = match lexer.next_token() {
                Ok(token) => token,
                Err(error) => {
                    first_at_end = first_at_end.min(if error.incomplete { self.tokens.len() } else { usize::MAX });
                    self.tokens.push(Token { kind: Kind::Error, level: 0, start: 0, end: 0, at: error.error.at });
                    return (first_at_end, Some(error));
                }
            };
            if lexer.state.reached_end {
                first_at_end = first_at_end.min(self.tokens.len());
            }
            match token.kind {
                Kind::TypeIgnore => {
                    let kind = TypeIgnoreKind::TypeIgnore { lineno: token.at.line, tag: Remark(self.text(token)) };
                    self.type_ignores.push(TypeIgnore::new(self.context, Position::NONE, kind));
                    continue;
                }
                Kind::End if owes_newline => {
                    (token.kind, owes_newline) = (Kind::Newline, false);
                    if !self.options.flags.contains(Flags::DONT_IMPLY_DEDENT) {
                        lexer.state.imply_dedents();
                    }
                }
                Kind::End => {
                    self.tokens.push(token);
                    return (first_at_end, None);
                }
                _ => owes_newline = self.options.mode == Mode::Single,
            }
            self.tokens.push(token);
        }
    }

    fn explain(&mut self, stop: Stop, first_at_end: usize, lex_error: Option<LexError>, lexer: &Lexer) -> Box<Error> {
        if let Some(error) = self.error.take_if(|error| !error.is_syntax()) {
            return error;
        }
        let last = self.tokens[self.furthest];
        if self.options.flags.contains(Flags::ALLOW_INCOMPLETE_INPUT) && self.furthest >= first_at_end {
            return self.error_at_token(last, ErrorKind::Syntax, "incomplete input".into());
        }
        if stop == Stop::NoMatch && last.kind != Kind::Error {
            (self.next, self.depth, self.diagnosing) = (0, 0, true);
            let _ = self.start();
        }
        let reached = self.tokens[self.furthest];
        let layout = self.error.is_none() && matches!(last.kind, Kind::Indent | Kind::Dedent);
        let error = match self.error.take() {
            Some(error) => error,
            None if layout => {
                let message = if last.kind == Kind::Indent { "unexpected indent" } else { "unexpected unindent" };
                self.error_at_token(reached, ErrorKind::Indentation, message.into())
            }
            None => self.error_over(last.at, "invalid syntax".into()),
        };
        match lex_error {
            Some(later) if reached.kind == Kind::Error => later.error,
            _ if layout || self.ignores_rest || lexer.state.in_fstring() || !error.is_syntax() => error,
            Some(later) if later.severity == Severity::Token => later.error,
            Some(_) if lexer.state.open_bracket_line().is_some_and(|line| line < reached.at.line) => {
                lexer.unclosed_bracket().unwrap_or(error)
            }
            _ => error,
        }
    }

    fn start(&mut self) -> Parsed<&'a Mod<'a>> {
        let kind = match self.options.mode {
            Mode::Exec => {
                let body = self.statements(Kind::End)?;
                ModKind::Module { body, type_ignores: self.context.slice(&self.type_ignores) }
            }
            Mode::Single => ModKind::Interactive { body: self.interactive_statement()? },
            Mode::Eval => {
                let body = self.tuple_or_single(Self::expression)?;
                self.end_of_expression()?;
                ModKind::Expression { body }
            }
            Mode::FuncType => self.function_type()?,
        };
        Ok(Mod::new(self.context, Position::NONE, kind))
    }

    fn end_of_expression(&mut self) -> Parsed<()> {
        while self.eat(Kind::Newline) {}
        self.expect(Kind::End).map(drop)
    }

    fn function_type(&mut self) -> Parsed<ModKind<'a>> {
        self.expect(Kind::LeftParen)?;
        let (mut types, mut rank) = (List::new(), 0);
        while !self.at(Kind::RightParen) {
            if !types.is_empty() {
                self.expect(Kind::Comma)?;
            }
            let this = if self.eat(Kind::Star) { 1 } else { 2 * u8::from(self.eat(Kind::DoubleStar)) };
            if rank > 0 && this <= rank {
                return Err(Stop::NoMatch);
            }
            rank = this;
            types.push(self.expression()?);
        }
        self.advance();
        self.expect(Kind::Arrow)?;
        let returns = self.expression()?;
        self.end_of_expression()?;
        Ok(ModKind::FunctionType { argtypes: self.context.slice(&types), returns })
    }

    #[inline]
    fn token_ahead(&mut self, ahead: usize) -> &Token {
        let index = (self.next + ahead).min(self.tokens.len() - 1);
        self.furthest = self.furthest.max(index);
        &self.tokens[index]
    }

    #[inline]
    fn peek(&mut self) -> Kind {
        self.token_ahead(0).kind
    }

    fn peek_second(&mut self) -> Kind {
        self.token_ahead(1).kind
    }

    #[inline]
    fn at(&mut self, kind: Kind) -> bool {
        self.peek() == kind
    }

    fn at_word(&mut self, word: &str) -> bool {
        let token = *self.token_ahead(0);
        token.kind == Kind::Name && self.text(token) == word
    }

    fn advance(&mut self) -> Token {
        let token = *self.token_ahead(0);
        self.next += 1;
        token
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, kind: Kind) -> Parsed<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(Stop::NoMatch) }
    }

    /// Like `expect`, where nothing else could be meant.
    fn demand(&mut self, kind: Kind, symbol: &str) -> Parsed<()> {
        if self.eat(kind) {
            return Ok(());
        }
        let at = self.here();
        self.fail(at, format!("expected '{symbol}'"))
    }

    fn text(&self, token: Token) -> &'a str {
        &self.source[token.start as usize..token.end as usize]
    }

    fn name(&mut self) -> Parsed<Name<'a>> {
        let token = self.expect(Kind::Name)?;
        let text = self.text(token);
        Ok(if text.is_ascii() { text } else { self.context.text(&text.nfkc().collect::<String>()) })
    }

    /// The position of the next token.
    fn here(&mut self) -> Position {
        self.token_ahead(0).at
    }

    /// The range from `start` to the last token consumed that has text.
    fn since(&self, start: Position) -> Position {
        let has_text = |token: &&Token| !matches!(token.kind, Kind::Newline | Kind::Indent | Kind::Dedent | Kind::End);
        let consumed = &self.tokens[..self.next.min(self.tokens.len())];
        consumed.iter().rev().find(has_text).map_or(start, |last| start.to(last.at))
    }

    fn node(&self, start: Position, kind: ExprKind<'a>) -> &'a Expr<'a> {
        Expr::new(self.context, self.since(start), kind)
    }

    /// Rewinds if the rule does not match.
    #[inline]
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.next;
        match rule(self) {
            Ok(node) => Ok(Some(node)),
            Err(Stop::Failed) => Err(Stop::Failed),
            Err(Stop::NoMatch) => {
                self.next = start;
                Ok(None)
            }
        }
    }

    /// What follows `kind`, if both are there.
    fn after<T>(&mut self, kind: Kind, rule: Rule<'a, T>) -> Parsed<Option<T>> {
        self.attempt(|parser| parser.expect(kind).and_then(|_| rule(parser)))
    }

    /// Runs a rule that looks for a mistake, only while diagnosing, and always rewinds.
    #[inline]
    fn diagnose(&mut self, rule: Rule<'a, ()>) -> Parsed<()> {
        if !self.diagnosing {
            return Ok(());
        }
        self.diagnose_from(self.next, rule)
    }

    fn diagnose_from(&mut self, start: usize, rule: Rule<'a, ()>) -> Parsed<()> {
        let resume = core::mem::replace(&mut self.next, start);
        let outcome = if self.diagnosing { self.attempt(rule).map(drop) } else { Ok(()) };
        self.next = resume;
        outcome
    }

    /// One or more items with commas between them. A comma that no item follows is left.
    fn separated<T: Copy>(&mut self, rule: Rule<'a, T>) -> Parsed<&'a [T]> {
        let first = rule(self)?;
        self.rest_of_list(first, rule)
    }

    fn rest_of_list<T: Copy>(&mut self, first: T, rule: Rule<'a, T>) -> Parsed<&'a [T]> {
        let mut items = List::new();
        items.push(first);
        while let Some(item) = self.after(Kind::Comma, rule)? {
            items.push(item);
        }
        Ok(self.context.slice(&items))
    }

    /// Runs a rule that can recur.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH || self.context.stack_is_low() {
            return self
                .stop(Error::new(ErrorKind::Memory, "Parser stack overflowed - Python source too complex to parse"));
        }
        self.depth += 1;
        let outcome = rule(self);
        self.depth -= 1;
        outcome
    }

    /// Fails unless the source may use what Python 3.`version` introduced.
    fn require_version(&mut self, version: i32, subject: &str) -> Parsed<()> {
        if self.options.feature_version >= version {
            return Ok(());
        }
        self.fail_at_furthest(format!("{subject} only supported in Python 3.{version} and greater"))
    }

    fn stop<T>(&mut self, error: Box<Error>) -> Parsed<T> {
        self.error = Some(error);
        Err(Stop::Failed)
    }

    /// An error over a range, with its columns turned from bytes into characters.
    fn error_over(&self, at: Position, message: String) -> Box<Error> {
        let mut error = Error::syntax(at, message);
        let line = self.source.split_inclusive('\n').nth((at.line - 1).max(0) as usize).unwrap_or("");
        let is_current = self.options.script || at.line >= self.tokens[self.furthest].at.end_line;
        let line = if is_current { line } else { line.trim_end_matches('\n') };
        let characters = |column: i32| {
            let bytes = (column.max(0) as usize).min(line.len() + 1);
            (line.char_indices().take_while(|&(index, _)| index < bytes).count() + usize::from(bytes > line.len()))
                as i32
        };
        (error.at.column, error.at.end_column) = (characters(error.at.column), characters(error.at.end_column));
        error.text = Some(line.into());
        error
    }

    fn error_at_token(&self, token: Token, kind: ErrorKind, message: String) -> Box<Error> {
        let mut at = token.at;
        if at.column < 0 {
            let before = &self.source.as_bytes()[..token.start as usize];
            let before_newline = if before.len() == self.source.len() { before.strip_suffix(b"\n") } else { None };
            let line_start = memchr::memrchr(b'\n', before_newline.unwrap_or(before)).map_or(0, |newline| newline + 1);
            at.column = (before.len() - line_start) as i32 - 1;
        }
        let mut error = self.error_over(at, message);
        error.kind = kind;
        if token.at.end_column < 0 {
            error.at.end_column = -1;
        }
        error
    }

    fn fail<T>(&mut self, at: Position, message: impl Into<String>) -> Parsed<T> {
        self.stop(self.error_over(at, message.into()))
    }

    /// Fails over the range from `start` to where the parser has looked.
    fn fail_from<T>(&mut self, start: Position, message: impl Into<String>) -> Parsed<T> {
        let last = self.tokens[self.furthest].at;
        self.fail(start.to(Position { end_column: last.end_column - 1, ..last }), message)
    }

    fn fail_at_furthest<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        self.stop(self.error_at_token(self.tokens[self.furthest], ErrorKind::Syntax, message.into()))
    }

    fn fail_at_next<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        let token = *self.token_ahead(0);
        self.stop(self.error_at_token(token, ErrorKind::Syntax, message.into()))
    }

    fn type_comment(&mut self) -> Option<Remark<'a>> {
        self.expect(Kind::TypeComment).ok().map(|token| Remark(self.text(token)))
    }
}
