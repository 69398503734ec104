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

use crate::object::prelude::*;
use crate::types::iterators::CHAIN;
use crate::types::iterators::pickling::{reduced, state_items, warn_of_pickling};

pub static DEF: ModuleDef = ModuleDef {
    name: "itertools",
    doc: "Building blocks for iterators.",
    functions: &[tee::FUNCTIONS],
    #[rustfmt::skip]
    types: &[
        &combinatorics::PRODUCT, &combinatorics::COMBINATIONS, &combinatorics::WITH_REPLACEMENT, &combinatorics::PERMUTATIONS,
        &joining::ACCUMULATE, &joining::BATCHED, &CHAIN, &joining::PAIRWISE, &selecting::STARMAP, &joining::ZIP_LONGEST,
        &selecting::COMPRESS, &selecting::DROP_WHILE, &selecting::TAKE_WHILE, &selecting::FILTER_FALSE, &selecting::SLICE,
        &selecting::GROUP_BY, &selecting::GROUP, &sources::COUNT, &sources::CYCLE, &sources::REPEAT, &tee::TEE, &tee::BLOCK,
    ],
    init: |_, _| Ok(()),
};
