//! What a code object holds.

use super::CODE;
use crate::bytecode::CodeFlags;
use crate::object::prelude::*;
use core::cell::OnceCell;

payload! {
    /// The fields here are all that making a function needs. The rest is in the body.
    pub struct Code(CodeData) of CODE {
        /// The register code, made on the first call.
        pub compiled: Plain<crate::vm::Compiled>,
        pub name: Plain<Ref<Str>>,
        pub qualname: Plain<Ref<Str>>,
        pub filename: Plain<Field<Ref<Str>>>,
        pub first_line: i32,
        pub flags: Plain<CodeFlags>,
        /// Positional parameters, the positional-only ones included.
        pub arg_count: u32,
        pub positional_only_count: u32,
        pub keyword_only_count: u32,
        pub body: Plain<OnceCell<CodeBody>>,
    }
}

pub struct CodeBody {
    pub code: Ref<Bytes>,
    pub constants: Ref<Tuple>,
    /// Interned strings.
    pub names: Ref<Tuple>,
    /// Interned strings: parameters, other locals, cells, then free variables.
    pub local_names: Ref<Tuple>,
    pub local_kinds: Ref<Bytes>,
    pub line_table: Ref<Bytes>,
    pub exception_table: Ref<Bytes>,
    pub stack_size: u32,
}

impl Code {
    /// The body, decoded now if it has not been.
    pub fn body(&self, vm: &Vm) -> PyResult<&CodeBody> {
        self.body.get().ok_or_else(|| error!(vm, SystemError, "code object has no body"))
    }
}
