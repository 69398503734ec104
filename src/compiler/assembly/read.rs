//! The assembler.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::{Operand, constants, operand, suspension};
use crate::bytecode::{CodeFlags, CodeUnit, Constant, Opcode, Position};
use crate::compiler::disassemble::spelling;
use crate::compiler::flow::{Label, Op, Protection, Sequence, Variables, assemble_verbatim};
use crate::compiler::ordered::Ordered;
use crate::compiler::{Context, Error, Result};

/// What is left of a line.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: i32,
    whole: &'a str,
    rest: &'a str,
    /// The word that was read last.
    word: &'a str,
}

impl<'a> Line<'a> {
    fn indent(&self) -> usize {
        self.whole.len() - self.whole.trim_start().len()
    }

    fn next_word(&mut self) -> Option<&'a str> {
        let rest = self.rest.trim_start();
        let length = rest.find(|character: char| character.is_whitespace() || character == '#').unwrap_or(rest.len());
        if length > 0 {
            (self.word, self.rest) = rest.split_at(length);
        }
        (length > 0).then_some(self.word)
    }

    fn require(&mut self, what: &str) -> Result<&'a str> {
        self.next_word().map_or_else(|| self.fail(format!("expected {what}")), Ok)
    }

    /// An empty name is written as a pair of quotes.
    fn name(&mut self) -> Result<&'a str> {
        self.require("a name").map(|name| if name == "''" { "" } else { name })
    }

    fn number(&mut self) -> Result<u32> {
        let word = self.require("a number")?;
        word.strip_prefix("0x")
            .map_or_else(|| word.parse(), |digits| u32::from_str_radix(digits, 16))
            .or_else(|_| self.fail("expected a number"))
    }

    fn at(&self) -> Position {
        let column = (self.word.as_ptr().addr() - self.whole.as_ptr().addr()) as i32;
        Position { line: self.number, end_line: self.number, column, end_column: column + self.word.len() as i32 }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Error::syntax(self.at(), message))
    }
}

/// One code object.
#[derive(Default)]
struct Assembler<'a> {
    unit: CodeUnit,
    is_async: bool,
    given_flags: Option<CodeFlags>,
    /// Arguments that name cells wait until all the variables are known.
    code: Vec<(Position, Op, core::result::Result<u32, Line<'a>>)>,
    /// Each label's first mention, and its place in `code`.
    labels: Ordered<&'a str>,
    places: Vec<(Position, Option<usize>)>,
    protections: Vec<Protection>,
    constants: Ordered<Constant>,
    names: Ordered<&'a str>,
    variables: Variables<'a>,
    definitions: HashMap<&'a str, Rc<CodeUnit>>,
}

pub fn assemble(context: &Context, text: &str, filename: &[u8]) -> Result<CodeUnit> {
    let lines = text.lines().zip(1..).map(|(whole, number)| Line { number, whole, rest: whole, word: whole.trim() });
    let lines: Vec<Line> = lines.filter(|line| !line.word.is_empty() && !line.word.starts_with('#')).collect();
    let name: Rc<[u8]> = b"<module>"[..].into();
    let unit =
        CodeUnit { qualname: name.clone(), name, filename: filename.into(), first_line: 1, ..CodeUnit::default() };
    let start = Position { line: 1, end_line: 1, column: 0, end_column: 0 };
    Assembler { unit, ..Assembler::default() }.body(context, &lines, start).map_err(|mut error| {
        error.text = text.lines().nth((error.at.line - 1) as usize).map(String::from);
        error
    })
}

