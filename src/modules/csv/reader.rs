//! Reading rows.

use super::{Dialect, FIELD_LIMIT, Quoting, fail};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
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
        let special = [Some(dialect.delimiter), dialect.quote, dialect.escape]
            .map(|code| code.map_or(0, |code| code.min(0xff) as u8));
        while let Some(code) = rest.next() {
            self.state = self.character(code)?;
            if matches!(self.state, State::Bare | State::Quoted) {
                let is_plain = |&&byte: &&u8| {
                    (14..0x80).contains(&byte) && byte != special[0] && byte != special[1] && byte != special[2]
                };
                self.field
                    .push_ascii(rest.0.split_off(..rest.0.iter().take_while(is_plain).count()).unwrap_or_default());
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
