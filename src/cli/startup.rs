//! Brings the interpreter to the point where a program can run.

use super::options::locale;
use super::paths::{self, Paths};
use crate::modules::import::stand_in;
use crate::modules::posix::fs_decode;
use crate::modules::sys::{self, Config, config, facts::decode_all};
use crate::modules::{import, io, signal};
use crate::object::prelude::*;

/// Applies the settings that must come before the first object.
pub fn configure(config: Config) {
    let mut key = [0; 16];
    match config.hash_seed {
        None => crate::rt::random::fill(&mut key),
        Some(0) => {}
        // CPython's generator, so that a seed gives the same order in both.
        Some(mut state) => key.fill_with(|| {
            state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
            (state >> 16) as u8
        }),
    }
    let key = u128::from_le_bytes(key);
    crate::types::str::set_hash_key([key as u64, (key >> 64) as u64]);
    if let Some(limit) = config.max_str_digits {
        crate::types::int::MAX_STR_DIGITS.set(limit);
    }
    crate::types::code::KEEP_COLUMNS
        .set(config.x_option("no_debug_ranges").or(config.variable("PYTHONNODEBUGRANGES")).is_none());
    config.install();
}

pub fn start(vm: &Vm) -> PyResult<()> {
    let (sys, paths, config) = (sys::module(vm), Paths::find(), config());
    let main = Module::new(vm, name!("__main__"))?;
    main.add(vm, "__annotations__", Dict::new(vm))?;
    main.add(vm, "__builtins__", vm.builtins_module())?;
    for (name, module) in [(name!("sys"), sys), (name!("builtins"), vm.builtins_module()), (name!("__main__"), &main)] {
        vm.modules().set_str(vm, name, module.into())?;
    }
    vm.builtins().set_str(vm, name!("__debug__"), (config.optimize == 0).into())?;
    let prefixes = ["prefix", "exec_prefix", "base_prefix", "base_exec_prefix"].map(|name| (name, &paths.prefix));
    let others = [
        ("executable", &paths.executable),
        ("_base_executable", &paths.base_executable),
        ("_stdlib_dir", &paths.library),
    ];
    prefixes.iter().chain(&others).try_for_each(|(name, path)| sys.add(vm, name, fs_decode(vm, path)))?;
    let extra = config.variable("PYTHONPATH").into_iter().flat_map(|list| list.split(|&byte| byte == b':'));
    let extra: Vec<Vec<u8>> = extra.map(|entry| paths::normal(entry, false)).collect();
    let search = paths.is_bundle.then_some(&paths.app).into_iter().chain(&extra).chain([&paths.library]);
    sys.add(vm, "path", decode_all(vm, search.map(Vec::as_slice)))?;
    import::library::mount(paths.library.clone(), paths.app.clone());

    signal::install(vm)?;
    stand_in::set_main_loader(vm, &main, "BuiltinImporter", None)?;
    stand_in::describe_builtins(vm)?;
    open_streams(vm, sys)?;
    if config.verbose > 0 {
        import::prepare(vm)?;
    }
    if !config.warn_options.is_empty() {
        vm.import("warnings")?;
    }
    if config.dev_mode || config.x_option("faulthandler").or(config.variable("PYTHONFAULTHANDLER")).is_some() {
        vm.catch(
            vm.import_attribute("faulthandler", "enable").and_then(|enable| vm.call(&enable, &[])),
            &exc::ImportError,
        )?;
    }
    match config.no_site {
        true => Ok(()),
        false if paths.need_site(&extra) => vm.import("site").map(drop),
        false => stand_in::defer_site(vm),
    }
}

fn open_streams(vm: &Vm, sys: &Module) -> PyResult<()> {
    let setting = String::from_utf8_lossy(config().variable("PYTHONIOENCODING").unwrap_or_default());
    let (encoding, errors) = setting.split_once(':').unwrap_or((&setting, ""));
    let is_lenient =
        encoding.is_empty() && (config().utf8_mode || matches!(locale(), b"C" | b"POSIX" | b"C.UTF-8" | b"C.utf8"));
    let errors = if !errors.is_empty() {
        errors
    } else if is_lenient {
        "surrogateescape"
    } else {
        "strict"
    };
    let encoding = match encoding {
        "" => "utf-8".into(),
        _ => vm
            .str(&vm.get_attribute(
                &vm.call1(&vm.import_attribute("codecs", "lookup")?, &encoding.into_py(vm)?)?,
                name!("name"),
            )?)?
            .to_string(),
    };
    for (fd, name, errors) in [(0, "stdin", errors), (1, "stdout", errors), (2, "stderr", "backslashreplace")] {
        let stream = io::standard_stream(vm, fd, &encoding, errors, !config().unbuffered).into_py(vm)?;
        sys.add(vm, &format!("__{name}__"), &stream)?;
        sys.add(vm, name, stream)?;
    }
    Ok(())
}
