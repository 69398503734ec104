//! Size classes. A page of 32 KB holds blocks of one size, which it carves with a bump pointer and recycles through a
//! free list. The headers of a chunk's pages sit together at its start, where they do not compete for one cache set.

use super::list::{self, Link, List};
use super::mapping::{self, CHUNK};
use super::{ALIGNMENT, SMALL_LIMIT, usable_size};
use core::ptr::null_mut;

/// The largest size that has a class.
pub const LIMIT: usize = 8192;
const PAGE: usize = 32 << 10;
const PAGES_PER_CHUNK: usize = CHUNK / PAGE;
const SMALL_CLASSES: usize = SMALL_LIMIT / ALIGNMENT;
const CLASSES: usize = class_of(LIMIT) + 1;
/// How much of a page is carved at a time, so that a rare class touches little memory.
const CARVE: usize = 4096;
/// Keeps the countdown of a page that is being allocated from above zero.
const CURRENT_BIAS: u32 = 1 << 30;

#[repr(C, align(64))]
struct Page {
    link: Link,
    free: *mut u8,
    /// How many more frees until the page needs attention. Adding `uncounted` gives its live blocks.
    countdown: u32,
    /// Zero for a page in a `PARTIAL` list, which needs attention once empty. Positive for one that filled up.
    uncounted: u32,
    uncarved: *mut u8,
    end: *mut u8,
    class: u32,
    /// In a chunk's first header only: how many of its pages are in use, and how many have ever been.
    pages_in_use: u32,
    pages_touched: u32,
}

/// Stands in for the current page of a class that has none.
static mut EXHAUSTED: Page = Page {
    link: Link::DETACHED,
    free: null_mut(),
    countdown: 0,
    uncounted: 0,
    uncarved: null_mut(),
    end: null_mut(),
    class: 0,
    pages_in_use: 0,
    pages_touched: 0,
};
static mut CURRENT: [*mut Page; CLASSES] = [&raw mut EXHAUSTED; CLASSES];
static mut PARTIAL: [List; CLASSES] = [null_mut(); CLASSES];
static mut EMPTY: List = null_mut();
/// Empty pages whose memory has gone back to the kernel.
static mut DISCARDED: List = null_mut();
/// At least the number of pages in `EMPTY`.
static mut EMPTY_COUNT: usize = 0;
/// The chunk that still has untouched pages, if any.
static mut NEWEST: *mut Page = null_mut();

/// The class of a size above `SMALL_LIMIT`: there are four to each doubling.
pub const fn class_of(size: usize) -> usize {
    let log = (size - 1).ilog2();
    SMALL_CLASSES + 4 * (log - SMALL_LIMIT.ilog2()) as usize + ((size - 1) >> (log - 2)) - 3
}

fn block_size(class: usize) -> usize {
    match class.checked_sub(SMALL_CLASSES + 1) {
        None => class.max(1) * ALIGNMENT,
        Some(step) => usable_size((SMALL_LIMIT / 4 * (5 + step % 4)) << (step / 4)),
    }
}

#[inline(always)]
pub fn allocate(class: usize) -> *mut u8 {
    let block = take_free_block(class);
    if block.is_null() { refill_and_allocate(class) } else { block }
}

/// A block from the current page's free list, or null.
#[inline(always)]
pub fn take_free_block(class: usize) -> *mut u8 {
    // SAFETY: the current page is live, and a free block starts with the address of the next.
    unsafe {
        let page = CURRENT[class];
        let block = (*page).free;
        if block.is_null() {
            return block;
        }
        (*page).free = *block.cast();
        (*page).countdown += 1;
        block
    }
}

#[inline(always)]
pub unsafe fn free(block: *mut u8) {
    // SAFETY: the caller passes a block of a page, so its chunk starts with the headers.
    unsafe {
        let page = chunk_of(block).add(block.addr() / PAGE % PAGES_PER_CHUNK);
        *block.cast() = (*page).free;
        (*page).free = block;
        (*page).countdown -= 1;
        if (*page).countdown == 0 {
            relist(page);
        }
    }
}

#[inline(always)]
fn chunk_of<T>(address: *mut T) -> *mut Page {
    address.map_addr(|address| address & !(CHUNK - 1)).cast()
}

#[cold]
#[inline(never)]
fn refill_and_allocate(class: usize) -> *mut u8 {
    // SAFETY: the lists hold only live pages, and the interpreter lock is held.
    unsafe {
        let mut page = CURRENT[class];
        if (*page).uncarved == (*page).end {
            let next = next_page(class);
            if next.is_null() {
                return null_mut();
            }
            if page != &raw mut EXHAUSTED {
                // A full page comes back once an eighth of it is free, so it is not relisted for every block.
                let live = (*page).countdown - CURRENT_BIAS;
                (*page).countdown = live / 8 + 1;
                (*page).uncounted = live - (*page).countdown;
            }
            page = next;
            (*page).countdown += CURRENT_BIAS;
            CURRENT[class] = page;
        }
        if (*page).free.is_null() {
            carve(&mut *page);
        }
    }
    allocate(class)
}

