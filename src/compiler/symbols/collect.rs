//! The first pass: walks the tree and notes what each scope does with each name.

use alloc::format;
use alloc::vec::Vec;

use super::{Key, Scope, ScopeKind, Table, Uses};
use crate::bytecode::{CodeFlags, Position};
use crate::compiler::ast::reflect::Part;
use crate::compiler::ast::*;
use crate::compiler::{Context, Error, ErrorKind, Result};

struct Collector<'a> {
    context: &'a Context,
    table: Table<'a>,
    /// The open scopes, outermost first.
    open: Vec<usize>,
    class: Option<Name<'a>>,
    annotations_are_text: bool,
}

pub fn collect<'a>(context: &'a Context, tree: &'a Mod<'a>, futures: CodeFlags) -> Result<Table<'a>> {
    let annotations_are_text = futures.contains(CodeFlags::FUTURE_ANNOTATIONS);
    let mut collector =
        Collector { context, table: Table::default(), open: Vec::new(), class: None, annotations_are_text };
    collector.table.scopes.push(Scope { name: "top", kind: ScopeKind::Module, ..Scope::default() });
    collector.table.by_node.insert(Key::of(tree), 0);
    collector.open.push(0);
    if matches!(tree.kind(), ModKind::FunctionType { .. }) {
        return Err(Error::new(ErrorKind::Value, "this compiler does not handle FunctionTypes"));
    }
    tree.walk(&mut collector)?;
    Ok(collector.table)
}

impl<'a> Collector<'a> {
    fn index(&self) -> usize {
        self.open[self.open.len() - 1]
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        let index = self.index();
        &mut self.table.scopes[index]
    }

    fn enter(&mut self, name: Name<'a>, kind: ScopeKind, key: Key, at: Position) {
        let (index, parent) = (self.table.scopes.len(), self.scope());
        let nested = parent.is_function() || parent.flags.contains(CodeFlags::NESTED);
        let flags = if nested { CodeFlags::NESTED } else { CodeFlags::empty() };
        let private_names = parent.private_names.clone().filter(|_| kind != ScopeKind::Class);
        let scope =
            Scope { name, kind, at, flags, private_names, iterable_depth: parent.iterable_depth, ..Scope::default() };
        if kind != ScopeKind::Annotation {
            parent.children.push(index);
        }
        self.table.scopes.push(scope);
        self.table.by_node.insert(key, index);
        self.open.push(index);
    }

    /// Enters a scope that can read the names of the class that it is in.
    fn enter_lazy(&mut self, name: Name<'a>, kind: ScopeKind, key: Key, at: Position, sees_class: bool) -> Result {
        self.enter(name, kind, key, at);
        self.scope().sees_class = sees_class;
        if sees_class { self.define("__classdict__", Uses::READ, at) } else { Ok(()) }
    }

    fn leave(&mut self) {
        self.open.pop();
    }

