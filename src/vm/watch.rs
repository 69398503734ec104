//! What typed code takes to be constant, and dropping that code when one of those things changes.
//!
//! A subject is the version of a dict's keys, the address of a dict's value, or the address of an object. Most
//! globals are bound once, so each counts as a constant until it is seen to be a variable.

use super::Program;
use crate::object::prelude::*;
use crate::object::{AddressHasher, Flags};
use core::hash::BuildHasherDefault;
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

type Hasher = BuildHasherDefault<AddressHasher>;
type Watchers = SmallVec<*const Program, 2>;

static WATCHERS: Global<RefCell<HashMap<usize, Watchers, Hasher>>> =
    Global::new(RefCell::new(HashMap::with_hasher(Hasher::new())));

/// The addresses that instructions store to directly. One whose dict has gone only costs its successor some speed.
static VARIABLES: Global<RefCell<HashSet<usize, Hasher>>> =
    Global::new(RefCell::new(HashSet::with_hasher(Hasher::new())));

pub(super) fn begin(program: &Program, subjects: &[u64]) {
    subjects.iter().for_each(|&subject| WATCHERS.borrow_mut().entry(subject as usize).or_default().push(program));
}

pub(super) fn end(program: &Program, subjects: &[u64]) {
    let mut all = WATCHERS.borrow_mut();
    for subject in subjects.iter().map(|&subject| subject as usize) {
        if let Some(watchers) = all.get_mut(&subject) {
            watchers.retain(|watcher| !core::ptr::eq(*watcher, program));
            if watchers.is_empty() {
                all.remove(&subject);
            }
        }
    }
}

/// Drops the typed code that relies on a subject, and says whether there was any.
#[inline(never)]
pub fn changed(subject: u64) -> bool {
    let watchers = WATCHERS.borrow_mut().remove(&(subject as usize));
    // SAFETY: a program stops watching before it is freed.
    watchers.inspect(|all| all.iter().for_each(|&program| unsafe { &*program }.drop_typed_code())).is_some()
}

/// The value at this address, in a dict that caches know about, is being replaced, or the class there is changing.
#[inline(never)]
pub fn rebound(address: u64) {
    if changed(address) {
        make_variable(address);
    }
}

pub(super) fn make_variable(address: u64) {
    VARIABLES.borrow_mut().insert(address as usize);
    changed(address);
}

pub(super) fn is_variable(address: u64) -> bool {
    VARIABLES.borrow().contains(&(address as usize))
}

/// Notes that a cache relies on the globals not having this name.
pub(super) fn found_builtin(name: &Str) {
    name.header().insert(Flags::NAMES_BUILTIN);
}

/// Whether a new key could hide a built-in from a cache.
#[inline(never)]
pub fn may_shadow(key: &Value) -> bool {
    key.exact::<Str>().is_none_or(|name| !name.is_interned() || name.header().has(Flags::NAMES_BUILTIN))
}
