//! The cycle collector.
//!
//! Containers are listed in one table, oldest first: `[frozen | old | middle | young]`. The word before
//! an object's header holds its place in the table and a scratch count. A dead object leaves a hole,
//! which the next pass over that part closes. Walking a table instead of a linked list lets the
//! processor fetch objects ahead, and tracking an object touches no other.
//!
//! A collection subtracts from each object's count the references that come from inside the set. What
//! still has a count is referenced from outside, and keeps alive all that it reaches. Running frames
//! are therefore roots without being scanned. Allocation only asks for a collection: it runs at a poll.

use super::{Flags, Global, Header, TypeFlags, Value, Visitor, heap, weak};
use crate::rt::poll::{self, Request};
use crate::vm::Vm;
use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};
use core::ptr::null;

pub(super) const LINK_SIZE: usize = size_of::<Link>();
pub const GENERATIONS: usize = 3;

/// Young collections that find nothing are spaced out, up to this many allocations.
const MAX_BACK_OFF: usize = 9_000;
/// How many more old objects are worth a full collection, at the least.
const LEAST_GROWTH: usize = 100_000;

#[repr(C)]
struct Link {
    index: Cell<u32>,
    outside_references: Cell<u32>,
}

#[inline(always)]
fn link(header: &Header) -> &Link {
    // SAFETY: only containers get here, and they have a link before the header.
    unsafe { &*((header.address() - LINK_SIZE) as *const Link) }
}

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub collections: usize,
    pub collected: usize,
}

pub struct Collector {
    table: UnsafeCell<Vec<*const Header>>,
    /// The table length at which `track` takes its slow path. Never more than the capacity.
    limit: Cell<usize>,
    /// Where each generation starts, youngest first.
    starts: [Cell<usize>; GENERATIONS],
    pub enabled: Cell<bool>,
    pub thresholds: [Cell<usize>; GENERATIONS],
    /// Collections of the generation below since each was collected. The first is unused.
    pub counts: [Cell<usize>; GENERATIONS],
    pub statistics: [Cell<Statistics>; GENERATIONS],
    back_off: Cell<usize>,
    /// Survivors of the last full collection, and objects promoted to the oldest generation since.
    long_lived: Cell<usize>,
    promoted: Cell<usize>,
    /// The next full collection is due when the old objects have grown by this part of them: sooner after a fruitful one.
    growth_divisor: Cell<usize>,
    pub running: Cell<bool>,
}

pub static COLLECTOR: Global<Collector> = Global::new(Collector {
    table: UnsafeCell::new(Vec::new()),
    limit: Cell::new(0),
    starts: [const { Cell::new(0) }; GENERATIONS],
    enabled: Cell::new(true),
    thresholds: [Cell::new(700), Cell::new(10), Cell::new(10)],
    counts: [const { Cell::new(0) }; GENERATIONS],
    statistics: [const { Cell::new(Statistics { collections: 0, collected: 0 }) }; GENERATIONS],
    back_off: Cell::new(0),
    long_lived: Cell::new(0),
    promoted: Cell::new(0),
    growth_divisor: Cell::new(1),
    running: Cell::new(false),
});

#[inline(always)]
fn table<'a>() -> &'a mut Vec<*const Header> {
    // SAFETY: no caller holds the table while anything is tracked or untracked.
    unsafe { &mut *COLLECTOR.table.get() }
}

#[inline(always)]
pub(crate) fn track(header: &Header) {
    if crate::rt::checks::collects_eagerly() && COLLECTOR.enabled.get() {
        poll::request(Request::COLLECT);
    }
    if has_room() || make_room() {
        // SAFETY: either has seen to that.
        unsafe { track_in_room(header) }
    }
}

#[inline(always)]
pub(super) fn has_room() -> bool {
    table().len() < COLLECTOR.limit.get()
}

/// # Safety
/// The table has room for one more object.
#[inline(always)]
pub(crate) unsafe fn track_in_room(header: &Header) {
    let table = table();
    let index = table.len();
    // SAFETY: the limit is within the capacity.
    unsafe {
        table.as_mut_ptr().add(index).write(header);
        table.set_len(index + 1);
    }
    link(header).index.set(index as u32);
    header.insert(Flags::TRACKED);
}

#[inline(always)]
pub(super) fn untrack(header: &Header) {
    if header.has(Flags::TRACKED) {
        header.remove(Flags::TRACKED);
        let (table, index) = (table(), link(header).index.get() as usize);
        // SAFETY: a tracked object's index is its place. A hole ends the older generations, so only
        // the young one ever shrinks.
        unsafe {
            table.as_mut_ptr().add(index).write(null());
            table.set_len(table.len() - usize::from(index + 1 == table.len()));
        }
    }
}

/// Closes the young generation's holes, and asks for a collection if it is still full.
#[cold]
#[inline(never)]
fn make_room() -> bool {
    let gc = &*COLLECTOR;
    let young = gc.young_count();
    let threshold = gc.young_threshold();
    if young >= threshold && threshold != 0 && gc.enabled.get() {
        poll::request(Request::COLLECT);
    }
    // Waiting for half as many again keeps the closing of holes linear.
    gc.allow(threshold.saturating_sub(young).max(young / 2).clamp(64, 1 << 24))
}

