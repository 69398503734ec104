//! Typed arithmetic on 128-bit integers, for hashes, random generators and modular products.
//!
//! The value fills two integer registers. A result that is not immediate reuses the object that it replaces.

use super::machine::{Machine, via};
use super::numbers::operator::*;
use crate::types::int::IntData;
use crate::vm::fast::branches::holds;
use crate::vm::fast::prelude::*;
use core::hint::cold_path;

pub const SPARES: usize = 4;

/// Right operands that wait while the left ones are worked out. No Python code can run meanwhile.
static SET_ASIDE: Global<[Cell<i128>; SPARES]> = Global::new([const { Cell::new(0) }; SPARES]);

#[inline(always)]
fn widen(word: Word) -> Option<i128> {
    if word.is_int() {
        return Some(word.int().into());
    }
    let int = exact::<IntData>(word)?;
    if let Some(limb) = int.as_single_limb() {
        return Some(limb.into());
    }
    cold_path();
    int.view().to_i128()
}

#[inline(always)]
fn multiply(a: i128, b: i128) -> Option<i128> {
    if (a | b) >> 64 == 0 {
        return (u128::from(a as u64) * u128::from(b as u64)).try_into().ok();
    }
    Some(i128::from(i64::try_from(a).ok()?) * i128::from(i64::try_from(b).ok()?))
}

#[inline(always)]
fn low_product(a: i128, b: i128) -> i128 {
    (a as u64).wrapping_mul(b as u64).into()
}

/// Python's `//` and `%`, for a positive divisor of up to 64 bits.
#[inline(always)]
fn divide(a: i128, b: i128) -> Option<(i128, i128)> {
    let divisor = core::num::NonZero::new(u64::try_from(b).ok()?)?;
    // For a negative `a`, the quotient is the complement of that of its complement.
    let sign = a >> 127;
    let (mut high, low, mut upper_quotient) = (((a ^ sign) >> 64) as u64, (a ^ sign) as u64, 0);
    if high >= divisor.get() {
        cold_path();
        (upper_quotient, high) = (high / divisor, high % divisor);
    }
    let (quotient, remainder): (u64, u64);
    // SAFETY: `high` is less than the divisor, so the quotient fits.
    unsafe {
        core::arch::asm!("div {}", in(reg) divisor.get(), inout("rax") low => quotient, inout("rdx") high => remainder, options(nomem, nostack));
    }
    let remainder = if sign == 0 { remainder } else { divisor.get() - 1 - remainder };
    Some(((i128::from(upper_quotient) << 64 | i128::from(quotient)) ^ sign, remainder.into()))
}

#[inline(always)]
fn result<const OP: u8>(a: i128, b: i128) -> Option<i128> {
    let count = || ((b as u128) < 128).then_some(b as u32);
    match OP {
        ADD => a.checked_add(b),
        SUBTRACT => a.checked_sub(b),
        MULTIPLY => multiply(a, b),
        AND => Some(a & b),
        OR => Some(a | b),
        XOR => Some(a ^ b),
        FLOOR_DIVIDE => Some(divide(a, b)?.0),
        REMAINDER => Some(divide(a, b)?.1),
        SHIFT_LEFT => count().and_then(|count| Some(a << count).filter(|&shifted| shifted >> count == a)),
        SHIFT_RIGHT => Some(a >> count()?),
        WRAPPING_MULTIPLY => Some(low_product(a, b)),
        WRAPPING_SHIFT => Some((a as u64).unbounded_shl(count()?).into()),
        _ => Some((a as u64 & u64::try_from(b).ok()?).into()),
    }
}

impl Machine {
    /// `wraps` says that only the low 64 bits matter.
    #[inline(always)]
    fn wide<const FROM: u8>(&mut self, wraps: bool) -> Option<i128> {
        match FROM {
            via::STACK => Some(i128::from(self.pop()) | i128::from(self.pop()) << 64),
            via::IMMEDIATE => Some(self.immediate().into()),
            via::ASIDE => Some(SET_ASIDE[self.immediate() as usize % SPARES].get()),
            via::PRODUCT | via::SCALED => {
                let a = widen(self.placed())?;
                let b = if FROM == via::SCALED { self.immediate().into() } else { widen(self.placed())? };
                if wraps { Some(low_product(a, b)) } else { multiply(a, b) }
            }
            _ => widen(self.word::<FROM>()?),
        }
    }

