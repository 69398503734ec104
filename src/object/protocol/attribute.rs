//! Getting, setting and deleting attributes.

use super::Method;
use crate::object::Slot;
use crate::object::prelude::*;

/// Whether a class looks attributes up as `object` does.
#[inline]
pub fn has_generic_getattr(class: &Type) -> bool {
    class.shares_slot(&OBJECT, Slot::GetAttr)
}

/// Whether `instance.__class__` could be anything but its type.
pub fn may_feign_class(class: &Type) -> bool {
    if class.is_known_candid() {
        return false;
    }
    let may_feign = if class.has_flag(TypeFlags::HEAP) {
        let name = name!("__class__");
        !has_generic_getattr(class) || !class.lookup(name).zip(OBJECT.lookup(name)).is_some_and(|(a, b)| a.is(&b))
    } else {
        !has_generic_getattr(class) && !class.is(&TYPE) && !class.is(&MODULE)
    };
    if let Some(version) = class.version().filter(|_| !may_feign) {
        class.candid.set(version);
    }
    may_feign
}

#[inline]
pub fn is_data_descriptor(value: &Value) -> bool {
    let class = value.class();
    class.descr_set_slot().is_some() && class.descr_get_slot().is_some()
}

/// `object.__getattribute__`.
pub fn generic_get(object: &Value, vm: &Vm, name: &Str) -> PyResult {
    generic_find(object, vm, name)?.ok_or_else(|| vm.no_attribute(object, name))
}

/// `generic_get`, with `None` for a missing attribute. A descriptor may still raise `AttributeError`.
pub fn generic_find(object: &Value, vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
    let interned = name.interned(vm)?;
    let found = object.class().lookup(&interned);
    if !found.as_ref().is_some_and(is_data_descriptor)
        && let Some(header) = object.header()
        && let Some(value) = header.own_attribute(vm, &interned)?
    {
        return Ok(Some(value));
    }
    found.map(|found| vm.bind(found, Some(object), object.class())).transpose()
}

/// `object.__setattr__` and `object.__delattr__`.
pub fn generic_set(object: &Value, vm: &Vm, name: &Str, value: Option<&Value>) -> PyResult<()> {
    let name = &*name.interned(vm)?;
    let found = object.class().lookup(name);
    if let Some(descriptor) = &found
        && let Some(set) = descriptor.class().descr_set_slot()
    {
        return set(descriptor, vm, object, value);
    }
    let done = match (object.header(), value) {
        (Some(header), Some(value)) => header.set_own_attribute(vm, name, value.clone())?,
        (Some(header), None) => match header.dict(vm)? {
            Some(dict) => dict.remove(vm, &name.as_value())?.is_some(),
            None => false,
        },
        (None, _) => false,
    };
    match found {
        _ if done => Ok(()),
        Some(_) if !object.class().has_dict() => {
            raise!(vm, AttributeError, "'{}' object attribute '{name}' is read-only", object.type_name())
        }
        _ => Err(vm.no_attribute(object, name)),
    }
}

impl Vm {
    #[inline]
    pub fn get_attribute(&self, object: &Value, name: &Str) -> PyResult {
        self.check_stack()?;
        let result = object.class().getattr_slot().unwrap_or(generic_get)(object, self, name);
        result.inspect_err(|_| self.describe_attribute_error(object, name))
    }

    /// `getattr`, with `None` in place of `AttributeError`.
    pub fn get_optional_attribute(&self, object: &Value, name: &Str) -> PyResult<Option<Value>> {
        self.check_stack()?;
        let class = object.class();
        let result = match object.downcast::<Type>() {
            _ if has_generic_getattr(class) => generic_find(object, self, name),
            Some(object) if class.shares_slot(&TYPE, Slot::GetAttr) => object.find_attribute(self, name),
            _ => self.get_attribute(object, name).map(Some),
        };
        self.catch(result, &exc::AttributeError).map(Option::flatten)
    }

    pub fn has_attribute(&self, object: &Value, name: &Str) -> PyResult<bool> {
        Ok(self.get_optional_attribute(object, name)?.is_some())
    }

    pub fn set_attribute(&self, object: &Value, name: &Str, value: &Value) -> PyResult<()> {
        object.class().setattr_slot().unwrap_or(generic_set)(object, self, name, Some(value))
    }

    pub fn delete_attribute(&self, object: &Value, name: &Str) -> PyResult<()> {
        object.class().setattr_slot().unwrap_or(generic_set)(object, self, name, None)
    }

    /// `object.name`, without making a bound method just to call it.
    pub fn get_method(&self, object: &Value, name: &Str) -> PyResult<Method> {
        if has_generic_getattr(object.class())
            && name.is_interned()
            && let Some(callable) = object.class().lookup(name)
            && callable.class().has_flag(TypeFlags::METHOD)
        {
            let own = object.header().map_or(Ok(None), |header| header.own_attribute(self, name))?;
            return Ok(Method { takes_receiver: own.is_none(), callable: own.unwrap_or(callable) });
        }
        Ok(Method { callable: self.get_attribute(object, name)?, takes_receiver: false })
    }

    /// Checks a value that is to be used as the name of an attribute.
    pub fn attribute_name<'a>(&self, name: &'a Value) -> PyResult<&'a Str> {
        let text = name.downcast::<Str>();
        text.ok_or_else(|| error!(self, TypeError, "attribute name must be string, not '{}'", name.type_name()))
    }

    #[cold]
    pub fn no_attribute(&self, object: &Value, name: &Str) -> Raised {
        let raised = error!(self, AttributeError, "'{}' object has no attribute '{name}'", object.type_name());
        self.describe_attribute_error(object, name);
        raised
    }

    /// Gives a pending `AttributeError` the `name` and `obj` that suggestions need.
    #[cold]
    #[inline(never)]
    fn describe_attribute_error(&self, object: &Value, name: &Str) {
        if let Some(exception) = self.pending.get() {
            exception.describe_missing_attribute(object, name);
        }
    }
}
