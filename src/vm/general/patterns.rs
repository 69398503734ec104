//! The instructions of `match`. A failed match gives `None`.

use super::prelude::*;
use crate::types::set::Set;
use crate::types::tuple::TupleData;
use smallvec::SmallVec;

pub fn length(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.vm.len(&cx.input(0))?)
}

pub fn match_kind(cx: Cx) -> PyResult<Ip> {
    cx.finish(cx.input(0).class().has_flag(TypeFlags::from_bits_retain(cx.ip.index() as u32)))
}

pub fn match_keys(cx: Cx) -> PyResult<Ip> {
    let (vm, subject, keys) = (cx.vm, cx.input(0), cx.expect::<TupleData>(1)?);
    let (seen, mut values) = (Set::new(vm)?, SmallVec::<Value, 4>::new());
    for key in keys.items() {
        seen.add(vm, key.clone())?;
        if seen.len() == values.len() {
            return raise!(vm, ValueError, "mapping pattern checks duplicate key ({})", vm.repr(key)?);
        }
        let value = match subject.exact::<Dict>() {
            Some(dict) => dict.get(vm, key)?,
            // `get` does not add a missing key, as indexing a `defaultdict` would.
            None => Some(vm.call_method(&subject, name!("get"), &[key.clone(), seen.to_value()])?),
        };
        let Some(value) = value.filter(|value| !value.is_object(&seen)) else { return cx.finish(Value::NONE) };
        values.push(value);
    }
    cx.finish(Tuple::take_from(vm, &mut values)?)
}

/// The operands are the subject, the class and the names of the keyword patterns.
pub fn match_class(cx: Cx) -> PyResult<Ip> {
    let (vm, subject, class, keywords) = (cx.vm, cx.input(0), cx.input(1), cx.expect::<TupleData>(2)?);
    let class =
        class.downcast::<Type>().ok_or_else(|| error!(vm, TypeError, "called match pattern must be a class"))?;
    if !vm.is_instance(&subject, &class.as_value())? {
        return cx.finish(Value::NONE);
    }
    let (count, class_name) = (cx.ip.cache[0].get() as usize, class.display_name());
    let declared =
        if count == 0 { None } else { vm.get_optional_attribute(&class.as_value(), name!("__match_args__"))? };
    let positional = match &declared {
        Some(names) => names.exact::<Tuple>().map(Tuple::items).ok_or_else(|| {
            error!(vm, TypeError, "{class_name}.__match_args__ must be a tuple (got {})", names.type_name())
        })?,
        None => &[],
    };
    let matches_self = declared.is_none() && class.has_flag(TypeFlags::MATCH_SELF);
    let allowed = positional.len() + usize::from(matches_self);
    if count > allowed {
        let plural = if allowed == 1 { "" } else { "s" };
        return raise!(
            vm,
            TypeError,
            "{class_name}() accepts {allowed} positional sub-pattern{plural} ({count} given)"
        );
    }
    let mut values: SmallVec<Value, 4> =
        (matches_self && count == 1).then(|| subject.clone_value()).into_iter().collect();
    let names = || positional.iter().take(count).chain(keywords.items());
    for (index, name) in names().enumerate() {
        let Some(text) = name.exact::<Str>() else {
            return raise!(vm, TypeError, "__match_args__ elements must be strings (got {})", name.type_name());
        };
        if names().take(index).any(|earlier| earlier.quick_equals(name) == Some(true)) {
            return raise!(vm, TypeError, "{class_name}() got multiple sub-patterns for attribute {}", vm.repr(name)?);
        }
        let Some(value) = vm.get_optional_attribute(&subject, text)? else { return cx.finish(Value::NONE) };
        values.push(value);
    }
    cx.finish(Tuple::take_from(vm, &mut values)?)
}
