//! The register interpreter.

mod pending;
mod thread;

pub use pending::{Compiled, expected_attributes};
pub use thread::Vm;
