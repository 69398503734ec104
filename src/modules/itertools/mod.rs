//! `itertools`.

/// Declares an iterator type, whose payload has a `next` and whose `METHODS` have a `__new__`.
macro_rules! iterator {
    ($(#[doc = $doc:literal])* $name:ident($data:ident) of $class:ident = $text:tt { $($fields:tt)* } $($slot:ident: $function:expr),*) => {
        payload! { pub struct $name($data) of $class { $($fields)* } }

        native_type! {
            $(#[doc = $doc])*
            pub static $class: $name = $text {
                flags: BASE,
                members: [$name::METHODS],
                slots: { iter: crate::object::slots::self_iter, next: $name::next $(, $slot: $function)* },
            }
        }
    };
}

mod combinatorics;
mod joining;
mod selecting;
mod sources;
mod tee;

pub use joining::Chain;

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "itertools",
    doc: "Building blocks for iterators.",
    functions: &[tee::FUNCTIONS],
    #[rustfmt::skip]
    types: &[
        &combinatorics::PRODUCT, &combinatorics::COMBINATIONS, &combinatorics::WITH_REPLACEMENT, &combinatorics::PERMUTATIONS,
        &joining::ACCUMULATE, &joining::BATCHED, &joining::CHAIN, &joining::PAIRWISE, &selecting::STARMAP, &joining::ZIP_LONGEST,
        &selecting::COMPRESS, &selecting::DROP_WHILE, &selecting::TAKE_WHILE, &selecting::FILTER_FALSE, &selecting::SLICE,
        &selecting::GROUP_BY, &selecting::GROUP, &sources::COUNT, &sources::CYCLE, &sources::REPEAT, &tee::TEE, &tee::BLOCK,
    ],
    init: |_, _| Ok(()),
};

fn warn_of_pickling(vm: &Vm) -> PyResult<()> {
    vm.warn(
        &exc::DeprecationWarning,
        1,
        format_args!("Pickle, copy, and deepcopy support will be removed from itertools in Python 3.14."),
    )
}

/// The result of `__reduce__`: `class(*args)`, then `__setstate__(state)` if there is one.
fn reduced(vm: &Vm, class: &Type, args: impl IntoPy, state: Option<PyResult>) -> PyResult {
    let (args, state) = (args.into_py(vm)?, state.transpose()?);
    warn_of_pickling(vm)?;
    match state {
        Some(state) => (class, args, state).into_py(vm),
        None => (class, args).into_py(vm),
    }
}

/// The argument of `__setstate__`, which has to be a tuple of a length in this range.
fn state_items<'a>(vm: &Vm, state: &'a Value, lengths: core::ops::RangeInclusive<usize>) -> PyResult<&'a [Value]> {
    warn_of_pickling(vm)?;
    let Some(state) = state.downcast::<Tuple>() else { return raise!(vm, TypeError, "state is not a tuple") };
    Args::new(state.items()).between(vm, "__setstate__", *lengths.start(), *lengths.end())
}
