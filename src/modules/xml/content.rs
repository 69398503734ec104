//! What the tokens inside the root element mean: elements, attributes, namespaces and references.

use super::errors::{Code, Parsed, Stop, require};
use super::events::Event;
use super::parser::{Parser, Stage};
use super::scanner::{Attribute, Scanner, Token};
use crate::object::prelude::*;
use alloc::{borrow::Cow, rc::Rc};
use hashbrown::{HashMap, HashSet};

const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

struct OpenElement {
    /// Where its name starts in `Nesting::written`, and its bindings in `Nesting::hidden`.
    name_start: usize,
    bindings_start: usize,
    reported: Value,
}

/// The elements that are open.
#[derive(Default)]
pub struct Nesting {
    elements: Vec<OpenElement>,
    written: String,
    /// The default namespace has an empty prefix.
    pub namespaces: HashMap<Rc<str>, Rc<str>>,
    hidden: Vec<(Rc<str>, Option<Rc<str>>)>,
    /// Elements that the current entity may not close.
    pub floor: usize,
    scratch: String,
}

impl Nesting {
    pub fn depth(&self) -> usize {
        self.elements.len()
    }
}

pub fn unix_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The character that a reference stands for, unless it names an entity of the DTD.
pub fn character(name: &str) -> Parsed<Option<char>> {
    let code = match name {
        "lt" => return Ok(Some('<')),
        "gt" => return Ok(Some('>')),
        "amp" => return Ok(Some('&')),
        "quot" => return Ok(Some('"')),
        "apos" => return Ok(Some('\'')),
        _ if name.starts_with("#x") => u32::from_str_radix(&name[2..], 16),
        _ if name.starts_with('#') => name[1..].parse(),
        _ => return Ok(None),
    };
    match code {
        Ok(code @ (9 | 10 | 13 | 0x20..0xD800 | 0xE000..0xFFFE | 0x10000..0x110000)) => Ok(char::from_u32(code)),
        _ => Err(Code::BAD_CHAR_REF.into()),
    }
}

/// Splits a reference, without its first character, off the front of a text.
pub fn take_reference<'a>(text: &mut &'a str) -> Parsed<&'a str> {
    let name = Scanner::new(text, true).reference().map_err(|_| Code::INVALID_TOKEN)?;
    *text = &text[name.len() + 1..];
    Ok(name)
}

impl Parser {
    /// Acts on a token of content. An empty element is left open.
    #[inline]
    pub fn on_content(&self, vm: &Vm, token: Token, source: &str, attributes: &[Attribute]) -> Parsed {
        match token {
            Token::Text => self.characters(vm, source, source),
            // In an entity, a carriage return came from a character reference.
            Token::Newline => self.characters(vm, if self.entity_depth.get() > 0 { source } else { "\n" }, source),
            Token::Start { name, is_empty } => self.open_element(
                vm,
                name,
                attributes,
                if is_empty && self.handles(Event::EndElement) { "" } else { source },
            ),
            Token::End(name) => {
                let nesting = self.nesting.borrow();
                let open = nesting.elements[nesting.floor..].last().ok_or(Code::ASYNC_ENTITY)?;
                if nesting.written[open.name_start..] != *name {
                    return Err(Stop::Malformed(Code::TAG_MISMATCH, 2));
                }
                drop(nesting);
                self.close_element(vm, source)
            }
            Token::Reference(name) => match character(name)? {
                Some(letter) => self.characters(vm, letter.encode_utf8(&mut [0; 4]), source),
                None => self.on_entity(vm, name, source),
            },
            Token::Section => self.on_section(vm, &source[9..source.len() - 3]),
            _ => self.on_miscellany(vm, token, source),
        }
    }

    pub fn on_miscellany(&self, vm: &Vm, token: Token, source: &str) -> Parsed {
        match token {
            Token::Comment => {
                self.tell(vm, Event::Comment, source, (&*unix_lines(&source[4..source.len() - 3]),)).map(drop)
            }
            Token::Instruction { target: "xml", .. } if self.stage.get() == Stage::Epilog => {
                Err(Code::JUNK_AFTER_DOC_ELEMENT.into())
            }
            Token::Instruction { target: "xml", .. } => Err(Code::MISPLACED_XML_PI.into()),
            Token::Instruction { target, body } => self
                .tell(vm, Event::ProcessingInstruction, source, (self.intern(vm, target)?, &*unix_lines(body)))
                .map(drop),
            _ => self.pass_on(vm, source),
        }
    }

    fn on_section(&self, vm: &Vm, mut text: &str) -> Parsed {
        self.tell(vm, Event::StartCdataSection, "<![CDATA[", ())?;
        while !text.is_empty() {
            let size = match text.find(['\r', '\n']) {
                Some(0) => 1 + usize::from(text.starts_with("\r\n")),
                found => found.unwrap_or(text.len()),
            };
            self.characters(vm, &unix_lines(&text[..size]), &text[..size])?;
            text = &text[size..];
        }
        self.tell(vm, Event::EndCdataSection, "]]>", ()).map(drop)
    }

