//! Characters by their byte sequences, and sequences by their characters. `scripts/cjk_tables.py` writes the data.
//!
//! A sequence is its bytes as a big-endian number. A letter and its combining mark are one number, the mark above.

use crate::object::prelude::*;
use core::cell::OnceCell;

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Big5,
    Big5Hkscs,
    Cp932,
    Cp949,
    Cp950,
    EucJis2004,
    EucJisx0213,
    EucJp,
    EucKr,
    Gb18030,
    Gb2312,
    Gbk,
    Johab,
    ShiftJis,
    ShiftJis2004,
    ShiftJisx0213,
}

/// No table has a character this high, so a number that is must be a pair.
const PAIRS: u32 = 0x3_0000;

pub struct Table {
    /// These two hold one more than the answer, so that a gap is zero and costs no memory.
    characters: Vec<u32>,
    sequences: Vec<u32>,
    /// Sequences with the pairs that they stand for.
    pairs: Vec<(u32, u32)>,
    /// The index and the character that start each run of gb18030's four-byte sequences.
    pub runs: Vec<(u32, u32)>,
}

/// Every sequence of three bytes starts with 0x8F, so one bit of that is enough.
fn slot(sequence: u32) -> usize {
    sequence as usize & 0x1_ffff
}

fn take_word(data: &mut &[u8]) -> u32 {
    data.split_off(..4).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word))
}

fn take_pairs(data: &mut &[u8]) -> Vec<(u32, u32)> {
    let len = take_word(data) as usize;
    let mut column = || -> Vec<u32> {
        let add = |sum: &mut u32, _| {
            *sum = sum.wrapping_add(take_word(data));
            Some(*sum)
        };
        (0..len).scan(0, add).collect()
    };
    column().into_iter().zip(column()).collect()
}

impl Charset {
    #[inline]
    pub fn table(self) -> &'static Table {
        static TABLES: Global<[OnceCell<Table>; 16]> = Global::new([const { OnceCell::new() }; 16]);
        TABLES.content()[self as usize].get_or_init(|| self.load())
    }

    #[cold]
    fn load(self) -> Table {
        let (mut file, mut contents) = (&include_bytes!("tables.bin")[..], (&[][..], 0));
        for _ in 0..=self as usize {
            let (deflated, whole) = (take_word(&mut file) as usize, take_word(&mut file) as usize);
            contents = (file.split_off(..deflated).unwrap_or_default(), whole);
        }
        let mut data = vec![0; contents.1];
        _ = zlib_rs::decompress_slice(&mut data, contents.0, Default::default());
        let mut data = &data[..];
        let [decoded, irregular, runs] = [(); 3].map(|()| take_pairs(&mut data));
        let mut table =
            Table { characters: vec![0; 0x2_0000], sequences: vec![0; PAIRS as usize], pairs: vec![], runs };
        for (sequence, code) in decoded.into_iter().rev() {
            table.characters[slot(sequence)] = code + 1;
            match table.sequences.get_mut(code as usize) {
                Some(entry) => *entry = sequence + 1,
                None => table.pairs.push((sequence, code)),
            }
        }
        irregular.into_iter().for_each(|(code, sequence)| table.sequences[code as usize] = sequence.wrapping_add(1));
        table
    }
}

impl Table {
    /// The character, or the pair, that a sequence stands for.
    #[inline]
    pub fn character(&self, sequence: u32) -> Option<u32> {
        self.characters[slot(sequence)].checked_sub(1)
    }

    #[inline]
    pub fn sequence(&self, code: u32) -> Option<u32> {
        self.sequences.get(code as usize)?.checked_sub(1)
    }

    /// The sequence of a letter together with the mark that follows it.
    #[inline]
    pub fn combined(&self, code: u32, next: impl FnOnce() -> Option<u32>) -> Option<u32> {
        if self.pairs.is_empty() || code > 0xffff {
            return None;
        }
        let mark = next().filter(|mark| matches!(mark, 0x2e5..=0x30c | 0x309a))?;
        self.pairs.iter().find(|pair| pair.1 == mark << 16 | code).map(|pair| pair.0)
    }

    /// Whether a mark may combine with this character.
    pub fn is_base(&self, code: u32) -> bool {
        self.pairs.iter().any(|pair| pair.1 & 0xffff == code)
    }
}

/// Appends what `Table::character` gave.
#[inline]
pub fn push_character(out: &mut crate::types::str::StrBuilder, code: u32) {
    if code <= char::MAX.into() {
        return out.push_code_point(code);
    }
    out.push_code_point(code & 0xffff);
    out.push_code_point(code >> 16);
}
