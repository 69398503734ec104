//! `_imp`: built-in and frozen modules, and the import lock, for `importlib`.

use core::hash::Hasher;

use super::library;
use crate::modules::NATIVE_MODULES;
use crate::object::prelude::*;
use crate::types::code::Code;

pub static DEF: ModuleDef = ModuleDef {
    name: "_imp",
    doc: "The interpreter's side of importlib.",
    functions: &[FUNCTIONS, library::FUNCTIONS],
    types: &[],
    init: |vm, module| module.add(vm, "check_hash_based_pycs", crate::modules::sys::config().check_hash_based_pycs),
};

/// The modules that no file can shadow, each with the module whose code it has. The first three can't be turned off.
const FROZEN: &[(&str, Option<&str>)] = &[
    ("_frozen_importlib", Some("importlib._bootstrap")),
    ("_frozen_importlib_external", Some("importlib._bootstrap_external")),
    ("zipimport", None),
    ("abc", None),
    ("codecs", None),
    ("io", None),
    ("_collections_abc", None),
    ("_sitebuiltins", None),
    ("genericpath", None),
    ("ntpath", None),
    ("posixpath", None),
    ("os.path", Some("posixpath")),
    ("os", None),
    ("site", None),
    ("stat", None),
    ("importlib.util", None),
    ("importlib.machinery", None),
    ("runpy", None),
    ("__hello__", None),
    ("__hello_alias__", Some("__hello__")),
    ("__phello__", None),
    ("__phello__.spam", None),
    ("__phello__.ham", None),
    ("__phello__.ham.eggs", None),
];

static FROZEN_OVERRIDE: Global<Cell<i32>> = Global::new(Cell::new(0));
/// The thread that holds the import lock, and how many times.
static LOCK: Global<Cell<(u64, u32)>> = Global::new(Cell::new((0, 0)));

fn frozen_modules() -> &'static [(&'static str, Option<&'static str>)] {
    let enabled = if FROZEN_OVERRIDE.get() == 0 {
        crate::modules::sys::config().frozen_modules
    } else {
        FROZEN_OVERRIDE.get() > 0
    };
    if enabled { FROZEN } else { &FROZEN[..3] }
}

struct Frozen {
    origin: &'static str,
    code: &'static [u8],
    is_package: bool,
}

fn frozen(name: &Str) -> Option<Frozen> {
    let origin = frozen_modules().iter().find(|entry| name == entry.0).map(|&(name, origin)| origin.unwrap_or(name))?;
    let file = |suffix| library::Tree::Library.find((origin.replace('.', "/") + suffix).as_bytes());
    let module = file(".py");
    Some(Frozen { origin, code: module.or_else(|| file("/__init__.py"))?.code, is_package: module.is_none() })
}

fn require_frozen(vm: &Vm, name: &Str) -> PyResult<Frozen> {
    frozen(name).ok_or_else(|| error!(vm, ImportError, "No such frozen object named '{name}'"))
}

fn native(name: &Str) -> Option<&'static ModuleDef> {
    NATIVE_MODULES.iter().copied().find(|def| name == def.name)
}

fn own_code(name: &Str) -> Option<&'static [u8]> {
    library::own()
        .find(&[name.as_bytes(), b".py"].concat())
        .map(|file| file.code)
        .filter(|_| !name.as_bytes().contains(&b'/'))
}

/// A built-in module, complete if it is native and still empty if it is from `lib/`.
pub fn instantiate(vm: &Vm, name: &Str) -> PyResult<Ref<Module>> {
    match native(name) {
        _ if name == "sys" => Ok(crate::modules::sys::module(vm).to_ref()),
        _ if name == "builtins" => Ok(vm.builtins_module().to_ref()),
        Some(def) => Module::from_def(vm, def),
        None => Module::new(vm, name),
    }
}

/// After `fork`, only the thread that called it is left.
pub fn reset_lock_in_child() {
    LOCK.set((0, 0));
}

