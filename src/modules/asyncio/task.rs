//! `Task`: a future that drives a coroutine.

use super::future::{FUTURE, Future, FutureData, cancelled_class, invalid_state, required};
use super::{call_with_keyword, from_asyncio, scheduler};
use crate::modules::contextvars::Context;
use crate::object::prelude::*;
use crate::types::generator::COROUTINE;
use crate::vm::{Generator, Resumption, Sent};

payload! {
    #[derive(Default)]
    pub struct Task(TaskData): FutureData of TASK {
        base: FutureData,
        coroutine: Field<Value>,
        context: Field<Value>,
        /// A number stands for the default name.
        name: Field<Value>,
        awaited: Field<Value>,
        must_cancel: Cell<bool>,
        cancel_requests: Cell<usize>,
        logs_destruction: Cell<bool>,
    }
}
payload! {
    /// The callback that resumes a task: with the future that it awaited, or with nothing to raise `exception`.
    pub struct Step(StepData) of STEP { task: Ref<Task>, exception: Option<Ref<Exception>> }
}

native_type! {
    /// A coroutine that a loop is running, as a future of its result.
    pub static TASK: Task = "_asyncio.Task" {
        base: FUTURE,
        flags: BASE,
        members: [Task::METHODS],
        slots: {
            finalize: Task::finalize,
            repr: |task: &Task, vm: &Vm| vm.call1(&from_asyncio!(vm, "base_tasks", "_task_repr")?, &task.as_value()),
        },
    }
    static STEP: Step = "_asyncio.TaskStepMethWrapper" { members: [Step::METHODS], slots: { call: Step::call }, }
}

impl Step {
    fn call(&self, vm: &Vm, args: Args) -> PyResult<()> {
        let Some(awaited) = args.between(vm, "task_step", 0, 1)?.first() else {
            return self.task.step(vm, self.exception.clone());
        };
        let outcome = native_future(awaited)
            .map_or_else(|| vm.call_method(awaited, name!("result"), &[]), |future| future.py_result(vm));
        self.task.step(vm, outcome.err().map(|_| vm.take_exception()))
    }
}

methods! { impl Step as METHODS:
    #[getter]
    fn __self__(&self, _vm: &Vm) -> Ref<Task> {
        self.task.clone()
    }
}

/// A future or a task whose methods cannot have been overridden.
fn native_future(value: &Value) -> Option<&Future> {
    value.downcast::<Future>().filter(|future| future.class().spec.is_some())
}

impl Task {
    fn resumer(&self, vm: &Vm, exception: Option<Ref<Exception>>) -> PyResult {
        Step::alloc(vm, StepData { task: self.to_ref(), exception }).into_py(vm)
    }

    fn step_soon(&self, vm: &Vm, exception: Option<Ref<Exception>>) -> PyResult<()> {
        scheduler::call_soon(vm, &self.base().owner(vm)?, self.resumer(vm, exception)?, None, self.context.get())
    }

    fn step(&self, vm: &Vm, exception: Option<Ref<Exception>>) -> PyResult<()> {
        let event_loop = self.base().owner(vm)?;
        super::_enter_task(vm, &event_loop, &self.as_value())?;
        let result = self.advance(vm, exception);
        vm.preserving_exception(|| super::_leave_task(vm, &event_loop, &self.as_value())).and(result)
    }

    fn resume(&self, vm: &Vm, exception: Option<Ref<Exception>>) -> PyResult<Resumption> {
        let coroutine = self.coroutine.get();
        let outcome = match (coroutine.downcast::<Generator>().filter(|_| coroutine.is_exactly(&COROUTINE)), exception)
        {
            (Some(native), None) => return native.resume(vm, Sent::Value(Value::NONE)),
            (None, None) => vm.call_method(&coroutine, name!("send"), &[Value::NONE]),
            (_, Some(exception)) => vm.call_method(&coroutine, name!("throw"), &[exception.into()]),
        };
        match outcome {
            Err(_) if vm.exception_matches(&exc::StopIteration) => {
                Ok(Resumption::Returned(vm.take_exception().stop_value()))
            }
            outcome => outcome.map(Resumption::Yielded),
        }
    }

    fn advance(&self, vm: &Vm, mut exception: Option<Ref<Exception>>) -> PyResult<()> {
        let future = self.base();
        if future.done(vm) {
            return Err(invalid_state(
                vm,
                format_args!("_step(): already done: {} {}", vm.repr(&self.as_value())?, vm.repr(&exception.into())?),
            ));
        }
        if self.must_cancel.take()
            && !exception
                .as_ref()
                .map_or(Ok(false), |exception| Ok(exception.class().is_subtype(&*cancelled_class(vm)?)))?
        {
            exception = Some(future._make_cancelled_error(vm)?);
        }
        self.awaited.set(Value::NONE);
        let failure = match self.resume(vm, exception) {
            Ok(Resumption::Yielded(value)) => return self.suspend_on(vm, value),
            Ok(Resumption::Returned(_)) if self.must_cancel.take() => {
                return future.cancel(vm, Some(future.cancel_message.get())).map(drop);
            }
            Ok(Resumption::Returned(result)) => return future.set_result(vm, result),
            Err(_) => vm.take_exception(),
        };
        if failure.class().is_subtype(&*cancelled_class(vm)?) {
            future.cancellation.set(Some(failure));
            return future.cancel(vm, None).map(drop);
        }
        future.set_exception(vm, failure.to_value())?;
        let asks_to_exit =
            [&exc::KeyboardInterrupt, &exc::SystemExit].iter().any(|class| failure.class().is_subtype(class));
        if asks_to_exit { Err(vm.restore_exception(failure)) } else { Ok(()) }
    }

