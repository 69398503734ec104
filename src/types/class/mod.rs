//! `type`: calling a class, and getting and setting its attributes.

mod attributes;
mod create;
mod dispatch;
mod inheritance;
mod namespace;

pub use attributes::merge_class_names;
pub use create::most_derived_metaclass;
pub use namespace::build_namespace;

use super::builtin::Builtin;
use super::root::is_objects;
use crate::object::prelude::*;
use crate::object::{Method, attribute};

native_type! {
    /// type(object) is the class of an object, and type(name, bases, namespace, **keywords) makes a class.
    pub static TYPE: Type = "type" {
        flags: BASE | WEAKREF | VARIABLE,
        members: [Type::CONSTRUCTION, Type::METHODS],
        slots: {
            call: Type::instantiate,
            getattr: Type::get_attribute,
            setattr: Type::set_attribute,
            repr: |class: &Type, _| format!("<class '{}'>", class.full_name()),
            or: Vm::union_type,
        },
    }
}

/// Calls a built-in `__new__` that was looked up as an attribute, so that its first argument may be anything.
pub fn call_native_new(vm: &Vm, new: &Builtin, args: Args) -> PyResult {
    let owner = new.receiver.downcast::<Type>().unwrap_or(&OBJECT);
    let name = owner.display_name();
    let (first, args) =
        args.split_first().ok_or_else(|| error!(vm, TypeError, "{name}.__new__(): not enough arguments"))?;
    let Some(class) = first.downcast::<Type>() else {
        return raise!(vm, TypeError, "{name}.__new__(X): X is not a type object ({})", first.type_name());
    };
    let wanted = class.display_name();
    if !class.is_subtype(owner) {
        return raise!(vm, TypeError, "{name}.__new__({wanted}): {wanted} is not a subtype of {name}");
    }
    let builtin = class.builtin_base();
    if !builtin.native_new.get().is_some_and(|def| def.is(new.def)) {
        return raise!(vm, TypeError, "{name}.__new__({wanted}) is not safe, use {}.__new__()", builtin.display_name());
    }
    new.def.call(first, vm, args)
}

impl Type {
    pub fn instantiate(&self, vm: &Vm, args: Args) -> PyResult {
        let object = match (self.native_new.get(), args.values) {
            (_, [object]) if self.is(&TYPE) && args.names.is_none() => return Ok(object.class().to_value()),
            (Some(new), _) => new.call(&self.as_value(), vm, args)?,
            (None, _) if self.spec.is_some() => {
                return raise!(vm, TypeError, "cannot create '{}' instances", self.display_name());
            }
            (None, _) => {
                vm.call_prepending(&vm.get_attribute(&self.as_value(), name!("__new__"))?, &self.as_value(), args)?
            }
        };
        let init = object.class().native_init.get();
        if is_objects(init) || !object.is_a(self) {
            return Ok(object);
        }
        let result = match (init, object.class()) {
            (Some(init), _) => init.call(&object, vm, args)?,
            (None, class) => {
                Method::bind(vm, class.lookup(name!("__init__")).into(), &object)?.call(vm, &object, args)?
            }
        };
        if result.is_none() {
            Ok(object)
        } else {
            raise!(vm, TypeError, "__init__() should return None, not '{}'", result.type_name())
        }
    }

    /// `type.__getattribute__`, with `None` for a missing attribute.
    pub fn find_attribute(&self, vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
        let name = &*name.interned(vm)?;
        let of_metaclass = self.class().lookup(name);
        if !of_metaclass.as_ref().is_some_and(attribute::is_data_descriptor)
            && let Some(found) = self.lookup(name)
        {
            return vm.bind(found, None, self).map(Some);
        }
        of_metaclass.map(|found| vm.bind(found, Some(&self.as_value()), self.class())).transpose()
    }

    fn no_attribute(&self, vm: &Vm, name: &Str) -> Raised {
        error!(vm, AttributeError, "type object '{}' has no attribute '{name}'", self.display_name())
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        self.find_attribute(vm, name)?.ok_or_else(|| self.no_attribute(vm, name))
    }

    fn check_mutable(&self, vm: &Vm, name: impl core::fmt::Display) -> PyResult<()> {
        match self.is_mutable() {
            true => Ok(()),
            false => raise!(vm, TypeError, "cannot set '{name}' attribute of immutable type '{}'", self.display_name()),
        }
    }

    fn set_attribute(&self, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
        self.check_mutable(vm, name)?;
        let name = &*name.interned(vm)?;
        if let Some(descriptor) = self.class().lookup(name)
            && let Some(set) = descriptor.class().descr_set_slot()
        {
            return set(&descriptor, vm, &self.as_value(), value);
        }
        if self.store(vm, name, value)? { Ok(()) } else { Err(self.no_attribute(vm, name)) }
    }

    /// Changes the class's own namespace, and all that depends on it. It is false if there was nothing to delete.
    pub fn store(&self, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<bool> {
        let namespace = self.namespace(vm)?;
        // Caches point to the old value, so it must outlive them.
        let old = namespace.get_str(name);
        match value {
            Some(value) => namespace.set_str(vm, name, value.clone())?,
            None => drop(namespace.remove(vm, &name.as_value())?),
        }
        self.modified();
        if dispatch::is_special(name) {
            self.for_hierarchy(|class| class.update_slots_named(name));
        }
        Ok(value.is_some() || old.is_some())
    }

    /// Visits the class and all that derive from it, bases first.
    fn for_hierarchy(&self, mut visit: impl FnMut(&Type)) {
        visit(self);
        let mut pending = alloc::collections::VecDeque::from(self.subclasses());
        while let Some(class) = pending.pop_front() {
            visit(&class);
            pending.extend(class.subclasses());
        }
    }

    /// The nearest built-in type among its `__base__`s, or itself.
    pub fn builtin_base(&self) -> Ref<Type> {
        let mut bases = core::iter::successors(Some(self.to_ref()), |class| class.base_class());
        bases.find(|class| class.spec.is_some()).unwrap_or_else(|| OBJECT.to_ref())
    }

    /// Whether an attribute is the one that `base` has.
    pub fn inherits_from(&self, base: &Type, name: &Str) -> bool {
        self.lookup(name).zip(base.lookup(name)).is_some_and(|(own, other)| own.is(&other))
    }

    /// `__module__`, if that is a string.
    pub fn module_name(&self) -> Option<Ref<Str>> {
        match self.spec {
            Some(spec) => {
                Some(Str::intern_static(spec.name.rsplit_once('.').map_or("builtins", |(module, _)| module)).to_ref())
            }
            None => self.own_attribute(name!("__module__"))?.into_ref::<Str>().ok(),
        }
    }

    /// The name that a `repr` gives.
    pub fn full_name(&self) -> String {
        match self.module_name().filter(|module| module.as_bytes() != b"builtins") {
            Some(module) => format!("{module}.{}", self.qualname()),
            None => self.display_name().to_string(),
        }
    }
}
