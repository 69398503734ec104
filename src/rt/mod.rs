//! The runtime: what a C library would provide, on raw system calls.

pub mod alloc;
pub mod checks;
pub mod clock;
pub mod compression;
pub mod embedded;
pub mod env;
pub mod errno;
pub mod fatal;
pub mod gmp;
pub mod io;
pub mod mapping;
mod memory;
pub mod poll;
pub mod random;
pub mod ring;
pub mod room;
pub mod signal;
pub mod simd;
pub mod stack;
pub mod start;
#[cfg(test)]
mod string_tests;
pub mod sys;
pub mod thread;

/// Ends the process at once, with all its threads.
pub fn exit(status: i32) -> ! {
    loop {
        _ = sys::exit_group(status);
    }
}
