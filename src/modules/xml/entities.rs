//! What the DTD has declared, and expanding its entities.

use super::content::{character, take_reference, unix_lines};
use super::errors::{Code, Parsed, Stop, require};
use super::events::Event;
use super::parser::Parser;
use super::scanner::{Halt, Scanner, Token};
use crate::object::prelude::*;
use alloc::rc::Rc;
use hashbrown::HashMap;

/// Unless a parser is told otherwise, entities may expand a document a hundredfold, or to 8 MiB.
const AMPLIFICATION: f64 = 100.0;
const FREE_EXPANSION: usize = 8 << 20;

#[derive(Default)]
pub struct Entity {
    pub value: Option<String>,
    pub base: Option<String>,
    pub system: Option<String>,
    pub public: Option<String>,
    pub notation: Option<String>,
    pub is_open: Cell<bool>,
}

#[derive(Clone)]
pub struct AttributeRule {
    pub name: String,
    pub default: Option<String>,
    pub is_cdata: bool,
}

/// The parsers of external entities share this with the document's.
#[derive(Default)]
pub struct Definitions {
    /// The names of parameter entities start with `%`.
    pub entities: RefCell<HashMap<String, Rc<Entity>>>,
    pub attributes: RefCell<HashMap<String, Rc<Vec<AttributeRule>>>>,
    pub is_standalone: Cell<bool>,
    pub may_be_incomplete: Cell<bool>,
    /// Something that was not read might override the declarations that follow.
    pub is_abandoned: Cell<bool>,
    pub read: Cell<usize>,
    expanded: Cell<usize>,
    pub amplification: Cell<Option<f64>>,
    pub free_expansion: Cell<Option<usize>>,
}

impl Definitions {
    #[inline]
    pub fn attributes_of(&self, element: &str) -> Option<Rc<Vec<AttributeRule>>> {
        Some(self.attributes.borrow()).filter(|all| !all.is_empty())?.get(element).cloned()
    }

    fn entity(&self, name: &str) -> Option<Rc<Entity>> {
        self.entities.borrow().get(name).cloned()
    }
}

impl Parser {
    /// A general entity. It may be missing only if part of the DTD has not been read.
    pub fn find_entity(&self, name: &str) -> Parsed<Option<Rc<Entity>>> {
        let (definitions, entity) = (&self.definitions, self.definitions.entity(name));
        require(
            entity.is_some() || definitions.may_be_incomplete.get() && !definitions.is_standalone.get(),
            Code::UNDEFINED_ENTITY,
        )?;
        require(entity.as_ref().is_none_or(|entity| entity.notation.is_none()), Code::BINARY_ENTITY_REF)
            .map(|()| entity)
    }

    /// Guards the reading of an entity against recursion and against growth without bound.
    pub fn expanding(&self, vm: &Vm, entity: &Entity, read: impl FnOnce() -> Parsed) -> Parsed {
        let (definitions, _depth) = (&self.definitions, vm.recurse(" while expanding an entity")?);
        definitions.expanded.update(|size| size + entity.value.as_ref().map_or(0, String::len));
        let amplified = definitions.amplification.get().unwrap_or(AMPLIFICATION) * definitions.read.get() as f64;
        let allowance = definitions.free_expansion.get().unwrap_or(FREE_EXPANSION).max(amplified as usize);
        require(definitions.expanded.get() <= allowance, Code::AMPLIFICATION_LIMIT_BREACH)?;
        require(!entity.is_open.replace(true), Code::RECURSIVE_ENTITY_REF)?;
        self.entity_depth.update(|depth| depth + 1);
        let result = read();
        self.entity_depth.update(|depth| depth - 1);
        entity.is_open.set(false);
        // An error in an entity is placed at the reference.
        result.map_err(|stop| if let Stop::Malformed(code, _) = stop { code.into() } else { stop })
    }

