//! Checks a tree that a program built for what the parser would never produce, and the compiler takes on trust.

use alloc::format;
use alloc::string::String;

use super::*;
use crate::compiler::{Error, ErrorKind};

struct Validator<'a> {
    context: &'a Context,
    /// What the next expression must be used for.
    usage: Usage,
    star_allowed: bool,
}

pub fn validate<'a>(context: &'a Context, tree: &'a Mod<'a>) -> Result {
    tree.walk(&mut Validator { context, usage: Usage::Load, star_allowed: false })
}

fn require(holds: bool, complaint: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(Error::new(ErrorKind::Value, complaint)) }
}

fn require_name(node: &Expr, complaint: &str) -> Result {
    node.name().map(drop).ok_or_else(|| Error::new(ErrorKind::Type, complaint))
}

fn filled<T>(items: &[T], field: &str, owner: &str) -> Result {
    if items.is_empty() { require(false, format!("empty {field} on {owner}")) } else { Ok(()) }
}

fn identifier(name: Name) -> Result {
    if matches!(name, "None" | "True" | "False") {
        require(false, format!("identifier field can't represent '{name}' constant"))
    } else {
        Ok(())
    }
}

fn capture(name: Option<Name>) -> Result {
    require(name != Some("_"), "can't capture name '_' in patterns")?;
    name.map_or(Ok(()), identifier)
}

fn position(Position { line, end_line, column, end_column }: Position) -> Result {
    let complaint = if line > end_line || line < 0 && end_line != line {
        format!("AST node line range ({line}, {end_line}) is not valid")
    } else if column < 0 && column != end_column {
        format!("AST node column range ({column}, {end_column}) for line range ({line}, {end_line}) is not valid")
    } else if line == end_line && column > end_column {
        format!("line {line}, column {column}-{end_column} is not a valid range")
    } else {
        return Ok(());
    };
    require(false, complaint)
}

fn pattern_value(value: &Expr) -> Result {
    let negated = |node: &Expr| {
        if let ExprKind::UnaryOp { op: UnaryOperator::USub, operand } = node.kind() {
            operand.constant().cloned()
        } else {
            None
        }
    };
    let is_real =
        |value: Option<Constant>| matches!(value, Some(Constant::Int(_) | Constant::BigInt(_) | Constant::Float(_)));
    let is_imaginary = |value: Option<Constant>| matches!(value, Some(Constant::Complex(..)));
    let allowed = match value.kind() {
        ExprKind::Constant { value, .. } => {
            let is_literal = !matches!(
                value,
                Constant::None | Constant::Ellipsis | Constant::Bool(_) | Constant::Tuple(_) | Constant::FrozenSet(_)
            );
            return require(is_literal, "unexpected constant inside of a literal pattern");
        }
        ExprKind::Attribute { .. } | ExprKind::JoinedStr { .. } => true,
        ExprKind::BinOp { left, op: Operator::Add | Operator::Sub, right } => {
            is_real(negated(left).or(left.constant().cloned())) && is_imaginary(right.constant().cloned())
        }
        _ => is_real(negated(value)) || is_imaginary(negated(value)),
    };
    require(allowed, "patterns may only match literals and attribute lookups")
}

impl<'a> Validator<'a> {
    fn used(&mut self, nodes: &[&'a Expr<'a>], usage: Usage) -> Result {
        nodes.iter().try_for_each(|node| {
            self.usage = usage;
            self.expr(node)
        })
    }

    fn block(&mut self, body: Body<'a>, orelse: Body<'a>, owner: &str) -> Result {
        filled(body, "body", owner)?;
        body.accept(self)?;
        orelse.accept(self)
    }
}

