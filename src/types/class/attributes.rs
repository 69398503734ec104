//! The methods and computed attributes that every class has.

use super::create::check_name;
use crate::object::prelude::*;
use crate::types::mapping_proxy::MappingProxy;

/// Adds the attributes of a class, and of all its bases, to `names`.
pub fn merge_class_names(vm: &Vm, names: &Dict, class: &Value) -> PyResult<()> {
    let _depth = vm.recurse("")?;
    vm.get_optional_attribute(class, name!("__dict__"))?.map_or(Ok(()), |own| names.update(vm, &own))?;
    let bases =
        vm.get_optional_attribute(class, name!("__bases__"))?.map_or(Ok(Vec::new()), |bases| vm.collect(&bases))?;
    bases.iter().try_for_each(|base| merge_class_names(vm, names, base))
}

impl Type {
    /// The value for an attribute that can be replaced, but not deleted.
    fn replacement<'a>(&self, vm: &Vm, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
        self.check_mutable(vm, name)?;
        value.map_or(Ok(()), |value| vm.audit("object.__setattr__", || (self, name, value)))?;
        value.ok_or_else(|| {
            error!(vm, TypeError, "cannot delete '{name}' attribute of immutable type '{}'", self.display_name())
        })
    }

    fn new_name(&self, vm: &Vm, attribute: &str, value: Option<&Value>) -> PyResult<Ref<Str>> {
        self.replacement(vm, attribute, value)?.clone().into_ref::<Str>().map_err(|other| {
            error!(
                vm,
                TypeError,
                "can only assign string to {}.{attribute}, not '{}'",
                self.display_name(),
                other.type_name()
            )
        })
    }

    /// An entry of the namespace of a class written in Python, bound if it is a descriptor.
    fn stored(&self, vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
        self.spec
            .is_none()
            .then(|| self.own_attribute(name))
            .flatten()
            .map(|found| vm.bind(found, None, self))
            .transpose()
    }

    /// Sets or deletes an entry that only the metaclass's descriptor stands in the way of.
    fn store_existing(&self, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
        self.check_mutable(vm, name)?;
        if self.store(vm, name, value)? { Ok(()) } else { raise!(vm, AttributeError, "{name}") }
    }
}

