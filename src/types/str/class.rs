//! The `str` type.

use crate::object::prelude::Str;

native_type! {
    pub static STR: Str = "str" { flags: BASE | MATCH_SELF, }
}