/// Closes the holes from `start` on, and returns the objects there.
fn compact<'a>(start: usize) -> &'a [*const Header] {
    let table = table();
    let mut end = start;
    for index in start..table.len() {
        // SAFETY: the table holds live objects.
        if let Some(header) = unsafe { table[index].as_ref() } {
            if end != index {
                link(header).index.set(end as u32);
                table[end] = header;
            }
            end += 1;
        }
    }
    table.truncate(end);
    &table[start..]
}

pub(super) enum Pass<'a> {
    Subtract,
    Mark(&'a mut Vec<*const Header>),
    List(&'a mut Vec<Value>),
}

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn visit(&mut self, header: &Header) {
        match self {
            Pass::List(found) => list(found, &header.as_value()),
            _ if !header.has(Flags::COLLECTING) => {}
            Pass::Subtract => link(header).outside_references.update(|count| count.wrapping_sub(1)),
            Pass::Mark(pending) => {
                header.remove(Flags::COLLECTING);
                pending.push(header);
            }
        }
    }
}

#[cold]
pub(super) fn list(found: &mut Vec<Value>, value: &Value) {
    found.extend((!value.is_empty_slot()).then(|| value.clone()));
}

#[inline]
fn trace(header: &Header, visitor: &mut Visitor) {
    let shape = header.shape();
    let class = shape.class();
    if class.has_flag(TypeFlags::HEAP) {
        visitor.visit(&class.as_value());
    }
    if class.has_flag(TypeFlags::HEAP.union(TypeFlags::DICT)) {
        header.trace_attributes(visitor);
    }
    // SAFETY: the layout is the object's own.
    unsafe { (shape.layout().trace)(header, visitor) }
}

/// The objects of the set that nothing outside it reaches, when the caller holds `held` references to each.
fn unreachable(set: &[*const Header], held: u64) -> Vec<Value> {
    // SAFETY: the set is alive, and no Python code runs here.
    let objects = || set.iter().map(|&header| unsafe { &*header });
    for header in objects() {
        link(header).outside_references.set((header.count() - held).min(u32::MAX.into()) as u32);
        header.insert(Flags::COLLECTING);
    }
    let mut subtract = Visitor(Pass::Subtract);
    objects().for_each(|header| trace(header, &mut subtract));
    let mut pending = Vec::new();
    for root in objects().filter(|header| header.has(Flags::COLLECTING) && link(header).outside_references.get() != 0) {
        root.remove(Flags::COLLECTING);
        pending.push(root as *const Header);
        while let Some(header) = pending.pop() {
            // SAFETY: it is in the set.
            trace(unsafe { &*header }, &mut Visitor(Pass::Mark(&mut pending)));
        }
    }
    let garbage = objects().filter(|header| header.has(Flags::COLLECTING));
    garbage.inspect(|header| header.remove(Flags::COLLECTING)).map(|header| header.to_value()).collect()
}

/// Streams come last, from the outer layer in, so that what is written or buffered still reaches its file.
fn run_finalizers(objects: &[Value]) {
    let mut streams = Vec::new();
    for header in
        objects.iter().filter_map(Value::header).filter(|header| header.shape().class().finalize_slot().is_some())
    {
        match crate::modules::io::layer(header.shape().class()) {
            Some(layer) => streams.push((layer, header)),
            None => heap::finalize(header),
        }
    }
    streams.sort_by_key(|&(layer, _)| layer);
    streams.into_iter().for_each(|(_, header)| heap::finalize(header));
}

/// Runs callbacks and finalizers, and returns what they did not bring back to life.
fn finalize(vm: &Vm, garbage: Vec<Value>) -> Vec<Value> {
    let headers = || garbage.iter().filter_map(Value::header);
    let needs_care = |header: &Header| {
        header.has(Flags::WEAKLY_REFERENCED)
            || header.shape().class().finalize_slot().is_some()
            || header.as_value().downcast::<weak::WeakRef>().is_some()
    };
    if !headers().any(needs_care) {
        return garbage;
    }
    weak::garbage_found(vm, &garbage);
    run_finalizers(&garbage);
    let garbage = unreachable(&headers().map(|header| header as *const Header).collect::<Vec<_>>(), 1);
    // A finalizer may have made new weak references, through which cleared objects could be seen.
    weak::forget(&garbage);
    garbage
}

impl Collector {
    fn young_threshold(&self) -> usize {
        self.thresholds[0].get() + self.back_off.get()
    }

    pub fn young_count(&self) -> usize {
        compact(self.starts[0].get()).len()
    }

    /// Lets `track` add this many objects before it looks up again.
    fn allow(&self, more: usize) -> bool {
        let table = table();
        let granted = table.len() + more < u32::MAX as usize && table.try_reserve(more + 1).is_ok();
        self.limit.set(if granted { table.len() + more } else { 0 });
        granted
    }

