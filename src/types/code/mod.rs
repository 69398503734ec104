//! Code objects.

mod class;
mod convert;
mod storage;

pub use class::CODE;
pub use convert::{Constants, text_constant, to_constant};
pub use storage::{Code, CodeBody, CodeData, CodeHeader, KEEP_COLUMNS};
