//! The last steps: the depth of the stack, real jumps with their distances, and the bytes with their two tables.

use alloc::vec;
use alloc::vec::Vec;

use super::Op::{self, Real};
use super::{Graph, Instruction};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{CodeFlags, CodeUnit, Handler, exception_table, line_table};

impl Instruction {
    fn opcode(&self) -> Opcode {
        if let Real(opcode) = self.op { opcode } else { Nop }
    }
}

impl Graph {
    pub(super) fn encode(&mut self, unit: &mut CodeUnit) {
        unit.stack_size = self.measure_stack(unit.flags.intersects(CodeFlags::SUSPENDS).into());
        for instruction in self.instructions() {
            match instruction.op {
                Op::StoreFastMaybeNull => instruction.op = Real(StoreFast),
                op if op.sets_handler() || op == Op::PopBlock => instruction.erase(),
                _ => {}
            }
        }
        self.order().into_iter().for_each(|id| self.remove_nops(id));
        self.write_out(unit);
    }

    pub(super) fn write_out(&mut self, unit: &mut CodeUnit) {
        self.direct_jumps();
        let (code, starts) = self.resolve_distances();
        let (mut lines, mut offset) = (line_table::Encoder::new(unit.first_line), 0);
        let size =
            |run: &[Instruction]| run.iter().map(|instruction| instruction.opcode().size(instruction.arg)).sum::<u32>();
        code.chunk_by(|a, b| a.at == b.at).for_each(|run| lines.push(run[0].at, size(run)));
        unit.line_table = lines.finish();
        for run in code.chunk_by(|a, b| a.handler == b.handler) {
            let start = offset;
            offset += size(run);
            if let Some(id) = run[0].handler {
                let push_lasti = self[id].wants_lasti;
                let depth = (self[id].depth.unwrap_or(1) - 1 - i64::from(push_lasti)) as u32;
                exception_table::push(
                    &mut unit.exception_table,
                    Handler { start, end: offset, target: starts[id as usize], depth, push_lasti },
                );
            }
        }
        for instruction in code {
            instruction.opcode().encode(instruction.arg, &mut unit.code);
        }
    }

    fn measure_stack(&mut self, initial: i64) -> u32 {
        let (mut deepest, mut pending) = (0, vec![(0, initial)]);
        while let Some((id, mut depth)) = pending.pop() {
            if self[id].depth.is_some() {
                continue;
            }
            self[id].depth = Some(depth);
            for instruction in &self[id].code {
                let mut extra = 0;
                match instruction.op {
                    Real(opcode) => depth += opcode.stack_effect(instruction.arg),
                    Op::StoreFastMaybeNull => depth -= 1,
                    Op::SetupFinally | Op::SetupWith => extra = 1,
                    Op::SetupCleanup => extra = 2,
                    _ => {}
                }
                deepest = deepest.max(depth + extra);
                if instruction.op.has_target() {
                    pending.push((instruction.arg, depth + extra));
                }
            }
            pending.extend(self[id].fallthrough().map(|next| (next, depth)));
        }
        deepest as u32
    }

    /// Conditional jumps only go forwards, so one that goes back becomes a jump over a jump.
    fn direct_jumps(&mut self) {
        let mut passed = vec![false; self.blocks.len()];
        for id in self.order() {
            passed[id as usize] = true;
            let next = self[id].next;
            let Some(jump) = self[id].code.last_mut().filter(|last| last.op.jumps()) else { continue };
            let backwards = passed[jump.arg as usize];
            jump.op = Real(match jump.op {
                Op::Jump if backwards => JumpBackward,
                Op::JumpNoInterrupt if backwards => JumpBackwardNoInterrupt,
                Op::Jump | Op::JumpNoInterrupt => JumpForward,
                _ if !backwards => continue,
                Real(PopJumpIfFalse) => PopJumpIfTrue,
                Real(PopJumpIfTrue) => PopJumpIfFalse,
                Real(PopJumpIfNone) => PopJumpIfNotNone,
                _ => PopJumpIfNone,
            });
            if let Some(next) = next.filter(|_| jump.opcode().falls_through()) {
                let back = Instruction { op: Real(JumpBackward), handler: None, ..*jump };
                jump.arg = next;
                self.insert_after(id, vec![back]);
            }
        }
    }

    /// The instructions in order with the distances of their jumps, and the offset of each block.
    fn resolve_distances(&self) -> (Vec<Instruction>, Vec<u32>) {
        let (order, mut starts) = (self.order(), vec![0; self.blocks.len()]);
        let mut distances = vec![0; self.blocks.len()];
        // A distance that needs another `EXTENDED_ARG` lengthens other jumps.
        loop {
            let (mut offset, mut ends) = (0, Vec::with_capacity(order.len()));
            for &id in &order {
                starts[id as usize] = offset;
                for instruction in &self[id].code {
                    offset += instruction.opcode().size(if instruction.op.jumps() {
                        distances[id as usize]
                    } else {
                        instruction.arg
                    });
                }
                ends.push(offset);
            }
            let mut grew = false;
            for (&id, end) in order.iter().zip(ends) {
                if let Some(target) = self[id].jump_target() {
                    let distance = starts[target as usize].abs_diff(end);
                    grew |= Nop.size(distance) != Nop.size(core::mem::replace(&mut distances[id as usize], distance));
                }
            }
            if !grew {
                break;
            }
        }
        let mut code = Vec::new();
        for id in order {
            let resolved = |&instruction: &Instruction| {
                if instruction.op.jumps() {
                    Instruction { arg: distances[id as usize], ..instruction }
                } else {
                    instruction
                }
            };
            code.extend(self[id].code.iter().map(resolved));
        }
        (code, starts)
    }
}
