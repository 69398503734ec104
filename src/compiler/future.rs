//! Reads the `from __future__` imports that open a module.

use alloc::format;

use super::ast::*;
use super::{Error, Result};
use crate::bytecode::{CodeFlags, Position};

#[derive(Clone, Copy)]
pub struct Futures {
    pub flags: CodeFlags,
    /// The last of the imports. Any that comes after it is misplaced.
    pub last: Position,
}

pub fn scan<'a>(tree: &Mod<'a>, inherited: CodeFlags) -> Result<Futures> {
    let mut futures = Futures { flags: inherited, last: Position::NONE };
    let (ModKind::Module { body, .. } | ModKind::Interactive { body }) = tree.kind() else { return Ok(futures) };
    for statement in &body[usize::from(docstring(body).is_some())..] {
        let StmtKind::ImportFrom { module: Some("__future__"), names, level: None | Some(0) } = statement.kind() else {
            break;
        };
        for alias in names {
            futures.flags |= match alias.name {
                "nested_scopes" | "generators" | "division" | "absolute_import" | "with_statement"
                | "print_function" | "unicode_literals" | "generator_stop" => CodeFlags::empty(),
                "barry_as_FLUFL" => CodeFlags::FUTURE_BARRY_AS_BDFL,
                "annotations" => CodeFlags::FUTURE_ANNOTATIONS,
                "braces" => return Err(Error::syntax(alias.at, "not a chance")),
                name => return Err(Error::syntax(alias.at, format!("future feature {name} is not defined"))),
            };
        }
        futures.last = statement.at;
    }
    Ok(futures)
}
