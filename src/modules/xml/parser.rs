//! `xmlparser`: it takes a document piece by piece, and cuts it into tokens.

use super::content::Nesting;
use super::entities::{Definitions, Entity};
use super::errors::{Code, ERRORS, Parsed, Stop, require};
use super::events::{HANDLER_ATTRIBUTES, HANDLERS};
use super::input::{Input, Position};
use super::scanner::{Halt, Scanner, Token};
use crate::object::prelude::*;
use crate::types::str::Name;
use alloc::rc::Rc;
use hashbrown::HashMap;

/// Expat reports text that it has to convert in pieces of this size.
const CONVERTED_PIECE: usize = 1024;
/// An unfinished token longer than this is not scanned again until it has doubled.
const LONG_TOKEN: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Prolog,
    Subset,
    Ignored,
    Content,
    Epilog,
    Finished,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub buffer_text: Cell<bool>,
    pub buffer_size: Cell<usize>,
    pub namespace_prefixes: Cell<bool>,
    pub ordered_attributes: Cell<bool>,
    pub specified_attributes: Cell<bool>,
    pub never_defers: Cell<bool>,
    /// Whether a name with a namespace starts with "{", as ElementTree writes it.
    pub opens_braces: Cell<bool>,
}

payload! {
    /// No cell stays borrowed while a handler runs.
    pub struct Parser(ParserData) of PARSER {
        pub handlers: [Field<Option<Value>>; HANDLERS.len()],
        pub interned: Option<Ref<Dict>>,
        pub names: Plain<RefCell<HashMap<String, Ref<Str>>>>,
        pub settings: Plain<Settings>,
        pub separator: Plain<Option<String>>,
        pub base: Plain<RefCell<Option<String>>>,
        pub reads_parameters: Cell<i32>,
        pub uses_foreign_dtd: Cell<bool>,
        pub is_external: bool,

        encoding: Plain<RefCell<Option<String>>>,
        input: Plain<RefCell<Input>>,
        /// Where the current token starts in the input's text.
        at: Cell<usize>,
        unfinished: Cell<usize>,
        has_tokens: Cell<bool>,
        is_busy: Cell<bool>,
        error: Cell<Option<Code>>,

        pub stage: Cell<Stage>,
        pub held: Plain<RefCell<String>>,
        pub nesting: Plain<RefCell<Nesting>>,
        pub definitions: Plain<Rc<Definitions>>,
        pub entity_depth: Cell<usize>,
        pub has_doctype: Cell<bool>,
        pub external_subset: Plain<RefCell<Option<Entity>>>,
    }
}

native_type! {
    /// Parses a document piece by piece, and calls a handler for each thing in it.
    pub static PARSER: Parser = "pyexpat.xmlparser" { members: [Parser::METHODS, Parser::SWITCHES, HANDLER_ATTRIBUTES], }
}

pub fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "xml.parsers.expat.ExpatError", &[&exc::Exception], ""))
}

impl ParserData {
    pub fn new(encoding: Option<Name>, separator: Option<String>, interned: Option<Ref<Dict>>) -> ParserData {
        ParserData {
            handlers: [const { Field::none() }; HANDLERS.len()],
            interned,
            names: Plain::default(),
            settings: Plain(Settings { buffer_size: Cell::new(8192), ..Settings::default() }),
            separator: Plain(separator),
            base: Plain::default(),
            reads_parameters: Cell::new(0),
            uses_foreign_dtd: Cell::new(false),
            is_external: false,
            encoding: Plain(RefCell::new(encoding.map(|name| name.0.into()))),
            input: Plain::default(),
            at: Cell::new(0),
            unfinished: Cell::new(0),
            has_tokens: Cell::new(false),
            is_busy: Cell::new(false),
            error: Cell::new(None),
            stage: Cell::new(Stage::Prolog),
            held: Plain::default(),
            nesting: Plain::default(),
            definitions: Plain::default(),
            entity_depth: Cell::new(0),
            has_doctype: Cell::new(false),
            external_subset: Plain::default(),
        }
    }
}

impl Parser {
    fn position(&self) -> Position {
        self.input.borrow_mut().locate(self.at.get())
    }

