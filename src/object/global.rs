//! Interpreter-wide state: statics that the interpreter lock guards.

use super::{Object, PyResult, Ref};
use crate::types::str::Str;
use core::cell::Cell;

/// A static that is touched only under the interpreter lock, such as `Global<Field<Option<Value>>>`.
#[repr(transparent)]
pub struct Global<T>(T);

// SAFETY: only the thread that holds the interpreter lock runs code that can name one.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Global<T> {
        Global(value)
    }

    pub const fn content(&self) -> &T {
        &self.0
    }
}

impl<T> core::ops::Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// An object that is made on first use and kept for good, such as a module's exception class.
pub struct Lazy<O: 'static>(Global<Cell<Option<&'static O>>>);

impl<T> Lazy<Object<T>> {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Lazy(Global::new(Cell::new(None)))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static Object<T>> {
        self.0.get()
    }

    #[inline]
    pub fn get_or_try(&self, make: impl FnOnce() -> PyResult<Ref<Object<T>>>) -> PyResult<&'static Object<T>> {
        if let Some(object) = self.get() {
            return Ok(object);
        }
        let made = make()?;
        // Making it may have run Python code that got here first.
        let object = self.get().unwrap_or_else(|| made.leak());
        self.0.set(Some(object));
        Ok(object)
    }
}

impl Lazy<Str> {
    /// What `name!` expands to.
    #[inline(always)]
    pub fn name(&self, text: &str) -> &'static Str {
        self.get().unwrap_or_else(|| self.intern(text))
    }

    #[cold]
    #[inline(never)]
    fn intern(&self, text: &str) -> &'static Str {
        let name = Str::intern_static(text);
        self.0.set(Some(name));
        name
    }
}

/// Hashes an address for a table that is keyed by identity.
#[derive(Default)]
pub struct AddressHasher(u64);

impl core::hash::Hasher for AddressHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(self.0 as usize ^ usize::from(byte)));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26);
    }
}
