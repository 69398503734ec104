//! The types of `None`, `NotImplemented` and `Ellipsis`, whose one instance each is an immediate.

use crate::object::prelude::*;

payload! {
    /// Never allocated.
    pub struct Singleton(SingletonData) of NONE_TYPE {}
}

native_type! {
    pub static NONE_TYPE: Singleton = "NoneType" {
        members: [Singleton::CONSTRUCTOR],
        slots: { repr: Singleton::name, bool: Singleton::truth, hash: |_: &Value, _| 0xFCA8_6420 },
    }
    /// The type of NotImplemented.
    pub static NOT_IMPLEMENTED_TYPE: Singleton = "NotImplementedType" {
        members: [Singleton::CONSTRUCTOR, Singleton::PICKLING],
        slots: { repr: Singleton::name, bool: Singleton::truth },
    }
    /// The type of Ellipsis.
    pub static ELLIPSIS_TYPE: Singleton = "ellipsis" {
        members: [Singleton::CONSTRUCTOR, Singleton::PICKLING],
        slots: { repr: Singleton::name },
    }
}

impl Singleton {
    fn truth(this: &Value, vm: &Vm) -> PyResult<bool> {
        if this.is_not_implemented() {
            vm.warn(
                &exc::DeprecationWarning,
                1,
                format_args!("NotImplemented should not be used in a boolean context"),
            )?;
        }
        Ok(!this.is_none())
    }
}

methods! { impl Singleton as CONSTRUCTOR:
    /// Return the only instance.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        let (instance, name) = match cls {
            _ if cls.is(&NONE_TYPE) => (Value::NONE, "NoneType"),
            _ if cls.is(&ELLIPSIS_TYPE) => (Value::ELLIPSIS, "EllipsisType"),
            _ => (Value::NOT_IMPLEMENTED, "NotImplementedType"),
        };
        if args.values.is_empty() { Ok(instance) } else { raise!(vm, TypeError, "{name} takes no arguments") }
    }
}

methods! { impl Singleton as PICKLING:
    /// Return the name under which pickle finds it.
    #[signature = "($self, /)"]
    #[name = "__reduce__"]
    fn name(this: &Value, _vm: &Vm) -> &'static Str {
        match this {
            _ if this.is_none() => name!("None"),
            _ if this.is_not_implemented() => name!("NotImplemented"),
            _ => name!("Ellipsis"),
        }
    }
}
