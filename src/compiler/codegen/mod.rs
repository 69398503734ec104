//! Walks the tree and writes stack code, with labels for jumps. This file has the state and the ways to emit.

mod blocks;
mod calls;
mod comprehensions;
mod definitions;
mod displays;
mod expressions;
mod lints;
mod names;
mod patterns;
mod statements;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::ast::*;
use super::flow::{self, Label, Op, Sequence, Variables};
use super::future::Futures;
use super::ordered::Ordered;
use super::symbols::{Home, Key, Scope, Table, Uses};
use super::{Context, Error, Flags, Options, Result};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{CodeFlags, CodeUnit, Constant, Intrinsic1, Position, Text};
use blocks::Block;

const NOWHERE: Position = Position::NONE;
/// Displays and calls with more values than this are built piece by piece, to keep the stack small.
const STACK_GUIDELINE: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum UnitKind {
    Module,
    Class,
    Function,
    AsyncFunction,
    Lambda,
    Comprehension,
    TypeParameters,
}

/// A code object in the making.
struct Unit<'a, 't> {
    kind: UnitKind,
    scope: &'t Scope<'a>,
    /// The name, the line and the counts of parameters.
    header: CodeUnit,
    qualname: String,
    class: Option<Name<'a>>,
    code: Sequence,
    constants: Ordered<Constant>,
    names: Ordered<Name<'a>>,
    variables: Variables<'a>,
    blocks: Vec<Block<'a>>,
    /// How many inlined comprehensions are open, and where their names live.
    inlined_depth: u32,
    overrides: HashMap<Name<'a>, Home>,
    /// The variables of those comprehensions, where the unit is no function.
    fast_names: HashSet<Name<'a>>,
    awaits_at_top_level: bool,
}

struct Generator<'a, 't> {
    context: &'a Context,
    table: &'t Table<'a>,
    futures: Futures,
    optimize: u8,
    allows_top_level_await: bool,
    interactive: bool,
    filename: Text,
    unit: Unit<'a, 't>,
    outer: Vec<Unit<'a, 't>>,
    /// One copy of each name and string, which marshal then writes once.
    texts: HashSet<Text>,
}

pub fn generate<'a>(
    context: &'a Context,
    tree: &'a Mod<'a>,
    table: &Table<'a>,
    futures: Futures,
    options: &Options,
) -> Result<CodeUnit> {
    let mut generator = Generator {
        context,
        table,
        futures,
        optimize: options.optimize,
        allows_top_level_await: options.flags.contains(Flags::ALLOW_TOP_LEVEL_AWAIT),
        interactive: matches!(tree.kind(), ModKind::Interactive { .. }),
        filename: options.filename.into(),
        unit: Unit::new(UnitKind::Module, &table.scopes[0], "<module>", 1),
        outer: Vec::new(),
        texts: HashSet::new(),
    };
    let start = Position { line: 1, end_line: 1, column: 0, end_column: 0 };
    generator.emit(Position { line: 0, ..start }, Resume, 0);
    match tree.kind() {
        ModKind::Module { body, .. } => generator.body(body.first().map_or(start, |first| first.at), body)?,
        ModKind::Interactive { body } => {
            generator.set_up_annotations(start, body);
            generator.statements(body)?;
        }
        ModKind::Expression { body } => generator.expression(body)?,
        ModKind::FunctionType { .. } => {}
    }
    generator.assemble(!matches!(tree.kind(), ModKind::Expression { .. }))
}

impl<'a, 't> Unit<'a, 't> {
    fn new(kind: UnitKind, scope: &'t Scope<'a>, name: &str, first_line: i32) -> Unit<'a, 't> {
        let sorted = |home: Home, uses: Uses| {
            let chosen = scope.symbols.iter().filter(|(_, symbol)| symbol.home == home || symbol.uses.contains(uses));
            let mut names: Vec<Name> = chosen.map(|(name, _)| name).collect();
            names.sort_unstable();
            names.into_iter()
        };
        let implicit = [("__class__", scope.needs_class_cell), ("__classdict__", scope.needs_class_dict)];
        let implicit = implicit.into_iter().filter_map(|(name, needed)| needed.then_some(name));
        Unit {
            kind,
            scope,
            header: CodeUnit { name: name.as_bytes().into(), first_line, ..CodeUnit::default() },
            qualname: name.into(),
            class: None,
            code: Sequence::default(),
            constants: Ordered::default(),
            names: Ordered::default(),
            variables: Variables {
                locals: scope.parameters.iter().copied().collect(),
                cells: sorted(Home::Cell, Uses::INLINED_CELL).chain(implicit).collect(),
                free: sorted(Home::Free, Uses::FREE_IN_METHOD).collect(),
                hidden: HashSet::new(),
                parameters: scope.parameters.len(),
            },
            blocks: Vec::new(),
            inlined_depth: 0,
            overrides: HashMap::new(),
            fast_names: HashSet::new(),
            awaits_at_top_level: false,
        }
    }

    fn home(&self, name: Name<'a>) -> Home {
        self.overrides.get(name).copied().unwrap_or_else(|| self.scope.symbols.get(name).home)
    }
}

