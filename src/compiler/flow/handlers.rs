//! Exception handlers: which one covers each instruction, and moving them out of the way.

use alloc::vec;
use alloc::vec::Vec;

use super::{Graph, Id, Instruction, Op};
use crate::bytecode::{Opcode, Position};

impl Graph {
    pub(super) fn assign_handlers(&mut self) {
        let (mut seen, mut pending) = (vec![false; self.blocks.len()], vec![(0, Vec::<Id>::new())]);
        while let Some((id, mut open)) = pending.pop() {
            if core::mem::replace(&mut seen[id as usize], true) {
                continue;
            }
            for index in 0..self[id].code.len() {
                let instruction = &mut self[id].code[index];
                let Instruction { op, arg, .. } = *instruction;
                if op.has_target() {
                    pending.push((arg, open.clone()));
                }
                if op.sets_handler() {
                    open.push(arg);
                    self[arg].wants_lasti = op != Op::SetupFinally;
                } else if op == Op::PopBlock {
                    open.pop();
                } else {
                    instruction.handler = open.last().copied();
                    if op == Op::Real(Opcode::YieldValue) {
                        instruction.arg = open.len() as u32;
                    }
                }
            }
            pending.extend(self[id].fallthrough().map(|next| (next, open)));
        }
    }

    /// Moves the blocks that only an exception can lead to after all the others.
    pub(super) fn move_cold_blocks(&mut self) {
        let (mut warm, mut pending) = (vec![false; self.blocks.len()], vec![0]);
        while let Some(id) = pending.pop() {
            if !core::mem::replace(&mut warm[id as usize], true) {
                pending.extend(self[id].fallthrough().into_iter().chain(self[id].jump_target()));
            }
        }
        if self.order().iter().all(|&id| warm[id as usize]) {
            return;
        }
        for id in self.order() {
            if let Some(next) = self[id].fallthrough().filter(|&next| warm[next as usize] && !warm[id as usize]) {
                let jump = self.insert_after(id, vec![Instruction::new(Position::NONE, Op::Jump, next)]);
                self[jump].predecessors = 0;
                warm.push(false);
            }
        }
        let mut order = self.order();
        order.sort_by_key(|&id| !warm[id as usize]);
        for (index, &id) in order.iter().enumerate() {
            self[id].next = order.get(index + 1).copied();
        }
        self.remove_jumps_to_next();
    }
}
