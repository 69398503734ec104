//! Leaving a frame with a value.

use super::cx::Cx;
use super::dispatch::{self, Outcome};
use super::frame::{Exit, Fp};
use super::op::Ip;
use super::{Generator, tracing, typed};
use crate::object::prelude::*;

/// Makes the caller the running frame, and ends this one. Its temporaries must have been released.
#[inline]
pub fn pop(vm: &Vm, frame: Fp) {
    vm.frame.set(frame.caller.get());
    match frame.generator() {
        Some(generator) => generator.finish(vm),
        None => frame.retire(vm),
    }
}

/// Gives a frame's result to the caller, which is running again.
#[inline(always)]
pub fn deliver(vm: &Vm, exit: Exit, result: Value) -> PyResult<Ip> {
    let fp = vm.frame.get();
    let cx = Cx { ip: fp.ip.get(), fp, vm };
    if matches!(exit, Exit::ForEach | Exit::Send) && vm.is_tracing() {
        tracing::on_generator_end(vm, &result, exit == Exit::ForEach)?;
    }
    match exit {
        Exit::Native => Ok(dispatch::leave_with(vm, Outcome(result.into_word().0))),
        Exit::ForEach => {
            drop(result);
            cx.branch(true)
        }
        Exit::Send => {
            fp.store(cx.ip.dst.into(), result);
            Ok(cx.ip.target())
        }
        Exit::Discard => Ok(cx.ip.next()),
        Exit::Operator => super::general::operators::conclude(cx, result),
        Exit::Store | Exit::Initializer => {
            fp.store(cx.ip.dst.into(), result);
            Ok(cx.ip.next())
        }
    }
}

/// What a call gives, when its frame is left with `result`.
#[inline]
fn call_result(vm: &Vm, instance: Option<Value>, result: Value) -> PyResult {
    match instance {
        Some(instance) if result.is_none() => Ok(instance),
        Some(_) => raise!(vm, TypeError, "__init__() should return None, not '{}'", result.type_name()),
        None => Ok(result),
    }
}

#[inline(always)]
fn instance_of(frame: Fp) -> Option<Value> {
    if frame.exit.get() == Exit::Initializer { frame.held.take() } else { None }
}

#[inline(always)]
pub fn return_value(cx: Cx) -> PyResult<Ip> {
    let (result, exit, instance) = (cx.take(0), cx.fp.exit.get(), instance_of(cx.fp));
    pop(cx.vm, cx.fp);
    deliver(cx.vm, exit, call_result(cx.vm, instance, result)?)
}

pub fn finish_generator(cx: Cx) -> PyResult<Ip> {
    if typed::is_hot(cx.fp) { typed::warm_up(cx) } else { return_value(cx) }
}

pub fn start_generator(cx: Cx) -> PyResult<Ip> {
    if cx.fp.generator().is_some() {
        return Err(cx.malformed());
    }
    let generator = Generator::adopt(cx.vm, cx.fp)?;
    let (exit, instance) = (cx.fp.exit.get(), instance_of(cx.fp));
    cx.vm.frame.set(cx.fp.caller.replace(Fp::ROOT));
    deliver(cx.vm, exit, call_result(cx.vm, instance, generator.into())?)
}
