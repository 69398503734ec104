//! Anonymous mappings, for the allocator and for stacks. Failure is a null pointer.

use super::sys::{self, syscall};
use core::ptr::{null_mut, with_exposed_provenance_mut};
use linux_raw_sys::general::*;

pub const PAGE_SIZE: usize = 4096;

fn address(result: sys::Result<usize>) -> *mut u8 {
    result.map_or(null_mut(), with_exposed_provenance_mut)
}

pub fn map(size: usize) -> *mut u8 {
    map_near(0, size, 0)
}

/// Maps zeroed memory, at `hint` if that is free.
pub fn map_near(hint: usize, size: usize, flags: u32) -> *mut u8 {
    // SAFETY: without MAP_FIXED, nothing that exists is replaced.
    address(unsafe {
        syscall!(mmap, hint, size, PROT_READ | PROT_WRITE, flags & !MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    })
}

/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(start: *mut u8, size: usize) {
    // SAFETY: passed on to the caller.
    _ = unsafe { syscall!(munmap, start, size) };
}

/// # Safety
/// On success, nothing may use the old range afterwards.
pub unsafe fn remap(start: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    // SAFETY: passed on to the caller.
    address(unsafe { syscall!(mremap, start, old_size, new_size, MREMAP_MAYMOVE) })
}

/// # Safety
/// Nothing may use the page in a way that `protection` forbids.
pub unsafe fn protect_page(page: usize, protection: u32) {
    // SAFETY: passed on to the caller.
    _ = unsafe { syscall!(mprotect, page, PAGE_SIZE, protection) };
}

pub fn use_huge_pages(start: *mut u8, size: usize) {
    // SAFETY: this advice changes no contents.
    _ = unsafe { syscall!(madvise, start, size, MADV_HUGEPAGE) };
}

pub fn use_small_pages(start: *mut u8, size: usize) {
    // SAFETY: the advice changes no contents.
    _ = unsafe { syscall!(madvise, start, size, MADV_NOHUGEPAGE) };
}

/// Lets the kernel take back the pages of a range, which stays mapped.
///
/// # Safety
/// Nothing needs its contents.
pub unsafe fn discard(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    _ = unsafe { syscall!(madvise, start, size, linux_raw_sys::general::MADV_DONTNEED) };
}
