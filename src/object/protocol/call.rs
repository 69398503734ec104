//! Calling values and their methods from Rust.

use crate::object::prelude::*;
use crate::rt::stack;

/// Counts as one level of native recursion while it lives.
pub struct Recursion<'a>(&'a Vm);

impl Drop for Recursion<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.native_depth.update(|depth| depth - 1);
    }
}

/// Built-ins that recurse into data stop here, well before the stack runs out, so that cyclic data fails fast.
const MAX_NATIVE_DEPTH: u32 = 10_000;

/// A method that has been looked up, but not bound if that can be avoided.
pub struct Method {
    pub callable: Value,
    /// Whether the object goes before the other arguments.
    pub takes_receiver: bool,
}

impl Method {
    /// Binds what was found on the class of `object`.
    #[inline]
    pub fn bind(vm: &Vm, found: Value, object: &Value) -> PyResult<Method> {
        if found.class().has_flag(TypeFlags::METHOD) {
            return Ok(Method { callable: found, takes_receiver: true });
        }
        Ok(Method { callable: vm.bind(found, Some(object), object.class())?, takes_receiver: false })
    }

    #[inline]
    pub fn call(&self, vm: &Vm, object: &Value, args: Args) -> PyResult {
        if self.takes_receiver {
            vm.call_prepending(&self.callable, object, args)
        } else {
            vm.call_with(&self.callable, args)
        }
    }
}

/// Whether a metaclass has the `__instancecheck__` of `type`.
#[inline]
fn tests_plainly(metaclass: &Type) -> bool {
    if !metaclass.is_known_to_test_plainly() && metaclass.inherits_from(&TYPE, name!("__instancecheck__")) {
        metaclass.version().inspect(|&version| metaclass.tests_plainly.set(version));
    }
    metaclass.is_known_to_test_plainly()
}

