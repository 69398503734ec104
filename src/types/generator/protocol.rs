//! Sending to, throwing into, closing and finalizing all three kinds of generator.

use super::{ASYNC_GENERATOR, COROUTINE};
use crate::object::prelude::*;
use crate::types::traceback::Traceback;
use crate::vm::{Generator, GeneratorState, Resumption, Sent};

traced! {
    /// What only coroutines and asynchronous generators need.
    #[derive(Default)]
    pub struct Lifecycle {
        /// Where a coroutine was made, or the hook that finalizes an asynchronous generator.
        pub(super) origin_or_finalizer: Field<Option<Value>>,
        pub(super) has_hooks: Cell<bool>,
        pub(super) is_closed: Cell<bool>,
        /// Whether an `asend`, `athrow` or `aclose` has begun and not ended.
        pub(super) is_awaited: Cell<bool>,
    }
}

impl Lifecycle {
    #[inline(always)]
    pub fn new(origin: Option<Value>) -> Lifecycle {
        Lifecycle { origin_or_finalizer: origin.into(), ..Lifecycle::default() }
    }

    /// Where a new coroutine is being made, if the event loop wants to know.
    #[inline(always)]
    pub fn origin(vm: &Vm) -> PyResult<Option<Value>> {
        #[cold]
        fn describe(vm: &Vm, depth: usize) -> PyResult {
            let sites = vm.call_sites().skip(1).take(depth);
            let sites = sites.map(|(code, line, _)| (code.filename.get(), line, &*code.name).into_py(vm));
            Ok(Tuple::from_vec(vm, sites.collect::<PyResult<_>>()?)?.into())
        }
        Some(vm.async_hooks.origin_depth.get()).filter(|&depth| depth > 0).map(|depth| describe(vm, depth)).transpose()
    }
}

/// The exception that the arguments of `throw` describe.
pub fn exception_from(vm: &Vm, args: &[Value]) -> PyResult<Ref<Exception>> {
    let (kind, value, traceback) =
        (&args[0], args.get(1).and_then(Value::non_none), args.get(2).and_then(Value::non_none));
    if traceback.is_some_and(|traceback| traceback.downcast::<Traceback>().is_none()) {
        return raise!(vm, TypeError, "throw() third argument must be a traceback object");
    }
    let exception =
        match (kind.downcast::<Exception>(), kind.downcast::<Type>().filter(|it| it.is_subtype(&exc::BaseException))) {
            (Some(_), _) if value.is_some() => {
                return raise!(vm, TypeError, "instance exception may not have a separate value");
            }
            (Some(exception), _) => exception.to_ref(),
            (_, Some(class)) => {
                match value.and_then(Value::downcast::<Exception>).filter(|it| it.class().is_subtype(class)) {
                    Some(exception) => exception.to_ref(),
                    None => {
                        let args = value.map_or(&[][..], |value| {
                            value.downcast::<Tuple>().map_or(core::slice::from_ref(value), Tuple::items)
                        });
                        Exception::new(vm, class, args).unwrap_or_else(|_| vm.take_exception())
                    }
                }
            }
            _ => {
                let class = kind.type_name();
                return raise!(
                    vm,
                    TypeError,
                    "exceptions must be classes or instances deriving from BaseException, not {class}"
                );
            }
        };
    traceback.inspect(|&traceback| exception.traceback.set(traceback.clone()));
    Ok(exception)
}

/// Checks the number of arguments of `throw` or `athrow`.
pub fn check_throw(vm: &Vm, method: &str, args: &[Value]) -> PyResult<()> {
    if Args::new(args).between(vm, method, 1, 3)?.len() > 1 {
        let warning = format_args!(
            "the (type, exc, tb) signature of {method}() is deprecated, use the single-arg signature instead."
        );
        vm.warn(&exc::DeprecationWarning, 1, warning)?;
    }
    Ok(())
}

/// Raises the `StopIteration` that carries a result.
pub(super) fn stop_with(vm: &Vm, result: &Value) -> Raised {
    vm.raise_new(&exc::StopIteration, if result.is_none() { &[] } else { core::slice::from_ref(result) })
}

fn close_delegate(vm: &Vm, delegate: &Value) -> PyResult<()> {
    let _depth = vm.recurse("")?;
    if let Some(generator) = delegate.downcast::<Generator>() {
        return generator.close(vm);
    }
    let method = vm.get_optional_attribute(delegate, name!("close")).unwrap_or_else(|_| {
        vm.write_unraisable(None, Some(delegate));
        None
    });
    method.map_or(Ok(()), |method| vm.call(&method, &[]).map(drop))
}

