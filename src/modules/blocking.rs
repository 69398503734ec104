//! Waiting: letting other threads run meanwhile, handling signals that interrupt, and timeouts.

use crate::object::prelude::*;
use crate::rt::clock::{self, SECOND};
use crate::rt::sys::{self, Errno};
use crate::rt::thread::{self, Lock};

impl Vm {
    /// Runs `wait` while other threads run. It may neither allocate nor touch an object.
    #[inline]
    pub fn blocking<T>(&self, wait: impl FnOnce() -> T) -> T {
        let result = thread::unlocked(wait);
        self.make_current();
        result
    }

    /// Makes a blocking system call, again after each signal whose handler raises nothing.
    #[inline]
    pub fn uninterrupted<T>(&self, mut call: impl FnMut() -> sys::Result<T>) -> PyResult<sys::Result<T>> {
        loop {
            match self.blocking(&mut call) {
                Err(Errno::EINTR) => self.check_signals()?,
                result => return Ok(result),
            }
        }
    }

    /// `uninterrupted`, raising `OSError`.
    #[inline]
    pub fn system_call<T>(&self, call: impl FnMut() -> sys::Result<T>) -> PyResult<T> {
        self.checked(self.uninterrupted(call)?)
    }

    /// Raises `OSError` for a system call that has failed.
    #[inline]
    pub fn checked<T>(&self, result: sys::Result<T>) -> PyResult<T> {
        result.map_err(|errno| self.os_error(errno))
    }

    /// Hands the interpreter lock to a waiting thread, and takes it back.
    pub fn yield_to_other_threads(&self) {
        if thread::others_are_waiting() {
            self.blocking(|| ());
        }
    }

    /// Takes a lock, unless the monotonic clock passes `deadline` first.
    #[inline]
    pub fn acquire(&self, lock: &Lock, deadline: Option<i64>) -> PyResult<bool> {
        if lock.try_acquire() { Ok(true) } else { self.wait_for(lock, deadline) }
    }

    #[inline(never)]
    fn wait_for(&self, lock: &Lock, deadline: Option<i64>) -> PyResult<bool> {
        loop {
            let result = lock.wait(deadline);
            self.make_current();
            match result {
                Err(Errno::EINTR) => self.check_signals()?,
                result => return Ok(result.is_ok()),
            }
        }
    }
}

/// A length of time that a program gives in seconds, as nanoseconds, rounded away from zero.
#[derive(Clone, Copy)]
pub struct Duration(pub i64);

impl Duration {
    /// The value counts units of `unit` nanoseconds.
    pub fn of(vm: &Vm, value: &Value, unit: i64) -> PyResult<Duration> {
        let nanoseconds = match value.as_float().map(|count| count * unit as f64) {
            Some(count) if count.is_nan() => return raise!(vm, ValueError, "Invalid value NaN (not a number)"),
            Some(count) => (count.abs() < i64::MAX as f64)
                .then(|| count as i64 + if (count as i64) as f64 == count { 0 } else { count.signum() as i64 }),
            None => vm.index(value)?.as_i64().and_then(|count| count.checked_mul(unit)),
        };
        nanoseconds
            .map(Duration)
            .ok_or_else(|| error!(vm, OverflowError, "timestamp too large to convert to C _PyTime_t"))
    }

    /// What the monotonic clock will show when it has passed.
    pub fn deadline(self) -> i64 {
        clock::monotonic().saturating_add(self.0)
    }
}

impl FromValue<'_> for Duration {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Duration> {
        Duration::of(vm, value, SECOND)
    }
}

/// The timeout that `poll` takes for a deadline.
pub fn milliseconds_until(deadline: Option<i64>) -> i32 {
    deadline.map_or(-1, |deadline| {
        (deadline.saturating_sub(clock::monotonic()).max(0) as u64).div_ceil(1_000_000).min(i32::MAX as u64) as i32
    })
}
