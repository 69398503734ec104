//! The `match` statement and its patterns.

use super::{Kind, List, Parsed, ParsedExpr, Parser, Stop};
use crate::bytecode::{Constant, Position};
use crate::compiler::ast::*;

type ParsedPattern<'a> = Parsed<&'a Pattern<'a>>;

impl<'a> Parser<'a> {
    pub(super) fn match_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let start = self.advance().at;
        let subject = self.tuple_or_single(Self::star_named_expression)?;
        if subject.is_starred() {
            return Err(Stop::NoMatch);
        }
        self.colon()?;
        self.expect(Kind::Newline)?;
        self.indent(start, "'match' statement")?;
        let mut cases = List::new();
        while !self.eat(Kind::Dedent) {
            cases.push(self.case()?);
        }
        self.require_version(10, "Pattern matching is")?;
        Ok(StmtKind::Match { subject, cases: self.context.slice(&cases) })
    }

    fn case(&mut self) -> Parsed<&'a MatchCase<'a>> {
        if !self.at_word("case") {
            return Err(Stop::NoMatch);
        }
        let (keyword, start) = (self.advance().at, self.here());
        let mut pattern = self.maybe_star_pattern()?;
        if let Some(patterns) = self.rest_of_sequence(pattern)? {
            pattern = self.pattern_node(start, PatternKind::MatchSequence { patterns });
        }
        let guard = self.after(Kind::If, Self::named_expression)?;
        let body = self.suite(keyword, "'case' statement")?;
        Ok(self.context.alloc(MatchCase { pattern, guard, body, at: Position::NONE }))
    }

    /// The whole sequence, if a comma follows its first pattern. A starred pattern needs one.
    fn rest_of_sequence(&mut self, first: &'a Pattern<'a>) -> Parsed<Option<Patterns<'a>>> {
        if !self.at(Kind::Comma) {
            return if matches!(first.kind(), PatternKind::MatchStar { .. }) { Err(Stop::NoMatch) } else { Ok(None) };
        }
        let patterns = self.rest_of_list(first, Self::maybe_star_pattern)?;
        self.eat(Kind::Comma);
        Ok(Some(patterns))
    }

    fn pattern_node(&self, start: Position, kind: PatternKind<'a>) -> &'a Pattern<'a> {
        Pattern::new(self.context, self.since(start), kind)
    }

    /// A name to bind, or `None` for the wildcard.
    fn capture(&mut self) -> Parsed<Option<Name<'a>>> {
        let name = self.name()?;
        match self.peek() {
            _ if name == "_" => Ok(None),
            Kind::Dot | Kind::LeftParen | Kind::Equal => Err(Stop::NoMatch),
            _ => Ok(Some(name)),
        }
    }

    fn maybe_star_pattern(&mut self) -> ParsedPattern<'a> {
        let Ok(star) = self.expect(Kind::Star) else { return self.pattern() };
        let name = self.capture()?;
        Ok(self.pattern_node(star.at, PatternKind::MatchStar { name }))
    }

    fn pattern(&mut self) -> ParsedPattern<'a> {
        let (start, mut choices) = (self.here(), List::new());
        while choices.is_empty() || self.eat(Kind::Bar) {
            choices.push(self.nested(Self::closed_pattern)?);
        }
        let pattern = match choices[..] {
            [only] => only,
            _ => self.pattern_node(start, PatternKind::MatchOr { patterns: self.context.slice(&choices) }),
        };
        if !self.eat(Kind::As) {
            return Ok(pattern);
        }
        let target = self.here();
        if self.diagnosing && !self.at(Kind::Name) {
            let target = self.expression()?;
            return self.fail(target.at, "invalid pattern target");
        }
        match self.capture()? {
            None => self.mistake(target, "cannot use '_' as a target"),
            name => Ok(self.pattern_node(start, PatternKind::MatchAs { pattern: Some(pattern), name })),
        }
    }

    fn closed_pattern(&mut self) -> ParsedPattern<'a> {
        let start = self.here();
        let kind = match self.peek() {
            Kind::None | Kind::True | Kind::False => {
                PatternKind::MatchSingleton { value: self.atom()?.constant().ok_or(Stop::NoMatch)? }
            }
            Kind::Name if self.at_word("_") || !matches!(self.peek_second(), Kind::Dot | Kind::LeftParen) => {
                PatternKind::MatchAs { pattern: None, name: self.capture()? }
            }
            Kind::Name => {
                let value = self.dotted_value()?;
                if self.eat(Kind::LeftParen) { self.class_pattern(value)? } else { PatternKind::MatchValue { value } }
            }
            Kind::LeftParen => {
                self.advance();
                let first = self.attempt(Self::maybe_star_pattern)?;
                let patterns = first.map_or(Ok(Some(&[][..])), |first| self.rest_of_sequence(first))?;
                self.expect(Kind::RightParen)?;
                let Some(patterns) = patterns else { return first.ok_or(Stop::NoMatch) };
                PatternKind::MatchSequence { patterns }
            }
            Kind::LeftBracket => {
                self.advance();
                let patterns = self.attempt(|parser| parser.separated(Self::maybe_star_pattern))?;
                if patterns.is_some() {
                    self.eat(Kind::Comma);
                }
                self.expect(Kind::RightBracket)?;
                PatternKind::MatchSequence { patterns: patterns.unwrap_or_default() }
            }
            Kind::LeftBrace => self.mapping_pattern()?,
            _ => PatternKind::MatchValue { value: self.literal_value()? },
        };
        Ok(self.pattern_node(start, kind))
    }

    fn dotted_value(&mut self) -> ParsedExpr<'a> {
        let mut value = self.atom()?;
        while let Some(attr) = self.after(Kind::Dot, Self::name)? {
            value = self.node(value.at, ExprKind::Attribute { value, attr, ctx: Usage::Load });
        }
        Ok(value)
    }

    fn literal_value(&mut self) -> ParsedExpr<'a> {
        if matches!(self.peek(), Kind::String | Kind::FStringStart | Kind::None | Kind::True | Kind::False) {
            return self.atom();
        }
        let (start, negative) = (self.here(), self.eat(Kind::Minus));
        let operand = self.number()?;
        let left =
            if negative { self.node(start, ExprKind::UnaryOp { op: UnaryOperator::USub, operand }) } else { operand };
        let op = match self.peek() {
            Kind::Plus => Operator::Add,
            Kind::Minus => Operator::Sub,
            _ => return Ok(left),
        };
        let is_imaginary = |number: &Expr| matches!(number.constant(), Some(Constant::Complex(..)));
        if is_imaginary(operand) {
            return self.fail(operand.at, "real number required in complex literal");
        }
        self.advance();
        let right = self.number()?;
        if !is_imaginary(right) {
            return self.fail(right.at, "imaginary number required in complex literal");
        }
        Ok(self.node(start, ExprKind::BinOp { left, op, right }))
    }

    fn mapping_pattern(&mut self) -> Parsed<PatternKind<'a>> {
        self.advance();
        let (mut keys, mut patterns, mut rest) = (List::new(), List::new(), None);
        while rest.is_none() && !self.at(Kind::RightBrace) {
            if self.eat(Kind::DoubleStar) {
                if self.at_word("_") {
                    return Err(Stop::NoMatch);
                }
                rest = self.capture()?;
            } else {
                let dotted = self.at(Kind::Name) && self.peek_second() == Kind::Dot;
                keys.push(if dotted { self.dotted_value()? } else { self.literal_value()? });
                self.expect(Kind::Colon)?;
                patterns.push(self.pattern()?);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(PatternKind::MatchMapping { keys: self.context.slice(&keys), patterns: self.context.slice(&patterns), rest })
    }

    fn class_pattern(&mut self, cls: &'a Expr<'a>) -> Parsed<PatternKind<'a>> {
        let (mut patterns, mut names, mut named) = (List::new(), List::new(), List::new());
        while !self.at(Kind::RightParen) {
            if self.at(Kind::Name) && self.peek_second() == Kind::Equal {
                names.push(self.name()?);
                self.advance();
                named.push(self.pattern()?);
            } else if names.is_empty() {
                patterns.push(self.pattern()?);
            } else {
                let misplaced = self.separated(Self::pattern)?;
                let range = misplaced[0].at.to(misplaced[misplaced.len() - 1].at);
                return self.mistake(range, "positional patterns follow keyword patterns");
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen)?;
        let context = self.context;
        let (patterns, kwd_attrs, kwd_patterns) =
            (context.slice(&patterns), context.slice(&names), context.slice(&named));
        Ok(PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns })
    }
}
