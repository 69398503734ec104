//! System calls on files and descriptors.

use super::{Fd, Result, syscall, system_calls};
use alloc::vec::Vec;
use core::ffi::CStr;
use linux_raw_sys::general::pollfd;

system_calls! {
    fn openat(directory: Fd, path: &CStr, flags: u32, mode: u32) -> Fd;
    fn close(fd: Fd) -> ();
    fn read(fd: Fd, buffer: &mut [u8]) -> usize = read(fd, buffer.as_mut_ptr(), buffer.len());
    fn write(fd: Fd, bytes: &[u8]) -> usize = write(fd, bytes, bytes.len());
    fn poll(fds: &mut [pollfd], milliseconds: i32) -> usize = poll(fds.as_mut_ptr(), fds.len(), milliseconds);
}

/// Reads at most `limit` bytes into a vector's spare capacity.
pub fn read_appending(fd: Fd, bytes: &mut Vec<u8>, limit: usize) -> Result<usize> {
    let room = bytes.spare_capacity_mut();
    // SAFETY: the kernel initialises as many bytes of the spare capacity as it reports.
    unsafe {
        let count = syscall!(read, fd, room.as_mut_ptr(), room.len().min(limit))?;
        bytes.set_len(bytes.len() + count);
        Ok(count)
    }
}
