//! What every exception holds, and what the interpreter does with it.

use crate::object::prelude::*;

payload! {
    pub struct Exception(ExceptionData) of exc::BaseException {
        pub args: Field<Ref<Tuple>>,
        /// A traceback object, or `None`.
        pub traceback: Field<Value>,
        pub context: Field<Option<Ref<Exception>>>,
        pub cause: Field<Option<Ref<Exception>>>,
        pub suppress_context: Cell<bool>,
    }
}

impl ExceptionData {
    #[inline]
    pub(super) fn new(args: Ref<Tuple>) -> ExceptionData {
        ExceptionData {
            args: Field::new(args),
            traceback: Field::default(),
            context: Field::none(),
            cause: Field::none(),
            suppress_context: Cell::new(false),
        }
    }
}

impl Exception {
    /// `class(*args)`.
    pub fn new(vm: &Vm, class: &Type, args: &[Value]) -> PyResult<Ref<Exception>> {
        let constructors = |class: &Type| class.native_new.get().zip(class.native_init.get());
        let both = constructors(class).zip(constructors(&exc::BaseException));
        if class.spec.is_some() && both.is_some_and(|(own, base)| own.0.is(base.0) && own.1.is(base.1)) {
            return Exception::__new__(class, vm, Args::new(args));
        }
        vm.call(&class.as_value(), args)?.into_ref::<Exception>().map_err(|other| {
            let (class, other) = (class.display_name(), other.type_name());
            error!(
                vm,
                TypeError, "calling <class '{class}'> should have returned an instance of BaseException, not {other}"
            )
        })
    }

    pub fn set_cause(&self, cause: Option<Ref<Exception>>) {
        self.suppress_context.set(true);
        self.cause.set(cause);
    }

    /// Makes `handled` the context, cutting its own chain where that would close a loop.
    pub fn chain_to(&self, handled: Ref<Exception>) {
        // The chain may hold a loop already. A second walker at half speed detects it.
        let (mut link, mut slow, mut steps) = (handled.clone(), handled.clone(), 0);
        while let Some(next) = link.context.get().filter(|next| !next.is(&slow)) {
            if next.is(self) {
                link.context.set(None);
                break;
            }
            (link, steps) = (next, steps + 1);
            if steps % 2 == 0 {
                slow = slow.context.get().unwrap_or(slow);
            }
        }
        self.context.set(Some(handled));
    }

    /// On an `AttributeError` that has no `name` or `obj` yet, sets them.
    pub fn describe_missing_attribute(&self, object: &Value, name: &Str) {
        if let Some(error) = self.as_value().downcast::<super::AttributeError>()
            && error.name.get().is_none()
            && error.obj.get().is_none()
        {
            error.name.set(name.into());
            error.obj.set(object.clone());
        }
    }

    /// The `value` of a `StopIteration`.
    pub fn stop_value(&self) -> Value {
        self.as_value().downcast::<super::StopIteration>().map_or(Value::NONE, |stop| stop.value.get())
    }

    pub(super) fn str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let args = self.args.get();
        match args.items() {
            [] => Ok(Str::empty()),
            [only] => vm.str(only),
            _ => vm.str(&args.as_value()),
        }
    }

    pub(super) fn key_error_str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        match self.args.get().items() {
            [key] => vm.repr(key),
            _ => self.str(vm),
        }
    }

    pub(super) fn repr(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let (args, name) = (self.args.get(), self.class().name());
        match args.items() {
            [only] => Str::format(vm, format_args!("{name}({})", vm.repr(only)?)),
            _ => name.concat(vm, &*vm.repr(&args.as_value())?),
        }
    }

    pub(super) fn set_arguments(&self, vm: &Vm, args: &[Value]) -> PyResult<()> {
        let old = self.args.get();
        if old.len() != args.len() || !old.items().iter().zip(args).all(|(a, b)| a.is(b)) {
            self.args.set(Tuple::new(vm, args)?);
        }
        Ok(())
    }

    /// The result of `__reduce__`, whose state is the `__dict__` and those of `extra` that are not `None`.
    pub(super) fn reduce_with(&self, vm: &Vm, args: Ref<Tuple>, extra: &[(&Str, Value)]) -> PyResult {
        let mut state = self.header().dict_field().and_then(Field::get);
        for (name, value) in extra.iter().filter(|(_, value)| !value.is_none()) {
            let dict = state.map_or_else(|| Dict::new(vm), |dict| dict.copy(vm))?;
            dict.set_str(vm, name, value.clone())?;
            state = Some(dict);
        }
        match state {
            Some(state) => (self.class(), args, state).into_py(vm),
            None => (self.class(), args).into_py(vm),
        }
    }
}

