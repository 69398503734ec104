//! Typed tests, jumps and calls.

use super::machine::via;
use crate::vm::Program;
use crate::vm::fast::branches::{equal_text, truth};
use crate::vm::fast::builtins::call_with_operands;
use crate::vm::fast::calls::{enter, pass, spare_frame};
use crate::vm::fast::prelude::*;
use crate::vm::frame::Exit;

/// What is tested.
pub mod test {
    pub const TRUE: u8 = 0;
    pub const IDENTICAL: u8 = 1;
    pub const EQUAL_TEXT: u8 = 2;
    pub const INTS: u8 = 3;
    pub const FLOATS: u8 = 4;
}

/// One bit for each of less, equal and greater that makes a comparison hold.
pub fn orderings(operator: CompareOp) -> u64 {
    [-1, 0, 1].into_iter().map(|n: i32| u64::from(operator.holds(n.cmp(&0))) << (n + 1)).sum()
}

/// Which bit of `orderings` says how `a` stands to `b`.
#[inline(always)]
fn rank<T: PartialOrd>(b: T, a: T) -> u8 {
    u8::from(a >= b) + u8::from(a > b)
}

/// Leaves a callee and its receiver for the general `Call` that `cpu` is at.
#[inline(always)]
fn hand_over(cpu: Cpu, callee: Word, receiver: Option<Word>) -> Outcome {
    cpu.fp.replace(cpu.ip.operand(0), retained(callee));
    if let Some(receiver) = receiver {
        cpu.fp.replace(cpu.ip.operand(1), retained(receiver));
    }
    cpu.dispatch()
}

typed_handler! {
    pub fn jump(machine) {
        machine.jump()
    }

    pub fn jump_if[const TEST: u8, const NEGATED: bool, const LEFT: u8, const RIGHT: u8](machine) {
        let (right, left) = (sure!(machine.word::<RIGHT>()), sure!(machine.word::<LEFT>()));
        let holds = match TEST {
            test::TRUE => sure!(truth(left)),
            test::IDENTICAL => left == right,
            _ => sure!(equal_text(left, right)),
        };
        machine.branch(holds != NEGATED)
    }

    /// A comparison as a value. The instruction gives its `orderings`.
    pub fn compare[const TEST: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let order = match TEST {
            test::INTS => rank(sure!(machine.int::<RIGHT>()), sure!(machine.int::<LEFT>())),
            test::FLOATS => {
                let (b, a) = (sure!(machine.float::<RIGHT>()), sure!(machine.float::<LEFT>()));
                sure!(a.partial_cmp(&b));
                rank(b, a)
            }
            _ => u8::from(sure!(equal_text(sure!(machine.word::<RIGHT>()), sure!(machine.word::<LEFT>())))),
        };
        let holds = machine.immediate() >> order & 1;
        if TO == via::AS_INT { machine.give_int::<{ via::STACK }>(holds as i64) } else { machine.give_word::<TO>(Word::from_bool(holds != 0)) }
    }

    /// Calls a known Python function with the arguments of the general `Call` that follows, which takes over if the
    /// call needs attention. A method is known by its receiver's shape. For a function, `RECEIVER` is `IMMEDIATE`.
    pub fn call[const RECEIVER: u8, const COUNT: usize](machine) {
        let receiver = if RECEIVER == via::IMMEDIATE { None } else { Some(sure!(machine.receiver::<RECEIVER>())) };
        // SAFETY: the function's code is being watched.
        let (function, program) = (Word(machine.immediate()), unsafe { &*(machine.immediate() as *const Program) });
        let cpu = machine.cpu.at(machine.following());
        let Some(frame) = spare_frame(cpu, program) else {
            core::hint::cold_path();
            return hand_over(cpu, function, receiver);
        };
        // SAFETY: it is an object.
        program.use_frame(frame, unsafe { function.header() }.to_value().into_word());
        let first = program.first_local();
        match receiver {
            Some(receiver) => {
                frame.replace(first, retained(receiver));
                pass::<1>(cpu, frame, first + 1, COUNT);
            }
            None => pass::<0>(cpu, frame, first, COUNT),
        }
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    /// The same for a built-in. A function's `RECEIVER` is `IMMEDIATE`, and is its module.
    pub fn call_builtin[const RECEIVER: u8, const COUNT: usize](machine) {
        let receiver = sure!(if RECEIVER == via::IMMEDIATE { machine.word::<RECEIVER>() } else { machine.receiver::<RECEIVER>() });
        // SAFETY: the instruction was written with one.
        let def = unsafe { &*(machine.immediate() as *const NativeDef) };
        machine.cpu.at(machine.following()).call(move |cx| {
            let (receiver, first) = (owned(retained(receiver)), if RECEIVER == via::IMMEDIATE { 1 } else { 2 });
            call_with_operands::<COUNT>(cx, first, move |arguments| def.call(&receiver, cx.vm, Args::new(arguments)))
        })
    }

    /// The same for any other method.
    pub fn call_method[const RECEIVER: u8](machine) {
        let (receiver, method) = (sure!(machine.receiver::<RECEIVER>()), Word(machine.immediate()));
        hand_over(machine.cpu.at(machine.following()), method, Some(receiver))
    }
}

impl super::machine::Machine {
    /// An object that has the shape that the instruction gives.
    #[inline(always)]
    fn receiver<const FROM: u8>(&mut self) -> Option<Word> {
        let receiver = self.word::<FROM>()?;
        (header(receiver)?.shape().id() == self.immediate() as u32).then_some(receiver)
    }
}
