//! Arithmetic on immediates, and appending to a string.
//!
//! Any word that is not a float unboxes to a NaN. So float arithmetic needs no guard on its operands: a result that is
//! not NaN proves that they were floats.

use super::prelude::*;
use crate::types::float::arithmetic as floats;
use crate::types::str::StrData;

/// What an operator has met, as bits of `Op::feedback`.
pub mod met {
    pub const LEFT_INT: u16 = 1;
    pub const LEFT_FLOAT: u16 = 2;
    pub const RIGHT_INT: u16 = 4;
    pub const RIGHT_FLOAT: u16 = 8;
    /// An operand or a result that is an integer on the heap.
    pub const WIDE: u16 = 16;
    pub const TEXT: u16 = 32;
    pub const OTHER: u16 = 64;
    /// An operand that counts as an integer was a bool.
    pub const BOOL: u16 = 128;
    pub const INTS: u16 = LEFT_INT | RIGHT_INT;
    pub const FLOATS: u16 = LEFT_FLOAT | RIGHT_FLOAT;
}

/// What an operand adds to feedback, as the left one.
pub fn kind_of(value: &Value) -> u16 {
    match value.word() {
        word if word.is_int() => met::LEFT_INT,
        word if word.is_float() => met::LEFT_FLOAT,
        word if word.is_bool() => met::LEFT_INT | met::BOOL,
        _ if value.exact::<Int>().is_some_and(|int| int.view().to_i128().is_some()) => met::LEFT_INT | met::WIDE,
        _ if value.exact::<Str>().is_some() => met::TEXT,
        _ => met::OTHER,
    }
}

/// Adds the present operands to the instruction's feedback, and returns it.
pub fn observe(cx: Cx) -> u16 {
    const NUMBER: u16 = met::LEFT_INT | met::LEFT_FLOAT;
    let (left, right) = (kind_of(&cx.input(0)), kind_of(&cx.input(1)));
    cx.ip.feedback().update(|before| before | left | (right & NUMBER) << 2 | right & !NUMBER);
    cx.ip.feedback().get()
}

pub fn unary(cx: Cx) -> Option<Handler> {
    let kind = kind_of(&cx.input(0));
    cx.ip.feedback().update(|before| before | kind);
    match kind {
        met::LEFT_INT => Some(select!(change_int[], cx.ip.kind == Kind::Invert)),
        met::LEFT_FLOAT => (cx.ip.kind == Kind::Negative).then_some(negate_float),
        _ => None,
    }
}

/// Python's `//` and `%`, for a divisor that is not zero or minus one.
#[inline(always)]
fn floor_divide(a: i64, b: i64) -> (i64, i64) {
    if (a | b) as u64 >> 32 == 0 {
        return ((a as u32 / b as u32).into(), (a as u32 % b as u32).into());
    }
    let (quotient, remainder) = (a.wrapping_div(b), a.wrapping_rem(b));
    if remainder != 0 && (remainder ^ b) < 0 { (quotient - 1, remainder + b) } else { (quotient, remainder) }
}

/// `a op b`, if the result is an integer that fits. `OP` is a `BinaryOp`.
#[inline(always)]
pub fn int_result<const OP: u8>(a: i64, b: i64) -> Option<i64> {
    match BinaryOp::ALL[OP as usize] {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Subtract => a.checked_sub(b),
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::FloorDivide => (b != 0 && b != -1).then(|| floor_divide(a, b).0),
        BinaryOp::Remainder => (b != 0 && b != -1).then(|| floor_divide(a, b).1),
        BinaryOp::LShift => ((b as u64) < 64).then(|| a << b).filter(|shifted| shifted >> b == a),
        BinaryOp::RShift => (b >= 0).then(|| a >> b.min(63)),
        BinaryOp::Power => a.checked_pow(b.try_into().ok()?),
        BinaryOp::TrueDivide | BinaryOp::MatrixMultiply => None,
    }
}

/// `a op b`, or NaN where Python would raise or leave the real numbers.
#[inline(always)]
pub fn float_result<const OP: u8>(a: f64, b: f64) -> f64 {
    match BinaryOp::ALL[OP as usize] {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::TrueDivide if b != 0.0 => a / b,
        BinaryOp::FloorDivide if b != 0.0 => floats::floor_divide(a, b),
        BinaryOp::Remainder if b != 0.0 => floats::modulo(a, b),
        BinaryOp::Power if a.is_finite() && b.is_finite() => {
            Some(floats::pow(a, b)).filter(|x| x.is_finite()).unwrap_or(f64::NAN)
        }
        _ => f64::NAN,
    }
}

/// An immediate number as a float, which is exact. Anything else gives NaN.
#[inline(always)]
pub fn number(word: Word) -> f64 {
    if word.is_int() { word.int() as f64 } else { word.float() }
}

/// An immediate integer, or a bool as one.
#[inline(always)]
pub fn count(word: Word) -> Option<i64> {
    if word.is_bool() { Some((word == Word::TRUE).into()) } else { word.is_int().then(|| word.int()) }
}