impl Vm {
    /// Guards a built-in that recurses into data: `let _depth = vm.recurse(" in comparison")?;`.
    #[inline]
    pub fn recurse(&self, context: &'static str) -> PyResult<Recursion<'_>> {
        if self.native_depth.get() >= MAX_NATIVE_DEPTH || stack::is_low() {
            return Err(self.recursion_error(context));
        }
        self.native_depth.update(|depth| depth + 1);
        Ok(Recursion(self))
    }

    /// Guards a built-in that passes work on to the object that it wraps. Such chains can be deeper than the stack.
    #[inline(always)]
    pub fn check_stack(&self) -> PyResult<()> {
        if stack::is_low() { Err(self.recursion_error("")) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub fn recursion_error(&self, context: &str) -> Raised {
        error!(self, RecursionError, "maximum recursion depth exceeded{context}")
    }

    pub fn is_callable(&self, value: &Value) -> bool {
        value.class().call_slot().is_some()
    }

    pub fn call_with(&self, callable: &Value, args: Args) -> PyResult {
        match callable.class().call_slot() {
            _ if stack::is_low() => Err(self.recursion_error(" while calling a Python object")),
            Some(call) => call(callable, self, args),
            None => raise!(self, TypeError, "'{}' object is not callable", callable.type_name()),
        }
    }

    #[inline]
    pub fn call(&self, callable: &Value, args: &[Value]) -> PyResult {
        self.call_with(callable, Args::new(args))
    }

    #[inline]
    pub fn call1(&self, callable: &Value, argument: &Value) -> PyResult {
        self.call(callable, core::slice::from_ref(argument))
    }

    #[inline]
    pub fn call2(&self, callable: &Value, first: &Value, second: &Value) -> PyResult {
        self.call(callable, Borrowed::as_values(&[first.borrowed(), second.borrowed()]))
    }

    /// `callable(first, *args)`.
    pub fn call_prepending(&self, callable: &Value, first: &Value, args: Args) -> PyResult {
        const SHORT: usize = 8;
        if let Some(function) = callable.exact::<crate::types::function::Function>().filter(|_| !stack::is_low()) {
            return crate::vm::call_function(self, function, Some(first), args);
        }
        let count = args.values.len() + 1;
        let (mut short, mut long) = ([first.borrowed(); SHORT], Vec::new());
        let all = if count <= SHORT {
            &mut short[..count]
        } else {
            long.grow(self, count)?;
            long.resize(count, first.borrowed());
            &mut long[..]
        };
        all[1..].iter_mut().zip(args.values).for_each(|(slot, value)| *slot = value.borrowed());
        self.call_with(callable, Args { values: Borrowed::as_values(all), names: args.names })
    }

    /// `callable(*positional, **keywords)`.
    pub fn call_dict(&self, callable: &Value, positional: &[Value], keywords: Option<&Dict>) -> PyResult {
        self.with_spread(positional, keywords, |args| self.call_with(callable, args))
    }

    /// Lends `*positional, **keywords` as arguments.
    #[inline]
    pub fn with_spread<T>(
        &self,
        positional: &[Value],
        keywords: Option<&Dict>,
        body: impl FnOnce(Args) -> PyResult<T>,
    ) -> PyResult<T> {
        let Some(keywords) = keywords.filter(|dict| !dict.is_empty()) else { return body(Args::new(positional)) };
        let mut values = try_vec(self, positional.len() + keywords.len())?;
        values.extend_from_slice(positional);
        let mut entries = keywords.entries();
        let names = Tuple::from_fn(self, keywords.len(), |_| match entries.next() {
            Some((name, value)) if name.downcast::<Str>().is_some() => {
                values.push(value);
                Ok(name)
            }
            _ => raise!(self, TypeError, "keywords must be strings"),
        })?;
        body(Args { values: &values, names: Some(&names) })
    }

    /// `object.name(*args)`.
    pub fn call_method(&self, object: &Value, name: &Str, args: &[Value]) -> PyResult {
        self.get_method(object, name)?.call(self, object, Args::new(args))
    }

    /// Calls a special method, which is looked up on the type. `None` if there is no such method.
    pub fn call_special(&self, object: &Value, name: &Str, args: &[Value]) -> PyResult<Option<Value>> {
        let Some(found) = object.class().lookup(name) else { return Ok(None) };
        Method::bind(self, found, object)?.call(self, object, Args::new(args)).map(Some)
    }

    /// A special method, bound to the object.
    pub fn lookup_special(&self, object: &Value, name: &Str) -> PyResult<Option<Value>> {
        object.class().lookup(name).map(|found| self.bind(found, Some(object), object.class())).transpose()
    }

    /// Applies the descriptor protocol to something found on `class`.
    #[inline]
    pub fn bind(&self, found: Value, object: Option<&Value>, class: &Type) -> PyResult {
        match found.class().descr_get_slot() {
            Some(get) => get(&found, self, object, Some(&class.to_value())),
            None => Ok(found),
        }
    }

    /// Python's `isinstance`.
    pub fn is_instance(&self, object: &Value, class: &Value) -> PyResult<bool> {
        if class.is_object(object.class()) {
            return Ok(true);
        }
        if class.downcast::<Type>().is_some_and(|class| tests_plainly(class.class())) {
            return self.is_real_instance(object, class);
        }
        let _depth = self.recurse(" in __instancecheck__")?;
        if let Some(classes) = class.downcast::<Tuple>() {
            return self.any(classes, |class| self.is_instance(object, class));
        }
        match self.call_special(class, name!("__instancecheck__"), core::slice::from_ref(object))? {
            Some(answer) => self.is_true(&answer),
            None => self.is_real_instance(object, class),
        }
    }

    /// `isinstance`, without asking `__instancecheck__`.
    pub fn is_real_instance(&self, object: &Value, class: &Value) -> PyResult<bool> {
        if let Some(class) = class.downcast::<Type>() {
            if object.is_a(class) || !super::attribute::may_feign_class(object.class()) {
                return Ok(object.is_a(class));
            }
            let claimed = self.get_optional_attribute(object, name!("__class__"))?;
            return Ok(claimed.is_some_and(|claimed| claimed.downcast::<Type>().is_some_and(|c| c.is_subtype(class))));
        }
        self.require_class(class, "isinstance() arg 2 must be a type, a tuple of types, or a union")?;
        let claimed = self.get_optional_attribute(object, name!("__class__"))?;
        claimed.map_or(Ok(false), |claimed| self.reaches_through_bases(&claimed, class))
    }

    /// Python's `issubclass`.
    pub fn is_subclass(&self, derived: &Value, class: &Value) -> PyResult<bool> {
        if class.exact::<Type>().is_some() {
            return self.is_real_subclass(derived, class);
        }
        let _depth = self.recurse(" in __subclasscheck__")?;
        if let Some(classes) = class.downcast::<Tuple>() {
            return self.any(classes, |class| self.is_subclass(derived, class));
        }
        match self.call_special(class, name!("__subclasscheck__"), core::slice::from_ref(derived))? {
            Some(answer) => self.is_true(&answer),
            None => self.is_real_subclass(derived, class),
        }
    }

    /// `issubclass`, without asking `__subclasscheck__`.
    pub fn is_real_subclass(&self, derived: &Value, class: &Value) -> PyResult<bool> {
        if let (Some(derived), Some(class)) = (derived.downcast::<Type>(), class.downcast::<Type>()) {
            return Ok(derived.is_subtype(class));
        }
        self.require_class(derived, "issubclass() arg 1 must be a class")?;
        self.require_class(class, "issubclass() arg 2 must be a class, a tuple of classes, or a union")?;
        self.reaches_through_bases(derived, class)
    }

    fn any(&self, items: &Tuple, mut test: impl FnMut(&Value) -> PyResult<bool>) -> PyResult<bool> {
        items.items().iter().map(&mut test).find(|result| !matches!(result, Ok(false))).unwrap_or(Ok(false))
    }

    /// Anything with a tuple of `__bases__` passes for a class.
    fn bases_of(&self, class: &Value) -> PyResult<Option<Ref<Tuple>>> {
        Ok(self.get_optional_attribute(class, name!("__bases__"))?.and_then(|bases| bases.into_ref::<Tuple>().ok()))
    }

    fn require_class(&self, class: &Value, message: &str) -> PyResult<()> {
        self.bases_of(class)?.map(drop).ok_or_else(|| error!(self, TypeError, "{message}"))
    }

    fn reaches_through_bases(&self, derived: &Value, class: &Value) -> PyResult<bool> {
        let mut derived = derived.clone();
        while !derived.is(class) {
            let Some(bases) = self.bases_of(&derived)? else { return Ok(false) };
            let [only] = bases.items() else {
                let _depth = self.recurse(" in __issubclass__")?;
                return self.any(&bases, |base| self.reaches_through_bases(base, class));
            };
            derived = only.clone();
        }
        Ok(true)
    }
}