    #[inline(always)]
    fn give_wide<const TO: u8>(mut self, n: i128) -> Outcome {
        let cpu = self.cpu;
        match TO {
            via::STACK => {
                self.push((n >> 64) as u64);
                self.push(n as u64);
                return self.proceed();
            }
            via::AS_INT => return self.give_int::<{ via::STACK }>(guard!(cpu, n.try_into().ok())),
            _ => {}
        }
        let target = guard!(cpu, self.target::<TO>());
        // Comparing once keeps the top bit of a random number out of any branch.
        if (n.wrapping_add(1 << 51) as u128) < 1 << 52
            && let Some(word) = Word::from_int(n as i64)
        {
            return self.store_at::<false>(target, word);
        }
        // SAFETY: the address has just been checked, and nothing but it refers to a unique object there.
        let old = exact::<IntData>(unsafe { target.read() }).filter(|old| old.header().is_unique());
        if n >> 64 == 0 && old.is_some_and(|old| unsafe { old.overwrite_single_limb(n as u64) }) {
            return cpu.goto(self.following());
        }
        cpu.fp.ip.set(cpu.ip);
        cpu.at(self.following()).jump_with(store_new, [Word(n as u64), Word((n >> 64) as u64), Word(target as u64)])
    }
}

handler! {
    /// It is passed a number's two halves and where to store it. The instruction pointer is the next one's.
    fn store_new(cpu) {
        let n = i128::from(cpu.passed(0).0) | i128::from(cpu.passed(1).0) << 64;
        // SAFETY: making an integer runs no Python code, so the address is still good.
        unsafe { (cpu.passed(2).0 as *mut Word).replace(Value::from(n).into_word()).release() };
        cpu.dispatch()
    }
}

typed_handler! {
    pub fn wide_binary[const OP: u8, const LEFT: u8, const RIGHT: u8, const TO: u8](machine) {
        let (b, a) = (sure!(machine.wide::<RIGHT>(false)), sure!(machine.wide::<LEFT>(OP == LOW_BITS)));
        machine.give_wide::<TO>(sure!(result::<OP>(a, b)))
    }

    pub fn move_wide[const FROM: u8, const TO: u8](machine) {
        let n = sure!(machine.wide::<FROM>(false));
        machine.give_wide::<TO>(n)
    }

    /// The raw integer on the stack, or else the integer in the word there, becomes wide.
    pub fn to_wide[const IS_RAW: bool](machine) {
        let bits = machine.pop();
        machine.give_wide::<{ via::STACK }>(if IS_RAW { (bits as i64).into() } else { sure!(widen(Word(bits))) })
    }

    pub fn wide_constant(machine) {
        let n = i128::from(machine.immediate()) | i128::from(machine.immediate()) << 64;
        machine.give_wide::<{ via::STACK }>(n)
    }

    pub fn set_aside(machine) {
        let n = sure!(machine.wide::<{ via::STACK }>(false));
        SET_ASIDE[machine.immediate() as usize % SPARES].set(n);
        machine.proceed()
    }

    pub fn jump_if_wide[const OP: u8, const LEFT: u8, const RIGHT: u8](machine) {
        let (b, a) = (sure!(machine.wide::<RIGHT>(false)), sure!(machine.wide::<LEFT>(false)));
        machine.branch(holds::<OP, _>(a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn division_rounds_down() {
        for a in [0, 1, -1, 7, -7, 1 << 64, -(1 << 64), i128::MAX, i128::MIN, 0x1234_5678_9ABC_DEF0_1357_9BDF] {
            for b in [1, 2, 7, 1_000_000_007, i128::from(u64::MAX)] {
                assert_eq!(divide(a, b), Some((a.div_euclid(b), a.rem_euclid(b))));
            }
        }
        assert_eq!([divide(5, 0), divide(5, -1), divide(5, 1 << 64)], [None; 3]);
    }
}
