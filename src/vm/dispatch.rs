//! Dispatch. A handler ends by calling the next through a table, and LLVM makes that call a jump.
//!
//! Rules that keep the jump:
//! 1. A handler takes the address of no local, and holds nothing with a destructor when it dispatches.
//! 2. Whatever else it must do goes in `Cpu::run`, which calls it out of line.
//!
//! scripts/check_binary.py checks the result. Should a jump be lost, the stack grows until a poll returns to `run`.

use super::cx::Cx;
use super::frame::Fp;
use super::instructions::GENERAL_HANDLERS;
use super::op::{Ip, Op, Slot, mode};
use super::{Kind, unwind};
use crate::object::prelude::*;
use crate::object::{AddressHasher, Word, destroy};
use core::hash::BuildHasherDefault;
use core::hint::cold_path;
use core::mem::MaybeUninit;
use hashbrown::HashMap;

/// What a chain of handlers returns to `run`: a value's word, or one of the constants.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Outcome(pub u64);

impl Outcome {
    pub const RAISED: Outcome = Outcome(0);
    /// Go on at the running frame's saved instruction.
    pub const AGAIN: Outcome = Outcome(1);
}

/// A machine register that only some handlers give a meaning to.
pub type Register<T> = MaybeUninit<T>;

type Int = Register<u64>;
type Real = Register<f64>;

pub type Handler = extern "sysv64" fn(Ip, Fp, &Vm, Int, Int, Real, Real, Real) -> Outcome;

/// The registers that pass from one handler to the next.
#[derive(Clone, Copy)]
pub struct Cpu<'a> {
    pub ip: Ip,
    pub fp: Fp,
    pub vm: &'a Vm,
    pub x: Register<u64>,
    pub y: Register<u64>,
    pub floats: [Register<f64>; 3],
}

/// Declares handlers: `fn name[generic parameters](cpu) { .. }`.
macro_rules! handler {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident $([$($generics:tt)*])? ($cpu:ident) $body:block)*) => {$(
        $(#[$meta])*
        #[inline(never)]
        #[unsafe(link_section = ".text.handlers")]
        $vis extern "sysv64" fn $name $(<$($generics)*>)? (
            ip: $crate::vm::op::Ip,
            fp: $crate::vm::frame::Fp,
            vm: &$crate::vm::Vm,
            x: $crate::vm::dispatch::Register<u64>,
            y: $crate::vm::dispatch::Register<u64>,
            f: $crate::vm::dispatch::Register<f64>,
            g: $crate::vm::dispatch::Register<f64>,
            h: $crate::vm::dispatch::Register<f64>,
        ) -> $crate::vm::dispatch::Outcome {
            let $cpu = $crate::vm::dispatch::Cpu { ip, fp, vm, x, y, floats: [f, g, h] };
            $body
        }
    )*};
}

/// The value of an `Option`, or else the general form of the instruction takes over.
macro_rules! guard {
    ($cpu:ident, if $condition:expr) => {
        if !$condition {
            core::hint::cold_path();
            return $cpu.decline();
        }
    };
    ($cpu:ident, $option:expr) => {
        match $option {
            Some(value) => value,
            None => {
                core::hint::cold_path();
                return $cpu.decline();
            }
        }
    };
}

/// Chooses among the instances of a handler: `select!(handler[leading arguments], value in 0 1 2, flag)`.
macro_rules! select {
    ($handler:ident [$($chosen:tt),*]) => { $handler::<$($chosen),*> as $crate::vm::dispatch::Handler };
    ($handler:ident $chosen:tt, ($value:expr) in $($case:literal)+ $(, $($rest:tt)*)?) => {
        select!(@cases $handler $chosen, $value, [$($case)+], [$(, $($rest)*)?])
    };
    ($handler:ident [$($chosen:tt),*], $flag:expr $(, $($rest:tt)*)?) => {
        match $flag {
            true => select!($handler [$($chosen,)* true] $(, $($rest)*)?),
            false => select!($handler [$($chosen,)* false] $(, $($rest)*)?),
        }
    };
    (@cases $handler:ident $chosen:tt, $value:expr, [$($case:literal)+], $rest:tt) => {
        match $value {
            $($case => select!(@case $handler $chosen, $case, $rest),)+
            _ => return None,
        }
    };
    (@case $handler:ident [$($chosen:tt),*], $case:literal, [$($rest:tt)*]) => {
        select!($handler [$($chosen,)* $case] $($rest)*)
    };
}

