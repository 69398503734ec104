//! How a dict is stored: entries in insertion order, and for all but small dicts an index into them.
//!
//! A small dict is searched by scanning its hashes. The index is an open-addressed table of 32-bit slots,
//! each an entry's number plus some bits of its hash, so that a miss rarely touches an entry.
//!
//! Comparing keys can run Python code that changes the dict. A search notices, and starts again.

use crate::object::Word;
use crate::object::prelude::*;
use crate::rt::alloc as allocator;
use crate::vm::watch;
use core::arch::x86_64::*;
use core::ptr::null_mut;

/// Dicts with room for no more entries than this have no index.
const MAX_SCANNED: usize = 8;
/// How many slots of the index are tried at once.
const GROUP: u32 = 4;
const FREE: u32 = 0;
const DELETED: u32 = u32::MAX;
/// No key has this hash.
const NO_HASH: i64 = -1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    hash: i64,
    pub key: Word,
    pub value: Word,
}

/// One block holds the entries, then the index.
#[derive(Default)]
#[repr(C)]
pub struct DictData {
    entries: Cell<*mut Entry>,
    len: Cell<u32>,
    /// Entries in use, deleted ones included.
    used: Cell<u32>,
    capacity: Cell<u32>,
    /// How many more keys fit. Unlike `used`, deleting never gives any back.
    room: Cell<u32>,
    /// The index's size less one, or zero without an index.
    mask: Cell<u32>,
    /// Stays the same while no key moves, goes, or comes to shadow a built-in. Zero if no cache knows it.
    keys_version: Cell<u32>,
}

payload!(pub type Dict(DictData) of DICT);

impl Trace for DictData {
    #[inline]
    fn trace(&self, visitor: &mut Visitor) {
        for entry in self.raw_entries() {
            // SAFETY: the dict owns them, and deleted entries hold immediates.
            unsafe {
                visitor.visit(&entry.key.borrow());
                visitor.visit(&entry.value.borrow());
            }
        }
    }

    fn unlink(&self) {
        drop(self.replace(DictData::default()));
    }
}

impl Drop for DictData {
    #[inline]
    fn drop(&mut self) {
        self.change_keys();
        for entry in self.raw_entries() {
            // SAFETY: the dict owns them, and nothing can reach it any more.
            unsafe {
                entry.key.release();
                entry.value.release();
            }
        }
        if self.capacity.get() != 0 {
            // SAFETY: the block was allocated with this size.
            unsafe { allocator::free(self.entries.get().cast(), self.block_size()) }
        }
    }
}

/// The groups of slots that a hash visits, and the bits that tag it in them.
struct Probe {
    index: *mut u32,
    position: u32,
    step: u32,
    mask: u32,
    tag: u32,
}

impl Probe {
    #[inline(always)]
    fn new(table: &DictData, hash: i64) -> Probe {
        // Consecutive integers take consecutive slots. All else about the hash goes into the step and tag.
        let (mixed, mask) = ((hash as u64 ^ (hash as u64) >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15), table.mask.get());
        let (position, step) = (hash as u32 & mask & !(GROUP - 1), ((mixed >> 35) as u32 | 1) * GROUP);
        Probe { index: table.index(), position, step, mask, tag: (mixed >> 32) as u32 & !mask }
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.position = self.position.wrapping_add(self.step) & self.mask;
    }

    /// One bit for each slot of the present group that holds `wanted`, but for the `ignored` bits.
    #[inline(always)]
    fn matching(&self, wanted: u32, ignored: u32) -> u32 {
        // SAFETY: the group is in the index, and every x86-64 processor has these instructions.
        unsafe {
            let slots = _mm_loadu_si128(self.index.add(self.position as usize).cast());
            let kept = _mm_andnot_si128(_mm_set1_epi32(ignored as i32), slots);
            _mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(kept, _mm_set1_epi32(wanted as i32)))) as u32
        }
    }

    /// The first of the slots that `matching` has given.
    #[inline(always)]
    fn first(&self, slots: u32) -> *mut u32 {
        self.index.wrapping_add((self.position + slots.trailing_zeros()) as usize)
    }
}

