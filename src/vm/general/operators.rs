//! Operators, comparisons and subscripts.

use super::prelude::*;
use crate::object::Slot;
use crate::types::slice::{Bounds, Slice};
use crate::vm::Kind;

#[inline(always)]
pub fn binary_operator(ip: Ip) -> (BinaryOp, bool) {
    BinaryOp::from_arg(ip.mode().into()).unwrap_or((BinaryOp::Add, false))
}

#[inline(always)]
pub fn comparison(ip: Ip) -> CompareOp {
    CompareOp::from_number((ip.mode() & mode::OPERATOR).into()).unwrap_or(CompareOp::Eq)
}

pub fn binary(cx: Cx) -> PyResult<Ip> {
    let (a, b) = (cx.input(0), cx.input(1));
    cx.finish(match binary_operator(cx.ip) {
        (operator, false) => cx.vm.binary(operator, &a, &b)?,
        (operator, true) => cx.vm.in_place(operator, &a, &b)?,
    })
}

/// Ends a `Binary`, `Compare` or `JumpIfCompare` for which the left operand's method has given this result.
pub fn conclude(cx: Cx, result: Value) -> PyResult<Ip> {
    let (a, b, (operator, in_place)) = (cx.input(0), cx.input(1), binary_operator(cx.ip));
    let result = match cx.ip.kind {
        _ if !result.is_not_implemented() => result,
        Kind::Binary => cx.vm.sequence_operator(operator, &a, &b, in_place)?,
        _ => cx.vm.compare_reflected(&a, &b, comparison(cx.ip))?,
    };
    if cx.ip.kind != Kind::JumpIfCompare {
        return cx.finish(result);
    }
    cx.branch(cx.vm.is_true(&result)?)
}

pub fn negative(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.unary(Slot::Neg, &cx.input(0))?)
}

pub fn positive(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.unary(Slot::Pos, &cx.input(0))?)
}

pub fn invert(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.unary(Slot::Invert, &cx.input(0))?)
}

pub fn not(cx: Cx) -> PyResult<Ip> {
    cx.finish(!cx.vm.is_true(&cx.input(0))?)
}

pub fn compare(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.compare(&cx.input(0), &cx.input(1), comparison(cx.ip))?)
}

#[inline(always)]
fn membership(cx: Cx) -> PyResult<bool> {
    let (item, container) = (cx.input(0), cx.input(1));
    match container.exact::<Dict>() {
        Some(dict) => dict.contains(cx.vm, &item),
        None => cx.vm.contains(&container, &item),
    }
}

pub fn contains(cx: Cx) -> PyResult<Ip> {
    cx.finish(membership(cx)? != cx.ip.has(mode::NEGATED))
}

pub fn jump_if(cx: Cx) -> PyResult<Ip> {
    cx.branch(cx.vm.is_true(&cx.input(0))?)
}

pub fn jump_if_compare(cx: Cx) -> PyResult<Ip> {
    cx.branch(cx.vm.compare_bool(&cx.input(0), &cx.input(1), comparison(cx.ip))?)
}

pub fn jump_if_contains(cx: Cx) -> PyResult<Ip> {
    cx.branch(membership(cx)?)
}

pub fn get_item(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.get_item(&cx.input(0), &cx.input(1))?)
}

pub fn set_item(cx: Cx) -> PyResult<Ip> {
    cx.vm.set_item(&cx.input(1), &cx.input(2), &cx.input(0))?;
    cx.done()
}

pub fn delete_item(cx: Cx) -> PyResult<Ip> {
    cx.vm.delete_item(&cx.input(0), &cx.input(1))?;
    cx.done()
}

/// The slice of two operands.
fn slice(cx: Cx, first: usize) -> PyResult {
    Ok(Slice::new(cx.vm, cx.input(first).clone_value(), cx.input(first + 1).clone_value(), Value::NONE)?.into())
}

pub fn get_slice(cx: Cx) -> PyResult<Ip> {
    let (vm, container) = (cx.vm, cx.input(0));
    let bounds = || Bounds::new(vm, &cx.input(1), &cx.input(2), &Value::NONE);
    if let Some(text) = container.exact::<Str>() {
        let span = bounds()?.clip(text.len());
        return cx.finish(text.substring(vm, span.start, span.start + span.len)?);
    }
    match (container.exact::<List>(), container.exact::<Tuple>()) {
        (Some(list), _) => cx.finish(list.slice(vm, bounds()?)?),
        (_, Some(tuple)) => cx.finish(tuple.slice(vm, bounds()?)?),
        _ => cx.finish(vm.get_item(&container, &slice(cx, 1)?)?),
    }
}

pub fn set_slice(cx: Cx) -> PyResult<Ip> {
    match cx.input(1).exact::<List>() {
        Some(list) => {
            list.assign_slice(cx.vm, Bounds::new(cx.vm, &cx.input(2), &cx.input(3), &Value::NONE)?, &cx.input(0))
        }
        None => cx.vm.set_item(&cx.input(1), &slice(cx, 2)?, &cx.input(0)),
    }?;
    cx.done()
}