    fn fail<T>(&self, vm: &Vm, code: Code) -> PyResult<T> {
        self.error.set(Some(code));
        let Position { line, column, .. } = self.position();
        let raised =
            vm.error(error_class(vm)?, format_args!("{}: line {}, column {column}", ERRORS[code as usize].2, line + 1));
        let exception = vm.take_exception();
        for (name, number) in
            [(name!("code"), code as usize + 1), (name!("lineno"), line + 1), (name!("offset"), column)]
        {
            vm.set_attribute(&exception.as_value(), name, &number.into())?;
        }
        vm.restore_exception(exception);
        Err(raised)
    }

    fn root_definitions(&self, vm: &Vm) -> PyResult<&Definitions> {
        match self.is_external {
            true => Err(vm.error(error_class(vm)?, format_args!("parser must be a root parser"))),
            false => Ok(&self.definitions),
        }
    }

    fn receive_data(&self, vm: &Vm, data: &[u8], is_final: bool) -> Parsed {
        self.definitions.read.update(|size| size + data.len());
        if self.input.borrow().has_started() {
            return Ok(self.input.borrow_mut().add(vm, self.at.take(), data)?);
        }
        let (mut head, given) =
            (core::mem::take(&mut self.input.borrow_mut().undecoded), self.encoding.borrow().clone());
        let head = if head.is_empty() { data } else { head.try_extend(vm, data).map(|()| &head[..])? };
        let mut input = Input::detect(vm, head, given.as_deref(), is_final)?.unwrap_or_default();
        input.add(vm, 0, head)?;
        self.input.replace(input);
        Ok(())
    }

    /// Acts on every whole token.
    fn parse_tokens(&self, vm: &Vm, text: &str, is_final: bool) -> Parsed {
        let (mut attributes, is_converted) = (Vec::new(), !self.input.borrow().is_utf8());
        if !self.has_tokens.get() && self.position().byte == 0 && text.starts_with('\u{feff}') {
            self.at.set(3);
        }
        loop {
            let (rest, stage) = (&text[self.at.get()..], self.stage.get());
            let mut scanner = Scanner::new(rest, is_final);
            let token = match stage {
                Stage::Content => scanner.content(&mut attributes),
                Stage::Ignored => scanner.ignored().map(|()| Token::Space),
                _ => scanner.prolog(),
            };
            let (token, source) = match token {
                Ok(Token::Text) if is_converted => {
                    (Token::Text, &rest[..rest.floor_char_boundary(scanner.at.min(CONVERTED_PIECE))])
                }
                Ok(token) => (token, &rest[..scanner.at]),
                Err(Halt::Partial) => return Ok(()),
                Err(Halt::Invalid(offset)) => return Err(Stop::Malformed(Code::INVALID_TOKEN, offset)),
            };
            match (token, stage, self.has_tokens.replace(true)) {
                (Token::Instruction { target: "xml", .. }, _, false) => self.on_xml_declaration(vm, source)?,
                (_, Stage::Content, _) => self.on_content(vm, token, source, &attributes)?,
                (_, Stage::Ignored, _) => self.stage.set(Stage::Subset),
                _ => self.on_prolog(vm, token, source)?,
            }
            self.at.update(|at| at + source.len());
            if let Token::Start { is_empty: true, .. } = token {
                self.close_element(vm, "")?;
            }
        }
    }

    fn parse_piece(&self, vm: &Vm, data: &[u8], is_final: bool) -> Parsed {
        self.receive_data(vm, data, is_final)?;
        let (text, unfinished) = (self.input.borrow().text.clone(), self.unfinished.get());
        if !is_final && !self.settings.never_defers.get() && unfinished > LONG_TOKEN && text.len() < 2 * unfinished {
            return Ok(());
        }
        self.parse_tokens(vm, &text, is_final)?;
        let rest = &text[self.at.get()..];
        self.unfinished.set(rest.len());
        if !is_final {
            return Ok(());
        }
        let cut_short = if self.input.borrow().is_utf8() { Code::PARTIAL_CHAR } else { Code::UNCLOSED_TOKEN };
        require(self.input.borrow().undecoded.is_empty(), cut_short)?;
        if rest.starts_with("<![CDATA[") {
            return Err(Stop::Malformed(Code::UNCLOSED_CDATA_SECTION, rest.len()));
        }
        require(rest.is_empty(), Code::UNCLOSED_TOKEN)?;
        require(!self.is_external || self.nesting.borrow().depth() == 0, Code::ASYNC_ENTITY)?;
        require(self.is_external || self.stage.get() == Stage::Epilog, Code::NO_ELEMENTS)
            .map(|()| self.stage.set(Stage::Finished))
    }

