//! Vector code behind safe functions. Scanning uses SSE2, which every x86-64 processor has. The rest uses AVX2 where
//! there is some, and otherwise leaves the work to the caller's plain loop.

pub mod base64;
pub mod checksums;
mod lanes;
pub mod units;

pub use lanes::{Lanes, count, first_word, pairs, position, positions};

cpufeatures::new!(wide, "avx2", "popcnt", "pclmulqdq");

/// Below this length, wider vectors do not pay for the call.
const LONG: usize = 256;

#[inline]
fn has_avx2() -> bool {
    wide::get()
}

/// Runs a loop over `len` items that the compiler vectorises, with the widest vectors that there are.
#[inline(always)]
pub fn widest<T>(len: usize, work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2")]
    fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the processor has been asked.
    if len >= LONG && has_avx2() { unsafe { with_avx2(work) } } else { work() }
}

#[inline]
pub fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    if haystack.len() < LONG { position(haystack, |lanes| lanes.is(byte)) } else { find_far(haystack, byte, false) }
}

#[inline]
pub fn rfind_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    if haystack.len() < LONG { memchr::memrchr(byte, haystack) } else { find_far(haystack, byte, true) }
}

fn find_far(haystack: &[u8], byte: u8, backwards: bool) -> Option<usize> {
    #[target_feature(enable = "avx2")]
    fn with_avx2(haystack: &[u8], byte: u8, backwards: bool) -> Option<usize> {
        // SAFETY: this function has the feature.
        let searcher = unsafe { memchr::arch::x86_64::avx2::memchr::One::new_unchecked(byte) };
        if backwards { searcher.rfind(haystack) } else { searcher.find(haystack) }
    }
    match backwards {
        // SAFETY: the processor has been asked.
        _ if has_avx2() => unsafe { with_avx2(haystack, byte, backwards) },
        true => memchr::memrchr(byte, haystack),
        false => memchr::memchr(byte, haystack),
    }
}

pub fn is_utf8(bytes: &[u8]) -> bool {
    match bytes.len() >= 32 && has_avx2() {
        // SAFETY: the processor has been asked.
        true => unsafe { simdutf8::basic::imp::x86::avx2::validate_utf8(bytes) }.is_ok(),
        false => str::from_utf8(bytes).is_ok(),
    }
}

/// Bytes as a vector of their size.
macro_rules! load {
    ($kind:ty, $bytes:expr) => {
        // SAFETY: both are plain data, and `transmute` checks their sizes.
        unsafe { core::mem::transmute::<[u8; size_of::<$kind>()], $kind>($bytes) }
    };
}

/// A vector as its bytes.
macro_rules! bytes_of {
    ($kind:ty, $vector:expr) => {{
        let vector = $vector;
        // SAFETY: as for `load`.
        unsafe { core::mem::transmute::<$kind, [u8; size_of::<$kind>()]>(vector) }
    }};
}

use {bytes_of, load};

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::{string::String, vec, vec::Vec};

    fn noise(len: usize) -> Vec<u8> {
        (0..len as u64).map(|n| ((n + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(9) % 251) as u8).collect()
    }

    #[test]
    fn scans_agree_with_plain_loops_at_every_length() {
        for bytes in (0..300).chain([5000]).map(noise) {
            let expected: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] <= 40).collect();
            let test = |lanes: Lanes| lanes.within(0, 40);
            assert_eq!(positions(&bytes, test).collect::<Vec<_>>(), expected);
            assert_eq!((position(&bytes, test), count(&bytes, test)), (expected.first().copied(), expected.len()));
            assert_eq!(find_byte(&bytes, 7), bytes.iter().position(|&byte| byte == 7));
        }
    }

    #[test]
    fn checksums_agree_with_zlib() {
        for bytes in (0..300).chain([70_000]).map(noise).chain([vec![0xff; 70_000]]) {
            assert_eq!(checksums::crc32(5, &bytes), zlib_rs::crc32::crc32(5, &bytes));
            assert_eq!(checksums::adler32(0xfff0_fff0, &bytes), zlib_rs::adler32::adler32(0xfff0_fff0, &bytes));
        }
    }

    #[test]
    fn base64_round_trips() {
        let (bytes, mut digits, mut copy) = (noise(200), [0; 400], [0; 400]);
        let done = base64::encode(&bytes, &mut digits);
        assert_eq!(base64::decode(&digits, &mut copy), done / 3 * 4);
        assert_eq!(copy[..done], bytes[..done]);
    }

    #[test]
    fn units_round_trip() {
        for len in 0..100 {
            let text: String =
                noise(len).iter().map(|&n| ['a', 'é', '東', '\u{7ff}', '\u{800}'][n as usize % 5]).collect();
            let (mut wide, mut copy) = ([[0; 2]; 200], [0; 400]);
            let (read, count) = units::from_utf8(text.as_bytes(), &mut wide);
            assert!(wide[..count].iter().map(|&unit| u16::from_le_bytes(unit)).eq(text[..read].encode_utf16()));
            let (used, size) = units::to_utf8(&wide[..count], &mut copy);
            assert_eq!(str::from_utf8(&copy[..size]).unwrap(), text.chars().take(used).collect::<String>());
        }
    }
}