impl DictData {
    /// An empty table with room for at least this many keys.
    fn with_capacity(vm: &Vm, wanted: usize) -> PyResult<DictData> {
        let table = DictData::default();
        let (capacity, slots) = match wanted {
            0 => return Ok(table),
            1..=MAX_SCANNED => (wanted.next_multiple_of(2), 0),
            _ if wanted > 1 << 30 => return Err(vm.memory_error()),
            _ => {
                let slots = (wanted * 3).div_ceil(2).next_power_of_two();
                (slots * 2 / 3, slots)
            }
        };
        let block = allocator::allocate(capacity * size_of::<Entry>() + slots * 4);
        if block.is_null() {
            return Err(vm.memory_error());
        }
        table.entries.set(block.cast());
        table.capacity.set(capacity as u32);
        table.room.set(capacity as u32);
        if slots != 0 {
            table.mask.set(slots as u32 - 1);
            // SAFETY: the index is in the block.
            unsafe { table.index().write_bytes(0, slots) };
        }
        Ok(table)
    }

    /// The bytes that the table takes.
    pub fn block_size(&self) -> usize {
        self.capacity.get() as usize * size_of::<Entry>() + (self.mask.get() as usize).next_multiple_of(2) * 4
    }

    #[inline(always)]
    fn index(&self) -> *mut u32 {
        self.entries.get().wrapping_add(self.capacity.get() as usize).cast()
    }

    #[inline(always)]
    fn entry(&self, number: usize) -> *mut Entry {
        self.entries.get().wrapping_add(number)
    }

    /// Copies of the entries, deleted ones included. The dict may change meanwhile.
    #[inline(always)]
    fn raw_entries(&self) -> impl Iterator<Item = Entry> {
        (0..).map_while(|number| self.raw_entry(number))
    }

    #[inline(always)]
    pub(crate) fn raw_entry(&self, number: usize) -> Option<Entry> {
        // SAFETY: entries in use are initialised.
        (number < self.used.get() as usize).then(|| unsafe { *self.entry(number) })
    }

    #[inline(always)]
    fn change_keys(&self) {
        if self.keys_version.get() != 0 {
            watch::changed(self.keys_version.replace(0).into());
        }
    }

    fn replace(&self, new: DictData) -> DictData {
        self.change_keys();
        // SAFETY: the struct is all cells, and no reference into it is live.
        unsafe { (self as *const DictData as usize as *mut DictData).replace(new) }
    }

    /// The first entry with this hash that `matches` accepts. An error from it ends the search.
    #[inline(always)]
    fn search<E>(&self, hash: i64, mut matches: impl FnMut(Word) -> Result<bool, E>) -> Result<Option<usize>, E> {
        // SAFETY: `matches` fails if the table changes, and the index names only entries in use.
        unsafe {
            let mask = self.mask.get();
            if mask == 0 {
                let mut number = 0;
                while number < self.used.get() as usize {
                    if (*self.entry(number)).hash == hash && matches((*self.entry(number)).key)? {
                        return Ok(Some(number));
                    }
                    number += 1;
                }
                return Ok(None);
            }
            let mut probe = Probe::new(self, hash);
            loop {
                let mut tagged = probe.matching(probe.tag, mask);
                while tagged != 0 {
                    let number = (*probe.first(tagged) & mask).wrapping_sub(1) as usize;
                    if number < self.used.get() as usize
                        && (*self.entry(number)).hash == hash
                        && matches((*self.entry(number)).key)?
                    {
                        return Ok(Some(number));
                    }
                    tagged &= tagged - 1;
                }
                if probe.matching(FREE, 0) != 0 {
                    return Ok(None);
                }
                probe.advance();
            }
        }
    }

    /// The index slot that holds `wanted`, or for `None` the first one that is vacant.
    #[inline(always)]
    fn slot_for(&self, hash: i64, wanted: Option<usize>) -> (*mut u32, u32) {
        let mut probe = Probe::new(self, hash);
        loop {
            let slots = match wanted {
                Some(number) => probe.matching(probe.tag | (number as u32 + 1), 0),
                None => probe.matching(FREE, 0) | probe.matching(DELETED, 0),
            };
            if slots != 0 {
                return (probe.first(slots), probe.tag);
            }
            probe.advance();
        }
    }

