//! Writing calls whose callee is known.

use super::emit::{Emitter, WORD};
use super::infer::{self, operand_count};
use super::inline::Course;
use super::machine::via;
use super::operands::Part;
use super::scope::slot_place;
use super::translate::{Inputs, Pending, Translator};
use super::tree::{Class, Tree};
use super::{control, forms};
use crate::types::builtin::Builtin;
use crate::types::descriptor::MethodDescriptor;
use crate::types::function::Function;
use crate::vm::fast::builtins::is_intrinsic;
use crate::vm::fast::prelude::*;
use crate::vm::op::Slot;

/// Writes the tests that stand before a call, and the results that make it needless.
struct Shortcuts<'a> {
    call: Ip,
    position: u32,
    receiver: Option<(Ip, &'a Tree)>,
    /// The arguments that are temporaries, and may be objects.
    to_release: Vec<Slot>,
    /// The jumps to the call, and those past it.
    to_call: Vec<u32>,
    past_call: Vec<u32>,
}

impl Shortcuts<'_> {
    fn write(&mut self, code: &mut Emitter, course: &Course) -> Option<()> {
        match course {
            Course::Returns(tree, _) => {
                let tree = self.receiver.map_or(tree.clone(), |(site, it)| infer::for_shape(site, it, tree.clone()));
                code.send(&tree, &Part::new(via::PLACE, &[slot_place(self.call.dst)]))?;
                code.finish();
                let restart = code.restart;
                self.to_release.iter().for_each(|&slot| code.release(slot));
                code.restart = self.position + 1;
                code.instruction(control::jump, &[]);
                code.restart = restart;
                self.past_call.push(code.last());
                Some(())
            }
            Course::Forks(condition, ways) => {
                let (condition, taken, otherwise) = match &**ways {
                    [taken, otherwise @ Course::Calls] => (condition.opposite(), otherwise, taken),
                    [taken, otherwise] => (condition.clone(), taken, otherwise),
                };
                code.jump_if(&condition)?;
                code.finish();
                let jump = code.last();
                self.write(code, otherwise)?;
                if matches!(taken, Course::Calls) {
                    self.to_call.push(jump);
                    return Some(());
                }
                code.aim(jump, code.code.len() as u32);
                self.write(code, taken)
            }
            Course::Calls => None,
        }
    }
}

