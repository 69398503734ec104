//! The hash of a tuple: one xxHash round for each item. Programs print sets of tuples, so it has to be CPython's.

use crate::object::prelude::*;
use crate::object::{Flags, Slot};

const PRIMES: [u64; 3] = [0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x27D4_EB2F_1656_67C5];
/// How deep in nested tuples `plain_hash` goes.
const DEEPEST: u8 = 8;
/// A flat tuple of up to this many items is as quick to hash as to look up.
const SHORT: usize = 4;

#[inline(always)]
fn round(state: u64, hash: i64) -> u64 {
    state.wrapping_add((hash as u64).wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0])
}

#[inline]
pub fn mix_hashes(vm: &Vm, items: &[Value]) -> PyResult<u64> {
    items.iter().try_fold(PRIMES[2], |state, item| Ok(round(state, vm.hash(item)?)))
}

#[inline]
pub fn finish_hash(state: u64) -> i64 {
    if state == u64::MAX { 1_546_275_796 } else { state as i64 }
}

/// A tuple has no room for its hash. A table has some recent ones by address, and a flag says that it may be asked.
#[inline(always)]
fn memo_of(tuple: &Tuple) -> &'static Cell<(u64, i64)> {
    const BITS: u32 = 12;
    static MEMOS: Global<[Cell<(u64, i64)>; 1 << BITS]> = Global::new([const { Cell::new((0, 0)) }; 1 << BITS]);
    &MEMOS[(tuple.as_value().id().wrapping_mul(PRIMES[0]) >> (64 - BITS)) as usize]
}

impl Tuple {
    pub fn hash(&self, vm: &Vm) -> PyResult<i64> {
        self.plain_hash().map_or_else(|| Ok(self.finish(mix_hashes(vm, self.items())?)), Ok)
    }

    #[inline(always)]
    fn finish(&self, state: u64) -> i64 {
        finish_hash(state.wrapping_add(self.len() as u64 ^ PRIMES[2] ^ 3_527_539))
    }

    /// The hash, if it depends only on immediates, strings and tuples of them, and so runs no code and never changes.
    #[inline(always)]
    pub fn plain_hash(&self) -> Option<i64> {
        self.plain_hash_within(DEEPEST)
    }

    fn plain_hash_within(&self, depth: u8) -> Option<i64> {
        if self.header().has(Flags::HASH_REMEMBERED)
            && let (address, hash) = memo_of(self).get()
            && address == self.as_value().id()
        {
            return Some(hash);
        }
        let (mut state, mut is_costly) = (PRIMES[2], self.len() > SHORT);
        for item in self.items() {
            let hash = match item.downcast::<Tuple>() {
                Some(inner) if inner.class().shares_slot(&TUPLE, Slot::Hash) => {
                    is_costly = true;
                    inner.plain_hash_within(depth.checked_sub(1)?)?
                }
                _ if item.header().is_none() || item.exact::<Str>().is_some() || item.exact::<Bytes>().is_some() => {
                    Vm::current().hash(item).ok()?
                }
                _ => return None,
            };
            state = round(state, hash);
        }
        let hash = self.finish(state);
        if is_costly {
            self.header().insert(Flags::HASH_REMEMBERED);
            memo_of(self).set((self.as_value().id(), hash));
        }
        Some(hash)
    }
}
