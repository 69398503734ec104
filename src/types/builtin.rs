//! Built-in functions, and built-in methods that are bound to their receiver.

use crate::object::NativeKind;
use crate::object::prelude::*;

payload! {
    pub struct Builtin(BuiltinData) of BUILTIN {
        pub def: &'static NativeDef,
        /// The instance, class or module.
        pub receiver: Value,
        module: Field<Option<Value>>,
        /// Whether it is a `__new__`, whose receiver is only the type that defines it.
        pub is_constructor: bool,
    }
}

native_type! {
    /// A function or bound method that is built into the interpreter.
    pub static BUILTIN: Builtin = "builtin_function_or_method" {
        flags: WEAKREF,
        members: [Builtin::METHODS],
        slots: { call: Builtin::call, repr: Builtin::repr, compare: Builtin::compare, hash: Builtin::hash },
    }
}

impl Builtin {
    /// Binds a built-in to its receiver. With a payload as the receiver, this makes a closure.
    pub fn new(vm: &Vm, def: &'static NativeDef, receiver: Value) -> PyResult<Ref<Builtin>> {
        Builtin::alloc(vm, BuiltinData { def, receiver, module: Field::none(), is_constructor: def.name == "__new__" })
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        if self.is_constructor {
            return super::class::call_native_new(vm, self, args);
        }
        self.def.call(&self.receiver, vm, args)
    }

    /// Whether it is one of the functions of the `builtins` module.
    pub fn is_of_builtins(&self) -> bool {
        self.receiver.downcast::<Module>().and_then(Module::name).is_some_and(|name| name.is(name!("builtins")))
    }

    fn is_function(&self) -> bool {
        self.receiver.downcast::<Module>().is_some()
    }

    fn repr(&self, _: &Vm) -> String {
        let (name, receiver) = (self.def.name, &self.receiver);
        match self.is_function() {
            true => format!("<built-in function {name}>"),
            false => format!("<built-in method {name} of {} object at {:#x}>", receiver.type_name(), receiver.id()),
        }
    }

    fn compare(&self, _: &Vm, other: &Value, op: CompareOp) -> Value {
        let same = |other: &Builtin| self.receiver.is(&other.receiver) && self.def.is(other.def);
        Value::from_equality(other.downcast::<Builtin>().map(same), op)
    }

    fn hash(&self, _: &Vm) -> i64 {
        (self.receiver.identity_hash() ^ (self.def as *const NativeDef as i64) >> 3) & i64::MAX
    }
}

methods! { impl Builtin as METHODS:
    /// Tell pickle how to find it.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        if self.is_function() {
            return self.def.name.into_py(vm);
        }
        (vm.import_attribute("builtins", "getattr"), (&self.receiver, self.def.name)).into_py(vm)
    }

    #[getter]
    fn __name__(&self, _vm: &Vm) -> &'static str {
        self.def.name
    }

    #[getter]
    fn __qualname__(&self, vm: &Vm) -> PyResult<String> {
        if self.is_function() {
            return Ok(self.def.name.into());
        }
        let class = self.receiver.downcast::<Type>().unwrap_or_else(|| self.receiver.class()).to_value();
        match vm.get_attribute(&class, name!("__qualname__"))?.into_ref::<Str>() {
            Ok(class) => Ok(format!("{class}.{}", self.def.name)),
            Err(_) => raise!(vm, TypeError, "<method>.__class__.__qualname__ is not a unicode object"),
        }
    }

    #[getter]
    fn __doc__(&self, _vm: &Vm) -> Option<String> {
        self.def.documentation()
    }

    #[getter]
    fn __text_signature__(&self, _vm: &Vm) -> Option<String> {
        let text = self.def.public_signature()?;
        Some(match text {
            _ if !self.is_function() || text.starts_with("($") => text.into(),
            "()" => "($module, /)".into(),
            _ => format!("($module, {}{}", if text.contains('/') { "" } else { "/, " }, &text[1..]),
        })
    }

    #[getter]
    fn __self__(&self, _vm: &Vm) -> Option<&Value> {
        (self.def.kind != NativeKind::StaticMethod).then_some(&self.receiver)
    }

    #[getter]
    fn __module__(&self, _vm: &Vm) -> Value {
        self.module.get().unwrap_or_else(|| self.receiver.downcast::<Module>().and_then(Module::name).into())
    }

    #[setter = "__module__"]
    fn set_module(&self, _vm: &Vm, value: Option<Value>) {
        self.module.set(Some(value.into()));
    }
}
