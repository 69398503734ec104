//! The statements that hold blocks.

use alloc::format;

use super::{Kind, List, Parsed, Parser, Stop};
use crate::bytecode::Position;
use crate::compiler::ErrorKind;
use crate::compiler::ast::*;

impl<'a> Parser<'a> {
    /// `None` if the next statement is a simple one.
    pub(super) fn compound_statement(&mut self) -> Parsed<Option<&'a Stmt<'a>>> {
        let mut decorators = List::new();
        while self.eat(Kind::At) {
            decorators.push(self.named_expression()?);
            self.expect(Kind::Newline)?;
        }
        let (start, decorators) = (self.here(), self.context.slice(&decorators));
        let is_async = self.eat(Kind::Async);
        let kind = match self.peek() {
            Kind::Def => self.function(decorators, is_async)?,
            Kind::Class if !is_async => self.class(decorators)?,
            _ if !decorators.is_empty() => return Err(Stop::NoMatch),
            Kind::For => self.for_statement(is_async)?,
            Kind::With => self.with_statement(is_async)?,
            _ if is_async => return Err(Stop::NoMatch),
            Kind::If => self.if_statement("'if' statement")?,
            Kind::While => {
                self.advance();
                let test = self.named_expression()?;
                StmtKind::While { test, body: self.suite(start, "'while' statement")?, orelse: self.else_block()? }
            }
            Kind::Try => self.try_statement()?,
            _ if self.at_word("match") => match self.attempt(Self::match_statement)? {
                Some(kind) => kind,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Stmt::new(self.context, self.since(start), kind)))
    }

    pub(super) fn colon(&mut self) -> Parsed<()> {
        if self.diagnosing && self.at(Kind::Newline) {
            return self.fail_at_furthest("expected ':'");
        }
        self.expect(Kind::Colon).map(drop)
    }

