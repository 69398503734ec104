//! The `import` statement. Whatever is not in `sys.modules` yet is left to the real `importlib`.

pub mod imp;
pub mod library;
pub mod loading;
pub mod mounted;
pub mod stand_in;

use crate::object::gc::COLLECTOR;
use crate::object::prelude::*;
use crate::types::code::Code;
use crate::types::traceback::Traceback;
use crate::vm::RECURSION_LIMIT;

/// `_frozen_importlib`, once it can be used.
static IMPORTLIB: Lazy<Module> = Lazy::new();

/// Whether `importlib` is still to be set up. That waits for the first import, since it is most of start-up's work.
static IS_DEFERRED: Global<Cell<bool>> = Global::new(Cell::new(true));

fn is_deferred() -> bool {
    IS_DEFERRED.get()
}

/// Sets up `importlib`, unless that has been done. If it fails, for want of memory or stack, it can be tried again.
#[inline]
pub fn prepare(vm: &Vm) -> PyResult<()> {
    if is_deferred() { prepare_now(vm) } else { Ok(()) }
}

#[cold]
fn prepare_now(vm: &Vm) -> PyResult<()> {
    IS_DEFERRED.set(false);
    // It leaves no garbage to look for, and no finalizer of the program's should find it half done.
    let collects = COLLECTOR.enabled.replace(false);
    let limit = RECURSION_LIMIT.replace(RECURSION_LIMIT.get().max(vm.depth() + 50));
    let outcome = bootstrap(vm);
    RECURSION_LIMIT.set(limit);
    COLLECTOR.enabled.set(collects);
    COLLECTOR.promote(1);
    IS_DEFERRED.set(outcome.is_err());
    outcome.and_then(|()| stand_in::replace_main_loader(vm))
}

/// Runs `importlib`'s two bootstrap modules, and puts the embedded library within their reach.
///
/// All that they need is loaded first. `_install` then gives each module its spec, and has nothing to import.
fn bootstrap(vm: &Vm) -> PyResult<()> {
    stand_in::describe_builtins(vm)?;
    // A failed attempt may have left these behind.
    vm.modules().remove(vm, &name!("_embedded").as_value())?;
    super::sys::module(vm).add(vm, "meta_path", Vec::<Value>::new())?;
    let run_frozen = |name: &Str, origin: &str| {
        let module = Module::new(vm, name)?;
        module.add(vm, "__origname__", origin)?;
        vm.modules().set_str(vm, name, module.to_value())?;
        vm.run_in_module(&*imp::get_frozen_object(vm, name, None)?, &module).map(|_| module)
    };
    let module = run_frozen(name!("_frozen_importlib"), "importlib._bootstrap")?;
    ["_imp", "_thread", "_warnings", "_weakref"].into_iter().try_for_each(|name| vm.import(name).map(drop))?;
    run_frozen(name!("_frozen_importlib_external"), "importlib._bootstrap_external")?;
    let embedded = vm.import("_embedded")?;
    vm.call_method(&module.as_value(), name!("_install"), &[vm.import("sys")?, vm.import("_imp")?])?;
    vm.call_method(&module.as_value(), name!("_install_external_importers"), &[])?;
    loading::set_shortcut(vm.call_method(&embedded, name!("install"), &[])?);
    IMPORTLIB.get_or_try(|| Ok(module)).map(drop)
}

