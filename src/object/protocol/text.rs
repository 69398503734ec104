//! `repr`, `str` and `format`.

use crate::object::prelude::*;

/// Marks a container as being shown, while it lives.
pub struct ReprGuard<'a>(&'a Vm, u64);

impl Drop for ReprGuard<'_> {
    fn drop(&mut self) {
        let mut showing = self.0.showing.borrow_mut();
        if let Some(index) = showing.iter().rposition(|&id| id == self.1) {
            showing.remove(index);
        }
    }
}

impl Vm {
    /// `None` if the container's `repr` is already under way, and should now be `[...]` or the like.
    pub fn enter_repr(&self, container: &Value) -> Option<ReprGuard<'_>> {
        let mut showing = self.showing.borrow_mut();
        (!showing.contains(&container.id())).then(|| {
            showing.push(container.id());
            ReprGuard(self, container.id())
        })
    }

    pub fn repr(&self, value: &Value) -> PyResult<Ref<Str>> {
        let _depth = self.recurse(" while getting the repr of an object")?;
        self.text_from(value.class().repr_slot(), value, "__repr__")
    }

    pub fn str(&self, value: &Value) -> PyResult<Ref<Str>> {
        if let Some(text) = value.exact::<Str>() {
            return Ok(text.to_ref());
        }
        if value.word().is_int() {
            return crate::types::int::text::to_str(self, value, 10);
        }
        let _depth = self.recurse(" while getting the str of an object")?;
        self.text_from(value.class().str_slot(), value, "__str__")
    }

    fn text_from(&self, slot: Option<crate::object::slots::UnaryFn>, value: &Value, name: &str) -> PyResult<Ref<Str>> {
        let Some(slot) = slot else {
            return Str::format(self, format_args!("<{} object at {:#x}>", value.type_name(), value.id()));
        };
        let text = slot(value, self)?.into_ref::<Str>();
        text.map_err(|other| error!(self, TypeError, "{name} returned non-string (type {})", other.type_name()))
    }

    /// Python's `ascii`.
    pub fn ascii(&self, value: &Value) -> PyResult<Ref<Str>> {
        let text = self.repr(value)?;
        if text.is_ascii() { Ok(text) } else { text.escaped_to_ascii(self) }
    }

    /// Python's `format`.
    pub fn format(&self, value: &Value, spec: &Str) -> PyResult<Ref<Str>> {
        if spec.is_empty() && (value.header().is_none() || value.exact::<Str>().is_some()) {
            return self.str(value);
        }
        if let Some(write) = crate::types::format::writer_of(value) {
            return crate::types::format::with(self, value, spec, write);
        }
        match self.call_special(value, name!("__format__"), core::slice::from_ref(&spec.as_value()))? {
            Some(text) => text
                .into_ref::<Str>()
                .map_err(|other| error!(self, TypeError, "__format__ must return a str, not {}", other.type_name())),
            None => raise!(self, TypeError, "Type {} doesn't define __format__", value.type_name()),
        }
    }
}
