//! The command line.

/// Runs the command line, and returns the exit status.
pub fn main() -> i32 {
    let version = concat!("apython ", env!("CARGO_PKG_VERSION"), "\n");
    crate::rt::io::write_all(crate::rt::io::STDOUT, version.as_bytes()).is_err().into()
}
