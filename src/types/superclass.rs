//! `super`.

use crate::object::prelude::*;
use crate::object::{Method, attribute};

payload! {
    #[derive(Default)]
    pub struct Super(SuperData) of SUPER {
        /// The search begins after this class.
        after: Field<Option<Ref<Type>>>,
        /// The instance or subclass, and the class whose MRO is searched.
        subject: Field<Option<(Value, Ref<Type>)>>,
    }
}

native_type! {
    /// super() or super(type, object): a proxy that finds attributes further along the method resolution order.
    pub static SUPER: Super = "super" {
        flags: BASE,
        members: [Super::METHODS],
        slots: { getattr: Super::get_attribute, descr_get: Super::bind, repr: Super::repr },
    }
}

/// The class whose MRO `super(after, object)` searches.
#[inline]
fn searched_class(vm: &Vm, after: &Type, object: &Value) -> PyResult<Ref<Type>> {
    let candidates = object.downcast::<Type>().into_iter().chain([object.class()]);
    if let Some(class) = candidates.into_iter().find(|class| class.is_subtype(after)) {
        return Ok(class.to_ref());
    }
    let claimed =
        vm.get_optional_attribute(object, name!("__class__"))?.and_then(|class| class.into_ref::<Type>().ok());
    let claimed = claimed.filter(|class| class.is_subtype(after));
    claimed.ok_or_else(|| error!(vm, TypeError, "super(type, obj): obj must be an instance or subtype of type"))
}

fn find(vm: &Vm, after: &Type, object: &Value, class: &Type, name: &Str) -> PyResult<Option<Method>> {
    let Some(found) = Super::find_attribute(after, class, name) else { return Ok(None) };
    let instance = (!object.is_object(class)).then_some(object);
    let takes_receiver = instance.is_some() && found.class().has_flag(TypeFlags::METHOD);
    Ok(Some(Method { callable: if takes_receiver { found } else { vm.bind(found, instance, class)? }, takes_receiver }))
}

impl Super {
    /// What the classes that follow `after` in the MRO of `class` have under this name.
    pub fn find_attribute(after: &Type, class: &Type, name: &Str) -> Option<Value> {
        let mut has_passed = false;
        let search = |candidate: &Type| {
            let is_later = core::mem::replace(&mut has_passed, true);
            has_passed = is_later || candidate.is(after);
            is_later.then(|| candidate.own_attribute(name))?
        };
        class.find_in_mro(search).filter(|_| !name.equals(name!("__class__")))
    }

    /// `super(after, object).name`, without making the proxy or a bound method.
    pub fn find_method(vm: &Vm, after: &Type, object: &Value, name: &Str) -> PyResult<Method> {
        if !object.is_none()
            && let Some(method) = find(vm, after, object, &*searched_class(vm, after, object)?, name)?
        {
            return Ok(method);
        }
        let proxy = vm.call2(&SUPER.as_value(), &after.as_value(), object)?;
        Ok(Method { callable: vm.get_attribute(&proxy, name)?, takes_receiver: false })
    }

    fn get_attribute(&self, vm: &Vm, name: &Str) -> PyResult {
        if let (Some(after), Some((object, class))) = (self.after.get(), self.subject.get())
            && let Some(Method { callable, takes_receiver }) = find(vm, &after, &object, &class, name)?
        {
            return if takes_receiver { vm.bind(callable, Some(&object), &class) } else { Ok(callable) };
        }
        attribute::generic_get(&self.as_value(), vm, name)
    }

    fn bind(&self, vm: &Vm, object: Option<&Value>, _: Option<&Value>) -> PyResult {
        match object.and_then(Value::non_none).filter(|_| !self.subject.is_set()) {
            Some(object) => vm.call2(&self.class().to_value(), &self.after.get().into(), object),
            None => Ok(self.to_value()),
        }
    }

    fn repr(&self, _: &Vm) -> String {
        let after = self.after.get().map_or("NULL".into(), |class| class.display_name().to_string());
        let subject =
            self.subject.get().map_or("NULL".into(), |(_, class)| format!("<{} object>", class.display_name()));
        format!("<super: <class '{after}'>, {subject}>")
    }
}

methods! { impl Super as METHODS:
    /// Create an unbound proxy.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Super>> {
        Super::alloc_as(vm, cls, SuperData::default())
    }

    /// Choose where the search begins. With no arguments, that is after the class of the running method.
    #[signature = "($self, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        let (after, object) = match args.no_keywords(vm, "super")? {
            [] => vm.implicit_super_arguments()?,
            [_, _, _, ..] => return raise!(vm, TypeError, "super() expected at most 2 arguments, got {}", args.values.len()),
            [class, object @ ..] => match class.downcast::<Type>() {
                Some(class) => (class.to_ref(), object.first().cloned().into()),
                None => return raise!(vm, TypeError, "super() argument 1 must be a type, not {}", class.type_name()),
            },
        };
        let class = object.non_none().map(|object| searched_class(vm, &after, object)).transpose()?;
        self.after.set(Some(after));
        self.subject.set(class.map(|class| (object, class)));
        Ok(())
    }

    #[getter]
    fn __thisclass__(&self, _vm: &Vm) -> Option<Ref<Type>> {
        self.after.get()
    }

    #[getter]
    fn __self__(&self, _vm: &Vm) -> Option<Value> {
        self.subject.get().map(|subject| subject.0)
    }

    #[getter]
    fn __self_class__(&self, _vm: &Vm) -> Option<Ref<Type>> {
        self.subject.get().map(|subject| subject.1)
    }
}