    fn mangle(&self, name: Name<'a>) -> Name<'a> {
        self.table.scopes[self.index()].mangle(self.context, self.class, name)
    }

    fn uses_in(&self, scope: usize, name: Name<'a>) -> Uses {
        self.table.scopes[scope].symbols.get(self.mangle(name)).uses
    }

    fn define(&mut self, name: Name<'a>, uses: Uses, at: Position) -> Result {
        self.define_in(self.index(), name, uses, at)
    }

    fn define_in(&mut self, scope: usize, name: Name<'a>, uses: Uses, at: Position) -> Result {
        if let Some(names) = self.scope().private_names.as_mut().filter(|_| uses.contains(Uses::TYPE_PARAMETER)) {
            names.insert(name);
        }
        let mangled = self.mangle(name);
        let scope = &mut self.table.scopes[scope];
        let symbol = scope.symbols.entry(mangled);
        if (symbol.uses & uses).contains(Uses::PARAMETER) {
            return Err(Error::syntax(at, format!("duplicate argument '{name}' in function definition")));
        } else if (symbol.uses & uses).contains(Uses::TYPE_PARAMETER) {
            return Err(Error::syntax(at, format!("duplicate type parameter '{name}'")));
        }
        symbol.uses |= uses;
        if scope.in_loop_target {
            if symbol.uses.intersects(Uses::GLOBAL | Uses::NONLOCAL) {
                let message = format!("comprehension inner loop cannot rebind assignment expression target '{name}'");
                return Err(Error::syntax(at, message));
            }
            symbol.uses |= Uses::ITERATION_VARIABLE;
        }
        if uses.contains(Uses::PARAMETER) {
            scope.parameters.push(mangled);
        } else if uses.contains(Uses::GLOBAL) {
            self.table.scopes[0].symbols.entry(mangled).uses |= uses;
        }
        Ok(())
    }

    fn bind(&mut self, name: Option<Name<'a>>, at: Position) -> Result {
        name.map_or(Ok(()), |name| self.define(name, Uses::ASSIGNED, at))
    }

    fn declare(&mut self, name: Name<'a>, uses: Uses, at: Position) -> Result {
        let mangled = self.mangle(name);
        self.scope().declarations.push((mangled, at));
        self.define(name, uses, at)
    }

    fn declaration(&mut self, names: &[Name<'a>], uses: Uses, keyword: &str, at: Position) -> Result {
        for name in names {
            let message = match self.uses_in(self.index(), name) {
                before if before.contains(Uses::PARAMETER) => format!("name '{name}' is parameter and {keyword}"),
                before if before.contains(Uses::READ) => {
                    format!("name '{name}' is used prior to {keyword} declaration")
                }
                before if before.contains(Uses::ANNOTATED) => format!("annotated name '{name}' can't be {keyword}"),
                before if before.contains(Uses::ASSIGNED) => {
                    format!("name '{name}' is assigned to before {keyword} declaration")
                }
                _ => {
                    self.declare(name, uses, at)?;
                    continue;
                }
            };
            return Err(Error::syntax(at, message));
        }
        Ok(())
    }

    fn annotation(&mut self, annotation: OptExpr<'a>) -> Result {
        let Some(annotation) = annotation else { return Ok(()) };
        if !self.annotations_are_text {
            return self.expr(annotation);
        }
        self.enter("_annotation", ScopeKind::Annotation, Key::of(annotation).parameters(), annotation.at);
        self.expr(annotation).map(|()| self.leave())
    }

    fn parameters(&mut self, args: &Arguments<'a>) -> Result {
        self.scope().flags.set(CodeFlags::VARARGS, args.vararg.is_some());
        self.scope().flags.set(CodeFlags::VARKEYWORDS, args.kwarg.is_some());
        args.all().try_for_each(|arg| self.define(arg.arg, Uses::PARAMETER, arg.at))
    }

    fn defaults(&mut self, args: &Arguments<'a>) -> Result {
        args.defaults.accept(self)?;
        args.kw_defaults.accept(self)
    }

    /// Enters the scope of a definition's type parameters, if it has any.
    fn enter_generic(&mut self, node: &'a Stmt<'a>, name: Name<'a>, parameters: TypeParams<'a>) -> Result {
        if parameters.is_empty() {
            return Ok(());
        }
        let in_class = self.scope().kind == ScopeKind::Class;
        self.enter_lazy(name, ScopeKind::TypeParameters, Key::of(node).parameters(), node.at, in_class)?;
        match node.kind() {
            StmtKind::ClassDef { .. } => {
                self.define(".type_params", Uses::ASSIGNED | Uses::READ, node.at)?;
                self.define(".generic_base", Uses::ASSIGNED | Uses::READ, node.at)?;
                self.class = Some(name);
                self.scope().private_names = Some(Default::default());
            }
            StmtKind::FunctionDef { args, .. } | StmtKind::AsyncFunctionDef { args, .. } => {
                self.define(".defaults", Uses::PARAMETER, node.at)?;
                if args.kw_defaults.iter().any(Option::is_some) {
                    self.define(".kwdefaults", Uses::PARAMETER, node.at)?;
                }
            }
            _ => {}
        }
        parameters.accept(self)
    }

    fn forbid_in_annotation(&mut self, what: &str, at: Position) -> Result {
        let place = match self.scope().kind {
            ScopeKind::Annotation => "an annotation",
            ScopeKind::TypeVarBound => "a TypeVar bound",
            ScopeKind::TypeAlias => "a type alias",
            ScopeKind::TypeParameters => "the definition of a generic",
            _ => return Ok(()),
        };
        Err(Error::syntax(at, format!("{what} cannot be used within {place}")))
    }

    fn forbid_beside_class(&mut self, what: &str, at: Position) -> Result {
        if !self.scope().sees_class {
            return Ok(());
        }
        Err(Error::syntax(at, format!("Cannot use {what} in annotation scope within class scope")))
    }

    /// Binds the target of `:=` in the scope that holds the comprehension.
    fn bind_outside(&mut self, name: Name<'a>, at: Position) -> Result {
        for index in self.open.clone().into_iter().rev() {
            let (scope, uses) = (&self.table.scopes[index], self.uses_in(index, name));
            let place = match scope.kind {
                _ if scope.comprehension.is_some() && uses.contains(Uses::ITERATION_VARIABLE | Uses::ASSIGNED) => {
                    let message =
                        format!("assignment expression cannot rebind comprehension iteration variable '{name}'");
                    return Err(Error::syntax(at, message));
                }
                _ if scope.comprehension.is_some() => continue,
                ScopeKind::Annotation => continue,
                ScopeKind::Function => {
                    self.declare(name, if uses.contains(Uses::GLOBAL) { Uses::GLOBAL } else { Uses::NONLOCAL }, at)?;
                    return self.define_in(index, name, Uses::ASSIGNED, at);
                }
                ScopeKind::Module => return self.declare(name, Uses::GLOBAL, at),
                ScopeKind::Class => "in a class body",
                ScopeKind::TypeParameters => "within the definition of a generic",
                ScopeKind::TypeAlias => "in a type alias",
                ScopeKind::TypeVarBound => "in a TypeVar bound",
            };
            return Err(Error::syntax(
                at,
                format!("assignment expression within a comprehension cannot be used {place}"),
            ));
        }
        Ok(())
    }

    fn iterable(&mut self, iterable: &'a Expr<'a>) -> Result {
        self.scope().iterable_depth += 1;
        self.expr(iterable).map(|()| self.scope().iterable_depth -= 1)
    }

    fn comprehension_scope(
        &mut self,
        node: &'a Expr<'a>,
        name: Name<'a>,
        loops: Generators<'a>,
        results: Exprs<'a>,
    ) -> Result {
        self.forbid_beside_class("comprehension", node.at)?;
        self.iterable(loops[0].iter)?;
        self.enter(name, ScopeKind::Function, Key::of(node), node.at);
        self.scope().comprehension = Some(node.description());
        self.define(".0", Uses::PARAMETER, node.at)?;
        for (index, generator) in loops.iter().enumerate() {
            self.scope().in_loop_target = true;
            self.expr(generator.target)?;
            self.scope().in_loop_target = false;
            if index > 0 {
                self.iterable(generator.iter)?;
            }
            generator.ifs.accept(self)?;
            if generator.is_async != 0 {
                self.scope().flags |= CodeFlags::COROUTINE;
            }
        }
        results.accept(self)?;
        let is_generator = matches!(node.kind(), ExprKind::GeneratorExp { .. });
        self.scope().flags.set(CodeFlags::GENERATOR, is_generator);
        let awaits = self.scope().flags & CodeFlags::COROUTINE;
        self.leave();
        if !is_generator {
            self.scope().flags |= awaits;
        }
        Ok(())
    }

    fn annotated(&mut self, node: &Stmt<'a>, target: &'a Expr<'a>, simple: bool, assigns: bool) -> Result {
        let Some(name) = target.name() else { return self.expr(target) };
        let before = self.uses_in(self.index(), name);
        if simple && self.index() != 0 && before.intersects(Uses::GLOBAL | Uses::NONLOCAL) {
            let keyword = if before.contains(Uses::GLOBAL) { "global" } else { "nonlocal" };
            return Err(Error::syntax(node.at, format!("annotated name '{name}' can't be {keyword}")));
        }
        if simple {
            self.define(name, Uses::ANNOTATED | Uses::ASSIGNED, target.at)
        } else {
            self.bind(assigns.then_some(name), target.at)
        }
    }
}

impl<'a> Visitor<'a> for Collector<'a> {
    fn as_dyn(&mut self) -> &mut dyn Visitor<'a> {
        self
    }

