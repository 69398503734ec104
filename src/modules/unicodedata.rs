//! `unicodedata`: the Unicode character database, in its present version and in 3.2.

use crate::object::prelude::*;
use crate::types::str::{Character, StrBuilder};
use crate::types::unicode::{self, Details, names};
use unicode_normalization::UnicodeNormalization;

pub static DEF: ModuleDef = ModuleDef {
    name: "unicodedata",
    doc: "The Unicode character database.",
    functions: &[Database::METHODS],
    types: &[&DATABASE],
    init: |vm, module| {
        module.add(vm, "unidata_version", "15.0.0")?;
        module.add(vm, "ucd_3_2_0", Database::alloc(vm, DatabaseData {}))
    },
};

payload! {
    /// Version 3.2. The module's functions are its methods, with the module as their receiver.
    struct Database(DatabaseData) of DATABASE {}
}

native_type! {
    /// An earlier version of the database.
    static DATABASE: Database = "unicodedata.UCD" { members: [Database::METHODS, Database::PROPERTIES], }
}

#[derive(Clone, Copy)]
struct Version {
    is_legacy: bool,
}

impl crate::object::Receiver<'_> for Version {
    fn receive(_: &Vm, this: &Value) -> PyResult<Version> {
        Ok(Version { is_legacy: this.is_a(&DATABASE) })
    }
}

/// The characters whose decompositions were corrected after 3.2, with the ones that they had then.
const CORRECTED: [(char, char); 5] = [
    ('\u{2F868}', '\u{2136A}'),
    ('\u{2F874}', '\u{5F33}'),
    ('\u{2F91F}', '\u{43AB}'),
    ('\u{2F95F}', '\u{7AAE}'),
    ('\u{2F9BF}', '\u{4D57}'),
];

impl Version {
    fn details(self, character: Character) -> Details {
        if self.is_legacy { Details::legacy(character.0) } else { Details::of(character.0) }
    }

    fn has(self, code: u32) -> bool {
        !self.is_legacy || Details::legacy(code).is_assigned()
    }

    fn original(self, character: char) -> char {
        CORRECTED.iter().find(|pair| self.is_legacy && pair.0 == character).map_or(character, |pair| pair.1)
    }
}

fn or_default(vm: &Vm, found: Option<impl IntoPy>, default: Option<Value>, message: &str) -> PyResult {
    found.map(|found| found.into_py(vm)).or(default.map(Ok)).unwrap_or_else(|| raise!(vm, ValueError, "{message}"))
}

methods! { impl Database as PROPERTIES:
    /// The version of Unicode.
    #[getter]
    fn unidata_version(&self, _vm: &Vm) -> &'static str {
        "3.2.0"
    }
}

