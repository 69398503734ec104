//! Random bytes from the kernel.

use super::sys::{self, Errno};

/// Fills `buffer` with bytes that are fit for keys.
pub fn fill(mut buffer: &mut [u8]) {
    while !buffer.is_empty() {
        match sys::getrandom(buffer, 0) {
            Ok(count) => buffer = &mut buffer[count..],
            Err(Errno::EINTR) => {}
            Err(error) => super::fatal::abort(format_args!("apython: no random numbers: {error}")),
        }
    }
}
