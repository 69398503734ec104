//! Lowering: one walk over CPython's stack code, with a model of the stack, that writes register code.
//!
//! It is also the verifier. Whatever it accepts stays inside its frame, its tables and its listing.

mod stack;
mod translate;

pub use stack::Entry;

use super::Kind;
use super::op::{NEVER, Op, Slot};
use super::program::{Catch, Listing};
use crate::bytecode::{CodeFlags, Instruction, Instructions, Opcode, exception_table};
use crate::object::Word;
use crate::object::prelude::*;
use crate::types::code::{Code, CodeBody};
use alloc::collections::BinaryHeap;
use core::cmp::Reverse;

/// Temporaries must have short slot numbers. Locals and constants need not.
const MAX_STACK: u32 = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Fused,
    /// The same code, with a `Boundary` for each instruction that begins a bytecode's work.
    FusedWithBoundaries,
    /// A `Trace` before each bytecode, and stack slot n in temporary n.
    Traced,
}

/// CPython's state where a register instruction begins.
#[derive(Clone)]
pub struct Boundary {
    pub offset: u32,
    pub stack: Vec<Entry>,
}

pub struct Lowered {
    pub listing: Listing,
    pub constants: Vec<Word>,
    pub first_local: u32,
    pub boundaries: Vec<Option<Boundary>>,
}

/// What is wrong with the bytecode.
type Verdict<T = ()> = Result<T, &'static str>;

/// One bit for each of the first locals.
type Locals = u128;

#[derive(Default)]
struct Label {
    offset: u32,
    predecessors: u32,
    /// The stack on arrival, once some path has got here.
    stack: Option<Vec<Entry>>,
    bound: Locals,
    position: Option<u32>,
}

/// The vectors of the last lowering. Most code is lowered to run once, and growing them anew would cost as much.
#[derive(Default)]
struct Spares {
    ops: Vec<Op>,
    offsets: Vec<u32>,
    stack: Vec<Entry>,
    uses: Vec<u16>,
    constants: Vec<Word>,
    constant_slots: Vec<Slot>,
    label_at: Vec<u32>,
    labels: Vec<Label>,
    waiting: BinaryHeap<Reverse<u32>>,
    jumps: Vec<(u32, u32)>,
}

static SPARES: Global<Cell<Option<Spares>>> = Global::new(Cell::new(None));
/// The vectors for more code units than this are not kept.
const MAX_SPARE_UNITS: usize = 8192;

/// An old vector, now of this many blanks.
fn refilled<T: Default>(mut vector: Vec<T>, length: usize) -> Vec<T> {
    vector.clear();
    vector.resize_with(length, T::default);
    vector
}

fn emptied<T>(mut vector: Vec<T>) -> Vec<T> {
    vector.clear();
    vector
}

struct Lowering<'a> {
    code: &'a Code,
    body: &'a CodeBody,
    style: Style,
    ops: Vec<Op>,
    offsets: Vec<u32>,
    boundaries: Vec<Option<Boundary>>,
    /// The offset of the bytecode that is being lowered.
    offset: u32,

    stack: Vec<Entry>,
    /// How many entries name each temporary.
    uses: Vec<u16>,
    /// The last instruction's results that could still be sent straight to locals, topmost first.
    open_outputs: core::ops::Range<usize>,
    keyword_names: Option<&'a Value>,
    constants: Vec<Word>,
    constant_slots: Vec<Slot>,

    /// For each code unit, one more than the number of its label, or zero.
    label_at: Vec<u32>,
    labels: Vec<Label>,
    waiting: BinaryHeap<Reverse<u32>>,
    jumps: Vec<(u32, u32)>,
    handlers: Vec<exception_table::Handler>,

    /// The locals that are certainly bound here.
    bound: Locals,
    /// Those that were read unchecked, those that a late path to a label leaves unbound, and those that are
    /// therefore never assumed bound at a label.
    relied_on: Locals,
    doubtful: Locals,
    distrusted: Locals,
}

