//! The backtracking matcher. It works in byte offsets, and keeps its choices on a heap stack.

use super::class::{Class, Folding, WORD_BYTES, is_unicode_word};
use super::opcode::*;
use super::program::{Op, Program, Start};
use super::window::Window;
use crate::rt::simd::find_byte;
use crate::types::text::utf8;
use alloc::vec::Vec;

/// A register that holds nothing.
pub const UNSET: usize = usize::MAX;

const LONG_SEARCH: usize = 48;

/// How many choices are retried between checks for signals.
const POLL_INTERVAL: u32 = 1 << 14;

/// So many registers are reset without a call.
const FEW_REGISTERS: usize = 12;

#[derive(Clone, Copy)]
enum Entry {
    Resume {
        pc: u32,
        at: usize,
    },
    Restore {
        register: u32,
        value: usize,
    },
    /// The `Greedy` at `pc` stands at `at`, and may give back as far as `floor`.
    GiveBack {
        pc: u32,
        at: usize,
        floor: usize,
    },
    /// The `Lazy` at `pc` stands at `at`, and may take `allowed` more.
    TakeMore {
        pc: u32,
        at: usize,
        allowed: usize,
    },
}

pub enum Abort {
    NoMemory,
    Interrupted,
}

/// The matcher's memory, which is kept between uses.
#[derive(Default)]
pub struct Scratch {
    stack: Vec<Entry>,
    /// After a match, these start with the marks and the last group closed.
    pub registers: Vec<usize>,
    retries: u32,
}

impl Scratch {
    pub fn is_worth_keeping(&self) -> bool {
        self.stack.capacity() < 1 << 12
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry) -> Result<(), Abort> {
        self.stack.try_reserve(1).map_err(|_| Abort::NoMemory)?;
        self.stack.push(entry);
        Ok(())
    }

    #[inline(always)]
    fn set(&mut self, register: u32, value: usize) -> Result<(), Abort> {
        let value = core::mem::replace(&mut self.registers[register as usize], value);
        // With no choice to return to, only the whole attempt can fail, and that resets every register.
        if self.stack.is_empty() { Ok(()) } else { self.push(Entry::Restore { register, value }) }
    }

    fn forget_choices(&mut self, height: usize) {
        let mut kept = height;
        for index in height..self.stack.len() {
            if height > 0 && matches!(self.stack[index], Entry::Restore { .. }) {
                self.stack[kept] = self.stack[index];
                kept += 1;
            }
        }
        self.stack.truncate(kept);
    }

