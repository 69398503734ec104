//! Calls, with the special forms for methods and for `super()`.

use alloc::format;
use alloc::vec::Vec;

use super::expressions::attribute_position;
use super::names::check_target;
use super::{Generator, STACK_GUIDELINE, fail, text_tuple};
use crate::bytecode::Opcode::*;
use crate::bytecode::{Constant, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::symbols::{Home, Uses};

fn check_keywords(keywords: Keywords) -> Result {
    let mut seen = hashbrown::HashSet::new();
    for keyword in keywords {
        let Some(name) = keyword.arg else { continue };
        check_target(keyword.at, name, Usage::Store)?;
        if !seen.insert(name) {
            return fail(keyword.at, format!("keyword argument repeated: {name}"));
        }
    }
    Ok(())
}

fn unpacks(args: &[&Expr], keywords: Keywords) -> bool {
    args.iter().any(|arg| arg.is_starred()) || keywords.iter().any(|keyword| keyword.arg.is_none())
}

impl<'a> Generator<'a, '_> {
    pub(super) fn call(
        &mut self,
        at: Position,
        callee: &'a Expr<'a>,
        args: Exprs<'a>,
        keywords: Keywords<'a>,
    ) -> Result {
        let is_module = |owner: &Expr<'a>| {
            owner
                .name()
                .filter(|name| !self.outer.is_empty() || !self.unit.overrides.contains_key(name))
                .is_some_and(|name| self.table.scopes[0].symbols.get(name).uses.contains(Uses::IMPORTED))
        };
        if let ExprKind::Attribute { value, attr, .. } = callee.kind()
            && !is_module(value)
            && args.len() + keywords.len() + usize::from(!keywords.is_empty()) < STACK_GUIDELINE
            && !unpacks(args, keywords)
        {
            check_keywords(keywords)?;
            let name_at = attribute_position(callee.at, callee.at, attr);
            if !self.super_attribute(callee, true)? {
                self.expression(value)?;
                let index = self.name_index(attr);
                self.emit(name_at, LoadAttr, index << 1 | 1);
            }
            self.plain_arguments(name_at, args, keywords)?;
            self.emit(attribute_position(at, callee.at, attr), Call, (args.len() + keywords.len()) as u32);
            return Ok(());
        }
        self.lint_callee(callee);
        self.op(callee.at, PushNull);
        self.expression(callee)?;
        self.arguments(at, 0, args, keywords)
    }

    fn plain_arguments(&mut self, at: Position, args: &[&'a Expr<'a>], keywords: Keywords<'a>) -> Result {
        self.expressions(args)?;
        keywords.iter().try_for_each(|keyword| self.expression(keyword.value))?;
        if !keywords.is_empty() {
            let names = self.unit.constants.add(text_tuple(keywords.iter().filter_map(|keyword| keyword.arg)));
            self.emit(at, KwNames, names);
        }
        Ok(())
    }

    /// Evaluates the arguments, after the `pushed` that are on the stack, and calls.
    pub(super) fn arguments(
        &mut self,
        at: Position,
        pushed: u32,
        args: &[&'a Expr<'a>],
        keywords: Keywords<'a>,
    ) -> Result {
        check_keywords(keywords)?;
        if args.len() + 2 * keywords.len() <= STACK_GUIDELINE && !unpacks(args, keywords) {
            self.plain_arguments(at, args, keywords)?;
            self.emit(at, Call, pushed + (args.len() + keywords.len()) as u32);
            return Ok(());
        }
        match args.first().map(|first| first.kind()) {
            Some(ExprKind::Starred { value, .. }) if args.len() == 1 && pushed == 0 => self.expression(value)?,
            _ => self.display(at, args, pushed, BuildTuple)?,
        }
        if !keywords.is_empty() {
            let key = |name| {
                Expr::new(
                    self.context,
                    at,
                    ExprKind::Constant { value: self.context.constant(Constant::text(name)), kind: None },
                )
            };
            let pairs: Vec<_> = keywords.iter().map(|keyword| (keyword.arg.map(key), keyword.value)).collect();
            self.mapping(at, &pairs, DictMerge)?;
        }
        self.emit(at, CallFunctionEx, u32::from(!keywords.is_empty()));
        Ok(())
    }

    /// Loads `super().name` or `super(a, b).name` in one instruction, and tells whether `node` was of that form.
    pub(super) fn super_attribute(&mut self, node: &'a Expr<'a>, is_method: bool) -> Result<bool> {
        let ExprKind::Attribute { value: call, attr, .. } = node.kind() else { return Ok(false) };
        let ExprKind::Call { func, args, keywords: [] } = call.kind() else { return Ok(false) };
        if func.name() != Some("super") || attr == "__class__" {
            return Ok(false);
        }
        let is_builtin =
            self.unit.home("super") == Home::Global && self.table.scopes[0].symbols.find("super").is_none();
        let implicit = args.is_empty() && self.unit.header.arg_count > 0 && self.unit.home("__class__") == Home::Free;
        if !is_builtin || !implicit && (args.len() != 2 || unpacks(args, &[])) {
            return Ok(false);
        }
        self.expression(func)?;
        self.expressions(args)?;
        if implicit {
            self.variable(call.at, "__class__", Usage::Load)?;
            self.variable(call.at, self.unit.variables.locals[0], Usage::Load)?;
        }
        let index = self.name_index(attr);
        self.emit(node.at, LoadSuperAttr, index << 2 | u32::from(!implicit) << 1 | u32::from(is_method));
        self.op(attribute_position(node.at, node.at, attr), Nop);
        Ok(true)
    }
}