    /// Arranges to be resumed after what the coroutine has yielded.
    fn suspend_on(&self, vm: &Vm, value: Value) -> PyResult<()> {
        if value.is_none() {
            return self.step_soon(vm, None);
        }
        let (native, this) = (native_future(&value), self.as_value());
        let complain = |message: core::fmt::Arguments| {
            self.step_soon(vm, Some(Exception::new(vm, &exc::RuntimeError, &[Str::format(vm, message)?.into()])?))
        };
        let (is_blocking, its_loop) = match native {
            Some(future) => (future.is_blocking.get(), future.event_loop.get().into()),
            None => match vm
                .get_optional_attribute(&value, name!("_asyncio_future_blocking"))?
                .filter(|flag| !flag.is_none())
            {
                Some(flag) => (vm.is_true(&flag)?, vm.call1(&from_asyncio!(vm, "futures", "_get_loop")?, &value)?),
                None if value.is_a(&crate::types::generator::GENERATOR) => {
                    return complain(format_args!(
                        "yield was used instead of yield from for generator in task {} with {}",
                        vm.repr(&this)?,
                        vm.repr(&value)?
                    ));
                }
                None => return complain(format_args!("Task got bad yield: {}", vm.repr(&value)?)),
            },
        };
        if !its_loop.is(&self.base().owner(vm)?) {
            return complain(format_args!(
                "Task {} got Future {} attached to a different loop",
                vm.repr(&this)?,
                vm.repr(&value)?
            ));
        }
        if !is_blocking {
            return complain(format_args!(
                "yield was used instead of yield from in task {} with {}",
                vm.repr(&this)?,
                vm.repr(&value)?
            ));
        }
        if value.is(&this) {
            return complain(format_args!("Task cannot await on itself: {}", vm.repr(&this)?));
        }
        if let Some(future) = native {
            future.is_blocking.set(false);
            future.when_done(vm, self.resumer(vm, None)?, self.context.get())?;
        } else {
            vm.set_attribute(&value, name!("_asyncio_future_blocking"), &Value::FALSE)?;
            call_with_keyword(
                vm,
                &value,
                name!("add_done_callback"),
                name!("context"),
                &[self.resumer(vm, None)?, self.context.get()],
            )?;
        }
        self.awaited.set(value);
        if self.must_cancel.get() && self.cancel_awaited(vm, self.base.cancel_message.get())? {
            self.must_cancel.set(false);
        }
        Ok(())
    }

    fn cancel_awaited(&self, vm: &Vm, message: Value) -> PyResult<bool> {
        let _depth = vm.recurse(" while cancelling a task")?;
        self.awaited.get().non_none().map_or(Ok(false), |awaited| {
            vm.is_true(&call_with_keyword(vm, awaited, name!("cancel"), name!("msg"), &[message])?)
        })
    }

    fn start_eagerly(&self, vm: &Vm, event_loop: &Value) -> PyResult<()> {
        let this = self.to_value();
        let previous = super::_swap_current_task(vm, event_loop, &this)?;
        super::_register_eager_task(vm, this.clone())?;
        let context = self
            .context
            .get()
            .into_ref::<Context>()
            .map_err(|_| error!(vm, TypeError, "an instance of Context was expected"));
        let result = context.and_then(|context| context.within(vm, || self.advance(vm, None)));
        vm.preserving_exception(|| {
            super::_swap_current_task(vm, event_loop, &previous.into())?;
            super::_unregister_eager_task(vm, &this)?;
            if self.base().done(vm) { Ok(_ = self.coroutine.take()) } else { super::_register_task(vm, this.clone()) }
        })
        .and(result)
    }

    fn finalize(&self, vm: &Vm) -> PyResult<()> {
        if !self.base().done(vm) && self.logs_destruction.get() {
            self.base().report(vm, "Task was destroyed but it is pending!", &[(name!("task"), self.into())])?;
        }
        self.base().finalize(vm)
    }
}

