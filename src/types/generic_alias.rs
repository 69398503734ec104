//! `types.GenericAlias`, the value of `list[int]`. Substituting for type variables is in `lib/_generics.py`.

use crate::object::attribute;
use crate::object::prelude::*;

payload! {
    pub struct GenericAlias(GenericAliasData) of GENERIC_ALIAS {
        pub origin: Value,
        pub args: Ref<Tuple>,
        parameters: Field<Option<Value>>,
        /// Whether it is `*tuple[int]`.
        unpacked: bool,
    }
}

native_type! {
    /// A generic class with its type arguments, such as list[int].
    pub static GENERIC_ALIAS: GenericAlias = "types.GenericAlias" {
        flags: BASE | WEAKREF,
        members: [GenericAlias::METHODS],
        slots: {
            repr: GenericAlias::repr,
            hash: |alias: &GenericAlias, vm: &Vm| -> PyResult<i64> { vm.hash(&(&alias.origin, &alias.args).into_py(vm)?) },
            compare: GenericAlias::compare,
            call: GenericAlias::call,
            getattr: GenericAlias::get_attribute,
            getitem: GenericAlias::substitute,
            iter: |alias: &GenericAlias, vm: &Vm| vm.iter(&(alias.with(vm, alias.args.clone(), true),).into_py(vm)?),
            or: Vm::union_type,
        },
    }
}

/// The attributes that are not passed on to the origin.
const OWN: &[&str] = &[
    "__class__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
    "__copy__",
    "__deepcopy__",
];

impl Vm {
    /// `types.GenericAlias(origin, item)`.
    pub fn generic_alias(&self, origin: &Value, item: &Value) -> PyResult {
        GenericAlias::create(self, &GENERIC_ALIAS, origin, item).into_py(self)
    }
}

/// How a type is written among the arguments of another.
pub fn type_text(vm: &Vm, item: &Value) -> PyResult<String> {
    if item.is(&Value::ELLIPSIS) {
        return Ok("...".into());
    }
    if !(vm.has_attribute(item, name!("__origin__"))? && vm.has_attribute(item, name!("__args__"))?)
        && let Some(name) = vm.get_optional_attribute(item, name!("__qualname__"))?
        && let Some(module) = vm.get_optional_attribute(item, name!("__module__"))?.filter(|module| !module.is_none())
    {
        let (module, name) = (vm.str(&module)?, vm.str(&name)?);
        return Ok(if *module == *"builtins" { name.to_string() } else { format!("{module}.{name}") });
    }
    Ok(vm.repr(item)?.to_string())
}

/// The type variables among `args`, found once and kept in `cache`.
pub fn parameters(vm: &Vm, args: &Tuple, cache: &Field<Option<Value>>) -> PyResult {
    if !cache.is_set() {
        cache.set(Some(vm.call1(&vm.import_attribute("_generics", "parameters")?, &args.as_value())?));
    }
    Ok(cache.get().into())
}

/// `args` with the items of a subscript in place of the type variables.
pub fn substituted(vm: &Vm, owner: &Value, args: &Tuple, parameters: Value, item: &Value) -> PyResult<Ref<Tuple>> {
    vm.to_tuple(&vm.call(
        &vm.import_attribute("_generics", "substitute")?,
        &[owner.clone(), args.into(), parameters, item.clone()],
    )?)
}

impl GenericAlias {
    fn create(vm: &Vm, class: &Type, origin: &Value, item: &Value) -> PyResult<Ref<GenericAlias>> {
        let args = item.clone().into_ref::<Tuple>().or_else(|item| Tuple::from_array(vm, [item]))?;
        GenericAlias::alloc_as(
            vm,
            class,
            GenericAliasData { origin: origin.clone(), args, parameters: Field::none(), unpacked: false },
        )
    }

