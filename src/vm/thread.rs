//! The state of one Python thread.

use super::frame::Fp;
use super::{dispatch, tracing};
use crate::object::prelude::*;
use crate::rt::thread;
use crate::types::generator::AsyncHooks;
use alloc::collections::BTreeMap;

/// The exception that a thread, or a generator, is handling.
#[derive(Default)]
pub struct Handling {
    pub exception: Field<Option<Ref<Exception>>>,
    /// The same for what resumed the generator. Null stands for the thread's own.
    pub(super) outer: Cell<*const Handling>,
}

/// One for each thread. It is only ever shared, because any call can re-enter the interpreter.
#[derive(Default)]
pub struct Vm {
    /// The running frame.
    pub(super) frame: Cell<Fp>,
    /// That of the innermost running generator, or null for `own_handling`.
    pub(super) handling: Cell<*const Handling>,
    own_handling: Handling,
    /// What `Leave` returns.
    pub(super) outcome: Cell<u64>,
    pub(super) hooks: tracing::Hooks,
    pub async_hooks: AsyncHooks,
    /// The exception that is being raised.
    pub(crate) pending: Field<Option<Ref<Exception>>>,
    pub(crate) native_depth: Cell<u32>,
    /// The containers whose `repr` is under way.
    pub(crate) showing: RefCell<Vec<u64>>,
}

static ALL: Global<RefCell<BTreeMap<usize, *const Vm>>> = Global::new(RefCell::new(BTreeMap::new()));
static CURRENT: Global<Cell<*const Vm>> = Global::new(Cell::new(core::ptr::null()));

impl Vm {
    /// Runs `body` as a new Python thread. The caller holds the interpreter lock.
    pub fn run_thread<T>(body: impl FnOnce(&Vm) -> T) -> T {
        dispatch::fill_table();
        let vm = Vm::default();
        vm.make_current();
        ALL.borrow_mut().insert(thread::ident(), &vm);
        let result = body(&vm);
        ALL.borrow_mut().remove(&thread::ident());
        result
    }

    /// A dict of what `look` finds in each thread, by identifier. It must run no Python code.
    pub fn survey_threads(&self, look: impl Fn(&Vm) -> PyResult<Option<Value>>) -> PyResult<Ref<Dict>> {
        let found = Dict::new(self)?;
        for (&ident, &other) in ALL.borrow().iter() {
            // SAFETY: a thread leaves the list before it ends, and all the others are waiting for the interpreter lock.
            look(unsafe { &*other })?.map_or(Ok(()), |value| found.set(self, &ident.into(), value))?;
        }
        Ok(found)
    }

    pub fn is_only_thread(&self) -> bool {
        ALL.borrow().len() == 1
    }

    /// Forgets the threads that a child process does not have.
    pub fn forget_other_threads(&self) {
        ALL.borrow_mut().retain(|&ident, _| ident == thread::ident());
    }

    fn handling_at(&self, address: *const Handling) -> &Handling {
        // SAFETY: a generator is in the chain only while it runs.
        unsafe { address.as_ref() }.unwrap_or(&self.own_handling)
    }

    #[inline]
    pub(super) fn handling(&self) -> &Handling {
        self.handling_at(self.handling.get())
    }

    /// What `sys.exception()` returns.
    #[inline]
    pub fn handled_exception(&self) -> Option<Ref<Exception>> {
        let mut level = self.handling();
        while !level.exception.is_set() && !core::ptr::eq(level, &self.own_handling) {
            level = self.handling_at(level.outer.get());
        }
        level.exception.get()
    }

    /// Call this on taking the interpreter lock.
    #[inline]
    pub fn make_current(&self) {
        CURRENT.set(self);
        tracing::on_thread_switch(self);
    }

    /// The thread that holds the interpreter lock.
    #[inline(always)]
    pub fn current() -> &'static Vm {
        // SAFETY: it is set whenever the lock is taken, and a `Vm` outlives all that its thread runs.
        unsafe { &*CURRENT.get() }
    }
}
