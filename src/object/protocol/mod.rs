//! The one general implementation of each operation on values, as methods of `Vm`.

pub mod attribute;
mod call;
mod compare;
mod container;
mod iterate;
pub mod number;
mod text;

pub use call::{Method, Recursion};
pub use iterate::Iter;
pub use text::ReprGuard;
