//! `_lsprof`: the profiler behind `cProfile`, as a tool of `sys.monitoring`.

use super::monitoring::{PROFILER, free_tool_id, register_callback, set_events, use_tool_id};
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::descriptor::MethodDescriptor;
use crate::types::struct_sequence::StructSequence;
use crate::vm::monitoring::Event;
use alloc::collections::BTreeMap;

pub static DEF: ModuleDef = ModuleDef {
    name: "_lsprof",
    doc: "Counts and times calls.",
    functions: &[],
    types: &[&PROFILER_TYPE],
    init: |vm, module| {
        module.add(vm, "profiler_entry", ENTRY.class(vm))?;
        module.add(vm, "profiler_subentry", SUBENTRY.class(vm))
    },
};

const FIELDS: &[&str] = &["code", "callcount", "reccallcount", "totaltime", "inlinetime", "calls"];
static ENTRY: StructSequence = StructSequence::new("_lsprof.profiler_entry", "The calls of one function.", FIELDS);
static SUBENTRY: StructSequence =
    StructSequence::new("_lsprof.profiler_subentry", "The calls of one function by another.", FIELDS.split_at(5).0);

const CALLBACKS: [(Event, &str); 9] = [
    (Event::Start, "_pystart_callback"),
    (Event::Resume, "_pystart_callback"),
    (Event::Throw, "_pystart_callback"),
    (Event::Return, "_pyreturn_callback"),
    (Event::Yield, "_pyreturn_callback"),
    (Event::Unwind, "_pyreturn_callback"),
    (Event::Call, "_ccall_callback"),
    (Event::NativeReturn, "_creturn_callback"),
    (Event::NativeRaise, "_creturn_callback"),
];

#[derive(Clone, Copy, Default)]
struct Totals {
    calls: u64,
    recursive_calls: u64,
    time: i64,
    own_time: i64,
    /// How many calls are under way.
    depth: u64,
}

impl Totals {
    fn end_call(&mut self, time: i64, own_time: i64) {
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 {
            self.time = self.time.wrapping_add(time);
        } else {
            self.recursive_calls += 1;
        }
        self.own_time = self.own_time.wrapping_add(own_time);
        self.calls += 1;
    }
}

#[derive(Clone)]
struct Entry {
    /// The code, or a description of the built-in.
    label: Value,
    totals: Totals,
    callees: BTreeMap<usize, Totals>,
}

struct Call {
    entry: usize,
    start: i64,
    in_callees: i64,
}

#[derive(Default)]
struct Record {
    entries: Vec<Entry>,
    /// The entry for each code object's or built-in's address.
    index: hashbrown::HashMap<u64, usize>,
    stack: Vec<Call>,
}

payload! {
    #[derive(Default)]
    struct Profiler(ProfilerData) of PROFILER_TYPE {
        timer: Field<Option<Value>>,
        /// The seconds in one of the timer's ticks, or zero if it gives seconds.
        unit: Cell<f64>,
        counts_callees: Cell<bool>,
        counts_builtins: Cell<bool>,
        is_enabled: Cell<bool>,
        record: Plain<RefCell<Record>>,
    }
}

native_type! {
    /// Counts and times the calls that are made while it is enabled.
    static PROFILER_TYPE: Profiler = "_lsprof.Profiler" {
        flags: BASE,
        members: [Profiler::METHODS, Profiler::CALLBACKS],
    }
}

/// What identifies a built-in function or method, whatever it is bound to.
fn builtin_key(callable: &Value) -> Option<u64> {
    let def =
        callable.exact::<Builtin>().map(|it| it.def).or_else(|| Some(callable.exact::<MethodDescriptor>()?.def))?;
    Some(core::ptr::from_ref(def).addr() as u64)
}

