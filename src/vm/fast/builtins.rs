//! Calls to built-in functions, methods and types. The most frequent have forms that do the work themselves.

use super::prelude::*;
use crate::object::TypeData;
use crate::types::builtin::{Builtin, BuiltinData};
use crate::types::descriptor::{MethodDescriptor, MethodDescriptorData};
use crate::types::range::{RANGE, RangeIterator, RangeIteratorData, small_length};
use crate::types::set::{Set, SetData};
use crate::types::{dict::DictData, list::ListData, str::StrData, tuple::TupleData};
use crate::vm::general::calls::{keyword_names, store_native};

/// `has_gap` says that the operand after the callable is the empty slot that `LoadMethod` can leave.
pub fn call(ip: Ip, callable: &Value, has_gap: bool) -> Option<Handler> {
    let count = ip.count();
    if let Some(builtin) = callable.exact::<Builtin>().filter(|builtin| !builtin.is_constructor) {
        let intrinsic = intrinsic(ip, builtin.def).filter(|_| builtin.is_of_builtins() && !has_gap);
        return Some(intrinsic.unwrap_or(select!(call_function[], (count) in [1 2 3 4 5 6])));
    }
    if let Some(method) = callable.exact::<MethodDescriptor>() {
        (!has_gap && keyword_names(ip).map_or(0, Tuple::len) + 1 < count).then_some(())?;
        let intrinsic = intrinsic(ip, method.def).filter(|_| [&LIST, &DICT].iter().any(|it| method.base.owner.is(it)));
        return Some(intrinsic.unwrap_or(select!(call_method[], (count) in [2 3 4 5 6])));
    }
    callable.exact::<Type>().filter(|class| class.spec.is_some() && !has_gap)?;
    let next = ip.next();
    let is_iterated = next.kind == Kind::GetIterator && next.owns(0) && next.operand(0) == ip.dst;
    Some(match count {
        2 if callable.is_object(&TYPE) && keyword_names(ip).is_none() => type_of,
        2..=4 if callable.is_object(&RANGE) && keyword_names(ip).is_none() && is_iterated => {
            select!(iterate_range[], (count) in [2 3 4])
        }
        _ => select!(call_type[], (count) in [1 2 3 4]),
    })
}

/// Whether a form may do a built-in's work itself.
pub fn is_intrinsic(def: &NativeDef) -> bool {
    matches!(def.name, "len" | "abs" | "min" | "max" | "isinstance" | "append" | "get")
}

/// The cache, which so few operands leave free, says which built-in the form expects.
fn intrinsic(ip: Ip, def: &'static NativeDef) -> Option<Handler> {
    let are_numbers =
        ip.half(0).get() as u16 & !(super::arithmetic::met::LEFT_INT | super::arithmetic::met::LEFT_FLOAT) == 0;
    let form: Handler = match (def.name, ip.count()) {
        _ if keyword_names(ip).is_some() => return None,
        ("len", 2) => length,
        ("abs", 2) if are_numbers => magnitude,
        ("min", 3) if are_numbers => extreme::<false>,
        ("max", 3) if are_numbers => extreme::<true>,
        ("isinstance", 3) => is_instance,
        ("append", 3) => append,
        ("get", 3) => get::<3>,
        ("get", 4) => get::<4>,
        _ => return None,
    };
    ip.half(1).set(u32::try_from(def as *const NativeDef as usize).ok()?);
    Some(form)
}

#[inline(always)]
fn is_expected(cpu: Cpu, def: &NativeDef) -> bool {
    def as *const NativeDef as u64 == u64::from(cpu.ip.half(1).get())
}

/// Whether the callable is the expected built-in, and will outlive the call.
#[inline(always)]
fn calls_expected(cpu: Cpu) -> bool {
    exact::<BuiltinData>(cpu.word(0))
        .is_some_and(|builtin| is_expected(cpu, builtin.def) && !builtin.header().is_unique())
}

/// Ends a call for which `calls_expected` holds.
#[inline(always)]
fn finish_intrinsic(cpu: Cpu, result: Word, consumed: Word) -> Outcome {
    dies(cpu.consumed_if_owned(0));
    cpu.finish(result, consumed)
}

