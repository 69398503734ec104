//! One walk over a program's general code that writes its typed code.
//!
//! An instruction that has no effect only extends a tree. Trees are written out when a statement needs them, so that
//! each statement works out all that it needs before it changes anything. When a guard fails, the general code can
//! therefore take over at the first instruction whose tree is unwritten. Whatever has no typed form is copied.

use super::control::{self, test};
use super::emit::{Emitter, Part};
use super::infer::{self, Scope};
use super::machine::{from, slot_place, to};
use super::tree::{self, Class, Node, Tree};
use super::{Version, forms};
use crate::types::descriptor::MethodDescriptor;
use crate::types::function::Function;
use crate::vm::dispatch;
use crate::vm::fast::arithmetic::met;
use crate::vm::fast::attributes::cached;
use crate::vm::fast::items::sequence;
use crate::vm::fast::prelude::*;
use crate::vm::fast::{branches, calls};
use crate::vm::op::{Op, Slot};
use crate::vm::program::Listing;
use smallvec::SmallVec;

/// The most instructions that one tree stands for.
const MAX_TREE: u32 = 48;

/// A value that the general code has in a temporary, and the typed code has not worked out yet.
#[derive(Clone)]
struct Pending {
    slot: Slot,
    tree: Tree,
    /// The first and last instructions that it stands for.
    start: u32,
    end: u32,
    /// The temporaries that it consumes. Working it out twice would then be wrong.
    consumes: SmallVec<[Slot; 2]>,
    /// Whether those may be objects, which must be released.
    is_wide: bool,
    /// Whether the tree is only the receiver of the `LoadMethod` at `end`.
    is_receiver: bool,
}

/// The operands of an instruction, and what a tree made of them would stand for.
struct Inputs {
    trees: SmallVec<[Tree; 4]>,
    whole: Pending,
    /// Which of the operands are temporaries that have been worked out, and are consumed.
    stored: u8,
}

struct Translator<'a> {
    general: &'a Listing,
    scope: Scope,
    /// Instructions that stay general, since their typed forms kept failing.
    excluded: &'a [bool],
    /// Whether code that has never run is left out.
    skips_cold: bool,
    code: Emitter,
    pending: Vec<Pending>,
    position: u32,
    is_target: Vec<bool>,
    /// Where each general instruction that is a target has its typed code.
    labels: Vec<u32>,
    /// The instructions that jump, and the general positions that they jump to.
    jumps: Vec<(u32, u32)>,
}

fn operand_count(op: Ip) -> Option<usize> {
    Some(match op.kind {
        Kind::LoadConstant | Kind::LoadGlobal | Kind::LoadName | Kind::LoadCell => 0,
        Kind::Move | Kind::Copy | Kind::Negative | Kind::Invert | Kind::LoadAttribute | Kind::LoadMethod => 1,
        Kind::StoreGlobal | Kind::StoreName | Kind::JumpIf | Kind::JumpIfNone => 1,
        Kind::GetItem
        | Kind::Binary
        | Kind::StoreAttribute
        | Kind::JumpIfCompare
        | Kind::JumpIfIs
        | Kind::ListAppend => 2,
        Kind::SetItem => 3,
        Kind::Call if !op.is_range() && op.cache[1].get() == 0 => op.count(),
        _ => return None,
    })
}

fn has_never_run(op: &Op) -> bool {
    let counts =
        matches!(op.kind, Kind::Binary | Kind::JumpIfCompare | Kind::GetItem | Kind::LoadAttribute | Kind::ForEach);
    counts && !op.is_specialised() && op.countdown.get() == 1
}

