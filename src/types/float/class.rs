//! The `float` type.

use crate::object::prelude::Float;

native_type! {
    pub static FLOAT: Float = "float" { flags: BASE | MATCH_SELF, }
}
