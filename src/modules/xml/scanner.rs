//! The tokens of XML 1.0.

use alloc::vec::Vec;

pub enum Halt {
    /// The text ends inside a token.
    Partial,
    /// The character at this offset cannot be right.
    Invalid(usize),
}

pub type Scanned<T = ()> = Result<T, Halt>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Text,
    Newline,
    Start {
        name: &'a str,
        is_empty: bool,
    },
    End(&'a str),
    Reference(&'a str),
    Section,
    Comment,
    Instruction {
        target: &'a str,
        body: &'a str,
    },
    Space,
    /// The name has its `%`.
    Parameter(&'a str),
    Doctype,
    Declaration,
    SubsetEnd,
    Condition,
    ConditionEnd,
    /// An empty token before the root element.
    Root,
    /// Something well-formed that has no place outside an element.
    Stray,
}

pub struct Attribute<'a> {
    pub offset: usize,
    pub name: &'a str,
    pub value: &'a str,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

fn is_name_start(letter: char) -> bool {
    matches!(letter, '_' | ':') || unicode_ident::is_xid_start(letter)
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(is_name_start)
}

/// A table of the bytes that need a closer look: these, and those that start a forbidden character.
const fn stops(mut bytes: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 0x20 {
        table[byte] = !matches!(byte as u8, b'\t' | b'\n' | b'\r');
        byte += 1;
    }
    table[0xEF] = true;
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
}

pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
    is_final: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, is_final: bool) -> Scanner<'a> {
        Scanner { text, at: 0, is_final }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn peek(&self) -> Scanned<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Halt::Partial)
    }

    #[inline]
    fn take(&mut self, byte: u8) -> Scanned<bool> {
        let is_there = self.peek()? == byte;
        self.at += usize::from(is_there);
        Ok(is_there)
    }

    fn invalid<T>(&self) -> Scanned<T> {
        Err(Halt::Invalid(self.at))
    }

    #[inline]
    fn expect(&mut self, bytes: &[u8]) -> Scanned {
        bytes.iter().try_for_each(|&byte| if self.take(byte)? { Ok(()) } else { self.invalid() })
    }

    #[inline]
    fn skip(&mut self, belongs: impl Fn(u8) -> bool) -> bool {
        let count = self.rest().iter().take_while(|&&byte| belongs(byte)).count();
        self.at += count;
        count != 0
    }

    /// Moves to the next stop or forbidden character, or to the end.
    #[inline]
    fn skip_to(&mut self, stops: &[bool; 256]) {
        loop {
            self.skip(|byte| !stops[usize::from(byte)]);
            match self.rest() {
                [0xEF, 0xBF, 0xBE | 0xBF, ..] => return,
                [0xEF, ..] => self.at += 3,
                _ => return,
            }
        }
    }

    #[inline]
    fn skip_name_characters(&mut self) {
        self.skip(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'-' | b'.'));
        if matches!(self.rest(), [0x80..=0xFF, ..]) {
            let (rest, belongs) =
                (&self.text[self.at..], |letter| ":-.".contains(letter) || unicode_ident::is_xid_continue(letter));
            self.at += rest.len() - rest.trim_start_matches(belongs).len();
        }
    }

    #[inline]
    fn name(&mut self) -> Scanned<&'a str> {
        let start = self.at;
        if !self.peek()?.is_ascii_alphabetic() && !is_name(&self.text[start..]) {
            return self.invalid();
        }
        self.skip_name_characters();
        self.peek().map(|_| &self.text[start..self.at])
    }

    /// What is between an `&`, which has been taken, and a `;`.
    pub fn reference(&mut self) -> Scanned<&'a str> {
        let start = self.at;
        if self.take(b'#')? {
            let radix = if self.take(b'x')? { 16 } else { 10 };
            if !self.skip(|byte| char::from(byte).is_digit(radix)) {
                return self.peek().and_then(|_| self.invalid());
            }
        } else {
            self.name()?;
        }
        self.expect(b";").map(|()| &self.text[start..self.at - 1])
    }

    /// Moves past a terminator, and returns what came before it. The stops are its first byte.
    fn until(&mut self, stops: &[bool; 256], terminator: &[u8]) -> Scanned<&'a str> {
        let start = self.at;
        loop {
            self.skip_to(stops);
            if self.rest().starts_with(terminator) {
                self.at += terminator.len();
                return Ok(&self.text[start..self.at - terminator.len()]);
            }
            self.expect(&terminator[..1])?;
        }
    }

    fn comment(&mut self) -> Scanned<Token<'a>> {
        self.expect(b"--")?;
        self.until(const { &stops(b"-") }, b"--")?;
        self.expect(b">").map(|()| Token::Comment)
    }

    fn instruction(&mut self) -> Scanned<Token<'a>> {
        let target = self.name()?;
        if target != "xml" && target.eq_ignore_ascii_case("xml") {
            return self.invalid();
        }
        let body = if self.skip(is_space) {
            self.until(const { &stops(b"?") }, b"?>")
        } else {
            self.expect(b"?>").map(|()| "")
        };
        Ok(Token::Instruction { target, body: body? })
    }

    fn attribute(&mut self) -> Scanned<Attribute<'a>> {
        let (offset, name) = (self.at, self.name()?);
        self.skip(is_space);
        self.expect(b"=")?;
        self.skip(is_space);
        let quote = if self.take(b'\'')? { b'\'' } else { self.expect(b"\"").map(|()| b'"')? };
        let start = self.at;
        loop {
            self.skip_to(const { &stops(b"<&'\"") });
            match self.peek()? {
                byte @ (b'&' | b'\'' | b'"') => {
                    self.at += 1;
                    if byte == quote {
                        return Ok(Attribute { offset, name, value: &self.text[start..self.at - 1] });
                    } else if byte == b'&' {
                        self.reference()?;
                    }
                }
                _ => return self.invalid(),
            }
        }
    }

    fn tag(&mut self, attributes: &mut Vec<Attribute<'a>>) -> Scanned<Token<'a>> {
        let name = self.name()?;
        attributes.clear();
        while self.skip(is_space) && !matches!(self.peek()?, b'/' | b'>') {
            attributes.push(self.attribute()?);
        }
        let is_empty = self.take(b'/')?;
        self.expect(b">").map(|()| Token::Start { name, is_empty })
    }

    fn characters(&mut self) -> Scanned<Token<'a>> {
        loop {
            self.skip_to(const { &stops(b"<&]\r\n") });
            match self.rest() {
                [b']', b']', b'>', ..] => return Err(Halt::Invalid(self.at + 2)),
                b"]" | b"]]" if !self.is_final => {
                    return if self.at == 0 { Err(Halt::Partial) } else { Ok(Token::Text) };
                }
                [b']', ..] => self.at += 1,
                _ => return if self.at == 0 { self.invalid() } else { Ok(Token::Text) },
            }
        }
    }

    /// The first token of an element's content.
    #[inline]
    pub fn content(&mut self, attributes: &mut Vec<Attribute<'a>>) -> Scanned<Token<'a>> {
        match self.peek()? {
            b'<' | b'&' | b'\r' | b'\n' => self.at += 1,
            _ => return self.characters(),
        }
        match self.text.as_bytes()[0] {
            b'\r' if !self.is_final || self.peek().is_ok() => self.take(b'\n').map(|_| Token::Newline),
            b'\r' | b'\n' => Ok(Token::Newline),
            b'&' => self.reference().map(Token::Reference),
            _ if self.take(b'/')? => {
                let name = self.name()?;
                self.skip(is_space);
                self.expect(b">").map(|()| Token::End(name))
            }
            _ if self.take(b'?')? => self.instruction(),
            _ if !self.take(b'!')? => self.tag(attributes),
            _ if self.peek()? == b'-' => self.comment(),
            _ => self
                .expect(b"[CDATA[")
                .and_then(|()| self.until(const { &stops(b"]") }, b"]]>"))
                .map(|_| Token::Section),
        }
    }

    fn literal(&mut self, quote: u8) -> Scanned {
        self.at += 1;
        self.until(if quote == b'"' { const { &stops(b"\"") } } else { const { &stops(b"'") } }, &[quote]).map(drop)
    }

    /// Moves past the end of a declaration, or past the `[` of a document type.
    fn declaration(&mut self) -> Scanned {
        loop {
            self.skip_to(const { &stops(b"<>['\"") });
            match self.peek()? {
                quote @ (b'"' | b'\'') => self.literal(quote)?,
                b'[' => return self.expect(b"["),
                _ => return self.expect(b">"),
            }
        }
    }

    /// The first token outside the root element.
    pub fn prolog(&mut self) -> Scanned<Token<'a>> {
        if self.skip(is_space) {
            self.at -= usize::from(!self.is_final && self.at == self.text.len() && self.text.ends_with('\r'));
            return if self.at == 0 { Err(Halt::Partial) } else { Ok(Token::Space) };
        }
        if self.take(b'%')? {
            return self.reference().map(|_| Token::Parameter(&self.text[..self.at - 1]));
        }
        if self.take(b']')? {
            let token = if self.take(b']')? { Token::ConditionEnd } else { Token::SubsetEnd };
            self.skip(is_space);
            return self.expect(b">").map(|()| token);
        }
        if !self.take(b'<')? {
            return self.stray();
        }
        match self.peek()? {
            b'?' | b'!' => self.at += 1,
            b'_' | b':' | b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => {
                self.at = 0;
                return Ok(Token::Root);
            }
            _ => return self.invalid(),
        }
        match self.peek()? {
            _ if self.text.starts_with("<?") => self.instruction(),
            b'-' => self.comment(),
            b'[' => self.expect(b"[").and_then(|()| self.until(const { &stops(b"[") }, b"[")).map(|_| Token::Condition),
            _ => match self.name()? {
                "DOCTYPE" => self.declaration().map(|()| Token::Doctype),
                "ELEMENT" | "ATTLIST" | "ENTITY" | "NOTATION" => self.declaration().map(|()| Token::Declaration),
                _ => Ok(Token::Stray),
            },
        }
    }

    fn stray(&mut self) -> Scanned<Token<'a>> {
        self.skip_name_characters();
        match self.peek() {
            Ok(quote @ (b'"' | b'\'')) if self.at == 0 => self.literal(quote).map(|()| Token::Stray),
            Ok(b'(' | b'#') if self.at == 0 => Ok(Token::Stray),
            Ok(byte) if is_space(byte) || b">),[|%".contains(&byte) || self.at > 0 && b"+*?".contains(&byte) => {
                Ok(Token::Stray)
            }
            Ok(_) => self.invalid(),
            Err(_) if self.is_final => Ok(Token::Stray),
            Err(partial) => Err(partial),
        }
    }

    /// The next word of a declaration: spaces, a literal, a name with any marks around it, or one character.
    pub fn word(&mut self) -> Option<&'a str> {
        let start = self.at;
        match self.peek().ok()? {
            _ if self.skip(is_space) => {}
            quote @ (b'"' | b'\'') => _ = self.literal(quote),
            first => {
                self.at += if self.rest().starts_with(b"<!") { 2 } else { usize::from(matches!(first, b'#' | b'%')) };
                self.skip_name_characters();
                _ = first == b'%' && self.take(b';').is_ok();
            }
        }
        self.at = self.at.max(self.text.ceil_char_boundary(start + 1));
        Some(&self.text[start..self.at])
    }

    /// Moves past the end of an ignored section, in which others may be nested.
    pub fn ignored(&mut self) -> Scanned {
        let mut depth = 1;
        while depth > 0 {
            self.skip_to(const { &stops(b"<]") });
            match self.rest() {
                [b'<', b'!', b'[', ..] => (depth, self.at) = (depth + 1, self.at + 3),
                [b']', b']', b'>', ..] => (depth, self.at) = (depth - 1, self.at + 3),
                [b'<', ..] => self.at += 1,
                _ => self.expect(b"]")?,
            }
        }
        Ok(())
    }
}
