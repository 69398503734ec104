//! The allocator's dealings with the kernel: chunks, large blocks, bounded caches of both, and the reserve.

use super::valgrind;
use crate::rt::memory::{self, use_huge_pages};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The size and alignment of a chunk, which is one huge page.
pub const CHUNK: usize = 2 << 20;
const SPARE_CHUNKS: usize = 16;
const SPARE_BLOCKS: usize = 16;
const SPARE_BLOCK_BYTES: usize = 48 << 20;
/// Room for two chunks, and for aligning them.
const RESERVE: usize = 3 * CHUNK;

/// Address space held back for when memory runs out.
#[derive(Clone, Copy)]
pub enum Reserve {
    /// Lets the program build and handle its `MemoryError`.
    Handling,
    /// Serves allocations that cannot fail.
    Infallible,
}

struct Spares {
    chunks: [*mut u8; SPARE_CHUNKS],
    chunk_count: usize,
    has_sparse_chunk: bool,
    /// Oldest first.
    blocks: [(*mut u8, usize); SPARE_BLOCKS],
    block_count: usize,
    reserves: [*mut u8; 2],
}

fn spares() -> &'static mut Spares {
    static mut SPARES: Spares = Spares {
        chunks: [null_mut(); SPARE_CHUNKS],
        chunk_count: 0,
        has_sparse_chunk: false,
        blocks: [(null_mut(), 0); SPARE_BLOCKS],
        block_count: 0,
        reserves: [null_mut(); 2],
    };
    let spares = &raw mut SPARES;
    // SAFETY: the interpreter lock is held, and no function here keeps the reference while it calls another.
    unsafe { &mut *spares }
}

impl Spares {
    fn blocks(&self) -> &[(*mut u8, usize)] {
        &self.blocks[..self.block_count]
    }

    fn take_block(&mut self, index: usize) -> (*mut u8, usize) {
        let block = self.blocks[index];
        self.blocks.copy_within(index + 1.., index);
        self.block_count -= 1;
        block
    }

    fn take_front(&mut self, index: usize, size: usize) -> *mut u8 {
        let (block, spare_size) = self.blocks[index];
        self.blocks[index] = (block.wrapping_add(size), spare_size - size);
        if spare_size == size {
            self.take_block(index);
        }
        block
    }

    fn block_at(&self, start: *mut u8) -> Option<usize> {
        self.blocks().iter().position(|&(block, _)| block == start)
    }

    fn unmap_oldest_block(&mut self) {
        let (block, size) = self.take_block(0);
        // SAFETY: a spare block is a mapping that nobody uses.
        unsafe { unmap(block, size) };
    }

    /// Says whether there was a spare to let go of.
    fn unmap_one(&mut self) -> bool {
        if self.block_count > 0 {
            self.unmap_oldest_block();
        } else if self.chunk_count > 0 {
            self.chunk_count -= 1;
            // SAFETY: a spare chunk is a mapping that nobody uses.
            unsafe { unmap(self.chunks[self.chunk_count], CHUNK) };
        } else {
            return false;
        }
        true
    }
}

pub fn idle_bytes() -> usize {
    spares().chunk_count * CHUNK + spares().blocks().iter().map(|(_, size)| size).sum::<usize>()
}

pub fn unmap_spares() {
    while spares().unmap_one() {}
}

/// The bytes of all chunks and blocks, spare ones included, and the most that have been in use at once.
static MAPPED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Counts new memory, and lets go of any spares that would raise the process's peak.
fn count_growth(size: usize) {
    let in_use = MAPPED.fetch_add(size, Relaxed) + size - idle_bytes();
    let allowed = PEAK.fetch_max(in_use, Relaxed).max(in_use) + CHUNK;
    let is_over = || MAPPED.load(Relaxed) > allowed;
    while is_over() && spares().unmap_one() {}
}

fn map(size: usize) -> *mut u8 {
    let block = memory::map(size);
    count_growth(if block.is_null() { 0 } else { size });
    block
}

unsafe fn unmap(start: *mut u8, size: usize) {
    MAPPED.fetch_sub(size, Relaxed);
    // SAFETY: passed on to the caller.
    unsafe { memory::unmap(start, size) }
}

/// Asks the kernel for memory, and again with the caches emptied if it refuses.
fn insist(request: impl Fn() -> *mut u8) -> *mut u8 {
    let block = request();
    if !block.is_null() {
        return block;
    }
    unmap_spares();
    request()
}

/// Sets aside whichever reserves are missing, if there is room for them.
pub fn refill_reserve() {
    for reserve in spares().reserves.iter_mut().rev().filter(|reserve| reserve.is_null()) {
        *reserve = memory::map(RESERVE);
    }
}

pub fn release_reserve(which: Reserve) {
    let reserve = core::mem::take(&mut spares().reserves[which as usize]);
    if !reserve.is_null() {
        // SAFETY: nobody uses the reserve.
        unsafe { memory::unmap(reserve, RESERVE) };
    }
}

