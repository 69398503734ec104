//! `sys.settrace`, `sys.setprofile` and `sys.monitoring`.
//!
//! Traced frames run a second listing, with a `Trace` before each bytecode. While a thread traces, each program that
//! it runs is diverted: every general instruction is patched to move the frame that reaches it to that listing.

use super::frame::Fp;
use super::lower::{self, Boundary, Entry, Style};
use super::op::Ip;
use super::program::Listing;
use super::{FrameObject, Kind, Program};
use crate::bytecode::Opcode;
use crate::object::prelude::*;

mod events;
mod jump;
pub mod monitoring;

pub use events::{before_instruction, on_exception, on_generator_end, on_handled, on_throw, on_unwind};

pub struct Traced {
    pub listing: Listing,
    /// For each instruction of the general listing, and of this one, the bytecode that begins there.
    general_boundaries: Vec<Option<Boundary>>,
    boundaries: Vec<Option<Boundary>>,
    /// The position of the `Trace` for each bytecode offset, in order of offset.
    positions: Vec<(u32, u32)>,
    watch: monitoring::Watch,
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
    current: Cell<Option<&'static Str>>,
    /// The callable and first argument of a call that is under way and has no frame of its own.
    pub native_call: Field<Option<Ref<Tuple>>>,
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
        on_watchers_changed(self);
    }

    fn set_inside_hook(&self, is_inside: bool) -> bool {
        self.hooks.is_active.set((self.hooks.is_set() || monitoring::is_on()) && !is_inside);
        self.hooks.is_inside.replace(is_inside)
    }

    /// Runs `body` with events off, or on even inside a tracer.
    pub fn with_tracing<T>(&self, is_on: bool, body: impl FnOnce() -> T) -> T {
        let was_inside = self.set_inside_hook(!is_on);
        let result = body();
        self.set_inside_hook(was_inside);
        result
    }
}

fn on_watchers_changed(vm: &Vm) {
    if vm.hooks.is_set() || monitoring::is_on() {
        vm.frame.get().chain().for_each(|frame| divert_program(frame.program()));
    }
    vm.set_inside_hook(vm.hooks.is_inside.get());
}

/// A thread has taken the interpreter lock. Tools watch all threads, and another may have changed them.
#[inline]
pub fn on_thread_switch(vm: &Vm) {
    if vm.is_tracing() || monitoring::is_on() {
        on_watchers_changed(vm);
    }
}

fn divert_program(program: &Program) {
    if !program.diverted.replace(true) {
        program.drop_typed_code();
        super::watch::changed(program.address());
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
        let traced = Traced {
            listing,
            general_boundaries: general.boundaries,
            boundaries,
            positions,
            watch: Default::default(),
        };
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
    if TRACING_THREADS.get() == 0 && !monitoring::is_on() {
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
        cpu.at(diversion(cpu.ip, cpu.fp, cpu.vm())).decline()
    }
}
