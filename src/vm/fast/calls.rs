//! Calls to Python functions, classes and built-ins, and returns.

use super::prelude::*;
use crate::object::{Instance, TypeData, destroy};
use crate::types::builtin::{Builtin, BuiltinData};
use crate::types::descriptor::{MethodDescriptor, MethodDescriptorData};
use crate::types::function::{Function, FunctionData};
use crate::types::method::{BoundMethod, BoundMethodData};
use crate::types::{dict::DictData, list::ListData, str::StrData, tuple::TupleData};
use crate::vm::frame::{Exit, Fp};
use crate::vm::general::calls::{finish_native, keyword_names, split};
use crate::vm::{Program, entry, returns, typed};

/// What comes before a call's own arguments.
mod lead {
    pub const NOTHING: u8 = 0;
    /// The empty slot that `LoadMethod` leaves when it finds no method.
    pub const EMPTY: u8 = 1;
}

pub fn call(cx: Cx) -> Option<Handler> {
    let ip = cx.ip;
    if ip.is_range() {
        return None;
    }
    let callable = cx.input(0);
    if ip.count() <= 4 {
        // For the typed tier. So few operands leave that part of the cache free.
        ip.half(0).set(
            (1..ip.count()).fold(0, |kinds, index| kinds | u32::from(super::arithmetic::kind_of(&cx.input(index)))),
        );
    }
    let lead = if ip.count() > 1 && cx.input(1).is_empty_slot() { lead::EMPTY } else { lead::NOTHING };
    let count = ip.count() - 1 - usize::from(lead);
    if let Some(builtin) = callable.exact::<Builtin>().filter(|builtin| !builtin.is_constructor) {
        return intrinsic(ip, builtin.def, builtin.is_of_builtins(), ip.count()).or(Some(call_builtin));
    }
    if let Some(method) = callable.exact::<MethodDescriptor>().filter(|_| lead == lead::NOTHING && count > 0) {
        return intrinsic(ip, method.def, method.base.owner.is(&LIST), ip.count()).or(Some(call_builtin_method));
    }
    if keyword_names(ip).is_some() {
        return None;
    }
    let takes =
        |function: &Function, count| program_of(function).is_some_and(|program| program.arity as usize == count);
    if let Some(function) = callable.exact::<Function>() {
        return Some(match takes(function, count) {
            true => select!(call_function[], (count) in 0 1 2 3 4 5 6 7, (lead) in 0 1),
            false => select!(call_with_defaults[], (lead) in 0 1),
        });
    }
    if let Some(method) = callable.exact::<BoundMethod>() {
        method.function.exact::<Function>().filter(|function| takes(function, count + 1))?;
        return Some(select!(call_bound_method[], (lead) in 0 1));
    }
    let class = callable.downcast::<Type>()?;
    match class.python_initializer() {
        Some(initializer) => takes(&initializer, count + 1).then_some(select!(construct[], (lead) in 0 1)),
        None if class.is(&TYPE) && ip.count() == 2 => Some(type_of),
        None => None,
    }
}

/// A form that does a built-in's work itself. The cache, which so few operands leave free, says which it expects.
fn intrinsic(ip: Ip, def: &'static NativeDef, is_original: bool, operands: usize) -> Option<Handler> {
    let form: Handler = match (def.name, operands) {
        _ if !is_original || keyword_names(ip).is_some() => return None,
        ("len", 2) => length,
        ("isinstance", 3) => is_instance,
        ("append", 3) => append,
        _ => return None,
    };
    ip.cache[0].set(def as *const NativeDef as u64);
    Some(form)
}

#[inline(always)]
fn is_expected(cpu: Cpu, def: &NativeDef) -> bool {
    def as *const NativeDef as u64 == cpu.ip.cache[0].get()
}

#[inline(always)]
fn calls_expected_builtin(cpu: Cpu) -> bool {
    exact::<BuiltinData>(cpu.word(0)).is_some_and(|builtin| is_expected(cpu, builtin.def))
}

#[inline(always)]
pub fn program_of<'a>(function: &Function) -> Option<&'a Program> {
    // SAFETY: handlers use it only while the function keeps this code, or a frame does.
    unsafe { function.code.peek().compiled.get().map(|program| &*(program as *const Program)) }
}

#[inline(always)]
fn has_lead<const LEAD: u8>(cpu: Cpu, arguments: usize) -> bool {
    LEAD == lead::NOTHING && arguments == 0 || (cpu.word(1) == Word::EMPTY) == (LEAD == lead::EMPTY)
}

/// A spare frame for a call that fills `arity` parameters, if nothing else about the call needs attention.
#[inline(always)]
pub fn frame_for<'a>(cpu: Cpu, function: &Function, arity: usize) -> Option<(&'a Program, Fp)> {
    let program = program_of(function).filter(|program| program.arity as usize == arity)?;
    Some((program, program.spare_frame().filter(|_| entry::may_call(cpu.fp))?))
}

