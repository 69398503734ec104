//! `_scheduler`: the ready queue of the default event loop, which `lib/_event_loop.py` completes.
//!
//! The queue holds ordinary `asyncio.Handle`s, made and run through their slots. Callbacks that nobody can cancel, those
//! of futures and tasks, are lighter `Job`s. Debug mode leaves everything to asyncio's own code.

use super::future::{FUTURE, Future};
use super::{call_with_keyword, from_asyncio};
use crate::modules::collections::Deque;
use crate::modules::contextvars::Context;
use crate::object::Instance;
use crate::object::prelude::*;
use crate::types::sequence::Items;

pub static DEF: ModuleDef = ModuleDef {
    name: "_scheduler",
    doc: "The ready queue of the default event loop.",
    functions: &[],
    types: &[&SCHEDULER],
    init: |_, _| Ok(()),
};

payload! {
    #[derive(Default)]
    pub struct Scheduler(SchedulerData) of SCHEDULER { ready: Field<Option<Ref<Deque>>>, is_debugging: Field<Value>, is_closed: Cell<bool> }
}
payload! { struct Job(JobData) of JOB { event_loop: Value, callback: Value, argument: Option<Value>, context: Value } }

native_type! {
    /// The base of an event loop that queues and runs callbacks in native code.
    static SCHEDULER: Scheduler = "_scheduler.Scheduler" { flags: BASE, members: [Scheduler::METHODS], }
    static JOB: Job = "_scheduler.Job" { members: [Job::METHODS], }
}

/// The loop's queue, if it is open, not being debugged, and has its own `call_soon`.
#[inline]
pub fn plain(event_loop: &Value) -> Option<Ref<Deque>> {
    let scheduler = event_loop
        .downcast::<Scheduler>()
        .filter(|scheduler| !scheduler.is_closed.get() && scheduler.is_debugging.get().is(&Value::FALSE))?;
    let (name, class) = (name!("call_soon"), event_loop.class());
    let is_patched = scheduler
        .header()
        .dict_field()
        .and_then(Field::get)
        .is_some_and(|attributes| attributes.find_str(name).is_some());
    scheduler.ready.get().filter(|_| {
        !is_patched && class.lookup(name).map(|found| found.id()) == SCHEDULER.lookup(name).map(|own| own.id())
    })
}

/// `event_loop.call_soon(callback, argument, context=context)`, without the handle.
pub fn call_soon(
    vm: &Vm,
    event_loop: &Value,
    callback: Value,
    argument: Option<Value>,
    context: Value,
) -> PyResult<()> {
    match plain(event_loop) {
        Some(ready) => ready.append(
            vm,
            Job::alloc(vm, JobData { event_loop: event_loop.clone(), callback, argument, context })?.into(),
        ),
        None => {
            let args: Vec<_> = [callback].into_iter().chain(argument).chain([context]).collect();
            call_with_keyword(vm, event_loop, name!("call_soon"), name!("context"), &args).map(drop)
        }
    }
}

/// `asyncio.Handle`, and the places of its slots.
#[derive(Clone, Copy)]
struct Handles {
    class: &'static Type,
    places: [usize; 7],
}

/// In the order of `Handles::places`.
const SLOTS: [&str; 7] = ["_callback", "_args", "_context", "_cancelled", "_loop", "_repr", "_source_traceback"];

impl Handles {
    fn get(vm: &Vm) -> PyResult<Handles> {
        static KNOWN: Global<Cell<Option<Handles>>> = Global::new(Cell::new(None));
        if let Some(known) = KNOWN.get() {
            return Ok(known);
        }
        let class = from_asyncio!(vm, "events", "Handle")?.into_ref::<Type>().ok().filter(|class| class.is_plain());
        let known = class.and_then(|class| {
            let names = class.slot_names.get()?;
            let place = |wanted: &str| {
                names.items().iter().position(|name| name.downcast::<Str>().is_some_and(|name| name == wanted))
            };
            Some(Handles {
                places: SLOTS.map(place).into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()?,
                class: class.leak(),
            })
        });
        KNOWN.set(known);
        known.ok_or_else(|| error!(vm, RuntimeError, "asyncio.Handle has been replaced"))
    }

    fn make(self, vm: &Vm, event_loop: Value, callback: Value, args: &[Value], context: Value) -> PyResult {
        let handle = Instance::create(vm, self.class)?;
        let values =
            [callback, Tuple::new(vm, args)?.into(), context, Value::FALSE, event_loop, Value::NONE, Value::NONE];
        for (place, value) in self.places.into_iter().zip(values) {
            handle.header().and_then(|header| header.slot(place)).inspect(|slot| slot.set(Some(value)));
        }
        Ok(handle)
    }

    /// The callback, the arguments, the context and the cancellation of a handle.
    fn parts(self, handle: &Value) -> Option<[Value; 4]> {
        let header = handle.header().filter(|_| handle.is_a(self.class))?;
        Some(core::array::from_fn(|index| header.slot(self.places[index]).and_then(Field::get).into()))
    }
}

