//! The syntax tree, shaped as Python's `ast` module shows it. Nodes live in the `Context`'s arena.

#[macro_use]
pub mod reflect;
pub mod unparse;
pub mod validate;

use core::cell::Cell;

use reflect::{Attributes, ClassInfo, FieldInfo, FieldType, GroupInfo, Part, Reflected};

use super::{Context, Result};
use crate::bytecode::{Constant, Position};

pub type Name<'a> = &'a str;
pub type Exprs<'a> = &'a [&'a Expr<'a>];
pub type Body<'a> = &'a [&'a Stmt<'a>];
pub type Patterns<'a> = &'a [&'a Pattern<'a>];
pub type TypeParams<'a> = &'a [&'a TypeParam<'a>];
pub type Generators<'a> = &'a [&'a Comprehension<'a>];
pub type Keywords<'a> = &'a [&'a Keyword<'a>];
pub type Handlers<'a> = &'a [&'a ExceptHandler<'a>];
pub type Args<'a> = &'a [&'a Arg<'a>];
pub type OptExpr<'a> = Option<&'a Expr<'a>>;

/// Text that is not an identifier: a type comment, or a string's `u` prefix.
#[derive(Clone, Copy)]
pub struct Remark<'a>(pub &'a str);

tree! { 'a;
    sums {
        Mod(ModKind) "mod" None, module {
            Module { body: Body<'a>, type_ignores: &'a [&'a TypeIgnore<'a>] }
            Interactive { body: Body<'a> }
            Expression { body: &'a Expr<'a> }
            FunctionType { argtypes: Exprs<'a>, returns: &'a Expr<'a> }
        }
        Stmt(StmtKind) "stmt" OptionalEnd, stmt {
            FunctionDef {
                name: Name<'a>, args: &'a Arguments<'a>, body: Body<'a>, decorator_list: Exprs<'a>,
                returns: OptExpr<'a>, type_comment: Option<Remark<'a>>, type_params: TypeParams<'a>
            }
            AsyncFunctionDef {
                name: Name<'a>, args: &'a Arguments<'a>, body: Body<'a>, decorator_list: Exprs<'a>,
                returns: OptExpr<'a>, type_comment: Option<Remark<'a>>, type_params: TypeParams<'a>
            }
            ClassDef {
                name: Name<'a>, bases: Exprs<'a>, keywords: Keywords<'a>, body: Body<'a>, decorator_list: Exprs<'a>,
                type_params: TypeParams<'a>
            }
            Return { value: OptExpr<'a> }
            Delete { targets: Exprs<'a> }
            Assign { targets: Exprs<'a>, value: &'a Expr<'a>, type_comment: Option<Remark<'a>> }
            TypeAlias { name: &'a Expr<'a>, type_params: TypeParams<'a>, value: &'a Expr<'a> }
            AugAssign { target: &'a Expr<'a>, op: Operator, value: &'a Expr<'a> }
            AnnAssign { target: &'a Expr<'a>, annotation: &'a Expr<'a>, value: OptExpr<'a>, simple: i32 }
            For {
                target: &'a Expr<'a>, iter: &'a Expr<'a>, body: Body<'a>, orelse: Body<'a>,
                type_comment: Option<Remark<'a>>
            }
            AsyncFor {
                target: &'a Expr<'a>, iter: &'a Expr<'a>, body: Body<'a>, orelse: Body<'a>,
                type_comment: Option<Remark<'a>>
            }
            While { test: &'a Expr<'a>, body: Body<'a>, orelse: Body<'a> }
            If { test: &'a Expr<'a>, body: Body<'a>, orelse: Body<'a> }
            With { items: &'a [&'a WithItem<'a>], body: Body<'a>, type_comment: Option<Remark<'a>> }
            AsyncWith { items: &'a [&'a WithItem<'a>], body: Body<'a>, type_comment: Option<Remark<'a>> }
            Match { subject: &'a Expr<'a>, cases: &'a [&'a MatchCase<'a>] }
            Raise { exc: OptExpr<'a>, cause: OptExpr<'a> }
            Try { body: Body<'a>, handlers: Handlers<'a>, orelse: Body<'a>, finalbody: Body<'a> }
            TryStar { body: Body<'a>, handlers: Handlers<'a>, orelse: Body<'a>, finalbody: Body<'a> }
            Assert { test: &'a Expr<'a>, msg: OptExpr<'a> }
            Import { names: &'a [&'a Alias<'a>] }
            ImportFrom { module: Option<Name<'a>>, names: &'a [&'a Alias<'a>], level: Option<i32> }
            Global { names: &'a [Name<'a>] }
            Nonlocal { names: &'a [Name<'a>] }
            Expr { value: &'a Expr<'a> }
            Pass {}
            Break {}
            Continue {}
        }
        Expr(ExprKind) "expr" OptionalEnd, expr {
            BoolOp { op: BoolOperator, values: Exprs<'a> }
            NamedExpr { target: &'a Expr<'a>, value: &'a Expr<'a> }
            BinOp { left: &'a Expr<'a>, op: Operator, right: &'a Expr<'a> }
            UnaryOp { op: UnaryOperator, operand: &'a Expr<'a> }
            Lambda { args: &'a Arguments<'a>, body: &'a Expr<'a> }
            IfExp { test: &'a Expr<'a>, body: &'a Expr<'a>, orelse: &'a Expr<'a> }
            Dict { keys: &'a [OptExpr<'a>], values: Exprs<'a> }
            Set { elts: Exprs<'a> }
            ListComp { elt: &'a Expr<'a>, generators: Generators<'a> }
            SetComp { elt: &'a Expr<'a>, generators: Generators<'a> }
            DictComp { key: &'a Expr<'a>, value: &'a Expr<'a>, generators: Generators<'a> }
            GeneratorExp { elt: &'a Expr<'a>, generators: Generators<'a> }
            Await { value: &'a Expr<'a> }
            Yield { value: OptExpr<'a> }
            YieldFrom { value: &'a Expr<'a> }
            Compare { left: &'a Expr<'a>, ops: &'a [Comparison], comparators: Exprs<'a> }
            Call { func: &'a Expr<'a>, args: Exprs<'a>, keywords: Keywords<'a> }
            FormattedValue { value: &'a Expr<'a>, conversion: i32, format_spec: OptExpr<'a> }
            JoinedStr { values: Exprs<'a> }
            Constant { value: &'a Constant, kind: Option<Remark<'a>> }
            Attribute { value: &'a Expr<'a>, attr: Name<'a>, ctx: Usage }
            Subscript { value: &'a Expr<'a>, slice: &'a Expr<'a>, ctx: Usage }
            Starred { value: &'a Expr<'a>, ctx: Usage }
            Name { id: Name<'a>, ctx: Usage }
            List { elts: Exprs<'a>, ctx: Usage }
            Tuple { elts: Exprs<'a>, ctx: Usage }
            Slice { lower: OptExpr<'a>, upper: OptExpr<'a>, step: OptExpr<'a> }
        }
        ExceptHandler(HandlerKind) "excepthandler" OptionalEnd, handler {
            ExceptHandler { r#type: OptExpr<'a>, name: Option<Name<'a>>, body: Body<'a> }
        }
        Pattern(PatternKind) "pattern" Required, pattern {
            MatchValue { value: &'a Expr<'a> }
            MatchSingleton { value: &'a Constant }
            MatchSequence { patterns: Patterns<'a> }
            MatchMapping { keys: Exprs<'a>, patterns: Patterns<'a>, rest: Option<Name<'a>> }
            MatchClass {
                cls: &'a Expr<'a>, patterns: Patterns<'a>, kwd_attrs: &'a [Name<'a>], kwd_patterns: Patterns<'a>
            }
            MatchStar { name: Option<Name<'a>> }
            MatchAs { pattern: Option<&'a Pattern<'a>>, name: Option<Name<'a>> }
            MatchOr { patterns: Patterns<'a> }
        }
        TypeIgnore(TypeIgnoreKind) "type_ignore" None, type_ignore {
            TypeIgnore { lineno: i32, tag: Remark<'a> }
        }
        TypeParam(TypeParamKind) "type_param" Required, type_param {
            TypeVar { name: Name<'a>, bound: OptExpr<'a> }
            ParamSpec { name: Name<'a> }
            TypeVarTuple { name: Name<'a> }
        }
    }
    products {
        Comprehension "comprehension" None, comprehension {
            target: &'a Expr<'a>, iter: &'a Expr<'a>, ifs: Exprs<'a>, is_async: i32
        }
        Arguments "arguments" None, arguments {
            posonlyargs: Args<'a>, args: Args<'a>, vararg: Option<&'a Arg<'a>>, kwonlyargs: Args<'a>,
            kw_defaults: &'a [OptExpr<'a>], kwarg: Option<&'a Arg<'a>>, defaults: Exprs<'a>
        }
        Arg "arg" OptionalEnd, arg { arg: Name<'a>, annotation: OptExpr<'a>, type_comment: Option<Remark<'a>> }
        Keyword "keyword" OptionalEnd, keyword { arg: Option<Name<'a>>, value: &'a Expr<'a> }
        Alias "alias" OptionalEnd, alias { name: Name<'a>, asname: Option<Name<'a>> }
        WithItem "withitem" None, with_item { context_expr: &'a Expr<'a>, optional_vars: OptExpr<'a> }
        MatchCase "match_case" None, case { pattern: &'a Pattern<'a>, guard: OptExpr<'a>, body: Body<'a> }
    }
    choices {
        Usage "expr_context" { Load Store Del }
        BoolOperator "boolop" { And Or }
        Operator "operator" { Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv }
        UnaryOperator "unaryop" { Invert Not UAdd USub }
        Comparison "cmpop" { Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn }
    }
}

impl Operator {
    pub fn binary_op(self) -> crate::bytecode::BinaryOp {
        use crate::bytecode::BinaryOp::*;
        [
            Add,
            Subtract,
            Multiply,
            MatrixMultiply,
            TrueDivide,
            Remainder,
            Power,
            LShift,
            RShift,
            Or,
            Xor,
            And,
            FloorDivide,
        ][self as usize]
    }
}

impl<'a> Expr<'a> {
    pub fn constant(&self) -> Option<&'a Constant> {
        if let ExprKind::Constant { value, .. } = self.kind() { Some(value) } else { None }
    }

    pub fn name(&self) -> Option<Name<'a>> {
        if let ExprKind::Name { id, .. } = self.kind() { Some(id) } else { None }
    }

    pub fn is_starred(&self) -> bool {
        matches!(self.kind(), ExprKind::Starred { .. })
    }

    /// What error messages call this kind of expression.
    pub fn description(&self) -> &'static str {
        match self.kind() {
            ExprKind::Attribute { .. } => "attribute",
            ExprKind::Subscript { .. } => "subscript",
            ExprKind::Starred { .. } => "starred",
            ExprKind::Name { .. } => "name",
            ExprKind::List { .. } => "list",
            ExprKind::Tuple { .. } => "tuple",
            ExprKind::Lambda { .. } => "lambda",
            ExprKind::Call { .. } => "function call",
            ExprKind::BoolOp { .. } | ExprKind::BinOp { .. } | ExprKind::UnaryOp { .. } => "expression",
            ExprKind::GeneratorExp { .. } => "generator expression",
            ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } => "yield expression",
            ExprKind::Await { .. } => "await expression",
            ExprKind::ListComp { .. } => "list comprehension",
            ExprKind::SetComp { .. } => "set comprehension",
            ExprKind::DictComp { .. } => "dict comprehension",
            ExprKind::Dict { .. } => "dict literal",
            ExprKind::Set { .. } => "set display",
            ExprKind::JoinedStr { .. } | ExprKind::FormattedValue { .. } => "f-string expression",
            ExprKind::Constant { value: Constant::None, .. } => "None",
            ExprKind::Constant { value: Constant::Bool(false), .. } => "False",
            ExprKind::Constant { value: Constant::Bool(true), .. } => "True",
            ExprKind::Constant { value: Constant::Ellipsis, .. } => "ellipsis",
            ExprKind::Constant { .. } => "literal",
            ExprKind::Compare { .. } => "comparison",
            ExprKind::IfExp { .. } => "conditional expression",
            ExprKind::NamedExpr { .. } => "named expression",
            ExprKind::Slice { .. } => "slice",
        }
    }
}

impl<'a> Arguments<'a> {
    /// Every parameter, in the order of a frame's locals.
    pub fn all(&self) -> impl Iterator<Item = &'a Arg<'a>> + use<'a> {
        let named = self.posonlyargs.iter().chain(self.args).chain(self.kwonlyargs);
        named.copied().chain(self.vararg).chain(self.kwarg)
    }
}

/// The string that opens a body, if one does.
pub fn docstring<'a>(body: Body<'a>) -> Option<&'a Expr<'a>> {
    let StmtKind::Expr { value } = body.first()?.kind() else { return None };
    matches!(value.constant(), Some(Constant::Str(_))).then_some(value)
}

impl<'a> ExceptHandler<'a> {
    /// The class, the name and the body.
    pub fn parts(&self) -> (OptExpr<'a>, Option<Name<'a>>, Body<'a>) {
        let HandlerKind::ExceptHandler { r#type, name, body } = self.kind();
        (r#type, name, body)
    }
}

impl<'a> TypeParam<'a> {
    pub fn name(&self) -> Name<'a> {
        let (TypeParamKind::TypeVar { name, .. }
        | TypeParamKind::ParamSpec { name }
        | TypeParamKind::TypeVarTuple { name }) = self.kind();
        name
    }
}
