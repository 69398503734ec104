//! The arguments of a call or of a class statement.

use alloc::format;

use super::mistakes::MEANT_COMPARISON;
use super::{Kind, List, Parsed, ParsedExpr, Parser, Stop};
use crate::bytecode::Position;
use crate::compiler::ast::*;

impl<'a> Parser<'a> {
    /// Everything up to and including the closing parenthesis. A lone generator expression may share the parentheses
    /// of a call, which start at `opening`.
    pub(super) fn call_arguments(&mut self, opening: Option<Position>) -> Parsed<(Exprs<'a>, Keywords<'a>)> {
        let (mut args, mut keywords) = (List::new(), List::<&Keyword>::new());
        let mut comma = Position::NONE;
        while !self.at(Kind::RightParen) {
            let (start, first) = (self.here(), self.next);
            if self.at(Kind::Star) && keywords.iter().any(|keyword| keyword.arg.is_none()) {
                if self.diagnosing {
                    self.separated(Self::starred_argument)?;
                    return self.fail_from(comma, "iterable argument unpacking follows keyword argument unpacking");
                }
                return Err(Stop::NoMatch);
            } else if self.at(Kind::Star) {
                args.push(self.starred_argument()?);
            } else if let Some(keyword) = self.keyword_argument()? {
                keywords.push(keyword);
            } else if keywords.is_empty() {
                args.push(self.positional_argument(start)?);
            } else {
                return self.misplaced_positional(first, &keywords);
            }
            if self.at_comprehension()
                && let Some(&elt) = args.last()
            {
                let alone = args.len() == 1 && keywords.is_empty();
                if let (true, Some(opening)) = (alone, opening)
                    && let Some(generators) = self.attempt(|parser| parser.comprehension(elt, Kind::RightParen))?
                {
                    let generator = self.node(opening, ExprKind::GeneratorExp { elt, generators });
                    return Ok((self.context.slice(&[generator]), &[]));
                }
                return self.bare_generator(elt, alone);
            }
            let Ok(token) = self.expect(Kind::Comma) else { break };
            comma = token.at;
        }
        self.expect(Kind::RightParen)?;
        Ok((self.context.slice(&args), self.context.slice(&keywords)))
    }

    fn bare_generator<T>(&mut self, element: &'a Expr<'a>, first: bool) -> Parsed<T> {
        if !self.diagnosing {
            return Err(Stop::NoMatch);
        }
        let end = self.generators()?.last().map_or(element.at, |last| last.ifs.last().unwrap_or(&last.iter).at);
        if first {
            self.expect(Kind::Comma)?;
        }
        self.fail(element.at.to(end), "Generator expression must be parenthesized")
    }

    fn positional_argument(&mut self, start: Position) -> ParsedExpr<'a> {
        let first = self.next;
        let value = self.walrus_or_expression()?;
        if self.diagnosing && self.at(Kind::Equal) {
            let range = self.here();
            let message = match self.tokens[first].kind {
                Kind::True | Kind::False | Kind::None if self.next == first + 1 => {
                    return self.fail(start.to(range), format!("cannot assign to {}", value.description()));
                }
                _ => "expression cannot contain assignment, perhaps you meant \"==\"?",
            };
            return self.fail(value.at.to(range), message);
        }
        Ok(value)
    }

    fn misplaced_positional<T>(&mut self, first: usize, keywords: &[&Keyword]) -> Parsed<T> {
        let start = self.tokens[first].at;
        if !self.diagnosing {
            if self.at(Kind::Name) {
                self.peek_second();
            }
            return Err(Stop::NoMatch);
        }
        let value = self.positional_argument(start)?;
        if self.at_comprehension() {
            return self.bare_generator(value, false);
        }
        self.next = first;
        self.attempt(|parser| parser.call_arguments(None))?;
        let unpacking = if keywords.iter().any(|keyword| keyword.arg.is_none()) { " unpacking" } else { "" };
        self.fail_at_furthest(format!("positional argument follows keyword argument{unpacking}"))
    }

    pub(super) fn starred_argument(&mut self) -> ParsedExpr<'a> {
        let first = self.next;
        let Some(starred) = self.attempt(|parser| parser.starred(Self::expression))? else {
            self.next = first;
            self.expect(Kind::Star)?;
            return if self.diagnosing { self.fail_at_furthest("Invalid star expression") } else { Err(Stop::NoMatch) };
        };
        self.reject_assignment(starred.at, "cannot assign to iterable argument unpacking")?;
        Ok(starred)
    }

    fn reject_assignment(&mut self, start: Position, message: &str) -> Parsed<()> {
        if self.diagnosing
            && let Some(value) = self.after(Kind::Equal, Self::expression)?
        {
            return self.fail(start.to(value.at), message);
        }
        Ok(())
    }

    fn keyword_argument(&mut self) -> Parsed<Option<&'a Keyword<'a>>> {
        let start = self.here();
        let (arg, value) = if self.eat(Kind::DoubleStar) {
            let value = self.expression()?;
            self.reject_assignment(start, "cannot assign to keyword argument unpacking")?;
            (None, value)
        } else if self.at(Kind::Name) && self.peek_second() == Kind::Equal {
            let (name, range) = (self.name()?, start.to(self.advance().at));
            if matches!(self.peek(), Kind::Comma | Kind::RightParen) {
                return self.mistake(range, "expected argument value expression");
            }
            let value = self.expression()?;
            if self.diagnosing && self.attempt(Self::generators)?.is_some() {
                return self.fail(range, MEANT_COMPARISON);
            }
            (Some(name), value)
        } else {
            return Ok(None);
        };
        Ok(Some(self.context.alloc(Keyword { arg, value, at: self.since(start) })))
    }
}
