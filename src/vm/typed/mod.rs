//! The typed tier: a second version of a hot program's code, with whole expressions in machine registers.
//!
//! Typed code is entered at the program's start and at the head of any loop. It is left when a guard fails, at the
//! start of the statement. It is dropped when a global or a function that it takes to be constant changes.

#[macro_use]
mod machine;

mod access;
mod calls;
mod control;
mod emit;
mod forms;
mod infer;
mod inline;
mod numbers;
mod operands;
mod scope;
mod translate;
mod tree;
mod wide;

pub(super) use control::jump;

use super::cx::Cx;
use super::dispatch::{self, Handler};
use super::fast::prelude::*;
use super::frame::Fp;
use super::{Program, fast, watch};
use core::cell::OnceCell;
use scope::{Scope, is_anchored};

/// How many failures in one place bring a new version. Each version is twice as patient as the one before.
const FIRST_PATIENCE: u32 = 40;
/// A program stays general once its versions have cost this much, in words. From half of it, cold code is included.
const BUDGET: usize = 1 << 19;
const LEAST_COST: usize = BUDGET / 128;
/// Longer programs stay general.
const MAX_LENGTH: usize = 20_000;
/// The `restart` of an instruction that must run even if the code has been dropped.
const NO_RESTART: u32 = u32::MAX;

/// How many returns and loop iterations make a program hot. `APYTHON_TYPED=eager` and `never` change it.
pub fn heat_limit() -> u32 {
    static LIMIT: spin::Once<u32> = spin::Once::new();
    *LIMIT.call_once(|| match crate::rt::env::var("APYTHON_TYPED") {
        Some(b"eager") => 2,
        Some(b"never") => u32::MAX,
        _ => 1000,
    })
}

/// A typed instruction, or the copy of a general one.
#[derive(Clone, Copy)]
pub struct Site {
    /// Its place in the code, in words.
    at: u32,
    /// The general instruction that can take over from it, and the last one whose work it does.
    restart: u32,
    source: u32,
}

pub struct Version {
    code: Box<[Cell<u64>]>,
    sites: Box<[Site]>,
    /// The number of the site of each word, once some exception or failure has asked.
    site_numbers: OnceCell<Box<[u32]>>,
    labels: Vec<u32>,
    watched: Vec<u64>,
    _kept: Vec<Value>,
}

impl Version {
    fn new(code: emit::Emitter, labels: Vec<u32>, scope: Scope) -> Version {
        let (sites, code) = (code.sites.into(), code.code.into_iter().map(Cell::new).collect());
        Version { code, sites, site_numbers: OnceCell::new(), labels, watched: scope.watched, _kept: scope.kept }
    }

    fn ip(&self, at: u32) -> Ip {
        Ip::of_words(&self.code[at as usize..])
    }

    fn site(&self, address: usize) -> Option<Site> {
        let at = Some(address.wrapping_sub(self.code.as_ptr() as usize) / 8).filter(|&at| at < self.code.len())?;
        let numbers = self.site_numbers.get_or_init(|| {
            let mut numbers = Vec::with_capacity(self.code.len());
            let ends = self.sites.iter().skip(1).map(|site| site.at as usize).chain([self.code.len()]);
            (0..).zip(ends).for_each(|(number, end)| numbers.resize(end, number));
            numbers.into()
        });
        Some(self.sites[numbers[at] as usize])
    }
}

#[derive(Default)]
struct History {
    /// Frames may still be in any version, so all are kept. Only the last can be current.
    versions: Vec<Version>,
    is_current: bool,
    /// By general position: the failures of the current version, whether they brought it, and whether to stay general.
    failures: Vec<u32>,
    has_failed: Vec<bool>,
    excluded: Vec<bool>,
}

/// A program's typed code.
#[derive(Default)]
pub struct Typed {
    history: RefCell<Option<Box<History>>>,
    /// The frame that the current version was written in.
    anchor: Cell<Fp>,
}

impl Program {
    /// The general instruction that the typed one at this address does the work of.
    pub(super) fn typed_source(&self, address: usize) -> Option<usize> {
        let history = self.typed.history.borrow();
        Some(history.as_ref()?.versions.iter().rev().find_map(|version| version.site(address))?.source as usize)
    }

