//! `re.Pattern`.

use super::found::Match;
use super::matcher::Mode;
use super::program::Program;
use super::scanner::{Cursor, Scanner, Subject};
use super::substitute::substitute;
use crate::object::prelude::*;
use crate::types::iterators::rebuilder;
use crate::types::mapping_proxy::MappingProxy;
use crate::types::sequence::GENERIC;
use core::cell::OnceCell;

payload! {
    pub struct Pattern(PatternData) of PATTERN {
        pub source: Value,
        flags: i32,
        code: Vec<u32>,
        pub groups: usize,
        pub by_name: Ref<Dict>,
        pub names: Ref<Tuple>,
        /// For bytes and for strings. Many patterns are compiled and never used, so each is made when first needed.
        programs: Plain<[OnceCell<Option<Box<Program>>>; 2]>,
        /// The last replacement string, and its template.
        pub recent: Field<Option<(Value, Value)>>,
    }
}

native_type! {
    /// A compiled regular expression.
    pub static PATTERN: Pattern = "re.Pattern" {
        flags: WEAKREF,
        members: [Pattern::METHODS, GENERIC],
        slots: { hash: Pattern::hash, compare: Pattern::compare, repr: Pattern::repr },
    }
}

const FLAG_NAMES: [&str; 9] =
    ["TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL", "UNICODE", "VERBOSE", "DEBUG", "ASCII"];
const LOCALE: i32 = 4;
const UNICODE: i32 = 32;
const ASCII: i32 = 256;

impl Pattern {
    pub fn new(
        vm: &Vm,
        source: Value,
        flags: i32,
        code: Vec<u32>,
        groups: usize,
        by_name: &Dict,
        names: &Tuple,
    ) -> PyResult<Ref<Pattern>> {
        if !source.is_none() {
            Subject::new(vm, &source)?;
        }
        if groups > super::MAX_GROUPS || code.last() != Some(&super::opcode::SUCCESS) {
            return raise!(vm, RuntimeError, "invalid SRE code");
        }
        let (by_name, names, programs, recent) = (by_name.to_ref(), names.to_ref(), Plain::default(), Field::none());
        Pattern::alloc(vm, PatternData { source, flags, code, groups, by_name, names, programs, recent })
    }

    #[inline]
    pub fn program(&self, vm: &Vm, is_str: bool) -> PyResult<&Program> {
        let slot = &self.programs[usize::from(is_str)];
        if let Some(Some(program)) = slot.get() {
            return Ok(program);
        }
        if !self.source.is_none() && self.source.is_a(&STR) != is_str {
            let (pattern, object) = if is_str { ("bytes", "string") } else { ("string", "bytes") };
            return raise!(vm, TypeError, "cannot use a {pattern} pattern on a {object}-like object");
        }
        let program = slot.get_or_init(|| Program::new(&self.code, self.groups, is_str).map(Box::new));
        program.as_deref().ok_or_else(|| error!(vm, RuntimeError, "invalid SRE code"))
    }

    fn hash(&self, vm: &Vm) -> PyResult<i64> {
        Ok((vm.hash(&self.source)? ^ i64::from(self.flags)) & i64::MAX)
    }

    fn compare(&self, vm: &Vm, other: &Value, op: CompareOp) -> PyResult {
        let equal = other.exact::<Pattern>().map(|other| {
            let is_alike = self.flags == other.flags && self.source.is_a(&STR) == other.source.is_a(&STR);
            Ok(is_alike && self.code == other.code && vm.equals(&self.source, &other.source)?)
        });
        Ok(Value::from_equality(equal.transpose()?, op))
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let is_default = self.source.is_a(&STR) && self.flags & (LOCALE | UNICODE | ASCII) == UNICODE;
        let flags = if is_default { self.flags & !UNICODE } else { self.flags };
        let named = FLAG_NAMES
            .iter()
            .enumerate()
            .filter(|(bit, _)| flags >> bit & 1 != 0)
            .map(|(_, name)| format!("re.{name}"));
        let unnamed = Some(flags & !0x1ff).filter(|&rest| rest != 0).map(|rest| format!("{rest:#x}"));
        let (comma, names) = (if flags == 0 { "" } else { ", " }, named.chain(unnamed).collect::<Vec<_>>().join("|"));
        Ok(format!("re.compile({:.200}{comma}{names})", vm.repr(&self.source)?))
    }

    #[inline]
    fn first(
        &self,
        vm: &Vm,
        string: &Value,
        start: Option<isize>,
        end: Option<isize>,
        mode: Mode,
    ) -> PyResult<Option<Ref<Match>>> {
        let subject = Subject::new(vm, string)?;
        let mut cursor = Cursor::new(&subject, start, end);
        cursor.advance(vm, self, &subject, mode, |found| Match::new(vm, self, string, &found))
    }
}

