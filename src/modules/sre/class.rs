//! Tests of one character: literals, categories and sets, as `re._compiler` encodes them.

use super::opcode::*;
use crate::types::unicode::{self, Case, Property};
use alloc::{boxed::Box, vec::Vec};

/// How letters are compared. The only locales are C and C.UTF-8, whose bytes have ASCII's cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    Exact,
    Ascii,
    Locale,
    Unicode,
}

impl Folding {
    pub fn lower(self, code: u32) -> u32 {
        match self {
            Folding::Exact => code,
            Folding::Unicode if code >= 0x80 => unicode::simple_case(code, Case::Lower),
            _ => u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into()),
        }
    }
}

#[derive(PartialEq)]
pub enum Member {
    Range(u32, u32),
    /// A range that also holds whatever has its upper case in it.
    FoldedRange(u32, u32),
    Category(u32),
    Bitmap([u32; 8]),
    /// 256 block numbers packed in bytes, then a bitmap for each block.
    Blocks(Box<[u32]>),
}

pub static WORD_BYTES: [bool; 128] = {
    let (mut table, mut byte) = ([false; 128], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
fn is_ascii_word(code: u32) -> bool {
    WORD_BYTES.get(code as usize) == Some(&true)
}

#[inline]
pub fn is_unicode_word(code: u32) -> bool {
    if code < 0x80 { is_ascii_word(code) } else { unicode::is(code, Property::ALNUM) }
}

/// Categories come in pairs, of which the second is the complement.
fn in_category(category: u32, code: u32) -> bool {
    let is_in = match category / 2 {
        0 => matches!(code, 0x30..=0x39),
        1 => matches!(code, 9..=13 | 0x20),
        2 | 4 => is_ascii_word(code),
        3 => code == 10,
        5 => unicode::is(code, Property::DECIMAL),
        6 => unicode::is_space(code),
        7 => is_unicode_word(code),
        _ => unicode::is_line_break(code),
    };
    is_in != (category & 1 != 0)
}

impl Member {
    fn contains(&self, code: u32) -> bool {
        let bit = |words: &[u32], index: u32| {
            words.get(index as usize / 32).is_some_and(|word| word >> (index % 32) & 1 != 0)
        };
        match self {
            &Member::Range(low, high) => (low..=high).contains(&code),
            &Member::FoldedRange(low, high) => {
                (low..=high).contains(&code) || (low..=high).contains(&unicode::simple_case(code, Case::Upper))
            }
            &Member::Category(category) => in_category(category, code),
            Member::Bitmap(words) => bit(words, code),
            Member::Blocks(words) => {
                code < 0x10000 && {
                    let block = words[code as usize >> 10].to_le_bytes()[code as usize >> 8 & 3];
                    bit(&words[64..], u32::from(block) * 256 + code % 256)
                }
            }
        }
    }
}

#[derive(PartialEq)]
pub struct Set {
    pub members: Vec<Member>,
    pub negated: bool,
    pub folding: Folding,
}

impl Set {
    /// Reads a set's members, up to the `FAILURE` that ends them.
    pub fn parse(mut code: &[u32], folding: Folding) -> Option<Set> {
        let mut set = Set { members: Vec::new(), negated: false, folding };
        loop {
            let member;
            (member, code) = match *code {
                [FAILURE] => return Some(set),
                [NEGATE, ref rest @ ..] => {
                    (set.negated, code) = (!set.negated, rest);
                    continue;
                }
                [LITERAL, literal, ref rest @ ..] => (Member::Range(literal, literal), rest),
                [RANGE, low, high, ref rest @ ..] => (Member::Range(low, high), rest),
                [RANGE_UNI_IGNORE, low, high, ref rest @ ..] => (Member::FoldedRange(low, high), rest),
                [CATEGORY, category @ ..18, ref rest @ ..] => (Member::Category(category), rest),
                [CHARSET, ref rest @ ..] => (Member::Bitmap(*rest.first_chunk()?), &rest[8..]),
                [BIGCHARSET, blocks, ref rest @ ..] => {
                    let (words, rest) = rest.split_at_checked(64 + blocks as usize * 8)?;
                    (Member::Blocks(words.into()), rest)
                }
                _ => return None,
            };
            set.members.push(member);
        }
    }

    pub fn contains(&self, code: u32) -> bool {
        let has = |code| self.members.iter().any(|member| member.contains(code));
        let upper = || u8::try_from(code).map_or(code, |byte| byte.to_ascii_uppercase().into());
        (has(self.folding.lower(code)) || self.folding == Folding::Locale && has(upper())) != self.negated
    }

    fn is_within_ascii(&self) -> bool {
        let is_within = |member: &Member| match member {
            Member::Range(_, high) => *high < 0x80,
            Member::Category(category) => *category < 10 && category & 1 == 0,
            Member::Bitmap(words) => words[4..] == [0; 4],
            _ => false,
        };
        !self.negated && self.folding != Folding::Unicode && self.members.iter().all(is_within)
    }
}

/// A set with its answers for single bytes worked out.
pub struct Class {
    pub set: Set,
    /// In UTF-8, the bytes beyond ASCII are false here and need `set`.
    pub table: [bool; 256],
    /// Whether `table` is the whole answer.
    pub is_tabulated: bool,
    /// The one single-byte character that it lacks, if that is all it lacks.
    pub all_but: Option<u8>,
    /// Whether it has every character but that one.
    pub is_broad: bool,
}

impl Class {
    pub fn new(set: Set, utf8: bool) -> Class {
        let limit = if utf8 { 0x80 } else { 0x100 };
        let table = core::array::from_fn(|byte| byte < limit && set.contains(byte as u32));
        let all_but = match set.members[..] {
            [Member::Range(low, high)] if low == high && set.negated && set.folding == Folding::Exact => {
                ((low as usize) < limit).then_some(low as u8)
            }
            _ => None,
        };
        let is_broad = all_but.is_some() || set.negated && set.members.is_empty();
        Class { table, is_tabulated: !utf8 || set.is_within_ascii(), all_but, is_broad, set }
    }
}
