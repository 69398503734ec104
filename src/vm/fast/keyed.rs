//! Lookups in dicts, and tests of membership. Most keys have a known hash, and are found by identity or not at all.

use super::branches::{equal_text, known_equality};
use super::items::{list_words, tuple_words};
use super::prelude::*;
use crate::types::dict::DictData;
use crate::types::set::{FROZEN_SET, SET, SetData};

mod container {
    pub const DICT: u8 = 0;
    pub const SET: u8 = 1;
    pub const SEQUENCE: u8 = 2;
}

/// The address of a key's value, or that there is none, if finding out takes no call.
#[inline(always)]
pub fn find(dict: &Dict, key: Word) -> Option<Option<*mut Word>> {
    Some(dict.find_at_once(&borrowed(key), |known| equal_text(known, key))?.map(|number| dict.value_address(number)))
}

/// The same for the value, uncounted.
#[inline(always)]
pub fn peek_value(dict: &Dict, key: Word) -> Option<Option<Word>> {
    // SAFETY: the entry has just been found.
    Some(find(dict, key)?.map(|address| unsafe { address.read() }))
}

/// `None` if the container is not of this kind, and `Some(None)` if the answer takes a call.
#[inline(always)]
fn holds<const KIND: u8>(container: Word, item: Word) -> Option<Option<bool>> {
    Some(match KIND {
        container::DICT => find(exact(container)?, item).map(|found| found.is_some()),
        container::SET => {
            let is_exact = |set: &&Object<SetData>| set.class().is(&SET) || set.class().is(&FROZEN_SET);
            borrowed(container).into_downcast::<SetData>().filter(is_exact)?.contains_at_once(&borrowed(item))
        }
        _ => {
            let items = exact(container).map(tuple_words).or_else(|| list_words(container).map(|items| &*items))?;
            for &other in items {
                let answer = if other == item { Some(true) } else { known_equality(other, item) };
                if answer != Some(false) {
                    return Some(answer);
                }
            }
            Some(false)
        }
    })
}

pub fn contains(cx: Cx) -> Option<Handler> {
    let (item, container) = (cx.input(0).word(), cx.input(1).word());
    let tests = [holds::<{ container::DICT }>, holds::<{ container::SET }>, holds::<{ container::SEQUENCE }>];
    let kind = tests.iter().position(|test| test(container, item).is_some())?;
    Some(select!(test_membership[], (kind) in [0 1 2], cx.ip.kind == Kind::JumpIfContains))
}

/// What `dict.get` gives, when it is called with `N` operands.
#[inline(always)]
pub fn get_or_default<const N: usize>(cpu: Cpu) -> Option<Word> {
    Some(peek_value(exact(cpu.word(1))?, cpu.word(2))?.unwrap_or(if N == 4 { cpu.word(3) } else { Word::NONE }))
}

handler! {
    pub fn get(cpu) {
        let Some(Some(value)) = peek_value(guard!(cpu, exact::<DictData>(cpu.word(0))), cpu.word(1)) else {
            return cpu.run(|cx| {
                let key = cx.input(1);
                cx.finish(cx.expect::<DictData>(0)?.get(cx.vm, &key)?.ok_or_else(|| cx.vm.key_error(&key))?)
            });
        };
        cpu.finish_consuming::<2>(retained(value))
    }

    pub fn set(cpu) {
        let dict = guard!(cpu, exact::<DictData>(cpu.word(1)));
        let Some(Some(address)) = find(dict, cpu.word(2)).filter(|_| dict.keys_version() == 0) else {
            return cpu.run(|cx| {
                cx.expect::<DictData>(1)?.set(cx.vm, &cx.input(2), cx.take(0))?;
                cx.done()
            });
        };
        // SAFETY: the entry has just been found, and no cache knows about it.
        let old = unsafe { address.replace(cpu.take(0)) };
        cpu.release_all_and_goto([old, cpu.consumed_if_owned(1)], cpu.consumed_if_owned(2), cpu.ip.next())
    }

    fn test_membership[const KIND: u8, const JUMPS: bool](cpu) {
        let Some(is_member) = guard!(cpu, holds::<KIND>(cpu.word(1), cpu.word(0))) else {
            return if JUMPS { cpu.run(general::operators::jump_if_contains) } else { cpu.run(general::operators::contains) };
        };
        if !JUMPS {
            return cpu.finish_consuming::<2>(Word::from_bool(is_member != cpu.ip.has(mode::NEGATED)));
        }
        let next = cpu.destination(is_member);
        cpu.release_both_and_goto(cpu.consumed_if_owned(0), cpu.consumed_if_owned(1), next)
    }
}
