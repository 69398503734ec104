//! Runs the program that the command line names, and reports how it ended.

use super::options::Action;
use super::{complain, paths, tools};
use crate::bytecode::pyc;
use crate::compiler::{Mode, Options, Source};
use crate::modules::execute::compiler_options;
use crate::modules::import::{library, stand_in};
use crate::modules::posix::fs_decode;
use crate::modules::sys::{self, config, hooks};
use crate::object::prelude::*;
use crate::rt::{self, io};
use crate::types::code::Code;

#[derive(Clone, Copy)]
pub enum Outcome {
    Status(i32),
    /// An uncaught `KeyboardInterrupt`: the process should end by the signal.
    Interrupted,
}

pub fn run(vm: &Vm, action: Action) -> Outcome {
    let is_interactive = || config().interactive > 0 || rt::sys::is_terminal(io::STDIN);
    let prompt = |banner: bool| vm.call1(&vm.import_attribute("_repl", "interact")?, &banner.into()).map(|_| 0);
    let status = match action {
        Action::Command(text) => run_command(vm, text),
        Action::Module(name) => {
            search_first(vm, &paths::working_folder().unwrap_or_default()).and_then(|()| run_module(vm, name, true))
        }
        Action::Script { path, skip_first_line } => run_script(vm, path, skip_first_line),
        Action::App => run_app(vm),
        Action::Tool(tool, args) => tools::run(vm, tool, &args),
        _ if is_interactive() => return conclude(vm, search_first(vm, b"").and_then(|()| prompt(true))),
        _ => search_first(vm, b"").and_then(|()| {
            let contents = io::read_to_end(io::STDIN).unwrap_or_default();
            run_file(vm, name!("<stdin>"), &contents, None)
        }),
    };
    if config().inspect == 0 || !is_interactive() {
        return conclude(vm, status);
    } else if status.is_err() {
        report(vm);
    }
    conclude(vm, prompt(false))
}

/// Puts a folder first in `sys.path`, unless that is turned off.
fn search_first(vm: &Vm, folder: &[u8]) -> PyResult<()> {
    if config().safe_path { Ok(()) } else { prepend_path(vm, folder) }
}

fn prepend_path(vm: &Vm, entry: &[u8]) -> PyResult<()> {
    let path = vm.sys_attribute(name!("path")).unwrap_or_default();
    vm.call_method(&path, name!("insert"), &[0.into(), fs_decode(vm, entry)?.into()]).map(drop)
}

fn main_module(vm: &Vm) -> PyResult<Ref<Module>> {
    let main = vm.modules().get_str(name!("__main__")).unwrap_or_default();
    main.into_ref::<Module>().map_err(|_| error!(vm, RuntimeError, "__main__ is not a module"))
}

fn run_command(vm: &Vm, text: &[u8]) -> PyResult<i32> {
    search_first(vm, b"")?;
    let text = fs_decode(vm, text)?;
    let text =
        text.to_utf8(vm).inspect_err(|_| vm.write_stderr("Unable to decode the command from the command line:\n"))?;
    let code = vm.compile_source(Source::Text(text), &compiler_options(name!("<string>"), Mode::Exec))?;
    vm.run_in_module(&code, &*main_module(vm)?).map(|_| 0)
}

fn run_module(vm: &Vm, name: &[u8], sets_argv: bool) -> PyResult<i32> {
    vm.call(&vm.import_attribute("runpy", "_run_module_as_main")?, &[fs_decode(vm, name)?.into(), sets_argv.into()])
        .map(|_| 0)
}

fn run_script(vm: &Vm, path: &[u8], skip_first_line: bool) -> PyResult<i32> {
    let path = paths::absolute(path);
    let (name, contents) = (fs_decode(vm, &path)?, io::read_file(&path));
    // A zip file's directory ends with this record, then a comment of up to 64 KB.
    let may_be_zip = |contents: &[u8]| {
        memchr::memmem::find(&contents[contents.len().saturating_sub(66 << 10)..], b"PK\x05\x06").is_some()
    };
    if contents.as_deref().map_or(true, may_be_zip) {
        let finders = vm.import_attribute("_frozen_importlib_external", "PathFinder")?;
        if !vm.call_method(&finders, name!("_path_importer_cache"), &[name.to_value()])?.is_none() {
            return prepend_path(vm, &path).and_then(|()| run_module(vm, b"__main__", false));
        }
    }
    let contents = match contents {
        Ok(contents) => contents,
        Err(errno) => {
            vm.os_error(errno);
            let (program, reason) = (
                String::from_utf8_lossy(rt::env::args().next().unwrap_or_default()),
                vm.str(&vm.take_exception().as_value())?,
            );
            return Ok(complain(&format!("{program}: can't open file {}: {reason}\n", vm.repr(&name.as_value())?), 2));
        }
    };
    search_first(vm, paths::parent(&paths::normal(&path, true)))?;
    let start = if skip_first_line { memchr::memchr(b'\n', &contents).unwrap_or(contents.len()) } else { 0 };
    run_file(
        vm,
        &name,
        &contents[start..],
        Some(if is_compiled(&name, &contents) { "SourcelessFileLoader" } else { "SourceFileLoader" }),
    )
}

