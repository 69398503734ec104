//! The Unicode 15.0 character database. `scripts/unicode_tables.py` writes the tables.

pub mod names;

use bitflags::bitflags;

const TABLES: &[u8] = include_bytes!("tables.bin");
const BLOCK: usize = 128;

const fn section<const ROW: usize>(index: usize) -> &'static [[u8; ROW]] {
    let offsets = TABLES.as_chunks().0;
    let (start, end) = (u32::from_le_bytes(offsets[index]), u32::from_le_bytes(offsets[index + 1]));
    TABLES.split_at(end as usize).0.split_at(start as usize).1.as_chunks().0
}

static BLOCK_NUMBERS: &[[u8; 2]] = section(0);
static RECORD_NUMBERS: &[[u8; 2]] = section(1);
static RECORDS: &[[u8; 40]] = section(2);
static EXPANSIONS: &[[u8; 12]] = section(3);
static STRINGS: &[[u8; 1]] = section(4);
static DECOMPOSITIONS: &[[u8; 8]] = section(5);
static DECOMPOSITION_STRINGS: &[[u8; 1]] = section(6);
static NAMED_SEQUENCES: &[[u8; 1]] = section(7);

bitflags! {
    #[derive(Clone, Copy)]
    pub struct Property: u32 {
        const ALPHA = 1;
        const DECIMAL = 1 << 1;
        const DIGIT = 1 << 2;
        const NUMERIC = 1 << 3;
        const LOWER = 1 << 4;
        const UPPER = 1 << 5;
        const TITLE = 1 << 6;
        const CASED = 1 << 7;
        const CASE_IGNORABLE = 1 << 8;
        const SPACE = 1 << 9;
        const PRINTABLE = 1 << 10;
        /// One of its case mappings is several characters.
        const EXPANDS = 1 << 11;
        const ALNUM = 0b1111;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
    Title,
    Fold,
}

#[inline]
fn half_word(row: &[u8], at: usize) -> usize {
    u16::from_le_bytes([row[at], row[at + 1]]).into()
}

#[inline]
fn word(row: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([row[at], row[at + 1], row[at + 2], row[at + 3]])
}

fn pooled(pool: &'static [[u8; 1]], offset: usize) -> &'static str {
    let pool = pool.as_flattened();
    str::from_utf8(&pool[offset + 1..][..pool[offset].into()]).unwrap_or_default()
}

#[inline]
fn record(code: u32) -> &'static [u8; 40] {
    let code = code.min(char::MAX.into()) as usize;
    let block = half_word(&BLOCK_NUMBERS[code / BLOCK], 0);
    &RECORDS[half_word(&RECORD_NUMBERS[block * BLOCK + code % BLOCK], 0)]
}

#[inline]
pub fn properties(code: u32) -> Property {
    Property::from_bits_retain(word(record(code), 0))
}

/// Whether a character has any of these properties.
#[inline]
pub fn is(code: u32, any: Property) -> bool {
    properties(code).intersects(any)
}

#[inline]
pub fn is_space(code: u32) -> bool {
    if code < 0x80 { matches!(code, 9..=13 | 0x1c..=0x20) } else { is(code, Property::SPACE) }
}

pub fn is_line_break(code: u32) -> bool {
    matches!(code, 10..=13 | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029)
}

/// The first character of a case mapping.
#[inline]
pub fn simple_case(code: u32, case: Case) -> u32 {
    code.wrapping_add(word(record(code), 4 + 4 * case as usize))
}

/// A case mapping of a character that has `Property::EXPANDS`.
pub fn expanded_case(code: u32, case: Case) -> &'static str {
    let found = EXPANSIONS.binary_search_by_key(&code, |row| word(row, 0));
    found.map_or("", |index| pooled(STRINGS, half_word(&EXPANSIONS[index], 4 + 2 * case as usize)))
}

/// The decomposition field, as `unicodedata.decomposition` gives it.
pub fn decomposition(code: u32) -> &'static str {
    let found = DECOMPOSITIONS.binary_search_by_key(&code, |row| word(row, 0));
    found.map_or("", |index| pooled(DECOMPOSITION_STRINGS, word(&DECOMPOSITIONS[index], 4) as usize))
}

/// What `unicodedata` tells about a character.
#[derive(Clone, Copy)]
pub struct Details(&'static [u8]);

impl Details {
    pub fn of(code: u32) -> Details {
        Details(&record(code)[20..30])
    }

    /// As of Unicode 3.2, on which IDNA is defined.
    pub fn legacy(code: u32) -> Details {
        Details(&record(code)[30..])
    }

    pub fn category(self) -> &'static str {
        &"CnLuLlLtLmLoMnMcMeNdNlNoZsZlZpCcCfCsCoPcPdPsPePiPfPoSmScSkSo"[2 * usize::from(self.0[0])..][..2]
    }

    pub fn is_assigned(self) -> bool {
        self.0[0] != 0
    }

    pub fn bidirectional(self) -> &'static str {
        const DIRECTIONS: [&str; 24] = [
            "", "L", "LRE", "LRO", "R", "AL", "RLE", "RLO", "PDF", "EN", "ES", "ET", "AN", "CS", "B", "S", "WS", "ON",
            "NSM", "BN", "LRI", "RLI", "FSI", "PDI",
        ];
        DIRECTIONS[usize::from(self.0[1])]
    }

    pub fn east_asian_width(self) -> &'static str {
        ["F", "H", "W", "Na", "A", "N"][usize::from(self.0[2])]
    }

    pub fn combining(self) -> u8 {
        self.0[3]
    }

    pub fn is_mirrored(self) -> bool {
        self.0[4] != 0
    }

    pub fn decimal(self) -> Option<u8> {
        (self.0[5] != u8::MAX).then_some(self.0[5])
    }

    pub fn digit(self) -> Option<u8> {
        (self.0[6] != u8::MAX).then_some(self.0[6])
    }

    pub fn numeric(self) -> Option<f64> {
        pooled(STRINGS, half_word(self.0, 8)).parse().ok()
    }
}
