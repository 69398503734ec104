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

/// Where the code point after the one at an offset starts.
#[inline(always)]
pub fn next(text: &[u8], at: usize) -> usize {
    at + 1 + usize::from(text[at] >= 0xc0) + usize::from(text[at] >= 0xe0) + usize::from(text[at] >= 0xf0)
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

/// The bytes of a code point, surrogate or not, and how many of them count.
#[inline(always)]
pub fn encode(code: u32) -> ([u8; 4], usize) {
    let tail = |index: u32| code >> (6 * index) & 0x3f;
    let (word, width) = match code {
        ..0x80 => (code, 1),
        0x80..0x800 => (0x80c0 | code >> 6 | tail(0) << 8, 2),
        0x800..0x1_0000 => (0x80_80e0 | code >> 12 | tail(1) << 8 | tail(0) << 16, 3),
        _ => (0x8080_80f0 | code >> 18 | tail(2) << 8 | tail(1) << 16 | tail(0) << 24, 4),
    };
    (word.to_le_bytes(), width)
}
