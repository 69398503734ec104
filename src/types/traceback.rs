//! Traceback entries.

use crate::object::prelude::*;
use crate::vm::FrameObject;

payload! {
    pub struct Traceback(TracebackData) of TRACEBACK {
        /// The entry for the frame that this one called.
        pub next: Field<Option<Ref<Traceback>>>,
        pub frame: Ref<FrameObject>,
        place: Plain<Place>,
    }
}

#[derive(Clone, Copy)]
enum Place {
    /// The address of an instruction. Few tracebacks are read, so its offset is found only then.
    Instruction(usize),
    /// What the constructor was given: an offset in bytes, and perhaps a line.
    Given(i32, Option<i32>),
}

native_type! {
    /// One frame on the way from where an exception was caught to where it was raised.
    pub static TRACEBACK: Traceback = "traceback" { members: [Traceback::METHODS], }
}

impl Traceback {
    /// An entry for where a frame is now.
    #[inline]
    pub fn new(vm: &Vm, next: Option<Ref<Traceback>>, frame: Ref<FrameObject>) -> PyResult<Ref<Traceback>> {
        let place = Plain(Place::Instruction(frame.instruction_address()));
        Traceback::alloc(vm, TracebackData { next: next.into(), frame, place })
    }

    /// The offset of the instruction, in bytes.
    pub fn lasti(&self) -> i32 {
        match *self.place {
            Place::Instruction(address) => self.frame.offset_of(address),
            Place::Given(offset, _) => offset,
        }
    }

    /// The entries from `first` on, if that is one.
    pub fn chain(first: &Value) -> impl Iterator<Item = Ref<Traceback>> + use<> {
        core::iter::successors(first.downcast::<Traceback>().map(Traceback::to_ref), |entry| entry.next.get())
    }

    pub fn line(&self) -> Option<i32> {
        if let Place::Given(_, line @ Some(_)) = *self.place { line } else { self.frame.line_at(self.lasti()) }
    }
}

methods! { impl Traceback as METHODS:
    /// Create an entry in front of another.
    #[signature = "($type, /, tb_next, tb_frame, tb_lasti, tb_lineno)"]
    fn __new__(_cls: &Type, vm: &Vm, next: &Value, frame: &FrameObject, lasti: i32, line: i32) -> PyResult<Ref<Traceback>> {
        if !next.is_none() && next.downcast::<Traceback>().is_none() {
            return raise!(vm, TypeError, "expected traceback object or None, got '{}'", next.type_name());
        }
        let (next, place) = (next.downcast::<Traceback>().map(Traceback::to_ref), Place::Given(lasti, (line != -1).then_some(line)));
        Traceback::alloc(vm, TracebackData { next: next.into(), frame: frame.to_ref(), place: Plain(place) })
    }

    /// List the attributes.
    #[signature = "($self, /)"]
    fn __dir__(&self, _vm: &Vm) -> Vec<Value> {
        [name!("tb_frame"), name!("tb_next"), name!("tb_lasti"), name!("tb_lineno")].map(Value::from).into()
    }

    #[getter]
    fn tb_frame(&self, _vm: &Vm) -> &FrameObject {
        &self.frame
    }

    #[getter]
    fn tb_lasti(&self, _vm: &Vm) -> i32 {
        self.lasti()
    }

    #[getter]
    fn tb_lineno(&self, _vm: &Vm) -> Option<i32> {
        self.line()
    }

    #[getter]
    fn tb_next(&self, _vm: &Vm) -> Option<Ref<Traceback>> {
        self.next.get()
    }

    #[setter = "tb_next"]
    fn set_next(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        let value = value.ok_or_else(|| error!(vm, TypeError, "can't delete tb_next attribute"))?;
        let next = value.downcast::<Traceback>().map(Traceback::to_ref);
        if next.is_none() && !value.is_none() {
            return raise!(vm, TypeError, "expected traceback object, got '{}'", value.type_name());
        }
        if core::iter::successors(next.clone(), |entry| entry.next.get()).any(|entry| entry.is(self)) {
            return raise!(vm, ValueError, "traceback loop detected");
        }
        self.next.set(next);
        Ok(())
    }
}
