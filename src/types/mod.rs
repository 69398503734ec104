//! The built-in types.

pub mod builtin;
pub mod bytes;
pub mod class;
pub mod code;
pub mod dict;
pub mod exceptions;
pub mod float;
pub mod int;
pub mod iterators;
pub mod list;
pub mod mapping_proxy;
pub mod module;
pub mod namespace;
pub mod range;
pub mod root;
pub mod sequence;
pub mod set;
pub mod singletons;
pub mod slice;
pub mod str;
pub mod struct_sequence;
pub mod tuple;
pub mod weakref;
