//! The `tuple` type.

use crate::object::prelude::Tuple;

native_type! {
    pub static TUPLE: Tuple = "tuple" { flags: BASE | MATCH_SELF | SEQUENCE | VARIABLE, }
}