pub fn lower(vm: &Vm, code: &Code, body: &CodeBody, style: Style) -> PyResult<Lowered> {
    let mut distrusted = 0;
    loop {
        let mut lowering = Lowering::new(code, body, style, distrusted);
        if let Err(problem) = lowering.run() {
            let (name, offset) = (&*code.name, 2 * lowering.offset);
            let opcode = body.code.as_bytes().get(offset as usize).filter(|_| problem == "unknown opcode");
            let detail = opcode.map_or(String::new(), |opcode| format!(" {opcode}"));
            return raise!(vm, SystemError, "bad bytecode in {name} at offset {offset}: {problem}{detail}");
        }
        if lowering.relied_on & lowering.doubtful & !distrusted == 0 {
            return Ok(lowering.finish());
        }
        distrusted |= lowering.doubtful;
    }
}

#[inline(always)]
fn require(condition: bool, problem: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(problem) }
}

/// Where a jump lands. A loop's exit skips its `END_FOR`, since no item was pushed.
#[inline(always)]
fn destination(instruction: &Instruction) -> Option<u32> {
    Some(instruction.target()?.saturating_add((instruction.opcode == Opcode::ForIter).into()))
}

impl<'a> Lowering<'a> {
    fn new(code: &'a Code, body: &'a CodeBody, style: Style, distrusted: Locals) -> Lowering<'a> {
        let spares = SPARES.take().unwrap_or_default();
        Lowering {
            code,
            body,
            style,
            ops: emptied(spares.ops),
            offsets: emptied(spares.offsets),
            boundaries: Vec::new(),
            offset: 0,
            stack: emptied(spares.stack),
            // One is spare, for moving the others around.
            uses: refilled(spares.uses, body.stack_size.min(MAX_STACK) as usize + 1),
            open_outputs: 0..0,
            keyword_names: None,
            constants: emptied(spares.constants),
            constant_slots: refilled(spares.constant_slots, body.constants.len()),
            label_at: refilled(spares.label_at, body.code.as_bytes().len() / 2),
            labels: emptied(spares.labels),
            waiting: spares.waiting,
            jumps: emptied(spares.jumps),
            handlers: exception_table::entries(body.exception_table.as_bytes()).collect(),
            bound: 0,
            relied_on: 0,
            doubtful: 0,
            distrusted,
        }
    }

    fn run(&mut self) -> Verdict {
        self.check_tables()?;
        self.find_labels();
        self.lower_from(0)?;
        while let Some(Reverse(offset)) = self.waiting.pop() {
            let label = self.label(offset).ok_or("jump out of the code")?;
            if self.labels[label].position.is_none() {
                self.place(label);
                self.lower_from(offset)?;
            }
        }
        Ok(())
    }

    fn check_tables(&mut self) -> Verdict {
        let (code, body) = (self.code, self.body);
        let is_name = |name: &Value| name.exact::<Str>().is_some_and(Str::is_interned);
        require(body.names.items().iter().chain(body.local_names.items()).all(is_name), "a name is not a string")?;
        require(body.local_kinds.as_bytes().len() == body.local_names.len(), "the tables of locals differ in size")?;
        let packed = code.flags.intersection(CodeFlags::VARARGS | CodeFlags::VARKEYWORDS).bits().count_ones();
        let parameters = code.arg_count as usize + code.keyword_only_count as usize + packed as usize;
        require(parameters <= body.local_names.len(), "more parameters than locals")?;
        require(code.positional_only_count <= code.arg_count, "too many positional-only parameters")?;
        require(self.handlers.is_sorted_by(|a, b| a.end <= b.start), "the exception table is out of order")?;
        self.bound = Locals::MAX.checked_shl(parameters as u32).map_or(Locals::MAX, |others| !others);
        Ok(())
    }

    #[inline(always)]
    fn label(&self, offset: u32) -> Option<usize> {
        (*self.label_at.get(offset as usize)? as usize).checked_sub(1)
    }

    fn add_predecessors(&mut self, offset: u32, count: u32) {
        if let Some(number @ 0) = self.label_at.get_mut(offset as usize) {
            self.labels.push(Label { offset, ..Label::default() });
            *number = self.labels.len() as u32;
        }
        if let Some(label) = self.label(offset) {
            self.labels[label].predecessors += count;
        }
    }

    fn find_labels(&mut self) {
        let mut falls_through = true;
        for instruction in Instructions::new(self.body.code.as_bytes()) {
            let Ok(instruction) = instruction else { continue };
            if falls_through && self.label(instruction.start).is_some() {
                self.add_predecessors(instruction.start, 1);
            }
            if let Some(target) = destination(&instruction) {
                self.add_predecessors(target, if target <= instruction.start { 2 } else { 1 });
            }
            falls_through = instruction.opcode.falls_through();
        }
        (0..self.handlers.len()).for_each(|index| self.add_predecessors(self.handlers[index].target, 2));
    }

    /// Lowers until control cannot fall through.
    fn lower_from(&mut self, mut start: u32) -> Verdict {
        self.mark_boundary(start);
        loop {
            if let Some(label) = self.label(start) {
                let position = self.labels[label].position;
                if position != Some(self.ops.len() as u32) {
                    self.prepare_jump(start, 0)?;
                    if position.is_some() {
                        return self.emit_jump(Op::new(Kind::Jump), start);
                    }
                    self.arrive(start, self.stack.clone())?;
                    self.place(label);
                    self.mark_boundary(start);
                }
            }
            self.offset = start;
            let mut instruction = self.decode(start)?;
            self.offset = instruction.offset;
            let before = (self.ops.len(), self.open_outputs.clone());
            if !self.handlers.is_empty() {
                self.protect()?;
            }
            if self.style == Style::Traced {
                self.settle(0..self.stack.len());
                self.mark_boundary(start);
                self.emit(Op::new(Kind::Trace).with_index(instruction.arg).with_mode(instruction.opcode as u8));
            }
            self.translate(&mut instruction)?;
            require(self.stack.len() < self.uses.len(), "the stack is deeper than co_stacksize, or than 60,000")?;
            if !instruction.opcode.falls_through() {
                return Ok(());
            }
            start = instruction.next;
            if self.style == Style::FusedWithBoundaries && before != (self.ops.len(), self.open_outputs.clone()) {
                self.mark_boundary(start);
            }
        }
    }

    #[inline(always)]
    fn decode(&self, start: u32) -> Verdict<Instruction> {
        let instruction = Instructions::starting_at(self.body.code.as_bytes(), start).next();
        instruction.ok_or("control runs off the end")?.map_err(|_| "unknown opcode")
    }

    /// The instruction after this one, if the two may be lowered as one.
    fn follower(&self, instruction: &Instruction) -> Option<Instruction> {
        let is_joined = self.style != Style::Traced && self.label(instruction.next).is_none();
        self.decode(instruction.next).ok().filter(|_| is_joined)
    }

    fn mark_boundary(&mut self, offset: u32) {
        if self.style != Style::Fused {
            self.boundaries.resize(self.ops.len() + 1, None);
            self.boundaries[self.ops.len()] = Some(Boundary { offset, stack: self.stack.clone() });
        }
    }

    /// Puts what an exception handler will find on the stack where it expects it.
    #[inline(never)]
    fn protect(&mut self) -> Verdict {
        let index = self.handlers.partition_point(|handler| handler.end <= self.offset);
        let Some(handler) = self.handlers.get(index).copied().filter(|handler| handler.start <= self.offset) else {
            return Ok(());
        };
        let depth = handler.depth as usize + 1 + usize::from(handler.push_lasti);
        require(depth < self.uses.len(), "an exception handler is deeper than co_stacksize")?;
        let kept = self.stack.len().min(handler.depth as usize);
        self.settle(0..kept);
        let label = self.label(handler.target).ok_or("exception handler out of the code")?;
        if self.labels[label].stack.is_some() {
            self.share_bound(label);
            return Ok(());
        }
        let pushed = (kept..depth).map(|slot| Entry::Temporary(slot as Slot));
        self.arrive(handler.target, self.stack[..kept].iter().copied().chain(pushed).collect())
    }

    /// Brings the stack, but for the `operands` that the jump consumes, into the form that the label needs.
    fn prepare_jump(&mut self, target: u32, operands: usize) -> Verdict {
        let label = &self.labels[self.label(target).ok_or("jump out of the code")?];
        if label.predecessors > 1 || self.style == Style::Traced {
            self.settle(0..self.stack.len().saturating_sub(operands));
        }
        Ok(())
    }

    fn emit_jump(&mut self, op: Op, target: u32) -> Verdict {
        self.jumps.push((self.ops.len() as u32, target));
        self.emit(op);
        self.arrive(target, self.stack.clone())
    }

    fn arrive(&mut self, offset: u32, stack: Vec<Entry>) -> Verdict {
        let label = self.label(offset).ok_or("jump out of the code")?;
        if let Some(expected) = &self.labels[label].stack {
            require(*expected == stack, "two paths meet with different stacks")?;
            self.share_bound(label);
        } else {
            self.labels[label].stack = Some(stack);
            self.labels[label].bound = self.bound & !self.distrusted;
            self.waiting.push(Reverse(offset));
        }
        Ok(())
    }

    fn share_bound(&mut self, label: usize) {
        let label = &mut self.labels[label];
        if label.position.is_some() {
            self.doubtful |= label.bound & !self.bound;
        }
        label.bound &= self.bound;
    }

    fn place(&mut self, label: usize) {
        self.labels[label].position = Some(self.ops.len() as u32);
        self.bound = self.labels[label].bound;
        self.reset_stack(self.labels[label].stack.clone().unwrap_or_default());
        self.offset = self.labels[label].offset;
    }

    #[inline(always)]
    fn emit(&mut self, op: Op) {
        if self.style == Style::Traced {
            op.countdown.set(NEVER);
        }
        self.ops.push(op);
        self.offsets.push(self.offset);
        self.open_outputs = 0..0;
    }

    fn finish(self) -> Lowered {
        let position = |offset| self.labels[self.label(offset)?].position;
        for &(from, target) in &self.jumps {
            let distance = position(target).unwrap_or(from) as i32 - from as i32;
            self.ops[from as usize].distance().set(distance * size_of::<Op>() as i32);
        }
        let catches = self.handlers.iter().filter(|handler| (handler.depth as usize) < self.uses.len() - 2);
        let catches = catches.filter_map(|&exception_table::Handler { start, end, target, depth, push_lasti }| {
            Some(Catch { start, end, target: position(target)?, depth: depth as u16, keeps_place: push_lasti })
        });
        let catches = catches.collect();
        let Lowering {
            mut ops, offsets, stack, uses, constants, constant_slots, label_at, labels, waiting, jumps, ..
        } = self;
        let mut exact = Vec::with_capacity(ops.len());
        exact.append(&mut ops);
        let listing = Listing { ops: exact.into(), offsets: offsets[..].into(), catches };
        let lowered = Lowered {
            listing,
            constants: constants.clone(),
            first_local: uses.len() as u32,
            boundaries: self.boundaries,
        };
        if label_at.len() <= MAX_SPARE_UNITS {
            SPARES.set(Some(Spares {
                ops,
                offsets,
                stack,
                uses,
                constants,
                constant_slots,
                label_at,
                labels,
                waiting,
                jumps,
            }));
        }
        lowered
    }
}
