//! Weak proxies, which pass every operation on to their referent.

use crate::object::Slot;
use crate::object::prelude::*;
use crate::object::weak::WeakRef;

/// The referent of a proxy, or any other value itself.
fn unwrap(vm: &Vm, value: &Value) -> PyResult {
    match value.downcast::<WeakRef>().filter(|_| is_proxy(value)) {
        Some(proxy) => {
            proxy.upgrade().ok_or_else(|| error!(vm, ReferenceError, "weakly-referenced object no longer exists"))
        }
        None => Ok(value.clone()),
    }
}

pub fn is_proxy(value: &Value) -> bool {
    value.is_exactly(&PROXY) || value.is_exactly(&CALLABLE_PROXY)
}

fn repr(proxy: &WeakRef, _: &Vm) -> String {
    let target = Value::from(proxy.upgrade());
    format!("<weakproxy at {:#x} to {} at {:#x}>", proxy.as_value().id(), target.type_name(), target.id())
}

fn next(this: &Value, vm: &Vm) -> PyResult<Option<Value>> {
    match unwrap(vm, this)? {
        iterator if vm.is_iterator(&iterator) => vm.next_or_stop(&iterator),
        other => raise!(vm, TypeError, "Weakref proxy referenced a non-iterator '{}' object", other.type_name()),
    }
}

fn set_attribute(this: &Value, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
    let target = unwrap(vm, this)?;
    value.map_or_else(|| vm.delete_attribute(&target, name), |value| vm.set_attribute(&target, name, value))
}

fn set_item(this: &Value, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let target = unwrap(vm, this)?;
    value.map_or_else(|| vm.delete_item(&target, key), |value| vm.set_item(&target, key, value))
}

macro_rules! proxy_type {
    ($class:ident = $name:tt { $($extra:tt)* }) => {
        proxy_type! {
            $class = $name { $($extra)* }
            add iadd Add, and iand And, floordiv ifloordiv FloorDivide, lshift ilshift LShift, matmul imatmul MatrixMultiply,
            mul imul Multiply, rem irem Remainder, or ior Or, pow ipow Power, rshift irshift RShift, sub isub Subtract,
            truediv itruediv TrueDivide, xor ixor Xor
        }
    };
    ($class:ident = $name:tt { $($extra:tt)* } $($plain:ident $in_place:ident $operator:ident),+) => {
        native_type! {
            pub static $class: WeakRef = $name {
                flags: UNHASHABLE,
                members: [WeakRef::PROXY_METHODS],
                slots: {
                    $($extra)*
                    repr: repr,
                    next: next,
                    setattr: set_attribute,
                    setitem: set_item,
                    getattr: |this: &Value, vm: &Vm, name| vm.get_attribute(&unwrap(vm, this)?, name),
                    getitem: |this: &Value, vm: &Vm, key| vm.get_item(&unwrap(vm, this)?, key),
                    contains: |this: &Value, vm: &Vm, item| vm.contains(&unwrap(vm, this)?, item),
                    compare: |this: &Value, vm: &Vm, other, op| vm.compare(&unwrap(vm, this)?, &unwrap(vm, other)?, op),
                    str: |this: &Value, vm: &Vm| vm.str(&unwrap(vm, this)?),
                    iter: |this: &Value, vm: &Vm| vm.iter(&unwrap(vm, this)?),
                    len: |this: &Value, vm: &Vm| vm.len(&unwrap(vm, this)?),
                    bool: |this: &Value, vm: &Vm| vm.is_true(&unwrap(vm, this)?),
                    index: |this: &Value, vm: &Vm| vm.index(&unwrap(vm, this)?),
                    int: |this: &Value, vm: &Vm| vm.call1(&INT.as_value(), &unwrap(vm, this)?),
                    float: |this: &Value, vm: &Vm| vm.call1(&FLOAT.as_value(), &unwrap(vm, this)?),
                    neg: |this: &Value, vm: &Vm| vm.unary(Slot::Neg, &unwrap(vm, this)?),
                    pos: |this: &Value, vm: &Vm| vm.unary(Slot::Pos, &unwrap(vm, this)?),
                    abs: |this: &Value, vm: &Vm| vm.unary(Slot::Abs, &unwrap(vm, this)?),
                    invert: |this: &Value, vm: &Vm| vm.unary(Slot::Invert, &unwrap(vm, this)?),
                    divmod: |vm: &Vm, a, b| vm.divmod(&unwrap(vm, a)?, &unwrap(vm, b)?),
                    pow_mod: |vm: &Vm, a, b, c| vm.power(&unwrap(vm, a)?, &unwrap(vm, b)?, &unwrap(vm, c)?),
                    $($plain: |vm: &Vm, a, b| vm.binary(BinaryOp::$operator, &unwrap(vm, a)?, &unwrap(vm, b)?),)+
                    $($in_place: |vm: &Vm, a, b| vm.in_place(BinaryOp::$operator, &unwrap(vm, a)?, &unwrap(vm, b)?),)+
                },
            }
        }
    };
}

proxy_type!(PROXY = "weakref.ProxyType" {});
proxy_type!(CALLABLE_PROXY = "weakref.CallableProxyType" {
    call: |this: &Value, vm: &Vm, args| vm.call_with(&unwrap(vm, this)?, args),
});

methods! { impl WeakRef as PROXY_METHODS:
    /// Return bytes of the referent.
    #[signature = "($self, /)"]
    fn __bytes__(this: &Value, vm: &Vm) -> PyResult {
        vm.call_method(&unwrap(vm, this)?, name!("__bytes__"), &[])
    }

    /// Iterate over the referent backwards.
    #[signature = "($self, /)"]
    fn __reversed__(this: &Value, vm: &Vm) -> PyResult {
        vm.call_method(&unwrap(vm, this)?, name!("__reversed__"), &[])
    }
}
