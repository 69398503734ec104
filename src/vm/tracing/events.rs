//! Works out which events a traced frame's progress amounts to, and tells the tracer, the profiler and the tools.

use super::monitoring::{self, Event, report};
use super::{Traced, on_entry};
use crate::bytecode::Opcode;
use crate::object::prelude::*;
use crate::types::builtin::Builtin;
use crate::types::descriptor::MethodDescriptor;
use crate::types::function::Function;
use crate::types::method::BoundMethod;
use crate::vm::cx::Cx;
use crate::vm::op::Ip;
use crate::vm::{FrameObject, Program};

fn call_hook(vm: &Vm, hook: &Value, frame: &FrameObject, event: &'static Str, argument: &Value) -> PyResult {
    if frame.events.has_snapshot.get() {
        frame.locals(vm)?;
    }
    vm.set_inside_hook(true);
    frame.events.current.set(Some(event));
    let result = vm.call(hook, &[frame.to_value(), event.to_value(), argument.clone()]);
    frame.events.current.set(None);
    vm.preserving_exception(|| frame.store_snapshot(vm));
    vm.set_inside_hook(false);
    result
}

fn trace(vm: &Vm, frame: &FrameObject, event: &'static Str, argument: &Value) -> PyResult<()> {
    let tracer = vm.tracer().and_then(|global| if event == "call" { Some(global) } else { frame.tracer.get() });
    match tracer.filter(|_| vm.is_tracing()).map(|tracer| call_hook(vm, &tracer, frame, event, argument)) {
        Some(Ok(next)) if !next.is_none() => frame.tracer.set(Some(next)),
        Some(Err(raised)) => {
            vm.set_tracer(None);
            frame.tracer.set(None);
            return Err(raised);
        }
        _ => {}
    }
    Ok(())
}

fn profile(vm: &Vm, frame: &FrameObject, event: &'static Str, argument: &Value) -> PyResult<()> {
    let Some(profiler) = vm.profiler().filter(|_| vm.is_tracing()) else { return Ok(()) };
    call_hook(vm, &profiler, frame, event, argument).map(drop).inspect_err(|_| vm.set_profiler(None))
}

/// Reports that a frame has been entered or is being left. `detail` is its result or its exception.
fn cross(vm: &Vm, frame: &FrameObject, event: Event, detail: Option<Value>) -> PyResult<()> {
    let (name, argument) = match event {
        Event::Return | Event::Yield => (name!("return"), detail.clone().into()),
        Event::Unwind => (name!("return"), Value::NONE),
        _ => (name!("call"), Value::NONE),
    };
    trace(vm, frame, name, &argument)?;
    profile(vm, frame, name, &argument)?;
    report(vm, frame.frame(), event, frame.frame().offset(), detail.as_slice())
}

/// Reports the start or the end of a call. The profiler hears only of built-in functions and methods.
fn report_call(vm: &Vm, frame: &FrameObject, event: Event, offset: u32, call: &[Value; 2]) -> PyResult<()> {
    let [callable, first] = call;
    let builtin = match callable.exact::<MethodDescriptor>() {
        _ if vm.profiler().is_none() => None,
        Some(_) if first.is(&monitoring::missing(vm)) => None,
        Some(_) => Some(vm.bind(callable.clone(), Some(first), first.class())?),
        None => callable.exact::<Builtin>().map(Builtin::to_value),
    };
    let name = match event {
        Event::Call => name!("c_call"),
        Event::NativeReturn => name!("c_return"),
        _ => name!("c_exception"),
    };
    builtin.map_or(Ok(()), |builtin| profile(vm, frame, name, &builtin))?;
    report(vm, frame.frame(), event, offset, call)
}

fn begin_call(vm: &Vm, frame: &FrameObject, callable: Option<Value>, first: Option<Value>) -> PyResult<()> {
    if vm.profiler().is_none() && !monitoring::is_wanted(frame.frame().program(), Event::Call) {
        return Ok(());
    }
    let call = [callable.into(), first.unwrap_or_else(|| monitoring::missing(vm))];
    report_call(vm, frame, Event::Call, frame.frame().offset(), &call)?;
    if call[0].exact::<BoundMethod>().map_or(&call[0], |method| &method.function).exact::<Function>().is_none() {
        frame.events.native_call.set(Some(Tuple::from_array(vm, call)?));
    }
    Ok(())
}

fn end_call(vm: &Vm, frame: &FrameObject, event: Event, offset: u32) -> PyResult<()> {
    let call = frame.events.native_call.take();
    let call = call.as_ref().and_then(|call| call.items().first_chunk());
    call.map_or(Ok(()), |call| report_call(vm, frame, event, offset, call))
}

