//! Register code as text, for `--lowered`.

use super::op::{Ip, Slot, mode};
use super::program::Listing;
use super::{Kind, Program};
use crate::object::Word;
use crate::object::prelude::*;
use crate::types::code::Code;
use core::fmt::Write;

struct Printer<'a> {
    vm: &'a Vm,
    program: &'a Program,
    listing: &'a Listing,
}

impl Vm {
    /// The listing that `--lowered` prints, for this code object alone.
    pub fn describe_lowered(&self, code: &Code) -> PyResult<String> {
        let program = Program::of(self, code)?;
        let (listing, mut text) = (&program.general, String::new());
        let printer = Printer { vm: self, program, listing };
        for (position, op) in listing.ops.iter().enumerate() {
            let line = program.line_at(listing.offsets[position]).map_or(String::new(), |line| line.to_string());
            let row =
                format!("{line:>4} {position:>5}  {:<18}{}", format!("{:?}", op.kind), printer.operands(Ip::of(op))?);
            let _ = writeln!(text, "{}", row.trim_end());
        }
        for catch in &listing.catches {
            let _ = writeln!(text, "  offsets {} to {} are caught at {}", 2 * catch.start, 2 * catch.end, catch.target);
        }
        Ok(text)
    }
}

impl Printer<'_> {
    fn operands(&self, op: Ip) -> PyResult<String> {
        let mut parts = op.kind.format().split('$');
        let mut text = String::from(parts.next().unwrap_or_default());
        for part in parts {
            text += &self.field(op, part.as_bytes()[0])?;
            text += &part[1..];
        }
        Ok(text)
    }

    fn field(&self, op: Ip, letter: u8) -> PyResult<String> {
        let list = |slots: &mut dyn Iterator<Item = Slot>| {
            Ok(slots.map(|slot| self.slot(slot.into())).collect::<PyResult<Vec<_>>>()?.join(", "))
        };
        match letter {
            b'r' => self.slot(op.dst.into()),
            b'0'..=b'3' => self.slot(op.operand(usize::from(letter - b'0')).into()),
            b'*' if op.is_range() => list(&mut (op.operand(0)..op.operand(0) + op.operand(1))),
            b'*' => list(&mut (0..op.count()).map(|index| op.operand(index))),
            b'u' => list(&mut (0..op.count()).map(|index| op.output(index))),
            b'n' => Ok(self.program.name(op.index()).to_string()),
            b'v' => self.slot(op.index()),
            b'k' => self.constant(Word(op.cache[0].get())),
            b'j' => Ok(format!("to {}", self.listing.position(op.target().address()).unwrap_or_default())),
            b'o' => Ok(operator(op)),
            _ => Ok(op.index().to_string()),
        }
    }

    fn slot(&self, slot: usize) -> PyResult<String> {
        match slot.checked_sub(self.program.end_of_locals()) {
            Some(index) => self.constant(self.program.constants[index]),
            None if slot < self.program.first_local() => Ok(format!("%{slot}")),
            None => Ok(self.program.variable(slot).0.to_string()),
        }
    }

    fn constant(&self, word: Word) -> PyResult<String> {
        // SAFETY: the code keeps its constants alive.
        let value = unsafe { word.borrow() };
        match value.downcast::<Code>() {
            Some(code) => Ok(format!("<code {}>", *code.qualname)),
            None if word == Word::EMPTY => Ok("NULL".into()),
            None => Ok(self.vm.repr(&value)?.to_string()),
        }
    }
}

fn operator(op: Ip) -> String {
    let not = if op.has(mode::NEGATED) { "not " } else { "" };
    match op.kind {
        Kind::Binary => {
            let symbol = |(operator, in_place): (BinaryOp, bool)| [operator.symbol(), if in_place { "=" } else { "" }];
            BinaryOp::from_arg(op.mode().into()).map(symbol).unwrap_or_default().concat()
        }
        Kind::Compare | Kind::JumpIfCompare => {
            [not, CompareOp::ALL[usize::from(op.mode() & mode::OPERATOR)].symbol()].concat()
        }
        Kind::Is | Kind::JumpIfIs => [not, "is"].concat(),
        Kind::Contains | Kind::JumpIfContains => [not, "in"].concat(),
        _ => not.into(),
    }
}
