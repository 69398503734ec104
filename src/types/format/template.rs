//! `str.format`, and the parsers of templates and field names that `_string` shares with it.

use super::spec::take_number;
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::str::StrBuilder;
use crate::types::text::utf8;

/// Literal text, and the replacement field after it.
pub struct Piece<'a> {
    pub literal: &'a [u8],
    pub field: Option<ReplacementField<'a>>,
}

pub struct ReplacementField<'a> {
    pub name: &'a [u8],
    pub conversion: Option<u32>,
    pub spec: &'a [u8],
}

type Parsed<T> = Result<T, &'static str>;

/// Takes the piece that starts the template.
#[inline]
pub fn take_piece<'a>(template: &mut &'a [u8]) -> Parsed<Piece<'a>> {
    let text = *template;
    let at = text.iter().position(|byte| matches!(byte, b'{' | b'}')).unwrap_or(text.len());
    let (kept, field);
    (kept, field, *template) = match &text[at..] {
        [] => (at, None, &[][..]),
        [brace, next, rest @ ..] if brace == next => (at + 1, None, rest),
        [b'}', ..] => return Err("Single '}' encountered in format string"),
        [_] => return Err("Single '{' encountered in format string"),
        [_, rest @ ..] => parse_field(rest).map(|(field, rest)| (at, Some(field), rest))?,
    };
    Ok(Piece { literal: &text[..kept], field })
}

fn parse_field(text: &[u8]) -> Parsed<(ReplacementField<'_>, &[u8])> {
    let mut at = 0;
    loop {
        match text.get(at) {
            None => return Err("expected '}' before end of string"),
            Some(b'{') => return Err("unexpected '{' in field name"),
            Some(b'[') => at += text[at..].iter().position(|&byte| byte == b']').unwrap_or(text.len() - at),
            Some(b'}' | b':' | b'!') => break,
            Some(_) => at += 1,
        }
    }
    let mut field = ReplacementField { name: &text[..at], conversion: None, spec: &[] };
    if text[at] == b'!' {
        if at + 1 == text.len() {
            return Err("end of string while looking for conversion specifier");
        }
        let (conversion, next) = utf8::decode(text, at + 1);
        (field.conversion, at) = (Some(conversion).filter(|&code| code != 0), next);
    }
    match text.get(at) {
        Some(b'}') => return Ok((field, &text[at + 1..])),
        Some(b':') | None => {}
        Some(_) => return Err("expected ':' after conversion specifier"),
    }
    let (rest, mut depth) = (text.get(at + 1..).unwrap_or_default(), 1);
    let closes = |&byte: &u8| {
        depth += isize::from(byte == b'{') - isize::from(byte == b'}');
        depth == 0
    };
    let end = rest.iter().position(closes).ok_or("unmatched '{' in format spec")?;
    field.spec = &rest[..end];
    Ok((field, &rest[end + 1..]))
}

/// Takes a name up to the next `.` or `[`.
pub fn take_name<'a>(path: &mut &'a [u8]) -> &'a [u8] {
    let name;
    (name, *path) = path.split_at(path.iter().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(path.len()));
    name
}

fn as_number(vm: &Vm, mut name: &[u8]) -> PyResult<Option<usize>> {
    Ok(checked(vm, take_number(&mut name))?.filter(|_| name.is_empty()))
}

/// A key as an integer if it is one, or else as a string.
pub fn key(vm: &Vm, name: &[u8]) -> PyResult {
    as_number(vm, name)?.map_or_else(|| Str::from_text(vm, name).into_py(vm), |index| Ok(index.into()))
}

/// Takes `.name` or `[key]`, and says whether it is an attribute.
pub fn take_step(vm: &Vm, path: &mut &[u8]) -> PyResult<(bool, Value)> {
    let is_attribute = path.starts_with(b".");
    let name = match *path {
        [b'.', rest @ ..] => {
            *path = rest;
            take_name(path)
        }
        [b'[', rest @ ..] => {
            let end = checked(vm, memchr::memchr(b']', rest).ok_or("Missing ']' in format string"))?;
            *path = &rest[end + 1..];
            &rest[..end]
        }
        _ => return raise!(vm, ValueError, "Only '.' or '[' may follow ']' in format field specifier"),
    };
    match name {
        [] => raise!(vm, ValueError, "Empty attribute in format string"),
        _ if is_attribute => Ok((true, Str::intern(vm, name)?.into())),
        _ => Ok((false, key(vm, name)?)),
    }
}

