//! Reading JSON.

use super::{ESCAPES, plain_prefix, text_of};
use crate::object::prelude::*;
use crate::rt::simd::first_word;
use crate::types::codecs::wide::join_surrogates;
use crate::types::str::StrBuilder;
use crate::types::text::search::same;
use crate::types::{float, int};

payload! {
    pub struct Scanner(ScannerData) of SCANNER {
        strict: bool,
        object_hook: Value,
        pairs_hook: Value,
        parse_float: Value,
        parse_int: Value,
        parse_constant: Value,
    }
}

native_type! {
    /// Reads one JSON value from a string, at an index.
    pub static SCANNER: Scanner = "_json.Scanner" { members: [Scanner::METHODS], slots: { call: Scanner::call } }
}

pub struct Reader<'a> {
    vm: &'a Vm,
    source: &'a Str,
    text: &'a [u8],
    at: usize,
    strict: bool,
    /// The items of the arrays and objects that are open. Each container is then made once, at its full size.
    pending: Vec<Value>,
}

/// Recent keys, so that each is made and hashed only once.
static KEYS: Global<RefCell<[Option<Ref<Str>>; 1024]>> = Global::new(RefCell::new([const { None }; 1024]));
const LONGEST_KEPT_KEY: usize = 64;

impl<'a> Reader<'a> {
    pub fn new(vm: &'a Vm, source: &'a Str, position: usize, strict: bool) -> Reader<'a> {
        Reader { vm, source, text: source.as_bytes(), at: source.offset_of(position), strict, pending: Vec::new() }
    }

    pub fn position(&self) -> usize {
        self.source.position_of(self.at)
    }

    #[cold]
    fn fail<T>(&self, message: &str, offset: usize) -> PyResult<T> {
        let (vm, class) = (self.vm, self.vm.import_attribute("json.decoder", "JSONDecodeError")?);
        let position = offset.checked_add(1).map_or(-1, |_| self.source.position_of(offset) as isize);
        let error = vm.call(&class, &[message.into_py(vm)?, self.source.into(), position.into()])?;
        Err(error.into_ref::<Exception>().map_or_else(|_| error!(vm, ValueError, "{message}"), |error| vm.raise(error)))
    }

    /// The next byte that is not a space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.text.get(self.at) {
            self.at += 1;
        }
        self.text.get(self.at).copied()
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, message: &str) -> PyResult<()> {
        if self.take(byte) { Ok(()) } else { self.fail(message, self.at) }
    }

    /// The rest of a string that has no escapes.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a [u8]> {
        let rest = &self.text[self.at..];
        let len = plain_prefix(rest, false);
        (rest.get(len) == Some(&b'"')).then(|| self.at += len + 1).map(|()| &rest[..len])
    }

    /// Reads the four digits after the `\u` here.
    fn unit(&mut self) -> PyResult<u32> {
        let digits = self.text.get(self.at + 2..self.at + 7).map(|digits| &digits[..4]);
        let unit = digits.and_then(|digits| {
            digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
        });
        self.at += 6;
        unit.map_or_else(|| self.fail("Invalid \\uXXXX escape", self.at - 5), Ok)
    }

    fn unicode_escape(&mut self) -> PyResult<u32> {
        let (high, after) = (self.unit()?, self.at);
        if (0xD800..0xDC00).contains(&high) && matches!(self.text[after..], [b'\\', b'u', _, _, _, _, _, ..]) {
            match self.unit()? {
                low @ 0xDC00..0xE000 => return Ok(join_surrogates(high, low)),
                _ => self.at = after,
            }
        }
        Ok(high)
    }

    /// Reads a string from after its opening quote.
    pub fn string(&mut self) -> PyResult<Ref<Str>> {
        let start = self.at;
        match self.plain_string() {
            Some(_) if self.source.is_ascii() => Str::from_ascii_range(self.vm, self.text, start, self.at - 1),
            Some(text) => Str::from_text(self.vm, text),
            None => self.escaped_string(),
        }
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> PyResult<Ref<Str>> {
        let (opening, mut out) = (self.at.wrapping_sub(1), StrBuilder::new());
        loop {
            let len = plain_prefix(&self.text[self.at..], false);
            out.push_text(&self.text[self.at..][..len]);
            self.at += len;
            let (code, size) = match self.text[self.at..] {
                [] | [b'\\'] => return self.fail("Unterminated string starting at", opening),
                [b'"', ..] => break,
                [b'\\', b'u', ..] => (self.unicode_escape()?, 0),
                [b'\\', letter, ..] => match ESCAPES[0].iter().position(|&known| known == letter) {
                    Some(index) => (ESCAPES[1][index].into(), 2),
                    None => return self.fail("Invalid \\escape", self.at),
                },
                _ if self.strict => return self.fail("Invalid control character at", self.at),
                [control, ..] => (control.into(), 1),
            };
            out.push_code_point(code);
            self.at += size;
        }
        self.at += 1;
        out.finish(self.vm)
    }

    fn key(&mut self) -> PyResult<Ref<Str>> {
        let Some(text) = self.plain_string() else { return self.string()?.interned(self.vm) };
        if text.len() > LONGEST_KEPT_KEY {
            return Str::intern(self.vm, text);
        }
        let ends = first_word(text) ^ first_word(&text[text.len().saturating_sub(8)..]).rotate_left(29);
        match &mut KEYS.borrow_mut()[((ends ^ text.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54) as usize] {
            Some(known) if known.as_bytes().len() == text.len() && same(known.as_bytes(), text) => Ok(known.clone()),
            slot => Ok(slot.insert(Str::from_text(self.vm, text)?).clone()),
        }
    }

    /// Reads items up to a closing bracket.
    #[inline]
    fn items(
        &mut self,
        close: u8,
        context: &'static str,
        mut item: impl FnMut(&mut Self) -> PyResult<()>,
    ) -> PyResult<()> {
        let _depth = self.vm.recurse(context)?;
        self.at += 1;
        if self.take(close) {
            return Ok(());
        }
        loop {
            self.peek();
            item(self)?;
            if self.take(close) {
                return Ok(());
            }
            self.expect(b',', "Expecting ',' delimiter")?;
        }
    }

    fn object(&mut self, hooks: &Scanner) -> PyResult {
        let (vm, height) = (self.vm, self.pending.len());
        self.items(b'}', " while decoding a JSON object from a unicode string", |this| {
            this.expect(b'"', "Expecting property name enclosed in double quotes")?;
            let key = this.key()?;
            this.expect(b':', "Expecting ':' delimiter")?;
            this.peek();
            let value = this.value(hooks)?;
            this.pending.grow(vm, 2)?;
            this.pending.extend([key.into(), value]);
            Ok(())
        })?;
        let pairs = self.pending[height..].as_chunks_mut::<2>().0;
        let (object, hook) = if let Some(hook) = hooks.pairs_hook.non_none() {
            let mut items = try_vec::<Value>(vm, pairs.len())?;
            for pair in pairs {
                items.push(Tuple::take_from(vm, pair)?.into());
            }
            (items.into_py(vm)?, Some(hook))
        } else {
            let dict = Dict::with_capacity(vm, pairs.len())?;
            pairs.iter_mut().try_for_each(|[key, value]| dict.set(vm, key, core::mem::take(value)))?;
            (dict.into(), hooks.object_hook.non_none())
        };
        self.pending.truncate(height);
        match hook {
            Some(hook) => vm.call1(hook, &object),
            None => Ok(object),
        }
    }

    fn number(&mut self, hooks: &Scanner) -> PyResult {
        let (vm, rest) = (self.vm, &self.text[self.at..]);
        let digits = |from: usize| {
            Some(from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > from)
        };
        let first = usize::from(rest.starts_with(b"-"));
        let Some(whole) = (if rest.get(first) == Some(&b'0') { Some(first + 1) } else { digits(first) }) else {
            return Err(vm.raise_new(&exc::StopIteration, &[self.position().into()]));
        };
        let fraction = if rest.get(whole) == Some(&b'.') { digits(whole + 1).unwrap_or(whole) } else { whole };
        let end = match rest[fraction..] {
            [b'e' | b'E', b'+' | b'-', ..] => digits(fraction + 2),
            [b'e' | b'E', ..] => digits(fraction + 1),
            _ => None,
        };
        let text = &rest[..end.unwrap_or(fraction)];
        self.at += text.len();
        match if text.len() == whole { &hooks.parse_int } else { &hooks.parse_float } {
            parse if text.len() == whole && parse.is_object(&INT) => {
                int::text::parse(vm, text, 10, || Str::from_text(vm, text))
            }
            parse if parse.is_object(&FLOAT) => Ok(float::text::parse(text).into()),
            parse => vm.call1(parse, &Str::from_text(vm, text)?.into()),
        }
    }

    fn value(&mut self, hooks: &Scanner) -> PyResult {
        let (vm, rest) = (self.vm, &self.text[self.at..]);
        let constant = |name: &str| Ok((vm.call1(&hooks.parse_constant, &name.into_py(vm)?)?, name.len()));
        let (value, size) = match rest.first() {
            Some(b'"') => {
                self.at += 1;
                return self.string().into_py(vm);
            }
            Some(b'{') => return self.object(hooks),
            Some(b'[') => {
                let height = self.pending.len();
                self.items(b']', " while decoding a JSON array from a unicode string", |this| {
                    let item = this.value(hooks)?;
                    this.pending.try_push(vm, item)
                })?;
                if height == 0 && self.pending.len() > 64 {
                    return core::mem::take(&mut self.pending).into_py(vm);
                }
                let mut items = try_vec(vm, self.pending.len() - height)?;
                items.extend(self.pending.drain(height..));
                return items.into_py(vm);
            }
            Some(b'0'..=b'9') => return self.number(hooks),
            _ if rest.starts_with(b"null") => (Value::NONE, 4),
            _ if rest.starts_with(b"true") => (Value::TRUE, 4),
            _ if rest.starts_with(b"false") => (Value::FALSE, 5),
            _ if rest.starts_with(b"NaN") => constant("NaN")?,
            _ if rest.starts_with(b"Infinity") => constant("Infinity")?,
            _ if rest.starts_with(b"-Infinity") => constant("-Infinity")?,
            _ => return self.number(hooks),
        };
        self.at += size;
        Ok(value)
    }
}

impl Scanner {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        Scanner::CALL[0].call(&self.as_value(), vm, args)
    }
}

