//! Removes what does nothing: dead blocks, idle jumps, `NOP`s that mark no line, and unused constants.

use alloc::vec;
use alloc::vec::Vec;

use super::{Graph, Id, NOP, Op};
use crate::bytecode::Constant;
use crate::bytecode::Opcode::{self, KwNames, LoadConst, PopTop, ReturnConst};

/// A block that leaves the function and is no longer than this replaces the jumps to it.
const SMALL_EXIT: usize = 4;

impl Graph {
    pub(super) fn inline_small_exits(&mut self) {
        for id in self.order() {
            let Some(target) = self[id].jump_target().filter(|_| self[id].last_op().always_jumps()) else { continue };
            if self[target].last_op().exits() && self[target].code.len() <= SMALL_EXIT {
                let (exit, code) = (self[target].code.clone(), &mut self[id].code);
                code.last_mut().into_iter().for_each(|jump| jump.erase());
                code.extend(exit);
            }
        }
    }

    /// A `NOP` stays only if it is the sole instruction of its line.
    pub(super) fn remove_nops(&mut self, id: Id) {
        let following = self[id].next.and_then(|next| self.first_nonempty(next)).and_then(|next| {
            self[next].code.iter().find(|instruction| instruction.op != NOP || instruction.at.line != -1)
        });
        let following_line = following.map(|instruction| instruction.at.line);
        let (code, mut kept, mut previous_line) = (&mut self[id].code, 0, -1);
        for index in 0..code.len() {
            let instruction = code[index];
            let line = instruction.at.line;
            if instruction.op == NOP {
                match code.get_mut(index + 1) {
                    _ if line < 0 || line == previous_line => continue,
                    Some(next) if next.at.line == line => continue,
                    Some(next) if next.at.line < 0 => {
                        next.at = instruction.at;
                        continue;
                    }
                    None if following_line == Some(line) => continue,
                    _ => {}
                }
            }
            code[kept] = instruction;
            kept += 1;
            previous_line = line;
        }
        code.truncate(kept);
    }

    pub(super) fn first_nonempty(&self, id: Id) -> Option<Id> {
        core::iter::successors(Some(id), |&id| self[id].next).find(|&id| !self[id].code.is_empty())
    }

    /// Removes constants and copies that are popped at once.
    pub(super) fn remove_unused_values(&mut self) {
        let mut changed = true;
        while core::mem::take(&mut changed) {
            let mut previous: Option<(Id, usize)> = None;
            for id in self.order() {
                self.remove_nops(id);
                previous.take_if(|_| self[id].labelled);
                for index in 0..self[id].code.len() {
                    if let Some((block, at)) = previous.replace((id, index))
                        && self[id].code[index].op == Op::Real(PopTop)
                        && matches!(
                            (self[block].code[at].op, self[block].code[at].arg),
                            (Op::Real(LoadConst), _) | (Op::Real(Opcode::Copy), 1)
                        )
                    {
                        self[block].code[at].erase();
                        self[id].code[index].erase();
                        changed = true;
                    }
                }
                previous.take_if(|_| self[id].last_op().jumps() || self[id].last_op().exits());
            }
        }
    }

    pub(super) fn remove_unreachable(&mut self) {
        let mut pending = vec![0];
        while let Some(id) = pending.pop() {
            self[id].predecessors += 1;
            if self[id].predecessors == 1 {
                pending.extend(self[id].fallthrough());
                pending.extend(
                    self[id]
                        .code
                        .iter()
                        .filter(|instruction| instruction.op.has_target())
                        .map(|instruction| instruction.arg),
                );
            }
        }
        self.blocks.iter_mut().filter(|block| block.predecessors == 0).for_each(|block| block.code.clear());
        self.order().into_iter().for_each(|id| self.remove_nops(id));
        self.remove_empty_blocks();
    }

    fn remove_empty_blocks(&mut self) {
        let (mut replacement, mut next) = (vec![0; self.blocks.len()], None);
        for id in self.order().into_iter().rev() {
            self[id].next = next;
            if !self[id].code.is_empty() {
                next = Some(id);
            }
            replacement[id as usize] = next.unwrap_or(id);
        }
        for instruction in self.instructions().filter(|instruction| instruction.op.has_target()) {
            instruction.arg = replacement[instruction.arg as usize];
        }
    }

    pub(super) fn remove_jumps_to_next(&mut self) {
        for block in &mut self.blocks {
            if let Some(jump) =
                block.code.last_mut().filter(|last| last.op.always_jumps() && Some(last.arg) == block.next)
            {
                jump.erase();
            }
        }
    }

    /// The first constant stays in any case, since it may be the docstring.
    pub(super) fn keep_used_constants(&mut self, constants: &[Constant]) -> Vec<Constant> {
        let loads = |op| matches!(op, Op::Real(LoadConst | ReturnConst | KwNames));
        let mut used: Vec<bool> = (0..constants.len()).map(|index| index == 0).collect();
        self.instructions().filter(|instruction| loads(instruction.op)).for_each(|load| used[load.arg as usize] = true);
        let (mut kept, mut renumbered) = (Vec::new(), Vec::new());
        for (constant, used) in constants.iter().zip(used) {
            renumbered.push(kept.len() as u32);
            kept.extend(used.then(|| constant.clone()));
        }
        self.instructions()
            .filter(|instruction| loads(instruction.op))
            .for_each(|load| load.arg = renumbered[load.arg as usize]);
        kept
    }
}
