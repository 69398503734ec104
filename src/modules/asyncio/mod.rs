//! `_asyncio`: futures, tasks, and the record of which loop and task are running.

mod future;
pub mod port;
pub mod scheduler;
mod task;
mod watches;

use crate::object::prelude::*;
use crate::object::weak::WeakRef;
use crate::rt::thread;
use crate::types::weakref::WEAK_REF;
use alloc::collections::BTreeMap;

pub static DEF: ModuleDef = ModuleDef {
    name: "_asyncio",
    doc: "The parts of asyncio that are native code.",
    functions: &[FUNCTIONS],
    types: &[&future::FUTURE, &task::TASK],
    init: |vm, module| {
        module.add(vm, "_scheduled_tasks", scheduled_tasks(vm))?;
        module.add(vm, "_eager_tasks", eager_tasks(vm))?;
        module.add(vm, "_current_tasks", current_tasks(vm))
    },
};

/// Something from the `asyncio` package, fetched once.
macro_rules! from_asyncio {
    ($vm:expr, $module:literal, $name:literal) => {{
        static KEPT: Global<Field<Option<Value>>> = Global::new(Field::none());
        KEPT.get().map_or_else(
            || $vm.import_attribute(concat!("asyncio.", $module), $name).inspect(|found| KEPT.set(Some(found.clone()))),
            Ok,
        )
    }};
}

use from_asyncio;

/// By thread identifier.
static RUNNING: Global<RefCell<BTreeMap<usize, Value>>> = Global::new(RefCell::new(BTreeMap::new()));

fn scheduled_tasks(vm: &Vm) -> PyResult {
    static TASKS: Global<Field<Option<Value>>> = Global::new(Field::none());
    if !TASKS.is_set() {
        TASKS.set(Some(vm.call(&vm.import_attribute("_weakrefset", "WeakSet")?, &[])?));
    }
    Ok(TASKS.get().into())
}

fn eager_tasks(vm: &Vm) -> PyResult<&'static crate::types::set::Set> {
    static TASKS: Lazy<crate::types::set::Set> = Lazy::new();
    TASKS.get_or_try(|| crate::types::set::Set::new(vm))
}

/// By loop.
fn current_tasks(vm: &Vm) -> PyResult<&'static Dict> {
    static TASKS: Lazy<Dict> = Lazy::new();
    TASKS.get_or_try(|| Dict::new(vm))
}

/// `object.name(*args, keyword=value)`, where the value is the last of `args`.
fn call_with_keyword(vm: &Vm, object: &Value, name: &Str, keyword: &Str, args: &[Value]) -> PyResult {
    let names = Tuple::from_array(vm, [keyword.into()])?;
    vm.get_method(object, name)?.call(vm, object, Args { values: args, names: Some(&names) })
}

functions! { FUNCTIONS:
    /// Return the loop that is running in this thread, or None.
    #[signature = "($module, /)"]
    fn _get_running_loop(_vm: &Vm) -> Option<Value> {
        RUNNING.borrow().get(&thread::ident()).cloned()
    }

    /// Record which loop is running in this thread.
    #[signature = "($module, loop, /)"]
    fn _set_running_loop(_vm: &Vm, running: Value) {
        let mut all = RUNNING.borrow_mut();
        let _old = if running.is_none() { all.remove(&thread::ident()) } else { all.insert(thread::ident(), running) };
        drop(all);
    }

    /// Return the loop that is running in this thread.
    #[signature = "($module, /)"]
    fn get_running_loop(vm: &Vm) -> PyResult {
        _get_running_loop(vm).ok_or_else(|| error!(vm, RuntimeError, "no running event loop"))
    }

    /// Return the running loop, or else the one that the policy gives.
    #[signature = "($module, /)"]
    fn get_event_loop(vm: &Vm) -> PyResult {
        let by_policy = || vm.call_method(&vm.call(&from_asyncio!(vm, "events", "get_event_loop_policy")?, &[])?, name!("get_event_loop"), &[]);
        _get_running_loop(vm).map_or_else(by_policy, Ok)
    }

    /// Return the task that is running, or None.
    #[signature = "($module, /, loop=None)"]
    fn current_task(vm: &Vm, event_loop: Option<Value>) -> PyResult<Option<Value>> {
        current_tasks(vm)?.get(vm, &event_loop.map_or_else(|| get_running_loop(vm), Ok)?)
    }

    /// Add a task to those that all_tasks knows.
    #[signature = "($module, /, task)"]
    fn _register_task(vm: &Vm, task: Value) -> PyResult<()> {
        // What WeakSet.add does, but with no Python code on the way in or out. `all_tasks` allows for the set changing.
        let references = vm.get_attribute(&scheduled_tasks(vm)?, name!("data"))?;
        let reference = WeakRef::new(vm, &WEAK_REF, &task, Some(vm.get_attribute(&references, name!("discard"))?))?;
        vm.call_method(&references, name!("add"), &[reference.into()]).map(drop)
    }

    /// Undo _register_task.
    #[signature = "($module, /, task)"]
    fn _unregister_task(vm: &Vm, task: Value) -> PyResult<()> {
        vm.call_method(&scheduled_tasks(vm)?, name!("discard"), &[task]).map(drop)
    }

    /// Add a task that is starting eagerly to those that all_tasks knows.
    #[signature = "($module, /, task)"]
    fn _register_eager_task(vm: &Vm, task: Value) -> PyResult<()> {
        eager_tasks(vm)?.add(vm, task)
    }

    /// Undo _register_eager_task.
    #[signature = "($module, /, task)"]
    fn _unregister_eager_task(vm: &Vm, task: &Value) -> PyResult<()> {
        eager_tasks(vm)?.discard(vm, task)
    }

    /// Make a task the loop's current one.
    #[signature = "($module, /, loop, task)"]
    fn _enter_task(vm: &Vm, event_loop: &Value, task: &Value) -> PyResult<()> {
        match current_tasks(vm)?.get(vm, event_loop)? {
            Some(other) => raise!(vm, RuntimeError, "Cannot enter into task {} while another task {} is being executed.", vm.repr(task)?, vm.repr(&other)?),
            None => current_tasks(vm)?.set(vm, event_loop, task.clone()),
        }
    }

    /// Undo _enter_task.
    #[signature = "($module, /, loop, task)"]
    fn _leave_task(vm: &Vm, event_loop: &Value, task: &Value) -> PyResult<()> {
        match current_tasks(vm)?.get(vm, event_loop)? {
            Some(current) if current.is(task) => current_tasks(vm)?.store(vm, event_loop, None),
            other => raise!(vm, RuntimeError, "Leaving task {} does not match the current task {}.", vm.repr(task)?, vm.repr(&other.into())?),
        }
    }

    /// Make a task, or None, the loop's current one, and return the one that was.
    #[signature = "($module, /, loop, task)"]
    fn _swap_current_task(vm: &Vm, event_loop: &Value, task: &Value) -> PyResult<Option<Value>> {
        let previous = current_tasks(vm)?.remove(vm, event_loop)?;
        task.non_none().map_or(Ok(()), |task| current_tasks(vm)?.set(vm, event_loop, task.clone())).map(|()| previous)
    }
}