impl<'a> Assembler<'a> {
    fn body(mut self, context: &Context, mut lines: &[Line<'a>], header: Position) -> Result<CodeUnit> {
        context.descend()?;
        while let Some(&(mut line)) = lines.split_off_first() {
            match line.require("an instruction")? {
                "def" | "async" | "class" => {
                    let length = lines.iter().take_while(|inner| inner.indent() > line.indent()).count();
                    self.definition(context, line, lines.split_off(..length).unwrap_or_default())?;
                    continue;
                }
                word if word.starts_with('.') => self.directive(context, &mut line)?,
                word if let Some(name) = word.strip_suffix(':') => {
                    let label = self.label(name, line.at());
                    if self.places[label.0 as usize].1.replace(self.code.len()).is_some() {
                        return line.fail(format!("label '{name}' is defined twice"));
                    }
                }
                _ => self.instruction(context, &mut line)?,
            }
            if let Some(extra) = line.next_word() {
                return line.fail(format!("unexpected '{extra}'"));
            }
        }
        self.finish(header)
    }

    fn definition(&mut self, context: &Context, line: Line<'a>, body: &[Line<'a>]) -> Result {
        let mut inner = Assembler { is_async: line.word == "async", ..Assembler::default() };
        let rest = line.rest.split('#').next().unwrap_or_default().trim();
        let signature =
            if inner.is_async { rest.strip_prefix("def ") } else { Some(rest) }.and_then(|rest| rest.strip_suffix(':'));
        let name = match signature
            .map(|signature| (signature, signature.strip_suffix(')').and_then(|call| call.split_once('('))))
        {
            Some((name, None)) if line.word == "class" => name.trim(),
            Some((_, Some((name, parameters)))) if line.word != "class" => {
                inner.parameters(parameters, line)?;
                name.trim()
            }
            _ => return line.fail("expected 'def name(parameters):' or 'class name:'"),
        };
        let parent = &self.unit;
        let separator: &[u8] = if parent.flags.contains(CodeFlags::OPTIMIZED) { b".<locals>." } else { b"." };
        let qualname = if *parent.name == *b"<module>" {
            name.into()
        } else {
            [&parent.qualname, separator, name.as_bytes()].concat()
        };
        inner.unit = CodeUnit {
            name: name.as_bytes().into(),
            qualname: qualname.into(),
            filename: parent.filename.clone(),
            first_line: line.number,
            ..inner.unit
        };
        if self.definitions.insert(name, Rc::new(inner.body(context, body, line.at())?)).is_some() {
            return line.fail(format!("'{name}' is defined twice"));
        }
        Ok(())
    }

