//! The opcode table: each instruction's number, name, cache padding, kind of jump and stack effect.

/// How an instruction's argument names another instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpKind {
    None,
    /// Code units to skip, counted from the end of this instruction's caches.
    Forward,
    /// Code units to go back, counted from the end of this instruction's caches.
    Backward,
}

/// Spreads a column of the table, so that an opcode's number is its index.
const fn by_number<T: Copy>(blank: T, column: &[T]) -> [T; 256] {
    let (mut table, mut row) = ([blank; 256], 0);
    while row < column.len() {
        table[Opcode::ALL[row] as usize] = column[row];
        row += 1;
    }
    table
}

macro_rules! opcodes {
    (|$arg:ident| $($variant:ident = $number:literal, $name:literal, $caches:literal, $jump:ident, $effect:expr;)*) => {
        /// An instruction as `co_code` holds it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $($variant = $number,)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$variant,)*];

            #[inline(always)]
            pub const fn from_u8(number: u8) -> Option<Opcode> {
                static BY_NUMBER: [Option<Opcode>; 256] = by_number(None, &[$(Some(Opcode::$variant)),*]);
                BY_NUMBER[number as usize]
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Opcode::$variant => $name,)*
                }
            }

            /// The number of `CACHE` units that follow the instruction.
            #[inline(always)]
            pub const fn caches(self) -> u32 {
                static CACHES: [u8; 256] = by_number(0, &[$($caches),*]);
                CACHES[self as usize] as u32
            }

            #[inline(always)]
            pub const fn jump_kind(self) -> JumpKind {
                static KINDS: [JumpKind; 256] = by_number(JumpKind::None, &[$(JumpKind::$jump),*]);
                KINDS[self as usize]
            }

            /// The net change in stack depth. In 3.12 it is the same whether or not a jump is taken.
            pub const fn stack_effect(self, arg: u32) -> i64 {
                let $arg = arg as i64;
                match self {
                    $(Opcode::$variant => $effect,)*
                }
            }
        }
    };
}

