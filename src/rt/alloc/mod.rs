//! The allocator. It has no locks, because only the holder of the interpreter lock may use it.
//!
//! Memory comes from the kernel in aligned chunks of 2 MB ([`mapping`]). A chunk is either cut into pages that each
//! serve one size class ([`pages`], up to 8 KB) or is a first-fit arena ([`arenas`], up to 256 KB). Anything larger
//! is a mapping of its own. No block has a header: the caller's size says which of the three it came from, and its
//! address leads to the bookkeeping. Every block is aligned to 16 bytes.

mod arenas;
mod list;
mod mapping;
mod pages;
mod valgrind;

use super::poll::{self, Request};
use super::{checks, clock};
use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{self, null_mut};
use core::sync::atomic::{AtomicI64, Ordering::Relaxed};

pub use mapping::refill_reserve;
pub use valgrind::plant_fault;

/// The largest size that [`allocate_small`] serves.
pub const SMALL_LIMIT: usize = 512;
const ALIGNMENT: usize = 16;

/// Allocates at most [`SMALL_LIMIT`] bytes. Returns null when memory has run out.
#[inline(always)]
pub fn allocate_small(size: usize) -> *mut u8 {
    debug_assert!(size <= SMALL_LIMIT);
    valgrind::allocating(size, || pages::allocate(size.div_ceil(ALIGNMENT)))
}

/// [`allocate_small`], if a block is ready.
#[inline(always)]
pub fn allocate_at_once(size: usize) -> Option<ptr::NonNull<u8>> {
    ptr::NonNull::new(valgrind::allocating(size, || pages::take_free_block(size.div_ceil(ALIGNMENT))))
}

/// Frees a block of at most [`SMALL_LIMIT`] bytes.
///
/// # Safety
/// The block must be live, and is not used again.
#[inline(always)]
pub unsafe fn free_small(block: *mut u8) {
    // SAFETY: all small blocks come from pages.
    unsafe { free(block, 0) }
}

/// Allocates any size. Returns null when memory has run out.
#[inline]
pub fn allocate(size: usize) -> *mut u8 {
    if size <= SMALL_LIMIT { allocate_small(size) } else { valgrind::allocating(size, || allocate_big(size)) }
}

#[inline(never)]
fn allocate_big(size: usize) -> *mut u8 {
    match size {
        ..=pages::LIMIT => pages::allocate(pages::class_of(size)),
        _ if size <= arenas::LIMIT => arenas::allocate(usable_size(size)),
        _ => mapping::allocate(usable_size(size)),
    }
}

/// Like [`allocate`], but the block is filled with zeros. The pages of a very large block stay untouched.
pub fn allocate_zeroed(size: usize) -> *mut u8 {
    if size >= mapping::CHUNK && !checks::ENABLED {
        return mapping::allocate_fresh(usable_size(size));
    }
    let block = allocate(size);
    if !block.is_null() {
        // SAFETY: the block has `size` bytes.
        unsafe { block.write_bytes(0, size) };
    }
    block
}

/// Frees a block.
///
/// # Safety
/// The block must be live and is not used again. `size` has the same [`usable_size`] as the size last asked for.
#[inline(always)]
pub unsafe fn free(block: *mut u8, size: usize) {
    // SAFETY: the size says where the block came from.
    valgrind::freeing(block, size, |block, size| unsafe {
        if size <= pages::LIMIT { pages::free(block) } else { free_big(block, size) }
    });
}

#[inline(never)]
unsafe fn free_big(block: *mut u8, size: usize) {
    let size = usable_size(size);
    // SAFETY: the size says where the block came from.
    unsafe { if size <= arenas::LIMIT { arenas::free(block, size) } else { mapping::free(block, size) } }
}

/// The size that a request is rounded up to. The steps are geometric, so growing a block bit by bit takes linear time.
#[inline]
pub fn usable_size(size: usize) -> usize {
    if size <= SMALL_LIMIT {
        return size.next_multiple_of(ALIGNMENT);
    }
    let steps_log = if size <= pages::LIMIT { 2 } else { 4 };
    let mask = (1 << ((size - 1).ilog2() - steps_log)) - 1;
    size.saturating_add(mask) & !mask
}

/// Resizes a block, which may move. Returns null, and leaves the block as it was, when memory has run out.
///
/// # Safety
/// As for [`free`].
pub unsafe fn reallocate(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    let (old_usable, new_usable) = (usable_size(old_size), usable_size(new_size));
    if !checks::ENABLED {
        if old_usable == new_usable {
            return block;
        }
        if old_usable.min(new_usable) > arenas::LIMIT {
            // SAFETY: a block of this size is a mapping.
            let resized = unsafe { mapping::resize(block, old_usable, new_usable) };
            if !resized.is_null() {
                return resized;
            }
        }
    }
    let moved = allocate(new_size);
    if !moved.is_null() {
        // SAFETY: both blocks are live and distinct, and hold the bytes copied.
        unsafe {
            ptr::copy_nonoverlapping(block, moved, old_size.min(new_size));
            free(block, old_size);
        }
    }
    moved
}

