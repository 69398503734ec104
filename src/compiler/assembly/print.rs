//! Writes a code object as text that assembles back to it. A table is spelled out only if its order can't be inferred.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Operand, constants, decoded, operand, suspension};
use crate::bytecode::{
    CodeFlags, CodeUnit, Constant, Instruction, Instructions, LocalKind, Text, exception_table, line_table,
};
use crate::compiler::disassemble::spelling;
use crate::compiler::ordered::Ordered;

pub fn print(unit: &CodeUnit) -> String {
    let mut output = String::new();
    Printer::new(unit, String::new(), &mut output).body(CodeFlags::empty(), 0);
    output
}

struct Printer<'a> {
    unit: &'a CodeUnit,
    indent: String,
    output: &'a mut String,
    /// How each constant is written.
    constants: Vec<String>,
}

fn word(name: &Text) -> String {
    if name.is_empty() { "''".into() } else { String::from_utf8_lossy(name).into() }
}

/// A function's parameter list, and how many variables it names.
fn parameters(unit: &CodeUnit) -> (String, usize) {
    let mut names = unit.local_names.iter().map(word);
    let mut parts: Vec<String> = names.by_ref().take(unit.arg_count as usize).collect();
    let keyword_only: Vec<String> = names.by_ref().take(unit.keyword_only_count as usize).collect();
    let [rest, keywords] = [CodeFlags::VARARGS, CodeFlags::VARKEYWORDS]
        .map(|flag| unit.flags.contains(flag).then(|| names.next()).flatten());
    let count = unit.local_names.len() - names.len();
    if (1..=parts.len()).contains(&(unit.positional_only_count as usize)) {
        parts.insert(unit.positional_only_count as usize, "/".into());
    }
    parts.extend((rest.is_some() || !keyword_only.is_empty()).then(|| format!("*{}", rest.unwrap_or_default())));
    parts.extend(keyword_only.into_iter().chain(keywords.map(|name| format!("**{name}"))));
    (parts.join(", "), count)
}

