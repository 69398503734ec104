//! Python functions.

use super::cell::VariableCell;
use super::code::Code;
use super::method::bind_function;
use crate::bytecode::LocalKind;
use crate::object::prelude::*;
use crate::vm::{KnownProgram, Program, call_function, watch};

payload! {
    pub struct Function(FunctionData) of FUNCTION {
        pub program: Plain<KnownProgram>,
        pub globals: Ref<Dict>,
        pub defaults: Field<Option<Ref<Tuple>>>,
        pub closure: Option<Ref<Tuple>>,
        pub builtins: Value,
        pub code: Field<Ref<Code>>,
        pub keyword_defaults: Field<Option<Ref<Dict>>>,
        pub name: Field<Ref<Str>>,
        pub qualname: Field<Ref<Str>>,
        /// A dict, or until that is asked for, a tuple of alternating names and values.
        pub annotations: Field<Option<Value>>,
        pub module: Field<Value>,
        /// Unset while it is the code's.
        doc: Field<Option<Value>>,
        type_parameters: Field<Option<Ref<Tuple>>>,
        /// Code that was replaced while frames were using it, as a chain of pairs.
        former_code: Plain<Field<Option<Ref<Tuple>>>>,
    }
}

native_type! {
    /// A function written in Python.
    pub static FUNCTION: Function = "function" {
        flags: DICT | WEAKREF | METHOD,
        members: [Function::METHODS],
        slots: { call: Function::call, repr: Function::repr, descr_get: bind_function },
    }
}

fn free_count(vm: &Vm, code: &Code) -> PyResult<usize> {
    Ok(code.body(vm)?.local_kinds.as_bytes().iter().filter(|&&kind| kind & LocalKind::FREE.bits() != 0).count())
}

/// A value for an attribute that holds an object of one type, or nothing.
fn optional<T: crate::object::Payload>(vm: &Vm, value: Option<&Value>, name: &str) -> PyResult<Option<Ref<Object<T>>>> {
    value.and_then(Value::non_none).map(|value| required(vm, Some(value), name)).transpose()
}

pub fn required<T: crate::object::Payload>(vm: &Vm, value: Option<&Value>, name: &str) -> PyResult<Ref<Object<T>>> {
    let kind = if T::class().is(&STR) { "string" } else { T::class().static_name() };
    let object = value.and_then(Value::downcast::<Object<T>>).map(Object::to_ref);
    object.ok_or_else(|| error!(vm, TypeError, "{name} must be set to a {kind} object"))
}

impl Function {
    pub fn new(vm: &Vm, code: &Code, globals: &Dict, closure: Option<Ref<Tuple>>) -> PyResult<Ref<Function>> {
        static PLACES: Global<[Cell<usize>; 2]> = Global::new([const { Cell::new(0) }; 2]);
        let builtins = match globals.get_str_near(name!("__builtins__"), &PLACES[0]) {
            Some(builtins) => builtins.downcast::<Module>().map(|module| module.dict().into()).unwrap_or(builtins),
            None => vm.current_builtins().unwrap_or_else(|| vm.builtins().to_value()),
        };
        code.compiled.add_scope(globals, &builtins);
        let module = Value::from(globals.get_str_near(name!("__name__"), &PLACES[1]));
        Function::alloc_with(vm, &FUNCTION, || FunctionData {
            program: Plain(KnownProgram::of(code)),
            code: code.to_ref().into(),
            globals: globals.to_ref(),
            builtins,
            defaults: Field::none(),
            closure,
            keyword_defaults: Field::none(),
            name: code.name.0.clone().into(),
            qualname: code.qualname.0.clone().into(),
            annotations: Field::none(),
            module: module.into(),
            doc: Field::none(),
            type_parameters: Field::none(),
            former_code: Plain(Field::none()),
        })
    }

    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        call_function(vm, self, None, args)
    }

    fn repr(&self, _: &Vm) -> String {
        format!("<function {} at {:#x}>", self.qualname.get(), self.as_value().id())
    }
}

