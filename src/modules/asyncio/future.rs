//! `Future`.

use super::{from_asyncio, scheduler};
use crate::modules::contextvars::Context;
use crate::object::prelude::*;
use crate::object::slots::self_iter;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Pending,
    Cancelled,
    Finished,
}

payload! {
    #[derive(Default)]
    pub struct Future(FutureData) of FUTURE {
        pub event_loop: Field<Option<Value>>,
        pub state: Cell<State>,
        result: Field<Value>,
        /// With its traceback as it was, since each raise adds to that.
        exception: Field<Option<(Ref<Exception>, Value)>>,
        pub cancellation: Field<Option<Ref<Exception>>>,
        pub cancel_message: Field<Value>,
        /// Each with its context.
        callbacks: RefCell<Vec<(Value, Value)>>,
        pub source_traceback: Field<Value>,
        pub logs_traceback: Cell<bool>,
        pub is_blocking: Cell<bool>,
    }
}
payload! { struct Waiter(WaiterData) of WAITER { future: Field<Option<Ref<Future>>> } }

native_type! {
    /// A result that is not there yet.
    pub static FUTURE: Future = "_asyncio.Future" {
        flags: BASE | DICT | WEAKREF,
        members: [Future::METHODS, crate::types::namespace::OWN_DICT, crate::types::sequence::GENERIC],
        slots: {
            finalize: Future::finalize,
            repr: |future: &Future, vm: &Vm| future.owner(vm).and_then(|_| vm.call1(&from_asyncio!(vm, "base_futures", "_future_repr")?, &future.as_value())),
            awaitable: Future::wait,
            iter: Future::wait,
        },
    }
    static WAITER: Waiter = "_asyncio.FutureIter" { members: [Waiter::METHODS], slots: { iter: self_iter, next: Waiter::next }, }
}

pub fn invalid_state(vm: &Vm, message: core::fmt::Arguments) -> Raised {
    let class = from_asyncio!(vm, "exceptions", "InvalidStateError");
    class
        .map_or_else(|raised| raised, |class| vm.error(class.downcast::<Type>().unwrap_or(&exc::RuntimeError), message))
}

pub fn cancelled_class(vm: &Vm) -> PyResult<Ref<Type>> {
    from_asyncio!(vm, "exceptions", "CancelledError")?
        .into_ref::<Type>()
        .map_err(|_| error!(vm, TypeError, "CancelledError must be a class"))
}

impl Future {
    #[inline]
    pub fn owner(&self, vm: &Vm) -> PyResult {
        self.event_loop.get().ok_or_else(|| error!(vm, RuntimeError, "Future object is not initialized."))
    }

    fn wait(&self, vm: &Vm) -> PyResult<Ref<Waiter>> {
        self.owner(vm).and_then(|_| Waiter::alloc(vm, WaiterData { future: Some(self.to_ref()).into() }))
    }

    fn check_pending(&self, vm: &Vm) -> PyResult<()> {
        self.owner(vm)?;
        if self.state.get() == State::Pending { Ok(()) } else { Err(invalid_state(vm, format_args!("invalid state"))) }
    }

    fn settle(&self, vm: &Vm, state: State) -> PyResult<()> {
        self.state.set(state);
        let event_loop = self.owner(vm)?;
        self.callbacks.take().into_iter().try_for_each(|(callback, context)| {
            scheduler::call_soon(vm, &event_loop, callback, Some(self.into()), context)
        })
    }

    pub fn when_done(&self, vm: &Vm, callback: Value, context: Value) -> PyResult<()> {
        let event_loop = self.owner(vm)?;
        if self.done(vm) {
            return scheduler::call_soon(vm, &event_loop, callback, Some(self.into()), context);
        }
        self.callbacks.borrow_mut().push((callback, context));
        Ok(())
    }

    /// Tells the loop of something that went unnoticed, from a finalizer.
    pub fn report(&self, vm: &Vm, message: &str, details: &[(&Str, Value)]) -> PyResult<()> {
        let context = Dict::new(vm)?;
        let source = self.source_traceback.get().non_none().map(|source| (name!("source_traceback"), source.clone()));
        context.set_str(vm, name!("message"), message.into_py(vm)?)?;
        details.iter().cloned().chain(source).try_for_each(|(name, value)| context.set_str(vm, name, value))?;
        vm.call_method(&self.owner(vm)?, name!("call_exception_handler"), &[context.into()]).map(drop)
    }

    pub fn finalize(&self, vm: &Vm) -> PyResult<()> {
        let Some((exception, _)) = self.exception.get().filter(|_| self.logs_traceback.take()) else { return Ok(()) };
        let message = format!("{} exception was never retrieved", self.class().name());
        self.report(vm, &message, &[(name!("exception"), exception.into()), (name!("future"), self.into())])
    }

