//! What the tokens outside the root element mean: the XML declaration, and the DTD.

use super::content::character;
use super::entities::{AttributeRule, Entity};
use super::errors::{Code, Parsed, Stop, require};
use super::events::Event;
use super::parser::{Parser, Stage};
use super::scanner::{Scanner, Token, is_name, is_space};
use crate::object::prelude::*;
use alloc::rc::Rc;

pub const CONTENT_TYPES: [&str; 6] = ["EMPTY", "ANY", "MIXED", "NAME", "CHOICE", "SEQ"];
pub const QUANTIFIERS: [(&str, &str); 4] = [("NONE", ""), ("OPT", "?"), ("REP", "*"), ("PLUS", "+")];
const ATTRIBUTE_TYPES: [&str; 8] = ["CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS"];

/// The words of a declaration, taken one at a time.
struct Words<'a> {
    scanner: Scanner<'a>,
    /// Empty at the end.
    next: &'a str,
    /// It follows the word before without the space that it needs.
    is_crowded: bool,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Words<'a> {
        let mut words = Words { scanner: Scanner::new(text, true), next: "", is_crowded: false };
        words.advance();
        words
    }

    fn advance(&mut self) -> &'a str {
        let end = self.scanner.at;
        let following = core::iter::from_fn(|| self.scanner.word()).find(|word| !word.bytes().all(is_space));
        let taken = core::mem::replace(&mut self.next, following.unwrap_or(""));
        let is_open = |letter: char| letter.is_alphanumeric() || "\"'".contains(letter);
        self.is_crowded = self.scanner.at == end + self.next.len()
            && taken.ends_with(is_open)
            && self.next.starts_with(|letter| is_open(letter) || "(#".contains(letter));
        taken
    }

    fn error(&self, code: Code) -> Stop {
        Stop::Malformed(code, self.scanner.at - self.next.len())
    }

    fn require(&mut self, condition: bool) -> Parsed<&'a str> {
        match self.next {
            _ if self.is_crowded => Err(self.error(Code::INVALID_TOKEN)),
            "!" | "&" | "/" | ";" | "=" => Err(self.error(Code::INVALID_TOKEN)),
            word if word.is_empty() || !condition => Err(self.error(Code::SYNTAX)),
            _ => Ok(self.advance()),
        }
    }

    fn take(&mut self, choices: &[&str]) -> Option<&'a str> {
        (choices.contains(&self.next) && !self.is_crowded).then(|| self.advance())
    }

    fn expect(&mut self, choices: &[&str]) -> Parsed<&'a str> {
        self.require(choices.contains(&self.next))
    }

    fn name(&mut self) -> Parsed<&'a str> {
        self.require(is_name(self.next))
    }

    fn peek_literal(&self) -> Option<&'a str> {
        ['"', '\''].into_iter().find_map(|quote| self.next.strip_prefix(quote)?.strip_suffix(quote))
    }

    fn literal(&mut self) -> Parsed<&'a str> {
        let literal = self.peek_literal();
        self.require(literal.is_some()).map(|_| literal.unwrap_or(""))
    }

    /// The system and the public identifier, if they are here.
    fn external_id(&mut self, may_lack_system: bool) -> Parsed<(Option<String>, Option<String>)> {
        let Some(keyword) = self.take(&["SYSTEM", "PUBLIC"]) else { return Ok((None, None)) };
        let mut public = None;
        if keyword == "PUBLIC" {
            let is_foreign =
                |letter: char| !letter.is_ascii_alphanumeric() && !"- \r\n'()+,./:=?;!*#@$_%".contains(letter);
            if let Some(at) = self.peek_literal().and_then(|literal| literal.find(is_foreign)) {
                return Err(Stop::Malformed(Code::PUBLICID, self.scanner.at - self.next.len() + 1 + at));
            }
            public = Some(self.literal()?.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
        }
        let has_system = self.peek_literal().is_some() || public.is_none() || !may_lack_system;
        Ok((has_system.then(|| self.literal()).transpose()?.map(String::from), public))
    }

    fn model(&mut self, vm: &Vm, is_outermost: bool) -> Parsed<Value> {
        let (_depth, mut name, mut children) = (vm.recurse(" while reading a content model")?, None, Vec::new());
        let kind = if self.take(&["("]).is_some() {
            let is_mixed = is_outermost && self.take(&["#PCDATA"]).is_some();
            children.extend((!is_mixed).then(|| self.model(vm, false)).transpose()?);
            let is_choice = is_mixed || self.next == "|";
            while self.take(&[if is_choice { "|" } else { "," }]).is_some() {
                children.push(self.model(vm, false)?);
            }
            self.expect(&[")"])?;
            if is_mixed {
                "MIXED"
            } else if is_choice {
                "CHOICE"
            } else {
                "SEQ"
            }
        } else if is_outermost {
            self.expect(&["EMPTY", "ANY"])?
        } else {
            name = Some(self.name()?);
            "NAME"
        };
        let mark = self.take(&["?", "*", "+"]).unwrap_or("");
        let kind = CONTENT_TYPES.iter().position(|&known| known == kind).map(|index| index + 1);
        Ok((kind, QUANTIFIERS.iter().position(|known| known.1 == mark), name, Tuple::from_vec(vm, children))
            .into_py(vm)?)
    }

    /// A setting of the XML declaration, if it comes next.
    fn setting(&mut self, name: &str, is_valid: impl Fn(&str) -> bool, code: Code) -> Parsed<Option<&'a str>> {
        if self.take(&[name]).is_none() {
            return Ok(None);
        }
        let is_word = |value: &str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        let value =
            self.take(&["="]).and_then(|_| self.peek_literal()).filter(|value| is_word(value) && is_valid(value));
        value.ok_or_else(|| self.error(code)).map(|value| (self.advance(), Some(value)).1)
    }
}

