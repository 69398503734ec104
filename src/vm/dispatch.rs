//! Dispatch. A handler ends by calling the next through a table, and LLVM makes that call a jump.
//!
//! Rules that keep the jump, and keep a handler free of any prologue:
//! 1. A handler takes the address of no local, and holds nothing with a destructor when it dispatches.
//! 2. It calls nothing. Whatever else it must do goes in another handler, or in `Cpu::run`.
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

pub type Handler = extern "sysv64" fn(Ip, Fp, Int, Int, Int, Real, Real, Real) -> Outcome;

/// The registers that pass from one handler to the next.
#[derive(Clone, Copy)]
pub struct Cpu {
    pub ip: Ip,
    pub fp: Fp,
    pub ints: [Register<u64>; 3],
    pub floats: [Register<f64>; 3],
}

/// Frame pointers are forced for debuggers, but a function that calls nothing needs none. LLVM moves the prologue to
/// this branch, which is never taken and costs no instruction. It comes last, so it also pads to the next cache line.
#[inline(always)]
pub fn shed_prologue() {
    // SAFETY: the first is only a comment, so the second never runs.
    unsafe {
        core::arch::asm!(
            "/* {} */",
            label {
                cold_path();
                unsafe { core::arch::asm!("ud2", ".p2align 6", options(noreturn, nomem, nostack)) }
            },
            options(nomem, nostack, preserves_flags),
        );
    }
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
            x: $crate::vm::dispatch::Register<u64>,
            y: $crate::vm::dispatch::Register<u64>,
            z: $crate::vm::dispatch::Register<u64>,
            f: $crate::vm::dispatch::Register<f64>,
            g: $crate::vm::dispatch::Register<f64>,
            h: $crate::vm::dispatch::Register<f64>,
        ) -> $crate::vm::dispatch::Outcome {
            $crate::vm::dispatch::shed_prologue();
            let $cpu = $crate::vm::dispatch::Cpu { ip, fp, ints: [x, y, z], floats: [f, g, h] };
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

/// Chooses among the instances of a handler: `select!(handler[leading arguments], (value) in [0 1 2], flag)`.
macro_rules! select {
    ($handler:ident [$($chosen:tt),*]) => { $handler::<$($chosen),*> as $crate::vm::dispatch::Handler };
    ($handler:ident $chosen:tt, ($value:expr) in [$($case:tt)+] $(, $($rest:tt)*)?) => {
        select!(@cases $handler $chosen, $value, [$($case)+], [$(, $($rest)*)?])
    };
    ($handler:ident [$($chosen:tt),*], $flag:expr $(, $($rest:tt)*)?) => {
        match $flag {
            true => select!($handler [$($chosen,)* true] $(, $($rest)*)?),
            false => select!($handler [$($chosen,)* false] $(, $($rest)*)?),
        }
    };
    (@cases $handler:ident $chosen:tt, $value:expr, [$($case:tt)+], $rest:tt) => {
        match $value {
            $($case => select!(@case $handler $chosen, $case, $rest),)+
            _ => return None,
        }
    };
    (@case $handler:ident [$($chosen:tt),*], $case:tt, [$($rest:tt)*]) => {
        select!($handler [$($chosen,)* $case] $($rest)*)
    };
}

const TABLE_SIZE: usize = 1 << 13;
const FIRST_SPECIALISED: usize = 256;

/// The general instructions, then each specialised form that has been used.
static TABLE: Global<[Cell<Option<Handler>>; TABLE_SIZE]> = Global::new([const { Cell::new(None) }; TABLE_SIZE]);

const MOST_DOOMED: usize = 4;

/// Last references, on their way to `release_doomed`.
static DOOMED: Global<[Cell<Word>; MOST_DOOMED]> = Global::new([const { Cell::new(Word::EMPTY) }; MOST_DOOMED]);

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
        match Cpu::new(ip, vm.frame.get()).goto(ip) {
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

impl Cpu {
    #[inline(always)]
    pub fn new(ip: Ip, fp: Fp) -> Cpu {
        Cpu { ip, fp, ints: [Register::uninit(); 3], floats: [Register::uninit(); 3] }
    }

    #[inline(always)]
    pub fn vm(self) -> &'static Vm {
        Vm::current()
    }

    /// The same frame at another instruction, with nothing in the accumulators.
    #[inline(always)]
    pub fn at(self, ip: Ip) -> Cpu {
        Cpu::new(ip, self.fp)
    }

    #[inline(always)]
    fn pass_to(self, handler: Handler) -> Outcome {
        let Cpu { ip, fp, ints: [x, y, z], floats: [f, g, h] } = self;
        handler(ip, fp, x, y, z, f, g, h)
    }

    /// Jumps to another handler of the same instruction.
    #[inline(always)]
    pub fn jump(self, handler: Handler) -> Outcome {
        self.at(self.ip).pass_to(handler)
    }

    /// Jumps to a handler that takes up to three words.
    #[inline(always)]
    pub fn jump_with<const N: usize>(self, handler: Handler, words: [Word; N]) -> Outcome {
        let register = |index: usize| words.get(index).map_or(Register::uninit(), |word| Register::new(word.0));
        Cpu { ints: [register(0), register(1), register(2)], ..self.at(self.ip) }.pass_to(handler)
    }

    /// One of the words that `jump_with` passed.
    #[inline(always)]
    pub fn passed(self, index: usize) -> Word {
        // SAFETY: only handlers that are reached by `jump_with` ask.
        Word(unsafe { self.ints[index].assume_init() })
    }

    /// Runs the present instruction, keeping the accumulators.
    #[inline(always)]
    pub fn dispatch(self) -> Outcome {
        self.pass_to(handler_of(self.ip.opcode.get()))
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
        self.jump(declined)
    }

    /// Calls ordinary Rust code, which may run Python, raise, or change the running frame.
    #[inline(always)]
    pub fn call<F: FnOnce(Cx) -> PyResult<Ip>>(self, body: F) -> Outcome {
        #[inline(never)]
        fn apart(ip: Ip, fp: Fp, body: impl FnOnce(Cx) -> PyResult<Ip>) -> (Ip, Fp) {
            let vm = Vm::current();
            fp.ip.set(ip);
            (body(Cx { ip, fp, vm }).unwrap_or_else(|_| unwind::raised(vm)), vm.frame.get())
        }
        let (ip, fp) = apart(self.ip, self.fp, body);
        Cpu::new(ip, fp).dispatch()
    }

    /// `call`, from a handler of its own, for the slow path of one that calls nothing.
    #[inline(always)]
    pub fn run<F: FnOnce(Cx) -> PyResult<Ip>>(self, _body: F) -> Outcome {
        self.jump(run_body::<F>)
    }

    #[inline(always)]
    pub fn word(self, index: usize) -> Word {
        self.fp.get(self.ip.operand(index))
    }

    /// An operand as a reference of the caller's own.
    #[inline(always)]
    pub fn take(self, index: usize) -> Word {
        let word = self.word(index);
        if word.is_heap() && self.ip.owns(index) {
            return self.consumed::<true>(index);
        }
        // SAFETY: the slot keeps it alive.
        unsafe { word.retain() }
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
            return self.at(ip).jump_with(destroy_one, [word]);
        }
        self.goto(ip)
    }

    /// Releases two references in order, and goes on at `ip`.
    #[inline(always)]
    pub fn release_both_and_goto(self, first: Word, second: Word, ip: Ip) -> Outcome {
        if dies(first) {
            cold_path();
            self.fp.ip.set(self.ip);
            return self.at(ip).jump_with(destroy_and_release, [first, second]);
        }
        self.release_and_goto(second, ip)
    }

    /// Releases references in order, and goes on at `ip`.
    #[inline(always)]
    pub fn release_all_and_goto<const N: usize>(self, words: [Word; N], last: Word, ip: Ip) -> Outcome {
        let mut count = 0;
        for word in words {
            // SAFETY: the caller owns the references.
            match word.is_heap().then(|| unsafe { word.header() }) {
                Some(header) if header.is_unique() => {
                    cold_path();
                    DOOMED[count % MOST_DOOMED].set(word);
                    count += 1;
                }
                Some(header) => _ = header.decrement(),
                None => {}
            }
        }
        if count == 0 {
            return self.release_and_goto(last, ip);
        }
        self.fp.ip.set(self.ip);
        self.at(ip).jump_with(release_doomed, [Word(count as u64), last])
    }

    #[inline(always)]
    pub fn store_and_goto(self, slot: Slot, result: Word, ip: Ip) -> Outcome {
        let old = self.fp.replace(slot, result);
        if old.is_heap() { self.release_and_goto(old, ip) } else { self.goto(ip) }
    }

    /// `release_and_goto`, out of line, for what a number has replaced. That is seldom an object.
    #[inline(always)]
    pub fn release_replaced_and_goto(self, old: Word, ip: Ip) -> Outcome {
        if old.is_heap() {
            cold_path();
            self.fp.ip.set(self.ip);
            return self.at(ip).jump_with(release_one, [old]);
        }
        self.goto(ip)
    }

    /// `store`, for an immediate.
    #[inline(always)]
    pub fn store_number(self, result: Word) -> Outcome {
        self.release_replaced_and_goto(self.fp.replace(self.ip.dst, result), self.ip.next())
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

    /// The same for whichever of its first `N` operands it owns.
    #[inline(always)]
    pub fn finish_consuming<const N: usize>(self, result: Word) -> Outcome {
        if self.ip.owned == 0 {
            return self.store(result);
        }
        let mut consumed = [Word::EMPTY; N];
        let mut index = 0;
        while index < N {
            consumed[index] = self.consumed_if_owned(index);
            index += 1;
        }
        self.release_all_and_goto(consumed, self.fp.replace(self.ip.dst, result), self.ip.next())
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
        Outcome(cpu.vm().outcome.get())
    }

    #[cold]
    pub fn declined(cpu) {
        cpu.jump(handler_of(cpu.ip.kind as u16))
    }

    fn release_one(cpu) {
        if dies(cpu.passed(0)) { cpu.jump_with(destroy_one, [cpu.passed(0)]) } else { cpu.goto(cpu.ip) }
    }

    fn destroy_one(cpu) {
        // SAFETY: its last reference has gone.
        unsafe { destroy(cpu.passed(0)) };
        cpu.goto(cpu.ip)
    }

    fn destroy_and_release(cpu) {
        // SAFETY: the first has lost its last reference, and the second is ours to release.
        unsafe {
            destroy(cpu.passed(0));
            cpu.passed(1).release();
        }
        cpu.goto(cpu.ip)
    }

    fn release_doomed(cpu) {
        #[inline(never)]
        fn release(count: usize, last: Word) {
            let doomed: [Word; MOST_DOOMED] = core::array::from_fn(|index| DOOMED[index].get());
            // SAFETY: the references were handed over, and have been copied before any finalizer can run.
            doomed[..count].iter().chain([&last]).for_each(|word| unsafe { word.release() });
        }
        release(cpu.passed(0).0 as usize, cpu.passed(1));
        cpu.goto(cpu.ip)
    }

    fn run_body[F: FnOnce(Cx) -> PyResult<Ip>](cpu) {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `Cpu::run` was given one, and it has no bytes.
        cpu.call(unsafe { core::mem::zeroed::<F>() })
    }
}
