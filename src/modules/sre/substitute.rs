//! Replacing matches, by templates and by functions.

use super::found::Match;
use super::pattern::Pattern;
use super::scanner::{self, Cursor, Found, Subject};
use crate::object::prelude::*;
use crate::rt::room::Room;
use crate::rt::simd::find_byte;
use crate::types::text::copy_short;

payload! {
    /// Each literal but the last is followed by a group.
    pub struct Template(TemplateData) of TEMPLATE { literals: Vec<Value>, groups: Vec<usize> }
}

native_type! {
    static TEMPLATE: Template = "_sre.SRE_Template" {}
}

/// The result so far.
struct Output<'a> {
    subject: &'a Subject<'a>,
    bytes: Vec<u8>,
    /// How many pieces there have been, for the sake of an error message.
    pieces: usize,
}

impl Output<'_> {
    #[inline]
    fn push(&mut self, vm: &Vm, piece: &[u8]) -> PyResult<()> {
        self.pieces += usize::from(!piece.is_empty());
        self.bytes.grow(vm, piece.len())?;
        self.bytes.write_spare(|room| {
            copy_short(room, piece);
            piece.len()
        });
        Ok(())
    }

    #[inline]
    fn push_value(&mut self, vm: &Vm, piece: &Value) -> PyResult<()> {
        let (index, is_str) = (self.pieces, self.subject.is_str());
        let expected = if is_str { "str instance" } else { "a bytes-like object" };
        let refuse =
            || error!(vm, TypeError, "sequence item {index}: expected {expected}, {} found", piece.type_name());
        match is_str {
            true => self.push(vm, piece.downcast::<Str>().ok_or_else(refuse)?.as_bytes()),
            false => self.push(vm, &vm.buffer(piece).map_err(|_| refuse())?),
        }
    }

    fn finish(&self, vm: &Vm) -> PyResult {
        if self.subject.is_str() {
            Str::from_text(vm, &self.bytes).into_py(vm)
        } else {
            self.bytes.as_slice().into_py(vm)
        }
    }
}

impl Template {
    pub fn new(vm: &Vm, items: &List) -> PyResult<Ref<Template>> {
        let items = items.to_vec(vm)?;
        let group = |item: &Value| match item.is_int() {
            true => usize::try_from(vm.to_isize(item)?).map_err(|_| error!(vm, TypeError, "invalid template")),
            false => raise!(vm, TypeError, "an integer is required"),
        };
        if items.len() % 2 == 0 {
            return raise!(vm, TypeError, "invalid template");
        }
        let groups = items.iter().skip(1).step_by(2).map(group).collect::<PyResult<_>>()?;
        Template::alloc(vm, TemplateData { literals: items.into_iter().step_by(2).collect(), groups })
    }

    fn parse(vm: &Vm, pattern: &Pattern, text: &Value) -> PyResult<Ref<Template>> {
        let template = match pattern.recent.get().filter(|(known, _)| known.is(text)) {
            Some((_, template)) => template,
            None => {
                // `re` keeps templates by their text, which must be hashable.
                let plain = match text.downcast::<Str>() {
                    Some(text) => text.to_exact(vm)?.into(),
                    None if vm.is_buffer(text) => vm.to_bytes(text)?.into(),
                    None => text.clone(),
                };
                let template =
                    vm.call2(&vm.import_attribute("re", "_compile_template")?, &pattern.as_value(), &plain)?;
                pattern.recent.set(Some((plain, template.clone())));
                template
            }
        };
        let template = template.into_ref::<Template>();
        template.map_err(|other| {
            error!(vm, RuntimeError, "the result of compiling a replacement string is {}", other.type_name())
        })
    }

    fn write(&self, vm: &Vm, out: &mut Output, found: &Found) -> PyResult<()> {
        for (index, literal) in self.literals.iter().enumerate() {
            out.push_value(vm, literal)?;
            match self.groups.get(index) {
                Some(&group) if group > found.marks.len() / 2 => return raise!(vm, IndexError, "no such group"),
                Some(&group) => out.push(vm, out.subject.range(found.span(group).unwrap_or_default()))?,
                None => {}
            }
        }
        Ok(())
    }
}

pub fn expand(vm: &Vm, pattern: &Pattern, template: &Value, subject: &Subject, found: &Found) -> PyResult {
    let mut out = Output { subject, bytes: Vec::new(), pieces: 0 };
    Template::parse(vm, pattern, template)?.write(vm, &mut out, found)?;
    out.finish(vm)
}

/// The new string, and the number of matches replaced.
pub fn substitute(
    vm: &Vm,
    pattern: &Pattern,
    replacement: &Value,
    string: &Value,
    limit: Option<isize>,
) -> PyResult<(Value, usize)> {
    let is_function = vm.is_callable(replacement);
    let is_literal = || {
        Subject::new(vm, replacement)
            .map_err(|_| vm.clear_exception())
            .is_ok_and(|text| find_byte(&text, b'\\').is_none())
    };
    let template = (!is_function && !is_literal()).then(|| Template::parse(vm, pattern, replacement)).transpose()?;
    let subject = &Subject::new(vm, string)?;
    let (mut out, mut copied) = (Output { subject, bytes: Vec::new(), pieces: 0 }, 0);
    let count = Cursor::new(subject, None, None).for_each(vm, pattern, subject, scanner::limit(limit), |found| {
        if copied == 0 {
            out.bytes.grow(vm, subject.len())?;
        }
        out.push(vm, subject.range((core::mem::replace(&mut copied, found.end), found.start)))?;
        match &template {
            Some(template) => template.write(vm, &mut out, &found),
            None if !is_function => out.push_value(vm, replacement),
            None => {
                let piece = vm.call1(replacement, &Match::new(vm, pattern, string, &found)?.into())?;
                piece.non_none().map_or(Ok(()), |piece| out.push_value(vm, piece))
            }
        }
    })?;
    if count == 0 {
        return Ok((subject.slice(vm, (0, subject.len()))?, 0));
    }
    out.push(vm, &subject[copied..])?;
    Ok((out.finish(vm)?, count))
}
