//! Asynchronous generators, and the awaitables that drive them from one item to the next.

use super::class::renamed;
use super::protocol::{check_throw, stop_with};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::sequence::GENERIC;
use crate::vm::{Generator, GeneratorState, Resumption, Sent};

/// What an event loop has asked of a thread.
#[derive(Default)]
pub struct AsyncHooks {
    pub first_iteration: Field<Option<Value>>,
    pub finalizer: Field<Option<Value>>,
    /// How many frames a new coroutine remembers.
    pub origin_depth: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Request {
    Send,
    Throw,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unused,
    Begun,
    Ended,
}

payload! {
    pub struct Step(StepData) of ASEND {
        generator: Ref<Generator>,
        /// The value to send, or a tuple of the arguments of `athrow`.
        argument: Value,
        request: Plain<Request>,
        progress: Cell<Progress>,
    }
}

macro_rules! steps {
    ($($class:ident = $name:tt),*) => {$(
        native_type! {
            static $class: Step = $name {
                members: [Step::METHODS],
                slots: { iter: self_iter, awaitable: self_iter, next: |step: &Step, vm| step.send(vm, Value::NONE).map(Some) },
            }
        }
    )*};
}

steps!(ASEND = "async_generator_asend", ATHROW = "async_generator_athrow");

native_type! {
    pub static ASYNC_GENERATOR: Generator = "async_generator" {
        flags: WEAKREF,
        members: [
            Generator::ASYNC_METHODS,
            Generator::NAMES,
            GENERIC,
            &renamed(["ag_code", "ag_frame", "ag_running", "ag_suspended", "ag_await"]),
        ],
        slots: {
            aiter: self_iter,
            anext: |this: &Generator, vm| this.asend(vm, Value::NONE),
            repr: Generator::repr,
            finalize: Generator::finalize,
        },
    }
}

impl Generator {
    fn step(&self, vm: &Vm, request: Request, argument: Value) -> PyResult<Ref<Step>> {
        if !self.lifecycle.has_hooks.replace(true) {
            self.lifecycle.origin_or_finalizer.set(vm.async_hooks.finalizer.get());
            vm.async_hooks.first_iteration.get().map(|hook| vm.call1(&hook, &self.as_value())).transpose()?;
        }
        let data = StepData {
            generator: self.to_ref(),
            argument,
            request: Plain(request),
            progress: Cell::new(Progress::Unused),
        };
        if request == Request::Send { Step::alloc(vm, data) } else { Step::alloc_as(vm, &ATHROW, data) }
    }
}

methods! { impl Generator as ASYNC_METHODS:
    /// Return an awaitable that resumes it with a value.
    #[signature = "($self, value, /)"]
    fn asend(&self, vm: &Vm, value: Value) -> PyResult<Ref<Step>> {
        self.step(vm, Request::Send, value)
    }

    /// Return an awaitable that raises an exception in it.
    #[signature = "($self, /, *args)"]
    fn athrow(&self, vm: &Vm, args: &[Value]) -> PyResult<Ref<Step>> {
        check_throw(vm, "athrow", args)?;
        self.step(vm, Request::Throw, Tuple::new(vm, args)?.into())
    }

    /// Return an awaitable that raises GeneratorExit in it.
    #[signature = "($self, /)"]
    fn aclose(&self, vm: &Vm) -> PyResult<Ref<Step>> {
        self.step(vm, Request::Close, Value::NONE)
    }
}

impl Step {
    /// Claims the generator, and says whether this is the first use.
    fn begin(&self, vm: &Vm) -> PyResult<bool> {
        let (methods, prefix) = match *self.request {
            Request::Send => ("__anext__()/asend()", "anext(): "),
            Request::Throw => ("aclose()/athrow()", "athrow(): "),
            Request::Close => ("aclose()/athrow()", "aclose(): "),
        };
        match self.progress.get() {
            Progress::Ended => raise!(vm, RuntimeError, "cannot reuse already awaited {methods}"),
            Progress::Unused if self.generator.lifecycle.is_awaited.get() => {
                self.progress.set(Progress::Ended);
                raise!(vm, RuntimeError, "{prefix}asynchronous generator is already running")
            }
            progress => Ok(progress == Progress::Unused),
        }
    }

    #[inline]
    fn drive(&self, vm: &Vm, resume: impl FnOnce(&Generator) -> PyResult<Resumption>) -> PyResult<Resumption> {
        let (generator, is_closing) = (&*self.generator, *self.request == Request::Close);
        self.progress.set(Progress::Begun);
        generator.lifecycle.is_awaited.set(true);
        let result = resume(generator).and_then(|resumption| generator.item_of(vm, resumption));
        if result.is_ok() && generator.delegate().is_some() {
            return result.map(Resumption::Yielded);
        }
        self.progress.set(Progress::Ended);
        generator.lifecycle.is_awaited.set(false);
        match result {
            Ok(_) if is_closing => raise!(vm, RuntimeError, "async generator ignored GeneratorExit"),
            Ok(item) => Ok(Resumption::Returned(item)),
            Err(raised)
                if vm.exception_matches(&exc::StopAsyncIteration) || vm.exception_matches(&exc::GeneratorExit) =>
            {
                generator.lifecycle.is_closed.set(true);
                if !is_closing {
                    return Err(raised);
                }
                vm.clear_exception();
                Ok(Resumption::Returned(Value::NONE))
            }
            Err(raised) => Err(raised),
        }
    }

    /// Goes on until the generator waits, which counts as a yield, or has an item, which counts as the result.
    #[inline]
    pub fn advance(&self, vm: &Vm, value: Value) -> PyResult<Resumption> {
        let (is_first, lifecycle) = (self.begin(vm)?, &self.generator.lifecycle);
        if *self.request != Request::Send && self.generator.state() == GeneratorState::Finished {
            self.progress.set(Progress::Ended);
            return Ok(Resumption::Returned(Value::NONE));
        }
        if !is_first || *self.request == Request::Send {
            let value = if is_first && value.is_none() { self.argument.clone() } else { value };
            return self.drive(vm, |generator| generator.resume(vm, Sent::Value(value)));
        }
        if lifecycle.is_closed.get() {
            self.progress.set(Progress::Ended);
            return Err(vm.raise_new(&exc::StopAsyncIteration, &[]));
        }
        if !value.is_none() {
            return raise!(vm, RuntimeError, "can't send non-None value to a just-started coroutine");
        }
        lifecycle.is_closed.set(*self.request == Request::Close);
        let exit = [exc::GeneratorExit.to_value()];
        self.drive(vm, |generator| {
            generator.throw_into(vm, self.argument.downcast::<Tuple>().map_or(&exit, Tuple::items), false)
        })
    }
}

fn item_or_stop(vm: &Vm, resumption: Resumption) -> PyResult {
    match resumption {
        Resumption::Yielded(item) => Ok(item),
        Resumption::Returned(result) => Err(stop_with(vm, &result)),
    }
}

methods! { impl Step as METHODS:
    /// Go on until the generator yields or waits.
    #[signature = "($self, value, /)"]
    fn send(&self, vm: &Vm, value: Value) -> PyResult {
        item_or_stop(vm, self.advance(vm, value)?)
    }

    /// Raise an exception in the generator.
    #[signature = "($self, /, *args)"]
    fn throw(&self, vm: &Vm, args: &[Value]) -> PyResult {
        self.begin(vm)?;
        check_throw(vm, "throw", args)?;
        item_or_stop(vm, self.drive(vm, |generator| generator.throw_into(vm, args, true))?)
    }

    /// Give up waiting.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        self.progress.set(Progress::Ended);
    }
}
