//! `co_linetable`: the source position of every code unit.
//!
//! An entry covers one to eight units. Its first byte is `1 | form (4 bits) | units - 1 (3 bits)`, and no other byte of
//! it has the top bit set. Lines are stored as differences, starting from the code's first line.

use alloc::vec::Vec;

/// A range of source. Lines count from 1 and columns, in bytes, from 0. A field that is unknown is -1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: i32,
    pub end_line: i32,
    pub column: i32,
    pub end_column: i32,
}

impl Position {
    pub const NONE: Position = Position { line: -1, end_line: -1, column: -1, end_column: -1 };

    /// The range from the start of this one to the end of `last`.
    pub const fn to(self, last: Position) -> Position {
        Position { end_line: last.end_line, end_column: last.end_column, ..self }
    }
}

const ONE_LINE: u8 = 10;
const NO_COLUMNS: u8 = 13;
const LONG: u8 = 14;
const NO_POSITION: u8 = 15;

/// The code units `start..end` and their position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: u32,
    pub end: u32,
    pub position: Position,
}

/// Decodes a table. A damaged one gives wrong positions, and nothing worse.
#[derive(Clone)]
pub struct Entries<'a> {
    bytes: core::slice::Iter<'a, u8>,
    line: i32,
    offset: u32,
}

pub fn entries(table: &[u8], first_line: i32) -> Entries<'_> {
    Entries { bytes: table.iter(), line: first_line, offset: 0 }
}

impl Entries<'_> {
    fn byte(&mut self) -> i32 {
        self.bytes.next().map_or(0, |&byte| byte.into())
    }

    fn unsigned(&mut self) -> i32 {
        let (mut value, mut shift) = (0i32, 0u32);
        loop {
            let byte = self.byte();
            value |= (byte & 63).unbounded_shl(shift);
            shift = shift.saturating_add(6);
            if byte & 64 == 0 {
                return value;
            }
        }
    }

    fn advance_line(&mut self) {
        let value = self.unsigned() as u32;
        let size = (value >> 1) as i32;
        self.line = self.line.wrapping_add(if value & 1 == 1 { -size } else { size });
    }
}

impl Iterator for Entries<'_> {
    type Item = Entry;

    #[inline]
    fn next(&mut self) -> Option<Entry> {
        let first = *self.bytes.next()?;
        let start = self.offset;
        self.offset = start.wrapping_add(u32::from(first & 7) + 1);
        let on_line = |line, column, end_column| Position { line, end_line: line, column, end_column };
        let position = match first >> 3 & 15 {
            NO_POSITION => Position::NONE,
            LONG => {
                self.advance_line();
                let end_line = self.line.wrapping_add(self.unsigned());
                let (column, end_column) = (self.unsigned().wrapping_sub(1), self.unsigned().wrapping_sub(1));
                Position { line: self.line, end_line, column, end_column }
            }
            NO_COLUMNS => {
                self.advance_line();
                on_line(self.line, -1, -1)
            }
            form @ ONE_LINE.. => {
                self.line = self.line.wrapping_add((form - ONE_LINE).into());
                on_line(self.line, self.byte(), self.byte())
            }
            form => {
                let second = self.byte();
                let column = i32::from(form) << 3 | second >> 4 & 7;
                on_line(self.line, column, column + (second & 15))
            }
        };
        Some(Entry { start, end: self.offset, position })
    }
}

/// The position of the code unit at `offset`.
pub fn position_at(table: &[u8], first_line: i32, offset: u32) -> Position {
    entries(table, first_line).find(|entry| offset < entry.end).map_or(Position::NONE, |entry| entry.position)
}

/// The line of the code unit at `offset`, if it has one.
pub fn line_at(table: &[u8], first_line: i32, offset: u32) -> Option<i32> {
    Some(position_at(table, first_line, offset).line).filter(|&line| line >= 0)
}

/// The runs of code units that share a line, as `(start, end, line)`, with -1 for no line.
pub fn line_ranges(table: &[u8], first_line: i32) -> impl Iterator<Item = (u32, u32, i32)> {
    let mut entries = entries(table, first_line).peekable();
    core::iter::from_fn(move || {
        let Entry { start, mut end, position } = entries.next()?;
        while let Some(entry) = entries.next_if(|entry| entry.position.line == position.line) {
            end = entry.end;
        }
        Some((start, end, position.line))
    })
}

/// Finds lines by binary search, for code that is asked often.
pub struct LineIndex(Vec<(u32, i32)>);

impl LineIndex {
    pub fn new(table: &[u8], first_line: i32) -> LineIndex {
        LineIndex(line_ranges(table, first_line).map(|(_, end, line)| (end, line)).collect())
    }

    pub fn line_at(&self, offset: u32) -> Option<i32> {
        let index = self.0.partition_point(|&(end, _)| end <= offset);
        self.0.get(index).map(|&(_, line)| line).filter(|&line| line >= 0)
    }
}

pub struct Encoder {
    table: Vec<u8>,
    line: i32,
}

impl Encoder {
    pub fn new(first_line: i32) -> Encoder {
        Encoder { table: Vec::new(), line: first_line }
    }

    /// Gives the next `units` code units a position.
    pub fn push(&mut self, position: Position, mut units: u32) {
        while units > 0 {
            let covered = units.min(8);
            self.entry(position, covered as u8);
            units -= covered;
        }
    }

    pub fn finish(self) -> Vec<u8> {
        self.table
    }

    fn entry(&mut self, Position { line, end_line, column, end_column }: Position, units: u8) {
        let head = |form: u8| 0x80 | form << 3 | (units - 1);
        if line < 0 {
            return self.table.push(head(NO_POSITION));
        }
        let step = line.wrapping_sub(core::mem::replace(&mut self.line, line));
        let signed_step = step.unsigned_abs() << 1 | u32::from(step < 0);
        if column < 0 || end_column < 0 {
            if end_line == line || end_line == -1 {
                self.table.push(head(NO_COLUMNS));
                return self.unsigned(signed_step);
            }
        } else if end_line == line {
            if step == 0 && column < 80 && (0..16).contains(&(end_column - column)) {
                return self.table.extend([head(column as u8 >> 3), ((column & 7) << 4 | (end_column - column)) as u8]);
            }
            if (0..3).contains(&step) && column < 128 && end_column < 128 {
                return self.table.extend([head(ONE_LINE + step as u8), column as u8, end_column as u8]);
            }
        }
        self.table.push(head(LONG));
        self.unsigned(signed_step);
        for value in [end_line.wrapping_sub(line), column.wrapping_add(1), end_column.wrapping_add(1)] {
            self.unsigned(value as u32);
        }
    }

    fn unsigned(&mut self, mut value: u32) {
        while value >= 64 {
            self.table.push(64 | value as u8 & 63);
            value >>= 6;
        }
        self.table.push(value as u8);
    }
}