    /// # Safety
    /// There is room, the key is absent, and the caller hands over both references.
    #[inline(always)]
    unsafe fn append(&self, entry: Entry) {
        let number = self.used.get();
        // SAFETY: `room` never exceeds the entries left.
        unsafe {
            self.entry(number as usize).write(entry);
            if self.mask.get() != 0 {
                let (slot, tag) = self.slot_for(entry.hash, None);
                *slot = tag | (number + 1);
            }
        }
        self.used.set(number + 1);
        self.len.update(|len| len + 1);
        self.room.update(|room| room - 1);
        // SAFETY: the dict now holds the key.
        if self.keys_version.get() != 0 && watch::may_shadow(&*unsafe { entry.key.borrow() }) {
            self.change_keys();
        }
    }

    /// Moves the live entries to a table with room for `wanted`.
    #[inline(never)]
    fn rebuild(&self, vm: &Vm, wanted: usize) -> PyResult<()> {
        let new = DictData::with_capacity(vm, wanted)?;
        // SAFETY: there is room, and the old table is emptied without releasing anything.
        self.raw_entries().filter(|entry| entry.hash != NO_HASH).for_each(|entry| unsafe { new.append(entry) });
        self.used.set(0);
        self.replace(new);
        Ok(())
    }

    /// A table with the same entries.
    pub fn duplicate(&self, vm: &Vm) -> PyResult<DictData> {
        let is_dense = self.len.get() >= self.capacity.get() / 2;
        let copy = DictData::with_capacity(vm, if is_dense { self.capacity.get() } else { self.len.get() } as usize)?;
        for entry in self.raw_entries().filter(|entry| entry.hash != NO_HASH) {
            // SAFETY: the entry is live, and the copy has room for distinct keys.
            unsafe {
                let entry = Entry { key: entry.key.retain(), value: entry.value.retain(), ..entry };
                if !is_dense {
                    copy.append(entry);
                }
            }
        }
        if is_dense && self.capacity.get() != 0 {
            // SAFETY: equal capacities give equal blocks.
            unsafe {
                self.entries.get().cast::<u8>().copy_to_nonoverlapping(copy.entries.get().cast(), self.block_size())
            };
            copy.len.set(self.len.get());
            copy.used.set(self.used.get());
            copy.room.set(self.room.get());
        }
        Ok(copy)
    }
}

impl Dict {
    #[inline]
    pub fn new(vm: &Vm) -> PyResult<Ref<Dict>> {
        Dict::alloc(vm, DictData::default())
    }

    pub fn with_capacity(vm: &Vm, capacity: usize) -> PyResult<Ref<Dict>> {
        Dict::alloc(vm, DictData::with_capacity(vm, capacity)?)
    }

    /// A plain dict with the same entries.
    pub fn copy(&self, vm: &Vm) -> PyResult<Ref<Dict>> {
        Dict::alloc(vm, self.duplicate(vm)?)
    }

