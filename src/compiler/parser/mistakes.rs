//! Rules that recognise common mistakes in expressions and assignments. They run only after the parse has failed.

use alloc::format;
use alloc::string::String;

use super::atoms::invalid_target;
use super::expressions::augmented_operator;
use super::{Kind, Parsed, Parser, Stop};
use crate::bytecode::Position;
use crate::compiler::ast::*;

pub(super) const MEANT_COMPARISON: &str = "invalid syntax. Maybe you meant '==' or ':=' instead of '='?";

fn is_legacy_statement(expr: &Expr) -> bool {
    matches!(expr.name(), Some("print" | "exec"))
}

impl<'a> Parser<'a> {
    /// No match on the first run, and this error on the second.
    pub(super) fn mistake<T>(&mut self, at: Position, message: impl Into<String>) -> Parsed<T> {
        if self.diagnosing { self.fail(at, message) } else { Err(Stop::NoMatch) }
    }

    pub(super) fn mistaken_expression(&mut self) -> Parsed<()> {
        self.diagnose(Self::missing_comma)?;
        self.diagnose(Self::missing_else)?;
        self.diagnose(Self::legacy_statement)
    }

    fn missing_comma(&mut self) -> Parsed<()> {
        let prefixed_string = self.at(Kind::Name) && self.peek_second() == Kind::String;
        if prefixed_string || ["_", "case", "match", "type"].iter().any(|word| self.at_word(word)) {
            return Ok(());
        }
        let first = self.disjunction()?;
        self.diagnosing = false;
        let second = self.conditional();
        self.diagnosing = true;
        let second = second?;
        if is_legacy_statement(first) || self.tokens[self.next - 1].level == 0 {
            return Ok(());
        }
        self.fail(first.at.to(second.at), "invalid syntax. Perhaps you forgot a comma?")
    }

    fn missing_else(&mut self) -> Parsed<()> {
        let body = self.disjunction()?;
        self.expect(Kind::If)?;
        let test = self.disjunction()?;
        match self.peek() {
            Kind::Else | Kind::Colon => Ok(()),
            _ => self.fail(body.at.to(test.at), "expected 'else' after 'if' expression"),
        }
    }

    fn legacy_statement(&mut self) -> Parsed<()> {
        let (start, name) = (self.here(), self.name()?);
        if self.at(Kind::LeftParen) {
            return Ok(());
        }
        let rest = self.star_expressions()?;
        if !matches!(name, "print" | "exec") {
            return Ok(());
        }
        self.fail(start.to(rest.at), format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?"))
    }

    pub(super) fn mistaken_named_expression(&mut self) -> Parsed<()> {
        self.diagnose(|parser| {
            let target = parser.expression()?;
            parser.expect(Kind::ColonEqual)?;
            parser.expression()?;
            parser.fail(target.at, format!("cannot use assignment expressions with {}", target.description()))
        })?;
        let first = self.next;
        let opening = self.peek();
        let is_display = matches!(opening, Kind::LeftBracket | Kind::LeftParen)
            && self.attempt(Self::atom)?.is_some_and(|atom| {
                atom.at.column == self.tokens[first].at.column
                    && matches!(
                        atom.kind(),
                        ExprKind::List { .. } | ExprKind::Tuple { .. } | ExprKind::GeneratorExp { .. }
                    )
            });
        if is_display || matches!(opening, Kind::True | Kind::False | Kind::None) {
            return Ok(());
        }
        self.next = first;
        let target = self.bitwise_or()?;
        let is_name = opening == Kind::Name && self.next == first + 1;
        self.expect(Kind::Equal)?;
        let value = self.bitwise_or()?;
        if matches!(self.peek(), Kind::Equal | Kind::ColonEqual) {
            return Ok(());
        }
        if is_name {
            return self.fail(target.at.to(value.at), MEANT_COMPARISON);
        }
        self.fail(
            target.at,
            format!("cannot assign to {} here. Maybe you meant '==' instead of '='?", target.description()),
        )
    }

    pub(super) fn mistaken_starred_group(&mut self) -> Parsed<()> {
        let starred = self.starred_argument()?;
        self.expect(Kind::RightParen)?;
        self.fail(starred.at, "cannot use starred expression here")
    }

    pub(super) fn reject_target(&mut self, target: &'a Expr<'a>, usage: Usage) -> Parsed<()> {
        let Some(part) = invalid_target(target, usage) else { return Ok(()) };
        let verb = if usage == Usage::Del { "delete" } else { "assign to" };
        self.fail(part.at, format!("cannot {verb} {}", part.description()))
    }

    /// Parsed as an expression, `x in y` is a comparison whose left side is the target.
    pub(super) fn mistaken_loop_target(&mut self) -> Parsed<()> {
        let mut pending = alloc::vec![self.star_expressions()?];
        while let Some(target) = pending.pop() {
            match target.kind() {
                ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => pending.extend(elts.iter().rev()),
                ExprKind::Starred { value, .. } | ExprKind::Compare { left: value, ops: [Comparison::In, ..], .. } => {
                    pending.push(value);
                }
                ExprKind::Compare { .. } => {}
                _ => self.reject_target(target, Usage::Store)?,
            }
        }
        Ok(())
    }

    pub(super) fn mistaken_assignment(&mut self) -> Parsed<()> {
        self.diagnose(Self::mistaken_annotation)?;
        self.diagnose(|parser| {
            loop {
                let is_yield = parser.at(Kind::Yield);
                let target = parser.yield_or_star_expressions()?;
                parser.expect(Kind::Equal)?;
                if is_yield {
                    return parser.fail(target.at, "assignment to yield expression not possible");
                }
                parser.reject_target(target, Usage::Store)?;
            }
        })?;
        let target = self.star_expressions()?;
        augmented_operator(self.advance().kind).ok_or(Stop::NoMatch)?;
        self.yield_or_star_expressions()?;
        if matches!(target.kind(), ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. }) {
            return Ok(());
        }
        self.fail(target.at, format!("'{}' is an illegal expression for augmented assignment", target.description()))
    }

    fn mistaken_annotation(&mut self) -> Parsed<()> {
        let first = self.star_named_expression()?;
        let is_tuple = self.at(Kind::Comma);
        self.rest_of_list(first, Self::star_named_expression)?;
        self.eat(Kind::Comma);
        self.expect(Kind::Colon)?;
        self.expression()?;
        let message = match first.kind() {
            _ if is_tuple => "only single target (not tuple) can be annotated",
            ExprKind::Tuple { .. } => "only single target (not tuple) can be annotated",
            ExprKind::List { .. } => "only single target (not list) can be annotated",
            ExprKind::Starred { .. } => return Ok(()),
            _ => "illegal target for annotation",
        };
        self.fail(first.at, message)
    }
}
