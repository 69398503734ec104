//! Letter case and character classes. Bytes know only those of ASCII.

use super::{Shared, Text, copy_short, map_bytes, utf8};
use crate::object::prelude::*;
use crate::rt::simd;
use crate::types::str::{CodePoints, StrBuilder};
use crate::types::unicode::{self, Case, Property};

/// Whether a capital sigma between these two texts ends a word.
fn is_final_sigma(before: &[u8], after: &[u8]) -> bool {
    let start = |&end: &usize| (end > 0).then(|| utf8::previous(before, end));
    let earlier = core::iter::successors(start(&before.len()), start).map(|at| utf8::decode(before, at).0);
    let counts = |code: &u32| !unicode::is(*code, Property::CASE_IGNORABLE);
    let is_cased = |code: Option<u32>| code.is_some_and(|code| unicode::is(code, Property::CASED));
    is_cased({ earlier }.find(counts)) && !is_cased(CodePoints(after).find(counts))
}

impl Text<'_> {
    /// Maps every character to one case. Nearly all keep their width, so a copy with ASCII mapped can be patched.
    #[inline(always)]
    fn to_case(&self, vm: &Vm, case: Case) -> PyResult {
        let (bytes, mut is_patched) = (&**self, true);
        let copy = self.build(vm, bytes.len(), self.length(), |out| {
            map_bytes(out, bytes, |byte| recase_ascii(byte, Some(case)));
            is_patched = !self.is_wide() || patch_case(out, bytes, case);
        });
        if is_patched { copy } else { self.recase(vm, |_, _| Some(case)) }
    }

    /// Maps each character to the case that `choose` picks, given its properties and those of the one before.
    #[inline(always)]
    fn recase(&self, vm: &Vm, choose: impl Fn(Property, Option<Property>) -> Option<Case>) -> PyResult {
        let mut previous = None;
        if !self.is_wide() {
            return self.build(vm, self.len(), self.len(), |out| {
                for (slot, &byte) in out.iter_mut().zip(&**self) {
                    let properties = ascii_case(byte);
                    *slot = recase_ascii(byte, choose(properties, previous.replace(properties)));
                }
            });
        }
        let (mut out, mut at) = (StrBuilder::new(), 0);
        while at < self.len() {
            let (code, next) = utf8::decode(self, at);
            let properties = if code < 0x80 { ascii_case(code as u8) } else { unicode::properties(code) };
            match choose(properties, previous.replace(properties)) {
                case if code < 0x80 => out.push_byte(recase_ascii(code as u8, case)),
                None => out.push_code_point(code),
                Some(Case::Lower) if code == 'Σ'.into() && is_final_sigma(&self[..at], &self[next..]) => out.push("ς"),
                Some(case) if properties.contains(Property::EXPANDS) => out.push(unicode::expanded_case(code, case)),
                Some(case) => out.push_code_point(unicode::simple_case(code, case)),
            }
            at = next;
        }
        out.finish(vm).into_py(vm)
    }

    /// Whether there are characters, and all are in a class.
    #[inline(always)]
    fn is_all(&self, class: Property, ascii: impl Fn(&u8) -> bool) -> bool {
        match self.is_wide() {
            true => CodePoints(self).all(|code| unicode::is(code, class)),
            false => !self.is_empty() && self.iter().all(ascii),
        }
    }

    /// Whether there are cased characters, and each `fits` where it is: after another one, or not.
    #[inline(always)]
    fn has_case(&self, fits: impl Fn(Property, bool) -> bool) -> bool {
        let (mut any, mut after_cased) = (false, false);
        let mut check = |properties: Property| {
            let is_cased = properties.intersects(Property::LOWER | Property::UPPER | Property::TITLE);
            any |= is_cased;
            fits(properties, core::mem::replace(&mut after_cased, is_cased)) || !is_cased
        };
        let all = match self.is_wide() {
            true => CodePoints(self).all(|code| check(unicode::properties(code))),
            false => self.iter().all(|&byte| check(ascii_case(byte))),
        };
        all && any
    }
}

/// Maps the characters beyond ASCII in a copy of some text, and says whether each could be done in its place.
fn patch_case(copy: &mut [u8], text: &[u8], case: Case) -> bool {
    for at in simd::positions(text, |lanes| lanes.within(0xc0, 0xff)) {
        let (code, next) = utf8::decode(text, at);
        let mapped = unicode::simple_case(code, case);
        if unicode::is(code, Property::EXPANDS) || code == 'Σ'.into() {
            return false;
        }
        if mapped != code {
            let (bytes, width) = utf8::encode(mapped);
            if width != next - at {
                return false;
            }
            copy_short(&mut copy[at..], &bytes[..width]);
        }
    }
    true
}

