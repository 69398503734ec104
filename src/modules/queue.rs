//! `_queue`.

use super::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::thread::Lock;
use alloc::collections::VecDeque;

pub static DEF: ModuleDef = ModuleDef {
    name: "_queue",
    doc: "The queue that may be used from anywhere, even a finalizer.",
    functions: &[],
    types: &[&QUEUE],
    init: |vm, module| module.add(vm, "Empty", empty_class(vm)),
};

fn empty_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "_queue.Empty", &[&exc::Exception], "A queue has no item to give."))
}

payload! {
    struct Queue(QueueData) of QUEUE {
        items: RefCell<VecDeque<Value>>,
        /// A thread that finds the queue empty takes this, and then waits on it until an item arrives.
        gate: Plain<Lock>,
    }
}

native_type! {
    /// A first-in, first-out queue of any length, for passing items between threads.
    static QUEUE: Queue = "_queue.SimpleQueue" { flags: BASE | WEAKREF, members: [Queue::METHODS, crate::types::sequence::GENERIC], }
}

methods! { impl Queue as METHODS:
    /// Create an empty queue.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<Queue>> {
        if cls.is(&QUEUE) {
            args.between(vm, "SimpleQueue", 0, 0)?;
        }
        Queue::alloc_as(vm, cls, QueueData { items: RefCell::default(), gate: Plain::default() })
    }

    /// Add an item. It never waits.
    #[signature = "($self, /, item, block=True, timeout=None)"]
    fn put(&self, vm: &Vm, item: Value, _block: Option<bool>, _timeout: Option<&Value>) -> PyResult<()> {
        self.put_nowait(vm, item)
    }

    /// Add an item.
    #[signature = "($self, /, item)"]
    fn put_nowait(&self, vm: &Vm, item: Value) -> PyResult<()> {
        self.items.borrow_mut().try_reserve(1).map_err(|_| vm.memory_error())?;
        self.items.borrow_mut().push_back(item);
        self.gate.release();
        Ok(())
    }

    /// Take out and return the oldest item, waiting for one if need be.
    #[signature = "($self, /, block=True, timeout=None)"]
    fn get(&self, vm: &Vm, block: Option<bool>, timeout: Option<Duration>) -> PyResult {
        let (waits, deadline) = (block != Some(false), timeout.map(Duration::deadline));
        if waits && timeout.is_some_and(|timeout| timeout.0 < 0) {
            return raise!(vm, ValueError, "'timeout' must be a non-negative number");
        }
        while self.empty(vm) {
            if !waits || !vm.acquire(&self.gate, deadline)? {
                return Err(vm.raise_new(empty_class(vm)?, &[]));
            }
        }
        self.gate.release();
        Ok(self.items.borrow_mut().pop_front().into())
    }

    /// Take out and return the oldest item, if there is one now.
    #[signature = "($self, /)"]
    fn get_nowait(&self, vm: &Vm) -> PyResult {
        self.get(vm, Some(false), None)
    }

    /// Return whether there are no items.
    #[signature = "($self, /)"]
    fn empty(&self, _vm: &Vm) -> bool {
        self.items.borrow().is_empty()
    }

    /// Return how many items there are.
    #[signature = "($self, /)"]
    fn qsize(&self, _vm: &Vm) -> usize {
        self.items.borrow().len()
    }
}
