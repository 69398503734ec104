//! `_warnings`: issues warnings by the filters of the `warnings` module, or by the default ones until it is imported.

use super::execute::source_line;
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_warnings",
    doc: "Issues and filters warnings.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        let settings = settings(vm)?;
        module.add(vm, "filters", settings.get_str(name!("filters")))?;
        module.add(vm, "_onceregistry", settings.get_str(name!("onceregistry")))?;
        module.add(vm, "_defaultaction", settings.get_str(name!("defaultaction")))
    },
};

/// A registry of warnings already shown is void once this has changed.
static FILTERS_VERSION: Global<Cell<i64>> = Global::new(Cell::new(0));

/// The last values seen of the three settings.
fn settings(vm: &Vm) -> PyResult<&'static Dict> {
    static SETTINGS: Lazy<Dict> = Lazy::new();
    SETTINGS.get_or_try(|| {
        let ignored =
            [&exc::DeprecationWarning, &exc::PendingDeprecationWarning, &exc::ImportWarning, &exc::ResourceWarning];
        let mut filters = vec![("default", (), &exc::DeprecationWarning, "__main__", 0).into_py(vm)?];
        ignored
            .into_iter()
            .try_for_each(|class| ("ignore", (), class, (), 0).into_py(vm).map(|filter| filters.push(filter)))?;
        let settings = Dict::new(vm)?;
        settings.set_str(vm, name!("filters"), filters.into_py(vm)?)?;
        settings.set_str(vm, name!("onceregistry"), Dict::new(vm)?.into())?;
        settings.set_str(vm, name!("defaultaction"), name!("default").into())?;
        Ok(settings)
    })
}

fn from_warnings(vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
    vm.modules().get_str(name!("warnings")).map_or(Ok(None), |module| vm.get_optional_attribute(&module, name))
}

fn setting(vm: &Vm, name: &Str) -> PyResult {
    if let Some(value) = from_warnings(vm, name)? {
        settings(vm)?.set_str(vm, name, value)?;
    }
    Ok(settings(vm)?.get_str(name).into())
}

struct Warning {
    message: Value,
    category: Value,
    filename: Value,
    line: i64,
    module: Value,
    registry: Option<Ref<Dict>>,
    source: Value,
}

/// Whether the key is in the registry. With `record`, it is from now on.
fn was_shown(vm: &Vm, registry: &Dict, key: &Value, record: bool) -> PyResult<bool> {
    if registry.get_str(name!("version")).and_then(|version| version.as_i64()) != Some(FILTERS_VERSION.get()) {
        registry.clear();
        registry.set_str(vm, name!("version"), FILTERS_VERSION.get().into())?;
    } else if registry.get(vm, key)?.map_or(Ok(false), |shown| vm.is_true(&shown))? {
        return Ok(true);
    }
    if record { registry.set(vm, key, Value::TRUE).map(|()| false) } else { Ok(false) }
}

impl Warning {
    /// The action of the first filter that matches, and that filter.
    fn action(&self, vm: &Vm, text: &Value) -> PyResult<(Ref<Str>, Value)> {
        let matches = |pattern: &Value, subject: &Value| match pattern.exact::<Str>() {
            _ if pattern.is_none() => Ok(true),
            Some(_) => vm.equals(pattern, subject),
            None => vm.is_true(&vm.call_method(pattern, name!("match"), core::slice::from_ref(subject))?),
        };
        let filters = setting(vm, name!("filters"))?
            .into_ref::<List>()
            .map_err(|_| error!(vm, ValueError, "_warnings.filters must be a list"))?;
        for (index, filter) in filters.to_vec(vm)?.into_iter().enumerate() {
            let Some([action, message, category, module, line]) = filter.downcast::<Tuple>().map(Tuple::items) else {
                return raise!(vm, ValueError, "_warnings.filters item {index} isn't a 5-tuple");
            };
            let action = action
                .downcast::<Str>()
                .ok_or_else(|| error!(vm, TypeError, "action must be a string, not '{}'", action.type_name()))?;
            if vm.is_subclass(&self.category, category)?
                && matches(message, text)?
                && matches(module, &self.module)?
                && [0, self.line].contains(&(vm.to_isize(line)? as i64))
            {
                return Ok((action.to_ref(), filter.clone()));
            }
        }
        let action = setting(vm, name!("defaultaction"))?.into_ref::<Str>();
        Ok((
            action.map_err(|other| {
                error!(vm, TypeError, "_warnings.defaultaction must be a string, not '{}'", other.type_name())
            })?,
            Value::NONE,
        ))
    }

