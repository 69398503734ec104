//! `_multiprocessing`: semaphores that processes share, as a futex in a file under /dev/shm.

use super::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::mapping::Mapping;
use crate::rt::sys::{self, Errno};
use crate::rt::{clock, thread};
use alloc::ffi::CString;
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};
use linux_raw_sys::general::{
    AT_FDCWD, MAP_SHARED, O_CLOEXEC, O_CREAT, O_EXCL, O_NOFOLLOW, O_RDWR, PROT_READ, PROT_WRITE,
};

pub static DEF: ModuleDef = ModuleDef {
    name: "_multiprocessing",
    doc: "Semaphores that processes share.",
    functions: &[FUNCTIONS],
    types: &[&SEMAPHORE],
    init: |vm, module| {
        SEMAPHORE.modified();
        SEMAPHORE.namespace(vm)?.set_str(vm, name!("SEM_VALUE_MAX"), i32::MAX.into())?;
        module.add(vm, "flags", Dict::new(vm))
    },
};

const RECURSIVE: i32 = 0;

payload! {
    struct Semaphore(SemaphoreData) of SEMAPHORE {
        /// The value, and how many are waiting for it.
        shared: Plain<Mapping>,
        kind: i32,
        limit: u32,
        name: Option<Ref<Str>>,
        /// How often this process holds it, and which thread took it last.
        held: Cell<i64>,
        owner: Cell<usize>,
    }
}

native_type! {
    /// A semaphore, or a recursive lock, that processes share.
    static SEMAPHORE: Semaphore = "_multiprocessing.SemLock" {
        flags: BASE,
        members: [Semaphore::METHODS, &[Semaphore::METHODS[0].name("__enter__")]],
    }
}

fn path_of(vm: &Vm, name: &Str) -> PyResult<CString> {
    let name = name.to_utf8(vm)?.trim_start_matches('/');
    vm.checked(CString::new(format!("/dev/shm/sem.{name}")).ok().filter(|_| !name.contains('/')).ok_or(Errno::EINVAL))
}

