//! A compiled function, class body or module, as plain data.

use alloc::vec::Vec;

use super::{Constant, Text};

bitflags::bitflags! {
    /// `co_flags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CodeFlags: u32 {
        const OPTIMIZED = 0x1;
        const NEWLOCALS = 0x2;
        const VARARGS = 0x4;
        const VARKEYWORDS = 0x8;
        const NESTED = 0x10;
        const GENERATOR = 0x20;
        const NOFREE = 0x40;
        const COROUTINE = 0x80;
        const ITERABLE_COROUTINE = 0x100;
        const ASYNC_GENERATOR = 0x200;
        const FUTURE_DIVISION = 0x2_0000;
        const FUTURE_ABSOLUTE_IMPORT = 0x4_0000;
        const FUTURE_WITH_STATEMENT = 0x8_0000;
        const FUTURE_PRINT_FUNCTION = 0x10_0000;
        const FUTURE_UNICODE_LITERALS = 0x20_0000;
        const FUTURE_BARRY_AS_BDFL = 0x40_0000;
        const FUTURE_GENERATOR_STOP = 0x80_0000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
    }
}

impl CodeFlags {
    /// The flags that `compile`, `exec` and `eval` inherit from their caller.
    pub const FUTURES: CodeFlags = CodeFlags::from_bits_retain(0x1FE_0000);
    /// Any of these makes a call return a suspended frame.
    pub const SUSPENDS: CodeFlags = Self::GENERATOR.union(Self::COROUTINE).union(Self::ASYNC_GENERATOR);
}

bitflags::bitflags! {
    /// One byte of `co_localspluskinds`. An argument that is captured is both `LOCAL` and `CELL`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct LocalKind: u8 {
        /// A variable of a comprehension inlined in a module or class body.
        const HIDDEN = 0x10;
        const LOCAL = 0x20;
        const CELL = 0x40;
        const FREE = 0x80;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodeUnit {
    pub name: Text,
    pub qualname: Text,
    pub filename: Text,
    pub first_line: i32,
    pub flags: CodeFlags,
    /// Positional parameters, the positional-only ones included.
    pub arg_count: u32,
    pub positional_only_count: u32,
    pub keyword_only_count: u32,
    pub stack_size: u32,
    pub code: Vec<u8>,
    pub constants: Vec<Constant>,
    pub names: Vec<Text>,
    /// Parameters, other locals, cells, then free variables.
    pub local_names: Vec<Text>,
    /// The bits of a `LocalKind` for each of `local_names`.
    pub local_kinds: Vec<u8>,
    pub line_table: Vec<u8>,
    pub exception_table: Vec<u8>,
}
