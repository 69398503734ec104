//! Expressions, as values and as conditions.

use super::names::check_target;
use super::{Generator, NOWHERE, STACK_GUIDELINE, UnitKind, fail};
use crate::bytecode::Opcode::*;
use crate::bytecode::{self, CodeFlags, Constant, Conversion, Intrinsic1, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::flow::{Label, Op};

/// Moves the start of `at` to the attribute's name, if the attribute expression begins on an earlier line.
pub fn attribute_position(mut at: Position, attribute: Position, name: Name) -> Position {
    if at.line != attribute.end_line {
        at.line = attribute.end_line;
        at.end_line = at.end_line.max(at.line);
        match attribute.end_column.saturating_sub(name.chars().count() as i32) {
            ..0 => (at.column, at.end_column) = (-1, -1),
            column => at.column = column,
        }
        if at.line == at.end_line {
            at.end_column = at.end_column.max(at.column);
        }
    }
    at
}

impl<'a> Generator<'a, '_> {
    pub(super) fn expressions(&mut self, nodes: &[&'a Expr<'a>]) -> Result {
        nodes.iter().try_for_each(|node| self.expression(node))
    }

    fn expression_or_none(&mut self, at: Position, node: OptExpr<'a>) -> Result {
        match node {
            Some(node) => self.expression(node),
            None => Ok(self.load(at, Constant::None)),
        }
    }

    pub(super) fn expression(&mut self, node: &'a Expr<'a>) -> Result {
        self.context.descend()?;
        let at = node.at;
        match node.kind() {
            ExprKind::Constant { value, .. } => self.load(at, value.clone()),
            ExprKind::Name { id, ctx } => self.variable(at, id, ctx)?,
            ExprKind::NamedExpr { target, value } => {
                self.expression(value)?;
                self.emit(at, Copy, 1);
                self.expression(target)?;
            }
            ExprKind::BoolOp { op, values } => self.boolean(at, op, values)?,
            ExprKind::BinOp { left, op, right } => {
                self.expression(left)?;
                self.expression(right)?;
                self.emit(at, BinaryOp, op.binary_op().to_arg(false));
            }
            ExprKind::UnaryOp { op, operand } => {
                self.expression(operand)?;
                match op {
                    UnaryOperator::Invert => self.op(at, UnaryInvert),
                    UnaryOperator::Not => self.op(at, UnaryNot),
                    UnaryOperator::USub => self.op(at, UnaryNegative),
                    UnaryOperator::UAdd => self.intrinsic(at, Intrinsic1::UnaryPositive),
                }
            }
            ExprKind::Lambda { args, body } => self.lambda(node, args, body)?,
            ExprKind::IfExp { test, body, orelse } => self.choose(test, body, orelse, &Self::expression)?,
            ExprKind::Dict { keys, values } => self.dict(at, keys, values)?,
            ExprKind::Set { elts } => self.display(at, elts, 0, BuildSet)?,
            ExprKind::List { elts, ctx: Usage::Load } => self.display(at, elts, 0, BuildList)?,
            ExprKind::Tuple { elts, ctx: Usage::Load } => self.display(at, elts, 0, BuildTuple)?,
            ExprKind::List { elts, ctx } | ExprKind::Tuple { elts, ctx } => self.targets(at, elts, ctx)?,
            ExprKind::ListComp { generators, .. }
            | ExprKind::SetComp { generators, .. }
            | ExprKind::DictComp { generators, .. }
            | ExprKind::GeneratorExp { generators, .. } => self.comprehension(node, generators)?,
            ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } | ExprKind::Await { .. } => self.suspension(node)?,
            ExprKind::Compare { left, ops, comparators } => {
                if let Some(failed) = self.comparisons(at, left, ops, comparators, true)? {
                    let [end] = self.labels();
                    self.jump(NOWHERE, Op::Jump, end);
                    self.place(failed);
                    self.ops(at, &[(Swap, 2), (PopTop, 0)]);
                    self.place(end);
                }
            }
            ExprKind::Call { func, args, keywords } => self.call(at, func, args, keywords)?,
            ExprKind::FormattedValue { value, conversion, format_spec } => {
                self.expression(value)?;
                self.expressions(format_spec.as_slice())?;
                let Some(conversion) =
                    [-1, b's'.into(), b'r'.into(), b'a'.into()].iter().position(|&known| known == conversion)
                else {
                    return fail(at, alloc::format!("Unrecognized conversion character {conversion}"));
                };
                self.emit(at, FormatValue, conversion as u32 | format_spec.map_or(0, |_| Conversion::HAS_SPEC));
            }
            ExprKind::JoinedStr { values } => self.joined(at, values)?,
            ExprKind::Attribute { value, attr, ctx } => {
                if ctx != Usage::Load || !self.super_attribute(node, false)? {
                    self.expression(value)?;
                    let at = attribute_position(at, at, attr);
                    if ctx == Usage::Store {
                        check_target(at, attr, ctx)?;
                    }
                    self.named(at, [LoadAttr, StoreAttr, DeleteAttr][ctx as usize], attr);
                }
            }
            ExprKind::Subscript { value, slice, ctx: Usage::Del } => {
                self.expressions(&[value, slice])?;
                self.op(at, DeleteSubscr);
            }
            ExprKind::Subscript { value, slice, ctx } => {
                if ctx == Usage::Load {
                    self.lint_subscript(value, slice);
                }
                self.expression(value)?;
                let opcodes =
                    if self.subscript(slice)? { [BinarySlice, StoreSlice] } else { [BinarySubscr, StoreSubscr] };
                self.op(at, opcodes[ctx as usize]);
            }
            ExprKind::Starred { ctx: Usage::Store, .. } => {
                return fail(at, "starred assignment target must be in a list or tuple");
            }
            ExprKind::Starred { .. } => return fail(at, "can't use starred expression here"),
            ExprKind::Slice { lower, upper, step } => {
                self.expression_or_none(at, lower)?;
                self.expression_or_none(at, upper)?;
                self.expressions(step.as_slice())?;
                self.emit(at, BuildSlice, 2 + u32::from(step.is_some()));
            }
        }
        Ok(())
    }

    /// Pushes an index, or the two bounds of a slice with no step, and tells whether it was the bounds.
    pub(super) fn subscript(&mut self, slice: &'a Expr<'a>) -> Result<bool> {
        let ExprKind::Slice { lower, upper, step: None } = slice.kind() else {
            return self.expression(slice).map(|()| false);
        };
        self.expression_or_none(slice.at, lower)?;
        self.expression_or_none(slice.at, upper).map(|()| true)
    }

    fn boolean(&mut self, at: Position, op: BoolOperator, values: Exprs<'a>) -> Result {
        let [end] = self.labels();
        for value in &values[..values.len() - 1] {
            self.expression(value)?;
            self.emit(at, Copy, 1);
            self.jump(at, if op == BoolOperator::And { PopJumpIfFalse } else { PopJumpIfTrue }, end);
            self.op(at, PopTop);
        }
        self.expression(values[values.len() - 1])?;
        self.place(end);
        Ok(())
    }

    fn choose(
        &mut self,
        test: &'a Expr<'a>,
        body: &'a Expr<'a>,
        orelse: &'a Expr<'a>,
        branch: &dyn Fn(&mut Self, &'a Expr<'a>) -> Result,
    ) -> Result {
        let [otherwise, end] = self.labels();
        self.jump_if(test, false, otherwise)?;
        branch(self, body)?;
        self.jump(NOWHERE, Op::Jump, end);
        self.place(otherwise);
        branch(self, orelse)?;
        self.place(end);
        Ok(())
    }

    fn joined(&mut self, at: Position, values: Exprs<'a>) -> Result {
        if values.len() > STACK_GUIDELINE {
            self.load(at, Constant::text(""));
            let join = self.name_index("join");
            self.ops(at, &[(LoadAttr, join << 1 | 1), (BuildList, 0)]);
            values.iter().try_for_each(|value| self.expression(value).map(|()| self.emit(at, ListAppend, 1)))?;
            self.emit(at, Call, 1);
            return Ok(());
        }
        self.expressions(values)?;
        if values.len() != 1 {
            self.emit(at, BuildString, values.len() as u32);
        }
        Ok(())
    }

    pub(super) fn compare(&mut self, at: Position, op: Comparison) {
        use bytecode::CompareOp::{Eq, Ge, Gt, Le, Lt, Ne};
        match op {
            Comparison::Is | Comparison::IsNot => self.emit(at, IsOp, u32::from(op == Comparison::IsNot)),
            Comparison::In | Comparison::NotIn => self.emit(at, ContainsOp, u32::from(op == Comparison::NotIn)),
            _ => self.emit(at, CompareOp, [Eq, Ne, Lt, Le, Gt, Ge][op as usize].to_arg()),
        }
    }

    /// Gives, for a chain, where it jumps when a comparison before the last fails, with an operand left on the stack.
    /// With `keep_result`, the false result is left above it.
    fn comparisons(
        &mut self,
        at: Position,
        left: &'a Expr<'a>,
        ops: &[Comparison],
        operands: Exprs<'a>,
        keep_result: bool,
    ) -> Result<Option<Label>> {
        self.lint_identity(at, left, ops, operands);
        self.expression(left)?;
        let [failed] = self.labels();
        for (index, (&op, operand)) in ops.iter().zip(operands).enumerate() {
            self.expression(operand)?;
            if index + 1 == ops.len() {
                self.compare(at, op);
                break;
            }
            self.ops(at, &[(Swap, 2), (Copy, 2)]);
            self.compare(at, op);
            if keep_result {
                self.emit(at, Copy, 1);
            }
            self.jump(at, PopJumpIfFalse, failed);
            if keep_result {
                self.op(at, PopTop);
            }
        }
        Ok((ops.len() > 1).then_some(failed))
    }

    /// Jumps to `target` if the truth of `node` is `truth`.
    pub(super) fn jump_if(&mut self, node: &'a Expr<'a>, truth: bool, target: Label) -> Result {
        self.context.descend()?;
        let (at, opcode) = (node.at, if truth { PopJumpIfTrue } else { PopJumpIfFalse });
        match node.kind() {
            ExprKind::UnaryOp { op: UnaryOperator::Not, operand } => self.jump_if(operand, !truth, target)?,
            ExprKind::BoolOp { op, values: [leading @ .., last] } => {
                let (decisive, [end]) = (op == BoolOperator::Or, self.labels());
                for value in leading {
                    self.jump_if(value, decisive, if decisive == truth { target } else { end })?;
                }
                self.jump_if(last, truth, target)?;
                self.place(end);
            }
            ExprKind::IfExp { test, body, orelse } => {
                self.choose(test, body, orelse, &|this, branch| this.jump_if(branch, truth, target))?
            }
            ExprKind::Compare { left, ops, comparators } => {
                let failed = self.comparisons(at, left, ops, comparators, false)?;
                self.jump(at, opcode, target);
                if let Some(failed) = failed {
                    let [end] = self.labels();
                    self.jump(NOWHERE, Op::Jump, end);
                    self.place(failed);
                    self.op(at, PopTop);
                    if !truth {
                        self.jump(NOWHERE, Op::Jump, target);
                    }
                    self.place(end);
                }
            }
            _ => {
                self.expression(node)?;
                self.jump(at, opcode, target);
            }
        }
        Ok(())
    }

    fn suspension(&mut self, node: &'a Expr<'a>) -> Result {
        let (at, in_function) = (node.at, self.unit.scope.is_function());
        match node.kind() {
            ExprKind::Await { value } => {
                if !self.claim_top_level_await() && !in_function {
                    return fail(at, "'await' outside function");
                } else if self.unit.kind != UnitKind::Comprehension {
                    self.require_async(at, "await")?;
                }
                self.expression(value)?;
                self.await_value(at, 0);
            }
            ExprKind::YieldFrom { .. } if !in_function => return fail(at, "'yield from' outside function"),
            _ if !in_function => return fail(at, "'yield' outside function"),
            ExprKind::YieldFrom { .. } if self.unit.kind == UnitKind::AsyncFunction => {
                return fail(at, "'yield from' inside async function");
            }
            ExprKind::YieldFrom { value } => {
                self.expression(value)?;
                self.op(at, GetYieldFromIter);
                self.delegate(at, false);
            }
            ExprKind::Yield { value } => {
                self.expression_or_none(at, value)?;
                self.yield_value(at);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn yield_value(&mut self, at: Position) {
        if self.unit.scope.flags.contains(CodeFlags::GENERATOR | CodeFlags::COROUTINE) {
            self.intrinsic(at, Intrinsic1::AsyncGenWrap);
        }
        self.ops(at, &[(YieldValue, 0), (Resume, 1)]);
    }

    /// `origin` is 1 for the result of `__aenter__`, 2 for that of `__aexit__`, and otherwise 0.
    pub(super) fn await_value(&mut self, at: Position, origin: u32) {
        self.emit(at, GetAwaitable, origin);
        self.delegate(at, true);
    }

    pub(super) fn await_next(&mut self, at: Position, exhausted: Label) {
        self.jump(at, Op::SetupFinally, exhausted);
        self.op(at, GetAnext);
        self.delegate(at, true);
        self.op(at, Op::PopBlock);
    }

    /// Passes values to and from the iterator on the stack until it ends.
    fn delegate(&mut self, at: Position, is_await: bool) {
        let [send, thrown, end] = self.labels();
        self.load(at, Constant::None);
        self.place(send);
        self.jump(at, Send, end);
        self.jump(at, Op::SetupFinally, thrown);
        self.op(at, YieldValue);
        self.op(NOWHERE, Op::PopBlock);
        self.emit(at, Resume, 2 + u32::from(is_await));
        self.jump(at, Op::JumpNoInterrupt, send);
        self.place(thrown);
        self.op(at, CleanupThrow);
        self.place(end);
        self.op(at, EndSend);
    }
}
