//! Adjacent string literals, and the replacement fields of f-strings.

use alloc::format;
use alloc::vec::Vec;

use super::{Kind, Parsed, ParsedExpr, Parser, Stop};
use crate::bytecode::{Constant, Position};
use crate::compiler::ast::*;

/// The parts of a string so far. Adjacent pieces of text gather in `text`.
#[derive(Default)]
struct Parts<'a> {
    values: Vec<&'a Expr<'a>>,
    text: Vec<u8>,
    text_at: Option<Position>,
    kind: Option<Remark<'a>>,
}

impl Parts<'_> {
    fn cover(&mut self, at: Position) {
        self.text_at = Some(self.text_at.map_or(at, |start| start.to(at)));
    }
}

impl<'a> Parser<'a> {
    pub(super) fn strings(&mut self) -> ParsedExpr<'a> {
        let (start, mut parts) = (self.here(), Parts::default());
        let (mut has_bytes, mut has_text, mut formatted) = (false, false, false);
        while matches!(self.peek(), Kind::String | Kind::FStringStart) {
            let token = self.advance();
            if token.kind == Kind::FStringStart {
                (has_text, formatted) = (true, true);
                self.fstring_parts(&mut parts, self.text(token).contains(['r', 'R']))?;
                self.expect(Kind::FStringEnd)?;
                continue;
            }
            if parts.text_at.is_none() && self.text(token).starts_with('u') {
                parts.kind = Some(Remark("u"));
            }
            parts.cover(token.at);
            let is_bytes = self.string_value(token, &mut parts.text)?;
            (has_bytes, has_text) = (has_bytes || is_bytes, has_text || !is_bytes);
        }
        if has_bytes && has_text {
            return self.fail_at_furthest("cannot mix bytes and nonbytes literals");
        }
        if formatted {
            return Ok(self.joined(start, parts));
        }
        let value = if has_bytes { Constant::Bytes(parts.text.into()) } else { Constant::Str(parts.text.into()) };
        Ok(self.node(start, ExprKind::Constant { value: self.context.constant(value), kind: parts.kind }))
    }

    fn flush_text(&self, parts: &mut Parts<'a>) {
        let kind = parts.kind.take();
        if let Some(at) = parts.text_at.take().filter(|_| !parts.text.is_empty()) {
            let value = self.context.constant(Constant::Str(parts.text.drain(..).as_slice().into()));
            parts.values.push(Expr::new(self.context, at, ExprKind::Constant { value, kind }));
        }
    }

    fn joined(&self, start: Position, mut parts: Parts<'a>) -> &'a Expr<'a> {
        self.flush_text(&mut parts);
        self.node(start, ExprKind::JoinedStr { values: self.context.slice(&parts.values) })
    }

    fn fstring_parts(&mut self, parts: &mut Parts<'a>, raw: bool) -> Parsed<()> {
        loop {
            match self.peek() {
                Kind::LeftBrace => self.replacement_field(parts, raw)?,
                Kind::FStringMiddle => {
                    let (token, length) = (self.advance(), parts.text.len());
                    let content = self.text(token).as_bytes();
                    if raw {
                        parts.text.extend_from_slice(content);
                    } else {
                        self.unescape(token, 0, content, false, &mut parts.text)?;
                    }
                    if parts.text.len() > length {
                        parts.cover(token.at);
                    }
                }
                _ => return Ok(()),
            }
        }
    }

    /// Fails at the next token while diagnosing, unless it is one of `allowed`.
    fn expect_in_field(&mut self, allowed: &[Kind], wording: &str) -> Parsed<()> {
        match allowed.contains(&self.peek()) {
            true => Ok(()),
            false if self.diagnosing => self.fail_at_next(format!("f-string: expecting {wording}")),
            false => Err(Stop::NoMatch),
        }
    }

    fn replacement_field(&mut self, parts: &mut Parts<'a>, raw: bool) -> Parsed<()> {
        const ENDINGS: [Kind; 4] = [Kind::Equal, Kind::Exclamation, Kind::Colon, Kind::RightBrace];
        let (opening, start) = (self.next, self.advance().at);
        if ENDINGS.contains(&self.peek()) {
            let token = self.advance();
            return self
                .mistake(token.at, format!("f-string: valid expression required before '{}'", self.text(token)));
        }
        let Some(value) = self.attempt(Self::yield_or_star_expressions)? else {
            return self.expect_in_field(&[], "a valid expression after '{'");
        };
        self.expect_in_field(&ENDINGS, "'=', or '!', or ':', or '}'")?;
        let echoed = self.eat(Kind::Equal);
        if echoed {
            self.expect_in_field(&ENDINGS[1..], "'!', or ':', or '}'")?;
            self.echo_source(opening, parts);
        }
        let conversion = self.conversion()?;
        self.expect_in_field(&ENDINGS[2..], "':' or '}'")?;
        let mut format_spec = None;
        if let Ok(colon) = self.expect(Kind::Colon) {
            let mut spec = Parts::default();
            self.fstring_parts(&mut spec, raw)?;
            self.expect_in_field(&ENDINGS[3..], "'}', or format specs")?;
            format_spec = Some(self.joined(colon.at, spec));
        }
        self.advance();
        let conversion = match conversion {
            None if echoed && format_spec.is_none() => b'r'.into(),
            None => -1,
            Some((name @ ("s" | "r" | "a"), _)) => name.as_bytes()[0].into(),
            Some((name, at)) => {
                return self
                    .fail(at, format!("f-string: invalid conversion character '{name}': expected 's', 'r', or 'a'"));
            }
        };
        self.flush_text(parts);
        parts.values.push(self.node(start, ExprKind::FormattedValue { value, conversion, format_spec }));
        Ok(())
    }

    /// Adds the source of `{expression=}`, without its comments, to the text.
    fn echo_source(&mut self, opening: usize, parts: &mut Parts<'a>) {
        for pair in self.tokens[opening..=self.next].windows(2) {
            if pair[0].start != self.tokens[opening].start {
                parts.text.extend_from_slice(self.text(pair[0]).as_bytes());
            }
            for line in self.source[pair[0].end as usize..pair[1].start as usize].split_inclusive('\n') {
                let (code, comment) = line.split_once('#').unwrap_or((line, ""));
                parts.text.extend(code.bytes().chain(comment.ends_with('\n').then_some(b'\n')));
            }
        }
        let (first, after) = (self.tokens[opening].at, self.tokens[self.next].at);
        parts.cover(Position {
            line: first.line,
            column: first.end_column,
            end_line: after.line,
            end_column: after.column,
        });
    }

    fn conversion(&mut self) -> Parsed<Option<(Name<'a>, Position)>> {
        let Ok(mark) = self.expect(Kind::Exclamation) else { return Ok(None) };
        let at = self.here();
        let name = match self.peek() {
            Kind::Name => self.name()?,
            Kind::Colon | Kind::RightBrace => {
                return self.mistake(at, "f-string: missing conversion character");
            }
            _ => return self.mistake(at, "f-string: invalid conversion character"),
        };
        if (mark.at.line, mark.at.end_column) != (at.line, at.column) {
            return self.fail(mark.at.to(at), "f-string: conversion type must come right after the exclamanation mark");
        }
        Ok(Some((name, at)))
    }
}
