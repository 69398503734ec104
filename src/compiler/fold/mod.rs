//! Replaces expressions whose value is known by constants, and simple `%` formatting by f-strings.

mod arithmetic;

use alloc::rc::Rc;
use alloc::vec::Vec;

pub use arithmetic::{binary, canonical, unary};

use super::ast::reflect::Part;
use super::ast::*;
use super::{Context, Result};
use crate::bytecode::{CodeFlags, Constant, Position};

struct Folder<'a> {
    context: &'a Context,
    optimize: u8,
    /// Annotations become text, so they must stay as they were written.
    keep_annotations: bool,
}

pub fn fold<'a>(context: &'a Context, tree: &'a Mod<'a>, optimize: u8, futures: CodeFlags) -> Result {
    let mut folder = Folder { context, optimize, keep_annotations: futures.contains(CodeFlags::FUTURE_ANNOTATIONS) };
    match tree.kind() {
        ModKind::Module { body, .. } => folder.body(body),
        _ => tree.walk(&mut folder),
    }
}

fn constants(items: Exprs) -> Option<Rc<[Constant]>> {
    items.iter().map(|item| item.constant().cloned()).collect()
}

impl<'a> Folder<'a> {
    /// Folds a body without letting its first statement turn into a docstring.
    fn body(&mut self, body: Body<'a>) -> Result {
        let had_docstring = docstring(body).is_some();
        body.accept(self)?;
        if let Some(text) = docstring(body).filter(|_| !had_docstring) {
            let joined = ExprKind::JoinedStr { values: self.context.slice(&[text]) };
            body[0].replace(StmtKind::Expr { value: Expr::new(self.context, body[0].at, joined) });
        }
        Ok(())
    }

    fn annotation(&mut self, annotation: OptExpr<'a>) -> Result {
        annotation.filter(|_| !self.keep_annotations).accept(self)
    }

    fn constant(&self, value: Constant) -> ExprKind<'a> {
        ExprKind::Constant { value: self.context.constant(value), kind: None }
    }

    /// A display that is only iterated over or searched can be immutable.
    fn freeze(&self, node: &Expr<'a>) {
        let value = match node.kind() {
            ExprKind::List { elts, ctx } if !elts.iter().any(|item| item.is_starred()) => {
                node.replace(ExprKind::Tuple { elts, ctx });
                constants(elts).map(Constant::Tuple)
            }
            ExprKind::Set { elts } => constants(elts).map(Constant::FrozenSet),
            _ => None,
        };
        if let Some(value) = value {
            node.replace(self.constant(value));
        }
    }

    fn simplified(&self, node: &Expr<'a>) -> Option<ExprKind<'a>> {
        let value = match node.kind() {
            ExprKind::UnaryOp { op, operand } => match operand.kind() {
                ExprKind::Compare { left, ops: &[comparison], comparators } if op == UnaryOperator::Not => {
                    let opposite = match comparison {
                        Comparison::Is => Comparison::IsNot,
                        Comparison::IsNot => Comparison::Is,
                        Comparison::In => Comparison::NotIn,
                        Comparison::NotIn => Comparison::In,
                        _ => return None,
                    };
                    operand.replace(ExprKind::Compare { left, ops: self.context.slice(&[opposite]), comparators });
                    // A wrapper that does nothing lets the comparison keep its own position.
                    return Some(ExprKind::BoolOp { op: BoolOperator::And, values: self.context.slice(&[operand]) });
                }
                _ => arithmetic::unary(op, operand.constant()?)?,
            },
            ExprKind::BinOp { left, op, right } => match (left.constant()?, op, right.kind()) {
                (Constant::Str(format), Operator::Mod, ExprKind::Tuple { elts, .. }) => {
                    return self.interpolation(format, elts);
                }
                (left, ..) => arithmetic::binary(left, op, right.constant()?)?,
            },
            ExprKind::Subscript { value, slice, ctx: Usage::Load } => {
                arithmetic::item(value.constant()?, slice.constant()?)?
            }
            ExprKind::Tuple { elts, ctx: Usage::Load } => Constant::Tuple(constants(elts)?),
            ExprKind::Name { id: "__debug__", ctx: Usage::Load } => Constant::Bool(self.optimize == 0),
            ExprKind::Compare { ops: [.., Comparison::In | Comparison::NotIn], comparators: [.., last], .. } => {
                self.freeze(last);
                return None;
            }
            _ => return None,
        };
        Some(self.constant(value))
    }

    fn text(&self, text: &[u8]) -> &'a Expr<'a> {
        Expr::new(self.context, Position::NONE, self.constant(Constant::Str(text.into())))
    }

    /// `"%s %5r" % (a, b)` as an f-string.
    fn interpolation(&self, mut format: &[u8], arguments: Exprs<'a>) -> Option<ExprKind<'a>> {
        let (mut values, mut arguments) = (Vec::new(), arguments.iter());
        loop {
            let mut literal = Vec::new();
            while let [b'%', byte @ b'%', rest @ ..] | [byte @ (..=b'$' | b'&'..), rest @ ..] = format {
                literal.push(*byte);
                format = rest;
            }
            if !literal.is_empty() {
                values.push(self.text(&literal));
            }
            let [_, rest @ ..] = format else { break };
            format = rest;
            values.push(self.field(&mut format, arguments.next().filter(|argument| !argument.is_starred())?)?);
        }
        arguments.next().is_none().then(|| ExprKind::JoinedStr { values: self.context.slice(&values) })
    }

    fn field(&self, format: &mut &[u8], value: &'a Expr<'a>) -> OptExpr<'a> {
        let mut take = |wanted: &[u8], limit: usize| {
            format
                .split_off(..format.iter().take(limit).take_while(|byte| wanted.contains(byte)).count())
                .unwrap_or_default()
        };
        let number = |digits: &[u8]| digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        let (flags, width) = (take(b"-+ #0", usize::MAX), take(b"0123456789", 2));
        let precision = (!take(b".", 1).is_empty()).then(|| number(take(b"0123456789", 2)));
        let conversion = i32::from(*take(b"sra", 1).first()?);
        let mut spec = Vec::new();
        if !flags.contains(&b'-') && !width.is_empty() {
            spec.push(b'>');
        }
        spec.extend(width);
        spec.extend(precision.map(|precision| alloc::format!(".{precision}")).unwrap_or_default().bytes());
        let format_spec = (!spec.is_empty()).then(|| self.text(&spec));
        Some(Expr::new(self.context, value.at, ExprKind::FormattedValue { value, conversion, format_spec }))
    }
}