#[inline(always)]
fn recase_ascii(byte: u8, case: Option<Case>) -> u8 {
    match case {
        Some(Case::Lower | Case::Fold) => byte.to_ascii_lowercase(),
        Some(Case::Upper | Case::Title) => byte.to_ascii_uppercase(),
        None => byte,
    }
}

#[inline(always)]
fn ascii_case(byte: u8) -> Property {
    match byte {
        b'a'..=b'z' => Property::LOWER | Property::CASED,
        b'A'..=b'Z' => Property::UPPER | Property::CASED,
        _ => Property::empty(),
    }
}

methods! { impl Shared as CASE:
    /// Return a copy in lower case.
    #[signature = "($self, /)"]
    fn lower(this: Text, vm: &Vm) -> PyResult {
        // A word that is already in lower case keeps its hash.
        if this.len() <= 32 && simd::position(&this, |lanes| lanes.within(b'A', b'Z') | lanes.within(0x80, 0xff)).is_none() {
            return this.unchanged(vm);
        }
        this.to_case(vm, Case::Lower)
    }

    /// Return a copy in upper case.
    #[signature = "($self, /)"]
    fn upper(this: Text, vm: &Vm) -> PyResult {
        this.to_case(vm, Case::Upper)
    }

    /// Return a copy with upper and lower case exchanged.
    #[signature = "($self, /)"]
    fn swapcase(this: Text, vm: &Vm) -> PyResult {
        this.recase(vm, |own, _| match own.contains(Property::UPPER) {
            true => Some(Case::Lower),
            false => own.contains(Property::LOWER).then_some(Case::Upper),
        })
    }

    /// Return a copy with a capital first character, and the rest in lower case.
    #[signature = "($self, /)"]
    fn capitalize(this: Text, vm: &Vm) -> PyResult {
        this.recase(vm, |_, previous| Some(previous.map_or(Case::Title, |_| Case::Lower)))
    }

    /// Return a copy in which each word is capitalized.
    #[signature = "($self, /)"]
    fn title(this: Text, vm: &Vm) -> PyResult {
        this.recase(vm, |_, previous| Some(previous.filter(|p| p.contains(Property::CASED)).map_or(Case::Title, |_| Case::Lower)))
    }

    /// Return whether there are cased characters, all in lower case.
    #[signature = "($self, /)"]
    fn islower(this: Text, _vm: &Vm) -> bool {
        this.has_case(|own, _| own.contains(Property::LOWER))
    }

    /// Return whether there are cased characters, all in upper case.
    #[signature = "($self, /)"]
    fn isupper(this: Text, _vm: &Vm) -> bool {
        this.has_case(|own, _| own.contains(Property::UPPER))
    }

    /// Return whether there are words, all capitalized.
    #[signature = "($self, /)"]
    fn istitle(this: Text, _vm: &Vm) -> bool {
        this.has_case(|own, after_cased| own.contains(Property::LOWER) == after_cased)
    }

    /// Return whether there are characters, all letters.
    #[signature = "($self, /)"]
    fn isalpha(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::ALPHA, u8::is_ascii_alphabetic)
    }

    /// Return whether there are characters, all letters or numerals.
    #[signature = "($self, /)"]
    fn isalnum(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::ALNUM, u8::is_ascii_alphanumeric)
    }

    /// Return whether there are characters, all digits.
    #[signature = "($self, /)"]
    fn isdigit(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::DIGIT, u8::is_ascii_digit)
    }

    /// Return whether there are characters, all whitespace.
    #[signature = "($self, /)"]
    fn isspace(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::SPACE, |&byte| this.is_space(byte.into()))
    }

    /// Return whether no character is outside ASCII.
    #[signature = "($self, /)"]
    fn isascii(this: Text, _vm: &Vm) -> bool {
        if this.is_str() { !this.is_wide() } else { this.is_ascii() }
    }
}

methods! { impl Shared as UNICODE_CASE:
    /// Return a copy for comparing without regard to case.
    #[signature = "($self, /)"]
    fn casefold(this: Text, vm: &Vm) -> PyResult {
        this.to_case(vm, Case::Fold)
    }

    /// Return whether there are characters, all decimal digits.
    #[signature = "($self, /)"]
    fn isdecimal(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::DECIMAL, u8::is_ascii_digit)
    }

    /// Return whether there are characters, all with a numeric value.
    #[signature = "($self, /)"]
    fn isnumeric(this: Text, _vm: &Vm) -> bool {
        this.is_all(Property::NUMERIC, u8::is_ascii_digit)
    }

    /// Return whether repr() would show every character as it is.
    #[signature = "($self, /)"]
    fn isprintable(this: Text, _vm: &Vm) -> bool {
        this.is_empty() || this.is_all(Property::PRINTABLE, |byte| (b' '..=b'~').contains(byte))
    }
}