impl<'a> Generator<'a, '_> {
    fn enter(&mut self, kind: UnitKind, key: Key, name: Name<'a>, line: i32) {
        let mut unit = Unit::new(kind, self.table.scope(key), name, line);
        unit.class = self.unit.class;
        let parent = self.outer.last().filter(|_| self.unit.kind == UnitKind::TypeParameters).unwrap_or(&self.unit);
        let is_definition = matches!(kind, UnitKind::Function | UnitKind::AsyncFunction | UnitKind::Class);
        let is_global =
            is_definition && parent.home(parent.scope.mangle(self.context, parent.class, name)) == Home::DeclaredGlobal;
        match parent.kind {
            _ if is_global => {}
            UnitKind::Module => {}
            UnitKind::Function | UnitKind::AsyncFunction | UnitKind::Lambda => {
                unit.qualname = format!("{}.<locals>.{name}", parent.qualname)
            }
            _ => unit.qualname = format!("{}.{name}", parent.qualname),
        }
        self.outer.push(core::mem::replace(&mut self.unit, unit));
        self.emit(Position { line, end_line: line, column: 0, end_column: 0 }, Resume, 0);
    }

    /// Ends the current unit. `add_none` makes it return `None` if it runs off its end.
    fn leave(&mut self, add_none: bool) -> Result<Rc<CodeUnit>> {
        let code = self.assemble(add_none)?;
        if let Some(outer) = self.outer.pop() {
            self.unit = outer;
        }
        Ok(Rc::new(code))
    }

    fn assemble(&mut self, add_none: bool) -> Result<CodeUnit> {
        if add_none {
            self.load(NOWHERE, Constant::None);
        }
        self.op(NOWHERE, ReturnValue);
        let unit = &mut self.unit;
        let mut flags = self.futures.flags & CodeFlags::FUTURES;
        if unit.scope.is_function() {
            flags |= CodeFlags::OPTIMIZED | CodeFlags::NEWLOCALS | unit.scope.flags;
        } else if unit.awaits_at_top_level {
            flags |= CodeFlags::COROUTINE;
        }
        if flags.contains(CodeFlags::GENERATOR | CodeFlags::COROUTINE) {
            flags ^= CodeFlags::SUSPENDS;
        }
        let mut share = |text: &[u8]| self.texts.get_or_insert_with(text, |text| text.into()).clone();
        let mut code = CodeUnit {
            flags,
            name: share(&unit.header.name),
            qualname: share(unit.qualname.as_bytes()),
            filename: self.filename.clone(),
            names: unit.names.iter().map(|name| share(name.as_bytes())).collect(),
            ..core::mem::take(&mut unit.header)
        };
        flow::assemble(core::mem::take(&mut unit.code), &mut unit.constants, &unit.variables, &mut code)?;
        code.local_names.iter_mut().for_each(|name| *name = share(name));
        for constant in &mut code.constants {
            if let Constant::Str(text) = constant {
                *text = share(text);
            }
        }
        Ok(code)
    }

    fn emit(&mut self, at: Position, op: impl Into<Op>, arg: u32) {
        self.unit.code.push(at, op.into(), arg);
    }

    /// Emits an instruction that has no argument.
    fn op(&mut self, at: Position, op: impl Into<Op>) {
        self.emit(at, op, 0);
    }

    fn ops(&mut self, at: Position, instructions: &[(Opcode, u32)]) {
        instructions.iter().for_each(|&(opcode, arg)| self.emit(at, opcode, arg));
    }

    fn jump(&mut self, at: Position, op: impl Into<Op>, target: Label) {
        self.emit(at, op, target.0);
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        core::array::from_fn(|_| self.unit.code.label())
    }

    fn place(&mut self, label: Label) {
        self.unit.code.place(label);
    }

    fn load(&mut self, at: Position, constant: Constant) {
        let index = self.unit.constants.add(constant);
        self.emit(at, LoadConst, index);
    }

    fn intrinsic(&mut self, at: Position, function: Intrinsic1) {
        self.emit(at, CallIntrinsic1, function.number());
    }

    fn warn(&self, at: Position, message: impl Into<String>) {
        self.context.warn(Error::syntax(at, message));
    }

    fn annotations_are_text(&self) -> bool {
        self.futures.flags.contains(CodeFlags::FUTURE_ANNOTATIONS)
    }

    /// Whether the unit is a module that may await, which then makes it a coroutine.
    fn claim_top_level_await(&mut self) -> bool {
        self.unit.awaits_at_top_level = self.allows_top_level_await && self.unit.kind == UnitKind::Module;
        self.unit.awaits_at_top_level
    }

    fn require_async(&mut self, at: Position, what: &str) -> Result {
        if self.claim_top_level_await() || self.unit.kind == UnitKind::AsyncFunction {
            return Ok(());
        }
        fail(at, format!("'{what}' outside async function"))
    }
}

fn fail<T>(at: Position, message: impl Into<String>) -> Result<T> {
    Err(Error::syntax(at, message))
}

fn text_tuple<'a>(names: impl IntoIterator<Item = Name<'a>>) -> Constant {
    Constant::Tuple(names.into_iter().map(Constant::text).collect())
}
