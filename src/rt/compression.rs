//! Safe streams over the C-style interfaces of the deflate and bzip2 crates.

use alloc::{boxed::Box, vec::Vec};
use core::ffi::CStr;
use libbz2_rs_sys as bz;
use libz_rs_sys as z;

/// Gives `step` the input and at most `limit` bytes of the output's spare room. It returns its status and how
/// much of each is left.
///
/// # Safety
/// `step` initialises as much of the room as it says that it used.
unsafe fn pump(
    input: &mut &[u8],
    output: &mut Vec<u8>,
    limit: usize,
    step: impl FnOnce((*const u8, u32), (*mut u8, u32)) -> (i32, u32, u32),
) -> i32 {
    let narrow = |len: usize| len.min(u32::MAX as usize) as u32;
    let spare = output.spare_capacity_mut();
    let (offered, room) = (narrow(input.len()), narrow(spare.len().min(limit)));
    let (status, unread, unused) = step((input.as_ptr(), offered), (spare.as_mut_ptr().cast(), room));
    *input = &input[(offered - unread) as usize..];
    // SAFETY: the caller's promise.
    unsafe { output.set_len(output.len() + (room - unused) as usize) };
    status
}

/// A deflate or inflate stream. Statuses are zlib's.
pub struct Flate {
    stream: Box<z::z_stream>,
    is_deflating: bool,
}

const STREAM_SIZE: i32 = size_of::<z::z_stream>() as i32;

impl Flate {
    fn start(is_deflating: bool, init: impl FnOnce(*mut z::z_stream) -> i32) -> Result<Flate, i32> {
        let mut stream = Box::<z::z_stream>::default();
        match init(&raw mut *stream) {
            z::Z_OK => Ok(Flate { stream, is_deflating }),
            status => Err(status),
        }
    }

    pub fn deflater(level: i32, method: i32, window_bits: i32, memory: i32, strategy: i32) -> Result<Flate, i32> {
        // SAFETY: the stream is new.
        Flate::start(true, |new| unsafe {
            z::deflateInit2_(new, level, method, window_bits, memory, strategy, z::zlibVersion(), STREAM_SIZE)
        })
    }

    pub fn inflater(window_bits: i32) -> Result<Flate, i32> {
        // SAFETY: the stream is new.
        Flate::start(false, |new| unsafe { z::inflateInit2_(new, window_bits, z::zlibVersion(), STREAM_SIZE) })
    }

    /// An inflater, ready for another stream.
    pub fn restarted(mut self, window_bits: i32) -> Result<Flate, i32> {
        assert!(!self.is_deflating);
        // SAFETY: the stream was started in this direction.
        match unsafe { z::inflateReset2(&raw mut *self.stream, window_bits) } {
            z::Z_OK => Ok(self),
            status => Err(status),
        }
    }

    /// Says whether an inflater is to verify the stream's checksum.
    pub fn set_checking(&mut self, checks: bool) {
        assert!(!self.is_deflating);
        // SAFETY: the stream was started in this direction.
        unsafe { z::inflateValidate(&raw mut *self.stream, checks.into()) };
    }

    pub fn duplicate(&mut self) -> Result<Flate, i32> {
        // zlib refuses to copy a stream that has never had room for output.
        self.stream.next_out = core::ptr::dangling_mut();
        let (old, is_deflating) = (&raw mut *self.stream, self.is_deflating);
        // SAFETY: one stream is new, and the other was started in this direction.
        Flate::start(is_deflating, |new| unsafe {
            if is_deflating { z::deflateCopy(new, old) } else { z::inflateCopy(new, old) }
        })
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> i32 {
        let set = if self.is_deflating { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream was started in this direction, and the dictionary is at least this long.
        unsafe { set(&raw mut *self.stream, dictionary.as_ptr(), dictionary.len() as u32) }
    }

    /// Consumes some input, and adds at most `limit` bytes within the output's capacity.
    pub fn run(&mut self, input: &mut &[u8], output: &mut Vec<u8>, limit: usize, flush: i32) -> i32 {
        let (stream, run) = (&mut *self.stream, if self.is_deflating { z::deflate } else { z::inflate });
        // SAFETY: the stream was started in this direction, and writes all the output that it counts.
        unsafe {
            pump(input, output, limit, |from, to| {
                ((stream.next_in, stream.avail_in), (stream.next_out, stream.avail_out)) = (from, to);
                (run(stream, flush), stream.avail_in, stream.avail_out)
            })
        }
    }

    /// What was wrong with the data.
    pub fn message(&self) -> Option<&'static str> {
        // SAFETY: messages are static C strings.
        unsafe { self.stream.msg.as_ref().and_then(|text| CStr::from_ptr(text).to_str().ok()) }
    }

    pub fn version() -> &'static str {
        // SAFETY: it is a static C string.
        unsafe { CStr::from_ptr(z::zlibVersion()) }.to_str().unwrap_or_default()
    }
}

impl Drop for Flate {
    fn drop(&mut self) {
        // SAFETY: the stream was started in this direction.
        unsafe { (if self.is_deflating { z::deflateEnd } else { z::inflateEnd })(&raw mut *self.stream) };
    }
}

/// A bzip2 stream. Statuses are libbzip2's.
pub struct Bzip {
    stream: Box<bz::bz_stream>,
    is_compressing: bool,
}

impl Bzip {
    /// A compressor with this block size, or without one a decompressor. `None` if memory has run out.
    pub fn new(level: Option<i32>) -> Option<Bzip> {
        let mut stream = Box::new(bz::bz_stream::zeroed());
        // SAFETY: the stream is new, and its box keeps it in place.
        let status = unsafe {
            match level {
                Some(level) => bz::BZ2_bzCompressInit(&raw mut *stream, level, 0, 0),
                None => bz::BZ2_bzDecompressInit(&raw mut *stream, 0, 0),
            }
        };
        (status == bz::BZ_OK).then(|| Bzip { stream, is_compressing: level.is_some() })
    }

    /// Consumes some input, and adds at most `limit` bytes within the output's capacity.
    pub fn run(&mut self, input: &mut &[u8], output: &mut Vec<u8>, limit: usize, action: i32) -> i32 {
        let (stream, is_compressing) = (&mut *self.stream, self.is_compressing);
        // SAFETY: the stream was started in this direction, and writes all the output that it counts.
        unsafe {
            pump(input, output, limit, |from, to| {
                (stream.next_in, stream.avail_in, stream.next_out, stream.avail_out) =
                    (from.0.cast(), from.1, to.0.cast(), to.1);
                let status =
                    if is_compressing { bz::BZ2_bzCompress(stream, action) } else { bz::BZ2_bzDecompress(stream) };
                (status, stream.avail_in, stream.avail_out)
            })
        }
    }
}

impl Drop for Bzip {
    fn drop(&mut self) {
        // SAFETY: the stream was started in this direction.
        unsafe {
            (if self.is_compressing { bz::BZ2_bzCompressEnd } else { bz::BZ2_bzDecompressEnd })(&raw mut *self.stream)
        };
    }
}