impl<'a> Visitor<'a> for Validator<'a> {
    fn as_dyn(&mut self) -> &mut dyn Visitor<'a> {
        self
    }

    fn stmt(&mut self, node: &'a Stmt<'a>) -> Result {
        self.context.descend()?;
        position(node.at)?;
        let owner = Group::Stmt.info().classes[node.class()].name;
        match node.kind() {
            StmtKind::FunctionDef { body, .. }
            | StmtKind::AsyncFunctionDef { body, .. }
            | StmtKind::ClassDef { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::If { body, .. } => filled(body, "body", owner)?,
            StmtKind::Delete { targets } => {
                return filled(targets, "targets", owner).and_then(|()| self.used(targets, Usage::Del));
            }
            StmtKind::Assign { targets, value, .. } => {
                filled(targets, "targets", owner)?;
                return self.used(targets, Usage::Store).and_then(|()| self.expr(value));
            }
            StmtKind::AnnAssign { target, simple, .. } if simple != 0 => {
                require_name(target, "AnnAssign with simple non-Name target")?;
                self.usage = Usage::Store;
            }
            StmtKind::TypeAlias { name, .. } => {
                require_name(name, "TypeAlias with non-Name name")?;
                self.usage = Usage::Store;
            }
            // The target is the first field, so the walk takes it first.
            StmtKind::AugAssign { .. } | StmtKind::AnnAssign { .. } => self.usage = Usage::Store,
            StmtKind::For { target, iter, body, orelse, .. }
            | StmtKind::AsyncFor { target, iter, body, orelse, .. } => {
                self.used(&[target], Usage::Store)?;
                return self.expr(iter).and_then(|()| self.block(body, orelse, owner));
            }
            StmtKind::With { items, body, .. } | StmtKind::AsyncWith { items, body, .. } => {
                filled(items, "items", owner)?;
                return items.accept(self).and_then(|()| self.block(body, &[], owner));
            }
            StmtKind::Match { cases, .. } => filled(cases, "cases", owner)?,
            StmtKind::Raise { exc: None, cause } => require(cause.is_none(), "Raise with cause but no exception")?,
            StmtKind::Try { body, handlers, orelse, finalbody }
            | StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                self.block(body, &[], owner)?;
                require(
                    !handlers.is_empty() || !finalbody.is_empty(),
                    format!("{owner} has neither except handlers nor finalbody"),
                )?;
                require(
                    !handlers.is_empty() || orelse.is_empty(),
                    format!("{owner} has orelse but no except handlers"),
                )?;
                handlers.accept(self)?;
                return finalbody.accept(self).and_then(|()| orelse.accept(self));
            }
            StmtKind::ImportFrom { level: Some(..0), .. } => require(false, "Negative ImportFrom level")?,
            StmtKind::Import { names } | StmtKind::ImportFrom { names, .. } => filled(names, "names", owner)?,
            StmtKind::Global { names } | StmtKind::Nonlocal { names } => filled(names, "names", owner)?,
            _ => {}
        }
        node.walk(self)
    }

    fn expr(&mut self, node: &'a Expr<'a>) -> Result {
        self.context.descend()?;
        position(node.at)?;
        let wanted = core::mem::replace(&mut self.usage, Usage::Load);
        match node.kind() {
            ExprKind::Attribute { ctx, .. }
            | ExprKind::Subscript { ctx, .. }
            | ExprKind::Starred { ctx, .. }
            | ExprKind::Name { ctx, .. }
            | ExprKind::List { ctx, .. }
            | ExprKind::Tuple { ctx, .. } => {
                node.name().map_or(Ok(()), identifier)?;
                if ctx != wanted {
                    return require(false, format!("expression must have {wanted:?} context but has {ctx:?} instead"));
                }
            }
            _ if wanted != Usage::Load => {
                return require(false, format!("expression which can't be assigned to in {wanted:?} context"));
            }
            _ => {}
        }
        match node.kind() {
            ExprKind::Starred { .. } => self.usage = wanted,
            ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => return self.used(elts, wanted),
            ExprKind::BoolOp { values, .. } => require(values.len() >= 2, "BoolOp with less than 2 values")?,
            ExprKind::Dict { keys, values } => {
                require(keys.len() == values.len(), "Dict doesn't have the same number of keys as values")?
            }
            ExprKind::ListComp { generators, .. }
            | ExprKind::SetComp { generators, .. }
            | ExprKind::DictComp { generators, .. }
            | ExprKind::GeneratorExp { generators, .. } => {
                require(!generators.is_empty(), "comprehension with no generators")?;
                generators.accept(self)?;
                return match node.kind() {
                    ExprKind::DictComp { key, value, .. } => self.used(&[key, value], Usage::Load),
                    ExprKind::ListComp { elt, .. }
                    | ExprKind::SetComp { elt, .. }
                    | ExprKind::GeneratorExp { elt, .. } => self.expr(elt),
                    _ => Ok(()),
                };
            }
            ExprKind::Compare { ops, comparators, .. } => {
                require(!comparators.is_empty(), "Compare with no comparators")?;
                require(comparators.len() == ops.len(), "Compare has a different number of comparators and operands")?;
            }
            ExprKind::NamedExpr { target, .. } => {
                require_name(target, "NamedExpr target must be a Name")?;
                self.usage = Usage::Store;
            }
            _ => {}
        }
        node.walk(self)
    }

    fn pattern(&mut self, node: &'a Pattern<'a>) -> Result {
        self.context.descend()?;
        position(node.at)?;
        let star_allowed = core::mem::take(&mut self.star_allowed);
        match node.kind() {
            PatternKind::MatchValue { value } => pattern_value(value)?,
            PatternKind::MatchSingleton { value } => require(
                matches!(value, Constant::None | Constant::Bool(_)),
                "MatchSingleton can only contain None, True and False",
            )?,
            PatternKind::MatchSequence { patterns } => {
                return patterns.iter().try_for_each(|pattern| {
                    self.star_allowed = true;
                    self.pattern(pattern)
                });
            }
            PatternKind::MatchMapping { keys, patterns, rest } => {
                require(keys.len() == patterns.len(), "MatchMapping doesn't have the same number of keys as patterns")?;
                capture(rest)?;
                keys.iter()
                    .filter(|key| !matches!(key.constant(), Some(Constant::None | Constant::Bool(_))))
                    .try_for_each(|key| pattern_value(key))?;
            }
            PatternKind::MatchClass { mut cls, kwd_attrs, kwd_patterns, .. } => {
                require(
                    kwd_attrs.len() == kwd_patterns.len(),
                    "MatchClass doesn't have the same number of keyword attributes as patterns",
                )?;
                while let ExprKind::Attribute { value, .. } = cls.kind() {
                    cls = value;
                }
                require(cls.name().is_some(), "MatchClass cls field can only contain Name or Attribute nodes.")?;
                kwd_attrs.iter().try_for_each(|name| identifier(name))?;
            }
            PatternKind::MatchStar { name } => {
                require(star_allowed, "can't use MatchStar here").and_then(|()| capture(name))?
            }
            PatternKind::MatchAs { pattern, name } => {
                capture(name)?;
                require(
                    pattern.is_none() || name.is_some(),
                    "MatchAs must specify a target name if a pattern is given",
                )?;
            }
            PatternKind::MatchOr { patterns } => require(patterns.len() >= 2, "MatchOr requires at least 2 patterns")?,
        }
        node.walk(self)
    }

    fn handler(&mut self, node: &'a ExceptHandler<'a>) -> Result {
        position(node.at)?;
        filled(node.parts().2, "body", "ExceptHandler").and_then(|()| node.walk(self))
    }

    fn type_param(&mut self, node: &'a TypeParam<'a>) -> Result {
        position(node.at)?;
        identifier(node.name()).and_then(|()| node.walk(self))
    }

    fn comprehension(&mut self, node: &'a Comprehension<'a>) -> Result {
        self.usage = Usage::Store;
        node.walk(self)
    }

    fn arguments(&mut self, node: &'a Arguments<'a>) -> Result {
        node.all().try_for_each(|arg| position(arg.at))?;
        node.walk(self)?;
        require(
            node.defaults.len() <= node.posonlyargs.len() + node.args.len(),
            "more positional defaults than args on arguments",
        )?;
        require(
            node.kw_defaults.len() == node.kwonlyargs.len(),
            "length of kwonlyargs is not the same as kw_defaults on arguments",
        )
    }

    fn with_item(&mut self, node: &'a WithItem<'a>) -> Result {
        self.expr(node.context_expr)?;
        self.used(node.optional_vars.as_slice(), Usage::Store)
    }

    fn case(&mut self, node: &'a MatchCase<'a>) -> Result {
        node.walk(self).and_then(|()| filled(node.body, "body", "match_case"))
    }
}