functions! { FUNCTIONS:
    /// Return 1 for a built-in module, -1 for one that can't be made again, and otherwise 0.
    #[signature = "($module, name, /)"]
    pub fn is_builtin(_vm: &Vm, name: &Str) -> i32 {
        if name == "sys" || name == "builtins" { -1 } else { (native(name).is_some() || own_code(name).is_some()).into() }
    }

    /// Create the built-in module that a spec names.
    #[signature = "($module, spec, /)"]
    fn create_builtin(vm: &Vm, spec: &Value) -> PyResult<Option<Ref<Module>>> {
        let name = vm.get_attribute(spec, name!("name"))?.into_ref::<Str>();
        let name = name.map_err(|other| error!(vm, TypeError, "name must be string, not {}", other.type_name()))?;
        (is_builtin(vm, &name) != 0).then(|| instantiate(vm, &name)).transpose()
    }

    /// Run the code of a built-in module, if it has any.
    #[signature = "($module, mod, /)"]
    pub fn exec_builtin(vm: &Vm, module: &Value) -> PyResult<i32> {
        if let Some(module) = module.downcast::<Module>()
            && let Some(name) = module.name()
            && let Some(code) = own_code(&name)
        {
            vm.run_in_module(&*Code::from_packed(vm, code, Str::format(vm, format_args!("<built-in {name}>"))?)?, module)?;
        }
        Ok(0)
    }

    /// Refuse to load a C extension.
    #[signature = "($module, spec, file=None, /)"]
    fn create_dynamic(vm: &Vm, spec: &Value, _file: Option<&Value>) -> PyResult {
        let [name, path] = [name!("name"), name!("origin")].map(|field| vm.get_attribute(spec, field));
        raise!(vm, ImportError, "{} is a C extension ({}), and apython, which has no C library, cannot load one", vm.repr(&name?)?, vm.str(&path?)?)
    }

    /// List the endings of the file names of C extensions.
    #[signature = "($module, /)"]
    fn extension_suffixes(vm: &Vm) -> PyResult<Vec<Value>> {
        Ok(vec![".apython-312-x86_64-linux-gnu.so".into_py(vm)?])
    }

    /// Tell whether a module is frozen.
    #[signature = "($module, name, /)"]
    fn is_frozen(_vm: &Vm, name: &Str) -> bool {
        frozen(name).is_some()
    }

    /// Tell whether a frozen module is a package.
    #[signature = "($module, name, /)"]
    fn is_frozen_package(vm: &Vm, name: &Str) -> PyResult<bool> {
        Ok(require_frozen(vm, name)?.is_package)
    }

    /// Return (data, is_package, original name) for a frozen module, or None.
    #[signature = "($module, name, /, *, withdata=False)"]
    fn find_frozen(vm: &Vm, name: &Str, with_data: Option<bool>) -> PyResult {
        let Some(found) = frozen(name) else { return Ok(Value::NONE) };
        let dump = || vm.call1(&vm.import_attribute("marshal", "dumps")?, &get_frozen_object(vm, name, None)?.as_value());
        ((with_data == Some(true)).then(dump), found.is_package, found.origin).into_py(vm)
    }

    /// Return the code of a frozen module.
    #[signature = "($module, name, data=None, /)"]
    pub fn get_frozen_object(vm: &Vm, name: &Str, data: Option<Buffer>) -> PyResult<Ref<Code>> {
        if let Some(data) = data {
            let code = crate::modules::marshal::read(vm, &data).ok().and_then(|code| code.into_ref::<Code>().ok());
            return code.ok_or_else(|| error!(vm, ImportError, "Frozen object named '{name}' is invalid"));
        }
        let found = require_frozen(vm, name)?;
        Code::from_packed(vm, found.code, Str::format(vm, format_args!("<frozen {}>", found.origin))?)
    }

    /// List the frozen modules.
    #[signature = "($module, /)"]
    fn _frozen_module_names(vm: &Vm) -> PyResult<Vec<Value>> {
        frozen_modules().iter().map(|entry| entry.0.into_py(vm)).collect()
    }

    /// Turn the optional frozen modules on (1) or off (-1), or leave it to the command line (0).
    #[signature = "($module, override, /)"]
    fn _override_frozen_modules_for_tests(_vm: &Vm, setting: i32) {
        FROZEN_OVERRIDE.set(setting);
    }

    /// Change the file name of a code object and of those inside it.
    #[signature = "($module, code, path, /)"]
    fn _fix_co_filename(vm: &Vm, code: &Code, path: &Str) -> PyResult<()> {
        let (old, mut pending) = (code.filename.get(), vec![code]);
        while let Some(code) = pending.pop().filter(|_| !old.equals(path)) {
            if code.filename.get().equals(&old) {
                code.filename.set(path.to_ref());
                pending.extend(code.body(vm)?.constants.items().iter().filter_map(Value::downcast::<Code>));
            }
        }
        Ok(())
    }

    /// Return the hash that a .pyc file keeps of its source.
    #[signature = "($module, /, key, source)"]
    fn source_hash(_vm: &Vm, key: i64, source: Buffer) -> Vec<u8> {
        let mut hasher = siphasher::sip::SipHasher13::new_with_keys(key as u64, 0);
        hasher.write(&source);
        hasher.finish().to_le_bytes().to_vec()
    }

    /// Take the import lock, which a thread may hold several times.
    #[signature = "($module, /)"]
    fn acquire_lock(vm: &Vm) {
        let me = crate::rt::thread::ident() as u64;
        while matches!(LOCK.get(), (owner, 1..) if owner != me) {
            vm.blocking(|| _ = crate::rt::sys::poll(&mut [], 1));
        }
        LOCK.set((me, LOCK.get().1.saturating_add(1)));
    }

    /// Release the import lock once.
    #[signature = "($module, /)"]
    fn release_lock(vm: &Vm) -> PyResult<()> {
        match LOCK.get() {
            (owner, count @ 1..) if owner == crate::rt::thread::ident() as u64 => Ok(LOCK.set((owner, count - 1))),
            _ => raise!(vm, RuntimeError, "not holding the import lock"),
        }
    }

    /// Tell whether any thread holds the import lock.
    #[signature = "($module, /)"]
    fn lock_held(_vm: &Vm) -> bool {
        LOCK.get().1 > 0
    }
}
