//! `re.Match`.

use super::matcher::UNSET;
use super::pattern::Pattern;
use super::scanner::{Found, Subject};
use crate::object::prelude::*;
use crate::types::sequence::GENERIC;
use smallvec::SmallVec;

payload! {
    pub struct Match(MatchData) of MATCH {
        pattern: Ref<Pattern>,
        string: Value,
        window: Plain<(usize, usize)>,
        whole: Plain<(usize, usize)>,
        marks: Plain<SmallVec<usize, 7>>,
    }
}

native_type! {
    /// Where a regular expression and its groups matched.
    static MATCH: Match = "re.Match" {
        members: [Match::METHODS, GENERIC],
        slots: { getitem: Match::item, repr: Match::repr },
    }
}

impl Match {
    #[inline]
    pub fn new(vm: &Vm, pattern: &Pattern, string: &Value, found: &Found) -> PyResult<Ref<Match>> {
        let (window, whole, marks) =
            (Plain(found.window), Plain((found.start, found.end)), Plain(SmallVec::from(found.marks)));
        Match::alloc(vm, MatchData { pattern: pattern.to_ref(), string: string.clone(), window, whole, marks })
    }

    #[inline]
    fn found(&self) -> Found<'_> {
        Found { start: self.whole.0.0, end: self.whole.0.1, marks: &self.marks, window: *self.window }
    }

    /// The number of a group that is given by number or by name.
    #[inline]
    fn number(&self, vm: &Vm, group: Option<&Value>) -> PyResult<usize> {
        let number = match group {
            None => return Ok(0),
            Some(group) if vm.is_index(group) => Some(vm.to_clamped_index(group)? as usize),
            Some(_) if self.pattern.by_name.is_empty() => None,
            Some(name) => {
                self.pattern.by_name.get(vm, name)?.and_then(|number| number.as_i64()).map(|number| number as usize)
            }
        };
        number.filter(|&number| number <= self.pattern.groups).ok_or_else(|| error!(vm, IndexError, "no such group"))
    }

    #[inline]
    fn text(&self, vm: &Vm, group: usize, default: Option<&Value>) -> PyResult {
        self.found()
            .span(group)
            .map_or(Ok(default.cloned().into()), |span| Subject::new(vm, &self.string)?.slice(vm, span))
    }

    fn item(&self, vm: &Vm, group: &Value) -> PyResult {
        self.text(vm, self.number(vm, Some(group))?, None)
    }

    #[inline]
    fn positions(&self, group: usize) -> (isize, isize) {
        let position = |offset| self.string.downcast::<Str>().map_or(offset, |text| text.position_of(offset)) as isize;
        self.found().span(group).map_or((-1, -1), |(start, end)| (position(start), position(end)))
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        Ok(format!("<re.Match object; span={:?}, match={:.50}>", self.positions(0), vm.repr(&self.text(vm, 0, None)?)?))
    }
}

methods! { impl Match as METHODS:
    /// Return the text of the match, of one group, or of several as a tuple.
    #[signature = "($self, /, *groups)"]
    fn group(&self, vm: &Vm, groups: &[Value]) -> PyResult {
        match groups {
            [] | [_] => self.text(vm, self.number(vm, groups.first())?, None),
            _ => Tuple::from_fn(vm, groups.len(), |index| self.item(vm, &groups[index])).into_py(vm),
        }
    }

    /// Return the text of every group, with default for those that did not match.
    #[signature = "($self, /, default=None)"]
    fn groups(&self, vm: &Vm, default: Option<&Value>) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, self.pattern.groups, |index| self.text(vm, index + 1, default))
    }

    /// Return the text of every named group, with default for those that did not match.
    #[signature = "($self, /, default=None)"]
    fn groupdict(&self, vm: &Vm, default: Option<&Value>) -> PyResult<Ref<Dict>> {
        let dict = Dict::with_capacity(vm, self.pattern.by_name.len())?;
        for (name, number) in self.pattern.by_name.entries() {
            dict.set(vm, &name, self.text(vm, self.number(vm, Some(&number))?, default)?)?;
        }
        Ok(dict)
    }

    /// Return where a group starts, or -1.
    #[signature = "($self, group=0, /)"]
    fn start(&self, vm: &Vm, group: Option<&Value>) -> PyResult<isize> {
        Ok(self.span(vm, group)?.0)
    }

    /// Return where a group ends, or -1.
    #[signature = "($self, group=0, /)"]
    fn end(&self, vm: &Vm, group: Option<&Value>) -> PyResult<isize> {
        Ok(self.span(vm, group)?.1)
    }

    /// Return where a group starts and ends.
    #[signature = "($self, group=0, /)"]
    fn span(&self, vm: &Vm, group: Option<&Value>) -> PyResult<(isize, isize)> {
        self.number(vm, group).map(|group| self.positions(group))
    }

    /// Return a template with its references to groups filled in.
    #[signature = "($self, /, template)"]
    fn expand(&self, vm: &Vm, template: &Value) -> PyResult {
        super::substitute::expand(vm, &self.pattern, template, &Subject::new(vm, &self.string)?, &self.found())
    }

    /// Return the match, which cannot change.
    #[signature = "($self, /)"]
    fn __copy__(&self, _vm: &Vm) -> Value {
        self.to_value()
    }

    /// Return the match, which cannot change.
    #[signature = "($self, memo, /)"]
    fn __deepcopy__(&self, _vm: &Vm, _memo: &Value) -> Value {
        self.to_value()
    }

    /// The number of the last group that was closed.
    #[getter]
    fn lastindex(&self, _vm: &Vm) -> Option<usize> {
        self.marks.last().copied().filter(|&group| group != UNSET)
    }

    /// The name of the last group that was closed.
    #[getter]
    fn lastgroup(&self, vm: &Vm) -> Option<&Value> {
        self.pattern.names.items().get(self.lastindex(vm)?)
    }

    /// The span of the match and of each group.
    #[getter]
    fn regs(&self, vm: &Vm) -> PyResult<Ref<Tuple>> {
        Tuple::from_fn(vm, self.pattern.groups + 1, |group| self.positions(group).into_py(vm))
    }

    /// The string that was searched.
    #[getter]
    fn py_string(&self, _vm: &Vm) -> &Value {
        &self.string
    }

    /// The pattern that matched.
    #[getter]
    fn re(&self, _vm: &Vm) -> Ref<Pattern> {
        self.pattern.clone()
    }

    /// Where the search started.
    #[getter]
    fn pos(&self, _vm: &Vm) -> usize {
        self.window.0.0
    }

    /// Where the search had to stop.
    #[getter]
    fn endpos(&self, _vm: &Vm) -> usize {
        self.window.0.1
    }
}
