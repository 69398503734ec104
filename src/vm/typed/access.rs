//! Typed reads of variables, attributes and items. What they give is not counted until it is stored.

use super::machine::to;
use crate::types::cell::VariableCellData;
use crate::vm::fast::calls::known_length;
use crate::vm::fast::items::{list_item, peek_item};
use crate::vm::fast::prelude::*;

typed_handler! {
    pub fn move_word[const FROM: u8, const TO: u8](machine) {
        let word = sure!(machine.word::<FROM>());
        machine.give_word::<TO>(word)
    }

    /// With `to::ADDRESS`, it pushes the attribute's address.
    pub fn attribute[const OBJECT: u8, const TO: u8](machine) {
        let object = sure!(machine.word::<OBJECT>());
        let address = sure!(machine.attribute_of(object));
        // SAFETY: the address has just been checked.
        if TO == to::ADDRESS { machine.give_word::<{ to::STACK }>(Word(address as u64)) } else { machine.give_word::<TO>(unsafe { address.read() }) }
    }

    /// With `to::ADDRESS`, it pushes the address of a list's item.
    pub fn item[const KIND: u8, const CONTAINER: u8, const INDEX: u8, const TO: u8](machine) {
        let (index, container) = (sure!(machine.int::<INDEX>()), sure!(machine.word::<CONTAINER>()));
        if TO == to::ADDRESS {
            return machine.give_word::<{ to::STACK }>(Word(core::ptr::from_mut(sure!(list_item(container, index))) as u64));
        }
        machine.give_word::<TO>(sure!(peek_item::<KIND>(container, index)))
    }

    pub fn cell[const TO: u8](machine) {
        let content = exact::<VariableCellData>(machine.placed()).and_then(|cell| peek(&cell.content));
        machine.give_word::<TO>(sure!(content))
    }

    /// A variable of a module, if the global that named the module still does.
    pub fn of_module[const TO: u8](machine) {
        let word = machine.placed();
        sure!(machine.expect());
        machine.give_word::<TO>(word)
    }

    pub fn length[const FROM: u8, const TO: u8](machine) {
        let length = sure!(machine.word::<FROM>().and_then(known_length));
        sure!(machine.expect());
        machine.give_int::<TO>(length as i64)
    }

    /// Checks a place, for an expression that has been inlined or simplified on the strength of it.
    pub fn expect(machine) {
        sure!(machine.expect());
        machine.proceed()
    }
}
