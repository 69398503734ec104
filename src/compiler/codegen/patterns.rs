//! The `match` statement. A pattern consumes its subject, and leaves what it captured on the stack until all of it has
//! matched.

use alloc::format;
use alloc::vec::Vec;

use super::names::check_target;
use super::{Generator, NOWHERE, fail, text_tuple};
use crate::bytecode::Opcode::*;
use crate::bytecode::{self, Constant, Position};
use crate::compiler::ast::*;
use crate::compiler::flow::{Label, Op};
use crate::compiler::{Result, fold, literal};

#[derive(Default)]
struct Attempt<'a> {
    /// The names whose values are on the stack, from the top down.
    captures: Vec<Name<'a>>,
    /// Where to go on failure, by how many values must be dropped.
    failures: Vec<Label>,
    /// Values above the captures that are still needed.
    on_top: usize,
    may_be_irrefutable: bool,
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(pattern.kind(), PatternKind::MatchAs { name: None, .. })
}

fn is_star(pattern: &Pattern) -> bool {
    matches!(pattern.kind(), PatternKind::MatchStar { .. })
}

impl<'a> Generator<'a, '_> {
    pub(super) fn match_statement(&mut self, subject: &'a Expr<'a>, cases: &'a [&'a MatchCase<'a>]) -> Result {
        self.expression(subject)?;
        let [end] = self.labels();
        let default = cases.last().filter(|last| cases.len() > 1 && is_wildcard(last.pattern));
        let tested = cases.len() - usize::from(default.is_some());
        for (index, case) in cases[..tested].iter().enumerate() {
            let (at, keeps_subject) = (case.pattern.at, index + 1 < tested);
            if keeps_subject {
                self.emit(at, Copy, 1);
            }
            let mut attempt =
                Attempt { may_be_irrefutable: case.guard.is_some() || index + 1 == cases.len(), ..Attempt::default() };
            self.pattern(case.pattern, &mut attempt)?;
            attempt.captures.iter().try_for_each(|name| self.store(at, name))?;
            if let Some(guard) = case.guard {
                let failure = self.failure(&mut attempt, 0);
                self.jump_if(guard, false, failure)?;
            }
            if keeps_subject {
                self.op(at, PopTop);
            }
            self.statements(case.body)?;
            self.jump(NOWHERE, Op::Jump, end);
            self.place_failures(at, &attempt);
        }
        if let Some(case) = default {
            self.op(case.pattern.at, Nop);
            case.guard.map_or(Ok(()), |guard| self.jump_if(guard, false, end))?;
            self.statements(case.body)?;
        }
        self.place(end);
        Ok(())
    }

    fn failure(&mut self, attempt: &mut Attempt, drops: usize) -> Label {
        while attempt.failures.len() <= drops {
            attempt.failures.extend(self.labels::<1>());
        }
        attempt.failures[drops]
    }

    fn fail_by(&mut self, at: Position, op: impl Into<Op>, attempt: &mut Attempt) {
        let label = self.failure(attempt, attempt.on_top + attempt.captures.len());
        self.jump(at, op, label);
    }

    fn place_failures(&mut self, at: Position, attempt: &Attempt) {
        for (drops, &label) in attempt.failures.iter().enumerate().rev() {
            self.place(label);
            if drops > 0 {
                self.op(at, PopTop);
            }
        }
    }

    /// Moves the top of the stack down under `count - 1` values.
    fn rotate(&mut self, at: Position, count: usize) {
        (2..=count as u32).rev().for_each(|depth| self.emit(at, Swap, depth));
    }

    fn capture(&mut self, at: Position, name: Option<Name<'a>>, attempt: &mut Attempt<'a>) -> Result {
        let Some(name) = name else { return Ok(self.op(at, PopTop)) };
        check_target(at, name, Usage::Store)?;
        if attempt.captures.contains(&name) {
            return fail(at, format!("multiple assignments to name '{name}' in pattern"));
        }
        self.rotate(at, attempt.on_top + attempt.captures.len() + 1);
        attempt.captures.push(name);
        Ok(())
    }

    fn subpattern(&mut self, pattern: &'a Pattern<'a>, attempt: &mut Attempt<'a>) -> Result {
        let outer = core::mem::replace(&mut attempt.may_be_irrefutable, true);
        self.pattern(pattern, attempt).map(|()| attempt.may_be_irrefutable = outer)
    }

    /// Matches the values on top of the stack.
    fn subpatterns(&mut self, patterns: Patterns<'a>, attempt: &mut Attempt<'a>) -> Result {
        attempt.on_top += patterns.len();
        patterns.iter().try_for_each(|pattern| {
            attempt.on_top -= 1;
            self.subpattern(pattern, attempt)
        })
    }

    fn require(&mut self, at: Position, op: Comparison, attempt: &mut Attempt) {
        self.compare(at, op);
        self.fail_by(at, PopJumpIfFalse, attempt);
    }

    fn require_length(&mut self, at: Position, op: Comparison, length: usize, attempt: &mut Attempt) {
        self.op(at, GetLen);
        self.load(at, Constant::Int(length as i64));
        self.require(at, op, attempt);
    }

    /// Unpacks the tuple on the stack, or fails if `None` is there.
    fn require_tuple(&mut self, at: Position, length: usize, attempt: &mut Attempt) {
        self.emit(at, Copy, 1);
        self.load(at, Constant::None);
        attempt.on_top += 1;
        self.require(at, Comparison::IsNot, attempt);
        attempt.on_top -= 1;
        self.emit(at, UnpackSequence, length as u32);
    }

    fn pattern(&mut self, node: &'a Pattern<'a>, attempt: &mut Attempt<'a>) -> Result {
        self.context.descend()?;
        let at = node.at;
        match node.kind() {
            PatternKind::MatchValue { value } => {
                if !matches!(value.kind(), ExprKind::Constant { .. } | ExprKind::Attribute { .. }) {
                    return fail(at, "patterns may only match literals and attribute lookups");
                }
                self.expression(value).map(|()| self.require(at, Comparison::Eq, attempt))
            }
            PatternKind::MatchSingleton { value } => {
                self.load(at, value.clone());
                Ok(self.require(at, Comparison::Is, attempt))
            }
            PatternKind::MatchSequence { patterns } => self.sequence_pattern(at, patterns, attempt),
            PatternKind::MatchMapping { keys, patterns, rest } => {
                self.mapping_pattern(at, keys, patterns, rest, attempt)
            }
            PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns } => {
                for (index, (name, pattern)) in kwd_attrs.iter().zip(kwd_patterns).enumerate() {
                    check_target(pattern.at, name, Usage::Store)?;
                    if kwd_attrs[..index].contains(name) {
                        return fail(pattern.at, format!("attribute name repeated in class pattern: {name}"));
                    }
                }
                self.expression(cls)?;
                self.load(at, text_tuple(kwd_attrs.iter().copied()));
                self.emit(at, MatchClass, patterns.len() as u32);
                self.require_tuple(at, patterns.len() + kwd_patterns.len(), attempt);
                attempt.on_top += patterns.len() + kwd_patterns.len();
                patterns.iter().chain(kwd_patterns).try_for_each(|pattern| {
                    attempt.on_top -= 1;
                    if is_wildcard(pattern) { Ok(self.op(at, PopTop)) } else { self.subpattern(pattern, attempt) }
                })
            }
            PatternKind::MatchAs { pattern: None, name } if !attempt.may_be_irrefutable => match name {
                Some(name) => fail(at, format!("name capture '{name}' makes remaining patterns unreachable")),
                None => fail(at, "wildcard makes remaining patterns unreachable"),
            },
            PatternKind::MatchStar { name } | PatternKind::MatchAs { pattern: None, name } => {
                self.capture(at, name, attempt)
            }
            PatternKind::MatchAs { pattern: Some(pattern), name } => {
                self.emit(at, Copy, 1);
                attempt.on_top += 1;
                self.pattern(pattern, attempt)?;
                attempt.on_top -= 1;
                self.capture(at, name, attempt)
            }
            PatternKind::MatchOr { patterns } => self.alternatives(at, patterns, attempt),
        }
    }

    fn sequence_pattern(&mut self, at: Position, patterns: Patterns<'a>, attempt: &mut Attempt<'a>) -> Result {
        let (size, star) = (patterns.len(), patterns.iter().position(|pattern| is_star(pattern)));
        if star != patterns.iter().rposition(|pattern| is_star(pattern)) {
            return fail(at, "multiple starred names in sequence pattern");
        }
        let ignored =
            |pattern: &Pattern| is_wildcard(pattern) || matches!(pattern.kind(), PatternKind::MatchStar { name: None });
        attempt.on_top += 1;
        self.op(at, MatchSequence);
        self.fail_by(at, PopJumpIfFalse, attempt);
        match star {
            None => self.require_length(at, Comparison::Eq, size, attempt),
            Some(_) if size > 1 => self.require_length(at, Comparison::GtE, size - 1, attempt),
            Some(_) => {}
        }
        if !patterns.iter().all(|pattern| ignored(pattern)) && !star.is_some_and(|star| ignored(patterns[star])) {
            attempt.on_top -= 1;
            self.unpack(at, patterns.iter().map(|pattern| is_star(pattern)), ["sequence pattern", "expressions"])?;
            return self.subpatterns(patterns, attempt);
        }
        // Indexing avoids a copy of the items that `*_` skips.
        for (index, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !ignored(pattern)) {
            self.emit(at, Copy, 1);
            if Some(index) < star {
                self.load(at, Constant::Int(index as i64));
            } else {
                self.op(at, GetLen);
                self.load(at, Constant::Int((size - index) as i64));
                self.emit(at, BinaryOp, bytecode::BinaryOp::Subtract.to_arg(false));
            }
            self.op(at, BinarySubscr);
            self.subpattern(pattern, attempt)?;
        }
        attempt.on_top -= 1;
        self.op(at, PopTop);
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        at: Position,
        keys: Exprs<'a>,
        patterns: Patterns<'a>,
        rest: Option<Name<'a>>,
        attempt: &mut Attempt<'a>,
    ) -> Result {
        let size = keys.len() as u32;
        attempt.on_top += 1;
        self.op(at, MatchMapping);
        self.fail_by(at, PopJumpIfFalse, attempt);
        if size == 0 && rest.is_none() {
            attempt.on_top -= 1;
            return Ok(self.op(at, PopTop));
        } else if size > 0 {
            self.require_length(at, Comparison::GtE, keys.len(), attempt);
        }
        let mut seen = hashbrown::HashSet::new();
        for key in keys {
            match key.kind() {
                ExprKind::Constant { value, .. } if !seen.insert(fold::canonical(value)) => {
                    return fail(at, format!("mapping pattern checks duplicate key ({})", literal::repr(value)));
                }
                ExprKind::Constant { .. } | ExprKind::Attribute { .. } => self.expression(key)?,
                _ => return fail(at, "mapping pattern keys may only match literals and attribute lookups"),
            }
        }
        self.ops(at, &[(BuildTuple, size), (MatchKeys, 0)]);
        attempt.on_top += 1;
        self.require_tuple(at, keys.len(), attempt);
        self.subpatterns(patterns, attempt)?;
        attempt.on_top -= 2;
        if rest.is_none() {
            return Ok(self.ops(at, &[(PopTop, 0), (PopTop, 0)]));
        }
        self.ops(at, &[(BuildMap, 0), (Swap, 3), (DictUpdate, 2), (UnpackSequence, size)]);
        (1..=size).rev().for_each(|left| self.ops(at, &[(Copy, 1 + left), (Swap, 2), (DeleteSubscr, 0)]));
        self.capture(at, rest, attempt)
    }

    fn alternatives(&mut self, at: Position, patterns: Patterns<'a>, outer: &mut Attempt<'a>) -> Result {
        const DIFFERENT: &str = "alternative patterns bind different names";
        let ([end], mut order) = (self.labels(), Vec::new());
        for (index, pattern) in patterns.iter().enumerate() {
            let mut attempt = Attempt {
                may_be_irrefutable: outer.may_be_irrefutable && index + 1 == patterns.len(),
                ..Attempt::default()
            };
            self.emit(pattern.at, Copy, 1);
            self.pattern(pattern, &mut attempt)?;
            if index == 0 {
                order.clone_from(&attempt.captures);
            } else if attempt.captures.len() != order.len() {
                return fail(at, DIFFERENT);
            }
            // Every alternative must leave its captures in the order of the first.
            for (wanted, name) in order.iter().enumerate().rev() {
                let Some(found) = attempt.captures.iter().position(|other| other == name) else {
                    return fail(at, DIFFERENT);
                };
                if found != wanted {
                    attempt.captures[..=wanted].rotate_left(found + 1);
                    (0..=found).for_each(|_| self.rotate(pattern.at, wanted + 1));
                }
            }
            self.jump(pattern.at, Op::Jump, end);
            self.place_failures(pattern.at, &attempt);
        }
        self.op(at, PopTop);
        self.fail_by(at, Op::Jump, outer);
        self.place(end);
        let depth = order.len() + 1 + outer.on_top + outer.captures.len();
        for name in order {
            self.rotate(at, depth);
            if outer.captures.contains(&name) {
                return fail(at, format!("multiple assignments to name '{name}' in pattern"));
            }
            outer.captures.push(name);
        }
        self.op(at, PopTop);
        Ok(())
    }
}