methods! { impl Scanner as CALL:
    #[signature = "($self, /, string, idx)"]
    fn scan_once(&self, vm: &Vm, text: &Value, start: isize) -> PyResult<(Value, usize)> {
        let text = text_of(vm, text)?;
        let start = usize::try_from(start).map_err(|_| error!(vm, ValueError, "idx cannot be negative"))?;
        if start >= text.len() {
            return Err(vm.raise_new(&exc::StopIteration, &[start.into()]));
        }
        let mut reader = Reader::new(vm, text, start, self.strict);
        reader.pending.reserve(64);
        Ok((reader.value(self)?, reader.position()))
    }
}

methods! { impl Scanner as METHODS:
    /// Create a scanner with the settings of a decoder.
    #[signature = "($type, /, context)"]
    fn __new__(_cls: &Type, vm: &Vm, context: &Value) -> PyResult<Ref<Scanner>> {
        let setting = |name| vm.get_attribute(context, name);
        let data = ScannerData {
            strict: vm.is_true(&setting(name!("strict"))?)?,
            object_hook: setting(name!("object_hook"))?,
            pairs_hook: setting(name!("object_pairs_hook"))?,
            parse_float: setting(name!("parse_float"))?,
            parse_int: setting(name!("parse_int"))?,
            parse_constant: setting(name!("parse_constant"))?,
        };
        Scanner::alloc(vm, data)
    }
}
