//! `weakref.ref`.

use crate::object::prelude::*;
use crate::object::weak::WeakRef;

native_type! {
    /// A reference that does not keep its referent alive.
    pub static WEAK_REF: WeakRef = "weakref.ReferenceType" {
        flags: BASE,
        members: [WeakRef::METHODS],
        slots: { call: WeakRef::call, repr: WeakRef::repr, hash: WeakRef::referent_hash, compare: WeakRef::compare },
    }
}

impl WeakRef {
    fn call(&self, vm: &Vm, args: Args) -> PyResult<Option<Value>> {
        args.between(vm, "weakref", 0, 0)?;
        Ok(self.upgrade())
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let id = self.as_value().id();
        let Some(target) = self.upgrade() else { return Ok(format!("<weakref at {id:#x}; dead>")) };
        let name = vm.lookup_special(&target, name!("__name__"))?.and_then(|name| name.into_ref::<Str>().ok());
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        Ok(format!("<weakref at {id:#x}; to '{}' at {:#x}{name}>", target.type_name(), target.id()))
    }

    fn referent_hash(&self, vm: &Vm) -> PyResult<i64> {
        if self.hash.get().is_none() {
            let target = self.upgrade().ok_or_else(|| error!(vm, TypeError, "weak object has gone away"))?;
            self.hash.set(Some(vm.hash(&target)?));
        }
        Ok(self.hash.get().unwrap_or_default())
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let other = other.downcast::<WeakRef>().filter(|other| other.class().is_subtype(&WEAK_REF));
        match self.upgrade().zip(other.and_then(WeakRef::upgrade)) {
            Some((mine, theirs)) if matches!(op, CompareOp::Eq | CompareOp::Ne) => vm.compare(&mine, &theirs, op),
            _ => Ok(Value::from_equality(other.map(|other| self.is(other)), op)),
        }
    }
}

methods! { impl WeakRef as METHODS:
    /// Create a weak reference, with a function to call when the object dies.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<WeakRef>> {
        let args = Args::new(args.positional()).between(vm, "__new__", 1, 2)?;
        WeakRef::new(vm, cls, &args[0], args.get(1).and_then(Value::non_none).cloned())
    }

    /// Check the arguments.
    #[signature = "($self, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        Args::new(args.no_keywords(vm, "ref")?).between(vm, "__init__", 1, 2).map(drop)
    }

    /// Return a generic alias, for annotations.
    #[classmethod]
    #[signature = "($type, item, /)"]
    fn __class_getitem__(cls: &Value, vm: &Vm, item: &Value) -> PyResult {
        vm.generic_alias(cls, item)
    }

    #[getter]
    fn __callback__(&self, _vm: &Vm) -> Option<Value> {
        self.callback.get()
    }
}
