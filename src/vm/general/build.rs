//! Building containers, strings and functions, and taking sequences apart.

use super::prelude::*;
use crate::bytecode::{Conversion, FunctionParts};
use crate::types::code::CodeData;
use crate::types::function::Function;
use crate::types::set::{Set, SetData};
use crate::types::slice::Slice;
use crate::types::{dict::DictData, list::ListData, str::StrData, tuple::TupleData};
use crate::vm::fast::{items::plain_items, prelude::retained};
use smallvec::SmallVec;

pub fn tuple(cx: Cx) -> PyResult<Ip> {
    cx.finish(Tuple::from_fn(cx.vm, cx.ip.count(), |index| Ok(cx.take_listed(index)))?)
}

pub fn list(cx: Cx) -> PyResult<Ip> {
    let mut items = try_vec(cx.vm, cx.ip.count())?;
    items.extend((0..cx.ip.count()).map(|index| cx.take_listed(index)));
    cx.finish(List::new(cx.vm, items)?)
}

pub fn set(cx: Cx) -> PyResult<Ip> {
    let set = Set::new(cx.vm)?;
    (0..cx.ip.count()).try_for_each(|index| set.add(cx.vm, cx.take_listed(index)))?;
    cx.finish(set)
}

pub fn dict(cx: Cx) -> PyResult<Ip> {
    let dict = Dict::with_capacity(cx.vm, cx.ip.count() / 2)?;
    for index in (0..cx.ip.count()).step_by(2) {
        dict.set(cx.vm, &cx.take_listed(index), cx.take_listed(index + 1))?;
    }
    cx.finish(dict)
}

/// The last operand is a tuple of the keys.
pub fn keyed_dict(cx: Cx) -> PyResult<Ip> {
    let count = cx.ip.count() - 1;
    let keys = cx.with_list(|operands| operands[count].clone()).into_ref::<Tuple>().ok();
    let keys = keys.filter(|keys| keys.len() == count).ok_or_else(|| cx.malformed())?;
    let dict = Dict::with_capacity(cx.vm, count)?;
    keys.items().iter().enumerate().try_for_each(|(index, key)| dict.set(cx.vm, key, cx.take_listed(index)))?;
    cx.finish_list(dict)
}

pub fn string(cx: Cx) -> PyResult<Ip> {
    let text = cx.with_list(|parts| {
        let texts = || parts.iter().map(Value::downcast::<Str>);
        let add = |(bytes, len), text: Option<&Str>| Some((bytes + text?.as_bytes().len(), len + text?.len()));
        let (bytes, len) = texts().try_fold((0, 0), add).ok_or_else(|| cx.malformed())?;
        Str::build(cx.vm, bytes, len, |mut out| {
            texts().flatten().for_each(|text| crate::types::text::put(&mut out, text.as_bytes()));
        })
    });
    cx.finish_list(text?)
}

pub fn slice(cx: Cx) -> PyResult<Ip> {
    cx.finish(Slice::new(cx.vm, cx.take(0), cx.take(1), if cx.ip.count() == 3 { cx.take(2) } else { Value::NONE })?)
}

pub fn function(cx: Cx) -> PyResult<Ip> {
    let parts = FunctionParts::from_bits_truncate(cx.ip.cache[1].get() as u32);
    let operand =
        |part: FunctionParts| parts.contains(part).then(|| (parts.bits() & (part.bits() - 1)).count_ones() as usize);
    let tuple = |part| operand(part).map(|index| cx.expect::<TupleData>(index).map(Tuple::to_ref)).transpose();
    let code = cx.expect::<CodeData>(cx.ip.count() - 1)?;
    let function = Function::new(cx.vm, code, &cx.fp.function().globals, tuple(FunctionParts::CLOSURE)?)?;
    function.defaults.set(tuple(FunctionParts::DEFAULTS)?);
    function.annotations.set(tuple(FunctionParts::ANNOTATIONS)?.map(Ref::into_value));
    if let Some(index) = operand(FunctionParts::KEYWORD_DEFAULTS) {
        function.keyword_defaults.set(Some(cx.expect::<DictData>(index)?.to_ref()));
    }
    cx.finish(function)
}

