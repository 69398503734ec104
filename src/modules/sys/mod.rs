//! `sys`. The functions that look at frames and tracing belong to `vm`.

mod config;
pub mod facts;
pub mod hooks;

pub use config::{Config, config};

use crate::object::prelude::*;
use crate::types::int::MAX_STR_DIGITS;

pub static DEF: ModuleDef = ModuleDef {
    name: "sys",
    doc: "The state and the settings of the interpreter.",
    functions: &[FUNCTIONS, hooks::FUNCTIONS, super::frames::SYS],
    types: &[],
    init,
};

static SYS: Lazy<Module> = Lazy::new();
/// Not a list, which a program could find through `gc` and empty.
static AUDIT_HOOKS: Global<RefCell<Vec<Value>>> = Global::new(RefCell::new(Vec::new()));
pub static FINALIZING: Global<Cell<bool>> = Global::new(Cell::new(false));

pub fn module(vm: &Vm) -> &'static Module {
    SYS.get().unwrap_or_else(|| vm.infallibly(|vm| SYS.get_or_try(|| Module::from_def(vm, &DEF))))
}

fn init(vm: &Vm, sys: &Module) -> PyResult<()> {
    facts::add_to(vm, sys)?;
    sys.add(vm, "modules", vm.modules())?;
    sys.add(vm, "path_importer_cache", Dict::new(vm))?;
    ["path", "meta_path", "path_hooks"].iter().try_for_each(|name| sys.add(vm, name, Vec::<Value>::new()))?;
    for hook in ["displayhook", "excepthook", "unraisablehook", "breakpointhook"] {
        sys.add(vm, &format!("__{hook}__"), sys.dict().get_str(Str::intern_static(hook)))?;
    }
    Ok(())
}

impl Vm {
    pub fn sys_attribute(&self, name: &Str) -> Option<Value> {
        module(self).dict().get_str(name)
    }

    pub fn builtins_module(&self) -> &'static Module {
        static BUILTINS: Lazy<Module> = Lazy::new();
        self.infallibly(|vm| BUILTINS.get_or_try(|| Module::from_def(vm, &super::builtins::DEF)))
    }

    /// The interpreter's `builtins.__dict__`.
    #[inline]
    pub fn builtins(&self) -> &'static Dict {
        static NAMES: Lazy<Dict> = Lazy::new();
        NAMES.get().unwrap_or_else(|| self.infallibly(|vm| NAMES.get_or_try(|| Ok(vm.builtins_module().dict()))))
    }

    /// Tells the audit hooks of an event. `args` gives a tuple, and runs only if there are any.
    #[inline]
    pub fn audit<T: IntoPy>(&self, event: &str, args: impl FnOnce() -> T) -> PyResult<()> {
        if AUDIT_HOOKS.borrow().is_empty() { Ok(()) } else { self.call_audit_hooks(event, args().into_py(self)) }
    }

    /// Audits the setting or the deletion of a sensitive attribute.
    pub fn audit_change(&self, object: &Value, name: &str, value: Option<&Value>) -> PyResult<()> {
        match value.and_then(Value::non_none) {
            Some(value) => self.audit("object.__setattr__", || (object, name, value)),
            None => self.audit("object.__delattr__", || (object, name)),
        }
    }

    #[cold]
    fn call_audit_hooks(&self, event: &str, args: PyResult) -> PyResult<()> {
        let args = args?;
        let args = [event.into_py(self)?, args];
        let hooks = AUDIT_HOOKS.borrow().clone();
        hooks.iter().try_for_each(|hook| {
            let wish = self.with_tracing(false, || self.get_optional_attribute(hook, name!("__cantrace__")))?;
            let is_traced = wish.map_or(Ok(false), |wish| self.is_true(&wish))?;
            self.with_tracing(is_traced, || self.call(hook, &args)).map(drop)
        })
    }
}

