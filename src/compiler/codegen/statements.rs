//! Bodies, simple statements, conditionals and loops.

use super::blocks::Block;
use super::expressions::attribute_position;
use super::names::check_target;
use super::{Generator, NOWHERE, UnitKind, fail, text_tuple};
use crate::bytecode::Opcode::*;
use crate::bytecode::{CodeFlags, Constant, Intrinsic1, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::flow::Op;

/// Whether a body, not counting the definitions in it, has an annotated assignment.
fn has_annotations(body: Body) -> bool {
    let mut pending = alloc::vec![body];
    while let Some(body) = pending.pop() {
        for statement in body {
            match statement.kind() {
                StmtKind::AnnAssign { .. } => return true,
                StmtKind::For { body, orelse, .. }
                | StmtKind::AsyncFor { body, orelse, .. }
                | StmtKind::While { body, orelse, .. }
                | StmtKind::If { body, orelse, .. } => pending.extend([body, orelse]),
                StmtKind::With { body, .. } | StmtKind::AsyncWith { body, .. } => pending.push(body),
                StmtKind::Match { cases, .. } => pending.extend(cases.iter().map(|case| case.body)),
                StmtKind::Try { body, handlers, orelse, finalbody }
                | StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                    pending.extend([body, orelse, finalbody]);
                    pending.extend(handlers.iter().map(|handler| handler.parts().2));
                }
                _ => {}
            }
        }
    }
    false
}

