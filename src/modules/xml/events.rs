//! A parser's handlers, and calling them.

use super::errors::Parsed;
use super::parser::Parser;
use super::scanner::Scanner;
use crate::object::Receiver;
use crate::object::prelude::*;

macro_rules! events {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Event { $($name,)* DefaultExpand }

        pub const HANDLERS: [&str; 22] = [$(concat!(stringify!($name), "Handler"),)* "DefaultHandlerExpand"];
    };
}

events! {
    StartElement EndElement ProcessingInstruction CharacterData UnparsedEntityDecl NotationDecl StartNamespaceDecl
    EndNamespaceDecl Comment StartCdataSection EndCdataSection Default NotStandalone ExternalEntityRef
    StartDoctypeDecl EndDoctypeDecl EntityDecl XmlDecl ElementDecl AttlistDecl SkippedEntity
}

/// A getter and a setter for each handler.
pub const HANDLER_ATTRIBUTES: &[NativeDef] = &{
    let mut all = [NativeDef::new("", access_handler); 2 * HANDLERS.len()];
    let mut index = 0;
    while index < HANDLERS.len() {
        all[2 * index] = all[2 * index].name(HANDLERS[index]).getter();
        all[2 * index + 1] = all[2 * index + 1].setter(HANDLERS[index]);
        index += 1;
    }
    all
};

fn access_handler(this: &Value, vm: &Vm, value: &[Value], _: Option<&Tuple>, def: &'static NativeDef) -> PyResult {
    let (parser, index) =
        (<&Parser>::receive(vm, this)?, HANDLERS.iter().position(|&name| name == def.name).unwrap_or(0));
    if def.kind == crate::object::NativeKind::Getter {
        return Ok(parser.handlers[index].get().into());
    }
    let handler = value.first().ok_or_else(|| error!(vm, RuntimeError, "Cannot delete attribute"))?;
    let defaults = [Event::Default as usize, Event::DefaultExpand as usize];
    if defaults.contains(&index) {
        defaults.iter().for_each(|&index| parser.handlers[index].set(None));
    } else if index == Event::CharacterData as usize {
        parser.flush(vm)?;
    }
    parser.handlers[index].set(handler.non_none().cloned());
    Ok(Value::NONE)
}

impl Parser {
    #[inline]
    pub fn handles(&self, event: Event) -> bool {
        self.handlers[event as usize].is_set()
    }

    /// Reports the text that has been held back.
    #[inline]
    pub fn flush(&self, vm: &Vm) -> PyResult<()> {
        if self.held.borrow().is_empty() {
            return Ok(());
        }
        let text = self.held.borrow().as_str().into_py(vm);
        self.held.borrow_mut().clear();
        self.handlers[Event::CharacterData as usize]
            .get()
            .map_or(Ok(()), |handler| vm.call1(&handler, &text?).map(drop))
    }

    /// Calls a handler. Without one, the default handler gets the source.
    #[inline]
    pub fn report<const N: usize>(
        &self,
        vm: &Vm,
        event: Event,
        source: &str,
        details: impl FnOnce() -> PyResult<[Value; N]>,
    ) -> Parsed<Option<Value>> {
        if !self.handles(event) {
            return self.pass_on(vm, source).map(|()| None);
        }
        self.flush(vm)?;
        Ok(self.handlers[event as usize].get().map(|handler| vm.call(&handler, &details()?)).transpose()?)
    }

    /// `report`, for details that are a tuple of Rust values.
    pub fn tell(&self, vm: &Vm, event: Event, source: &str, details: impl IntoPy) -> Parsed<Option<Value>> {
        let Some(handler) = self.handlers[event as usize].get() else { return self.pass_on(vm, source).map(|()| None) };
        self.flush(vm)?;
        Ok(Some(vm.call(&handler, details.into_py(vm)?.downcast::<Tuple>().map_or(&[], Tuple::items))?))
    }

    /// `tell`, for a declaration, which the default handler gets a word at a time.
    pub fn declare(&self, vm: &Vm, event: Event, source: &str, details: impl IntoPy) -> Parsed {
        if self.handles(event) {
            return self.tell(vm, event, "", details).map(drop);
        }
        let mut scanner = Scanner::new(source, true);
        core::iter::from_fn(|| scanner.word()).try_for_each(|word| self.pass_on(vm, word))
    }

    pub fn pass_on(&self, vm: &Vm, source: &str) -> Parsed {
        let default =
            self.handlers[Event::Default as usize].get().or_else(|| self.handlers[Event::DefaultExpand as usize].get());
        if let Some(default) = default.filter(|_| !source.is_empty()) {
            self.flush(vm)?;
            vm.call1(&default, &source.into_py(vm)?)?;
        }
        Ok(())
    }

    pub fn characters(&self, vm: &Vm, text: &str, source: &str) -> Parsed {
        let size = self.settings.buffer_size.get();
        if self.settings.buffer_text.get() && self.handles(Event::CharacterData) {
            if self.held.borrow().len() + text.len() > size {
                self.flush(vm)?;
            }
            if text.len() <= size {
                self.held.borrow_mut().push_str(text);
                return Ok(());
            }
        }
        self.report(vm, Event::CharacterData, source, || Ok([text.into_py(vm)?])).map(drop)
    }

    /// The one string that handlers get for a name.
    pub fn intern(&self, vm: &Vm, name: &str) -> PyResult {
        if let Some(known) = self.names.borrow().get(name) {
            return Ok(known.to_value());
        }
        let (text, Some(dict)) = (name.into_py(vm)?, &self.interned) else { return name.into_py(vm) };
        let known = dict.set_default(vm, &text, &text)?;
        known.exact::<Str>().inspect(|known| drop(self.names.borrow_mut().insert(name.into(), known.to_ref())));
        Ok(known)
    }
}
