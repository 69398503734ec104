//! Writes an expression back as text, for annotations under `from __future__ import annotations`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::*;
use crate::compiler::literal::repr;

// How tightly each form binds.
const TUPLE: u8 = 0;
const TEST: u8 = 1;
const OR: u8 = 2;
const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const BIT_OR: u8 = 6;
const FACTOR: u8 = 12;
const POWER: u8 = 13;
const AWAIT: u8 = 14;
const ATOM: u8 = 15;

pub fn unparse(context: &Context, node: &Expr) -> Result<String> {
    Unparser(context).text(node, TEST)
}

struct Unparser<'c>(&'c Context);

fn constant(value: &Constant) -> String {
    match value {
        Constant::Ellipsis => "...".into(),
        Constant::Float(_) | Constant::Complex(..) => repr(value).replace("inf", "1e309"),
        Constant::Tuple(items) => {
            format!(
                "({}{})",
                items.iter().map(constant).collect::<Vec<_>>().join(", "),
                if items.len() == 1 { "," } else { "" }
            )
        }
        _ => repr(value),
    }
}

impl Unparser<'_> {
    fn each(&self, nodes: Exprs, level: u8) -> Result<Vec<String>> {
        nodes.iter().map(|node| self.text(node, level)).collect()
    }

    fn optional(&self, prefix: &str, node: OptExpr) -> Result<String> {
        node.map_or(Ok(String::new()), |node| Ok(format!("{prefix}{}", self.text(node, TEST)?)))
    }

    /// The node's text, in parentheses if it binds more loosely than `level`.
    fn text(&self, node: &Expr, level: u8) -> Result<String> {
        self.0.descend()?;
        let (text, binding) = match node.kind() {
            ExprKind::BoolOp { op, values } => {
                let (word, binding) = if op == BoolOperator::Or { (" or ", OR) } else { (" and ", OR + 1) };
                (self.each(values, binding + 1)?.join(word), binding)
            }
            ExprKind::NamedExpr { target, value } => {
                (format!("{} := {}", self.text(target, ATOM)?, self.text(value, ATOM)?), TUPLE)
            }
            ExprKind::BinOp { left, op, right } => {
                let binding = BIT_OR + [4, 4, 5, 5, 5, 5, POWER - BIT_OR, 3, 3, 0, 1, 2, 5][op as usize];
                let (left, right) = (
                    self.text(left, binding + u8::from(binding == POWER))?,
                    self.text(right, binding + u8::from(binding != POWER))?,
                );
                (format!("{left} {} {right}", op.binary_op().symbol()), binding)
            }
            ExprKind::UnaryOp { op, operand } => {
                let (symbol, binding) = [("~", FACTOR), ("not ", NOT), ("+", FACTOR), ("-", FACTOR)][op as usize];
                (format!("{symbol}{}", self.text(operand, binding)?), binding)
            }
            ExprKind::Lambda { args, body } => {
                let space = if args.posonlyargs.len() + args.args.len() > 0 { " " } else { "" };
                (format!("lambda{space}{}: {}", self.parameters(args)?, self.text(body, TEST)?), TEST)
            }
            ExprKind::IfExp { test, body, orelse } => (
                format!("{} if {} else {}", self.text(body, OR)?, self.text(test, OR)?, self.text(orelse, TEST)?),
                TEST,
            ),
            ExprKind::Await { value } => (format!("await {}", self.text(value, ATOM)?), AWAIT),
            ExprKind::Compare { left, ops, comparators } => {
                let mut text = self.text(left, BIT_OR)?;
                for (&op, operand) in ops.iter().zip(self.each(comparators, BIT_OR)?) {
                    let symbol = ["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"][op as usize];
                    text += &format!(" {symbol} {operand}");
                }
                (text, COMPARISON)
            }
            ExprKind::Tuple { elts: elts @ [_, rest @ ..], .. } => {
                (self.each(elts, TEST)?.join(", ") + if rest.is_empty() { "," } else { "" }, TUPLE)
            }
            _ => (self.atom(node)?, ATOM),
        };
        Ok(if level > binding { format!("({text})") } else { text })
    }

    fn atom(&self, node: &Expr) -> Result<String> {
        Ok(match node.kind() {
            ExprKind::Dict { keys, values } => {
                let pair = |(key, value): (&OptExpr, &&Expr)| match key {
                    Some(key) => Ok(format!("{}: {}", self.text(key, TEST)?, self.text(value, TEST)?)),
                    None => Ok(format!("**{}", self.text(value, BIT_OR)?)),
                };
                format!("{{{}}}", keys.iter().zip(values).map(pair).collect::<Result<Vec<_>>>()?.join(", "))
            }
            ExprKind::Set { elts: [] } => "{*()}".into(),
            ExprKind::Set { elts } => format!("{{{}}}", self.each(elts, TEST)?.join(", ")),
            ExprKind::List { elts, .. } => format!("[{}]", self.each(elts, TEST)?.join(", ")),
            ExprKind::ListComp { elt, generators } => format!("[{}]", self.comprehension(elt, generators)?),
            ExprKind::SetComp { elt, generators } => format!("{{{}}}", self.comprehension(elt, generators)?),
            ExprKind::GeneratorExp { elt, generators } => format!("({})", self.comprehension(elt, generators)?),
            ExprKind::DictComp { key, value, generators } => {
                format!("{{{}: {}}}", self.text(key, TEST)?, self.comprehension(value, generators)?)
            }
            ExprKind::Yield { value } => format!("(yield{})", self.optional(" ", value)?),
            ExprKind::YieldFrom { value } => format!("(yield from {})", self.text(value, TEST)?),
            ExprKind::Call { func, args: [only], keywords: [] }
                if matches!(only.kind(), ExprKind::GeneratorExp { .. }) =>
            {
                self.text(func, ATOM)? + &self.atom(only)?
            }
            ExprKind::Call { func, args, keywords } => {
                let mut parts = self.each(args, TEST)?;
                for keyword in keywords {
                    parts.push(
                        keyword.arg.map_or("**".into(), |name| format!("{name}=")) + &self.text(keyword.value, TEST)?,
                    );
                }
                format!("{}({})", self.text(func, ATOM)?, parts.join(", "))
            }
            ExprKind::JoinedStr { .. } => format!("f{}", repr(&Constant::text(&self.fstring(node)?))),
            ExprKind::FormattedValue { .. } => self.fstring(node)?,
            ExprKind::Constant { value, kind } => format!("{}{}", kind.map_or("", |kind| kind.0), constant(value)),
            ExprKind::Attribute { value, attr, .. } => {
                let dot =
                    if matches!(value.constant(), Some(Constant::Int(_) | Constant::BigInt(_))) { " ." } else { "." };
                format!("{}{dot}{attr}", self.text(value, ATOM)?)
            }
            ExprKind::Subscript { value, slice, .. } => {
                format!("{}[{}]", self.text(value, ATOM)?, self.text(slice, TUPLE)?)
            }
            ExprKind::Starred { value, .. } => format!("*{}", self.text(value, BIT_OR)?),
            ExprKind::Name { id, .. } => id.into(),
            ExprKind::Slice { lower, upper, step } => {
                format!("{}:{}{}", self.optional("", lower)?, self.optional("", upper)?, self.optional(":", step)?)
            }
            _ => "()".into(),
        })
    }

    fn comprehension(&self, element: &Expr, generators: Generators) -> Result<String> {
        let mut text = self.text(element, TEST)?;
        for generator in generators {
            let keyword = if generator.is_async != 0 { "async for" } else { "for" };
            text +=
                &format!(" {keyword} {} in {}", self.text(generator.target, TUPLE)?, self.text(generator.iter, OR)?);
            text.extend(self.each(generator.ifs, OR)?.iter().flat_map(|condition| [" if ", condition]));
        }
        Ok(text)
    }

    fn parameters(&self, args: &Arguments) -> Result<String> {
        let (mut parts, required) = (Vec::new(), args.posonlyargs.len() + args.args.len() - args.defaults.len());
        for (index, arg) in args.posonlyargs.iter().chain(args.args).enumerate() {
            parts.push(format!(
                "{}{}",
                arg.arg,
                self.optional("=", index.checked_sub(required).map(|index| args.defaults[index]))?
            ));
            if index + 1 == args.posonlyargs.len() {
                parts.push("/".into());
            }
        }
        if args.vararg.is_some() || !args.kwonlyargs.is_empty() {
            parts.push(format!("*{}", args.vararg.map_or("", |arg| arg.arg)));
        }
        for (arg, &default) in args.kwonlyargs.iter().zip(args.kw_defaults) {
            parts.push(format!("{}{}", arg.arg, self.optional("=", default)?));
        }
        parts.extend(args.kwarg.map(|arg| format!("**{}", arg.arg)));
        Ok(parts.join(", "))
    }

    /// What goes between an f-string's quotes.
    fn fstring(&self, node: &Expr) -> Result<String> {
        self.0.descend()?;
        match node.kind() {
            ExprKind::Constant { value: Constant::Str(text), .. } => {
                Ok(String::from_utf8_lossy(text).replace('{', "{{").replace('}', "}}"))
            }
            ExprKind::JoinedStr { values } => values.iter().map(|value| self.fstring(value)).collect(),
            ExprKind::FormattedValue { value, conversion, format_spec } => {
                let value = self.text(value, OR)?;
                let space = if value.starts_with('{') { " " } else { "" };
                let conversion =
                    u8::try_from(conversion).map_or(String::new(), |letter| format!("!{}", letter as char));
                let spec =
                    format_spec.map_or(Ok(String::new()), |spec| self.fstring(spec).map(|spec| format!(":{spec}")))?;
                Ok(format!("{{{space}{value}{conversion}{spec}}}"))
            }
            _ => self.text(node, OR),
        }
    }
}