#[inline(always)]
pub fn known_length(word: Word) -> Option<usize> {
    (exact::<ListData>(word).map(List::len))
        .or_else(|| exact::<StrData>(word).map(Str::len))
        .or_else(|| exact::<TupleData>(word).map(Tuple::len))
        .or_else(|| exact::<DictData>(word).map(Dict::len))
        .or_else(|| exact::<SetData>(word).map(Set::len))
        .or_else(|| exact::<crate::types::bytes::BytesData>(word).map(|bytes| bytes.as_bytes().len()))
}

/// `isinstance` for classes whose metaclass is `type`, unless the object's `__class__` might have a say.
#[inline(always)]
pub fn known_instance(object: Word, is_wanted: impl Fn(Word) -> bool) -> Option<bool> {
    let object = borrowed(object);
    let class = object.class();
    if class.has_ancestor(is_wanted) { Some(true) } else { class.is_known_candid().then_some(false) }
}

/// The same for a class or a flat tuple of them. A metaclass may be any that leaves the test to `type`.
#[inline(always)]
fn instance_of_any(object: Word, classes: Word) -> Option<bool> {
    let test = |wanted: Word| {
        let is_own = borrowed(object).class().as_value().word() == wanted;
        if is_own {
            return Some(true);
        }
        borrowed(wanted).into_downcast::<TypeData>().filter(|class| class.class().is_known_to_test_plainly())?;
        known_instance(object, |class| class == wanted)
    };
    let Some(tuple) = exact::<TupleData>(classes) else { return test(classes) };
    for &class in super::items::tuple_words(tuple) {
        if test(class)? {
            return Some(true);
        }
    }
    Some(false)
}

/// Calls with `N` operands as a slice, then releases them.
#[inline(always)]
pub fn call_with_operands<const N: usize>(
    cx: Cx,
    first: usize,
    call: impl FnOnce(&[Value]) -> PyResult,
) -> PyResult<Ip> {
    let operands: [Borrowed; N] = core::array::from_fn(|index| cx.input(first + index));
    let result = call(Borrowed::as_values(&operands))?;
    for index in first..first + N {
        if cx.ip.owns(index) {
            drop(cx.fp.take(cx.ip.operand(index).into()));
        }
    }
    store_native(cx, result)
}

