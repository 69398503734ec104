//! CRC-32 and Adler-32. Without `std`, `zlib_rs` can't choose its own vector code, so it gets only the odd ends.

use super::{bytes_of, has_avx2, load};
use core::arch::x86_64::*;

pub fn crc32(start: u32, data: &[u8]) -> u32 {
    /// Sixteen bytes with the same remainder as all the blocks, of which there are at least four.
    #[target_feature(enable = "avx2,pclmulqdq")]
    fn fold(start: u32, blocks: &[[u8; 16]]) -> [u8; 16] {
        // Powers of x modulo the polynomial, which carry a block forward by four blocks or by one.
        let (far, near) = (_mm_set_epi64x(0x1_c6e4_1596, 0x1_5444_2bd4), _mm_set_epi64x(0xccaa_009e, 0x1_7519_97d0));
        let carry = |sum, by, next| {
            _mm_xor_si128(_mm_xor_si128(_mm_clmulepi64_si128(sum, by, 0), _mm_clmulepi64_si128(sum, by, 0x11)), next)
        };
        let (rounds, rest) = blocks.as_chunks::<4>();
        let mut sums = rounds[0].map(|block| load!(__m128i, block));
        sums[0] = _mm_xor_si128(sums[0], _mm_cvtsi32_si128(!start as i32));
        for round in &rounds[1..] {
            for (sum, &block) in sums.iter_mut().zip(round) {
                *sum = carry(*sum, far, load!(__m128i, block));
            }
        }
        let mut total = sums[0];
        for next in sums[1..].iter().copied().chain(rest.iter().map(|&block| load!(__m128i, block))) {
            total = carry(total, near, next);
        }
        bytes_of!(__m128i, total)
    }
    let plain = zlib_rs::crc32::crc32;
    match data.as_chunks() {
        // SAFETY: the processor has been asked.
        (blocks, rest) if blocks.len() >= 4 && has_avx2() => plain(plain(!0, &unsafe { fold(start, blocks) }), rest),
        _ => plain(start, data),
    }
}

pub fn adler32(start: u32, data: &[u8]) -> u32 {
    #[target_feature(enable = "avx2")]
    fn with_avx2(start: u32, blocks: &[[u8; 32]]) -> u32 {
        const MODULUS: u64 = 65_521;
        let total = |lanes| {
            bytes_of!(__m256i, lanes).as_chunks().0.iter().map(|&lane| u64::from(u32::from_le_bytes(lane))).sum::<u64>()
        };
        let (zero, weights) = (_mm256_setzero_si256(), load!(__m256i, core::array::from_fn(|at| 32 - at as u8)));
        let (mut a, mut b) = (u64::from(start & 0xffff), u64::from(start >> 16));
        // So few blocks can't overflow a lane.
        for batch in blocks.chunks(1024) {
            let (mut sums, mut earlier, mut weighted) = (zero, zero, zero);
            for &block in batch {
                let bytes = load!(__m256i, block);
                earlier = _mm256_add_epi32(earlier, sums);
                sums = _mm256_add_epi32(sums, _mm256_sad_epu8(bytes, zero));
                let products = _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, weights), _mm256_set1_epi16(1));
                weighted = _mm256_add_epi32(weighted, products);
            }
            b = (b + 32 * (a * batch.len() as u64 + total(earlier)) + total(weighted)) % MODULUS;
            a = (a + total(sums)) % MODULUS;
        }
        (b << 16 | a) as u32
    }
    match data.as_chunks() {
        // SAFETY: the processor has been asked.
        (blocks @ [_, ..], rest) if has_avx2() => zlib_rs::adler32::adler32(unsafe { with_avx2(start, blocks) }, rest),
        _ => zlib_rs::adler32::adler32(start, data),
    }
}
