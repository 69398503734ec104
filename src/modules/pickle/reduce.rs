//! Pickling objects by name, and by the recipes that `__reduce__` gives.

use super::dump::Dumper;
use super::opcode::*;
use super::{cannot_dump, follow, is_local, translate};
use crate::object::prelude::*;

/// The name of the module that holds an object under a dotted name.
fn home_of(vm: &Vm, object: &Value, path: &Str) -> PyResult {
    if let Some(name) = vm.get_optional_attribute(object, name!("__module__"))?.filter(|name| !name.is_none()) {
        return Ok(name);
    }
    let modules = vm.import_attribute("sys", "modules")?;
    for name in vm.collect(&modules)? {
        let is_main = name.downcast::<Str>().is_some_and(|name| name == "__main__" || name == "__mp_main__");
        if !is_main && follow(vm, &vm.get_item(&modules, &name)?, path)?.is_some_and(|(_, found)| found.is(object)) {
            return Ok(name);
        }
    }
    Ok(name!("__main__").into())
}

impl Dumper<'_> {
    pub fn save_by_reduction(&mut self, object: &Value) -> PyResult<()> {
        let (vm, class) = (self.vm, object.class().to_ref());
        let custom = self.reducer_override.as_ref().map(|reduce| vm.call1(reduce, object)).transpose()?;
        let instance = [Value::NONE, Value::ELLIPSIS, Value::NOT_IMPLEMENTED]
            .into_iter()
            .find(|only| object.is_object(only.class()));
        let recipe = match (custom.filter(|recipe| !recipe.is_not_implemented()), instance) {
            (Some(recipe), _) => recipe,
            (_, Some(instance)) => (&TYPE, (instance,)).into_py(vm)?,
            _ if class.is(&TYPE) || class.static_name() == "function" => return self.save_global(object, None),
            _ => {
                let table =
                    self.dispatch_table.clone().map_or_else(|| vm.import_attribute("copyreg", "dispatch_table"), Ok)?;
                match vm.get_optional_item(&table, &class.as_value())? {
                    Some(reduce) => vm.call1(&reduce, object)?,
                    None if class.is_subtype(&TYPE) => return self.save_global(object, None),
                    None => match vm.get_optional_attribute(object, name!("__reduce_ex__"))? {
                        Some(reduce) => vm.call1(&reduce, &self.protocol.into())?,
                        None => vm.call_method(object, name!("__reduce__"), &[])?,
                    },
                }
            }
        };
        if recipe.is_a(&STR) { self.save_global(object, Some(recipe)) } else { self.save_recipe(&recipe, object) }
    }

    fn save_global(&mut self, object: &Value, name: Option<Value>) -> PyResult<()> {
        let vm = self.vm;
        let name =
            name.map_or_else(|| vm.get_optional_attribute(object, name!("__qualname__")), |name| Ok(Some(name)))?;
        let name = name.map_or_else(|| vm.get_attribute(object, name!("__name__")), Ok)?;
        let path = vm.attribute_name(&name)?;
        if is_local(path) {
            return raise!(vm, AttributeError, "Can't pickle local object {}", vm.repr(&name)?);
        }
        let home = home_of(vm, object, path)?;
        let refuse = |reason: String| cannot_dump(vm, &format!("Can't pickle {}: {reason}", vm.repr(object)?));
        let Some(Ok(module)) = home.downcast::<Str>().and_then(Str::as_str).map(|home| vm.import(home)) else {
            return refuse(format!("import of module {} failed", vm.repr(&home)?));
        };
        let parent = match follow(vm, &module, path).map_err(|_| vm.clear_exception()) {
            Ok(Some((parent, found))) if found.is(object) => parent,
            Ok(Some(_)) => return refuse(format!("it's not the same object as {}.{path}", vm.str(&home)?)),
            _ => return refuse(format!("attribute lookup {path} on {} failed", vm.str(&home)?)),
        };
        let registry = vm.import_attribute("copyreg", "_extension_registry")?;
        if let Some(code) =
            vm.get_optional_item(&registry, &(&home, &name).into_py(vm)?)?.filter(|_| self.protocol >= 2)
        {
            return match vm.to_isize(&code)? as u64 {
                code @ 1..0x100 => self.numbered(EXT1, code, 1),
                code @ 1..0x1_0000 => self.numbered(EXT2, code, 2),
                code @ 1..0x8000_0000 => self.numbered(EXT4, code, 4),
                code => raise!(vm, RuntimeError, "extension code {} is out of range", code as i64),
            };
        }
        let last = match memchr::memrchr(b'.', path.as_bytes()) {
            Some(dot) => Str::from_text(vm, &path.as_bytes()[dot + 1..])?.into(),
            None => name.clone(),
        };
        if self.protocol >= 4 {
            self.save(&home)?;
            self.save(if parent.is(&module) { &last } else { &name })?;
            self.write(&[STACK_GLOBAL])?;
        } else if parent.is(&module) {
            self.write_names(home, last)?;
        } else {
            self.call(&vm.import_attribute("builtins", "getattr")?, &(parent, last).into_py(vm)?)?;
        }
        self.remember(object)
    }

    fn write_names(&mut self, home: Value, name: Value) -> PyResult<()> {
        let (vm, protocol) = (self.vm, self.protocol);
        let (home, name) =
            if self.pickler.fixes_imports.get() { translate(vm, "REVERSE_", home, name)? } else { (home, name) };
        let (home, name) = (vm.str(&home)?, vm.str(&name)?);
        for (kind, text) in [("module", &home), ("global", &name)] {
            if text.as_str().is_none() || protocol < 3 && !text.is_ascii() {
                return cannot_dump(
                    vm,
                    &format!("can't pickle {kind} identifier '{text}' using pickle protocol {protocol}"),
                );
            }
        }
        self.line(GLOBAL, &[home.as_bytes(), name.as_bytes()].join(&b'\n'))
    }

    fn apply(&mut self, operands: &[&Value], opcode: u8) -> PyResult<()> {
        operands.iter().try_for_each(|operand| self.save(operand))?;
        self.write(&[opcode])
    }

    fn call(&mut self, function: &Value, args: &Value) -> PyResult<()> {
        self.apply(&[function, args], REDUCE)
    }

    /// Makes the object, with the instructions for `copyreg`'s two constructors where they apply.
    fn construct(&mut self, function: &Value, args: &Tuple, object: &Value) -> PyResult<()> {
        let vm = self.vm;
        let name = if self.protocol >= 2 { vm.get_optional_attribute(function, name!("__name__"))? } else { None };
        match (name.as_ref().and_then(Value::downcast::<Str>).map(Str::as_bytes), args.items()) {
            (Some(b"__newobj__"), []) => cannot_dump(vm, "__newobj__ arglist is empty"),
            (Some(b"__newobj__"), [class, rest @ ..]) => {
                if !class.is_a(&TYPE) {
                    return cannot_dump(vm, "args[0] from __newobj__ args is not a type");
                }
                if !vm
                    .get_optional_attribute(object, name!("__class__"))?
                    .unwrap_or_else(|| object.class().into())
                    .is(class)
                {
                    return cannot_dump(vm, "args[0] from __newobj__ args has the wrong class");
                }
                self.apply(&[class, &Tuple::new(vm, rest)?.into()], NEWOBJ)
            }
            (Some(b"__newobj_ex__"), [class, positional, keywords]) => {
                for (place, item, wanted, kind) in [
                    ("first", class, &TYPE, "class"),
                    ("second", positional, &TUPLE, "tuple"),
                    ("third", keywords, &DICT, "dict"),
                ] {
                    if !item.is_a(wanted) {
                        let found = item.type_name();
                        return cannot_dump(
                            vm,
                            &format!("{place} item from NEWOBJ_EX argument tuple must be a {kind}, not {found}"),
                        );
                    }
                }
                if self.protocol >= 4 {
                    return self.apply(&[class, positional, keywords], NEWOBJ_EX);
                }
                let bound =
                    [vec![vm.get_attribute(class, name!("__new__"))?, class.clone()], vm.collect(positional)?].concat();
                let partial =
                    vm.call_dict(&vm.import_attribute("functools", "partial")?, &bound, keywords.downcast::<Dict>())?;
                self.call(&partial, &Tuple::empty().into())
            }
            (Some(b"__newobj_ex__"), other) => cannot_dump(
                vm,
                &format!("length of the NEWOBJ_EX argument tuple must be exactly 3, not {}", other.len()),
            ),
            _ => self.call(function, &args.as_value()),
        }
    }

    pub fn save_recipe(&mut self, recipe: &Value, object: &Value) -> PyResult<()> {
        let vm = self.vm;
        let Some(parts) = recipe.downcast::<Tuple>().map(Tuple::items) else {
            return cannot_dump(vm, "__reduce__ must return a string or tuple");
        };
        let ([function, args, ..], ..=6) = (parts, parts.len()) else {
            return cannot_dump(vm, "tuple returned by __reduce__ must contain 2 through 6 elements");
        };
        let [state, items, pairs, setter] = [2, 3, 4, 5].map(|index| parts.get(index).and_then(Value::non_none));
        if !vm.is_callable(function) {
            return cannot_dump(vm, "first item of the tuple returned by __reduce__ must be callable");
        }
        let Some(args) = args.downcast::<Tuple>() else {
            return cannot_dump(vm, "second item of the tuple returned by __reduce__ must be a tuple");
        };
        for (place, part, kind) in
            [("fourth", items, "an iterator"), ("fifth", pairs, "an iterator"), ("sixth", setter, "a function")]
        {
            if let Some(part) =
                part.filter(|part| !if place == "sixth" { vm.is_callable(part) } else { vm.is_iterator(part) })
            {
                let found = part.type_name();
                return cannot_dump(
                    vm,
                    &format!("{place} element of the tuple returned by __reduce__ must be {kind}, not {found}"),
                );
            }
        }
        self.construct(function, args, object)?;
        match self.remembered(object) {
            Some(number) => self.write(&[POP]).and_then(|()| self.recall(number))?,
            None => self.remember(object)?,
        }
        if let Some(items) = items {
            self.save_batches(vm.iterate(items)?.map(|item| Ok([item?])), None, [APPEND, APPENDS])?;
        }
        if let Some(pairs) = pairs {
            let split = |pair: PyResult| match pair?.downcast::<Tuple>().map(Tuple::items) {
                Some([key, value]) => Ok([key.clone(), value.clone()]),
                _ => raise!(vm, TypeError, "dict items iterator must return 2-tuples"),
            };
            self.save_batches(vm.iterate(pairs)?.map(split), None, [SETITEM, SETITEMS])?;
        }
        match (state, setter) {
            (None, _) => Ok(()),
            (Some(state), None) => self.apply(&[state], BUILD),
            (Some(state), Some(setter)) => {
                self.apply(&[setter, object, state], TUPLE1 + 1).and_then(|()| self.write(&[REDUCE, POP]))
            }
        }
    }
}