handler! {
    fn call_function[const N: usize](cpu) {
        guard!(cpu, exact::<BuiltinData>(cpu.word(0)).filter(|builtin| !builtin.is_constructor));
        cpu.call(|cx| {
            // SAFETY: the guard has checked it.
            let builtin = unsafe { cx.input(0).word().header().cast::<BuiltinData>() };
            call_with_operands::<N>(cx, 0, |operands| builtin.def.call(&builtin.receiver, cx.vm, general::calls::split(cx.ip, operands).1))
        })
    }

    fn call_method[const N: usize](cpu) {
        let method = guard!(cpu, exact::<MethodDescriptorData>(cpu.word(0)).filter(|_| cpu.word(1) != Word::EMPTY));
        let (receiver, owner) = (borrowed(cpu.word(1)), method.base.owner.as_value().word());
        if !receiver.class().is(&method.base.owner) && !receiver.class().has_ancestor(|class| class == owner) {
            return cpu.run(general::calls::call);
        }
        cpu.call(|cx| {
            // SAFETY: the guard has checked it.
            let (def, names) = (unsafe { cx.input(0).word().header().cast::<MethodDescriptorData>() }.def, keyword_names(cx.ip));
            call_with_operands::<N>(cx, 0, |operands| def.call(&operands[1], cx.vm, Args { values: &operands[2..], names }))
        })
    }

    fn call_type[const N: usize](cpu) {
        guard!(cpu, exact::<TypeData>(cpu.word(0)).filter(|class| class.spec.is_some()));
        cpu.call(|cx| {
            let class = cx.expect::<TypeData>(0)?;
            call_with_operands::<N>(cx, 0, |operands| class.instantiate(cx.vm, general::calls::split(cx.ip, operands).1))
        })
    }

    /// `range`, and the `GetIterator` after it.
    fn iterate_range[const N: usize](cpu) {
        guard!(cpu, if cpu.word(0) == RANGE.as_value().word());
        if !(cpu.word(1).is_int() && cpu.word(N / 2).is_int() && cpu.word(N - 1).is_int()) || N == 4 && cpu.word(3).int() == 0 {
            return cpu.jump(call_type::<N>);
        }
        cpu.call(|cx| {
            let argument = |index| cx.input(index).word().int();
            let (start, stop) = if N == 2 { (0, argument(1)) } else { (argument(1), argument(2)) };
            let step = if N == 4 { argument(3) } else { 1 };
            let data = RangeIteratorData { next: start.into(), step: step.into(), remaining: small_length(start, stop, step).into() };
            let iterator = RangeIterator::alloc(cx.vm, data)?;
            drop(cx.take(0));
            cx.fp.store(cx.ip.next().dst.into(), iterator.into());
            Ok(cx.ip.next().next())
        })
    }

    fn type_of(cpu) {
        guard!(cpu, if cpu.word(0) == TYPE.as_value().word() && cpu.word(1) != Word::EMPTY);
        let class = borrowed(cpu.word(1)).class().to_value().into_word();
        finish_intrinsic(cpu, class, cpu.consumed_if_owned(1))
    }

    fn length(cpu) {
        guard!(cpu, if calls_expected(cpu) && cpu.word(1) != Word::EMPTY);
        let Some(length) = known_length(cpu.word(1)).and_then(|length| Word::from_int(length as i64)) else {
            return cpu.run(|cx| cx.finish(cx.vm.len(&cx.input(1))?));
        };
        finish_intrinsic(cpu, length, cpu.consumed_if_owned(1))
    }

    fn magnitude(cpu) {
        let number = cpu.word(1);
        let result = if number.is_int() { Word::from_int(number.int().abs()) } else { Word::from_float(number.float().abs()) };
        finish_intrinsic(cpu, guard!(cpu, result.filter(|_| calls_expected(cpu))), Word::EMPTY)
    }

    fn extreme[const GREATEST: bool](cpu) {
        let (first, second) = (cpu.word(1), cpu.word(2));
        let (a, b) = (super::arithmetic::number(first), super::arithmetic::number(second));
        guard!(cpu, a.partial_cmp(&b).filter(|_| calls_expected(cpu)));
        finish_intrinsic(cpu, if (GREATEST && b > a) || (!GREATEST && b < a) { second } else { first }, Word::EMPTY)
    }

    fn is_instance(cpu) {
        guard!(cpu, if calls_expected(cpu) && cpu.word(1) != Word::EMPTY);
        let Some(answer) = instance_of_any(cpu.word(1), cpu.word(2)) else {
            return cpu.run(|cx| cx.finish(cx.vm.is_instance(&cx.input(1), &cx.input(2))?));
        };
        cpu.finish_consuming::<3>(Word::from_bool(answer))
    }

    fn get[const N: usize](cpu) {
        guard!(cpu, exact::<MethodDescriptorData>(cpu.word(0)).filter(|method| is_expected(cpu, method.def)));
        match super::keyed::get_or_default::<N>(cpu) {
            Some(value) => cpu.finish_consuming::<N>(retained(value)),
            None => cpu.jump(call_method::<N>),
        }
    }

    fn append(cpu) {
        guard!(cpu, exact::<MethodDescriptorData>(cpu.word(0)).filter(|method| is_expected(cpu, method.def)));
        let list = guard!(cpu, exact::<ListData>(cpu.word(1)));
        if !list.has_room() || !cpu.ip.has(mode::DISCARDED) {
            return cpu.jump(call_method::<3>);
        }
        core::mem::forget(list.push_within_capacity(owned(cpu.take(2))));
        // Its type holds the method.
        dies(cpu.consumed_if_owned(0));
        cpu.release_and_goto(cpu.consumed_if_owned(1), cpu.ip.next().next())
    }
}