/// Checks a new `__context__` or `__cause__`.
fn linked(vm: &Vm, value: &Value, role: &str) -> PyResult<Option<Ref<Exception>>> {
    match value.downcast::<Exception>() {
        None if !value.is_none() => raise!(vm, TypeError, "exception {role} must be None or derive from BaseException"),
        exception => Ok(exception.map(Exception::to_ref)),
    }
}

methods! { impl Exception as METHODS:
    /// Create an exception that holds its arguments.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Exception>> {
        Exception::alloc_as(vm, cls, ExceptionData::new(Tuple::new(vm, args.positional())?))
    }

    /// Store the arguments.
    #[signature = "($self, /, *args, **kwargs)"]
    pub(super) fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        if args.names.is_some() {
            return raise!(vm, TypeError, "{}() takes no keyword arguments", self.class().display_name());
        }
        self.set_arguments(vm, args.values)
    }

    /// Say how to pickle the exception.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        self.reduce_with(vm, self.args.get(), &[])
    }

    /// Restore the attributes of a pickled exception.
    #[signature = "($self, state, /)"]
    fn __setstate__(&self, vm: &Vm, state: &Value) -> PyResult<()> {
        let Some(state) = state.non_none() else { return Ok(()) };
        let Some(state) = state.downcast::<Dict>() else { return raise!(vm, TypeError, "state is not a dictionary") };
        state.entries().try_for_each(|(name, value)| vm.set_attribute(&self.as_value(), vm.attribute_name(&name)?, &value))
    }

    /// Set __traceback__, and return the exception.
    #[signature = "($self, tb, /)"]
    fn with_traceback(&self, vm: &Vm, traceback: Value) -> PyResult {
        self.set_traceback(vm, traceback).map(|()| self.into())
    }

    /// Add a line of explanation to __notes__.
    #[signature = "($self, note, /)"]
    pub fn add_note(&self, vm: &Vm, note: &Value) -> PyResult<()> {
        if note.downcast::<Str>().is_none() {
            return raise!(vm, TypeError, "note must be a str, not '{}'", note.type_name());
        }
        match vm.get_optional_attribute(&self.as_value(), name!("__notes__"))? {
            None => vm.set_attribute(&self.as_value(), name!("__notes__"), &vec![note.clone()].into_py(vm)?),
            Some(notes) => match notes.downcast::<List>() {
                Some(notes) => notes.push(vm, note.clone()),
                None => raise!(vm, TypeError, "Cannot add note: __notes__ is not a list"),
            },
        }
    }

    #[getter]
    fn py_args(&self, _vm: &Vm) -> Ref<Tuple> {
        self.args.get()
    }

    #[setter = "args"]
    fn set_args(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        vm.to_tuple(value).map(|args| self.args.set(args))
    }

    #[getter]
    fn __traceback__(&self, _vm: &Vm) -> Value {
        self.traceback.get()
    }

    #[setter = "__traceback__"]
    fn set_traceback(&self, vm: &Vm, value: Value) -> PyResult<()> {
        if !value.is_none() && value.class().static_name() != "traceback" {
            return raise!(vm, TypeError, "__traceback__ must be a traceback or None");
        }
        self.traceback.set(value);
        Ok(())
    }

    #[getter]
    fn __context__(&self, _vm: &Vm) -> Option<Ref<Exception>> {
        self.context.get()
    }

    #[setter = "__context__"]
    fn assign_context(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        linked(vm, value, "context").map(|context| self.context.set(context))
    }

    #[getter]
    fn __cause__(&self, _vm: &Vm) -> Option<Ref<Exception>> {
        self.cause.get()
    }

    #[setter = "__cause__"]
    fn assign_cause(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        linked(vm, value, "cause").map(|cause| self.set_cause(cause))
    }

    #[getter]
    fn __suppress_context__(&self, _vm: &Vm) -> bool {
        self.suppress_context.get()
    }

    #[setter = "__suppress_context__"]
    fn set_suppress_context(&self, vm: &Vm, value: &Value) -> PyResult<()> {
        let flag = value.as_bool().ok_or_else(|| error!(vm, TypeError, "attribute value type must be bool"))?;
        self.suppress_context.set(flag);
        Ok(())
    }
}
