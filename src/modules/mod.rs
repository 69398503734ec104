//! Native modules.

use crate::object::ModuleDef;

/// Every native module.
#[rustfmt::skip]
pub static NATIVE_MODULES: &[&ModuleDef] = &[
];