const TABLE_SIZE: usize = 1 << 13;
const FIRST_SPECIALISED: usize = 256;

/// The general instructions, then each specialised form that has been used.
static TABLE: Global<[Cell<Option<Handler>>; TABLE_SIZE]> = Global::new([const { Cell::new(None) }; TABLE_SIZE]);

pub fn fill_table() {
    TABLE.iter().zip(GENERAL_HANDLERS).for_each(|(entry, &handler)| entry.set(Some(handler)));
}

/// The opcode of a specialised form, which joins the table on its first use.
pub fn opcode_of(handler: Handler) -> u16 {
    type Opcodes = HashMap<usize, u16, BuildHasherDefault<AddressHasher>>;
    static OPCODES: Global<RefCell<Opcodes>> =
        Global::new(RefCell::new(HashMap::with_hasher(BuildHasherDefault::new())));
    let mut opcodes = OPCODES.borrow_mut();
    let next = FIRST_SPECIALISED + opcodes.len();
    *opcodes.entry(handler as usize).or_insert_with(|| {
        TABLE[next].set(Some(handler));
        next as u16
    })
}

#[inline(always)]
fn handler_of(opcode: u16) -> Handler {
    // SAFETY: every opcode is a kind or came from `opcode_of`.
    unsafe { TABLE.get_unchecked(usize::from(opcode)).get().unwrap_unchecked() }
}

/// The instruction that returns `Vm::outcome` to `run`.
pub fn leave_with(vm: &Vm, outcome: Outcome) -> Ip {
    static LEAVE: Global<Op> = Global::new(Op::new(Kind::Leave));
    vm.outcome.set(outcome.0);
    Ip::of(&LEAVE)
}

/// Runs from `ip`, until the frame that Rust called returns, yields or raises.
#[inline(always)]
pub fn run(vm: &Vm, mut ip: Ip) -> PyResult {
    loop {
        match Cpu::new(ip, vm.frame.get(), vm).goto(ip) {
            Outcome::RAISED => return Err(Raised::already()),
            Outcome::AGAIN => ip = vm.frame.get().ip.get(),
            // SAFETY: any other outcome is a reference that the frame gave up.
            Outcome(word) => return Ok(unsafe { Word(word).into_value() }),
        }
    }
}

/// Takes one from a value's count, and says whether the caller must now destroy it.
#[inline(always)]
pub fn dies(word: Word) -> bool {
    // SAFETY: callers pass words whose reference they own.
    word.is_heap() && unsafe { word.header() }.decrement()
}

impl<'a> Cpu<'a> {
    #[inline(always)]
    pub fn new(ip: Ip, fp: Fp, vm: &'a Vm) -> Cpu<'a> {
        Cpu { ip, fp, vm, x: Register::uninit(), y: Register::uninit(), floats: [Register::uninit(); 3] }
    }

    #[inline(always)]
    pub fn cx(self) -> Cx<'a> {
        Cx { ip: self.ip, fp: self.fp, vm: self.vm }
    }

