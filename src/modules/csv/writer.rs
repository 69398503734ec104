//! Writing rows.

use super::{Dialect, Quoting, fail};
use crate::object::prelude::*;
use crate::types::str::StrBuilder;

payload! {
    pub struct Writer(WriterData) of WRITER { pub write: Value, pub(super) dialect: Ref<Dialect> }
}

native_type! {
    /// Writes rows as CSV text.
    pub(super) static WRITER: Writer = "_csv.writer" { members: [Writer::METHODS], }
}

impl Dialect {
    fn is_special(&self, code: u32) -> bool {
        code == self.delimiter
            || [self.quote, self.escape, Some(10), Some(13)].contains(&Some(code))
            || self.terminator.code_points().any(|ending| ending == code)
    }

    /// Whether a special character is escaped, where otherwise the field would be quoted.
    fn escapes(&self, code: u32) -> bool {
        *self.quoting == Quoting::None
            || if Some(code) == self.quote { !self.doubles_quotes } else { Some(code) == self.escape }
    }

    fn write_field(&self, vm: &Vm, out: &mut StrBuilder, text: &Str, must_quote: bool) -> PyResult<()> {
        let specials = || text.code_points().filter(|&code| self.is_special(code));
        let ends_as_usual = matches!(self.terminator.as_bytes(), b"\r\n" | b"\n");
        let is_plain =
            ends_as_usual && self.plain_prefix(text.as_bytes()) == text.as_bytes().len() || specials().next().is_none();
        let quote = self.quote.filter(|_| must_quote || !is_plain && specials().any(|code| !self.escapes(code)));
        quote.into_iter().for_each(|quote| out.push_code_point(quote));
        if is_plain {
            out.push_str(text);
        }
        for code in text.code_points().take_while(|_| !is_plain) {
            if self.is_special(code) && self.escapes(code) {
                out.push_code_point(self.escape.map_or_else(|| fail(vm, "need to escape, but no escapechar set"), Ok)?);
            } else if Some(code) == self.quote {
                out.push_code_point(code);
            }
            out.push_code_point(code);
        }
        quote.into_iter().for_each(|quote| out.push_code_point(quote));
        Ok(())
    }
}

methods! { impl Writer as METHODS:
    /// Write an iterable of fields as one line.
    #[signature = "($self, row, /)"]
    fn writerow(&self, vm: &Vm, row: &Value) -> PyResult {
        let Some(fields) = vm.catch(vm.iterate(row), &exc::TypeError)? else {
            return fail(vm, &format!("iterable expected, not {}", row.type_name()));
        };
        let (dialect, mut out, mut count) = (&self.dialect, StrBuilder::new(), 0);
        for field in fields {
            let field = field?;
            let must_quote = match *dialect.quoting {
                Quoting::All => true,
                Quoting::NonNumeric => !(vm.is_index(&field) || field.class().float_slot().is_some() || field.is_a(&crate::types::complex::COMPLEX)),
                Quoting::Strings => field.is_a(&STR),
                Quoting::NotNull => !field.is_none(),
                Quoting::Minimal | Quoting::None => false,
            };
            let text = field.downcast::<Str>().or(field.is_none().then(|| name!(""))).map_or_else(|| vm.str(&field), |text| Ok(text.to_ref()))?;
            let would_vanish = text.is_empty() && dialect.delimiter == 32 && dialect.skips_spaces;
            if would_vanish && !must_quote && !matches!(*dialect.quoting, Quoting::Minimal | Quoting::NonNumeric) {
                return fail(vm, "empty field must be quoted if delimiter is a space and skipinitialspace is true");
            }
            out.push_repeated(dialect.delimiter, count.min(1));
            dialect.write_field(vm, &mut out, &text, must_quote || would_vanish)?;
            count += 1;
        }
        if count > 0 && out.as_bytes().is_empty() {
            if !matches!(*dialect.quoting, Quoting::Minimal) {
                return fail(vm, "single empty field record must be quoted");
            }
            dialect.write_field(vm, &mut out, name!(""), true)?;
        }
        out.push_str(&dialect.terminator);
        vm.call1(&self.write, &out.finish(vm)?.into())
    }

    /// Write each of an iterable of rows.
    #[signature = "($self, rows, /)"]
    fn writerows(&self, vm: &Vm, rows: &Value) -> PyResult<()> {
        vm.iterate(rows)?.try_for_each(|row| self.writerow(vm, &row?).map(drop))
    }

    /// The dialect in use.
    #[getter]
    fn py_dialect(&self, _vm: &Vm) -> Value {
        self.dialect.to_value()
    }
}