methods! { impl Type as METHODS:
    /// Return the order in which classes are searched for attributes.
    #[name = "mro"]
    #[signature = "($self, /)"]
    fn resolution_order(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        self.linearize(vm)
    }

    /// Return the classes that derive directly from this one.
    #[signature = "($self, /)"]
    fn __subclasses__(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        if self.spec.is_some() {
            let builtins = vm.builtins().entries().filter_map(|(_, value)| value.into_ref::<Type>().ok());
            builtins.collect::<Vec<_>>().iter().try_for_each(|class| class.register_builtin(vm))?;
        }
        Ok(self.subclasses().into_iter().map(Value::from).collect())
    }

    /// Return whether an object is an instance.
    #[signature = "($self, instance, /)"]
    fn __instancecheck__(&self, vm: &Vm, instance: &Value) -> PyResult<bool> {
        vm.is_real_instance(instance, &self.as_value())
    }

    /// Return whether a class is a subclass.
    #[signature = "($self, subclass, /)"]
    fn __subclasscheck__(&self, vm: &Vm, subclass: &Value) -> PyResult<bool> {
        vm.is_real_subclass(subclass, &self.as_value())
    }

    /// List the attributes of the class and of its bases.
    #[signature = "($self, /)"]
    fn __dir__(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        let names = Dict::new(vm)?;
        merge_class_names(vm, &names, &self.as_value())?;
        vm.collect(&names.as_value())
    }

    #[getter]
    fn __name__(&self, _vm: &Vm) -> Ref<Str> {
        self.name()
    }

    #[setter = "__name__"]
    fn set_name(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        let name = self.new_name(vm, "__name__", value)?;
        check_name(vm, &name).map(|()| self.name.set(Some(name)))
    }

    #[getter]
    fn __qualname__(&self, _vm: &Vm) -> Ref<Str> {
        self.qualname()
    }

    #[setter = "__qualname__"]
    fn set_qualname(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.new_name(vm, "__qualname__", value).map(|name| self.qualname.set(Some(name)))
    }

    #[getter]
    fn __module__(&self, vm: &Vm) -> PyResult {
        let module = if self.spec.is_some() { self.module_name().map(Value::from) } else { self.own_attribute(name!("__module__")) };
        module.ok_or_else(|| error!(vm, AttributeError, "__module__"))
    }

    #[setter = "__module__"]
    fn set_module(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.store_existing(vm, name!("__module__"), Some(self.replacement(vm, "__module__", value)?))
    }

    #[getter]
    fn __doc__(&self, vm: &Vm) -> PyResult {
        match self.spec.filter(|spec| !spec.doc.is_empty()) {
            Some(spec) => spec.doc.into_py(vm),
            None => self.own_attribute(name!("__doc__")).map_or(Ok(Value::NONE), |doc| vm.bind(doc, None, self)),
        }
    }

    #[setter = "__doc__"]
    fn set_doc(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.store_existing(vm, name!("__doc__"), Some(self.replacement(vm, "__doc__", value)?))
    }

    #[getter]
    fn __text_signature__(&self, _vm: &Vm) -> Option<String> {
        let spec = self.spec?;
        let is_informative = |def: &&NativeDef| self.defines(def) && def.public_signature().is_some_and(|text| !text.contains("*args, **kwargs"));
        let Some(def) = [self.native_init.get(), self.native_new.get()].into_iter().flatten().find(is_informative) else {
            return (spec.name == "object").then(|| "()".into());
        };
        let parameters = def.public_signature()?.split_once(", ").map_or(")", |(_, rest)| rest);
        Some(format!("({}", parameters.trim_start_matches('/').trim_start_matches(", ")))
    }

    #[getter]
    fn __bases__(&self, vm: &Vm) -> PyResult<Option<Ref<Tuple>>> {
        self.register_builtin(vm).map(|()| self.bases.get())
    }

    #[setter = "__bases__"]
    fn assign_bases(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.change_bases(vm, self.replacement(vm, "__bases__", value)?)
    }

    #[getter]
    fn __base__(&self, _vm: &Vm) -> Option<Ref<Type>> {
        self.base_class()
    }

    #[getter]
    fn __mro__(&self, vm: &Vm) -> PyResult<Option<Ref<Tuple>>> {
        self.register_builtin(vm).map(|()| self.mro.get())
    }

    #[getter]
    fn __dict__(&self, vm: &Vm) -> PyResult<Ref<MappingProxy>> {
        MappingProxy::new(vm, self.namespace(vm)?.into())
    }

    #[getter]
    fn __annotations__(&self, vm: &Vm) -> PyResult {
        let name = name!("__annotations__");
        match self.stored(vm, name)? {
            Some(annotations) => Ok(annotations),
            None if self.spec.is_some() => Err(self.no_attribute(vm, name)),
            None => {
                let annotations = Dict::new(vm)?.into();
                self.store(vm, name, Some(&annotations)).map(|_| annotations)
            }
        }
    }

    #[setter = "__annotations__"]
    fn set_annotations(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.store_existing(vm, name!("__annotations__"), value)
    }

    #[getter]
    fn __type_params__(&self, vm: &Vm) -> PyResult {
        Ok(self.stored(vm, name!("__type_params__"))?.unwrap_or_else(|| Tuple::empty().into()))
    }

    #[setter = "__type_params__"]
    fn set_type_parameters(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.store_existing(vm, name!("__type_params__"), Some(self.replacement(vm, "__type_params__", value)?))
    }

    #[getter]
    fn __abstractmethods__(&self, vm: &Vm) -> PyResult {
        self.stored(vm, name!("__abstractmethods__"))?.ok_or_else(|| error!(vm, AttributeError, "__abstractmethods__"))
    }

    #[setter = "__abstractmethods__"]
    fn set_abstract_methods(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        let is_abstract = value.map_or(Ok(false), |names| vm.is_true(names))?;
        self.store_existing(vm, name!("__abstractmethods__"), value).map(|()| self.set_flag(TypeFlags::ABSTRACT, is_abstract))
    }

    /// The bits of CPython's `tp_flags` that have a meaning here.
    #[getter]
    fn __flags__(&self, _vm: &Vm) -> u32 {
        let own = [
            (TypeFlags::SEQUENCE, 5),
            (TypeFlags::MAPPING, 6),
            (TypeFlags::HEAP, 9),
            (TypeFlags::BASE, 10),
            (TypeFlags::METHOD, 17),
            (TypeFlags::ABSTRACT, 20),
            (TypeFlags::MATCH_SELF, 22),
        ];
        let families: [&Type; 8] = [&INT, &LIST, &TUPLE, &BYTES, &STR, &DICT, &exc::BaseException, &TYPE];
        let is_closed = self.spec.is_some() && self.native_new.get().is_none();
        let bits = own.into_iter().map(|(flag, bit)| (self.has_flag(flag), bit));
        let bits = bits.chain(families.into_iter().zip(24..).map(|(family, bit)| (self.is_subtype(family), bit)));
        bits.chain([(is_closed, 7), (!self.is_mutable(), 8), (true, 12), (self.is_container(), 14)]).map(|(on, bit)| u32::from(on) << bit).sum()
    }

    #[getter]
    fn __basicsize__(&self, _vm: &Vm) -> usize {
        self.root.layout().size() + 8 * self.slot_count()
    }

    #[getter]
    fn __itemsize__(&self, _vm: &Vm) -> usize {
        if self.is_subtype(&BYTES) { 1 } else { 8 * usize::from(self.has_flag(TypeFlags::VARIABLE)) }
    }

    #[getter]
    fn __dictoffset__(&self, _vm: &Vm) -> isize {
        -isize::from(self.has_dict() || self.is_subtype(&TYPE))
    }

    #[getter]
    fn __weakrefoffset__(&self, _vm: &Vm) -> isize {
        -32 * isize::from(self.has_flag(TypeFlags::WEAKREF))
    }
}
