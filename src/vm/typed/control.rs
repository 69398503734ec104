//! Typed jumps, loops and calls.

use super::machine::Machine;
use crate::rt::poll;
use crate::types::function::FunctionData;
use crate::types::str::StrData;
use crate::vm::fast::branches::truth;
use crate::vm::fast::calls::{enter, frame_for, pass};
use crate::vm::fast::loops::{advance, source, upcoming};
use crate::vm::fast::prelude::*;
use crate::vm::frame::Exit;

/// Tests of one or two words.
pub mod test {
    pub const TRUE: u8 = 0;
    pub const SAME: u8 = 1;
    pub const EQUAL_TEXT: u8 = 2;
}

/// Calls a Python function with the arguments of the general `Call` that follows, from its operand `FIRST` on.
/// If the call needs attention, that instruction gets its callee and receiver, and makes it.
#[inline(always)]
fn call<const COUNT: usize>(machine: Machine, callee: Word, receiver: Option<Word>) -> Outcome {
    let (cpu, skipped) = (machine.cpu.at(machine.following()), usize::from(receiver.is_some()));
    let Some((program, frame)) =
        exact::<FunctionData>(callee).and_then(|function| frame_for(cpu, function, COUNT + skipped))
    else {
        core::hint::cold_path();
        cpu.fp.replace(cpu.ip.operand(0), retained(callee));
        if let Some(receiver) = receiver {
            cpu.fp.replace(cpu.ip.operand(1), retained(receiver));
        }
        return cpu.dispatch();
    };
    program.use_frame(frame, retained(callee));
    match receiver {
        Some(receiver) => {
            frame.replace(program.first_local(), retained(receiver));
            pass::<1>(cpu, frame, program.first_local() + 1, COUNT);
        }
        None => pass::<0>(cpu, frame, program.first_local(), COUNT),
    }
    enter(cpu, program, frame, Exit::Store).dispatch()
}

#[inline(always)]
fn equal_text(a: Word, b: Word) -> Option<bool> {
    let (a, b) = exact::<StrData>(a).zip(exact::<StrData>(b))?;
    let (mine, theirs) = (a.as_bytes(), b.as_bytes());
    Some(a.is(b) || mine.len() == theirs.len() && mine.first() == theirs.first() && mine == theirs)
}

typed_handler! {
    pub fn jump(machine) {
        machine.jump()
    }

    pub fn jump_if[const TEST: u8, const NEGATED: bool, const LEFT: u8, const RIGHT: u8](machine) {
        let right = if TEST == test::TRUE { Word::EMPTY } else { sure!(machine.word::<RIGHT>()) };
        let left = sure!(machine.word::<LEFT>());
        let holds = match TEST {
            test::TRUE => sure!(truth(left)),
            test::SAME => left == right,
            _ => sure!(equal_text(left, right)),
        };
        machine.branch(holds != NEGATED)
    }

    /// The end of a `for` loop's body, joined with the `ForEach` at its head, which is left to end the loop.
    pub fn next_item[const KIND: u8](machine) {
        let (iterator, body) = (machine.placed(), machine.immediate());
        match upcoming::<KIND>(iterator).filter(|_| !poll::due()) {
            Some(item) => {
                advance::<KIND>(iterator);
                let (target, cpu) = (machine.target::<{ super::machine::to::PLACE }>(), machine.cpu);
                // SAFETY: a place is always a valid address.
                let old = unsafe { sure!(target).replace(if KIND == source::RANGE { item } else { retained(item) }) };
                let body = machine.destination().after_words(body as usize);
                if old.is_heap() { cpu.release_and_goto(old, body) } else { cpu.goto(body) }
            }
            None => machine.jump(),
        }
    }

    pub fn call_function[const COUNT: usize](machine) {
        let callee = machine.placed();
        call::<COUNT>(machine, callee, None)
    }

    /// The instruction gives the receiver's shape, and the method that its class then has.
    pub fn call_method[const COUNT: usize, const RECEIVER: u8](machine) {
        let receiver = sure!(machine.word::<RECEIVER>());
        let shape = machine.immediate() as u32;
        sure!(header(receiver).filter(|receiver| receiver.shape().id() == shape));
        let method = Word(machine.immediate());
        call::<COUNT>(machine, method, Some(receiver))
    }
}
