//! `XMLParser`, which hands what a parser finds to a tree builder, and keeps a list of events for `iterparse`.

use super::Setting;
use super::events::Event;
use super::parser::{Parser, ParserData, error_class};
use super::tree::BUILDER;
use crate::object::prelude::*;

payload! {
    pub struct TreeParser(TreeParserData) of TREE_PARSER {
        parser: Field<Option<Ref<Parser>>>,
        target: Field<Value>,
        entities: Ref<Dict>,
    }
}

payload! {
    /// The handler of an event that the target's own method can't take as it is.
    struct Relay(RelayData) of RELAY {
        event: Plain<Event>,
        method: Option<Value>,
        /// The event's name, and the `append` of the list that keeps it.
        record: Option<(Value, Value)>,
    }
}

native_type! {
    /// Parses a document piece by piece, and calls a target, by default a TreeBuilder, for each thing in it.
    pub static TREE_PARSER: TreeParser = "xml.etree.ElementTree.XMLParser" { flags: BASE, members: [TreeParser::METHODS], }
    static RELAY: Relay = "_elementtree._relay" { slots: { call: Relay::call }, }
}

/// The target's methods, the names of the events that go with them, and the parser's.
const EVENTS: [(&str, &str, Event); 7] = [
    ("data", "", Event::CharacterData),
    ("start", "start", Event::StartElement),
    ("end", "end", Event::EndElement),
    ("start_ns", "start-ns", Event::StartNamespaceDecl),
    ("end_ns", "end-ns", Event::EndNamespaceDecl),
    ("comment", "comment", Event::Comment),
    ("pi", "pi", Event::ProcessingInstruction),
];

pub fn parse_error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "xml.etree.ElementTree.ParseError", &[&exc::SyntaxError], ""))
}

fn parse_error(vm: &Vm, message: Value, code: Value, position: (Value, Value)) -> PyResult {
    let error = Exception::new(vm, parse_error_class(vm)?, &[message])?;
    vm.set_attribute(&error.as_value(), name!("code"), &code)?;
    vm.set_attribute(&error.as_value(), name!("position"), &position.into_py(vm)?)?;
    Err(vm.raise(error))
}

impl Relay {
    fn call(&self, vm: &Vm, args: Args) -> PyResult {
        let or_empty = |part: &Value| part.non_none().cloned().unwrap_or_else(|| Str::empty().into());
        let names: Vec<Value>;
        let details = match *self.event {
            Event::StartNamespaceDecl | Event::EndNamespaceDecl => {
                names = args.values.iter().map(or_empty).collect();
                &names
            }
            _ => args.values,
        };
        let result = match (&self.method, *self.event) {
            (Some(method), _) => vm.call(method, details)?,
            (None, Event::StartNamespaceDecl) => Tuple::new(vm, details)?.into(),
            (None, _) => Value::NONE,
        };
        match &self.record {
            Some((name, append)) => vm.call1(append, &(name, result).into_py(vm)?),
            None => Ok(result),
        }
    }
}

impl TreeParser {
    fn parser(&self, vm: &Vm) -> PyResult<Ref<Parser>> {
        self.parser.get().ok_or_else(|| error!(vm, ValueError, "XMLParser.__init__() wasn't called"))
    }

    fn method(&self, vm: &Vm, name: &str) -> PyResult<Option<Value>> {
        vm.get_optional_attribute(&self.target.get(), &*Str::intern(vm, name.as_bytes())?)
    }

    fn connect(&self, vm: &Vm, method: &str, event: Event, record: Option<(Value, Value)>) -> PyResult<()> {
        let names_namespace = matches!(event, Event::StartNamespaceDecl | Event::EndNamespaceDecl);
        let handler = match (self.method(vm, method)?, record) {
            (method, None) if method.is_none() || !names_namespace => method,
            (method, record) => Some(Relay::alloc(vm, RelayData { event: Plain(event), method, record })?.into()),
        };
        self.parser(vm)?.handlers[event as usize].set(handler);
        Ok(())
    }

    /// Parses a piece. The two handlers that refer back to this object are there only meanwhile, so it dies at once.
    fn parse(&self, vm: &Vm, data: &Value, is_final: bool) -> PyResult {
        let parser = self.parser(vm)?;
        let own = [(Event::DefaultExpand, name!("_on_markup")), (Event::StartDoctypeDecl, name!("_on_doctype"))];
        for (event, name) in own {
            parser.handlers[event as usize].set(Some(vm.get_attribute(&self.as_value(), name)?));
        }
        let result = parser.Parse(vm, data, Some(is_final));
        own.iter().for_each(|&(event, _)| parser.handlers[event as usize].set(None));
        if result.is_ok() || !vm.exception_matches(error_class(vm)?) {
            return result.map(|_| Value::NONE);
        }
        let error = vm.take_exception().into_value();
        let part = |name| vm.get_attribute(&error, name);
        parse_error(vm, vm.str(&error)?.into(), part(name!("code"))?, (part(name!("lineno"))?, part(name!("offset"))?))
    }
}

