//! Returns.

use super::prelude::*;
use crate::object::destroy;
use crate::vm::frame::{Exit, Fp};
use crate::vm::{Program, returns, typed};

/// The `LOCALS` of a form that reads their number from the program.
const ANY_NUMBER: usize = 9;

/// The form of `Return` for a program that need not count its returns.
pub fn form(program: &Program) -> Option<Handler> {
    Some(
        select!(return_value[], ((program.end_of_locals() - program.first_local()).min(ANY_NUMBER)) in [0 1 2 3 4 5 6 7 8 9]),
    )
}

/// Hands a returned word to the caller, which is running again.
#[inline(always)]
fn deliver(caller: Fp, exit: Exit, result: Word) -> Outcome {
    let cpu = Cpu::new(caller.ip.get(), caller);
    match exit {
        _ if exit < Exit::Discard => cpu.store_returned(result),
        Exit::Discard => cpu.release_and_goto(result, cpu.ip.next()),
        Exit::Native => Outcome(result.0),
        _ => cpu.jump_with(conclude_operator, [result]),
    }
}

handler! {
    pub fn count_and_return(cpu) {
        if typed::is_hot(cpu.fp) {
            core::hint::cold_path();
            return cpu.run(typed::warm_up);
        }
        cpu.ip.feedback().update(|count| count.wrapping_add(1));
        cpu.jump(return_value::<ANY_NUMBER>)
    }

    fn return_value[const LOCALS: usize](cpu) {
        if cpu.fp.held.is_set() | cpu.fp.object.is_set() {
            core::hint::cold_path();
            return cpu.jump(return_instance);
        }
        leave::<LOCALS>(cpu, cpu.take(0))
    }

    fn conclude_operator(cpu) {
        super::operators::conclude(cpu, cpu.passed(0))
    }

    fn return_instance(cpu) {
        if cpu.fp.object.is_set() || cpu.fp.exit.get() != Exit::Initializer || cpu.word(0) != Word::NONE {
            return cpu.run(returns::return_value);
        }
        leave::<ANY_NUMBER>(cpu, cpu.fp.held.take().map_or(Word::NONE, Value::into_word))
    }

    /// The rest of a return in which something dies.
    fn return_destroying(cpu) {
        let (dead, exit) = (cpu.passed(0), cpu.fp.exit.get());
        if dead.is_heap() {
            // SAFETY: its last reference has gone.
            unsafe { destroy(dead) };
        }
        cpu.fp.retire(cpu.vm());
        deliver(cpu.vm().frame.get(), exit, cpu.passed(1))
    }
}

#[inline(always)]
fn leave<const LOCALS: usize>(cpu: Cpu, result: Word) -> Outcome {
    let (frame, program, caller) = (cpu.fp, cpu.fp.program(), cpu.fp.caller.get());
    cpu.vm().frame.set(caller);
    let first = program.first_local();
    for index in 0..if LOCALS == ANY_NUMBER { program.end_of_locals() - first } else { LOCALS } {
        let local = frame.replace(first + index, Word::EMPTY);
        if dies(local) {
            core::hint::cold_path();
            return cpu.jump_with(return_destroying, [local, result]);
        }
    }
    let function = frame.function().header();
    if function.is_unique() {
        core::hint::cold_path();
        return cpu.jump_with(return_destroying, [Word::EMPTY, result]);
    }
    function.decrement();
    frame.return_to_pool();
    deliver(caller, frame.exit.get(), result)
}