/// Returns a chunk with arbitrary contents, or null.
///
/// One huge page costs as much as 60 small ones. Start-up alone touches 200 in its chunk of size classes, but few in
/// its first arena, which `may_stay_sparse` marks.
pub fn take_chunk(may_stay_sparse: bool) -> *mut u8 {
    if let Some(last) = spares().chunk_count.checked_sub(1) {
        spares().chunk_count = last;
        return spares().chunks[last];
    }
    let mut chunk = insist(|| map(CHUNK));
    if !chunk.addr().is_multiple_of(CHUNK) {
        // SAFETY: the mapping is new. Recent kernels align it, and never come here.
        unsafe { unmap(chunk, CHUNK) };
        chunk = insist(map_aligned_chunk);
    }
    if chunk.is_null() {
        release_reserve(Reserve::Handling);
        return chunk;
    }
    if !may_stay_sparse || core::mem::replace(&mut spares().has_sparse_chunk, true) {
        use_huge_pages(chunk, CHUNK);
    }
    valgrind::forbid(chunk, CHUNK);
    chunk
}

fn map_aligned_chunk() -> *mut u8 {
    let start = map(2 * CHUNK);
    if start.is_null() {
        return start;
    }
    let lead = CHUNK - start.addr() % CHUNK;
    // SAFETY: both trimmed ends lie in the new mapping. Unmapping an empty end does nothing.
    unsafe {
        unmap(start, lead);
        unmap(start.add(lead + CHUNK), CHUNK - lead);
        start.add(lead)
    }
}

pub unsafe fn give_back_chunk(chunk: *mut u8) {
    let count = spares().chunk_count;
    if count < SPARE_CHUNKS {
        spares().chunks[count] = chunk;
        spares().chunk_count += 1;
    } else {
        // SAFETY: the caller is done with the chunk.
        unsafe { unmap(chunk, CHUNK) };
        refill_reserve();
    }
}

/// Returns a mapping of `size` bytes, or null. A spare one saves the page faults, and so does growing into its rest.
pub fn allocate(size: usize) -> *mut u8 {
    let candidates = spares().blocks().iter().enumerate().rev().filter(|(_, (_, spare))| *spare >= size / 2);
    let Some((index, &(_, spare_size))) =
        candidates.min_by_key(|(_, (_, spare))| (*spare < size, spare.abs_diff(size)))
    else {
        return allocate_fresh(size);
    };
    if spare_size >= size {
        return spares().take_front(index, size);
    }
    let (block, _) = spares().take_block(index);
    // SAFETY: the spare block is mapped, and nobody uses it.
    unsafe {
        let resized = resize(block, spare_size, size);
        if !resized.is_null() {
            return resized;
        }
        unmap(block, spare_size);
    }
    allocate_fresh(size)
}

/// Returns a mapping of `size` zeros, or null.
pub fn allocate_fresh(size: usize) -> *mut u8 {
    let block = insist(|| map(size));
    if size >= CHUNK && !block.is_null() {
        use_huge_pages(block, size);
    }
    block
}

/// Returns null if memory has run out, or if the block was joined from what the kernel still sees as two mappings.
pub unsafe fn resize(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    if new_size < old_size {
        // SAFETY: the caller is done with the end of the block.
        unsafe { free(block.add(new_size), old_size - new_size) };
        return block;
    }
    if let Some(next) = spares().block_at(block.wrapping_add(old_size))
        && spares().blocks[next].1 >= new_size - old_size
    {
        spares().take_front(next, new_size - old_size);
        return block;
    }
    // SAFETY: the caller owns the mapping, and a failure leaves it alone.
    let moved = insist(|| unsafe { memory::remap(block, old_size, new_size) });
    if !moved.is_null() {
        MAPPED.fetch_sub(old_size, Relaxed);
        count_growth(new_size);
    }
    if old_size < CHUNK && new_size >= CHUNK && !moved.is_null() {
        use_huge_pages(moved, new_size);
    }
    moved
}

pub unsafe fn free(mut block: *mut u8, mut size: usize) {
    if let Some(next) = spares().block_at(block.wrapping_add(size)) {
        size += spares().take_block(next).1;
    }
    if let Some(previous) = spares().blocks().iter().position(|&(start, length)| start.wrapping_add(length) == block) {
        let (start, length) = spares().take_block(previous);
        (block, size) = (start, length + size);
    }
    if size > SPARE_BLOCK_BYTES {
        // SAFETY: the caller is done with the mapping.
        unsafe { unmap(block, size) };
    } else {
        let spares = spares();
        while spares.block_count == SPARE_BLOCKS
            || spares.blocks().iter().map(|(_, size)| size).sum::<usize>() + size > SPARE_BLOCK_BYTES
        {
            spares.unmap_oldest_block();
        }
        spares.blocks[spares.block_count] = (block, size);
        spares.block_count += 1;
    }
    refill_reserve();
}