    /// Replaces the entries with those of another dict.
    pub fn assign_copy(&self, vm: &Vm, other: &Dict) -> PyResult<()> {
        other.duplicate(vm).map(|table| drop(self.replace(table)))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get() as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of the entry for a key. It holds until Python code runs.
    #[inline]
    pub fn find(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        // SAFETY: the dict keeps its keys alive.
        let quick = self.search(hash, |known| key.quick_equals(&*unsafe { known.borrow() }).ok_or(()));
        quick.or_else(|()| self.find_by_equality(vm, key, hash))
    }

    #[inline(never)]
    fn find_by_equality(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Option<usize>> {
        let state = || (self.entries.get(), self.len.get(), self.room.get(), self.capacity.get());
        loop {
            let (before, matched) = (state(), Cell::new(None));
            let outcome = self.search(hash, |known| {
                // SAFETY: the dict keeps its keys alive, and now so does this reference.
                let known = unsafe { known.retain().into_value() };
                let equal = vm.equals(&known, key).map_err(Some)?;
                if state() == before {
                    return Ok(equal);
                }
                matched.set(equal.then_some(known));
                Err(None)
            });
            match outcome {
                Ok(found) => return Ok(found.filter(|&number| self.entry_at(number).is_some())),
                Err(Some(raised)) => return Err(raised),
                // The comparison changed the dict. If the key that it matched is still there, that stands.
                Err(None) => match matched.take().and_then(|known| self.find_identical(&known, hash)) {
                    None => {}
                    found => return Ok(found),
                },
            }
        }
    }

    /// `find`, unless the key would have to be hashed, or `is_equal` can't tell about another object.
    #[inline(always)]
    pub fn find_at_once(&self, key: &Value, is_equal: impl Fn(Word) -> Option<bool>) -> Option<Option<usize>> {
        self.search(key.known_hash()?, |known| if known == key.word() { Ok(true) } else { is_equal(known).ok_or(()) })
            .ok()
    }

    /// `find` for this very object.
    pub fn find_identical(&self, key: &Value, hash: i64) -> Option<usize> {
        let Ok(found) = self.search(hash, |known| Ok::<_, core::convert::Infallible>(known == key.word()));
        found
    }

    /// `find` for a name. It runs no Python code, so only strings can match.
    #[inline]
    pub fn find_str(&self, name: &Str) -> Option<usize> {
        let Ok(found) = self.search(name.hash(), |known| {
            // SAFETY: the dict keeps its keys alive.
            let known = unsafe { known.borrow() };
            Ok::<_, core::convert::Infallible>(
                known.is_object(name) || known.downcast::<Str>().is_some_and(|s| s.equals(name)),
            )
        });
        found
    }

    #[inline]
    pub fn get(&self, vm: &Vm, key: &Value) -> PyResult<Option<Value>> {
        self.get_hashed(vm, key, vm.hash(key)?)
    }

    pub fn get_hashed(&self, vm: &Vm, key: &Value, hash: i64) -> PyResult<Option<Value>> {
        Ok(self.find(vm, key, hash)?.and_then(|number| self.value_at(number)))
    }

    pub fn get_str(&self, name: &Str) -> Option<Value> {
        self.value_at(self.find_str(name)?)
    }

    /// `get_str`, first trying the entry where another dict had the name.
    #[inline]
    pub fn get_str_near(&self, name: &Str, hint: &Cell<usize>) -> Option<Value> {
        if self.raw_entry(hint.get()).is_none_or(|entry| entry.key != name.as_value().word()) {
            hint.set(self.find_str(name)?);
        }
        self.value_at(hint.get())
    }

    pub fn contains(&self, vm: &Vm, key: &Value) -> PyResult<bool> {
        Ok(self.find(vm, key, vm.hash(key)?)?.is_some())
    }

    #[inline]
    pub fn set(&self, vm: &Vm, key: &Value, value: Value) -> PyResult<()> {
        self.set_hashed(vm, key, vm.hash(key)?, value)
    }

    #[inline]
    pub fn set_str(&self, vm: &Vm, name: &Str, value: Value) -> PyResult<()> {
        self.set(vm, &name.as_value(), value)
    }

    pub fn set_hashed(&self, vm: &Vm, key: &Value, hash: i64, value: Value) -> PyResult<()> {
        match self.find(vm, key, hash)? {
            // SAFETY: it has just been found.
            Some(number) => unsafe { self.replace_value(number, value) },
            None => self.insert_absent(vm, key.clone(), hash, value)?,
        }
        Ok(())
    }

    /// Adds a key that `find` has just failed to find.
    #[inline]
    pub fn insert_absent(&self, vm: &Vm, key: Value, hash: i64, value: Value) -> PyResult<()> {
        if self.room.get() == 0 {
            self.rebuild(vm, (self.len() * 2).max(4))?;
        }
        // SAFETY: there is room now.
        unsafe { self.append(Entry { hash, key: key.into_word(), value: value.into_word() }) };
        Ok(())
    }

    /// The key's value, after setting it to `default` if it had none.
    pub fn set_default(&self, vm: &Vm, key: &Value, default: &Value) -> PyResult {
        let hash = vm.hash(key)?;
        match self.get_hashed(vm, key, hash)? {
            Some(value) => Ok(value),
            None => self.insert_absent(vm, key.clone(), hash, default.clone()).map(|()| default.clone()),
        }
    }

    /// Makes room for more keys.
    pub fn reserve(&self, vm: &Vm, additional: usize) -> PyResult<()> {
        let wanted = self.len().saturating_add(additional.max(self.len() / 2));
        if additional > self.room.get() as usize { self.rebuild(vm, wanted) } else { Ok(()) }
    }

    pub fn remove(&self, vm: &Vm, key: &Value) -> PyResult<Option<Value>> {
        Ok(self.find(vm, key, vm.hash(key)?)?.and_then(|number| self.remove_at(number)).map(|(_, value)| value))
    }

    pub fn remove_at(&self, number: usize) -> Option<(Value, Value)> {
        let entry = self.raw_entry(number).filter(|entry| entry.hash != NO_HASH)?;
        // SAFETY: the entry is live, so the index has its slot, and its references move to the caller.
        unsafe {
            if self.mask.get() != 0 {
                *self.slot_for(entry.hash, Some(number)).0 = DELETED;
            }
            *self.entry(number) = Entry { hash: NO_HASH, key: Word::EMPTY, value: Word::EMPTY };
            self.len.update(|len| len - 1);
            self.change_keys();
            Some((entry.key.into_value(), entry.value.into_value()))
        }
    }

    pub fn pop_last(&self) -> Option<(Value, Value)> {
        let (number, item) =
            (0..self.entry_limit()).rev().find_map(|number| Some((number, self.remove_at(number)?)))?;
        self.used.set(number as u32);
        Some(item)
    }

    pub fn clear(&self) {
        Trace::unlink(&**self);
    }

    /// Entries are numbered below this.
    #[inline(always)]
    pub fn entry_limit(&self) -> usize {
        self.used.get() as usize
    }

    /// An entry's key, value and hash, unless it is deleted or past the end.
    #[inline(always)]
    pub fn entry_at(&self, number: usize) -> Option<(Value, Value, i64)> {
        let entry = self.raw_entry(number).filter(|entry| entry.hash != NO_HASH)?;
        // SAFETY: the entry is live.
        unsafe { Some((entry.key.retain().into_value(), entry.value.retain().into_value(), entry.hash)) }
    }

    #[inline(always)]
    pub fn value_at(&self, number: usize) -> Option<Value> {
        // SAFETY: the entry is live.
        self.raw_entry(number)
            .filter(|entry| entry.hash != NO_HASH)
            .map(|entry| unsafe { entry.value.retain().into_value() })
    }

    /// Replaces the value of a live entry.
    #[inline]
    pub fn set_value_at(&self, number: usize, value: Value) {
        if self.raw_entry(number).is_some_and(|entry| entry.hash != NO_HASH) {
            // SAFETY: that was just checked.
            unsafe { self.replace_value(number, value) }
        }
    }

    /// # Safety
    /// The entry is live.
    #[inline(always)]
    unsafe fn replace_value(&self, number: usize, value: Value) {
        if self.keys_version.get() != 0 {
            watch::rebound(self.value_address(number) as u64);
        }
        // SAFETY: the dict owns the old value, which is released last.
        unsafe { core::mem::replace(&mut (*self.entry(number)).value, value.into_word()).release() }
    }

    /// The first entry at or after `*number`, which moves past it.
    #[inline(always)]
    pub fn next_entry(&self, number: &mut usize) -> Option<(Value, Value, i64)> {
        while *number < self.entry_limit() {
            *number += 1;
            if let Some(entry) = self.entry_at(*number - 1) {
                return Some(entry);
            }
        }
        None
    }

    /// The keys and values. If the dict changes meanwhile, some may be missed or repeated.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        let mut number = 0;
        core::iter::from_fn(move || self.next_entry(&mut number).map(|(key, value, _)| (key, value)))
    }

    #[inline(always)]
    pub fn keys_version(&self) -> u32 {
        self.keys_version.get()
    }

    /// The version for a cache to hold. While it is `keys_version`, `value_address` stays right.
    pub fn cache_keys_version(&self) -> Option<u32> {
        static LAST: Global<Cell<u32>> = Global::new(Cell::new(0));
        if self.keys_version() == 0 && LAST.get() < u32::MAX - 1 {
            LAST.update(|last| last + 1);
            self.keys_version.set(LAST.get());
        }
        (self.keys_version() != 0).then(|| self.keys_version())
    }

    #[inline(always)]
    pub(crate) fn value_address(&self, number: usize) -> *mut Word {
        if number < self.entry_limit() {
            self.entry(number).wrapping_byte_add(memoffset::offset_of!(Entry, value)).cast()
        } else {
            null_mut()
        }
    }
}
