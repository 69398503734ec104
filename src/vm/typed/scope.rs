//! What typed code may take for granted about the variables around it, and the record of what it has.

use super::tree::{Node, Tree, constant};
use crate::bytecode::CodeFlags;
use crate::types::function::Function;
use crate::vm::fast::attributes::{cached, peek_cached};
use crate::vm::fast::prelude::*;
use crate::vm::frame::Fp;
use crate::vm::op::Slot;
use crate::vm::{Program, watch};
use alloc::rc::Rc;

pub struct Scope {
    /// A frame that is running the code.
    pub frame: Fp,
    /// The function whose instructions are being read, if it is not the frame's, and how deeply it is inlined.
    pub inlined: Option<(Ref<Function>, &'static Program, u8)>,
    /// The subjects whose change must drop the code.
    pub watched: Vec<u64>,
    /// The built-ins that the code compares by identity.
    pub kept: Vec<Value>,
}

pub fn slot_place(slot: Slot) -> u64 {
    8 * u64::from(slot)
}

/// Whether a program's typed code belongs to one frame, so that it can name globals as places.
pub fn is_anchored(program: &Program) -> bool {
    !program.code().flags.contains(CodeFlags::OPTIMIZED)
}

impl Scope {
    pub fn new(frame: Fp) -> Scope {
        Scope { frame, inlined: None, watched: Vec::new(), kept: Vec::new() }
    }

    pub fn watch(&mut self, subject: u64) {
        if !self.watched.contains(&subject) {
            self.watched.push(subject);
        }
    }

    pub fn name<'a>(&self, op: Ip) -> &'a Str {
        self.inlined.as_ref().map_or(self.frame.program(), |inlined| inlined.1).name(op.index())
    }

    pub fn slot(&self, slot: Slot) -> Tree {
        let value = self.frame.value(slot.into()).filter(|_| usize::from(slot) >= self.frame.program().end_of_locals());
        Rc::new(value.map_or(Node::Place(slot_place(slot)), |value| Node::Constant(value, Some(slot_place(slot)))))
    }

    /// An entry of a dict, or that there is none, if that can be relied on.
    fn entry(&mut self, dict: &Dict, name: &Str) -> Option<Option<Tree>> {
        self.watch(dict.cache_keys_version().filter(|_| dict.is_exact())?.into());
        let Some(number) = dict.find_str(name) else { return Some(None) };
        let address = dict.value_address(number) as u64;
        let place = is_anchored(self.frame.program()).then(|| address.wrapping_sub(self.frame.address(0) as u64));
        Some(Some(Rc::new(if watch::is_variable(address) {
            place.map_or(Node::Global(address), Node::Place)
        } else {
            self.watch(address);
            Node::Constant(dict.value_at(number)?, place)
        })))
    }

    /// The variable or constant that an instruction loads or stores by name.
    pub fn global(&mut self, op: Ip) -> Option<Tree> {
        let (name, is_name) = (self.name(op), matches!(op.kind, Kind::LoadName | Kind::StoreName));
        let function = match &self.inlined {
            Some((function, ..)) => function.clone(),
            None => self.frame.program().code().compiled.has_one_scope().then(|| self.frame.function().to_ref())?,
        };
        if is_name
            && !(self.inlined.is_none()
                && is_anchored(self.frame.program())
                && self.frame.namespace()?.is_object(&function.globals))
        {
            return None;
        }
        match self.entry(&function.globals, name)? {
            found if matches!(op.kind, Kind::StoreName | Kind::StoreGlobal) => {
                found.filter(|tree| tree.value().is_none())
            }
            None => self.entry(function.builtins.exact::<Dict>()?, name)?.inspect(|_| watch::found_builtin(name)),
            found => found,
        }
    }

    /// An attribute of a constant module.
    pub fn of_module(&mut self, op: Ip, object: &Node) -> Option<Tree> {
        let (module, name) = (object.value()?.exact::<Module>()?, self.name(op));
        self.watch(module.as_value().id());
        self.entry(&module.dict(), name)?.filter(|_| MODULE.lookup(name).is_none())
    }

    /// An attribute that a site has cached for a constant class, unless one of the classes involved is known to change.
    pub fn of_class(&mut self, site: Ip, object: &Node) -> Option<Tree> {
        let class = object.value()?.downcast::<Type>().filter(|_| site.mode() == cached::OF_CLASS)?;
        let found = peek_cached::<{ cached::OF_CLASS }>(class.as_value().word(), site)?;
        let found = (found.0 == site.cache[1].get()).then(|| owned(retained(found)))?;
        for class in [class, class.class(), found.class()].into_iter().filter(|class| class.is_mutable()) {
            class.version().filter(|_| !watch::is_variable(class.as_value().id()))?;
            self.watch(class.as_value().id());
        }
        Some(constant(found))
    }

    /// What a tree that is only a variable holds now.
    pub fn present_value(&self, tree: &Node) -> Option<Value> {
        let address = match *tree {
            Node::Constant(ref value, _) => return Some(value.clone()),
            Node::Place(place) => place.wrapping_add(self.frame.address(0) as u64),
            Node::Global(address) => address,
            _ => return None,
        };
        // SAFETY: it is a slot, or has just been taken from a dict.
        Some(unsafe { (address as *const Word).read() })
            .filter(|&word| word != Word::EMPTY)
            .map(|word| owned(retained(word)))
    }

    /// A tree that is right for as long as a variable holds this built-in.
    pub fn assuming(&mut self, variable: &Tree, builtin: Value, tree: Tree) -> Tree {
        if variable.value().is_some() {
            return tree;
        }
        let expected = builtin.word().0;
        self.kept.push(builtin);
        Rc::new(Node::Assuming { subject: variable.clone(), is_shape: false, expected, tree })
    }
}

/// A constant that an instruction, or a class that is known by a shape, keeps alive.
pub fn borrowed_constant(word: Word) -> Option<Tree> {
    (word != Word::EMPTY).then(|| constant(owned(retained(word))))
}
