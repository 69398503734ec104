//! Reads, writes and deletes variables, and builds closures over them.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;

use super::{Generator, UnitKind, fail};
use crate::bytecode::Opcode::{self, *};
use crate::bytecode::{CodeUnit, Constant, FunctionParts, LocalKind, Position};
use crate::compiler::Result;
use crate::compiler::ast::{Name, Usage};
use crate::compiler::symbols::Home;

pub fn check_target(at: Position, name: Name, usage: Usage) -> Result {
    match (name, usage) {
        ("__debug__", Usage::Store) => fail(at, "cannot assign to __debug__"),
        ("__debug__", Usage::Del) => fail(at, "cannot delete __debug__"),
        _ => Ok(()),
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn mangle(&self, name: Name<'a>) -> Name<'a> {
        self.unit.scope.mangle(self.context, self.unit.class, name)
    }

    pub(super) fn name_index(&mut self, name: Name<'a>) -> u32 {
        self.unit.names.add(self.mangle(name))
    }

    /// Emits an instruction whose argument is an index into `co_names`.
    pub(super) fn named(&mut self, at: Position, opcode: Opcode, name: Name<'a>) {
        let index = self.name_index(name);
        self.emit(at, opcode, if opcode == LoadAttr { index << 1 } else { index });
    }

    /// A cell's number among the cells and then the free variables.
    pub(super) fn cell_index(&self, name: Name<'a>, home: Home) -> Option<u32> {
        let variables = &self.unit.variables;
        match home {
            Home::Cell => variables.cells.find(&name),
            _ => Some(variables.cells.len() as u32 + variables.free.find(&name)?),
        }
    }

    pub(super) fn cell(&mut self, at: Position, opcode: Opcode, name: Name<'a>, home: Home) -> Result {
        let other = if home == Home::Cell { Home::Free } else { Home::Cell };
        match self.cell_index(name, home).or_else(|| self.cell_index(name, other)) {
            Some(index) => Ok(self.emit(at, opcode, index)),
            None => fail(at, format!("no binding for '{name}' can be reached from here")),
        }
    }

    pub(super) fn variable(&mut self, at: Position, name: Name<'a>, usage: Usage) -> Result {
        check_target(at, name, usage)?;
        let name = self.mangle(name);
        let (home, scope) = (self.unit.home(name), self.unit.scope);
        let (in_class, inlined) = (self.unit.kind == UnitKind::Class, self.unit.inlined_depth > 0);
        let choose = |opcodes: [Opcode; 3]| opcodes[usage as usize];
        let through_class = usage == Usage::Load && scope.sees_class;
        let opcode = match home {
            Home::Free | Home::Cell => {
                if usage == Usage::Load && in_class && !inlined {
                    self.op(at, LoadLocals);
                } else if through_class {
                    self.cell(at, LoadDeref, "__classdict__", Home::Free)?;
                } else {
                    return self.cell(at, choose([LoadDeref, StoreDeref, DeleteDeref]), name, home);
                }
                return self.cell(at, LoadFromDictOrDeref, name, home);
            }
            Home::Local if scope.is_function() || self.unit.fast_names.contains(name) => {
                let index = self.unit.variables.locals.add(name);
                return Ok(self.emit(at, choose([LoadFast, StoreFast, DeleteFast]), index));
            }
            Home::Global if through_class => {
                self.cell(at, LoadDeref, "__classdict__", Home::Free)?;
                LoadFromDictOrGlobals
            }
            Home::Global if scope.is_function() => choose([LoadGlobal, StoreGlobal, DeleteGlobal]),
            Home::DeclaredGlobal => choose([LoadGlobal, StoreGlobal, DeleteGlobal]),
            _ => choose([if in_class && inlined { LoadGlobal } else { LoadName }, StoreName, DeleteName]),
        };
        let index = self.unit.names.add(name);
        self.emit(at, opcode, if opcode == LoadGlobal { index << 1 } else { index });
        Ok(())
    }

    pub(super) fn store(&mut self, at: Position, name: Name<'a>) -> Result {
        self.variable(at, name, Usage::Store)
    }

    pub(super) fn make_function(&mut self, at: Position, code: Rc<CodeUnit>, mut parts: FunctionParts) -> Result {
        let free = code.local_kinds.iter().filter(|&&kind| kind & LocalKind::FREE.bits() != 0).count();
        for name in &code.local_names[code.local_names.len() - free..] {
            let name = self.context.text(&String::from_utf8_lossy(name));
            let implicit = self.unit.kind == UnitKind::Class && matches!(name, "__class__" | "__classdict__");
            self.cell(at, LoadClosure, name, if implicit { Home::Cell } else { self.unit.home(name) })?;
        }
        if free > 0 {
            parts |= FunctionParts::CLOSURE;
            self.emit(at, BuildTuple, free as u32);
        }
        self.load(at, Constant::Code(code));
        self.emit(at, MakeFunction, parts.bits());
        Ok(())
    }
}