fn describe_builtin(vm: &Vm, callable: &Value) -> PyResult {
    let Some(builtin) = callable.exact::<Builtin>() else { return vm.repr(callable).into_py(vm) };
    let name = builtin.def.name;
    match (builtin.receiver.class().lookup(Str::intern_static(name)), builtin.receiver.downcast::<Module>()) {
        (Some(descriptor), _) => vm.repr(&descriptor).into_py(vm),
        (_, Some(module)) if let Some(module) = module.name() => {
            format!("<built-in method {module}.{name}>").into_py(vm)
        }
        _ => format!("<built-in method {name}>").into_py(vm),
    }
}

impl Profiler {
    fn now(&self, vm: &Vm) -> i64 {
        let Some(timer) = self.timer.get() else { return crate::rt::clock::monotonic() };
        let ticks = vm.call(&timer, &[]).and_then(|time| match self.unit.get() > 0.0 {
            true => vm.to_isize(&time).map(|ticks| ticks as i64),
            false => vm.to_f64(&time).map(|seconds| (seconds * 1e9) as i64),
        });
        ticks.map_err(|_| vm.write_unraisable(None, Some(&timer))).unwrap_or(0)
    }

    fn enter(&self, vm: &Vm, key: u64, label: impl FnOnce() -> PyResult) -> PyResult<()> {
        let known = self.record.borrow().index.get(&key).copied();
        let label = known.is_none().then(label).transpose()?;
        let start = self.now(vm);
        let Record { entries, index, stack } = &mut *self.record.borrow_mut();
        if let Some(label) = label {
            index.insert(key, entries.len());
            entries.push(Entry { label, totals: Totals::default(), callees: BTreeMap::new() });
        }
        // The timer may have cleared the record.
        let Some(&entry) = index.get(&key) else { return Ok(()) };
        entries[entry].totals.depth += 1;
        if let Some(caller) = stack.last().filter(|_| self.counts_callees.get()) {
            entries[caller.entry].callees.entry(entry).or_default().depth += 1;
        }
        stack.push(Call { entry, start, in_callees: 0 });
        Ok(())
    }

    /// Ends the innermost call, which is charged to the function with this key, or without one to its own.
    fn leave(&self, vm: &Vm, key: Option<u64>) {
        let Some(call) = self.record.borrow_mut().stack.pop() else { return };
        if key.is_some_and(|key| !self.record.borrow().index.contains_key(&key)) {
            return;
        }
        let time = self.now(vm).wrapping_sub(call.start);
        let Record { entries, index, stack } = &mut *self.record.borrow_mut();
        let entry = key.and_then(|key| index.get(&key).copied()).unwrap_or(call.entry);
        let own_time = time.wrapping_sub(call.in_callees);
        entries.get_mut(entry).into_iter().for_each(|entry| entry.totals.end_call(time, own_time));
        if let Some(caller) = stack.last_mut() {
            caller.in_callees = caller.in_callees.wrapping_add(time);
            entries[caller.entry].callees.entry(entry).and_modify(|totals| totals.end_call(time, own_time));
        }
    }

    fn set_callbacks(&self, vm: &Vm, is_on: bool) -> PyResult<()> {
        let mut events = 0;
        for (event, name) in CALLBACKS {
            let callback = is_on.then(|| vm.get_attribute(&self.as_value(), Str::intern_static(name))).transpose()?;
            register_callback(vm, PROFILER, event.bit() as i32, &callback.into())?;
            events |= event.bit() as i32;
        }
        set_events(vm, PROFILER, if is_on { events } else { 0 })
    }
}

