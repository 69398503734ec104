//! Specialised forms. Each handles one case behind guards, and declines to the general form before it has any effect.

pub mod arithmetic;
pub mod attributes;
pub mod branches;
pub mod builtins;
pub mod calls;
pub mod constructors;
pub mod generators;
pub mod inherited;
pub mod items;
pub mod keyed;
pub mod loops;
pub mod moves;
pub mod operators;
pub mod places;
pub mod returns;
pub mod variables;

pub mod prelude {
    pub use crate::object::prelude::*;
    pub use crate::object::{Header, Payload, Word};
    pub(crate) use crate::vm::Kind;
    pub use crate::vm::cx::Cx;
    pub use crate::vm::dispatch::{Cpu, Handler, Outcome, dies};
    pub(crate) use crate::vm::general;
    pub use crate::vm::op::{Ip, mode};

    /// The object that a word in a frame or container points to, for use until Python code can run.
    #[inline(always)]
    pub fn header<'a>(word: Word) -> Option<&'a Header> {
        // SAFETY: handlers read words only from places that own them, and run no Python code while they use one.
        if word.is_heap() { Some(unsafe { word.header() }) } else { None }
    }

    /// The same, if its type is exactly the payload's own.
    #[inline(always)]
    pub fn exact<'a, T: Payload>(word: Word) -> Option<&'a Object<T>> {
        // SAFETY: a payload's own type always has its layout.
        unsafe { instance_of(word, T::class()) }
    }

    /// The same for another built-in type.
    ///
    /// # Safety
    /// The type has this payload.
    #[inline(always)]
    pub unsafe fn instance_of<'a, T>(word: Word, class: &Type) -> Option<&'a Object<T>> {
        // SAFETY: the caller's promise.
        header(word).filter(|header| core::ptr::eq(header.shape(), &class.root)).map(|header| unsafe { header.cast() })
    }

    /// Such a word as a value.
    #[inline(always)]
    pub fn borrowed<'a>(word: Word) -> Borrowed<'a> {
        // SAFETY: as for `header`.
        unsafe { word.borrow() }
    }

    /// Counts one more reference to such a word.
    #[inline(always)]
    pub fn retained(word: Word) -> Word {
        // SAFETY: as for `header`.
        unsafe { word.retain() }
    }

    /// The word in an optional field, uncounted.
    #[inline(always)]
    pub fn peek(field: &Field<Option<Value>>) -> Option<Word> {
        // SAFETY: the borrow ends at once.
        unsafe { field.peek() }.as_ref().map(Value::word)
    }

    /// A word whose reference the caller hands over.
    #[inline(always)]
    pub fn owned(word: Word) -> Value {
        // SAFETY: callers pass what they have taken or retained.
        unsafe { word.into_value() }
    }
}
