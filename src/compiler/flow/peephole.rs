//! Rewrites short runs of instructions within a block.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::Op::{self, Real};
use super::{Graph, Id, Instruction, NOP};
use crate::bytecode::Constant;
use crate::bytecode::Opcode::*;
use crate::compiler::ordered::Ordered;

impl Graph {
    pub(super) fn improve(&mut self, id: Id, constants: &mut Ordered<Constant>) {
        let (mut index, mut loaded) = (0, None);
        while let Some(&Instruction { op, arg, .. }) = self[id].code.get(index) {
            loaded = match op {
                Real(LoadConst) => Some(arg),
                Real(Copy) if arg == 1 => loaded,
                _ => None,
            };
            let code = &mut self[id].code[..];
            let next = code.get(index + 1).map_or(NOP, |next| next.op);
            match (op, loaded) {
                (_, Some(constant)) => use_constant(&mut code[index..], constant, &constants[constant as usize]),
                (Real(BuildTuple), _)
                    if next == Real(UnpackSequence) && code[index + 1].arg == arg && (1..=3).contains(&arg) =>
                {
                    code[index].erase();
                    code[index + 1].op = if arg == 1 { NOP } else { Real(Swap) };
                }
                (Real(BuildTuple), _) if index >= arg as usize => {
                    fold_tuple(&mut code[index - arg as usize..=index], constants)
                }
                (Real(Swap), _) if arg == 1 => code[index].erase(),
                (Real(PushNull), _) if next == Real(LoadGlobal) && code[index + 1].arg & 1 == 0 => {
                    code[index].erase();
                    code[index + 1].arg |= 1;
                }
                (Op::Jump | Real(PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone), _) => {
                    self.thread_jump(id, index)
                }
                _ => {}
            }
            index += 1;
        }
        let (code, mut index) = (&mut self[id].code[..], 0);
        while index < code.len() {
            if code[index].op == Real(Swap) {
                index += shorten_swaps(&mut code[index..]) - 1;
                reorder_stores(code, index);
            }
            index += 1;
        }
    }

    /// Makes a jump to a jump go straight to its end, unless that would skip a line.
    fn thread_jump(&mut self, id: Id, index: usize) {
        for _ in 0..self.blocks.len() {
            let jump = self[id].code[index];
            let second = self[jump.arg].code[0];
            if second.op != Op::Jump || second.arg == jump.arg || ![jump.at.line, -1].contains(&second.at.line) {
                return;
            }
            self[id].code[index].arg = second.arg;
        }
    }
}

/// `code` starts with an instruction that pushes the constant.
fn use_constant(code: &mut [Instruction], index: u32, constant: &Constant) {
    let [load, next, rest @ ..] = code else { return };
    match (next.op, rest) {
        (Real(opcode @ (PopJumpIfFalse | PopJumpIfTrue)), _) => {
            load.erase();
            if constant.is_true() == (opcode == PopJumpIfTrue) { next.op = Op::Jump } else { next.erase() }
        }
        (Real(IsOp), [jump @ Instruction { op: Real(PopJumpIfFalse | PopJumpIfTrue), .. }, ..])
            if *constant == Constant::None =>
        {
            jump.op = Real(if (next.arg == 1) == (jump.op == Real(PopJumpIfFalse)) {
                PopJumpIfNone
            } else {
                PopJumpIfNotNone
            });
            load.erase();
            next.erase();
        }
        (Real(ReturnValue), _) => {
            load.erase();
            (next.op, next.arg) = (Real(ReturnConst), index);
        }
        _ => {}
    }
}

fn fold_tuple(code: &mut [Instruction], constants: &mut Ordered<Constant>) {
    let [loads @ .., build] = code else { return };
    let items: Option<Rc<[Constant]>> =
        loads.iter().map(|load| (load.op == Real(LoadConst)).then(|| constants[load.arg as usize].clone())).collect();
    if let Some(items) = items {
        loads.iter_mut().for_each(Instruction::erase);
        (build.op, build.arg) = (Real(LoadConst), constants.add(Constant::Tuple(items)));
    }
}

/// Replaces the run of swaps that starts `code` by the fewest that do the same, at its end, and gives its length.
fn shorten_swaps(code: &mut [Instruction]) -> usize {
    let length = code.iter().take_while(|instruction| matches!(instruction.op, Real(Swap | Nop))).count();
    let depths: Vec<usize> =
        code[..length].iter().filter(|swap| swap.op != NOP).map(|swap| swap.arg as usize - 1).collect();
    if depths.len() < 2 {
        return 1;
    }
    let mut stack: Vec<Option<usize>> = (0..=depths.iter().copied().max().unwrap_or(0)).map(Some).collect();
    depths.iter().for_each(|&depth| stack.swap(0, depth));
    let mut slots = code[..length].iter_mut().rev();
    for start in 0..stack.len() {
        // Each cycle of the permutation goes through the top of the stack.
        let mut position = stack[start].filter(|&source| source != start).map(|_| start);
        while let Some(depth) = position {
            if depth > 0
                && let Some(slot) = slots.next()
            {
                (slot.op, slot.arg) = (Real(Swap), depth as u32 + 1);
            }
            position = stack[depth].take();
        }
    }
    slots.for_each(Instruction::erase);
    length
}

fn stored_variable(instruction: &Instruction) -> Option<u32> {
    matches!(instruction.op, Real(StoreFast) | Op::StoreFastMaybeNull).then_some(instruction.arg)
}

/// Removes the swaps that end at `last` by exchanging the stores and pops after them.
fn reorder_stores(code: &mut [Instruction], last: usize) {
    let consumes = |instruction: &Instruction| stored_variable(instruction).is_some() || instruction.op == Real(PopTop);
    for index in (0..=last).rev() {
        if code[index].op == NOP || consumes(&code[index]) {
            continue;
        } else if code[index].op != Real(Swap) {
            return;
        }
        let Some(first) = (index + 1..code.len()).find(|&at| code[at].op != NOP) else { return };
        let line = code[first].at.line;
        let run = (first..code.len())
            .take_while(|&at| (line < 0 || code[at].at.line == line) && (code[at].op == NOP || consumes(&code[at])));
        let Some(second) = run.filter(|&at| code[at].op != NOP).nth(code[index].arg as usize - 1) else { return };
        let conflicts = |end: usize| {
            let variable = stored_variable(&code[end]);
            variable.is_some() && (first..=second).any(|at| at != end && stored_variable(&code[at]) == variable)
        };
        if conflicts(first) || conflicts(second) {
            return;
        }
        code[index].erase();
        code.swap(first, second);
    }
}