    /// The colon and the block of a statement that began at `start`.
    pub(super) fn suite(&mut self, start: Position, owner: &str) -> Parsed<Body<'a>> {
        self.colon()?;
        self.block(start, owner)
    }

    fn block(&mut self, start: Position, owner: &str) -> Parsed<Body<'a>> {
        if !self.eat(Kind::Newline) {
            return self.simple_statements().map(|statements| self.context.slice(&statements));
        }
        self.indented_block(start, owner)
    }

    fn indented_block(&mut self, start: Position, owner: &str) -> Parsed<Body<'a>> {
        self.indent(start, owner)?;
        self.nested(|parser| parser.statements(Kind::Dedent))
    }

    pub(super) fn indent(&mut self, start: Position, owner: &str) -> Parsed<()> {
        if self.diagnosing && !self.at(Kind::Indent) {
            let message = format!("expected an indented block after {owner} on line {}", start.line);
            return self.stop(self.error_at_token(self.tokens[self.furthest], ErrorKind::Indentation, message));
        }
        self.expect(Kind::Indent).map(drop)
    }

    /// The block after `else`, `try` or `finally`, if the keyword is there.
    fn keyword_block(&mut self, keyword: Kind, owner: &str) -> Parsed<Body<'a>> {
        let Ok(token) = self.expect(keyword) else { return Ok(&[]) };
        self.demand(Kind::Colon, ":")?;
        self.block(token.at, owner)
    }

    fn else_block(&mut self) -> Parsed<Body<'a>> {
        self.keyword_block(Kind::Else, "'else' statement")
    }

    fn if_statement(&mut self, owner: &str) -> Parsed<StmtKind<'a>> {
        let start = self.advance().at;
        let (test, body) = (self.named_expression()?, self.suite(start, owner)?);
        if !self.at(Kind::Elif) {
            return Ok(StmtKind::If { test, body, orelse: self.else_block()? });
        }
        let start = self.here();
        let rest = self.nested(|parser| parser.if_statement("'elif' statement"))?;
        Ok(StmtKind::If { test, body, orelse: self.context.slice(&[Stmt::new(self.context, self.since(start), rest)]) })
    }

    fn for_statement(&mut self, is_async: bool) -> Parsed<StmtKind<'a>> {
        let start = self.advance().at;
        let (target, iter) = (self.loop_targets()?, self.star_expressions()?);
        self.colon()?;
        let (type_comment, body, orelse) =
            (self.type_comment(), self.block(start, "'for' statement")?, self.else_block()?);
        if !is_async {
            return Ok(StmtKind::For { target, iter, body, orelse, type_comment });
        }
        self.require_version(5, "Async for loops are")?;
        Ok(StmtKind::AsyncFor { target, iter, body, orelse, type_comment })
    }

    fn with_statement(&mut self, is_async: bool) -> Parsed<StmtKind<'a>> {
        let start = self.advance().at;
        let parenthesized = self.after(Kind::LeftParen, |parser| {
            let items = parser.separated(Self::with_item)?;
            parser.eat(Kind::Comma);
            parser.expect(Kind::RightParen)?;
            parser.colon().map(|()| items)
        })?;
        let items = match parenthesized {
            Some(items) => items,
            None => self.separated(Self::with_item).and_then(|items| self.colon().map(|()| items))?,
        };
        let (type_comment, body) = (self.type_comment(), self.block(start, "'with' statement")?);
        if !is_async {
            return Ok(StmtKind::With { items, body, type_comment });
        }
        self.require_version(5, "Async with statements are")?;
        Ok(StmtKind::AsyncWith { items, body, type_comment })
    }

    fn with_item(&mut self) -> Parsed<&'a WithItem<'a>> {
        let context_expr = self.expression()?;
        let mut optional_vars = None;
        if self.eat(Kind::As) {
            self.diagnose(|parser| {
                let target = parser.expression()?;
                let ends = matches!(parser.peek(), Kind::Comma | Kind::RightParen | Kind::Colon);
                if ends { parser.reject_target(target, Usage::Store) } else { Ok(()) }
            })?;
            optional_vars = Some(self.star_target()?);
        }
        Ok(self.context.alloc(WithItem { context_expr, optional_vars, at: Position::NONE }))
    }

    fn try_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let body = self.keyword_block(Kind::Try, "'try' statement")?;
        if self.diagnosing && !matches!(self.peek(), Kind::Except | Kind::Finally) {
            return self.fail_at_furthest("expected 'except' or 'finally' block");
        }
        let (mut handlers, mut star) = (List::new(), None);
        while self.at(Kind::Except) {
            handlers.push(self.handler(&mut star)?);
        }
        let orelse = if handlers.is_empty() { &[] } else { self.else_block()? };
        let (handlers, finalbody) =
            (self.context.slice(&handlers), self.keyword_block(Kind::Finally, "'finally' statement")?);
        match star {
            None if finalbody.is_empty() => Err(Stop::NoMatch),
            None | Some(false) => Ok(StmtKind::Try { body, handlers, orelse, finalbody }),
            Some(true) => {
                self.require_version(11, "Except* expressions are")?;
                Ok(StmtKind::TryStar { body, handlers, orelse, finalbody })
            }
        }
    }

    /// `all_star` says whether the earlier handlers are `except*`.
    fn handler(&mut self, all_star: &mut Option<bool>) -> Parsed<&'a ExceptHandler<'a>> {
        let start = self.advance().at;
        let (star, keyword) = (self.eat(Kind::Star), self.since(start));
        if star && matches!(self.peek(), Kind::Newline | Kind::Colon) {
            let at = self.here();
            return self.mistake(at, "expected one or more exception types");
        }
        let r#type = self.attempt(Self::expression)?;
        if let Some(first) = r#type.filter(|_| self.diagnosing)
            && self.after(Kind::Comma, |parser| parser.tuple_or_single(Self::expression))?.is_some()
        {
            self.after(Kind::As, Self::name)?;
            self.expect(Kind::Colon)?;
            return self.fail_from(first.at, "multiple exception types must be parenthesized");
        }
        let name = if r#type.is_some() { self.after(Kind::As, Self::name)? } else { None };
        self.colon()?;
        if *all_star.get_or_insert(star) != star {
            return self.mistake(keyword, "cannot have both 'except' and 'except*' on the same 'try'");
        }
        let body = self.block(start, if star { "'except*' statement" } else { "'except' statement" })?;
        Ok(ExceptHandler::new(self.context, self.since(start), HandlerKind::ExceptHandler { r#type, name, body }))
    }

    fn function(&mut self, decorator_list: Exprs<'a>, is_async: bool) -> Parsed<StmtKind<'a>> {
        const OWNER: &str = "function definition";
        let start = self.advance().at;
        let (name, type_params) = (self.name()?, self.type_parameters()?);
        self.demand(Kind::LeftParen, "(")?;
        let args = self.parameters(Kind::RightParen)?;
        self.advance();
        let returns = self.after(Kind::Arrow, Self::expression)?;
        self.demand(Kind::Colon, ":")?;
        let mut type_comment = self.type_comment();
        if self.at(Kind::Newline) && self.peek_second() == Kind::TypeComment {
            self.advance();
            if core::mem::replace(&mut type_comment, self.type_comment()).is_some() {
                return self.fail_at_furthest("Cannot have two type comments on def");
            }
        }
        let body = self.block(start, OWNER)?;
        if !is_async {
            return Ok(StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_comment, type_params });
        }
        self.require_version(5, "Async functions are")?;
        Ok(StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_comment, type_params })
    }

    fn class(&mut self, decorator_list: Exprs<'a>) -> Parsed<StmtKind<'a>> {
        let start = self.advance().at;
        let (name, type_params) = (self.name()?, self.type_parameters()?);
        let (bases, keywords) = if self.eat(Kind::LeftParen) { self.call_arguments(None)? } else { Default::default() };
        let body = self.suite(start, "class definition")?;
        Ok(StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params })
    }
}
