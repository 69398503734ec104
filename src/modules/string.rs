//! `_string`: the parsers behind `string.Formatter`.

use crate::object::prelude::*;
use crate::object::slots::self_iter;
use crate::types::format::template::{checked, key, take_name, take_piece, take_step};

pub static DEF: ModuleDef = ModuleDef {
    name: "_string",
    doc: "The parsers of format strings.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

payload! {
    struct Parser(ParserData) of PIECES { text: Ref<Str>, offset: Cell<usize> }
}

native_type! {
    static PIECES: Parser = "formatteriterator" { slots: { iter: self_iter, next: Parser::next_piece } }
    static STEPS: Parser = "fieldnameiterator" { slots: { iter: self_iter, next: Parser::next_step } }
}

impl Parser {
    fn new(vm: &Vm, class: &Type, text: &Value) -> PyResult<Ref<Parser>> {
        match text.downcast::<Str>() {
            Some(text) => Parser::alloc_as(vm, class, ParserData { text: text.to_ref(), offset: Cell::new(0) }),
            None => raise!(vm, TypeError, "expected str, got {}", text.type_name()),
        }
    }

    fn take(&self, take: impl FnOnce(&mut &[u8]) -> PyResult) -> PyResult {
        let mut rest = &self.text.as_bytes()[self.offset.get()..];
        let taken = take(&mut rest)?;
        self.offset.set(self.text.as_bytes().len() - rest.len());
        Ok(taken)
    }

    fn next(&self, take: impl FnOnce(&mut &[u8]) -> PyResult) -> PyResult<Option<Value>> {
        (self.offset.get() < self.text.as_bytes().len()).then(|| self.take(take)).transpose()
    }

    fn next_piece(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.next(|rest| {
            let (piece, text) = (checked(vm, take_piece(rest))?, |text| Str::from_text(vm, text));
            let field = piece.field.as_ref();
            let conversion = field.and_then(|field| field.conversion).map(|code| Str::from_code_point(vm, code));
            (text(piece.literal), field.map(|field| text(field.name)), field.map(|field| text(field.spec)), conversion)
                .into_py(vm)
        })
    }

    fn next_step(&self, vm: &Vm) -> PyResult<Option<Value>> {
        self.next(|rest| take_step(vm, rest).into_py(vm))
    }
}

functions! { FUNCTIONS:
    /// Iterate over a format string's literals, each with the name, specification and conversion of a field.
    #[signature = "($module, format_string, /)"]
    fn formatter_parser(vm: &Vm, text: &Value) -> PyResult<Ref<Parser>> {
        Parser::new(vm, &PIECES, text)
    }

    /// Return the first part of a field name, and an iterator over its attributes and keys.
    #[signature = "($module, field_name, /)"]
    fn formatter_field_name_split(vm: &Vm, text: &Value) -> PyResult {
        let steps = Parser::new(vm, &STEPS, text)?;
        (steps.take(|rest| key(vm, take_name(rest)))?, steps).into_py(vm)
    }
}
