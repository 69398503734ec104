//! Writing straight into the spare capacity of a vector of bytes.

use alloc::vec::Vec;

pub trait Room {
    /// Lends the spare capacity to `write`, which only writes it, and says how much from the start it has filled.
    fn write_spare(&mut self, write: impl FnOnce(&mut [u8]) -> usize);
}

impl Room for Vec<u8> {
    #[inline(always)]
    fn write_spare(&mut self, write: impl FnOnce(&mut [u8]) -> usize) {
        let (len, spare) = (self.len(), self.capacity() - self.len());
        // SAFETY: the bytes are allocated, any content is a valid byte, and the length stays within the capacity.
        unsafe {
            let written = write(core::slice::from_raw_parts_mut(self.as_mut_ptr().add(len), spare));
            self.set_len(len + written.min(spare));
        }
    }
}
