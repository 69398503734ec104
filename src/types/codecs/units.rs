//! Text as 16-bit units, which vector code can make and take. The codecs of fixed width pass through them.

use super::wide::utf16_units;
use crate::rt::simd::units::{self, Unit};
use crate::types::str::StrBuilder;
use crate::types::text::utf8;

/// How many units beyond its result `write_all` needs to run at full speed.
pub const SLACK: usize = units::SLACK / 2;
const BATCH: usize = 512;

/// Writes text as little-endian UTF-16, and says how many units that took.
pub fn write_all(out: &mut [Unit], mut text: &[u8]) -> usize {
    let mut count = 0;
    loop {
        let (read, written) = units::from_utf8(text, &mut out[count..]);
        (text, count) = (&text[read..], count + written);
        if text.is_empty() {
            return count;
        }
        let (code, width) = utf8::decode(text, 0);
        for unit in utf16_units(code) {
            out[count] = (unit as u16).to_le_bytes();
            count += 1;
        }
        text = &text[width..];
    }
}

/// Hands over the units of some text a batch at a time, for as long as `take` accepts them. Says whether it took all.
pub fn all_batches(mut text: &[u8], mut take: impl FnMut(&[Unit]) -> bool) -> bool {
    let mut batch = [[0; 2]; BATCH + SLACK];
    while !text.is_empty() {
        let end = if text.len() <= BATCH { text.len() } else { utf8::previous(text, BATCH) };
        let count = write_all(&mut batch, &text[..end]);
        if !take(&batch[..count]) {
            return false;
        }
        text = &text[end..];
    }
    true
}

/// Appends the unit that each byte stands for, up to the first that gives a surrogate. Says how many that is.
#[inline(always)]
pub fn push_mapped(out: &mut StrBuilder, bytes: &[u8], unit_of: impl Fn(u8) -> u16) -> usize {
    let (mut batch, mut done) = ([[0; 2]; BATCH / 2], 0);
    for chunk in bytes.chunks(batch.len()) {
        batch.iter_mut().zip(chunk).for_each(|(unit, &byte)| *unit = unit_of(byte).to_le_bytes());
        let count = out.push_units(&batch[..chunk.len()]);
        done += count;
        if count < chunk.len() {
            break;
        }
    }
    done
}
