//! `str.translate` and `str.maketrans`.

use super::StrBuilder;
use crate::object::prelude::*;

/// What a table does with a character.
#[derive(Clone)]
enum Entry {
    Character(u32),
    Text(Ref<Str>),
}

fn look_up(vm: &Vm, table: &Value, code: u32) -> PyResult<Entry> {
    let found = match table.exact::<Dict>() {
        Some(dict) => dict.get(vm, &code.into())?,
        None => vm.catch(vm.get_item(table, &code.into()), &exc::LookupError)?,
    };
    match found.map(Value::into_ref::<Str>) {
        None => Ok(Entry::Character(code)),
        Some(Ok(text)) => Ok(Entry::Text(text)),
        Some(Err(value)) if value.is_none() => Ok(Entry::Text(Str::empty())),
        Some(Err(value)) => match value.as_i64() {
            Some(code @ 0..=0x10FFFF) => Ok(Entry::Character(code as u32)),
            _ if value.is_int() => raise!(vm, ValueError, "character mapping must be in range(0x110000)"),
            _ => raise!(vm, TypeError, "character mapping must return integer, None or str"),
        },
    }
}

fn table_from_dict(vm: &Vm, source: &Value) -> PyResult<Ref<Dict>> {
    let Some(source) = source.exact::<Dict>() else {
        return raise!(vm, TypeError, "if you give only one argument to maketrans it must be a dict");
    };
    let table = Dict::new(vm)?;
    for (key, value) in source.entries() {
        let key = match key.downcast::<Str>() {
            Some(text) if text.len() == 1 => text.code_point_at(0).into(),
            Some(_) => return raise!(vm, ValueError, "string keys in translate table must be of length 1"),
            None if key.is_int() => key,
            None => return raise!(vm, TypeError, "keys in translate table must be strings or integers"),
        };
        table.set(vm, &key, value)?;
    }
    Ok(table)
}

methods! { impl Str as TRANSLATION:
    /// Return a copy with each character replaced by what the table has for its code, if anything.
    #[signature = "($self, table, /)"]
    fn translate(&self, vm: &Vm, table: &Value) -> PyResult<Ref<Str>> {
        // For each ASCII character, what it has been seen to become: one of ASCII, or nothing.
        const UNKNOWN: u8 = 0xff;
        const DELETED: u8 = 0xfe;
        let (mut out, mut known, mut rest) = (StrBuilder::new(), [UNKNOWN; 256], self.code_points());
        loop {
            out.push_with(rest.0.len(), |room| {
                let (mut read, mut written) = (0, 0);
                while let Some(byte @ ..=DELETED) = rest.0.get(read).map(|&byte| known[usize::from(byte)]) {
                    room[written] = byte;
                    (read, written) = (read + 1, written + usize::from(byte != DELETED));
                }
                rest.0 = &rest.0[read..];
                (written, written)
            });
            let Some(code) = rest.next() else { return out.finish(vm) };
            let start = out.as_bytes().len();
            match look_up(vm, table, code)? {
                Entry::Character(code) => out.push_code_point(code),
                Entry::Text(text) => out.push_str(&text),
            }
            if let (..0x80, added @ ([] | [_])) = (code, &out.checked_bytes(vm)?[start..]) {
                known[code as usize] = added.first().copied().unwrap_or(DELETED);
            }
        }
    }

    /// Return a table for translate(): from a dict, or mapping x to y and deleting z.
    #[staticmethod]
    #[signature = "(x, y=..., z=..., /)"]
    fn maketrans(_cls: &Value, vm: &Vm, from: &Value, to: Option<&Str>, deleted: Option<&Str>) -> PyResult<Ref<Dict>> {
        let Some(to) = to else { return table_from_dict(vm, from) };
        let Some(from) = from.downcast::<Str>() else {
            return raise!(vm, TypeError, "first maketrans argument must be a string if there is a second argument");
        };
        if from.len() != to.len() {
            return raise!(vm, ValueError, "the first two maketrans arguments must have equal length");
        }
        let table = Dict::new(vm)?;
        from.code_points().zip(to.code_points()).try_for_each(|(from, to)| table.set(vm, &from.into(), to.into()))?;
        deleted.into_iter().flat_map(Str::code_points).try_for_each(|code| table.set(vm, &code.into(), Value::NONE))?;
        Ok(table)
    }
}
