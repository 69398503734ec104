//! Length, items and membership.

use crate::object::prelude::*;

impl Vm {
    pub fn len(&self, value: &Value) -> PyResult<usize> {
        match value.class().len_slot() {
            Some(len) => len(value, self),
            None => raise!(self, TypeError, "object of type '{}' has no len()", value.type_name()),
        }
    }

    /// `operator.length_hint`.
    pub fn length_hint(&self, value: &Value, default: usize) -> PyResult<usize> {
        if let Some(len) = value.class().len_slot()
            && let Some(length) = self.catch(len(value, self), &exc::TypeError)?
        {
            return Ok(length);
        }
        let hint = self.call_special(value, name!("__length_hint__"), &[]);
        match self.catch(hint, &exc::TypeError)?.flatten().filter(|hint| !hint.is_not_implemented()) {
            None => Ok(default),
            Some(hint) if !hint.is_int() => {
                raise!(self, TypeError, "__length_hint__ must be an integer, not {}", hint.type_name())
            }
            Some(hint) => usize::try_from(self.to_isize(&hint)?)
                .map_err(|_| error!(self, ValueError, "__length_hint__() should return >= 0")),
        }
    }

    /// Whether it can be indexed by position, as far as its type tells.
    pub fn is_sequence(&self, value: &Value) -> bool {
        let class = value.class();
        let is_native_mapping = class.has_flag(TypeFlags::MAPPING) || class.len_slot().is_none();
        class.getitem_slot().is_some()
            && value.downcast::<Dict>().is_none()
            && (class.has_flag(TypeFlags::HEAP) || !is_native_mapping)
    }

    /// Whether it can be subscripted.
    pub fn is_mapping(&self, value: &Value) -> bool {
        value.class().getitem_slot().is_some()
    }

    #[inline]
    pub fn get_item(&self, container: &Value, key: &Value) -> PyResult {
        match container.class().getitem_slot() {
            Some(get) => get(container, self, key),
            None => self.get_class_item(container, key),
        }
    }

    fn get_class_item(&self, container: &Value, key: &Value) -> PyResult {
        let Some(class) = container.downcast::<Type>() else {
            return raise!(self, TypeError, "'{}' object is not subscriptable", container.type_name());
        };
        if class.is(&TYPE) {
            return self.generic_alias(container, key);
        }
        match self.get_optional_attribute(container, name!("__class_getitem__"))? {
            Some(method) if !method.is_none() => self.call1(&method, key),
            _ => raise!(self, TypeError, "type '{}' is not subscriptable", class.display_name()),
        }
    }

    /// `get_item`, with `None` in place of `KeyError`.
    pub fn get_optional_item(&self, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
        match mapping.exact::<Dict>() {
            Some(dict) => dict.get(self, key),
            None => self.catch(self.get_item(mapping, key), &exc::KeyError),
        }
    }

    pub fn set_item(&self, container: &Value, key: &Value, value: &Value) -> PyResult<()> {
        match container.class().setitem_slot() {
            Some(set) => set(container, self, key, Some(value)),
            None => raise!(self, TypeError, "'{}' object does not support item assignment", container.type_name()),
        }
    }

    pub fn delete_item(&self, container: &Value, key: &Value) -> PyResult<()> {
        if let Some(set) = container.class().setitem_slot() {
            return set(container, self, key, None);
        }
        let is_positional = container.class().len_slot().is_some() && self.is_index(key);
        let verb = if is_positional { "doesn't" } else { "does not" };
        raise!(self, TypeError, "'{}' object {verb} support item deletion", container.type_name())
    }

    /// `item in container`.
    pub fn contains(&self, container: &Value, item: &Value) -> PyResult<bool> {
        if let Some(contains) = container.class().contains_slot() {
            return contains(container, self, item);
        }
        let Some(items) = self.catch(self.iterate(container), &exc::TypeError)? else {
            return raise!(self, TypeError, "argument of type '{}' is not iterable", container.type_name());
        };
        for candidate in items {
            if self.equals(&candidate?, item)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
