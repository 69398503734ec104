//! Memory that a program maps for itself.

pub use super::memory::PAGE_SIZE;
use super::sys::{Fd, Result, syscall};
use core::sync::atomic::AtomicU32;
use linux_raw_sys::general::{MAP_FIXED, MREMAP_MAYMOVE, MS_SYNC};

pub struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    pub fn new(len: usize, protection: u32, flags: u32, fd: Fd, offset: i64) -> Result<Mapping> {
        // SAFETY: the kernel picks an address that is not in use.
        let start = unsafe { syscall!(mmap, 0, len, protection, flags & !MAP_FIXED, fd, offset) }?;
        Ok(Mapping { start, len })
    }

    /// The memory, which stays where it is until the mapping is resized or dropped.
    pub fn bytes(&self) -> *mut [u8] {
        core::ptr::slice_from_raw_parts_mut(core::ptr::with_exposed_provenance_mut(self.start), self.len)
    }

    /// The aligned word at an offset, in memory that is readable and writable.
    pub fn word(&self, offset: u32) -> &AtomicU32 {
        assert!(offset.is_multiple_of(4) && offset as usize + 4 <= self.len);
        // SAFETY: it is aligned and inside the mapping, which cannot move while it is borrowed.
        unsafe { AtomicU32::from_ptr(self.bytes().byte_add(offset as usize).cast()) }
    }

    pub fn resize(&mut self, len: usize) -> Result<()> {
        // SAFETY: the range is this mapping's own.
        self.start = unsafe { syscall!(mremap, self.start, self.len, len, MREMAP_MAYMOVE) }?;
        self.len = len;
        Ok(())
    }

    /// Writes part of it back to its file.
    pub fn sync(&self, offset: usize, len: usize) -> Result<()> {
        // SAFETY: this changes no memory.
        unsafe { syscall!(msync, self.start.wrapping_add(offset), len, MS_SYNC) }.map(drop)
    }

    pub fn advise(&self, offset: usize, len: usize, advice: i32) -> Result<()> {
        let offset = offset.min(self.len);
        // SAFETY: the range is inside this mapping.
        unsafe { syscall!(madvise, self.start + offset, len.min(self.len - offset), advice) }.map(drop)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own.
        _ = unsafe { syscall!(munmap, self.start, self.len) };
    }
}
