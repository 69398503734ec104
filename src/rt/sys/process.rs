//! System calls on processes, their credentials and their limits.

use super::{Result, syscall, system_calls};

system_calls! {
    fn exit_group(status: i32) -> ();
    fn getpid() -> i32;
    fn gettid() -> i32;
    fn tgkill(process: i32, thread: i32, signal: u32) -> ();
    fn getrandom(buffer: &mut [u8], flags: u32) -> usize = getrandom(buffer.as_mut_ptr(), buffer.len(), flags);
}
