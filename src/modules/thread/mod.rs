//! `_thread`: starting threads, and what each one owns.

mod local;
mod locks;

use crate::object::prelude::*;
use crate::object::weak::WeakRef;
use crate::rt::{stack, sys, thread};
use crate::types::struct_sequence::StructSequence;
use alloc::collections::BTreeMap;
use locks::PlainLock;

pub static DEF: ModuleDef = ModuleDef {
    name: "_thread",
    doc: "Threads and locks, at the lowest level.",
    functions: &[FUNCTIONS],
    types: &[&locks::RECURSIVE_LOCK, &local::LOCAL],
    init: |vm, module| {
        module.add(vm, "LockType", &locks::LOCK)?;
        module.add(vm, "error", &exc::RuntimeError)?;
        module.add(vm, "TIMEOUT_MAX", (i64::MAX / crate::rt::clock::SECOND) as f64)?;
        module.add(vm, "_ExceptHookArgs", HOOK_ARGUMENTS.class(vm))?;
        for (alias, name) in [
            ("allocate", name!("allocate_lock")),
            ("start_new", name!("start_new_thread")),
            ("exit_thread", name!("exit")),
        ] {
            module.add(vm, alias, module.dict().get_str(name))?;
        }
        Ok(())
    },
};

static HOOK_ARGUMENTS: StructSequence = StructSequence::new(
    "_thread._ExceptHookArgs",
    "What threading.excepthook is called with.",
    &["exc_type", "exc_value", "exc_traceback", "thread"],
);

/// What has to be undone when a thread ends.
#[derive(Default)]
struct Belongings {
    kernel_id: Option<i32>,
    /// The `_local` objects that have a dict for it.
    locals: Vec<Ref<WeakRef>>,
    /// The lock that `Thread.join` waits on.
    sentinel: Option<Ref<PlainLock>>,
}

static THREADS: Global<RefCell<BTreeMap<usize, Belongings>>> = Global::new(RefCell::new(BTreeMap::new()));
static RUNNING: Global<Cell<usize>> = Global::new(Cell::new(0));
static STACK_SIZE: Global<Cell<usize>> = Global::new(Cell::new(0));

fn own<T>(change: impl FnOnce(&mut Belongings) -> T) -> T {
    change(THREADS.borrow_mut().entry(thread::ident()).or_default())
}

/// The kernel's id for a thread. One that was not started here is the main thread.
pub fn kernel_id(ident: usize) -> i32 {
    THREADS.borrow().get(&ident).and_then(|thread| thread.kernel_id).unwrap_or_else(|| sys::getpid().unwrap_or(0))
}

/// How many threads there are besides the main one.
pub fn count() -> usize {
    RUNNING.get()
}

/// Drops what belonged to a thread, which may run finalizers that give it more.
fn forget(vm: &Vm, ident: usize) {
    let mut sentinel = None;
    while let Some(mut belongings) = { THREADS.borrow_mut().remove(&ident) } {
        belongings.locals.iter().filter_map(|local| local.upgrade()).for_each(|local| local::forget(vm, &local, ident));
        sentinel = sentinel.or(belongings.sentinel.take());
    }
    sentinel.inspect(|lock| lock.lock.release());
}

/// Forgets the threads that a child process does not have.
pub fn after_fork(vm: &Vm) {
    thread::reset_after_fork();
    vm.forget_other_threads();
    RUNNING.set(0);
    own(|thread| thread.kernel_id = None);
    let others: Vec<_> = THREADS.borrow().keys().copied().filter(|&ident| ident != thread::ident()).collect();
    others.into_iter().for_each(|ident| forget(vm, ident));
}

fn run(vm: &Vm, function: Value, args: Ref<Tuple>, keywords: Option<Ref<Dict>>) {
    RUNNING.update(|count| count + 1);
    if vm.catch(vm.call_dict(&function, args.items(), keywords.as_deref()), &exc::SystemExit).is_err() {
        vm.write_unraisable(Some("in thread started by"), Some(&function));
    }
    drop((function, args, keywords));
    super::contextvars::leave_thread();
    forget(vm, thread::ident());
    RUNNING.update(|count| count.saturating_sub(1));
}

