//! Calls. Whatever ends in a Python function goes on in its frame, without using the native stack.

use super::prelude::*;
use crate::object::{Instance, Word};
use crate::rt::poll;
use crate::types::dict::DictData;
use crate::types::function::Function;
use crate::types::method::BoundMethod;
use crate::types::tuple::TupleData;
use crate::vm::fast::prelude::exact;
use crate::vm::frame::{Exit, Fp};
use crate::vm::{Kind, entry};

enum Call {
    Finished(Value),
    Prepared(Fp, Exit),
}

#[inline(always)]
fn start(vm: &Vm, callable: &Value, args: Args) -> PyResult<Call> {
    let inline = |function, receiver| Ok(Call::Prepared(entry::prepare(vm, function, receiver, args)?, Exit::Store));
    if let Some(function) = callable.exact::<Function>() {
        return inline(function, None);
    }
    if let Some(method) = callable.exact::<BoundMethod>()
        && let Some(function) = method.function.exact::<Function>()
    {
        return inline(function, Some(&method.receiver));
    }
    if let Some(class) = callable.downcast::<Type>() {
        if let Some(initializer) = class.python_initializer() {
            let instance = Instance::create(vm, class)?;
            let frame = entry::prepare(vm, &initializer, Some(&instance), args)?;
            frame.held.set(Some(instance));
            return Ok(Call::Prepared(frame, Exit::Initializer));
        }
    } else if callable.class().has_flag(TypeFlags::HEAP)
        && let Some(method) = callable.class().lookup(name!("__call__"))
        && let Some(function) = method.exact::<Function>()
    {
        return Ok(Call::Prepared(entry::prepare(vm, function, Some(callable), args)?, Exit::Store));
    }
    vm.call_with(callable, args).map(Call::Finished)
}

/// Ends a call to a built-in, which may have sent a signal or filled the young generation.
#[inline(always)]
pub fn store_native(cx: Cx, result: Value) -> PyResult<Ip> {
    if poll::due() {
        cx.vm.poll_in_native_loop()?;
    }
    if cx.ip.has(mode::DISCARDED) {
        return Ok(cx.ip.next().next());
    }
    cx.fp.store(cx.ip.dst.into(), result);
    Ok(cx.ip.next())
}

#[inline(always)]
fn go_on(cx: Cx, call: Call) -> PyResult<Ip> {
    cx.consume_list();
    match call {
        Call::Finished(result) => store_native(cx, result),
        Call::Prepared(frame, exit) => Ok(entry::begin(cx.vm, frame, exit)),
    }
}

#[inline(always)]
pub fn keyword_names<'a>(ip: Ip) -> Option<&'a Tuple> {
    // SAFETY: lowering put one of the code's constants there, if anything.
    Some(ip.cache[1].get()).filter(|&word| word != 0).map(|word| unsafe { Word(word).header().cast() })
}

/// The callable and the arguments in a call's operands.
#[inline(always)]
pub fn split(ip: Ip, operands: &[Value]) -> (&Value, Args<'_>) {
    let names = keyword_names(ip);
    let skips = operands.get(1).is_some_and(Value::is_empty_slot) && operands.len() > 1 + names.map_or(0, Tuple::len);
    (&operands[0], Args { values: &operands[1 + usize::from(skips)..], names })
}

pub fn call(cx: Cx) -> PyResult<Ip> {
    let call = cx.with_list(|operands| {
        let (callable, args) = split(cx.ip, operands);
        start(cx.vm, callable, args)
    });
    go_on(cx, call?)
}

/// Raises a `TypeError` that begins by naming a callable.
#[cold]
fn misuse(vm: &Vm, callable: &Value, problem: core::fmt::Arguments) -> Raised {
    let describe = || {
        let Some(name) = vm.get_optional_attribute(callable, name!("__qualname__"))? else {
            return Ok(vm.str(callable)?.to_string());
        };
        let module = vm.get_optional_attribute(callable, name!("__module__"))?.filter(|module| !module.is_none());
        Ok(match module.map(|module| vm.str(&module)).transpose()?.filter(|module| module.as_bytes() != b"builtins") {
            Some(module) => format!("{module}.{}()", vm.str(&name)?),
            None => format!("{}()", vm.str(&name)?),
        })
    };
    describe().map_or_else(|raised| raised, |name: String| error!(vm, TypeError, "{name} {problem}"))
}

pub fn call_spread(cx: Cx) -> PyResult<Ip> {
    let (vm, callable, positional) = (cx.vm, cx.input(0), cx.input(1));
    if positional.exact::<Tuple>().is_none() && !vm.is_iterable(&positional) {
        return Err(misuse(
            vm,
            &callable,
            format_args!("argument after * must be an iterable, not {}", positional.type_name()),
        ));
    }
    let keywords = (cx.ip.count() == 3).then(|| cx.expect::<DictData>(2)).transpose()?;
    let copy = positional.exact::<Tuple>().is_none().then(|| vm.to_tuple(&positional)).transpose()?;
    let items = copy.as_deref().or(positional.exact::<Tuple>()).map_or(&[][..], Tuple::items);
    let call = vm.with_spread(items, keywords, |args| start(vm, &callable, args))?;
    drop(copy);
    go_on(cx, call)
}

/// Whether the mapping of a `MergeKeywords` can go straight to a call, which reads it before any Python code runs.
#[inline(always)]
pub fn needs_no_copy(frame: Fp, merge: Ip) -> bool {
    let call = merge.next();
    call.kind == Kind::CallSpread
        && call.owns(2)
        && call.operand(2) == merge.operand(1)
        && exact::<DictData>(frame.get(merge.operand(0))).is_some()
        && exact::<TupleData>(frame.get(call.operand(1))).is_some()
}

/// The operands are a mapping, the keyword arguments so far, and the callable.
pub fn merge_keywords(cx: Cx) -> PyResult<Ip> {
    let (vm, mapping, keywords, callable) = (cx.vm, cx.input(0), cx.expect::<DictData>(1)?, cx.input(2));
    if keywords.is_empty() && needs_no_copy(cx.fp, cx.ip) {
        cx.fp.store(cx.ip.operand(1).into(), cx.take(0));
        return Ok(cx.ip.next());
    }
    if keywords.is_empty() && Dict::plain(&mapping).is_some() {
        keywords.update(vm, &mapping)?;
        return cx.done();
    }
    let Some(keys) = vm.catch(vm.call_method(&mapping, name!("keys"), &[]), &exc::AttributeError)? else {
        return Err(misuse(
            vm,
            &callable,
            format_args!("argument after ** must be a mapping, not {}", mapping.type_name()),
        ));
    };
    for key in vm.collect(&keys)? {
        if keywords.contains(vm, &key)? {
            return Err(misuse(
                vm,
                &callable,
                format_args!("got multiple values for keyword argument '{}'", vm.str(&key)?),
            ));
        }
        let own = Dict::plain(&mapping).map_or(Ok(None), |dict| dict.get(vm, &key))?;
        keywords.set(vm, &key, own.map_or_else(|| vm.get_item(&mapping, &key), Ok)?)?;
    }
    cx.done()
}
