//! `sys.settrace` and `sys.setprofile`.
//!
//! Traced frames run a second listing, with a `Trace` before each bytecode. While a thread traces, each program that
//! it runs is diverted: every general instruction is patched to move the frame that reaches it to that listing.

use super::cx::Cx;
use super::frame::Fp;
use super::lower::{self, Boundary, Entry, Style};
use super::op::Ip;
use super::program::Listing;
use super::{FrameObject, Kind, Program};
use crate::bytecode::Opcode;
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::descriptor::MethodDescriptor;

mod jump;

pub struct Traced {
    pub listing: Listing,
    /// For each instruction of the general listing, and of this one, the bytecode that begins there.
    general_boundaries: Vec<Option<Boundary>>,
    boundaries: Vec<Option<Boundary>>,
    /// The position of the `Trace` for each bytecode offset, in order of offset.
    positions: Vec<(u32, u32)>,
}

/// What a frame object remembers between events.
#[derive(Default)]
pub struct Events {
    /// The line that the event under way is about.
    pub line: Cell<Option<i32>>,
    /// Whether `f_locals` has been read since it was last written back.
    pub has_snapshot: Cell<bool>,
    /// The bytecode that ran last: its offset and opcode.
    previous: Cell<Option<(u32, Opcode)>>,
    current: Cell<Option<&'static str>>,
    /// Where the tracer has sent the frame.
    jump: Cell<Option<Ip>>,
}

/// A thread's tracing functions.
#[derive(Default)]
pub struct Hooks {
    tracer: Field<Option<Value>>,
    profiler: Field<Option<Value>>,
    /// Whether one of them is running.
    is_inside: Cell<bool>,
    /// Whether events are due.
    is_active: Cell<bool>,
}

/// How many threads have a tracer or a profiler.
static TRACING_THREADS: Global<Cell<usize>> = Global::new(Cell::new(0));

impl Hooks {
    fn is_set(&self) -> bool {
        self.tracer.is_set() || self.profiler.is_set()
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        TRACING_THREADS.update(|count| count - usize::from(self.is_set()));
    }
}

impl Vm {
    #[inline(always)]
    pub fn is_tracing(&self) -> bool {
        self.hooks.is_active.get()
    }

    pub fn tracer(&self) -> Option<Value> {
        self.hooks.tracer.get()
    }

    pub fn profiler(&self) -> Option<Value> {
        self.hooks.profiler.get()
    }

    pub fn set_tracer(&self, function: Option<Value>) {
        self.set_hook(&self.hooks.tracer, function);
    }

    pub fn set_profiler(&self, function: Option<Value>) {
        self.set_hook(&self.hooks.profiler, function);
    }

    fn set_hook(&self, hook: &Field<Option<Value>>, function: Option<Value>) {
        let was_set = self.hooks.is_set();
        let _old = hook.replace(function);
        TRACING_THREADS.update(|count| count + usize::from(self.hooks.is_set()) - usize::from(was_set));
        if self.hooks.is_set() {
            self.frame.get().chain().for_each(|frame| divert_program(frame.program()));
        }
        self.set_inside_hook(self.hooks.is_inside.get());
    }

    fn set_inside_hook(&self, is_inside: bool) -> bool {
        self.hooks.is_active.set(self.hooks.is_set() && !is_inside);
        self.hooks.is_inside.replace(is_inside)
    }

    /// Runs `body` with events on, even inside a tracer.
    pub fn with_tracing<T>(&self, body: impl FnOnce() -> T) -> T {
        let was_inside = self.set_inside_hook(false);
        let result = body();
        self.set_inside_hook(was_inside);
        result
    }
}

fn divert_program(program: &Program) {
    if !program.diverted.replace(true) {
        program.drop_typed_code();
        program.general.ops.iter().for_each(|op| op.opcode.set(Kind::Divert as u16));
    }
}

/// A frame has been called or resumed while the thread traces.
#[cold]
pub fn on_entry(frame: Fp) {
    divert_program(frame.program());
}

impl Traced {
    fn of<'a>(vm: &Vm, program: &'a Program) -> PyResult<&'a Traced> {
        if let Some(traced) = program.traced.get() {
            return Ok(traced);
        }
        let lower = |style| lower::lower(vm, program.code(), program.body(), style);
        let (general, traced) = (lower(Style::FusedWithBoundaries)?, lower(Style::Traced)?);
        let is_trace =
            |&(position, _): &(usize, _)| traced.listing.ops.get(position).is_some_and(|op| op.kind == Kind::Trace);
        let starts = traced.boundaries.iter().enumerate().filter(is_trace);
        let mut positions: Vec<_> =
            starts.filter_map(|(position, at)| Some((at.as_ref()?.offset, position as u32))).collect();
        positions.sort_unstable();
        let (listing, boundaries) = (traced.listing, traced.boundaries);
        let traced = Traced { listing, general_boundaries: general.boundaries, boundaries, positions };
        Ok(program.traced.get_or_init(|| Box::new(traced)))
    }

    fn position(&self, offset: u32) -> Option<usize> {
        let index = self.positions.binary_search_by_key(&offset, |&(offset, _)| offset).ok()?;
        Some(self.positions[index].1 as usize)
    }
}

