//! String hashing, and the table of interned strings. The table does not keep its strings alive.

use super::storage::count_code_points;
use crate::object::Flags;
use crate::object::prelude::*;
use hashbrown::HashTable;
use siphasher::sip::SipHasher13;

/// Room for start-up and a few imports. Growing the table reads every string.
const FIRST_CAPACITY: usize = 3500;

static HASH_KEY: Global<Cell<[u64; 2]>> = Global::new(Cell::new([0; 2]));
static TABLE: Global<RefCell<HashTable<*const Str>>> = Global::new(RefCell::new(HashTable::new()));

/// Sets the key of `hash_bytes`. It must be called before the first string is made.
pub fn set_hash_key(key: [u64; 2]) {
    HASH_KEY.set(key);
}

/// The hash of a string's or a bytes object's contents.
#[inline(never)]
pub fn hash_bytes(bytes: &[u8]) -> i64 {
    let [k0, k1] = HASH_KEY.get();
    let hash = if bytes.is_empty() { 0 } else { SipHasher13::new_with_keys(k0, k1).hash(bytes) as i64 };
    hash - i64::from(hash == -1)
}

fn find(text: &[u8], hash: i64) -> Option<Ref<Str>> {
    // SAFETY: a string leaves the table when it dies.
    TABLE
        .borrow()
        .find(hash as u64, |&known| unsafe { &*known }.as_bytes() == text)
        .map(|&known| unsafe { &*known }.to_ref())
}

fn insert(text: &Str) {
    text.header().insert(Flags::INTERNED);
    // SAFETY: a string leaves the table when it dies.
    let (mut table, hash_of) = (TABLE.borrow_mut(), |&known: &*const Str| unsafe { &*known }.hash() as u64);
    if table.capacity() == 0 {
        table.reserve(FIRST_CAPACITY, hash_of);
    }
    table.insert_unique(text.hash() as u64, text, hash_of);
}

pub(super) fn forget(text: &Str) {
    if let Ok(entry) = TABLE.borrow_mut().find_entry(text.hash() as u64, |&known| core::ptr::eq(known, text)) {
        entry.remove();
    }
}

impl Str {
    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.header().has(Flags::INTERNED)
    }

    /// The one interned string with this text.
    #[inline]
    pub fn interned(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if self.is_interned() { Ok(self.to_ref()) } else { self.find_interned(vm) }
    }

    fn find_interned(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        if !self.is_exact() || self.is_empty() {
            return Str::intern(vm, self.as_bytes());
        }
        Ok(find(self.as_bytes(), self.hash()).unwrap_or_else(|| {
            insert(self);
            self.to_ref()
        }))
    }

    /// The one interned string with this well-formed text.
    pub fn intern(vm: &Vm, text: &[u8]) -> PyResult<Ref<Str>> {
        let hash = hash_bytes(text);
        if let Some(known) = find(text, hash) {
            return Ok(known);
        }
        let new = Str::build(vm, text.len(), count_code_points(text), |buffer| buffer.copy_from_slice(text))?;
        new.set_hash(hash);
        insert(&new);
        if hash == 0 {
            // A string without a hash does not look for itself here when it dies, so it must not die.
            new.clone().leak();
        }
        Ok(new)
    }

    /// Interns one of the interpreter's own names, for good.
    pub fn intern_static(text: &str) -> &'static Str {
        Vm::current().infallibly(|vm| Str::intern(vm, text.as_bytes())).leak()
    }
}
