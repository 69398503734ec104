//! Making a class.

use super::inheritance::best_base;
use super::namespace::add_instance_attribute;
use crate::object::prelude::*;
use crate::types::cell::VariableCell;
use crate::types::descriptor::{DataDescriptor, DescriptorData, MEMBER_DESCRIPTOR, Storage};
use crate::types::function::Function;
use crate::types::method::{ClassMethod, StaticMethod};
use crate::types::superclass::Super;

/// The metaclass that derives from this one and from those of all the bases.
pub fn most_derived_metaclass(vm: &Vm, metaclass: &Type, bases: &Tuple) -> PyResult<Ref<Type>> {
    let choose = |winner: Ref<Type>, base: &Value| match base.class() {
        other if winner.is_subtype(other) => Ok(winner),
        other if other.is_subtype(&winner) => Ok(other.to_ref()),
        _ => raise!(
            vm,
            TypeError,
            "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases"
        ),
    };
    bases.items().iter().try_fold(metaclass.to_ref(), choose)
}

/// What a class adds to its instances.
struct Additions {
    flags: TypeFlags,
    slots: Vec<Value>,
}

/// The name that `__name` stands for inside a class.
fn mangle(vm: &Vm, class: &Str, name: &Str) -> PyResult<Ref<Str>> {
    let class = &class.as_bytes()[class.as_bytes().iter().take_while(|&&byte| byte == b'_').count()..];
    match name.as_bytes() {
        text if text.starts_with(b"__") && !text.ends_with(b"__") && !class.is_empty() => {
            Str::intern(vm, &[b"_", class, text].concat())
        }
        text => Str::intern(vm, text),
    }
}

fn additions(vm: &Vm, name: &Str, base: &Type, bases: &Tuple, namespace: &Dict) -> PyResult<Additions> {
    let mut possible = (TypeFlags::DICT | TypeFlags::WEAKREF) - base.flags();
    if base.is_subtype(&TYPE) {
        possible -= TypeFlags::DICT;
    }
    if base.has_flag(TypeFlags::VARIABLE) {
        possible -= TypeFlags::WEAKREF;
    }
    let Some(declared) = namespace.get_str(name!("__slots__")) else {
        return Ok(Additions { flags: possible, slots: Vec::new() });
    };
    let declared = if declared.downcast::<Str>().is_some() { vec![declared] } else { vm.collect(&declared)? };
    if !declared.is_empty() && base.has_flag(TypeFlags::VARIABLE) {
        return raise!(vm, TypeError, "nonempty __slots__ not supported for subtype of '{}'", base.display_name());
    }
    let (mut flags, mut slots) = (TypeFlags::empty(), Vec::new());
    for item in &declared {
        let slot = item
            .downcast::<Str>()
            .ok_or_else(|| error!(vm, TypeError, "__slots__ items must be strings, not '{}'", item.type_name()))?;
        match slot.as_bytes() {
            _ if !slot.is_identifier() => return raise!(vm, TypeError, "__slots__ must be identifiers"),
            b"__dict__" if (possible - flags).contains(TypeFlags::DICT) => flags |= TypeFlags::DICT,
            b"__dict__" => return raise!(vm, TypeError, "__dict__ slot disallowed: we already got one"),
            b"__weakref__" if (possible - flags).contains(TypeFlags::WEAKREF) => flags |= TypeFlags::WEAKREF,
            b"__weakref__" => return raise!(vm, TypeError, "__weakref__ slot disallowed: we already got one"),
            _ => slots.push(mangle(vm, name, slot)?),
        }
    }
    let is_transient =
        |slot: &Str| matches!(slot.as_bytes(), b"__qualname__" | b"__classcell__" | b"__classdictcell__");
    if let Some(slot) = slots.iter().find(|slot| namespace.get_str(slot).is_some() && !is_transient(slot)) {
        return raise!(vm, ValueError, "'{slot}' in __slots__ conflicts with class variable");
    }
    slots.sort_by(|a, b| a.as_bytes().cmp(b.as_bytes()));
    let of_others =
        bases.items().iter().filter_map(Value::downcast::<Type>).fold(flags, |all, base| all | base.flags());
    Ok(Additions { flags: of_others & possible, slots: slots.into_iter().map(Value::from).collect() })
}

pub(super) fn check_name(vm: &Vm, name: &Str) -> PyResult<()> {
    if name.to_utf8(vm)?.contains('\0') {
        raise!(vm, ValueError, "type name must not contain null characters")
    } else {
        Ok(())
    }
}

