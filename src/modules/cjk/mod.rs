//! `_cjk_tables`: the data of the multibyte codecs, which `scripts/cjk_tables.py` writes.

use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_cjk_tables",
    doc: "The tables of the Chinese, Japanese and Korean codecs.",
    functions: &[],
    types: &[],
    init: |vm, module| module.add(vm, "TABLES", &include_bytes!("tables.bin")[..]),
};