/// The line to report before a bytecode, if it begins one.
fn new_line(program: &Program, offset: u32, (before, previous): (u32, Opcode)) -> Option<i32> {
    let line = program.line_at(offset)?;
    let starts = offset.checked_sub(1).is_none_or(|above| program.line_at(above) != Some(line));
    let after_start = previous == Opcode::Resume && (starts || is_first_resume(program, before));
    (after_start || program.line_at(before) != Some(line)).then_some(line)
}

pub(super) fn is_first_resume(program: &Program, offset: u32) -> bool {
    program.body().code.as_bytes().get(2 * offset as usize + 1) == Some(&0)
}

/// Reports what the previous bytecode has done, now that it is known where that led.
fn finish_previous(vm: &Vm, frame: &FrameObject, (before, previous): (u32, Opcode), offset: u32) -> PyResult<()> {
    let event = match previous {
        Opcode::Call | Opcode::CallFunctionEx | Opcode::LoadSuperAttr => {
            return end_call(vm, frame, Event::NativeReturn, before);
        }
        Opcode::JumpForward | Opcode::JumpBackward => Event::Jump,
        Opcode::ForIter
        | Opcode::PopJumpIfTrue
        | Opcode::PopJumpIfFalse
        | Opcode::PopJumpIfNone
        | Opcode::PopJumpIfNotNone => Event::Branch,
        _ => return Ok(()),
    };
    report(vm, frame.frame(), event, before, &[(2 * offset).into()])
}

/// Reports a line, or a loop that has come round within one. The result is where the tracer has sent the frame.
fn report_line(vm: &Vm, frame: &FrameObject, previous: (u32, Opcode), offset: u32) -> PyResult<Option<Ip>> {
    let program = frame.frame().program();
    let new = new_line(program, offset, previous);
    let repeated = || program.line_at(offset).filter(|_| previous.1 == Opcode::JumpBackward);
    if let Some(line) = new.or_else(repeated).filter(|_| frame.traces_lines.get()) {
        frame.events.line.set(Some(line));
        let result = trace(vm, frame, name!("line"), &Value::NONE);
        frame.events.line.set(None);
        let jump = frame.events.jump.take();
        result?;
        if let Some(target) = jump {
            frame.events.previous.set(Some((program.offset_of(target.address()), Opcode::Nop)));
            return Ok(jump);
        }
    }
    new.map_or(Ok(()), |line| report(vm, frame.frame(), Event::Line, offset, &[line.into()])).map(|()| None)
}

/// Reports what a bytecode is about to do with the values on the stack.
fn report_effect(cx: Cx, frame: &FrameObject, opcode: Opcode) -> PyResult<()> {
    let (vm, program, arg) = (cx.vm, cx.fp.program(), cx.ip.index());
    let traced = Traced::of(vm, program)?;
    let peek = |depth: usize| {
        let stack = &traced.boundaries[traced.listing.position(cx.ip.address())?].as_ref()?.stack;
        cx.fp.value(stack.len().checked_sub(depth).filter(|_| depth > 0)?)
    };
    match opcode {
        Opcode::ReturnConst => cross(vm, frame, Event::Return, program.body().constants.items().get(arg).cloned()),
        Opcode::ReturnValue => cross(vm, frame, Event::Return, Some(peek(1).into())),
        Opcode::YieldValue => cross(vm, frame, Event::Yield, Some(peek(1).into())),
        Opcode::Call => {
            // Under the arguments are NULL and a callable, or a method and its receiver, which may be absent.
            let mut operands = [arg + 2, arg + 1, arg].into_iter().filter_map(peek);
            begin_call(vm, frame, operands.next(), operands.next())
        }
        Opcode::CallFunctionEx => {
            let first = |all: Value| all.downcast::<Tuple>()?.items().first().cloned();
            begin_call(vm, frame, peek((arg & 1) + 2), peek((arg & 1) + 1).and_then(first))
        }
        Opcode::LoadSuperAttr => begin_call(vm, frame, peek(3), peek(2).filter(|_| arg & 2 != 0)),
        Opcode::Reraise => report(vm, cx.fp, Event::Reraise, cx.fp.offset(), &[peek(1).into()]),
        Opcode::EndAsyncFor | Opcode::CleanupThrow => {
            let ending = if opcode == Opcode::EndAsyncFor { &exc::StopAsyncIteration } else { &exc::StopIteration };
            let other = peek(1).filter(|exception| !exception.is_a(ending));
            other.map_or(Ok(()), |exception| report(vm, cx.fp, Event::Reraise, cx.fp.offset(), &[exception]))
        }
        Opcode::RaiseVarargs
            if arg == 0
                && let Some(exception) = vm.handled_exception() =>
        {
            report(vm, cx.fp, Event::Reraise, cx.fp.offset(), &[exception.into()])
        }
        _ => Ok(()),
    }
}

