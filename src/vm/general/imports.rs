//! Imports, and the rare operations that CPython calls intrinsics.

use super::prelude::*;
use super::variables;
use crate::bytecode::{CodeFlags, Intrinsic1, Intrinsic2};
use crate::types::builtin::Builtin;
use crate::types::list::ListData;

/// The operands are the level and the names to import.
pub fn import(cx: Cx) -> PyResult<Ip> {
    let (vm, level, from_list, globals) = (cx.vm, cx.input(0), cx.input(1), cx.fp.function().globals.as_value());
    let function = variables::builtin(cx, name!("__import__"))?;
    let function = function.ok_or_else(|| error!(vm, ImportError, "__import__ not found"))?;
    if function.exact::<Builtin>().is_some_and(|function| function.def.name == "__import__") {
        return cx.finish(vm.import_name(cx.name(), &globals, &from_list, &level)?);
    }
    let locals = Value::from(cx.fp.namespace());
    let args = [cx.name().as_value(), globals, locals.borrowed(), from_list, level];
    cx.finish(vm.call(&function, Borrowed::as_values(&args))?)
}

pub fn import_from(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.import_from(&cx.input(0), cx.name())?)
}

/// A `StopIteration` must not get out of a generator, where it would pass for the generator's own end.
fn convert_stop(cx: Cx, exception: &Value) -> PyResult {
    let flags = *cx.fp.program().code().flags;
    let is_async = flags.contains(CodeFlags::ASYNC_GENERATOR);
    let stops = [&exc::StopIteration, &exc::StopAsyncIteration];
    let Some(stop) = stops[..1 + usize::from(is_async)].iter().find(|class| exception.is_a(class)) else {
        return Ok(exception.clone());
    };
    let kind = match flags.contains(CodeFlags::COROUTINE) {
        _ if is_async => "async generator",
        true => "coroutine",
        false => "generator",
    };
    cx.vm.restore_exception(cx.expect::<crate::types::exceptions::ExceptionData>(0)?.to_ref());
    cx.vm.error_from_pending(&exc::RuntimeError, format_args!("{kind} raised {}", stop.static_name()));
    Ok(cx.vm.take_exception().into())
}

pub fn intrinsic(cx: Cx) -> PyResult<Ip> {
    let (vm, number, first) = (cx.vm, cx.ip.index() as u32, cx.input(0));
    if cx.ip.count() == 2 {
        return cx.finish(match Intrinsic2::from_number(number) {
            Some(Intrinsic2::PrepReraiseStar) => vm.prepare_reraise_star(&first, cx.expect::<ListData>(1)?)?,
            Some(Intrinsic2::SetFunctionTypeParams) => {
                vm.set_attribute(&first, name!("__type_params__"), &cx.input(1)).map(|()| first.clone_value())?
            }
            _ => vm.typing_intrinsic(number as u8, &first, Some(&cx.input(1)))?,
        });
    }
    cx.finish(match Intrinsic1::from_number(number) {
        Some(Intrinsic1::Print) => {
            let hook = vm.sys_attribute(name!("displayhook"));
            vm.call1(&hook.ok_or_else(|| error!(vm, RuntimeError, "lost sys.displayhook"))?, &first)?
        }
        Some(Intrinsic1::ImportStar) => vm.import_star(&first, &variables::namespace(cx)?).map(|()| Value::NONE)?,
        Some(Intrinsic1::StopIterationError) => convert_stop(cx, &first)?,
        Some(Intrinsic1::ListToTuple) => cx.expect::<ListData>(0)?.to_tuple(vm)?.into(),
        _ => vm.typing_intrinsic(number as u8, &first, None)?,
    })
}
