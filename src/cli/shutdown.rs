//! Ends the interpreter: threads, exit functions, finalizers and buffers. The rest of the heap is left to the kernel.

use linux_raw_sys::general::SIGINT;

use super::run::Outcome;
use crate::modules::sys::{self, FINALIZING};
use crate::object::gc::COLLECTOR;
use crate::object::prelude::*;
use crate::rt;

pub fn finish(vm: &Vm, outcome: Outcome) -> i32 {
    if let Some(module) = vm.modules().get_str(name!("threading")).filter(|module| !module.is_none())
        && vm.call_method(&module, name!("_shutdown"), &[]).is_err()
    {
        vm.write_unraisable(None, Some(&module));
    }
    crate::modules::atexit::_run_exitfuncs(vm);
    let mut flushed = flush(vm);
    FINALIZING.set(true);
    rt::thread::stop_others();
    if has_finalizers(vm) {
        // A finalizer may import a built-in module, and by then it would be too late.
        vm.preserving_exception(|| _ = crate::modules::import::prepare(vm));
        crate::modules::signal::uninstall();
        release_modules(vm);
        flushed = flushed && flush(vm);
    }
    for name in [name!("__stdout__"), name!("__stderr__")] {
        vm.preserving_exception(|| _ = flush_stream(vm, name));
    }
    match outcome {
        Outcome::Interrupted => rt::signal::die_by(SIGINT),
        Outcome::Status(status) if flushed => status,
        Outcome::Status(_) => 120,
    }
}

fn flush_stream(vm: &Vm, name: &Str) -> PyResult<()> {
    let Some(file) = vm.sys_attribute(name).filter(|file| !file.is_none()) else { return Ok(()) };
    let closed = vm.preserving_exception(|| {
        vm.get_attribute(&file, name!("closed")).and_then(|closed| vm.is_true(&closed)).unwrap_or(false)
    });
    if closed { Ok(()) } else { vm.call_method(&file, name!("flush"), &[]).map(drop) }
}

pub fn flush_quietly(vm: &Vm) {
    vm.preserving_exception(|| _ = [name!("stderr"), name!("stdout")].map(|name| flush_stream(vm, name)));
}

fn flush(vm: &Vm) -> bool {
    let output = flush_stream(vm, name!("stdout"))
        .map_err(|_| vm.write_unraisable(None, vm.sys_attribute(name!("stdout")).as_ref()));
    vm.preserving_exception(|| flush_stream(vm, name!("stderr"))).is_ok() && output.is_ok()
}

/// Whether freeing the heap could run any code, beyond closing the standard streams.
fn has_finalizers(vm: &Vm) -> bool {
    let inner = |stream: &Value, name| vm.preserving_exception(|| vm.get_attribute(stream, name).unwrap_or_default());
    let mut streams = Vec::new();
    for text in [name!("__stdin__"), name!("__stdout__"), name!("__stderr__")]
        .into_iter()
        .filter_map(|name| vm.sys_attribute(name))
    {
        let buffer = inner(&text, name!("buffer"));
        streams.extend([inner(&buffer, name!("raw")), buffer, text]);
    }
    COLLECTOR.any(|object| object.class().finalize_slot().is_some() && !streams.iter().any(|stream| stream.is(object)))
}

/// Sets a module's variables to `None`, those with one leading underscore first.
fn clear_module(vm: &Vm, module: &Module) {
    let dict = module.dict();
    for private_only in [true, false] {
        for (key, _) in dict.entries().map(|(key, _)| (key, ())) {
            let name = key.downcast::<Str>().map_or(&b""[..], Str::as_bytes);
            if name != b"__builtins__" && (!private_only || name.starts_with(b"_") && !name.starts_with(b"__")) {
                _ = dict.set(vm, &key, Value::NONE);
            }
        }
    }
}

/// Drops every module, and then empties those that something still holds, newest first.
fn release_modules(vm: &Vm) {
    let collect = || COLLECTOR.collect(vm, 2, None);
    let sys = sys::module(vm);
    collect();
    _ = vm.builtins().set_str(vm, name!("_"), Value::NONE);
    for name in [
        "argv",
        "ps1",
        "ps2",
        "last_exc",
        "last_type",
        "last_value",
        "last_traceback",
        "path",
        "path_hooks",
        "path_importer_cache",
        "meta_path",
    ] {
        _ = sys.add(vm, name, ());
    }
    for name in ["stdin", "stdout", "stderr"] {
        _ = sys.add(vm, name, vm.sys_attribute(Str::intern_static(&format!("__{name}__"))));
    }
    let watch = |module: &Value| vm.call1(&crate::types::weakref::WEAK_REF.as_value(), module).ok();
    let mut watched = Vec::new();
    for name in
        vm.modules().entries().filter(|(_, module)| module.is_a(&MODULE)).map(|(name, _)| name).collect::<Vec<_>>()
    {
        watched.extend(vm.modules().remove(vm, &name).ok().flatten().as_ref().and_then(watch));
    }
    vm.modules().clear();
    collect();
    // CPython has now freed what only native modules held. Ours keep it for good, so its finalizers run here, while
    // the modules that they use are whole.
    if has_finalizers(vm) && vm.is_only_thread() {
        COLLECTOR.finalize_all_but(&[sys.to_value(), vm.builtins_module().to_value()]);
    }
    for module in watched.iter().rev().filter_map(|reference| vm.call(reference, &[]).ok()?.into_ref::<Module>().ok()) {
        if !module.is(sys) && !module.is(vm.builtins_module()) {
            clear_module(vm, &module);
        }
    }
    collect();
    // Finalizers could use `sys` until now. Its streams stay, to be flushed.
    let is_stream = |name: &Str| name.as_bytes().starts_with(b"std") || name.as_bytes().starts_with(b"__std");
    for (name, _) in sys.dict().entries().filter(|(name, _)| !name.downcast::<Str>().is_some_and(is_stream)) {
        _ = sys.dict().set(vm, &name, Value::NONE);
    }
    collect();
}
