//! CPython 3.12's code format. This layer knows nothing of Python objects, so `build.rs` includes it too.

#![deny(unsafe_code)]

mod code_unit;
mod constant;
mod decode;
pub mod exception_table;
pub mod line_table;
pub mod marshal;
mod opcode;
mod operands;
pub mod packed;
pub mod pyc;

pub use code_unit::{CodeFlags, CodeUnit, LocalKind};
pub use constant::{Constant, Text, code_points, push_code_point};
pub use decode::{Instruction, Instructions, InvalidInstruction};
pub use exception_table::Handler;
pub use line_table::Position;
pub use opcode::{JumpKind, Opcode};
pub use operands::{BinaryOp, CompareOp, Conversion, FunctionParts, Intrinsic1, Intrinsic2};
