//! The descriptors in the namespaces of built-in types, and those of `__slots__`.

use super::builtin::Builtin;
use crate::object::prelude::*;

payload! {
    /// What every descriptor starts with.
    pub struct Descriptor(DescriptorData) of METHOD_DESCRIPTOR { pub owner: Ref<Type>, pub name: Ref<Str> }
}

payload! {
    pub struct MethodDescriptor(MethodDescriptorData): DescriptorData of METHOD_DESCRIPTOR {
        pub base: DescriptorData,
        pub def: &'static NativeDef,
    }
}

#[derive(Clone, Copy)]
pub enum Storage {
    Computed {
        getter: &'static NativeDef,
        setter: Option<&'static NativeDef>,
    },
    /// One of the instance's `__slots__`.
    Slot(usize),
}

payload! {
    pub struct DataDescriptor(DataDescriptorData): DescriptorData of GETSET_DESCRIPTOR {
        pub base: DescriptorData,
        pub storage: Plain<Storage>,
    }
}

macro_rules! data_descriptors {
    ($($class:ident = $name:tt),*) => {$(
        native_type! {
            pub static $class: DataDescriptor = $name {
                members: [Descriptor::METHODS, DataDescriptor::METHODS],
                slots: { descr_get: DataDescriptor::get, descr_set: DataDescriptor::set, repr: Descriptor::repr },
            }
        }
    )*};
}

data_descriptors!(GETSET_DESCRIPTOR = "getset_descriptor", MEMBER_DESCRIPTOR = "member_descriptor");

native_type! {
    pub static METHOD_DESCRIPTOR: MethodDescriptor = "method_descriptor" {
        flags: METHOD,
        members: [Descriptor::METHODS, MethodDescriptor::METHODS],
        slots: { descr_get: MethodDescriptor::bind, call: MethodDescriptor::call, repr: Descriptor::repr },
    }

    pub static CLASS_METHOD_DESCRIPTOR: MethodDescriptor = "classmethod_descriptor" {
        members: [Descriptor::METHODS, MethodDescriptor::METHODS],
        slots: { descr_get: MethodDescriptor::bind_to_class, call: MethodDescriptor::call_on_class, repr: Descriptor::repr },
    }
}

impl DescriptorData {
    pub fn new(owner: &Type, name: &Str) -> DescriptorData {
        DescriptorData { owner: owner.to_ref(), name: name.to_ref() }
    }

    #[inline]
    pub fn check(&self, vm: &Vm, object: &Value) -> PyResult<()> {
        if object.is_a(&self.owner) {
            return Ok(());
        }
        let (name, owner, class) = (&self.name, self.owner.display_name(), object.type_name());
        raise!(vm, TypeError, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{class}' object")
    }

    /// Takes the receiver off the arguments of an unbound call.
    #[inline]
    pub fn receiver<'a>(&self, vm: &Vm, args: Args<'a>) -> PyResult<(&'a Value, Args<'a>)> {
        let (name, owner) = (&self.name, self.owner.display_name());
        args.split_first()
            .ok_or_else(|| error!(vm, TypeError, "descriptor '{name}' of '{owner}' object needs an argument"))
    }
}

impl Descriptor {
    pub fn repr(&self, _: &Vm) -> String {
        let kind = match self.class().static_name() {
            "getset_descriptor" => "attribute",
            "member_descriptor" => "member",
            "wrapper_descriptor" => "slot wrapper",
            _ => "method",
        };
        format!("<{kind} '{}' of '{}' objects>", self.name, self.owner.display_name())
    }
}

methods! { impl Descriptor as METHODS:
    /// Tell pickle how to find it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        if self.class().is(&CLASS_METHOD_DESCRIPTOR) {
            return raise!(vm, TypeError, "cannot pickle 'classmethod_descriptor' object");
        }
        (vm.import_attribute("builtins", "getattr"), (&self.owner, &self.name)).into_py(vm)
    }

    #[getter]
    fn __name__(&self, _vm: &Vm) -> &Str {
        &self.name
    }

    #[getter]
    pub fn __qualname__(&self, _vm: &Vm) -> String {
        format!("{}.{}", self.owner.qualname(), self.name)
    }

    #[getter]
    fn __objclass__(&self, _vm: &Vm) -> &Type {
        &self.owner
    }
}