/// Rebuilds CPython's stack in a frame's temporaries.
fn spread_stack(frame: Fp, stack: &[Entry]) {
    let value = |entry: &Entry| match *entry {
        Entry::Temporary(slot) | Entry::Local(slot) => frame.value(slot.into()),
        Entry::Constant(index) => frame.program().body().constants.items().get(index as usize).cloned(),
        Entry::Null => None,
    };
    let values: Vec<_> = stack.iter().map(value).collect();
    frame.cut_stack(0);
    values.into_iter().enumerate().for_each(|(slot, value)| frame.store(slot, value.unwrap_or(Value::EMPTY)));
}

/// Moves a frame that is about to run the general instruction `ip` to the traced listing, if that can be done here.
fn switch(vm: &Vm, frame: Fp, ip: Ip) -> PyResult<Option<Ip>> {
    let (program, traced) = (frame.program(), Traced::of(vm, frame.program())?);
    let boundary = program.general.position(ip.address()).and_then(|at| traced.general_boundaries.get(at)?.as_ref());
    let Some((boundary, position)) = boundary.and_then(|at| Some((at, traced.position(at.offset)?))) else {
        return Ok(None);
    };
    spread_stack(frame, &boundary.stack);
    Ok(Some(traced.listing.ip(position)))
}

/// The instruction to go on at, in place of the general instruction `ip`.
#[inline(never)]
fn diversion(ip: Ip, frame: Fp, vm: &Vm) -> Ip {
    let program = frame.program();
    if TRACING_THREADS.get() == 0 {
        program.diverted.set(false);
        program.general.ops.iter().for_each(|op| op.opcode.set(op.kind as u16));
        return ip;
    }
    let switched = vm.preserving_exception(|| {
        let previous = (frame.ip.get() != ip).then(|| (frame.offset(), Opcode::Nop));
        FrameObject::of(vm, frame)?.events.previous.set(previous);
        switch(vm, frame, ip)
    });
    switched.ok().flatten().unwrap_or(ip)
}

handler! {
    pub fn divert(cpu) {
        cpu.at(diversion(cpu.ip, cpu.fp, cpu.vm)).decline()
    }
}

fn call_hook(vm: &Vm, hook: &Value, frame: &FrameObject, event: &'static str, argument: &Value) -> PyResult {
    if frame.events.has_snapshot.get() {
        frame.locals(vm)?;
    }
    vm.set_inside_hook(true);
    frame.events.current.set(Some(event));
    let result = vm.call(hook, &[frame.to_value(), Str::intern_static(event).to_value(), argument.clone()]);
    frame.events.current.set(None);
    vm.preserving_exception(|| frame.store_snapshot(vm));
    vm.set_inside_hook(false);
    result
}

fn trace(vm: &Vm, frame: &FrameObject, event: &'static str, argument: &Value) -> PyResult<()> {
    let tracer = vm.tracer().and_then(|global| if event == "call" { Some(global) } else { frame.tracer.get() });
    match tracer.filter(|_| vm.is_tracing()).map(|tracer| call_hook(vm, &tracer, frame, event, argument)) {
        Some(Ok(next)) if !next.is_none() => frame.tracer.set(Some(next)),
        Some(Err(raised)) => {
            vm.set_tracer(None);
            frame.tracer.set(None);
            return Err(raised);
        }
        _ => {}
    }
    Ok(())
}

fn profile(vm: &Vm, frame: &FrameObject, event: &'static str, argument: &Value) -> PyResult<()> {
    let Some(profiler) = vm.profiler().filter(|_| vm.is_tracing()) else { return Ok(()) };
    call_hook(vm, &profiler, frame, event, argument).map(drop).inspect_err(|_| vm.set_profiler(None))
}

fn notify_both(vm: &Vm, frame: &FrameObject, event: &'static str, argument: &Value) -> PyResult<()> {
    trace(vm, frame, event, argument)?;
    profile(vm, frame, event, argument)
}

/// The line to report before a bytecode, if it begins one or a loop has come round.
fn new_line(program: &Program, offset: u32, opcode: Opcode, previous: Option<(u32, Opcode)>) -> Option<i32> {
    let is_silent = matches!(opcode, Opcode::Resume | Opcode::EndFor | Opcode::EndSend | Opcode::EndAsyncFor);
    let line = program.line_at(offset).filter(|_| !is_silent)?;
    let (before, previous) = previous?;
    let starts = offset.checked_sub(1).is_none_or(|above| program.line_at(above) != Some(line));
    let after_start = previous == Opcode::Resume && (starts || is_first_resume(program, before));
    (after_start || previous == Opcode::JumpBackward || program.line_at(before) != Some(line)).then_some(line)
}

