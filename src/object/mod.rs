//! Values, references, the heap and its collector, type slots, and the macros that bind built-ins.
//!
//! `types/list/storage.rs` shows how a payload is declared, and `types/weakref.rs` how it becomes a Python type.

#[macro_use]
mod macros;

mod args;
pub mod buffer;
mod class;
mod convert;
mod error;
pub mod gc;
mod global;
mod heap;
mod instance;
mod layout;
mod native;
mod protocol;
mod reference;
mod selftest;
mod shape;
mod signature;
pub mod slots;
mod trace;
mod value;
pub mod weak;

pub use args::{Args, Keywords};
pub use class::{Type, TypeData, TypeFlags, TypeSpec};
pub use convert::{Argument, FromArg, FromValue, IntoPy, IntoResult, Receiver};
pub use error::{PyResult, Raised, TryVec, try_vec};
pub use global::{AddressHasher, Global, Lazy};
pub(crate) use heap::{allocate, allocate_at_once, allocate_exact, allocation_capacity, destroy, resize};
pub use instance::{Instance, InstanceData};
pub use layout::{Layout, Payload};
pub use native::{ModuleDef, NativeDef, NativeFn, NativeKind, bind};
pub use protocol::{Iter, Method, Recursion, ReprGuard, attribute, number};
pub use reference::{Flags, Header, Object, Ref};
pub use selftest::selftest;
pub use shape::Shape;
pub use slots::{Slot, Step};
pub use trace::{Field, Plain, Trace, Visitor};
pub use value::{Borrowed, Value, Word};

/// What every built-in needs: `use crate::object::prelude::*`.
pub mod prelude {
    pub use super::buffer::{Buffer, BufferFlags, WritableBuffer};
    pub use super::{
        Args, Argument, Borrowed, Field, FromArg, FromValue, Global, IntoPy, Lazy, ModuleDef, NativeDef, Object, Plain,
        PyResult, Raised, Ref, Trace, TryVec, Type, TypeFlags, Value, Visitor, try_vec,
    };
    pub use crate::bytecode::{BinaryOp, CompareOp};
    pub use crate::types::bytes::{BYTES, Bytes};
    pub use crate::types::class::TYPE;
    pub use crate::types::dict::{DICT, Dict};
    pub use crate::types::exceptions::{Exception, exc};
    pub use crate::types::float::{FLOAT, Float};
    pub use crate::types::int::{BOOL, INT, Int};
    pub use crate::types::list::{LIST, List};
    pub use crate::types::module::{MODULE, Module};
    pub use crate::types::root::OBJECT;
    pub use crate::types::str::{STR, Str};
    pub use crate::types::tuple::{TUPLE, Tuple};
    pub use crate::vm::Vm;
    pub use alloc::{boxed::Box, format, string::String, string::ToString, vec, vec::Vec};
    pub use core::cell::{Cell, RefCell};
}
