//! The general form of each instruction: what it means, for operands of any type.

pub mod attributes;
pub mod build;
pub mod calls;
pub mod coroutines;
pub mod exceptions;
pub mod imports;
pub mod operators;
pub mod patterns;
pub mod variables;

mod prelude {
    pub use crate::object::prelude::*;
    pub use crate::vm::cx::Cx;
    pub use crate::vm::op::{Ip, mode};
}
