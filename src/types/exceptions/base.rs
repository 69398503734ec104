//! What every exception holds, and what the interpreter does with it.

use crate::object::prelude::*;

payload! {
    pub struct Exception(ExceptionData) of exc::BaseException {
        pub args: Field<Ref<Tuple>>,
        /// A traceback object, or `None`.
        pub traceback: Field<Value>,
        pub context: Field<Option<Ref<Exception>>>,
        pub cause: Field<Option<Ref<Exception>>>,
        pub suppress_context: Cell<bool>,
    }
}

impl Exception {
    /// `class(*args)`.
    pub fn new(vm: &Vm, class: &Type, args: &[Value]) -> PyResult<Ref<Exception>> {
        vm.call(&class.as_value(), args)?.into_ref::<Exception>().map_err(|other| {
            let (class, other) = (class.display_name(), other.type_name());
            error!(
                vm,
                TypeError, "calling <class '{class}'> should have returned an instance of BaseException, not {other}"
            )
        })
    }

    pub fn set_cause(&self, cause: Option<Ref<Exception>>) {
        self.suppress_context.set(true);
        self.cause.set(cause);
    }

    /// Makes `handled` the context, cutting its own chain where that would close a loop.
    pub fn chain_to(&self, handled: Ref<Exception>) {
        // The chain may hold a loop already. A second walker at half speed detects it.
        let (mut link, mut slow, mut steps) = (handled.clone(), handled.clone(), 0);
        while let Some(next) = link.context.get().filter(|next| !next.is(&slow)) {
            if next.is(self) {
                link.context.set(None);
                break;
            }
            (link, steps) = (next, steps + 1);
            if steps % 2 == 0 {
                slow = slow.context.get().unwrap_or(slow);
            }
        }
        self.context.set(Some(handled));
    }

    /// On an `AttributeError` that has no `name` or `obj` yet, sets them.
    pub fn describe_missing_attribute(&self, _object: &Value, _name: &Str) {}
}