    /// Starts over after a change of thresholds.
    pub fn reconsider(&self) {
        self.back_off.set(0);
        self.limit.set(0);
    }

    /// The generation that an automatic collection should take now.
    pub fn due_generation(&self) -> usize {
        let is_due = |generation: usize| self.counts[generation].get() > self.thresholds[generation].get();
        // Full collections wait for the heap to grow by a quarter, which keeps their total cost linear.
        let (promoted, long_lived) = (self.promoted.get(), self.long_lived.get());
        // Young collections that back off are too few to bring one, so enough growth does too.
        let has_grown =
            self.back_off.get() != 0 && promoted >= (long_lived / self.growth_divisor.get()).max(LEAST_GROWTH);
        if has_grown || is_due(2) && promoted >= long_lived / 4 { 2 } else { usize::from(is_due(1)) }
    }

    /// Makes everything up to `generation` one generation older.
    pub fn promote(&self, generation: usize) {
        table().push(null());
        self.starts[..=generation.min(1)].iter().for_each(|start| start.set(table().len()));
        self.allow(self.young_threshold().clamp(1, 1 << 24));
    }

    /// Collects a generation and the younger ones, and returns how many objects were garbage. With
    /// `keep`, the garbage goes there and is not cleared.
    pub fn collect(&self, vm: &Vm, generation: usize, keep: Option<&mut Vec<Value>>) -> usize {
        self.counts[..=generation].iter().for_each(|count| count.set(0));
        if let Some(older) = self.counts.get(generation + 1) {
            older.update(|count| count + 1);
        }
        let set = compact(self.starts[generation].get());
        let garbage = unreachable(set, 0);
        let survivors = set.len() - garbage.len();
        match generation {
            0 if garbage.len() * 8 < survivors && self.thresholds[0].get() == 700 => {
                self.back_off.set((self.young_threshold() * 2).min(MAX_BACK_OFF) - 700);
            }
            0 => self.back_off.update(|extra| extra / 2),
            1 => self.promoted.update(|count| count + survivors),
            _ => {
                self.growth_divisor.set(if garbage.len() * 4 > self.promoted.take() { 3 } else { 1 });
                self.long_lived.set(survivors);
            }
        }
        self.promote(generation);
        let garbage = finalize(vm, garbage);
        let collected = garbage.len();
        match keep {
            Some(kept) => kept.extend(garbage),
            None => garbage.into_iter().for_each(|object| clear(&object)),
        }
        self.statistics[generation]
            .update(|old| Statistics { collections: old.collections + 1, collected: old.collected + collected });
        collected
    }

    /// The tracked objects of one generation, or of all.
    pub fn objects(&self, generation: Option<usize>) -> Vec<Value> {
        let start = self.starts[generation.unwrap_or(2)].get();
        let end =
            generation.and_then(|older| older.checked_sub(1)).map_or(table().len(), |next| self.starts[next].get());
        // SAFETY: the table holds live objects.
        let headers = table()[start..end].iter().filter_map(|&header| unsafe { header.as_ref() });
        headers.map(|header| header.to_value()).collect()
    }

    /// Whether any tracked object passes a test, which must not run Python code.
    pub fn any(&self, test: impl Fn(&Value) -> bool) -> bool {
        // SAFETY: the table holds live objects.
        table().iter().filter_map(|&header| unsafe { header.as_ref() }).any(|header| test(&header.as_value()))
    }

    /// Runs the finalizers of all that these roots do not reach, whatever else holds it.
    pub fn finalize_all_but(&self, roots: &[Value]) {
        let mut objects = self.objects(None);
        objects.iter().filter_map(Value::header).for_each(|header| header.insert(Flags::COLLECTING));
        let mut pending: Vec<*const Header> = roots.iter().filter_map(Value::header).map(core::ptr::from_ref).collect();
        while let Some(header) = pending.pop() {
            // SAFETY: it is a root, or one of `objects`.
            trace(unsafe { &*header }, &mut Visitor(Pass::Mark(&mut pending)));
        }
        objects.retain(|object| {
            object
                .header()
                .filter(|header| header.has(Flags::COLLECTING))
                .inspect(|header| header.remove(Flags::COLLECTING))
                .is_some()
        });
        run_finalizers(&objects);
    }

    /// Exempts everything that exists now from collection.
    pub fn freeze(&self) {
        self.promote(1);
        self.starts[2].set(table().len());
    }

    pub fn unfreeze(&self) {
        self.starts[2].set(0);
    }

    pub fn frozen_count(&self) -> usize {
        table()[..self.starts[2].get()].iter().filter(|header| !header.is_null()).count()
    }
}

fn clear(object: &Value) {
    if let Some(header) = object.header() {
        header.release_attributes();
        // SAFETY: the layout is the object's own.
        unsafe { (header.shape().layout().clear)(header) }
    }
}

/// The heap objects that an object refers to.
pub fn referents(object: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    if let Some(header) = object.header().filter(|header| header.shape().class().prefix() != 0) {
        trace(header, &mut Visitor(Pass::List(&mut found)));
    }
    found
}
