//! Warnings about code that compiles but can't be what was meant.

use alloc::format;

use super::Generator;
use crate::bytecode::{Constant, Position};
use crate::compiler::ast::*;

/// The type of an expression's value, where the syntax alone tells.
fn evident_type(node: &Expr) -> Option<&'static str> {
    Some(match node.kind() {
        ExprKind::Tuple { .. } => "tuple",
        ExprKind::List { .. } | ExprKind::ListComp { .. } => "list",
        ExprKind::Dict { .. } | ExprKind::DictComp { .. } => "dict",
        ExprKind::Set { .. } | ExprKind::SetComp { .. } => "set",
        ExprKind::GeneratorExp { .. } => "generator",
        ExprKind::Lambda { .. } => "function",
        ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "str",
        ExprKind::Constant { value, .. } => value.type_name(),
        _ => return None,
    })
}

impl Generator<'_, '_> {
    pub(super) fn lint_callee(&self, callee: &Expr) {
        if let Some(name) = evident_type(callee).filter(|&name| name != "function") {
            self.warn(callee.at, format!("'{name}' object is not callable; perhaps you missed a comma?"));
        }
    }

    pub(super) fn lint_subscript(&self, value: &Expr, index: &Expr) {
        let problem = match (evident_type(value), evident_type(index)) {
            (None | Some("dict"), _) => return,
            (Some("str" | "bytes" | "tuple" | "list"), None | Some("int" | "bool")) => return,
            (Some(name @ ("str" | "bytes" | "tuple" | "list")), Some(index)) => {
                format!("{name} indices must be integers or slices, not {index}")
            }
            (Some(name), _) => format!("'{name}' object is not subscriptable"),
        };
        self.warn(value.at, format!("{problem}; perhaps you missed a comma?"));
    }

    pub(super) fn lint_identity<'a>(
        &self,
        at: Position,
        mut left: &'a Expr<'a>,
        ops: &[Comparison],
        operands: Exprs<'a>,
    ) {
        let literal = |node: &Expr<'a>| {
            node.constant().filter(|value| !matches!(value, Constant::None | Constant::Bool(_) | Constant::Ellipsis))
        };
        for (op, &right) in ops.iter().zip(operands) {
            if let (Comparison::Is | Comparison::IsNot, Some(value)) = (op, literal(left).or(literal(right))) {
                let (written, meant) = if *op == Comparison::Is { ("is", "==") } else { ("is not", "!=") };
                return self.warn(
                    at,
                    format!("\"{written}\" with '{}' literal. Did you mean \"{meant}\"?", value.type_name()),
                );
            }
            left = right;
        }
    }
}