impl Semaphore {
    fn open(
        vm: &Vm,
        class: &Type,
        name: &Str,
        flags: u32,
        (kind, limit): (i32, i32),
        keeps_name: bool,
    ) -> PyResult<Ref<Semaphore>> {
        let fd =
            vm.checked(sys::openat(AT_FDCWD, &path_of(vm, name)?, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0o600))?;
        let shared = sys::ftruncate(fd, 8).and_then(|()| Mapping::new(8, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
        _ = sys::close(fd);
        let (shared, name, (held, owner)) =
            (Plain(vm.checked(shared)?), keeps_name.then(|| name.to_ref()), Default::default());
        Semaphore::alloc_as(vm, class, SemaphoreData { shared, kind, limit: limit as u32, name, held, owner })
    }

    fn value(&self) -> &AtomicU32 {
        self.shared.word(0)
    }

    fn try_take(&self) -> bool {
        self.value().try_update(SeqCst, SeqCst, |value| value.checked_sub(1)).is_ok()
    }
}

methods! { impl Semaphore as METHODS:
    /// Take the semaphore, waiting if need be, and return whether that succeeded.
    #[signature = "($self, /, block=True, timeout=None)"]
    fn acquire(&self, vm: &Vm, block: Option<bool>, timeout: Option<Duration>) -> PyResult<bool> {
        let deadline = timeout.map(|timeout| clock::timespec(timeout.deadline().max(0)));
        while !(self.kind == RECURSIVE && self._is_mine(vm) || self.try_take()) {
            if block == Some(false) {
                return Ok(false);
            }
            self.shared.word(4).fetch_add(1, SeqCst);
            let waited = vm.uninterrupted(|| sys::shared_futex_wait(self.value(), 0, deadline.as_ref()));
            self.shared.word(4).fetch_sub(1, SeqCst);
            if waited? == Err(Errno::ETIMEDOUT) {
                return Ok(false);
            }
        }
        self.held.update(|count| count + 1);
        self.owner.set(thread::ident());
        Ok(true)
    }

    /// Create a semaphore with this name, which is removed again if unlink is true.
    #[signature = "($type, /, kind, value, maxvalue, name, unlink)"]
    fn __new__(cls: &Type, vm: &Vm, kind: i32, value: u32, limit: i32, name: &Str, unlink: bool) -> PyResult<Ref<Semaphore>> {
        if !(0..2).contains(&kind) {
            return raise!(vm, ValueError, "unrecognized kind");
        }
        let semaphore = Semaphore::open(vm, cls, name, O_CREAT | O_EXCL, (kind, limit), !unlink)?;
        semaphore.value().store(value, SeqCst);
        if unlink { sem_unlink(vm, name).map(|()| semaphore) } else { Ok(semaphore) }
    }

    /// Open the semaphore that another process has made.
    #[classmethod]
    #[signature = "($type, handle, kind, maxvalue, name, /)"]
    fn _rebuild(cls: &Type, vm: &Vm, _handle: &Value, kind: i32, limit: i32, name: &Str) -> PyResult<Ref<Semaphore>> {
        Semaphore::open(vm, cls, name, 0, (kind, limit), true)
    }

    /// Give the semaphore back.
    #[signature = "($self, /)"]
    fn release(&self, vm: &Vm) -> PyResult<()> {
        if self.kind == RECURSIVE && !self._is_mine(vm) {
            return raise!(vm, AssertionError, "attempt to release recursive lock not owned by thread");
        }
        if self.kind != RECURSIVE || self.held.get() == 1 {
            let raised = self.value().try_update(SeqCst, SeqCst, |value| (value < self.limit).then(|| value + 1));
            raised.map_err(|_| error!(vm, ValueError, "semaphore or lock released too many times"))?;
            if self.shared.word(4).load(SeqCst) != 0 {
                vm.checked(sys::shared_futex_wake(self.value()))?;
            }
        }
        self.held.update(|count| count - 1);
        Ok(())
    }

    /// Give the semaphore back.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult<()> {
        self.release(vm)
    }

    /// Return how often this process holds it.
    #[signature = "($self, /)"]
    fn _count(&self, _vm: &Vm) -> i64 {
        self.held.get()
    }

    /// Return whether this thread holds it.
    #[signature = "($self, /)"]
    fn _is_mine(&self, _vm: &Vm) -> bool {
        self.held.get() > 0 && self.owner.get() == thread::ident()
    }

    /// Return its value.
    #[signature = "($self, /)"]
    fn _get_value(&self, _vm: &Vm) -> u32 {
        self.value().load(SeqCst)
    }

    /// Return whether its value is zero.
    #[signature = "($self, /)"]
    fn _is_zero(&self, vm: &Vm) -> bool {
        self._get_value(vm) == 0
    }

    /// Forget what the parent process held.
    #[signature = "($self, /)"]
    fn _after_fork(&self, _vm: &Vm) {
        self.held.set(0);
    }

    #[getter]
    fn handle(&self, _vm: &Vm) -> usize {
        self.shared.bytes().addr()
    }

    #[getter]
    fn py_kind(&self, _vm: &Vm) -> i32 {
        self.kind
    }

    #[getter]
    fn maxvalue(&self, _vm: &Vm) -> u32 {
        self.limit
    }

    #[getter]
    fn py_name(&self, _vm: &Vm) -> Option<Ref<Str>> {
        self.name.clone()
    }
}

functions! { FUNCTIONS:
    /// Remove a semaphore's name.
    #[signature = "($module, name, /)"]
    fn sem_unlink(vm: &Vm, name: &Str) -> PyResult<()> {
        vm.checked(sys::unlinkat(AT_FDCWD, &path_of(vm, name)?, 0))
    }
}
