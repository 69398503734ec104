//! The built-in exceptions.

mod base;
pub mod exc;

pub use base::{Exception, ExceptionData};
