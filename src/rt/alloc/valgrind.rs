//! Client requests that show valgrind each block. Without the `checking` feature all of this compiles to nothing.

use crate::rt::checks::{self, ENABLED};
use core::hint::black_box;
use core::ptr::null_mut;

const MALLOCLIKE_BLOCK: usize = 0x1301;
const FREELIKE_BLOCK: usize = 0x1302;
const CHANGE_ERROR_DISABLEMENT: usize = 0x1801;
const MAKE_MEM_NOACCESS: usize = 0x4d43_0000;
/// How many freed blocks are held back, so that a stale pointer does not find a new block in their place.
const QUARANTINE: usize = 1 << 14;

fn request(code: usize, first: usize, second: usize) {
    let arguments = [code, first, second, 0, 0, 0];
    // SAFETY: on a real processor the sequence leaves every register as it was.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &arguments, inout("rdx") 0usize => _, options(nostack),
        );
    }
}

/// Runs the allocator's own code, which may touch what the program may not.
fn unchecked<R>(action: impl FnOnce() -> R) -> R {
    request(CHANGE_ERROR_DISABLEMENT, 1, 0);
    let result = action();
    request(CHANGE_ERROR_DISABLEMENT, usize::MAX, 0);
    result
}

pub fn forbid(start: *mut u8, size: usize) {
    if ENABLED {
        request(MAKE_MEM_NOACCESS, start.addr(), size);
    }
}

#[inline(always)]
pub fn allocating(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if !ENABLED {
        return allocate();
    }
    let block = if checks::allocation_fails() { null_mut() } else { unchecked(allocate) };
    checks::count_blocks(isize::from(!block.is_null()));
    request(MALLOCLIKE_BLOCK, block.addr(), size);
    block
}

#[inline(always)]
pub fn freeing(block: *mut u8, size: usize, free: impl FnOnce(*mut u8, usize)) {
    static mut HELD: [(*mut u8, usize); QUARANTINE] = [(null_mut(), 0); QUARANTINE];
    static mut NEXT: usize = 0;
    if !ENABLED {
        return free(block, size);
    }
    checks::count_blocks(-1);
    request(FREELIKE_BLOCK, block.addr(), 0);
    let mut released = (block, size);
    if size <= super::pages::LIMIT {
        // SAFETY: the interpreter lock is held.
        unsafe {
            NEXT = (NEXT + 1) % QUARANTINE;
            released = (&raw mut HELD[NEXT]).replace(released);
        }
    }
    if !released.0.is_null() {
        unchecked(|| free(released.0, released.1));
    }
}

/// In a checking build, commits the fault that `APYTHON_PLANT_FAULT` names, to prove that valgrind reports it.
pub fn plant_fault() {
    if !ENABLED {
        return;
    }
    match crate::rt::env::var("APYTHON_PLANT_FAULT") {
        // SAFETY: the block stays mapped, so the stale read is harmless.
        Some(b"use-after-free") => unsafe {
            let block = super::allocate(48);
            super::free(block, 48);
            black_box(block.read_volatile());
        },
        Some(b"leak") => (0..16).for_each(|_| _ = black_box(super::allocate(48))),
        _ => {}
    }
}
