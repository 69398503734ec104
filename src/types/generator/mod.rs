//! Generators, coroutines and asynchronous generators, as Python code sees them.

mod asynchronous;
mod class;
mod protocol;

pub use asynchronous::{ASYNC_GENERATOR, AsyncHooks, Step as AsyncStep};
pub use class::{COROUTINE, GENERATOR};
pub use protocol::{
    Lifecycle, {check_throw, exception_from},
};