impl<'a> Visitor<'a> for Folder<'a> {
    fn as_dyn(&mut self) -> &mut dyn Visitor<'a> {
        self
    }

    fn stmt(&mut self, node: &'a Stmt<'a>) -> Result {
        self.context.descend()?;
        match node.kind() {
            StmtKind::FunctionDef { args, body, decorator_list, returns, type_params, .. }
            | StmtKind::AsyncFunctionDef { args, body, decorator_list, returns, type_params, .. } => {
                args.accept(self)?;
                self.body(body)?;
                decorator_list.accept(self)?;
                type_params.accept(self)?;
                self.annotation(returns)
            }
            StmtKind::ClassDef { bases, keywords, body, decorator_list, type_params, .. } => {
                [bases, decorator_list].into_iter().try_for_each(|list| list.accept(self))?;
                keywords.accept(self)?;
                type_params.accept(self)?;
                self.body(body)
            }
            StmtKind::AnnAssign { target, annotation, value, .. } => {
                self.expr(target)?;
                self.annotation(Some(annotation))?;
                value.accept(self)
            }
            StmtKind::For { iter, .. } => node.walk(self).map(|()| self.freeze(iter)),
            _ => node.walk(self),
        }
    }

    fn expr(&mut self, node: &'a Expr<'a>) -> Result {
        self.context.descend()?;
        node.walk(self)?;
        if let Some(kind) = self.simplified(node) {
            node.replace(kind);
        }
        Ok(())
    }

    fn pattern(&mut self, node: &'a Pattern<'a>) -> Result {
        self.context.descend()?;
        node.walk(self)
    }

    fn comprehension(&mut self, node: &'a Comprehension<'a>) -> Result {
        node.walk(self).map(|()| self.freeze(node.iter))
    }

    fn arg(&mut self, node: &'a Arg<'a>) -> Result {
        self.annotation(node.annotation)
    }
}
