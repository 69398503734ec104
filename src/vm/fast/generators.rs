//! Switching to and from generators and coroutines.

use super::prelude::*;
use crate::types::generator::{COROUTINE, GENERATOR};
use crate::vm::frame::Exit;
use crate::vm::generator::GeneratorData;
use crate::vm::{Generator, GeneratorState, entry};

#[inline(always)]
fn of_class<'a>(word: Word, class: &'static Type) -> Option<&'a Generator> {
    // SAFETY: callers name types that have this payload.
    unsafe { instance_of::<GeneratorData>(word, class) }
}

/// The receiver of a `Send` or a delegating yield, if it can be resumed with this word at once.
#[inline(always)]
fn ready_delegate<'a>(cpu: Cpu, sent: Word) -> Option<&'a Generator> {
    let delegate = of_class(cpu.word(1), &COROUTINE).or_else(|| of_class(cpu.word(1), &GENERATOR))?;
    (delegate.accepts(sent == Word::NONE) && entry::may_call(cpu.fp)).then_some(delegate)
}

pub fn send(cx: Cx) -> Option<Handler> {
    general::coroutines::as_delegate(&cx.input(1)).and(Some(send_to_generator as Handler))
}

pub fn get_awaitable(cx: Cx) -> Option<Handler> {
    of_class(cx.input(0).word(), &COROUTINE).and(Some(await_new_coroutine as Handler))
}

/// Enters a generator, at the instruction where it stopped.
#[inline(always)]
fn enter(cpu: Cpu, generator: &Generator, exit: Exit) -> Cpu {
    cpu.fp.ip.set(cpu.ip);
    let frame = generator.enter(cpu.vm(), cpu.fp, exit);
    Cpu::new(frame.ip.get(), frame)
}

/// Goes on in a generator that `accepts` the word.
#[inline(always)]
pub fn resume(cpu: Cpu, generator: &Generator, exit: Exit, sent: Word) -> Outcome {
    let callee = enter(cpu, generator, exit);
    if callee.ip.has(mode::RELAYS) { callee.jump_with(relay_down, [sent]) } else { callee.store_returned(sent) }
}

/// Leaves a generator at a yield. Gives where its caller is, and how that wants the value.
#[inline(always)]
fn leave(cpu: Cpu, generator: &Generator) -> (Cpu, Exit) {
    cpu.fp.ip.set(cpu.ip);
    let (exit, caller) = (cpu.fp.exit.get(), generator.suspend(cpu.vm(), cpu.fp));
    (Cpu::new(caller.ip.get(), caller), exit)
}

#[inline(always)]
fn suspend(cpu: Cpu, generator: &Generator) -> Outcome {
    let value = cpu.take(0);
    match leave(cpu, generator) {
        (_, Exit::Native) => Outcome(value.0),
        (caller, Exit::Send) if caller.ip.has(mode::RELAYS) => caller.jump_with(relay_up, [value]),
        (caller, _) => caller.store(value),
    }
}

handler! {
    fn send_to_generator(cpu) {
        resume(cpu, guard!(cpu, ready_delegate(cpu, cpu.word(0))), Exit::Send, cpu.take(0))
    }

    fn await_new_coroutine(cpu) {
        guard!(cpu, of_class(cpu.word(0), &COROUTINE).filter(|it| it.state() == GeneratorState::Created));
        cpu.store(cpu.take(0))
    }

    /// Takes the word that it is passed down a chain of `yield from` or `await`, from a yield.
    fn relay_down(cpu) {
        let (sent, mut cpu) = (cpu.passed(0), cpu);
        while cpu.ip.has(mode::RELAYS) && !cpu.vm().is_tracing() {
            let Some(delegate) = ready_delegate(cpu, sent) else { break };
            cpu = enter(cpu.at(cpu.ip.previous()), delegate, Exit::Send);
        }
        cpu.store_returned(sent)
    }

    /// Takes it up such a chain, from a `Send`.
    fn relay_up(cpu) {
        let (value, mut cpu, mut exit) = (cpu.passed(0), cpu, Exit::Send);
        while exit == Exit::Send && cpu.ip.has(mode::RELAYS) && !cpu.vm().is_tracing() {
            let Some(generator) = cpu.fp.generator() else { break };
            (cpu, exit) = leave(cpu.at(cpu.ip.next()), generator);
        }
        if exit == Exit::Native { Outcome(value.0) } else { cpu.store(value) }
    }

    pub fn yield_value(cpu) {
        match cpu.fp.generator() {
            Some(generator) if generator.has_sink() && cpu.ip.has(mode::DISCARDED) => cpu.jump(yield_to_sink),
            Some(generator) => suspend(cpu, generator),
            None => cpu.run(|cx| Err(cx.malformed())),
        }
    }

    fn yield_to_sink(cpu) {
        let generator = guard!(cpu, cpu.fp.generator());
        if cpu.vm().is_tracing() || !generator.offer(borrowed(cpu.word(0))) {
            return suspend(cpu, generator);
        }
        cpu.release_and_goto(cpu.consumed_if_owned(0), cpu.ip.next().next())
    }
}
