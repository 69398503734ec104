//! The methods and attributes of generators and coroutines.

use super::protocol::{check_throw, stop_with};
use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::code::Code;
use crate::types::function::required;
use crate::vm::{FrameObject, Generator, GeneratorState, Resumption, Sent};

payload! { pub struct CoroutineWrapper(CoroutineWrapperData) of COROUTINE_WRAPPER { coroutine: Ref<Generator> } }

native_type! {
    pub static GENERATOR: Generator = "generator" {
        flags: WEAKREF,
        members: [Generator::METHODS, Generator::NAMES, &renamed(["gi_code", "gi_frame", "gi_running", "gi_suspended", "gi_yieldfrom"])],
        slots: { iter: self_iter, next: Generator::next, repr: Generator::repr, finalize: Generator::finalize },
    }

    pub static COROUTINE: Generator = "coroutine" {
        flags: WEAKREF,
        members: [
            &documented(Generator::METHODS, [
                "Send a value into coroutine execution, and return what it yields next.",
                "Raise an exception in coroutine execution, and return what it yields next.",
                "Raise GeneratorExit inside coroutine execution, so that it ends.",
            ]),
            &documented(Generator::NAMES, ["The name of the coroutine.", "", "The qualified name of the coroutine.", ""]),
            Generator::ORIGIN,
            &renamed(["cr_code", "cr_frame", "cr_running", "cr_suspended", "cr_await"]),
        ],
        slots: { awaitable: CoroutineWrapper::new, repr: Generator::repr, finalize: Generator::finalize },
    }

    /// The iterator that a coroutine's `__await__` returns.
    pub static COROUTINE_WRAPPER: CoroutineWrapper = "coroutine_wrapper" {
        members: [CoroutineWrapper::METHODS],
        slots: { iter: self_iter, next: |this: &CoroutineWrapper, vm| this.coroutine.next(vm) },
    }
}

/// The attributes that each kind of generator has under names of its own.
pub(super) const fn renamed(names: [&'static str; 5]) -> [NativeDef; 5] {
    let state = Generator::STATE;
    [
        state[0].name(names[0]),
        state[1].name(names[1]),
        state[2].name(names[2]),
        state[3].name(names[3]),
        state[4].name(names[4]),
    ]
}

const fn documented<const N: usize>(members: &[NativeDef], docs: [&'static str; N]) -> [NativeDef; N] {
    let (mut copies, mut index) = ([members[0]; N], 0);
    while index < N {
        copies[index] = members[index];
        copies[index].doc = docs[index];
        index += 1;
    }
    copies
}

impl Generator {
    #[inline]
    pub fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        match self.resume(vm, Sent::Value(Value::NONE))? {
            Resumption::Yielded(item) => Ok(Some(item)),
            Resumption::Returned(result) if result.is_none() => Ok(None),
            Resumption::Returned(result) => Err(stop_with(vm, &result)),
        }
    }

    pub(super) fn repr(&self, _: &Vm) -> String {
        format!("<{} object {} at {:#x}>", self.class().display_name(), self.qualname.get(), self.as_value().id())
    }
}

methods! { impl Generator as METHODS:
    /// Resume it with a value, and return what it yields next.
    #[signature = "($self, value, /)"]
    fn send(&self, vm: &Vm, value: Value) -> PyResult {
        self.item_of(vm, self.resume(vm, Sent::Value(value))?)
    }

    /// Raise an exception where it is suspended, and return what it yields next.
    #[signature = "($self, /, *args)"]
    fn throw(&self, vm: &Vm, args: &[Value]) -> PyResult {
        check_throw(vm, "throw", args)?;
        self.item_of(vm, self.throw_into(vm, args, true)?)
    }

    /// Raise GeneratorExit where it is suspended.
    #[signature = "($self, /)"]
    fn py_close(&self, vm: &Vm) -> PyResult<()> {
        self.close(vm)
    }
}

methods! { impl Generator as NAMES:
    /// The name of the generator.
    #[getter]
    fn __name__(&self, _vm: &Vm) -> Ref<Str> {
        self.name.get()
    }

    #[setter = "__name__"]
    fn set_name(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        required(vm, value, "__name__").map(|name| self.name.set(name))
    }

    /// The qualified name of the generator.
    #[getter]
    fn __qualname__(&self, _vm: &Vm) -> Ref<Str> {
        self.qualname.get()
    }

    #[setter = "__qualname__"]
    fn set_qualname(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        required(vm, value, "__qualname__").map(|name| self.qualname.set(name))
    }
}

methods! { impl Generator as STATE:
    #[getter]
    fn code_object(&self, _vm: &Vm) -> &Code {
        &self.code
    }

    #[getter]
    fn visible_frame(&self, vm: &Vm) -> PyResult<Option<Ref<FrameObject>>> {
        self.frame_object(vm)
    }

    #[getter]
    fn is_running(&self, _vm: &Vm) -> bool {
        self.state() == GeneratorState::Running || self.lifecycle.is_awaited.get()
    }

    #[getter]
    fn is_suspended(&self, _vm: &Vm) -> bool {
        self.state() == GeneratorState::Suspended
    }

    #[getter]
    fn awaited(&self, _vm: &Vm) -> Option<Value> {
        self.delegate()
    }
}

methods! { impl Generator as ORIGIN:
    #[getter]
    fn cr_origin(&self, _vm: &Vm) -> Option<Value> {
        self.lifecycle.origin_or_finalizer.get()
    }
}

impl CoroutineWrapper {
    fn new(coroutine: &Generator, vm: &Vm) -> PyResult<Ref<CoroutineWrapper>> {
        CoroutineWrapper::alloc(vm, CoroutineWrapperData { coroutine: coroutine.to_ref() })
    }
}

methods! { impl CoroutineWrapper as METHODS:
    /// Resume the coroutine with a value.
    #[signature = "($self, value, /)"]
    fn send(&self, vm: &Vm, value: Value) -> PyResult {
        self.coroutine.send(vm, value)
    }

    /// Raise an exception in the coroutine.
    #[signature = "($self, /, *args)"]
    fn throw(&self, vm: &Vm, args: &[Value]) -> PyResult {
        self.coroutine.throw(vm, args)
    }

    /// Close the coroutine.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult<()> {
        self.coroutine.close(vm)
    }
}