pub fn checked<T>(vm: &Vm, parsed: Parsed<T>) -> PyResult<T> {
    parsed.map_err(|message| error!(vm, ValueError, "{message}"))
}

/// Where the fields come from.
pub enum Source<'a> {
    Arguments(Args<'a>),
    Mapping(&'a Value),
}

struct Renderer<'a> {
    vm: &'a Vm,
    source: Source<'a>,
    /// Whether fields are numbered automatically, once that is known.
    automatic: Option<bool>,
    next_index: usize,
}

impl Renderer<'_> {
    fn argument(&mut self, name: &[u8]) -> PyResult {
        let (vm, number) = (self.vm, as_number(self.vm, name)?);
        if number.is_none() && !name.is_empty() {
            return match &self.source {
                Source::Mapping(mapping) => vm.get_item(mapping, &Str::from_text(vm, name)?.into()),
                Source::Arguments(args) => match args.keywords().find(|(key, _)| key.as_bytes() == name) {
                    Some((_, value)) => Ok(value.clone()),
                    None => Err(vm.key_error(&Str::from_text(vm, name)?.into())),
                },
            };
        }
        if *self.automatic.get_or_insert(name.is_empty()) != name.is_empty() {
            let styles = ["automatic field numbering", "manual field specification"];
            let (from, to) = (styles[usize::from(name.is_empty())], styles[usize::from(!name.is_empty())]);
            return raise!(vm, ValueError, "cannot switch from {from} to {to}");
        }
        let index = number.unwrap_or(self.next_index);
        self.next_index += 1;
        let Source::Arguments(args) = &self.source else {
            return raise!(vm, ValueError, "Format string contains positional fields");
        };
        let found = args.positional().get(index).cloned();
        found.ok_or_else(|| error!(vm, IndexError, "Replacement index {index} out of range for positional args tuple"))
    }

    fn value(&mut self, field: &ReplacementField) -> PyResult {
        let (vm, mut path) = (self.vm, field.name);
        let mut value = self.argument(take_name(&mut path))?;
        while !path.is_empty() {
            value = match take_step(vm, &mut path)? {
                (true, name) => vm.get_attribute(&value, vm.attribute_name(&name)?)?,
                (false, key) => vm.get_item(&value, &key)?,
            };
        }
        match field.conversion.map(|code| (char::from_u32(code), code)) {
            None => Ok(value),
            Some((Some('r'), _)) => vm.repr(&value).into_py(vm),
            Some((Some('s'), _)) => vm.str(&value).into_py(vm),
            Some((Some('a'), _)) => vm.ascii(&value).into_py(vm),
            Some((_, code)) => raise!(vm, ValueError, "Unknown conversion specifier {}", super::show_code(code)),
        }
    }

    fn render(&mut self, out: &mut StrBuilder, mut template: &[u8], depth: usize) -> PyResult<()> {
        if depth > 1 {
            return raise!(self.vm, ValueError, "Max string recursion exceeded");
        }
        while !template.is_empty() {
            if let ([b'{', b'}', rest @ ..], Source::Arguments(args), None | Some(true)) =
                (template, &self.source, self.automatic)
                && let Some(value) = args.positional().get(self.next_index)
            {
                super::write(out, self.vm, value, b"")?;
                (template, self.automatic, self.next_index) = (rest, Some(true), self.next_index + 1);
                continue;
            }
            let plain = simd::position(template, |lanes| lanes.is(b'{') | lanes.is(b'}')).unwrap_or(template.len());
            if plain > 0 {
                out.push_text(template.split_off(..plain).unwrap_or_default());
                continue;
            }
            let piece = checked(self.vm, take_piece(&mut template))?;
            out.push_text(piece.literal);
            let Some(field) = piece.field else { continue };
            let value = self.value(&field)?;
            if simd::find_byte(field.spec, b'{').is_some() {
                let mut spec = StrBuilder::new();
                self.render(&mut spec, field.spec, depth + 1)?;
                super::write(out, self.vm, &value, spec.finish(self.vm)?.as_bytes())?;
            } else {
                super::write(out, self.vm, &value, field.spec)?;
            }
        }
        Ok(())
    }
}

pub fn render(vm: &Vm, template: &Str, source: Source) -> PyResult<Ref<Str>> {
    let mut out = StrBuilder::new();
    Renderer { vm, source, automatic: None, next_index: 0 }.render(&mut out, template.as_bytes(), 0)?;
    out.finish(vm)
}
