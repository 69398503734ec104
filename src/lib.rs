//! apython: Python 3.12 on a freestanding runtime. docs/architecture.md is the map.

#![cfg_attr(not(test), no_std)]

extern crate alloc;

pub mod rt;

pub mod bytecode;

pub mod compiler;

#[macro_use]
pub mod object;

pub mod types;

pub mod vm;

pub mod modules;

pub mod cli;
