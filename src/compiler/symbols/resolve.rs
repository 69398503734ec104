//! The second pass: decides where each name lives, and merges comprehensions into the scopes that hold them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Home, Scope, ScopeKind, Symbol, Table, Uses};
use crate::bytecode::CodeFlags;
use crate::compiler::ast::Name;
use crate::compiler::{Context, Error, Result};

type Names<'a> = BTreeSet<Name<'a>>;

/// What one enclosing scope changes about the names that inner scopes can close over. `None` hides a name.
struct Enclosing<'e, 'a> {
    bindings: HashMap<Name<'a>, Option<Uses>>,
    outer: Option<&'e Enclosing<'e, 'a>>,
}

impl<'a> Enclosing<'_, 'a> {
    fn binding(&self, name: Name<'a>) -> Option<Uses> {
        core::iter::successors(Some(self), |scope| scope.outer).find_map(|scope| scope.bindings.get(name).copied())?
    }
}

pub fn resolve(context: &Context, table: &mut Table) -> Result {
    resolve_scope(context, &mut table.scopes, 0, &Enclosing { bindings: HashMap::new(), outer: None }, None).map(drop)
}

fn home_of<'a>(
    scope: &Scope<'a>,
    name: Name<'a>,
    uses: Uses,
    outer: &Enclosing<'_, 'a>,
    class: Option<&Scope<'a>>,
) -> Result<Home> {
    let fail = |message| {
        let declaration = scope.declarations.iter().find(|declaration| declaration.0 == name);
        Err(Error::syntax(declaration.map_or(scope.at, |declaration| declaration.1), message))
    };
    let in_class = class.map_or(Uses::empty(), |class| class.symbols.get(name).uses);
    if uses.contains(Uses::GLOBAL | Uses::NONLOCAL) {
        fail(format!("name '{name}' is nonlocal and global"))
    } else if uses.contains(Uses::GLOBAL) {
        Ok(Home::DeclaredGlobal)
    } else if uses.contains(Uses::NONLOCAL) {
        match outer.binding(name) {
            None if scope.kind == ScopeKind::Module => fail("nonlocal declaration not allowed at module level".into()),
            None => fail(format!("no binding for nonlocal '{name}' found")),
            Some(uses) if uses.contains(Uses::TYPE_PARAMETER) => {
                fail(format!("nonlocal binding not allowed for type parameter '{name}'"))
            }
            Some(_) => Ok(Home::Free),
        }
    } else if uses.intersects(Uses::BOUND) {
        Ok(Home::Local)
    } else if in_class.contains(Uses::GLOBAL) {
        Ok(Home::DeclaredGlobal)
    } else if in_class.intersects(Uses::BOUND) && !in_class.contains(Uses::NONLOCAL) || outer.binding(name).is_none() {
        Ok(Home::Global)
    } else {
        Ok(Home::Free)
    }
}

/// Gives the names that the scope needs from the scopes around it.
fn resolve_scope<'a>(
    context: &Context,
    scopes: &mut [Scope<'a>],
    index: usize,
    outer: &Enclosing<'_, 'a>,
    class: Option<usize>,
) -> Result<Names<'a>> {
    context.descend()?;
    let mut scope = core::mem::take(&mut scopes[index]);
    let (mut free, mut inner) = (Names::new(), Enclosing { bindings: HashMap::new(), outer: Some(outer) });
    let is_class = scope.kind == ScopeKind::Class;
    for position in 0..scope.symbols.entries.len() {
        let (name, uses) = (scope.symbols.names[position], scope.symbols.entries[position].uses);
        let home = home_of(&scope, name, uses, outer, class.map(|class| &scopes[class]))?;
        scope.symbols.entries[position].home = home;
        match home {
            Home::Free => drop(free.insert(name)),
            _ if scope.children.is_empty() => {}
            Home::Local if scope.is_function() => drop(inner.bindings.insert(name, Some(uses))),
            Home::DeclaredGlobal if !is_class => drop(inner.bindings.insert(name, None)),
            _ => {}
        }
    }
    if is_class {
        inner.bindings.extend(["__class__", "__classdict__"].map(|name| (name, Some(Uses::ASSIGNED))));
    }

    let (mut wanted, mut inlined_cells, mut children) = (Names::new(), Names::new(), Vec::new());
    for child in core::mem::take(&mut scope.children) {
        let visible_class = if is_class { Some(index) } else { class }.filter(|_| scopes[child].sees_class);
        core::mem::swap(&mut scope, &mut scopes[index]);
        let mut child_free = resolve_scope(context, scopes, child, &inner, visible_class)?;
        core::mem::swap(&mut scope, &mut scopes[index]);
        if scopes[child].comprehension.is_some() && !scopes[child].flags.contains(CodeFlags::GENERATOR) {
            inline(&mut scope, scopes, child, &mut child_free, &mut inlined_cells);
            children.extend(&scopes[child].children);
        } else {
            children.push(child);
        }
        wanted.append(&mut child_free);
    }
    scope.children = children;

    if is_class {
        scope.needs_class_cell = wanted.remove("__class__");
        scope.needs_class_dict = wanted.remove("__classdict__");
    }
    let is_function = scope.is_function();
    for (name, symbol) in scope.symbols.names.iter().zip(&mut scope.symbols.entries) {
        if inlined_cells.contains(name) {
            symbol.uses |= Uses::INLINED_CELL;
        }
        if is_function && symbol.home == Home::Local && (wanted.remove(name) || inlined_cells.contains(name)) {
            symbol.home = Home::Cell;
        }
    }
    for &name in &wanted {
        match scope.symbols.find(name) {
            Some(_) if is_class || scope.sees_class => scope.symbols.entry(name).uses |= Uses::FREE_IN_METHOD,
            None if outer.binding(name).is_some() => scope.symbols.entry(name).home = Home::Free,
            _ => {}
        }
    }
    scopes[index] = scope;
    free.append(&mut wanted);
    Ok(free)
}

fn inline<'a>(scope: &mut Scope<'a>, scopes: &[Scope<'a>], child: usize, free: &mut Names<'a>, cells: &mut Names<'a>) {
    let (comprehension, is_class) = (&scopes[child], scope.kind == ScopeKind::Class);
    for (name, Symbol { uses, mut home }) in comprehension.symbols.iter().filter(|(name, _)| *name != ".0") {
        if home == Home::Cell || uses.contains(Uses::INLINED_CELL) {
            cells.insert(name);
        }
        let captured =
            || comprehension.children.iter().any(|&inner| scopes[inner].symbols.get(name).home == Home::Free);
        if home == Home::Free && is_class && matches!(name, "__class__" | "__classdict__") {
            home = Home::Global;
            if !captured() {
                free.remove(name);
            }
        }
        match scope.symbols.find(name) {
            None => *scope.symbols.entry(name) = Symbol { uses, home },
            Some(existing) if existing.uses.intersects(Uses::BOUND) && !is_class && !captured() => {
                _ = free.remove(name)
            }
            Some(_) => {}
        }
    }
}
