//! `_contextvars`. A context is a dict that is shared with its copies until one of them changes.

use crate::object::prelude::*;
use crate::rt::thread;
use crate::types::dict::{DictIterator, DictView, Part};
use crate::types::sequence::GENERIC;
use alloc::collections::BTreeMap;

pub static DEF: ModuleDef = ModuleDef {
    name: "_contextvars",
    doc: "Variables whose values depend on the task that is running.",
    functions: &[FUNCTIONS],
    types: &[&CONTEXT, &VARIABLE, &TOKEN],
    init: |vm, _| {
        TOKEN.modified();
        TOKEN.namespace(vm)?.set_str(vm, name!("MISSING"), missing(vm)?)
    },
};

payload! { pub struct Context(ContextData) of CONTEXT { values: Field<Ref<Dict>>, is_entered: Cell<bool> } }
payload! { pub struct Variable(VariableData) of VARIABLE { name: Ref<Str>, default: Option<Value> } }
payload! { pub struct Token(TokenData) of TOKEN { context: Ref<Context>, variable: Ref<Variable>, old: Option<Value>, is_used: Cell<bool> } }
payload! { struct Missing(MissingData) of MISSING {} }

native_type! {
    /// The values that context variables have for one task.
    pub static CONTEXT: Context = "_contextvars.Context" {
        flags: WEAKREF,
        members: [Context::METHODS],
        slots: {
            len: |context: &Context, _| context.values.get().len(),
            getitem: |context: &Context, vm, key| context.find(vm, key)?.ok_or_else(|| vm.key_error(key)),
            contains: |context: &Context, vm, key| context.find(vm, key).map(|found| found.is_some()),
            iter: |context: &Context, vm| DictIterator::new(vm, &context.values.get(), Part::Keys, false),
            compare: Context::compare,
        },
    }
    /// A variable that has a value for each context.
    static VARIABLE: Variable = "_contextvars.ContextVar" { members: [Variable::METHODS, GENERIC], slots: { repr: Variable::repr }, }
    /// What undoes one setting of a context variable.
    static TOKEN: Token = "_contextvars.Token" { flags: UNHASHABLE, members: [Token::METHODS, GENERIC], slots: { repr: Token::repr }, }
    static MISSING: Missing = "Token.MISSING" { slots: { repr: |_: &Value, _| "<Token.MISSING>" }, }
}

/// By thread identifier.
static CURRENT: Global<RefCell<BTreeMap<usize, Ref<Context>>>> = Global::new(RefCell::new(BTreeMap::new()));

pub fn leave_thread() {
    while let Some(_context) = { CURRENT.borrow_mut().remove(&thread::ident()) } {}
}

fn missing(vm: &Vm) -> PyResult {
    static ONLY: Lazy<Missing> = Lazy::new();
    ONLY.get_or_try(|| Missing::alloc(vm, MissingData {})).into_py(vm)
}

impl Context {
    fn with(vm: &Vm, values: Ref<Dict>) -> PyResult<Ref<Context>> {
        Context::alloc(vm, ContextData { values: values.into(), is_entered: Cell::new(false) })
    }

    pub fn current(vm: &Vm) -> PyResult<Ref<Context>> {
        if let Some(context) = CURRENT.borrow().get(&thread::ident()) {
            return Ok(context.clone());
        }
        let context = Context::with(vm, Dict::new(vm)?)?;
        CURRENT.borrow_mut().insert(thread::ident(), context.clone());
        Ok(context)
    }

    /// Runs `body` with this as the current context.
    pub fn within<T>(&self, vm: &Vm, body: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
        if self.is_entered.replace(true) {
            return raise!(vm, RuntimeError, "cannot enter context: {} is already entered", vm.repr(&self.as_value())?);
        }
        let outer = CURRENT.borrow_mut().insert(thread::ident(), self.to_ref());
        let result = body();
        let mut all = CURRENT.borrow_mut();
        self.is_entered.set(false);
        // The caller's reference keeps this context alive, so nothing is freed here.
        _ = match outer {
            Some(outer) => all.insert(thread::ident(), outer),
            None => all.remove(&thread::ident()),
        };
        result
    }

    fn find(&self, vm: &Vm, key: &Value) -> PyResult<Option<Value>> {
        if key.exact::<Variable>().is_none() {
            return raise!(vm, TypeError, "a ContextVar key was expected, got {}", vm.repr(key)?);
        }
        self.values.get().get(vm, key)
    }

    fn store(&self, vm: &Vm, variable: &Variable, value: Option<&Value>) -> PyResult<()> {
        let mut values = self.values.get();
        // One reference is the field's, and one is this.
        if values.header().count() > 2 {
            values = values.copy(vm)?;
            self.values.set(values.clone());
        }
        values.store(vm, &variable.as_value(), value)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let other = other.exact::<Context>().filter(|_| matches!(op, CompareOp::Eq | CompareOp::Ne));
        Ok(Value::from_equality(other.map(|other| self.values.get().equals(vm, &other.values.get())).transpose()?, op))
    }
}

