//! Module objects.

use super::builtin::Builtin;
use crate::object::attribute;
use crate::object::prelude::*;

payload! {
    /// All that a module holds is its `__dict__`.
    pub struct Module(ModuleData) of MODULE {}
}

native_type! {
    /// A namespace of code, usually made by importing a file.
    pub static MODULE: Module = "module" {
        flags: BASE | DICT | WEAKREF,
        members: [Module::METHODS],
        slots: { getattr: Module::get_attribute, repr: Module::repr },
    }
}

impl Module {
    pub fn new(vm: &Vm, name: &Str) -> PyResult<Ref<Module>> {
        let module = Module::__new__(&MODULE, vm, Args::NONE)?;
        module.__init__(vm, name, None)?;
        Ok(module)
    }

    /// A new instance of a native module.
    pub fn from_def(vm: &Vm, def: &'static ModuleDef) -> PyResult<Ref<Module>> {
        let module = Module::new(vm, Str::intern_static(def.name))?;
        module.add(vm, "__doc__", def.doc)?;
        module.dict().reserve(vm, def.functions.iter().map(|list| list.len()).sum::<usize>() + def.types.len())?;
        for function in def.functions.iter().copied().flatten() {
            module.add(vm, function.name, Builtin::new(vm, function, module.to_value()))?;
        }
        def.types.iter().try_for_each(|&class| module.dict().set_str(vm, &class.name(), class.into()))?;
        (def.init)(vm, &module)?;
        Ok(module)
    }

    pub fn dict(&self) -> Ref<Dict> {
        Vm::current().infallibly(|vm| self.header().dict(vm)?.map_or_else(|| Dict::new(vm), Ok))
    }

    /// Sets an attribute.
    pub fn add(&self, vm: &Vm, name: &str, value: impl IntoPy) -> PyResult<()> {
        self.add_value(vm, name, value.into_py(vm))
    }

    fn add_value(&self, vm: &Vm, name: &str, value: PyResult) -> PyResult<()> {
        self.dict().set_str(vm, &*Str::intern(vm, name.as_bytes())?, value?)
    }

    /// Sets integer attributes.
    pub fn add_constants(&self, vm: &Vm, constants: &[(&str, i64)]) -> PyResult<()> {
        constants.iter().try_for_each(|&(name, value)| self.add(vm, name, value))
    }

    /// `__name__`, if that is a string.
    pub fn name(&self) -> Option<Ref<Str>> {
        self.dict().get_str(name!("__name__"))?.into_ref::<Str>().ok()
    }

    /// Whether its code is still being run by an import.
    pub fn is_initializing(&self, vm: &Vm) -> bool {
        self.spec_attribute(vm, name!("_initializing")).is_some_and(|flag| flag.is(&Value::TRUE))
    }

    fn spec_attribute(&self, vm: &Vm, name: &Str) -> Option<Value> {
        // A spec that is itself a module, or a proxy of one, could lead back here.
        let spec =
            self.dict().get_str(name!("__spec__")).filter(|spec| attribute::has_generic_getattr(spec.class()))?;
        vm.preserving_exception(|| vm.get_optional_attribute(&spec, name).ok()?)
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        let found = attribute::generic_find(&self.as_value(), vm, name);
        if let Some(value) = vm.catch(found, &exc::AttributeError)?.flatten() {
            return Ok(value);
        }
        if let Some(fallback) = self.dict().get_str(name!("__getattr__")) {
            return vm.call1(&fallback, &name.as_value());
        }
        let Some(module) = self.name() else { return raise!(vm, AttributeError, "module has no attribute '{name}'") };
        let hint = "(most likely due to a circular import)";
        if self.is_initializing(vm) {
            return raise!(
                vm,
                AttributeError,
                "partially initialized module '{module}' has no attribute '{name}' {hint}"
            );
        }
        match self.spec_attribute(vm, name!("_uninitialized_submodules")) {
            Some(pending) if vm.contains(&pending, &name.as_value())? => {
                raise!(vm, AttributeError, "cannot access submodule '{name}' of module '{module}' {hint}")
            }
            _ => raise!(vm, AttributeError, "module '{module}' has no attribute '{name}'"),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult {
        vm.call1(&vm.import_attribute("_frozen_importlib", "_module_repr")?, &self.as_value())
    }

    /// `self.__dict__`, which a subclass may override.
    fn visible_dict(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        let dict = vm.get_attribute(&self.as_value(), name!("__dict__"))?.into_ref::<Dict>();
        dict.map_err(|_| error!(vm, TypeError, "<module>.__dict__ is not a dictionary"))
    }
}

methods! { impl Module as METHODS:
    /// Create an empty module.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Module>> {
        let module = Module::alloc_as(vm, cls, ModuleData {})?;
        module.header().dict(vm)?;
        Ok(module)
    }

    /// Give the module its name and docstring.
    #[signature = "($self, /, name, doc=None)"]
    fn __init__(&self, vm: &Vm, name: &Str, doc: Option<Value>) -> PyResult<()> {
        let dict = self.dict();
        dict.set_str(vm, name!("__name__"), name.into())?;
        dict.set_str(vm, name!("__doc__"), doc.into())?;
        [name!("__package__"), name!("__loader__"), name!("__spec__")]
            .into_iter()
            .try_for_each(|key| dict.set_str(vm, key, Value::NONE))
    }

    /// List the module's attributes.
    #[signature = "($self, /)"]
    fn __dir__(&self, vm: &Vm) -> PyResult {
        let dict = self.visible_dict(vm)?;
        match dict.get_str(name!("__dir__")) {
            Some(custom) => vm.call(&custom, &[]),
            None => vm.collect(&dict.as_value()).into_py(vm),
        }
    }

    #[getter]
    fn __dict__(&self, _vm: &Vm) -> Ref<Dict> {
        self.dict()
    }

    #[getter]
    fn __annotations__(&self, vm: &Vm) -> PyResult {
        self.visible_dict(vm)?.set_default(vm, &name!("__annotations__").as_value(), &Dict::new(vm)?.as_value())
    }

    #[setter = "__annotations__"]
    fn set_annotations(&self, vm: &Vm, value: Option<Value>) -> PyResult<()> {
        let (dict, key) = (self.visible_dict(vm)?, name!("__annotations__").as_value());
        match value {
            Some(value) => dict.set(vm, &key, value),
            None => dict.remove(vm, &key)?.map(drop).ok_or_else(|| error!(vm, AttributeError, "__annotations__")),
        }
    }
}
