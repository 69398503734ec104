//! The bulk of base64, by Muła and Lemire's method. Each function says how many bytes it read.

use super::{bytes_of, has_avx2, load};
use core::arch::x86_64::*;

/// A table of sixteen bytes, in both halves of a vector.
#[inline]
#[target_feature(enable = "avx2")]
fn table(bytes: [u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(load!(__m128i, bytes))
}

/// Encodes whole blocks of 24 bytes.
#[inline]
pub fn encode(data: &[u8], out: &mut [u8]) -> usize {
    #[target_feature(enable = "avx2")]
    fn with_avx2(data: &[u8], out: &mut [u8]) -> usize {
        let mut read = 0;
        for digits in out.as_chunks_mut().0 {
            let Some(&block) = data[read..].first_chunk() else { break };
            let halves = _mm256_permutevar8x32_epi32(load!(__m256i, block), _mm256_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0));
            let triples = _mm256_shuffle_epi8(halves, table([1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10]));
            let part = |mask| _mm256_and_si256(triples, _mm256_set1_epi32(mask));
            let sextets = _mm256_or_si256(
                _mm256_mulhi_epu16(part(0x0fc0_fc00), _mm256_set1_epi32(0x0400_0040)),
                _mm256_mullo_epi16(part(0x003f_03f0), _mm256_set1_epi32(0x0100_0010)),
            );
            // Capitals are range 0, small letters 1, and each later digit has its own.
            let is_later = _mm256_cmpgt_epi8(sextets, _mm256_set1_epi8(25));
            let range = _mm256_sub_epi8(_mm256_subs_epu8(sextets, _mm256_set1_epi8(51)), is_later);
            let offsets = table([65, 71, 252, 252, 252, 252, 252, 252, 252, 252, 252, 252, 237, 240, 0, 0]);
            *digits = bytes_of!(__m256i, _mm256_add_epi8(sextets, _mm256_shuffle_epi8(offsets, range)));
            read += 24;
        }
        read
    }
    // SAFETY: the processor has been asked.
    if data.len() >= 32 && has_avx2() { unsafe { with_avx2(data, out) } } else { 0 }
}

/// Decodes whole blocks of 32 digits, up to the first block with anything else. It writes 8 bytes past the result.
#[inline]
pub fn decode(digits: &[u8], out: &mut [u8]) -> usize {
    #[target_feature(enable = "avx2")]
    fn with_avx2(digits: &[u8], out: &mut [u8]) -> usize {
        let mut done = 0;
        for &block in digits.as_chunks().0 {
            let (digits, nibble) = (load!(__m256i, block), |bytes| _mm256_and_si256(bytes, _mm256_set1_epi8(15)));
            let (low, high) = (nibble(digits), nibble(_mm256_srli_epi32(digits, 4)));
            // Each high nibble has a bit, which is set for the low nibbles that make no digit with it.
            let faults = table([21, 17, 17, 17, 17, 17, 17, 17, 17, 17, 19, 26, 27, 27, 27, 26]);
            let bits = table([16, 16, 1, 2, 4, 8, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16]);
            let is_valid = _mm256_testz_si256(_mm256_shuffle_epi8(faults, low), _mm256_shuffle_epi8(bits, high)) != 0;
            let (true, Some(room)) = (is_valid, out[24 * done..].first_chunk_mut()) else { break };
            let range = _mm256_add_epi8(high, _mm256_cmpeq_epi8(digits, _mm256_set1_epi8(b'/' as i8)));
            let offsets = table([0, 16, 19, 4, 191, 191, 185, 185, 0, 0, 0, 0, 0, 0, 0, 0]);
            let sextets = _mm256_add_epi8(digits, _mm256_shuffle_epi8(offsets, range));
            let pairs = _mm256_maddubs_epi16(sextets, _mm256_set1_epi16(0x0140));
            let triples = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x0001_1000));
            let halves = _mm256_shuffle_epi8(triples, table([2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, 0, 0, 0, 0]));
            *room = bytes_of!(__m256i, _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0)));
            done += 1;
        }
        32 * done
    }
    // SAFETY: the processor has been asked.
    if digits.len() >= 32 && has_avx2() { unsafe { with_avx2(digits, out) } } else { 0 }
}
