//! The `int` type.

use crate::object::prelude::Int;

native_type! {
    pub static INT: Int = "int" { flags: BASE | MATCH_SELF | VARIABLE, }
    pub static BOOL: Int = "bool" { base: INT, }
}