methods! { impl Task as METHODS:
    /// Create a task that has no coroutine yet.
    #[name = "__new__"]
    #[signature = "($type, *args, **kwargs)"]
    fn create(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Task>> {
        Task::alloc_as(vm, cls, TaskData::default())
    }

    /// Start running a coroutine: soon, or at once if eager_start is true.
    #[signature = "($self, /, coro, *, loop=None, name=None, context=None, eager_start=False)"]
    fn __init__(&self, vm: &Vm, coroutine: Value, event_loop: Option<Value>, name: Option<&Value>, context: Option<Value>, is_eager: Option<bool>) -> PyResult<()> {
        static LAST_NUMBER: Global<Cell<u64>> = Global::new(Cell::new(0));
        self.base().__init__(vm, event_loop)?;
        if !coroutine.is_exactly(&COROUTINE) && !vm.is_true(&vm.call1(&from_asyncio!(vm, "coroutines", "iscoroutine")?, &coroutine)?)? {
            return raise!(vm, TypeError, "a coroutine was expected, got {}", vm.repr(&coroutine)?);
        }
        self.context.set(context.map_or_else(|| Context::current(vm)?.copy(vm).into_py(vm), Ok)?);
        self.coroutine.set(coroutine);
        self.logs_destruction.set(true);
        match name {
            Some(name) => self.set_name(vm, name)?,
            None => self.name.set((LAST_NUMBER.replace(LAST_NUMBER.get() + 1) + 1).into()),
        }
        let event_loop = self.base().owner(vm)?;
        if is_eager == Some(true) && vm.is_true(&vm.call_method(&event_loop, name!("is_running"), &[])?)? {
            return self.start_eagerly(vm, &event_loop);
        }
        self.step_soon(vm, None).and_then(|()| super::_register_task(vm, self.into()))
    }

    /// Ask the coroutine to stop, by raising CancelledError in it. Return False if it is done already.
    #[signature = "($self, /, msg=None)"]
    fn cancel(&self, vm: &Vm, message: Option<Value>) -> PyResult<bool> {
        self.base.logs_traceback.set(false);
        if self.base().done(vm) {
            return Ok(false);
        }
        self.cancel_requests.update(|count| count + 1);
        if !self.cancel_awaited(vm, message.clone().into())? {
            self.must_cancel.set(true);
            self.base.cancel_message.set(message.into());
        }
        Ok(true)
    }

    /// Return how many requests to cancel are outstanding.
    #[signature = "($self, /)"]
    fn cancelling(&self, _vm: &Vm) -> usize {
        self.cancel_requests.get()
    }

    /// Withdraw one request to cancel, and return how many are left.
    #[signature = "($self, /)"]
    fn uncancel(&self, _vm: &Vm) -> usize {
        self.cancel_requests.update(|count| count.saturating_sub(1));
        self.cancel_requests.get()
    }

    /// Return the coroutine's frames.
    #[signature = "($self, /, *, limit=None)"]
    fn get_stack(&self, vm: &Vm, limit: Option<Value>) -> PyResult {
        vm.call(&from_asyncio!(vm, "base_tasks", "_task_get_stack")?, &[self.into(), limit.into()])
    }

    /// Print the coroutine's frames.
    #[signature = "($self, /, *, limit=None, file=None)"]
    fn print_stack(&self, vm: &Vm, limit: Option<Value>, file: Option<Value>) -> PyResult {
        vm.call(&from_asyncio!(vm, "base_tasks", "_task_print_stack")?, &[self.into(), limit.into(), file.into()])
    }

    /// Raise RuntimeError: only its coroutine finishes a task.
    #[signature = "($self, result, /)"]
    fn set_result(&self, vm: &Vm, _result: &Value) -> PyResult {
        raise!(vm, RuntimeError, "Task does not support set_result operation")
    }

    /// Raise RuntimeError: only its coroutine finishes a task.
    #[signature = "($self, exception, /)"]
    fn set_exception(&self, vm: &Vm, _exception: &Value) -> PyResult {
        raise!(vm, RuntimeError, "Task does not support set_exception operation")
    }

    /// Return the coroutine.
    #[signature = "($self, /)"]
    fn get_coro(&self, _vm: &Vm) -> Value {
        self.coroutine.get()
    }

    /// Return the context that the coroutine runs in.
    #[signature = "($self, /)"]
    fn get_context(&self, _vm: &Vm) -> Value {
        self.context.get()
    }

    /// Return the name.
    #[signature = "($self, /)"]
    fn get_name(&self, vm: &Vm) -> PyResult {
        self.name.get().as_i64().map_or(Ok(self.name.get()), |number| format!("Task-{number}").into_py(vm))
    }

    /// Set the name.
    #[signature = "($self, value, /)"]
    fn set_name(&self, vm: &Vm, name: &Value) -> PyResult<()> {
        vm.str(name).map(|name| self.name.set(name.into()))
    }

    #[getter]
    fn _coro(&self, _vm: &Vm) -> Value {
        self.coroutine.get()
    }

    #[getter]
    fn _fut_waiter(&self, _vm: &Vm) -> Value {
        self.awaited.get()
    }

    #[getter]
    fn _must_cancel(&self, _vm: &Vm) -> bool {
        self.must_cancel.get()
    }

    #[getter]
    fn _log_destroy_pending(&self, _vm: &Vm) -> bool {
        self.logs_destruction.get()
    }

    #[setter = "_log_destroy_pending"]
    fn set_log_destroy_pending(&self, vm: &Vm, flag: Option<bool>) -> PyResult<()> {
        required(vm, flag).map(|flag| self.logs_destruction.set(flag))
    }
}
