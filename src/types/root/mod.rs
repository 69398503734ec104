//! `object`.

use super::class::merge_class_names;
use crate::object::prelude::*;
use crate::object::slots::define;
use crate::object::{Instance, TypeSpec, attribute};

mod pickling;

pub static OBJECT: Type = Type::native::<Instance>(
    &raw const OBJECT,
    &TypeSpec {
        name: "object",
        doc: "The base of every class.",
        flags: TypeFlags::BASE,
        members: &[Instance::METHODS, Instance::PICKLING],
        slots: &[
            define::getattr(attribute::generic_get),
            define::setattr(attribute::generic_set),
            define::hash(|this, _| Ok(this.identity_hash())),
            define::compare(compare),
            define::repr(|this, vm| format!("<{} object at {:#x}>", this.class().full_name(), this.id()).into_py(vm)),
            define::str(|this, vm| this.class().repr_slot().map_or(Ok(Value::NONE), |repr| repr(this, vm))),
        ],
    },
    None,
);

fn compare(this: &Value, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
    match (op, this.class().compare_slot()) {
        (CompareOp::Eq, _) if this.is(other) => Ok(Value::TRUE),
        (CompareOp::Ne, Some(compare)) => match compare(this, vm, other, CompareOp::Eq)? {
            equal if equal.is_not_implemented() => Ok(equal),
            equal => Ok((!vm.is_true(&equal)?).into()),
        },
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

/// Whether a class's `__new__` or `__init__` is the one that `object` has.
#[inline]
pub fn is_objects(def: Option<&'static NativeDef>) -> bool {
    def.is_some_and(|def| {
        [OBJECT.native_new.get(), OBJECT.native_init.get()].into_iter().flatten().any(|own| def.is(own))
    })
}

#[cold]
fn abstract_class(vm: &Vm, class: &Type) -> PyResult {
    let names = List::new(vm, vm.collect(&vm.get_attribute(&class.as_value(), name!("__abstractmethods__"))?)?)?;
    names.sort(vm, None, None)?;
    let (class, plural) = (class.display_name(), if names.len() == 1 { "" } else { "s" });
    let names = vm.str(&vm.call_method(&name!("', '").as_value(), name!("join"), &[names.into()])?)?;
    raise!(
        vm,
        TypeError,
        "Can't instantiate abstract class {class} without an implementation for abstract method{plural} '{names}'"
    )
}

methods! { impl Instance as METHODS:
    /// Create an instance with no attributes.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        match args.values {
            [_, ..] if !is_objects(cls.native_new.get()) => {
                raise!(vm, TypeError, "object.__new__() takes exactly one argument (the type to instantiate)")
            }
            [_, ..] if is_objects(cls.native_init.get()) => raise!(vm, TypeError, "{}() takes no arguments", cls.display_name()),
            _ if cls.has_flag(TypeFlags::ABSTRACT) => abstract_class(vm, cls),
            _ => Instance::create(vm, cls),
        }
    }

    /// Do nothing.
    #[signature = "($self, *args, **kwargs)"]
    fn __init__(this: &Value, vm: &Vm, args: Args) -> PyResult<()> {
        const PROBLEM: &str = "__init__() takes exactly one argument (the instance to initialize)";
        match args.values {
            [_, ..] if !is_objects(this.class().native_init.get()) => raise!(vm, TypeError, "object.{PROBLEM}"),
            [_, ..] if is_objects(this.class().native_new.get()) => raise!(vm, TypeError, "{}.{PROBLEM}", this.type_name()),
            _ => Ok(()),
        }
    }

    /// Called when a class is subclassed. This one does nothing.
    #[classmethod]
    #[signature = "($type, *args, **kwargs)"]
    fn __init_subclass__(cls: &Type, vm: &Vm, args: Args) -> PyResult<()> {
        match args.values.len() {
            0 => Ok(()),
            _ if args.names.is_some() => raise!(vm, TypeError, "{}.__init_subclass__() takes no keyword arguments", cls.qualname()),
            given => raise!(vm, TypeError, "{}.__init_subclass__() takes no arguments ({given} given)", cls.qualname()),
        }
    }

    /// Called by abstract base classes to customise issubclass(). This one declines.
    #[classmethod]
    #[signature = "($type, /, *args)"]
    fn __subclasshook__(_cls: &Type, _vm: &Vm, _args: &[Value]) -> Value {
        Value::NOT_IMPLEMENTED
    }

    /// Return str(self). The format must be empty.
    #[signature = "($self, format_spec, /)"]
    fn __format__(this: &Value, vm: &Vm, spec: &Str) -> PyResult<Ref<Str>> {
        if spec.is_empty() { vm.str(this) } else { raise!(vm, TypeError, "unsupported format string passed to {}.__format__", this.type_name()) }
    }

    /// Return the size of the object in bytes.
    #[signature = "($self, /)"]
    fn __sizeof__(this: &Value, _vm: &Vm) -> usize {
        this.basic_size()
    }

    /// List the attributes of the object and of its class.
    #[signature = "($self, /)"]
    fn __dir__(this: &Value, vm: &Vm) -> PyResult<Vec<Value>> {
        let own = vm.get_optional_attribute(this, name!("__dict__"))?;
        let names = own.as_ref().and_then(Value::downcast::<Dict>).map_or_else(|| Dict::new(vm), |own| own.copy(vm))?;
        vm.get_optional_attribute(this, name!("__class__"))?.map_or(Ok(()), |class| merge_class_names(vm, &names, &class))?;
        vm.collect(&names.as_value())
    }

    #[getter]
    fn __class__(this: &Value, _vm: &Vm) -> Ref<Type> {
        this.class().to_ref()
    }

    #[setter = "__class__"]
    fn set_class(this: &Value, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        vm.audit("object.__setattr__", || (this, "__class__", value))?;
        let value = value.ok_or_else(|| error!(vm, TypeError, "can't delete __class__ attribute"))?;
        let Some(new) = value.downcast::<Type>() else {
            return raise!(vm, TypeError, "__class__ must be set to a class, not '{}' object", value.type_name());
        };
        let old = this.class().to_ref();
        let is_allowed = [&*old, new].iter().all(|class| class.is_mutable()) || [&*old, new].iter().all(|class| class.is_subtype(&MODULE));
        let Some(header) = this.header().filter(|_| is_allowed) else {
            return raise!(vm, TypeError, "__class__ assignment only supported for mutable types or ModuleType subclasses");
        };
        if old.has_layout_of(new) && header.change_class(vm, new)? {
            return Ok(());
        }
        raise!(vm, TypeError, "__class__ assignment: '{}' object layout differs from '{}'", new.display_name(), old.display_name())
    }
}
