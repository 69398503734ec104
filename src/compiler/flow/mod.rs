//! From a list of instructions with labels to finished bytecode, by way of a graph of basic blocks.
//!
//! The passes and their order decide the exact output, which is meant to equal CPython's.

mod cleanup;
mod encode;
mod handlers;
mod lines;
mod peephole;
mod variables;
mod verbatim;

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::Result;
use super::ordered::Ordered;
use crate::bytecode::{CodeUnit, Constant, JumpKind, Opcode, Position};
pub use variables::Variables;
pub use verbatim::{Protection, assemble_verbatim};

/// An opcode, or an instruction that exists only in the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Real(Opcode),
    /// A jump whose direction is not known yet.
    Jump,
    JumpNoInterrupt,
    /// These three send exceptions to their target until the matching `PopBlock`. The last two also push `lasti`, and
    /// `SetupWith` drops the top of the stack first.
    SetupFinally,
    SetupCleanup,
    SetupWith,
    PopBlock,
    /// Restores a variable, which may have been unbound.
    StoreFastMaybeNull,
}

const NOP: Op = Op::Real(Opcode::Nop);

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Op {
        Op::Real(opcode)
    }
}

impl Op {
    fn always_jumps(self) -> bool {
        matches!(self, Op::Jump | Op::JumpNoInterrupt)
    }

    fn jumps(self) -> bool {
        self.always_jumps() || matches!(self, Op::Real(opcode) if opcode.jump_kind() != JumpKind::None)
    }

    fn sets_handler(self) -> bool {
        matches!(self, Op::SetupFinally | Op::SetupCleanup | Op::SetupWith)
    }

    fn has_target(self) -> bool {
        self.jumps() || self.sets_handler()
    }

    fn exits(self) -> bool {
        matches!(self, Op::Real(opcode) if opcode.exits_scope())
    }
}

#[derive(Clone, Copy)]
pub struct Label(pub u32);

/// The index of a block.
type Id = u32;

#[derive(Clone, Copy)]
struct Instruction {
    op: Op,
    /// For an instruction with a target, its label and later its block.
    arg: u32,
    at: Position,
    handler: Option<Id>,
}

impl Instruction {
    fn new(at: Position, op: impl Into<Op>, arg: u32) -> Instruction {
        Instruction { op: op.into(), arg, at, handler: None }
    }

    fn erase(&mut self) {
        (self.op, self.arg) = (NOP, 0);
    }
}

#[derive(Default)]
pub struct Sequence {
    code: Vec<Instruction>,
    /// The index in `code` of each label.
    labels: Vec<Option<usize>>,
}

impl Sequence {
    pub fn push(&mut self, at: Position, op: Op, arg: u32) {
        self.code.push(Instruction::new(at, op, arg));
    }

    pub fn prepend(&mut self, at: Position, op: Op, arg: u32) {
        self.code.insert(0, Instruction::new(at, op, arg));
        self.labels.iter_mut().flatten().for_each(|index| *index += 1);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// A new label, placed before the instruction with this index.
    pub fn label_at(&mut self, index: usize) {
        self.labels.push(Some(index));
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.code.len());
    }
}

#[derive(Clone, Default)]
struct Block {
    code: Vec<Instruction>,
    /// The block that follows in the output.
    next: Option<Id>,
    labelled: bool,
    predecessors: u32,
    /// Whether the block is a handler that is given `lasti`.
    wants_lasti: bool,
    /// The depth of the stack on entry.
    depth: Option<i64>,
}

impl Block {
    fn last_op(&self) -> Op {
        self.code.last().map_or(NOP, |last| last.op)
    }

    /// The next block, if execution can run on into it.
    fn fallthrough(&self) -> Option<Id> {
        self.next.filter(|_| !self.last_op().exits() && !self.last_op().always_jumps())
    }

    fn jump_target(&self) -> Option<Id> {
        self.code.last().filter(|last| last.op.jumps()).map(|last| last.arg)
    }

    fn has_lines(&self) -> bool {
        self.code.iter().any(|instruction| instruction.at.line >= 0)
    }
}

/// The entry is block 0.
struct Graph {
    blocks: Vec<Block>,
}

impl Index<Id> for Graph {
    type Output = Block;

    fn index(&self, id: Id) -> &Block {
        &self.blocks[id as usize]
    }
}

impl IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Block {
        &mut self.blocks[id as usize]
    }
}

impl Graph {
    /// Also gives the block of each label.
    fn with_labels(Sequence { code, labels }: Sequence) -> (Graph, Vec<Id>) {
        let mut starts = alloc::vec![None; code.len() + 1];
        labels.iter().flatten().for_each(|&index| starts[index] = Some(0));
        let (mut blocks, mut start) = (Vec::new(), 0);
        for (index, instruction) in code.iter().enumerate() {
            if instruction.op.jumps() || instruction.op.exits() || starts[index + 1].is_some() {
                let (labelled, id) = (starts[start].is_some(), blocks.len() as Id);
                let next = (index + 1 < code.len()).then_some(id + 1);
                blocks.push(Block { code: code[start..=index].to_vec(), next, labelled, ..Block::default() });
                starts[start] = Some(id);
                start = index + 1;
            }
        }
        let mut graph = Graph { blocks };
        let labels: Vec<Id> = labels.iter().map(|index| index.and_then(|index| starts[index]).unwrap_or(0)).collect();
        for instruction in graph.instructions() {
            instruction.handler = instruction.handler.map(|label| labels[label as usize]);
            if instruction.op.has_target() {
                instruction.arg = labels[instruction.arg as usize];
            }
        }
        (graph, labels)
    }

    fn order(&self) -> Vec<Id> {
        core::iter::successors(Some(0), |&id| self[id].next).collect()
    }

    /// Every instruction, in no particular order.
    fn instructions(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.code)
    }

    fn insert_after(&mut self, id: Id, code: Vec<Instruction>) -> Id {
        let new = self.blocks.len() as Id;
        let next = self[id].next.replace(new);
        self.blocks.push(Block { code, next, predecessors: 1, ..Block::default() });
        new
    }
}

/// Fills in the code, constants, variables and tables of `unit`, whose flags and first line are set.
pub fn assemble(
    sequence: Sequence,
    constants: &mut Ordered<Constant>,
    variables: &Variables,
    unit: &mut CodeUnit,
) -> Result {
    let (mut graph, _) = Graph::with_labels(sequence);
    graph.assign_handlers();
    graph.inline_small_exits();
    for id in graph.order() {
        graph.improve(id, constants);
    }
    graph.remove_unused_values();
    graph.inline_small_exits();
    graph.remove_unreachable();
    graph.remove_jumps_to_next();
    unit.constants = graph.keep_used_constants(constants);
    graph.check_unbound_loads(variables);
    graph.move_cold_blocks();
    graph.fill_in_lines(unit.first_line);
    graph.lay_out_variables(variables, unit);
    graph.encode(unit);
    Ok(())
}
