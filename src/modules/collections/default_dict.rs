//! `defaultdict`.

use crate::object::prelude::*;
use crate::types::dict::DictData;

payload! { pub struct DefaultDict(DefaultDictData): DictData of DEFAULT_DICT { base: DictData, factory: Field<Value> } }

native_type! {
    /// A dict that makes the value of a missing key by calling a function.
    pub static DEFAULT_DICT: DefaultDict = "collections.defaultdict" {
        base: DICT,
        flags: BASE,
        members: [DefaultDict::METHODS, &[DefaultDict::METHODS[0].name("__copy__")]],
        slots: { repr: DefaultDict::repr, or: union },
    }
}

fn union(vm: &Vm, a: &Value, b: &Value) -> PyResult {
    let Some(model) =
        a.downcast::<DefaultDict>().or(b.downcast::<DefaultDict>()).filter(|_| a.is_a(&DICT) && b.is_a(&DICT))
    else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    let result = model.like(vm, a)?;
    result.downcast::<Dict>().map_or(Ok(()), |dict| dict.update(vm, b)).map(|()| result)
}

impl DefaultDict {
    fn like(&self, vm: &Vm, entries: &Value) -> PyResult {
        vm.call2(&self.class().to_value(), &self.factory.get(), entries)
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let (entries, factory) = (self.base().repr(vm)?, self.factory.get());
        let shown = vm.enter_repr(&factory).map_or_else(|| Str::new(vm, "..."), |_guard| vm.repr(&factory))?;
        Ok(format!("{}({shown}, {entries})", self.class().name()))
    }
}

methods! { impl DefaultDict as METHODS:
    /// Return a dict of this class with the same factory and entries.
    #[signature = "($self, /)"]
    fn copy(&self, vm: &Vm) -> PyResult {
        self.like(vm, &self.as_value())
    }

    /// Create an empty dict without a factory.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<DefaultDict>> {
        DefaultDict::alloc_as(vm, cls, DefaultDictData { base: DictData::default(), factory: Field::default() })
    }

    /// Set the factory, then take the arguments of dict.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        let none = Value::NONE;
        let (factory, args) = args.split_first().unwrap_or((&none, args));
        if !factory.is_none() && !vm.is_callable(factory) {
            return raise!(vm, TypeError, "first argument must be callable or None");
        }
        self.factory.set(factory.clone());
        self.base().update_with(vm, "dict", args)
    }

    /// Give the key a value from the factory, and return it.
    #[signature = "($self, key, /)"]
    fn __missing__(&self, vm: &Vm, key: &Value) -> PyResult {
        let value = vm.call(self.factory.get().non_none().ok_or_else(|| vm.key_error(key))?, &[])?;
        vm.set_item(&self.as_value(), key, &value).map(|()| value)
    }

    /// Say how to pickle the dict.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let items = vm.iter(&vm.call_method(&self.as_value(), name!("items"), &[])?)?;
        (self.class(), Tuple::from_vec(vm, self.factory.get().non_none().cloned().into_iter().collect()), (), (), items).into_py(vm)
    }

    #[getter]
    fn default_factory(&self, _vm: &Vm) -> Value {
        self.factory.get()
    }

    #[setter = "default_factory"]
    fn set_factory(&self, _vm: &Vm, factory: Option<Value>) {
        self.factory.set(factory.into());
    }
}