// variant = number, name, caches, jump, stack effect
opcodes! { |arg|
    Cache = 0, "CACHE", 0, None, 0;
    PopTop = 1, "POP_TOP", 0, None, -1;
    PushNull = 2, "PUSH_NULL", 0, None, 1;
    InterpreterExit = 3, "INTERPRETER_EXIT", 0, None, -1;
    EndFor = 4, "END_FOR", 0, None, -2;
    EndSend = 5, "END_SEND", 0, None, -1;
    Nop = 9, "NOP", 0, None, 0;
    UnaryNegative = 11, "UNARY_NEGATIVE", 0, None, 0;
    UnaryNot = 12, "UNARY_NOT", 0, None, 0;
    UnaryInvert = 15, "UNARY_INVERT", 0, None, 0;
    Reserved = 17, "RESERVED", 0, None, 0;
    BinarySubscr = 25, "BINARY_SUBSCR", 1, None, -1;
    BinarySlice = 26, "BINARY_SLICE", 0, None, -2;
    StoreSlice = 27, "STORE_SLICE", 0, None, -4;
    GetLen = 30, "GET_LEN", 0, None, 1;
    MatchMapping = 31, "MATCH_MAPPING", 0, None, 1;
    MatchSequence = 32, "MATCH_SEQUENCE", 0, None, 1;
    MatchKeys = 33, "MATCH_KEYS", 0, None, 1;
    PushExcInfo = 35, "PUSH_EXC_INFO", 0, None, 1;
    CheckExcMatch = 36, "CHECK_EXC_MATCH", 0, None, 0;
    CheckEgMatch = 37, "CHECK_EG_MATCH", 0, None, 0;
    WithExceptStart = 49, "WITH_EXCEPT_START", 0, None, 1;
    GetAiter = 50, "GET_AITER", 0, None, 0;
    GetAnext = 51, "GET_ANEXT", 0, None, 1;
    BeforeAsyncWith = 52, "BEFORE_ASYNC_WITH", 0, None, 1;
    BeforeWith = 53, "BEFORE_WITH", 0, None, 1;
    EndAsyncFor = 54, "END_ASYNC_FOR", 0, None, -2;
    CleanupThrow = 55, "CLEANUP_THROW", 0, None, -1;
    StoreSubscr = 60, "STORE_SUBSCR", 1, None, -3;
    DeleteSubscr = 61, "DELETE_SUBSCR", 0, None, -2;
    GetIter = 68, "GET_ITER", 0, None, 0;
    GetYieldFromIter = 69, "GET_YIELD_FROM_ITER", 0, None, 0;
    LoadBuildClass = 71, "LOAD_BUILD_CLASS", 0, None, 1;
    LoadAssertionError = 74, "LOAD_ASSERTION_ERROR", 0, None, 1;
    ReturnGenerator = 75, "RETURN_GENERATOR", 0, None, 0;
    ReturnValue = 83, "RETURN_VALUE", 0, None, -1;
    SetupAnnotations = 85, "SETUP_ANNOTATIONS", 0, None, 0;
    LoadLocals = 87, "LOAD_LOCALS", 0, None, 1;
    PopExcept = 89, "POP_EXCEPT", 0, None, -1;
    StoreName = 90, "STORE_NAME", 0, None, -1;
    DeleteName = 91, "DELETE_NAME", 0, None, 0;
    UnpackSequence = 92, "UNPACK_SEQUENCE", 1, None, arg - 1;
    ForIter = 93, "FOR_ITER", 1, Forward, 1;
    UnpackEx = 94, "UNPACK_EX", 0, None, (arg & 0xFF) + (arg >> 8);
    StoreAttr = 95, "STORE_ATTR", 4, None, -2;
    DeleteAttr = 96, "DELETE_ATTR", 0, None, -1;
    StoreGlobal = 97, "STORE_GLOBAL", 0, None, -1;
    DeleteGlobal = 98, "DELETE_GLOBAL", 0, None, 0;
    Swap = 99, "SWAP", 0, None, 0;
    LoadConst = 100, "LOAD_CONST", 0, None, 1;
    LoadName = 101, "LOAD_NAME", 0, None, 1;
    BuildTuple = 102, "BUILD_TUPLE", 0, None, 1 - arg;
    BuildList = 103, "BUILD_LIST", 0, None, 1 - arg;
    BuildSet = 104, "BUILD_SET", 0, None, 1 - arg;
    BuildMap = 105, "BUILD_MAP", 0, None, 1 - 2 * arg;
    LoadAttr = 106, "LOAD_ATTR", 9, None, arg & 1;
    CompareOp = 107, "COMPARE_OP", 1, None, -1;
    ImportName = 108, "IMPORT_NAME", 0, None, -1;
    ImportFrom = 109, "IMPORT_FROM", 0, None, 1;
    JumpForward = 110, "JUMP_FORWARD", 0, Forward, 0;
    PopJumpIfFalse = 114, "POP_JUMP_IF_FALSE", 0, Forward, -1;
    PopJumpIfTrue = 115, "POP_JUMP_IF_TRUE", 0, Forward, -1;
    LoadGlobal = 116, "LOAD_GLOBAL", 4, None, (arg & 1) + 1;
    IsOp = 117, "IS_OP", 0, None, -1;
    ContainsOp = 118, "CONTAINS_OP", 0, None, -1;
    Reraise = 119, "RERAISE", 0, None, -1;
    Copy = 120, "COPY", 0, None, 1;
    ReturnConst = 121, "RETURN_CONST", 0, None, 0;
    BinaryOp = 122, "BINARY_OP", 1, None, -1;
    Send = 123, "SEND", 1, Forward, 0;
    LoadFast = 124, "LOAD_FAST", 0, None, 1;
    StoreFast = 125, "STORE_FAST", 0, None, -1;
    DeleteFast = 126, "DELETE_FAST", 0, None, 0;
    LoadFastCheck = 127, "LOAD_FAST_CHECK", 0, None, 1;
    PopJumpIfNotNone = 128, "POP_JUMP_IF_NOT_NONE", 0, Forward, -1;
    PopJumpIfNone = 129, "POP_JUMP_IF_NONE", 0, Forward, -1;
    RaiseVarargs = 130, "RAISE_VARARGS", 0, None, -arg;
    GetAwaitable = 131, "GET_AWAITABLE", 0, None, 0;
    MakeFunction = 132, "MAKE_FUNCTION", 0, None, -((arg & 15).count_ones() as i64);
    BuildSlice = 133, "BUILD_SLICE", 0, None, if arg == 3 { -2 } else { -1 };
    JumpBackwardNoInterrupt = 134, "JUMP_BACKWARD_NO_INTERRUPT", 0, Backward, 0;
    MakeCell = 135, "MAKE_CELL", 0, None, 0;
    LoadClosure = 136, "LOAD_CLOSURE", 0, None, 1;
    LoadDeref = 137, "LOAD_DEREF", 0, None, 1;
    StoreDeref = 138, "STORE_DEREF", 0, None, -1;
    DeleteDeref = 139, "DELETE_DEREF", 0, None, 0;
    JumpBackward = 140, "JUMP_BACKWARD", 0, Backward, 0;
    LoadSuperAttr = 141, "LOAD_SUPER_ATTR", 1, None, (arg & 1) - 2;
    CallFunctionEx = 142, "CALL_FUNCTION_EX", 0, None, -2 - (arg & 1);
    LoadFastAndClear = 143, "LOAD_FAST_AND_CLEAR", 0, None, 1;
    ExtendedArg = 144, "EXTENDED_ARG", 0, None, 0;
    ListAppend = 145, "LIST_APPEND", 0, None, -1;
    SetAdd = 146, "SET_ADD", 0, None, -1;
    MapAdd = 147, "MAP_ADD", 0, None, -2;
    CopyFreeVars = 149, "COPY_FREE_VARS", 0, None, 0;
    YieldValue = 150, "YIELD_VALUE", 0, None, 0;
    Resume = 151, "RESUME", 0, None, 0;
    MatchClass = 152, "MATCH_CLASS", 0, None, -2;
    FormatValue = 155, "FORMAT_VALUE", 0, None, -(arg >> 2 & 1);
    BuildConstKeyMap = 156, "BUILD_CONST_KEY_MAP", 0, None, -arg;
    BuildString = 157, "BUILD_STRING", 0, None, 1 - arg;
    ListExtend = 162, "LIST_EXTEND", 0, None, -1;
    SetUpdate = 163, "SET_UPDATE", 0, None, -1;
    DictMerge = 164, "DICT_MERGE", 0, None, -1;
    DictUpdate = 165, "DICT_UPDATE", 0, None, -1;
    Call = 171, "CALL", 3, None, -1 - arg;
    KwNames = 172, "KW_NAMES", 0, None, 0;
    CallIntrinsic1 = 173, "CALL_INTRINSIC_1", 0, None, 0;
    CallIntrinsic2 = 174, "CALL_INTRINSIC_2", 0, None, -1;
    LoadFromDictOrGlobals = 175, "LOAD_FROM_DICT_OR_GLOBALS", 0, None, 0;
    LoadFromDictOrDeref = 176, "LOAD_FROM_DICT_OR_DEREF", 0, None, 0;
}