impl Translator<'_> {
    /// Writes all of a call but its callee, which `prefix` supplies.
    fn call(
        &mut self,
        op: Ip,
        function: Option<&Function>,
        receiver: Option<&Pending>,
        prefix: impl Fn(&mut Emitter) -> Option<()>,
    ) -> Option<()> {
        let callee = self.pending_in(op.operand(0))?.start;
        self.pending.iter().all(|pending| pending.start < callee || pending.consumes.is_empty()).then_some(())?;
        self.code.attempt(false, &prefix)?;
        let arguments = 1 + usize::from(receiver.is_some())..op.count();
        let is_number =
            |slot| self.pending_in(slot).is_some_and(|it| matches!(it.tree.class(), Class::Int | Class::Float));
        let temporaries = arguments.clone().filter(|&index| op.owns(index)).map(|index| op.operand(index));
        let to_release = temporaries.filter(|&slot| slot != op.dst && !is_number(slot)).collect();
        self.flush(|_, pending| pending.slot == op.operand(0));
        self.pending.clear();
        self.locate(callee, self.position);

        let trees = receiver.map(|it| it.tree.clone()).into_iter();
        let trees: Vec<Tree> = trees.chain(arguments.map(|index| self.scope.slot(op.operand(index)))).collect();
        if let Some(course) = function.and_then(|function| self.scope.shortcuts(function, &trees)) {
            let (position, receiver) = (self.position, receiver.map(|it| (self.op(it.end), &it.tree)));
            let mut writer = Shortcuts { call: op, position, receiver, to_release, to_call: vec![], past_call: vec![] };
            if self.code.attempt(true, |code| writer.write(code, &course)).is_some() {
                writer.to_call.iter().for_each(|&jump| self.code.aim(jump, self.code.code.len() as u32));
                self.jumps.extend(writer.past_call.iter().map(|&jump| (jump, position + 1)));
                self.is_target[position as usize + 1] = true;
            }
        }
        prefix(&mut self.code)?;
        self.code.finish();
        self.locate(self.position, self.position);
        self.code.copy(&op);
        Some(())
    }

    pub fn call_function(&mut self, op: Ip, callee: &Tree) -> Option<()> {
        let (function, count) = (callee.value()?.exact::<Function>().filter(|_| op.owns(0))?, op.count() - 1);
        let words = [function.as_value().id(), self.scope.program(function, count)?.address()];
        let form = forms::call(via::IMMEDIATE, count)?;
        self.call(op, Some(function), None, |code| {
            code.instruction(form, &[&words]);
            Some(())
        })
    }

    pub fn call_builtin(&mut self, op: Ip, callee: &Tree) -> Option<()> {
        let builtin = callee.value()?.exact::<Builtin>().filter(|it| !it.is_constructor && !is_intrinsic(it.def))?;
        let form = forms::builtin(via::IMMEDIATE, op.count() - 1).filter(|_| op.owns(0))?;
        self.call(op, None, None, |code| {
            code.instruction(form, &[&[builtin.receiver.id(), core::ptr::from_ref(builtin.def) as u64]]);
            Some(())
        })
    }

    pub fn call_method(&mut self, op: Ip, receiver: &Pending) -> Option<()> {
        let (site, count) = (self.op(receiver.end), operand_count(op)?.checked_sub(2)?);
        (op.operand(1) == site.operand(1) && op.owns(0) && op.owns(1)).then_some(())?;
        let (shape, method, object) = (site.half(0).get(), infer::cached_value(site)?, (&receiver.tree, WORD));
        if self.do_methods_work(op, receiver, &method).is_some() {
            return Some(());
        }
        if let Some(method) =
            method.exact::<MethodDescriptor>().filter(|it| site.half(1).get() != 0 && !is_intrinsic(it.def))
        {
            let words = [shape.into(), core::ptr::from_ref(method.def) as u64];
            let form = |from| forms::builtin(from, count).filter(|_| from != via::IMMEDIATE);
            if self.call(op, None, Some(receiver), |code| code.with_one(object, &[&words], form)).is_some() {
                return Some(());
            }
        }
        let (words, function) = ([shape.into(), method.id()], method.exact::<Function>());
        match function.and_then(|function| self.scope.program(function, count + 1)) {
            Some(program) => self.call(op, function, Some(receiver), |code| {
                code.with_one(object, &[&words, &[program.address()]], |from| {
                    forms::call(from, count).filter(|_| from != via::IMMEDIATE)
                })
            }),
            None => self.call(op, None, Some(receiver), |code| code.with_one(object, &[&words], forms::method)),
        }
    }

    /// Inlines a method, or appends to a list.
    fn do_methods_work(&mut self, op: Ip, receiver: &Pending, method: &Value) -> Option<()> {
        let Inputs { mut trees, whole, .. } = self.inputs(op, 2).filter(|inputs| inputs.stored == 0)?;
        let whole = Pending { start: receiver.start, ..whole };
        if let Some(function) = method.exact::<Function>() {
            trees.insert(0, receiver.tree.clone());
            let result = self.scope.inline(function, &trees)?;
            return self.produce(op, whole, infer::for_shape(self.op(receiver.end), &receiver.tree, result));
        }
        let method = method.exact::<MethodDescriptor>()?;
        let is_append = self.op(receiver.end).half(0).get() == LIST.root.id() && method.def.name == "append";
        (is_append && trees.len() == 1 && op.has(mode::DISCARDED)).then_some(())?;
        self.append(op, &whole, &receiver.tree, trees.first())?;
        self.position += 1;
        Some(())
    }
}
