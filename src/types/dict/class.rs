//! The `dict` type.

use crate::object::prelude::Dict;

native_type! {
    pub static DICT: Dict = "dict" { flags: BASE | MATCH_SELF | MAPPING, }
}
