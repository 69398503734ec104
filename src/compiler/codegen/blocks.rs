//! `try` and `with`, and what `return`, `break` and `continue` must do to leave the blocks that they are in.

use super::{Generator, NOWHERE, fail};
use crate::bytecode::Opcode::*;
use crate::bytecode::{Constant, Intrinsic2, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::flow::{Label, Op};

const MAX_BLOCKS: usize = 20;

#[derive(Clone, core::marker::Copy)]
pub enum Block<'a> {
    Loop {
        start: Label,
        end: Label,
        has_iterator: bool,
    },
    TryExcept,
    /// The body of a `try`, with its `finally`.
    TryFinally(Body<'a>),
    /// A `finally` that an exception has entered.
    Finally,
    With {
        at: Position,
        is_async: bool,
    },
    /// The body of an `except`, with the name that it binds.
    Handler(Option<Name<'a>>),
    /// A return value that waits for a `finally` to end.
    PendingValue,
    GroupHandlers,
    /// Counts towards the limit, and needs nothing done.
    Plain,
}

impl<'a> Generator<'a, '_> {
    pub(super) fn inside(&mut self, at: Position, block: Block<'a>, body: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.unit.blocks.len() > MAX_BLOCKS {
            return fail(at, "too many statically nested blocks");
        }
        self.unit.blocks.push(block);
        body(self)?;
        self.unit.blocks.pop();
        Ok(())
    }

    /// Leaves every block, or with `to_loop` those inside the innermost loop, which it gives.
    /// `keep_top` keeps the value on top of the stack there.
    pub(super) fn unwind(&mut self, at: &mut Position, keep_top: bool, to_loop: bool) -> Result<Option<Block<'a>>> {
        match self.unit.blocks.last().copied() {
            None => Ok(None),
            Some(Block::GroupHandlers) => {
                fail(*at, "'break', 'continue' and 'return' cannot appear in an except* block")
            }
            Some(block @ Block::Loop { .. }) if to_loop => Ok(Some(block)),
            Some(block) => {
                self.unit.blocks.pop();
                self.leave_block(at, block, keep_top)?;
                let found = self.unwind(at, keep_top, to_loop);
                self.unit.blocks.push(block);
                found
            }
        }
    }

    fn leave_block(&mut self, at: &mut Position, block: Block<'a>, keep_top: bool) -> Result {
        let uncover = |this: &mut Self, at: Position| {
            if keep_top {
                this.emit(at, Swap, 2);
            }
        };
        match block {
            Block::Loop { has_iterator: false, .. } | Block::GroupHandlers | Block::Plain => {}
            Block::Loop { .. } | Block::PendingValue => {
                uncover(self, *at);
                self.op(*at, PopTop);
            }
            Block::TryExcept => self.op(*at, Op::PopBlock),
            Block::TryFinally(body) => {
                self.op(*at, Op::PopBlock);
                if keep_top {
                    self.inside(*at, Block::PendingValue, |this| this.statements(body))
                } else {
                    self.statements(body)
                }?;
                *at = NOWHERE;
            }
            Block::Finally => {
                uncover(self, *at);
                self.op(*at, PopTop);
                uncover(self, *at);
                self.op(*at, Op::PopBlock);
                self.op(*at, PopExcept);
            }
            Block::With { at: with, is_async } => {
                self.op(with, Op::PopBlock);
                uncover(self, with);
                self.exit_normally(with, is_async);
                *at = NOWHERE;
            }
            Block::Handler(name) => {
                if name.is_some() {
                    self.op(*at, Op::PopBlock);
                }
                uncover(self, *at);
                self.op(*at, Op::PopBlock);
                self.op(*at, PopExcept);
                self.unbind(*at, name)?;
            }
        }
        Ok(())
    }

    fn unbind(&mut self, at: Position, name: Option<Name<'a>>) -> Result {
        let Some(name) = name else { return Ok(()) };
        self.load(at, Constant::None);
        self.store(at, name)?;
        self.variable(at, name, Usage::Del)
    }

    /// The handler for an exception that is raised while another is being handled.
    fn restore_and_reraise(&mut self, label: Label) {
        self.place(label);
        self.ops(NOWHERE, &[(Copy, 3), (PopExcept, 0), (Reraise, 1)]);
    }

    fn begin_handling(&mut self, at: Position, handler: Label, cleanup: Label) {
        self.place(handler);
        self.jump(at, Op::SetupCleanup, cleanup);
        self.op(at, PushExcInfo);
    }

    fn protect(&mut self, at: Position, op: Op, handler: Label) {
        self.jump(at, op, handler);
        let [body] = self.labels();
        self.place(body);
    }

    pub(super) fn try_statement(&mut self, node: &'a Stmt<'a>) -> Result {
        let (StmtKind::Try { body, handlers, orelse, finalbody }
        | StmtKind::TryStar { body, handlers, orelse, finalbody }) = node.kind()
        else {
            return Ok(());
        };
        let guarded = |this: &mut Self| match node.kind() {
            _ if handlers.is_empty() => this.statements(body),
            StmtKind::Try { .. } => this.try_except(node.at, body, handlers, orelse),
            _ => this.try_except_star(node.at, body, handlers, orelse),
        };
        if finalbody.is_empty() {
            return guarded(self);
        }
        let [handler, cleanup, end] = self.labels();
        self.protect(node.at, Op::SetupFinally, handler);
        self.inside(node.at, Block::TryFinally(finalbody), guarded)?;
        self.op(NOWHERE, Op::PopBlock);
        self.statements(finalbody)?;
        self.jump(NOWHERE, Op::Jump, end);
        self.begin_handling(NOWHERE, handler, cleanup);
        self.inside(NOWHERE, Block::Finally, |this| this.statements(finalbody))?;
        self.emit(NOWHERE, Reraise, 0);
        self.restore_and_reraise(cleanup);
        self.place(end);
        Ok(())
    }

    fn try_body(&mut self, at: Position, body: Body<'a>, handler: Label) -> Result {
        self.protect(at, Op::SetupFinally, handler);
        self.inside(at, Block::TryExcept, |this| this.statements(body))?;
        self.op(NOWHERE, Op::PopBlock);
        Ok(())
    }

    fn try_except(&mut self, at: Position, body: Body<'a>, handlers: Handlers<'a>, orelse: Body<'a>) -> Result {
        let [first, cleanup, end] = self.labels();
        self.try_body(at, body, first)?;
        self.statements(orelse)?;
        self.jump(NOWHERE, Op::Jump, end);
        self.begin_handling(NOWHERE, first, cleanup);
        self.inside(at, Block::Plain, |this| {
            let last = handlers.len() - 1;
            handlers.iter().enumerate().try_for_each(|(index, handler)| this.handler(handler, index == last, end))
        })?;
        self.emit(NOWHERE, Reraise, 0);
        self.restore_and_reraise(cleanup);
        self.place(end);
        Ok(())
    }

    fn handler(&mut self, handler: &ExceptHandler<'a>, is_last: bool, end: Label) -> Result {
        let ((class, name, body), at) = (handler.parts(), handler.at);
        let [next, failed, start] = self.labels();
        if let Some(class) = class {
            self.expression(class)?;
            self.op(at, CheckExcMatch);
            self.jump(at, PopJumpIfFalse, next);
        } else if !is_last {
            return fail(at, "default 'except:' must be last");
        }
        self.capture_exception(at, name)?;
        if name.is_some() {
            self.jump(at, Op::SetupCleanup, failed);
        }
        self.place(start);
        self.inside(at, Block::Handler(name), |this| this.statements(body))?;
        self.leave_block(&mut { NOWHERE }, Block::Handler(name), false)?;
        self.jump(NOWHERE, Op::Jump, end);
        if name.is_some() {
            self.place(failed);
            self.unbind(NOWHERE, name)?;
            self.emit(NOWHERE, Reraise, 1);
        }
        self.place(next);
        Ok(())
    }

    fn capture_exception(&mut self, at: Position, name: Option<Name<'a>>) -> Result {
        match name {
            Some(name) => self.store(at, name),
            None => Ok(self.op(at, PopTop)),
        }
    }

    /// While the handlers run, the stack holds the original exception, a list of what they raised, and what is left.
    fn try_except_star(&mut self, at: Position, body: Body<'a>, handlers: Handlers<'a>, orelse: Body<'a>) -> Result {
        let [first, cleanup, otherwise, combine, reraise, end] = self.labels();
        self.try_body(at, body, first)?;
        self.jump(NOWHERE, Op::Jump, otherwise);
        self.begin_handling(NOWHERE, first, cleanup);
        self.ops(handlers[0].at, &[(BuildList, 0), (Copy, 2)]);
        self.inside(at, Block::GroupHandlers, |this| {
            handlers.iter().try_for_each(|handler| this.group_handler(handler))
        })?;
        self.emit(NOWHERE, ListAppend, 1);
        self.jump(NOWHERE, Op::Jump, combine);
        self.place(combine);
        self.ops(NOWHERE, &[(CallIntrinsic2, Intrinsic2::PrepReraiseStar.number()), (Copy, 1)]);
        self.jump(NOWHERE, PopJumpIfNotNone, reraise);
        self.op(NOWHERE, PopTop);
        self.op(NOWHERE, Op::PopBlock);
        self.op(NOWHERE, PopExcept);
        self.jump(NOWHERE, Op::Jump, end);
        self.place(reraise);
        self.op(NOWHERE, Op::PopBlock);
        self.ops(NOWHERE, &[(Swap, 2), (PopExcept, 0), (Reraise, 0)]);
        self.restore_and_reraise(cleanup);
        self.place(otherwise);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn group_handler(&mut self, handler: &ExceptHandler<'a>) -> Result {
        let ((class, name, body), at) = (handler.parts(), handler.at);
        let [handled, unmatched, failed, next] = self.labels();
        if let Some(class) = class {
            self.expression(class)?;
            self.ops(at, &[(CheckEgMatch, 0), (Copy, 1)]);
            self.jump(at, PopJumpIfNone, unmatched);
        }
        self.capture_exception(at, name)?;
        self.protect(at, Op::SetupCleanup, failed);
        self.inside(at, Block::Handler(name), |this| this.statements(body))?;
        self.op(NOWHERE, Op::PopBlock);
        self.unbind(NOWHERE, name)?;
        self.jump(NOWHERE, Op::Jump, handled);
        self.place(failed);
        self.unbind(NOWHERE, name)?;
        self.ops(NOWHERE, &[(ListAppend, 3), (PopTop, 0)]);
        self.jump(NOWHERE, Op::Jump, next);
        self.place(handled);
        self.op(NOWHERE, Nop);
        self.jump(NOWHERE, Op::Jump, next);
        self.place(unmatched);
        self.op(at, PopTop);
        self.place(next);
        Ok(())
    }

    fn exit_normally(&mut self, at: Position, is_async: bool) {
        (0..3).for_each(|_| self.load(at, Constant::None));
        self.emit(at, Call, 2);
        if is_async {
            self.await_value(at, 2);
        }
        self.op(at, PopTop);
    }

    pub(super) fn with(
        &mut self,
        statement: Position,
        items: &'a [&'a WithItem<'a>],
        body: Body<'a>,
        is_async: bool,
    ) -> Result {
        let [item, rest @ ..] = items else { return self.statements(body) };
        if is_async {
            self.require_async(statement, "async with")?;
        }
        let ([handler, cleanup, suppress, suppressed, end], at) = (self.labels(), item.context_expr.at);
        self.expression(item.context_expr)?;
        self.op(at, if is_async { BeforeAsyncWith } else { BeforeWith });
        if is_async {
            self.await_value(at, 1);
        }
        self.protect(at, Op::SetupWith, handler);
        self.inside(at, Block::With { at, is_async }, |this| {
            match item.optional_vars {
                Some(target) => this.expression(target)?,
                None => this.op(at, PopTop),
            }
            this.with(statement, rest, body, is_async)
        })?;
        self.op(if is_async { at } else { NOWHERE }, Op::PopBlock);
        self.exit_normally(at, is_async);
        self.jump(at, Op::Jump, end);

        self.begin_handling(at, handler, cleanup);
        self.op(at, WithExceptStart);
        if is_async {
            self.await_value(at, 2);
        }
        self.jump(NOWHERE, PopJumpIfTrue, suppress);
        self.emit(NOWHERE, Reraise, 2);
        self.place(suppress);
        self.op(NOWHERE, PopTop);
        self.op(NOWHERE, Op::PopBlock);
        self.ops(NOWHERE, &[(PopExcept, 0), (PopTop, 0), (PopTop, 0)]);
        self.jump(NOWHERE, Op::Jump, suppressed);
        self.restore_and_reraise(cleanup);
        self.place(suppressed);
        self.place(end);
        Ok(())
    }
}
