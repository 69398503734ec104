//! Functions, lambdas, classes, type aliases and their type parameters.

use alloc::format;
use alloc::vec::Vec;

use super::names::check_target;
use super::{Generator, NOWHERE, UnitKind, text_tuple};
use crate::bytecode::Opcode::*;
use crate::bytecode::{CodeFlags, Constant, FunctionParts, Intrinsic1, Intrinsic2, Position};
use crate::compiler::Result;
use crate::compiler::ast::*;
use crate::compiler::flow::Op;
use crate::compiler::symbols::{Home, Key};

fn first_line(node: &Stmt, decorators: Exprs) -> i32 {
    decorators.first().map_or(node.at, |first| first.at).line
}

impl<'a> Generator<'a, '_> {
    fn defaults(&mut self, at: Position, args: &Arguments<'a>) -> Result<FunctionParts> {
        args.all().try_for_each(|arg| check_target(arg.at, arg.arg, Usage::Store))?;
        let mut parts = FunctionParts::empty();
        if !args.defaults.is_empty() {
            self.expressions(args.defaults)?;
            self.emit(at, BuildTuple, args.defaults.len() as u32);
            parts |= FunctionParts::DEFAULTS;
        }
        let mut names = Vec::new();
        for (arg, default) in args.kwonlyargs.iter().zip(args.kw_defaults) {
            if let Some(default) = default {
                names.push(self.mangle(arg.arg));
                self.expression(default)?;
            }
        }
        if !names.is_empty() {
            let count = names.len() as u32;
            self.load(at, text_tuple(names));
            self.emit(at, BuildConstKeyMap, count);
            parts |= FunctionParts::KEYWORD_DEFAULTS;
        }
        Ok(parts)
    }

    pub(super) fn annotation(&mut self, at: Position, annotation: &'a Expr<'a>) -> Result {
        match annotation.kind() {
            _ if self.annotations_are_text() => {
                self.load(annotation.at, Constant::text(&unparse::unparse(self.context, annotation)?));
                Ok(())
            }
            ExprKind::Starred { value, .. } => self.expression(value).map(|()| self.emit(at, UnpackSequence, 1)),
            _ => self.expression(annotation),
        }
    }

    fn annotations(&mut self, at: Position, args: &Arguments<'a>, returns: OptExpr<'a>) -> Result<FunctionParts> {
        let parameters =
            args.args.iter().chain(args.posonlyargs).chain(&args.vararg).chain(args.kwonlyargs).chain(&args.kwarg);
        let mut count = 0;
        for (name, annotation) in parameters.map(|arg| (arg.arg, arg.annotation)).chain([("return", returns)]) {
            if let Some(annotation) = annotation {
                self.load(at, Constant::text(self.mangle(name)));
                self.annotation(at, annotation)?;
                count += 2;
            }
        }
        if count == 0 {
            return Ok(FunctionParts::empty());
        }
        self.emit(at, BuildTuple, count);
        Ok(FunctionParts::ANNOTATIONS)
    }

    fn count_parameters(&mut self, args: &Arguments) {
        let header = &mut self.unit.header;
        header.positional_only_count = args.posonlyargs.len() as u32;
        header.arg_count = header.positional_only_count + args.args.len() as u32;
        header.keyword_only_count = args.kwonlyargs.len() as u32;
    }

    /// Makes a `StopIteration` that escapes from a generator's body a `RuntimeError`.
    pub(super) fn guard_generator(&mut self) {
        let [handler] = self.labels();
        self.unit.code.prepend(NOWHERE, Op::SetupCleanup, handler.0);
        self.load(NOWHERE, Constant::None);
        self.op(NOWHERE, ReturnValue);
        self.place(handler);
        self.intrinsic(NOWHERE, Intrinsic1::StopIterationError);
        self.emit(NOWHERE, Reraise, 1);
    }

    fn decorate_and_store(&mut self, at: Position, name: Name<'a>, decorators: Exprs<'a>) -> Result {
        decorators.iter().rev().for_each(|decorator| self.emit(decorator.at, Call, 0));
        self.store(at, name)
    }

    fn enter_generic(&mut self, node: &'a Stmt<'a>, name: Name<'a>, line: i32) {
        let name = self.context.text(&format!("<generic parameters of {name}>"));
        self.enter(UnitKind::TypeParameters, Key::of(node).parameters(), name, line);
    }

    /// Ends a unit that returns the value on its stack, and makes a function of it.
    fn leave_with_value(&mut self, at: Position) -> Result {
        let code = self.leave(false)?;
        self.make_function(at, code, FunctionParts::empty())
    }

    fn type_parameters(&mut self, parameters: TypeParams<'a>) -> Result {
        for &parameter in parameters {
            let (at, name) = (parameter.at, parameter.name());
            self.load(at, Constant::text(name));
            match parameter.kind() {
                TypeParamKind::TypeVar { bound: Some(bound), .. } => {
                    self.enter(UnitKind::TypeParameters, Key::of(parameter), name, bound.at.line);
                    self.expression(bound)?;
                    self.op(at, ReturnValue);
                    let code = self.leave(true)?;
                    self.make_function(at, code, FunctionParts::empty())?;
                    let is_tuple = matches!(
                        bound.kind(),
                        ExprKind::Tuple { .. } | ExprKind::Constant { value: Constant::Tuple(_), .. }
                    );
                    let function =
                        if is_tuple { Intrinsic2::TypeVarWithConstraints } else { Intrinsic2::TypeVarWithBound };
                    self.emit(at, CallIntrinsic2, function.number());
                }
                TypeParamKind::TypeVar { .. } => self.intrinsic(at, Intrinsic1::TypeVar),
                TypeParamKind::ParamSpec { .. } => self.intrinsic(at, Intrinsic1::ParamSpec),
                TypeParamKind::TypeVarTuple { .. } => self.intrinsic(at, Intrinsic1::TypeVarTuple),
            }
            self.emit(at, Copy, 1);
            self.store(at, name)?;
        }
        self.emit(parameters[0].at, BuildTuple, parameters.len() as u32);
        Ok(())
    }

    pub(super) fn function(&mut self, node: &'a Stmt<'a>) -> Result {
        let (StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
        | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. }) = node.kind()
        else {
            return Ok(());
        };
        let (at, line, is_generic) = (node.at, first_line(node, decorator_list), !type_params.is_empty());
        self.expressions(decorator_list)?;
        if is_generic {
            self.op(at, PushNull);
        }
        let mut parts = self.defaults(at, args)?;
        let passed = parts.bits().count_ones();
        if is_generic {
            if passed == 2 {
                self.emit(at, Swap, 2);
            }
            self.enter_generic(node, name, line);
            self.unit.header.arg_count = passed;
            self.type_parameters(type_params)?;
            (0..passed).for_each(|index| self.emit(at, LoadFast, index));
        }
        parts |= self.annotations(at, args, returns)?;

        let is_async = matches!(node.kind(), StmtKind::AsyncFunctionDef { .. });
        self.enter(if is_async { UnitKind::AsyncFunction } else { UnitKind::Function }, Key::of(node), name, line);
        self.count_parameters(args);
        let text = docstring(body).and_then(Expr::constant).filter(|_| self.optimize < 2);
        self.unit.constants.add(text.cloned().unwrap_or(Constant::None));
        let body = &body[usize::from(text.is_some())..];
        let [start] = self.labels();
        self.place(start);
        if self.unit.scope.flags.intersects(CodeFlags::SUSPENDS) {
            self.inside(NOWHERE, super::Block::Plain, |this| this.statements(body))?;
            self.guard_generator();
        } else {
            self.statements(body)?;
        }
        let code = self.leave(true)?;
        self.make_function(at, code, parts)?;

        if is_generic {
            self.ops(at, &[(Swap, 2), (CallIntrinsic2, Intrinsic2::SetFunctionTypeParams.number())]);
            self.leave_with_value(at)?;
            if passed > 0 {
                self.emit(at, Swap, passed + 1);
            }
            self.emit(at, Call, passed);
        }
        self.decorate_and_store(at, name, decorator_list)
    }

    pub(super) fn lambda(&mut self, node: &'a Expr<'a>, args: &Arguments<'a>, body: &'a Expr<'a>) -> Result {
        let parts = self.defaults(node.at, args)?;
        self.enter(UnitKind::Lambda, Key::of(node), "<lambda>", node.at.line);
        self.count_parameters(args);
        self.unit.constants.add(Constant::None);
        self.expression(body)?;
        if !self.unit.scope.flags.contains(CodeFlags::GENERATOR) {
            self.op(body.at, ReturnValue);
        }
        let code = self.leave(false)?;
        self.make_function(node.at, code, parts)
    }

    pub(super) fn class(&mut self, node: &'a Stmt<'a>) -> Result {
        let StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } = node.kind() else {
            return Ok(());
        };
        let (at, line, is_generic) = (node.at, first_line(node, decorator_list), !type_params.is_empty());
        self.expressions(decorator_list)?;
        if is_generic {
            self.op(at, PushNull);
            self.enter_generic(node, name, line);
            self.unit.class = Some(name);
            self.type_parameters(type_params)?;
            self.store(at, ".type_params")?;
        }
        self.enter(UnitKind::Class, Key::of(node), name, line);
        self.unit.class = Some(name);
        self.class_body(line, body, is_generic)?;
        let code = self.leave(true)?;
        self.ops(at, &[(PushNull, 0), (LoadBuildClass, 0)]);
        self.make_function(at, code, FunctionParts::empty())?;
        self.load(at, Constant::text(name));
        if is_generic {
            self.variable(at, ".type_params", Usage::Load)?;
            self.intrinsic(at, Intrinsic1::SubscriptGeneric);
            self.store(at, ".generic_base")?;
            let generic = Expr::new(self.context, at, ExprKind::Name { id: ".generic_base", ctx: Usage::Load });
            self.arguments(at, 2, &[bases, &[generic]].concat(), keywords)?;
            self.leave_with_value(at)?;
            self.emit(at, Call, 0);
        } else {
            self.arguments(at, 2, bases, keywords)?;
        }
        self.decorate_and_store(at, name, decorator_list)
    }

    fn class_body(&mut self, line: i32, body: Body<'a>, is_generic: bool) -> Result {
        let (at, scope) = (Position { line, end_line: line, column: 0, end_column: 0 }, self.unit.scope);
        self.variable(at, "__name__", Usage::Load)?;
        self.store(at, "__module__")?;
        self.load(at, Constant::text(&self.unit.qualname));
        self.store(at, "__qualname__")?;
        if is_generic {
            self.variable(at, ".type_params", Usage::Load)?;
            self.store(at, "__type_params__")?;
        }
        if scope.needs_class_dict {
            self.op(at, LoadLocals);
            self.cell(at, StoreDeref, "__classdict__", Home::Cell)?;
        }
        self.body(at, body)?;
        if scope.needs_class_dict {
            self.cell(NOWHERE, LoadClosure, "__classdict__", Home::Cell)?;
            self.store(NOWHERE, "__classdictcell__")?;
        }
        if scope.needs_class_cell {
            self.cell(NOWHERE, LoadClosure, "__class__", Home::Cell)?;
            self.emit(NOWHERE, Copy, 1);
            self.store(NOWHERE, "__classcell__")?;
        } else {
            self.load(NOWHERE, Constant::None);
        }
        self.op(NOWHERE, ReturnValue);
        Ok(())
    }

    pub(super) fn type_alias(
        &mut self,
        node: &'a Stmt<'a>,
        name: Name<'a>,
        parameters: TypeParams<'a>,
        value: &'a Expr<'a>,
    ) -> Result {
        let at = node.at;
        if parameters.is_empty() {
            self.load(at, Constant::text(name));
            self.load(at, Constant::None);
        } else {
            self.op(at, PushNull);
            self.enter_generic(node, name, at.line);
            self.load(at, Constant::text(name));
            self.type_parameters(parameters)?;
        }
        self.enter(UnitKind::Function, Key::of(node), name, at.line);
        self.unit.constants.add(Constant::None);
        self.expression(value)?;
        self.op(at, ReturnValue);
        self.leave_with_value(at)?;
        self.emit(at, BuildTuple, 3);
        self.intrinsic(at, Intrinsic1::TypeAlias);
        if !parameters.is_empty() {
            self.leave_with_value(at)?;
            self.emit(at, Call, 0);
        }
        self.store(at, name)
    }
}
