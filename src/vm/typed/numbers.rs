//! Typed arithmetic and comparisons on machine integers and floats.

use super::machine::from;
use crate::types::float::arithmetic::{floor, sqrt};
use crate::vm::fast::arithmetic::{float_result, int_result, number};
use crate::vm::fast::branches::holds;
use crate::vm::fast::prelude::*;

/// Operators beyond those of `BinaryOp`. Each first checks that the callee is still the built-in.
pub mod operator {
    pub const MIN: u8 = 13;
    pub const MAX: u8 = 14;
}

/// Functions of one argument.
pub mod function {
    pub const SAME: u8 = 0;
    pub const ABS: u8 = 1;
    pub const SQRT: u8 = 2;
    /// One of `math`'s, whose address is in the instruction.
    pub const KERNEL: u8 = 3;
    pub const TRUNCATE: u8 = 4;
    pub const FLOOR: u8 = 5;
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
            sure!(machine.expect());
            return machine.give_int::<TO>(extreme::<OP, _>(a, b));
        }
        machine.give_int::<TO>(sure!(int_result::<OP>(a, b)))
    }

    pub fn float_binary[const OP: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let (b, a) = (sure!(machine.float::<RIGHT>()), sure!(machine.float::<LEFT>()));
        if OP >= operator::MIN {
            sure!(machine.expect().and(a.partial_cmp(&b)));
            return machine.give_float::<TO>(extreme::<OP, _>(a, b));
        }
        machine.give_float::<TO>(float_result::<OP>(a, b))
    }

    pub fn int_unary[const FUNCTION: u8, const FROM: u8, const TO: u8](machine) {
        let n = sure!(machine.int::<FROM>());
        if FUNCTION == function::SAME {
            return machine.give_int::<TO>(n);
        }
        sure!(machine.expect());
        sure!(machine.expect());
        machine.give_int::<TO>(sure!(n.checked_abs()))
    }

    pub fn float_unary[const FUNCTION: u8, const FROM: u8, const TO: u8](machine) {
        let x = sure!(machine.float::<FROM>());
        if FUNCTION != function::SAME {
            sure!(machine.expect());
            sure!(machine.expect());
        }
        match FUNCTION {
            function::SAME => machine.give_float::<TO>(x),
            function::ABS => machine.give_float::<TO>(x.abs()),
            function::SQRT => machine.give_float::<TO>(sqrt(x)),
            function::KERNEL => {
                // SAFETY: the instruction was written with such a function.
                let result = unsafe { core::mem::transmute::<u64, fn(f64) -> f64>(machine.immediate()) }(x);
                sure!((result.is_finite() && !x.is_nan()).then_some(()));
                machine.give_float::<TO>(result)
            }
            _ => {
                let whole = if FUNCTION == function::FLOOR { floor(x) } else { x };
                machine.give_int::<TO>(sure!((whole.abs() < EXACT as f64).then_some(whole as i64)))
            }
        }
    }

    /// The raw integer on the stack, or else the number in the word there, becomes a float.
    pub fn to_float[const IS_RAW: bool](machine) {
        let bits = machine.pop();
        let x = if IS_RAW { sure!(Some(bits as i64).filter(|n| n.unsigned_abs() <= EXACT)) as f64 } else { number(Word(bits)) };
        machine.give_float::<{ super::machine::to::STACK }>(x)
    }

    pub fn jump_if_ints[const OP: u8, const LEFT: u8, const RIGHT: u8](machine) {
        if LEFT == from::PLACE && RIGHT == from::PLACE {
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
