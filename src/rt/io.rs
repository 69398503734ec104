//! Plain input and output for the interpreter's own use. It survives interruptions and short transfers.

use super::sys::{self, Errno, Fd, Result};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::fmt;
use linux_raw_sys::general::{AT_FDCWD, O_CLOEXEC, O_RDONLY, POLLIN, POLLOUT, pollfd};

pub const STDIN: Fd = 0;
pub const STDOUT: Fd = 1;
pub const STDERR: Fd = 2;

/// Repeats a transfer until it is neither interrupted nor refused by a non-blocking descriptor.
fn patiently(fd: Fd, events: u32, mut transfer: impl FnMut() -> Result<usize>) -> Result<usize> {
    loop {
        match transfer() {
            Err(Errno::EINTR) => {}
            Err(Errno::EAGAIN) => _ = sys::poll(&mut [pollfd { fd, events: events as i16, revents: 0 }], -1),
            result => return result,
        }
    }
}

pub fn write_all(fd: Fd, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[patiently(fd, POLLOUT, || sys::write(fd, bytes))?..];
    }
    Ok(())
}

pub fn read_to_end(fd: Fd) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        if bytes.len() == bytes.capacity() {
            bytes.try_reserve(8192).map_err(|_| Errno::ENOMEM)?;
        }
        if patiently(fd, POLLIN, || sys::read_appending(fd, &mut bytes, usize::MAX))? == 0 {
            return Ok(bytes);
        }
    }
}

pub fn read_file(path: &[u8]) -> Result<Vec<u8>> {
    let path = CString::new(path).map_err(|_| Errno::EINVAL)?;
    let fd = sys::openat(AT_FDCWD, &path, O_RDONLY | O_CLOEXEC, 0)?;
    let bytes = read_to_end(fd);
    _ = sys::close(fd);
    bytes
}

/// Buffered output that never allocates, and is flushed when dropped.
pub struct Writer {
    fd: Fd,
    used: usize,
    buffer: [u8; 1024],
}

impl Writer {
    pub fn new(fd: Fd) -> Writer {
        Writer { fd, used: 0, buffer: [0; 1024] }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() > self.buffer.len() - self.used {
            self.flush()?;
        }
        let Some(room) = self.buffer.get_mut(self.used..self.used + bytes.len()) else {
            return write_all(self.fd, bytes);
        };
        room.copy_from_slice(bytes);
        self.used += bytes.len();
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        write_all(self.fd, &self.buffer[..core::mem::take(&mut self.used)])
    }
}

impl fmt::Write for Writer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        _ = self.flush();
    }
}