methods! { impl Pattern as METHODS:
    /// Return the match at the start of the string, or None.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn r#match(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult<Option<Ref<Match>>> {
        self.first(vm, string, start, end, Mode::Match)
    }

    /// Return the match of the whole string, or None.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn fullmatch(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult<Option<Ref<Match>>> {
        self.first(vm, string, start, end, Mode::FullMatch)
    }

    /// Return the first match anywhere in the string, or None.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn search(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult<Option<Ref<Match>>> {
        self.first(vm, string, start, end, Mode::Search)
    }

    /// Return a list of the text of each match, or of its groups.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn findall(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult<Vec<Value>> {
        let (subject, mut items) = (Subject::new(vm, string)?, Vec::new());
        Cursor::new(&subject, start, end).for_each(vm, self, &subject, usize::MAX, |found| {
            let group = |index| subject.slice(vm, found.span(index).unwrap_or_default());
            match self.groups {
                0 | 1 => items.try_push(vm, group(self.groups)?),
                count => items.try_push(vm, Tuple::from_fn(vm, count, |index| group(index + 1))?.into()),
            }
        })?;
        Ok(items)
    }

    /// Return an iterator over the matches.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn finditer(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult {
        let search = vm.get_attribute(&self.scanner(vm, string, start, end)?.as_value(), name!("search"))?;
        vm.call2(&vm.builtins().get_str(name!("iter")).map_or_else(|| rebuilder(vm, name!("iter")), Ok)?, &search, &Value::NONE)
    }

    /// Return an object whose match() and search() each go on from the last match.
    #[signature = "($self, /, string, pos=0, endpos=sys.maxsize)"]
    fn scanner(&self, vm: &Vm, string: &Value, start: Option<isize>, end: Option<isize>) -> PyResult<Ref<Scanner>> {
        Scanner::new(vm, self, string, start, end)
    }

    /// Return the parts between matches, and the groups of those matches.
    #[signature = "($self, /, string, maxsplit=0)"]
    fn split(&self, vm: &Vm, string: &Value, limit: Option<isize>) -> PyResult<Vec<Value>> {
        let (subject, mut parts, mut start) = (Subject::new(vm, string)?, Vec::new(), 0);
        Cursor::new(&subject, None, None).for_each(vm, self, &subject, super::scanner::limit(limit), |found| {
            parts.try_push(vm, subject.slice(vm, (core::mem::replace(&mut start, found.end), found.start))?)?;
            (1..=self.groups).try_for_each(|index| parts.try_push(vm, found.span(index).map(|span| subject.slice(vm, span)).into_py(vm)?))
        })?;
        parts.try_push(vm, subject.slice(vm, (start, subject.len()))?).map(|()| parts)
    }

    /// Return the string with a template, or what a function returns, in place of each match.
    #[signature = "($self, /, repl, string, count=0)"]
    fn sub(&self, vm: &Vm, replacement: &Value, string: &Value, limit: Option<isize>) -> PyResult {
        Ok(substitute(vm, self, replacement, string, limit)?.0)
    }

    /// Return what sub() does, and the number of matches replaced.
    #[signature = "($self, /, repl, string, count=0)"]
    fn subn(&self, vm: &Vm, replacement: &Value, string: &Value, limit: Option<isize>) -> PyResult<(Value, usize)> {
        substitute(vm, self, replacement, string, limit)
    }

    /// Return the pattern, which cannot change.
    #[signature = "($self, /)"]
    fn __copy__(&self, _vm: &Vm) -> Value {
        self.to_value()
    }

    /// Return the pattern, which cannot change.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, _vm: &Vm, _memo: &Value) -> Value {
        self.to_value()
    }

    /// The text that it was compiled from.
    #[getter]
    fn pattern(&self, _vm: &Vm) -> &Value {
        &self.source
    }

    /// The flags that apply.
    #[getter]
    fn py_flags(&self, _vm: &Vm) -> i32 {
        self.flags
    }

    /// The number of capturing groups.
    #[getter]
    fn py_groups(&self, _vm: &Vm) -> usize {
        self.groups
    }

    /// The number of each named group.
    #[getter]
    fn groupindex(&self, vm: &Vm) -> PyResult {
        if self.by_name.is_empty() { Dict::new(vm).into_py(vm) } else { MappingProxy::new(vm, self.by_name.to_value()).into_py(vm) }
    }
}
