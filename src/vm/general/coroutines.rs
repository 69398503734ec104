//! Iteration, delegation and awaiting. A generator goes on in its own frame, without using the native stack.

use super::prelude::*;
use crate::bytecode::CodeFlags;
use crate::object::Slot;
use crate::types::exceptions::ExceptionData;
use crate::types::generator::{AsyncStep, COROUTINE};
use crate::vm::frame::Exit;
use crate::vm::{Generator, Resumption, entry, tracing, unwind};

pub fn get_iterator(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.iter(&cx.input(0))?)
}

/// The value of the pending `StopIteration`. Any other exception stays pending.
#[cold]
fn stop_value(vm: &Vm) -> PyResult {
    if !vm.exception_matches(&exc::StopIteration) {
        return Err(Raised::already());
    }
    let mut stop = vm.take_exception();
    if vm.is_tracing() {
        stop = tracing::on_exception(vm, stop);
    }
    if stop.class().is_subtype(&exc::StopIteration) { Ok(stop.stop_value()) } else { Err(vm.restore_exception(stop)) }
}

pub fn for_each(cx: Cx) -> PyResult<Ip> {
    let iterator = cx.input(0);
    if let Some(generator) = iterator.exact::<Generator>().filter(|generator| generator.accepts(true)) {
        entry::check_depth(cx.vm)?;
        return Ok(generator.enter_with(cx.vm, Exit::ForEach, Value::NONE));
    }
    match cx.vm.next_or_stop(&iterator).or_else(|_| stop_value(cx.vm).map(|_| None))? {
        Some(item) => cx.fp.store(cx.ip.dst.into(), item),
        None => return cx.branch(true),
    }
    Ok(cx.ip.next())
}

/// A generator or a coroutine, but not an asynchronous generator.
#[inline(always)]
pub fn as_delegate(value: &Value) -> Option<&Generator> {
    value.exact::<Generator>().or_else(|| value.downcast::<Generator>().filter(|it| it.class().is(&COROUTINE)))
}

/// The operands are the value and the receiver. The jump is taken when the receiver has finished.
pub fn send(cx: Cx) -> PyResult<Ip> {
    let (vm, value, receiver) = (cx.vm, cx.input(0), cx.input(1));
    if let Some(generator) = as_delegate(&receiver).filter(|generator| generator.accepts(value.is_none())) {
        entry::check_depth(vm)?;
        return Ok(generator.enter_with(vm, Exit::Send, cx.take(0)));
    }
    if let Some(step) = receiver.exact::<AsyncStep>().filter(|_| !vm.is_tracing()) {
        return match step.advance(vm, value.clone_value())? {
            Resumption::Yielded(item) => cx.finish(item),
            Resumption::Returned(result) => cx.finish(result).map(|_| cx.ip.target()),
        };
    }
    let step = match value.is_none() && vm.is_iterator(&receiver) {
        true => vm.next_or_stop(&receiver),
        false => vm.call_method(&receiver, name!("send"), core::slice::from_ref(&value)).map(Some),
    };
    let result = match step {
        Ok(Some(item)) => return cx.finish(item),
        Ok(None) => Value::NONE,
        Err(_) => stop_value(vm)?,
    };
    cx.finish(result).map(|_| cx.ip.target())
}

pub fn get_delegate(cx: Cx) -> PyResult<Ip> {
    let iterable = cx.input(0);
    if !iterable.is_exactly(&COROUTINE) {
        return get_iterator(cx);
    }
    if !cx.fp.program().code().flags.intersects(CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE) {
        return raise!(cx.vm, TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    }
    cx.finish(cx.take(0))
}

fn is_coroutine(value: &Value) -> bool {
    as_delegate(value).is_some_and(|it| it.code.flags.intersects(CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE))
}

/// What `await value` delegates to.
pub fn awaitable_iterator(vm: &Vm, value: &Value) -> PyResult {
    if is_coroutine(value) {
        return Ok(value.clone());
    }
    let Some(slot) = value.class().await_slot() else {
        return raise!(vm, TypeError, "object {} can't be used in 'await' expression", value.type_name());
    };
    match slot(value, vm)? {
        iterator if is_coroutine(&iterator) => raise!(vm, TypeError, "__await__() returned a coroutine"),
        iterator if vm.is_iterator(&iterator) => Ok(iterator),
        other => raise!(vm, TypeError, "__await__() returned non-iterator of type '{}'", other.type_name()),
    }
}

pub fn get_awaitable(cx: Cx) -> PyResult<Ip> {
    let (vm, value) = (cx.vm, cx.input(0));
    if let Some(method) = ["__aenter__", "__aexit__"].get(cx.ip.index().wrapping_sub(1))
        && value.class().await_slot().is_none()
        && !is_coroutine(&value)
    {
        let class = value.type_name();
        return raise!(
            vm,
            TypeError,
            "'async with' received an object from {method} that does not implement __await__: {class}"
        );
    }
    let iterator = awaitable_iterator(vm, &value)?;
    if iterator.is_exactly(&COROUTINE) && as_delegate(&iterator).and_then(Generator::delegate).is_some() {
        return raise!(vm, RuntimeError, "coroutine is being awaited already");
    }
    cx.finish(iterator)
}

fn required_slot(vm: &Vm, value: &Value, slot: Slot, role: &str) -> PyResult {
    let Some(function) = value.class().unary_slot(slot) else {
        let (method, class) = (slot.names()[0], value.type_name());
        return raise!(vm, TypeError, "'async for' requires an {role} with {method} method, got {class}");
    };
    function(value, vm)
}

pub fn get_async_iterator(cx: Cx) -> PyResult<Ip> {
    let iterator = required_slot(cx.vm, &cx.input(0), Slot::AsyncIter, "object")?;
    if iterator.class().anext_slot().is_none() {
        let class = iterator.type_name();
        return raise!(
            cx.vm,
            TypeError,
            "'async for' received an object from __aiter__ that does not implement __anext__: {class}"
        );
    }
    cx.finish(iterator)
}

pub fn get_async_next(cx: Cx) -> PyResult<Ip> {
    let next = required_slot(cx.vm, &cx.input(0), Slot::AsyncNext, "iterator")?;
    if next.exact::<AsyncStep>().is_some() {
        return cx.finish(next);
    }
    cx.finish(awaitable_iterator(cx.vm, &next).map_err(|_| {
        let message = format_args!("'async for' received an invalid object from __anext__: {}", next.type_name());
        cx.vm.error_from_pending(&exc::TypeError, message)
    })?)
}

/// The last operand, if it is an exception of this class. Otherwise it is raised again.
fn caught(cx: Cx, index: usize, class: &Type) -> PyResult<Result<Ref<Exception>, Ip>> {
    let exception = cx.expect::<ExceptionData>(index)?.to_ref();
    if exception.class().is_subtype(class) {
        return Ok(Ok(exception));
    }
    cx.vm.restore_exception(exception);
    Ok(Err(unwind::reraised(cx.vm, None)))
}

pub fn end_async_for(cx: Cx) -> PyResult<Ip> {
    caught(cx, 1, &exc::StopAsyncIteration)?.map_or_else(Ok, |_| cx.done())
}

/// An exception has come out of a delegate that was thrown into. `StopIteration` carries its result.
pub fn end_throw(cx: Cx) -> PyResult<Ip> {
    caught(cx, 2, &exc::StopIteration)?.map_or_else(Ok, |stop| cx.finish_pair(Value::NONE, 3, stop.stop_value()))
}
