//! `_thread._local`: an object with a `__dict__` for each thread.

use crate::object::attribute;
use crate::object::prelude::*;
use crate::object::weak::WeakRef;
use crate::rt::thread;
use crate::types::weakref::WEAK_REF;

payload! {
    pub struct Local(LocalData) of LOCAL {
        /// By thread identifier.
        dicts: Ref<Dict>,
        args: Ref<Tuple>,
        keywords: Ref<Dict>,
    }
}

native_type! {
    /// An object whose attributes are separate for each thread.
    pub static LOCAL: Local = "_thread._local" {
        flags: BASE | WEAKREF,
        members: [Local::METHODS],
        slots: { getattr: Local::get, setattr: Local::set },
    }
}

pub fn forget(vm: &Vm, local: &Value, ident: usize) {
    if let Some(local) = local.downcast::<Local>() {
        _ = local.dicts.remove(vm, &ident.into());
    }
}

impl Local {
    fn add_dict(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        let (dict, weak) = (Dict::new(vm)?, WeakRef::new(vm, &WEAK_REF, &self.as_value(), None)?);
        self.dicts.set(vm, &thread::ident().into(), dict.to_value())?;
        let mut locals = super::own(|thread| core::mem::take(&mut thread.locals));
        if locals.len() == locals.capacity() {
            locals.retain(|local| local.upgrade().is_some());
            locals.reserve(locals.len());
        }
        locals.push(weak);
        super::own(|thread| thread.locals = locals);
        Ok(dict)
    }

    /// This thread's dict. Making it runs `__init__` again.
    fn dict(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        if let Some(Ok(dict)) = self.dicts.get(vm, &thread::ident().into())?.map(Value::into_ref::<Dict>) {
            return Ok(dict);
        }
        let dict = self.add_dict(vm)?;
        if let Some(init) = vm.lookup_special(&self.as_value(), name!("__init__"))? {
            vm.call_dict(&init, self.args.items(), Some(&self.keywords)).inspect_err(|_| {
                vm.preserving_exception(|| forget(vm, &self.as_value(), thread::ident()));
            })?;
        }
        Ok(dict)
    }

    fn has_data_descriptor(&self, name: &Str) -> bool {
        self.class().lookup(name).is_some_and(|found| attribute::is_data_descriptor(&found))
    }

    fn get(&self, vm: &Vm, name: &Str) -> PyResult {
        let dict = self.dict(vm)?;
        match dict.get_str(name) {
            _ if name == "__dict__" => Ok(dict.into()),
            Some(value) if !self.has_data_descriptor(name) => Ok(value),
            _ => attribute::generic_get(&self.as_value(), vm, name),
        }
    }

    fn set(&self, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
        let (dict, this) = (self.dict(vm)?, self.as_value());
        match value {
            _ if name == "__dict__" => {
                raise!(vm, AttributeError, "'{}' object attribute '__dict__' is read-only", this.type_name())
            }
            _ if self.has_data_descriptor(name) => attribute::generic_set(&this, vm, name, value),
            Some(value) => dict.set_str(vm, name, value.clone()),
            None => dict.remove(vm, &name.as_value())?.map(drop).ok_or_else(|| vm.no_attribute(&this, name)),
        }
    }
}

methods! { impl Local as METHODS:
    /// Create the object. Each thread that uses it calls __init__ with these arguments.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Local>> {
        let init = |class: &Type| class.lookup(name!("__init__")).map(|init| init.id());
        if !args.values.is_empty() && init(cls) == init(&OBJECT) {
            return raise!(vm, TypeError, "Initialization arguments are not supported");
        }
        let data = LocalData { dicts: Dict::new(vm)?, args: Tuple::new(vm, args.positional())?, keywords: args.keyword_dict(vm)? };
        let local = Local::alloc_as(vm, cls, data)?;
        local.add_dict(vm).map(|_| local)
    }
}
