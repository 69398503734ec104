//! `pyexpat`, an XML parser with Expat's interface, and `_elementtree`.

mod content;
mod element;
mod entities;
mod errors;
mod events;
mod input;
mod parser;
mod prolog;
mod scanner;
pub mod tree;
mod tree_parser;

use crate::object::prelude::*;
use crate::types::str::Name;
use errors::ERRORS;
use parser::{PARSER, Parser, ParserData, error_class};
use prolog::{CONTENT_TYPES, QUANTIFIERS};

pub static DEF: ModuleDef = ModuleDef {
    name: "pyexpat",
    doc: "An XML parser with Expat's interface.",
    functions: &[FUNCTIONS],
    types: &[],
    init,
};

/// The release of Expat whose behaviour this follows.
const VERSION: (u8, u8, u8) = (2, 5, 0);

fn submodule(vm: &Vm, parent: &Module, name: &str) -> PyResult<Ref<Module>> {
    let full_name = Str::new(vm, &format!("pyexpat.{name}"))?;
    let module = Module::new(vm, &full_name)?;
    vm.set_item(&vm.import_attribute("sys", "modules")?, &full_name.as_value(), &module.as_value())?;
    parent.add(vm, name, &module).map(|()| module)
}

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    ["error", "ExpatError"].iter().try_for_each(|name| module.add(vm, name, error_class(vm)))?;
    module.add(vm, "XMLParserType", &PARSER)?;
    module.add(vm, "version_info", VERSION)?;
    module.add(vm, "EXPAT_VERSION", format!("expat_{}.{}.{}", VERSION.0, VERSION.1, VERSION.2))?;
    module.add(vm, "native_encoding", "UTF-8")?;
    module.add(vm, "features", vec![("XML_DTD", 0).into_py(vm)?, ("XML_NS", 0).into_py(vm)?])?;
    for (number, name) in ["NEVER", "UNLESS_STANDALONE", "ALWAYS"].iter().enumerate() {
        module.add(vm, &format!("XML_PARAM_ENTITY_PARSING_{name}"), number)?;
    }

    let (errors, codes, messages) = (submodule(vm, module, "errors")?, Dict::new(vm)?, Dict::new(vm)?);
    for &(code, name, message) in ERRORS {
        let (number, message) = (Value::from(code as usize + 1), message.into_py(vm)?);
        errors.add(vm, &format!("XML_ERROR_{name}"), &message)?;
        codes.set(vm, &message, number.clone())?;
        messages.set(vm, &number, message)?;
    }
    errors.add(vm, "codes", codes)?;
    errors.add(vm, "messages", messages)?;

    let model = submodule(vm, module, "model")?;
    (1..).zip(CONTENT_TYPES).try_for_each(|(number, name)| model.add(vm, &format!("XML_CTYPE_{name}"), number))?;
    (0..).zip(QUANTIFIERS).try_for_each(|(number, (name, _))| model.add(vm, &format!("XML_CQUANT_{name}"), number))
}

/// A parameter that takes a string or `None`.
struct Setting<'a>(Name<'a>);

impl<'a> FromValue<'a> for Setting<'a> {
    fn from_value(vm: &Vm, value: &'a Value, argument: Argument) -> PyResult<Self> {
        if value.is_a(&STR) {
            Name::from_value(vm, value, argument).map(Setting)
        } else {
            Err(argument.mismatch(vm, "str or None", value))
        }
    }
}

functions! { FUNCTIONS:
    /// Return a new parser. With a separator, it joins each name to its namespace.
    #[signature = "($module, /, encoding=None, namespace_separator=None, intern=...)"]
    fn ParserCreate(vm: &Vm, encoding: Option<Setting>, separator: Option<Setting>, intern: Option<&Value>) -> PyResult<Ref<Parser>> {
        let separator = separator.map(|separator| String::from(separator.0.0));
        if separator.as_ref().is_some_and(|separator| separator.len() > 1) {
            return raise!(vm, ValueError, "namespace_separator must be at most one character, omitted, or None");
        }
        let interned = match intern {
            None => Some(Dict::new(vm)?),
            Some(given) if given.is_none() || given.is_a(&DICT) => given.downcast::<Dict>().map(Dict::to_ref),
            Some(_) => return raise!(vm, TypeError, "intern must be a dictionary"),
        };
        Parser::alloc(vm, ParserData::new(encoding.map(|encoding| encoding.0), separator, interned))
    }

    /// Return the message of an error number.
    #[signature = "($module, code, /)"]
    fn ErrorString(_vm: &Vm, code: isize) -> Option<&'static str> {
        ERRORS.get((code as usize).wrapping_sub(1)).map(|error| error.2)
    }
}
