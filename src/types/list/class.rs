//! The `list` type.

use crate::object::prelude::List;

native_type! {
    pub static LIST: List = "list" { flags: BASE | MATCH_SELF | SEQUENCE, }
}