    /// Sends every frame back to the general code, at its next instruction.
    pub fn drop_typed_code(&self) {
        let mut history = self.typed.history.borrow_mut();
        let Some(history) = history.as_mut().filter(|history| history.is_current) else { return };
        history.is_current = false;
        if let Some(version) = history.versions.last() {
            watch::end(self, &version.watched);
            version
                .sites
                .iter()
                .filter(|site| site.restart != NO_RESTART)
                .for_each(|site| version.ip(site.at).opcode.set(Kind::Typed as u16));
        }
        self.start.set(self.general.ip(0));
        self.heat.set(heat_limit().saturating_mul(1 << history.versions.len().min(8)));
        self.general
            .ops
            .iter()
            .filter(|op| matches!(op.kind, Kind::Loop | Kind::Return))
            .for_each(|op| op.opcode.set(op.kind as u16));
    }

    /// Writes a version for what the general code has met so far, and makes it current.
    fn write_typed_code(&self, frame: Fp) {
        self.drop_typed_code();
        self.heat.set(u32::MAX);
        let (count, mut history) = (self.general.ops.len(), self.typed.history.take().unwrap_or_default());
        let spent: usize = history.versions.iter().map(|version| version.code.len().max(LEAST_COST)).sum();
        if spent < BUDGET && count <= MAX_LENGTH && !self.is_diverted() {
            history.failures = vec![0; count];
            history.has_failed.resize(count, false);
            history.excluded.resize(count, false);
            let version = translate::translate(Scope::new(frame), &history.excluded, spent < BUDGET / 2);
            self.typed.anchor.set(frame);
            self.install(&version);
            history.versions.push(version);
            history.is_current = true;
        }
        self.typed.history.replace(Some(history));
    }

    fn install(&self, version: &Version) {
        watch::begin(self, &version.watched);
        let is_function = !is_anchored(self);
        if is_function {
            self.start.set(version.ip(0));
        }
        for op in self.general.ops.iter().map(Ip::of) {
            let form: Handler = match op.kind {
                Kind::Return if let Some(form) = fast::returns::form(self) => form,
                Kind::Loop => {
                    let target = self.general.position(op.target().address()).unwrap_or_default();
                    op.cache[0].set(version.ip(version.labels[target]).address() as u64);
                    if is_function { enter_loop::<false> } else { enter_loop::<true> }
                }
                _ => continue,
            };
            op.opcode.set(dispatch::opcode_of(form));
        }
    }

    /// Counts a failure of the current version, and says whether it is time for another.
    fn count_failure(&self, address: usize, is_guard: bool) -> bool {
        let mut history = self.typed.history.borrow_mut();
        let Some(history) = history.as_mut().filter(|history| history.is_current) else { return false };
        let Some(site) = history.versions.last().and_then(|version| version.site(address)) else { return false };
        let (first, last) = (site.restart as usize, site.source as usize);
        history.failures[last] += 1;
        let is_due = history.failures[last] >= FIRST_PATIENCE << (history.versions.len() - 1).min(8);
        if is_due && is_guard && core::mem::replace(&mut history.has_failed[last], true) {
            history.excluded[first.min(last)..=last].fill(true);
        }
        is_due
    }
}

/// Counts a return or an iteration, and says whether that has made the program hot.
#[inline(always)]
pub fn is_hot(frame: Fp) -> bool {
    let heat = &frame.program().heat;
    heat.set(heat.get().wrapping_sub(1));
    heat.get() == 0
}

/// Writes typed code, and runs the same instruction again.
pub fn warm_up(cx: Cx) -> PyResult<Ip> {
    cx.fp.program().write_typed_code(cx.fp);
    Ok(cx.ip)
}

fn exit(cx: Cx, is_guard: bool) -> PyResult<Ip> {
    let (program, address) = (cx.fp.program(), cx.ip.address());
    let site = program
        .typed
        .history
        .borrow()
        .iter()
        .flat_map(|history| history.versions.iter().rev())
        .find_map(|version| version.site(address));
    if program.count_failure(address, is_guard) {
        program.write_typed_code(cx.fp);
    }
    Ok(program.general.ip(site.ok_or_else(|| cx.malformed())?.restart as usize))
}

/// What a typed instruction declines to.
pub fn fail(cx: Cx) -> PyResult<Ip> {
    exit(cx, true)
}

handler! {
    /// Stands for code that had never run.
    fn leave(cpu) {
        cpu.call(|cx| exit(cx, false))
    }

    /// With `ANCHORED`, the typed code is for one frame, whose namespace is its globals.
    fn enter_loop[const ANCHORED: bool](cpu) {
        if crate::rt::poll::due() {
            return cpu.run(|cx| Ok(super::entry::attend(cx.vm, cx.ip.target())));
        }
        let fits = !ANCHORED
            || cpu.fp == cpu.fp.program().typed.anchor.get() && peek(&cpu.fp.held) == Some(cpu.fp.function().globals.as_value().word());
        cpu.goto(if fits { Ip::at_address(cpu.ip.cache[0].get()) } else { cpu.ip.target() })
    }
}
