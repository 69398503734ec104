//! Constants as text that reads back exactly: Python's literals, with `inf`, `nan`, `complex(a, b)` and `frozenset({..})`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::bytecode::Constant;
use crate::compiler::ast::{Expr, ExprKind, ModKind};
use crate::compiler::literal::repr;
use crate::compiler::{Context, Mode, Options, Source, fold, parse};

pub fn write(constant: &Constant) -> String {
    let list = |items: &[Constant]| items.iter().map(write).collect::<Vec<_>>().join(", ");
    match constant {
        Constant::Ellipsis => "...".into(),
        Constant::Float(value) if value.is_nan() && value.is_sign_negative() => "-nan".into(),
        &Constant::Complex(real, imaginary) => format!("complex({})", list(&[real, imaginary].map(Constant::Float))),
        Constant::BigInt(value) if value.bits() > 256 => format!("{:#x}", **value),
        Constant::Tuple(items) => format!("({}{})", list(items), if items.len() == 1 { "," } else { "" }),
        Constant::FrozenSet(items) if !items.is_empty() => format!("frozenset({{{}}})", list(items)),
        _ => repr(constant),
    }
}

pub fn read(context: &Context, text: &str) -> Option<Constant> {
    let ModKind::Expression { body } = parse(context, Source::Text(text), &Options::new(b"", Mode::Eval)).ok()?.kind()
    else {
        return None;
    };
    evaluate(context, body)
}

fn evaluate(context: &Context, node: &Expr) -> Option<Constant> {
    context.descend().ok()?;
    let value = |node: &Expr| evaluate(context, node);
    match node.kind() {
        ExprKind::Constant { value, .. } => Some(value.clone()),
        ExprKind::Name { id: "inf", .. } => Some(Constant::Float(f64::INFINITY)),
        ExprKind::Name { id: "nan", .. } => Some(Constant::Float(f64::NAN)),
        ExprKind::UnaryOp { op, operand } => fold::unary(op, &value(operand)?),
        ExprKind::BinOp { left, op, right } => fold::binary(&value(left)?, op, &value(right)?),
        ExprKind::Tuple { elts, .. } => elts.iter().map(|item| value(item)).collect::<Option<_>>().map(Constant::Tuple),
        ExprKind::Call { func, args, keywords: [] } => match (func.name()?, args) {
            ("complex", [real, imaginary]) => match (value(real)?, value(imaginary)?) {
                (Constant::Float(real), Constant::Float(imaginary)) => Some(Constant::Complex(real, imaginary)),
                _ => None,
            },
            ("frozenset", []) => Some(Constant::FrozenSet([].into())),
            ("frozenset", [set]) if let ExprKind::Set { elts } = set.kind() => {
                elts.iter().map(|item| value(item)).collect::<Option<_>>().map(Constant::FrozenSet)
            }
            _ => None,
        },
        _ => None,
    }
}