methods! { impl TreeParser as METHODS:
    /// Create a parser that has no target yet.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<TreeParser>> {
        TreeParser::alloc_as(vm, cls, TreeParserData { parser: Field::none(), target: Value::NONE.into(), entities: Dict::new(vm)? })
    }

    /// Start a document, for a target. An encoding overrides the one that it declares.
    #[signature = "($self, /, *, target=None, encoding=None)"]
    fn __init__(&self, vm: &Vm, target: Option<Value>, encoding: Option<Setting>) -> PyResult<()> {
        let data = ParserData::new(encoding.map(|encoding| encoding.0), Some("}".into()), Some(Dict::new(vm)?));
        data.settings.buffer_text.set(true);
        data.settings.opens_braces.set(true);
        self.parser.set(Some(Parser::alloc(vm, data)?));
        self.target.set(target.map_or_else(|| vm.call(&BUILDER.as_value(), &[]), Ok)?);
        EVENTS.into_iter().try_for_each(|(method, _, event)| self.connect(vm, method, event, None))
    }

    /// Parse the next piece of the document.
    #[signature = "($self, data, /)"]
    fn feed(&self, vm: &Vm, data: &Value) -> PyResult {
        self.parse(vm, data, false)
    }

    /// Report all that has come so far.
    #[signature = "($self, /)"]
    fn flush(&self, vm: &Vm) -> PyResult {
        let parser = self.parser(vm)?;
        let before = parser.settings.never_defers.replace(true);
        self.parse(vm, &b"".as_slice().into_py(vm)?, false).inspect(|_| parser.settings.never_defers.set(before))
    }

    /// End the document, and return what the target's close() does.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult {
        self.parse(vm, &b"".as_slice().into_py(vm)?, true)?;
        self.method(vm, "close")?.map_or(Ok(Value::NONE), |close| vm.call(&close, &[]))
    }

    /// Parse all that a file holds, and return the root.
    #[signature = "($self, file, /)"]
    fn _parse_whole(&self, vm: &Vm, file: &Value) -> PyResult {
        self.parser(vm)?;
        let read = vm.get_attribute(file, name!("read"))?;
        loop {
            let piece = vm.call1(&read, &(1 << 16).into())?;
            if !(piece.is_a(&STR) || piece.is_a(&BYTES)) || vm.len(&piece)? == 0 {
                return self.close(vm);
            }
            self.feed(vm, &piece)?;
        }
    }

    /// Append each of these events to a queue as it happens.
    #[signature = "($self, events_queue, events_to_report=None, /)"]
    fn _setevents(&self, vm: &Vm, queue: &Value, wanted: Option<&Value>) -> PyResult<()> {
        self.parser(vm)?;
        let append = vm.get_attribute(queue, name!("append"))?;
        for name in wanted.map_or_else(|| Ok(vec![name!("end").into()]), |wanted| vm.collect(wanted))? {
            let text = name.downcast::<Str>().map(Str::as_bytes).or(name.downcast::<Bytes>().map(Bytes::as_bytes));
            let text = text.ok_or_else(|| error!(vm, ValueError, "invalid events sequence"))?;
            let Some(&(method, _, event)) = EVENTS[1..].iter().find(|known| known.1.as_bytes() == text) else {
                return raise!(vm, ValueError, "unknown event '{}'", String::from_utf8_lossy(text));
            };
            self.connect(vm, method, event, Some((name, append.clone())))?;
        }
        Ok(())
    }

    /// Take what no other handler does, of which only references to entities matter.
    #[signature = "($self, text, /)"]
    fn _on_markup(&self, vm: &Vm, text: &str) -> PyResult {
        let Some(name) = text.strip_prefix('&').and_then(|rest| rest.strip_suffix(';')) else { return Ok(Value::NONE) };
        let parser = self.parser(vm)?;
        if let Some(value) = self.entities.get(vm, &name.into_py(vm)?)? {
            return parser.handlers[Event::CharacterData as usize].get().map_or(Ok(Value::NONE), |data| vm.call1(&data, &value));
        }
        let (line, column) = (parser.CurrentLineNumber(vm), parser.CurrentColumnNumber(vm));
        let message = format!("undefined entity {text}: line {line}, column {column}").into_py(vm)?;
        parse_error(vm, message, (super::errors::Code::UNDEFINED_ENTITY as usize + 1).into(), (line.into(), column.into()))
    }

    /// Tell the target of the document's type.
    #[signature = "($self, name, system, public, has_subset, /)"]
    fn _on_doctype(&self, vm: &Vm, name: Value, system: Value, public: Value, _has_subset: bool) -> PyResult<()> {
        if let Some(method) = self.method(vm, "doctype")? {
            return vm.call(&method, &[name, public, system]).map(drop);
        }
        if !vm.has_attribute(&self.as_value(), name!("doctype"))? {
            return Ok(());
        }
        let advice = "Define doctype() method on the TreeBuilder target.";
        vm.warn(&exc::RuntimeWarning, 1, format_args!("The doctype() method of XMLParser is ignored.  {advice}"))
    }

    /// The text of each entity that the document may use and not declare.
    #[getter]
    fn entity(&self, _vm: &Vm) -> Ref<Dict> {
        self.entities.clone()
    }

    /// What gets the events.
    #[getter]
    fn py_target(&self, _vm: &Vm) -> Value {
        self.target.get()
    }

    /// The release of Expat whose behaviour the parser follows.
    #[getter]
    fn version(&self, _vm: &Vm) -> String {
        let (major, minor, patch) = super::VERSION;
        format!("Expat {major}.{minor}.{patch}")
    }
}
