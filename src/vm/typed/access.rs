//! Typed reads of variables, attributes and items. What they give is not counted until it is stored.

use super::machine::via;
use crate::types::cell::VariableCellData;
use crate::vm::fast::builtins::{known_instance, known_length};
use crate::vm::fast::items::{list_item, peek_item};
use crate::vm::fast::prelude::*;

/// How many classes `is_instance` names.
pub const CLASSES: usize = 3;

typed_handler! {
    pub fn move_word[const FROM: u8, const TO: u8](machine) {
        let word = sure!(machine.word::<FROM>());
        if FROM == via::TAKEN { machine.give_taken::<TO>() } else { machine.give_word::<TO>(word) }
    }

    /// With `via::ADDRESS`, it pushes the attribute's address.
    pub fn attribute[const OBJECT: u8, const TO: u8](machine) {
        let object = sure!(machine.word::<OBJECT>());
        let address = sure!(machine.attribute_of(object));
        // SAFETY: the address has just been checked.
        let word = sure!(Some(unsafe { address.read() }).filter(|word| word.0 != 0));
        if TO == via::ADDRESS { machine.give_word::<{ via::STACK }>(Word(address as u64)) } else { machine.give_word::<TO>(word) }
    }

    /// With `via::ADDRESS`, it pushes the address of a list's item.
    pub fn item[const KIND: u8, const CONTAINER: u8, const INDEX: u8, const TO: u8](machine) {
        let (index, container) = (sure!(machine.index::<INDEX>()), sure!(machine.word::<CONTAINER>()));
        if TO == via::ADDRESS {
            return machine.give_word::<{ via::STACK }>(Word(core::ptr::from_mut(sure!(list_item(container, index))) as u64));
        }
        machine.give_word::<TO>(sure!(peek_item::<KIND>(container, index)))
    }

    pub fn cell[const TO: u8](machine) {
        let content = exact::<VariableCellData>(machine.placed()).and_then(|cell| peek(&cell.content));
        machine.give_word::<TO>(sure!(content))
    }

    pub fn length[const FROM: u8, const TO: u8](machine) {
        let length = sure!(machine.word::<FROM>().and_then(known_length));
        machine.give_int::<TO>(length as i64)
    }

    pub fn is_instance[const FROM: u8](machine) {
        let object = sure!(machine.word::<FROM>());
        let [first, second, third]: [u64; CLASSES] = [machine.immediate(), machine.immediate(), machine.immediate()];
        let answer = sure!(known_instance(object, |Word(class)| class == first || class == second || class == third));
        machine.give_word::<{ via::STACK }>(Word::from_bool(answer))
    }

    /// Checks a word, or the id of its shape, for an expression that has been simplified on the strength of it.
    pub fn expect[const IS_SHAPE: bool, const FROM: u8](machine) {
        let word = sure!(machine.word::<FROM>());
        let found = if IS_SHAPE { sure!(header(word)).shape().id().into() } else { word.0 };
        sure!((found == machine.immediate()).then_some(()));
        machine.proceed()
    }
}
