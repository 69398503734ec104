//! Gives the instructions that the compiler made up the position of what runs before them.

use super::{Graph, Id, Op};
use crate::bytecode::{Opcode, Position};

impl Graph {
    fn is_exit_without_line(&self, id: Id) -> bool {
        self[id].last_op().exits() && !self[id].has_lines()
    }

    pub(super) fn fill_in_lines(&mut self, first_line: i32) {
        self.duplicate_shared_exits();
        for id in self.order() {
            let mut at = Position::NONE;
            for instruction in &mut self[id].code {
                if instruction.at.line < 0 {
                    instruction.at = at;
                }
                at = instruction.at;
            }
            for successor in [self[id].fallthrough(), self[id].jump_target()].into_iter().flatten() {
                let block = &mut self[successor];
                if let Some(first) = block.code.first_mut().filter(|first| block.predecessors == 1 && first.at.line < 0)
                {
                    first.at = at;
                }
            }
        }
        let mut line = first_line;
        for id in self.order() {
            match self[id].code.last() {
                Some(last) if last.at.line >= 0 => line = last.at.line,
                Some(last) if last.op == Op::Real(Opcode::ReturnValue) => {
                    self[id].code.iter_mut().for_each(|instruction| instruction.at.line = line)
                }
                _ => {}
            }
        }
    }

    /// An exit that several paths share can't take its line from all of them, so each gets a copy.
    fn duplicate_shared_exits(&mut self) {
        for id in self.order() {
            let Some(target) = self[id].jump_target() else { continue };
            if self.is_exit_without_line(target) && self[target].predecessors > 1 {
                let (mut code, last) = (self[target].code.clone(), self[id].code.len() - 1);
                code[0].at = self[id].code[last].at;
                self[id].code[last].arg = self.insert_after(target, code);
                self[target].predecessors -= 1;
            }
        }
        for id in self.order() {
            if let Some((next, last)) = self[id].fallthrough().zip(self[id].code.last().copied())
                && self.is_exit_without_line(next)
            {
                self[next].code[0].at = last.at;
            }
        }
    }
}