pub fn before_instruction(cx: Cx) -> PyResult<Ip> {
    let (vm, offset, opcode) = (cx.vm, cx.fp.offset(), Opcode::from_u8(cx.ip.mode()).unwrap_or(Opcode::Nop));
    let frame = FrameObject::of(vm, cx.fp)?;
    let previous = frame.events.previous.get();
    // Nothing before the first RESUME counts as having run.
    if previous.is_some() || opcode == Opcode::Resume {
        frame.events.previous.set(Some((offset, opcode)));
    }
    if !vm.is_tracing() {
        frame.events.native_call.set(None);
    } else if opcode == Opcode::Resume {
        // A jump from the event for a yield takes effect now.
        let pending = frame.events.jump.take();
        cross(vm, &frame, if cx.ip.index() == 0 { Event::Start } else { Event::Resume }, None)?;
        if let Some(target) = frame.events.jump.take().or(pending) {
            frame.events.line.set(None);
            return Ok(target);
        }
    } else if let Some(previous) = previous {
        finish_previous(vm, &frame, previous, offset)?;
        let is_silent = matches!(opcode, Opcode::EndFor | Opcode::EndSend | Opcode::EndAsyncFor);
        if !is_silent && let Some(target) = report_line(vm, &frame, previous, offset)? {
            return Ok(target);
        }
        if frame.traces_opcodes.get() {
            trace(vm, &frame, name!("opcode"), &Value::NONE)?;
        }
        report(vm, cx.fp, Event::Instruction, offset, &[])?;
        report_effect(cx, &frame, opcode)?;
    }
    Ok(cx.ip.next())
}

/// Reports an event while an exception is on its way. An error in a hook takes its place.
fn during(
    vm: &Vm,
    exception: Ref<Exception>,
    notify: impl FnOnce(&FrameObject, Value) -> PyResult<()>,
) -> Ref<Exception> {
    match FrameObject::of(vm, vm.frame.get()).and_then(|frame| notify(&frame, exception.to_value())) {
        Ok(()) => exception,
        Err(_) => vm.take_exception(),
    }
}

fn trace_exception(vm: &Vm, frame: &FrameObject, exception: &Exception) -> PyResult<()> {
    trace(vm, frame, name!("exception"), &(exception.class(), exception, exception.traceback.get()).into_py(vm)?)
}

#[cold]
pub fn on_exception(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    during(vm, exception.clone(), |frame, value| {
        let offset = frame.frame().offset();
        end_call(vm, frame, Event::NativeRaise, offset)?;
        trace_exception(vm, frame, &exception)?;
        report(vm, frame.frame(), Event::Raise, offset, &[value])
    })
}

/// The running frame is about to go on at the handler at this offset.
#[cold]
pub fn on_handled(vm: &Vm, exception: Ref<Exception>, handler: u32) -> Ref<Exception> {
    during(vm, exception, |frame, value| {
        // The bytecode that raised has neither jumped nor returned.
        frame.events.previous.update(|previous| previous.map(|(offset, _)| (offset, Opcode::Nop)));
        report(vm, frame.frame(), Event::Handled, handler, &[value])
    })
}

#[cold]
pub fn on_unwind(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    during(vm, exception, |frame, value| cross(vm, frame, Event::Unwind, Some(value)))
}

#[cold]
pub fn on_throw(vm: &Vm, exception: Ref<Exception>) -> Ref<Exception> {
    on_entry(vm.frame.get());
    during(vm, exception, |frame, value| cross(vm, frame, Event::Throw, Some(value)))
}

/// A generator that the running frame resumed has returned. A tracer sees that as `StopIteration`, except where a
/// loop ends with no value.
#[cold]
pub fn on_generator_end(vm: &Vm, result: &Value, is_loop: bool) -> PyResult<()> {
    let stop = Exception::new(vm, &exc::StopIteration, result.non_none().map_or(&[], core::slice::from_ref))?;
    let frame = FrameObject::of(vm, vm.frame.get())?;
    if !(is_loop && result.is_none()) {
        trace_exception(vm, &frame, &stop)?;
    }
    report(vm, frame.frame(), Event::StopIteration, frame.frame().offset(), &[stop.into()])
}
