//! Setting `f_lineno`: a jump is allowed if the target's stack can be had by popping the frame's.

use super::Traced;
use crate::bytecode::{Instruction, Instructions, Opcode, exception_table, line_table};
use crate::object::prelude::*;
use crate::vm::lower::Entry;
use crate::vm::{FrameObject, Kind, Program};

/// What a stack slot is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Object,
    Iterator,
    Exception,
    Null,
    Place,
}

type Stack = Vec<Role>;

impl Role {
    fn can_serve_as(self, wanted: Role) -> bool {
        self == wanted || wanted == Role::Null || wanted == Role::Object && self != Role::Null
    }
}

/// The stack after an instruction, on both of its paths.
fn after(instruction: &Instruction, mut stack: Stack) -> Stack {
    let depth = stack.len().saturating_add_signed(instruction.opcode.stack_effect(instruction.arg) as isize);
    let (top, other) = (stack.len().wrapping_sub(1), stack.len().wrapping_sub(instruction.arg as usize));
    let (popped, pushed): (usize, &[Role]) = match instruction.opcode {
        Opcode::GetIter | Opcode::GetAiter => (1, &[Role::Iterator]),
        Opcode::PushExcInfo => (0, &[Role::Exception]),
        Opcode::PushNull => (0, &[Role::Null]),
        Opcode::LoadGlobal if instruction.arg & 1 != 0 => (0, &[Role::Null, Role::Object]),
        Opcode::LoadAttr if instruction.arg & 1 != 0 => (1, &[Role::Null, Role::Object]),
        Opcode::Call | Opcode::CallFunctionEx => (stack.len() + 1 - depth, &[Role::Object]),
        Opcode::ReturnGenerator => (0, &[Role::Object]),
        Opcode::Copy if other < stack.len() => (0, &[stack[other]]),
        opcode => {
            if opcode == Opcode::Swap && other < stack.len() {
                stack.swap(top, other);
            }
            stack.resize(depth, Role::Object);
            (0, &[])
        }
    };
    stack.truncate(stack.len().saturating_sub(popped));
    stack.extend(pushed);
    stack
}

/// The stack before each instruction that can be reached, by offset.
fn stacks(program: &Program) -> Vec<Option<Stack>> {
    let (code, table) = (program.body().code.as_bytes(), program.body().exception_table.as_bytes());
    let (mut stacks, mut waiting) = (vec![None; code.len() / 2], vec![(0, Stack::new())]);
    while let Some((offset, stack)) = waiting.pop() {
        let Some(unset @ None) = stacks.get_mut(offset as usize) else { continue };
        *unset = Some(stack.clone());
        let Some(Ok(instruction)) = Instructions::starting_at(code, offset).next() else { continue };
        if let Some(handler) =
            exception_table::find(table, instruction.offset).filter(|it| it.depth as usize <= stack.len())
        {
            let pushed = &[Role::Place, Role::Exception][usize::from(!handler.push_lasti)..];
            waiting.push((handler.target, [&stack[..handler.depth as usize], pushed].concat()));
        }
        let stack = after(&instruction, stack);
        waiting.extend(instruction.target().map(|target| (target, stack.clone())));
        waiting.extend(instruction.opcode.falls_through().then_some((instruction.next, stack)));
    }
    stacks
}

fn refusal(target: Option<&Stack>) -> &'static str {
    match target.map(|stack| stack.last()) {
        None => "can't jump into an exception handler, or code may be unreachable",
        Some(Some(Role::Exception)) => "can't jump into an 'except' block as there's no exception",
        Some(Some(Role::Place)) => "can't jump into a re-raising block as there's no location",
        Some(Some(Role::Iterator)) => "can't jump into the body of a for loop",
        Some(_) => "incompatible stacks",
    }
}

impl FrameObject {
    pub fn jump_to_line(&self, vm: &Vm, line: i32) -> PyResult<()> {
        let (frame, program) = (self.frame(), self.frame().program());
        let refuse = |problem: &str| raise!(vm, ValueError, "{problem}");
        let place = frame.ip.get();
        let is_yield = place.kind == Kind::Trace && place.mode() == Opcode::YieldValue as u8;
        match self.events.current.get().and_then(Str::as_str) {
            None => return refuse("f_lineno can only be set by a trace function"),
            Some("call")
                if self.events.previous.get().is_none_or(|(at, _)| super::events::is_first_resume(program, at)) =>
            {
                return refuse("can't jump from the 'call' trace event of a new frame");
            }
            Some("line" | "call") if place.kind == Kind::Trace => {}
            Some("return") if is_yield => {}
            Some(_) => return refuse("can only jump from a 'line' trace event"),
        }
        let first_line = program.code().first_line;
        if line < first_line {
            return refuse(&format!("line {line} comes before the current code block"));
        }
        let ranges =
            || line_table::line_ranges(program.body().line_table.as_bytes(), first_line).filter(|range| range.2 >= 0);
        let Some(line) = ranges().map(|range| range.2).filter(|&other| other >= line).min() else {
            return refuse(&format!("line {line} comes after the current code block"));
        };

        let (stacks, traced) = (stacks(program), Traced::of(vm, program)?);
        let boundary = |position: usize| traced.boundaries.get(position)?.as_ref();
        let start = traced.listing.position(place.address()).and_then(boundary).map_or(0, |at| at.offset);
        let stack = stacks[start as usize].clone().unwrap_or_default();
        let fits =
            |target: &Stack| target.len() <= stack.len() && stack.iter().zip(target).all(|(a, &b)| a.can_serve_as(b));
        let mut previous = -1;
        let starts = ranges().filter(|range| core::mem::replace(&mut previous, range.2) != range.2 && range.2 == line);
        let starts: Vec<_> =
            starts.map(|range| (range.0, stacks.get(range.0 as usize).and_then(Option::as_ref))).collect();
        let reachable = starts
            .iter()
            .rev()
            .filter_map(|&(offset, stack)| Some((traced.position(offset)?, stack.filter(|it| fits(it))?)));
        let Some((position, target)) = reachable.max_by_key(|(_, stack)| stack.len()) else {
            return refuse(refusal(starts.last().and_then(|start| start.1)));
        };

        self.bind_all_locals(vm)?;
        let yielded = usize::from(is_yield);
        for slot in (target.len()..stack.len().saturating_sub(yielded)).rev() {
            let value = frame.take(slot);
            if stack[slot] == Role::Exception {
                vm.handling().exception.set(value.into_ref::<Exception>().ok());
            }
        }
        let nulls = boundary(position).into_iter().flat_map(|at| at.stack.iter().enumerate());
        nulls.filter(|(_, entry)| **entry == Entry::Null).for_each(|(slot, _)| drop(frame.take(slot)));
        self.events.jump.set(Some(traced.listing.ip(position)));
        self.events.line.set(Some(line));
        Ok(())
    }

    /// The compiler has assumed that some locals are bound at the target.
    fn bind_all_locals(&self, vm: &Vm) -> PyResult<()> {
        let (frame, program) = (self.frame(), self.frame().program());
        let unbound = || (program.first_local()..program.end_of_locals()).filter(|&slot| frame.value(slot).is_none());
        let count = unbound().count();
        if count != 0 {
            let plural = if count == 1 { "" } else { "s" };
            vm.warn(&exc::RuntimeWarning, 0, format_args!("assigning None to {count} unbound local{plural}"))?;
            unbound().for_each(|slot| frame.store(slot, Value::NONE));
        }
        Ok(())
    }
}
