//! Native modules.

pub mod codecs;
pub mod math;

use crate::object::ModuleDef;

/// Every native module.
#[rustfmt::skip]
pub static NATIVE_MODULES: &[&ModuleDef] = &[
    &math::DEF,
    &codecs::DEF,
];
