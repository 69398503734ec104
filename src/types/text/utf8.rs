//! Stepping through the bytes of a `str`: UTF-8 that may hold lone surrogates.

#[inline(always)]
pub fn is_continuation(byte: u8) -> bool {
    (byte as i8) < -0x40
}

/// The code point that starts at an offset, and the offset of the next.
#[inline(always)]
pub fn decode(text: &[u8], at: usize) -> (u32, usize) {
    let first = u32::from(text[at]);
    let tail = |index: usize| u32::from(text[at + index] & 0x3f);
    match first {
        ..0x80 => (first, at + 1),
        0x80..0xe0 => ((first & 0x1f) << 6 | tail(1), at + 2),
        0xe0..0xf0 => ((first & 0x0f) << 12 | tail(1) << 6 | tail(2), at + 3),
        _ => ((first & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), at + 4),
    }
}

/// Where the code point that ends at an offset starts.
#[inline(always)]
pub fn previous(text: &[u8], mut end: usize) -> usize {
    end -= 1;
    while is_continuation(text[end]) {
        end -= 1;
    }
    end
}
