//! Hands a missing module to `importlib`, less two steps that most imports have no use for.
//!
//! Until a second thread starts, nothing can contend for a module's lock, so none is taken. And while nothing has
//! been put in the way of the embedded library, its modules need no search through every finder.

use super::imp;
use super::library::Tree;
use crate::modules::sys::config;
use crate::object::prelude::*;
use crate::rt::{clock, io};

static NEEDS_LOCKS: Global<Cell<bool>> = Global::new(Cell::new(false));
/// The imports that began without a lock, outermost first, with the locks that they have been given since.
static UNDER_WAY: Global<RefCell<Vec<Unlocked>>> = Global::new(RefCell::new(Vec::new()));
/// `_embedded.find_directly`.
static SHORTCUT: Global<Field<Option<Value>>> = Global::new(Field::none());

struct Unlocked {
    name: Ref<Str>,
    lock: Option<Value>,
}

pub(super) fn set_shortcut(function: Value) {
    SHORTCUT.set((config().verbose == 0).then_some(function));
}

#[inline]
pub(super) fn needs_locks() -> bool {
    NEEDS_LOCKS.get()
}

/// Takes the locks of the imports that are under way. Call it before starting a thread.
pub fn start_locking(vm: &Vm) -> PyResult<()> {
    NEEDS_LOCKS.set(true);
    let first_unlocked = || UNDER_WAY.borrow().iter().position(|import| import.lock.is_none());
    while let Some(index) = first_unlocked() {
        let name = UNDER_WAY.borrow()[index].name.to_value();
        let lock = vm.call_importlib(name!("_get_module_lock"), &[name])?;
        // Only the thread that is importing gets here: any other was started after this loop had ended.
        vm.call_method(&lock, name!("acquire"), &[])?;
        let spare = UNDER_WAY.borrow_mut()[index].lock.replace(lock);
        spare.map(|lock| vm.call_method(&lock, name!("release"), &[])).transpose()?;
    }
    Ok(())
}

pub(super) fn find_and_load(vm: &Vm, name: &Str) -> PyResult {
    let [path, meta_path, path_hooks] = [name!("path"), name!("meta_path"), name!("path_hooks")];
    vm.audit("import", || {
        (name, (), vm.sys_attribute(path), vm.sys_attribute(meta_path), vm.sys_attribute(path_hooks))
    })?;
    if config().times_imports { timed(name, || load(vm, name)) } else { load(vm, name) }
}

/// Prints a line of `-X importtime`, in microseconds.
fn timed(name: &Str, import: impl FnOnce() -> PyResult) -> PyResult {
    /// The depth of the import under way, and how long those inside it have taken.
    static NESTED: Global<Cell<Option<(usize, i64)>>> = Global::new(Cell::new(None));
    let (depth, siblings) = NESTED.get().unwrap_or_else(|| {
        _ = io::write_all(io::STDERR, b"import time: self [us] | cumulative | imported package\n");
        (0, 0)
    });
    NESTED.set(Some((depth + 1, 0)));
    let start = clock::monotonic();
    let module = import();
    let total = (clock::monotonic() - start) / 1000;
    let own = total - NESTED.replace(Some((depth, siblings + total))).map_or(0, |(_, inner)| inner);
    let line = format!("import time: {own:9} | {total:10} | {}{name}\n", "  ".repeat(depth));
    _ = io::write_all(io::STDERR, line.as_bytes());
    module
}

fn load(vm: &Vm, name: &Str) -> PyResult {
    let args = [name.into(), vm.import_function()];
    if needs_locks() || vm.modules().find_str(name).is_some() {
        return vm.call_importlib(name!("_find_and_load"), &args);
    }
    UNDER_WAY.borrow_mut().push(Unlocked { name: name.to_ref(), lock: None });
    let module = load_directly(vm, name).transpose();
    let module = module.unwrap_or_else(|| vm.call_importlib(name!("_find_and_load_unlocked"), &args));
    let finished = UNDER_WAY.borrow_mut().pop();
    if let Some(lock) = finished.and_then(|import| import.lock) {
        vm.preserving_exception(|| _ = vm.call_method(&lock, name!("release"), &[]));
    }
    module
}

fn is_in_binary(vm: &Vm, name: &Str) -> bool {
    let stem: Vec<u8> = name.as_bytes().iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
    let has_file = |ending: &[u8]| Tree::Library.find(&[&stem, ending].concat()).is_some();
    has_file(b".py") || has_file(b"/__init__.py") || imp::is_builtin(vm, name) != 0
}

/// Loads a module of the binary's own, unless a full search might find another.
fn load_directly(vm: &Vm, name: &Str) -> PyResult<Option<Value>> {
    let Some(find) = SHORTCUT.get().filter(|_| is_in_binary(vm, name)) else { return Ok(None) };
    let spec = vm.call1(&find, &name.as_value())?;
    if spec.is_none() {
        return Ok(None);
    }
    let module = vm.call_importlib(name!("_load_unlocked"), &[spec])?;
    if let Some(dot) = memchr::memrchr(b'.', name.as_bytes()) {
        let package =
            vm.get_item(&vm.modules().as_value(), &Str::from_text(vm, &name.as_bytes()[..dot])?.as_value())?;
        vm.set_attribute(&package, &*Str::intern(vm, &name.as_bytes()[dot + 1..])?, &module)?;
    }
    Ok(Some(module))
}
