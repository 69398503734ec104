//! One walk over a program's general code that writes its typed code.
//!
//! An instruction that has no effect only extends a tree. Trees are written out when a statement needs them, so that
//! each statement works out all that it needs before it changes anything. When a guard fails, the general code can
//! therefore take over at the first instruction whose tree is unwritten. Whatever has no typed form is copied.

use super::control;
use super::emit::Emitter;
use super::infer::{self, operand_count};
use super::machine::via;
use super::operands::Part;
use super::scope::{Scope, slot_place};
use super::tree::{self, Class, Condition, Node, Tree};
use super::{Version, forms};
use crate::vm::dispatch;
use crate::vm::fast::attributes::cached;
use crate::vm::fast::items::sequence;
use crate::vm::fast::prelude::*;
use crate::vm::fast::{loops, returns};
use crate::vm::op::{Op, Slot};
use crate::vm::program::Listing;
use smallvec::SmallVec;

/// The most instructions that one tree stands for.
const MAX_TREE: u32 = 48;
/// The most that are written twice to save a jump.
const MAX_TAIL: usize = 10;

/// A value that the general code has in a temporary, and the typed code has not worked out yet.
#[derive(Clone)]
pub struct Pending {
    pub slot: Slot,
    pub tree: Tree,
    /// The first and last instructions that it stands for.
    pub start: u32,
    pub end: u32,
    /// The temporaries that it consumes. Working it out twice would then be wrong.
    pub consumes: SmallVec<Slot, 2>,
    /// Whether those may be objects, which must be released.
    pub is_wide: bool,
    /// Whether the tree is only the receiver of the `LoadMethod` at `end`.
    pub is_receiver: bool,
}

/// The operands of an instruction, and what a tree made of them would stand for.
pub struct Inputs {
    pub trees: SmallVec<Tree, 4>,
    pub whole: Pending,
    /// Which of the operands are temporaries that have been worked out, and are consumed.
    pub stored: u8,
}

pub struct Translator<'a> {
    general: &'a Listing,
    pub scope: Scope,
    /// Instructions that stay general, since their typed forms kept failing.
    excluded: &'a [bool],
    /// Whether code that has never run is left out.
    skips_cold: bool,
    pub code: Emitter,
    pub pending: Vec<Pending>,
    pub position: u32,
    pub is_target: Vec<bool>,
    /// Where each general instruction that is a target has its typed code.
    labels: Vec<u32>,
    /// The instructions that jump, and the general positions that they jump to.
    pub jumps: Vec<(u32, u32)>,
}

/// Whether an instruction has yet to learn what it works on.
fn is_cold(op: &Op) -> bool {
    use Kind::{Binary, Call, GetItem, JumpIfCompare, LoadAttribute, LoadMethod, SetItem, StoreAttribute, StoreName};
    let learns = matches!(
        op.kind,
        Binary | JumpIfCompare | GetItem | SetItem | LoadAttribute | LoadMethod | StoreAttribute | StoreName | Call
    );
    learns && !op.is_specialised() && op.countdown.get() <= 1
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
    jumps.into_iter().for_each(|(at, target)| code.aim(at, labels[target as usize]));
    Version::new(code, labels, scope)
}

