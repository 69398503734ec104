//! The `builtins` module.

mod console;
mod numbers;
mod reductions;

use crate::object::prelude::*;
use crate::types::exceptions::exception_group_class;
use crate::types::iterators::{self, CallableIterator};
use crate::types::{bytearray, complex, memoryview, method, property, range, set, slice, superclass};
use crate::vm::{Generator, Sent};

pub static DEF: ModuleDef = ModuleDef {
    name: "builtins",
    doc: "The functions, types and exceptions that need no import.",
    #[rustfmt::skip]
    functions: &[
        FUNCTIONS,
        console::FUNCTIONS,
        numbers::FUNCTIONS,
        reductions::FUNCTIONS,
        super::execute::FUNCTIONS,
        super::frames::BUILTINS,
    ],
    #[rustfmt::skip]
    types: &[
        &BOOL, &BYTES, &DICT, &FLOAT, &INT, &LIST, &OBJECT, &STR, &TUPLE, &TYPE,
        &iterators::ENUMERATE, &iterators::FILTER, &iterators::MAP, &iterators::REVERSED, &iterators::ZIP,
        &range::RANGE, &set::FROZEN_SET, &set::SET, &slice::SLICE,
        &method::CLASS_METHOD, &method::STATIC_METHOD, &property::PROPERTY, &superclass::SUPER,
        &bytearray::BYTEARRAY, &complex::COMPLEX, &memoryview::MEMORYVIEW,
    ],
    init,
};

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    let dict = module.dict();
    dict.reserve(vm, exc::ALL.len() + 24)?;
    for &class in exc::ALL.iter().chain(&[exception_group_class(vm)?]) {
        dict.set_str(vm, &class.name(), class.into())?;
    }
    let constants = [
        ("None", Value::NONE),
        ("True", Value::TRUE),
        ("False", Value::FALSE),
        ("Ellipsis", Value::ELLIPSIS),
        ("NotImplemented", Value::NOT_IMPLEMENTED),
        ("__debug__", Value::TRUE),
        ("EnvironmentError", exc::OSError.to_value()),
        ("open", super::io::open_function(vm)?),
        ("IOError", exc::OSError.to_value()),
    ];
    constants.into_iter().try_for_each(|(name, value)| module.add(vm, name, value))
}