impl Opcode {
    pub const fn has_arg(self) -> bool {
        self as u8 >= Opcode::StoreName as u8
    }

    /// The size in code units (two bytes each), with `EXTENDED_ARG` prefixes and caches.
    pub const fn size(self, arg: u32) -> u32 {
        1 + (arg > 0xFF) as u32 + (arg > 0xFFFF) as u32 + (arg > 0xFF_FFFF) as u32 + self.caches()
    }

    /// Appends the instruction, with its prefixes and caches.
    pub fn encode(self, arg: u32, code: &mut alloc::vec::Vec<u8>) {
        for byte in (1..self.size(arg) - self.caches()).rev() {
            code.extend([Opcode::ExtendedArg as u8, (arg >> (8 * byte)) as u8]);
        }
        code.extend([self as u8, if self.has_arg() { arg as u8 } else { 0 }]);
        code.resize(code.len() + 2 * self.caches() as usize, 0);
    }

    /// Whether the instruction leaves the function, by a return or an exception.
    #[inline(always)]
    pub const fn exits_scope(self) -> bool {
        matches!(self, Opcode::ReturnValue | Opcode::ReturnConst | Opcode::RaiseVarargs | Opcode::Reraise)
    }

    #[inline(always)]
    pub const fn is_unconditional_jump(self) -> bool {
        matches!(self, Opcode::JumpForward | Opcode::JumpBackward | Opcode::JumpBackwardNoInterrupt)
    }

    /// Whether execution can go on to the next instruction.
    #[inline(always)]
    pub const fn falls_through(self) -> bool {
        !self.exits_scope() && !self.is_unconditional_jump()
    }
}
