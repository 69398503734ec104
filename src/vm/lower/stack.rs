//! The model of the stack. Loads, copies and swaps only rearrange it: code is written when a value is needed.

use super::{Lowering, Style, Verdict, require};
use crate::bytecode::CodeFlags;
use crate::object::Word;
use crate::vm::Kind;
use crate::vm::op::{MAX_LISTED, Op, Slot, mode};
use core::ops::Range;

/// How many constants a frame holds. Generators can be many, so theirs hold few.
const FRAME_CONSTANTS: usize = 96;
const GENERATOR_CONSTANTS: usize = 12;

/// Where the value in one of CPython's stack slots really is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// Several entries may name one temporary. The last to be used consumes it.
    Temporary(Slot),
    /// A local that has not been read yet.
    Local(Slot),
    Constant(u32),
    /// The NULL under a callable.
    Null,
}

impl Lowering<'_> {
    pub(super) fn reset_stack(&mut self, stack: alloc::vec::Vec<Entry>) {
        while let Some(entry) = self.stack.pop() {
            self.end_use(entry);
        }
        stack.into_iter().for_each(|entry| self.push(entry));
        self.open_outputs = 0..0;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, entry: Entry) {
        self.count_use(entry);
        self.stack.push(entry);
    }

    #[inline(always)]
    fn count_use(&mut self, entry: Entry) {
        if let Entry::Temporary(slot) = entry {
            self.uses[usize::from(slot)] += 1;
        }
    }

    /// Forgets a use of an entry, and says whether that leaves a temporary for the caller to consume.
    #[inline(always)]
    fn end_use(&mut self, entry: Entry) -> bool {
        let Entry::Temporary(slot) = entry else { return false };
        self.uses[usize::from(slot)] -= 1;
        self.uses[usize::from(slot)] == 0
    }

    pub(super) fn remove(&mut self, position: usize) {
        let entry = self.stack.remove(position);
        self.end_use(entry);
    }

    /// The position of the entry that is `depth` from the top, counting from one.
    #[inline(always)]
    pub(super) fn position(&self, depth: usize) -> Verdict<usize> {
        self.stack.len().checked_sub(depth).ok_or("the stack underflows")
    }

    /// A temporary that nothing uses: the one for this stack position, if it can be.
    #[inline(always)]
    fn free_temporary(&self, position: usize) -> Slot {
        if self.uses.get(position) == Some(&0) { position as Slot } else { self.other_free_temporary(position) }
    }

    #[inline(never)]
    fn other_free_temporary(&self, position: usize) -> Slot {
        let mut slots = (position..self.uses.len()).chain(0..position.min(self.uses.len()));
        // If there is none, the stack is too deep, and the code is about to be refused.
        slots.find(|&slot| self.uses[slot] == 0).unwrap_or_default() as Slot
    }

    #[inline(always)]
    pub(super) fn push_temporary(&mut self) -> Slot {
        let slot = self.free_temporary(self.stack.len());
        self.push(Entry::Temporary(slot));
        slot
    }

    /// The slot that holds a constant, if the frame has room for it.
    fn constant_slot(&mut self, entry: Entry) -> Option<Slot> {
        let Entry::Constant(index) = entry else { return None };
        let index = index as usize;
        let room = match self.style {
            Style::Traced => 0,
            _ if self.code.flags.intersects(CodeFlags::SUSPENDS) => GENERATOR_CONSTANTS,
            _ => FRAME_CONSTANTS,
        };
        if self.constant_slots[index] == 0 && self.constants.len() < room {
            let slot = self.uses.len() + self.body.local_names.len() + self.constants.len();
            self.constant_slots[index] = slot.try_into().ok()?;
            self.constants.push(self.body.constants.items()[index].word());
        }
        Some(self.constant_slots[index]).filter(|&slot| slot != 0)
    }

    pub(super) fn load_constant(word: Word) -> Op {
        let op = Op::new(Kind::LoadConstant);
        op.cache[0].set(word.0);
        op
    }

    /// Writes an entry's value to a slot, as one of its uses.
    pub(super) fn transfer(&mut self, entry: Entry, dst: Slot) {
        let op = match entry {
            Entry::Null => Self::load_constant(Word::EMPTY),
            Entry::Constant(index) => Self::load_constant(self.body.constants.items()[index as usize].word()),
            Entry::Temporary(slot) | Entry::Local(slot) => {
                let owned = self.end_use(entry);
                let op = Op { owned: owned.into(), ..Op::new(if owned { Kind::Move } else { Kind::Copy }) };
                op.set_operand(0, slot);
                op
            }
        };
        self.emit(Op { dst, ..op });
    }

    /// Gives the entry at `position` a temporary of its own.
    fn materialize(&mut self, position: usize, slot: Slot) {
        self.transfer(self.stack[position], slot);
        self.stack[position] = Entry::Temporary(slot);
        self.count_use(self.stack[position]);
    }

    /// Moves whatever is in a temporary to another.
    pub(super) fn vacate(&mut self, slot: Slot, search_from: usize) {
        if self.uses[usize::from(slot)] != 0 {
            let free = self.free_temporary(search_from);
            let op = Op { owned: 1, dst: free, ..Op::new(Kind::Move) };
            op.set_operand(0, slot);
            self.emit(op);
            self.uses.swap(slot.into(), free.into());
            let entries = self.stack.iter_mut().filter(|entry| **entry == Entry::Temporary(slot));
            entries.for_each(|entry| *entry = Entry::Temporary(free));
        }
    }

    /// Puts the entries at these positions into the temporaries of the same numbers. NULL needs none.
    pub(super) fn settle(&mut self, positions: Range<usize>) {
        for position in positions {
            let home = position as Slot;
            if self.stack[position] != Entry::Temporary(home) && self.stack[position] != Entry::Null {
                self.vacate(home, self.stack.len());
                self.materialize(position, home);
            }
        }
    }

    /// Reads a local that is about to change, for the entries that still name it.
    pub(super) fn read_pending(&mut self, local: usize) {
        for position in 0..self.stack.len() {
            if matches!(self.stack[position], Entry::Local(slot) if usize::from(slot) == local) {
                self.materialize(position, self.free_temporary(position));
            }
        }
    }

    /// The slot of an entry that stays on the stack.
    #[inline(always)]
    pub(super) fn slot_at(&mut self, position: usize) -> Verdict<Slot> {
        Ok(match *self.stack.get(position).ok_or("the stack underflows")? {
            Entry::Temporary(slot) | Entry::Local(slot) => slot,
            entry => self.give_slot(entry, position),
        })
    }

    #[inline(never)]
    fn give_slot(&mut self, entry: Entry, position: usize) -> Slot {
        self.constant_slot(entry).unwrap_or_else(|| {
            let slot = self.free_temporary(position);
            self.materialize(position, slot);
            slot
        })
    }

    /// An instruction whose operands are the top `count` entries, which it pops.
    #[inline(always)]
    pub(super) fn operands(&mut self, kind: Kind, count: usize) -> Verdict<Op> {
        let (mut op, first) = (Op::new(kind), self.position(count)?);
        for index in 0..count {
            op.set_operand(index, self.slot_at(first + index)?);
        }
        for index in 0..count {
            op.owned |= u8::from(self.end_use(self.stack[first + index])) << index;
        }
        self.stack.truncate(first);
        Ok(op)
    }

    /// `operands`, followed by the entries at these depths, which stay on the stack.
    pub(super) fn operands_and(&mut self, kind: Kind, count: usize, depths: &[usize]) -> Verdict<Op> {
        let mut kept = [0; 2];
        for (slot, &depth) in kept.iter_mut().zip(depths) {
            require(depth != 0, "the stack underflows")?;
            *slot = self.slot_at(self.position(count + depth)?)?;
        }
        let op = self.operands(kind, count)?;
        (0..depths.len()).for_each(|index| op.set_operand(count + index, kept[index]));
        Ok(op)
    }

    /// `operands`, for an instruction that takes any number.
    #[inline(always)]
    pub(super) fn operand_list(&mut self, kind: Kind, count: usize) -> Verdict<Op> {
        if count <= MAX_LISTED {
            return Ok(self.operands(kind, count)?.with_mode(count as u8));
        }
        let first = self.position(count)?;
        for position in first..self.stack.len() {
            self.slot_at(position)?;
        }
        self.settle(0..self.stack.len());
        (first..self.stack.len()).rev().for_each(|position| self.remove(position));
        let op = Op::new(kind).with_mode(mode::RANGE);
        op.set_operand(0, first as Slot);
        op.set_operand(1, count as Slot);
        Ok(op)
    }

    /// Writes an instruction, and pushes its result.
    #[inline(always)]
    pub(super) fn produce(&mut self, op: Op) {
        let dst = self.push_temporary();
        self.emit(Op { dst, ..op });
        self.open(1);
    }

    /// Writes an instruction with two results, the second of which goes where the operand `index` says.
    pub(super) fn produce_pair(&mut self, op: Op, index: usize) {
        let dst = self.push_temporary();
        op.set_operand(index, self.push_temporary());
        self.emit(Op { dst, ..op });
    }

    #[inline(always)]
    pub(super) fn open(&mut self, outputs: usize) {
        self.open_outputs = 0..if self.style == Style::Traced { 0 } else { outputs };
    }

    /// The last instruction and its output, if that is what the top entry is and nothing else uses it.
    fn open_output(&mut self) -> Option<(&mut Op, usize)> {
        let (op, output) = (self.ops.last_mut()?, self.open_outputs.clone().next()?);
        let slot = op.output(output);
        (self.stack.last() == Some(&Entry::Temporary(slot)) && self.uses[usize::from(slot)] == 1)
            .then_some((op, output))
    }

    /// Pops the top entry into a local, if possible by making that the last instruction's destination.
    pub(super) fn store_local(&mut self, local: usize) -> Verdict {
        let top = self.position(1)?;
        let entry = self.stack[top];
        self.read_pending(local);
        let Ok(slot) = Slot::try_from(local) else {
            let op = self.operands(Kind::StoreLocal, 1)?;
            self.emit(op.with_index(local as u32));
            return Ok(());
        };
        if let Some((op, output)) = self.open_output() {
            op.set_output(output, slot);
            self.open_outputs.next();
            self.remove(top);
        } else {
            let entry = self.stack.pop().unwrap_or(entry);
            self.transfer(entry, slot);
        }
        Ok(())
    }

    pub(super) fn discard(&mut self) -> Verdict {
        let top = self.position(1)?;
        if !matches!(self.stack[top], Entry::Temporary(slot) if self.uses[usize::from(slot)] == 1) {
            self.remove(top);
            return Ok(());
        }
        if let Some((op, _)) = self.open_output()
            && matches!(op.kind, Kind::Call | Kind::Yield | Kind::StartGenerator)
        {
            op.mode.update(|before| before | mode::DISCARDED);
        }
        let op = self.operands(Kind::Release, 1)?;
        self.emit(op);
        Ok(())
    }
}