methods! { impl Context as METHODS:
    /// Create an empty context.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Context>> {
        if args.values.is_empty() { Context::with(vm, Dict::new(vm)?) } else { raise!(vm, TypeError, "Context() does not accept any arguments") }
    }

    /// Call a function with this as the current context.
    #[signature = "($self, /, *args, **kwargs)"]
    pub fn run(&self, vm: &Vm, args: Args) -> PyResult {
        let Some((function, args)) = args.split_first() else { return raise!(vm, TypeError, "run() missing 1 required positional argument") };
        self.within(vm, || vm.call_with(function, args))
    }

    /// Return a context with the same values.
    #[signature = "($self, /)"]
    pub fn copy(&self, vm: &Vm) -> PyResult<Ref<Context>> {
        Context::with(vm, self.values.get())
    }

    /// Return a variable's value, or the default if it has none here.
    #[signature = "($self, key, default=None, /)"]
    fn get(&self, vm: &Vm, key: &Value, default: Option<Value>) -> PyResult<Option<Value>> {
        Ok(self.find(vm, key)?.or(default))
    }

    /// Return the variables that have values.
    #[signature = "($self, /)"]
    fn keys(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, &self.values.get(), Part::Keys)
    }

    /// Return the values.
    #[signature = "($self, /)"]
    fn py_values(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, &self.values.get(), Part::Values)
    }

    /// Return the pairs of variable and value.
    #[signature = "($self, /)"]
    fn items(&self, vm: &Vm) -> PyResult<Ref<DictView>> {
        DictView::new(vm, &self.values.get(), Part::Items)
    }
}

impl Variable {
    pub fn named(vm: &Vm, name: &Str) -> PyResult<Ref<Variable>> {
        Variable::alloc(vm, VariableData { name: name.to_ref(), default: None })
    }

    /// The value in the current context.
    pub fn current(&self, vm: &Vm) -> PyResult<Option<Value>> {
        Context::current(vm)?.values.get().get(vm, &self.as_value())
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let default = self.default.as_ref().map(|default| vm.repr(default)).transpose()?;
        let default = default.map(|default| format!(" default={default}")).unwrap_or_default();
        Ok(format!("<ContextVar name={}{default} at {:#x}>", vm.repr(&self.name.as_value())?, self.as_value().id()))
    }
}

methods! { impl Variable as METHODS:
    /// Create a variable.
    #[signature = "($type, name, /, *, default=...)"]
    fn __new__(_cls: &Type, vm: &Vm, name: Value, default: Option<Value>) -> PyResult<Ref<Variable>> {
        vm.hash(&name)?;
        let name = name.into_ref::<Str>().map_err(|_| error!(vm, TypeError, "context variable name must be a str"))?;
        Variable::alloc(vm, VariableData { name, default })
    }

    /// Return the value in the current context, or else this default, or else the variable's.
    #[signature = "($self, default=..., /)"]
    fn get(&self, vm: &Vm, default: Option<Value>) -> PyResult {
        let found = self.current(vm)?;
        found.or(default).or_else(|| self.default.clone()).ok_or_else(|| vm.raise_new(&exc::LookupError, &[self.into()]))
    }

    /// Set the value in the current context, and return a token that undoes that.
    #[signature = "($self, value, /)"]
    pub fn set(&self, vm: &Vm, value: &Value) -> PyResult<Ref<Token>> {
        let context = Context::current(vm)?;
        let old = context.find(vm, &self.as_value())?;
        context.store(vm, self, Some(value))?;
        Token::alloc(vm, TokenData { context, variable: self.to_ref(), old, is_used: Cell::new(false) })
    }

    /// Go back to the value from before the token was made.
    #[signature = "($self, token, /)"]
    fn reset(&self, vm: &Vm, given: &Value) -> PyResult<()> {
        let Some(token) = given.exact::<Token>() else { return raise!(vm, TypeError, "expected an instance of Token, got {}", vm.repr(given)?) };
        if token.is_used.get() {
            return raise!(vm, RuntimeError, "{} has already been used once", vm.repr(given)?);
        }
        if !token.variable.is(self) {
            return raise!(vm, ValueError, "{} was created by a different ContextVar", vm.repr(given)?);
        }
        if !token.context.is(&*Context::current(vm)?) {
            return raise!(vm, ValueError, "{} was created in a different Context", vm.repr(given)?);
        }
        token.is_used.set(true);
        token.context.store(vm, self, token.old.as_ref())
    }

    #[getter]
    fn py_name(&self, _vm: &Vm) -> Ref<Str> {
        self.name.clone()
    }
}

impl Token {
    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let used = if self.is_used.get() { " used" } else { "" };
        Ok(format!("<Token{used} var={} at {:#x}>", self.variable.repr(vm)?, self.as_value().id()))
    }
}

methods! { impl Token as METHODS:
    /// Raise RuntimeError.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(_cls: &Type, vm: &Vm, _args: Args) -> PyResult {
        raise!(vm, RuntimeError, "Tokens can only be created by ContextVars")
    }

    #[getter]
    fn var(&self, _vm: &Vm) -> Ref<Variable> {
        self.variable.clone()
    }

    #[getter]
    fn old_value(&self, vm: &Vm) -> PyResult {
        self.old.clone().map_or_else(|| missing(vm), Ok)
    }
}

functions! { FUNCTIONS:
    /// Return a copy of the current context.
    #[signature = "($module, /)"]
    fn copy_context(vm: &Vm) -> PyResult<Ref<Context>> {
        Context::current(vm)?.copy(vm)
    }
}
