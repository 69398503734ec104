//! Frames.
//!
//! ```text
//! header | temporaries | locals, cells and free variables | constants
//! ```
//!
//! Invariant: every temporary and local holds a reference that the frame owns, or a word that is no pointer. So a
//! frame can be unwound, traced or inspected at any instruction, and every store releases what it replaces.
//!
//! A frame never moves. When it is finished it goes back to its program's pool with its locals empty and its
//! constants in place, so a call sets up nothing but the arguments.

use super::Kind;
use super::frame_object::FrameObject;
use super::generator::Generator;
use super::op::{Ip, Op, Slot};
use super::program::Program;
use crate::object::Word;
use crate::object::prelude::*;
use crate::types::function::Function;
use core::ptr::NonNull;

/// What happens to a frame's result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
#[repr(u8)]
pub enum Exit {
    /// It is the result of the caller's instruction.
    Store,
    /// It must be `None`, and the instance in `held` is the result.
    Initializer,
    /// The caller's instruction has no result.
    Discard,
    /// It goes to Rust code.
    Native,
    /// It is a generator's next item, or ends the caller's loop.
    ForEach,
    /// It is what the caller's `Send` passes on, or ends with.
    Send,
    /// It is the left operand's answer to the caller's operator, whose operands are still in place.
    Operator,
}

#[repr(C)]
pub struct Frame {
    /// The instruction under way. It is saved before anything that can raise, call or free.
    pub ip: Cell<Ip>,
    /// In a pool, the next spare frame.
    pub caller: Cell<Fp>,
    pub(super) program: *const Program,
    /// Owned while the frame is in use. It keeps the program's code alive, even if it is given other code.
    pub(super) function: Cell<Word>,
    pub depth: Cell<u32>,
    pub exit: Cell<Exit>,
    pub object: Field<Option<Ref<FrameObject>>>,
    /// The namespace of a module or class body, or the instance that `__init__` works on.
    pub held: Field<Option<Value>>,
    /// The generator that owns the frame.
    pub(super) generator: Cell<*const Generator>,
}

/// Points at a frame that is in use.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Fp(NonNull<Frame>);

static IDLE: Global<Op> = Global::new(Op::new(Kind::Leave));

/// Stands below every thread's first frame, and ends every pool.
static ROOT: Global<Frame> = Global::new(Frame::blank(core::ptr::null()));

impl Frame {
    const fn blank(program: *const Program) -> Frame {
        Frame {
            ip: Cell::new(Ip::of(IDLE.content())),
            caller: Cell::new(Fp::ROOT),
            program,
            function: Cell::new(Word::EMPTY),
            depth: Cell::new(0),
            exit: Cell::new(Exit::Store),
            object: Field::none(),
            held: Field::none(),
            generator: Cell::new(core::ptr::null()),
        }
    }
}

impl Default for Fp {
    fn default() -> Fp {
        Fp::ROOT
    }
}

impl core::ops::Deref for Fp {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        // SAFETY: a frame is freed only from its pool.
        unsafe { self.0.as_ref() }
    }
}

impl Fp {
    // SAFETY: `Global` is transparent, and no static is at address zero.
    pub const ROOT: Fp = Fp(unsafe { NonNull::new_unchecked((&raw const ROOT).cast_mut().cast()) });

    fn size(program: &Program) -> usize {
        size_of::<Frame>() + size_of::<Word>() * (program.end_of_locals() + program.constants.len())
    }

    /// A new frame, as it would lie in the pool.
    pub(super) fn allocate(program: &Program) -> Option<Fp> {
        let frame = Fp(NonNull::new(crate::rt::alloc::allocate(Fp::size(program)))?.cast());
        // SAFETY: the block has room for the header and all the slots.
        unsafe { frame.0.write(Frame::blank(program)) };
        let words = core::iter::repeat_n(Word::EMPTY, program.end_of_locals()).chain(program.constants.iter().copied());
        // SAFETY: as above.
        words.enumerate().for_each(|(slot, word)| unsafe { frame.address(slot).write(word) });
        Some(frame)
    }

    /// # Safety
    /// The frame has been taken from the pool, and not used since.
    pub(super) unsafe fn free(self, program: &Program) {
        // SAFETY: it was allocated with this size.
        unsafe { crate::rt::alloc::free(self.0.as_ptr().cast(), Fp::size(program)) }
    }

