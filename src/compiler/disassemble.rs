//! Lists bytecode in the layout of `python3.12 -m dis`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::literal::repr;
use crate::bytecode::Opcode::*;
use crate::bytecode::{
    self, CodeUnit, Constant, Conversion, Instruction, Instructions, Intrinsic1, Intrinsic2, Text, exception_table,
    line_table,
};

/// The listing of a unit, followed by those of the units inside it.
pub fn disassemble(unit: &CodeUnit) -> String {
    let instructions: Vec<Instruction> = Instructions::new(&unit.code).flatten().collect();
    let handlers: Vec<_> = exception_table::entries(&unit.exception_table).collect();
    let targets: HashSet<u32> = instructions
        .iter()
        .filter_map(Instruction::target)
        .chain(handlers.iter().map(|handler| handler.target))
        .collect();
    let (mut line_starts, mut last_line) = (HashMap::new(), -1);
    for (start, _, line) in line_table::line_ranges(&unit.line_table, unit.first_line) {
        if line >= 0 && line != core::mem::replace(&mut last_line, line) {
            line_starts.insert(start, line);
        }
    }
    let line_width = format!("{}", line_starts.values().max().unwrap_or(&0)).len().max(3);
    let offset_width = format!("{}", unit.code.len().saturating_sub(2)).len().max(4);

    let mut text = String::new();
    for instruction in &instructions {
        for offset in instruction.start..=instruction.offset {
            let line = line_starts.get(&offset).map_or(String::new(), |line| format!("{line}"));
            let (gap, marker) = (
                if offset > 0 && !line.is_empty() { "\n" } else { "" },
                if targets.contains(&offset) { ">>" } else { "  " },
            );
            let opcode = if offset < instruction.offset { ExtendedArg } else { instruction.opcode };
            let mut row =
                format!("{gap}{line:>line_width$}     {marker} {:>offset_width$} {:<20}", 2 * offset, opcode.name());
            if opcode.has_arg() {
                row += &format!(" {:>5}", instruction.arg.unbounded_shr(8 * (instruction.offset - offset)));
            }
            if let Some(meaning) =
                meaning(unit, instruction).filter(|meaning| opcode != ExtendedArg && !meaning.is_empty())
            {
                row += &format!(" ({meaning})");
            }
            text.extend([row.trim_end(), "\n"]);
        }
    }
    if !handlers.is_empty() {
        text += "ExceptionTable:\n";
    }
    for handler in handlers {
        let [start, end, target] = [handler.start, handler.end, handler.target].map(|offset| 2 * i64::from(offset));
        text += &format!(
            "  {start} to {} -> {target} [{}]{}\n",
            end - 2,
            handler.depth,
            if handler.push_lasti { " lasti" } else { "" }
        );
    }
    for constant in &unit.constants {
        if let Constant::Code(inner) = constant {
            text += &format!("\nDisassembly of {}:\n{}", repr(constant), disassemble(inner));
        }
    }
    text
}

fn meaning(unit: &CodeUnit, instruction: &Instruction) -> Option<String> {
    let arg = instruction.arg;
    let name =
        |names: &[Text], index: u32| names.get(index as usize).map(|name| String::from_utf8_lossy(name).into_owned());
    let flagged = |prefix: &str, shift: u32| {
        Some(format!("{}{}", if arg & 1 == 1 { prefix } else { "" }, name(&unit.names, arg >> shift)?))
    };
    match instruction.opcode {
        LoadConst | ReturnConst | KwNames => unit.constants.get(arg as usize).map(repr),
        LoadGlobal => flagged("NULL + ", 1),
        LoadAttr => flagged("NULL|self + ", 1),
        LoadSuperAttr => flagged("NULL|self + ", 2),
        StoreName
        | DeleteName
        | StoreAttr
        | DeleteAttr
        | StoreGlobal
        | DeleteGlobal
        | LoadName
        | ImportName
        | ImportFrom
        | LoadFromDictOrGlobals => name(&unit.names, arg),
        LoadFast | StoreFast | DeleteFast | LoadFastCheck | LoadFastAndClear | MakeCell | LoadClosure | LoadDeref
        | StoreDeref | DeleteDeref | LoadFromDictOrDeref => name(&unit.local_names, arg),
        CompareOp | BinaryOp | CallIntrinsic1 | CallIntrinsic2 => spelling(instruction.opcode, arg),
        FormatValue => {
            let parts =
                [Conversion::from_arg(arg).name(), if arg & Conversion::HAS_SPEC == 0 { "" } else { "with format" }];
            Some(parts.join(", ").trim_matches([',', ' ']).into())
        }
        MakeFunction => {
            let parts = ["defaults", "kwdefaults", "annotations", "closure"].into_iter().enumerate();
            Some(parts.filter_map(|(bit, part)| (arg >> bit & 1 == 1).then_some(part)).collect::<Vec<_>>().join(", "))
        }
        _ => instruction.target().map(|target| format!("to {}", 2 * u64::from(target))),
    }
}

/// The operator or the function that an argument selects.
pub(super) fn spelling(opcode: bytecode::Opcode, arg: u32) -> Option<String> {
    match opcode {
        CompareOp => bytecode::CompareOp::from_arg(arg).map(|op| op.symbol().into()),
        BinaryOp => bytecode::BinaryOp::from_arg(arg)
            .map(|(op, in_place)| format!("{}{}", op.symbol(), if in_place { "=" } else { "" })),
        CallIntrinsic1 => Intrinsic1::from_number(arg).map(|function| function.name().into()),
        CallIntrinsic2 => Intrinsic2::from_number(arg).map(|function| function.name().into()),
        _ => None,
    }
}
