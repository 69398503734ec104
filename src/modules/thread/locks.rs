//! `_thread.lock` and `_thread.RLock`.

use crate::modules::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::clock::SECOND;
use crate::rt::thread::{self, Lock};

payload! { pub struct PlainLock(PlainLockData) of LOCK { pub lock: Plain<Lock> } }
payload! {
    pub struct RecursiveLock(RecursiveLockData) of RECURSIVE_LOCK { lock: Plain<Lock>, owner: Cell<usize>, depth: Cell<usize> }
}

native_type! {
    /// A lock that any thread may release.
    pub static LOCK: PlainLock = "_thread.lock" {
        flags: WEAKREF,
        members: [PlainLock::METHODS, &PlainLock::ALIASES],
        slots: { repr: |lock: &PlainLock, _| format!("<{} _thread.lock object at {:#x}>", state(&lock.lock), lock.as_value().id()) },
    }
    /// A lock that its holder may take again.
    pub static RECURSIVE_LOCK: RecursiveLock = "_thread.RLock" {
        flags: BASE | WEAKREF,
        members: [RecursiveLock::METHODS, &[RecursiveLock::METHODS[0].name("__enter__")]],
        slots: { repr: RecursiveLock::repr },
    }
}

fn state(lock: &Lock) -> &'static str {
    if lock.is_held() { "locked" } else { "unlocked" }
}

/// Checks the arguments of `acquire`, and gives how long to wait. `None` is for ever.
#[inline]
fn patience(vm: &Vm, blocking: Option<bool>, timeout: Option<Duration>) -> PyResult<Option<Duration>> {
    match (blocking.unwrap_or(true), timeout.filter(|timeout| timeout.0 != -SECOND)) {
        (false, Some(_)) => raise!(vm, ValueError, "can't specify a timeout for a non-blocking call"),
        (false, None) => Ok(Some(Duration(0))),
        (true, Some(Duration(..0))) => raise!(vm, ValueError, "timeout value must be positive"),
        (true, timeout) => Ok(timeout),
    }
}

#[inline]
fn take(vm: &Vm, lock: &Lock, patience: Option<Duration>) -> PyResult<bool> {
    if matches!(patience, Some(Duration(0))) {
        Ok(lock.try_acquire())
    } else {
        vm.acquire(lock, patience.map(Duration::deadline))
    }
}

impl PlainLock {
    const ALIASES: [NativeDef; 4] = [
        Self::METHODS[0].name("__enter__"),
        Self::METHODS[0].name("acquire_lock"),
        Self::METHODS[1].name("release_lock"),
        Self::METHODS[2].name("locked_lock"),
    ];

    pub fn new(vm: &Vm) -> PyResult<Ref<PlainLock>> {
        PlainLock::alloc(vm, PlainLockData { lock: Plain::default() })
    }
}

methods! { impl PlainLock as METHODS:
    /// Take the lock, waiting if need be, and return whether that succeeded.
    #[signature = "($self, /, blocking=True, timeout=-1)"]
    fn acquire(&self, vm: &Vm, blocking: Option<bool>, timeout: Option<Duration>) -> PyResult<bool> {
        take(vm, &self.lock, patience(vm, blocking, timeout)?)
    }

    /// Give up the lock.
    #[signature = "($self, /)"]
    fn release(&self, vm: &Vm) -> PyResult<()> {
        if !self.lock.is_held() {
            return raise!(vm, RuntimeError, "release unlocked lock");
        }
        self.lock.release();
        Ok(())
    }

    /// Return whether the lock is held.
    #[signature = "($self, /)"]
    fn locked(&self, _vm: &Vm) -> bool {
        self.lock.is_held()
    }

    /// Give up the lock.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult<()> {
        self.release(vm)
    }

    /// Make the lock free, in a child process.
    #[signature = "($self, /)"]
    fn _at_fork_reinit(&self, _vm: &Vm) {
        self.lock.release();
    }
}

impl RecursiveLock {
    fn repr(&self, _vm: &Vm) -> String {
        let (owner, depth, id) = (self.owner.get(), self.depth.get(), self.as_value().id());
        format!("<{} {} object owner={owner} count={depth} at {id:#x}>", state(&self.lock), self.class().display_name())
    }

    fn check_held(&self, vm: &Vm, is_held: bool) -> PyResult<()> {
        if is_held { Ok(()) } else { raise!(vm, RuntimeError, "cannot release un-acquired lock") }
    }
}

methods! { impl RecursiveLock as METHODS:
    /// Take the lock, waiting if another thread has it, and return whether that succeeded.
    #[signature = "($self, /, blocking=True, timeout=-1)"]
    fn acquire(&self, vm: &Vm, blocking: Option<bool>, timeout: Option<Duration>) -> PyResult<bool> {
        let patience = patience(vm, blocking, timeout)?;
        let is_taken = self._is_owned(vm) || take(vm, &self.lock, patience)?;
        if is_taken {
            self.owner.set(thread::ident());
            self.depth.update(|depth| depth.saturating_add(1));
        }
        Ok(is_taken)
    }

    /// Create a lock that is not held.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<RecursiveLock>> {
        RecursiveLock::alloc_as(vm, cls, RecursiveLockData { lock: Plain::default(), owner: Cell::new(0), depth: Cell::new(0) })
    }

    /// Undo one acquire.
    #[signature = "($self, /)"]
    fn release(&self, vm: &Vm) -> PyResult<()> {
        self.check_held(vm, self._is_owned(vm))?;
        if self.depth.replace(self.depth.get() - 1) == 1 {
            self._at_fork_reinit(vm);
        }
        Ok(())
    }

    /// Undo one acquire.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult<()> {
        self.release(vm)
    }

    /// Return whether this thread holds the lock.
    #[signature = "($self, /)"]
    fn _is_owned(&self, _vm: &Vm) -> bool {
        self.owner.get() == thread::ident() && self.depth.get() > 0
    }

    /// Return how many times this thread holds the lock.
    #[signature = "($self, /)"]
    fn _recursion_count(&self, vm: &Vm) -> usize {
        if self._is_owned(vm) { self.depth.get() } else { 0 }
    }

    /// Give up the lock altogether, and return what _acquire_restore needs.
    #[signature = "($self, /)"]
    fn _release_save(&self, vm: &Vm) -> PyResult<(usize, usize)> {
        let state = (self.depth.get(), self.owner.get());
        self.check_held(vm, state.0 > 0)?;
        self._at_fork_reinit(vm);
        Ok(state)
    }

    /// Take the lock back as it was.
    #[signature = "($self, state, /)"]
    fn _acquire_restore(&self, vm: &Vm, state: &Tuple) -> PyResult<()> {
        let [depth, owner] = state.items() else { return raise!(vm, TypeError, "the state must have two items") };
        let (depth, owner) = (vm.to_isize(depth)? as usize, vm.to_isize(owner)? as usize);
        while !self.lock.try_acquire() && self.lock.wait(None).is_err() {}
        vm.make_current();
        self.owner.set(owner);
        self.depth.set(depth);
        Ok(())
    }

    /// Make the lock free, in a child process.
    #[signature = "($self, /)"]
    fn _at_fork_reinit(&self, _vm: &Vm) {
        self.owner.set(0);
        self.depth.set(0);
        self.lock.release();
    }
}
