//! How a set is stored: an open-addressed table of keys and hashes.
//!
//! Programs print sets, so the probe sequence and the points of growth put each key where CPython would.

use super::{FROZEN_SET, SET};
use crate::object::prelude::*;

const SMALLEST: usize = 8;
/// How many neighbouring slots are tried before each jump.
const RUN: usize = 10;
/// The hash in a slot whose key was removed. No key has it.
const REMOVED: i64 = -1;

traced! {
    #[derive(Clone)]
    struct Entry { key: Value, hash: i64 }
}

const UNUSED: Entry = Entry { key: Value::EMPTY, hash: 0 };

impl Entry {
    #[inline(always)]
    fn is_live(&self) -> bool {
        !self.key.is_empty_slot()
    }
}

#[derive(Default)]
#[repr(C)]
pub struct SetData {
    /// Empty until the first key arrives.
    slots: RefCell<Box<[Entry]>>,
    len: Cell<usize>,
    /// Slots that are live or removed.
    filled: Cell<usize>,
    /// A frozenset's hash, or zero. In a set, where `pop` resumes its search.
    pub(super) memo: Cell<i64>,
}

payload!(pub type Set(SetData) of SET);

impl Trace for SetData {
    fn trace(&self, visitor: &mut Visitor) {
        self.slots.trace(visitor);
    }

    fn unlink(&self) {
        self.len.set(0);
        self.filled.set(0);
        self.slots.take();
    }
}

/// The positions that a hash visits.
struct Probe {
    start: usize,
    position: usize,
    end: usize,
    perturbation: usize,
    mask: usize,
}

impl Probe {
    #[inline(always)]
    fn new(hash: i64, size: usize) -> Probe {
        let mut probe = Probe { start: 0, position: 0, end: 0, perturbation: hash as usize, mask: size - 1 };
        probe.jump(hash as usize);
        probe
    }

    #[inline(always)]
    fn jump(&mut self, target: usize) {
        self.start = target & self.mask;
        self.position = self.start;
        self.end = self.start + if self.start + RUN - 1 <= self.mask { RUN } else { 1 };
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.position += 1;
        if self.position == self.end {
            self.perturbation >>= 5;
            self.jump(self.start.wrapping_mul(5).wrapping_add(1).wrapping_add(self.perturbation));
        }
    }
}

/// Puts an entry in a table that has neither its key nor any removed slot.
#[inline]
fn place(slots: &mut [Entry], entry: Entry) {
    let mut probe = Probe::new(entry.hash, slots.len());
    while slots[probe.position].is_live() {
        probe.advance();
    }
    core::mem::forget(core::mem::replace(&mut slots[probe.position], entry));
}

/// The size of the table that an empty set gets for keys that arrive together.
fn size_for(count: usize) -> usize {
    if count * 5 < (SMALLEST - 1) * 3 { SMALLEST } else { (count * 2 + 1).next_power_of_two() }
}

/// Where a key is, or else where it would go.
type Found = Result<usize, usize>;

/// `Set::find`, if the table is there and the key is compared with no other object. It passes over removed slots.
#[inline(always)]
fn find_at_once(slots: &[Entry], key: &Value, hash: i64) -> Option<Found> {
    let mut probe = Probe::new(hash, slots.len().max(1));
    loop {
        match slots.get(probe.position)? {
            entry if entry.hash == hash && entry.key.is(key) => return Some(Ok(probe.position)),
            entry if !entry.is_live() && entry.hash != REMOVED => return Some(Err(probe.position)),
            entry if entry.hash == hash => return None,
            _ => probe.advance(),
        }
    }
}

impl Set {
    #[inline]
    pub fn new(vm: &Vm) -> PyResult<Ref<Set>> {
        Set::alloc(vm, SetData::default())
    }

    pub fn new_as(vm: &Vm, class: &Type) -> PyResult<Ref<Set>> {
        if class.is(&SET) { Set::new(vm) } else { Set::alloc_as(vm, class, SetData::default()) }
    }

