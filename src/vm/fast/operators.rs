//! Operators whose left operand has a method written in Python. It runs in its own frame, like any call.

use super::calls::{enter, frame_for};
use super::prelude::*;
use crate::object::Slot;
use crate::types::function::{Function, FunctionData};
use crate::vm::frame::Exit;
use crate::vm::general::operators::{binary_operator, comparison};

/// Whether the right operand can neither go first, nor give an arithmetic result should the method decline.
#[inline(always)]
fn is_passive(left: &Header, right: Word) -> bool {
    header(right).is_none_or(|right| right.shape().class().is(left.shape().class()))
}

/// A form for a `Binary`, `Compare` or `JumpIfCompare`. It caches the method, and the version of the class.
pub fn by_method(cx: Cx) -> Option<Handler> {
    let left = header(cx.input(0).word()).filter(|left| is_passive(left, cx.input(1).word()))?;
    let (class, (operator, in_place)) = (left.shape().class(), binary_operator(cx.ip));
    let name = match cx.ip.kind {
        Kind::Binary if !class.is_plain() || in_place && class.slot(Slot::in_place(operator)).is_some() => return None,
        Kind::Binary => Slot::of(operator).name(0),
        _ => Slot::Compare.name(comparison(cx.ip) as usize),
    };
    let (version, method) = (class.version()?, class.lookup(name)?.into_ref::<Function>().ok()?);
    cx.ip.cache[0].set(method.as_value().id());
    cx.ip.half(2).set(version);
    Some(call_method)
}

/// Ends the instruction with what the method has returned.
#[inline(always)]
pub fn conclude(cpu: Cpu, result: Word) -> Outcome {
    match cpu.ip.kind {
        Kind::JumpIfCompare if result.is_bool() => {
            let next = cpu.destination(result == Word::TRUE);
            cpu.release_both_and_goto(cpu.consumed_if_owned(0), cpu.consumed_if_owned(1), next)
        }
        Kind::Binary | Kind::Compare if result != Word::NOT_IMPLEMENTED => cpu.finish_consuming::<2>(result),
        _ => cpu.jump_with(conclude_in_general, [result]),
    }
}

handler! {
    fn call_method(cpu) {
        let left = guard!(cpu, header(cpu.word(0)).filter(|left| left.shape().class().root.id() == cpu.ip.half(2).get()));
        let method = guard!(cpu, exact::<FunctionData>(Word(cpu.ip.cache[0].get())).filter(|_| is_passive(left, cpu.word(1))));
        let (program, frame) = guard!(cpu, frame_for(cpu, method, 2));
        program.use_frame(frame, method.to_value().into_word());
        frame.replace(program.first_local(), retained(cpu.word(0)));
        frame.replace(program.first_local() + 1, retained(cpu.word(1)));
        enter(cpu, program, frame, Exit::Operator).dispatch()
    }

    fn conclude_in_general(cpu) {
        let result = cpu.passed(0);
        cpu.call(move |cx| general::operators::conclude(cx, owned(result)))
    }
}
