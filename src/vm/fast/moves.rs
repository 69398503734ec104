//! Moving values between slots.

use super::prelude::*;

handler! {
    pub fn transfer[const OWNED: bool](cpu) {
        cpu.store(if OWNED { cpu.consumed::<true>(0) } else { retained(cpu.word(0)) })
    }

    pub fn load_constant(cpu) {
        cpu.store(retained(Word(cpu.ip.cache[0].get())))
    }

    pub fn release(cpu) {
        cpu.release_and_goto(cpu.consumed::<true>(0), cpu.ip.next())
    }

    pub fn check_bound(cpu) {
        if cpu.fp.at(cpu.ip.index()) == Word::EMPTY {
            core::hint::cold_path();
            return cpu.run(|cx| Err(general::variables::unbound(cx)));
        }
        cpu.next()
    }

    pub fn load_local[const TAKES: bool](cpu) {
        cpu.store(if TAKES { cpu.fp.replace(cpu.ip.index(), Word::EMPTY) } else { retained(cpu.fp.at(cpu.ip.index())) })
    }
}
