//! The 16-byte header of a .pyc file: the magic number, flags, and the source's time and size or its hash.

/// The first four bytes of every .pyc file of Python 3.12.
pub const MAGIC: [u8; 4] = [0xCB, 0x0D, b'\r', b'\n'];
pub const HEADER_SIZE: usize = 16;

/// The marshalled code that follows a valid header, or what is wrong with the header.
pub fn body(file: &[u8]) -> Result<&[u8], &'static str> {
    if !file.starts_with(&MAGIC) {
        return Err("Bad magic number in .pyc file");
    }
    file.get(HEADER_SIZE..).ok_or("EOF read where not expected")
}