impl Translator<'_> {
    pub fn op(&self, position: u32) -> Ip {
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
                if !self.pending.is_empty() {
                    self.repeat_tail(self.position);
                }
                self.flush_all();
                self.labels[self.position as usize] = self.code.code.len() as u32;
            }
            match self.target(op).filter(|&target| op.kind == Kind::Jump && target > self.position) {
                Some(target) if self.repeat_tail(target).is_some() => self.position += 1,
                _ => self.step(),
            }
        }
    }

    fn step(&mut self) {
        let op = self.op(self.position);
        if self.typed(op).is_none() && (self.pending.is_empty() || self.flush_and_retry(op).is_none()) {
            self.untyped(op);
        }
        self.position += 1;
    }

    /// Writes the code from `start` once more, if it soon returns or repeats. That saves a jump, and keeps the trees.
    fn repeat_tail(&mut self, start: u32) -> Option<()> {
        let ends_run = |&position: &u32| {
            use Kind::{FinishGenerator, Jump, Loop, Raise, Reraise, Return};
            matches!(self.op(position).kind, Loop | Return | Jump | FinishGenerator | Raise | Reraise)
        };
        let end = (start..self.general.ops.len() as u32).take(MAX_TAIL).find(ends_run)?;
        matches!(self.op(end).kind, Kind::Loop | Kind::Return).then_some(())?;
        let origin = core::mem::replace(&mut self.position, start);
        while self.position < end {
            self.step();
        }
        if self.position == end {
            self.step();
        } else {
            // A conditional jump has taken the last one's place.
            self.locate(self.position, self.position);
            self.code.instruction(control::jump, &[]);
            self.jump_from_last(self.position);
        }
        self.position = origin;
        Some(())
    }

    fn flush_and_retry(&mut self, op: Ip) -> Option<()> {
        self.flush_all();
        self.typed(op)
    }

    pub fn locate(&mut self, restart: u32, source: u32) {
        (self.code.restart, self.code.source) = (restart, source);
    }

    fn jump_from_last(&mut self, target: u32) {
        self.jumps.push((self.code.last(), target));
    }

    fn untyped(&mut self, op: Ip) {
        self.locate(self.position, self.position);
        match (op.kind, self.target(op)) {
            _ if self.skips_cold && is_cold(&op) => self.code.instruction(super::leave, &[]),
            (Kind::Loop, Some(head)) => {
                let form = Some(self.op(head))
                    .filter(|head| head.kind == Kind::ForEach)
                    .and_then(|head| loops::form(head, true));
                self.code.instruction(form.unwrap_or(control::jump), &[]);
                self.jump_from_last(head);
            }
            (kind, target) => {
                let copy = Op::clone(&op);
                if let Some(form) = returns::form(self.scope.frame.program()).filter(|_| kind == Kind::Return) {
                    copy.opcode.set(dispatch::opcode_of(form));
                }
                self.code.copy(&copy);
                target.inspect(|&target| self.jump_from_last(target));
            }
        }
    }

    pub fn inputs(&self, op: Ip, first: usize) -> Option<Inputs> {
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
                    whole.consumes.extend_from_slice_copy(&pending.consumes);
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
        // Nor may a restart land inside another tree, whose first results are in no slot.
        let may_overlap =
            |other: &Pending| !is_delicate && inputs.whole.consumes.is_empty() && other.start >= inputs.whole.start;
        let is_ordered = self.pending.iter().all(|other| !overlaps(other) || may_overlap(other));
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
            && let Some(receiver) = self.pending_in(op.operand(0)).filter(|it| it.is_receiver)
        {
            return self.call_method(op, &receiver);
        }
        let inputs = self.inputs(op, 0)?;
        let tree = self.scope.expression(op, &inputs.trees);
        // Only arithmetic proves that a consumed temporary was an immediate, which needs no release.
        let is_safe = |tree: &Tree| match (op.kind, &**tree) {
            (Kind::Binary | Kind::Negative | Kind::Invert, _) => true,
            (Kind::Compare, Node::Comparison { class: Class::Int | Class::Float, .. }) => true,
            (kind, _) => inputs.stored == 0 || kind == Kind::GetItem && inputs.stored == 2,
        };
        let produced = tree.filter(is_safe).and_then(|tree| self.produce(op, inputs.whole.clone(), tree));
        produced.or_else(|| self.statement(op, inputs))
    }

    pub fn pending_in(&self, slot: Slot) -> Option<Pending> {
        self.pending.iter().find(|pending| pending.slot == slot).cloned()
    }

    /// Makes a tree an instruction's result.
    pub fn produce(&mut self, op: Ip, mut whole: Pending, tree: Tree) -> Option<()> {
        whole.is_wide |= !whole.consumes.is_empty() && tree.class() == Class::Wide;
        if usize::from(op.dst) >= self.scope.frame.program().first_local() {
            return self.assign(op, &whole, &self.scope.slot(op.dst), Some(&tree));
        }
        self.code.attempt(false, |code| code.send(&tree, &Part::new(via::PLACE, &[u64::MAX])))?;
        self.defer(op, Pending { tree, ..whole });
        Some(())
    }

    fn defer(&mut self, op: Ip, pending: Pending) {
        let others = core::mem::take(&mut self.pending).into_iter().filter(|other| !self.is_consumed(op, other.slot));
        self.pending = others.chain([pending]).collect();
    }

    /// Writes the pending trees that `keeps` does not accept, oldest first.
    pub fn flush(&mut self, keeps: impl Fn(&Self, &Pending) -> bool) {
        while let Some(index) = self.pending.iter().position(|pending| !keeps(self, pending)) {
            let restart = self.pending.iter().map(|pending| pending.start).min().unwrap_or_default();
            let pending = self.pending.remove(index);
            let method = pending.is_receiver.then(|| self.op(pending.end));
            let slot = method.map_or(pending.slot, |method| method.operand(0));
            self.locate(restart, pending.end);
            if method.is_none_or(|method| method.owns(0)) {
                let written = self.code.send(&pending.tree, &Part::new(via::PLACE, &[slot_place(slot)]));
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
            self.code.release(slot);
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

    /// Stores a tree, or with none, the temporary that is the first operand.
    fn store(
        &mut self,
        op: Ip,
        whole: &Pending,
        value: Option<&Tree>,
        destination: impl Fn(&mut Emitter) -> Option<Part>,
    ) -> Option<()> {
        self.commit(op, whole, |code| {
            let to = destination(code)?;
            match value {
                Some(value) => code.send(value, &to),
                None => forms::transfer(Class::Word, via::TAKEN, to.mode)
                    .map(|form| code.instruction(form, &[&[slot_place(op.operand(0))], &to.words])),
            }
        })
    }

    fn assign(&mut self, op: Ip, whole: &Pending, target: &Tree, value: Option<&Tree>) -> Option<()> {
        self.store(op, whole, value, |code| code.destination(target))
    }

    pub fn append(&mut self, op: Ip, whole: &Pending, list: &Tree, item: Option<&Tree>) -> Option<()> {
        self.store(op, whole, item, |_| Some(Part::new(via::APPEND, &[list.place()?])))
    }

    fn statement(&mut self, op: Ip, Inputs { trees, whole, stored }: Inputs) -> Option<()> {
        if let Some(condition) = infer::condition(op, &trees) {
            let is_safe = stored == 0 || matches!(condition, Condition::Order(Class::Int | Class::Float, ..));
            return is_safe.then(|| self.branch(op, &whole, condition))?;
        }
        let value = trees.first().filter(|_| stored == 0);
        match (op.kind, &trees[..]) {
            (Kind::Call, [callee, ..]) => self.call_function(op, callee).or_else(|| self.call_builtin(op, callee)),
            _ if stored > 1 || stored == 1 && whole.is_wide => None,
            (Kind::StoreGlobal | Kind::StoreName, _) => {
                self.scope.global(op).and_then(|global| self.assign(op, &whole, &global, value))
            }
            (Kind::StoreAttribute, [_, object]) => self.assign(op, &whole, &infer::attribute(op, object)?, value),
            (Kind::SetItem, [_, container, index])
                if matches!(op.feedback().get() as u8, sequence::LIST | sequence::BYTEARRAY | sequence::ARRAY) =>
            {
                self.assign(op, &whole, &infer::item(op, container, index)?, value)
            }
            (Kind::ListAppend, [_, list]) => self.append(op, &whole, list, value),
            _ if stored != 0 => None,
            (Kind::LoadMethod, [receiver])
                if op.mode() == cached::METHOD && whole.consumes.is_empty() && receiver.class() == Class::Word =>
            {
                self.defer(op, Pending { tree: receiver.clone(), is_receiver: true, ..whole });
                Some(())
            }
            (Kind::BuildTuple, classes) => self.test_instance(op, classes),
            _ => None,
        }
    }

    /// A tuple of classes, and the call of `isinstance` after it.
    fn test_instance(&mut self, tuple: Ip, classes: &[Tree]) -> Option<()> {
        let call = Some(tuple.next()).filter(|call| call.kind == Kind::Call && operand_count(*call) == Some(3))?;
        let is_joined = call.operand(2) == tuple.dst && call.owns(2) && !self.is_target[self.position as usize + 1];
        let callee =
            self.pending_in(call.operand(0)).filter(|_| is_joined && !self.excluded[self.position as usize + 1])?;
        let object = self
            .pending_in(call.operand(1))
            .map(|it| it.tree)
            .or_else(|| (!call.owns(1)).then(|| self.scope.slot(call.operand(1))))?;
        self.pending.iter().all(|pending| pending.consumes.is_empty() && !pending.is_receiver).then_some(())?;
        let (tree, before) = (infer::instance_test(&callee.tree, &object, classes)?, self.pending.clone());
        self.pending = before.iter().filter(|pending| !self.is_consumed(tuple, pending.slot)).cloned().collect();
        self.position += 1;
        self.produce(call, Pending { slot: call.dst, end: self.position, ..callee }, tree).or_else(|| {
            (self.pending, self.position) = (before, self.position - 1);
            None
        })
    }

    /// Writes a conditional jump. One that only skips another jump takes that one's place, with its sense inverted.
    fn branch(&mut self, op: Ip, whole: &Pending, condition: Condition) -> Option<()> {
        let onward = |this: &Self, position| {
            this.target(this.op(position)).filter(|_| matches!(this.op(position).kind, Kind::Jump | Kind::Loop))
        };
        let (target, next) = (self.target(op).filter(|_| !whole.is_wide)?, self.position + 1);
        let skipped = onward(self, next).filter(|_| target == next + 1 && !self.is_target[next as usize]);
        let condition = if skipped.is_some() { condition.opposite() } else { condition };
        self.commit(op, whole, |code| code.jump_if(&condition))?;
        self.jump_from_last(skipped.or(onward(self, target)).unwrap_or(target));
        self.position += u32::from(skipped.is_some());
        Some(())
    }
}
