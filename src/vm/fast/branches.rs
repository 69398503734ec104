//! Comparisons and jumps.

use super::arithmetic::{met, number, observe};
use super::builtins::known_length;
use super::prelude::*;
use crate::rt::poll;
use crate::types::str::StrData;
use crate::vm::{entry, typed};

/// `a op b`, where `OP` is a `CompareOp`.
#[inline(always)]
pub fn holds<const OP: u8, T: PartialOrd>(a: T, b: T) -> bool {
    match CompareOp::ALL[OP as usize] {
        CompareOp::Lt => a < b,
        CompareOp::Le => a <= b,
        CompareOp::Eq => a == b,
        CompareOp::Ne => a != b,
        CompareOp::Gt => a > b,
        CompareOp::Ge => a >= b,
    }
}

/// The comparison that a jump is taken on. It is right only for operands that are ordered.
pub fn jump_condition(ip: Ip) -> CompareOp {
    let operator = general::operators::comparison(ip);
    if ip.has(mode::NEGATED) { opposite(operator) } else { operator }
}

pub fn opposite(operator: CompareOp) -> CompareOp {
    use CompareOp::{Eq, Ge, Gt, Le, Lt, Ne};
    [Ge, Gt, Ne, Eq, Le, Lt][operator as usize]
}

pub fn compare(cx: Cx) -> Option<Handler> {
    let (feedback, operator, jumps) = (observe(cx), jump_condition(cx.ip) as u8, cx.ip.kind == Kind::JumpIfCompare);
    Some(match cx.input(0).word() {
        _ if let Some(form) = super::operators::by_method(cx) => form,
        _ if feedback & met::FLOATS != 0 => select!(compare_numbers[], (operator) in [0 1 2 3 4 5], jumps),
        word if Word::both_ints(word, cx.input(1).word()) => {
            select!(compare_ints[], (operator) in [0 1 2 3 4 5], jumps)
        }
        word => {
            known_equality(word, cx.input(1).word()).and(Some(select!(test_equality[], (operator) in [2 3], jumps)))?
        }
    })
}

impl Cpu {
    /// The two ways end in jumps of their own, so that the processor predicts each.
    #[inline(always)]
    pub fn branch(self, is_taken: bool) -> Outcome {
        if is_taken { self.goto(opaque(self.ip).target()) } else { self.next() }
    }

    #[inline(always)]
    fn answer<const JUMPS: bool>(self, result: bool) -> Outcome {
        if JUMPS { self.branch(result) } else { self.store(Word::from_bool(result)) }
    }

    #[inline(always)]
    pub fn destination(self, condition: bool) -> Ip {
        if condition != self.ip.has(mode::NEGATED) { opaque(self.ip).target() } else { self.ip.next() }
    }
}

/// Keeps the compiler from turning a branch into a conditional move, which would make the next dispatch wait.
#[inline(always)]
pub fn opaque(ip: Ip) -> Ip {
    // SAFETY: it is empty.
    unsafe { core::arch::asm!("", options(nomem, nostack, preserves_flags)) };
    ip
}

/// The truth of a value, where that takes no call.
#[inline(always)]
pub fn truth(word: Word) -> Option<bool> {
    if word.is_bool() {
        Some(word == Word::TRUE)
    } else if word.is_int() {
        Some(word.int() != 0)
    } else if word == Word::NONE {
        Some(false)
    } else if let Some(length) = known_length(word) {
        Some(length != 0)
    } else if let Some(object) = header(word) {
        let class = object.shape().class();
        (class.bool_slot().is_none() && class.len_slot().is_none()).then_some(true)
    } else {
        word.is_float().then(|| word.float() != 0.0)
    }
}

/// `a == b`, without a call, unless they are long enough to pay for one.
#[inline(always)]
fn same_bytes(mut a: &[u8], mut b: &[u8]) -> Option<bool> {
    if a.len() != b.len() {
        return Some(false);
    }
    if a.len() > 1024 {
        return None;
    }
    while let (Some((mine, my_rest)), Some((theirs, their_rest))) = (a.split_first_chunk::<8>(), b.split_first_chunk())
    {
        if mine != theirs {
            return Some(false);
        }
        (a, b) = (my_rest, their_rest);
    }
    Some(a.iter().zip(b).all(|(mine, theirs)| mine == theirs))
}

