//! The object that shows a frame to Python code. It is made when asked for, and takes over a frame that it outlives.

use super::frame::Fp;
use super::{GeneratorState, Kind, tracing};
use crate::bytecode::{CodeFlags, LocalKind};
use crate::object::prelude::*;
use crate::types::cell::VariableCell;
use crate::types::code::Code;
use crate::types::frame::FRAME;
use crate::types::function::Function;

pub struct FrameObjectData {
    frame: Fp,
    /// Whether the frame has finished, and so belongs to this object. Until then it is the other way round.
    owns_frame: Cell<bool>,
    /// The caller of a finished frame.
    back: Field<Option<Ref<FrameObject>>>,
    /// What `locals()` last returned for a function.
    snapshot: Field<Option<Value>>,
    pub tracer: Field<Option<Value>>,
    pub traces_lines: Cell<bool>,
    pub traces_opcodes: Cell<bool>,
    pub(super) events: tracing::Events,
}

payload!(pub type FrameObject(FrameObjectData) of FRAME);

impl Trace for FrameObjectData {
    fn trace(&self, visitor: &mut Visitor) {
        if self.owns_frame.get() {
            self.frame.trace(visitor);
        }
        self.back.trace(visitor);
        self.snapshot.trace(visitor);
        self.tracer.trace(visitor);
        self.events.native_call.trace(visitor);
    }

    fn unlink(&self) {
        self.tracer.unlink();
        if self.owns_frame.get() {
            self.frame.release_locals();
            self.snapshot.unlink();
        }
    }
}

impl Drop for FrameObjectData {
    fn drop(&mut self) {
        if self.owns_frame.get() {
            self.frame.retire(Vm::current());
        }
    }
}

impl FrameObject {
    pub(super) fn of(vm: &Vm, frame: Fp) -> PyResult<Ref<FrameObject>> {
        if let Some(object) = frame.object.get() {
            return Ok(object);
        }
        let data = FrameObjectData {
            frame,
            owns_frame: Cell::new(false),
            back: Field::none(),
            snapshot: Field::none(),
            tracer: Field::none(),
            traces_lines: Cell::new(true),
            traces_opcodes: Cell::new(false),
            events: tracing::Events::default(),
        };
        let object = FrameObject::alloc(vm, data)?;
        frame.object.set(Some(object.clone()));
        Ok(object)
    }

    /// Parts a finished frame from its object, and says whether the object lives on and has taken it over.
    #[inline(never)]
    pub(super) fn adopt(vm: &Vm, frame: Fp) -> bool {
        let Some(object) = frame.object.take().filter(|object| !object.header().is_unique()) else { return false };
        let caller = frame.caller.replace(Fp::ROOT).chain().next();
        object.back.set(caller.and_then(|caller| vm.preserving_exception(|| FrameObject::of(vm, caller).ok())));
        object.owns_frame.set(true);
        true
    }

    pub(super) fn frame(&self) -> Fp {
        self.frame
    }

    pub fn function(&self) -> &Function {
        self.frame.function()
    }

    pub fn code(&self) -> &Code {
        self.frame.program().code()
    }

    pub fn back(&self, vm: &Vm) -> PyResult<Option<Ref<FrameObject>>> {
        let caller = self.frame.caller.get().chain().next();
        caller.map_or(Ok(self.back.get()), |caller| FrameObject::of(vm, caller).map(Some))
    }

    /// `f_lasti`.
    pub fn last_instruction(&self) -> i32 {
        self.offset_of(self.instruction_address())
    }

    #[inline]
    pub fn instruction_address(&self) -> usize {
        self.frame.ip.get().address()
    }

    /// The offset in bytes for what `instruction_address` once gave.
    pub fn offset_of(&self, address: usize) -> i32 {
        2 * self.frame.program().offset_of(address) as i32
    }

    pub fn line(&self) -> Option<i32> {
        self.events.line.get().or_else(|| self.frame.line())
    }

    pub fn line_at(&self, last_instruction: i32) -> Option<i32> {
        u32::try_from(last_instruction).map_or(Some(self.code().first_line), |at| self.frame.program().line_at(at / 2))
    }

    /// `frame.clear()`.
    pub fn clear_variables(&self, vm: &Vm) -> PyResult<()> {
        match self.frame.generator().map(|generator| generator.to_ref()) {
            Some(generator) if generator.state() != GeneratorState::Running => generator.finalize(vm),
            None if self.owns_frame.get() => {
                Trace::unlink(&**self);
                self.frame.held.set(None);
                Ok(())
            }
            _ => raise!(vm, RuntimeError, "cannot clear an executing frame"),
        }
    }

