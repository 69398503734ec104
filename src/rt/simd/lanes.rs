//! Finding and counting bytes, sixteen at a time. Nothing reads past the end of a slice.

use super::load;
use core::arch::x86_64::*;
use core::ops::{BitAnd, BitOr, Not};

/// Sixteen bytes, or the answers of a test on each.
#[derive(Clone, Copy)]
pub struct Lanes(pub(super) __m128i);

/// Runs intrinsics that need only SSE2.
macro_rules! sse2 {
    ($work:expr) => {
        // SAFETY: SSE2 is part of x86-64.
        unsafe { $work }
    };
}

/// The first eight bytes as a little-endian word, with zeros for any that are missing.
#[inline(always)]
pub fn first_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let Some(&word) = bytes.first_chunk() {
        return u64::from_le_bytes(word);
    }
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&low), Some(&high)) => {
            u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
        }
        _ if len == 0 => 0,
        _ => {
            u64::from(bytes[0])
                | u64::from(bytes[len / 2]) << (8 * (len / 2))
                | u64::from(bytes[len - 1]) << (8 * (len - 1))
        }
    }
}

impl Lanes {
    /// The first sixteen bytes, with zeros for any that are missing.
    #[inline(always)]
    pub(super) fn of(bytes: &[u8]) -> Lanes {
        if let Some(&block) = bytes.first_chunk() {
            return Lanes(load!(__m128i, block));
        }
        let high = match bytes.last_chunk() {
            Some(&last) => u64::from_le_bytes(last) >> 8 >> (8 * (15 - bytes.len())),
            None => 0,
        };
        Lanes(sse2!(_mm_set_epi64x(high as i64, first_word(bytes) as i64)))
    }

    #[inline(always)]
    pub fn is(self, byte: u8) -> Lanes {
        Lanes(sse2!(_mm_cmpeq_epi8(self.0, _mm_set1_epi8(byte as i8))))
    }

    /// The range includes both ends, and is not every byte.
    #[inline(always)]
    pub fn within(self, low: u8, high: u8) -> Lanes {
        // Moves the range to the bottom of the signed bytes.
        let moved = sse2!(_mm_add_epi8(self.0, _mm_set1_epi8(0x80u8.wrapping_sub(low) as i8)));
        Lanes(sse2!(_mm_cmplt_epi8(moved, _mm_set1_epi8((high - low).wrapping_add(0x81) as i8))))
    }

    #[inline(always)]
    pub(super) fn mask(self) -> u64 {
        sse2!(_mm_movemask_epi8(self.0)) as u16 as u64
    }
}

impl BitOr for Lanes {
    type Output = Lanes;

    #[inline(always)]
    fn bitor(self, other: Lanes) -> Lanes {
        Lanes(sse2!(_mm_or_si128(self.0, other.0)))
    }
}

impl BitAnd for Lanes {
    type Output = Lanes;

    #[inline(always)]
    fn bitand(self, other: Lanes) -> Lanes {
        Lanes(sse2!(_mm_and_si128(self.0, other.0)))
    }
}

impl Not for Lanes {
    type Output = Lanes;

    #[inline(always)]
    fn not(self) -> Lanes {
        self.is(0)
    }
}

/// A mask of the lanes that this many bytes fill.
#[inline(always)]
pub(super) fn filled(len: usize) -> u64 {
    (1 << len.min(16)) - 1
}

/// The offsets at which the bytes of two slices of one length pass a test.
struct Positions<'a, Test> {
    slices: [&'a [u8]; 2],
    test: Test,
    /// The offsets that are found and not yet given, counted from `base`.
    mask: u64,
    base: usize,
    scanned: usize,
}

impl<Test: Fn(Lanes, Lanes) -> Lanes> Iterator for Positions<'_, Test> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.mask == 0 {
            let a = self.slices[0].get(self.scanned..).filter(|rest| !rest.is_empty())?;
            let b = &self.slices[1][self.scanned..][..a.len()];
            self.base = self.scanned;
            if a.len() >= 64 {
                for at in [0, 16, 32, 48] {
                    self.mask |= (self.test)(Lanes::of(&a[at..at + 16]), Lanes::of(&b[at..at + 16])).mask() << at;
                }
                self.scanned += 64;
            } else {
                self.mask = (self.test)(Lanes::of(a), Lanes::of(b)).mask() & filled(a.len());
                self.scanned += 16;
            }
        }
        let offset = self.base + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(offset)
    }
}

/// The offsets of the bytes that pass a test.
#[inline(always)]
pub fn positions(bytes: &[u8], test: impl Fn(Lanes) -> Lanes) -> impl Iterator<Item = usize> {
    Positions { slices: [bytes; 2], test: move |lanes, _| test(lanes), mask: 0, base: 0, scanned: 0 }
}

/// The offsets that have the byte `first`, and `gap` further on the byte `last`.
#[inline(always)]
pub fn pairs(bytes: &[u8], first: u8, gap: usize, last: u8) -> impl Iterator<Item = usize> {
    let later = bytes.get(gap..).unwrap_or_default();
    let test = move |a: Lanes, b: Lanes| a.is(first) & b.is(last);
    Positions { slices: [&bytes[..later.len()], later], test, mask: 0, base: 0, scanned: 0 }
}

/// The offset of the first byte that passes a test, which is likely to be near.
#[inline(always)]
pub fn position(bytes: &[u8], test: impl Fn(Lanes) -> Lanes) -> Option<usize> {
    let mut rest = bytes;
    loop {
        let found = test(Lanes::of(rest)).mask();
        if found != 0 {
            return Some(bytes.len() - rest.len() + found.trailing_zeros() as usize).filter(|&at| at < bytes.len());
        }
        rest = rest.get(16..)?;
    }
}

/// How many bytes pass a test.
#[inline(always)]
pub fn count(bytes: &[u8], test: impl Fn(Lanes) -> Lanes) -> usize {
    let (mut blocks, rest) = bytes.as_chunks::<16>();
    let mut total = (test(Lanes::of(rest)).mask() & filled(rest.len())).count_ones() as usize;
    while !blocks.is_empty() {
        // A lane counts to 255.
        let batch;
        (batch, blocks) = blocks.split_at(blocks.len().min(255));
        let mut counts = Lanes::of(&[]).0;
        for block in batch {
            let passed = test(Lanes::of(block)).0;
            counts = sse2!(_mm_sub_epi8(counts, passed));
        }
        let sums = sse2!(_mm_sad_epu8(counts, _mm_setzero_si128()));
        total += sse2!(_mm_cvtsi128_si32(sums) + _mm_extract_epi16(sums, 4)) as usize;
    }
    total
}