impl Generator {
    fn kind(&self) -> &'static str {
        match self.class() {
            class if class.is(&COROUTINE) => "coroutine",
            class if class.is(&ASYNC_GENERATOR) => "async generator",
            _ => "generator",
        }
    }

    #[inline]
    pub fn resume(&self, vm: &Vm, sent: Sent) -> PyResult<Resumption> {
        match (self.state(), sent) {
            (GeneratorState::Created, Sent::Value(value)) if !value.is_none() => {
                raise!(vm, TypeError, "can't send non-None value to a just-started {}", self.kind())
            }
            (GeneratorState::Created | GeneratorState::Suspended, sent) => self.run(vm, sent),
            (GeneratorState::Running, _) => raise!(vm, ValueError, "{} already executing", self.kind()),
            _ if self.class().is(&COROUTINE) => raise!(vm, RuntimeError, "cannot reuse already awaited coroutine"),
            (_, Sent::Value(_)) => Ok(Resumption::Returned(Value::NONE)),
            (_, Sent::Exception(exception)) => Err(vm.restore_exception(exception)),
        }
    }

    /// What a method that resumed the generator gives: the item, or the exception that says that it has ended.
    pub fn item_of(&self, vm: &Vm, resumption: Resumption) -> PyResult {
        match resumption {
            Resumption::Yielded(item) => Ok(item),
            Resumption::Returned(_) if self.class().is(&ASYNC_GENERATOR) => {
                Err(vm.raise_new(&exc::StopAsyncIteration, &[]))
            }
            Resumption::Returned(result) => Err(stop_with(vm, &result)),
        }
    }

    /// `throw`. The delegate gets the exception first, or is closed if `closes` and it is `GeneratorExit`.
    pub fn throw_into(&self, vm: &Vm, args: &[Value], closes: bool) -> PyResult<Resumption> {
        let Some(delegate) = self.delegate() else {
            return self.resume(vm, Sent::Exception(exception_from(vm, args)?));
        };
        let _depth = vm.recurse("")?;
        let outcome = if closes && args[0].downcast::<Type>().unwrap_or(args[0].class()).is_subtype(&exc::GeneratorExit)
        {
            self.while_delegating(vm, || close_delegate(vm, &delegate)).map(|()| None)
        } else if let Some(inner) = delegate.downcast::<Generator>() {
            self.while_delegating(vm, || inner.item_of(vm, inner.throw_into(vm, args, closes)?)).map(Some)
        } else {
            match vm
                .get_optional_attribute(&delegate, name!("throw"))?
                .filter(|_| self.state() == GeneratorState::Suspended)
            {
                Some(throw) => self.while_delegating(vm, || vm.call(&throw, args)).map(Some),
                None => Ok(None),
            }
        };
        match outcome {
            Ok(Some(item)) => Ok(Resumption::Yielded(item)),
            Ok(None) => self.resume(vm, Sent::Exception(exception_from(vm, args)?)),
            Err(_) => self.resume(vm, Sent::Exception(vm.take_exception())),
        }
    }

    pub fn close(&self, vm: &Vm) -> PyResult<()> {
        let delegate = self.delegate();
        if matches!(self.state(), GeneratorState::Created | GeneratorState::Finished)
            || delegate.is_none() && self.is_unguarded() && !vm.is_tracing()
        {
            self.abandon(vm);
            return Ok(());
        }
        let exception =
            match delegate.map_or(Ok(()), |delegate| self.while_delegating(vm, || close_delegate(vm, &delegate))) {
                Ok(()) => Exception::new(vm, &exc::GeneratorExit, &[])?,
                Err(_) => vm.take_exception(),
            };
        match self.resume(vm, Sent::Exception(exception)) {
            Ok(Resumption::Yielded(_)) => raise!(vm, RuntimeError, "{} ignored GeneratorExit", self.kind()),
            Ok(Resumption::Returned(_)) => Ok(()),
            Err(_) => vm.discard(&exc::GeneratorExit).or_else(|_| vm.discard(&exc::StopIteration)),
        }
    }

    pub fn finalize(&self, vm: &Vm) -> PyResult<()> {
        let hook = || self.lifecycle.origin_or_finalizer.get().filter(|_| !self.lifecycle.is_closed.get());
        match self.state() {
            GeneratorState::Finished => Ok(()),
            GeneratorState::Created if self.class().is(&COROUTINE) => self.warn_never_awaited(vm),
            _ => match self.class().is(&ASYNC_GENERATOR).then(hook).flatten() {
                Some(hook) => vm.call1(&hook, &self.as_value()).map(drop),
                None => self.close(vm),
            },
        }
    }

    fn warn_never_awaited(&self, vm: &Vm) -> PyResult<()> {
        let warned = vm
            .import_attribute("warnings", "_warn_unawaited_coroutine")
            .and_then(|warn| vm.call1(&warn, &self.as_value()));
        if warned.is_ok() || vm.exception_matches(&exc::RuntimeWarning) {
            return warned.map(drop);
        }
        vm.write_unraisable(None, Some(&self.as_value()));
        vm.warn(&exc::RuntimeWarning, 1, format_args!("coroutine '{}' was never awaited", self.qualname.get()))
    }
}
