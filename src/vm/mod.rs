//! The register interpreter.

mod pending;
mod thread;

pub use pending::expected_attributes;
pub use thread::Vm;
