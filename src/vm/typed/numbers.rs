//! Typed arithmetic and comparisons on machine integers and floats.

use super::machine::{scalar, via};
use crate::types::float::arithmetic::{floor, round_even, sqrt};
use crate::vm::fast::arithmetic::{count, float_result, int_result, number};
use crate::vm::fast::branches::holds;
use crate::vm::fast::prelude::*;

/// The operators of `BinaryOp`, as constants, and some more.
pub mod operator {
    use crate::bytecode::BinaryOp;

    pub const ADD: u8 = BinaryOp::Add as u8;
    pub const AND: u8 = BinaryOp::And as u8;
    pub const FLOOR_DIVIDE: u8 = BinaryOp::FloorDivide as u8;
    pub const SHIFT_LEFT: u8 = BinaryOp::LShift as u8;
    pub const MULTIPLY: u8 = BinaryOp::Multiply as u8;
    pub const REMAINDER: u8 = BinaryOp::Remainder as u8;
    pub const OR: u8 = BinaryOp::Or as u8;
    pub const POWER: u8 = BinaryOp::Power as u8;
    pub const SHIFT_RIGHT: u8 = BinaryOp::RShift as u8;
    pub const SUBTRACT: u8 = BinaryOp::Subtract as u8;
    pub const DIVIDE: u8 = BinaryOp::TrueDivide as u8;
    pub const XOR: u8 = BinaryOp::Xor as u8;
    pub const MIN: u8 = 13;
    pub const MAX: u8 = 14;
    /// On wide integers. These two give only the low 64 bits, and stand under a `LOW_BITS`.
    pub const WRAPPING_MULTIPLY: u8 = 15;
    pub const WRAPPING_SHIFT: u8 = 16;
    /// `&` with a mask that must have no more than 64 bits.
    pub const LOW_BITS: u8 = 17;
}

/// Functions of one argument.
pub mod function {
    pub const SAME: u8 = 0;
    pub const ABS: u8 = 1;
    pub const SQRT: u8 = 2;
    pub const SQUARE: u8 = 3;
    /// One of `math`'s, whose address is in the instruction.
    pub const KERNEL: u8 = 4;
    pub const TRUNCATE: u8 = 5;
    pub const FLOOR: u8 = 6;
    pub const ROUND: u8 = 7;
}

/// Integers up to this size are floats exactly.
const EXACT: u64 = 1 << 53;

#[inline(always)]
fn extreme<const OP: u8, T: PartialOrd>(a: T, b: T) -> T {
    if (OP == operator::MIN && b < a) || (OP == operator::MAX && b > a) { b } else { a }
}

typed_handler! {
    pub fn int_binary[const OP: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let (b, a) = (sure!(machine.int::<RIGHT>()), sure!(machine.int::<LEFT>()));
        if OP >= operator::MIN {
            return machine.give_int::<TO>(extreme::<OP, _>(a, b));
        }
        // With an operand from a word, a sum that wraps round is still too large for one.
        let may_wrap = TO != via::STACK && (via::is_word(LEFT) || via::is_word(RIGHT));
        machine.give_int::<TO>(match OP {
            operator::ADD if may_wrap => a.wrapping_add(b),
            operator::SUBTRACT if may_wrap => a.wrapping_sub(b),
            _ => sure!(int_result::<OP>(a, b)),
        })
    }

    pub fn float_binary[const OP: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let (b, a) = (sure!(machine.float::<RIGHT>()), sure!(machine.float::<LEFT>()));
        if OP >= operator::MIN {
            sure!(a.partial_cmp(&b));
            return machine.give_float::<TO>(extreme::<OP, _>(a, b));
        }
        // A division by zero fails here, since a NaN would not survive every later operator.
        sure!((OP != operator::DIVIDE || b != 0.0).then_some(()));
        machine.give_float::<TO>(float_result::<OP>(a, b))
    }

    /// `BASE + A * B`, or minus.
    pub fn int_multiply_add[const OP: u8, const BASE: u8, const A: u8, const B: u8, const TO: u8](machine) {
        let product = sure!(sure!(machine.int::<B>()).checked_mul(sure!(machine.int::<A>())));
        let base = sure!(machine.int::<BASE>());
        machine.give_int::<TO>(sure!(int_result::<OP>(base, product)))
    }

    /// The same, rounding twice.
    pub fn float_multiply_add[const OP: u8, const BASE: u8, const A: u8, const B: u8, const TO: u8](machine) {
        let product = scalar(sure!(machine.float::<B>()) * sure!(machine.float::<A>()));
        let base = sure!(machine.float::<BASE>());
        machine.give_float::<TO>(float_result::<OP>(base, product))
    }

    pub fn int_unary[const FUNCTION: u8, const FROM: u8, const TO: u8](machine) {
        let n = sure!(machine.int::<FROM>());
        machine.give_int::<TO>(if FUNCTION == function::ABS { sure!(n.checked_abs()) } else { n })
    }

    pub fn float_unary[const FUNCTION: u8, const FROM: u8, const TO: u8](machine) {
        let x = sure!(machine.float::<FROM>());
        match FUNCTION {
            function::SAME => machine.give_float::<TO>(x),
            function::ABS => machine.give_float::<TO>(x.abs()),
            function::SQRT => machine.give_float::<TO>(sqrt(x)),
            function::SQUARE => machine.give_float::<TO>(sure!(Some(x * x).filter(|&square| square < f64::INFINITY))),
            function::KERNEL => {
                // SAFETY: the instruction was written with such a function.
                let result = unsafe { core::mem::transmute::<u64, fn(f64) -> f64>(machine.immediate()) }(x);
                sure!((result.is_finite() && !x.is_nan()).then_some(()));
                machine.give_float::<TO>(result)
            }
            _ => {
                sure!((x.abs() < EXACT as f64).then_some(()));
                let whole = if FUNCTION == function::FLOOR { floor(x) } else if FUNCTION == function::ROUND { round_even(x) } else { x };
                // SAFETY: it is in range.
                machine.give_int::<TO>(unsafe { whole.to_int_unchecked() })
            }
        }
    }

    /// The raw integer on the stack, or else the number in the word there, becomes a float.
    pub fn to_float[const IS_RAW: bool](machine) {
        let bits = machine.pop();
        let x = if IS_RAW { sure!(Some(bits as i64).filter(|n| n.unsigned_abs() <= EXACT)) as f64 } else { number(Word(bits)) };
        machine.give_float::<{ via::STACK }>(x)
    }

    /// An integer or a bool becomes a raw integer.
    pub fn to_count[const FROM: u8](machine) {
        let n = sure!(machine.word::<FROM>().and_then(count));
        machine.give_int::<{ via::STACK }>(n)
    }

    pub fn jump_if_ints[const OP: u8, const LEFT: u8, const RIGHT: u8](machine) {
        if LEFT == via::PLACE && RIGHT == via::PLACE {
            let (b, a) = (machine.placed(), machine.placed());
            sure!(Word::both_ints(a, b).then_some(()));
            return machine.branch(holds::<OP, _>(a.0, b.0));
        }
        let (b, a) = (sure!(machine.int::<RIGHT>()), sure!(machine.int::<LEFT>()));
        machine.branch(holds::<OP, _>(a, b))
    }

    pub fn jump_if_floats[const OP: u8, const LEFT: u8, const RIGHT: u8](machine) {
        let (b, a) = (sure!(machine.float::<RIGHT>()), sure!(machine.float::<LEFT>()));
        sure!(a.partial_cmp(&b));
        machine.branch(holds::<OP, _>(a, b))
    }
}