    fn parameters(&mut self, list: &'a str, line: Line) -> Result {
        let (unit, mut named, mut variadic, mut after_star) = (&mut self.unit, Vec::new(), Vec::new(), false);
        unit.flags = CodeFlags::OPTIMIZED | CodeFlags::NEWLOCALS;
        for part in list.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let name = part.trim_start_matches('*');
            match (part.len() - name.len(), name) {
                _ if name.contains([' ', '=', ':']) => {
                    return line.fail("defaults and annotations are operands of MAKE_FUNCTION, not part of the header");
                }
                _ if unit.flags.contains(CodeFlags::VARKEYWORDS) => {
                    return line.fail("no parameter can follow the one with **");
                }
                (0, "/") if !after_star => unit.positional_only_count = unit.arg_count,
                (0, _) => {
                    *if after_star { &mut unit.keyword_only_count } else { &mut unit.arg_count } += 1;
                    named.push(name);
                }
                (1, "") if !after_star => after_star = true,
                (stars @ (1 | 2), _) if !name.is_empty() && (stars == 2 || !after_star) => {
                    unit.flags |= if stars == 1 { CodeFlags::VARARGS } else { CodeFlags::VARKEYWORDS };
                    after_star = true;
                    variadic.push(name);
                }
                _ => return line.fail(format!("misplaced '{part}'")),
            }
        }
        self.variables.locals = named.iter().chain(&variadic).copied().collect();
        if self.variables.locals.len() == named.len() + variadic.len() {
            Ok(())
        } else {
            line.fail("a parameter is repeated")
        }
    }

    fn label(&mut self, name: &'a str, at: Position) -> Label {
        let label = Label(self.labels.add(name));
        self.places.resize(self.labels.len(), (at, None));
        label
    }

    fn target(&mut self, line: &mut Line<'a>) -> Result<Label> {
        Ok(self.label(line.require("a label")?, line.at()))
    }

    fn constant(&self, context: &Context, line: &mut Line<'a>) -> Result<Constant> {
        let text = line.rest.trim();
        if let Some(name) = line.require("a constant")?.strip_prefix('@') {
            return self
                .definitions
                .get(name)
                .cloned()
                .map(Constant::Code)
                .map_or_else(|| line.fail(format!("no 'def {name}' or 'class {name}' comes before this")), Ok);
        }
        (line.word, line.rest) = (text, "");
        constants::read(context, text).map_or_else(|| line.fail("expected a constant"), Ok)
    }

    fn directive(&mut self, context: &Context, line: &mut Line<'a>) -> Result {
        let (directive, at, variables) = (line.word, line.at(), &mut self.variables);
        let list = match directive {
            ".names" => &mut self.names,
            ".locals" => &mut variables.locals,
            ".cells" => &mut variables.cells,
            ".free" => &mut variables.free,
            ".const" => return self.constant(context, line).map(|constant| _ = self.constants.add(constant)),
            ".flags" => return line.number().map(|bits| self.given_flags = Some(CodeFlags::from_bits_retain(bits))),
            ".name" | ".qualname" => {
                let Constant::Str(text) = self.constant(context, line)? else { return line.fail("expected a string") };
                *if directive == ".name" { &mut self.unit.name } else { &mut self.unit.qualname } = text;
                return Ok(());
            }
            ".except" => {
                let (start, end, handler) = (self.target(line)?, self.target(line)?, self.target(line)?);
                let mut protection = Protection { start, end, handler, depth: None, wants_lasti: false, at };
                while let Some(word) = line.next_word() {
                    match word {
                        "depth" => protection.depth = Some(line.number()?.min(1 << 24)),
                        "lasti" => protection.wants_lasti = true,
                        _ => return line.fail("expected 'depth N' or 'lasti'"),
                    }
                }
                self.protections.push(protection);
                return Ok(());
            }
            _ => return line.fail(format!("unknown directive '{directive}'")),
        };
        while let Ok(name) = line.name() {
            list.add(name);
        }
        Ok(())
    }

    fn instruction(&mut self, context: &Context, line: &mut Line<'a>) -> Result {
        let (name, start) = (if line.word == "JUMP" { "JUMP_FORWARD" } else { line.word }, line.at());
        let opcode = match Opcode::ALL.iter().find(|opcode| opcode.name() == name) {
            Some(Opcode::Cache | Opcode::ExtendedArg) => {
                return line.fail(format!("the assembler adds {name} where it is needed"));
            }
            Some(&opcode) => opcode,
            None => return line.fail(format!("unknown opcode '{name}'")),
        };
        let arg = match operand(opcode) {
            Operand::None => Ok(0),
            Operand::Number => Ok(line.number()?),
            Operand::Label => Ok(self.target(line)?.0),
            Operand::Constant => Ok(self.constants.add(self.constant(context, line)?)),
            Operand::Name(flags) => {
                let mut arg = self.names.add(line.name()?) << flags.len();
                while let Some(word) = line.next_word() {
                    arg |= 1
                        << flags
                            .iter()
                            .position(|&flag| flag == word)
                            .map_or_else(|| line.fail(format!("unexpected '{word}'")), Ok)?;
                }
                Ok(arg)
            }
            Operand::Local | Operand::Cell
                if line.rest.trim_start().starts_with(|first: char| first.is_ascii_digit()) =>
            {
                Ok(line.number()?)
            }
            Operand::Local => {
                let name = line.name()?;
                if opcode == Opcode::LoadFastAndClear && !self.unit.flags.contains(CodeFlags::OPTIMIZED) {
                    self.variables.hidden.insert(name);
                }
                Ok(self.variables.locals.add(name))
            }
            Operand::Cell => {
                let name = line.name()?;
                if opcode == Opcode::MakeCell && self.variables.free.find(&name).is_none() {
                    self.variables.cells.add(name);
                }
                Err(*line)
            }
            Operand::Choice => {
                let word = line.require("an operator")?;
                let found = (0..128).filter(|&arg| {
                    opcode != Opcode::CompareOp
                        || crate::bytecode::CompareOp::from_arg(arg).is_some_and(|op| op.to_arg() == arg)
                });
                Ok(found
                    .into_iter()
                    .find(|&arg| spelling(opcode, arg).is_some_and(|text| text == word))
                    .map_or_else(|| line.fail(format!("{name} has no '{word}'")), Ok)?)
            }
        };
        let op = match opcode {
            Opcode::JumpForward | Opcode::JumpBackward => Op::Jump,
            Opcode::JumpBackwardNoInterrupt => Op::JumpNoInterrupt,
            _ => Op::Real(opcode),
        };
        self.code.push((start.to(line.at()), op, arg));
        Ok(())
    }

    fn finish(mut self, header: Position) -> Result<CodeUnit> {
        let (slots, variables, mut sequence) =
            (self.variables.lay_out(&mut self.unit), &self.variables, Sequence::default());
        for (name, &(at, place)) in self.labels.iter().zip(&self.places) {
            sequence.label_at(place.ok_or_else(|| Error::syntax(at, format!("unknown label '{name}'")))?);
        }
        let real = self.code.iter().filter_map(|(_, op, arg)| {
            if let Op::Real(opcode) = op { Some((*opcode, arg.unwrap_or(0))) } else { None }
        });
        self.unit.flags = self.given_flags.unwrap_or(self.unit.flags | suspension(self.is_async, real));
        for (at, op, arg) in self.code {
            let arg = arg.or_else(|line| {
                let cell = variables
                    .cells
                    .find(&line.word)
                    .or_else(|| Some(variables.cells.len() as u32 + variables.free.find(&line.word)?));
                cell.map_or_else(
                    || line.fail(format!("'{}' needs MAKE_CELL, or a place in .free", line.word)),
                    |cell| Ok(slots[cell as usize]),
                )
            })?;
            sequence.push(at, op, arg);
        }
        self.unit.constants = self.constants.to_vec();
        self.unit.names = self.names.iter().map(|name| name.as_bytes().into()).collect();
        assemble_verbatim(sequence, &self.protections, header, &mut self.unit)?;
        Ok(self.unit)
    }
}
