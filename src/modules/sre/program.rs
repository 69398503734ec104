//! Translates the code that `re._compiler` writes into a program for the matcher, checking it on the way.
//!
//! Every choice point learns which bytes can come next on each side, so most never touch the backtracking stack.

use super::class::{Class, Folding, Member, Set};
use super::opcode::*;
use super::window::Window;
use alloc::{boxed::Box, vec, vec::Vec};
use core::cell::OnceCell;
use memchr::memmem::Finder;

/// Indexes `Program::guards`.
pub type GuardIndex = u32;

#[derive(Clone, Copy)]
pub enum Op {
    Accept,
    Fail,
    Byte(u8),
    /// A range of `Program::literals`.
    Literal {
        start: u32,
        end: u32,
    },
    One {
        class: u32,
    },
    At(u32),
    Mark(u32),
    Jump(u32),
    /// Tries `first`, and failing that `second`. Their guards are at `guards` and the index after it.
    Split {
        first: u32,
        second: u32,
        guards: GuardIndex,
    },
    Greedy {
        class: u32,
        min: u32,
        max: u32,
        follow: GuardIndex,
    },
    Possessive {
        class: u32,
        min: u32,
        max: u32,
    },
    Lazy {
        class: u32,
        min: u32,
        max: u32,
        follow: GuardIndex,
    },
    /// Resets a loop's two registers: its count, and where its last optional round began.
    EnterLoop {
        register: u32,
    },
    /// Decides between `Round`, which comes next, and `exit`.
    Loop {
        register: u32,
        min: u32,
        max: u32,
        exit: u32,
        lazy: bool,
    },
    Round {
        register: u32,
        min: u32,
    },
    /// Notes the height of the stack and the position in two registers.
    Enter {
        register: u32,
    },
    /// Forgets the choices made since `Enter`, and perhaps returns to its position.
    Commit {
        register: u32,
        rewind: bool,
    },
    /// Undoes everything since `Enter`, and fails.
    Refute {
        register: u32,
    },
    Behind(u32),
    Backreference {
        group: u32,
        folding: Folding,
    },
    UnlessMatched {
        group: u32,
        target: u32,
    },
}

impl Op {
    /// The class of an instruction that takes characters of one, and the fewest and the most that it takes.
    pub fn repetition(self) -> Option<(u32, u32, u32)> {
        match self {
            Op::One { class } => Some((class, 1, 1)),
            Op::Greedy { class, min, max, .. }
            | Op::Possessive { class, min, max }
            | Op::Lazy { class, min, max, .. } => Some((class, min, max)),
            _ => None,
        }
    }

    /// Where an instruction that takes nothing can lead. `None` if it leaves the position, or what follows, open.
    pub fn successors(self, at: u32) -> Option<[Option<u32>; 2]> {
        Some(match self {
            Op::Fail => [None, None],
            Op::At(_) | Op::Mark(_) | Op::EnterLoop { .. } | Op::Round { .. } | Op::Enter { .. } => {
                [Some(at + 1), None]
            }
            Op::Jump(target) => [Some(target), None],
            Op::Split { first, second, .. } => [Some(first), Some(second)],
            Op::Loop { exit: target, .. } | Op::UnlessMatched { target, .. } => [Some(at + 1), Some(target)],
            _ => return None,
        })
    }
}

/// The bytes with which some part of a program can start.
#[derive(Clone, Copy)]
pub struct Guard {
    bytes: [u64; 4],
    at_end: bool,
}

impl Guard {
    const NOTHING: Guard = Guard { bytes: [0; 4], at_end: false };
    const ANYTHING: Guard = Guard { bytes: [u64::MAX; 4], at_end: true };

