//! What built-ins may ask about the running Python code.

use super::frame::Fp;
use super::{FrameObject, frame_object};
use crate::bytecode::{Instructions, LocalKind, Opcode};
use crate::object::prelude::*;
use crate::types::code::Code;
use crate::types::function::Function;

impl Vm {
    fn frames(&self) -> impl Iterator<Item = Fp> + use<> {
        self.frame.get().chain()
    }

    pub fn current_code(&self) -> Option<Ref<Code>> {
        self.frames().next().map(|frame| frame.program().code().to_ref())
    }

    pub fn current_globals(&self) -> Option<Ref<Dict>> {
        self.frames().next().map(|frame| frame.function().globals.clone())
    }

    pub fn current_builtins(&self) -> Option<Value> {
        self.frames().next().map(|frame| frame.function().builtins.clone())
    }

    /// Python's `locals()`.
    pub fn current_locals(&self) -> PyResult {
        match self.frame_object(0)? {
            Some(frame) => frame.visible_locals(self),
            None => raise!(self, SystemError, "frame does not exist"),
        }
    }

    /// The frame that is `depth` calls below the running one.
    pub fn frame_object(&self, depth: usize) -> PyResult<Option<Ref<FrameObject>>> {
        self.frames().nth(depth).map(|frame| FrameObject::of(self, frame)).transpose()
    }

    pub fn function_at(&self, depth: usize) -> Option<Ref<Function>> {
        self.frames().nth(depth).map(|frame| frame.function().to_ref())
    }

    /// Whether the call under way has this value as an operand that it holds no reference to.
    pub fn call_borrows(&self, value: &Value) -> bool {
        self.frames().next().is_some_and(|frame| {
            let Some((listing, position)) = frame.program().locate(frame.ip.get().address()) else { return false };
            let op = &listing.ops[position];
            let borrows = |index| !op.owns(index) && frame.get(op.operand(index)) == value.word();
            op.kind == super::Kind::Call && !op.is_range() && (0..op.count()).any(borrows)
        })
    }

    /// How many Python frames are running.
    pub fn depth(&self) -> u32 {
        self.frame.get().depth.get()
    }

    /// The code, line and globals of each running frame, innermost first. No frame objects are made.
    pub fn call_sites(&self) -> impl Iterator<Item = (Ref<Code>, Option<i32>, Ref<Dict>)> {
        self.frames().map(|frame| (frame.program().code().to_ref(), frame.line(), frame.function().globals.clone()))
    }

    /// The class and the instance that `super()` stands for in the running method.
    pub fn implicit_super_arguments(&self) -> PyResult<(Ref<Type>, Value)> {
        let problem = |text: &str| error!(self, RuntimeError, "super(): {text}");
        let frame = self.frames().next().ok_or_else(|| problem("no current frame"))?;
        let program = frame.program();
        if program.code().arg_count == 0 {
            return Err(problem("no arguments"));
        }
        let value_in = |slot| frame_object::variable_value(frame, slot, program.variable(slot).1);
        let instance = value_in(program.first_local()).ok_or_else(|| problem("arg[0] deleted"))?;
        let is_class_cell = |&slot: &usize| {
            let (name, kind) = program.variable(slot);
            name.is(name!("__class__")) && kind.contains(LocalKind::FREE)
        };
        let slot = (program.first_local()..program.end_of_locals()).find(is_class_cell);
        let class = value_in(slot.ok_or_else(|| problem("__class__ cell not found"))?);
        match class.ok_or_else(|| problem("empty __class__ cell"))?.into_ref::<Type>() {
            Ok(class) => Ok((class, instance)),
            Err(other) => Err(problem(&format!("__class__ is not a type ({})", other.type_name()))),
        }
    }
}

/// How many attributes a new instance is likely to get: those that the `__init__` methods of its classes set.
pub fn expected_attributes(class: &Type) -> usize {
    const WITHOUT_EVIDENCE: usize = 3;
    let mut names = smallvec::SmallVec::<u64, 16>::new();
    class.find_in_mro(|class| {
        let initializer = class.spec.is_none().then(|| class.own_attribute(name!("__init__")))??;
        let code = initializer.downcast::<Function>()?.code.get();
        let body = Vm::current().preserving_exception(|| code.body(Vm::current()).ok())?;
        let stores = Instructions::new(body.code.as_bytes()).flatten().filter(|at| at.opcode == Opcode::StoreAttr);
        names.extend(stores.filter_map(|store| body.names.items().get(store.arg as usize)).map(Value::id));
        None::<()>
    });
    names.sort_unstable();
    names.dedup();
    if names.is_empty() { WITHOUT_EVIDENCE } else { names.len() }
}
