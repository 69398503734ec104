//! Native stacks, and how much of the running one is left.
//!
//! The main stack starts small, because programs run under address-space limits. It sits far from other mappings,
//! and grows downwards on demand as far as [`allow`] permits.

use super::memory::{self, PAGE_SIZE};
use linux_raw_sys::general::{MAP_NORESERVE, MAP_STACK, PROT_NONE, PROT_READ, PROT_WRITE};

/// Kept free below the last check: GMP takes up to 256 KB, and raising `RecursionError` takes a little.
const MARGIN: usize = 384 << 10;
pub const DEFAULT_SIZE: usize = 8 << 20;
const LARGEST_SIZE: usize = 1 << 30;

/// A mapping whose lowest page is a guard.
#[derive(Clone, Copy)]
pub struct Stack {
    pub(super) bottom: usize,
    pub(super) top: usize,
}

static mut RUNNING: Stack = Stack { bottom: 0, top: 0 };
static mut ALLOWED_SIZE: usize = DEFAULT_SIZE;

impl Stack {
    /// Maps a stack with `size` usable bytes, at `hint` if that is free.
    pub(super) fn map(hint: usize, size: usize) -> Option<Stack> {
        let size = size.checked_add(MARGIN)?.checked_next_multiple_of(PAGE_SIZE)?;
        let bottom = memory::map_near(hint, size, MAP_STACK | MAP_NORESERVE).expose_provenance();
        if bottom == 0 {
            return None;
        }
        // SAFETY: the mapping is new.
        unsafe { memory::protect_page(bottom, PROT_NONE) };
        Some(Stack { bottom, top: bottom + size })
    }

    /// The stack of the thread that holds the interpreter lock.
    #[inline(always)]
    pub(super) fn running() -> Stack {
        // SAFETY: the interpreter lock is held.
        unsafe { RUNNING }
    }

    /// Records that the thread on this stack now holds the interpreter lock.
    pub(super) fn make_running(self) {
        // SAFETY: the interpreter lock is held.
        unsafe { RUNNING = self };
        super::poll::rearm();
    }
}

/// The stack pointer.
#[inline(always)]
pub fn pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { core::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// A quarter of the way down the running stack.
pub(super) fn soft_mark() -> usize {
    let Stack { bottom, top } = Stack::running();
    top - (top - bottom) / 4
}

/// Whether native recursion has to stop.
#[inline]
pub fn is_low() -> bool {
    pointer() < Stack::running().bottom + MARGIN && !grow()
}

/// How many more bytes may be used without the stack growing.
pub fn room() -> usize {
    pointer().saturating_sub(Stack::running().bottom + MARGIN)
}

/// Lets stacks grow to about `size` bytes, for a program that has raised its recursion limit.
pub fn allow(size: usize) {
    // SAFETY: the interpreter lock is held.
    unsafe { ALLOWED_SIZE = size.clamp(DEFAULT_SIZE, LARGEST_SIZE) };
}

#[cold]
fn grow() -> bool {
    let Stack { bottom, top } = Stack::running();
    // SAFETY: the interpreter lock is held.
    if top - bottom >= unsafe { ALLOWED_SIZE } {
        return false;
    }
    let Some(extension) = Stack::map(bottom - DEFAULT_SIZE, DEFAULT_SIZE - MARGIN) else { return false };
    if extension.top != bottom {
        // SAFETY: the mapping is new, and is not where it was wanted.
        unsafe { memory::unmap(core::ptr::with_exposed_provenance_mut(extension.bottom), DEFAULT_SIZE) };
        return false;
    }
    // SAFETY: the old guard page becomes part of the stack.
    unsafe { memory::protect_page(bottom, PROT_READ | PROT_WRITE) };
    Stack { bottom: extension.bottom, top }.make_running();
    true
}
