//! Native modules.

pub mod array;
pub mod unicodedata;
pub mod random;
pub mod binascii;
pub mod structs;
pub mod string;
pub mod sre;
pub mod codecs;
pub mod math;

use crate::object::ModuleDef;

/// Every native module.
#[rustfmt::skip]
pub static NATIVE_MODULES: &[&ModuleDef] = &[
    &array::DEF,
    &unicodedata::DEF,
    &random::DEF,
    &binascii::DEF,
    &structs::DEF,
    &string::DEF,
    &sre::DEF,
    &math::DEF,
    &codecs::DEF,
];
