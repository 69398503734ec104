//! Locals, cells, globals, and the names of a module or class body.

use super::prelude::*;
use crate::bytecode::LocalKind;
use crate::types::cell::VariableCell;

fn name_error(vm: &Vm, name: &Str, message: core::fmt::Arguments) -> Raised {
    vm.error(&exc::NameError, message);
    let exception = vm.take_exception();
    vm.set_attribute(&exception.as_value(), name!("name"), &name.as_value())
        .err()
        .unwrap_or_else(|| vm.restore_exception(exception))
}

#[cold]
fn undefined(vm: &Vm, name: &Str) -> Raised {
    name_error(vm, name, format_args!("name '{name}' is not defined"))
}

/// Raises the error for the variable that the instruction names.
#[cold]
pub fn unbound(cx: Cx) -> Raised {
    const PROBLEM: &str = "where it is not associated with a value";
    match cx.fp.program().variable(cx.ip.index()) {
        (name, kind) if kind.contains(LocalKind::FREE) => {
            name_error(cx.vm, name, format_args!("cannot access free variable '{name}' {PROBLEM} in enclosing scope"))
        }
        (name, _) => error!(cx.vm, UnboundLocalError, "cannot access local variable '{name}' {PROBLEM}"),
    }
}

pub fn store_local(cx: Cx) -> PyResult<Ip> {
    cx.fp.store(cx.ip.index(), cx.take(0));
    cx.done()
}

pub fn delete_local(cx: Cx) -> PyResult<Ip> {
    if cx.fp.take(cx.ip.index()).is_empty_slot() { Err(unbound(cx)) } else { cx.done() }
}

pub fn make_cell(cx: Cx) -> PyResult<Ip> {
    cx.fp.store(cx.ip.index(), VariableCell::new(cx.vm, cx.fp.value(cx.ip.index()))?.into());
    Ok(cx.ip.next())
}

fn cell(cx: Cx) -> PyResult<Ref<VariableCell>> {
    cx.fp.value(cx.ip.index()).ok_or_else(|| unbound(cx))?.into_ref::<VariableCell>().map_err(|_| cx.malformed())
}

pub fn load_cell(cx: Cx) -> PyResult<Ip> {
    cx.finish(cell(cx)?.content.get().ok_or_else(|| unbound(cx))?)
}

pub fn store_cell(cx: Cx) -> PyResult<Ip> {
    cell(cx)?.content.set(Some(cx.take(0)));
    cx.done()
}

pub fn delete_cell(cx: Cx) -> PyResult<Ip> {
    cell(cx)?.content.take().ok_or_else(|| unbound(cx))?;
    cx.done()
}

pub fn load_item_or_cell(cx: Cx) -> PyResult<Ip> {
    let name = cx.fp.program().variable(cx.ip.index()).0;
    cx.vm.get_optional_item(&cx.input(0), &name.as_value())?.map_or_else(|| load_cell(cx), |value| cx.finish(value))
}

pub fn builtin(cx: Cx, name: &Str) -> PyResult<Option<Value>> {
    cx.vm.get_optional_item(&cx.fp.function().builtins, &name.as_value())
}

fn finish_or_builtin(cx: Cx, found: Option<Value>) -> PyResult<Ip> {
    match found {
        Some(value) => cx.finish(value),
        None => cx.finish(builtin(cx, cx.name())?.ok_or_else(|| undefined(cx.vm, cx.name()))?),
    }
}

pub fn load_global(cx: Cx) -> PyResult<Ip> {
    finish_or_builtin(cx, cx.vm.get_optional_item(&cx.fp.function().globals.as_value(), &cx.name().as_value())?)
}

pub fn store_global(cx: Cx) -> PyResult<Ip> {
    cx.fp.function().globals.set_str(cx.vm, cx.name(), cx.take(0))?;
    cx.done()
}

pub fn delete_global(cx: Cx) -> PyResult<Ip> {
    cx.fp.function().globals.remove(cx.vm, &cx.name().as_value())?.ok_or_else(|| undefined(cx.vm, cx.name()))?;
    cx.done()
}

pub fn namespace(cx: Cx) -> PyResult {
    cx.fp.namespace().ok_or_else(|| error!(cx.vm, SystemError, "no locals found"))
}

fn load_from(cx: Cx, mapping: &Value) -> PyResult<Ip> {
    let name = cx.name().as_value();
    match cx.vm.get_optional_item(mapping, &name)? {
        Some(value) => cx.finish(value),
        None => finish_or_builtin(cx, cx.fp.function().globals.get(cx.vm, &name)?),
    }
}

pub fn load_name(cx: Cx) -> PyResult<Ip> {
    load_from(cx, &namespace(cx)?)
}

pub fn load_item_or_global(cx: Cx) -> PyResult<Ip> {
    load_from(cx, &cx.input(0))
}

pub fn store_name(cx: Cx) -> PyResult<Ip> {
    let namespace = namespace(cx)?;
    match namespace.exact::<Dict>() {
        Some(dict) => dict.set_str(cx.vm, cx.name(), cx.take(0))?,
        None => cx.vm.set_item(&namespace, &cx.name().as_value(), &cx.input(0))?,
    }
    cx.done()
}

pub fn delete_name(cx: Cx) -> PyResult<Ip> {
    cx.vm.delete_item(&namespace(cx)?, &cx.name().as_value()).map_err(|_| undefined(cx.vm, cx.name()))?;
    cx.done()
}

pub fn load_namespace(cx: Cx) -> PyResult<Ip> {
    cx.finish(namespace(cx)?)
}

pub fn load_build_class(cx: Cx) -> PyResult<Ip> {
    let function = builtin(cx, name!("__build_class__"))?;
    cx.finish(function.ok_or_else(|| error!(cx.vm, NameError, "__build_class__ not found"))?)
}

pub fn set_up_annotations(cx: Cx) -> PyResult<Ip> {
    let (namespace, key) = (namespace(cx)?, name!("__annotations__").as_value());
    if cx.vm.get_optional_item(&namespace, &key)?.is_none() {
        cx.vm.set_item(&namespace, &key, &Dict::new(cx.vm)?.into())?;
    }
    cx.done()
}
