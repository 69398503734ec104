//! What typed instructions are made of: where an operand comes from, and where a result goes.
//!
//! An instruction is a header word, then the words of its right operand, its left operand and its result. Raw values
//! pass between instructions in two small stacks of machine registers: one for floats, and one for integers, uncounted
//! words and addresses. A slot never holds a raw value, so a failed guard has nothing to undo.

use crate::rt::poll;
use crate::types::list::ListData;
use crate::vm::dispatch::Register;
use crate::vm::entry;
use crate::vm::fast::items::{list_item, set_packed, small_int};
use crate::vm::fast::prelude::*;
use crate::vm::fast::{arithmetic, places};

/// How deep each of the two stacks is.
pub const REGISTERS: u8 = 3;

/// The ways that an operand can come, or a result go. A place is a distance in bytes from the frame's first slot.
pub mod via {
    pub const STACK: u8 = 0;
    pub const PLACE: u8 = 1;
    /// An inline attribute of the object in a place.
    pub const ATTRIBUTE: u8 = 2;
    /// An item of the list in a place, at the index in another plus a constant.
    pub const ITEM: u8 = 3;
    /// A variable of a module, by its address.
    pub const GLOBAL: u8 = 4;

    /// From the instruction itself.
    pub const IMMEDIATE: u8 = 5;
    /// From two places.
    pub const SUM: u8 = 6;
    pub const PRODUCT: u8 = 7;
    /// From the `&` of a place and a constant.
    pub const MASKED: u8 = 8;
    /// A float, from a place that may hold an integer.
    pub const MIXED: u8 = 9;
    /// A wide integer that has been set aside.
    pub const ASIDE: u8 = 10;
    /// From a temporary, whose reference moves.
    pub const TAKEN: u8 = 11;

    /// To where the left operand came from.
    pub const LEFT: u8 = 12;
    /// To the address that is on the stack.
    pub const ADDRESS: u8 = 13;
    /// To the end of the list in a place.
    pub const APPEND: u8 = 14;
    /// To an item of a `bytearray` or an `array`, named as for `ITEM`.
    pub const PACKED: u8 = 15;
    /// A word goes on the stack as a raw integer, or as a raw float.
    pub const AS_INT: u8 = 16;
    pub const AS_FLOAT: u8 = 17;

    /// From the product of a place and a constant.
    pub const SCALED: u8 = 18;

    /// Whether an operand is read from one word.
    pub const fn is_word(from: u8) -> bool {
        matches!(from, PLACE | ATTRIBUTE | ITEM | GLOBAL)
    }
}

/// An instruction that is being read. All of it is inlined, so `read` is a constant at each use.
pub struct Machine {
    pub cpu: Cpu,
    read: usize,
    /// Where the last operand was.
    source: *mut Word,
}

/// Declares handlers whose bodies use `sure!` for guards.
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

/// What a place of an index is followed by, for an index that is this much more than the place holds.
pub fn index_bias(offset: i32) -> u64 {
    Word(0).int().wrapping_add(offset.into()) as u64
}

/// Keeps the compiler from pairing two products in a vector, which only delays both.
#[inline(always)]
pub fn scalar(mut x: f64) -> f64 {
    // SAFETY: it is only a comment.
    unsafe { core::arch::asm!("/* {} */", inout(xmm_reg) x, options(pure, nomem, nostack, preserves_flags)) };
    x
}

impl Machine {
    #[inline(always)]
    pub fn new(cpu: Cpu) -> Machine {
        Machine { cpu, read: 1, source: core::ptr::null_mut() }
    }

    #[inline(always)]
    pub fn immediate(&mut self) -> u64 {
        self.read += 1;
        // SAFETY: the instruction was written with as many words as its handler reads.
        unsafe { (self.cpu.ip.address() as *const u64).add(self.read - 1).read() }
    }

    #[inline(always)]
    fn place(&mut self) -> *mut Word {
        (self.cpu.fp.address(0) as u64).wrapping_add(self.immediate()) as *mut Word
    }

    #[inline(always)]
    pub fn placed(&mut self) -> Word {
        // SAFETY: a place is a slot, or an entry of a dict whose keys are being watched.
        unsafe { self.place().read() }
    }

