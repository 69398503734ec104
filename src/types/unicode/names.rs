//! The names of characters.

use alloc::string::{String, ToString};

pub fn name(code: u32) -> Option<String> {
    Some(unicode_names2::name(char::from_u32(code)?)?.to_string())
}

/// The character with a name or an alias, in either case.
pub fn character(name: &str) -> Option<u32> {
    crate::compiler::source::character_named(name).map(u32::from)
}

/// The characters that have a name together.
pub fn sequence(name: &str) -> Option<&'static str> {
    let mut entries =
        str::from_utf8(super::NAMED_SEQUENCES.as_flattened()).ok()?.lines().filter_map(|line| line.split_once(';'));
    entries.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| text)
}
