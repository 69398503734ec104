//! UTF-8 to and from little-endian 16-bit units. Each function does what it can, and says how much it read and wrote.
//!
//! Both work out an answer for every lane, and then squeeze out the unwanted bytes with a shuffle from a table.

use super::lanes::{Lanes, filled};
use super::{bytes_of, has_avx2, load};
use core::arch::x86_64::*;

pub type Unit = [u8; 2];

/// How much room either function needs beyond its result, in bytes.
pub const SLACK: usize = 32;

/// For each mask, the shuffle that keeps those of eight units.
static KEEP_UNITS: [[u8; 16]; 256] = shuffles(2);
/// The same for four characters in four bytes each. The low bits keep a second byte, and the high bits a third.
static KEEP_BYTES: [[u8; 16]; 256] = shuffles(4);

const fn shuffles(lane_size: usize) -> [[u8; 16]; 256] {
    let (mut table, mut mask) = ([[0; 16]; 256], 0);
    while mask < 256 {
        let (mut byte, mut kept) = (0, 0);
        while byte < 16 {
            let (lane, place) = (byte / lane_size, byte % lane_size);
            let is_kept = match (lane_size, place) {
                (2, _) | (_, 1) => mask >> lane & 1 != 0,
                (_, 2) => mask >> (4 + lane) & 1 != 0,
                _ => place == 0,
            };
            if is_kept {
                table[mask][kept] = byte as u8;
                kept += 1;
            }
            byte += 1;
        }
        mask += 1;
    }
    table
}

/// Shuffles each half by a row of a table, and writes the second after `first_size` bytes of the first.
#[inline]
#[target_feature(enable = "avx2")]
fn squeeze(lanes: __m256i, rows: [&[u8; 16]; 2], first_size: u32, out: &mut [u8; SLACK]) {
    let shuffle = _mm256_set_m128i(load!(__m128i, *rows[1]), load!(__m128i, *rows[0]));
    let bytes = bytes_of!(__m256i, _mm256_shuffle_epi8(lanes, shuffle));
    out[..16].copy_from_slice(&bytes[..16]);
    out[(first_size as usize).min(16)..][..16].copy_from_slice(&bytes[16..]);
}

/// Stops at a character beyond the basic plane. Lone surrogates become units like any others.
#[inline]
pub fn from_utf8(text: &[u8], out: &mut [Unit]) -> (usize, usize) {
    #[target_feature(enable = "avx2,popcnt")]
    fn with_avx2(text: &[u8], out: &mut [u8]) -> (usize, usize) {
        let (mut read, mut written) = (0, 0);
        while let (Some(rest @ [_, ..]), Some(room)) = (text.get(read..), out[written..].first_chunk_mut()) {
            let [first, second, third] = match rest.first_chunk::<18>() {
                Some(window) => [Lanes::of(window), Lanes::of(&window[1..]), Lanes::of(&window[2..])],
                None => [Lanes::of(rest), Lanes::of(&rest[1..]), Lanes::of(&rest[rest.len().min(2)..])],
            };
            let lead = _mm256_cvtepu8_epi16(first.0);
            let append = |bits, next: Lanes| {
                _mm256_or_si256(
                    _mm256_slli_epi16(bits, 6),
                    _mm256_cvtepu8_epi16(_mm_and_si128(next.0, _mm_set1_epi8(0x3f))),
                )
            };
            let of_two = append(_mm256_and_si256(lead, _mm256_set1_epi16(0x1f)), second);
            let units = _mm256_blendv_epi8(lead, of_two, _mm256_cmpgt_epi16(lead, _mm256_set1_epi16(0xbf)));
            let units =
                _mm256_blendv_epi8(units, append(of_two, third), _mm256_cmpgt_epi16(lead, _mm256_set1_epi16(0xdf)));
            let astral = first.within(0xf0, 0xff).mask();
            let kept = !first.within(0x80, 0xbf).mask() & filled(rest.len()) & (astral.wrapping_sub(1) & !astral);
            let [low, high] = (kept as u16).to_le_bytes();
            squeeze(units, [&KEEP_UNITS[usize::from(low)], &KEEP_UNITS[usize::from(high)]], 2 * low.count_ones(), room);
            written += 2 * kept.count_ones() as usize;
            if astral != 0 {
                return (read + astral.trailing_zeros() as usize, written / 2);
            }
            read += 16;
        }
        let rest = text.get(read..).unwrap_or_default();
        (text.len() - rest.len() + rest.iter().take_while(|&&byte| (byte as i8) < -0x40).count(), written / 2)
    }
    // SAFETY: the processor has been asked.
    if has_avx2() { unsafe { with_avx2(text, out.as_flattened_mut()) } } else { (0, 0) }
}

/// Stops short of a surrogate, and of the last few units.
#[inline]
pub fn to_utf8(units: &[Unit], out: &mut [u8]) -> (usize, usize) {
    #[target_feature(enable = "avx2,popcnt")]
    fn with_avx2(units: &[u8], out: &mut [u8]) -> (usize, usize) {
        let (mut read, mut written) = (0, 0);
        while let (Some(&block), Some(room)) = (units[read..].first_chunk(), out[written..].first_chunk_mut()) {
            let (codes, all) = (_mm256_cvtepu16_epi32(load!(__m128i, block)), |n| _mm256_set1_epi32(n));
            let mask = |lanes| _mm256_movemask_ps(_mm256_castsi256_ps(lanes)) as usize;
            if mask(_mm256_cmpeq_epi32(_mm256_srli_epi32(codes, 11), all(0xd800 >> 11))) != 0 {
                break;
            }
            let (upper, last) = (_mm256_srli_epi32(codes, 6), _mm256_and_si256(codes, all(0x3f)));
            let join = |low, high| _mm256_or_si256(low, _mm256_slli_epi32(high, 8));
            let two = _mm256_or_si256(join(upper, last), all(0x80c0));
            let three = join(_mm256_srli_epi32(codes, 12), join(_mm256_and_si256(upper, all(0x3f)), last));
            let (has_two, has_three) = (_mm256_cmpgt_epi32(codes, all(0x7f)), _mm256_cmpgt_epi32(codes, all(0x7ff)));
            let bytes = _mm256_blendv_epi8(codes, two, has_two);
            let bytes = _mm256_blendv_epi8(bytes, _mm256_or_si256(three, all(0x80_80e0)), has_three);
            let (twos, threes) = (mask(has_two), mask(has_three));
            let [low, high] = [twos & 15 | threes << 4, twos >> 4 | threes & 0xf0].map(|row| row as u8);
            squeeze(bytes, [&KEEP_BYTES[usize::from(low)], &KEEP_BYTES[usize::from(high)]], 4 + low.count_ones(), room);
            (read, written) = (read + 16, written + (8 + low.count_ones() + high.count_ones()) as usize);
        }
        (read / 2, written)
    }
    // SAFETY: the processor has been asked.
    if units.len() >= 8 && has_avx2() { unsafe { with_avx2(units.as_flattened(), out) } } else { (0, 0) }
}
