//! `.pya`: bytecode as text that a person can write. docs/bytecode.md gives the format.

mod constants;
mod print;
mod read;

pub use print::print;
pub use read::assemble;

use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{CodeFlags, Instructions, Intrinsic1, JumpKind};

/// How an instruction's argument is written.
#[derive(Clone, core::marker::Copy, PartialEq)]
enum Operand {
    None,
    Number,
    Label,
    Constant,
    /// A name, then a word for each of the argument's low bits that is set.
    Name(&'static [&'static str]),
    Local,
    Cell,
    /// A symbol or a name, from `spelling`.
    Choice,
}

fn operand(opcode: Opcode) -> Operand {
    match opcode {
        _ if !opcode.has_arg() => Operand::None,
        _ if opcode.jump_kind() != JumpKind::None => Operand::Label,
        LoadConst | ReturnConst | KwNames => Operand::Constant,
        LoadGlobal => Operand::Name(&["+null"]),
        LoadAttr => Operand::Name(&["+self"]),
        LoadSuperAttr => Operand::Name(&["+self", "+args"]),
        StoreName
        | DeleteName
        | StoreAttr
        | DeleteAttr
        | StoreGlobal
        | DeleteGlobal
        | LoadName
        | ImportName
        | ImportFrom
        | LoadFromDictOrGlobals => Operand::Name(&[]),
        LoadFast | StoreFast | DeleteFast | LoadFastCheck | LoadFastAndClear => Operand::Local,
        MakeCell | LoadClosure | LoadDeref | StoreDeref | DeleteDeref | LoadFromDictOrDeref => Operand::Cell,
        CompareOp | BinaryOp | CallIntrinsic1 | CallIntrinsic2 => Operand::Choice,
        _ => Operand::Number,
    }
}

/// The flags that a definition's instructions imply.
fn suspension(is_async: bool, mut instructions: impl Iterator<Item = (Opcode, u32)>) -> CodeFlags {
    match is_async {
        true if instructions.any(|found| found == (CallIntrinsic1, Intrinsic1::AsyncGenWrap.number())) => {
            CodeFlags::ASYNC_GENERATOR
        }
        true => CodeFlags::COROUTINE,
        false if instructions.any(|found| found.0 == ReturnGenerator) => CodeFlags::GENERATOR,
        false => CodeFlags::empty(),
    }
}

fn decoded(code: &[u8]) -> impl Iterator<Item = (Opcode, u32)> {
    Instructions::new(code).flatten().map(|found| (found.opcode, found.arg))
}
