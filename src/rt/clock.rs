//! Clocks, in nanoseconds. The common ones are read through the vDSO.

use linux_raw_sys::general::{timespec, timeval};
use rustix::time::{ClockId, clock_gettime};

pub const SECOND: i64 = 1_000_000_000;

#[inline]
fn read(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * SECOND + time.tv_nsec
}

pub fn monotonic() -> i64 {
    read(ClockId::Monotonic)
}

pub fn realtime() -> i64 {
    read(ClockId::Realtime)
}

pub fn timespec(nanoseconds: i64) -> timespec {
    timespec { tv_sec: nanoseconds.div_euclid(SECOND), tv_nsec: nanoseconds.rem_euclid(SECOND) }
}

/// Rounds up to whole microseconds.
pub fn timeval(nanoseconds: i64) -> timeval {
    let time = timespec(nanoseconds.saturating_add(999));
    timeval { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 }
}

pub fn seconds(whole: i64, microseconds: i64) -> f64 {
    whole as f64 + microseconds as f64 / 1e6
}