    pub fn expand(&self, vm: &Vm, name: &str, entity: &Entity, source: &str) -> Parsed {
        let is_parameter = name.starts_with('%');
        self.expanding(vm, entity, || match &entity.value {
            Some(text) => self.read_entity(vm, text, is_parameter),
            None => {
                let details = (
                    (!is_parameter).then_some(name),
                    entity.base.as_deref(),
                    entity.system.as_deref(),
                    entity.public.as_deref(),
                );
                let answer = self.tell(vm, Event::ExternalEntityRef, source, details)?;
                require(answer.map_or(Ok(1), |answer| vm.to_isize(&answer))? != 0, Code::EXTERNAL_ENTITY_HANDLING)
            }
        })
    }

    fn read_entity(&self, vm: &Vm, mut text: &str, is_parameter: bool) -> Parsed {
        let (depth, mut attributes) = (self.nesting.borrow().depth(), Vec::new());
        let floor = core::mem::replace(&mut self.nesting.borrow_mut().floor, depth);
        while !text.is_empty() {
            let mut scanner = Scanner::new(text, true);
            let token = if is_parameter { scanner.prolog() } else { scanner.content(&mut attributes) };
            let token = token
                .map_err(|halt| if let Halt::Partial = halt { Code::UNCLOSED_TOKEN } else { Code::INVALID_TOKEN })?;
            let source = &text[..scanner.at];
            if is_parameter {
                self.on_prolog(vm, token, source)
            } else {
                self.on_content(vm, token, source, &attributes)
            }?;
            if let Token::Start { is_empty: true, .. } = token {
                self.close_element(vm, "")?;
            }
            text = &text[scanner.at..];
        }
        self.nesting.borrow_mut().floor = floor;
        require(self.nesting.borrow().depth() == depth, Code::ASYNC_ENTITY)
    }

    pub fn on_entity(&self, vm: &Vm, name: &str, source: &str) -> Parsed {
        match self.find_entity(name)? {
            Some(entity) if entity.value.is_none() || !self.handles(Event::Default) => {
                self.expand(vm, name, &entity, source)
            }
            _ => self.tell(vm, Event::SkippedEntity, source, (name, 0)).map(drop),
        }
    }

    pub fn wants_parameters(&self) -> bool {
        self.reads_parameters.get() > self.definitions.is_standalone.get().into()
    }

    pub fn note_outside_markup(&self, vm: &Vm) -> Parsed {
        self.definitions.may_be_incomplete.set(true);
        let answer =
            if self.definitions.is_standalone.get() { None } else { self.tell(vm, Event::NotStandalone, "", ())? };
        require(answer.map_or(Ok(1), |answer| vm.to_isize(&answer))? != 0, Code::NOT_STANDALONE)
    }

    pub fn on_parameter(&self, vm: &Vm, name: &str, source: &str) -> Parsed {
        self.note_outside_markup(vm)?;
        let entity = self.definitions.entity(name).filter(|_| self.wants_parameters());
        if let Some(entity) =
            entity.as_ref().filter(|entity| entity.value.is_some() || self.handles(Event::ExternalEntityRef))
        {
            return self.expand(vm, name, entity, source);
        }
        self.definitions.is_abandoned.set(!self.definitions.is_standalone.get());
        match entity {
            None if self.wants_parameters() => self.tell(vm, Event::SkippedEntity, source, (&name[1..], 1)).map(drop),
            _ => self.pass_on(vm, source),
        }
    }

    /// Appends an entity's literal, with its character references and parameter entities replaced.
    pub fn append_entity_value(&self, vm: &Vm, value: &mut String, mut text: &str) -> Parsed {
        while let Some(at) = text.find(['&', '%']) {
            value.push_str(&unix_lines(&text[..at]));
            let reference = &text[at..];
            text = &reference[1..];
            let name = take_reference(&mut text)?;
            if reference.starts_with('%') {
                require(self.is_external || self.entity_depth.get() > 0, Code::PARAM_ENTITY_REF)?;
                let Some(entity) = self.definitions.entity(&reference[..=name.len()]) else { continue };
                self.expanding(vm, &entity, || {
                    self.append_entity_value(vm, value, entity.value.as_deref().unwrap_or(""))
                })?;
            } else if name.starts_with('#') {
                value.extend(character(name)?);
            } else {
                value.push_str(&reference[..name.len() + 2]);
            }
        }
        value.push_str(&unix_lines(text));
        Ok(())
    }
}
