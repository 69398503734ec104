//! Comprehensions, which are inlined, and generator expressions, which are functions.

use alloc::vec::Vec;

use super::blocks::Block;
use super::{Generator, NOWHERE, UnitKind, fail};
use crate::bytecode::Opcode::*;
use crate::bytecode::{CodeFlags, FunctionParts, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::flow::Op;
use crate::compiler::symbols::{Home, Key, Scope, Uses};

impl<'a> Generator<'a, '_> {
    pub(super) fn comprehension(&mut self, node: &'a Expr<'a>, loops: Generators<'a>) -> Result {
        let (at, scope) = (node.at, self.table.scope(Key::of(node)));
        let build = match node.kind() {
            ExprKind::ListComp { .. } => Some(BuildList),
            ExprKind::SetComp { .. } => Some(BuildSet),
            ExprKind::DictComp { .. } => Some(BuildMap),
            _ => None,
        };
        let awaited = scope.flags.contains(CodeFlags::COROUTINE) && build.is_some();
        if awaited
            && !matches!(self.unit.kind, UnitKind::AsyncFunction | UnitKind::Comprehension)
            && !self.claim_top_level_await()
        {
            return fail(at, "asynchronous comprehension outside of an asynchronous function");
        }
        if let Some(build) = build {
            self.iterator(loops[0])?;
            return self.isolated(at, scope, &|this| {
                this.ops(at, &[(build, 0), (Swap, 2)]);
                this.loops(node, loops, 1, true)
            });
        }
        self.enter(UnitKind::Comprehension, Key::of(node), "<genexpr>", at.line);
        self.unit.header.arg_count = 1;
        self.emit(at, LoadFast, 0);
        self.loops(node, loops, 1, true)?;
        self.guard_generator();
        let code = self.leave(true)?;
        self.make_function(at, code, FunctionParts::empty())?;
        self.iterator(loops[0])?;
        self.emit(at, Call, 0);
        Ok(())
    }

    fn iterator(&mut self, generator: &Comprehension<'a>) -> Result {
        self.expression(generator.iter)?;
        self.op(generator.iter.at, if generator.is_async != 0 { GetAiter } else { GetIter });
        Ok(())
    }

    /// `depth` is how far down the stack the result is. `started` says that the first iterator is on the stack.
    fn loops(&mut self, node: &'a Expr<'a>, loops: Generators<'a>, depth: u32, started: bool) -> Result {
        self.context.descend()?;
        let [generator, rest @ ..] = loops else { return self.element(node, depth) };
        let [start, skip, exhausted] = self.labels();
        let body = |this: &mut Self, depth| {
            this.expression(generator.target)?;
            generator.ifs.iter().try_for_each(|condition| this.jump_if(condition, false, skip))?;
            this.loops(node, rest, depth, false)?;
            this.place(skip);
            Ok(())
        };
        // `for x in [value]` is a way to assign.
        if let ExprKind::List { elts: &[value], .. } | ExprKind::Tuple { elts: &[value], .. } = generator.iter.kind()
            && !(started || value.is_starred() || generator.is_async != 0)
        {
            self.expression(value)?;
            return body(self, depth);
        }
        if !started {
            self.iterator(generator)?;
        }
        self.place(start);
        if generator.is_async != 0 {
            self.inside(node.at, Block::Plain, |this| {
                this.await_next(node.at, exhausted);
                body(this, depth + 1)
            })?;
        } else {
            self.jump(generator.iter.at, ForIter, exhausted);
            body(self, depth + 1)?;
        }
        self.jump(element_position(node, rest.is_empty()), Op::Jump, start);
        self.place(exhausted);
        if generator.is_async != 0 {
            self.op(node.at, EndAsyncFor)
        } else {
            self.op(NOWHERE, EndFor)
        }
        Ok(())
    }

    fn element(&mut self, node: &'a Expr<'a>, depth: u32) -> Result {
        let at = element_position(node, true);
        match node.kind() {
            ExprKind::ListComp { elt, .. } => self.expression(elt).map(|()| self.emit(at, ListAppend, depth)),
            ExprKind::SetComp { elt, .. } => self.expression(elt).map(|()| self.emit(at, SetAdd, depth)),
            ExprKind::DictComp { key, value, .. } => {
                self.expressions(&[key, value]).map(|()| self.emit(at, MapAdd, depth))
            }
            ExprKind::GeneratorExp { elt, .. } => {
                self.expression(elt)?;
                self.yield_value(at);
                self.op(at, PopTop);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Runs `body` with the comprehension's variables set aside, under the iterator on the stack, and restores them.
    fn isolated(&mut self, at: Position, scope: &Scope<'a>, body: &dyn Fn(&mut Self) -> Result) -> Result {
        let in_class = self.unit.kind == UnitKind::Class && self.unit.inlined_depth == 0;
        let (overrides, fast_names) = (self.unit.overrides.clone(), self.unit.fast_names.clone());
        let mut saved = Vec::new();
        for (name, symbol) in scope.symbols.iter() {
            let outer = self.unit.home(name);
            if symbol.home != outer && symbol.home != Home::Free && (symbol.home, outer) != (Home::Cell, Home::Free)
                || in_class
            {
                self.unit.overrides.insert(name, symbol.home);
            }
            if symbol.uses.contains(Uses::ASSIGNED) && !symbol.uses.contains(Uses::NONLOCAL) || in_class {
                if !self.unit.scope.is_function() {
                    self.unit.fast_names.insert(name);
                    self.unit.variables.hidden.insert(name);
                }
                let index = self.unit.variables.locals.add(name);
                self.emit(at, LoadFastAndClear, index);
                if symbol.home == Home::Cell {
                    self.cell(at, MakeCell, name, if outer == Home::Free { outer } else { Home::Cell })?;
                }
                saved.push(index);
            }
        }
        let [failed, end] = self.labels();
        let restore = |this: &mut Self| {
            this.emit(at, Swap, saved.len() as u32 + 1);
            saved.iter().rev().for_each(|&index| this.emit(at, Op::StoreFastMaybeNull, index));
        };
        if !saved.is_empty() {
            self.emit(at, Swap, saved.len() as u32 + 1);
            self.jump(at, Op::SetupFinally, failed);
        }
        self.unit.inlined_depth += 1;
        body(self)?;
        self.unit.inlined_depth -= 1;
        if !saved.is_empty() {
            self.op(NOWHERE, Op::PopBlock);
            self.jump(NOWHERE, Op::Jump, end);
            self.place(failed);
            self.ops(NOWHERE, &[(Swap, 2), (PopTop, 0)]);
            restore(self);
            self.emit(NOWHERE, Reraise, 0);
            self.place(end);
            restore(self);
        }
        (self.unit.overrides, self.unit.fast_names) = (overrides, fast_names);
        Ok(())
    }
}

fn element_position(node: &Expr, innermost: bool) -> Position {
    match node.kind() {
        ExprKind::DictComp { key, value, .. } if innermost => key.at.to(value.at),
        ExprKind::DictComp { key: elt, .. }
        | ExprKind::ListComp { elt, .. }
        | ExprKind::SetComp { elt, .. }
        | ExprKind::GeneratorExp { elt, .. } => elt.at,
        _ => node.at,
    }
}
