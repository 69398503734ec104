//! Native modules.

mod abc;
pub mod array;
pub mod binascii;
pub mod cjk;
pub mod cmath;
pub mod codecs;
mod compression;
pub mod csv;
pub mod datetime;
mod decimal;
mod digests;
pub mod frames;
pub mod gc;
pub mod json;
pub mod math;
pub mod pickle;
pub mod random;
pub mod sre;
pub mod string;
pub mod structs;
pub mod unicodedata;
mod weakref;
mod xml;
/// Pairs constants of a Rust module with their names, for `Module::add_constants`.
macro_rules! constants {
    ($module:ident: $($name:ident)*) => { &[$((stringify!($name), $module::$name as i64)),*] };
}

pub mod ast;
pub mod asyncio;
pub mod atexit;
pub mod bisect;
pub mod blocking;
pub mod builtins;
pub mod collections;
pub mod contextvars;
pub mod errno;
pub mod execute;
pub mod fault_report;
pub mod fcntl;
pub mod functools;
pub mod heapq;
pub mod import;
pub mod io;
pub mod itertools;
mod lsprof;
pub mod marshal;
pub mod mmap;
pub mod monitoring;
pub mod opcode;
pub mod operator;
pub mod posix;
pub mod queue;
pub mod resource;
pub mod select;
pub mod semaphore;
pub mod signal;
pub mod socket;
pub mod stat;
pub mod subprocess;
pub mod support;
pub mod symtable;
pub mod sys;
pub mod termios;
pub mod thread;
pub mod time;
pub mod tokenize;
pub mod warnings;

use crate::object::ModuleDef;

/// Every native module.
#[rustfmt::skip]
pub static NATIVE_MODULES: &[&ModuleDef] = &[
    &cjk::DEF,
    &datetime::DEF,
    &datetime::named_zone::DEF,
    &decimal::DEF,
    &xml::DEF,
    &xml::tree::DEF,
    &math::normal::DEF,
    &pickle::DEF,
    &csv::DEF,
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
    &builtins::DEF,
    &semaphore::DEF,
    &asyncio::DEF,
    &asyncio::port::DEF,
    &asyncio::scheduler::DEF,
    &fault_report::DEF,
    &mmap::DEF,
    &socket::DEF,
    &stat::DEF,
    &termios::DEF,
    &resource::DEF,
    &fcntl::DEF,
    &subprocess::DEF,
    &select::DEF,
    &queue::DEF,
    &bisect::DEF,
    &heapq::DEF,
    &operator::DEF,
    &functools::DEF,
    &collections::DEF,
    &itertools::DEF,
    &contextvars::DEF,
    &errno::DEF,
    &io::DEF,
    &posix::DEF,
    &signal::DEF,
    &thread::DEF,
    &time::DEF,
    &sys::DEF,
    &import::imp::DEF,
    &marshal::DEF,
    &warnings::DEF,
    &atexit::DEF,
    &ast::DEF,
    &opcode::DEF,
    &symtable::DEF,
    &lsprof::DEF,
    &tokenize::DEF,
    &support::DEF,
    &math::DEF,
    &codecs::DEF,
    &compression::bz2::DEF,
    &compression::lzma::DEF,
    &compression::zlib::DEF,
    &digests::blake2::DEF,
    &digests::hashlib::DEF,
    &digests::md5::DEF,
    &digests::sha1::DEF,
    &digests::sha2::DEF,
    &digests::SHA3,
];