    pub fn frozen(vm: &Vm, items: &[Value]) -> PyResult<Ref<Set>> {
        let set = Set::new_as(vm, &FROZEN_SET)?;
        items.iter().try_for_each(|item| set.add(vm, item.clone())).map(|()| set)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn clear(&self) {
        Trace::unlink(&**self);
    }

    fn size(&self) -> usize {
        self.slots.borrow().len()
    }

    pub(super) fn table_bytes(&self) -> usize {
        self.size() * size_of::<Entry>()
    }

    /// Comparing keys can run Python code that changes the set, and then the search starts again.
    fn find(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Found> {
        'restart: loop {
            let mut slots = self.slots.borrow();
            if slots.is_empty() {
                return Ok(Err(hash as usize % SMALLEST));
            }
            let (mut probe, mut vacant) = (Probe::new(hash, slots.len()), None);
            loop {
                let entry = &slots[probe.position];
                if !entry.is_live() {
                    if entry.hash != REMOVED {
                        return Ok(Err(vacant.filter(|&at: &usize| !slots[at].is_live()).unwrap_or(probe.position)));
                    }
                    vacant = Some(probe.position);
                } else if entry.hash == hash {
                    let mut equal = entry.key.quick_equals(key);
                    if equal.is_none() {
                        let (known, identity) = (entry.key.clone(), entry.key.id());
                        drop(slots);
                        equal = Some(vm.equals(&known, key)?);
                        drop(known);
                        slots = self.slots.borrow();
                        if slots.len() != probe.mask + 1 || slots[probe.position].key.id() != identity {
                            continue 'restart;
                        }
                    }
                    if equal == Some(true) {
                        return Ok(Ok(probe.position));
                    }
                }
                probe.advance();
            }
        }
    }

    /// Moves the keys to the smallest table with more than `wanted` slots.
    #[inline(never)]
    pub(super) fn resize(&self, vm: &Vm, wanted: usize) -> PyResult<()> {
        let size = (wanted + 1).next_power_of_two().max(SMALLEST);
        let mut slots = try_vec(vm, size)?;
        slots.extend((0..size).map(|_| UNUSED));
        self.slots.take().into_iter().filter(Entry::is_live).for_each(|entry| place(&mut slots, entry));
        self.slots.replace(slots.into());
        self.filled.set(self.len());
        Ok(())
    }

    fn grow(&self, vm: &Vm) -> PyResult<()> {
        self.resize(vm, self.len() * if self.len() > 50_000 { 2 } else { 4 })
    }

    /// Makes room for keys that are about to arrive together.
    pub(super) fn expect(&self, vm: &Vm, count: usize) -> PyResult<()> {
        let is_crowded = (self.filled.get() + count) * 5 >= (self.size().max(SMALLEST) - 1) * 3;
        if is_crowded { self.resize(vm, (self.len() + count) * 2) } else { Ok(()) }
    }

    /// Rebuilds a table in which many keys have been removed.
    pub(super) fn compact(&self, vm: &Vm) -> PyResult<()> {
        if self.filled.get() - self.len() > self.size().saturating_sub(1) / 4 { self.grow(vm) } else { Ok(()) }
    }

    #[inline]
    pub fn add(&self, vm: &Vm, key: Value) -> PyResult<()> {
        let hash = vm.hash(&key)?;
        self.add_hashed(vm, key, hash)
    }

    #[inline(always)]
    pub fn add_hashed(&self, vm: &Vm, key: Value, hash: i64) -> PyResult<()> {
        let mut slots = self.slots.borrow_mut();
        match find_at_once(&slots, &key, hash) {
            Some(Ok(_)) => drop(slots),
            Some(Err(position)) if (self.filled.get() + 1) * 5 < (slots.len() - 1) * 3 && self.filled == self.len => {
                // The slot is unused, so there is nothing in it to release.
                core::mem::forget(core::mem::replace(&mut slots[position], Entry { key, hash }));
                self.len.update(|len| len + 1);
                self.filled.update(|filled| filled + 1);
            }
            _ => {
                drop(slots);
                return self.add_by_equality(vm, key, hash);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn add_by_equality(&self, vm: &Vm, key: Value, hash: i64) -> PyResult<()> {
        let Err(position) = self.find(vm, &key, hash)? else { return Ok(()) };
        if self.size() == 0 {
            self.resize(vm, 0)?;
        }
        // After a failure to grow, the last unused slot must stay: it ends every search.
        if self.filled.get() + 1 == self.size() {
            self.grow(vm)?;
            return self.add_by_equality(vm, key, hash);
        }
        let old = core::mem::replace(&mut self.slots.borrow_mut()[position], Entry { key, hash });
        self.len.update(|len| len + 1);
        if old.hash == REMOVED {
            return Ok(());
        }
        self.filled.update(|filled| filled + 1);
        if self.filled.get() * 5 < (self.size() - 1) * 3 { Ok(()) } else { self.grow(vm) }
    }

    /// Whether it has a key, unless that would have to be hashed, or compared with another object.
    #[inline(always)]
    pub fn contains_at_once(&self, key: &Value) -> Option<bool> {
        let slots = self.slots.try_borrow().ok()?;
        if slots.is_empty() {
            return key.known_hash().and(Some(false));
        }
        find_at_once(&slots, key, key.known_hash()?).map(|found| found.is_ok())
    }

    #[inline(always)]
    pub fn contains_hashed(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<bool> {
        let quick = find_at_once(&self.slots.borrow(), key, hash);
        Ok(quick.map_or_else(|| self.find(vm, key, hash), Ok)?.is_ok())
    }

    /// Removes a key, and says whether it was there.
    pub fn discard_hashed(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<bool> {
        Ok(self.find(vm, key, hash)?.map(|position| self.remove_at(position)).is_ok())
    }

    fn remove_at(&self, position: usize) -> Value {
        self.len.update(|len| len - 1);
        core::mem::replace(&mut self.slots.borrow_mut()[position], Entry { key: Value::EMPTY, hash: REMOVED }).key
    }

    pub(super) fn take_any(&self) -> Option<Value> {
        let mut position = self.memo.get() as usize & self.size().checked_sub(1).filter(|_| !self.is_empty())?;
        self.next_entry(&mut position).or_else(|| {
            position = 0;
            self.next_entry(&mut position)
        })?;
        self.memo.set(position as i64);
        Some(self.remove_at(position - 1))
    }

    /// The first key at or after `*position`, which moves past it, with its hash.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(Value, i64)> {
        let slots = self.slots.try_borrow().ok()?;
        let mut at = *position;
        // Testing slots one by one would mispredict a branch for every key.
        while let Some(group) = slots.get(at..).and_then(<[Entry]>::first_chunk::<4>) {
            let [a, b, c, d] = group;
            let live = u8::from(a.is_live())
                | u8::from(b.is_live()) << 1
                | u8::from(c.is_live()) << 2
                | u8::from(d.is_live()) << 3;
            at += (live | 16).trailing_zeros() as usize;
            if live != 0 {
                break;
            }
        }
        while !slots.get(at)?.is_live() {
            at += 1;
        }
        *position = at + 1;
        slots.get(at).map(|entry| (entry.key.clone(), entry.hash))
    }

    /// The keys and their hashes. If the set changes meanwhile, some may be missed or repeated.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (Value, i64)> {
        let mut position = 0;
        core::iter::from_fn(move || self.next_entry(&mut position))
    }

    pub fn keys(&self) -> impl Iterator<Item = Value> {
        self.entries().map(|(key, _)| key)
    }

    /// Adds the keys of another set.
    pub(super) fn merge(&self, vm: &Vm, other: &Set) -> PyResult<()> {
        if self.is(other) || other.is_empty() {
            return Ok(());
        }
        if self.size() == 0 && other.filled == other.len && other.size() == size_for(other.len()) {
            let mut copy = try_vec(vm, other.size())?;
            copy.extend(other.slots.borrow().iter().cloned());
            self.slots.replace(copy.into());
            self.len.set(other.len());
            self.filled.set(other.len());
            return Ok(());
        }
        self.expect(vm, other.len())?;
        if self.filled.get() != 0 {
            return other.entries().try_for_each(|(key, hash)| self.add_hashed(vm, key, hash));
        }
        if self.size() == 0 {
            self.resize(vm, 0)?;
        }
        let (mut slots, theirs) = (self.slots.borrow_mut(), other.slots.borrow());
        if slots.len() == theirs.len() && other.filled == other.len {
            slots.clone_from_slice(&theirs);
        } else {
            theirs.iter().filter(|entry| entry.is_live()).for_each(|entry| place(&mut slots, entry.clone()));
        }
        self.len.set(other.len());
        self.filled.set(other.len());
        Ok(())
    }

    pub(super) fn swap_contents(&self, other: &Set) {
        self.slots.swap(&other.slots);
        self.len.swap(&other.len);
        self.filled.swap(&other.filled);
    }
}