    fn issue(mut self, vm: &Vm) -> PyResult<()> {
        let text = if self.message.is_a(&exc::Warning) {
            self.category = self.message.class().into();
            vm.str(&self.message)?.into()
        } else {
            let instance = vm.call1(&self.category, &self.message)?;
            core::mem::replace(&mut self.message, instance)
        };
        let key = (&text, &self.category, self.line).into_py(vm)?;
        if self.registry.as_ref().map_or(Ok(false), |registry| was_shown(vm, registry, &key, false))? {
            return Ok(());
        }
        let (action, filter) = self.action(vm, &text)?;
        match action.as_bytes() {
            b"ignore" => return Ok(()),
            b"error" => {
                return Err(self.message.into_ref::<Exception>().map_or_else(
                    |_| error!(vm, TypeError, "exceptions must derive from BaseException"),
                    |error| vm.raise(error),
                ));
            }
            b"always" => return self.show(vm, &text),
            _ => self.registry.as_ref().map_or(Ok(()), |registry| registry.set(vm, &key, Value::TRUE))?,
        }
        let repeated = match (action.as_bytes(), &self.registry) {
            (b"once", Some(registry)) => was_shown(vm, registry, &(&text, &self.category).into_py(vm)?, true)?,
            (b"once", None) => {
                let once = setting(vm, name!("onceregistry"))?.into_ref::<Dict>();
                let once = once.map_err(|other| {
                    error!(vm, TypeError, "_warnings.onceregistry must be a dict, not '{}'", other.type_name())
                })?;
                was_shown(vm, &once, &(&text, &self.category).into_py(vm)?, true)?
            }
            (b"module", Some(registry)) => was_shown(vm, registry, &(&text, &self.category, 0).into_py(vm)?, true)?,
            (b"module" | b"default", _) => false,
            _ => {
                return raise!(
                    vm,
                    RuntimeError,
                    "Unrecognized action ({}) in warnings.filters:\n {}",
                    vm.repr(&action.as_value())?,
                    vm.repr(&filter)?
                );
            }
        };
        if repeated { Ok(()) } else { self.show(vm, &text) }
    }

    fn show(self, vm: &Vm, text: &Value) -> PyResult<()> {
        let Some(show) = from_warnings(vm, name!("_showwarnmsg"))? else {
            let (file, category) =
                (vm.str(&self.filename)?, vm.str(&vm.get_attribute(&self.category, name!("__name__"))?)?);
            let source = source_line(file.as_bytes(), self.line as i32)
                .map_or(String::new(), |line| format!("  {}\n", line.trim()));
            vm.write_stderr(&format!("{file}:{}: {category}: {}\n{source}", self.line, vm.str(text)?));
            return Ok(());
        };
        if !vm.is_callable(&show) {
            return raise!(vm, TypeError, "warnings._showwarnmsg() must be set to a callable");
        }
        let class = from_warnings(vm, name!("WarningMessage"))?
            .ok_or_else(|| error!(vm, RuntimeError, "unable to get warnings.WarningMessage"))?;
        let details =
            [self.message, self.category, self.filename, self.line.into(), Value::NONE, Value::NONE, self.source];
        vm.call1(&show, &vm.call(&class, &details)?).map(drop)
    }
}

fn registry(vm: &Vm, value: Value) -> PyResult<Option<Ref<Dict>>> {
    value
        .non_none()
        .map(|value| {
            value.clone().into_ref::<Dict>().map_err(|_| error!(vm, TypeError, "'registry' must be a dict or None"))
        })
        .transpose()
}

