//! What typed instructions are made of: where an operand comes from, and where a result goes.
//!
//! An instruction is a header word, then the words of its right operand, its left operand and its result. Raw values
//! pass between instructions in two small stacks of machine registers: one for floats, and one for integers, uncounted
//! words and addresses. A slot never holds a raw value, so a failed guard has nothing to undo.

use crate::rt::poll;
use crate::vm::dispatch::Register;
use crate::vm::entry;
use crate::vm::fast::items::{list_item, list_words, small_int};
use crate::vm::fast::prelude::*;
use crate::vm::fast::{arithmetic, places};
use crate::vm::op::Slot;

pub const INT_REGISTERS: u8 = 2;
pub const FLOAT_REGISTERS: u8 = 3;

/// Where an operand comes from.
pub mod from {
    /// A local, a temporary, a global or a constant.
    pub const PLACE: u8 = 0;
    pub const STACK: u8 = 1;
    /// An inline attribute of the object in a place.
    pub const ATTRIBUTE: u8 = 2;
    /// An item of the list in a place, at the index in another.
    pub const ITEM: u8 = 3;
    /// For an integer, the sum of two places. For a float or a wide integer, their product.
    pub const COMBINED: u8 = 4;
    /// For an integer, the `&` of two places. For a float, a place that may hold an integer. For a wide integer,
    /// one that has been set aside.
    pub const SPECIAL: u8 = 5;
}

/// Where a result goes.
pub mod to {
    pub const STACK: u8 = 0;
    pub const PLACE: u8 = 1;
    pub const ATTRIBUTE: u8 = 2;
    pub const ITEM: u8 = 3;
    /// To the address that is on the stack.
    pub const ADDRESS: u8 = 4;
    /// To the end of the list in a place.
    pub const LIST: u8 = 5;
    /// A word goes on the stack as a raw integer, or as a raw float.
    pub const INT: u8 = 6;
    pub const FLOAT: u8 = 7;
}

/// More than any slot's offset.
const FRAME_BIAS: u64 = 1 << 20;

/// A place is an address, or if it is negative, a slot. The sign selects the base without a branch.
pub fn slot_place(slot: Slot) -> u64 {
    (8 * u64::from(slot)).wrapping_sub(FRAME_BIAS)
}

/// An instruction that is being read. All of it is inlined, so `read` is a constant at each use.
pub struct Machine<'a> {
    pub cpu: Cpu<'a>,
    read: usize,
}