methods! { impl Function as METHODS:
    /// Create a function from a code object and the globals that it is to use.
    #[signature = "($type, /, code, globals, name=None, argdefs=None, closure=None)"]
    fn __new__(
        _cls: &Type,
        vm: &Vm,
        code: &Code,
        globals: &Dict,
        name: Option<&Value>,
        defaults: Option<&Value>,
        closure: Option<&Value>,
    ) -> PyResult<Ref<Function>> {
        vm.audit("function.__new__", || (code,))?;
        let refuse = |problem| error!(vm, TypeError, "{problem}");
        let name = name.map(|name| name.downcast::<Str>().ok_or_else(|| refuse("arg 3 (name) must be None or string"))).transpose()?;
        let defaults = defaults.map(|it| it.downcast::<Tuple>().ok_or_else(|| refuse("arg 4 (defaults) must be None or tuple")));
        let (defaults, needed) = (defaults.transpose()?, free_count(vm, code)?);
        let closure = match closure.map(Value::downcast::<Tuple>) {
            Some(None) => return Err(refuse("arg 5 (closure) must be None or tuple")),
            None if needed > 0 => return Err(refuse("arg 5 (closure) must be tuple")),
            closure => closure.flatten(),
        };
        let cells = closure.map_or(&[][..], Tuple::items);
        if cells.len() != needed {
            return raise!(vm, ValueError, "{} requires closure of length {needed}, not {}", &*code.name, cells.len());
        }
        if let Some(other) = cells.iter().find(|cell| cell.downcast::<VariableCell>().is_none()) {
            return raise!(vm, TypeError, "arg 5 (closure) expected cell, found {}", other.type_name());
        }
        let function = Function::new(vm, code, globals, closure.map(Tuple::to_ref))?;
        function.defaults.set(defaults.map(Tuple::to_ref));
        function.name.set(name.unwrap_or(&code.name).to_ref());
        Ok(function)
    }

    #[getter]
    fn __code__(&self, _vm: &Vm) -> Ref<Code> {
        self.code.get()
    }

    #[setter = "__code__"]
    fn set_code(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        vm.audit("object.__setattr__", || (self, "__code__", value))?;
        let code: Ref<Code> = required(vm, value, "__code__")?;
        let (has, needs) = (self.closure.as_ref().map_or(0, |closure| closure.len()), free_count(vm, &code)?);
        if has != needs {
            return raise!(vm, ValueError, "{}() requires a code object with {has} free vars, not {needs}", self.name.get());
        }
        self.doc.set(Some(self.__doc__(vm)?));
        code.compiled.add_scope(&self.globals, &self.builtins);
        let old = self.code.get();
        if old.compiled.get().is_some_and(Program::has_frames_in_use) {
            self.former_code.set(Some(Tuple::from_array(vm, [old.to_value(), self.former_code.get().into()])?));
        }
        watch::changed(self.as_value().id());
        self.program.follow(&code);
        self.code.set(code);
        Ok(())
    }

    #[getter]
    fn __globals__(&self, _vm: &Vm) -> &Dict {
        &self.globals
    }

    #[getter]
    fn __builtins__(&self, _vm: &Vm) -> &Value {
        &self.builtins
    }

    #[getter]
    fn __closure__(&self, _vm: &Vm) -> Option<Ref<Tuple>> {
        self.closure.clone()
    }

    #[getter]
    fn __defaults__(&self, _vm: &Vm) -> Option<Ref<Tuple>> {
        self.defaults.get()
    }

    #[setter = "__defaults__"]
    fn set_defaults(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        vm.audit_change(&self.as_value(), "__defaults__", value)?;
        optional(vm, value, "__defaults__").map(|defaults| self.defaults.set(defaults))
    }

    #[getter]
    fn __kwdefaults__(&self, _vm: &Vm) -> Option<Ref<Dict>> {
        self.keyword_defaults.get()
    }

    #[setter = "__kwdefaults__"]
    fn set_keyword_defaults(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        vm.audit_change(&self.as_value(), "__kwdefaults__", value)?;
        optional(vm, value, "__kwdefaults__").map(|defaults| self.keyword_defaults.set(defaults))
    }

    #[getter]
    fn __annotations__(&self, vm: &Vm) -> PyResult {
        let stored = self.annotations.get();
        if let Some(dict) = stored.as_ref().filter(|stored| stored.downcast::<Dict>().is_some()) {
            return Ok(dict.clone());
        }
        let (dict, pairs) = (Dict::new(vm)?, stored.as_ref().and_then(Value::downcast::<Tuple>).map_or(&[][..], Tuple::items));
        pairs.as_chunks().0.iter().try_for_each(|[name, value]| dict.set(vm, name, value.clone()))?;
        self.annotations.set(Some(dict.to_value()));
        Ok(dict.into())
    }

    #[setter = "__annotations__"]
    fn set_annotations(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        optional(vm, value, "__annotations__").map(|dict: Option<Ref<Dict>>| self.annotations.set(dict.map(Ref::into_value)))
    }

    #[getter]
    fn __name__(&self, _vm: &Vm) -> Ref<Str> {
        self.name.get()
    }

    #[setter = "__name__"]
    fn set_name(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        required(vm, value, "__name__").map(|name| self.name.set(name))
    }

    #[getter]
    fn __qualname__(&self, _vm: &Vm) -> Ref<Str> {
        self.qualname.get()
    }

    #[setter = "__qualname__"]
    fn set_qualname(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        required(vm, value, "__qualname__").map(|name| self.qualname.set(name))
    }

    #[getter]
    fn __module__(&self, _vm: &Vm) -> Value {
        self.module.get()
    }

    #[setter = "__module__"]
    fn set_module(&self, _vm: &Vm, value: Option<Value>) {
        self.module.set(value.into());
    }

    #[getter]
    fn __doc__(&self, vm: &Vm) -> PyResult {
        let doc = self.doc.get().map_or_else(|| self.code.get().docstring(vm), Ok)?;
        self.doc.set(Some(doc.clone()));
        Ok(doc)
    }

    #[setter = "__doc__"]
    fn set_doc(&self, _vm: &Vm, value: Option<Value>) {
        self.doc.set(Some(value.into()));
    }

    #[getter]
    fn __type_params__(&self, _vm: &Vm) -> Ref<Tuple> {
        self.type_parameters.get().unwrap_or_else(Tuple::empty)
    }

    #[setter = "__type_params__"]
    fn set_type_parameters(&self, vm: &Vm, value: Option<Value>) -> PyResult<()> {
        let parameters = value.and_then(|value| value.into_ref::<Tuple>().ok());
        self.type_parameters.set(Some(parameters.ok_or_else(|| error!(vm, TypeError, "__type_params__ must be set to a tuple"))?));
        Ok(())
    }
}
