//! `types.SimpleNamespace`.

use crate::object::prelude::*;

payload! {
    /// All that it holds is its `__dict__`.
    pub struct Namespace(NamespaceData) of NAMESPACE {}
}

native_type! {
    /// An object that is nothing but its attributes.
    pub static NAMESPACE: Namespace = "types.SimpleNamespace" {
        flags: BASE | DICT,
        members: [Namespace::METHODS],
        slots: { repr: Namespace::repr, compare: Namespace::compare },
    }
}

impl Namespace {
    pub fn new(vm: &Vm, attributes: &[(&str, Value)]) -> PyResult<Ref<Namespace>> {
        let namespace = Namespace::__new__(&NAMESPACE, vm, Args::NONE)?;
        let dict = namespace.__dict__(vm)?;
        attributes.iter().try_for_each(|(name, value)| dict.set_str(vm, Str::intern_static(name), value.clone()))?;
        Ok(namespace)
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let name = if self.is_exact() { "namespace".into() } else { self.class().name().to_string() };
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Ok(format!("{name}(...)")) };
        let mut parts = Vec::new();
        for (key, value) in self.__dict__(vm)?.copy(vm)?.entries() {
            if let Some(key) = key.downcast::<Str>().filter(|key| !key.is_empty()) {
                parts.push(format!("{key}={}", vm.repr(&value)?));
            }
        }
        Ok(format!("{name}({})", parts.join(", ")))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        match (other.downcast::<Namespace>(), op) {
            (Some(other), CompareOp::Eq | CompareOp::Ne) => {
                vm.compare(&self.__dict__(vm)?.as_value(), &other.__dict__(vm)?.as_value(), op)
            }
            _ => Ok(Value::NOT_IMPLEMENTED),
        }
    }
}

methods! { impl Namespace as METHODS:
    /// Create an empty namespace.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Namespace>> {
        Namespace::alloc_as(vm, cls, NamespaceData {})
    }

    /// Set an attribute for each keyword.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        if !args.positional().is_empty() {
            return raise!(vm, TypeError, "no positional arguments expected");
        }
        self.__dict__(vm)?.update_with(vm, "", args)
    }

    /// Say how to pickle the namespace.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), Tuple::empty(), self.__dict__(vm)).into_py(vm)
    }

    #[getter]
    fn __dict__(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        self.header().dict(vm)?.map_or_else(|| Dict::new(vm), Ok)
    }
}

/// A `__dict__` that can be replaced, for the members of any built-in type whose instances have one.
pub const OWN_DICT: &[NativeDef] = &[
    NativeDef::new("__dict__", |this, vm, _, _, _| this.header().map(|header| header.dict(vm)).into_py(vm)).getter(),
    NativeDef::new("", |this, vm, values, _, _| {
        let Some(value) = values.first() else { return raise!(vm, TypeError, "cannot delete __dict__") };
        let Some((dict, field)) = value.downcast::<Dict>().zip(this.header().and_then(|header| header.dict_field()))
        else {
            return raise!(vm, TypeError, "__dict__ must be set to a dictionary, not a '{}'", value.type_name());
        };
        field.set(Some(dict.to_ref()));
        Ok(Value::NONE)
    })
    .setter("__dict__"),
];