functions! { FUNCTIONS:
    /// Return the number of items in a container.
    #[signature = "($module, obj, /)"]
    fn len(vm: &Vm, object: &Value) -> PyResult<usize> {
        vm.len(object)
    }

    /// Return text that describes an object, as source code where it can.
    #[signature = "($module, obj, /)"]
    fn repr(vm: &Vm, object: &Value) -> PyResult<Ref<Str>> {
        vm.repr(object)
    }

    /// Return the object's repr, with escapes for what is not ASCII.
    #[signature = "($module, obj, /)"]
    fn ascii(vm: &Vm, object: &Value) -> PyResult<Ref<Str>> {
        vm.ascii(object)
    }

    /// Return the value as text, laid out as the specification says.
    #[signature = "($module, value, format_spec='', /)"]
    fn format(vm: &Vm, value: &Value, spec: Option<&Str>) -> PyResult<Ref<Str>> {
        vm.format(value, spec.unwrap_or(&Str::empty()))
    }

    /// Return an integer that is the same for equal objects.
    #[signature = "($module, obj, /)"]
    fn hash(vm: &Vm, object: &Value) -> PyResult<i64> {
        vm.hash(object)
    }

    /// Return an integer that no other living object has.
    #[signature = "($module, obj, /)"]
    fn id(vm: &Vm, object: &Value) -> PyResult<u64> {
        vm.audit("builtins.id", || (object.id(),)).map(|()| object.id())
    }

    /// Return whether the object can be called.
    #[signature = "($module, obj, /)"]
    fn callable(vm: &Vm, object: &Value) -> bool {
        vm.is_callable(object)
    }

    /// Return whether the object is an instance of the class, or of one in the tuple.
    #[signature = "($module, obj, class_or_tuple, /)"]
    fn isinstance(vm: &Vm, object: &Value, class: &Value) -> PyResult<bool> {
        vm.is_instance(object, class)
    }

    /// Return whether a class derives from the other, or from one in the tuple.
    #[signature = "($module, cls, class_or_tuple, /)"]
    fn issubclass(vm: &Vm, derived: &Value, class: &Value) -> PyResult<bool> {
        vm.is_subclass(derived, class)
    }

    /// Return the attribute with this name, or the default if there is none.
    #[signature = "($module, object, name, default=..., /)"]
    fn getattr(vm: &Vm, object: &Value, name: &Value, default: Option<&Value>) -> PyResult {
        let name = vm.attribute_name(name)?;
        match default {
            Some(default) => Ok(vm.get_optional_attribute(object, name)?.unwrap_or_else(|| default.clone())),
            None => vm.get_attribute(object, name),
        }
    }

    /// Return whether the object has an attribute with this name.
    #[signature = "($module, obj, name, /)"]
    fn hasattr(vm: &Vm, object: &Value, name: &Value) -> PyResult<bool> {
        vm.has_attribute(object, vm.attribute_name(name)?)
    }

    /// Set the attribute with this name.
    #[signature = "($module, obj, name, value, /)"]
    fn setattr(vm: &Vm, object: &Value, name: &Value, value: &Value) -> PyResult<()> {
        vm.set_attribute(object, vm.attribute_name(name)?, value)
    }

    /// Delete the attribute with this name.
    #[signature = "($module, obj, name, /)"]
    fn delattr(vm: &Vm, object: &Value, name: &Value) -> PyResult<()> {
        vm.delete_attribute(object, vm.attribute_name(name)?)
    }

    /// Return an iterator over an iterable, or over a function's results until one is the sentinel.
    #[signature = "($module, object, sentinel=..., /)"]
    fn iter(vm: &Vm, object: &Value, sentinel: Option<Value>) -> PyResult {
        match sentinel {
            None => vm.iter(object),
            Some(_) if !vm.is_callable(object) => raise!(vm, TypeError, "iter(v, w): v must be callable"),
            Some(sentinel) => CallableIterator::new(vm, object.clone(), sentinel).into_py(vm),
        }
    }

    /// Return an iterator's next item, or the default if it has ended.
    #[signature = "($module, iterator, default=..., /)"]
    fn next(vm: &Vm, iterator: &Value, default: Option<&Value>) -> PyResult {
        match default {
            Some(default) => Ok(vm.next(iterator)?.unwrap_or_else(|| default.clone())),
            // Its `StopIteration` carries the value that it returns.
            None if let Some(generator) = iterator.exact::<Generator>() => {
                generator.item_of(vm, generator.resume(vm, Sent::Value(Value::NONE))?)
            }
            None => vm.next_or_stop(iterator)?.ok_or_else(|| vm.raise_new(&exc::StopIteration, &[])),
        }
    }

    /// Return an asynchronous iterator over an asynchronous iterable.
    #[signature = "($module, async_iterable, /)"]
    fn aiter(vm: &Vm, iterable: &Value) -> PyResult {
        match iterable.class().aiter_slot().map(|aiter| aiter(iterable, vm)).transpose()? {
            Some(iterator) if iterator.class().anext_slot().is_some() => Ok(iterator),
            Some(other) => raise!(vm, TypeError, "aiter() returned not an async iterator of type '{}'", other.type_name()),
            None => raise!(vm, TypeError, "'{}' object is not an async iterable", iterable.type_name()),
        }
    }

    /// Return an awaitable of the next item, or of the default if the iterator has ended.
    #[signature = "($module, aiterator, default=..., /)"]
    fn anext(vm: &Vm, iterator: &Value, default: Option<Value>) -> PyResult {
        let Some(anext) = iterator.class().anext_slot() else {
            return raise!(vm, TypeError, "'{}' object is not an async iterator", iterator.type_name());
        };
        let awaitable = anext(iterator, vm)?;
        match default {
            Some(default) => NextOrDefault::alloc(vm, NextOrDefaultData { awaitable, default }).into_py(vm),
            None => Ok(awaitable),
        }
    }

    /// Enter the debugger, by calling sys.breakpointhook.
    #[signature = "($module, /, *args, **kws)"]
    fn breakpoint(vm: &Vm, args: Args) -> PyResult {
        vm.audit("builtins.breakpoint", || (vm.sys_attribute(name!("breakpointhook")),))?;
        let hook = vm.sys_attribute(name!("breakpointhook"));
        vm.call_with(&hook.ok_or_else(|| error!(vm, RuntimeError, "lost sys.breakpointhook"))?, args)
    }
}

payload! { struct NextOrDefault(NextOrDefaultData) of NEXT_OR_DEFAULT { awaitable: Value, default: Value } }

native_type! {
    static NEXT_OR_DEFAULT: NextOrDefault = "anext_awaitable" {
        members: [NextOrDefault::METHODS],
        slots: {
            awaitable: crate::object::slots::self_iter,
            iter: crate::object::slots::self_iter,
            next: |this: &NextOrDefault, vm| this.forward(vm, name!("__next__"), &[]).map(Some),
        },
    }
}

impl NextOrDefault {
    /// Calls a method of the iterator behind the awaitable, and turns the end of the iteration into the default.
    fn forward(&self, vm: &Vm, method: &Str, args: &[Value]) -> PyResult {
        let mut iterator = crate::vm::awaitable_iterator(vm, &self.awaitable)?;
        if let Some(wrap) = iterator.class().await_slot().filter(|_| !vm.is_iterator(&iterator)) {
            iterator = wrap(&iterator, vm)?;
        }
        vm.catch(vm.call_method(&iterator, method, args), &exc::StopAsyncIteration)?
            .ok_or_else(|| vm.raise_new(&exc::StopIteration, core::slice::from_ref(&self.default)))
    }
}

methods! { impl NextOrDefault as METHODS:
    /// Resume the awaitable with a value.
    #[signature = "($self, arg, /)"]
    fn send(&self, vm: &Vm, value: Value) -> PyResult {
        self.forward(vm, name!("send"), &[value])
    }

    /// Raise an exception in the awaitable.
    #[signature = "($self, /, *args)"]
    fn throw(&self, vm: &Vm, args: &[Value]) -> PyResult {
        self.forward(vm, name!("throw"), args)
    }

    /// End the awaitable.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult {
        self.forward(vm, name!("close"), &[])
    }
}