methods! { impl Database as METHODS:
    /// Return a character's value as a decimal digit.
    #[signature = "($self, chr, default=..., /)"]
    fn decimal(this: Version, vm: &Vm, character: Character, default: Option<Value>) -> PyResult {
        or_default(vm, this.details(character).decimal(), default, "not a decimal")
    }

    /// Return a character's value as a digit.
    #[signature = "($self, chr, default=..., /)"]
    fn digit(this: Version, vm: &Vm, character: Character, default: Option<Value>) -> PyResult {
        or_default(vm, this.details(character).digit(), default, "not a digit")
    }

    /// Return a character's numeric value, as a float.
    #[signature = "($self, chr, default=..., /)"]
    fn numeric(this: Version, vm: &Vm, character: Character, default: Option<Value>) -> PyResult {
        or_default(vm, this.details(character).numeric(), default, "not a numeric character")
    }

    /// Return a character's general category.
    #[signature = "($self, chr, /)"]
    fn category(this: Version, _vm: &Vm, character: Character) -> &'static str {
        this.details(character).category()
    }

    /// Return a character's bidirectional class.
    #[signature = "($self, chr, /)"]
    fn bidirectional(this: Version, _vm: &Vm, character: Character) -> &'static str {
        this.details(character).bidirectional()
    }

    /// Return a character's canonical combining class.
    #[signature = "($self, chr, /)"]
    fn combining(this: Version, _vm: &Vm, character: Character) -> u8 {
        this.details(character).combining()
    }

    /// Return 1 if a character is mirrored in right-to-left text, and otherwise 0.
    #[signature = "($self, chr, /)"]
    fn mirrored(this: Version, _vm: &Vm, character: Character) -> u8 {
        this.details(character).is_mirrored().into()
    }

    /// Return a character's East Asian width.
    #[signature = "($self, chr, /)"]
    fn east_asian_width(this: Version, _vm: &Vm, character: Character) -> &'static str {
        this.details(character).east_asian_width()
    }

    /// Return a character's decomposition mapping.
    #[signature = "($self, chr, /)"]
    fn decomposition(this: Version, _vm: &Vm, character: Character) -> &'static str {
        if this.has(character.0) { unicode::decomposition(character.0) } else { "" }
    }

    /// Return a character's name.
    #[signature = "($self, chr, default=..., /)"]
    fn name(this: Version, vm: &Vm, character: Character, default: Option<Value>) -> PyResult {
        or_default(vm, names::name(character.0).filter(|_| this.has(character.0)), default, "no such name")
    }

    /// Return the character with a name.
    #[signature = "($self, name, /)"]
    fn lookup(this: Version, vm: &Vm, name: &Value) -> PyResult<Ref<Str>> {
        let bytes = name.downcast::<Str>().map_or_else(|| vm.buffer(name), |text| Ok(Buffer::of_text(text)))?;
        let name = String::from_utf8_lossy(&bytes);
        let is_official = |code: u32| names::name(code).is_some_and(|official| official.eq_ignore_ascii_case(&name));
        match names::character(&name).filter(|&code| !this.is_legacy || is_official(code)) {
            Some(code) => Str::from_code_point(vm, code),
            None if name.len() > 256 => raise!(vm, KeyError, "name too long"),
            None => match names::sequence(&name).filter(|_| !this.is_legacy) {
                Some(text) => Str::new(vm, text),
                None => raise!(vm, KeyError, "undefined character name '{name}'"),
            },
        }
    }

    /// Return a string in the normal form NFC, NFKC, NFD or NFKD.
    #[signature = "($self, form, unistr, /)"]
    fn normalize(this: Version, vm: &Vm, form: &Str, text: &Str) -> PyResult<Ref<Str>> {
        if !matches!(form.as_bytes(), b"NFC" | b"NFKC" | b"NFD" | b"NFKD") && !text.is_empty() {
            return raise!(vm, ValueError, "invalid normalization form");
        }
        let is_normal = |text: &str| {
            let quick_check = match form.as_bytes() {
                b"NFC" => unicode_normalization::is_nfc_quick,
                b"NFKC" => unicode_normalization::is_nfkc_quick,
                b"NFD" => unicode_normalization::is_nfd_quick,
                _ => unicode_normalization::is_nfkd_quick,
            };
            !this.is_legacy && quick_check(text.chars()) == unicode_normalization::IsNormalized::Yes
        };
        if text.is_ascii() || text.as_str().is_some_and(is_normal) {
            return Ok(text.to_ref());
        }
        // Surrogates and unassigned characters stay as they are, and nothing combines across them.
        let (mut out, mut codes) = (StrBuilder::new(), text.code_points().peekable());
        while codes.peek().is_some() {
            let is_known = |&code: &u32| char::from_u32(code).is_some() && this.has(code);
            let run = core::iter::from_fn(|| codes.next_if(is_known)).filter_map(char::from_u32).map(|c| this.original(c));
            let push = |character: char| out.push_code_point(character.into());
            match form.as_bytes() {
                b"NFC" => run.nfc().for_each(push),
                b"NFKC" => run.nfkc().for_each(push),
                b"NFD" => run.nfd().for_each(push),
                _ => run.nfkd().for_each(push),
            }
            codes.next().into_iter().for_each(|code| out.push_code_point(code));
        }
        out.finish(vm)
    }

    /// Return whether a string is in the normal form NFC, NFKC, NFD or NFKD.
    #[signature = "($self, form, unistr, /)"]
    fn is_normalized(this: Version, vm: &Vm, form: &Str, text: &Str) -> PyResult<bool> {
        Ok(Database::normalize(this, vm, form, text)?.equals(text))
    }
}
