//! What generators, coroutines and asynchronous generators hold, and how their frames are resumed in place.

use super::frame::{Exit, Fp};
use super::op::{Ip, mode};
use super::thread::Handling;
use super::{FrameObject, dispatch, entry, tracing, unwind};
use crate::bytecode::CodeFlags;
use crate::object::Flags;
use crate::object::prelude::*;
use crate::types::code::Code;
use crate::types::generator::{ASYNC_GENERATOR, COROUTINE, GENERATOR, Lifecycle};
use core::ptr::NonNull;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GeneratorState {
    Created,
    Suspended,
    Running,
    Finished,
}

/// How a generator stopped running.
pub enum Resumption {
    Yielded(Value),
    Returned(Value),
}

/// What a generator is resumed with.
pub enum Sent {
    Value(Value),
    Exception(Ref<Exception>),
}

/// Takes an item and says so, or declines it. It runs no Python code.
pub type Sink<'a> = &'a mut dyn FnMut(Borrowed) -> bool;

#[repr(C)]
pub struct GeneratorData {
    /// It is `ROOT` once the generator has finished.
    frame: Cell<Fp>,
    state: Cell<GeneratorState>,
    handling: Handling,
    /// While Rust code waits for an item, what takes as many as it can without the generator stopping.
    sink: Cell<Option<NonNull<Sink<'static>>>>,
    pub code: Ref<Code>,
    pub name: Field<Ref<Str>>,
    pub qualname: Field<Ref<Str>>,
    pub lifecycle: Lifecycle,
}

payload!(pub type Generator(GeneratorData) of GENERATOR);

impl Trace for GeneratorData {
    fn trace(&self, visitor: &mut Visitor) {
        // What a running frame holds counts as referenced from outside.
        if self.state.get() <= GeneratorState::Suspended {
            self.frame.get().trace(visitor);
        }
        self.handling.exception.trace(visitor);
        self.lifecycle.trace(visitor);
    }

    fn unlink(&self) {
        if self.state.get() <= GeneratorState::Suspended {
            self.abandon(Vm::current());
        }
    }
}

impl Drop for GeneratorData {
    fn drop(&mut self) {
        self.unlink();
    }
}

impl GeneratorData {
    /// Ends a generator that is not running, without running any more of it.
    #[inline]
    pub fn abandon(&self, vm: &Vm) {
        if self.frame.get() != Fp::ROOT {
            self.part_with_frame(vm, |frame| frame.cut_stack(0));
        }
    }

    #[inline(always)]
    fn part_with_frame(&self, vm: &Vm, release_temporaries: impl FnOnce(Fp)) {
        self.state.set(GeneratorState::Finished);
        let frame = self.frame.replace(Fp::ROOT);
        frame.generator.set(core::ptr::null());
        release_temporaries(frame);
        frame.retire(vm);
        self.handling.exception.set(None);
    }
}

impl Generator {
    /// Makes the generator that owns a frame from now on.
    #[inline(always)]
    pub(super) fn adopt(vm: &Vm, frame: Fp) -> PyResult<Ref<Generator>> {
        let (function, program) = (frame.function(), frame.program());
        let (class, origin) = match program.flags {
            flags if flags.contains(CodeFlags::COROUTINE) => (&COROUTINE, Lifecycle::origin(vm)?),
            flags if flags.contains(CodeFlags::ASYNC_GENERATOR) => (&ASYNC_GENERATOR, None),
            _ => (&GENERATOR, None),
        };
        let generator = Generator::alloc_with(vm, class, || GeneratorData {
            frame: Cell::new(frame),
            state: Cell::new(GeneratorState::Created),
            handling: Handling::default(),
            sink: Cell::new(None),
            code: program.code().to_ref(),
            name: function.name.get().into(),
            qualname: function.qualname.get().into(),
            lifecycle: Lifecycle::new(origin),
        })?;
        frame.generator.set(&*generator);
        Ok(generator)
    }

    #[inline(always)]
    pub fn state(&self) -> GeneratorState {
        self.state.get()
    }

    /// Whether a plain resumption with this value can fail for no reason of the generator's own.
    #[inline(always)]
    pub(super) fn accepts(&self, is_none: bool) -> bool {
        self.state() == GeneratorState::Suspended || self.state() == GeneratorState::Created && is_none
    }

    /// Makes the frame of a generator that `accepts` the running one.
    #[inline(always)]
    pub(super) fn enter(&self, vm: &Vm, caller: Fp, exit: Exit) -> Fp {
        self.state.set(GeneratorState::Running);
        self.handling.outer.set(vm.handling.replace(&self.handling));
        let frame = self.frame.get();
        frame.enter(vm, caller, exit);
        frame
    }

