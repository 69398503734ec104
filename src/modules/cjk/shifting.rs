//! The seven-bit encodings, which shift between character sets: ISO 2022 and HZ.

use super::table::{Charset, push_character};
use super::{Decoded, Encoded, ILLEGAL};
use crate::types::str::StrBuilder;
use alloc::vec::Vec;

const ESCAPE: u8 = 0x1b;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;

#[derive(Clone, Copy, PartialEq)]
enum Members {
    Ascii,
    /// ASCII with a yen sign and an overline.
    Roman,
    Katakana,
    /// The upper halves of ISO 8859-1 and ISO 8859-7, which are only ever decoded.
    Latin,
    Greek,
    /// The sequences of an EUC code that end in two high bytes, after this prefix.
    Plane(Charset, u8),
}

/// A character set, with the escape sequence that names it.
#[derive(PartialEq)]
pub struct Set(&'static [u8], Members);

const ASCII: Set = Set(b"(B", Members::Ascii);
const ROMAN: Set = Set(b"(J", Members::Roman);
const KATAKANA: Set = Set(b"(I", Members::Katakana);
const JIS_0208: Set = Set(b"$B", Members::Plane(Charset::EucJp, 0));
const JIS_1978: Set = Set(b"$@", Members::Plane(Charset::EucJp, 0));
const JIS_0212: Set = Set(b"$(D", Members::Plane(Charset::EucJp, 0x8f));
const GB_2312: Set = Set(b"$(A", Members::Plane(Charset::Gb2312, 0));
const KS_1001: Set = Set(b"$(C", Members::Plane(Charset::EucKr, 0));

/// Each encoding's sets, in the order in which they are tried.
pub type Repertoire = &'static [Set];

pub const KR: Repertoire = &[ASCII, KS_1001];
pub const JP: Repertoire = &[ASCII, JIS_0208, ROMAN, JIS_1978];
pub const JP_1: Repertoire = &[ASCII, JIS_0208, JIS_0212, ROMAN, JIS_1978];
pub const JP_2: Repertoire = &[
    ASCII,
    JIS_0208,
    JIS_0212,
    KS_1001,
    GB_2312,
    ROMAN,
    JIS_1978,
    Set(b".A", Members::Latin),
    Set(b".F", Members::Greek),
];
pub const JP_3: Repertoire = &[
    ASCII,
    JIS_0208,
    Set(b"$(O", Members::Plane(Charset::EucJisx0213, 0)),
    Set(b"$(P", Members::Plane(Charset::EucJisx0213, 0x8f)),
];
pub const JP_2004: Repertoire = &[
    ASCII,
    JIS_0208,
    Set(b"$(Q", Members::Plane(Charset::EucJis2004, 0)),
    Set(b"$(P", Members::Plane(Charset::EucJis2004, 0x8f)),
];
pub const JP_EXT: Repertoire = &[ASCII, JIS_0208, JIS_0212, ROMAN, KATAKANA, JIS_1978];

/// Whether a sequence of an EUC code is in a plane. The later Japanese codes borrow rows of the earlier one's second.
fn is_in_plane(charset: Charset, prefix: u8, sequence: u32) -> bool {
    let is_borrowed =
        || prefix != 0 && charset != Charset::EucJp && Charset::EucJp.table().character(sequence).is_some();
    matches!(sequence.to_be_bytes(), [0, first, 0xa1..=0xff, 0xa1..=0xff] if first == prefix) && !is_borrowed()
}

impl Members {
    fn width(self) -> usize {
        1 + usize::from(matches!(self, Members::Plane(..)))
    }

    #[inline]
    fn sequence(self, code: u32) -> Option<u16> {
        let found = match (self, code) {
            (Members::Ascii, ..0x80) => code,
            (Members::Roman, 0xa5) => 0x5c,
            (Members::Roman, 0x203e) => 0x7e,
            (Members::Katakana, 0xff61..0xffa0) => code - 0xff40,
            // Only the EUC codes have the full-width tilde.
            (Members::Plane(Charset::EucJis2004 | Charset::EucJisx0213, _), 0xff5e) => return None,
            (Members::Plane(charset, prefix), _) => {
                charset.table().sequence(code).filter(|&sequence| is_in_plane(charset, prefix, sequence))?
            }
            _ => return None,
        };
        Some(found as u16 & 0x7f7f)
    }

    #[inline]
    fn character(self, bytes: &[u8]) -> Option<u32> {
        match (self, bytes) {
            (Members::Roman, [0x5c]) => Some(0xa5),
            (Members::Roman, [0x7e]) => Some(0x203e),
            (Members::Ascii | Members::Roman, &[byte @ ..0x80]) => Some(byte.into()),
            (Members::Katakana, &[byte @ 0x21..0x60]) => Some(0xff40 + u32::from(byte)),
            (Members::Latin, &[byte @ ..0x80]) => Some(0x80 + u32::from(byte)),
            (Members::Greek, &[byte @ ..0x80]) => match 0x80 + u32::from(byte) {
                0xa1 => Some(0x2018),
                0xa2 => Some(0x2019),
                0xaf => Some(0x2015),
                0xa4 | 0xa5 | 0xaa | 0xae | 0xd2 | 0xff => None,
                same @ (..=0xb3 | 0xb7 | 0xbb | 0xbd) => Some(same),
                letter => Some(letter + 0x2d0),
            },
            (Members::Plane(charset, prefix), &[row @ ..0x80, cell @ ..0x80]) => {
                let sequence = u32::from_be_bytes([0, prefix, row | 0x80, cell | 0x80]);
                is_in_plane(charset, prefix, sequence).then(|| charset.table().character(sequence))?
            }
            _ => None,
        }
    }
}

/// The numbers of the sets in the three slots of ISO 2022, and whether the second slot is the one in use.
#[derive(Clone, Copy, Default)]
pub struct State {
    slots: [u8; 3],
    is_shifted: bool,
}

impl State {
    pub fn from_number(number: u32) -> State {
        let [slots @ .., shifted] = number.to_le_bytes();
        State { slots, is_shifted: shifted != 0 }
    }

    pub fn number(self) -> u32 {
        u32::from_le_bytes([self.slots[0], self.slots[1], self.slots[2], self.is_shifted.into()])
    }
}

/// Korean text shifts to the second slot. Other text changes the set in the first.
#[derive(Clone, Copy)]
pub struct Iso2022(pub Repertoire);

impl Iso2022 {
    fn is_korean(self) -> bool {
        self.0.len() == KR.len()
    }

    /// The table with letters that combine, and the number of its set.
    fn combining(self) -> Option<(usize, Charset)> {
        match self.0.get(2)?.1 {
            Members::Plane(charset @ (Charset::EucJis2004 | Charset::EucJisx0213), _) => Some((2, charset)),
            _ => None,
        }
    }

    pub fn is_base(self, code: u32) -> bool {
        self.combining().is_some_and(|(_, charset)| charset.table().is_base(code))
    }

    #[inline]
    pub fn select(self, state: &mut State, out: &mut Vec<u8>, number: usize) {
        let is_shifted = self.is_korean() && number != 0;
        if core::mem::replace(&mut state.slots[usize::from(is_shifted)], number as u8) != number as u8 {
            out.push(ESCAPE);
            out.extend(if is_shifted { b"$)C" } else { self.0[number].0 });
        }
        if core::mem::replace(&mut state.is_shifted, is_shifted) != is_shifted {
            out.push(if is_shifted { SHIFT_OUT } else { SHIFT_IN });
        }
    }

    #[inline]
    pub(super) fn encode(
        self,
        state: &mut State,
        out: &mut Vec<u8>,
        code: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Encoded {
        let combined = self
            .combining()
            .and_then(|(number, charset)| Some((number, charset.table().combined(code, next)? as u16 & 0x7f7f)));
        let (number, sequence) = combined
            .or_else(|| self.0.iter().enumerate().find_map(|(number, set)| Some((number, set.1.sequence(code)?))))?;
        self.select(state, out, number);
        if sequence > 0xff {
            out.push((sequence >> 8) as u8);
        }
        out.push(sequence as u8);
        Some(1 + usize::from(combined.is_some()))
    }

    /// Obeys the escape sequence that starts the input.
    fn designate(self, state: &mut State, input: &[u8]) -> Decoded {
        let Some(last) = input.iter().take(16).position(|byte| (b'@'..=b'Z').contains(byte)) else {
            return if input.len() < 16 { Decoded::Incomplete } else { ILLEGAL };
        };
        let (slot, name): (usize, &[u8]) = match input[1..=last] {
            [b'&', b'@'] if !self.is_korean() => return Decoded::Used(3),
            [b'$', b'A'] => (0, b"$(A"),
            [b'$', side @ (b'(' | b')'), mark @ (b'B' | b'@')] => (usize::from(side == b')'), &[b'$', mark]),
            [b'$', b')', mark] => (1, &[b'$', b'(', mark]),
            [b')', mark] => (1, &[b'(', mark]),
            [b'.', ..] => (2, &input[1..=last]),
            _ => (0, &input[1..=last]),
        };
        let Some(number) = self.0.iter().position(|set| set.0 == name) else { return Decoded::Illegal(last + 1) };
        state.slots[slot] = number as u8;
        Decoded::Used(last + 1)
    }

    #[inline]
    pub(super) fn decode(self, state: &mut State, out: &mut StrBuilder, input: &[u8]) -> Decoded {
        let in_slot = |slot: usize| self.0.get(usize::from(state.slots[slot])).map_or(Members::Ascii, |set| set.1);
        let (members, skip) = match *input {
            [ESCAPE] | [ESCAPE, b'(' | b')' | b'$' | b'.' | b'&', ..] => return self.designate(state, input),
            [ESCAPE, b'N', ..] if self.0.len() == JP_2.len() => (in_slot(2), 2),
            [shift @ (SHIFT_OUT | SHIFT_IN), ..] if self.is_korean() => {
                state.is_shifted = shift == SHIFT_OUT;
                return Decoded::Used(1);
            }
            [..0x20 | 0x80..=0xff, ..] => (Members::Ascii, 0),
            _ => (in_slot(state.is_shifted.into()), 0),
        };
        let size = skip + members.width();
        let Some(bytes) = input.get(skip..size) else { return Decoded::Incomplete };
        let Some(code) = members.character(bytes) else { return Decoded::Illegal(size) };
        state.is_shifted &= code != b'\n'.into();
        push_character(out, code);
        Decoded::Used(size)
    }
}

/// GB 2312, between `~{` and `~}`.
pub struct Hz;

impl Hz {
    pub fn select(state: &mut State, out: &mut Vec<u8>, is_shifted: bool) {
        if core::mem::replace(&mut state.is_shifted, is_shifted) != is_shifted {
            out.extend(if is_shifted { b"~{" } else { b"~}" });
        }
    }

    pub(super) fn encode(state: &mut State, out: &mut Vec<u8>, code: u32) -> Encoded {
        let sequence = ASCII.1.sequence(code).or_else(|| GB_2312.1.sequence(code))?;
        Hz::select(state, out, code >= 0x80);
        match sequence.to_be_bytes() {
            [0, b'~'] => out.extend(b"~~"),
            [0, byte] => out.push(byte),
            pair => out.extend(pair),
        }
        Some(1)
    }

    pub(super) fn decode(state: &mut State, out: &mut StrBuilder, input: &[u8]) -> Decoded {
        let members = if state.is_shifted && input[0] < 0x80 { GB_2312.1 } else { ASCII.1 };
        let Some(sequence) = input.get(..if input[0] == b'~' { 2 } else { members.width() }) else {
            return Decoded::Incomplete;
        };
        match (sequence, state.is_shifted) {
            (b"~{", false) | (b"~}", true) => state.is_shifted = !state.is_shifted,
            (b"~~", false) => out.push_ascii(b"~"),
            (b"~\n", false) => {}
            _ => match members.character(sequence) {
                Some(code) => out.push_code_point(code),
                None => return ILLEGAL,
            },
        }
        Decoded::Used(sequence.len())
    }
}