/// Moves the call's own arguments to the parameters from `first` on.
#[inline(always)]
pub fn pass<const LEAD: u8>(cpu: Cpu, frame: Fp, first: usize, count: usize) {
    for index in 0..count {
        frame.replace(first + index, cpu.take(1 + LEAD as usize + index));
    }
}

#[inline(always)]
pub fn enter<'a>(cpu: Cpu<'a>, program: &Program, frame: Fp, exit: Exit) -> Cpu<'a> {
    cpu.fp.ip.set(cpu.ip);
    frame.enter(cpu.vm, cpu.fp, exit);
    Cpu::new(program.start.get(), frame, cpu.vm)
}

#[inline(always)]
pub fn known_length(word: Word) -> Option<usize> {
    (exact::<ListData>(word).map(List::len))
        .or_else(|| exact::<StrData>(word).map(Str::len))
        .or_else(|| exact::<TupleData>(word).map(Tuple::len))
        .or_else(|| exact::<DictData>(word).map(Dict::len))
}

/// Hands a returned word to the caller, which is running again.
#[inline(always)]
fn deliver(vm: &Vm, caller: Fp, exit: Exit, result: Word) -> Outcome {
    if exit == Exit::Native { Outcome(result.0) } else { Cpu::new(caller.ip.get(), caller, vm).store_returned(result) }
}