    /// `enter`, giving `value` to the yield that the frame stopped at.
    #[inline]
    pub(super) fn enter_with(&self, vm: &Vm, exit: Exit, value: Value) -> Ip {
        let frame = self.enter(vm, vm.frame.get(), exit);
        let ip = frame.ip.get();
        if ip.has(mode::DISCARDED) && value.is_none() && !vm.is_tracing() {
            return entry::proceed(vm, ip.next().next());
        }
        frame.store(ip.dst.into(), value);
        entry::proceed(vm, ip.next())
    }

    /// Makes the caller the running frame again, and returns it.
    #[inline(always)]
    pub(super) fn suspend(&self, vm: &Vm, frame: Fp) -> Fp {
        self.state.set(GeneratorState::Suspended);
        vm.handling.set(self.handling.outer.get());
        vm.frame.set(frame.caller.replace(Fp::ROOT));
        vm.frame.get()
    }

    /// Ends a generator whose frame has returned or raised, and holds no temporaries.
    #[inline]
    pub(super) fn finish(&self, vm: &Vm) {
        vm.handling.set(self.handling.outer.get());
        self.header().insert(Flags::FINALIZED);
        self.part_with_frame(vm, |_| {});
    }

    /// Runs a generator that has not finished and is not running, until it yields or ends.
    #[inline]
    pub fn run(&self, vm: &Vm, sent: Sent) -> PyResult<Resumption> {
        assert!(self.state() <= GeneratorState::Suspended);
        entry::check_depth(vm)?;
        if crate::rt::stack::is_low() {
            return Err(vm.recursion_error(""));
        }
        let ip = match sent {
            Sent::Value(value) => self.enter_with(vm, Exit::Native, value),
            Sent::Exception(exception) => self.enter_raising(vm, exception),
        };
        let value = dispatch::run(vm, ip)?;
        Ok(if self.state() == GeneratorState::Finished {
            Resumption::Returned(value)
        } else {
            Resumption::Yielded(value)
        })
    }

    /// Offers `sink` what the generator yields, for as long as `resume` has it running.
    #[inline]
    pub fn feeding<T>(&self, mut sink: Sink, resume: impl FnOnce() -> T) -> T {
        let outer = self.sink.replace(Some(NonNull::from_mut(&mut sink).cast()));
        let result = resume();
        self.sink.set(outer);
        result
    }

    #[inline(always)]
    pub(super) fn has_sink(&self) -> bool {
        self.sink.get().is_some()
    }

    #[inline(always)]
    pub(super) fn offer(&self, item: Borrowed) -> bool {
        // SAFETY: it is set only while `feeding` has it borrowed.
        self.sink.get().is_some_and(|mut sink| unsafe { sink.as_mut() }(item))
    }

    #[inline(never)]
    fn enter_raising(&self, vm: &Vm, exception: Ref<Exception>) -> Ip {
        if let Some(handled) = self.handling.exception.get().filter(|handled| !handled.is(&exception)) {
            exception.chain_to(handled);
        }
        self.enter(vm, vm.frame.get(), Exit::Native);
        vm.restore_exception(if vm.is_tracing() { tracing::on_throw(vm, exception) } else { exception });
        unwind::raised(vm)
    }

    /// Runs `body`, which throws into or closes the delegate, as if this generator had called it.
    pub fn while_delegating<T>(&self, vm: &Vm, body: impl FnOnce() -> T) -> T {
        assert!(self.state() == GeneratorState::Suspended);
        let frame = self.enter(vm, vm.frame.get(), Exit::Native);
        let result = body();
        self.suspend(vm, frame);
        result
    }

    /// What a suspended `yield from` or `await` is waiting for.
    pub fn delegate(&self) -> Option<Value> {
        let frame = (self.state() == GeneratorState::Suspended).then(|| self.frame.get())?;
        let ip = frame.ip.get();
        frame.value(ip.operand(1).into()).filter(|_| ip.kind == super::Kind::Yield && ip.has(mode::DELEGATING))
    }

    /// Whether an exception at the place where it is suspended would meet no `try` or `with`.
    pub fn is_unguarded(&self) -> bool {
        let frame = self.frame.get();
        let catch = || frame.program().general.catch_at(frame.offset());
        // The compiler wraps the whole body in one handler, the last, which converts `StopIteration`.
        let outermost = || frame.program().general.catches.iter().map(|catch| catch.target).max();
        self.state() == GeneratorState::Suspended
            && catch().is_none_or(|catch| Some(catch.target) == outermost() && catch.depth == 0)
    }

    pub fn frame_object(&self, vm: &Vm) -> PyResult<Option<Ref<FrameObject>>> {
        (self.state() != GeneratorState::Finished).then(|| FrameObject::of(vm, self.frame.get())).transpose()
    }
}