    fn with(&self, vm: &Vm, args: Ref<Tuple>, unpacked: bool) -> PyResult<Ref<GenericAlias>> {
        GenericAlias::alloc(
            vm,
            GenericAliasData { origin: self.origin.clone(), args, parameters: Field::none(), unpacked },
        )
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let argument = |item: &Value| match item.exact::<List>() {
            Some(list) => Ok(format!(
                "[{}]",
                list.to_vec(vm)?.iter().map(|item| type_text(vm, item)).collect::<PyResult<Vec<_>>>()?.join(", ")
            )),
            None => type_text(vm, item),
        };
        let args = if self.args.is_empty() {
            "()".into()
        } else {
            self.args.items().iter().map(argument).collect::<PyResult<Vec<_>>>()?.join(", ")
        };
        Ok(format!("{}{}[{args}]", if self.unpacked { "*" } else { "" }, type_text(vm, &self.origin)?))
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let Some(other) = other.downcast::<GenericAlias>() else { return Ok(Value::NOT_IMPLEMENTED) };
        let equal = self.unpacked == other.unpacked
            && vm.equals(&self.origin, &other.origin)?
            && vm.equals(&self.args.as_value(), &other.args.as_value())?;
        Ok(Value::from_equality(Some(equal), op))
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let instance = vm.call_with(&self.origin, args)?;
        if vm.set_attribute(&instance, name!("__orig_class__"), &self.as_value()).is_err() {
            vm.discard(&exc::AttributeError).or_else(|_| vm.discard(&exc::TypeError))?;
        }
        Ok(instance)
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        if name == "__bases__" || OWN.iter().any(|&own| name == own) {
            attribute::generic_get(&self.as_value(), vm, name)
        } else {
            vm.get_attribute(&self.origin, name)
        }
    }

    fn substitute(&self, vm: &Vm, item: &Value) -> PyResult<Ref<GenericAlias>> {
        self.with(vm, substituted(vm, &self.as_value(), &self.args, self.__parameters__(vm)?, item)?, self.unpacked)
    }
}

methods! { impl GenericAlias as METHODS:
    /// Create the alias origin[args].
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<GenericAlias>> {
        let args = args.between(vm, "GenericAlias", 2, 2)?;
        GenericAlias::create(vm, cls, &args[0], &args[1])
    }

    /// Stand for the origin among the bases of a class.
    #[signature = "($self, bases, /)"]
    fn __mro_entries__(&self, _vm: &Vm, _bases: &Value) -> (Value,) {
        (self.origin.clone(),)
    }

    /// Refuse to check instances.
    #[signature = "($self, instance, /)"]
    fn __instancecheck__(&self, vm: &Vm, _instance: &Value) -> PyResult {
        raise!(vm, TypeError, "isinstance() argument 2 cannot be a parameterized generic")
    }

    /// Refuse to check subclasses.
    #[signature = "($self, subclass, /)"]
    fn __subclasscheck__(&self, vm: &Vm, _class: &Value) -> PyResult {
        raise!(vm, TypeError, "issubclass() argument 2 cannot be a parameterized generic")
    }

    /// Say how to pickle the alias.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        if self.unpacked {
            return (vm.import_attribute("_generics", "unpack"), (self.with(vm, self.args.clone(), false),)).into_py(vm);
        }
        (self.class(), (&self.origin, &self.args)).into_py(vm)
    }

    /// List the origin's attributes and the alias's own.
    #[signature = "($self, /)"]
    fn __dir__(&self, vm: &Vm) -> PyResult<Vec<Value>> {
        let mut names = vm.collect(&vm.call1(&vm.import_attribute("builtins", "dir")?, &self.origin)?)?;
        names.retain(|name| !name.downcast::<Str>().is_some_and(|name| OWN.iter().any(|&own| name == own)));
        names.extend(OWN.iter().map(|own| Str::intern_static(own).into()));
        Ok(names)
    }

    #[getter]
    fn __origin__(&self, _vm: &Vm) -> Value {
        self.origin.clone()
    }

    #[getter]
    fn __args__(&self, _vm: &Vm) -> Ref<Tuple> {
        self.args.clone()
    }

    #[getter]
    fn __unpacked__(&self, _vm: &Vm) -> bool {
        self.unpacked
    }

    #[getter]
    fn __parameters__(&self, vm: &Vm) -> PyResult {
        parameters(vm, &self.args, &self.parameters)
    }

    #[getter]
    fn __typing_unpacked_tuple_args__(&self, _vm: &Vm) -> Option<Ref<Tuple>> {
        (self.unpacked && self.origin.is_object(&TUPLE)).then(|| self.args.clone())
    }
}