handler! {
    fn call_function[const N: usize, const LEAD: u8](cpu) {
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, N)));
        let (program, frame) = guard!(cpu, frame_for(cpu, function, N));
        program.use_frame(frame, cpu.take(0));
        pass::<LEAD>(cpu, frame, program.first_local(), N);
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    fn call_with_defaults[const LEAD: u8](cpu) {
        let count = usize::from(cpu.ip.mode() & mode::COUNT) - 1 - LEAD as usize;
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, count)));
        let arity = guard!(cpu, program_of(function)).arity as usize;
        // SAFETY: nothing here runs Python code.
        let defaults = unsafe { function.defaults.peek() }.as_ref().map_or(&[][..], |defaults| defaults.items());
        let unused = guard!(cpu, arity.checked_sub(count).and_then(|missing| defaults.len().checked_sub(missing)));
        let (program, frame) = guard!(cpu, frame_for(cpu, function, arity));
        program.use_frame(frame, cpu.take(0));
        pass::<LEAD>(cpu, frame, program.first_local(), count);
        for (index, default) in defaults[unused..].iter().enumerate() {
            frame.replace(program.first_local() + count + index, retained(default.word()));
        }
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    fn call_bound_method[const LEAD: u8](cpu) {
        let count = usize::from(cpu.ip.mode() & mode::COUNT) - 1 - LEAD as usize;
        let method = guard!(cpu, exact::<BoundMethodData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, count)));
        let function = guard!(cpu, exact::<FunctionData>(method.function.word()));
        let (program, frame) = guard!(cpu, frame_for(cpu, function, count + 1));
        program.use_frame(frame, function.to_value().into_word());
        frame.replace(program.first_local(), retained(method.receiver.word()));
        let consumed = cpu.consumed_if_owned(0);
        pass::<LEAD>(cpu, frame, program.first_local() + 1, count);
        let callee = enter(cpu, program, frame, Exit::Store);
        callee.release_and_goto(consumed, callee.ip)
    }

    fn construct[const LEAD: u8](cpu) {
        let count = usize::from(cpu.ip.mode() & mode::COUNT) - 1 - LEAD as usize;
        let class = guard!(cpu, header(cpu.word(0)).and_then(|class| class.as_value().into_downcast::<TypeData>()));
        let (initializer, shape) = guard!(cpu, class.known_constructor().filter(|_| has_lead::<LEAD>(cpu, count)));
        let (program, frame) = guard!(cpu, frame_for(cpu, initializer, count + 1));
        // SAFETY: it is the first shape of a plain heap class.
        let instance = guard!(cpu, unsafe { Instance::with_shape(shape) }).into_word();
        program.use_frame(frame, initializer.to_value().into_word());
        frame.replace(program.first_local(), retained(instance));
        core::mem::forget(frame.held.replace(Some(owned(instance))));
        let consumed = cpu.consumed_if_owned(0);
        pass::<LEAD>(cpu, frame, program.first_local() + 1, count);
        let callee = enter(cpu, program, frame, Exit::Initializer);
        callee.release_and_goto(consumed, callee.ip)
    }

    fn call_builtin(cpu) {
        guard!(cpu, exact::<BuiltinData>(cpu.word(0)).filter(|builtin| !builtin.is_constructor));
        cpu.run(|cx| {
            let builtin = cx.expect::<BuiltinData>(0)?;
            finish_native(cx, cx.with_list(|operands| builtin.def.call(&builtin.receiver, cx.vm, split(cx.ip, operands).1))?)
        })
    }

    fn call_builtin_method(cpu) {
        let (method, receiver) = guard!(cpu, exact::<MethodDescriptorData>(cpu.word(0)).zip(header(cpu.word(1))));
        guard!(cpu, if keyword_names(cpu.ip).is_none_or(|names| names.len() + 1 < cpu.ip.count()));
        if !receiver.shape().class().is(&method.base.owner) {
            return cpu.run(general::calls::call);
        }
        cpu.run(|cx| {
            let (def, names) = (cx.expect::<MethodDescriptorData>(0)?.def, keyword_names(cx.ip));
            finish_native(cx, cx.with_list(|operands| def.call(&operands[1], cx.vm, Args { values: &operands[2..], names }))?)
        })
    }

    fn length(cpu) {
        guard!(cpu, if calls_expected_builtin(cpu));
        let Some(length) = known_length(cpu.word(1)).and_then(|length| Word::from_int(length as i64)) else {
            return cpu.run(|cx| cx.finish(cx.vm.len(&cx.input(1))?));
        };
        finish_intrinsic(cpu, length)
    }

    fn type_of(cpu) {
        guard!(cpu, if cpu.word(0) == TYPE.as_value().word() && cpu.word(1) != Word::EMPTY);
        cpu.run(|cx| cx.finish(cx.input(1).class().to_value()))
    }

    fn is_instance(cpu) {
        guard!(cpu, if calls_expected_builtin(cpu) && cpu.word(1) != Word::EMPTY);
        cpu.run(|cx| cx.finish(cx.vm.is_instance(&cx.input(1), &cx.input(2))?))
    }

    fn append(cpu) {
        guard!(cpu, exact::<MethodDescriptorData>(cpu.word(0)).filter(|method| is_expected(cpu, method.def)));
        let list = guard!(cpu, exact::<ListData>(cpu.word(1)));
        if !list.has_room() || !cpu.ip.has(mode::DISCARDED) {
            return cpu.run(general::calls::call);
        }
        let (method, receiver) = (cpu.consumed_if_owned(0), cpu.word(1));
        let item = retained(cpu.word(2));
        core::mem::forget(list.push_within_capacity(owned(item)));
        // The list holds the item, and its type the method, so neither dies.
        dies(cpu.consumed_if_owned(2));
        dies(method);
        let receiver = if cpu.ip.owns(1) { cpu.consumed::<true>(1) } else { retained(receiver) };
        cpu.release_and_goto(receiver, cpu.ip.next().next())
    }

    pub fn count_and_return(cpu) {
        if typed::is_hot(cpu.fp) {
            core::hint::cold_path();
            return cpu.run(typed::warm_up);
        }
        cpu.at(cpu.ip).jump(return_value)
    }

    pub fn return_value(cpu) {
        let (frame, exit) = (cpu.fp, cpu.fp.exit.get());
        let result = match frame.held.is_set() {
            _ if frame.object.is_set() => return cpu.run(returns::return_value),
            false => cpu.take(0),
            true if exit == Exit::Initializer && cpu.word(0) == Word::NONE => frame.held.take().map_or(Word::NONE, Value::into_word),
            true => return cpu.run(returns::return_value),
        };
        let (program, caller) = (frame.program(), frame.caller.get());
        cpu.vm.frame.set(caller);
        for slot in program.first_local()..program.end_of_locals() {
            let local = frame.replace(slot, Word::EMPTY);
            if dies(local) {
                return cpu.jump_with(return_destroying, local, result);
            }
        }
        if frame.function().header().is_unique() || program.code().header().is_unique() {
            core::hint::cold_path();
            return cpu.jump_with(return_destroying, Word::EMPTY, result);
        }
        let (function, code) = frame.return_to_pool();
        for shared in [function, code] {
            // SAFETY: both are objects, and were just seen to have other references.
            unsafe { shared.header() }.decrement();
        }
        deliver(cpu.vm, caller, exit, result)
    }

    /// The rest of a return in which something dies.
    fn return_destroying(cpu) {
        let ((dead, result), exit) = (cpu.words(), cpu.fp.exit.get());
        if dead.is_heap() {
            // SAFETY: its last reference has gone.
            unsafe { destroy(dead) };
        }
        cpu.fp.retire(cpu.vm);
        deliver(cpu.vm, cpu.vm.frame.get(), exit, result)
    }
}

/// Ends a call of one argument to a built-in, whose result is an immediate.
#[inline(always)]
fn finish_intrinsic(cpu: Cpu, result: Word) -> Outcome {
    if cpu.ip.owns(0) && header(cpu.word(0)).is_some_and(Header::is_unique) {
        return cpu.run(general::calls::call);
    }
    dies(cpu.consumed_if_owned(0));
    cpu.finish(result, cpu.consumed_if_owned(1))
}
