//! Moving through a subject from match to match.

use super::found::Match;
use super::matcher::{Abort, Mode, Request, Scratch, UNSET};
use super::pattern::Pattern;
use crate::object::prelude::*;
use crate::types::text::Text;

/// What is searched: a string or any bytes-like object.
pub struct Subject<'a>(pub Text<'a>);

impl<'a> core::ops::Deref for Subject<'a> {
    type Target = Text<'a>;

    #[inline(always)]
    fn deref(&self) -> &Text<'a> {
        &self.0
    }
}

impl<'a> Subject<'a> {
    #[inline]
    pub fn new(vm: &Vm, value: &'a Value) -> PyResult<Subject<'a>> {
        let refuse = |_| error!(vm, TypeError, "expected string or bytes-like object, got '{}'", value.type_name());
        let text = value.downcast::<Str>().map(Text::Str).or_else(|| value.downcast::<Bytes>().map(Text::Bytes));
        text.map_or_else(|| vm.buffer(value).map(Text::Lent).map_err(refuse), Ok).map(Subject)
    }

    /// The text between two offsets. A bytearray may have shrunk since they were found.
    #[inline]
    pub fn range(&self, (start, end): (usize, usize)) -> &[u8] {
        self.0.get(start..end.min(self.len())).unwrap_or_default()
    }

    #[inline]
    pub fn slice(&self, vm: &Vm, span: (usize, usize)) -> PyResult {
        match self.0 {
            Text::Lent(_) => self.range(span).into_py(vm),
            _ => self.0.range(vm, span.0.min(span.1), span.1),
        }
    }
}

/// A match, in byte offsets.
pub struct Found<'a> {
    pub start: usize,
    pub end: usize,
    /// Two for each group, and then the number of the last one closed.
    pub marks: &'a [usize],
    /// `pos` and `endpos`.
    pub window: (usize, usize),
}

impl Found<'_> {
    #[inline]
    pub fn span(&self, group: usize) -> Option<(usize, usize)> {
        let (start, end) =
            if group == 0 { (self.start, self.end) } else { (self.marks[2 * group - 2], self.marks[2 * group - 1]) };
        (start != UNSET && end != UNSET).then_some((start, end))
    }
}

/// A count in which zero means no limit.
pub fn limit(count: Option<isize>) -> usize {
    count.filter(|&count| count != 0).map_or(usize::MAX, |count| count.max(0) as usize)
}

#[derive(Clone, Copy)]
pub struct Cursor {
    window: (usize, usize),
    at: usize,
    end: usize,
    must_advance: bool,
}

/// Taken while in use, since a signal handler or a replacement function may search too.
static SCRATCH: Global<Cell<Option<Box<Scratch>>>> = Global::new(Cell::new(None));

impl Cursor {
    #[inline]
    pub fn new(subject: &Subject, start: Option<isize>, end: Option<isize>) -> Cursor {
        let clamp = |position: isize| (position.max(0) as usize).min(subject.length());
        let window = (start.map_or(0, clamp), end.map_or(subject.length(), clamp));
        Cursor { window, at: subject.offset_of(window.0), end: subject.offset_of(window.1), must_advance: false }
    }

    /// Finds the next match, and hands it to `take`.
    #[inline(always)]
    pub fn advance<T>(
        &mut self,
        vm: &Vm,
        pattern: &Pattern,
        subject: &Subject,
        mode: Mode,
        take: impl FnOnce(Found) -> PyResult<T>,
    ) -> PyResult<Option<T>> {
        let (program, mut scratch) = (pattern.program(vm, subject.is_str())?, SCRATCH.take().unwrap_or_default());
        let (text, is_wide, must_advance) = (subject.range((0, self.end)), subject.is_wide(), self.must_advance);
        let poll = &|| !crate::rt::poll::due() || vm.poll_in_native_loop().is_ok();
        let taken = match (Request { program, text, is_wide, start: self.at, mode, must_advance, poll })
            .run(&mut scratch)
        {
            Err(Abort::NoMemory) => return Err(vm.memory_error()),
            Err(Abort::Interrupted) => return Err(Raised::already()),
            Ok(None) => {
                self.at = self.end + 1;
                Ok(None)
            }
            Ok(Some((start, end))) => {
                (self.at, self.must_advance) = (end, start == end);
                take(Found { start, end, marks: &scratch.registers[..=program.marks], window: self.window }).map(Some)
            }
        };
        SCRATCH.set(Some(scratch).filter(|scratch| scratch.is_worth_keeping()));
        taken
    }

    /// Visits as many as `limit` matches, and says how many there were.
    #[inline]
    pub fn for_each(
        mut self,
        vm: &Vm,
        pattern: &Pattern,
        subject: &Subject,
        limit: usize,
        mut visit: impl FnMut(Found) -> PyResult<()>,
    ) -> PyResult<usize> {
        let mut count = 0;
        while count < limit && self.advance(vm, pattern, subject, Mode::Search, &mut visit)?.is_some() {
            count += 1;
        }
        Ok(count)
    }
}

payload! {
    pub struct Scanner(ScannerData) of SCANNER {
        pattern: Ref<Pattern>,
        string: Value,
        /// Keeps a bytearray from being resized.
        loan: Option<Buffer>,
        cursor: Cell<Cursor>,
    }
}

native_type! {
    static SCANNER: Scanner = "_sre.SRE_Scanner" { members: [Scanner::METHODS], }
}

impl Scanner {
    pub fn new(
        vm: &Vm,
        pattern: &Pattern,
        string: &Value,
        start: Option<isize>,
        end: Option<isize>,
    ) -> PyResult<Ref<Scanner>> {
        let subject = Subject::new(vm, string)?;
        pattern.program(vm, subject.is_str())?;
        let cursor = Cell::new(Cursor::new(&subject, start, end));
        let loan = if let Text::Lent(buffer) = subject.0 { Some(buffer) } else { None };
        Scanner::alloc(vm, ScannerData { pattern: pattern.to_ref(), string: string.clone(), loan, cursor })
    }

    fn next(&self, vm: &Vm, mode: Mode) -> PyResult<Option<Ref<Match>>> {
        let (subject, mut cursor) = (Subject::new(vm, &self.string)?, self.cursor.get());
        let found = cursor
            .advance(vm, &self.pattern, &subject, mode, |found| Match::new(vm, &self.pattern, &self.string, &found));
        self.cursor.set(cursor);
        found
    }
}

methods! { impl Scanner as METHODS:
    /// Return the match that starts where the last one ended, or None.
    #[signature = "($self, /)"]
    fn r#match(&self, vm: &Vm) -> PyResult<Option<Ref<Match>>> {
        self.next(vm, Mode::Match)
    }

    /// Return the next match, or None.
    #[signature = "($self, /)"]
    fn search(&self, vm: &Vm) -> PyResult<Option<Ref<Match>>> {
        self.next(vm, Mode::Search)
    }

    /// The pattern that is sought.
    #[getter]
    fn py_pattern(&self, _vm: &Vm) -> Ref<Pattern> {
        self.pattern.clone()
    }
}
