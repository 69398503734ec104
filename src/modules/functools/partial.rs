//! `functools.partial`.

use crate::object::Slot;
use crate::object::prelude::*;

payload! {
    pub struct Partial(PartialData) of PARTIAL { function: Field<Value>, args: Field<Ref<Tuple>>, keywords: Field<Ref<Dict>> }
}

native_type! {
    /// A function with some of its arguments given in advance.
    pub static PARTIAL: Partial = "functools.partial" {
        flags: BASE | DICT | WEAKREF,
        members: [Partial::METHODS, crate::types::namespace::OWN_DICT, crate::types::sequence::GENERIC],
        slots: { call: Partial::call, repr: Partial::repr },
    }
}

/// The arguments as `repr` shows them in a call, each after a comma.
pub fn describe_arguments(vm: &Vm, args: &[Value], keywords: &Dict) -> PyResult<String> {
    let positional = args.iter().map(|value| Ok(format!(", {}", vm.repr(value)?)));
    positional
        .chain(keywords.entries().map(|(name, value)| Ok(format!(", {}={}", vm.str(&name)?, vm.repr(&value)?))))
        .collect()
}

impl Partial {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let _depth = vm.recurse(" while calling a Python object")?;
        let (function, first, mut keywords) = (self.function.get(), self.args.get(), self.keywords.get());
        let mut values: smallvec::SmallVec<Borrowed, 8> =
            first.items().iter().chain(args.values).map(Value::borrowed).collect();
        if keywords.is_empty() {
            return vm.call_with(&function, Args { values: Borrowed::as_values(&values), names: args.names });
        }
        if args.names.is_some() {
            values.truncate(values.len() - args.keyword_count());
            keywords = keywords.copy(vm)?;
            args.keywords().try_for_each(|(name, value)| keywords.set_str(vm, name, value.clone()))?;
        }
        vm.call_dict(&function, Borrowed::as_values(&values), Some(&keywords))
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Ok("...".into()) };
        let (function, arguments) =
            (self.function.get(), describe_arguments(vm, self.args.get().items(), &self.keywords.get())?);
        let function = vm.repr(&function)?;
        Ok(format!("{}({function}{arguments})", self.class().display_name()))
    }

    fn attributes(&self) -> Option<Ref<Dict>> {
        self.header().dict_field().and_then(Field::get)
    }
}

methods! { impl Partial as METHODS:
    /// Give a function its first arguments, and keywords.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Partial>> {
        let Some((function, args)) = args.split_first() else { return raise!(vm, TypeError, "type 'partial' takes at least one argument") };
        if !vm.is_callable(function) {
            return raise!(vm, TypeError, "the first argument must be callable");
        }
        let inner = function.downcast::<Partial>().filter(|inner| inner.class().shares_slot(&PARTIAL, Slot::Call) && inner.attributes().is_none());
        let (function, first, keywords) = match inner {
            Some(inner) => (inner.function.get(), inner.args.get(), inner.keywords.get().copy(vm)?),
            None => (function.clone(), Tuple::empty(), Dict::new(vm)?),
        };
        args.keywords().try_for_each(|(name, value)| keywords.set_str(vm, name, value.clone()))?;
        let args = first.concat(vm, &Tuple::new(vm, args.positional())?.as_value())?.into();
        Partial::alloc_as(vm, cls, PartialData { function: function.into(), args, keywords: keywords.into() })
    }

    /// Say how to pickle it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), (self.function.get(),), (self.function.get(), self.args.get(), self.keywords.get(), self.attributes())).into_py(vm)
    }

    /// Restore the function, the arguments and the attributes.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let is_dict = |value: &Value| value.is_none() || value.is_a(&DICT);
        match state.downcast::<Tuple>().map(Tuple::items) {
            Some([function, args, keywords, attributes]) if vm.is_callable(function) && args.is_a(&TUPLE) && is_dict(keywords) && is_dict(attributes) => {
                self.function.set(function.clone());
                self.args.set(vm.to_tuple(args)?);
                self.keywords.set(match keywords.downcast::<Dict>() {
Some(plain) if plain.is_exact() => plain.to_ref(),
other => other.map_or_else(|| Dict::new(vm), |keywords| keywords.copy(vm))?,
});
                self.header().dict_field().inspect(|field| field.set(attributes.downcast::<Dict>().map(Dict::to_ref)));
                Ok(())
            }
            _ => raise!(vm, TypeError, "invalid partial state"),
        }
    }

    #[getter]
    fn func(&self, _vm: &Vm) -> Value {
        self.function.get()
    }

    #[getter]
    fn py_args(&self, _vm: &Vm) -> Ref<Tuple> {
        self.args.get()
    }

    #[getter]
    fn py_keywords(&self, _vm: &Vm) -> Ref<Dict> {
        self.keywords.get()
    }
}