fn run_in(vm: &Vm, context: &Value, callback: &Value, args: &[Value]) -> PyResult {
    match context.exact::<Context>() {
        Some(context) => context.within(vm, || vm.call(callback, args)),
        None => vm.call_method(context, name!("run"), &[core::slice::from_ref(callback), args].concat()),
    }
}

/// Gives the pending exception to the loop's handler, unless it asks to exit.
fn report(vm: &Vm, handle: impl FnOnce() -> PyResult) -> PyResult<()> {
    let exception = vm.take_exception();
    if exception.class().is_subtype(&exc::SystemExit) || exception.class().is_subtype(&exc::KeyboardInterrupt) {
        return Err(vm.restore_exception(exception));
    }
    vm.call2(&vm.import_attribute("_event_loop", "report_failure")?, &handle()?, &exception.as_value()).map(drop)
}

impl Job {
    fn handle(&self, vm: &Vm) -> PyResult {
        Handles::get(vm)?.make(
            vm,
            self.event_loop.clone(),
            self.callback.clone(),
            self.argument.as_slice(),
            self.context.clone(),
        )
    }
}

methods! { impl Job as METHODS:
    /// Call the callback.
    #[signature = "($self, /)"]
    fn _run(&self, vm: &Vm) -> PyResult<()> {
        run_in(vm, &self.context, &self.callback, self.argument.as_slice()).map(drop).or_else(|_| report(vm, || self.handle(vm)))
    }

    #[getter]
    fn _cancelled(&self, _vm: &Vm) -> bool {
        false
    }

    #[getter]
    fn _callback(&self, _vm: &Vm) -> Value {
        self.callback.clone()
    }
}

methods! { impl Scheduler as METHODS:
    /// Create a scheduler that has no queue yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Scheduler>> {
        Scheduler::alloc_as(vm, cls, SchedulerData::default())
    }

    /// Have a function called after those that are ready already.
    #[signature = "($self, /, callback, *args, context=None)"]
    fn call_soon(&self, vm: &Vm, callback: Value, args: &[Value], context: Option<Value>) -> PyResult {
        let Some(ready) = plain(&self.as_value()) else {
            let general = vm.get_attribute(&from_asyncio!(vm, "base_events", "BaseEventLoop")?, name!("call_soon"))?;
            let (values, names) = ([&[self.into(), callback], args, &[context.into()]].concat(), Tuple::from_array(vm, [name!("context").into()])?);
            return vm.call_with(&general, Args { values: &values, names: Some(&names) });
        };
        let context = context.map_or_else(|| Context::current(vm)?.copy(vm).into_py(vm), Ok)?;
        let handle = Handles::get(vm)?.make(vm, self.into(), callback, args, context)?;
        ready.append(vm, handle.clone()).map(|()| handle)
    }

    /// Return a future of this loop.
    #[signature = "($self, /)"]
    fn create_future(&self, vm: &Vm) -> PyResult<Ref<Future>> {
        let future = Future::__new__(&FUTURE, vm, Args::NONE)?;
        future.__init__(vm, Some(self.into())).map(|()| future)
    }

    /// Run the callbacks that are ready now, but not those that they add.
    #[signature = "($self, /)"]
    fn _run_ready(&self, vm: &Vm) -> PyResult<()> {
        let (Some(ready), handles) = (self.ready.get(), Handles::get(vm)?) else { return Ok(()) };
        (0..ready.size()).try_for_each(|_| {
            let entry = ready.popleft(vm)?;
            match (entry.exact::<Job>(), handles.parts(&entry)) {
                (Some(job), _) => job._run(vm),
                (_, Some([.., cancelled])) if cancelled.is(&Value::TRUE) => Ok(()),
                (_, Some([ref callback, ref args, ref context, _])) if let Some(args) = args.exact::<Tuple>() => {
                    run_in(vm, context, callback, args.items()).map(drop).or_else(|_| report(vm, || Ok(entry.clone())))
                }
                _ => vm.call_method(&entry, name!("_run"), &[]).map(drop),
            }
        })
    }

    #[getter]
    fn _ready(&self, _vm: &Vm) -> Option<Ref<Deque>> {
        self.ready.get()
    }

    #[setter = "_ready"]
    fn set_ready(&self, _vm: &Vm, ready: &Deque) {
        self.ready.set(Some(ready.to_ref()));
    }

    #[getter]
    fn _debug(&self, _vm: &Vm) -> Value {
        self.is_debugging.get()
    }

    #[setter = "_debug"]
    fn set_debugging(&self, _vm: &Vm, flag: Value) {
        self.is_debugging.set(flag);
    }

    #[getter]
    fn _closed(&self, _vm: &Vm) -> bool {
        self.is_closed.get()
    }

    #[setter = "_closed"]
    fn set_closed(&self, _vm: &Vm, flag: bool) {
        self.is_closed.set(flag);
    }
}