    /// The same frame at another instruction, with nothing in the accumulators.
    #[inline(always)]
    pub fn at(self, ip: Ip) -> Cpu<'a> {
        Cpu::new(ip, self.fp, self.vm)
    }

    #[inline(always)]
    pub fn jump(self, handler: Handler) -> Outcome {
        handler(self.ip, self.fp, self.vm, self.x, self.y, self.floats[0], self.floats[1], self.floats[2])
    }

    /// Jumps to a handler that takes two words.
    #[inline(always)]
    pub fn jump_with(self, handler: Handler, x: Word, y: Word) -> Outcome {
        Cpu { x: Register::new(x.0), y: Register::new(y.0), ..self.at(self.ip) }.jump(handler)
    }

    /// What `jump_with` passed.
    #[inline(always)]
    pub fn words(self) -> (Word, Word) {
        // SAFETY: only handlers that are reached by `jump_with` ask.
        unsafe { (Word(self.x.assume_init()), Word(self.y.assume_init())) }
    }

    /// Runs the present instruction, keeping the accumulators.
    #[inline(always)]
    pub fn dispatch(self) -> Outcome {
        self.jump(handler_of(self.ip.opcode.get()))
    }

    #[inline(always)]
    pub fn goto(self, ip: Ip) -> Outcome {
        self.at(ip).dispatch()
    }

    #[inline(always)]
    pub fn next(self) -> Outcome {
        self.goto(self.ip.next())
    }

    /// Leaves the instruction, which has had no effect yet, to its general handler.
    #[inline(always)]
    pub fn decline(self) -> Outcome {
        self.at(self.ip).jump(handler_of(self.ip.kind as u16))
    }

    /// Calls ordinary Rust code, which may run Python, raise, or change the running frame.
    #[inline(always)]
    pub fn run<F: FnOnce(Cx) -> PyResult<Ip>>(self, body: F) -> Outcome {
        #[inline(never)]
        fn apart(ip: Ip, fp: Fp, vm: &Vm, body: impl FnOnce(Cx) -> PyResult<Ip>) -> Ip {
            fp.ip.set(ip);
            body(Cx { ip, fp, vm }).unwrap_or_else(|_| unwind::raised(vm))
        }
        let ip = apart(self.ip, self.fp, self.vm, body);
        Cpu::new(ip, self.vm.frame.get(), self.vm).dispatch()
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> Word {
        self.fp.get(self.ip.operand(index))
    }

    /// An operand as a reference of the caller's own.
    #[inline(always)]
    pub fn take(self, index: usize) -> Word {
        self.cx().take(index).into_word()
    }

    /// Empties an operand's slot if it is `OWNED`, and gives what the caller must then release.
    #[inline(always)]
    pub fn consumed<const OWNED: bool>(self, index: usize) -> Word {
        if OWNED { self.fp.replace(self.ip.operand(index), Word::EMPTY) } else { Word::EMPTY }
    }

    /// `consumed`, for handlers that have no form for each case.
    #[inline(always)]
    pub fn consumed_if_owned(self, index: usize) -> Word {
        if self.ip.owns(index) { self.consumed::<true>(index) } else { Word::EMPTY }
    }

    /// Releases a reference, and goes on at `ip`.
    #[inline(always)]
    pub fn release_and_goto(self, word: Word, ip: Ip) -> Outcome {
        if dies(word) {
            cold_path();
            self.fp.ip.set(self.ip);
            return self.at(ip).jump_with(destroy_one, word, word);
        }
        self.goto(ip)
    }

    /// Releases two references in order, and goes on at `ip`.
    #[inline(always)]
    pub fn release_both_and_goto(self, first: Word, second: Word, ip: Ip) -> Outcome {
        if dies(first) {
            cold_path();
            self.fp.ip.set(self.ip);
            return self.at(ip).jump_with(destroy_and_release, first, second);
        }
        self.release_and_goto(second, ip)
    }

    #[inline(always)]
    pub fn store_and_goto(self, slot: Slot, result: Word, ip: Ip) -> Outcome {
        let old = self.fp.replace(slot, result);
        if old.is_heap() { self.release_and_goto(old, ip) } else { self.goto(ip) }
    }

    /// Ends an instruction with its result.
    #[inline(always)]
    pub fn store(self, result: Word) -> Outcome {
        self.store_and_goto(self.ip.dst, result, self.ip.next())
    }

    /// Ends an instruction with its result, and releases what it has consumed.
    #[inline(always)]
    pub fn finish(self, result: Word, consumed: Word) -> Outcome {
        self.release_both_and_goto(consumed, self.fp.replace(self.ip.dst, result), self.ip.next())
    }

    /// `store`, for a call: most statements that are calls throw away a `None`.
    #[inline(always)]
    pub fn store_returned(self, result: Word) -> Outcome {
        if self.ip.has(mode::DISCARDED) && !result.is_heap() {
            return self.goto(self.ip.next().next());
        }
        self.store(result)
    }
}

handler! {
    pub fn leave(cpu) {
        Outcome(cpu.vm.outcome.get())
    }

    fn destroy_one(cpu) {
        // SAFETY: its last reference has gone.
        unsafe { destroy(cpu.words().0) };
        cpu.goto(cpu.ip)
    }

    fn destroy_and_release(cpu) {
        let (dead, other) = cpu.words();
        // SAFETY: the first has lost its last reference, and the second is ours to release.
        unsafe {
            destroy(dead);
            other.release();
        }
        cpu.goto(cpu.ip)
    }
}
