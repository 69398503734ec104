//! The attributes of frame objects.

use super::code::Code;
use crate::object::prelude::*;
use crate::vm::FrameObject;

native_type! {
    pub static FRAME: FrameObject = "frame" { members: [FrameObject::METHODS], slots: { repr: FrameObject::repr }, }
}

fn flag(vm: &Vm, value: Option<&Value>) -> PyResult<bool> {
    let value = value.ok_or_else(|| error!(vm, TypeError, "can't delete numeric/char attribute"))?;
    value.as_bool().ok_or_else(|| error!(vm, TypeError, "attribute value type must be bool"))
}

impl FrameObject {
    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let (code, id, line) = (self.code(), self.as_value().id(), self.line().unwrap_or(-1));
        Ok(format!(
            "<frame at {id:#x}, file {}, line {line}, code {}>",
            vm.repr(&code.filename.get().into())?,
            *code.name
        ))
    }
}

methods! { impl FrameObject as METHODS:
    /// Release the variables of a frame that is not running.
    #[name = "clear"]
    #[signature = "($self, /)"]
    fn clear_frame(&self, vm: &Vm) -> PyResult<()> {
        self.clear_variables(vm)
    }

    #[getter]
    fn f_back(&self, vm: &Vm) -> PyResult<Option<Ref<FrameObject>>> {
        self.back(vm)
    }

    #[getter]
    fn f_code(&self, _vm: &Vm) -> &Code {
        self.code()
    }

    #[getter]
    fn f_globals(&self, _vm: &Vm) -> &Dict {
        &self.function().globals
    }

    #[getter]
    fn f_builtins(&self, _vm: &Vm) -> &Value {
        &self.function().builtins
    }

    #[getter]
    fn f_locals(&self, vm: &Vm) -> PyResult {
        self.visible_locals(vm)
    }

    #[getter]
    fn f_lasti(&self, _vm: &Vm) -> i32 {
        self.last_instruction()
    }

    #[getter]
    fn f_lineno(&self, _vm: &Vm) -> Option<i32> {
        self.line()
    }

    #[setter = "f_lineno"]
    fn set_line(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        let value = value.ok_or_else(|| error!(vm, AttributeError, "cannot delete attribute"))?;
        if !value.is_exactly(&INT) {
            return raise!(vm, ValueError, "lineno must be an integer");
        }
        let line = value.as_i64().and_then(|line| line.try_into().ok());
        self.jump_to_line(vm, line.ok_or_else(|| error!(vm, ValueError, "lineno out of range"))?)
    }

    #[getter]
    fn f_trace(&self, _vm: &Vm) -> Option<Value> {
        self.tracer.get()
    }

    #[setter = "f_trace"]
    fn set_tracer(&self, _vm: &Vm, value: Option<Value>) {
        self.tracer.set(value.filter(|value| !value.is_none()));
    }

    #[getter]
    fn f_trace_lines(&self, _vm: &Vm) -> bool {
        self.traces_lines.get()
    }

    #[setter = "f_trace_lines"]
    fn set_traces_lines(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        flag(vm, value).map(|flag| self.traces_lines.set(flag))
    }

    #[getter]
    fn f_trace_opcodes(&self, _vm: &Vm) -> bool {
        self.traces_opcodes.get()
    }

    #[setter = "f_trace_opcodes"]
    fn set_traces_opcodes(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        flag(vm, value).map(|flag| self.traces_opcodes.set(flag))
    }
}
