//! The register instruction. All have one size and one layout, so that any can be specialised in place.

use super::Kind;
use core::cell::Cell;
use core::ptr::NonNull;

/// A place in a frame.
pub type Slot = u16;

/// The most operands that an instruction lists. Longer lists are in consecutive temporaries.
pub const MAX_LISTED: usize = 8;

/// Bits of `Op::mode`.
pub mod mode {
    /// The number of operands, in an instruction that takes a list of them.
    pub const COUNT: u8 = 15;
    /// As a count: the operands are `b` temporaries, starting at `a`.
    pub const RANGE: u8 = 15;
    /// The operator of a comparison.
    pub const OPERATOR: u8 = 7;
    /// A test gives, or jumps on, the opposite answer.
    pub const NEGATED: u8 = 16;
    /// A yield passes on what the iterator in `b` has yielded.
    pub const DELEGATING: u8 = 32;
    /// A `Send` and the yield after it, which jumps back to it, do nothing but pass values down and up.
    pub const RELAYS: u8 = 64;
    /// The next instruction only releases this one's result.
    pub const DISCARDED: u8 = 128;
}

#[derive(Clone)]
#[repr(C)]
pub struct Op {
    /// The entry of the dispatch table: the kind's own, or a specialised form's.
    pub opcode: Cell<u16>,
    pub kind: Kind,
    /// One bit for each operand that is a temporary, which the instruction consumes.
    pub owned: u8,
    pub mode: Cell<u8>,
    /// General executions left before the next attempt to specialise.
    pub countdown: Cell<u8>,
    pub dst: Slot,
    /// The operands `a` to `d`. A list runs on into the first word of the cache.
    pub operands: [Cell<Slot>; 4],
    pub cache: [Cell<u64>; 2],
}

/// The countdown of an instruction that stays general.
pub const NEVER: u8 = u8::MAX;

impl Op {
    #[inline(always)]
    pub const fn new(kind: Kind) -> Op {
        Op {
            opcode: Cell::new(kind as u16),
            kind,
            owned: 0,
            mode: Cell::new(0),
            countdown: Cell::new(1),
            dst: 0,
            operands: [const { Cell::new(0) }; 4],
            cache: [const { Cell::new(0) }; 2],
        }
    }

    /// A view of the bytes from `offset` on.
    #[inline(always)]
    fn part<T>(&self, offset: usize) -> &Cell<T> {
        assert!(offset >= 8 && offset + size_of::<T>() <= size_of::<Op>() && offset.is_multiple_of(align_of::<T>()));
        // SAFETY: those bytes are all in cells of plain integers.
        unsafe { &*(self as *const Op).byte_add(offset).cast() }
    }

    #[inline(always)]
    pub fn operand(&self, index: usize) -> Slot {
        self.part(8 + 2 * (index % MAX_LISTED)).get()
    }

    #[inline(always)]
    pub fn set_operand(&self, index: usize, slot: Slot) {
        self.part(8 + 2 * index).set(slot);
    }

    #[inline(always)]
    pub fn owns(&self, index: usize) -> bool {
        self.owned >> index & 1 != 0
    }

    /// A name's number, a count, or a slot of any size. It takes the place of `c` and `d`.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.part::<u32>(12).get() as usize
    }

    #[inline(always)]
    pub fn with_index(self, index: u32) -> Op {
        self.part(12).set(index);
        self
    }

    #[inline(always)]
    pub fn with_mode(self, mode: u8) -> Op {
        self.mode.update(|before| before | mode);
        self
    }

    #[inline(always)]
    pub fn mode(&self) -> u8 {
        self.mode.get()
    }

    /// What an operator has met so far. It takes the place of `d`.
    pub fn feedback(&self) -> &Cell<u16> {
        &self.operands[3]
    }

    /// One of the four halves of the cache's words.
    #[inline(always)]
    pub fn half(&self, index: usize) -> &Cell<u32> {
        self.part(16 + 4 * index)
    }

    /// The distance of a jump in bytes. It takes the last half of the cache.
    #[inline(always)]
    pub fn distance(&self) -> &Cell<i32> {
        self.part(28)
    }

    /// How many operands a list has.
    #[inline(always)]
    pub fn count(&self) -> usize {
        match self.mode() & mode::COUNT {
            mode::RANGE => self.operand(1).into(),
            count => count.into(),
        }
    }

    #[inline(always)]
    pub fn is_range(&self) -> bool {
        self.mode() & mode::COUNT == mode::RANGE
    }

    #[inline(always)]
    pub fn has(&self, mode: u8) -> bool {
        self.mode() & mode != 0
    }

    /// One of the places that `Unpack` writes to.
    #[inline(always)]
    pub fn output(&self, index: usize) -> Slot {
        if index == 0 { self.dst } else { self.operand(index) }
    }

    pub fn set_output(&mut self, index: usize, slot: Slot) {
        if index == 0 { self.dst = slot } else { self.set_operand(index, slot) }
    }

    pub fn to_words(&self) -> [u64; 4] {
        // SAFETY: the struct has no padding.
        unsafe { core::mem::transmute(self.clone()) }
    }

    pub fn is_specialised(&self) -> bool {
        self.opcode.get() != self.kind as u16
    }
}

/// Points at an instruction of a listing that a frame keeps alive.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ip(NonNull<Op>);

impl Ip {
    #[inline(always)]
    pub const fn of(op: &Op) -> Ip {
        Ip(NonNull::from_ref(op))
    }

    /// Lowering ends every listing with an instruction that does not fall through.
    #[inline(always)]
    pub fn next(self) -> Ip {
        // SAFETY: so the next instruction is in the listing.
        Ip(unsafe { self.0.add(1) })
    }

    /// The `Send` before a yield that relays.
    #[inline(always)]
    pub fn previous(self) -> Ip {
        // SAFETY: lowering marks a yield so only if there is one.
        Ip(unsafe { self.0.sub(1) })
    }

    #[inline(always)]
    pub fn target(self) -> Ip {
        // SAFETY: lowering has checked every target.
        Ip(unsafe { self.0.byte_offset(self.distance().get() as isize) })
    }

    /// The instruction of typed code that begins with these words.
    pub fn of_words(words: &[Cell<u64>]) -> Ip {
        Ip(NonNull::from_ref(words).cast())
    }

    /// The instruction whose `address` was saved in a cache.
    #[inline(always)]
    pub fn at_address(address: u64) -> Ip {
        // SAFETY: no instruction is at address zero.
        Ip(unsafe { NonNull::new_unchecked(address as *mut Op) })
    }

    /// Typed instructions vary in length.
    #[inline(always)]
    pub fn after_words(self, count: usize) -> Ip {
        // SAFETY: as for `next`.
        Ip(unsafe { self.0.byte_add(8 * count) })
    }

    /// The target of a typed jump, whose distance is the top half of its first word.
    #[inline(always)]
    pub fn typed_target(self) -> Ip {
        // SAFETY: as for `target`.
        Ip(unsafe { self.0.byte_offset(self.0.cast::<i32>().add(1).read() as isize) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }
}

impl core::ops::Deref for Ip {
    type Target = Op;

    #[inline(always)]
    fn deref(&self) -> &Op {
        // SAFETY: the frame that runs a listing holds its code.
        unsafe { self.0.as_ref() }
    }
}
