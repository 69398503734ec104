//! Reading rows.

use super::{Dialect, FIELD_LIMIT, Quoting, fail};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::rt::simd::{self, Lanes};
use crate::types::str::StrBuilder;

payload! {
    pub struct Reader(ReaderData) of READER { lines: Value, dialect: Ref<Dialect>, line_number: Cell<usize>, width: Cell<usize> }
}

native_type! {
    /// An iterator over the rows of CSV text.
    pub(super) static READER: Reader = "_csv.reader" { members: [Reader::METHODS], slots: { iter: self_iter, next: Reader::next } }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    RowStart,
    FieldStart,
    Bare,
    /// Bare, and going on to the next line because its line break was escaped.
    Continued,
    Quoted,
    /// Just after a quote inside quotes, which may be the closing one.
    AfterQuote,
    Escaped {
        in_quotes: bool,
    },
    RowEnd,
}

struct Row<'a> {
    vm: &'a Vm,
    dialect: &'a Dialect,
    state: State,
    fields: Vec<Value>,
    field: StrBuilder,
    was_quoted: bool,
}

impl Dialect {
    /// How many bytes at the start are ASCII that means nothing in this dialect.
    #[inline]
    pub(super) fn plain_prefix(&self, text: &[u8]) -> usize {
        let byte = |code: Option<u32>| code.map_or(0, |code| code.min(0xff) as u8);
        let (delimiter, quote, escape) = (byte(Some(self.delimiter)), byte(self.quote), byte(self.escape));
        let is_special =
            |lanes: Lanes| !lanes.within(14, 0x7f) | lanes.is(delimiter) | lanes.is(quote) | lanes.is(escape);
        simd::position(text, is_special).unwrap_or(text.len())
    }
}

impl Row<'_> {
    fn end_field(&mut self, next: State) -> PyResult<State> {
        let (vm, text) = (self.vm, self.field.finish(self.vm)?);
        if text.len() as isize > FIELD_LIMIT.get().max(0) {
            return fail(vm, &format!("field larger than field limit ({})", FIELD_LIMIT.get()));
        }
        let is_number =
            !core::mem::take(&mut self.was_quoted) && !text.is_empty() && *self.dialect.quoting == Quoting::NonNumeric;
        self.fields
            .try_push(vm, if is_number { vm.convert_to_float(&text.as_value())?.into() } else { text.into() })?;
        self.field.clear();
        Ok(next)
    }

    fn keep(&mut self, code: u32, next: State) -> PyResult<State> {
        self.field.push_code_point(code);
        Ok(next)
    }

    #[inline]
    fn character(&mut self, code: u32) -> PyResult<State> {
        use State::*;
        let (dialect, is_break) = (self.dialect, matches!(code, 10 | 13));
        let (is_quote, is_escape) = (Some(code) == dialect.active_quote(), Some(code) == dialect.escape);
        match self.state {
            RowStart | RowEnd if is_break => Ok(RowEnd),
            RowEnd => fail(
                self.vm,
                "new-line character seen in unquoted field - do you need to open the file with newline=''?",
            ),
            Escaped { in_quotes: true } => self.keep(code, Quoted),
            Escaped { .. } => self.keep(code, if is_break { Continued } else { Bare }),
            Quoted if is_escape => Ok(Escaped { in_quotes: true }),
            Quoted if is_quote => Ok(if dialect.doubles_quotes { AfterQuote } else { Bare }),
            Quoted => self.keep(code, Quoted),
            AfterQuote if is_quote => self.keep(code, Quoted),
            _ if is_break => self.end_field(RowEnd),
            RowStart | FieldStart if is_quote => {
                self.was_quoted = true;
                Ok(Quoted)
            }
            RowStart | FieldStart | Bare | Continued if is_escape => Ok(Escaped { in_quotes: false }),
            RowStart | FieldStart if code == 32 && dialect.skips_spaces => Ok(FieldStart),
            _ if code == dialect.delimiter => self.end_field(FieldStart),
            AfterQuote if dialect.is_strict => {
                let [delimiter, quote] =
                    [dialect.delimiter, dialect.quote.unwrap_or(0)].map(|code| char::from_u32(code).unwrap_or('?'));
                fail(self.vm, &format!("'{delimiter}' expected after '{quote}'"))
            }
            state => self.keep(code, if state == Continued { Continued } else { Bare }),
        }
    }

    /// Takes a line, and says whether it ended the row.
    fn line(&mut self, line: &Str) -> PyResult<bool> {
        let (dialect, mut rest) = (self.dialect, line.code_points());
        let keeps_text = !dialect.skips_spaces && *dialect.quoting != Quoting::NonNumeric && dialect.delimiter < 0x80;
        loop {
            // A field of plain characters needs no copy of its own.
            while keeps_text && matches!(self.state, State::RowStart | State::FieldStart) {
                let len = dialect.plain_prefix(rest.0);
                self.state = match rest.0.get(len) {
                    _ if len as isize > FIELD_LIMIT.get() => break,
                    Some(&byte) if u32::from(byte) == dialect.delimiter => State::FieldStart,
                    Some(b'\r' | b'\n') if len > 0 => State::RowEnd,
                    _ => break,
                };
                self.fields.try_push(self.vm, Str::from_ascii_range(self.vm, rest.0, 0, len)?.into())?;
                rest.0 = &rest.0[len + 1..];
            }
            let Some(code) = rest.next() else { break };
            self.state = self.character(code)?;
            if matches!(self.state, State::Bare | State::Quoted) {
                self.field.push_ascii(rest.0.split_off(..dialect.plain_prefix(rest.0)).unwrap_or_default());
            }
        }
        self.state = match self.state {
            State::RowStart | State::RowEnd => State::RowStart,
            State::FieldStart | State::Bare | State::AfterQuote => self.end_field(State::RowStart)?,
            State::Escaped { in_quotes } => self.keep(10, if in_quotes { State::Quoted } else { State::Bare })?,
            unfinished => unfinished,
        };
        Ok(self.state == State::RowStart)
    }
}

impl Reader {
    pub(super) fn new(vm: &Vm, lines: Value, dialect: Ref<Dialect>) -> PyResult<Ref<Reader>> {
        Reader::alloc(vm, ReaderData { lines, dialect, line_number: Cell::new(0), width: Cell::new(0) })
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let (fields, field) = (try_vec(vm, self.width.get())?, StrBuilder::new());
        let mut row = Row { vm, dialect: &self.dialect, state: State::RowStart, fields, field, was_quoted: false };
        loop {
            let Some(line) = vm.next_inner(&self.lines)? else {
                match row.state {
                    State::RowStart => return Ok(None),
                    _ if self.dialect.is_strict => return fail(vm, "unexpected end of data"),
                    _ => row.end_field(State::RowStart)?,
                };
                break;
            };
            let Some(line) = line.downcast::<Str>() else {
                let found = line.type_name();
                return fail(
                    vm,
                    &format!("iterator should return strings, not {found} (the file should be opened in text mode)"),
                );
            };
            self.line_number.update(|number| number + 1);
            if row.line(line)? {
                break;
            }
        }
        self.width.set(row.fields.len());
        row.fields.into_py(vm).map(Some)
    }
}

methods! { impl Reader as METHODS:
    /// The dialect in use.
    #[getter]
    fn py_dialect(&self, _vm: &Vm) -> Value {
        self.dialect.to_value()
    }

    /// How many lines have been read.
    #[getter]
    fn line_num(&self, _vm: &Vm) -> usize {
        self.line_number.get()
    }
}