    /// Raises unless it has a result or an exception.
    fn check_finished(&self, vm: &Vm, what: &str) -> PyResult<()> {
        match self.state.get() {
            State::Pending => return Err(invalid_state(vm, format_args!("{what} is not set."))),
            State::Cancelled => return Err(vm.raise(self._make_cancelled_error(vm)?)),
            State::Finished => self.logs_traceback.set(false),
        }
        Ok(())
    }
}

methods! { impl Future as METHODS:
    /// Create a future that has no loop yet.
    #[signature = "($type, *args, **kwargs)"]
    pub fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Future>> {
        Future::alloc_as(vm, cls, FutureData::default())
    }

    /// Tie the future to a loop, by default the current one.
    #[signature = "($self, /, *, loop=None)"]
    pub fn __init__(&self, vm: &Vm, event_loop: Option<Value>) -> PyResult<()> {
        let event_loop = event_loop.map_or_else(|| super::get_event_loop(vm), Ok)?;
        self.state.set(State::Pending);
        self.exception.set(None);
        self.event_loop.set(Some(event_loop.clone()));
        if scheduler::plain(&event_loop).is_none() && vm.is_true(&vm.call_method(&event_loop, name!("get_debug"), &[])?)? && !crate::rt::thread::is_ending() {
            self.source_traceback.set(vm.call(&vm.import_attribute("traceback", "extract_stack")?, &[])?);
        }
        Ok(())
    }

    /// Return the result, or raise the exception.
    #[signature = "($self, /)"]
    pub fn py_result(&self, vm: &Vm) -> PyResult {
        self.check_finished(vm, "Result")?;
        let Some((exception, traceback)) = self.exception.get() else { return Ok(self.result.get()) };
        exception.traceback.set(traceback);
        Err(vm.raise(exception))
    }

    /// Return the exception, or None.
    #[signature = "($self, /)"]
    fn py_exception(&self, vm: &Vm) -> PyResult<Option<Ref<Exception>>> {
        self.check_finished(vm, "Exception").map(|()| self.exception.get().map(|(exception, _)| exception))
    }

    /// Finish with a result, and schedule the callbacks.
    #[signature = "($self, result, /)"]
    pub fn set_result(&self, vm: &Vm, result: Value) -> PyResult<()> {
        self.check_pending(vm)?;
        self.result.set(result);
        self.settle(vm, State::Finished)
    }

    /// Finish with an exception, and schedule the callbacks.
    #[signature = "($self, exception, /)"]
    pub fn set_exception(&self, vm: &Vm, exception: Value) -> PyResult<()> {
        let is_class = exception.downcast::<Type>().is_some_and(|class| class.is_subtype(&exc::BaseException));
        let exception = if is_class { vm.call(&exception, &[])? } else { exception };
        self.check_pending(vm)?;
        let exception = exception.into_ref::<Exception>().map_err(|_| error!(vm, TypeError, "invalid exception object"))?;
        if exception.class().is(&exc::StopIteration) {
            return raise!(vm, TypeError, "StopIteration interacts badly with generators and cannot be raised into a Future");
        }
        self.exception.set(Some((exception.clone(), exception.traceback.get())));
        self.logs_traceback.set(true);
        self.settle(vm, State::Finished)
    }

    /// Cancel the future unless it is done, and return whether that happened.
    #[signature = "($self, /, msg=None)"]
    pub fn cancel(&self, vm: &Vm, message: Option<Value>) -> PyResult<bool> {
        self.owner(vm)?;
        self.logs_traceback.set(false);
        if self.done(vm) {
            return Ok(false);
        }
        self.cancel_message.set(message.into());
        self.settle(vm, State::Cancelled).map(|()| true)
    }

    /// Return whether it was cancelled.
    #[signature = "($self, /)"]
    fn cancelled(&self, _vm: &Vm) -> bool {
        self.state.get() == State::Cancelled
    }

    /// Return whether it has finished or was cancelled.
    #[signature = "($self, /)"]
    pub fn done(&self, _vm: &Vm) -> bool {
        self.state.get() != State::Pending
    }

    /// Have a function called with the future once it is done.
    #[signature = "($self, fn, /, *, context=None)"]
    fn add_done_callback(&self, vm: &Vm, callback: Value, context: Option<Value>) -> PyResult<()> {
        self.when_done(vm, callback, context.map_or_else(|| Context::current(vm)?.copy(vm).into_py(vm), Ok)?)
    }

    /// Take out every callback that equals this one, and return how many there were.
    #[signature = "($self, fn, /)"]
    fn remove_done_callback(&self, vm: &Vm, unwanted: &Value) -> PyResult<usize> {
        self.owner(vm)?;
        let (mut kept, mut removed) = (Vec::new(), 0);
        for entry in (0..).map_while(|index| self.callbacks.borrow().get(index).cloned()) {
            if vm.equals(&entry.0, unwanted)? { removed += 1 } else { kept.push(entry) }
        }
        if removed > 0 {
            self.callbacks.replace(kept);
        }
        Ok(removed)
    }

    /// Return the loop.
    #[signature = "($self, /)"]
    fn get_loop(&self, vm: &Vm) -> PyResult {
        self.owner(vm)
    }

    /// Return the exception that a cancelled future raises.
    #[signature = "($self, /)"]
    pub fn _make_cancelled_error(&self, vm: &Vm) -> PyResult<Ref<Exception>> {
        let message = self.cancel_message.get();
        self.cancellation.take().map_or_else(|| Exception::new(vm, &*cancelled_class(vm)?, message.non_none().cloned().as_slice()), Ok)
    }

    #[getter]
    fn _state(&self, vm: &Vm) -> PyResult<&'static Str> {
        self.owner(vm).map(|_| [name!("PENDING"), name!("CANCELLED"), name!("FINISHED")][self.state.get() as usize])
    }

    #[getter]
    fn _loop(&self, _vm: &Vm) -> Option<Value> {
        self.event_loop.get()
    }

    #[getter]
    fn _callbacks(&self, vm: &Vm) -> PyResult<Option<Vec<Value>>> {
        let callbacks = self.owner(vm).map(|_| self.callbacks.borrow().clone())?;
        (!callbacks.is_empty()).then(|| callbacks.into_iter().map(|entry| entry.into_py(vm)).collect()).transpose()
    }

    #[getter]
    fn _result(&self, vm: &Vm) -> PyResult {
        self.owner(vm).map(|_| self.result.get())
    }

    #[getter]
    fn _exception(&self, vm: &Vm) -> PyResult<Option<Ref<Exception>>> {
        self.owner(vm).map(|_| self.exception.get().map(|(exception, _)| exception))
    }

    #[getter]
    fn _source_traceback(&self, _vm: &Vm) -> Value {
        self.source_traceback.get()
    }

    #[getter]
    fn _cancel_message(&self, _vm: &Vm) -> Value {
        self.cancel_message.get()
    }

    #[setter = "_cancel_message"]
    fn set_cancel_message(&self, vm: &Vm, message: Option<Value>) -> PyResult<()> {
        required(vm, message).map(|message| self.cancel_message.set(message))
    }

    #[getter]
    fn _log_traceback(&self, vm: &Vm) -> PyResult<bool> {
        self.owner(vm).map(|_| self.logs_traceback.get())
    }

    #[setter = "_log_traceback"]
    fn set_log_traceback(&self, vm: &Vm, flag: Option<bool>) -> PyResult<()> {
        if required(vm, flag)? {
            return raise!(vm, ValueError, "_log_traceback can only be set to False");
        }
        self.logs_traceback.set(false);
        Ok(())
    }

    #[getter]
    fn _asyncio_future_blocking(&self, _vm: &Vm) -> bool {
        self.is_blocking.get()
    }

    #[setter = "_asyncio_future_blocking"]
    fn set_blocking(&self, vm: &Vm, flag: Option<bool>) -> PyResult<()> {
        self.owner(vm).and_then(|_| required(vm, flag)).map(|flag| self.is_blocking.set(flag))
    }
}