/// The file, line and globals of the frame that a warning is blamed on.
fn culprit(vm: &Vm, level: isize, prefixes: &[&Str]) -> PyResult<(Value, i64, Ref<Dict>)> {
    let is_internal = |file: &Str| {
        [&b"importlib"[..], b"_bootstrap"].iter().all(|part| memchr::memmem::find(file.as_bytes(), part).is_some())
    };
    let is_skipped =
        |file: &Str| is_internal(file) || prefixes.iter().any(|prefix| file.as_bytes().starts_with(prefix.as_bytes()));
    let mut sites = vm.call_sites().map(|(code, line, globals)| (code.filename.get(), line, globals));
    let mut site = sites.next();
    if level > 1 {
        let counts_all = site.as_ref().is_some_and(|site| is_internal(&site.0));
        site = sites.filter(|site| counts_all || !is_skipped(&site.0)).nth(level as usize - 2);
    }
    Ok(match site {
        Some((file, line, globals)) => (file.into(), line.unwrap_or(-1).into(), globals),
        None => (name!("sys").into(), 1, super::sys::module(vm).dict()),
    })
}

functions! { FUNCTIONS:
    /// Issue a warning, which the filters may ignore or turn into an exception.
    #[signature = "($module, /, message, category=None, stacklevel=1, source=None, *, skip_file_prefixes=())"]
    fn warn(vm: &Vm, message: Value, category: Option<Value>, level: Option<isize>, source: Option<Value>, skipped: Option<&Tuple>) -> PyResult<()> {
        let category = if message.is_a(&exc::Warning) { message.class().into() } else { category.unwrap_or_else(|| exc::UserWarning.to_value()) };
        if !category.downcast::<Type>().is_some_and(|class| class.is_subtype(&exc::Warning)) {
            return raise!(vm, TypeError, "category must be a Warning subclass, not '{}'", category.type_name());
        }
        let prefixes = skipped.map_or(&[][..], Tuple::items).iter();
        let prefixes = prefixes.map(|prefix| prefix.downcast::<Str>().ok_or_else(|| error!(vm, TypeError, "Found non-str '{}' in skip_file_prefixes.", prefix.type_name())));
        let prefixes = prefixes.collect::<PyResult<Vec<_>>>()?;
        let (filename, line, globals) = culprit(vm, level.unwrap_or(1).max(if prefixes.is_empty() { 1 } else { 2 }), &prefixes)?;
        let registry = registry(vm, globals.set_default(vm, &name!("__warningregistry__").as_value(), &Dict::new(vm)?.as_value())?)?;
        let module = match globals.get_str(name!("__name__")) {
            Some(name) if name.is_none() => return Ok(()),
            name => name.filter(|name| name.is_a(&STR)).unwrap_or_else(|| name!("<string>").into()),
        };
        Warning { message, category, filename, line, module, registry, source: source.into() }.issue(vm)
    }

    /// Issue a warning for a given place.
    #[signature = "($module, /, message, category, filename, lineno, module=..., registry=None, module_globals=None, source=None)"]
    fn warn_explicit(vm: &Vm, message: Value, category: Value, filename: &Str, line: i32, module: Option<Value>, known: Option<Value>, globals: Option<&Value>, source: Option<Value>) -> PyResult<()> {
        if let Some(other) = globals.filter(|globals| !globals.is_a(&DICT)) {
            return raise!(vm, TypeError, "module_globals must be a dict, not '{}'", other.type_name());
        }
        let module = match (module, filename.as_bytes()) {
            (Some(module), _) if module.is_none() => return Ok(()),
            (Some(module), _) => module,
            (None, b"") => name!("<unknown>").into(),
            (None, path) => Str::from_text(vm, path.strip_suffix(b".py").unwrap_or(path))?.into(),
        };
        Warning { message, category, filename: filename.into(), line: line.into(), module, registry: registry(vm, known.into())?, source: source.into() }.issue(vm)
    }

    /// Note that the filters have changed.
    #[signature = "($module, /)"]
    fn _filters_mutated(_vm: &Vm) {
        FILTERS_VERSION.set(FILTERS_VERSION.get() + 1);
    }
}