/// Gives idle memory back to the kernel, if there is much. Touching it again is slow, so this acts at most once a
/// second, and otherwise returns the nanoseconds until it would.
pub fn trim() -> Option<i64> {
    static NEXT: AtomicI64 = AtomicI64::new(0);
    if pages::idle_bytes() + mapping::idle_bytes() < 2 * mapping::CHUNK {
        return None;
    }
    let now = clock::monotonic();
    if let delay @ 1.. = NEXT.load(Relaxed) - now {
        return Some(delay);
    }
    NEXT.store(now + clock::SECOND, Relaxed);
    mapping::unmap_spares();
    pages::discard_empty();
    None
}

/// Runs an allocation whose caller cannot fail. If memory has run out it draws on the reserve, and `MemoryError`
/// follows at the next poll.
#[inline(always)]
pub fn with_reserve(attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let block = attempt();
    if block.is_null() { retry_with_reserve(&attempt) } else { block }
}

/// Makes the reserve available to the next allocations. `MemoryError` follows at the next poll.
#[cold]
pub fn draw_on_reserve() {
    mapping::release_reserve(mapping::Reserve::Infallible);
    poll::request(Request::OUT_OF_MEMORY);
}

#[cold]
fn retry_with_reserve(attempt: &dyn Fn() -> *mut u8) -> *mut u8 {
    mapping::release_reserve(mapping::Reserve::Infallible);
    let block = attempt();
    if block.is_null() {
        refill_reserve();
    } else {
        poll::request(Request::OUT_OF_MEMORY);
    }
    block
}

/// The allocator behind `Box` and `Vec`. A block that needs more than 16-byte alignment, as AVX2 state does, lies
/// inside a larger one, whose address precedes it.
pub struct Global;

/// It is here, and not in the binary's crate, so that its callers can inline it.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: Global = Global;

// SAFETY: blocks are distinct, and at least as large and as aligned as asked for.
unsafe impl GlobalAlloc for Global {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            return with_reserve(|| allocate(layout.size()));
        }
        let outer = with_reserve(|| allocate(layout.size() + layout.align()));
        if outer.is_null() {
            return outer;
        }
        // SAFETY: the offset is between 16 and the alignment, so the address and the block both fit.
        unsafe {
            let block = outer.add(layout.align() - outer.addr() % layout.align());
            *block.cast::<*mut u8>().sub(1) = outer;
            block
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            return with_reserve(|| allocate_zeroed(layout.size()));
        }
        // SAFETY: a block that is not null has that size.
        unsafe { core::ptr::NonNull::new(self.alloc(layout)).inspect(|block| block.write_bytes(0, layout.size())) }
            .map_or(null_mut(), |block| block.as_ptr())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes the layout that the block was allocated with.
        unsafe {
            match layout.align() {
                ..=ALIGNMENT => free(block, layout.size()),
                align => free(*block.cast::<*mut u8>().sub(1), layout.size() + align),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as for `dealloc`, and a failed attempt leaves the block alone.
        unsafe {
            if layout.align() <= ALIGNMENT {
                return with_reserve(|| reallocate(block, layout.size(), new_size));
            }
            let new = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !new.is_null() {
                new.copy_from_nonoverlapping(block, new_size.min(layout.size()));
                self.dealloc(block, layout);
            }
            new
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_contents_through_random_churn() {
        let mut state = 0x9e37_79b9_7f4a_7c15_u64;
        let mut random = |limit: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % limit
        };
        let mut slots = vec![(null_mut::<u8>(), 0usize); 4000];
        for _ in 0..100_000 {
            let index = random(slots.len());
            let bits = if random(40) == 0 { 21 } else { random(14) };
            let (size, fill) = (1 + random(1 << bits), index as u8);
            let (old, old_size) = slots[index];
            // SAFETY: each slot holds null or a live block with its size.
            unsafe {
                let intact = |block, size| core::slice::from_raw_parts(block, size).iter().all(|&byte| byte == fill);
                let block = if old.is_null() {
                    allocate(size)
                } else if random(2) == 0 {
                    assert!(intact(old, old_size));
                    free(old, old_size);
                    allocate(size)
                } else {
                    let moved = reallocate(old, old_size, size);
                    assert!(intact(moved, old_size.min(size)));
                    moved
                };
                assert!(block.addr().is_multiple_of(ALIGNMENT));
                block.write_bytes(fill, size);
                slots[index] = (block, size);
            }
        }
    }

    #[test]
    fn impossible_sizes_are_refused() {
        assert!(allocate(usize::MAX).is_null());
        assert!(allocate_zeroed(1 << 60).is_null());
    }
}
