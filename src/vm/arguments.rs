//! Binding the arguments of a call to the parameters of a Python function.

use super::frame::Fp;
use crate::bytecode::CodeFlags;
use crate::object::Word;
use crate::object::prelude::*;
use crate::types::function::Function;
use core::ops::Range;

struct Binding<'a> {
    vm: &'a Vm,
    frame: Fp,
    function: &'a Function,
    /// The names of the positional parameters, then of the keyword-only ones.
    names: &'a [Value],
    first: usize,
    positional: usize,
    positional_only: usize,
}

/// Fills in the parameters of a frame whose locals are all empty.
#[inline(never)]
pub fn bind(vm: &Vm, frame: Fp, receiver: Option<&Value>, args: Args) -> PyResult<()> {
    let program = frame.program();
    let (names, first) = (program.parameters(), program.first_local());
    let (positional, positional_only) = (program.positional as usize, program.positional_only as usize);
    let binding = Binding { vm, frame, function: frame.function(), names, first, positional, positional_only };

    let (values, skipped) = (args.positional(), usize::from(receiver.is_some()));
    let given = values.len() + skipped;
    let value = |index: usize| receiver.filter(|_| index == 0).unwrap_or_else(|| &values[index - skipped]).clone();
    (0..given.min(positional)).for_each(|index| binding.set(index, value(index)));
    let has_rest = program.flags.contains(CodeFlags::VARARGS);
    if has_rest {
        let rest = Tuple::from_fn(vm, given.saturating_sub(positional), |index| Ok(value(positional + index)))?;
        binding.set(names.len(), rest.into());
    }
    let others = program.flags.contains(CodeFlags::VARKEYWORDS).then(|| Dict::new(vm)).transpose()?;
    for (name, value) in args.keywords() {
        match (binding.find(name, positional_only..names.len())?, &others) {
            (Some(index), _) if binding.is_set(index) => {
                return Err(binding.error(format_args!("got multiple values for argument '{name}'")));
            }
            (Some(index), _) => binding.set(index, value.clone()),
            (None, Some(others)) => others.set(vm, &name.as_value(), value.clone())?,
            (None, None) => return Err(binding.unexpected(name, args)),
        }
    }
    if let Some(others) = others {
        binding.set(names.len() + usize::from(has_rest), others.into());
    }
    if given > positional && !has_rest {
        return Err(binding.too_many(given));
    }
    if given < positional {
        binding.fill_defaults(given)?;
    }
    if names.len() > positional { binding.fill_keyword_defaults() } else { Ok(()) }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Binding<'_> {
    #[inline(always)]
    fn set(&self, index: usize, value: Value) {
        self.frame.replace(self.first + index, value.into_word());
    }

    #[inline(always)]
    fn is_set(&self, index: usize) -> bool {
        self.frame.at(self.first + index) != Word::EMPTY
    }

    #[inline(always)]
    fn find(&self, name: &Str, among: Range<usize>) -> PyResult<Option<usize>> {
        let found = among.clone().find(|&index| self.names[index].is_object(name));
        if found.is_some() || name.is_interned() {
            return Ok(found);
        }
        for index in among {
            if self.vm.equals(&name.as_value(), &self.names[index])? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn fill_defaults(&self, given: usize) -> PyResult<()> {
        let defaults = self.function.defaults.get();
        let defaults = defaults.as_ref().map_or(&[][..], |defaults| defaults.items());
        let required = self.positional.saturating_sub(defaults.len());
        for index in given..self.positional {
            if !self.is_set(index) {
                let default = defaults.get((defaults.len() + index).wrapping_sub(self.positional));
                self.set(index, default.ok_or_else(|| self.missing("positional", 0..required))?.clone());
            }
        }
        Ok(())
    }

    fn fill_keyword_defaults(&self) -> PyResult<()> {
        let (defaults, parameters) = (self.function.keyword_defaults.get(), self.positional..self.names.len());
        let mut is_complete = true;
        for index in parameters.clone().filter(|&index| !self.is_set(index)) {
            match defaults.as_ref().map_or(Ok(None), |defaults| defaults.get(self.vm, &self.names[index]))? {
                Some(default) => self.set(index, default),
                None => is_complete = false,
            }
        }
        if is_complete { Ok(()) } else { Err(self.missing("keyword-only", parameters)) }
    }

    #[cold]
    fn error(&self, problem: core::fmt::Arguments) -> Raised {
        error!(self.vm, TypeError, "{}() {problem}", self.function.qualname.get())
    }

    fn name(&self, index: usize) -> &Str {
        self.frame.program().variable(self.first + index).0
    }

    #[cold]
    fn unexpected(&self, name: &Str, args: Args) -> Raised {
        let is_passed = |&index: &usize| args.keywords().any(|(name, _)| name.equals(self.name(index)));
        let misused = (0..self.positional_only).filter(is_passed).map(|index| self.name(index).to_string());
        match misused.collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => self.error(format_args!("got an unexpected keyword argument '{name}'")),
            names => {
                self.error(format_args!("got some positional-only arguments passed as keyword arguments: '{names}'"))
            }
        }
    }

    #[cold]
    fn missing(&self, kind: &str, among: Range<usize>) -> Raised {
        let names = among.filter(|&index| !self.is_set(index)).map(|index| format!("'{}'", self.name(index)));
        let names = names.collect::<Vec<_>>();
        let list = match &names[..] {
            [first, second] => format!("{first} and {second}"),
            [others @ .., last] if !others.is_empty() => format!("{}, and {last}", others.join(", ")),
            _ => names.concat(),
        };
        self.error(format_args!("missing {} required {kind} argument{}: {list}", names.len(), plural(names.len())))
    }

    #[cold]
    fn too_many(&self, given: usize) -> Raised {
        let most = self.positional;
        let takes = match self.function.defaults.get().map_or(0, |defaults| defaults.len()) {
            0 => format!("{most} positional argument{}", plural(most)),
            defaults => format!("from {} to {most} positional arguments", most as isize - defaults as isize),
        };
        let given = match (most..self.names.len()).filter(|&index| self.is_set(index)).count() {
            0 => format!("{given} {}", if given == 1 { "was" } else { "were" }),
            keywords => format!(
                "{given} positional argument{} (and {keywords} keyword-only argument{}) were",
                plural(given),
                plural(keywords)
            ),
        };
        self.error(format_args!("takes {takes} but {given} given"))
    }
}