impl Vm {
    /// The dict that `sys.modules` starts as.
    pub fn modules(&self) -> &'static Dict {
        static MODULES: Lazy<Dict> = Lazy::new();
        self.infallibly(|vm| MODULES.get_or_try(|| Dict::new(vm)))
    }

    pub fn run_in_module(&self, code: &Code, module: &Module) -> PyResult {
        let globals = module.dict();
        globals.set_default(self, &name!("__builtins__").as_value(), &self.builtins().as_value())?;
        self.run_code(code, &globals, &globals.as_value(), None)
    }

    /// Imports a module by its absolute name, and returns that module.
    pub fn import(&self, name: &str) -> PyResult {
        self.import_absolute(&*Str::intern(self, name.as_bytes())?)
    }

    /// `from module import name`.
    pub fn import_attribute(&self, module: &str, name: &str) -> PyResult {
        self.get_attribute(&self.import(module)?, &*Str::intern(self, name.as_bytes())?)
    }

    fn call_importlib(&self, function: &Str, args: &[Value]) -> PyResult {
        let importlib = IMPORTLIB.get().ok_or_else(|| error!(self, ImportError, "the import system is not ready"))?;
        self.call_method(&importlib.as_value(), function, args).map_err(|_| self.hide_importlib_frames())
    }

    fn import_function(&self) -> Value {
        self.infallibly(|vm| Ok(vm.builtins().get_str(name!("__import__")).unwrap_or_default()))
    }

    fn import_absolute(&self, name: &Str) -> PyResult {
        prepare(self)?;
        match self.modules().get_str(name).filter(|module| !module.is_none()) {
            Some(module) => {
                if loading::needs_locks()
                    && module.downcast::<Module>().is_some_and(|module| module.is_initializing(self))
                {
                    self.call_importlib(name!("_lock_unlock_module"), &[name.into()])?;
                }
                Ok(module)
            }
            None if IMPORTLIB.get().is_none() && imp::is_builtin(self, name) != 0 => {
                let module = imp::instantiate(self, name)?;
                self.modules().set_str(self, name, module.to_value())?;
                imp::exec_builtin(self, &module.as_value())?;
                Ok(module.into())
            }
            None => {
                let module = loading::find_and_load(self, name)?;
                // asyncio has no other way to be given a default loop.
                if name == "asyncio.unix_events" {
                    self.import("_event_loop")?;
                }
                Ok(module)
            }
        }
    }

    /// `IMPORT_NAME`, once the frame's `__import__` is known to be the built-in one.
    pub fn import_name(&self, name: &Str, globals: &Value, from_list: &Value, level: &Value) -> PyResult {
        let absolute = match self.to_isize(level)? {
            ..0 => return raise!(self, ValueError, "level must be >= 0"),
            0 if name.is_empty() => return raise!(self, ValueError, "Empty module name"),
            0 => name.to_ref(),
            level => self.resolve_relative(name, globals, level as usize)?,
        };
        let module = self.import_absolute(&absolute)?;
        if !self.is_true(from_list)? {
            let Some(dot) = memchr::memchr(b'.', name.as_bytes()) else { return Ok(module) };
            let top = &absolute.as_bytes()[..absolute.as_bytes().len() - (name.as_bytes().len() - dot)];
            return self.import_absolute(&*Str::intern(self, top)?);
        }
        if let Some(dict) = module.exact::<Module>().map(Module::dict) {
            let present = |name: &Value| name.exact::<Str>().is_some_and(|name| dict.find_str(name).is_some());
            let is_plain = dict.find_str(name!("__path__")).is_none() && dict.find_str(name!("__getattr__")).is_none();
            if is_plain || from_list.exact::<Tuple>().is_some_and(|names| names.items().iter().all(present)) {
                return Ok(module);
            }
        }
        if !self.has_attribute(&module, name!("__path__"))? {
            return Ok(module);
        }
        self.call_importlib(name!("_handle_fromlist"), &[module, from_list.clone(), self.import_function()])
    }

    /// The package that relative imports in a module start from.
    fn package_of(&self, globals: &Dict) -> PyResult<Ref<Str>> {
        let get = |name: &Str| globals.get_str(name).filter(|value| !value.is_none());
        let text = |value: Value, what: &str| {
            value.into_ref::<Str>().map_err(|_| error!(self, TypeError, "{what} must be a string"))
        };
        let parent = get(name!("__spec__")).map(|spec| self.get_attribute(&spec, name!("parent"))).transpose()?;
        match (get(name!("__package__")), parent) {
            (Some(package), parent) => {
                let package = text(package, "package")?;
                if parent.map_or(Ok(false), |parent| self.equals(&package.as_value(), &parent).map(|equal| !equal))? {
                    self.warn(&exc::DeprecationWarning, 1, format_args!("__package__ != __spec__.parent"))?;
                }
                Ok(package)
            }
            (None, Some(parent)) => text(parent, "__spec__.parent"),
            (None, None) => {
                let message =
                    "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__";
                self.warn(&exc::ImportWarning, 1, format_args!("{message}"))?;
                let name = globals
                    .get_str(name!("__name__"))
                    .ok_or_else(|| error!(self, KeyError, "'__name__' not in globals"))?;
                let name = text(name, "__name__")?;
                if globals.find_str(name!("__path__")).is_some() {
                    return Ok(name);
                }
                Str::from_text(self, &name.as_bytes()[..memchr::memrchr(b'.', name.as_bytes()).unwrap_or(0)])
            }
        }
    }

    fn resolve_relative(&self, name: &Str, globals: &Value, level: usize) -> PyResult<Ref<Str>> {
        if globals.is_none() {
            return raise!(self, KeyError, "'__name__' not in globals");
        }
        let package = self
            .package_of(globals.downcast::<Dict>().ok_or_else(|| error!(self, TypeError, "globals must be a dict"))?)?;
        if package.is_empty() {
            return raise!(self, ImportError, "attempted relative import with no known parent package");
        }
        let Some(base) = package.as_bytes().rsplitn(level, |&byte| byte == b'.').nth(level - 1) else {
            return raise!(self, ImportError, "attempted relative import beyond top-level package");
        };
        Str::from_text(self, &[base, if name.is_empty() { b"" } else { b"." }, name.as_bytes()].concat())
    }

    /// `IMPORT_FROM`.
    pub fn import_from(&self, module: &Value, name: &Str) -> PyResult {
        if let Some(value) = self.get_optional_attribute(module, name)? {
            return Ok(value);
        }
        // In a circular import, a submodule is not yet an attribute of its package.
        let package = self.get_optional_attribute(module, name!("__name__"))?.filter(|package| package.is_a(&STR));
        if let Some(package) = package.as_ref().and_then(Value::downcast::<Str>)
            && let Some(submodule) =
                self.modules().get_str(&*Str::from_text(self, &[package.as_bytes(), b".", name.as_bytes()].concat())?)
        {
            return Ok(submodule);
        }
        let module = module.downcast::<Module>();
        let path = module.and_then(|module| module.dict().get_str(name!("__file__"))?.into_ref::<Str>().ok());
        let owner = package
            .as_ref()
            .map_or(Ok("'<unknown module name>'".into()), |package| self.repr(package).map(|text| text.to_string()))?;
        let place = match &path {
            None => format!("{owner} (unknown location)"),
            Some(path) if module.is_some_and(|module| module.is_initializing(self)) => {
                format!("partially initialized module {owner} (most likely due to a circular import) ({path})")
            }
            Some(path) => format!("{owner} ({path})"),
        };
        let error = Exception::new(
            self,
            &exc::ImportError,
            &[format!("cannot import name {} from {place}", self.repr(&name.as_value())?).into_py(self)?],
        )?;
        for (field, value) in
            [(name!("name"), package.into()), (name!("path"), path.into()), (name!("name_from"), name.into())]
        {
            self.set_attribute(&error.as_value(), field, &value)?;
        }
        Err(self.raise(error))
    }

    /// `from module import *` into a mapping.
    pub fn import_star(&self, module: &Value, locals: &Value) -> PyResult<()> {
        let (names, is_declared) = match self.get_optional_attribute(module, name!("__all__"))? {
            Some(names) => (names, true),
            None => match self.get_optional_attribute(module, name!("__dict__"))? {
                Some(dict) => (self.call_method(&dict, name!("keys"), &[])?, false),
                None => return raise!(self, ImportError, "from-import-* object has no __dict__ and no __all__"),
            },
        };
        for key in self.collect(&names)? {
            let Some(name) = key.downcast::<Str>() else {
                let owner = self.get_attribute(module, name!("__name__"))?.into_ref::<Str>();
                let owner = owner.map_err(|other| {
                    error!(self, TypeError, "module __name__ must be a string, not {}", other.type_name())
                })?;
                let (noun, list) = if is_declared { ("Item", "__all__") } else { ("Key", "__dict__") };
                return raise!(self, TypeError, "{noun} in {owner}.{list} must be str, not {}", key.type_name());
            };
            if is_declared || !name.as_bytes().starts_with(b"_") {
                self.set_item(locals, &key, &self.get_attribute(module, name)?)?;
            }
        }
        Ok(())
    }

    /// Takes `importlib`'s frames out of the pending exception's traceback: all of them for an `ImportError`, and
    /// otherwise the runs that lead into a module's own code.
    fn hide_importlib_frames(&self) -> Raised {
        let exception = self.take_exception();
        if super::sys::config().verbose == 0 {
            let (mut kept, mut run) = (Vec::new(), 0);
            for entry in Traceback::chain(&exception.traceback.get()) {
                let code = entry.frame.code();
                kept.push(entry.clone());
                if !code.filename.get().as_bytes().starts_with(b"<frozen importlib._bootstrap") {
                    run = kept.len();
                } else if exception.class().is_subtype(&exc::ImportError) || **code.name == *"_call_with_frames_removed"
                {
                    kept.truncate(run);
                }
            }
            let first = kept.into_iter().rfold(None, |next, entry| {
                entry.next.set(next);
                Some(entry)
            });
            exception.traceback.set(first.into());
        }
        self.restore_exception(exception)
    }
}
