//! Source text to CPython 3.12's bytecode. This layer knows nothing of Python objects, so `build.rs` includes it too.
//!
//! The stages: `source`, `lexer`, `parser`, `future`, `fold`, `symbols`, `codegen`, `flow`.

#![deny(unsafe_code)]

pub mod assembly;
pub mod ast;
mod codegen;
mod context;
pub mod disassemble;
mod flow;
mod fold;
mod future;
pub mod lexer;
pub mod literal;
mod ordered;
mod parser;
pub mod selftest;
pub mod source;
pub mod symbols;

use alloc::borrow::Cow;
use alloc::format;

pub use context::{Context, Error, ErrorKind, Result, Warning};

use crate::bytecode::{CodeFlags, CodeUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Exec,
    Eval,
    Single,
    FuncType,
}

bitflags::bitflags! {
    /// The flags of `compile()` that are not future features.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        const DONT_IMPLY_DEDENT = 0x200;
        const ONLY_AST = 0x400;
        const TYPE_COMMENTS = 0x1000;
        const ALLOW_TOP_LEVEL_AWAIT = 0x2000;
        const ALLOW_INCOMPLETE_INPUT = 0x4000;
    }
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A file's contents, which may declare their encoding.
    Bytes(&'a [u8]),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Encoded as `Text` is.
    pub filename: &'a [u8],
    pub mode: Mode,
    pub flags: Flags,
    pub futures: CodeFlags,
    /// 1 drops assertions, and 2 docstrings too.
    pub optimize: u8,
    /// The minor version whose grammar applies.
    pub feature_version: i32,
    /// The source is the program being run, whose errors are worded a little differently.
    pub script: bool,
    /// The longest decimal literal, or 0 for no limit.
    pub max_int_digits: usize,
    pub character_named: fn(&str) -> Option<char>,
    pub codec: source::Codec<'a>,
}

impl<'a> Options<'a> {
    pub fn new(filename: &'a [u8], mode: Mode) -> Options<'a> {
        Options {
            filename,
            mode,
            flags: Flags::empty(),
            futures: CodeFlags::empty(),
            optimize: 0,
            feature_version: 12,
            script: false,
            max_int_digits: 4300,
            character_named: source::character_named,
            codec: &|encoding, _| Err(format!("unknown encoding: {encoding}")),
        }
    }
}

/// Compiles source and drops its warnings. The native stack must have a megabyte to spare.
pub fn compile(source: Source, options: &Options) -> Result<CodeUnit> {
    let context = Context::new(1 << 20);
    generate(&context, parse(&context, source, options)?, options)
}

pub fn parse<'a>(context: &'a Context, source: Source, options: &Options<'a>) -> Result<&'a ast::Mod<'a>> {
    let bytes = match source {
        Source::Bytes(bytes) => bytes,
        Source::Text(text) => text.as_bytes(),
    };
    source::reject_nulls(bytes, options.script)?;
    let text = match source {
        Source::Bytes(bytes) => {
            let script = options.script.then(|| alloc::string::String::from_utf8_lossy(options.filename));
            source::decode(bytes, script.as_deref(), options.codec)?
        }
        Source::Text(text) => Cow::Borrowed(text),
    };
    let text = source::normalize_newlines(&text, options.mode == Mode::Exec);
    parser::parse(context, context.text(&text), options)
}

/// Compiles a tree, whose constant expressions are folded in place.
pub fn generate<'a>(context: &'a Context, tree: &'a ast::Mod<'a>, options: &Options<'a>) -> Result<CodeUnit> {
    let futures = future::scan(tree, options.futures)?;
    fold::fold(context, tree, options.optimize, futures.flags)?;
    let table = symbols::build(context, tree, futures.flags)?;
    codegen::generate(context, tree, &table, futures, options)
}

/// The scopes of a tree, as the `symtable` module shows them.
pub fn analyze<'a>(context: &'a Context, tree: &'a ast::Mod<'a>) -> Result<symbols::Table<'a>> {
    symbols::build(context, tree, future::scan(tree, CodeFlags::empty())?.flags)
}
