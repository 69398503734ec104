//! `attrgetter`, `itemgetter` and `methodcaller`.

use crate::modules::functools::describe_arguments;
use crate::object::prelude::*;
use crate::types::sequence::join_reprs;

payload! {
    pub struct AttributeGetter(AttributeGetterData) of ATTRIBUTE_GETTER {
        names: Ref<Tuple>,
        /// Each name, split at its dots.
        paths: Vec<Vec<Ref<Str>>>,
    }
}
payload! { pub struct ItemGetter(ItemGetterData) of ITEM_GETTER { keys: Ref<Tuple> } }
payload! { pub struct MethodCaller(MethodCallerData) of METHOD_CALLER { name: Ref<Str>, args: Ref<Tuple>, keywords: Ref<Dict> } }

native_type! {
    /// A function that returns attributes of its argument.
    pub static ATTRIBUTE_GETTER: AttributeGetter = "operator.attrgetter" {
        members: [AttributeGetter::METHODS],
        slots: { call: AttributeGetter::call, repr: |getter: &AttributeGetter, vm| describe(vm, &getter.as_value(), &getter.names) },
    }
    /// A function that returns items of its argument.
    pub static ITEM_GETTER: ItemGetter = "operator.itemgetter" {
        members: [ItemGetter::METHODS],
        slots: { call: ItemGetter::call, repr: |getter: &ItemGetter, vm| describe(vm, &getter.as_value(), &getter.keys) },
    }
    /// A function that calls a method of its argument.
    pub static METHOD_CALLER: MethodCaller = "operator.methodcaller" {
        members: [MethodCaller::METHODS],
        slots: { call: MethodCaller::call, repr: MethodCaller::repr },
    }
}

fn describe(vm: &Vm, getter: &Value, args: &Tuple) -> PyResult<Ref<Str>> {
    let Some(_guard) = vm.enter_repr(getter) else {
        return Str::format(vm, format_args!("{}(...)", getter.type_name()));
    };
    join_reprs(vm, &format!("{}(", getter.type_name()), args.items().iter().cloned(), ")")
}

/// One result as it is, or a tuple of several.
#[inline]
fn one_or_tuple(vm: &Vm, count: usize, mut get: impl FnMut(usize) -> PyResult) -> PyResult {
    if count == 1 { get(0) } else { Tuple::from_fn(vm, count, get).into_py(vm) }
}

fn some_arguments(vm: &Vm, function: &str, args: Args) -> PyResult<Ref<Tuple>> {
    Tuple::new(vm, args.between(vm, function, 1, args.values.len().max(1))?)
}

impl AttributeGetter {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let object = &args.between(vm, "attrgetter", 1, 1)?[0];
        one_or_tuple(vm, self.paths.len(), |index| {
            self.paths[index].iter().try_fold(object.clone(), |object, name| vm.get_attribute(&object, name))
        })
    }
}

methods! { impl AttributeGetter as METHODS:
    /// Get the attributes with these names, which may have dots.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<AttributeGetter>> {
        let names = some_arguments(vm, "attrgetter", args)?;
        let split = |name: &Value| {
            let name = name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "attribute name must be a string"))?;
            name.as_bytes().split(|&byte| byte == b'.').map(|part| Str::intern(vm, part)).collect()
        };
        AttributeGetter::alloc(vm, AttributeGetterData { paths: names.items().iter().map(split).collect::<PyResult<_>>()?, names })
    }

    /// Say how to pickle it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), &self.names).into_py(vm)
    }
}

impl ItemGetter {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let (container, keys) = (&args.between(vm, "itemgetter", 1, 1)?[0], self.keys.items());
        let in_tuple = |key: &Value| container.exact::<Tuple>()?.items().get(key.as_small_int()? as usize).cloned();
        one_or_tuple(vm, keys.len(), |index| {
            in_tuple(&keys[index]).map_or_else(|| vm.get_item(container, &keys[index]), Ok)
        })
    }
}

methods! { impl ItemGetter as METHODS:
    /// Get the items with these keys.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<ItemGetter>> {
        ItemGetter::alloc(vm, ItemGetterData { keys: some_arguments(vm, "itemgetter", args)? })
    }

    /// Say how to pickle it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        (self.class(), &self.keys).into_py(vm)
    }
}

impl MethodCaller {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let (_depth, object) =
            (vm.recurse(" while calling a Python object")?, &args.between(vm, "methodcaller", 1, 1)?[0]);
        match self.keywords.is_empty() {
            true => vm.call_method(object, &self.name, self.args.items()),
            false => vm.call_dict(&vm.get_attribute(object, &self.name)?, self.args.items(), Some(&self.keywords)),
        }
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let Some(_guard) = vm.enter_repr(&self.as_value()) else { return Ok("operator.methodcaller(...)".into()) };
        Ok(format!(
            "operator.methodcaller({}{})",
            vm.repr(&self.name.as_value())?,
            describe_arguments(vm, self.args.items(), &self.keywords)?
        ))
    }
}

methods! { impl MethodCaller as METHODS:
    /// Call the method with this name, with these arguments.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<MethodCaller>> {
        let Some((name, args)) = args.split_first() else { return raise!(vm, TypeError, "methodcaller needs at least one argument, the method name") };
        let name = Str::intern(vm, name.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "method name must be a string"))?.as_bytes())?;
        MethodCaller::alloc(vm, MethodCallerData { name, args: Tuple::new(vm, args.positional())?, keywords: args.keyword_dict(vm)? })
    }

    /// Say how to pickle it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        if self.keywords.is_empty() {
            return (self.class(), Tuple::from_array(vm, [self.name.to_value()])?.concat(vm, &self.args.as_value())).into_py(vm);
        }
        let partial = vm.import_attribute("functools", "partial")?;
        (vm.call_dict(&partial, &[self.class().into(), self.name.to_value()], Some(&self.keywords)), &self.args).into_py(vm)
    }
}