    fn feed(&self, vm: &Vm, data: &[u8], is_final: bool) -> PyResult<i32> {
        if let Some(code) = self.error.get().or((self.stage.get() == Stage::Finished).then_some(Code::FINISHED)) {
            return self.fail(vm, code);
        }
        if self.is_busy.replace(true) {
            return raise!(vm, RuntimeError, "cannot feed a parser from one of its own handlers");
        }
        let result = self.parse_piece(vm, data, is_final);
        self.is_busy.set(false);
        match result {
            Ok(()) => self.flush(vm).map(|()| 1),
            Err(Stop::Raised(raised)) => {
                self.error.set(Some(Code::ABORTED));
                Err(raised)
            }
            Err(Stop::Malformed(code, offset)) => {
                self.at.update(|at| self.input.borrow().text.floor_char_boundary(at + offset));
                self.fail(vm, code)
            }
        }
    }
}

macro_rules! switches {
    ($($name:ident $setter:ident $text:literal)*) => {
        methods! { impl Parser as SWITCHES: $(
            #[getter]
            fn $name(&self, _vm: &Vm) -> bool {
                self.settings.$name.get()
            }

            #[setter = $text]
            fn $setter(&self, vm: &Vm, on: Option<bool>) -> PyResult<()> {
                self.settings.$name.set(on.ok_or_else(|| error!(vm, RuntimeError, "Cannot delete attribute"))?);
                if self.settings.buffer_text.get() { Ok(()) } else { self.flush(vm) }
            }
        )* }
    };
}

switches! {
    buffer_text set_buffer_text "buffer_text"
    namespace_prefixes set_namespace_prefixes "namespace_prefixes"
    ordered_attributes set_ordered_attributes "ordered_attributes"
    specified_attributes set_specified_attributes "specified_attributes"
}

