//! Cells: the variables that closures share.

use crate::object::prelude::*;

payload! { pub struct VariableCell(VariableCellData) of CELL { pub content: Field<Option<Value>> } }

native_type! {
    /// A variable that nested functions share.
    pub static CELL: VariableCell = "cell" {
        members: [VariableCell::METHODS],
        slots: { repr: VariableCell::repr, compare: VariableCell::compare },
    }
}

impl VariableCell {
    #[inline]
    pub fn new(vm: &Vm, content: Option<Value>) -> PyResult<Ref<VariableCell>> {
        VariableCell::alloc(vm, VariableCellData { content: content.into() })
    }

    fn repr(&self, _: &Vm) -> String {
        let content = self.content.get().map(|value| format!("{} object at {:#x}", value.type_name(), value.id()));
        format!("<cell at {:#x}: {}>", self.as_value().id(), content.as_deref().unwrap_or("empty"))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.downcast::<VariableCell>() else { return Ok(Value::NOT_IMPLEMENTED) };
        match (self.content.get(), other.content.get()) {
            (Some(mine), Some(theirs)) => vm.compare(&mine, &theirs, op),
            (mine, theirs) => Ok(op.holds(mine.is_some().cmp(&theirs.is_some())).into()),
        }
    }
}

methods! { impl VariableCell as METHODS:
    /// Create a cell, which is empty unless a value is given.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<VariableCell>> {
        VariableCell::new(vm, args.between(vm, "cell", 0, 1)?.first().cloned())
    }

    #[getter]
    fn cell_contents(&self, vm: &Vm) -> PyResult {
        self.content.get().ok_or_else(|| error!(vm, ValueError, "Cell is empty"))
    }

    #[setter = "cell_contents"]
    fn set_contents(&self, _vm: &Vm, value: Option<Value>) {
        self.content.set(value);
    }
}