    #[inline(always)]
    pub fn admits(&self, byte: Option<&u8>) -> bool {
        byte.map_or(self.at_end, |&byte| self.bytes[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0)
    }

    fn add(&mut self, byte: u8) {
        self.bytes[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    fn of(class: &Class) -> Guard {
        let mut guard = Guard::NOTHING;
        (0..=255).filter(|&byte| class.table[usize::from(byte)]).for_each(|byte| guard.add(byte));
        if !class.is_tabulated {
            guard.bytes[3] = u64::MAX;
        }
        guard
    }
}

/// How a search finds the places that are worth trying.
pub enum Start {
    Anywhere,
    Anchored,
    Prefix(Box<Finder<'static>>),
    Byte(u8),
    Table(Box<[bool; 256]>),
}

pub struct Program {
    pub ops: Vec<Op>,
    pub classes: Vec<Class>,
    pub guards: Vec<Guard>,
    pub literals: Vec<u8>,
    /// Two marks for each group, the last group closed, and then those of loops and assertions.
    pub registers: usize,
    pub marks: usize,
    pub min_length: usize,
    pub start: Start,
    /// A better filter than `Start::Table`, which is made for the first long search.
    pub window: OnceCell<Option<Box<Window>>>,
    /// A class such that, if a match fails, it also fails further into the run of that class.
    pub leading_run: Option<u32>,
}

/// Deeper than any pattern that `re` can parse within a sane recursion limit.
const MAX_DEPTH: usize = 1000;

struct Translator {
    program: Program,
    utf8: bool,
    depth: usize,
    class_guards: Vec<Guard>,
}

/// Splits off the block that starts with its own length.
fn block(code: &[u32]) -> Option<(&[u32], &[u32])> {
    let (block, rest) = code.split_at_checked(*code.first()? as usize)?;
    Some((block.get(1..)?, rest))
}

fn folding_of(opcode: u32) -> Folding {
    match opcode {
        GROUPREF_IGNORE..=NOT_LITERAL_IGNORE => Folding::Ascii,
        GROUPREF_LOC_IGNORE..=NOT_LITERAL_LOC_IGNORE => Folding::Locale,
        GROUPREF_UNI_IGNORE..=NOT_LITERAL_UNI_IGNORE => Folding::Unicode,
        _ => Folding::Exact,
    }
}

/// Reads an instruction that matches one character.
fn single_character(code: &[u32]) -> Option<(Set, &[u32])> {
    let (&opcode, rest) = code.split_first()?;
    let folding = folding_of(opcode);
    let only = |code: u32, negated| Set { members: vec![Member::Range(code, code)], negated, folding };
    Some(match opcode {
        ANY => (only(10, true), rest),
        ANY_ALL => (Set { members: Vec::new(), negated: true, folding }, rest),
        LITERAL | LITERAL_IGNORE | LITERAL_LOC_IGNORE | LITERAL_UNI_IGNORE => (only(*rest.first()?, false), &rest[1..]),
        NOT_LITERAL | NOT_LITERAL_IGNORE | NOT_LITERAL_LOC_IGNORE | NOT_LITERAL_UNI_IGNORE => {
            (only(*rest.first()?, true), &rest[1..])
        }
        IN | IN_IGNORE | IN_LOC_IGNORE | IN_UNI_IGNORE => {
            let (members, rest) = block(rest)?;
            (Set::parse(members, folding)?, rest)
        }
        _ => return None,
    })
}

impl Translator {
    fn here(&self) -> u32 {
        self.program.ops.len() as u32
    }

    fn emit(&mut self, op: Op) -> u32 {
        self.program.ops.push(op);
        self.here() - 1
    }

    fn patch(&mut self, at: u32, op: Op) {
        self.program.ops[at as usize] = op;
    }

    fn patch_split(&mut self, at: u32, preferred: u32, other: u32, swap: bool) {
        let (first, second) = if swap { (other, preferred) } else { (preferred, other) };
        self.patch(at, Op::Split { first, second, guards: 0 });
    }

    fn register_pair(&mut self) -> u32 {
        self.program.registers += 2;
        self.program.registers as u32 - 2
    }

    fn class(&mut self, set: Set) -> u32 {
        let classes = &mut self.program.classes;
        let recent = classes.len().saturating_sub(32)..classes.len();
        recent.into_iter().find(|&index| classes[index].set == set).unwrap_or_else(|| {
            let class = Class::new(set, self.utf8);
            self.class_guards.push(Guard::of(&class));
            classes.push(class);
            classes.len() - 1
        }) as u32
    }

    fn group(&self, group: u32) -> Option<u32> {
        ((group as usize) < self.program.marks / 2).then_some(group)
    }

    /// Translates a whole block, and says whether it must consume something.
    fn body(&mut self, code: &[u32]) -> Option<bool> {
        self.sequence(code).filter(|(_, rest)| rest.is_empty()).map(|(consumes, _)| consumes)
    }

    /// Translates up to the end or to a `JUMP`, which it leaves.
    fn sequence<'a>(&mut self, mut code: &'a [u32]) -> Option<(bool, &'a [u32])> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        let mut consumes = false;
        while code.first().is_some_and(|&opcode| opcode != JUMP) {
            let step = self.instruction(code)?;
            (consumes, code) = (consumes || step.0, step.1);
        }
        self.depth -= 1;
        Some((consumes, code))
    }

    fn instruction<'a>(&mut self, code: &'a [u32]) -> Option<(bool, &'a [u32])> {
        let (&opcode, operands) = code.split_first()?;
        let (op, consumes, rest) = match (opcode, operands) {
            (FAILURE, _) => (Op::Fail, true, operands),
            (INFO, _) => return Some((false, block(operands)?.1)),
            (LITERAL, [_, ..]) => return Some((true, self.literals(code))),
            (AT, &[place @ ..=AT_UNI_NON_BOUNDARY, ref rest @ ..]) => (Op::At(place), false, rest),
            (MARK, &[mark, ref rest @ ..]) => (Op::Mark(self.group(mark / 2).and(Some(mark))?), false, rest),
            (GROUPREF | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE | GROUPREF_UNI_IGNORE, &[group, ref rest @ ..]) => {
                (Op::Backreference { group: self.group(group)?, folding: folding_of(opcode) }, false, rest)
            }
            (GROUPREF_EXISTS, _) => return Some((false, self.conditional(operands)?)),
            (BRANCH, _) => return self.branch(operands),
            (REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE, _) => {
                let (&[min, max, ref item @ ..], rest) = block(operands)? else { return None };
                let (set, [SUCCESS]) = single_character(item).filter(|_| min <= max)? else { return None };
                let class = self.class(set);
                let op = match opcode {
                    REPEAT_ONE if min < max => Op::Greedy { class, min, max, follow: 0 },
                    MIN_REPEAT_ONE => Op::Lazy { class, min, max, follow: 0 },
                    _ => Op::Possessive { class, min, max },
                };
                (op, min > 0, rest)
            }
            (REPEAT | POSSESSIVE_REPEAT, _) => {
                let (&[min, max, ref body @ ..], &[until, ref rest @ ..]) = block(operands)? else { return None };
                let consumes = match (opcode, until) {
                    (REPEAT, MAX_UNTIL | MIN_UNTIL) => {
                        self.repeat(min, max, until == MIN_UNTIL, &|this| this.body(body))
                    }
                    (POSSESSIVE_REPEAT, SUCCESS) => self.atomic(false, &|this| {
                        this.repeat(min, max, false, &|this| this.atomic(false, &|this| this.body(body)))
                    }),
                    _ => None,
                };
                return Some((consumes?, rest));
            }
            (ATOMIC_GROUP, _) => {
                let ([body @ .., SUCCESS], rest) = block(operands)? else { return None };
                return Some((self.atomic(false, &|this| this.body(body))?, rest));
            }
            (ASSERT | ASSERT_NOT, _) => {
                let (&[behind, ref body @ .., SUCCESS], rest) = block(operands)? else { return None };
                self.assertion(opcode == ASSERT, behind, body)?;
                return Some((false, rest));
            }
            _ => {
                let (set, rest) = single_character(code)?;
                (Op::One { class: self.class(set) }, true, rest)
            }
        };
        self.emit(op);
        Some((consumes, rest))
    }

    fn literals<'a>(&mut self, mut code: &'a [u32]) -> &'a [u32] {
        let start = self.program.literals.len();
        while let &[LITERAL, literal, ref rest @ ..] = code {
            match u8::try_from(literal) {
                _ if self.utf8 && literal <= char::MAX.into() => {
                    self.program.literals.extend(crate::types::str::encode_code_point(literal, &mut [0; 4]))
                }
                Ok(byte) => self.program.literals.push(byte),
                Err(_) => _ = self.emit(Op::Fail),
            }
            code = rest;
        }
        match self.program.literals[start..] {
            [] => 0,
            [byte] => self.emit(Op::Byte(byte)),
            _ => self.emit(Op::Literal { start: start as u32, end: self.program.literals.len() as u32 }),
        };
        code
    }

