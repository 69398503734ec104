//! How `pickle` and `copy` take apart an object that does not say how itself.

use crate::object::Instance;
use crate::object::prelude::*;

/// The arguments for `__new__`, if the object names any.
fn new_arguments(vm: &Vm, object: &Value) -> PyResult<Option<(Ref<Tuple>, Option<Ref<Dict>>)>> {
    let Some(pair) = vm.call_special(object, name!("__getnewargs_ex__"), &[])? else {
        return match vm.call_special(object, name!("__getnewargs__"), &[])?.map(Value::into_ref::<Tuple>).transpose() {
            Ok(args) => Ok(args.map(|args| (args, None))),
            Err(other) => raise!(vm, TypeError, "__getnewargs__ should return a tuple, not '{}'", other.type_name()),
        };
    };
    let wrong = |place, kind, item: &Value| {
        raise!(
            vm,
            TypeError,
            "{place} item of the tuple returned by __getnewargs_ex__ must be a {kind}, not '{}'",
            item.type_name()
        )
    };
    match pair.downcast::<Tuple>().map(Tuple::items) {
        None => raise!(vm, TypeError, "__getnewargs_ex__ should return a tuple, not '{}'", pair.type_name()),
        Some([first, second]) => match (first.downcast::<Tuple>(), second.downcast::<Dict>()) {
            (Some(args), Some(keywords)) => Ok(Some((args.to_ref(), Some(keywords.to_ref())))),
            (None, _) => wrong("first", "tuple", first),
            _ => wrong("second", "dict", second),
        },
        Some(items) => raise!(vm, ValueError, "__getnewargs_ex__ should return a tuple of len 2, not {}", items.len()),
    }
}

fn slot_names(vm: &Vm, class: &Type) -> PyResult<Option<Ref<List>>> {
    let (names, source) = match class.own_attribute(name!("__slotnames__")) {
        Some(names) => (names, format!("{}.__slotnames__ should be", class.display_name())),
        None => (
            vm.call1(&vm.import_attribute("copyreg", "_slotnames")?, &class.as_value())?,
            "copyreg._slotnames didn't return".into(),
        ),
    };
    let list = names.non_none().cloned().map(Value::into_ref::<List>).transpose();
    list.map_err(|other| error!(vm, TypeError, "{source} a list or None, not {}", other.type_name()))
}

fn cannot_pickle(vm: &Vm, object: &Value) -> Raised {
    error!(vm, TypeError, "cannot pickle '{}' object", object.type_name())
}

/// The object's state. If that must be all that there is to it, a built-in's own data makes it unpicklable.
fn state(vm: &Vm, object: &Value, must_be_whole: bool) -> PyResult {
    let method = vm.get_attribute(object, name!("__getstate__"))?;
    let is_default =
        method.downcast::<crate::types::builtin::Builtin>().is_some_and(|method| OBJECT.defines(method.def));
    if is_default && must_be_whole && !object.class().is_plain() {
        return Err(cannot_pickle(vm, object));
    }
    vm.call(&method, &[])
}

fn reduce_with_new(vm: &Vm, object: &Value) -> PyResult {
    let class = object.class().to_ref();
    if class.spec.is_some() && class.native_new.get().is_none() {
        return Err(cannot_pickle(vm, object));
    }
    let arguments = new_arguments(vm, object)?;
    let (is_list, is_dict) = (object.downcast::<List>().is_some(), object.downcast::<Dict>().is_some());
    let (maker, args) = match &arguments {
        Some((args, Some(keywords))) if !keywords.is_empty() => {
            ("__newobj_ex__", (&class, args, keywords).into_py(vm)?)
        }
        _ => {
            let args = arguments.as_ref().map_or(&[][..], |(args, _)| args.items());
            ("__newobj__", Tuple::from_vec(vm, [&[class.to_value()], args].concat())?.into())
        }
    };
    let state = state(vm, object, arguments.is_none() && !is_list && !is_dict)?;
    let items = is_list.then(|| vm.iter(object)).transpose()?;
    let entries = is_dict.then(|| vm.iter(&vm.call_method(object, name!("items"), &[])?)).transpose()?;
    (vm.import_attribute("copyreg", maker)?, args, state, items, entries).into_py(vm)
}

fn reduce(vm: &Vm, object: &Value, protocol: i32) -> PyResult {
    if protocol >= 2 {
        reduce_with_new(vm, object)
    } else {
        vm.call2(&vm.import_attribute("copyreg", "_reduce_ex")?, object, &protocol.into())
    }
}

methods! { impl Instance as PICKLING:
    /// Tell pickle how to rebuild the object.
    #[signature = "($self, /)"]
    fn __reduce__(this: &Value, vm: &Vm) -> PyResult {
        reduce(vm, this, 0)
    }

    /// Tell pickle how to rebuild the object under a protocol.
    #[signature = "($self, protocol, /)"]
    fn __reduce_ex__(this: &Value, vm: &Vm, protocol: i32) -> PyResult {
        let name = name!("__reduce__");
        match vm.get_optional_attribute(this, name)?.filter(|_| !this.class().inherits_from(&OBJECT, name)) {
            Some(custom) => vm.call(&custom, &[]),
            None => reduce(vm, this, protocol),
        }
    }

    /// Return the object's attributes, for pickle.
    #[signature = "($self, /)"]
    pub fn __getstate__(this: &Value, vm: &Vm) -> PyResult {
        let dict = this.header().map_or(Ok(None), |header| header.dict(vm))?.filter(|dict| !dict.is_empty());
        let slots = Dict::new(vm)?;
        for name in slot_names(vm, &this.class().to_ref())?.map_or(Ok(Vec::new()), |names| names.to_vec(vm))? {
            vm.get_optional_attribute(this, vm.attribute_name(&name)?)?.map_or(Ok(()), |value| slots.set(vm, &name, value))?;
        }
        if slots.is_empty() { dict.into_py(vm) } else { (dict, slots).into_py(vm) }
    }
}
