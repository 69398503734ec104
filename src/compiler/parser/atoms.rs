//! Names, literals, brackets, comprehensions, and the turning of expressions into targets.

use alloc::vec::Vec;

use super::{Kind, List, Parsed, ParsedExpr, Parser, Rule, Stop};
use crate::bytecode::{Constant, Position};
use crate::compiler::ast::*;

/// The part of an expression that can't be assigned to or deleted.
pub(super) fn invalid_target<'a>(expr: &'a Expr<'a>, usage: Usage) -> OptExpr<'a> {
    match expr.kind() {
        ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. } => None,
        ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => {
            elts.iter().find_map(|item| invalid_target(item, usage))
        }
        ExprKind::Starred { value, .. } if usage == Usage::Store => invalid_target(value, usage),
        _ => Some(expr),
    }
}

fn set_usage(expr: &Expr, usage: Usage) {
    let mut kind = expr.kind();
    match &mut kind {
        ExprKind::Name { ctx, .. } | ExprKind::Attribute { ctx, .. } | ExprKind::Subscript { ctx, .. } => *ctx = usage,
        ExprKind::List { elts, ctx } | ExprKind::Tuple { elts, ctx } => {
            *ctx = usage;
            elts.iter().for_each(|item| set_usage(item, usage));
        }
        ExprKind::Starred { value, ctx } => {
            *ctx = usage;
            set_usage(value, usage);
        }
        _ => {}
    }
    expr.replace(kind);
}

pub(super) fn into_target<'a>(expr: &'a Expr<'a>, usage: Usage) -> ParsedExpr<'a> {
    if invalid_target(expr, usage).is_some() {
        return Err(Stop::NoMatch);
    }
    set_usage(expr, usage);
    Ok(expr)
}

impl<'a> Parser<'a> {
    pub(super) fn constant(&self, at: Position, value: Constant) -> &'a Expr<'a> {
        Expr::new(self.context, at, ExprKind::Constant { value: self.context.constant(value), kind: None })
    }