/// Gives the entries that a class body leaves implicit their explicit form.
fn complete_namespace(vm: &Vm, namespace: &Dict) -> PyResult<()> {
    if namespace.get_str(name!("__module__")).is_none()
        && let Some(module) = vm.current_globals().and_then(|globals| globals.get_str(name!("__name__")))
    {
        namespace.set_str(vm, name!("__module__"), module)?;
    }
    namespace
        .get_str(name!("__doc__"))
        .as_ref()
        .and_then(Value::downcast::<Str>)
        .map(|doc| doc.to_utf8(vm))
        .transpose()?;
    let function = |name| namespace.get_str(name).filter(|value| value.exact::<Function>().is_some());
    if let Some(new) = function(name!("__new__")) {
        namespace.set_str(vm, name!("__new__"), StaticMethod::new(vm, new)?.into())?;
    }
    for name in [name!("__init_subclass__"), name!("__class_getitem__")] {
        function(name)
            .map_or(Ok(()), |function| namespace.set_str(vm, name, ClassMethod::new(vm, function)?.into()))?;
    }
    Ok(())
}

/// Fills the cell that a class body has left in its namespace, if any.
fn fill_cell(vm: &Vm, namespace: &Dict, name: &Str, content: Value) -> PyResult<()> {
    match namespace.remove(vm, &name.as_value())?.map(Value::into_ref::<VariableCell>) {
        Some(Err(other)) => {
            return raise!(
                vm,
                TypeError,
                "{name} must be a nonlocal cell, not {}",
                vm.repr(&other.class().as_value())?
            );
        }
        Some(Ok(cell)) => cell.content.set(Some(content)),
        None => {}
    }
    Ok(())
}

impl Type {
    /// Makes a class at run time, as `type(name, bases, {"__module__": ..})` does. `name` is "module.Name".
    pub fn create(vm: &Vm, name: &str, bases: &[&Type], doc: &str) -> PyResult<Ref<Type>> {
        let (module, name) = name.rsplit_once('.').unwrap_or(("builtins", name));
        let (namespace, bases) =
            (Dict::new(vm)?, Tuple::from_fn(vm, bases.len(), |index| Ok(bases[index].to_value()))?);
        namespace.set_str(vm, name!("__module__"), module.into_py(vm)?)?;
        namespace.set_str(vm, name!("__doc__"), Some(doc).filter(|doc| !doc.is_empty()).into_py(vm)?)?;
        Type::build(vm, &TYPE, &*Str::new(vm, name)?, &bases, namespace)
    }

    fn build(vm: &Vm, metaclass: &Type, name: &Str, bases: &Tuple, namespace: Ref<Dict>) -> PyResult<Ref<Type>> {
        let bases = if bases.is_empty() { Tuple::from_array(vm, [OBJECT.to_value()])? } else { bases.to_ref() };
        let base = best_base(vm, &bases)?;
        let Additions { flags, slots } = additions(vm, name, &base, &bases, &namespace)?;
        check_name(vm, name)?;
        complete_namespace(vm, &namespace)?;
        let qualname = namespace.remove(vm, &name!("__qualname__").as_value())?.map(Value::into_ref::<Str>).transpose();
        let qualname = qualname
            .map_err(|other| error!(vm, TypeError, "type __qualname__ must be a str, not {}", other.type_name()))?;

        let class = Type::derive(vm, metaclass, &base, flags | TypeFlags::BASE, slots.len())?;
        class.name.set(Some(name.to_ref()));
        class.qualname.set(qualname.or_else(|| Some(name.to_ref())));
        class.dict.set(Some(namespace.clone()));
        class.set_bases(bases.clone());
        fill_cell(vm, &namespace, name!("__classcell__"), class.to_value())?;
        fill_cell(vm, &namespace, name!("__classdictcell__"), namespace.to_value())?;
        for (index, slot) in slots.iter().filter_map(Value::downcast::<Str>).enumerate() {
            let storage = Storage::Slot(base.slot_count() + index);
            namespace.set_str(
                vm,
                slot,
                DataDescriptor::new(vm, &MEMBER_DESCRIPTOR, DescriptorData::new(&class, slot), storage)?,
            )?;
        }
        class.slot_names.set(Some(Tuple::from_vec(vm, slots)?));
        flags.iter().try_for_each(|flag| add_instance_attribute(vm, &class, &namespace, flag))?;
        namespace.set_default(vm, &name!("__doc__").as_value(), &Value::NONE)?;
        if namespace.get_str(name!("__eq__")).is_some() {
            namespace.set_default(vm, &name!("__hash__").as_value(), &Value::NONE)?;
        }

        // A metaclass's `mro()` sees the class before it is complete, when it behaves as its base does.
        class.inherit_slots(&base, &namespace);
        class.update_mro(vm)?;
        let has_plain_mro = metaclass.inherits_from(&TYPE, name!("mro"));
        if bases.len() > 1 || !has_plain_mro {
            if has_plain_mro {
                class.update_disputed_slots(&bases)
            } else {
                class.update_all_slots()
            }
            let patterns = TypeFlags::SEQUENCE | TypeFlags::MAPPING;
            class.set_flag(patterns, false);
            class.find_in_mro(|other| other.has_flag(patterns).then(|| class.set_flag(other.flags() & patterns, true)));
        }
        Ok(class)
    }

