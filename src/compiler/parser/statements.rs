//! Sequences of statements, and the statements that fit on a line.

use alloc::string::String;
use alloc::vec::Vec;

use super::atoms::into_target;
use super::expressions::augmented_operator;
use super::{Kind, List, Parsed, Parser, Stop};
use crate::bytecode::{CodeFlags, Position};
use crate::compiler::ast::*;

impl<'a> Parser<'a> {
    /// Statements up to and including `end`.
    pub(super) fn statements(&mut self, end: Kind) -> Parsed<Body<'a>> {
        let mut body = Vec::new();
        while !self.eat(end) {
            match self.compound_statement()? {
                Some(statement) => body.push(statement),
                None => body.extend(self.simple_statements()?),
            }
        }
        Ok(self.context.slice(&body))
    }

    pub(super) fn interactive_statement(&mut self) -> Parsed<Body<'a>> {
        let body = match self.compound_statement()? {
            Some(statement) => self.expect(Kind::Newline).map(|_| self.context.slice(&[statement]))?,
            None => self.simple_statements().map(|statements| self.context.slice(&statements))?,
        };
        let rest = self.tokens.get(self.next..).unwrap_or_default();
        if rest.iter().any(|token| !matches!(token.kind, Kind::Newline | Kind::Indent | Kind::Dedent | Kind::End)) {
            // What follows is not examined, so its own mistakes do not come first.
            self.ignores_rest = true;
            return self.fail_at_furthest("multiple statements found while compiling a single statement");
        }
        Ok(body)
    }

    pub(super) fn simple_statements(&mut self) -> Parsed<List<&'a Stmt<'a>>> {
        let mut statements = List::new();
        loop {
            let start = self.here();
            let kind = self.simple_statement()?;
            statements.push(Stmt::new(self.context, self.since(start), kind));
            let separated = self.eat(Kind::Semicolon);
            if self.eat(Kind::Newline) {
                return Ok(statements);
            } else if !separated {
                return Err(Stop::NoMatch);
            }
        }
    }

    fn simple_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let first = self.next;
        Ok(match self.advance().kind {
            Kind::Pass => StmtKind::Pass {},
            Kind::Break => StmtKind::Break {},
            Kind::Continue => StmtKind::Continue {},
            Kind::Return => StmtKind::Return { value: self.attempt(Self::star_expressions)? },
            Kind::Global => StmtKind::Global { names: self.separated(Self::name)? },
            Kind::Nonlocal => StmtKind::Nonlocal { names: self.separated(Self::name)? },
            Kind::Assert => {
                StmtKind::Assert { test: self.expression()?, msg: self.after(Kind::Comma, Self::expression)? }
            }
            Kind::Raise => {
                let exc = self.attempt(Self::expression)?;
                let cause = if exc.is_some() { self.after(Kind::From, Self::expression)? } else { None };
                StmtKind::Raise { exc, cause }
            }
            Kind::Del => self.delete()?,
            Kind::Import => self.import(first)?,
            Kind::From => self.import_from()?,
            _ => {
                self.next = first;
                if self.at_word("type") && self.peek_second() == Kind::Name {
                    return self.type_alias();
                }
                let statement = self.attempt(Self::assignment_or_expression)?;
                let ends = |parser: &mut Self| matches!(parser.peek(), Kind::Newline | Kind::Semicolon);
                if self.diagnosing
                    && matches!(statement, None | Some(StmtKind::Expr { .. }))
                    && !(statement.is_some() && ends(self))
                {
                    self.diagnose_from(first, Self::mistaken_assignment)?;
                }
                statement.ok_or(Stop::NoMatch)?
            }
        })
    }

    fn assignment_or_expression(&mut self) -> Parsed<StmtKind<'a>> {
        let opening = self.peek();
        let mut value = self.yield_or_star_expressions()?;
        let single =
            matches!(value.kind(), ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. });
        if single && self.eat(Kind::Colon) {
            let (target, annotation) = (into_target(value, Usage::Store)?, self.expression()?);
            let value = self.after(Kind::Equal, Self::yield_or_star_expressions)?;
            let simple = opening == Kind::Name && target.name().is_some();
            self.require_version(
                6,
                if simple { "Variable annotation syntax is" } else { "Variable annotations syntax is" },
            )?;
            return Ok(StmtKind::AnnAssign { target, annotation, value, simple: simple.into() });
        }
        if let Some(op) = augmented_operator(self.peek()).filter(|_| single) {
            self.advance();
            let target = into_target(value, Usage::Store)?;
            return Ok(StmtKind::AugAssign { target, op, value: self.yield_or_star_expressions()? });
        }
        let mut targets = List::new();
        while self.eat(Kind::Equal) {
            targets.push(into_target(value, Usage::Store)?);
            value = self.yield_or_star_expressions()?;
        }
        if targets.is_empty() {
            return Ok(StmtKind::Expr { value });
        }
        Ok(StmtKind::Assign { targets: self.context.slice(&targets), value, type_comment: self.type_comment() })
    }

    fn type_alias(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let (name, type_params) = (into_target(self.atom()?, Usage::Store)?, self.type_parameters()?);
        self.expect(Kind::Equal)?;
        let value = self.expression()?;
        self.require_version(12, "Type statement is")?;
        Ok(StmtKind::TypeAlias { name, type_params, value })
    }

    fn delete(&mut self) -> Parsed<StmtKind<'a>> {
        self.diagnose(|parser| {
            parser.star_expressions().and_then(|targets| parser.reject_target(targets, Usage::Del))
        })?;
        let targets = self.separated(|parser| into_target(parser.primary()?, Usage::Del))?;
        self.eat(Kind::Comma);
        Ok(StmtKind::Delete { targets })
    }

    fn dotted_name(&mut self) -> Parsed<Name<'a>> {
        let first = self.name()?;
        if !self.at(Kind::Dot) {
            return Ok(first);
        }
        let mut dotted = String::from(first);
        while let Some(part) = self.after(Kind::Dot, Self::name)? {
            dotted.extend([".", part]);
        }
        Ok(self.context.text(&dotted))
    }

    fn alias(&mut self, start: Position, name: Name<'a>) -> Parsed<&'a Alias<'a>> {
        let asname = self.after(Kind::As, Self::name)?;
        Ok(self.context.alloc(Alias { name, asname, at: self.since(start) }))
    }

    fn import(&mut self, keyword: usize) -> Parsed<StmtKind<'a>> {
        let names = self.separated(|parser| {
            let (start, name) = (parser.here(), parser.dotted_name()?);
            parser.alias(start, name)
        })?;
        if self.diagnosing
            && names.iter().all(|alias| alias.asname.is_none())
            && self.after(Kind::From, Self::dotted_name)?.is_some()
        {
            return self.fail_from(self.tokens[keyword].at, "Did you mean to use 'from ... import ...' instead?");
        }
        Ok(StmtKind::Import { names })
    }

    fn import_from(&mut self) -> Parsed<StmtKind<'a>> {
        let mut level = 0;
        while matches!(self.peek(), Kind::Dot | Kind::Ellipsis) {
            level += if self.advance().kind == Kind::Dot { 1 } else { 3 };
        }
        let module = if level > 0 && self.at(Kind::Import) { None } else { Some(self.dotted_name()?) };
        self.expect(Kind::Import)?;
        let names = if let Ok(star) = self.expect(Kind::Star) {
            self.context.slice(&[self.context.alloc(Alias { name: "*", asname: None, at: star.at })])
        } else {
            let parenthesized = self.eat(Kind::LeftParen);
            let names = self.separated(|parser| {
                let (start, name) = (parser.here(), parser.name()?);
                parser.alias(start, name)
            })?;
            let comma = self.eat(Kind::Comma);
            if parenthesized {
                self.expect(Kind::RightParen)?;
            } else if comma {
                let end = self.expect(Kind::Newline)?.at;
                return self.mistake(end, "trailing comma not allowed without surrounding parentheses");
            }
            names
        };
        if level == 0 && module == Some("__future__") && names.iter().any(|alias| alias.name == "barry_as_FLUFL") {
            self.options.futures |= CodeFlags::FUTURE_BARRY_AS_BDFL;
        }
        Ok(StmtKind::ImportFrom { module, names, level: Some(level) })
    }
}
