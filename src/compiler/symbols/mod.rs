//! The symbol table: which scopes there are, and where each name that they use lives.

mod collect;
mod resolve;

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::ast::{Mod, Name};
use super::ordered::Ordered;
use super::{Context, Result};
use crate::bytecode::{CodeFlags, Position};

bitflags::bitflags! {
    /// What a scope does with a name. The bits are those of the `_symtable` module.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Uses: u32 {
        const GLOBAL = 1;
        const ASSIGNED = 2;
        const PARAMETER = 4;
        const NONLOCAL = 8;
        const READ = 0x10;
        /// A name of a class body that is also free in one of its methods.
        const FREE_IN_METHOD = 0x40;
        const IMPORTED = 0x80;
        const ANNOTATED = 0x100;
        const ITERATION_VARIABLE = 0x200;
        const TYPE_PARAMETER = 0x400;
        /// A cell in an inlined comprehension.
        const INLINED_CELL = 0x800;
        const BOUND = Self::ASSIGNED.bits() | Self::PARAMETER.bits() | Self::IMPORTED.bits();
    }
}

/// Where a name lives.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Home {
    #[default]
    Unknown,
    Local,
    DeclaredGlobal,
    Global,
    Free,
    Cell,
}

#[derive(Clone, Copy, Default)]
pub struct Symbol {
    pub uses: Uses,
    pub home: Home,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ScopeKind {
    #[default]
    Function,
    Class,
    Module,
    /// An annotation that is kept as text.
    Annotation,
    TypeVarBound,
    TypeAlias,
    TypeParameters,
}

/// Names with their symbols, in the order of first mention.
#[derive(Clone, Default)]
pub struct Symbols<'a> {
    names: Ordered<Name<'a>>,
    entries: Vec<Symbol>,
}

impl<'a> Symbols<'a> {
    pub fn find(&self, name: Name<'a>) -> Option<Symbol> {
        self.names.find(&name).map(|index| self.entries[index as usize])
    }

    pub fn get(&self, name: Name<'a>) -> Symbol {
        self.find(name).unwrap_or_default()
    }

    pub fn entry(&mut self, name: Name<'a>) -> &mut Symbol {
        let index = self.names.add(name) as usize;
        self.entries.resize(self.names.len(), Symbol::default());
        &mut self.entries[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name<'a>, Symbol)> {
        self.names.iter().copied().zip(self.entries.iter().copied())
    }
}

#[derive(Default)]
pub struct Scope<'a> {
    pub name: Name<'a>,
    pub kind: ScopeKind,
    pub at: Position,
    pub symbols: Symbols<'a>,
    pub parameters: Vec<Name<'a>>,
    pub children: Vec<usize>,
    /// `NESTED`, `GENERATOR`, `COROUTINE`, `VARARGS` and `VARKEYWORDS`.
    pub flags: CodeFlags,
    /// What error messages call the comprehension that this scope is.
    pub comprehension: Option<&'static str>,
    pub needs_class_cell: bool,
    pub needs_class_dict: bool,
    /// An annotation scope directly inside a class, whose names it can read.
    pub sees_class: bool,
    /// In the scope of a generic class's parameters, only these are private to the class.
    pub private_names: Option<HashSet<Name<'a>>>,
    /// Where each `global` and `nonlocal` is.
    declarations: Vec<(Name<'a>, Position)>,
    in_loop_target: bool,
    iterable_depth: u32,
}

impl<'a> Scope<'a> {
    pub fn is_function(&self) -> bool {
        !matches!(self.kind, ScopeKind::Class | ScopeKind::Module | ScopeKind::Annotation)
    }

    /// The name as the body of `class` spells it, in this scope.
    pub fn mangle(&self, context: &'a Context, class: Option<Name>, name: Name<'a>) -> Name<'a> {
        let private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
        match class.filter(|_| private).map(|class| class.trim_start_matches('_')) {
            None | Some("") => name,
            _ if self.private_names.as_ref().is_some_and(|names| !names.contains(name)) => name,
            Some(class) => context.text(&["_", class, name].concat()),
        }
    }
}

/// The address of the part of the tree that opens a scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(usize);

impl Key {
    pub fn of<T>(node: &T) -> Key {
        Key(core::ptr::from_ref(node).addr())
    }

    /// The scope of the node's type parameters. Nodes are aligned, so this is no other node's key.
    pub fn parameters(self) -> Key {
        Key(self.0 + 1)
    }
}

/// The module's scope comes first.
#[derive(Default)]
pub struct Table<'a> {
    pub scopes: Vec<Scope<'a>>,
    by_node: HashMap<Key, usize>,
}

impl<'a> Table<'a> {
    pub fn scope(&self, key: Key) -> &Scope<'a> {
        &self.scopes[self.by_node[&key]]
    }
}

pub(super) fn build<'a>(context: &'a Context, tree: &'a Mod<'a>, futures: CodeFlags) -> Result<Table<'a>> {
    let mut table = collect::collect(context, tree, futures)?;
    resolve::resolve(context, &mut table)?;
    Ok(table)
}