pub fn format(cx: Cx) -> PyResult<Ip> {
    let (vm, value) = (cx.vm, cx.input(0));
    let value = match Conversion::from_arg(cx.ip.cache[1].get() as u32) {
        Conversion::None => value.clone_value(),
        Conversion::Str => vm.str(&value)?.into(),
        Conversion::Repr => vm.repr(&value)?.into(),
        Conversion::Ascii => vm.ascii(&value)?.into(),
    };
    match cx.ip.count() {
        1 if value.exact::<Str>().is_some() => cx.finish(value),
        1 => cx.finish(vm.format(&value, &Str::empty())?),
        _ => cx.finish(vm.format(&value, cx.expect::<StrData>(1)?)?),
    }
}

pub fn list_append(cx: Cx) -> PyResult<Ip> {
    cx.expect::<ListData>(1)?.push(cx.vm, cx.take(0))?;
    Ok(cx.ip.next())
}

pub fn list_extend(cx: Cx) -> PyResult<Ip> {
    let items = cx.input(0);
    if !cx.vm.is_iterable(&items) {
        return raise!(cx.vm, TypeError, "Value after * must be an iterable, not {}", items.type_name());
    }
    cx.expect::<ListData>(1)?.extend(cx.vm, &items)?;
    cx.done()
}

pub fn set_add(cx: Cx) -> PyResult<Ip> {
    cx.expect::<SetData>(1)?.add(cx.vm, cx.take(0))?;
    cx.done()
}

pub fn set_update(cx: Cx) -> PyResult<Ip> {
    cx.expect::<SetData>(1)?.update(cx.vm, &cx.input(0))?;
    cx.done()
}

pub fn dict_add(cx: Cx) -> PyResult<Ip> {
    cx.expect::<DictData>(2)?.set(cx.vm, &cx.take(0), cx.take(1))?;
    cx.done()
}

pub fn dict_update(cx: Cx) -> PyResult<Ip> {
    let mapping = cx.input(0);
    match cx.vm.catch(cx.expect::<DictData>(1)?.update(cx.vm, &mapping), &exc::AttributeError)? {
        Some(()) => cx.done(),
        None => raise!(cx.vm, TypeError, "'{}' object is not a mapping", mapping.type_name()),
    }
}

/// Exactly `count` items. The one at `starred` is a list of all that the others leave over.
fn unpacked(vm: &Vm, iterable: &Value, count: usize, starred: Option<usize>) -> PyResult<SmallVec<Value, 8>> {
    if !vm.is_iterable(iterable) {
        return raise!(vm, TypeError, "cannot unpack non-iterable {} object", iterable.type_name());
    }
    let mut source = vm.iterate(iterable)?;
    let mut items = source.by_ref().take(starred.unwrap_or(count)).collect::<PyResult<SmallVec<_, _>>>()?;
    let Some(before) = starred else {
        if items.len() < count {
            return raise!(vm, ValueError, "not enough values to unpack (expected {count}, got {})", items.len());
        }
        return match source.next().transpose()? {
            Some(_) => raise!(vm, ValueError, "too many values to unpack (expected {count})"),
            None => Ok(items),
        };
    };
    let mut rest = Vec::new();
    if items.len() == before {
        source.try_for_each(|item| rest.try_push(vm, item?))?;
    }
    let (needed, got) = (count - 1, items.len() + rest.len());
    if got < needed {
        return raise!(vm, ValueError, "not enough values to unpack (expected at least {needed}, got {got})");
    }
    let last = rest.split_off(got - needed);
    items.push(List::new(vm, rest)?.into());
    items.extend(last);
    Ok(items)
}

pub fn unpack(cx: Cx) -> PyResult<Ip> {
    let items = unpacked(cx.vm, &cx.input(0), cx.ip.count(), None)?;
    cx.consume();
    items.into_iter().enumerate().for_each(|(index, item)| cx.fp.store(cx.ip.output(index).into(), item));
    Ok(cx.ip.next())
}

/// The results go to consecutive temporaries, the first on top.
pub fn unpack_many(cx: Cx) -> PyResult<Ip> {
    let starred = (cx.ip.mode() != 0).then(|| cx.ip.operand(1).into());
    if let Some(items) =
        plain_items(cx.input(0).word()).filter(|items| starred.is_none() && items.len() == cx.ip.index())
    {
        let _sequence = cx.take(0);
        (usize::from(cx.ip.dst)..)
            .zip(items.iter().rev())
            .for_each(|(slot, &item)| _ = cx.fp.replace(slot, retained(item)));
        return Ok(cx.ip.next());
    }
    let items = unpacked(cx.vm, &cx.input(0), cx.ip.index(), starred)?;
    cx.consume();
    items.into_iter().rev().enumerate().for_each(|(index, item)| cx.fp.store(usize::from(cx.ip.dst) + index, item));
    Ok(cx.ip.next())
}