    fn announce_names(&self, vm: &Vm) -> PyResult<()> {
        // A hook may change the namespace, or give one to the class of a later value.
        let has_hook = |(_, value): &(Value, Value)| value.class().lookup(name!("__set_name__")).is_some();
        let rest: Vec<_> = self.namespace(vm)?.entries().skip_while(|entry| !has_hook(entry)).collect();
        for (name, value) in rest {
            let Some(method) = vm.lookup_special(&value, name!("__set_name__"))? else { continue };
            if vm.call2(&method, &self.as_value(), &name).is_err() {
                let (exception, kind) = (vm.take_exception(), value.type_name());
                let note = format!(
                    "Error calling __set_name__ on '{kind}' instance {} in '{}'",
                    vm.repr(&name)?,
                    self.display_name()
                );
                exception.add_note(vm, &note.into_py(vm)?)?;
                return Err(vm.restore_exception(exception));
            }
        }
        Ok(())
    }
}

fn argument<'a, T: crate::object::Payload>(vm: &Vm, args: &'a [Value], index: usize) -> PyResult<&'a Object<T>> {
    let (wanted, found) = (T::class().static_name(), args[index].type_name());
    args[index]
        .downcast::<Object<T>>()
        .ok_or_else(|| error!(vm, TypeError, "type.__new__() argument {} must be {wanted}, not {found}", index + 1))
}

methods! { impl Type as CONSTRUCTION:
    /// Create a class from its name, bases and namespace.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult {
        let given = args.positional();
        match given.len() {
            3 => {}
            1 if cls.is(&TYPE) && args.names.is_some() => return raise!(vm, TypeError, "type() takes no keyword arguments"),
            _ if cls.is(&TYPE) => return raise!(vm, TypeError, "type() takes 1 or 3 arguments"),
            count => return raise!(vm, TypeError, "type.__new__() takes exactly 3 arguments ({count} given)"),
        }
        let (name, bases, source): (&Str, &Tuple, &Dict) = (argument(vm, given, 0)?, argument(vm, given, 1)?, argument(vm, given, 2)?);
        for base in bases.items().iter().filter(|base| base.downcast::<Type>().is_none()) {
            if vm.has_attribute(base, name!("__mro_entries__"))? {
                return raise!(vm, TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
            }
        }
        let metaclass = most_derived_metaclass(vm, cls, bases)?;
        if !metaclass.is(cls) && metaclass.native_new.get().is_none() {
            return vm.call_prepending(&vm.get_attribute(&metaclass.as_value(), name!("__new__"))?, &metaclass.as_value(), args);
        }
        let namespace = Dict::new(vm)?;
        namespace.update(vm, &source.as_value())?;
        let class = Type::build(vm, &metaclass, name, bases, namespace)?;
        class.announce_names(vm)?;
        if class.find_in_mro(|other| other.is(&class).then_some(())).is_none() {
            return raise!(vm, TypeError, "super(type, obj): obj must be an instance or subtype of type");
        }
        let hook = Super::find_method(vm, &class, &class.as_value(), name!("__init_subclass__"))?;
        hook.call(vm, &class.as_value(), Args { values: &args.values[3..], names: args.names })?;
        Ok(class.into())
    }

    /// Check the number of arguments.
    #[signature = "($self, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        match args.positional().len() {
            1 if args.names.is_some() => raise!(vm, TypeError, "type.__init__() takes no keyword arguments"),
            1 | 3 => Ok(()),
            _ => raise!(vm, TypeError, "type.__init__() takes 1 or 3 arguments"),
        }
    }

    /// Return the namespace for a class body to run in.
    #[classmethod]
    #[signature = "($type, *args, **kwargs)"]
    fn __prepare__(_cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Dict>> {
        Dict::new(vm)
    }
}