impl<'a> Printer<'a> {
    fn new(unit: &'a CodeUnit, indent: String, output: &'a mut String) -> Printer<'a> {
        Printer { unit, indent, output, constants: Vec::new() }
    }

    fn line(&mut self, text: &str) {
        self.output.extend([&self.indent, text.trim_end(), "\n"]);
    }

    fn definition(&mut self, inner: &CodeUnit) -> String {
        let plain: String = word(&inner.name)
            .trim_matches(['<', '>'])
            .chars()
            .map(|letter| if letter.is_alphanumeric() { letter } else { '_' })
            .collect();
        let is_taken = |name: &String| self.constants.iter().any(|text| text.strip_prefix('@') == Some(name));
        let name = if is_taken(&plain) { format!("{plain}.{}", self.constants.len()) } else { plain };
        let (is_function, is_async) = (
            inner.flags.contains(CodeFlags::OPTIMIZED),
            inner.flags.intersects(CodeFlags::COROUTINE | CodeFlags::ASYNC_GENERATOR),
        );
        let (list, count) = if is_function { parameters(inner) } else { Default::default() };
        self.line(&if is_function {
            format!("{}def {name}({list}):", if is_async { "async " } else { "" })
        } else {
            format!("class {name}:")
        });
        let mut printer = Printer::new(inner, format!("{}    ", self.indent), self.output);
        for (directive, text) in [(".name", &inner.name), (".qualname", &inner.qualname)]
            .into_iter()
            .filter(|(_, text)| text[..] != *name.as_bytes())
        {
            printer.line(&format!("{directive} {}", constants::write(&Constant::Str(text.clone()))));
        }
        if !self.indent.is_empty() && inner.qualname[..] == *name.as_bytes() {
            printer.line(&format!(".qualname '{name}'"));
        }
        let header =
            CodeFlags::OPTIMIZED | CodeFlags::NEWLOCALS | inner.flags & (CodeFlags::VARARGS | CodeFlags::VARKEYWORDS);
        printer.body(
            if is_function { header | suspension(is_async, decoded(&inner.code)) } else { CodeFlags::empty() },
            count,
        );
        self.output.push('\n');
        format!("@{name}")
    }

    /// Whether a table of `length` entries, the first `known` of them given, is in the order in which it is used.
    fn is_inferred(&self, length: usize, known: usize, index: impl Fn(Operand, u32) -> Option<u32>) -> bool {
        let used = decoded(&self.unit.code).filter_map(|(opcode, arg)| index(operand(opcode), arg));
        (0..known as u32).chain(used).collect::<Ordered<u32>>().iter().copied().eq(0..length as u32)
    }

    fn variables(&self, kind: LocalKind) -> Vec<String> {
        self.unit
            .local_names
            .iter()
            .zip(&self.unit.local_kinds)
            .filter(|(_, bits)| *bits & kind.bits() != 0)
            .map(|(name, _)| word(name))
            .collect()
    }

    fn body(&mut self, implied_flags: CodeFlags, parameters: usize) {
        let unit = self.unit;
        for constant in &unit.constants {
            let text =
                if let Constant::Code(inner) = constant { self.definition(inner) } else { constants::write(constant) };
            self.constants.push(text);
        }
        if unit.flags != implied_flags {
            self.line(&format!(".flags {:#x}", unit.flags.bits()));
        }
        let (locals, mut lists) = (self.variables(LocalKind::LOCAL), Vec::new());
        if !self.is_inferred(locals.len(), parameters, |operand, arg| (operand == Operand::Local).then_some(arg)) {
            lists.push((".locals", locals));
        }
        if !self.is_inferred(unit.names.len(), 0, |operand, arg| {
            if let Operand::Name(flags) = operand { Some(arg >> flags.len()) } else { None }
        }) {
            lists.push((".names", unit.names.iter().map(word).collect()));
        }
        lists.extend([(".cells", self.variables(LocalKind::CELL)), (".free", self.variables(LocalKind::FREE))]);
        for (directive, names) in lists {
            names.chunks(8).for_each(|names| self.line(&format!("{directive} {}", names.join(" "))));
        }
        let count = unit.constants.len();
        let pinned = [0, 1].into_iter().find(|&known| {
            self.is_inferred(count, known, |operand, arg| (operand == Operand::Constant).then_some(arg))
        });
        (0..pinned.unwrap_or(count)).for_each(|index| self.line(&format!(".const {}", self.constants[index])));
        self.instructions();
    }

    fn instructions(&mut self) {
        let unit = self.unit;
        let handlers: Vec<_> = exception_table::entries(&unit.exception_table).collect();
        let targets = Instructions::new(&unit.code).flatten().filter_map(|instruction| instruction.target());
        let places: BTreeSet<u32> =
            targets.chain(handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target])).collect();
        let places: Vec<u32> = places.into_iter().collect();
        let label = |offset: u32| places.binary_search(&offset).ok().map(|index| format!("L{}", index + 1));
        let (lines, mut last_line) = (line_table::LineIndex::new(&unit.line_table, unit.first_line), None);
        for instruction in Instructions::new(&unit.code).flatten() {
            label(instruction.start).inspect(|label| self.line(&format!("{label}:")));
            let argument = instruction
                .target()
                .map_or_else(|| self.argument(instruction), label)
                .unwrap_or_else(|| format!("{}", instruction.arg));
            let line =
                lines.line_at(instruction.offset).filter(|&line| line > 0 && last_line.replace(line) != Some(line));
            self.line(&format!(
                "{:<25} {argument:<24}{}",
                instruction.opcode.name(),
                line.map_or(String::new(), |line| format!(" # line {line}"))
            ));
        }
        label(unit.code.len() as u32 / 2).inspect(|label| self.line(&format!("{label}:")));
        for handler in handlers {
            let [start, end, target] =
                [handler.start, handler.end, handler.target].map(|offset| label(offset).unwrap_or_default());
            self.line(&format!(
                ".except {start} {end} {target} depth {}{}",
                handler.depth,
                if handler.push_lasti { " lasti" } else { "" }
            ));
        }
    }

    /// `None` where only the number will do.
    fn argument(&self, Instruction { opcode, arg, .. }: Instruction) -> Option<String> {
        let unit = self.unit;
        let variable = |kinds: LocalKind| {
            let name = unit.local_names.get(arg as usize)?;
            let first = unit
                .local_names
                .iter()
                .zip(&unit.local_kinds)
                .position(|(other, bits)| other == name && bits & kinds.bits() != 0);
            (first == Some(arg as usize)).then(|| word(name))
        };
        match operand(opcode) {
            Operand::None => Some(String::new()),
            Operand::Number | Operand::Label => None,
            Operand::Constant => self.constants.get(arg as usize).cloned(),
            Operand::Name(flags) => {
                let set = flags.iter().enumerate().filter(|(bit, _)| arg >> bit & 1 == 1);
                Some(
                    set.fold(word(unit.names.get((arg >> flags.len()) as usize)?), |text, (_, flag)| text + " " + flag),
                )
            }
            Operand::Local => variable(LocalKind::LOCAL),
            Operand::Cell => variable(LocalKind::CELL | LocalKind::FREE),
            Operand::Choice => spelling(opcode, arg),
        }
    }
}
