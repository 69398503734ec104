//! The encodings without state: a table, and for two of them a rule for what it lacks.

use super::table::{Charset, push_character};
use super::{Decoded, Encoded, ILLEGAL};
use crate::types::str::StrBuilder;
use alloc::vec::Vec;

/// gb18030 numbers its four-byte sequences. This many are for the basic plane, and the others start here.
const GB_BASIC: u32 = 39_420;
const GB_ASTRAL: u32 = 189_000;

/// euc_kr spells out a syllable as a filler and three letters. Each is 0xA4 and then one of these bytes.
const FILLER: u8 = 0xd4;
const INITIALS: &[u8; 19] = b"\xa1\xa2\xa4\xa7\xa8\xa9\xb1\xb2\xb3\xb5\xb6\xb7\xb8\xb9\xba\xbb\xbc\xbd\xbe";
const VOWELS: core::ops::Range<u8> = 0xbf..0xd4;
const FINALS: &[u8; 28] =
    b"\xd4\xa1\xa2\xa3\xa4\xa5\xa6\xa7\xa9\xaa\xab\xac\xad\xae\xaf\xb0\xb1\xb2\xb4\xb5\xb6\xb7\xb8\xba\xbb\xbc\xbd\xbe";
const SYLLABLES: core::ops::Range<u32> = 0xac00..0xd7a4;

impl Charset {
    /// Encodes a character, or it and the next.
    #[inline]
    pub(super) fn encode(self, out: &mut Vec<u8>, code: u32, next: impl FnOnce() -> Option<u32>) -> Encoded {
        let table = self.table();
        let combined = table.combined(code, next);
        match combined.or_else(|| table.sequence(code)) {
            Some(byte @ ..0x100) => out.push(byte as u8),
            Some(pair @ ..0x1_0000) => out.extend((pair as u16).to_be_bytes()),
            Some(triple) => out.extend(&triple.to_be_bytes()[1..]),
            None => self.compose(out, code)?,
        }
        Some(1 + usize::from(combined.is_some()))
    }

    fn compose(self, out: &mut Vec<u8>, code: u32) -> Option<()> {
        match self {
            Charset::Gb18030 if char::from_u32(code).is_some() => {
                let runs = &self.table().runs;
                let (start, first) = match code {
                    0x1_0000.. => (GB_ASTRAL, 0x1_0000),
                    _ => runs[runs.partition_point(|run| run.1 <= code).checked_sub(1)?],
                };
                let index = start + code - first;
                let digits =
                    [0x81 + index / 12_600, 0x30 + index / 1260 % 10, 0x81 + index / 10 % 126, 0x30 + index % 10];
                out.extend(digits.map(|digit| digit as u8));
            }
            Charset::EucKr if SYLLABLES.contains(&code) => {
                let index = (code - SYLLABLES.start) as usize;
                let letters =
                    [FILLER, INITIALS[index / 588], VOWELS.start + (index / 28 % 21) as u8, FINALS[index % 28]];
                out.extend(letters.map(|letter| [0xa4, letter]).as_flattened());
            }
            _ => return None,
        }
        Some(())
    }

    fn decompose(self, sequence: &[u8]) -> Option<u32> {
        match *sequence {
            [a @ 0x81..=0xfe, b @ b'0'..=b'9', c @ 0x81..=0xfe, d @ b'0'..=b'9'] => {
                let [a, b, c, d] = [a - 0x81, b - 0x30, c - 0x81, d - 0x30].map(u32::from);
                let (index, runs) = (a * 12_600 + b * 1260 + c * 10 + d, &self.table().runs);
                let (start, first) = match index {
                    ..GB_BASIC => runs[runs.partition_point(|run| run.0 <= index) - 1],
                    _ => (GB_ASTRAL, 0x1_0000),
                };
                Some(index.checked_sub(start)? + first).filter(|&code| code <= char::MAX.into())
            }
            [_, _, 0xa4, initial, 0xa4, vowel, 0xa4, last] if VOWELS.contains(&vowel) => {
                let (initial, last) = (memchr::memchr(initial, INITIALS)?, memchr::memchr(last, FINALS)?);
                Some(SYLLABLES.start + (initial * 588 + usize::from(vowel - VOWELS.start) * 28 + last) as u32)
            }
            _ => None,
        }
    }

    /// Decodes the sequence that starts the input, which is not empty.
    #[inline]
    pub(super) fn decode(self, out: &mut StrBuilder, input: &[u8]) -> Decoded {
        use Charset::*;
        let table = self.table();
        if let Some(code) = table.character(input[0].into()) {
            out.push_code_point(code);
            return Decoded::Used(1);
        }
        let size = match (self, input) {
            (ShiftJis, [0x81..0xa0 | 0xe0..=0xea, ..]) => 2,
            (ShiftJis2004 | ShiftJisx0213, [0x81..0xa0 | 0xe0..=0xfc, ..]) => 2,
            (ShiftJis | ShiftJis2004 | ShiftJisx0213, _) => return ILLEGAL,
            (EucJp | EucJis2004 | EucJisx0213, [0x8f, ..]) => 3,
            (Gb18030, [_, b'0'..=b'9', ..]) => 4,
            (EucKr, [0xa4, FILLER, ..]) => 8,
            _ => 2,
        };
        let code = match input.get(..size) {
            None => return Decoded::Incomplete,
            Some(&[first, second]) => table.character(u16::from_be_bytes([first, second]).into()),
            Some(&[first, second, third]) => table.character(u32::from_be_bytes([0, first, second, third])),
            Some(sequence) => self.decompose(sequence),
        };
        let Some(code) = code else { return ILLEGAL };
        push_character(out, code);
        Decoded::Used(size)
    }
}