methods! { impl Profiler as CALLBACKS:
    /// Note that a function has started or resumed.
    #[signature = "($self, code, /, *args)"]
    fn _pystart_callback(&self, vm: &Vm, code: &Value, _rest: &[Value]) -> PyResult<()> {
        self.enter(vm, code.id(), || Ok(code.clone()))
    }

    /// Note that a function has returned, yielded or raised.
    #[signature = "($self, code, /, *args)"]
    fn _pyreturn_callback(&self, vm: &Vm, code: &Value, _rest: &[Value]) {
        self.leave(vm, Some(code.id()));
    }

    /// Note a call, if it is of a built-in.
    #[signature = "($self, code, offset, callable, first, /)"]
    fn _ccall_callback(&self, vm: &Vm, _code: &Value, _offset: &Value, callable: &Value, _first: &Value) -> PyResult<()> {
        let key = builtin_key(callable).filter(|_| self.counts_builtins.get());
        key.map_or(Ok(()), |key| self.enter(vm, key, || describe_builtin(vm, callable)))
    }

    /// Note the end of a call, if it was of a built-in.
    #[signature = "($self, code, offset, callable, first, /)"]
    fn _creturn_callback(&self, vm: &Vm, _code: &Value, _offset: &Value, callable: &Value, _first: &Value) {
        if let Some(key) = builtin_key(callable).filter(|_| self.counts_builtins.get()) {
            self.leave(vm, Some(key));
        }
    }
}

methods! { impl Profiler as METHODS:
    /// Create a profiler.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Profiler>> {
        Profiler::alloc_as(vm, cls, ProfilerData::default())
    }

    /// Choose the timer, which gives seconds or else ticks of timeunit seconds, and what is counted.
    #[signature = "($self, /, timer=None, timeunit=0.0, subcalls=True, builtins=True)"]
    fn __init__(&self, _vm: &Vm, timer: Option<Value>, unit: Option<f64>, callees: Option<bool>, builtins: Option<bool>) {
        self.timer.set(timer);
        self.unit.set(unit.unwrap_or(0.0));
        self.counts_callees.set(callees != Some(false));
        self.counts_builtins.set(builtins != Some(false));
    }

    /// Start to count calls.
    #[signature = "($self, /, subcalls=True, builtins=True)"]
    fn enable(&self, vm: &Vm, callees: Option<bool>, builtins: Option<bool>) -> PyResult<()> {
        self.counts_callees.update(|before| callees.unwrap_or(before));
        self.counts_builtins.update(|before| builtins.unwrap_or(before));
        if use_tool_id(vm, PROFILER, name!("cProfile").into()).is_err() {
            return raise!(vm, ValueError, "Another profiling tool is already active");
        }
        self.is_enabled.set(true);
        self.set_callbacks(vm, true)
    }

    /// Stop counting calls.
    #[signature = "($self, /)"]
    fn disable(&self, vm: &Vm) -> PyResult<()> {
        if self.is_enabled.replace(false) {
            self.set_callbacks(vm, false)?;
            free_tool_id(vm, PROFILER)?;
        }
        while !self.record.borrow().stack.is_empty() {
            self.leave(vm, None);
        }
        Ok(())
    }

    /// Forget all that has been counted.
    #[signature = "($self, /)"]
    fn clear(&self, _vm: &Vm) {
        self.record.take();
    }

    /// Return a profiler_entry for each function that has been called.
    #[signature = "($self, /)"]
    fn getstats(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        let entries = self.record.borrow().entries.clone();
        let unit = if self.timer.is_set() && self.unit.get() > 0.0 { self.unit.get() } else { 1e-9 };
        let fields = |label: &Value, totals: &Totals| {
            let [time, own_time] = [totals.time, totals.own_time].map(|ticks| Value::from(ticks as f64 * unit));
            vec![label.clone(), totals.calls.into(), totals.recursive_calls.into(), time, own_time]
        };
        let describe = |entry: &Entry| {
            let callees = entry.callees.iter().map(|(&callee, totals)| SUBENTRY.make(vm, &fields(&entries[callee].label, totals)));
            let callees = Some(callees.collect::<PyResult<Vec<_>>>()?).filter(|callees| !callees.is_empty());
            ENTRY.make(vm, &[fields(&entry.label, &entry.totals), vec![callees.into_py(vm)?]].concat())
        };
        entries.iter().filter(|entry| entry.totals.calls > 0).map(describe).collect()
    }
}
