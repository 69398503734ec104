//! Native modules.

mod abc;
pub mod array;
pub mod binascii;
pub mod cmath;
pub mod codecs;
mod compression;
mod digests;
pub mod frames;
pub mod gc;
pub mod json;
pub mod math;
pub mod random;
pub mod sre;
pub mod string;
pub mod structs;
pub mod unicodedata;
mod weakref;

use crate::object::ModuleDef;

/// Every native module.
#[rustfmt::skip]
pub static NATIVE_MODULES: &[&ModuleDef] = &[
    &abc::DEF,
    &gc::DEF,
    &weakref::DEF,
    &json::DEF,
    &cmath::DEF,
    &array::DEF,
    &unicodedata::DEF,
    &random::DEF,
    &binascii::DEF,
    &structs::DEF,
    &string::DEF,
    &sre::DEF,
    &math::DEF,
    &codecs::DEF,
    &compression::bz2::DEF,
    &compression::zlib::DEF,
    &digests::blake2::DEF,
    &digests::hashlib::DEF,
    &digests::md5::DEF,
    &digests::sha1::DEF,
    &digests::sha2::DEF,
    &digests::SHA3,
];