methods! { impl Parser as METHODS:
    /// Parse the next piece of the document.
    #[signature = "($self, data, isfinal=False, /)"]
    pub fn Parse(&self, vm: &Vm, data: &Value, is_final: Option<bool>) -> PyResult<i32> {
        let Some(text) = data.downcast::<Str>() else { return self.feed(vm, &vm.buffer(data)?, is_final == Some(true)) };
        self.encoding.replace(Some("UTF-8".into()));
        self.feed(vm, text.to_utf8(vm)?.as_bytes(), is_final == Some(true))
    }

    /// Parse all that a binary file holds.
    #[signature = "($self, file, /)"]
    fn ParseFile(&self, vm: &Vm, file: &Value) -> PyResult<i32> {
        let read = vm.get_optional_attribute(file, name!("read"))?;
        let read = read.ok_or_else(|| error!(vm, TypeError, "argument must have 'read' attribute"))?;
        loop {
            let piece = vm.call1(&read, &(1 << 16).into())?;
            let refuse = |_| error!(vm, TypeError, "read() did not return a bytes object (type={})", piece.type_name());
            let data = vm.buffer(&piece).map_err(refuse)?;
            if self.feed(vm, &data, data.is_empty()).map(|_| data.is_empty())? {
                return Ok(1);
            }
        }
    }

    /// Set the base for relative system identifiers.
    #[signature = "($self, base, /)"]
    fn SetBase(&self, _vm: &Vm, base: Name) {
        self.base.replace(Some(base.0.into()));
    }

    /// Return the base for relative system identifiers.
    #[signature = "($self, /)"]
    fn GetBase(&self, _vm: &Vm) -> Option<String> {
        self.base.borrow().clone()
    }

    /// Return the input from the current event on.
    #[signature = "($self, /)"]
    fn GetInputContext(&self, _vm: &Vm) -> Option<Vec<u8>> {
        let input = self.input.borrow();
        self.is_busy.get().then(|| input.encoded(&input.text[self.at.get()..]))
    }

    /// Say when parameter entities and the external DTD are read.
    #[signature = "($self, flag, /)"]
    fn SetParamEntityParsing(&self, _vm: &Vm, when: i32) -> u8 {
        (!self.input.borrow().has_started()).then(|| self.reads_parameters.set(when)).is_some().into()
    }

    /// Ask for an external DTD even if the document names none.
    #[signature = "($self, flag=True, /)"]
    fn UseForeignDTD(&self, vm: &Vm, on: Option<bool>) -> PyResult<()> {
        self.uses_foreign_dtd.set(on != Some(false));
        if self.input.borrow().has_started() { self.fail(vm, Code::CANT_CHANGE_FEATURE_ONCE_PARSING) } else { Ok(()) }
    }

    /// Say whether the parser may wait for more of a very long token before it looks at it again.
    #[signature = "($self, flag, /)"]
    fn SetReparseDeferralEnabled(&self, _vm: &Vm, on: bool) {
        self.settings.never_defers.set(!on);
    }

    /// Return whether the parser may wait for more of a very long token.
    #[signature = "($self, /)"]
    fn GetReparseDeferralEnabled(&self, _vm: &Vm) -> bool {
        !self.settings.never_defers.get()
    }

    /// Set how many bytes entities may expand to before their amplification is limited.
    #[signature = "($self, threshold, /)"]
    fn SetBillionLaughsAttackProtectionActivationThreshold(&self, vm: &Vm, size: &Value) -> PyResult<()> {
        if size.int_view().is_some_and(|size| size.negative) {
            return raise!(vm, ValueError, "value must be positive");
        }
        let size = vm.to_bounded_int(size, 0, u64::MAX.into(), "unsigned long long")? as usize;
        self.root_definitions(vm).map(|definitions| definitions.free_expansion.set(Some(size)))
    }

    /// Set how many times its own size entities may make a document.
    #[signature = "($self, max_factor, /)"]
    fn SetBillionLaughsAttackProtectionMaximumAmplification(&self, vm: &Vm, factor: f64) -> PyResult<()> {
        match factor >= 1.0 {
            true => self.root_definitions(vm).map(|definitions| definitions.amplification.set(Some(factor))),
            false => Err(vm.error(error_class(vm)?, format_args!("'max_factor' must be at least 1.0"))),
        }
    }

    /// Return a parser for an external entity, with this one's handlers and declarations.
    #[signature = "($self, context, encoding=..., /)"]
    fn ExternalEntityParserCreate(&self, vm: &Vm, context: &Value, encoding: Option<Name>) -> PyResult<Ref<Parser>> {
        let mut child = ParserData::new(encoding, self.separator.0.clone(), self.interned.clone());
        child.handlers = self.handlers.each_ref().map(|handler| handler.get().into());
        (child.settings, child.definitions, child.is_external) = (self.settings.clone(), self.definitions.clone(), true);
        child.reads_parameters.set(self.reads_parameters.get());
        child.nesting.borrow_mut().namespaces.clone_from(&self.nesting.borrow().namespaces);
        child.stage.set(if context.is_none() { Stage::Subset } else { Stage::Content });
        Parser::alloc(vm, child)
    }

    #[getter]
    fn buffer_size(&self, _vm: &Vm) -> usize {
        self.settings.buffer_size.get()
    }

    #[setter = "buffer_size"]
    fn set_buffer_size(&self, vm: &Vm, size: &Value) -> PyResult<()> {
        match size.is_int().then(|| vm.to_isize(size)).transpose()? {
            None => raise!(vm, TypeError, "buffer_size must be an integer"),
            Some(..=0) => raise!(vm, ValueError, "buffer_size must be greater than zero"),
            Some(0x8000_0000..) => raise!(vm, ValueError, "buffer_size must not be greater than {}", i32::MAX),
            Some(size) if self.settings.buffer_size.replace(size as usize) == size as usize => Ok(()),
            _ => self.flush(vm),
        }
    }

    #[getter]
    fn buffer_used(&self, _vm: &Vm) -> usize {
        self.held.borrow().len()
    }

    #[getter]
    #[name = "intern"]
    fn interned_names(&self, _vm: &Vm) -> Option<Ref<Dict>> {
        self.interned.clone()
    }

    #[getter]
    fn ErrorCode(&self, _vm: &Vm) -> usize {
        self.error.get().map_or(0, |code| code as usize + 1)
    }

    #[getter]
    pub fn CurrentLineNumber(&self, _vm: &Vm) -> usize {
        self.position().line + 1
    }

    #[getter]
    pub fn CurrentColumnNumber(&self, _vm: &Vm) -> usize {
        self.position().column
    }

    #[getter]
    fn CurrentByteIndex(&self, _vm: &Vm) -> usize {
        self.position().byte
    }

    #[getter]
    fn ErrorLineNumber(&self, vm: &Vm) -> usize {
        self.CurrentLineNumber(vm)
    }

    #[getter]
    fn ErrorColumnNumber(&self, vm: &Vm) -> usize {
        self.CurrentColumnNumber(vm)
    }

    #[getter]
    fn ErrorByteIndex(&self, vm: &Vm) -> usize {
        self.CurrentByteIndex(vm)
    }
}