/// Whether two strings are equal.
#[inline(always)]
pub fn equal_text(a: Word, b: Word) -> Option<bool> {
    let (a, b) = (exact::<StrData>(a)?, exact::<StrData>(b)?);
    Some(a.is(b) || !(a.is_interned() && b.is_interned()) && same_bytes(a.as_bytes(), b.as_bytes())?)
}

/// `a == b`, where that takes no call.
#[inline(always)]
pub fn known_equality(a: Word, b: Word) -> Option<bool> {
    if let Some(equal) = equal_text(a, b) {
        return Some(equal);
    }
    let are_alike = Word::both_ints(a, b) || a.is_bool() && b.is_bool();
    (are_alike || borrowed(a).is_compared_by_identity(&borrowed(b))).then_some(a == b)
}

handler! {
    fn compare_ints[const OP: u8, const JUMPS: bool](cpu) {
        let (a, b) = (cpu.word(0), cpu.word(1));
        guard!(cpu, if Word::both_ints(a, b));
        cpu.answer::<JUMPS>(holds::<OP, _>(a.0, b.0))
    }

    fn compare_numbers[const OP: u8, const JUMPS: bool](cpu) {
        let (a, b) = (number(cpu.word(0)), number(cpu.word(1)));
        guard!(cpu, a.partial_cmp(&b));
        cpu.answer::<JUMPS>(holds::<OP, _>(a, b))
    }

    fn test_equality[const OP: u8, const JUMPS: bool](cpu) {
        let holds = holds::<OP, _>(guard!(cpu, known_equality(cpu.word(0), cpu.word(1))), true);
        if !JUMPS {
            return cpu.finish_consuming::<2>(Word::from_bool(holds));
        }
        let (left, right) = (cpu.consumed_if_owned(0), cpu.consumed_if_owned(1));
        cpu.release_both_and_goto(left, right, if holds { opaque(cpu.ip).target() } else { cpu.ip.next() })
    }

    pub fn is(cpu) {
        cpu.finish_consuming::<2>(Word::from_bool((cpu.word(0) == cpu.word(1)) != cpu.ip.has(mode::NEGATED)))
    }

    pub fn not(cpu) {
        match truth(cpu.word(0)) {
            Some(is_true) => cpu.finish(Word::from_bool(!is_true), cpu.consumed_if_owned(0)),
            None => cpu.run(general::operators::not),
        }
    }

    pub fn jump(cpu) {
        cpu.goto(cpu.ip.target())
    }

    pub fn repeat(cpu) {
        if typed::is_hot(cpu.fp) {
            core::hint::cold_path();
            return cpu.run(typed::warm_up);
        }
        if poll::due() {
            return cpu.run(|cx| Ok(entry::attend(cx.vm, cx.ip.target())));
        }
        cpu.goto(cpu.ip.target())
    }

    pub fn jump_if(cpu) {
        let word = cpu.word(0);
        if word.is_bool() {
            return cpu.branch((word == Word::TRUE) != cpu.ip.has(mode::NEGATED));
        }
        match truth(word) {
            Some(is_true) => cpu.release_and_goto(cpu.consumed_if_owned(0), cpu.destination(is_true)),
            None => cpu.run(general::operators::jump_if),
        }
    }

    pub fn jump_if_none(cpu) {
        let next = cpu.destination(cpu.word(0) == Word::NONE);
        cpu.release_and_goto(cpu.consumed_if_owned(0), next)
    }

    pub fn jump_if_is(cpu) {
        let next = cpu.destination(cpu.word(0) == cpu.word(1));
        cpu.release_both_and_goto(cpu.consumed_if_owned(0), cpu.consumed_if_owned(1), next)
    }
}