pub fn is_compiled(name: &Str, contents: &[u8]) -> bool {
    name.as_bytes().ends_with(b".pyc") || contents.starts_with(&pyc::MAGIC[..2])
}

pub fn load_file(vm: &Vm, name: &Str, contents: &[u8]) -> PyResult<Ref<Code>> {
    if name.as_bytes().ends_with(b".pya") {
        return vm.assemble(contents, name);
    } else if !is_compiled(name, contents) {
        return vm
            .compile_source(Source::Bytes(contents), &Options { script: true, ..compiler_options(name, Mode::Exec) });
    }
    let body = pyc::body(contents).map_err(|problem| error!(vm, RuntimeError, "{problem}"))?;
    let code = crate::modules::marshal::read(vm, body).ok().and_then(|code| code.into_ref::<Code>().ok());
    code.ok_or_else(|| error!(vm, RuntimeError, "Bad code object in .pyc file"))
}

fn run_app(vm: &Vm) -> PyResult<i32> {
    let name = fs_decode(vm, &paths::join(library::Tree::App.root(), b"__main__.py"))?;
    let code = || library::embedded_code(vm, &name)?.ok_or_else(|| error!(vm, ImportError, "the bundle is damaged"));
    run_as_main(vm, &name, Some("SourceFileLoader"), code)
}

fn run_file(vm: &Vm, name: &Str, contents: &[u8], loader: Option<&'static str>) -> PyResult<i32> {
    run_as_main(vm, name, loader, || load_file(vm, name, contents))
}

fn run_as_main(
    vm: &Vm,
    name: &Str,
    loader: Option<&'static str>,
    code: impl FnOnce() -> PyResult<Ref<Code>>,
) -> PyResult<i32> {
    let main = main_module(vm)?;
    main.add(vm, "__file__", name)?;
    main.add(vm, "__cached__", ())?;
    loader.map_or(Ok(()), |class| stand_in::set_main_loader(vm, &main, class, Some(name)))?;
    vm.run_in_module(&*code()?, &main).map(|_| 0)
}

fn conclude(vm: &Vm, status: PyResult<i32>) -> Outcome {
    match status {
        Ok(status) => Outcome::Status(status),
        Err(_) if vm.exception_matches(&exc::SystemExit) => Outcome::Status(exit_status(vm)),
        Err(_) => {
            let interrupted = vm.exception_matches(&exc::KeyboardInterrupt);
            report(vm).map_or(if interrupted { Outcome::Interrupted } else { Outcome::Status(1) }, Outcome::Status)
        }
    }
}

/// Takes the pending `SystemExit`, and prints its code if that is a message.
fn exit_status(vm: &Vm) -> i32 {
    let exception = vm.take_exception().into_value();
    let code = vm.preserving_exception(|| vm.get_attribute(&exception, name!("code")).unwrap_or(exception.clone()));
    if code.is_none() {
        return 0;
    } else if code.is_int() {
        return code.as_i64().unwrap_or(-1) as i32;
    }
    super::shutdown::flush_quietly(vm);
    let file = vm.sys_attribute(name!("stderr")).unwrap_or_default();
    vm.preserving_exception(|| {
        if let Ok(text) = vm.str(&code)
            && vm.call_method(&file, name!("write"), &[text.to_value()]).is_err()
        {
            _ = io::write_all(io::STDERR, text.as_bytes());
        }
    });
    vm.write_stderr("\n");
    1
}

/// Gives the pending exception to `sys.excepthook`. If the hook exits, this is its status.
pub fn report(vm: &Vm) -> Option<i32> {
    let parts =
        |exception: Ref<Exception>| [exception.class().to_value(), exception.to_value(), exception.traceback.get()];
    let display = |[class, value, traceback]: &[Value; 3]| hooks::excepthook(vm, class, value, traceback);
    let original = parts(vm.take_exception());
    super::shutdown::flush_quietly(vm);
    for (name, index) in [("last_type", 0), ("last_value", 1), ("last_exc", 1), ("last_traceback", 2)] {
        vm.preserving_exception(|| _ = sys::module(vm).add(vm, name, &original[index]));
    }
    let (hook, [class, value, traceback]) = (vm.sys_attribute(name!("excepthook")), &original);
    match vm.catch(vm.audit("sys.excepthook", || (hook.as_ref(), class, value, traceback)), &exc::RuntimeError) {
        Ok(Some(())) => {}
        Ok(None) => return None,
        Err(_) => vm.write_unraisable(Some("in audit hook"), None),
    }
    match hook.map(|hook| vm.call(&hook, &original)) {
        Some(Ok(_)) => return None,
        Some(Err(_)) if vm.exception_matches(&exc::SystemExit) => return Some(exit_status(vm)),
        Some(Err(_)) => {
            let failure = parts(vm.take_exception());
            vm.write_stderr("Error in sys.excepthook:\n");
            display(&failure);
            vm.write_stderr("\nOriginal exception was:\n");
        }
        None => vm.write_stderr("sys.excepthook is missing\n"),
    }
    display(&original);
    None
}
