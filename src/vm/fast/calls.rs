//! Calls to Python functions and classes.

use super::prelude::*;
use super::{builtins, constructors};
use crate::bytecode::CodeFlags;
use crate::types::function::{Function, FunctionData};
use crate::types::method::{BoundMethod, BoundMethodData};
use crate::vm::frame::{Exit, Fp};
use crate::vm::general::calls::keyword_names;
use crate::vm::{Program, entry};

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
    if let Some(form) = builtins::call(ip, &callable, lead == lead::EMPTY) {
        return Some(form);
    }
    let takes = |function: &Function, count| program_of(function).is_some_and(|it| it.arity as usize == count);
    let has_keywords = keyword_names(ip).is_some();
    if let Some(function) = callable.exact::<Function>() {
        return Some(match program_of(function)? {
            _ if takes(function, count) && !has_keywords => {
                select!(call_function[], (count) in [0 1 2 3 4 5 6 7], (lead) in [0 1])
            }
            program if !has_keywords && program.arity != u32::MAX => select!(call_with_defaults[], (lead) in [0 1]),
            program if program.has_fixed_parameters() => select!(call_binding[], (lead) in [0 1]),
            program if !has_keywords && can_pack(program, count) => select!(call_packing[], (lead) in [0 1]),
            _ => return None,
        });
    }
    if let Some(method) = callable.exact::<BoundMethod>() {
        method.function.exact::<Function>().filter(|function| takes(function, count + 1) && !has_keywords)?;
        return Some(select!(call_bound_method[], (lead) in [0 1]));
    }
    constructors::form(callable.downcast::<Type>()?, lead, (!has_keywords).then_some(count))
}

/// A form of the empty `BuildDict` in `f(*args, **kwargs)`.
pub fn pass_keywords(cx: Cx) -> Option<Handler> {
    let merge = cx.ip.next();
    let is_merged = merge.kind == Kind::MergeKeywords && merge.operand(1) == cx.ip.dst && !merge.owns(0);
    (cx.ip.count() == 0 && is_merged).then_some(share_keywords)
}

/// Whether so many arguments fill a function's plain parameters, and leave nothing to look up.
#[inline(always)]
fn can_pack(program: &Program, count: usize) -> bool {
    let positional = program.positional as usize;
    program.flags.contains(CodeFlags::OPTIMIZED)
        && program.parameters().len() == positional
        && (count == positional || count > positional && program.flags.contains(CodeFlags::VARARGS))
}

/// A call for which `can_pack` holds. Its arguments move, and are not copied.
fn pack<const LEAD: u8>(cx: Cx) -> PyResult<Ip> {
    let (vm, function, first) = (cx.vm, cx.expect::<FunctionData>(0)?, 1 + LEAD as usize);
    let program = Program::of_function(vm, function)?;
    let (positional, has) = (program.positional as usize, |flag| program.flags.contains(flag));
    let others = has(CodeFlags::VARKEYWORDS).then(|| Dict::new(vm)).transpose()?;
    let frame = program.new_frame(vm, function)?;
    let put = parameters_of(program, frame);
    drop(cx.take(0));
    (0..positional).for_each(|index| put(index, cx.take(first + index).into_word()));
    if let Some(others) = others {
        put(positional + usize::from(has(CodeFlags::VARARGS)), others.into_value().into_word());
    }
    if has(CodeFlags::VARARGS) {
        let first = first + positional;
        let rest = Tuple::from_fn(vm, cx.ip.count() - first, |index| Ok(cx.take(first + index)));
        put(positional, rest.inspect_err(|_| frame.retire(vm))?.into_value().into_word());
    }
    Ok(entry::begin(vm, frame, Exit::Store))
}

#[inline(always)]
pub fn program_of<'a>(function: &Function) -> Option<&'a Program> {
    function.program.get()
}

#[inline(always)]
pub fn has_lead<const LEAD: u8>(cpu: Cpu, arguments: usize) -> bool {
    LEAD == lead::NOTHING && arguments == 0 || (cpu.word(1) == Word::EMPTY) == (LEAD == lead::EMPTY)
}

/// A spare frame for a call that fills `arity` parameters, if nothing else about the call needs attention.
#[inline(always)]
pub fn frame_for<'a>(cpu: Cpu, function: &Function, arity: usize) -> Option<(&'a Program, Fp)> {
    let program = program_of(function).filter(|program| program.arity as usize == arity)?;
    Some((program, spare_frame(cpu, program)?))
}

#[inline(always)]
pub fn spare_frame(cpu: Cpu, program: &Program) -> Option<Fp> {
    program.spare_frame().filter(|_| entry::may_call(cpu.fp))
}

/// How a call's own arguments fill the parameters of a function that has no `*args` or `**kwargs`.
#[derive(Clone, Copy)]
pub struct Binding {
    /// For each argument, in one byte, the number of its parameter.
    parameters: u64,
    /// One bit for each parameter that takes its default.
    unfilled: u64,
}

impl Binding {
    /// There is none if the call would raise, or if finding out takes more than comparing addresses.
    #[inline(always)]
    pub fn of(cpu: Cpu, function: &Function, program: &Program, skipped: usize, count: usize) -> Option<Binding> {
        let keywords = keyword_names(cpu.ip).map_or(&[][..], Tuple::items);
        let (given, positional) = (count.checked_sub(keywords.len())?, program.positional as usize);
        let total = program.parameters().len();
        (program.has_fixed_parameters() && skipped + given <= positional).then_some(())?;
        let mut parameters =
            (0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * skipped as u64) & !(u64::MAX << (8 * given));
        let mut unfilled = !(u64::MAX << total) & u64::MAX << (skipped + given);
        for (argument, keyword) in (given..).zip(keywords) {
            let parameter = program.parameters().iter().position(|name| name.is(keyword))?;
            (unfilled >> parameter & 1 != 0 && parameter >= program.positional_only as usize).then_some(())?;
            unfilled ^= 1 << parameter;
            parameters |= (parameter as u64) << (8 * argument);
        }
        let binding = Binding { parameters, unfilled };
        binding.for_each_default(function, program, |_, _| {}).map(|()| binding)
    }

