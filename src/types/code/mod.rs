//! Code objects.

mod storage;

pub use storage::{Code, CodeBody, CodeData};

native_type! {
    pub static CODE: Code = "code" { flags: WEAKREF, }
}