impl<'a> Generator<'a, '_> {
    pub(super) fn set_up_annotations(&mut self, at: Position, body: Body<'a>) {
        if has_annotations(body) {
            self.op(at, SetupAnnotations);
        }
    }

    /// The body of a module or a class.
    pub(super) fn body(&mut self, at: Position, body: Body<'a>) -> Result {
        self.set_up_annotations(at, body);
        let Some(text) = docstring(body).filter(|_| self.optimize < 2) else { return self.statements(body) };
        self.expression(text)?;
        self.store(NOWHERE, "__doc__")?;
        self.statements(&body[1..])
    }

    pub(super) fn statements(&mut self, body: Body<'a>) -> Result {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, node: &'a Stmt<'a>) -> Result {
        self.context.descend()?;
        let at = node.at;
        match node.kind() {
            StmtKind::FunctionDef { .. } | StmtKind::AsyncFunctionDef { .. } => self.function(node)?,
            StmtKind::ClassDef { .. } => self.class(node)?,
            StmtKind::TypeAlias { name, type_params, value } => {
                self.type_alias(node, name.name().unwrap_or_default(), type_params, value)?
            }
            StmtKind::Return { value } => self.return_statement(at, value)?,
            StmtKind::Delete { targets } => self.expressions(targets)?,
            StmtKind::Assign { targets, value, .. } => {
                self.expression(value)?;
                for (index, target) in targets.iter().enumerate() {
                    if index + 1 < targets.len() {
                        self.emit(at, Copy, 1);
                    }
                    self.expression(target)?;
                }
            }
            StmtKind::AugAssign { target, op, value } => self.augmented(at, target, op, value)?,
            StmtKind::AnnAssign { target, annotation, value, simple } => {
                self.annotated(at, target, annotation, value, simple != 0)?
            }
            StmtKind::For { target, iter, body, orelse, .. } => self.for_loop(at, target, iter, body, orelse)?,
            StmtKind::AsyncFor { target, iter, body, orelse, .. } => {
                self.async_for_loop(at, target, iter, body, orelse)?
            }
            StmtKind::While { test, body, orelse } => {
                let [start, repeat, exhausted, end] = self.labels();
                self.place(start);
                self.inside(at, Block::Loop { start, end, has_iterator: false }, |this| {
                    this.jump_if(test, false, exhausted)?;
                    this.place(repeat);
                    this.statements(body)?;
                    this.jump_if(test, true, repeat)
                })?;
                self.place(exhausted);
                self.statements(orelse)?;
                self.place(end);
            }
            StmtKind::If { test, body, orelse } => {
                let [otherwise, end] = self.labels();
                self.jump_if(test, false, otherwise)?;
                self.statements(body)?;
                if !orelse.is_empty() {
                    self.jump(NOWHERE, Op::Jump, end);
                }
                self.place(otherwise);
                self.statements(orelse)?;
                self.place(end);
            }
            StmtKind::With { items, body, .. } => self.with(at, items, body, false)?,
            StmtKind::AsyncWith { items, body, .. } => self.with(at, items, body, true)?,
            StmtKind::Match { subject, cases } => self.match_statement(subject, cases)?,
            StmtKind::Raise { exc, cause } => {
                exc.into_iter().chain(cause).try_for_each(|value| self.expression(value))?;
                self.emit(at, RaiseVarargs, u32::from(exc.is_some()) + u32::from(cause.is_some()));
            }
            StmtKind::Try { .. } | StmtKind::TryStar { .. } => self.try_statement(node)?,
            StmtKind::Assert { test, msg } => self.assert(at, test, msg)?,
            StmtKind::Import { names } => names.iter().try_for_each(|alias| self.import(at, alias))?,
            StmtKind::ImportFrom { module, names, level } => self.import_from(at, module, names, level.unwrap_or(0))?,
            StmtKind::Global { .. } | StmtKind::Nonlocal { .. } => {}
            StmtKind::Expr { value } if self.interactive && self.outer.is_empty() => {
                self.expression(value)?;
                self.intrinsic(at, Intrinsic1::Print);
                self.op(NOWHERE, PopTop);
            }
            StmtKind::Expr { value } if value.constant().is_none() => {
                self.expression(value)?;
                self.op(NOWHERE, PopTop);
            }
            StmtKind::Expr { .. } | StmtKind::Pass {} => self.op(at, Nop),
            StmtKind::Break {} => self.leave_loop(at, true)?,
            StmtKind::Continue {} => self.leave_loop(at, false)?,
        }
        Ok(())
    }

    fn for_loop(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        iter: &'a Expr<'a>,
        body: Body<'a>,
        orelse: Body<'a>,
    ) -> Result {
        let [start, exhausted, end] = self.labels();
        self.inside(at, Block::Loop { start, end, has_iterator: true }, |this| {
            this.expression(iter)?;
            this.op(iter.at, GetIter);
            this.place(start);
            this.jump(iter.at, ForIter, exhausted);
            this.op(target.at, Nop);
            let [first] = this.labels();
            this.place(first);
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Op::Jump, start);
        self.place(exhausted);
        self.op(NOWHERE, EndFor);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn async_for_loop(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        iter: &'a Expr<'a>,
        body: Body<'a>,
        orelse: Body<'a>,
    ) -> Result {
        self.require_async(at, "async for")?;
        let [start, exhausted, end] = self.labels();
        self.expression(iter)?;
        self.op(iter.at, GetAiter);
        self.place(start);
        self.inside(at, Block::Loop { start, end, has_iterator: true }, |this| {
            this.await_next(at, exhausted);
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Op::Jump, start);
        self.place(exhausted);
        self.op(iter.at, EndAsyncFor);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn return_statement(&mut self, statement: Position, value: OptExpr<'a>) -> Result {
        if !self.unit.scope.is_function() {
            return fail(statement, "'return' outside function");
        } else if value.is_some() && self.unit.scope.flags.contains(CodeFlags::COROUTINE | CodeFlags::GENERATOR) {
            return fail(statement, "'return' with value in async generator");
        }
        let constant = value.map_or(Some(&Constant::None), |value| value.constant());
        let mut at = statement;
        match value {
            Some(value) if constant.is_none() => self.expression(value)?,
            Some(value) if value.at.line == statement.line => {
                at = value.at;
                self.op(at, Nop);
            }
            _ => {}
        }
        if value.is_none_or(|value| value.at.line != statement.line) {
            self.op(at, Nop);
        }
        self.unwind(&mut at, constant.is_none(), false)?;
        if let Some(constant) = constant {
            self.load(at, constant.clone());
        }
        self.op(at, ReturnValue);
        Ok(())
    }

    fn leave_loop(&mut self, statement: Position, is_break: bool) -> Result {
        let mut at = statement;
        self.op(at, Nop);
        let Some(Block::Loop { start, end, has_iterator }) = self.unwind(&mut at, false, true)? else {
            return fail(statement, if is_break { "'break' outside loop" } else { "'continue' not properly in loop" });
        };
        if is_break && has_iterator {
            self.op(at, PopTop);
        }
        self.jump(at, Op::Jump, if is_break { end } else { start });
        Ok(())
    }

    fn assert(&mut self, at: Position, test: &'a Expr<'a>, message: OptExpr<'a>) -> Result {
        if matches!(test.kind(), ExprKind::Tuple { elts: [_, ..], .. })
            || matches!(test.constant(), Some(Constant::Tuple(items)) if !items.is_empty())
        {
            self.warn(at, "assertion is always true, perhaps remove parentheses?");
        }
        if self.optimize > 0 {
            return Ok(());
        }
        let [end] = self.labels();
        self.jump_if(test, true, end)?;
        self.op(at, LoadAssertionError);
        if let Some(message) = message {
            self.expression(message)?;
            self.emit(at, Call, 0);
        }
        self.emit(test.at, RaiseVarargs, 1);
        self.place(end);
        Ok(())
    }

    fn import(&mut self, at: Position, alias: &Alias<'a>) -> Result {
        self.load(at, Constant::Int(0));
        self.load(at, Constant::None);
        self.named(at, ImportName, alias.name);
        let mut parts = alias.name.split('.').peekable();
        let first = parts.next().unwrap_or_default();
        let Some(name) = alias.asname.filter(|_| parts.peek().is_some()) else {
            return self.store(at, alias.asname.unwrap_or(first));
        };
        while let Some(part) = parts.next() {
            self.named(at, ImportFrom, part);
            if parts.peek().is_some() {
                self.ops(at, &[(Swap, 2), (PopTop, 0)]);
            }
        }
        self.store(at, name)?;
        self.op(at, PopTop);
        Ok(())
    }

    fn import_from(&mut self, at: Position, module: Option<Name<'a>>, names: &[&Alias<'a>], level: i32) -> Result {
        let last = self.futures.last;
        if module == Some("__future__") && level == 0 && (at.line, at.column) > (last.end_line, last.end_column) {
            return fail(at, "from __future__ imports must occur at the beginning of the file");
        }
        self.load(at, Constant::Int(level.into()));
        self.load(at, text_tuple(names.iter().map(|alias| alias.name)));
        self.named(at, ImportName, module.unwrap_or_default());
        if names[0].name == "*" {
            self.intrinsic(at, Intrinsic1::ImportStar);
            self.op(NOWHERE, PopTop);
            return Ok(());
        }
        for alias in names {
            self.named(at, ImportFrom, alias.name);
            self.store(at, alias.asname.unwrap_or(alias.name))?;
        }
        self.op(at, PopTop);
        Ok(())
    }

    fn augmented(&mut self, statement: Position, target: &'a Expr<'a>, op: Operator, operand: &'a Expr<'a>) -> Result {
        let at = target.at;
        let update = |this: &mut Self| {
            this.expression(operand).map(|()| this.emit(statement, BinaryOp, op.binary_op().to_arg(true)))
        };
        match target.kind() {
            ExprKind::Attribute { value, attr, .. } => {
                self.expression(value)?;
                self.emit(at, Copy, 1);
                let at = attribute_position(at, at, attr);
                self.named(at, LoadAttr, attr);
                update(self)?;
                self.emit(at, Swap, 2);
                self.named(at, StoreAttr, attr);
            }
            ExprKind::Subscript { value, slice, .. } => {
                self.expression(value)?;
                if self.subscript(slice)? {
                    self.ops(at, &[(Copy, 3), (Copy, 3), (Copy, 3), (BinarySlice, 0)]);
                    update(self)?;
                    self.ops(at, &[(Swap, 4), (Swap, 3), (Swap, 2), (StoreSlice, 0)]);
                } else {
                    self.ops(at, &[(Copy, 2), (Copy, 2), (BinarySubscr, 0)]);
                    update(self)?;
                    self.ops(at, &[(Swap, 3), (Swap, 2), (StoreSubscr, 0)]);
                }
            }
            ExprKind::Name { id, .. } => {
                self.variable(at, id, Usage::Load)?;
                update(self)?;
                self.store(at, id)?;
            }
            _ => return fail(at, "illegal expression for augmented assignment"),
        }
        Ok(())
    }

    fn annotated(
        &mut self,
        at: Position,
        target: &'a Expr<'a>,
        annotation: &'a Expr<'a>,
        value: OptExpr<'a>,
        simple: bool,
    ) -> Result {
        let evaluates = matches!(self.unit.kind, UnitKind::Module | UnitKind::Class);
        if let Some(value) = value {
            self.expressions(&[value, target])?;
        }
        match target.kind() {
            ExprKind::Name { id, .. } => {
                check_target(at, id, Usage::Store)?;
                if simple && evaluates {
                    self.annotation(at, annotation)?;
                    self.named(at, LoadName, "__annotations__");
                    self.load(at, Constant::text(self.mangle(id)));
                    self.op(at, StoreSubscr);
                }
            }
            ExprKind::Attribute { value: owner, attr, .. } if value.is_none() => {
                check_target(at, attr, Usage::Store)?;
                self.discard(owner)?;
            }
            ExprKind::Subscript { value: owner, slice, .. } if value.is_none() => {
                self.discard(owner)?;
                self.discard_subscript(slice)?;
            }
            _ => {}
        }
        if !simple && evaluates && !self.annotations_are_text() { self.discard(annotation) } else { Ok(()) }
    }

    fn discard(&mut self, value: &'a Expr<'a>) -> Result {
        self.expression(value).map(|()| self.op(value.at, PopTop))
    }

    fn discard_subscript(&mut self, slice: &'a Expr<'a>) -> Result {
        match slice.kind() {
            ExprKind::Slice { lower, upper, step } => {
                [lower, upper, step].into_iter().flatten().try_for_each(|part| self.discard(part))
            }
            ExprKind::Tuple { elts, .. } => elts.iter().try_for_each(|item| self.discard_subscript(item)),
            _ => self.discard(slice),
        }
    }
}