    #[inline(always)]
    fn for_each_default(
        self,
        function: &Function,
        program: &Program,
        mut visit: impl FnMut(usize, Word),
    ) -> Option<()> {
        let (mut unfilled, positional) = (self.unfilled, program.positional as usize);
        while unfilled != 0 {
            let parameter = unfilled.trailing_zeros() as usize;
            unfilled &= unfilled - 1;
            // SAFETY (both): nothing here runs Python code.
            let default = if parameter < positional {
                let defaults = unsafe { function.defaults.peek() }.as_ref()?.items();
                defaults.get((defaults.len() + parameter).wrapping_sub(positional))?.word()
            } else {
                let name = program.parameters().get(parameter)?.word();
                let defaults = unsafe { function.keyword_defaults.peek() }.as_ref()?;
                (0..).map_while(|number| defaults.raw_entry(number)).find(|entry| entry.key == name)?.value
            };
            visit(parameter, default);
        }
        Some(())
    }

    /// Hands `put` each parameter's number and value.
    #[inline(always)]
    pub fn apply<const LEAD: u8>(
        self,
        cpu: Cpu,
        function: &Function,
        program: &Program,
        count: usize,
        put: impl Fn(usize, Word),
    ) {
        for index in 0..count {
            put((self.parameters >> (8 * index) & 0xFF) as usize, cpu.take(1 + LEAD as usize + index));
        }
        self.for_each_default(function, program, |parameter, word| put(parameter, retained(word)));
    }
}

#[inline(always)]
pub fn parameters_of(program: &Program, frame: Fp) -> impl Fn(usize, Word) {
    let first = program.first_local();
    move |parameter, word| _ = frame.replace(first + parameter, word)
}

#[inline(always)]
pub fn argument_count<const LEAD: u8>(cpu: Cpu) -> usize {
    usize::from(cpu.ip.mode() & mode::COUNT) - 1 - LEAD as usize
}

/// Moves the call's own arguments to the parameters from `first` on.
#[inline(always)]
pub fn pass<const LEAD: u8>(cpu: Cpu, frame: Fp, first: usize, count: usize) {
    for index in 0..count {
        frame.replace(first + index, cpu.take(1 + LEAD as usize + index));
    }
}

#[inline(always)]
pub fn enter(cpu: Cpu, program: &Program, frame: Fp, exit: Exit) -> Cpu {
    cpu.fp.ip.set(cpu.ip);
    frame.enter(cpu.vm(), cpu.fp, exit);
    Cpu::new(program.start.get(), frame)
}

handler! {
    fn call_function[const N: usize, const LEAD: u8](cpu) {
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, N)));
        let (program, frame) = guard!(cpu, frame_for(cpu, function, N));
        program.use_frame(frame, cpu.take(0));
        pass::<LEAD>(cpu, frame, program.first_local(), N);
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    fn share_keywords(cpu) {
        let merge = cpu.ip.next();
        guard!(cpu, if general::calls::needs_no_copy(cpu.fp, merge));
        cpu.store_and_goto(cpu.ip.dst, retained(cpu.fp.get(merge.operand(0))), merge.next())
    }

    fn call_with_defaults[const LEAD: u8](cpu) {
        let count = argument_count::<LEAD>(cpu);
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, count)));
        let program = guard!(cpu, program_of(function));
        // SAFETY: nothing here runs Python code.
        let defaults = unsafe { function.defaults.peek() }.as_ref().map_or(&[][..], |defaults| defaults.items());
        let defaults = guard!(cpu, (program.arity as usize).checked_sub(count).and_then(|missing| defaults.get(defaults.len().checked_sub(missing)?..)));
        let frame = guard!(cpu, spare_frame(cpu, program));
        program.use_frame(frame, cpu.take(0));
        pass::<LEAD>(cpu, frame, program.first_local(), count);
        for (slot, default) in (program.first_local() + count..).zip(defaults) {
            frame.replace(slot, retained(default.word()));
        }
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    fn call_binding[const LEAD: u8](cpu) {
        let count = argument_count::<LEAD>(cpu);
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, count)));
        let program = guard!(cpu, program_of(function));
        let binding = guard!(cpu, Binding::of(cpu, function, program, 0, count));
        let frame = guard!(cpu, spare_frame(cpu, program));
        program.use_frame(frame, cpu.take(0));
        binding.apply::<LEAD>(cpu, function, program, count, parameters_of(program, frame));
        enter(cpu, program, frame, Exit::Store).dispatch()
    }

    fn call_packing[const LEAD: u8](cpu) {
        let count = argument_count::<LEAD>(cpu);
        let function = guard!(cpu, exact::<FunctionData>(cpu.word(0)).filter(|_| has_lead::<LEAD>(cpu, count)));
        guard!(cpu, program_of(function).filter(|program| can_pack(program, count) && entry::may_call(cpu.fp)));
        cpu.call(pack::<LEAD>)
    }

    fn call_bound_method[const LEAD: u8](cpu) {
        let count = argument_count::<LEAD>(cpu);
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
}
