//! Typed arithmetic on 128-bit integers, for hashes, random generators and modular products.
//!
//! The value fills both integer registers. A result that is not immediate reuses the object that it replaces.

use super::machine::{Machine, from, to};
use crate::types::int::IntData;
use crate::vm::fast::branches::holds;
use crate::vm::fast::prelude::*;

/// Operators beyond those of `BinaryOp`. The first two give only the low 64 bits, and stand under a `LOW_BITS`.
pub mod operator {
    pub const WRAPPING_MULTIPLY: u8 = 13;
    pub const WRAPPING_SHIFT: u8 = 14;
    /// `&` with a mask that must have no more than 64 bits.
    pub const LOW_BITS: u8 = 15;
}

pub const SPARES: usize = 4;

/// Right operands that wait while the left ones are worked out. No Python code can run meanwhile.
static SET_ASIDE: Global<[Cell<i128>; SPARES]> = Global::new([const { Cell::new(0) }; SPARES]);

#[inline(always)]
fn widen(word: Word) -> Option<i128> {
    if word.is_int() { Some(word.int().into()) } else { exact::<IntData>(word)?.view().to_i128() }
}

#[inline(always)]
fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => (u128::from(u64::try_from(a).ok()?) * u128::from(u64::try_from(b).ok()?)).try_into().ok(),
    }
}

#[inline(always)]
fn low_product(a: i128, b: i128) -> i128 {
    (a as u64).wrapping_mul(b as u64).into()
}

/// Python's `//` and `%`, for a positive divisor.
#[inline(always)]
fn divide(a: i128, b: i128) -> Option<(i128, i128)> {
    match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b @ 1..)) => Some(((a / b).into(), (a % b).into())),
        _ => (b > 0).then(|| (a.div_euclid(b), a.rem_euclid(b))),
    }
}

#[inline(always)]
fn result<const OP: u8>(a: i128, b: i128) -> Option<i128> {
    let count = || u32::try_from(b).ok().filter(|&count| count < 128);
    match BinaryOp::ALL.get(OP as usize) {
        Some(BinaryOp::Add) => a.checked_add(b),
        Some(BinaryOp::Subtract) => a.checked_sub(b),
        Some(BinaryOp::Multiply) => multiply(a, b),
        Some(BinaryOp::And) => Some(a & b),
        Some(BinaryOp::Or) => Some(a | b),
        Some(BinaryOp::Xor) => Some(a ^ b),
        Some(BinaryOp::FloorDivide) => Some(divide(a, b)?.0),
        Some(BinaryOp::Remainder) => Some(divide(a, b)?.1),
        Some(BinaryOp::LShift) => {
            Some(a << count()?).filter(|&shifted| count().is_some_and(|count| shifted >> count == a))
        }
        Some(BinaryOp::RShift) => Some(a >> count()?),
        Some(_) => None,
        None if OP == operator::WRAPPING_MULTIPLY => Some(low_product(a, b)),
        None if OP == operator::WRAPPING_SHIFT => Some((a as u64).unbounded_shl(count()?).into()),
        None => Some((a as u64 & u64::try_from(b).ok()?).into()),
    }
}

impl Machine<'_> {
    /// `wraps` says that only the low 64 bits matter.
    #[inline(always)]
    fn wide<const FROM: u8>(&mut self, wraps: bool) -> Option<i128> {
        match FROM {
            from::STACK => Some(i128::from(self.pop()) | i128::from(self.pop()) << 64),
            from::SPECIAL => Some(SET_ASIDE[self.immediate() as usize % SPARES].get()),
            from::COMBINED => {
                let (a, b) = (widen(self.placed())?, widen(self.placed())?);
                if wraps { Some(low_product(a, b)) } else { multiply(a, b) }
            }
            _ => widen(self.word::<FROM>()?),
        }
    }

    #[inline(always)]
    fn give_wide<const TO: u8>(mut self, n: i128) -> Outcome {
        let cpu = self.cpu;
        match TO {
            to::STACK => {
                self.push((n >> 64) as u64);
                self.push(n as u64);
                return self.proceed();
            }
            to::INT => return self.give_int::<{ to::STACK }>(guard!(cpu, n.try_into().ok())),
            _ => {}
        }
        let target = guard!(cpu, self.target::<TO>());
        if let Some(word) = n.try_into().ok().and_then(Word::from_int) {
            return self.store_at(target, word);
        }
        // SAFETY: the address has just been checked, and nothing but it refers to a unique object there.
        if exact::<IntData>(unsafe { target.read() })
            .is_some_and(|old| old.header().is_unique() && unsafe { old.overwrite(n) })
        {
            return cpu.goto(self.following());
        }
        self.store_at(target, Value::from(n).into_word())
    }
}

typed_handler! {
    pub fn wide_binary[const OP: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let (b, a) = (sure!(machine.wide::<RIGHT>(false)), sure!(machine.wide::<LEFT>(OP == operator::LOW_BITS)));
        machine.give_wide::<TO>(sure!(result::<OP>(a, b)))
    }

    pub fn move_wide[const FROM: u8, const TO: u8](machine) {
        let n = sure!(machine.wide::<FROM>(false));
        machine.give_wide::<TO>(n)
    }

    /// The raw integer on the stack, or else the integer in the word there, becomes wide.
    pub fn to_wide[const IS_RAW: bool](machine) {
        let bits = machine.pop();
        machine.give_wide::<{ to::STACK }>(if IS_RAW { (bits as i64).into() } else { sure!(widen(Word(bits))) })
    }

    pub fn set_aside(machine) {
        let n = sure!(machine.wide::<{ from::STACK }>(false));
        SET_ASIDE[machine.immediate() as usize % SPARES].set(n);
        machine.proceed()
    }

    pub fn jump_if_wide[const OP: u8, const LEFT: u8, const RIGHT: u8](machine) {
        let (b, a) = (sure!(machine.wide::<RIGHT>(false)), sure!(machine.wide::<LEFT>(false)));
        machine.branch(holds::<OP, _>(a, b))
    }
}