unsafe fn carve(page: &mut Page) {
    let size = block_size(page.class as usize);
    // SAFETY: the blocks between `uncarved` and `end` are unused, and there is at least one.
    unsafe {
        let stop = page.uncarved.wrapping_add(CARVE).min(page.end);
        let mut block = page.uncarved;
        page.free = block;
        while block.add(size) < stop {
            *block.cast() = block.add(size);
            block = block.add(size);
        }
        *block.cast() = null_mut::<u8>();
        page.uncarved = block.add(size);
    }
}

/// Finds a page with room for a class, and takes it out of its list.
unsafe fn next_page(class: usize) -> *mut Page {
    // SAFETY: the lists hold only live pages, and a header's index gives the place of its page.
    unsafe {
        let partial = PARTIAL[class].cast::<Page>();
        if !partial.is_null() {
            list::remove(partial);
            return partial;
        }
        let page = empty_page();
        if page.is_null() {
            return page;
        }
        let chunk = chunk_of(page);
        let index = page.offset_from_unsigned(chunk);
        let start = (index * PAGE).max(PAGES_PER_CHUNK * size_of::<Page>());
        let room = (index + 1) * PAGE - start;
        (*chunk).pages_in_use += 1;
        let page = &mut *page;
        (page.free, page.countdown, page.uncounted, page.class) = (null_mut(), 0, 0, class as u32);
        page.uncarved = chunk.cast::<u8>().add(start);
        page.end = page.uncarved.add(room - room % block_size(class));
        page
    }
}

unsafe fn empty_page() -> *mut Page {
    // SAFETY: the list holds only live pages, and `NEWEST` is null or has an untouched page.
    unsafe {
        let page = if EMPTY.is_null() { DISCARDED } else { EMPTY }.cast::<Page>();
        if !page.is_null() {
            EMPTY_COUNT = EMPTY_COUNT.saturating_sub(1);
            list::remove(page);
            return page;
        }
        if NEWEST.is_null() {
            NEWEST = mapping::take_chunk(false).cast();
            if NEWEST.is_null() {
                return null_mut();
            }
            ((*NEWEST).pages_in_use, (*NEWEST).pages_touched) = (0, 0);
        }
        let page = NEWEST.add((*NEWEST).pages_touched as usize);
        (*NEWEST).pages_touched += 1;
        if (*NEWEST).pages_touched as usize == PAGES_PER_CHUNK {
            NEWEST = null_mut();
        }
        page
    }
}

/// Moves a page whose countdown has ended from full to partial, or from partial to empty.
#[cold]
#[inline(never)]
unsafe fn relist(page: *mut Page) {
    // SAFETY: a full page is in no list, and a partial one is in its class's. A full page has at least three
    // blocks, so some of them were uncounted.
    unsafe {
        if (*page).uncounted > 0 {
            (*page).countdown = core::mem::take(&mut (*page).uncounted);
            return list::push(&raw mut PARTIAL[(*page).class as usize], page);
        }
        list::remove(page);
        list::push(&raw mut EMPTY, page);
        EMPTY_COUNT += 1;
        let chunk = chunk_of(page);
        (*chunk).pages_in_use -= 1;
        if (*chunk).pages_in_use == 0 && chunk != NEWEST {
            (0..PAGES_PER_CHUNK).for_each(|index| list::remove(chunk.add(index)));
            mapping::give_back_chunk(chunk.cast());
        }
    }
}

pub fn idle_bytes() -> usize {
    // SAFETY: the interpreter lock is held.
    unsafe { EMPTY_COUNT * PAGE }
}

pub fn discard_empty() {
    // SAFETY: nothing uses the bytes of an empty page, apart from the headers at the start of a chunk.
    unsafe {
        while !EMPTY.is_null() {
            let page = EMPTY.cast::<Page>();
            list::remove(page);
            list::push(&raw mut DISCARDED, page);
            let index = page.offset_from_unsigned(chunk_of(page));
            if index > 0 {
                // Or the kernel would fill the holes again, to make a huge page.
                crate::rt::memory::use_small_pages(chunk_of(page).cast(), CHUNK);
                crate::rt::memory::discard(chunk_of(page).byte_add(index * PAGE).cast(), PAGE);
            }
        }
        EMPTY_COUNT = 0;
    }
}

#[test]
fn classes_match_usable_sizes() {
    for size in SMALL_LIMIT + 1..=LIMIT {
        assert_eq!(block_size(class_of(size)), usable_size(size));
    }
}
