//! Raising and handling exceptions, and `with`.

use super::prelude::*;
use crate::types::exceptions::ExceptionData;
use crate::types::function::Function;
use crate::vm::frame::Exit;
use crate::vm::{entry, unwind};

fn as_exception_class(value: &Value) -> Option<&Type> {
    value.downcast::<Type>().filter(|class| class.is_subtype(&exc::BaseException))
}

/// An exception, or a new instance of an exception class.
fn instantiate(vm: &Vm, value: &Value, subject: &str) -> PyResult<Ref<Exception>> {
    match (value.downcast::<Exception>(), as_exception_class(value)) {
        (Some(exception), _) => Ok(exception.to_ref()),
        (_, Some(class)) => Exception::new(vm, class, &[]),
        _ => raise!(vm, TypeError, "{subject} must derive from BaseException"),
    }
}

pub fn raise(cx: Cx) -> PyResult<Ip> {
    let vm = cx.vm;
    if cx.ip.count() == 0 {
        vm.restore_exception(
            vm.handled_exception().ok_or_else(|| error!(vm, RuntimeError, "No active exception to reraise"))?,
        );
        return Ok(unwind::reraised(vm, None));
    }
    let exception = instantiate(vm, &cx.input(0), "exceptions")?;
    if cx.ip.count() == 2 {
        exception
            .set_cause(cx.input(1).non_none().map(|cause| instantiate(vm, cause, "exception causes")).transpose()?);
    }
    Err(vm.raise(exception))
}

/// A second operand holds the address of the instruction that first raised the exception.
pub fn reraise(cx: Cx) -> PyResult<Ip> {
    let address = (cx.ip.mode() != 0).then(|| cx.input(1).as_i64()).flatten();
    let place = address.and_then(|address| cx.fp.program().locate(address as usize));
    cx.vm.restore_exception(cx.expect::<ExceptionData>(0)?.to_ref());
    Ok(unwind::reraised(cx.vm, place.map(|(listing, position)| listing.ip(position))))
}

/// Leaves the exception that was being handled before, and the new one.
pub fn begin_handling(cx: Cx) -> PyResult<Ip> {
    let previous = cx.vm.handling().exception.replace(Some(cx.expect::<ExceptionData>(0)?.to_ref()));
    cx.finish_pair(previous.into(), 1, cx.take(0))
}

pub fn end_handling(cx: Cx) -> PyResult<Ip> {
    cx.vm.handling().exception.set(cx.take(0).into_ref::<Exception>().ok());
    Ok(cx.ip.next())
}

/// The classes that an `except` clause names.
fn classes<'a>(vm: &Vm, pattern: &'a Value) -> PyResult<impl Iterator<Item = &'a Type>> {
    let all = pattern.downcast::<Tuple>().map_or(core::slice::from_ref(pattern), Tuple::items);
    if !all.iter().all(|class| as_exception_class(class).is_some()) {
        return raise!(vm, TypeError, "catching classes that do not inherit from BaseException is not allowed");
    }
    Ok(all.iter().filter_map(Value::downcast::<Type>))
}

pub fn match_exception(cx: Cx) -> PyResult<Ip> {
    let matches = classes(cx.vm, &cx.input(0))?.any(|class| cx.input(1).is_a(class));
    cx.finish(matches)
}

/// Leaves what did not match, and what did.
pub fn match_group(cx: Cx) -> PyResult<Ip> {
    let (vm, pattern) = (cx.vm, cx.input(1));
    if classes(vm, &pattern)?.any(|class| class.is_subtype(&exc::BaseExceptionGroup)) {
        return raise!(vm, TypeError, "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    let (matched, rest) = vm.match_exception_group(&cx.input(0), &pattern)?;
    if let Some(matched) = matched.downcast::<Exception>() {
        vm.handling().exception.set(Some(matched.to_ref()));
    }
    cx.finish_pair(rest, 2, matched)
}

/// Leaves the bound exit method, and the result of the enter method.
pub fn enter_context(cx: Cx) -> PyResult<Ip> {
    let (vm, manager) = (cx.vm, cx.input(0));
    let (kind, enter, exit) = match cx.ip.mode() {
        0 => ("", name!("__enter__"), name!("__exit__")),
        _ => ("asynchronous ", name!("__aenter__"), name!("__aexit__")),
    };
    let refusal = format_args!("'{}' object does not support the {kind}context manager protocol", manager.type_name());
    let found = manager.class().lookup(enter).ok_or_else(|| vm.error(&exc::TypeError, refusal))?;
    let enter = crate::object::Method::bind(vm, found, &manager)?;
    let exit =
        vm.lookup_special(&manager, exit)?.ok_or_else(|| error!(vm, TypeError, "{refusal} (missed {exit} method)"))?;
    let manager = cx.take(0);
    cx.fp.store(cx.ip.operand(1).into(), exit);
    if let Some(function) = enter.callable.exact::<Function>().filter(|_| enter.takes_receiver) {
        return Ok(entry::begin(vm, entry::prepare(vm, function, Some(&manager), Args::NONE)?, Exit::Store));
    }
    cx.fp.store(cx.ip.dst.into(), enter.call(vm, &manager, Args::NONE)?);
    Ok(cx.ip.next())
}

/// Calls the exit method with the exception.
pub fn exit_context(cx: Cx) -> PyResult<Ip> {
    let exception = cx.expect::<ExceptionData>(1)?;
    let args = [exception.class().to_value(), exception.to_value(), exception.traceback.get()];
    cx.finish(cx.vm.call(&cx.input(0), &args)?)
}