functions! { FUNCTIONS:
    /// Supply the attributes that are made on demand.
    #[signature = "($module, name, /)"]
    fn __getattr__(vm: &Vm, name: &Str) -> PyResult {
        let value = match name.as_bytes() {
            b"stdlib_module_names" => facts::stdlib_module_names(vm)?,
            b"monitoring" => Module::from_def(vm, &super::monitoring::DEF)?.into(),
            _ => return raise!(vm, AttributeError, "module 'sys' has no attribute '{name}'"),
        };
        module(vm).dict().set_default(vm, &name.as_value(), &value)
    }

    /// Raise SystemExit with the given status.
    #[signature = "($module, status=None, /)"]
    fn exit(vm: &Vm, status: Option<Value>) -> PyResult {
        let items = status.as_ref().and_then(Value::downcast::<Tuple>).map(Tuple::items);
        Err(vm.raise_new(&exc::SystemExit, items.unwrap_or(status.as_slice())))
    }

    /// Return the one shared copy of a string.
    #[signature = "($module, string, /)"]
    fn intern(vm: &Vm, text: &Str) -> PyResult<Ref<Str>> {
        if text.is_exact() { text.interned(vm) } else { raise!(vm, TypeError, "can't intern subclass of string") }
    }

    /// Return the number of live memory blocks, or 0 in a build that does not count them.
    #[signature = "($module, /)"]
    fn getallocatedblocks(_vm: &Vm) -> usize {
        crate::rt::checks::live_blocks()
    }

    /// Return the number of references to an object.
    #[signature = "($module, object, /)"]
    fn getrefcount(vm: &Vm, object: &Value) -> u64 {
        // Programs expect the argument to count, and a call passes a variable or a constant without counting it.
        let lent = u64::from(vm.call_borrows(object));
        object.header().map_or(u32::MAX.into(), |header| (header.count() + lent).min(u32::MAX.into()))
    }

    /// Return the size of an object in bytes.
    #[signature = "($module, /, object, default=...)"]
    fn getsizeof(vm: &Vm, object: &Value, default: Option<Value>) -> PyResult {
        let measure = || {
            let size = vm.call_special(object, name!("__sizeof__"), &[])?;
            let size = size.ok_or_else(|| error!(vm, TypeError, "Type {} doesn't define __sizeof__", object.type_name()))?;
            match vm.to_isize(&size)? {
                ..0 => raise!(vm, ValueError, "__sizeof__() should return >= 0"),
                size => Ok(Value::from(size as usize + if object.class().is_container() { 16 } else { 0 })),
            }
        };
        let Some(default) = default else { return measure() };
        Ok(vm.catch(measure(), &exc::TypeError)?.unwrap_or(default))
    }

    /// Return the default encoding of strings.
    #[signature = "($module, /)"]
    fn getdefaultencoding(_vm: &Vm) -> &'static str {
        "utf-8"
    }

    /// Return the encoding of file names.
    #[signature = "($module, /)"]
    fn getfilesystemencoding(_vm: &Vm) -> &'static str {
        "utf-8"
    }

    /// Return the error handler for file names.
    #[signature = "($module, /)"]
    fn getfilesystemencodeerrors(_vm: &Vm) -> &'static str {
        "surrogateescape"
    }

    /// Return the limit on the digits of conversions between int and str.
    #[signature = "($module, /)"]
    fn get_int_max_str_digits(_vm: &Vm) -> usize {
        MAX_STR_DIGITS.get()
    }

    /// Limit the digits of conversions between int and str. 0 means no limit.
    #[signature = "($module, /, maxdigits)"]
    fn set_int_max_str_digits(vm: &Vm, digits: i32) -> PyResult<()> {
        if digits != 0 && digits < 640 {
            return raise!(vm, ValueError, "maxdigits must be 0 or larger than 640");
        }
        MAX_STR_DIGITS.set(digits as usize);
        Ok(())
    }

    /// Return how long, in seconds, a thread runs before it lets another.
    #[signature = "($module, /)"]
    fn getswitchinterval(_vm: &Vm) -> f64 {
        crate::rt::thread::switch_interval() as f64 * 1e-6
    }

    /// Set how long, in seconds, a thread runs before it lets another.
    #[signature = "($module, interval, /)"]
    fn setswitchinterval(vm: &Vm, seconds: f64) -> PyResult<()> {
        if seconds <= 0.0 {
            return raise!(vm, ValueError, "switch interval must be strictly positive");
        }
        crate::rt::thread::set_switch_interval((seconds * 1e6) as _);
        Ok(())
    }

    /// Tell whether the interpreter is shutting down.
    #[signature = "($module, /)"]
    fn is_finalizing(_vm: &Vm) -> bool {
        FINALIZING.get()
    }

    /// Invalidate what is cached about the attributes of every class.
    #[signature = "($module, /)"]
    fn _clear_type_cache(_vm: &Vm) {
        OBJECT.modified();
    }

    /// Add a function that is called with each audit event and its arguments.
    #[signature = "($module, /, hook)"]
    fn addaudithook(vm: &Vm, hook: Value) -> PyResult<()> {
        match vm.catch(vm.audit("sys.addaudithook", Tuple::empty), &exc::Exception)? {
            Some(()) => AUDIT_HOOKS.borrow_mut().try_push(vm, hook),
            None => Ok(()),
        }
    }

    /// Pass an event to the audit hooks.
    #[signature = "($module, event, /, *args)"]
    fn audit(vm: &Vm, event: &str, args: &[Value]) -> PyResult<()> {
        vm.audit(event, || Tuple::new(vm, args))
    }
}
