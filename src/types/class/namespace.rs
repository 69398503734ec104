//! The `__dict__` of a built-in type, made from its static description on first use.

use crate::object::prelude::*;
use crate::object::{NativeKind, Slot, weak};
use crate::types::builtin::Builtin;
use crate::types::descriptor::*;
use crate::types::mapping_proxy::MappingProxy;
use crate::types::method::StaticMethod;
use crate::types::slot_wrapper::{SlotWrapper, Target};

/// Attributes that CPython stores in plain fields. `types.MemberDescriptorType` is the type of the first.
const MEMBERS: [&str; 11] = [
    "__globals__",
    "__closure__",
    "__builtins__",
    "__func__",
    "__self__",
    "fget",
    "fset",
    "fdel",
    "start",
    "stop",
    "step",
];

/// The instances of these types have no `__module__`, unlike those of the other types that modules define.
const STATIC_IN_CPYTHON: [&str; 7] =
    ["types.", "weakref.", "datetime.", "sys.", "_contextvars.", "collections.OrderedDict", "pickle."];

methods! { impl DataDescriptor as OF_INSTANCES:
    /// The object's own attributes.
    #[getter]
    fn __dict__(this: &Value, vm: &Vm) -> PyResult {
        // A metaclass can inherit this from a plain class.
        if let Some(class) = this.downcast::<Type>() {
            return MappingProxy::new(vm, class.namespace(vm)?.into()).into_py(vm);
        }
        let dict = this.header().map_or(Ok(None), |header| header.dict(vm))?;
        dict.map(Value::from).ok_or_else(|| error!(vm, AttributeError, "This object has no __dict__"))
    }

    #[setter = "__dict__"]
    fn set_dict(this: &Value, vm: &Vm, value: Option<Value>) -> PyResult<()> {
        let dict = value.map(Value::into_ref::<Dict>).transpose();
        let dict = dict.map_err(|other| error!(vm, TypeError, "__dict__ must be set to a dictionary, not a '{}'", other.type_name()))?;
        if this.is_a(&TYPE) {
            return raise!(vm, AttributeError, "attribute '__dict__' of 'type' objects is not writable");
        }
        if this.is_a(&MODULE) {
            return raise!(vm, AttributeError, "readonly attribute");
        }
        if dict.is_none() && this.class().builtin_base().has_dict() {
            return raise!(vm, TypeError, "cannot delete __dict__");
        }
        DataDescriptor::__dict__(this, vm)?;
        this.header().and_then(|header| header.dict_field()).inspect(|field| field.set(dict));
        Ok(())
    }

    /// The first weak reference to the object.
    #[getter]
    fn __weakref__(this: &Value, _vm: &Vm) -> Option<Ref<weak::WeakRef>> {
        weak::references_to(this).into_iter().next()
    }
}

/// Adds a descriptor for `__dict__` or `__weakref__`, unless the namespace has that name.
pub(super) fn add_instance_attribute(vm: &Vm, class: &Type, namespace: &Dict, flag: TypeFlags) -> PyResult<()> {
    let [dict, set_dict, weakref] = DataDescriptor::OF_INSTANCES else { return Ok(()) };
    let (name, storage) = match flag == TypeFlags::DICT {
        true => (name!("__dict__"), Storage::Computed { getter: dict, setter: Some(set_dict) }),
        false => (name!("__weakref__"), Storage::Computed { getter: weakref, setter: None }),
    };
    let descriptor = DataDescriptor::new(vm, &GETSET_DESCRIPTOR, DescriptorData::new(class, name), storage)?;
    namespace.set_default(vm, &name.as_value(), &descriptor).map(drop)
}

pub fn build_namespace(vm: &Vm, class: &Type) -> PyResult<Ref<Dict>> {
    let Some(spec) = class.spec else { return Dict::new(vm) };
    let members = || spec.members.iter().copied().flatten();
    let namespace = Dict::with_capacity(vm, members().count() + 2 * spec.slots.len() + 1)?;
    for slot in spec.slots.iter().map(|def| def.slot()).filter(|&slot| slot != Slot::PowMod) {
        for index in 0..if slot == Slot::GetAttr { 1 } else { slot.names().len() } {
            let name = slot.name(index);
            let wrapper = SlotWrapper::new(vm, DescriptorData::new(class, name), Target::Slot(slot, index))?;
            namespace.set_default(vm, &name.as_value(), &wrapper)?;
        }
    }
    for def in members() {
        let name = Str::intern_static(def.name);
        let base = DescriptorData::new(class, name);
        let entry = match def.kind {
            NativeKind::Setter => continue,
            NativeKind::Getter => {
                let setter = members().find(|other| other.kind == NativeKind::Setter && other.name == def.name);
                let kind = if MEMBERS.contains(&def.name) || spec.name == "complex" {
                    &MEMBER_DESCRIPTOR
                } else {
                    &GETSET_DESCRIPTOR
                };
                DataDescriptor::new(vm, kind, base, Storage::Computed { getter: def, setter })?
            }
            _ if def.name == "__new__" => Builtin::new(vm, def, class.to_value())?.into(),
            _ if def.name == "__init__" => SlotWrapper::new(vm, base, Target::Init(def))?,
            NativeKind::Method => MethodDescriptor::new(vm, &METHOD_DESCRIPTOR, base, def)?,
            NativeKind::ClassMethod => MethodDescriptor::new(vm, &CLASS_METHOD_DESCRIPTOR, base, def)?,
            NativeKind::StaticMethod => StaticMethod::new(vm, Builtin::new(vm, def, class.to_value())?.into())?.into(),
        };
        namespace.set_str(vm, name, entry)?;
    }
    if class.has_dict() && !class.base_class().is_some_and(|base| base.has_dict()) {
        add_instance_attribute(vm, class, &namespace, TypeFlags::DICT)?;
    }
    if let Some((module, _)) = spec.name.rsplit_once('.')
        && !STATIC_IN_CPYTHON.iter().any(|prefix| spec.name.starts_with(prefix))
    {
        namespace.set_default(vm, &name!("__module__").as_value(), &module.into_py(vm)?)?;
    }
    if spec.is_unhashable() {
        namespace.set_str(vm, name!("__hash__"), Value::NONE)?;
    }
    namespace.set_default(
        vm,
        &name!("__doc__").as_value(),
        &Some(spec.doc).filter(|doc| !doc.is_empty()).into_py(vm)?,
    )?;
    class.dict.set(Some(namespace.clone()));
    class.register_builtin(vm)?;
    Ok(namespace)
}

impl Type {
    /// Gives a built-in type its `__bases__` and `__mro__`, and lists it among its base's subclasses.
    pub fn register_builtin(&self, vm: &Vm) -> PyResult<()> {
        if self.spec.is_some() && !self.bases.is_set() {
            let line: Vec<Value> =
                core::iter::successors(Some(self.to_ref()), |class| class.base_class()).map(Value::from).collect();
            self.set_bases(Tuple::new(vm, &line[1..line.len().min(2)])?);
            self.mro.set(Some(Tuple::from_vec(vm, line)?));
            self.base_class().map_or(Ok(()), |base| base.register_builtin(vm))?;
        }
        Ok(())
    }
}