    pub(super) fn atom(&mut self) -> ParsedExpr<'a> {
        let start = self.here();
        let value = match self.peek() {
            Kind::Name => {
                return Ok(Expr::new(self.context, start, ExprKind::Name { id: self.name()?, ctx: Usage::Load }));
            }
            Kind::Number => return self.number(),
            Kind::String | Kind::FStringStart => return self.strings(),
            Kind::LeftParen => return self.bracketed(Self::parenthesized),
            Kind::LeftBracket => return self.bracketed(Self::list),
            Kind::LeftBrace => return self.bracketed(Self::braces),
            Kind::True => Constant::Bool(true),
            Kind::False => Constant::Bool(false),
            Kind::None => Constant::None,
            Kind::Ellipsis => Constant::Ellipsis,
            _ => return Err(Stop::NoMatch),
        };
        self.advance();
        Ok(self.constant(start, value))
    }

    /// When an operand does not match, each looser operator tries it again. With brackets nested in it, that would
    /// take exponential time.
    #[inline]
    fn bracketed(&mut self, rule: Rule<'a, &'a Expr<'a>>) -> ParsedExpr<'a> {
        let attempt = Some((self.next, self.diagnosing));
        if self.unmatched_bracket == attempt {
            return Err(Stop::NoMatch);
        }
        rule(self).inspect_err(|_| self.unmatched_bracket = attempt)
    }

    pub(super) fn star_target(&mut self) -> ParsedExpr<'a> {
        let target = if self.at(Kind::Star) { self.starred(Self::primary)? } else { self.primary()? };
        into_target(target, Usage::Store)
    }

    /// The targets of a `for`, and the `in` after them.
    pub(super) fn loop_targets(&mut self) -> ParsedExpr<'a> {
        let first = self.next;
        match self.attempt(|parser| parser.tuple_or_single(Self::star_target))? {
            Some(targets) if self.eat(Kind::In) => into_target(targets, Usage::Store),
            _ => self.diagnose_from(first, Self::mistaken_loop_target).and(Err(Stop::NoMatch)),
        }
    }

    pub(super) fn at_comprehension(&mut self) -> bool {
        self.at(Kind::For) || self.at(Kind::Async) && self.peek_second() == Kind::For
    }

    pub(super) fn generators(&mut self) -> Parsed<Generators<'a>> {
        let mut generators = List::new();
        while let Some(generator) = self.attempt(Self::generator)? {
            generators.push(generator);
        }
        if generators.is_empty() { Err(Stop::NoMatch) } else { Ok(self.context.slice(&generators)) }
    }

    fn generator(&mut self) -> Parsed<&'a Comprehension<'a>> {
        let is_async = self.eat(Kind::Async);
        self.expect(Kind::For)?;
        let (target, iter, mut ifs) = (self.loop_targets()?, self.disjunction()?, List::new());
        while let Some(condition) = self.after(Kind::If, Self::disjunction)? {
            ifs.push(condition);
        }
        if is_async {
            self.require_version(6, "Async comprehensions are")?;
        }
        let ifs = self.context.slice(&ifs);
        Ok(self.context.alloc(Comprehension { target, iter, ifs, is_async: is_async.into(), at: Position::NONE }))
    }

    /// The clauses that follow a comprehension's element, and its closing bracket.
    pub(super) fn comprehension(&mut self, element: &'a Expr<'a>, closing: Kind) -> Parsed<Generators<'a>> {
        let generators = self.generators()?;
        if element.is_starred() {
            return self.mistake(element.at, "iterable unpacking cannot be used in comprehension");
        }
        self.expect(closing).map(|_| generators)
    }

    /// The items of a display after the first, and its closing bracket.
    fn display(&mut self, first: &'a Expr<'a>, closing: Kind) -> Parsed<Exprs<'a>> {
        let items = self.rest_of_list(first, Self::star_named_expression)?;
        let comma = self.expect(Kind::Comma).map(|comma| comma.at);
        if self.diagnosing && closing != Kind::RightParen && self.attempt(Self::generators)?.is_some() {
            let last = if let [_, .., last] = items { last.at } else { comma? };
            return self.fail(first.at.to(last), "did you forget parentheses around the comprehension target?");
        }
        self.expect(closing).map(|_| items)
    }

    fn parenthesized(&mut self) -> ParsedExpr<'a> {
        let start = self.advance().at;
        let kind = match self.peek() {
            Kind::RightParen => {
                self.advance();
                ExprKind::Tuple { elts: &[], ctx: Usage::Load }
            }
            Kind::Yield => {
                let value = self.yield_expression()?;
                return self.expect(Kind::RightParen).map(|_| value);
            }
            Kind::DoubleStar if self.diagnosing => {
                let stars = self.advance().at;
                self.expression()?;
                self.expect(Kind::RightParen)?;
                return self.fail(stars, "cannot use double starred expression here");
            }
            _ => {
                self.diagnose(Self::mistaken_starred_group)?;
                let first = self.star_named_expression()?;
                if self.at(Kind::Comma) {
                    ExprKind::Tuple { elts: self.display(first, Kind::RightParen)?, ctx: Usage::Load }
                } else if !first.is_starred() && self.eat(Kind::RightParen) {
                    return Ok(first);
                } else {
                    ExprKind::GeneratorExp { elt: first, generators: self.comprehension(first, Kind::RightParen)? }
                }
            }
        };
        Ok(self.node(start, kind))
    }

    fn list(&mut self) -> ParsedExpr<'a> {
        let start = self.advance().at;
        if self.eat(Kind::RightBracket) {
            return Ok(self.node(start, ExprKind::List { elts: &[], ctx: Usage::Load }));
        }
        let first = self.star_named_expression()?;
        let kind = match self.at_comprehension() {
            true => ExprKind::ListComp { elt: first, generators: self.comprehension(first, Kind::RightBracket)? },
            false => ExprKind::List { elts: self.display(first, Kind::RightBracket)?, ctx: Usage::Load },
        };
        Ok(self.node(start, kind))
    }

    fn braces(&mut self) -> ParsedExpr<'a> {
        let start = self.advance().at;
        let kind = if matches!(self.peek(), Kind::RightBrace | Kind::DoubleStar) {
            self.dict(None)?
        } else {
            let bare_walrus = self.at(Kind::Name) && self.peek_second() == Kind::ColonEqual;
            let first = self.star_named_expression()?;
            if self.at(Kind::Colon) && !first.is_starred() && !bare_walrus {
                self.dict(Some(first))?
            } else if self.at_comprehension() {
                ExprKind::SetComp { elt: first, generators: self.comprehension(first, Kind::RightBrace)? }
            } else {
                ExprKind::Set { elts: self.display(first, Kind::RightBrace)? }
            }
        };
        Ok(self.node(start, kind))
    }

    fn dict(&mut self, mut first_key: OptExpr<'a>) -> Parsed<ExprKind<'a>> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        while first_key.is_some() || !self.at(Kind::RightBrace) {
            let stars = self.here();
            let (key, value) = if first_key.is_none() && self.eat(Kind::DoubleStar) {
                (None, self.bitwise_or()?)
            } else {
                let key = first_key.take().map_or_else(|| self.expression(), Ok)?;
                (Some(key), self.dict_value(key)?)
            };
            if keys.is_empty() && self.at_comprehension() {
                let generators = self.generators()?;
                self.expect(Kind::RightBrace)?;
                return match key {
                    Some(key) => Ok(ExprKind::DictComp { key, value, generators }),
                    None => self.mistake(stars, "dict unpacking cannot be used in dict comprehension"),
                };
            }
            keys.push(key);
            values.push(value);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(ExprKind::Dict { keys: self.context.slice(&keys), values: self.context.slice(&values) })
    }

    fn dict_value(&mut self, key: &'a Expr<'a>) -> ParsedExpr<'a> {
        let Ok(colon) = self.expect(Kind::Colon) else {
            let at = Position { column: key.at.end_column - 1, end_column: -1, ..key.at };
            return self.mistake(at, "':' expected after dictionary key");
        };
        match self.peek() {
            Kind::Star if self.diagnosing => {
                let starred = self.starred(Self::bitwise_or)?;
                self.fail_from(starred.at, "cannot use a starred expression in a dictionary value")
            }
            Kind::RightBrace | Kind::Comma => {
                self.mistake(colon.at, "expression expected after dictionary key and ':'")
            }
            _ => self.expression(),
        }
    }
}
