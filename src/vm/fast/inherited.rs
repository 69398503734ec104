//! Methods that `super()` finds, in a table that all sites share.

use super::prelude::*;
use crate::types::superclass::{SUPER, Super};

/// Words here are uncounted: a change to any class of the MRO changes the version.
struct Entry {
    version: Cell<u32>,
    after: Cell<Word>,
    /// Counted, so that its address is not reused.
    name: Field<Option<Value>>,
    method: Cell<Word>,
}

#[inline(always)]
fn entry(version: u32, after: Word, name: Word) -> &'static Entry {
    const SIZE: usize = 256;
    static TABLE: Global<[Entry; SIZE]> = Global::new(
        [const {
            Entry { version: Cell::new(0), after: Cell::new(Word(0)), name: Field::none(), method: Cell::new(Word(0)) }
        }; SIZE],
    );
    &TABLE[((version as usize).wrapping_mul(0x9E5) ^ (after.0 ^ name.0) as usize >> 4) % SIZE]
}

pub fn load_method(cx: Cx) -> Option<Handler> {
    (cx.input(0).is_object(&SUPER) && cx.input(2).downcast::<Type>().is_none()).then_some(from_table)
}

/// The general form, after adding its answer to the table if that is a plain method.
fn fill(cx: Cx) -> PyResult<Ip> {
    let (name, after, instance) = (general::attributes::super_name(cx.ip), cx.input(1), cx.input(2));
    if let Some(class) = after.downcast::<Type>().filter(|_| instance.downcast::<Type>().is_none())
        && let Some(method) = Super::find_attribute(class, instance.class(), name)
        && method.class().has_flag(TypeFlags::METHOD)
        && let Some(version) = instance.class().version()
    {
        let entry = entry(version, after.word(), name.as_value().word());
        entry.version.set(version);
        entry.after.set(after.word());
        entry.method.set(method.word());
        entry.name.set(Some(name.to_value()));
    }
    general::attributes::load_super(cx)
}

handler! {
    fn from_table(cpu) {
        guard!(cpu, if cpu.word(0) == SUPER.as_value().word());
        let (version, after) = (guard!(cpu, header(cpu.word(2))).shape().class().root.id(), cpu.word(1));
        let name = Word(cpu.ip.cache[0].get());
        let entry = entry(version, after, name);
        if entry.version.get() != version || entry.after.get() != after || peek(&entry.name) != Some(name) {
            return cpu.run(fill);
        }
        // The one is static, and the instance's class holds the other.
        dies(cpu.consumed_if_owned(0));
        dies(cpu.consumed_if_owned(1));
        let receiver = cpu.take(2);
        cpu.fp.replace(cpu.ip.dst, retained(entry.method.get()));
        cpu.fp.replace(cpu.ip.operand(3), receiver);
        cpu.next()
    }
}
