//! What a code object holds.

use super::CODE;
use crate::bytecode::CodeFlags;
use crate::bytecode::packed::Reader;
use crate::bytecode::{LocalKind, Position, line_table};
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
        /// The body, for code from the embedded library, until it is decoded.
        pub(super) packed: Plain<Reader<'static>>,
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

/// `-X no_debug_ranges` turns this off.
pub static KEEP_COLUMNS: Global<Cell<bool>> = Global::new(Cell::new(true));

pub struct CodeHeader {
    pub name: Ref<Str>,
    pub qualname: Ref<Str>,
    pub filename: Ref<Str>,
    pub first_line: i32,
    pub flags: CodeFlags,
    /// Positional, positional-only and keyword-only parameters.
    pub counts: [u32; 3],
}

impl CodeHeader {
    pub(super) fn allocate(self, vm: &Vm, packed: Reader<'static>, body: Option<CodeBody>) -> PyResult<Ref<Code>> {
        let [arg_count, positional_only_count, keyword_only_count] = self.counts;
        Code::alloc(
            vm,
            CodeData {
                compiled: Plain(Default::default()),
                name: Plain(self.name),
                qualname: Plain(self.qualname),
                filename: Plain(Field::new(self.filename)),
                first_line: self.first_line,
                flags: Plain(self.flags),
                arg_count,
                positional_only_count,
                keyword_only_count,
                body: Plain(body.map_or_else(OnceCell::new, OnceCell::from)),
                packed: Plain(packed),
            },
        )
    }
}

impl Code {
    pub fn new(vm: &Vm, header: CodeHeader, mut body: CodeBody) -> PyResult<Ref<Code>> {
        if !KEEP_COLUMNS.get() {
            let mut lines = line_table::Encoder::new(header.first_line);
            for (start, end, line) in line_table::line_ranges(body.line_table.as_bytes(), header.first_line) {
                lines.push(Position { line, ..Position::NONE }, end.saturating_sub(start));
            }
            body.line_table = Bytes::new(vm, &lines.finish())?;
        }
        header.allocate(vm, Reader::default(), Some(body))
    }

    /// `new`, for parts that a program supplied. The instructions are verified when they are lowered.
    pub fn checked(vm: &Vm, header: CodeHeader, body: CodeBody) -> PyResult<Ref<Code>> {
        let ([positional, positional_only, keyword_only], kinds) = (header.counts, body.local_kinds.as_bytes());
        let variadic = (header.flags & (CodeFlags::VARARGS | CodeFlags::VARKEYWORDS)).bits().count_ones();
        let locals = kinds.iter().take_while(|&kind| kind & LocalKind::LOCAL.bits() != 0).count();
        if positional < positional_only || kinds.len() != body.local_names.len() {
            raise!(vm, SystemError, "bad argument to internal function")
        } else if !body.code.as_bytes().len().is_multiple_of(2) {
            raise!(vm, ValueError, "code: co_code is malformed")
        } else if locals < positional as usize + keyword_only as usize + variadic as usize {
            raise!(vm, ValueError, "code: co_varnames is too small")
        } else {
            Code::new(vm, header, body)
        }
    }

    /// The body, decoded now if it has not been.
    #[inline]
    pub fn body(&self, vm: &Vm) -> PyResult<&CodeBody> {
        self.body.get().map_or_else(|| self.unpack(vm), Ok)
    }
}