pub fn binary(cx: Cx) -> Option<Handler> {
    let (operator, before) = (general::operators::binary_operator(cx.ip).0, cx.ip.feedback().get());
    let (feedback, number) = (observe(cx), operator as u8);
    let are_small = Word::both_ints(cx.input(0).word(), cx.input(1).word());
    if are_small
        && feedback == before
        && feedback == met::INTS
        && cx.ip.is_specialised()
        && operator != BinaryOp::TrueDivide
    {
        // The form for these operands has been declining them, so its results do not fit.
        cx.ip.feedback().set(feedback | met::WIDE);
    }
    Some(match feedback {
        _ if feedback == met::INTS | met::BOOL
            && matches!(operator, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) =>
        {
            select!(counts[], (number) in [0 5 10])
        }
        _ if let Some(form) = super::operators::by_method(cx) => form,
        met::FLOATS => select!(floats[], (number) in [0 2 5 6 8 10 11]),
        _ if operator == BinaryOp::Add && cx.input(0).exact::<Str>().is_some() => concatenate,
        _ if cx.input(0).header().is_some() && !are_small && feedback & met::INTS != met::INTS => by_slot,
        met::INTS if operator != BinaryOp::TrueDivide => select!(ints[], (number) in [0 1 2 3 5 6 7 8 9 10 12]),
        _ if feedback & met::FLOATS != 0 || operator == BinaryOp::TrueDivide => {
            select!(numbers[], (number) in [0 2 5 6 8 10 11])
        }
        _ => select!(ints[], (number) in [0 1 2 3 5 6 7 8 9 10 12]),
    })
}

/// `a + b` on strings. If the result replaces the only reference to `a`, that string grows in place.
fn add_strings(cx: Cx) -> PyResult<Ip> {
    let (Some(left), Some(right)) = (cx.input(0).into_downcast::<StrData>(), cx.input(1).into_downcast::<StrData>())
    else {
        return Err(cx.malformed());
    };
    let slot = cx.ip.operand(0);
    // In `s += a if c else b` the variable was copied before the branch, so it holds a second reference.
    let is_copy = cx.ip.owns(0) && slot != cx.ip.dst && cx.fp.get(cx.ip.dst) == left.as_value().word();
    if left.header().count() != 1 + u64::from(is_copy) || left.is(right) || !cx.ip.owns(0) && slot != cx.ip.dst {
        return cx.finish(left.concat(cx.vm, right)?);
    }
    if is_copy {
        cx.fp.take(cx.ip.dst.into());
    }
    let mut text = cx.fp.take(slot.into()).into_ref::<Str>().map_err(|_| cx.malformed())?;
    match Str::append(cx.vm, &mut text, right) {
        Ok(()) => cx.finish(text),
        Err(raised) => {
            cx.fp.store(if is_copy { cx.ip.dst } else { slot }.into(), text.into());
            Err(raised)
        }
    }
}

/// The left operand's own method, tried first because the right one is a number or has the same type.
fn call_slot(cx: Cx) -> PyResult<Ip> {
    let (operator, in_place) = general::operators::binary_operator(cx.ip);
    let (a, b) = (cx.input(0), cx.input(1));
    let class = a.class();
    if class.spec.is_some()
        && !(in_place && class.slot(crate::object::Slot::in_place(operator)).is_some())
        && let Some(function) = class.binary_slot(crate::object::Slot::of(operator))
        && let result = function(cx.vm, &a, &b)?
        && !result.is_not_implemented()
    {
        return cx.finish(result);
    }
    general::operators::binary(cx)
}

handler! {
    fn ints[const OP: u8](cpu) {
        let (a, b) = (cpu.word(0), cpu.word(1));
        guard!(cpu, if Word::both_ints(a, b));
        cpu.store(guard!(cpu, int_result::<OP>(a.int(), b.int()).and_then(Word::from_int)))
    }

    fn counts[const OP: u8](cpu) {
        let (a, b) = (guard!(cpu, count(cpu.word(0))), guard!(cpu, count(cpu.word(1))));
        cpu.store(guard!(cpu, int_result::<OP>(a, b).and_then(Word::from_int)))
    }

    fn floats[const OP: u8](cpu) {
        cpu.store(guard!(cpu, Word::from_float(float_result::<OP>(cpu.word(0).float(), cpu.word(1).float()))))
    }

    fn numbers[const OP: u8](cpu) {
        let (a, b) = (cpu.word(0), cpu.word(1));
        let result = match Word::both_ints(a, b) && OP != BinaryOp::TrueDivide as u8 {
            true => int_result::<OP>(a.int(), b.int()).and_then(Word::from_int),
            false => Word::from_float(float_result::<OP>(number(a), number(b))),
        };
        cpu.store(guard!(cpu, result))
    }

    fn concatenate(cpu) {
        guard!(cpu, exact::<StrData>(cpu.word(0)).and(exact::<StrData>(cpu.word(1))));
        cpu.call(add_strings)
    }

    fn by_slot(cpu) {
        let (a, b) = (guard!(cpu, header(cpu.word(0))), header(cpu.word(1)));
        guard!(cpu, if b.is_none_or(|b| core::ptr::eq(a.shape(), b.shape())));
        cpu.call(call_slot)
    }

    fn change_int[const INVERTS: bool](cpu) {
        guard!(cpu, if cpu.word(0).is_int());
        cpu.store(guard!(cpu, Word::from_int(-cpu.word(0).int() - i64::from(INVERTS))))
    }

    fn negate_float(cpu) {
        cpu.store(guard!(cpu, Word::from_float(-cpu.word(0).float())))
    }
}