    fn stmt(&mut self, node: &'a Stmt<'a>) -> Result {
        self.context.descend()?;
        let (at, depth, class) = (node.at, self.open.len(), self.class);
        match node.kind() {
            StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
            | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. } => {
                self.bind(Some(name), at)?;
                self.defaults(args)?;
                decorator_list.accept(self)?;
                self.enter_generic(node, name, type_params)?;
                let variadic = args.vararg.iter().chain(&args.kwarg);
                for arg in args.posonlyargs.iter().chain(args.args).chain(variadic).chain(args.kwonlyargs) {
                    self.annotation(arg.annotation)?;
                }
                self.annotation(returns)?;
                self.enter(name, ScopeKind::Function, Key::of(node), at);
                self.scope().flags.set(CodeFlags::COROUTINE, matches!(node.kind(), StmtKind::AsyncFunctionDef { .. }));
                self.parameters(args)?;
                body.accept(self)?;
            }
            StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } => {
                self.bind(Some(name), at)?;
                decorator_list.accept(self)?;
                self.enter_generic(node, name, type_params)?;
                bases.accept(self)?;
                keywords.accept(self)?;
                self.enter(name, ScopeKind::Class, Key::of(node), at);
                self.class = Some(name);
                if !type_params.is_empty() {
                    self.bind(Some("__type_params__"), at)?;
                    self.define(".type_params", Uses::READ, at)?;
                }
                body.accept(self)?;
            }
            StmtKind::TypeAlias { name, type_params, value } => {
                self.expr(name)?;
                let (name, in_class) = (name.name().unwrap_or_default(), self.scope().kind == ScopeKind::Class);
                self.enter_generic(node, name, type_params)?;
                self.enter_lazy(name, ScopeKind::TypeAlias, Key::of(node), at, in_class)?;
                self.expr(value)?;
            }
            StmtKind::AnnAssign { target, annotation, value, simple } => {
                self.annotated(node, target, simple != 0, value.is_some())?;
                self.annotation(Some(annotation))?;
                value.accept(self)?;
            }
            StmtKind::Try { body, handlers, orelse, finalbody }
            | StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                body.accept(self)?;
                handlers.accept(self)?;
                orelse.accept(self)?;
                finalbody.accept(self)?;
            }
            StmtKind::Global { names } => self.declaration(names, Uses::GLOBAL, "global", at)?,
            StmtKind::Nonlocal { names } => self.declaration(names, Uses::NONLOCAL, "nonlocal", at)?,
            _ => node.walk(self)?,
        }
        self.open.truncate(depth);
        self.class = class;
        Ok(())
    }

    fn expr(&mut self, node: &'a Expr<'a>) -> Result {
        self.context.descend()?;
        let (at, context) = (node.at, self.context);
        match node.kind() {
            ExprKind::Name { id, ctx: Usage::Load } => {
                self.define(id, Uses::READ, at)?;
                if id == "super" && self.scope().is_function() {
                    self.define("__class__", Uses::READ, at)
                } else {
                    Ok(())
                }
            }
            ExprKind::Name { id, .. } => self.bind(Some(id), at),
            ExprKind::NamedExpr { target, value } => {
                self.forbid_in_annotation("named expression", at)?;
                if self.scope().iterable_depth > 0 {
                    return Err(Error::syntax(
                        at,
                        "assignment expression cannot be used in a comprehension iterable expression",
                    ));
                }
                if let Some(name) = target.name().filter(|_| self.scope().comprehension.is_some()) {
                    self.bind_outside(name, target.at)?;
                }
                self.expr(value)?;
                self.expr(target)
            }
            ExprKind::Lambda { args, body } => {
                self.forbid_beside_class("lambda", at)?;
                self.defaults(args)?;
                self.enter("lambda", ScopeKind::Function, Key::of(node), at);
                self.parameters(args)?;
                self.expr(body).map(|()| self.leave())
            }
            ExprKind::GeneratorExp { elt, generators } => {
                self.comprehension_scope(node, "genexpr", generators, context.slice(&[elt]))
            }
            ExprKind::ListComp { elt, generators } => {
                self.comprehension_scope(node, "listcomp", generators, context.slice(&[elt]))
            }
            ExprKind::SetComp { elt, generators } => {
                self.comprehension_scope(node, "setcomp", generators, context.slice(&[elt]))
            }
            ExprKind::DictComp { key, value, generators } => {
                self.comprehension_scope(node, "dictcomp", generators, context.slice(&[value, key]))
            }
            ExprKind::Yield { .. } | ExprKind::YieldFrom { .. } => {
                self.forbid_in_annotation("yield expression", at)?;
                node.walk(self)?;
                self.scope().flags |= CodeFlags::GENERATOR;
                self.scope()
                    .comprehension
                    .map_or(Ok(()), |noun| Err(Error::syntax(at, format!("'yield' inside {noun}"))))
            }
            ExprKind::Await { value } => {
                self.forbid_in_annotation("await expression", at)?;
                self.scope().flags |= CodeFlags::COROUTINE;
                self.expr(value)
            }
            _ => node.walk(self),
        }
    }

    fn handler(&mut self, node: &'a ExceptHandler<'a>) -> Result {
        let HandlerKind::ExceptHandler { r#type, name, body } = node.kind();
        r#type.accept(self)?;
        self.bind(name, node.at)?;
        body.accept(self)
    }

    fn pattern(&mut self, node: &'a Pattern<'a>) -> Result {
        self.context.descend()?;
        node.walk(self)?;
        match node.kind() {
            PatternKind::MatchStar { name }
            | PatternKind::MatchAs { name, .. }
            | PatternKind::MatchMapping { rest: name, .. } => self.bind(name, node.at),
            _ => Ok(()),
        }
    }

    fn type_param(&mut self, node: &'a TypeParam<'a>) -> Result {
        let name = node.name();
        self.define(name, Uses::TYPE_PARAMETER | Uses::ASSIGNED, node.at)?;
        let TypeParamKind::TypeVar { bound: Some(bound), .. } = node.kind() else { return Ok(()) };
        let sees_class = self.scope().sees_class;
        self.enter_lazy(name, ScopeKind::TypeVarBound, Key::of(node), node.at, sees_class)?;
        self.expr(bound).map(|()| self.leave())
    }

    fn alias(&mut self, node: &'a Alias<'a>) -> Result {
        match node.asname.unwrap_or(node.name).split('.').next().unwrap_or_default() {
            "*" if self.index() == 0 => Ok(()),
            "*" => Err(Error::syntax(node.at, "import * only allowed at module level")),
            name => self.define(name, Uses::IMPORTED, node.at),
        }
    }
}
