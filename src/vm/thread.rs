//! The state of one Python thread.

use crate::object::prelude::*;

/// One for each thread. It is only ever shared, because any call can re-enter the interpreter.
#[derive(Default)]
pub struct Vm {
    /// The exception that is being raised.
    pub(crate) pending: Field<Option<Ref<Exception>>>,
    pub(crate) native_depth: Cell<u32>,
    /// The containers whose `repr` is under way.
    pub(crate) showing: RefCell<Vec<u64>>,
}

static CURRENT: Global<Cell<*const Vm>> = Global::new(Cell::new(core::ptr::null()));

impl Vm {
    /// Runs `body` as a new Python thread. The caller holds the interpreter lock.
    pub fn run_thread<T>(body: impl FnOnce(&Vm) -> T) -> T {
        let vm = Vm::default();
        vm.make_current();
        body(&vm)
    }

    /// Call this on taking the interpreter lock.
    #[inline]
    pub fn make_current(&self) {
        CURRENT.set(self);
    }

    /// The thread that holds the interpreter lock.
    #[inline(always)]
    pub fn current() -> &'static Vm {
        // SAFETY: it is set whenever the lock is taken, and a `Vm` outlives all that its thread runs.
        unsafe { &*CURRENT.get() }
    }
}