    /// This frame and those below it.
    pub fn chain(self) -> impl Iterator<Item = Fp> {
        core::iter::successors(Some(self), |frame| Some(frame.caller.get())).take_while(|&frame| frame != Fp::ROOT)
    }

    #[inline(always)]
    pub fn program<'a>(self) -> &'a Program {
        // SAFETY: the frame's function holds the code, which owns the program.
        unsafe { &*self.program }
    }

    #[inline(always)]
    pub fn function<'a>(self) -> &'a Function {
        // SAFETY: the frame holds the function.
        unsafe { self.function.get().header().cast() }
    }

    #[inline(always)]
    pub fn generator<'a>(self) -> Option<&'a Generator> {
        // SAFETY: a generator clears the field when it lets go of the frame.
        unsafe { self.generator.get().as_ref() }
    }

    #[inline(always)]
    pub fn address(self, slot: usize) -> *mut Word {
        // SAFETY: lowering has checked every slot number.
        unsafe { self.0.as_ptr().add(1).cast::<Word>().add(slot) }
    }

    #[inline(always)]
    pub fn at(self, slot: usize) -> Word {
        // SAFETY: every slot is initialised.
        unsafe { self.address(slot).read() }
    }

    #[inline(always)]
    pub fn get(self, slot: Slot) -> Word {
        self.at(slot.into())
    }

    /// Swaps a reference of the caller's for the slot's.
    #[inline(always)]
    pub fn replace(self, slot: impl Into<usize>, word: Word) -> Word {
        // SAFETY: every slot is initialised.
        unsafe { self.address(slot.into()).replace(word) }
    }

    #[inline(always)]
    pub fn take(self, slot: usize) -> Value {
        // SAFETY: the slot's reference moves out.
        unsafe { self.replace(slot, Word::EMPTY).into_value() }
    }

    #[inline(always)]
    pub fn store(self, slot: usize, value: Value) {
        // SAFETY: the slot's old reference ends here.
        unsafe { self.replace(slot, value.into_word()).release() }
    }

    /// What a slot holds, unless it is empty.
    #[inline(always)]
    pub fn value(self, slot: usize) -> Option<Value> {
        // SAFETY: the slot keeps the value alive.
        Some(self.at(slot)).filter(|&word| word != Word::EMPTY).map(|word| unsafe { word.retain().into_value() })
    }

    /// The namespace that `LoadName` and `StoreName` use.
    #[inline]
    pub fn namespace(self) -> Option<Value> {
        self.held.get().filter(|_| self.exit.get() != Exit::Initializer)
    }

    /// The offset, in code units, of the bytecode that is under way.
    pub fn offset(self) -> u32 {
        self.program().offset_of(self.ip.get().address())
    }

    pub fn line(self) -> Option<i32> {
        self.program().line_at(self.offset())
    }

    /// Makes this the running frame.
    #[inline(always)]
    pub fn enter(self, vm: &Vm, caller: Fp, exit: Exit) {
        self.caller.set(caller);
        self.depth.set(caller.depth.get() + 1);
        self.exit.set(exit);
        vm.frame.set(self);
    }

    /// Releases the temporaries from `depth` up, the highest first.
    pub fn cut_stack(self, depth: usize) {
        (depth..self.program().first_local()).rev().for_each(|slot| drop(self.take(slot)));
    }

    #[inline]
    pub fn release_locals(self) {
        let program = self.program();
        (program.first_local()..program.end_of_locals()).for_each(|slot| drop(self.take(slot)));
    }

    /// Ends the use of a frame that is no longer running, and whose temporaries are released.
    /// If Python code still has its frame object, that takes it over.
    #[inline]
    pub fn retire(self, vm: &Vm) {
        if self.object.is_set() && FrameObject::adopt(vm, self) {
            return;
        }
        self.release_locals();
        self.held.set(None);
        // SAFETY: the frame owned it.
        unsafe { self.return_to_pool().release() }
    }

    /// Gives back a frame that holds only its function, which the caller must release.
    #[inline(always)]
    pub fn return_to_pool(self) -> Word {
        self.caller.set(self.program().pool.replace(self));
        self.function.get()
    }

    pub fn trace(self, visitor: &mut Visitor) {
        // SAFETY: the frame owns its function and its slots.
        unsafe {
            visitor.visit(&self.function.get().borrow());
            (0..self.program().end_of_locals()).for_each(|slot| visitor.visit(&self.at(slot).borrow()));
        }
        self.object.trace(visitor);
        self.held.trace(visitor);
    }
}
