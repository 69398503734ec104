//! `atexit`: functions to call when the interpreter ends.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "atexit",
    doc: "Functions to call when the interpreter ends.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

#[derive(Clone)]
struct Callback {
    function: Value,
    values: Vec<Value>,
    names: Option<Ref<Tuple>>,
}

/// One that is unregistered leaves a hole, since that can happen while they run.
static CALLBACKS: Global<RefCell<Vec<Option<Callback>>>> = Global::new(RefCell::new(Vec::new()));

fn newest_first() -> impl Iterator<Item = (usize, Callback)> {
    let count = CALLBACKS.borrow().len();
    (0..count).rev().filter_map(|index| Some((index, CALLBACKS.borrow().get(index)?.clone()?)))
}

functions! { FUNCTIONS:
    /// Arrange for a function to be called with these arguments at exit, and return it.
    #[signature = "($module, /, *args, **kwargs)"]
    fn register(vm: &Vm, args: Args) -> PyResult {
        let (function, rest) = args.split_first().ok_or_else(|| error!(vm, TypeError, "register() takes at least 1 argument (0 given)"))?;
        if !vm.is_callable(function) {
            return raise!(vm, TypeError, "the first argument must be callable");
        }
        CALLBACKS.borrow_mut().push(Some(Callback { function: function.clone(), values: rest.values.to_vec(), names: rest.names.map(Tuple::to_ref) }));
        Ok(function.clone())
    }

    /// Cancel every call of a function.
    #[signature = "($module, func, /)"]
    fn unregister(vm: &Vm, function: &Value) -> PyResult<()> {
        for (index, callback) in newest_first() {
            if vm.equals(&callback.function, function)? {
                // `callback` keeps its parts alive until the list is no longer borrowed.
                CALLBACKS.borrow_mut().get_mut(index).map(Option::take);
            }
        }
        Ok(())
    }

    /// Call the registered functions, newest first, and forget them.
    #[signature = "($module, /)"]
    pub fn _run_exitfuncs(vm: &Vm) {
        for (_, Callback { function, values, names }) in newest_first() {
            if vm.call_with(&function, Args { values: &values, names: names.as_deref() }).is_err() {
                vm.write_unraisable(Some("in atexit callback"), Some(&function));
            }
        }
        _clear(vm);
    }

    /// Forget the registered functions.
    #[signature = "($module, /)"]
    fn _clear(_vm: &Vm) {
        CALLBACKS.take();
    }

    /// Return the number of registrations.
    #[signature = "($module, /)"]
    fn _ncallbacks(_vm: &Vm) -> usize {
        CALLBACKS.borrow().len()
    }
}
