//! Walks `co_code`, one whole instruction at a time. Offsets count code units of two bytes.

use super::{JumpKind, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub arg: u32,
    /// Where the instruction begins, at its first `EXTENDED_ARG` if it has one. Jumps land here.
    pub start: u32,
    /// Where the opcode itself is. Twice this is `f_lasti`.
    pub offset: u32,
    /// Where the next instruction begins, past the caches.
    pub next: u32,
}

impl Instruction {
    /// Where a jump goes. In damaged code that may be anywhere, with `u32::MAX` for a place before the start.
    #[inline(always)]
    pub fn target(&self) -> Option<u32> {
        match self.opcode.jump_kind() {
            JumpKind::None => None,
            JumpKind::Forward => Some(self.next.saturating_add(self.arg)),
            JumpKind::Backward => Some(self.next.checked_sub(self.arg).unwrap_or(u32::MAX)),
        }
    }
}

/// A byte that is no opcode. The walk can go on after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidInstruction {
    pub offset: u32,
    pub byte: u8,
}

#[derive(Clone)]
pub struct Instructions<'a> {
    units: &'a [[u8; 2]],
    next: u32,
}

impl<'a> Instructions<'a> {
    pub fn new(code: &'a [u8]) -> Self {
        Self::starting_at(code, 0)
    }

    #[inline(always)]
    pub fn starting_at(code: &'a [u8], start: u32) -> Self {
        Instructions { units: code.as_chunks().0, next: start }
    }
}

impl Iterator for Instructions<'_> {
    type Item = Result<Instruction, InvalidInstruction>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let start = self.next;
        let mut arg = 0u32;
        loop {
            let offset = self.next;
            let &[byte, low] = self.units.get(offset as usize)?;
            self.next += 1;
            arg = arg << 8 | u32::from(low);
            match Opcode::from_u8(byte) {
                None => return Some(Err(InvalidInstruction { offset, byte })),
                Some(Opcode::ExtendedArg) => {}
                Some(opcode) => {
                    self.next += opcode.caches();
                    return Some(Ok(Instruction { opcode, arg, start, offset, next: self.next }));
                }
            }
        }
    }
}
