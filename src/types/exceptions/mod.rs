//! The built-in exceptions.

/// Declares the payload of an exception class that has attributes of its own, each `None` until it is set.
macro_rules! exception_with {
    ($name:ident($data:ident) of $class:ident { $($field:ident),* } $(and { $($other:ident: $kind:ty),* })?) => {
        payload! {
            pub struct $name($data): ExceptionData of exc::$class {
                base: ExceptionData
                $(, pub $field: Field<Value>)*
                $($(, pub $other: $kind)*)?
            }
        }

        impl $name {
            #[allow(dead_code)]
            fn blank(class: &Type, vm: &Vm, args: &[Value]) -> PyResult<Ref<$name>> {
                let base = ExceptionData::new(Tuple::new(vm, args)?);
                $name::alloc_as(vm, class, $data { base $(, $field: Field::default())* $($(, $other: Default::default())*)? })
            }

            pub const ATTRIBUTES: &'static [NativeDef] = &[$(
                NativeDef::new(stringify!($field), |this, vm, _, _, _| {
                    Ok(<&$name as crate::object::Receiver>::receive(vm, this)?.$field.get())
                }).getter(),
                NativeDef::new("", |this, vm, values, _, _| {
                    let value = values.first().cloned().unwrap_or_default();
                    <&$name as crate::object::Receiver>::receive(vm, this)?.$field.set(value);
                    Ok(Value::NONE)
                }).setter(stringify!($field)),
            )*];

            #[allow(dead_code)]
            pub const NEW: &'static [NativeDef] = &[NativeDef::new("__new__", |class, vm, values, names, _| {
                $name::blank(crate::object::Receiver::receive(vm, class)?, vm, Args { values, names }.positional()).into_py(vm)
            })
            .signature("($type, *args, **kwargs)")];
        }
    };
}

mod base;
mod detailed;
pub mod exc;
mod group;
mod os;
mod unicode;

pub use base::{Exception, ExceptionData};
pub use detailed::{AttributeError, ImportError, NameError, StopIteration, SyntaxError, SystemExit};
pub use group::{Group, exception_group_class};
pub use os::OsError;
pub use unicode::UnicodeError;