    #[inline(always)]
    pub fn push(&mut self, bits: u64) {
        self.cpu.ints = [Register::new(bits), self.cpu.ints[0], self.cpu.ints[1]];
    }

    #[inline(always)]
    pub fn pop(&mut self) -> u64 {
        let [top, second, third] = self.cpu.ints;
        self.cpu.ints = [second, third, Register::uninit()];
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

    /// The address of an inline attribute, which is zero if unset. The instruction gives the shape's id and the offset.
    #[inline(always)]
    pub fn attribute_of(&mut self, object: Word) -> Option<*mut Word> {
        let (site, object) = (self.following().address() as *const [u32; 2], header(object)?);
        self.read += 1;
        // SAFETY: as for `immediate`.
        let [shape, offset] = unsafe { site.read() };
        (object.shape().id() == shape).then(|| places::field(object, offset as i32))
    }

    /// An index. One from a place is out of every range if the place holds no integer.
    #[inline(always)]
    pub fn index<const FROM: u8>(&mut self) -> Option<i64> {
        if FROM == via::PLACE {
            Some(self.placed().0.wrapping_add(self.immediate()) as i64)
        } else {
            self.int::<FROM>()
        }
    }

    #[inline(always)]
    fn address<const VIA: u8>(&mut self) -> Option<*mut Word> {
        match VIA {
            via::PLACE | via::TAKEN => Some(self.place()),
            via::GLOBAL => Some(self.immediate() as *mut Word),
            via::ADDRESS => Some(self.pop() as *mut Word),
            via::ATTRIBUTE => {
                let object = self.placed();
                self.attribute_of(object)
            }
            _ => list_item(self.placed(), self.index::<{ via::PLACE }>()?).map(core::ptr::from_mut),
        }
    }

    /// `word`, or zero for an attribute that is unset, which is no number either.
    #[inline(always)]
    fn bits<const FROM: u8>(&mut self) -> Option<Word> {
        match FROM {
            via::STACK => Some(Word(self.pop())),
            via::IMMEDIATE => Some(Word(self.immediate())),
            _ => {
                self.source = self.address::<FROM>()?;
                // SAFETY: the address has just been checked.
                Some(unsafe { self.source.read() })
            }
        }
    }

    /// An operand of any type, uncounted.
    #[inline(always)]
    pub fn word<const FROM: u8>(&mut self) -> Option<Word> {
        self.bits::<FROM>().filter(|word| FROM != via::ATTRIBUTE || word.0 != 0)
    }

    #[inline(always)]
    pub fn int<const FROM: u8>(&mut self) -> Option<i64> {
        match FROM {
            via::STACK => Some(self.pop() as i64),
            via::IMMEDIATE => Some(self.immediate() as i64),
            via::MASKED => Some(small_int(self.placed())? & self.immediate() as i64),
            via::SCALED => small_int(self.placed())?.checked_mul(self.immediate() as i64),
            via::SUM | via::PRODUCT => {
                let (a, b) = Some((self.placed(), self.placed())).filter(|&(a, b)| Word::both_ints(a, b))?;
                if FROM == via::SUM { Some(a.int() + b.int()) } else { a.int().checked_mul(b.int()) }
            }
            _ => small_int(self.bits::<FROM>()?),
        }
    }

    /// What is not a float gives NaN, which fails the guard at the end of the expression.
    #[inline(always)]
    pub fn float<const FROM: u8>(&mut self) -> Option<f64> {
        Some(match FROM {
            via::STACK => self.pop_float(),
            via::IMMEDIATE => f64::from_bits(self.immediate()),
            via::PRODUCT => scalar(self.placed().float() * self.placed().float()),
            via::MIXED => arithmetic::number(self.placed()),
            _ => self.bits::<FROM>()?.float(),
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

    /// Where a result is to be stored. It holds a value, or is an empty slot.
    #[inline(always)]
    pub fn target<const TO: u8>(&mut self) -> Option<*mut Word> {
        // SAFETY: the address has just been checked.
        self.address::<TO>().filter(|address| TO != via::ATTRIBUTE || unsafe { address.read() }.0 != 0)
    }

    /// Ends a statement by storing a reference of the caller's own.
    #[inline(always)]
    pub fn store_at<const IS_NUMBER: bool>(self, target: *mut Word, word: Word) -> Outcome {
        // SAFETY: `target` gave the address, and no Python code has run since.
        let old = unsafe { target.replace(word) };
        match IS_NUMBER {
            true => self.cpu.release_replaced_and_goto(old, self.following()),
            false => self.cpu.release_and_goto(old, self.following()),
        }
    }

    /// Stores a word, which `count` turns into a reference once nothing can fail.
    #[inline(always)]
    fn store<const TO: u8, const IS_NUMBER: bool>(mut self, word: Word, count: impl FnOnce(Word) -> Word) -> Outcome {
        let cpu = self.cpu;
        match TO {
            // SAFETY: the left operand has just been read from there, and was an immediate number.
            via::LEFT => unsafe { self.source.write(word) },
            via::PACKED => guard!(cpu, set_packed(self.placed(), guard!(cpu, self.index::<{ via::PLACE }>()), word)),
            via::APPEND => {
                let list = guard!(cpu, exact::<ListData>(self.placed()));
                let item = count(word);
                if let Err(item) = list.push_within_capacity(owned(item)) {
                    core::hint::cold_path();
                    let words = [list.as_value().word(), item.into_word(), Word(self.following().address() as u64)];
                    return cpu.jump_with(grow_and_append, words);
                }
            }
            _ => {
                let target = guard!(cpu, self.target::<TO>());
                return self.store_at::<IS_NUMBER>(target, count(word));
            }
        }
        cpu.goto(self.following())
    }

    #[inline(always)]
    pub fn give_word<const TO: u8>(mut self, word: Word) -> Outcome {
        let cpu = self.cpu;
        match TO {
            via::STACK => self.push(word.0),
            via::AS_INT => self.push(guard!(cpu, small_int(word)) as u64),
            via::AS_FLOAT => self.push_float(word.float()),
            _ => return self.store::<TO, false>(word, retained),
        }
        self.proceed()
    }

    /// Moves the reference out of the temporary that has just been read.
    #[inline(always)]
    pub fn give_taken<const TO: u8>(self) -> Outcome {
        let source = self.source;
        // SAFETY: it is a slot.
        self.store::<TO, false>(unsafe { source.read() }, |_| unsafe { source.replace(Word::EMPTY) })
    }

    #[inline(always)]
    pub fn give_int<const TO: u8>(mut self, n: i64) -> Outcome {
        let cpu = self.cpu;
        if TO == via::STACK {
            self.push(n as u64);
            return self.proceed();
        }
        self.store::<TO, true>(guard!(cpu, Word::from_int(n)), |word| word)
    }

    #[inline(always)]
    pub fn give_float<const TO: u8>(mut self, x: f64) -> Outcome {
        let cpu = self.cpu;
        if TO == via::STACK {
            self.push_float(x);
            return self.proceed();
        }
        self.store::<TO, true>(guard!(cpu, Word::from_float(x)), |word| word)
    }

    /// Takes a jump, whose distance is in the header. Any may close a loop, so all poll.
    #[inline(always)]
    pub fn jump(self) -> Outcome {
        if poll::due() {
            return self.cpu.jump(jump_after_polling);
        }
        self.cpu.goto(self.cpu.ip.typed_target())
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
        cpu.call(|cx| Ok(entry::attend(cx.vm, cx.ip.typed_target())))
    }

    /// It is passed the list, the item and the next instruction.
    fn grow_and_append(cpu) {
        #[inline(never)]
        fn append(ip: Ip, list: Word, item: Word, next: Word) -> Ip {
            let vm = Vm::current();
            vm.frame.get().ip.set(ip);
            let pushed = exact::<ListData>(list).map_or(Ok(()), |list| list.push(vm, owned(item)));
            pushed.map_or_else(|_| crate::vm::unwind::raised(vm), |()| Ip::at_address(next.0))
        }
        let next = append(cpu.ip, cpu.passed(0), cpu.passed(1), cpu.passed(2));
        Cpu::new(next, cpu.vm().frame.get()).dispatch()
    }
}
