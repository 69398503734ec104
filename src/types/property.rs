//! `property`.

use super::method::is_abstract;
use crate::object::prelude::*;

payload! {
    #[derive(Default)]
    pub struct Property(PropertyData) of PROPERTY {
        pub getter: Field<Option<Value>>,
        pub setter: Field<Option<Value>>,
        deleter: Field<Option<Value>>,
        doc: Field<Option<Value>>,
        name: Field<Option<Value>>,
        has_getters_doc: Cell<bool>,
    }
}

native_type! {
    /// An attribute that calls functions to get, set and delete it.
    pub static PROPERTY: Property = "property" {
        flags: BASE,
        members: [Property::METHODS],
        slots: { descr_get: Property::get, descr_set: Property::set },
    }
}

impl Property {
    fn accessor(&self, vm: &Vm, field: &Field<Option<Value>>, role: &str, object: &Value) -> PyResult {
        if let Some(function) = field.get() {
            return Ok(function);
        }
        let name = self.name.get().map_or(Ok(String::new()), |name| vm.repr(&name).map(|name| format!("{name} ")))?;
        raise!(
            vm,
            AttributeError,
            "property {name}of {} object has no {role}",
            vm.repr(&object.class().qualname().into())?
        )
    }

    fn get(&self, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
        let Some(object) = object else { return Ok(self.to_value()) };
        vm.call1(&self.accessor(vm, &self.getter, "getter", object)?, object)
    }

    fn set(&self, vm: &Vm, object: &Value, value: Option<&Value>) -> PyResult<()> {
        match value {
            Some(value) => vm.call2(&self.accessor(vm, &self.setter, "setter", object)?, object, value),
            None => vm.call1(&self.accessor(vm, &self.deleter, "deleter", object)?, object),
        }
        .map(drop)
    }

    /// A property of the same class, with one of its three functions replaced.
    fn with(&self, vm: &Vm, index: usize, function: &Value) -> PyResult {
        let mut args = [&self.getter, &self.setter, &self.deleter, &self.doc].map(|field| Value::from(field.get()));
        if !function.is_none() {
            args[index] = function.clone();
        }
        if self.has_getters_doc.get() && !args[0].is_none() {
            args[3] = Value::NONE;
        }
        let copy = vm.call(&self.class().to_value(), &args)?;
        copy.downcast::<Property>().inspect(|copy| copy.name.set(self.name.get()));
        Ok(copy)
    }
}

methods! { impl Property as METHODS:
    /// Create a property with no functions.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Property>> {
        Property::alloc_as(vm, cls, PropertyData::default())
    }

    /// Set the functions. The docstring is the getter's unless one is given.
    #[signature = "($self, /, fget=None, fset=None, fdel=None, doc=None)"]
    fn __init__(&self, vm: &Vm, getter: Option<Value>, setter: Option<Value>, deleter: Option<Value>, doc: Option<Value>) -> PyResult<()> {
        let inherited = getter.as_ref().filter(|_| doc.is_none()).map_or(Ok(None), |it| vm.get_optional_attribute(it, name!("__doc__")))?;
        let inherited = inherited.filter(|doc| !doc.is_none());
        self.has_getters_doc.set(inherited.is_some());
        self.getter.set(getter);
        self.setter.set(setter);
        self.deleter.set(deleter);
        self.name.set(None);
        if self.is_exact() {
            self.doc.set(doc.or(inherited));
            return Ok(());
        }
        // The `__doc__` of a subclass would hide the field. One with `__slots__` may have nowhere to keep a docstring.
        let stored = vm.set_attribute(&self.as_value(), name!("__doc__"), &doc.or(inherited).into());
        if self.has_getters_doc.get() { stored } else { vm.catch(stored, &exc::AttributeError).map(drop) }
    }

    /// Return a copy with another getter.
    #[name = "getter"]
    #[signature = "($self, function, /)"]
    fn with_getter(&self, vm: &Vm, function: &Value) -> PyResult {
        self.with(vm, 0, function)
    }

    /// Return a copy with another setter.
    #[name = "setter"]
    #[signature = "($self, function, /)"]
    fn with_setter(&self, vm: &Vm, function: &Value) -> PyResult {
        self.with(vm, 1, function)
    }

    /// Return a copy with another deleter.
    #[name = "deleter"]
    #[signature = "($self, function, /)"]
    fn with_deleter(&self, vm: &Vm, function: &Value) -> PyResult {
        self.with(vm, 2, function)
    }

    /// Learn the name that error messages are to use.
    #[signature = "($self, /, *args)"]
    fn __set_name__(&self, vm: &Vm, args: &[Value]) -> PyResult<()> {
        let [_, name] = args else {
            return raise!(vm, TypeError, "__set_name__() takes 2 positional arguments but {} were given", args.len());
        };
        self.name.set(Some(name.clone()));
        Ok(())
    }

    #[getter]
    fn fget(&self, _vm: &Vm) -> Option<Value> {
        self.getter.get()
    }

    #[getter]
    fn fset(&self, _vm: &Vm) -> Option<Value> {
        self.setter.get()
    }

    #[getter]
    fn fdel(&self, _vm: &Vm) -> Option<Value> {
        self.deleter.get()
    }

    #[getter]
    fn __doc__(&self, _vm: &Vm) -> Option<Value> {
        self.doc.get()
    }

    #[setter = "__doc__"]
    fn set_doc(&self, _vm: &Vm, value: Option<Value>) {
        self.doc.set(value);
    }

    #[getter]
    fn __isabstractmethod__(&self, vm: &Vm) -> PyResult<bool> {
        [&self.getter, &self.setter, &self.deleter].into_iter().try_fold(false, |any, it| Ok(any || is_abstract(vm, it.get())?))
    }
}