/// Declares handlers whose bodies give `None` when a guard fails.
macro_rules! typed_handler {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($machine:ident) $body:block)*) => {
        handler! {$(
            $(#[$meta])*
            $vis fn $name $([$($generics)*])? (cpu) {
                #[allow(unused_mut)]
                let mut $machine = $crate::vm::typed::machine::Machine::new(cpu);
                #[allow(unused_macros)]
                macro_rules! sure {
                    ($option:expr) => { guard!(cpu, $option) };
                }
                $body
            }
        )*}
    };
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn new(cpu: Cpu<'a>) -> Machine<'a> {
        Machine { cpu, read: 1 }
    }

    #[inline(always)]
    pub fn immediate(&mut self) -> u64 {
        self.read += 1;
        // SAFETY: the instruction was written with as many words as its handler reads.
        unsafe { (self.cpu.ip.address() as *const u64).add(self.read - 1).read() }
    }

    #[inline(always)]
    fn place(&mut self) -> *mut Word {
        let (place, frame) = (self.immediate(), self.cpu.fp.address(0) as u64 + FRAME_BIAS);
        place.wrapping_add(frame & (place as i64 >> 63) as u64) as *mut Word
    }

    #[inline(always)]
    pub fn placed(&mut self) -> Word {
        // SAFETY: a place is a slot, a constant, or an entry of a dict whose keys are being watched.
        unsafe { self.place().read() }
    }

    /// Checks that a place still holds what it held when the code was written.
    #[inline(always)]
    pub fn expect(&mut self) -> Option<()> {
        (self.placed().0 == self.immediate()).then_some(())
    }

    #[inline(always)]
    pub fn push(&mut self, bits: u64) {
        (self.cpu.x, self.cpu.y) = (Register::new(bits), self.cpu.x);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> u64 {
        let top = core::mem::replace(&mut self.cpu.x, self.cpu.y);
        self.cpu.y = Register::uninit();
        // SAFETY: code pops only what it has pushed.
        unsafe { top.assume_init() }
    }

    #[inline(always)]
    fn push_float(&mut self, x: f64) {
        self.cpu.floats = [Register::new(x), self.cpu.floats[0], self.cpu.floats[1]];
    }

    #[inline(always)]
    fn pop_float(&mut self) -> f64 {
        let [top, second, third] = self.cpu.floats;
        self.cpu.floats = [second, third, Register::uninit()];
        // SAFETY: as above.
        unsafe { top.assume_init() }
    }

    /// The address of an inline attribute that is set. The instruction gives the shape's id and the offset.
    #[inline(always)]
    pub fn attribute_of(&mut self, object: Word) -> Option<*mut Word> {
        let (site, object) = (self.immediate(), header(object)?);
        let offset = (site >> 32) as i32;
        (object.shape().id() == site as u32)
            .then(|| places::read(object, offset))?
            .map(|_| places::field(object, offset))
    }

    /// The address of what a mode names, other than the stack.
    #[inline(always)]
    fn address<const MODE: u8>(&mut self) -> Option<*mut Word> {
        match MODE {
            from::PLACE => Some(self.place()),
            from::ATTRIBUTE => {
                let object = self.placed();
                self.attribute_of(object)
            }
            _ => list_item(self.placed(), small_int(self.placed())?).map(core::ptr::from_mut),
        }
    }

    /// An operand of any type, uncounted.
    #[inline(always)]
    pub fn word<const FROM: u8>(&mut self) -> Option<Word> {
        // SAFETY: the address has just been checked.
        if FROM == from::STACK { Some(Word(self.pop())) } else { Some(unsafe { self.address::<FROM>()?.read() }) }
    }

    #[inline(always)]
    pub fn int<const FROM: u8>(&mut self) -> Option<i64> {
        match FROM {
            from::STACK => Some(self.pop() as i64),
            from::COMBINED | from::SPECIAL => {
                let (a, b) = (self.placed(), self.placed());
                Word::both_ints(a, b)
                    .then(|| if FROM == from::COMBINED { a.int() + b.int() } else { a.int() & b.int() })
            }
            _ => small_int(self.word::<FROM>()?),
        }
    }

    /// What is not a float gives NaN, which fails the guard at the end of the expression.
    #[inline(always)]
    pub fn float<const FROM: u8>(&mut self) -> Option<f64> {
        Some(match FROM {
            from::STACK => self.pop_float(),
            from::COMBINED => self.placed().float() * self.placed().float(),
            from::SPECIAL => arithmetic::number(self.placed()),
            _ => self.word::<FROM>()?.float(),
        })
    }

    #[inline(always)]
    pub fn following(&self) -> Ip {
        self.cpu.ip.after_words(self.read)
    }

    /// Goes on with the stacks as they are.
    #[inline(always)]
    pub fn proceed(self) -> Outcome {
        Cpu { ip: self.following(), ..self.cpu }.dispatch()
    }

    /// Where a result is to be stored.
    #[inline(always)]
    pub fn target<const TO: u8>(&mut self) -> Option<*mut Word> {
        match TO {
            to::PLACE => Some(self.place()),
            to::ATTRIBUTE => self.address::<{ from::ATTRIBUTE }>(),
            to::ITEM => self.address::<{ from::ITEM }>(),
            _ => Some(self.pop() as *mut Word),
        }
    }

    /// Ends a statement by storing a reference of the caller's own.
    #[inline(always)]
    pub fn store_at(self, target: *mut Word, word: Word) -> Outcome {
        // SAFETY: `target` gave the address, and no Python code has run since.
        let old = unsafe { target.replace(word) };
        if old.is_heap() { self.cpu.release_and_goto(old, self.following()) } else { self.cpu.goto(self.following()) }
    }

    /// Stores a word, which `count` turns into a reference once nothing can fail.
    #[inline(always)]
    fn store<const TO: u8>(mut self, word: Word, count: impl FnOnce(Word) -> Word) -> Outcome {
        let cpu = self.cpu;
        if TO != to::LIST {
            let target = guard!(cpu, self.target::<TO>());
            return self.store_at(target, count(word));
        }
        let list = self.placed();
        guard!(cpu, list_words(list));
        let has_room = exact::<crate::types::list::ListData>(list).filter(|list| list.has_room());
        let Some(list) = has_room else {
            return cpu.at(self.following()).jump_with(grow_and_append, list, count(word));
        };
        core::mem::forget(list.push_within_capacity(owned(count(word))));
        cpu.goto(self.following())
    }

    #[inline(always)]
    pub fn give_word<const TO: u8>(mut self, word: Word) -> Outcome {
        let cpu = self.cpu;
        match TO {
            to::STACK => self.push(word.0),
            to::INT => self.push(guard!(cpu, small_int(word)) as u64),
            to::FLOAT => self.push_float(word.float()),
            _ => return self.store::<TO>(word, retained),
        }
        self.proceed()
    }

    #[inline(always)]
    pub fn give_int<const TO: u8>(mut self, n: i64) -> Outcome {
        let cpu = self.cpu;
        if TO == to::STACK {
            self.push(n as u64);
            return self.proceed();
        }
        self.store::<TO>(guard!(cpu, Word::from_int(n)), |word| word)
    }

    #[inline(always)]
    pub fn give_float<const TO: u8>(mut self, x: f64) -> Outcome {
        let cpu = self.cpu;
        if TO == to::STACK {
            self.push_float(x);
            return self.proceed();
        }
        self.store::<TO>(guard!(cpu, Word::from_float(x)), |word| word)
    }

    /// The header of a jump holds its distance.
    #[inline(always)]
    pub fn destination(&self) -> Ip {
        self.cpu.ip.typed_target()
    }

    /// Takes a jump. Any may close a loop, so all poll.
    #[inline(always)]
    pub fn jump(self) -> Outcome {
        if poll::due() {
            return self.cpu.at(self.cpu.ip).jump(jump_after_polling);
        }
        self.cpu.goto(self.destination())
    }

    #[inline(always)]
    pub fn branch(self, is_taken: bool) -> Outcome {
        if is_taken { self.jump() } else { self.cpu.goto(self.following()) }
    }
}

handler! {
    fn jump_after_polling(cpu) {
        let target = cpu.ip.typed_target();
        if target.address() > cpu.ip.address() {
            return cpu.goto(target);
        }
        cpu.run(|cx| Ok(entry::attend(cx.vm, cx.ip.typed_target())))
    }

    /// The instruction pointer is that of the next instruction.
    fn grow_and_append(cpu) {
        let (list, item) = cpu.words();
        cpu.run(move |cx| owned(retained(list)).exact::<List>().map_or(Ok(()), |list| list.push(cx.vm, owned(item))).map(|()| cx.ip))
    }
}