pub fn translate(scope: Scope, excluded: &[bool], skips_cold: bool) -> Version {
    let general = &scope.frame.program().general;
    let (code, count) = (Emitter::default(), general.ops.len());
    let (is_target, labels) = (vec![false; count], vec![u32::MAX; count]);
    let mut translator = Translator {
        general,
        scope,
        excluded,
        skips_cold,
        code,
        pending: Vec::new(),
        position: 0,
        is_target,
        labels,
        jumps: Vec::new(),
    };
    translator.run();
    let Translator { mut code, scope, labels, jumps, .. } = translator;
    for (at, target) in jumps {
        let (at, distance) = (at as usize, 8 * (i64::from(labels[target as usize]) - i64::from(at)));
        // Both kinds of instruction keep it in the top half of a word.
        let word = if code.code[at] >> 16 & 0xFF == Kind::Typed as u64 { at } else { at + 3 };
        code.code[word] = code.code[word] & u64::from(u32::MAX) | (distance as u64) << 32;
    }
    scope.kept.into_iter().for_each(|value| _ = code.keep(value));
    Version::new(code, labels, scope.watched)
}

impl Translator<'_> {
    fn op(&self, position: u32) -> Ip {
        self.general.ip(position as usize)
    }

    fn target(&self, op: Ip) -> Option<u32> {
        op.kind
            .format()
            .ends_with("$j")
            .then(|| self.general.position(op.target().address()))?
            .map(|position| position as u32)
    }

    fn run(&mut self) {
        self.is_target[0] = true;
        for position in 0..self.general.ops.len() as u32 {
            if let Some(target) = self.target(self.op(position)) {
                self.is_target[target as usize] = true;
            }
        }
        while (self.position as usize) < self.general.ops.len() {
            let op = self.op(self.position);
            if self.is_target[self.position as usize] {
                self.flush_all();
                self.labels[self.position as usize] = self.code.code.len() as u32;
            }
            if self.typed(op).is_none() && (self.pending.is_empty() || self.flush_and_retry(op).is_none()) {
                self.untyped(op);
            }
            self.position += 1;
        }
    }

    fn flush_and_retry(&mut self, op: Ip) -> Option<()> {
        self.flush_all();
        self.typed(op)
    }

    fn locate(&mut self, restart: u32, source: u32) {
        (self.code.restart, self.code.source) = (restart, source);
    }

    fn jump_from_last(&mut self, target: u32) {
        self.jumps.extend(self.code.sites.last().map(|site| (site.at, target)));
    }

    fn untyped(&mut self, op: Ip) {
        self.locate(self.position, self.position);
        match (op.kind, self.target(op)) {
            _ if self.skips_cold && has_never_run(&op) && op.kind != Kind::ForEach => {
                self.code.instruction(super::leave, &[])
            }
            (Kind::Loop, Some(head)) => {
                let (start, words) = (self.op(head), size_of::<Op>() as u64 / 8);
                match forms::next_item(start.feedback().get() as u8).filter(|_| start.kind == Kind::ForEach) {
                    Some(form) => {
                        self.code.instruction(form, &[&[slot_place(start.operand(0)), words, slot_place(start.dst)]])
                    }
                    None => self.code.instruction(control::jump, &[]),
                }
                self.jump_from_last(head);
            }
            (kind, target) => {
                let copy = Op::clone(&op);
                if kind == Kind::Return {
                    copy.opcode.set(dispatch::opcode_of(calls::return_value));
                }
                self.code.copy(&copy);
                target.inspect(|&target| self.jump_from_last(target));
            }
        }
    }

    fn inputs(&self, op: Ip, first: usize) -> Option<Inputs> {
        let (start, end, tree) = (self.position, self.position, tree::constant(Value::NONE));
        let whole =
            Pending { slot: op.dst, tree, start, end, consumes: SmallVec::new(), is_wide: false, is_receiver: false };
        let mut inputs = Inputs { trees: SmallVec::new(), whole, stored: 0 };
        let is_delicate = self.pending.iter().any(|pending| !pending.consumes.is_empty() || pending.is_receiver);
        for index in first..operand_count(op)? {
            let (slot, whole) = (op.operand(index), &mut inputs.whole);
            match self.pending.iter().find(|pending| pending.slot == slot) {
                Some(pending) if pending.is_receiver || is_delicate && !op.owns(index) => return None,
                Some(pending) => {
                    whole.start = whole.start.min(pending.start);
                    whole.consumes.extend_from_slice(&pending.consumes);
                    whole.is_wide |= pending.is_wide;
                    inputs.trees.push(pending.tree.clone());
                }
                None => {
                    whole.consumes.extend(op.owns(index).then_some(slot));
                    inputs.stored |= u8::from(op.owns(index)) << index;
                    inputs.trees.push(self.scope.slot(slot));
                }
            }
        }
        // Trees that consume temporaries must be written in the order of their instructions.
        let overlaps = |other: &Pending| other.end > inputs.whole.start && !self.is_consumed(op, other.slot);
        let is_ordered = !is_delicate && inputs.whole.consumes.is_empty() || !self.pending.iter().any(overlaps);
        (is_ordered && end - inputs.whole.start < MAX_TREE).then_some(inputs)
    }

    fn is_consumed(&self, op: Ip, slot: Slot) -> bool {
        (0..operand_count(op).unwrap_or(0)).any(|index| op.owns(index) && op.operand(index) == slot)
    }

    fn typed(&mut self, op: Ip) -> Option<()> {
        if self.excluded[self.position as usize] {
            return None;
        }
        if op.kind == Kind::Call
            && self.pending.iter().any(|pending| pending.is_receiver && pending.slot == op.operand(0))
        {
            return self.call_method(op);
        }
        let mut inputs = self.inputs(op, 0)?;
        let Some(tree) = self.scope.expression(op, &inputs.trees) else { return self.statement(op, inputs) };
        // Only arithmetic proves that a consumed temporary was an immediate, which needs no release.
        let is_arithmetic = matches!(op.kind, Kind::Binary | Kind::Negative | Kind::Invert);
        if inputs.stored != 0 && !is_arithmetic && !(op.kind == Kind::GetItem && inputs.stored == 2) {
            return None;
        }
        inputs.whole.is_wide |= !inputs.whole.consumes.is_empty() && tree.class() == Class::Wide;
        inputs.whole.tree = tree.clone();
        if usize::from(op.dst) >= self.scope.frame.program().first_local() {
            let local = self.scope.slot(op.dst);
            return self.assign(op, &inputs.whole, &local, &tree);
        }
        self.code.attempt(false, |code| code.value(&tree, &Part::new(to::PLACE, &[0])))?;
        self.defer(op, inputs.whole);
        Some(())
    }

    fn defer(&mut self, op: Ip, pending: Pending) {
        let others = core::mem::take(&mut self.pending).into_iter().filter(|other| !self.is_consumed(op, other.slot));
        self.pending = others.chain([pending]).collect();
    }

    /// Writes the pending trees that `keeps` does not accept, oldest first.
    fn flush(&mut self, keeps: impl Fn(&Self, &Pending) -> bool) {
        while let Some(index) = self.pending.iter().position(|pending| !keeps(self, pending)) {
            let restart = self.pending.iter().map(|pending| pending.start).min().unwrap_or_default();
            let pending = self.pending.remove(index);
            let method = pending.is_receiver.then(|| self.op(pending.end));
            let slot = method.map_or(pending.slot, |method| method.operand(0));
            self.locate(restart, pending.end);
            if method.is_none_or(|method| method.owns(0)) {
                let written = self.code.value(&pending.tree, &Part::new(to::PLACE, &[slot_place(slot)]));
                written.expect("a tree is deferred only if it can be written");
                self.release(&pending, Some(slot));
            }
            if let Some(method) = method {
                self.locate(pending.end, pending.end);
                self.code.copy(&method);
            }
        }
    }

    fn flush_all(&mut self) {
        self.flush(|_, _| false);
    }

    /// Releases the wide integers that a tree has consumed, other than one that its result has replaced.
    fn release(&mut self, tree: &Pending, result: Option<Slot>) {
        self.code.finish();
        for &slot in tree.consumes.iter().filter(|&&slot| tree.is_wide && Some(slot) != result) {
            let release = Op { owned: 1, ..Op::new(Kind::Release) };
            release.set_operand(0, slot);
            self.code.restart = super::NO_RESTART;
            self.code.copy(&release);
        }
    }

    /// Writes a statement, after the trees that are not part of it.
    fn commit(&mut self, op: Ip, whole: &Pending, write: impl Fn(&mut Emitter) -> Option<()>) -> Option<()> {
        self.code.attempt(false, &write)?;
        self.flush(|this, pending| this.is_consumed(op, pending.slot));
        self.pending.clear();
        self.locate(whole.start, self.position);
        write(&mut self.code).map(|()| self.release(whole, None))
    }

    fn assign(&mut self, op: Ip, whole: &Pending, target: &Tree, value: &Tree) -> Option<()> {
        self.commit(op, whole, |code| code.destination(target).and_then(|destination| code.value(value, &destination)))
    }

    fn append(&mut self, op: Ip, whole: &Pending, list: &Tree, item: &Tree) -> Option<()> {
        self.commit(op, whole, |code| code.place(list).and_then(|list| code.value(item, &Part::new(to::LIST, &[list]))))
    }

    fn statement(&mut self, op: Ip, Inputs { trees, whole, stored }: Inputs) -> Option<()> {
        match (op.kind, &trees[..]) {
            (Kind::JumpIfCompare, [left, right]) => self.compare(op, &whole, left, right, stored),
            (Kind::Call, [callee, ..]) => self.call_function(op, callee),
            _ if stored != 0 => None,
            (Kind::StoreGlobal | Kind::StoreName, [value]) => {
                self.scope.global(op).and_then(|global| self.assign(op, &whole, &global, value))
            }
            (Kind::StoreAttribute, [value, object]) => self.assign(op, &whole, &infer::attribute(op, object)?, value),
            (Kind::SetItem, [value, list, index]) if op.feedback().get() == sequence::LIST.into() => {
                self.assign(op, &whole, &infer::item(op, list, index)?, value)
            }
            (Kind::ListAppend, [item, list]) => self.append(op, &whole, list, item),
            (Kind::JumpIf, [value]) if value.class() == Class::Int => {
                let operator = if op.has(mode::NEGATED) { CompareOp::Eq } else { CompareOp::Ne };
                self.branch(op, &whole, |code, is_inverted| {
                    comparison(code, Class::Int, operator, is_inverted, value, &tree::constant(0))
                })
            }
            (Kind::JumpIf, [value]) => {
                self.test(op, &whole, test::TRUE, op.has(mode::NEGATED), [value, &tree::constant(0)])
            }
            (Kind::JumpIfNone, [value]) => {
                self.test(op, &whole, test::SAME, op.has(mode::NEGATED), [value, &tree::constant(Value::NONE)])
            }
            (Kind::JumpIfIs, [left, right]) => self.test(op, &whole, test::SAME, op.has(mode::NEGATED), [left, right]),
            (Kind::LoadMethod, [receiver])
                if op.mode() == cached::METHOD && whole.consumes.is_empty() && receiver.class() == Class::Word =>
            {
                self.defer(op, Pending { tree: receiver.clone(), is_receiver: true, ..whole });
                Some(())
            }
            _ => None,
        }
    }

    /// Writes a conditional jump. One that only skips another jump takes that one's place, with its sense inverted.
    fn branch(&mut self, op: Ip, whole: &Pending, write: impl Fn(&mut Emitter, bool) -> Option<()>) -> Option<()> {
        let onward = |this: &Self, position| {
            this.target(this.op(position)).filter(|_| matches!(this.op(position).kind, Kind::Jump | Kind::Loop))
        };
        let (target, next) = (self.target(op).filter(|_| !whole.is_wide)?, self.position + 1);
        let skipped = onward(self, next).filter(|_| target == next + 1 && !self.is_target[next as usize]);
        self.commit(op, whole, |code| write(code, skipped.is_some()))?;
        self.jump_from_last(skipped.or(onward(self, target)).unwrap_or(target));
        self.position += u32::from(skipped.is_some());
        Some(())
    }

    fn test(&mut self, op: Ip, whole: &Pending, test: u8, is_negated: bool, [left, right]: [&Tree; 2]) -> Option<()> {
        self.branch(op, whole, |code, is_inverted| {
            let (left, right) = (code.word(left, from::ITEM)?, code.word(right, from::STACK)?);
            let right_words = if test == test::TRUE { &[][..] } else { &right.words };
            code.instruction(
                forms::test(test, is_negated != is_inverted, left.mode, right.mode)?,
                &[right_words, &left.words],
            );
            Some(())
        })
    }

    fn compare(&mut self, op: Ip, whole: &Pending, left: &Tree, right: &Tree, stored: u8) -> Option<()> {
        let (feedback, operator) = (op.feedback().get(), branches::jump_condition(op));
        if feedback == met::TEXT && matches!(operator, CompareOp::Eq | CompareOp::Ne) && stored == 0 {
            return self.test(op, whole, test::EQUAL_TEXT, operator == CompareOp::Ne, [left, right]);
        }
        let is_numeric = feedback & met::FLOATS != 0 && feedback & !(met::INTS | met::FLOATS) == 0;
        let class = if is_numeric {
            Class::Float
        } else {
            infer::class_for(feedback).filter(|&class| class != Class::Wide || stored == 0)?
        };
        let (left, right) =
            if is_numeric { infer::float_operands(feedback, left, right) } else { (left.clone(), right.clone()) };
        self.branch(op, whole, |code, is_inverted| comparison(code, class, operator, is_inverted, &left, &right))
    }

    /// Writes all of a call but its callee, which `prefix` supplies.
    fn call(&mut self, op: Ip, prefix: impl Fn(&mut Emitter) -> Option<()>) -> Option<()> {
        let callee = self.pending.iter().find(|pending| pending.slot == op.operand(0))?.start;
        self.pending.iter().all(|pending| pending.start < callee || pending.consumes.is_empty()).then_some(())?;
        self.code.attempt(false, &prefix)?;
        self.flush(|_, pending| pending.slot == op.operand(0));
        self.pending.clear();
        self.locate(callee, self.position);
        prefix(&mut self.code)?;
        self.code.finish();
        self.untyped(op);
        Some(())
    }

    fn call_function(&mut self, op: Ip, callee: &Tree) -> Option<()> {
        let (&Node::Place(place), count) = (&**callee, op.count() - 1) else { return None };
        let function =
            self.scope.present_value(callee)?.into_ref::<Function>().ok().filter(|_| op.owns(0) && place as i64 > 0)?;
        calls::program_of(&function).filter(|program| program.arity as usize == count)?;
        self.call(op, |code| forms::call(count, None).map(|form| code.instruction(form, &[&[place]])))
    }

    fn call_method(&mut self, op: Ip) -> Option<()> {
        let receiver = self.pending.iter().find(|pending| pending.slot == op.operand(0))?.clone();
        let (site, count) = (self.op(receiver.end), operand_count(op)?.checked_sub(2)?);
        let (shape, method) = (site.half(0).get(), site.cache[1].get());
        (op.operand(1) == site.operand(1) && op.owns(0) && op.owns(1)).then_some(())?;
        if shape != LIST.root.id() {
            return self.call(op, |code| {
                let object = code.word(&receiver.tree, from::ATTRIBUTE)?;
                code.instruction(forms::call(count, Some(object.mode))?, &[&object.words, &[shape.into(), method]]);
                Some(())
            });
        }
        let is_append = header(Word(method))?.as_value().exact::<MethodDescriptor>()?.def.name == "append";
        let Inputs { trees, whole, stored: 0 } =
            self.inputs(op, 2).filter(|_| is_append && count == 1 && op.has(mode::DISCARDED))?
        else {
            return None;
        };
        self.append(op, &Pending { start: receiver.start, ..whole }, &receiver.tree, &trees[0])?;
        self.position += 1;
        Some(())
    }
}

fn comparison(
    code: &mut Emitter,
    class: Class,
    operator: CompareOp,
    is_inverted: bool,
    left: &Tree,
    right: &Tree,
) -> Option<()> {
    let (left_last, right_last) = forms::comparison_limits(class);
    let (left, right) = match class {
        Class::Int => (code.int(left, left_last)?, code.int(right, right_last)?),
        Class::Float => (code.float(left, left_last)?, code.float(right, right_last)?),
        _ => code.wide_operands(left, right, None)?,
    };
    let operator = if is_inverted { branches::opposite(operator) } else { operator };
    code.instruction(forms::comparison(class, operator as u8, left.mode, right.mode)?, &[&right.words, &left.words]);
    Some(())
}
