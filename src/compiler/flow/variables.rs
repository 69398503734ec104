//! A frame's variables: which reads need a check, and where cells and free variables go.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashSet;

use super::Op::{self, Real};
use super::{Graph, Id, Instruction};
use crate::bytecode::Opcode::*;
use crate::bytecode::{CodeFlags, CodeUnit, LocalKind, Position};
use crate::compiler::ast::Name;
use crate::compiler::ordered::Ordered;

#[derive(Default)]
pub struct Variables<'a> {
    /// Starts with the parameters.
    pub locals: Ordered<Name<'a>>,
    pub cells: Ordered<Name<'a>>,
    pub free: Ordered<Name<'a>>,
    /// The locals that belong to comprehensions in a module or a class.
    pub hidden: HashSet<Name<'a>>,
    pub parameters: usize,
}

impl Variables<'_> {
    /// Lists them all in the unit, and gives the slot of each cell and then of each free variable.
    pub fn lay_out(&self, unit: &mut CodeUnit) -> Vec<u32> {
        let mut add = |name: Name, kind: LocalKind| {
            unit.local_names.push(name.as_bytes().into());
            unit.local_kinds.push(kind.bits());
            unit.local_kinds.len() as u32 - 1
        };
        for name in self.locals.iter() {
            let mut kind = LocalKind::LOCAL;
            kind.set(LocalKind::HIDDEN, self.hidden.contains(name));
            kind.set(LocalKind::CELL, self.cells.find(name).is_some());
            add(name, kind);
        }
        let mut slots: Vec<u32> = self
            .cells
            .iter()
            .map(|name| self.locals.find(name).unwrap_or_else(|| add(name, LocalKind::CELL)))
            .collect();
        slots.extend(self.free.iter().map(|name| add(name, LocalKind::FREE)));
        slots
    }
}

/// The flow of this many locals is followed across blocks.
const TRACKED: u32 = u64::BITS;

/// What an instruction does to its local: `true` if it leaves it bound.
fn binds(op: Op) -> Option<bool> {
    match op {
        Real(DeleteFast | LoadFastAndClear) | Op::StoreFastMaybeNull => Some(false),
        Real(StoreFast | LoadFast | LoadFastCheck) => Some(true),
        _ => None,
    }
}

impl Graph {
    /// Turns each `LOAD_FAST` that may find its variable unbound into `LOAD_FAST_CHECK`.
    pub(super) fn check_unbound_loads(&mut self, variables: &Variables) {
        let mut unbound = vec![0u64; self.blocks.len()];
        unbound[0] = (variables.parameters..variables.locals.len().min(TRACKED as usize))
            .fold(0, |mask, index| mask | 1 << index);
        let mut pending = self.order();
        pending.reverse();
        while let Some(id) = pending.pop() {
            let (mut mask, mut bound_here) = (unbound[id as usize], HashSet::new());
            let mut reach = |successor: Option<Id>, mask: u64| {
                if let Some(successor) = successor.filter(|&successor| mask & !unbound[successor as usize] != 0) {
                    unbound[successor as usize] |= mask;
                    pending.push(successor);
                }
            };
            for instruction in &mut self[id].code {
                reach(instruction.handler, mask);
                let Some(binds) = binds(instruction.op) else { continue };
                let was_unbound = if instruction.arg < TRACKED {
                    let (bit, before) = (1 << instruction.arg, mask);
                    mask = if binds { mask & !bit } else { mask | bit };
                    before & bit != 0
                } else if binds {
                    bound_here.insert(instruction.arg)
                } else {
                    !bound_here.remove(&instruction.arg)
                };
                if was_unbound && instruction.op == Real(LoadFast) {
                    instruction.op = Real(LoadFastCheck);
                }
            }
            reach(self[id].fallthrough(), mask);
            reach(self[id].jump_target(), mask);
        }
    }

    /// Numbers all the variables in one array, and adds the instructions that set up a frame.
    pub(super) fn lay_out_variables(&mut self, variables: &Variables, unit: &mut CodeUnit) {
        let slots = variables.lay_out(unit);
        let mut cells = slots[..variables.cells.len()].to_vec();
        cells.sort_unstable();
        for instruction in self.instructions() {
            if let Real(MakeCell | LoadClosure | LoadDeref | StoreDeref | DeleteDeref | LoadFromDictOrDeref) =
                instruction.op
            {
                instruction.arg = slots[instruction.arg as usize];
            }
        }

        let mut prologue = Vec::new();
        if !variables.free.is_empty() {
            prologue.push(Instruction::new(Position::NONE, CopyFreeVars, variables.free.len() as u32));
        }
        prologue.extend(cells.into_iter().map(|slot| Instruction::new(Position::NONE, MakeCell, slot)));
        if unit.flags.intersects(CodeFlags::SUSPENDS) {
            let at = Position { line: unit.first_line, end_line: unit.first_line, ..Position::NONE };
            prologue.extend([Instruction::new(at, ReturnGenerator, 0), Instruction::new(Position::NONE, PopTop, 0)]);
        }
        self[0].code.splice(..0, prologue);
    }
}