    /// The mapping that `locals()` and `f_locals` give, brought up to date.
    pub fn locals(&self, vm: &Vm) -> PyResult {
        let (frame, program) = (self.frame, self.frame.program());
        let mapping = match frame.namespace().or_else(|| self.snapshot.get()) {
            Some(mapping) => mapping,
            None => Dict::new(vm)?.into_value(),
        };
        if frame.namespace().is_none() {
            self.snapshot.set(Some(mapping.clone()));
        }
        for (slot, name, kind) in self.variables().filter(|(.., kind)| !kind.contains(LocalKind::HIDDEN)) {
            match self.variable_value(slot, kind) {
                Some(value) => vm.set_item(&mapping, &name.as_value(), &value)?,
                None => vm.catch(vm.delete_item(&mapping, &name.as_value()), &exc::KeyError).map(drop)?,
            }
        }
        self.events.has_snapshot.set(program.code().flags.contains(CodeFlags::OPTIMIZED));
        Ok(mapping)
    }

    /// `locals`, with the variables of a comprehension that is running at module or class level.
    pub fn visible_locals(&self, vm: &Vm) -> PyResult {
        let mapping = self.locals(vm)?;
        let hidden = self.variables().filter(|(.., kind)| kind.contains(LocalKind::HIDDEN));
        let hidden = hidden.filter_map(|(slot, name, kind)| Some((name, self.variable_value(slot, kind)?)));
        let hidden = hidden.collect::<Vec<_>>();
        if hidden.is_empty() {
            return Ok(mapping);
        }
        let all = Dict::new(vm)?;
        all.update(vm, &mapping)?;
        hidden.into_iter().try_for_each(|(name, value)| all.set_str(vm, name, value))?;
        Ok(all.into())
    }

    /// Writes what a tracer has changed in `f_locals` back to the variables.
    pub(super) fn store_snapshot(&self, vm: &Vm) {
        let Some(snapshot) = self.snapshot.get().filter(|_| self.events.has_snapshot.replace(false)) else { return };
        for (slot, name, kind) in self.variables() {
            let value = vm.preserving_exception(|| vm.get_optional_item(&snapshot, &name.as_value()).ok().flatten());
            match self.cell_in(slot, kind) {
                Some(cell) => cell.content.set(value),
                None if value.is_none() && self.frame.value(slot).is_some() => {
                    let warning = format_args!("assigning None to unbound local '{name}'");
                    if vm.warn(&exc::RuntimeWarning, 1, warning).is_err() {
                        vm.write_unraisable(None, Some(&self.as_value()));
                    }
                    self.frame.store(slot, Value::NONE);
                }
                None => self.frame.store(slot, value.unwrap_or(Value::EMPTY)),
            }
        }
    }

    fn variables(&self) -> impl Iterator<Item = (usize, &Str, LocalKind)> {
        let program = self.frame.program();
        // A class body does not see the variables of the function around it as its own.
        let hides_free = !program.code().flags.contains(CodeFlags::OPTIMIZED);
        let all = (program.first_local()..program.end_of_locals()).map(|slot| (slot, program.variable(slot)));
        all.map(|(slot, (name, kind))| (slot, name, kind))
            .filter(move |(.., kind)| !(hides_free && kind.contains(LocalKind::FREE)))
    }

    fn cell_in(&self, slot: usize, kind: LocalKind) -> Option<Ref<VariableCell>> {
        cell_in(self.frame, slot, kind)
    }

    fn variable_value(&self, slot: usize, kind: LocalKind) -> Option<Value> {
        variable_value(self.frame, slot, kind)
    }
}

fn cell_in(frame: Fp, slot: usize, kind: LocalKind) -> Option<Ref<VariableCell>> {
    let is_made = !matches!(frame.ip.get().kind, Kind::MakeCell | Kind::CopyClosure);
    frame
        .value(slot)
        .filter(|_| is_made && kind.intersects(LocalKind::CELL | LocalKind::FREE))?
        .into_ref::<VariableCell>()
        .ok()
}

/// What a variable is bound to, looking through its cell.
pub(super) fn variable_value(frame: Fp, slot: usize, kind: LocalKind) -> Option<Value> {
    cell_in(frame, slot, kind).map_or_else(|| frame.value(slot), |cell| cell.content.get())
}