impl MethodDescriptor {
    pub fn new(vm: &Vm, class: &Type, base: DescriptorData, def: &'static NativeDef) -> PyResult {
        Ok(MethodDescriptor::alloc_as(vm, class, MethodDescriptorData { base, def })?.into())
    }

    fn bind(&self, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
        let Some(object) = object else { return Ok(self.to_value()) };
        self.base.check(vm, object)?;
        Ok(Builtin::new(vm, self.def, object.clone())?.into())
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let unbound = || error!(vm, TypeError, "unbound method {}() needs an argument", self.base().__qualname__(vm));
        let (receiver, args) = args.split_first().ok_or_else(unbound)?;
        self.base.check(vm, receiver)?;
        self.def.call(receiver, vm, args)
    }

    fn bind_to_class(&self, vm: &Vm, object: Option<&Value>, class: Option<&Value>) -> PyResult {
        let class = class.cloned().or_else(|| object.map(|object| object.class().to_value())).unwrap_or_default();
        let (name, owner) = (&self.base.name, self.base.owner.display_name());
        match class.downcast::<Type>() {
            Some(class) if class.is_subtype(&self.base.owner) => {
                Ok(Builtin::new(vm, self.def, class.to_value())?.into())
            }
            Some(class) => {
                raise!(
                    vm,
                    TypeError,
                    "descriptor '{name}' requires a subtype of '{owner}' but received '{}'",
                    class.display_name()
                )
            }
            None => raise!(
                vm,
                TypeError,
                "descriptor '{name}' for type '{owner}' needs a type, not a '{}' as arg 2",
                class.type_name()
            ),
        }
    }

    fn call_on_class(&self, vm: &Vm, args: Args) -> PyResult {
        let (class, args) = self.base.receiver(vm, args)?;
        vm.call_with(&self.bind_to_class(vm, None, Some(class))?, args)
    }
}

methods! { impl MethodDescriptor as METHODS:
    #[getter]
    fn __doc__(&self, _vm: &Vm) -> Option<String> {
        self.def.documentation()
    }

    #[getter]
    fn __text_signature__(&self, _vm: &Vm) -> Option<&'static str> {
        self.def.public_signature()
    }
}

impl DataDescriptor {
    pub fn new(vm: &Vm, class: &Type, base: DescriptorData, storage: Storage) -> PyResult {
        Ok(DataDescriptor::alloc_as(vm, class, DataDescriptorData { base, storage: Plain(storage) })?.into())
    }

    fn get(&self, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
        let Some(object) = object else { return Ok(self.to_value()) };
        self.base.check(vm, object)?;
        match *self.storage {
            Storage::Computed { getter, .. } => getter.call(object, vm, Args::NONE),
            Storage::Slot(index) => {
                let value = object.header().and_then(|header| header.slot(index)?.get());
                value.ok_or_else(|| vm.no_attribute(object, &self.base.name))
            }
        }
    }

    fn set(&self, vm: &Vm, object: &Value, value: Option<&Value>) -> PyResult<()> {
        self.base.check(vm, object)?;
        let (name, owner) = (&self.base.name, self.base.owner.display_name());
        match *self.storage {
            Storage::Computed { setter: Some(setter), .. } => {
                setter.call(object, vm, Args::new(value.map_or(&[], core::slice::from_ref))).map(drop)
            }
            Storage::Computed { .. } if self.is_exact() => {
                raise!(vm, AttributeError, "attribute '{name}' of '{owner}' objects is not writable")
            }
            Storage::Computed { .. } => raise!(vm, AttributeError, "readonly attribute"),
            Storage::Slot(index) => {
                match object.header().and_then(|header| header.slot(index)?.replace(value.cloned())) {
                    None if value.is_none() => raise!(vm, AttributeError, "{name}"),
                    _ => Ok(()),
                }
            }
        }
    }
}

methods! { impl DataDescriptor as METHODS:
    #[getter]
    fn __doc__(&self, _vm: &Vm) -> Option<&'static str> {
        match *self.storage {
            Storage::Computed { getter, .. } => Some(getter.doc).filter(|doc| !doc.is_empty()),
            Storage::Slot(_) => None,
        }
    }
}
