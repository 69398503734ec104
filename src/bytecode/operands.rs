//! What the arguments of `BINARY_OP`, `COMPARE_OP`, `FORMAT_VALUE`, `MAKE_FUNCTION` and the intrinsic calls mean.

use core::cmp::Ordering;

/// Declares an enum whose variants are numbered consecutively, each with a text.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident from $first:literal, $text:ident { $($variant:ident $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub const fn from_number(number: u32) -> Option<$name> {
                let index = number.wrapping_sub($first) as usize;
                if index < Self::ALL.len() { Some(Self::ALL[index]) } else { None }
            }

            pub const fn number(self) -> u32 {
                self as u32 + $first
            }

            pub const fn $text(self) -> &'static str {
                match self {
                    $($name::$variant => $label,)*
                }
            }
        }
    };
}

numbered! {
    /// The operator of `BINARY_OP`.
    BinaryOp from 0, symbol {
        Add "+", And "&", FloorDivide "//", LShift "<<", MatrixMultiply "@", Multiply "*", Remainder "%",
        Or "|", Power "**", RShift ">>", Subtract "-", TrueDivide "/", Xor "^",
    }
}

impl BinaryOp {
    const COUNT: u32 = Self::ALL.len() as u32;

    /// The operator, and whether it works in place.
    pub const fn from_arg(arg: u32) -> Option<(BinaryOp, bool)> {
        if arg < 2 * Self::COUNT { Some((Self::ALL[(arg % Self::COUNT) as usize], arg >= Self::COUNT)) } else { None }
    }

    pub const fn to_arg(self, in_place: bool) -> u32 {
        self as u32 + in_place as u32 * Self::COUNT
    }
}

numbered! {
    /// The operator of `COMPARE_OP`.
    CompareOp from 0, symbol { Lt "<", Le "<=", Eq "==", Ne "!=", Gt ">", Ge ">=", }
}

impl CompareOp {
    pub const fn from_arg(arg: u32) -> Option<CompareOp> {
        Self::from_number(arg >> 4)
    }

    pub const fn to_arg(self) -> u32 {
        (self as u32) << 4 | self.outcomes()
    }

    /// The outcomes that make the comparison true: 1 unordered, 2 less, 4 greater, 8 equal.
    pub const fn outcomes(self) -> u32 {
        [2, 10, 8, 7, 4, 12][self as usize]
    }

    /// The operator that gives the same answer with the operands exchanged.
    pub const fn swapped(self) -> CompareOp {
        [Self::Gt, Self::Ge, Self::Eq, Self::Ne, Self::Lt, Self::Le][self as usize]
    }

    /// The answer for operands that are ordered as given.
    #[inline]
    pub const fn holds(self, ordering: Ordering) -> bool {
        let outcome = match ordering {
            Ordering::Less => 2,
            Ordering::Greater => 4,
            Ordering::Equal => 8,
        };
        self.outcomes() & outcome != 0
    }
}

numbered! {
    /// The function of `CALL_INTRINSIC_1`.
    Intrinsic1 from 1, name {
        Print "INTRINSIC_PRINT",
        ImportStar "INTRINSIC_IMPORT_STAR",
        StopIterationError "INTRINSIC_STOPITERATION_ERROR",
        AsyncGenWrap "INTRINSIC_ASYNC_GEN_WRAP",
        UnaryPositive "INTRINSIC_UNARY_POSITIVE",
        ListToTuple "INTRINSIC_LIST_TO_TUPLE",
        TypeVar "INTRINSIC_TYPEVAR",
        ParamSpec "INTRINSIC_PARAMSPEC",
        TypeVarTuple "INTRINSIC_TYPEVARTUPLE",
        SubscriptGeneric "INTRINSIC_SUBSCRIPT_GENERIC",
        TypeAlias "INTRINSIC_TYPEALIAS",
    }
}

numbered! {
    /// The function of `CALL_INTRINSIC_2`.
    Intrinsic2 from 1, name {
        PrepReraiseStar "INTRINSIC_PREP_RERAISE_STAR",
        TypeVarWithBound "INTRINSIC_TYPEVAR_WITH_BOUND",
        TypeVarWithConstraints "INTRINSIC_TYPEVAR_WITH_CONSTRAINTS",
        SetFunctionTypeParams "INTRINSIC_SET_FUNCTION_TYPE_PARAMS",
    }
}

numbered! {
    /// The low two bits of `FORMAT_VALUE`'s argument.
    Conversion from 0, name { None "", Str "str", Repr "repr", Ascii "ascii", }
}

impl Conversion {
    /// The bit of `FORMAT_VALUE`'s argument that says a format spec is on the stack.
    pub const HAS_SPEC: u32 = 4;

    pub const fn from_arg(arg: u32) -> Conversion {
        Self::ALL[arg as usize & 3]
    }
}

bitflags::bitflags! {
    /// What `MAKE_FUNCTION` finds under the code object, deepest first.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FunctionParts: u32 {
        const DEFAULTS = 1;
        const KEYWORD_DEFAULTS = 2;
        const ANNOTATIONS = 4;
        const CLOSURE = 8;
    }
}
