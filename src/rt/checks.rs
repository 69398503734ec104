//! What the `checking` feature adds, besides heap integers and reports to valgrind. Without it this compiles to nothing.
//!
//! It counts live blocks. `APYTHON_CHECK=collect` asks for a collection with every new container, and
//! `APYTHON_CHECK=fail:N` fails the Nth allocation of the program.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

pub const ENABLED: bool = cfg!(feature = "checking");

static COLLECTS_EAGERLY: AtomicBool = AtomicBool::new(false);
/// Counts down to the allocation that fails. Zero means that none will.
static UNTIL_FAILURE: AtomicUsize = AtomicUsize::new(0);
static LIVE_BLOCKS: AtomicUsize = AtomicUsize::new(0);

/// With `APYTHON_PLANT_FAULT=panic`, `gc.collect()` panics, to show what a crash looks like.
pub fn plant_panic() {
    assert!(!ENABLED || super::env::var("APYTHON_PLANT_FAULT") != Some(b"panic"), "a planted fault");
}

/// Starts the check that the environment names. Call it when start-up is over.
pub fn begin() {
    if ENABLED && let Some(check) = super::env::var("APYTHON_CHECK") {
        COLLECTS_EAGERLY.store(check == b"collect", Relaxed);
        let count = check.strip_prefix(b"fail:").and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        UNTIL_FAILURE.store(count.unwrap_or(0), Relaxed);
    }
}

#[inline(always)]
pub fn collects_eagerly() -> bool {
    ENABLED && COLLECTS_EAGERLY.load(Relaxed)
}

pub(super) fn allocation_fails() -> bool {
    UNTIL_FAILURE.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)) == Ok(1)
}

pub(super) fn count_blocks(change: isize) {
    LIVE_BLOCKS.store(live_blocks().wrapping_add_signed(change), Relaxed);
}

/// Zero unless this is a checking build.
pub fn live_blocks() -> usize {
    LIVE_BLOCKS.load(Relaxed)
}