/// The value of an attribute that may not be deleted.
pub fn required<T>(vm: &Vm, value: Option<T>) -> PyResult<T> {
    value.ok_or_else(|| error!(vm, AttributeError, "cannot delete attribute"))
}

impl Waiter {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(future) = self.future.get() else { return Ok(None) };
        if !future.done(vm) {
            return if future.is_blocking.replace(true) {
                raise!(vm, RuntimeError, "await wasn't used with future")
            } else {
                Ok(Some(future.into()))
            };
        }
        self.future.set(None);
        future
            .py_result(vm)?
            .non_none()
            .map_or(Ok(None), |result| Err(vm.raise_new(&exc::StopIteration, core::slice::from_ref(result))))
    }
}

methods! { impl Waiter as METHODS:
    /// Go on waiting. The value is ignored.
    #[signature = "($self, value, /)"]
    fn send(&self, vm: &Vm, _value: &Value) -> PyResult {
        self.next(vm)?.ok_or_else(|| vm.raise_new(&exc::StopIteration, &[]))
    }

    /// Stop waiting, and raise an exception.
    #[signature = "($self, /, *args)"]
    fn throw(&self, vm: &Vm, args: &[Value]) -> PyResult {
        crate::types::generator::check_throw(vm, "throw", args)?;
        let exception = crate::types::generator::exception_from(vm, args)?;
        self.close(vm);
        Err(vm.restore_exception(exception))
    }

    /// Stop waiting.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        self.future.set(None);
    }
}