impl Parser {
    pub fn on_xml_declaration(&self, vm: &Vm, source: &str) -> Parsed {
        let (mut words, code) = (Words::new(source), if self.is_external { Code::TEXT_DECL } else { Code::XML_DECL });
        (0..3).for_each(|_| _ = words.advance());
        let is_version = |version: &str| {
            version
                .strip_prefix("1.")
                .is_some_and(|minor| !minor.is_empty() && minor.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let version = words.setting("version", is_version, code)?;
        if version.is_none() && !self.is_external {
            return Err(words.error(code));
        }
        let encoding = words.setting("encoding", |name| name.starts_with(char::is_alphabetic), code)?;
        let standalone =
            words.setting("standalone", |answer| !self.is_external && matches!(answer, "yes" | "no"), code)?;
        if words.next != "?" || source.matches('?').count() > 2 || self.is_external && encoding.is_none() {
            return Err(words.error(code));
        }
        self.definitions.is_standalone.update(|already| already || standalone == Some("yes"));
        self.tell(
            vm,
            Event::XmlDecl,
            source,
            (version, encoding, standalone.map_or(-1, |answer| i32::from(answer == "yes"))),
        )
        .map(drop)
    }

    pub fn on_prolog(&self, vm: &Vm, token: Token, source: &str) -> Parsed {
        match (token, self.stage.get()) {
            (Token::Space | Token::Comment | Token::Instruction { .. }, _) => self.on_miscellany(vm, token, source),
            (_, Stage::Epilog) => Err(Code::JUNK_AFTER_DOC_ELEMENT.into()),
            (Token::Root, Stage::Prolog) => self.read_external_subset(vm).map(|()| self.stage.set(Stage::Content)),
            (Token::Doctype, Stage::Prolog) if !self.has_doctype.replace(true) => self.on_doctype(vm, source),
            (Token::Parameter(name), Stage::Subset) => self.on_parameter(vm, name, source),
            (Token::Declaration, Stage::Subset) => self.on_declaration(vm, source),
            (Token::SubsetEnd, Stage::Subset) if !self.is_external && self.entity_depth.get() == 0 => {
                self.end_doctype(vm, if self.handles(Event::StartDoctypeDecl) { "" } else { source })
            }
            (Token::Condition, Stage::Subset) if self.is_external => {
                let keyword = Words::new(&self.substitute_parameters(vm, &source[3..])?)
                    .expect(&["INCLUDE", "IGNORE"])?
                    .to_string();
                self.stage.set(if keyword == "IGNORE" { Stage::Ignored } else { Stage::Subset });
                Ok(())
            }
            (Token::ConditionEnd, Stage::Subset) if self.is_external => Ok(()),
            _ => Err(Code::SYNTAX.into()),
        }
    }

    fn on_doctype(&self, vm: &Vm, source: &str) -> Parsed {
        let mut words = Words::new(source);
        words.advance();
        let (name, (system, public)) = (words.name()?, words.external_id(false)?);
        let has_subset = words.expect(&["[", ">"])? == "[";
        if system.is_some() {
            let (base, system, public) = (self.base.borrow().clone(), system.clone(), public.clone());
            self.external_subset.replace(Some(Entity { base, system, public, ..Entity::default() }));
            self.note_outside_markup(vm)?;
        }
        self.declare(
            vm,
            Event::StartDoctypeDecl,
            source,
            (self.intern(vm, name)?, system, public, u8::from(has_subset)),
        )?;
        self.stage.set(Stage::Subset);
        if has_subset { Ok(()) } else { self.end_doctype(vm, "") }
    }

    fn end_doctype(&self, vm: &Vm, source: &str) -> Parsed {
        self.read_external_subset(vm)?;
        self.stage.set(Stage::Prolog);
        self.declare(vm, Event::EndDoctypeDecl, source, ())
    }

    fn read_external_subset(&self, vm: &Vm) -> Parsed {
        let foreign =
            self.uses_foreign_dtd.take().then(|| Entity { base: self.base.borrow().clone(), ..Entity::default() });
        let Some(subset) = self.external_subset.take().or(foreign).filter(|_| self.wants_parameters()) else {
            return Ok(());
        };
        self.definitions.may_be_incomplete.set(true);
        self.expand(vm, "%", &subset, "")
    }

    fn substitute_parameters(&self, vm: &Vm, text: &str) -> Parsed<String> {
        let (mut scanner, mut result) = (Scanner::new(text, true), String::new());
        while let Some(word) = scanner.word() {
            if word.starts_with('%') && word.ends_with(';') {
                require(self.is_external, Code::PARAM_ENTITY_REF)?;
                result.push(' ');
                self.append_entity_value(vm, &mut result, word)?;
                result.push(' ');
            } else {
                result.push_str(word);
            }
        }
        Ok(result)
    }

    fn on_declaration(&self, vm: &Vm, source: &str) -> Parsed {
        let (text, base) = (self.substitute_parameters(vm, source)?, self.base.borrow().clone());
        let mut words = Words::new(&text);
        match words.advance() {
            "<!ELEMENT" => {
                self.declare(vm, Event::ElementDecl, source, (self.intern(vm, words.name()?)?, words.model(vm, true)?))?
            }
            "<!NOTATION" => {
                let (name, (system, public)) = (self.intern(vm, words.name()?)?, words.external_id(true)?);
                self.declare(vm, Event::NotationDecl, source, (name, base, system, public))?;
            }
            _ if self.definitions.is_abandoned.get() => return self.pass_on(vm, source),
            "<!ATTLIST" => self.declare_attributes(vm, &mut words, source)?,
            _ => self.declare_entity(vm, &mut words, source, base)?,
        }
        words.expect(&[">"]).map(drop)
    }

    fn declare_attributes(&self, vm: &Vm, words: &mut Words, mut source: &str) -> Parsed {
        let element = words.name()?;
        while words.next != ">" {
            let (name, mut kind) = (words.name()?, String::from(words.take(&ATTRIBUTE_TYPES).unwrap_or("")));
            if kind.is_empty() {
                kind.extend([words.take(&["NOTATION"]).unwrap_or(""), words.expect(&["("])?]);
                while !kind.ends_with(')') {
                    kind.extend([words.require(true)?, words.expect(&["|", ")"])?]);
                }
            }
            let (rule, is_cdata) = (words.take(&["#REQUIRED", "#IMPLIED", "#FIXED"]), kind == "CDATA");
            let literal = matches!(rule, None | Some("#FIXED")).then(|| words.literal()).transpose()?;
            let default =
                literal.map(|literal| self.attribute_value(vm, literal, is_cdata)).transpose()?.map(String::from);
            let mut all = self.definitions.attributes.borrow_mut();
            let rules = Rc::make_mut(all.entry_ref(element).or_default());
            if rules.iter().all(|known| known.name != name) {
                rules.push(AttributeRule { name: name.into(), default: default.clone(), is_cdata });
            }
            drop(all);
            let is_required = u8::from(matches!(rule, Some("#REQUIRED" | "#FIXED")));
            self.declare(
                vm,
                Event::AttlistDecl,
                core::mem::take(&mut source),
                (element, name, kind, default, is_required),
            )?;
        }
        Ok(())
    }

    fn declare_entity(&self, vm: &Vm, words: &mut Words, source: &str, base: Option<String>) -> Parsed {
        let (percent, name, (system, public)) =
            (words.take(&["%"]).unwrap_or(""), words.name()?, words.external_id(false)?);
        let mut entity = Entity { base, system, public, ..Entity::default() };
        if entity.system.is_none() {
            self.append_entity_value(vm, entity.value.insert(String::new()), words.literal()?)?;
        } else if percent.is_empty() && words.take(&["NDATA"]).is_some() {
            entity.notation = Some(words.name()?.into());
        }
        let (key, entity) = ([percent, name].concat(), Rc::new(entity));
        if character(&key)?.is_some() || self.definitions.entities.borrow_mut().try_insert(key, entity.clone()).is_err()
        {
            return self.pass_on(vm, source);
        }
        let is_unparsed = entity.notation.is_some() && self.handles(Event::UnparsedEntityDecl);
        let mut details = vec![name.into_py(vm)?];
        if !is_unparsed {
            details.extend([percent.len().into(), entity.value.as_deref().into_py(vm)?]);
        }
        for part in [&entity.base, &entity.system, &entity.public, &entity.notation] {
            details.push(part.as_deref().into_py(vm)?);
        }
        self.declare(
            vm,
            if is_unparsed { Event::UnparsedEntityDecl } else { Event::EntityDecl },
            source,
            Tuple::from_vec(vm, details),
        )
    }
}
