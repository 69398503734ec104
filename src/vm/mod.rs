//! The register interpreter. docs/architecture.md explains how its parts fit together.

#[macro_use]
mod dispatch;

mod arguments;
mod cx;
mod dump;
mod entry;
mod fast;
mod frame;
mod frame_object;
pub(crate) mod general;
mod generator;
mod instructions;
mod introspection;
mod lower;
mod op;
mod program;
mod returns;
mod thread;
mod tracing;
mod typed;
mod unwind;
pub mod watch;

pub use entry::{RECURSION_LIMIT, call_function};
pub(crate) use fast::constructors::Blueprint;
pub use frame_object::FrameObject;
pub use general::coroutines::awaitable_iterator;
pub use generator::{Generator, GeneratorState, Resumption, Sent};
pub(crate) use instructions::Kind;
pub use introspection::expected_attributes;
pub use program::{Compiled, KnownProgram, Program};
pub use thread::Vm;
pub use tracing::monitoring;
