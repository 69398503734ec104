//! The `bytes` type.

use crate::object::prelude::Bytes;

native_type! {
    pub static BYTES: Bytes = "bytes" { flags: BASE | MATCH_SELF | VARIABLE, }
}