    fn conditional<'a>(&mut self, code: &'a [u32]) -> Option<&'a [u32]> {
        let (&[group, _, ref yes @ ..], rest) = code.split_at_checked(*code.get(1)? as usize)? else { return None };
        let (group, test) = (self.group(group)?, self.emit(Op::Fail));
        let (jump, no, rest) = match *self.sequence(yes)?.1 {
            [] => (None, &[][..], rest),
            [JUMP, skip] => {
                let (no, rest) = rest.split_at_checked(skip.checked_sub(1)? as usize)?;
                (Some(self.emit(Op::Fail)), no, rest)
            }
            _ => return None,
        };
        self.patch(test, Op::UnlessMatched { group, target: self.here() });
        self.body(no)?;
        jump.into_iter().for_each(|jump| self.patch(jump, Op::Jump(self.here())));
        Some(rest)
    }

    fn branch<'a>(&mut self, mut code: &'a [u32]) -> Option<(bool, &'a [u32])> {
        let (mut jumps, mut consumes) = (Vec::new(), true);
        loop {
            let ([body @ .., JUMP, _], rest) = block(code)? else { return None };
            if let [0, rest @ ..] = rest {
                consumes &= self.body(body)?;
                jumps.into_iter().for_each(|jump| self.patch(jump, Op::Jump(self.here())));
                return Some((consumes, rest));
            }
            let split = self.emit(Op::Fail);
            consumes &= self.body(body)?;
            jumps.push(self.emit(Op::Fail));
            self.patch_split(split, split + 1, self.here(), false);
            code = rest;
        }
    }

    fn repeat(&mut self, min: u32, max: u32, lazy: bool, body: &dyn Fn(&mut Self) -> Option<bool>) -> Option<bool> {
        if (min, max) == (0, 1) {
            let split = self.emit(Op::Fail);
            body(self)?;
            self.patch_split(split, split + 1, self.here(), lazy);
            return Some(false);
        }
        let register = self.register_pair();
        let [enter, head, round] =
            [Op::EnterLoop { register }, Op::Fail, Op::Round { register, min }].map(|op| self.emit(op));
        let consumes = body(self).filter(|_| min <= max)?;
        let back = self.emit(Op::Jump(head));
        if consumes && min <= 1 && max == MAX_REPEAT {
            // It needs no count, and no check for empty rounds.
            self.patch(enter, Op::Jump(if min == 0 { back } else { round + 1 }));
            self.patch_split(back, round + 1, back + 1, lazy);
        } else {
            self.patch(head, Op::Loop { register, min, max, exit: back + 1, lazy });
        }
        Some(consumes && min > 0)
    }

    fn atomic(&mut self, rewind: bool, body: &dyn Fn(&mut Self) -> Option<bool>) -> Option<bool> {
        let register = self.register_pair();
        self.emit(Op::Enter { register });
        let consumes = body(self)?;
        self.emit(Op::Commit { register, rewind });
        Some(consumes)
    }

    fn assertion(&mut self, positive: bool, behind: u32, code: &[u32]) -> Option<bool> {
        let body = |this: &mut Self| {
            if behind != 0 {
                this.emit(Op::Behind(behind));
            }
            this.body(code)
        };
        if positive {
            return self.atomic(true, &body);
        }
        let register = self.register_pair();
        self.emit(Op::Enter { register });
        let split = self.emit(Op::Fail);
        body(self)?;
        self.emit(Op::Refute { register });
        self.patch_split(split, split + 1, self.here(), false);
        Some(false)
    }

    /// The bytes that may come next at an instruction. It gives up after `budget` steps.
    fn guard_at(&self, start: u32, budget: usize) -> Guard {
        let (mut guard, mut pending, mut next) = (Guard::NOTHING, vec![start], 0);
        while let Some(&at) = pending.get(next) {
            next += 1;
            let successors = match self.program.ops[at as usize] {
                _ if next > budget => return Guard::ANYTHING,
                Op::Byte(byte) => {
                    guard.add(byte);
                    continue;
                }
                Op::Literal { start, .. } => {
                    guard.add(self.program.literals[start as usize]);
                    continue;
                }
                op if let Some((class, min, _)) = op.repetition() => {
                    let bytes = self.class_guards[class as usize].bytes;
                    guard.bytes = core::array::from_fn(|index| guard.bytes[index] | bytes[index]);
                    [(min == 0).then_some(at + 1), None]
                }
                Op::At(place @ (AT_END | AT_END_LINE | AT_END_STRING)) => {
                    guard.at_end = true;
                    if place != AT_END_STRING {
                        guard.add(b'\n');
                    }
                    continue;
                }
                op if let Some(successors) = op.successors(at) => successors,
                _ => return Guard::ANYTHING,
            };
            for successor in successors.into_iter().flatten() {
                if !pending.contains(&successor) {
                    pending.push(successor);
                }
            }
        }
        guard
    }

    fn add_guard(&mut self, at: u32) -> GuardIndex {
        self.program.guards.push(self.guard_at(at, 48));
        self.program.guards.len() as u32 - 1
    }

    /// Whether the match is over once it reaches an instruction.
    fn accepts_at(&self, at: u32) -> bool {
        match self.program.ops[at as usize..].iter().find(|op| !matches!(op, Op::Mark(_))) {
            Some(&Op::Jump(target)) => matches!(self.program.ops[target as usize], Op::Accept),
            op => matches!(op, Some(Op::Accept)),
        }
    }

    fn add_guards(&mut self) {
        for at in 0..self.here() {
            let op = match self.program.ops[at as usize] {
                Op::Split { first, second, .. } => {
                    let guards = self.add_guard(first);
                    self.add_guard(second);
                    Op::Split { first, second, guards }
                }
                Op::Lazy { class, min, max, .. } => Op::Lazy { class, min, max, follow: self.add_guard(at + 1) },
                Op::Greedy { class, min, max, .. } => {
                    let follow = self.add_guard(at + 1);
                    let (own, next) =
                        (self.class_guards[class as usize].bytes, self.program.guards[follow as usize].bytes);
                    // Giving characters back is no use if what follows cannot start with one, or wants only more.
                    if self.accepts_at(at + 1) || (0..4).all(|index| own[index] & next[index] == 0) {
                        Op::Possessive { class, min, max }
                    } else {
                        Op::Greedy { class, min, max, follow }
                    }
                }
                op => op,
            };
            self.patch(at, op);
        }
    }

    fn plan_search(&mut self) {
        let guard = self.guard_at(0, 1000);
        let program = &mut self.program;
        let first = program.ops.iter().find(|op| !matches!(op, Op::Mark(_)));
        let mut bytes = (0..=255).filter(|byte| guard.admits(Some(byte)));
        program.start = match (first, bytes.next(), bytes.next()) {
            (Some(Op::At(AT_BEGINNING | AT_BEGINNING_STRING)), ..) => Start::Anchored,
            (Some(&Op::Literal { start, end }), ..) => {
                Start::Prefix(Box::new(Finder::new(&program.literals[start as usize..end as usize]).into_owned()))
            }
            _ if guard.at_end => Start::Anywhere,
            (_, Some(only), None) => Start::Byte(only),
            _ => Start::Table(Box::new(core::array::from_fn(|byte| guard.admits(Some(&(byte as u8)))))),
        };
        let reads_groups =
            program.ops.iter().any(|op| matches!(op, Op::Backreference { .. } | Op::UnlessMatched { .. }));
        if let Some(&(Op::Greedy { class, max: MAX_REPEAT, .. } | Op::Possessive { class, max: MAX_REPEAT, .. })) =
            first
        {
            program.leading_run = (!reads_groups).then_some(class);
        }
    }
}

impl Program {
    /// Translates for subjects of UTF-8 or of bytes. `None` if the code is not valid.
    pub fn new(code: &[u32], groups: usize, utf8: bool) -> Option<Program> {
        let [body @ .., SUCCESS] = code else { return None };
        let program = Program {
            ops: Vec::new(),
            classes: Vec::new(),
            guards: Vec::new(),
            literals: Vec::new(),
            registers: groups * 2 + 1,
            marks: groups * 2,
            min_length: if let [INFO, _, _, min, ..] = *code { min as usize } else { 0 },
            start: Start::Anywhere,
            window: OnceCell::new(),
            leading_run: None,
        };
        let mut translator = Translator { program, utf8, depth: 0, class_guards: Vec::new() };
        translator.body(body)?;
        translator.emit(Op::Accept);
        translator.add_guards();
        translator.plan_search();
        Some(translator.program)
    }
}
