//! Attributes, methods and `super()`.

use super::prelude::*;
use crate::object::{Method, Word};
use crate::types::superclass::{SUPER, Super};
use crate::vm::Kind;

pub fn load(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.get_attribute(&cx.input(0), cx.name())?)
}

/// Leaves the callable, and its receiver or an empty slot.
fn finish_method(cx: Cx, method: Method, receiver: usize, place: usize) -> PyResult<Ip> {
    let receiver = if method.takes_receiver { cx.take(receiver) } else { Value::EMPTY };
    cx.finish_pair(method.callable, place, receiver)
}

pub fn load_method(cx: Cx) -> PyResult<Ip> {
    finish_method(cx, cx.vm.get_method(&cx.input(0), cx.name())?, 0, 1)
}

pub fn super_name<'a>(ip: Ip) -> &'a Str {
    // SAFETY: lowering put one of the code's names there.
    unsafe { Word(ip.cache[0].get()).header().cast() }
}

/// The operands are whatever `super` names here, the class and the instance.
pub fn load_super(cx: Cx) -> PyResult<Ip> {
    let name = super_name(cx.ip);
    let (vm, callee, class, instance) = (cx.vm, cx.input(0), cx.input(1), cx.input(2));
    let method = match class.downcast::<Type>().filter(|_| callee.is_object(&SUPER)) {
        Some(class) => Super::find_method(vm, class, &instance, name)?,
        None => {
            let proxy = if cx.ip.mode() != 0 { vm.call2(&callee, &class, &instance)? } else { vm.call(&callee, &[])? };
            Method { callable: vm.get_attribute(&proxy, name)?, takes_receiver: false }
        }
    };
    match cx.ip.kind {
        Kind::LoadSuperMethod => finish_method(cx, method, 2, 3),
        _ if method.takes_receiver => cx.finish(vm.bind(method.callable, Some(&instance), instance.class())?),
        _ => cx.finish(method.callable),
    }
}

pub fn store(cx: Cx) -> PyResult<Ip> {
    cx.vm.set_attribute(&cx.input(1), cx.name(), &cx.input(0))?;
    cx.done()
}

pub fn delete(cx: Cx) -> PyResult<Ip> {
    cx.vm.delete_attribute(&cx.input(0), cx.name())?;
    cx.done()
}