functions! { FUNCTIONS:
    /// Call a function in a new thread, and return the thread's identifier.
    #[signature = "($module, function, args, kwargs=..., /)"]
    fn start_new_thread(vm: &Vm, function: Value, args: Value, keywords: Option<Value>) -> PyResult<usize> {
        if !vm.is_callable(&function) {
            return raise!(vm, TypeError, "first arg must be callable");
        }
        let args = args.into_ref::<Tuple>().map_err(|_| error!(vm, TypeError, "2nd arg must be a tuple"))?;
        let keywords = keywords.map(Value::into_ref::<Dict>).transpose().map_err(|_| error!(vm, TypeError, "optional 3rd arg must be a dictionary"))?;
        if thread::is_ending() {
            return raise!(vm, RuntimeError, "can't create new thread at interpreter shutdown");
        }
        vm.audit("_thread.start_new_thread", || (&function, &args, keywords.as_ref()))?;
        super::import::loading::start_locking(vm)?;
        let size = if STACK_SIZE.get() == 0 { stack::DEFAULT_SIZE / 2 } else { STACK_SIZE.get().max(256 << 10) };
        let body = Box::new(move || Vm::run_thread(|vm| run(vm, function, args, keywords)));
        let (ident, kernel_id) = thread::spawn(size, body).map_err(|_| error!(vm, RuntimeError, "can't start new thread"))?;
        THREADS.borrow_mut().entry(ident).or_default().kernel_id = Some(kernel_id);
        Ok(ident)
    }

    /// Return a new lock that is not held.
    #[signature = "($module, /)"]
    fn allocate_lock(vm: &Vm) -> PyResult<Ref<PlainLock>> {
        PlainLock::new(vm)
    }

    /// Return a lock that is released when this thread ends.
    #[signature = "($module, /)"]
    fn _set_sentinel(vm: &Vm) -> PyResult<Ref<PlainLock>> {
        let lock = PlainLock::new(vm)?;
        own(|thread| thread.sentinel.replace(lock.clone()));
        Ok(lock)
    }

    /// End this thread, by raising SystemExit.
    #[signature = "($module, /)"]
    fn exit(vm: &Vm) -> PyResult {
        Err(vm.raise_new(&exc::SystemExit, &[]))
    }

    /// Return a number that no other living thread has.
    #[signature = "($module, /)"]
    fn get_ident(_vm: &Vm) -> usize {
        thread::ident()
    }

    /// Return the kernel's number for this thread.
    #[signature = "($module, /)"]
    fn get_native_id(vm: &Vm) -> PyResult<i32> {
        vm.checked(sys::gettid())
    }

    /// Return how many threads are running, besides the main one.
    #[signature = "($module, /)"]
    fn _count(_vm: &Vm) -> usize {
        count()
    }

    /// Return whether threads may outlive the interpreter's main program.
    #[signature = "($module, /)"]
    fn daemon_threads_allowed(_vm: &Vm) -> bool {
        true
    }

    /// Return whether this is the process's first interpreter. It is the only one.
    #[signature = "($module, /)"]
    fn _is_main_interpreter(_vm: &Vm) -> bool {
        true
    }

    /// Set the stack size of new threads, and return the old one. Zero is the default.
    #[signature = "($module, size=0, /)"]
    fn stack_size(vm: &Vm, size: Option<isize>) -> PyResult<usize> {
        match size.unwrap_or(0) {
            ..=-1 => raise!(vm, ValueError, "size must be 0 or a positive value"),
            size @ 1..0x8000 => raise!(vm, ValueError, "size not valid: {size} bytes"),
            size => Ok(STACK_SIZE.replace(size as usize)),
        }
    }

    /// Make the main thread act as if a signal had arrived.
    #[signature = "($module, signum=2, /)"]
    fn interrupt_main(vm: &Vm, number: Option<i32>) -> PyResult<()> {
        super::signal::simulate(vm, number.unwrap_or(2))
    }

    /// Print an exception that ended a thread.
    #[signature = "($module, args, /)"]
    fn _excepthook(vm: &Vm, args: &Value) -> PyResult<()> {
        let class = HOOK_ARGUMENTS.class(vm)?;
        let Some([kind, exception, traceback, thread]) = args.downcast::<Tuple>().filter(|_| args.is_a(class)).map(Tuple::items) else {
            return raise!(vm, TypeError, "_thread.excepthook argument type must be ExceptHookArgs");
        };
        let file = match vm.sys_attribute(name!("stderr")).filter(|file| !file.is_none()) {
            None if !thread.is_none() => vm.get_attribute(thread, name!("_stderr"))?,
            file => file.into(),
        };
        if file.is_none() || kind.downcast::<Type>().is_some_and(|kind| kind.is_subtype(&exc::SystemExit)) {
            return Ok(());
        }
        let name = vm.get_optional_attribute(thread, name!("name"))?.unwrap_or(thread::ident().into());
        super::io::write_text(vm, &file, &*Str::format(vm, format_args!("Exception in thread {}:\n", vm.str(&name)?))?)?;
        let args = [kind.clone(), exception.clone(), traceback.clone(), Value::NONE, file.clone()];
        vm.call(&vm.import_attribute("traceback", "print_exception")?, &args)?;
        vm.call_method(&file, name!("flush"), &[]).map(drop)
    }
}
