//! Assembles instructions that a person wrote: nothing is optimised, and the stack is checked.

use alloc::format;
use alloc::vec;

use super::Op::Real;
use super::{Graph, Label, Sequence};
use crate::bytecode::{CodeFlags, CodeUnit, Opcode, Position};
use crate::compiler::{Error, Result};

/// Exceptions between two labels go to a third.
pub struct Protection {
    pub start: Label,
    pub end: Label,
    pub handler: Label,
    /// The depth that the stack is cut to. The default is its depth at `start`.
    pub depth: Option<u32>,
    pub wants_lasti: bool,
    pub at: Position,
}

/// Every label is placed. Where protections overlap, the later wins. `end` is where to report a missing return.
pub fn assemble_verbatim(
    mut sequence: Sequence,
    protections: &[Protection],
    end: Position,
    unit: &mut CodeUnit,
) -> Result {
    let (index, length) = (|label: Label| sequence.labels[label.0 as usize].unwrap_or(0), sequence.code.len());
    if !sequence.code.last().is_some_and(|last| last.op.exits() || last.op.always_jumps()) {
        return Err(Error::syntax(sequence.code.last().map_or(end, |last| last.at), "the code runs off its end"));
    }
    for (number, instruction) in sequence.code.iter().enumerate().filter(|(_, instruction)| instruction.op.jumps()) {
        match (instruction.op, index(Label(instruction.arg))) {
            (_, target) if target == length => {
                return Err(Error::syntax(instruction.at, "no instruction follows the label"));
            }
            (Real(Opcode::ForIter | Opcode::Send), target) if target <= number => {
                return Err(Error::syntax(instruction.at, "this instruction can only jump forwards"));
            }
            _ => {}
        }
    }
    for protection in protections {
        let covered = sequence
            .code
            .get_mut(index(protection.start)..index(protection.end))
            .filter(|_| index(protection.handler) < length);
        let covered =
            covered.ok_or_else(|| Error::syntax(protection.at, "the range is backwards, or the handler is empty"))?;
        covered.iter_mut().for_each(|instruction| instruction.handler = Some(protection.handler.0));
    }
    let (mut graph, blocks) = Graph::with_labels(sequence);
    let mut entry_depths = vec![None; graph.blocks.len()];
    for protection in protections {
        let id = blocks[protection.handler.0 as usize];
        graph[id].wants_lasti = protection.wants_lasti;
        entry_depths[id as usize] =
            protection.depth.map(|depth| i64::from(depth) + 1 + i64::from(protection.wants_lasti));
    }
    unit.stack_size = graph.check_stack(unit.flags.intersects(CodeFlags::SUSPENDS).into(), &mut entry_depths)?;
    for (block, depth) in graph.blocks.iter_mut().zip(entry_depths) {
        block.depth = block.depth.or(depth).or(Some(1 + i64::from(block.wants_lasti)));
    }
    graph.write_out(unit);
    Ok(())
}

impl Graph {
    /// The greatest depth, if every path agrees and none goes below the bottom. `handlers` has their depths on entry.
    fn check_stack(&mut self, initial: i64, handlers: &mut [Option<i64>]) -> Result<u32> {
        let (mut deepest, mut pending) = (initial, vec![(0, initial, Position::NONE)]);
        while let Some((id, mut depth, from)) = pending.pop() {
            match self[id].depth.replace(depth) {
                None => {}
                Some(known) if known == depth => continue,
                Some(known) => {
                    let line = self[id].code[0].at.line;
                    return Err(Error::syntax(
                        from,
                        format!(
                            "unbalanced stack: line {line} is reached with {depth} values from here, and with {known} from elsewhere"
                        ),
                    ));
                }
            }
            let mut at = from;
            for instruction in &self[id].code {
                at = instruction.at;
                if let Some(handler) = instruction.handler {
                    let entry =
                        *handlers[handler as usize].get_or_insert(depth + 1 + i64::from(self[handler].wants_lasti));
                    deepest = deepest.max(entry);
                    pending.push((handler, entry, at));
                }
                depth += if let Real(opcode) = instruction.op { opcode.stack_effect(instruction.arg) } else { 0 };
                deepest = deepest.max(depth);
                if depth < 0 || deepest > i32::MAX.into() {
                    return Err(Error::syntax(at, format!("unbalanced stack: this would leave {depth} values")));
                }
            }
            pending.extend(
                [self[id].jump_target(), self[id].fallthrough()].into_iter().flatten().map(|next| (next, depth, at)),
            );
        }
        Ok(deepest as u32)
    }
}
