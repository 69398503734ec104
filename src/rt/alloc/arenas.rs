//! The middle sizes: first-fit arenas of one chunk each, so that no list of holes is long.
//!
//! Arenas are binned by an upper bound on their largest hole. A failed search lowers the bound, and a free raises it,
//! so an arena is searched in vain only a few times for each block freed.

use super::ALIGNMENT;
use super::list::{self, Link, List};
use super::mapping::{self, CHUNK};
use core::alloc::Layout;
use core::ptr::{NonNull, null_mut};
use linked_list_allocator::Heap;

/// The largest size that arenas serve.
pub const LIMIT: usize = 256 << 10;

#[repr(C, align(16))]
struct Arena {
    link: Link,
    heap: Heap,
    largest_hole: usize,
}

const BIN_COUNT: usize = CHUNK.ilog2() as usize;
static mut BINS: [List; BIN_COUNT] = [null_mut(); BIN_COUNT];

fn bin_of(size: usize) -> usize {
    (size | 1).ilog2() as usize
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, ALIGNMENT).expect("arena blocks are small")
}

unsafe fn file(arena: *mut Arena, largest_hole: usize) {
    // SAFETY: the caller passes a live arena that is in no list.
    unsafe {
        (*arena).largest_hole = largest_hole;
        list::push(&raw mut BINS[bin_of(largest_hole)], arena);
    }
}

pub fn allocate(size: usize) -> *mut u8 {
    // SAFETY: the bins hold only live arenas, and a new chunk is ours to lay out.
    unsafe {
        let mut bin = bin_of(size);
        while bin < BIN_COUNT {
            let arena = BINS[bin].cast::<Arena>();
            if arena.is_null() || (*arena).largest_hole < size {
                bin += 1;
            } else if let Ok(block) = (*arena).heap.allocate_first_fit(layout(size)) {
                return block.as_ptr();
            } else {
                list::remove(arena);
                file(arena, (*arena).heap.free().min(size - 1));
            }
        }
        let arena = mapping::take_chunk(true).cast::<Arena>();
        if arena.is_null() {
            return null_mut();
        }
        (&raw mut (*arena).heap).write(Heap::new(arena.add(1).cast(), CHUNK - size_of::<Arena>()));
        file(arena, (*arena).heap.free());
    }
    allocate(size)
}

pub unsafe fn free(block: *mut u8, size: usize) {
    let arena = block.map_addr(|address| address & !(CHUNK - 1)).cast::<Arena>();
    // SAFETY: the caller passes a block of this size, and its chunk starts with its arena.
    unsafe {
        (*arena).heap.deallocate(NonNull::new_unchecked(block), layout(size));
        list::remove(arena);
        match (*arena).heap.used() {
            0 => mapping::give_back_chunk(arena.cast()),
            _ => file(arena, (*arena).heap.free()),
        }
    }
}