fn is_first_resume(program: &Program, offset: u32) -> bool {
    program.body().code.as_bytes().get(2 * offset as usize + 1) == Some(&0)
}

pub fn before_instruction(cx: Cx) -> PyResult<Ip> {
    let (vm, program) = (cx.vm, cx.fp.program());
    let (offset, opcode) = (cx.fp.offset(), Opcode::from_u8(cx.ip.mode()).unwrap_or(Opcode::Nop));
    let frame = FrameObject::of(vm, cx.fp)?;
    let previous = frame.events.previous.get();
    // Nothing before the first RESUME counts as having run.
    if previous.is_some() || opcode == Opcode::Resume {
        frame.events.previous.set(Some((offset, opcode)));
    }
    if !vm.is_tracing() {
        return Ok(cx.ip.next());
    }
    if opcode == Opcode::Resume {
        // A jump from the event for a yield takes effect now.
        let pending = frame.events.jump.take();
        notify_both(vm, &frame, "call", &Value::NONE)?;
        if let Some(target) = frame.events.jump.take().or(pending) {
            frame.events.line.set(None);
            return Ok(target);
        }
    } else if let Some(line) = new_line(program, offset, opcode, previous).filter(|_| frame.traces_lines.get()) {
        frame.events.line.set(Some(line));
        let result = trace(vm, &frame, "line", &Value::NONE);
        frame.events.line.set(None);
        let jump = frame.events.jump.take();
        result?;
        if let Some(target) = jump {
            frame.events.previous.set(Some((program.offset_of(target), Opcode::Nop)));
            return Ok(target);
        }
    }
    if frame.traces_opcodes.get() && previous.is_some() && opcode != Opcode::Resume {
        trace(vm, &frame, "opcode", &Value::NONE)?;
    }
    let result = match opcode {
        Opcode::ReturnConst => program.body().constants.items().get(cx.ip.index()).cloned(),
        Opcode::ReturnValue | Opcode::YieldValue => {
            let traced = Traced::of(vm, program)?;
            let boundary = traced.listing.position(cx.ip.address()).and_then(|at| traced.boundaries[at].as_ref());
            boundary.and_then(|at| cx.fp.value(at.stack.len().checked_sub(1)?))
        }
        _ => None,
    };
    result.map_or(Ok(()), |result| notify_both(vm, &frame, "return", &result))?;
    Ok(cx.ip.next())
}

/// Reports an event while an exception is on its way. An error in the hook takes its place.
fn during(
    vm: &Vm,
    exception: Ref<Exception>,
    notify: impl FnOnce(&FrameObject, &Exception) -> PyResult<()>,
) -> Ref<Exception> {
    match FrameObject::of(vm, vm.frame.get()).and_then(|frame| notify(&frame, &exception)) {
        Ok(()) => exception,
        Err(_) => vm.take_exception(),
    }
}

#[cold]
pub fn on_exception(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    during(vm, exception, |frame, exception| {
        trace(vm, frame, "exception", &(exception.class(), exception, exception.traceback.get()).into_py(vm)?)
    })
}

#[cold]
pub fn on_unwind(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    during(vm, exception, |frame, _| notify_both(vm, frame, "return", &Value::NONE))
}

#[cold]
pub fn on_throw(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    on_entry(vm.frame.get());
    during(vm, exception, |frame, _| notify_both(vm, frame, "call", &Value::NONE))
}

/// A generator that the running frame resumed has returned. A tracer sees that as `StopIteration`.
#[cold]
pub fn on_generator_end(vm: &Vm, result: &Value) -> PyResult<()> {
    let stop =
        Exception::new(vm, &exc::StopIteration, if result.is_none() { &[] } else { core::slice::from_ref(result) })?;
    let after = on_exception(vm, stop.clone());
    if after.is(&stop) { Ok(()) } else { Err(vm.restore_exception(after)) }
}

/// Tells the profiler of a call, if it is to a built-in function or method.
#[cold]
pub fn around_builtin(vm: &Vm, callable: &Value, args: Args, call: &dyn Fn() -> PyResult) -> PyResult {
    let builtin = match (callable.exact::<MethodDescriptor>(), args.positional().first()) {
        _ if vm.profiler().is_none() => None,
        (Some(_), Some(receiver)) => Some(vm.bind(callable.clone(), Some(receiver), receiver.class())?),
        _ => callable.exact::<Builtin>().map(Builtin::to_value),
    };
    let Some(builtin) = builtin else { return call() };
    let frame = FrameObject::of(vm, vm.frame.get())?;
    profile(vm, &frame, "c_call", &builtin)?;
    match call() {
        Ok(result) => profile(vm, &frame, "c_return", &builtin).map(|()| result),
        Err(_) => Err(vm.restore_exception(during(vm, vm.take_exception(), |frame, _| {
            profile(vm, frame, "c_exception", &builtin)
        }))),
    }
}