    fn unwind(&mut self, height: usize) {
        for entry in self.stack.drain(height.min(self.stack.len())..).rev() {
            if let Entry::Restore { register, value } = entry {
                self.registers[register as usize] = value;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Search,
    Match,
    FullMatch,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub program: &'a Program,
    /// The subject from its very start, cut off at `endpos`.
    pub text: &'a [u8],
    /// Whether some characters take several bytes.
    pub is_wide: bool,
    pub start: usize,
    pub mode: Mode,
    /// Refuses an empty match at `start`.
    pub must_advance: bool,
    /// Runs signal handlers, and says whether to go on.
    pub poll: &'a dyn Fn() -> bool,
}

impl Request<'_> {
    /// The span of the first match.
    #[inline(always)]
    pub fn run(&self, scratch: &mut Scratch) -> Result<Option<(usize, usize)>, Abort> {
        if scratch.registers.len() < self.program.registers {
            let count = self.program.registers.max(FEW_REGISTERS);
            scratch.registers.try_reserve(count).map_err(|_| Abort::NoMemory)?;
            scratch.registers.resize(count, UNSET);
        }
        if self.is_wide { Matcher::<true>(self).search(scratch) } else { Matcher::<false>(self).search(scratch) }
    }
}

struct Matcher<'a, const WIDE: bool>(&'a Request<'a>);

fn limit(max: u32) -> usize {
    if max == MAX_REPEAT { usize::MAX } else { max as usize }
}

impl<const WIDE: bool> Matcher<'_, WIDE> {
    #[inline(always)]
    fn read(&self, at: usize) -> (u32, usize) {
        if WIDE { utf8::decode(self.0.text, at) } else { (self.0.text[at].into(), at + 1) }
    }

    #[inline(always)]
    fn previous(&self, at: usize) -> usize {
        if WIDE { utf8::previous(self.0.text, at) } else { at - 1 }
    }

    /// Passes one character of a class.
    #[inline(always)]
    fn step(&self, class: &Class, at: usize) -> Option<usize> {
        let byte = *self.0.text.get(at)?;
        if class.table[usize::from(byte)] {
            return Some(at + 1);
        }
        if !WIDE || byte < 0x80 || class.is_tabulated {
            return None;
        }
        let (code, next) = self.read(at);
        class.set.contains(code).then_some(next)
    }

    /// Passes as many as `max` characters of a class.
    #[inline(always)]
    fn span(&self, class: &Class, mut at: usize, max: usize) -> usize {
        let is_bytewise = !WIDE || class.is_tabulated;
        let rest = &self.0.text[at..];
        let rest = &rest[..rest.len().min(max)];
        if class.is_broad && (is_bytewise || max == usize::MAX) {
            if let Some(stop) = class.all_but {
                return at + find_byte(rest, stop).unwrap_or(rest.len());
            }
            return at + rest.len();
        }
        if is_bytewise {
            return at + rest.iter().position(|&byte| !class.table[usize::from(byte)]).unwrap_or(rest.len());
        }
        for _ in 0..max {
            let Some(next) = self.step(class, at) else { break };
            at = next;
        }
        at
    }

    /// Passes exactly `count` characters of a class.
    #[inline(always)]
    fn require(&self, class: &Class, at: usize, count: u32) -> Option<usize> {
        (0..count).try_fold(at, |at, _| self.step(class, at))
    }

    #[inline(always)]
    fn is_at(&self, place: u32, at: usize) -> bool {
        let text = self.0.text;
        match place {
            AT_BEGINNING | AT_BEGINNING_STRING => at == 0,
            AT_BEGINNING_LINE => at == 0 || text[at - 1] == b'\n',
            AT_END => matches!(text[at..], [] | [b'\n']),
            AT_END_LINE => matches!(text[at..], [] | [b'\n', ..]),
            AT_END_STRING => at == text.len(),
            _ => {
                let is_word = |at: usize| {
                    let code = if text[at] < 0x80 { return WORD_BYTES[usize::from(text[at])] } else { self.read(at).0 };
                    place >= AT_UNI_BOUNDARY && is_unicode_word(code)
                };
                let is_boundary = (at > 0 && is_word(self.previous(at))) != (at < text.len() && is_word(at));
                !text.is_empty() && is_boundary == matches!(place, AT_BOUNDARY | AT_LOC_BOUNDARY | AT_UNI_BOUNDARY)
            }
        }
    }

    fn repeat_of(&self, (mut from, to): (usize, usize), mut at: usize, folding: Folding) -> Option<usize> {
        let text = self.0.text;
        if folding == Folding::Exact {
            return text[at..].starts_with(&text[from..to]).then_some(at + to - from);
        }
        while from < to {
            text.get(at)?;
            let (expected, found) = (self.read(from), self.read(at));
            if folding.lower(expected.0) != folding.lower(found.0) {
                return None;
            }
            (from, at) = (expected.1, found.1);
        }
        Some(at)
    }

    #[inline(never)]
    fn search(&self, scratch: &mut Scratch) -> Result<Option<(usize, usize)>, Abort> {
        let &Request { program, text, start, mode, .. } = self.0;
        let mut at = start;
        let is_long = !WIDE && mode == Mode::Search && text.len() >= start + LONG_SEARCH;
        let window = match program.start {
            Start::Table(_) if is_long => program.window.get_or_init(|| Window::of(program)).as_deref(),
            _ => None,
        };
        while at + program.min_length <= text.len() {
            let is_last = mode != Mode::Search || matches!(program.start, Start::Anchored);
            let skipped = match &program.start {
                _ if is_last => Some(0),
                Start::Anywhere | Start::Anchored => Some(0),
                Start::Prefix(finder) => finder.find(&text[at..]),
                Start::Byte(byte) => find_byte(&text[at..], *byte),
                Start::Table(_) if let Some(window) = window => window.find(&text[at..]),
                Start::Table(table) => text[at..].iter().position(|&byte| table[usize::from(byte)]),
            };
            let Some(skipped) = skipped else { break };
            at += skipped;
            if !(WIDE && text.get(at).is_some_and(|&byte| utf8::is_continuation(byte))) {
                if let Some(end) = self.attempt(scratch, at)? {
                    return Ok(Some((at, end)));
                } else if is_last {
                    break;
                } else if let Some(class) = program.leading_run {
                    at = self.span(&program.classes[class as usize], at, usize::MAX);
                }
            }
            at += 1;
        }
        Ok(None)
    }

    /// The end of the match that starts here.
    #[inline(always)]
    fn attempt(&self, scratch: &mut Scratch, mut at: usize) -> Result<Option<usize>, Abort> {
        let &Request { program, text, .. } = self.0;
        let class_at = |index: u32| &program.classes[index as usize];
        let admits = |guard: u32, at: usize| program.guards[guard as usize].admits(text.get(at));
        let group_span = |scratch: &Scratch, group: u32| {
            let (from, to) = (scratch.registers[group as usize * 2], scratch.registers[group as usize * 2 + 1]);
            (from <= to && to != UNSET).then_some((from, to))
        };
        scratch.stack.clear();
        match scratch.registers.first_chunk_mut::<FEW_REGISTERS>() {
            Some(few) if program.marks < FEW_REGISTERS => *few = [UNSET; FEW_REGISTERS],
            _ => scratch.registers[..=program.marks].fill(UNSET),
        }
        let mut pc = 0;
        loop {
            // Go forward until something fails.
            loop {
                let op = &program.ops[pc as usize];
                pc += 1;
                let moved = match *op {
                    Op::Accept => {
                        let is_short = self.0.mode == Mode::FullMatch && at != text.len();
                        if is_short || self.0.must_advance && at == self.0.start {
                            break;
                        }
                        return Ok(Some(at));
                    }
                    Op::Fail => break,
                    Op::Byte(byte) => (text.get(at) == Some(&byte)).then_some(at + 1),
                    Op::Literal { start, end } => {
                        let literal = &program.literals[start as usize..end as usize];
                        let found = text.get(at..at + literal.len());
                        found.filter(|found| found.iter().zip(literal).all(|(a, b)| a == b)).map(|_| at + literal.len())
                    }
                    Op::One { class } => self.step(class_at(class), at),
                    Op::At(place) => self.is_at(place, at).then_some(at),
                    Op::Mark(mark) => {
                        scratch.set(mark, at)?;
                        if mark & 1 != 0 {
                            scratch.set(program.marks as u32, mark as usize / 2 + 1)?;
                        }
                        continue;
                    }
                    Op::Jump(target) => {
                        pc = target;
                        continue;
                    }
                    Op::Split { first, second, guards } => {
                        let is_open = admits(guards, at);
                        if is_open && admits(guards + 1, at) {
                            scratch.push(Entry::Resume { pc: second, at })?;
                        }
                        pc = if is_open { first } else { second };
                        continue;
                    }
                    Op::Possessive { class, min, max } | Op::Greedy { class, min, max, .. } => {
                        let Some(floor) = self.require(class_at(class), at, min) else { break };
                        at = self.span(
                            class_at(class),
                            floor,
                            if max == MAX_REPEAT { usize::MAX } else { limit(max - min) },
                        );
                        if at > floor && matches!(op, Op::Greedy { .. }) {
                            scratch.push(Entry::GiveBack { pc: pc - 1, at, floor })?;
                        }
                        continue;
                    }
                    Op::Lazy { class, min, max, .. } => {
                        let Some(at) = self.require(class_at(class), at, min) else { break };
                        scratch.push(Entry::TakeMore { pc: pc - 1, at, allowed: limit(max) - min as usize })?;
                        Some(at)
                    }
                    Op::EnterLoop { register } => {
                        scratch.set(register, 0)?;
                        scratch.set(register + 1, UNSET)?;
                        continue;
                    }
                    Op::Loop { register, min, max, exit, lazy } => {
                        let (count, last) =
                            (scratch.registers[register as usize], scratch.registers[register as usize + 1]);
                        if count < min as usize {
                            continue;
                        } else if count >= limit(max) || last == at {
                            pc = exit;
                        } else {
                            let other = if lazy { core::mem::replace(&mut pc, exit) } else { exit };
                            scratch.push(Entry::Resume { pc: other, at })?;
                        }
                        continue;
                    }
                    Op::Round { register, min } => {
                        let count = scratch.registers[register as usize];
                        scratch.set(register, count + 1)?;
                        if count >= min as usize {
                            scratch.set(register + 1, at)?;
                        }
                        continue;
                    }
                    // Nothing backtracks into a group that was left, so these need no undoing.
                    Op::Enter { register } => {
                        scratch.registers[register as usize] = scratch.stack.len();
                        scratch.registers[register as usize + 1] = at;
                        continue;
                    }
                    Op::Commit { register, rewind } => {
                        scratch.forget_choices(scratch.registers[register as usize]);
                        Some(if rewind { scratch.registers[register as usize + 1] } else { at })
                    }
                    Op::Refute { register } => {
                        scratch.unwind(scratch.registers[register as usize]);
                        break;
                    }
                    Op::Behind(count) if WIDE => (0..count).try_fold(at, |at, _| (at > 0).then(|| self.previous(at))),
                    Op::Behind(count) => at.checked_sub(count as usize),
                    Op::Backreference { group, folding } => {
                        group_span(scratch, group).and_then(|span| self.repeat_of(span, at, folding))
                    }
                    Op::UnlessMatched { group, target } => {
                        if group_span(scratch, group).is_none() {
                            pc = target;
                        }
                        continue;
                    }
                };
                let Some(moved) = moved else { break };
                at = moved;
            }
            if scratch.stack.is_empty() {
                return Ok(None);
            }
            let Some(choice) = self.backtrack(scratch)? else { return Ok(None) };
            (pc, at) = choice;
        }
    }

    /// Finds the latest choice that has an alternative left.
    fn backtrack(&self, scratch: &mut Scratch) -> Result<Option<(u32, usize)>, Abort> {
        let &Request { program, text, poll, .. } = self.0;
        scratch.retries = scratch.retries.wrapping_add(1);
        if scratch.retries.is_multiple_of(POLL_INTERVAL) && !poll() {
            return Err(Abort::Interrupted);
        }
        while let Some(entry) = scratch.stack.pop() {
            match entry {
                Entry::Resume { pc, at } => return Ok(Some((pc, at))),
                Entry::Restore { register, value } => scratch.registers[register as usize] = value,
                Entry::GiveBack { pc, mut at, floor } => {
                    let Op::Greedy { follow, .. } = program.ops[pc as usize] else { continue };
                    let follow = &program.guards[follow as usize];
                    while at > floor {
                        at = self.previous(at);
                        if follow.admits(text.get(at)) {
                            scratch.stack.push(Entry::GiveBack { pc, at, floor });
                            return Ok(Some((pc + 1, at)));
                        }
                    }
                }
                Entry::TakeMore { pc, mut at, mut allowed } => {
                    let Op::Lazy { class, follow, .. } = program.ops[pc as usize] else { continue };
                    let (class, follow) = (&program.classes[class as usize], &program.guards[follow as usize]);
                    while let Some(next) = self.step(class, at).filter(|_| allowed > 0) {
                        (at, allowed) = (next, allowed - 1);
                        if follow.admits(text.get(at)) {
                            scratch.stack.push(Entry::TakeMore { pc, at, allowed });
                            return Ok(Some((pc + 1, at)));
                        }
                    }
                }
            }
        }
        Ok(None)
    }
}