    /// Replaces references and line breaks. A value that is a list of tokens also loses spare spaces.
    pub fn attribute_value<'a>(&self, vm: &Vm, text: &'a str, is_cdata: bool) -> Parsed<Cow<'a, str>> {
        if is_cdata && text.bytes().all(|byte| byte >= b' ' && byte != b'&' && byte != b'<') {
            return Ok(text.into());
        }
        let mut value = String::new();
        self.append_attribute_value(vm, &mut value, text)?;
        Ok(if is_cdata {
            value
        } else {
            value.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        }
        .into())
    }

    fn append_attribute_value(&self, vm: &Vm, value: &mut String, mut text: &str) -> Parsed {
        value.try_reserve(text.len()).map_err(|_| vm.memory_error())?;
        while let Some(at) = text.find(['&', '<', '\t', '\r', '\n']) {
            value.push_str(&text[..at]);
            let special = text.as_bytes()[at];
            text = &text[at + 1..];
            match special {
                b'<' => return Err(Code::INVALID_TOKEN.into()),
                b'\r' if text.starts_with('\n') => {}
                b'&' => {
                    let name = take_reference(&mut text)?;
                    if let Some(letter) = character(name)? {
                        value.push(letter);
                    } else if let Some(entity) = self.find_entity(name)? {
                        let text = entity.value.as_deref().ok_or(Code::ATTRIBUTE_EXTERNAL_ENTITY_REF)?;
                        self.expanding(vm, &entity, || self.append_attribute_value(vm, value, text))?;
                    }
                }
                _ => value.push(' '),
            }
        }
        value.push_str(text);
        Ok(())
    }

    /// A name with its namespace, if the parser reports those.
    fn qualify(&self, vm: &Vm, name: &str, is_element: bool) -> Parsed<Value> {
        let Some(separator) = &*self.separator else { return Ok(self.intern(vm, name)?) };
        let (prefix, local) = match name.bytes().position(|byte| byte == b':').map(|at| (&name[..at], &name[at + 1..]))
        {
            Some((prefix, local)) if prefix.is_empty() || local.is_empty() || local.contains(':') => {
                return Err(Stop::Malformed(Code::INVALID_TOKEN, 1 + name.rfind(':').unwrap_or(0)));
            }
            None if !is_element || self.nesting.borrow().namespaces.is_empty() => return Ok(self.intern(vm, name)?),
            parts => parts.unwrap_or(("", name)),
        };
        let mut nesting = self.nesting.borrow_mut();
        let mut full = core::mem::take(&mut nesting.scratch);
        full.clear();
        match nesting.namespaces.get(prefix).map(|uri| &**uri).or((prefix == "xml").then_some(XML_NAMESPACE)) {
            Some(uri) => full.extend([if self.settings.opens_braces.get() { "{" } else { "" }, uri, separator, local]),
            None => require(prefix.is_empty(), Code::UNBOUND_PREFIX).map(|()| full.push_str(name))?,
        }
        drop(nesting);
        if !prefix.is_empty() && self.settings.namespace_prefixes.get() {
            full.extend([&**separator, prefix]);
        }
        let interned = self.intern(vm, &full);
        self.nesting.borrow_mut().scratch = full;
        Ok(interned?)
    }

    fn bind(&self, vm: &Vm, prefix: &str, uri: &str) -> Parsed {
        require(prefix.is_empty() || !uri.is_empty(), Code::UNDECLARING_PREFIX)?;
        require(prefix != "xmlns", Code::RESERVED_PREFIX_XMLNS)?;
        require(prefix != "xml" || uri == XML_NAMESPACE, Code::RESERVED_PREFIX_XML)?;
        require(prefix == "xml" || uri != XML_NAMESPACE && uri != XMLNS_NAMESPACE, Code::RESERVED_NAMESPACE_URI)?;
        // A separator that no URI can have is trusted to split the name.
        let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && !"-_%.~:/?#[]@!$&'()*+,;=".contains(letter);
        let separator =
            self.separator.as_deref().and_then(|separator| separator.chars().find(|&letter| is_foreign(letter)));
        require(!separator.is_some_and(|separator| uri.contains(separator)), Code::SYNTAX)?;
        let mut nesting = self.nesting.borrow_mut();
        let old = if uri.is_empty() {
            nesting.namespaces.remove(prefix)
        } else {
            nesting.namespaces.insert(prefix.into(), uri.into())
        };
        nesting.hidden.push((prefix.into(), old));
        drop(nesting);
        let [prefix, uri] = [prefix, uri].map(|text| Some(text).filter(|text| !text.is_empty()));
        self.tell(vm, Event::StartNamespaceDecl, "", (prefix, uri)).map(drop)
    }

    /// Makes the bindings among an element's attributes, and returns the names and values of the others.
    fn read_attributes(&self, vm: &Vm, element: &str, written: &[Attribute]) -> Parsed<Vec<Value>> {
        let declared = self.definitions.attributes_of(element);
        if written.is_empty() && declared.is_none() {
            return Ok(Vec::new());
        }
        let (mut all, mut many) =
            (smallvec::SmallVec::<(&str, Cow<str>), 8>::new(), (written.len() > 8).then(HashSet::new));
        for &Attribute { offset, name, value } in written {
            if many.as_mut().map_or_else(|| all.iter().any(|earlier| earlier.0 == name), |seen| !seen.insert(name)) {
                return Err(Stop::Malformed(Code::DUPLICATE_ATTRIBUTE, offset));
            }
            let rule = declared.as_ref().and_then(|rules| rules.iter().find(|rule| rule.name == name));
            all.push((name, self.attribute_value(vm, value, rule.is_none_or(|rule| rule.is_cdata))?));
        }
        for rule in declared
            .iter()
            .flat_map(|rules| rules.iter())
            .filter(|rule| written.iter().all(|given| given.name != rule.name))
        {
            all.extend(rule.default.as_deref().map(|value| (&rule.name[..], value.into())));
        }
        let bound_prefix = |name: &str| {
            let rest = name.strip_prefix("xmlns").filter(|_| self.separator.is_some())?;
            (rest.is_empty() || rest.starts_with(':')).then(|| name.len().min(6))
        };
        all.iter().try_for_each(|(name, uri)| {
            require(*name != "xmlns:" || self.separator.is_none(), Code::INVALID_TOKEN)?;
            bound_prefix(name).map_or(Ok(()), |start| self.bind(vm, &name[start..], uri))
        })?;
        all.truncate(if self.settings.specified_attributes.get() { written.len() } else { all.len() });
        let (mut pairs, mut prefixed) = (try_vec(vm, 2 * all.len())?, 0);
        for (name, value) in all.iter().filter(|(name, _)| bound_prefix(name).is_none()) {
            pairs.extend([self.qualify(vm, name, false)?, (&**value).into_py(vm)?]);
            prefixed += usize::from(self.separator.is_some() && name.contains(':'));
        }
        if prefixed > 1 {
            let names: HashSet<_> =
                pairs.iter().step_by(2).map(|name| name.downcast::<Str>().map(Str::as_bytes)).collect();
            require(2 * names.len() == pairs.len(), Code::DUPLICATE_ATTRIBUTE)?;
        }
        Ok(pairs)
    }

    fn open_element(&self, vm: &Vm, name: &str, attributes: &[Attribute], source: &str) -> Parsed {
        let bindings_start = self.nesting.borrow().hidden.len();
        let (pairs, reported) = (self.read_attributes(vm, name, attributes)?, self.qualify(vm, name, true)?);
        let mut nesting = self.nesting.borrow_mut();
        let name_start = nesting.written.len();
        nesting.elements.try_push(vm, OpenElement { name_start, bindings_start, reported: reported.clone() })?;
        nesting.written.push_str(name);
        drop(nesting);
        let details = || {
            if self.settings.ordered_attributes.get() {
                return Ok([reported, pairs.into_py(vm)?]);
            }
            let dict = Dict::with_capacity(vm, pairs.len() / 2)?;
            pairs.chunks(2).try_for_each(|pair| dict.set(vm, &pair[0], pair[1].clone()))?;
            Ok([reported, dict.into()])
        };
        self.report(vm, Event::StartElement, source, details).map(drop)
    }

    pub fn close_element(&self, vm: &Vm, source: &str) -> Parsed {
        let open = self.nesting.borrow_mut().elements.pop().ok_or(Code::UNEXPECTED_STATE)?;
        self.nesting.borrow_mut().written.truncate(open.name_start);
        self.report(vm, Event::EndElement, source, || Ok([open.reported]))?;
        loop {
            let mut nesting = self.nesting.borrow_mut();
            let has_bindings = nesting.hidden.len() > open.bindings_start;
            let Some((prefix, old)) = nesting.hidden.pop_if(|_| has_bindings) else { break };
            match old {
                Some(uri) => nesting.namespaces.insert(prefix.clone(), uri),
                None => nesting.namespaces.remove(&prefix),
            };
            drop(nesting);
            self.tell(vm, Event::EndNamespaceDecl, "", (Some(&*prefix).filter(|prefix| !prefix.is_empty()),))?;
        }
        if self.nesting.borrow().elements.is_empty() && !self.is_external {
            self.stage.set(Stage::Epilog);
        }
        Ok(())
    }
}
