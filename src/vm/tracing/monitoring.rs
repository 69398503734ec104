//! The tools of `sys.monitoring`: which events each wants, from which code, and who is told.

use super::{Traced, divert_program, on_watchers_changed};
use crate::object::prelude::*;
use crate::types::code::Code;
use crate::vm::Program;
use crate::vm::frame::Fp;
use alloc::collections::BTreeSet;

pub const TOOLS: usize = 6;

macro_rules! events {
    ($($event:ident $name:literal)*) => {
        /// An event's bit in a set is its position here.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Event { $($event),* }

        impl Event {
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

events! {
    Start "PY_START" Resume "PY_RESUME" Return "PY_RETURN" Yield "PY_YIELD" Call "CALL" Line "LINE"
    Instruction "INSTRUCTION" Jump "JUMP" Branch "BRANCH" StopIteration "STOP_ITERATION" Raise "RAISE"
    Handled "EXCEPTION_HANDLED" Unwind "PY_UNWIND" Throw "PY_THROW" Reraise "RERAISE" NativeReturn "C_RETURN"
    NativeRaise "C_RAISE"
}

impl Event {
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// The event whose setting decides whether this one is reported.
    fn governor(self) -> Event {
        if self >= Event::NativeReturn { Event::Call } else { self }
    }
}

pub struct Tool {
    pub name: Field<Option<Value>>,
    pub callbacks: [Field<Option<Value>>; Event::NAMES.len()],
    events: Cell<u32>,
}

static ALL: Global<[Tool; TOOLS]> = Global::new(
    [const { Tool { name: Field::none(), callbacks: [const { Field::none() }; _], events: Cell::new(0) } }; TOOLS],
);
/// How many sets of events, of all code or of one code object, are not empty.
static WATCHES: Global<Cell<usize>> = Global::new(Cell::new(0));
/// How many times the disabled events have been restarted.
static RESTARTS: Global<Cell<u64>> = Global::new(Cell::new(0));

pub fn tool(number: usize) -> &'static Tool {
    &ALL[number]
}

pub(super) fn is_on() -> bool {
    WATCHES.get() != 0
}

fn sentinel(vm: &Vm, index: usize) -> Value {
    static SENTINELS: Lazy<Tuple> = Lazy::new();
    let make = |vm: &Vm| SENTINELS.get_or_try(|| Tuple::from_fn(vm, 2, |_| vm.call(&OBJECT.as_value(), &[])));
    vm.preserving_exception(|| vm.infallibly(make)).items()[index].clone()
}

/// What a callback returns to hear no more of an event at one place.
pub fn disable(vm: &Vm) -> Value {
    sentinel(vm, 0)
}

/// The first argument of a call that has none.
pub fn missing(vm: &Vm) -> Value {
    sentinel(vm, 1)
}

/// What the tools have asked of one code object.
#[derive(Default)]
pub(super) struct Watch {
    events: [Cell<u32>; TOOLS],
    /// The offset, event and tool of all that has been disabled since that restart.
    disabled: RefCell<BTreeSet<(u32, Event, usize)>>,
    restart: Cell<u64>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.update(|count| count - self.events.iter().filter(|events| events.get() != 0).count());
    }
}

impl Watch {
    fn is_disabled(&self, key: (u32, Event, usize)) -> bool {
        if self.restart.replace(RESTARTS.get()) != RESTARTS.get() {
            self.disabled.take();
        }
        self.disabled.borrow().contains(&key)
    }
}

fn watch<'a>(vm: &Vm, code: &'a Code) -> PyResult<&'a Watch> {
    Ok(&Traced::of(vm, Program::of(vm, code)?)?.watch)
}

/// The events that a tool wants from one code object, or from all.
pub fn events(vm: &Vm, number: usize, code: Option<&Code>) -> PyResult<u32> {
    Ok(code.map_or(Ok(&ALL[number].events), |code| watch(vm, code).map(|watch| &watch.events[number]))?.get())
}

pub fn set_events(vm: &Vm, number: usize, code: Option<&Code>, events: u32) -> PyResult<()> {
    let setting = code.map_or(Ok(&ALL[number].events), |code| watch(vm, code).map(|watch| &watch.events[number]))?;
    let before = setting.replace(events);
    WATCHES.update(|count| count + usize::from(events != 0) - usize::from(before != 0));
    if let Some(code) = code {
        divert_program(Program::of(vm, code)?);
    }
    on_watchers_changed(vm);
    Ok(())
}

pub fn restart_events() {
    RESTARTS.update(|count| count + 1);
}

/// Whether any tool wants an event from this code.
pub(super) fn is_wanted(program: &Program, event: Event) -> bool {
    let local = program.traced.get().into_iter().flat_map(|traced| &traced.watch.events);
    is_on() && ALL.iter().map(|tool| &tool.events).chain(local).any(|events| events.get() & event.bit() != 0)
}

/// Tells each tool that wants it of an event at the frame's bytecode `offset`. `details` follow the code and the
/// offset as arguments, except that a line takes the offset's place.
pub(super) fn report(vm: &Vm, frame: Fp, event: Event, offset: u32, details: &[Value]) -> PyResult<()> {
    if !is_on() || !vm.is_tracing() {
        return Ok(());
    }
    let (program, governor) = (frame.program(), event.governor());
    let watch = &Traced::of(vm, program)?.watch;
    for (number, tool) in ALL.iter().enumerate().rev() {
        let is_wanted = (tool.events.get() | watch.events[number].get()) & governor.bit() != 0;
        if !is_wanted || watch.is_disabled((offset, governor, number)) {
            continue;
        }
        let Some(callback) = tool.callbacks[event as usize].get() else { continue };
        let place = (event != Event::Line).then(|| Value::from(2 * offset));
        let args: smallvec::SmallVec<Value, 4> =
            [program.code().to_value()].into_iter().chain(place).chain(details.iter().cloned()).collect();
        vm.set_inside_hook(true);
        let result = vm.call(&callback, &args);
        vm.set_inside_hook(false);
        if !result?.is(&disable(vm)) {
            continue;
        } else if event > Event::StopIteration {
            tool.callbacks[event as usize].set(None);
            return raise!(vm, ValueError, "Cannot disable {} events. Callback removed.", Event::NAMES[event as usize]);
        }
        watch.disabled.borrow_mut().insert((offset, event, number));
    }
    Ok(())
}
