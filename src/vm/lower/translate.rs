//! What each of CPython's instructions becomes.

use super::{Entry, Locals, Lowering, Verdict, destination, require};
use crate::bytecode::{CodeFlags, Conversion, Instruction, Intrinsic1, Intrinsic2, Opcode};
use crate::object::prelude::*;
use crate::vm::Kind;
use crate::vm::op::{Op, Slot, mode};

/// The most results that `Unpack` names.
const MAX_OUTPUTS: usize = 4;

fn bit(local: u32) -> Locals {
    Locals::checked_shl(1, local).unwrap_or(0)
}

fn negated(flag: bool) -> u8 {
    if flag { mode::NEGATED } else { 0 }
}

impl Lowering<'_> {
    /// Lowers one instruction. If it takes in the next as well, `instruction` becomes that one.
    #[inline(always)]
    pub(super) fn translate(&mut self, instruction: &mut Instruction) -> Verdict {
        let arg = instruction.arg;
        let count = arg as usize;
        let target = destination(instruction).unwrap_or_default();
        match instruction.opcode {
            Opcode::Nop | Opcode::Resume => {}
            Opcode::Cache | Opcode::Reserved | Opcode::InterpreterExit | Opcode::ExtendedArg => {
                return Err("unknown opcode");
            }
            Opcode::PopTop => self.discard()?,
            Opcode::EndFor => self.discard().and_then(|()| self.discard())?,
            Opcode::EndSend => self.swap(2).and_then(|()| self.discard())?,
            Opcode::PushNull => self.push(Entry::Null),
            Opcode::Copy => self.push(*self.stack.get(self.position(count)?).ok_or("the stack underflows")?),
            Opcode::Swap => self.swap(count)?,

            Opcode::LoadConst => self.push_constant(arg)?,
            Opcode::LoadAssertionError => self.produce(Self::load_constant(exc::AssertionError.as_value().word())),
            Opcode::LoadFast => self.load_local(arg, self.bound & bit(arg) == 0)?,
            Opcode::LoadFastCheck => self.load_local(arg, true)?,
            Opcode::LoadClosure => self.load_local(arg, self.bound & bit(arg) == 0)?,
            Opcode::StoreFast => {
                self.store_local(self.local(arg)? as usize)?;
                self.bound |= bit(arg);
            }
            Opcode::LoadFastAndClear => self.change_local(Kind::TakeLocal, arg, false).map(|op| self.produce(op))?,
            Opcode::DeleteFast => self.change_local(Kind::DeleteLocal, arg, false).map(|op| self.emit(op))?,
            Opcode::MakeCell => self.change_local(Kind::MakeCell, arg, true).map(|op| self.emit(op))?,
            Opcode::CopyFreeVars => {
                let total = self.body.local_names.len() as u32;
                (total.checked_sub(arg).ok_or("no such local")?..total).for_each(|local| self.bound |= bit(local));
                self.emit(Op::new(Kind::CopyClosure).with_index(arg));
            }
            Opcode::LoadDeref => self.expression(Kind::LoadCell, 0, self.local(arg)?)?,
            Opcode::StoreDeref => self.statement(Kind::StoreCell, 1, self.local(arg)?)?,
            Opcode::DeleteDeref => self.statement(Kind::DeleteCell, 0, self.local(arg)?)?,
            Opcode::LoadFromDictOrDeref => self.expression(Kind::LoadItemOrCell, 1, self.local(arg)?)?,
            Opcode::LoadGlobal => {
                if arg & 1 != 0 {
                    self.push(Entry::Null);
                }
                self.expression(Kind::LoadGlobal, 0, self.name(arg >> 1)?)?;
            }
            Opcode::StoreGlobal => self.statement(Kind::StoreGlobal, 1, self.name(arg)?)?,
            Opcode::DeleteGlobal => self.statement(Kind::DeleteGlobal, 0, self.name(arg)?)?,
            Opcode::LoadName => self.expression(Kind::LoadName, 0, self.name(arg)?)?,
            Opcode::StoreName => self.statement(Kind::StoreName, 1, self.name(arg)?)?,
            Opcode::DeleteName => self.statement(Kind::DeleteName, 0, self.name(arg)?)?,
            Opcode::LoadFromDictOrGlobals => self.expression(Kind::LoadItemOrGlobal, 1, self.name(arg)?)?,
            Opcode::LoadLocals => self.expression(Kind::LoadNamespace, 0, 0)?,
            Opcode::LoadBuildClass => self.expression(Kind::LoadBuildClass, 0, 0)?,
            Opcode::SetupAnnotations => self.statement(Kind::SetUpAnnotations, 0, 0)?,

            Opcode::LoadAttr if arg & 1 == 0 => self.expression(Kind::LoadAttribute, 1, self.name(arg >> 1)?)?,
            Opcode::LoadAttr => {
                let op = self.operands(Kind::LoadMethod, 1)?.with_index(self.name(arg >> 1)?);
                self.produce_pair(op, 1);
            }
            Opcode::LoadSuperAttr => {
                let kind = if arg & 1 == 0 { Kind::LoadSuper } else { Kind::LoadSuperMethod };
                let op = self.operands(kind, 3)?.with_mode(arg as u8 & 2);
                op.cache[0].set(self.body.names.items()[self.name(arg >> 2)? as usize].word().0);
                if arg & 1 == 0 { self.produce(op) } else { self.produce_pair(op, 3) }
            }
            Opcode::StoreAttr => self.statement(Kind::StoreAttribute, 2, self.name(arg)?)?,
            Opcode::DeleteAttr => self.statement(Kind::DeleteAttribute, 1, self.name(arg)?)?,

            Opcode::BinarySubscr => self.expression(Kind::GetItem, 2, 0)?,
            Opcode::StoreSubscr => self.statement(Kind::SetItem, 3, 0)?,
            Opcode::DeleteSubscr => self.statement(Kind::DeleteItem, 2, 0)?,
            Opcode::BinarySlice => self.expression(Kind::GetSlice, 3, 0)?,
            Opcode::StoreSlice => self.statement(Kind::SetSlice, 4, 0)?,
            Opcode::BinaryOp => {
                BinaryOp::from_arg(arg).ok_or("unknown operator")?;
                self.operands(Kind::Binary, 2).map(|op| self.produce(op.with_mode(arg as u8)))?;
            }
            Opcode::UnaryNegative => self.expression(Kind::Negative, 1, 0)?,
            Opcode::UnaryInvert => self.expression(Kind::Invert, 1, 0)?,
            Opcode::UnaryNot => self.expression(Kind::Not, 1, 0)?,
            Opcode::CompareOp => {
                let operator = CompareOp::from_arg(arg).ok_or("unknown operator")?;
                self.test(instruction, [Kind::Compare, Kind::JumpIfCompare], operator as u8)?;
            }
            Opcode::IsOp => self.test(instruction, [Kind::Is, Kind::JumpIfIs], negated(arg != 0))?,
            Opcode::ContainsOp => self.test(instruction, [Kind::Contains, Kind::JumpIfContains], negated(arg != 0))?,

            Opcode::JumpForward => self.jump(Kind::Jump, 0, 0, target)?,
            // Any other loop must poll, or it could use up the memory that is held back for `MemoryError`.
            Opcode::JumpBackwardNoInterrupt if self.decode(target)?.opcode == Opcode::Send => {
                self.jump(Kind::Jump, 0, 0, target)?
            }
            Opcode::JumpBackward | Opcode::JumpBackwardNoInterrupt => self.jump(Kind::Loop, 0, 0, target)?,
            Opcode::PopJumpIfTrue => self.jump(Kind::JumpIf, 1, 0, target)?,
            Opcode::PopJumpIfFalse => self.jump(Kind::JumpIf, 1, mode::NEGATED, target)?,
            Opcode::PopJumpIfNone => self.jump(Kind::JumpIfNone, 1, 0, target)?,
            Opcode::PopJumpIfNotNone => self.jump(Kind::JumpIfNone, 1, mode::NEGATED, target)?,

            Opcode::BuildTuple => self.build(Kind::BuildTuple, count, 0)?,
            Opcode::BuildList => self.build(Kind::BuildList, count, 0)?,
            Opcode::BuildSet => self.build(Kind::BuildSet, count, 0)?,
            // The one entry in `{**old, key: value}` needs no dict of its own.
            Opcode::BuildMap
                if count == 1
                    && let Some(update) =
                        self.follower(instruction).filter(|next| next.opcode == Opcode::DictUpdate) =>
            {
                *instruction = update;
                self.add_to(Kind::DictAdd, 2, update.arg as usize)?;
            }
            Opcode::BuildMap => self.build(Kind::BuildDict, 2 * count, 0)?,
            Opcode::BuildConstKeyMap => self.build(Kind::BuildKeyedDict, count + 1, 0)?,
            Opcode::BuildString => self.build(Kind::BuildString, count, 0)?,
            Opcode::BuildSlice => self.build(Kind::BuildSlice, if arg == 3 { 3 } else { 2 }, 0)?,
            Opcode::MakeFunction => {
                self.build(Kind::BuildFunction, (arg & 15).count_ones() as usize + 1, arg.into())?
            }
            Opcode::FormatValue => {
                self.build(Kind::Format, 1 + usize::from(arg & Conversion::HAS_SPEC != 0), arg.into())?;
            }
            Opcode::ListAppend => self.add_to(Kind::ListAppend, 1, count)?,
            Opcode::ListExtend => self.add_to(Kind::ListExtend, 1, count)?,
            Opcode::SetAdd => self.add_to(Kind::SetAdd, 1, count)?,
            Opcode::SetUpdate => self.add_to(Kind::SetUpdate, 1, count)?,
            Opcode::MapAdd => self.add_to(Kind::DictAdd, 2, count)?,
            Opcode::DictUpdate => self.add_to(Kind::DictUpdate, 1, count)?,
            Opcode::DictMerge => {
                self.operands_and(Kind::MergeKeywords, 1, &[count, count + 2]).map(|op| self.emit(op))?
            }
            Opcode::UnpackSequence if (1..=MAX_OUTPUTS).contains(&count) => {
                let mut op = self.operands(Kind::Unpack, 1)?.with_mode(arg as u8);
                (0..count).rev().for_each(|index| op.set_output(index, self.push_temporary()));
                self.emit(op);
                self.open(count);
            }
            Opcode::UnpackSequence => self.unpack_many(count, None)?,
            Opcode::UnpackEx => self.unpack_many((count & 0xFF) + 1 + (count >> 8), Some(count & 0xFF))?,

            Opcode::GetIter => self.expression(Kind::GetIterator, 1, 0)?,
            Opcode::ForIter => self.for_each(target)?,
            Opcode::KwNames => {
                let names = self.body.constants.items().get(count);
                let is_valid = |names: &Tuple| names.items().iter().all(|name| name.downcast::<Str>().is_some());
                require(names.and_then(Value::exact::<Tuple>).is_some_and(is_valid), "bad keyword names")?;
                self.keyword_names = names;
            }
            Opcode::Call => self.call(count)?,
            Opcode::CallFunctionEx => {
                let operands = 2 + (count & 1);
                self.remove_null(operands + 1)?.then_some(()).ok_or("no NULL under a call")?;
                self.build(Kind::CallSpread, operands, 0)?;
            }
            Opcode::ReturnValue => self.return_top()?,
            Opcode::ReturnConst => self.push_constant(arg).and_then(|()| self.return_top())?,

            Opcode::ReturnGenerator => {
                require(self.code.flags.intersects(CodeFlags::SUSPENDS), "a plain function makes a generator")?;
                self.expression(Kind::StartGenerator, 0, 0)?;
            }
            Opcode::YieldValue => self.yield_value(instruction)?,
            Opcode::Send => {
                self.settle(0..self.stack.len());
                let op = self.operands_and(Kind::Send, 1, &[1])?;
                let dst = self.push_temporary();
                self.emit_jump(Op { dst, ..op }, target)?;
            }
            Opcode::GetYieldFromIter => self.expression(Kind::GetDelegate, 1, 0)?,
            Opcode::GetAwaitable => self.expression(Kind::GetAwaitable, 1, arg)?,
            Opcode::GetAiter => self.expression(Kind::GetAsyncIterator, 1, 0)?,
            Opcode::GetAnext => self.inspect(Kind::GetAsyncNext, &[1], 0)?,
            Opcode::EndAsyncFor => self.statement(Kind::EndAsyncFor, 2, 0)?,
            Opcode::CleanupThrow => {
                let op = self.operands(Kind::EndThrow, 3)?;
                self.produce_pair(op, 3);
            }

            Opcode::RaiseVarargs => {
                require(count <= 2, "too many operands for a raise")?;
                self.operand_list(Kind::Raise, count).map(|op| self.emit(op))?;
            }
            Opcode::Reraise => {
                let place = if count == 0 { &[][..] } else { &[count] };
                self.operands_and(Kind::Reraise, 1, place).map(|op| self.emit(op.with_mode(place.len() as u8)))?;
            }
            Opcode::PushExcInfo => {
                let op = self.operands(Kind::BeginHandling, 1)?;
                self.produce_pair(op, 1);
            }
            Opcode::PopExcept => self.statement(Kind::EndHandling, 1, 0)?,
            Opcode::CheckExcMatch => self.operands_and(Kind::MatchException, 1, &[1]).map(|op| self.produce(op))?,
            Opcode::CheckEgMatch => self.operands(Kind::MatchGroup, 2).map(|op| self.produce_pair(op, 2))?,
            Opcode::BeforeWith | Opcode::BeforeAsyncWith => {
                let is_async = instruction.opcode == Opcode::BeforeAsyncWith;
                let op = self.operands(Kind::EnterContext, 1)?.with_mode(is_async.into());
                op.set_operand(1, self.push_temporary());
                self.produce(op);
            }
            Opcode::WithExceptStart => self.inspect(Kind::ExitContext, &[4, 1], 0)?,

            Opcode::GetLen => self.inspect(Kind::Length, &[1], 0)?,
            Opcode::MatchMapping => self.inspect(Kind::MatchKind, &[1], TypeFlags::MAPPING.bits())?,
            Opcode::MatchSequence => self.inspect(Kind::MatchKind, &[1], TypeFlags::SEQUENCE.bits())?,
            Opcode::MatchKeys => self.inspect(Kind::MatchKeys, &[2, 1], 0)?,
            Opcode::MatchClass => {
                let op = self.operands(Kind::MatchClass, 3)?;
                op.cache[0].set(arg.into());
                self.produce(op);
            }

            Opcode::ImportName => self.expression(Kind::Import, 2, self.name(arg)?)?,
            Opcode::ImportFrom => self.inspect(Kind::ImportFrom, &[1], self.name(arg)?)?,
            Opcode::CallIntrinsic1 => match Intrinsic1::from_number(arg).ok_or("unknown intrinsic")? {
                // An asynchronous generator tells its own items by the kind of yield.
                Intrinsic1::AsyncGenWrap => self.position(1).map(drop)?,
                Intrinsic1::UnaryPositive => self.expression(Kind::Positive, 1, 0)?,
                _ => self.operand_list(Kind::Intrinsic, 1).map(|op| self.produce(op.with_index(arg)))?,
            },
            Opcode::CallIntrinsic2 => {
                Intrinsic2::from_number(arg).ok_or("unknown intrinsic")?;
                self.operand_list(Kind::Intrinsic, 2).map(|op| self.produce(op.with_index(arg)))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn name(&self, index: u32) -> Verdict<u32> {
        require((index as usize) < self.body.names.len(), "no such name").map(|()| index)
    }

    /// The slot of a local.
    #[inline(always)]
    fn local(&self, index: u32) -> Verdict<u32> {
        require((index as usize) < self.body.local_names.len(), "no such local")?;
        Ok(self.uses.len() as u32 + index)
    }

    #[inline(always)]
    fn push_constant(&mut self, index: u32) -> Verdict {
        require((index as usize) < self.body.constants.len(), "no such constant")?;
        self.push(Entry::Constant(index));
        Ok(())
    }

    fn swap(&mut self, depth: usize) -> Verdict {
        let (other, top) = (self.position(depth.max(1))?, self.position(1)?);
        self.stack.swap(other, top);
        Ok(())
    }

    fn load_local(&mut self, index: u32, may_be_unbound: bool) -> Verdict {
        let slot = self.local(index)?;
        // A tracer can unbind any local.
        if may_be_unbound || self.style == super::Style::Traced {
            self.statement(Kind::CheckBound, 0, slot)?;
            self.bound |= bit(index);
        } else {
            self.relied_on |= bit(index);
        }
        match Slot::try_from(slot) {
            Ok(slot) => self.push(Entry::Local(slot)),
            Err(_) => self.expression(Kind::LoadLocal, 0, slot)?,
        }
        Ok(())
    }

    fn change_local(&mut self, kind: Kind, index: u32, binds: bool) -> Verdict<Op> {
        let slot = self.local(index)?;
        self.read_pending(slot as usize);
        self.bound = if binds { self.bound | bit(index) } else { self.bound & !bit(index) };
        Ok(Op::new(kind).with_index(slot))
    }

    /// `operands`, with an index unless the operands take its place.
    #[inline(always)]
    fn indexed(&mut self, kind: Kind, count: usize, index: u32) -> Verdict<Op> {
        self.operands(kind, count).map(|op| if count <= 2 { op.with_index(index) } else { op })
    }

    fn statement(&mut self, kind: Kind, count: usize, index: u32) -> Verdict {
        self.indexed(kind, count, index).map(|op| self.emit(op))
    }

    fn expression(&mut self, kind: Kind, count: usize, index: u32) -> Verdict {
        self.indexed(kind, count, index).map(|op| self.produce(op))
    }

    /// An expression whose operands stay on the stack.
    fn inspect(&mut self, kind: Kind, depths: &[usize], index: u32) -> Verdict {
        self.operands_and(kind, 0, depths).map(|op| self.produce(op.with_index(index)))
    }

    /// An expression with a list of operands, and one word more.
    fn build(&mut self, kind: Kind, count: usize, extra: u64) -> Verdict {
        let op = self.operand_list(kind, count)?;
        op.cache[1].set(extra);
        self.produce(op);
        Ok(())
    }

    fn add_to(&mut self, kind: Kind, count: usize, depth: usize) -> Verdict {
        self.operands_and(kind, count, &[depth]).map(|op| self.emit(op))
    }

    fn jump(&mut self, kind: Kind, count: usize, mode: u8, target: u32) -> Verdict {
        self.prepare_jump(target, count)?;
        let op = self.operands(kind, count)?.with_mode(mode);
        self.emit_jump(op, target)
    }

    /// A comparison, joined with the jump that follows it.
    fn test(&mut self, instruction: &mut Instruction, [plain, jumping]: [Kind; 2], mode: u8) -> Verdict {
        let is_branch = |next: &Instruction| matches!(next.opcode, Opcode::PopJumpIfTrue | Opcode::PopJumpIfFalse);
        let Some(branch) = self.follower(instruction).filter(is_branch) else {
            return self.operands(plain, 2).map(|op| self.produce(op.with_mode(mode)));
        };
        *instruction = branch;
        let mode = mode ^ negated(branch.opcode == Opcode::PopJumpIfFalse);
        self.jump(jumping, 2, mode, destination(&branch).unwrap_or_default())
    }

    fn yield_value(&mut self, instruction: &Instruction) -> Verdict {
        let resume = self.decode(instruction.next)?;
        if resume.opcode != Opcode::Resume || resume.arg & 2 == 0 {
            return self.expression(Kind::Yield, 1, 0);
        }
        let op = self.operands_and(Kind::Yield, 1, &[1])?.with_mode(mode::DELEGATING);
        let back = self.follower(&resume).filter(|jump| jump.opcode == Opcode::JumpBackwardNoInterrupt);
        if let Some(send) = self.ops.last().filter(|send| send.kind == Kind::Send && send.owned == 1 && op.owned == 1)
            && (send.dst, send.operand(1)) == (op.operand(0), op.operand(1))
            && back.and_then(|jump| jump.target()) == self.offsets.last().copied()
        {
            [send, &op].iter().for_each(|op| op.mode.update(|before| before | mode::RELAYS));
        }
        self.produce(op);
        Ok(())
    }

    fn for_each(&mut self, exit: u32) -> Verdict {
        self.position(1)?;
        self.settle(0..self.stack.len());
        // The iterator is consumed only on the way out.
        let op = self.operands(Kind::ForEach, 1)?;
        let (iterator, position) = (Entry::Temporary(op.operand(0)), self.ops.len());
        self.emit_jump(op, exit)?;
        self.push(iterator);
        self.ops[position].dst = self.push_temporary();
        self.open(1);
        Ok(())
    }

    fn unpack_many(&mut self, count: usize, starred: Option<usize>) -> Verdict {
        let first = self.position(1)?;
        require(first + count < self.uses.len(), "the stack is deeper than co_stacksize, or than 60,000")?;
        self.settle(0..first);
        let op = self.operands(Kind::UnpackMany, 1)?.with_index(count as u32).with_mode(starred.is_some().into());
        op.set_operand(1, starred.unwrap_or_default() as Slot);
        (first..first + count).for_each(|slot| self.push(Entry::Temporary(slot as Slot)));
        self.emit(Op { dst: first as Slot, ..op });
        Ok(())
    }

    /// Drops the entry at this depth if it is NULL, and says whether it was.
    fn remove_null(&mut self, depth: usize) -> Verdict<bool> {
        let position = self.position(depth)?;
        let is_null = self.stack[position] == Entry::Null;
        if is_null {
            self.remove(position);
        }
        Ok(is_null)
    }

    /// After `LoadMethod`, the first argument is the receiver, or is empty and does not count.
    fn call(&mut self, arguments: usize) -> Verdict {
        let operands = arguments + 2 - usize::from(self.remove_null(arguments + 2)?);
        let names = self.keyword_names.take().and_then(Value::exact::<Tuple>).filter(|names| !names.is_empty());
        require(names.is_none_or(|names| names.len() <= arguments), "more keyword names than arguments")?;
        self.build(Kind::Call, operands, names.map_or(0, |names| names.as_value().word().0))
    }

    fn return_top(&mut self) -> Verdict {
        while self.stack.len() > 1 {
            self.swap(2).and_then(|()| self.discard())?;
        }
        let suspends = self.code.flags.intersects(CodeFlags::SUSPENDS);
        self.statement(if suspends { Kind::FinishGenerator } else { Kind::Return }, 1, 0)
    }
}
