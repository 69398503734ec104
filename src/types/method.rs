//! Bound methods, `classmethod` and `staticmethod`.

use crate::object::attribute;
use crate::object::prelude::*;

payload! { pub struct BoundMethod(BoundMethodData) of METHOD { pub function: Value, pub receiver: Value } }
payload! { pub struct ClassMethod(ClassMethodData) of CLASS_METHOD { pub callable: Field<Option<Value>> } }
payload! { pub struct StaticMethod(StaticMethodData) of STATIC_METHOD { pub callable: Field<Option<Value>> } }

native_type! {
    /// A function with its first argument supplied.
    pub static METHOD: BoundMethod = "method" {
        flags: WEAKREF,
        members: [BoundMethod::METHODS],
        slots: {
            call: BoundMethod::call,
            getattr: BoundMethod::get_attribute,
            repr: BoundMethod::repr,
            compare: BoundMethod::compare,
            hash: BoundMethod::hash,
        },
    }

    /// Turn a function into a method that receives the class, not the instance.
    pub static CLASS_METHOD: ClassMethod = "classmethod" {
        flags: BASE | DICT,
        members: [ClassMethod::METHODS],
        slots: { descr_get: ClassMethod::bind, repr: ClassMethod::repr },
    }

    /// Turn a function into a method that receives neither the instance nor the class.
    pub static STATIC_METHOD: StaticMethod = "staticmethod" {
        flags: BASE | DICT,
        members: [StaticMethod::METHODS],
        slots: { descr_get: StaticMethod::bind, repr: StaticMethod::repr, call: StaticMethod::call },
    }
}

/// The `__get__` of anything that binds as a function does.
pub fn bind_function(function: &Value, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
    match object {
        Some(object) => Ok(BoundMethod::new(vm, function.clone(), object.clone())?.into()),
        None => Ok(function.clone()),
    }
}

/// `__isabstractmethod__` of something that wraps this callable.
pub fn is_abstract(vm: &Vm, callable: Option<Value>) -> PyResult<bool> {
    let flag =
        callable.map_or(Ok(None), |callable| vm.get_optional_attribute(&callable, name!("__isabstractmethod__")))?;
    flag.map_or(Ok(false), |flag| vm.is_true(&flag))
}

impl BoundMethod {
    #[inline]
    pub fn new(vm: &Vm, function: Value, receiver: Value) -> PyResult<Ref<BoundMethod>> {
        BoundMethod::alloc(vm, BoundMethodData { function, receiver })
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        vm.call_prepending(&self.function, &self.receiver, args)
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        let _depth = vm.recurse("")?;
        attribute::generic_find(&self.as_value(), vm, name)?.map_or_else(|| vm.get_attribute(&self.function, name), Ok)
    }

    fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let name = match vm.get_optional_attribute(&self.function, name!("__qualname__"))? {
            None => vm.get_optional_attribute(&self.function, name!("__name__"))?,
            name => name,
        };
        let name = name.as_ref().and_then(Value::downcast::<Str>).unwrap_or(name!("?"));
        Str::format(vm, format_args!("<bound method {name} of {}>", vm.repr(&self.receiver)?))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let other = other.downcast::<BoundMethod>().filter(|_| matches!(op, CompareOp::Eq | CompareOp::Ne));
        let same =
            |other: &BoundMethod| Ok(vm.equals(&self.function, &other.function)? && self.receiver.is(&other.receiver));
        Ok(Value::from_equality(other.map(same).transpose()?, op))
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        Ok((vm.hash(&self.function)? ^ self.receiver.identity_hash()) & i64::MAX)
    }
}

methods! { impl BoundMethod as METHODS:
    /// Bind a function to an instance.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<BoundMethod>> {
        match args.between(vm, "method", 2, 2)? {
            [function, _] if !vm.is_callable(function) => raise!(vm, TypeError, "first argument must be callable"),
            [function, receiver] if !receiver.is_none() => BoundMethod::new(vm, function.clone(), receiver.clone()),
            _ => raise!(vm, TypeError, "instance must not be None"),
        }
    }

    /// Tell pickle how to find it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let name = vm.get_attribute(&self.function, name!("__name__"))?;
        (vm.import_attribute("builtins", "getattr"), (&self.receiver, name)).into_py(vm)
    }

    #[getter]
    fn __func__(&self, _vm: &Vm) -> &Value {
        &self.function
    }

    #[getter]
    fn __self__(&self, _vm: &Vm) -> &Value {
        &self.receiver
    }

    #[getter]
    fn __doc__(&self, vm: &Vm) -> PyResult {
        vm.get_attribute(&self.function, name!("__doc__"))
    }
}

/// What `classmethod` and `staticmethod` have in common.
macro_rules! decorator {
    ($name:ident($data:ident) = $text:literal) => {
        impl $name {
            pub fn new(vm: &Vm, callable: Value) -> PyResult<Ref<$name>> {
                $name::alloc(vm, $data { callable: Some(callable).into() })
            }

            fn wrapped(&self, vm: &Vm) -> PyResult {
                self.callable.get().ok_or_else(|| error!(vm, RuntimeError, "uninitialized {} object", $text))
            }

            fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
                let inner =
                    self.callable.get().map_or_else(|| Str::new(vm, "<NULL>"), |callable| vm.repr(&callable))?;
                Str::format(vm, format_args!("<{}({inner})>", $text))
            }
        }

        methods! { impl $name as METHODS:
            /// Create an empty wrapper.
            #[signature = "($type, *args, **kwargs)"]
            fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<$name>> {
                $name::alloc_as(vm, cls, $data { callable: Field::none() })
            }

            /// Wrap a function, and take on its names and docstring.
            #[signature = "($self, *args, **kwargs)"]
            fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
                let callable = &args.between(vm, $text, 1, 1)?[0];
                self.callable.set(Some(callable.clone()));
                copy_description(vm, callable, &self.as_value())
            }

            #[getter]
            fn __func__(&self, _vm: &Vm) -> Option<Value> {
                self.callable.get()
            }

            #[getter]
            fn __wrapped__(&self, _vm: &Vm) -> Option<Value> {
                self.callable.get()
            }

            #[getter]
            fn __isabstractmethod__(&self, vm: &Vm) -> PyResult<bool> {
                is_abstract(vm, self.callable.get())
            }
        }
    };
}

decorator!(ClassMethod(ClassMethodData) = "classmethod");
decorator!(StaticMethod(StaticMethodData) = "staticmethod");

fn copy_description(vm: &Vm, from: &Value, to: &Value) -> PyResult<()> {
    for name in
        [name!("__module__"), name!("__name__"), name!("__qualname__"), name!("__doc__"), name!("__annotations__")]
    {
        vm.get_optional_attribute(from, name)?.map_or(Ok(()), |value| vm.set_attribute(to, name, &value))?;
    }
    Ok(())
}

impl ClassMethod {
    fn bind(&self, vm: &Vm, object: Option<&Value>, class: Option<&Value>) -> PyResult {
        let callable = self.wrapped(vm)?;
        let class = class.cloned().or_else(|| object.map(|object| object.class().to_value())).unwrap_or_default();
        let _depth = vm.recurse("")?;
        callable.class().descr_get_slot().unwrap_or(bind_function)(&callable, vm, Some(&class), Some(&class))
    }
}

impl StaticMethod {
    fn bind(&self, vm: &Vm, _: Option<&Value>, _: Option<&Value>) -> PyResult {
        self.wrapped(vm)
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        vm.call_with(&self.wrapped(vm)?, args)
    }
}
