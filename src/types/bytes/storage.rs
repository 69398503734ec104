//! How a bytes object is stored: inline after the payload.

use crate::object::prelude::*;
use crate::object::{allocate, allocate_exact};

payload! {
    pub struct Bytes(BytesData) of BYTES {
        /// Zero until computed.
        hash: Cell<i64>,
        len: usize,
    }
}

impl Bytes {
    pub fn new(vm: &Vm, content: &[u8]) -> PyResult<Ref<Bytes>> {
        /// Each single byte, and last the empty one.
        static SHARED: [Lazy<Bytes>; 257] = [const { Lazy::new() }; 257];
        let make = || Bytes::build(vm, content.len(), |buffer| crate::types::text::copy_short(buffer, content));
        match *content {
            [] => SHARED[256].get_or_try(make).map(Bytes::to_ref),
            [byte] => SHARED[usize::from(byte)].get_or_try(make).map(Bytes::to_ref),
            _ => make(),
        }
    }

    /// A bytes object that `fill` writes in place, all of it.
    #[inline(always)]
    pub fn build(vm: &Vm, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Bytes>> {
        let bytes = allocate_exact(vm, BytesData { hash: Cell::new(0), len }, len, false)?;
        // SAFETY: the object is new, and has that tail.
        fill(unsafe { core::slice::from_raw_parts_mut(bytes.tail(), len) });
        Ok(bytes)
    }

    /// At most `limit` bytes, which `read` writes in place and counts. If they fill most of that room they stay there.
    pub fn read(vm: &Vm, limit: usize, read: impl FnOnce(&mut [u8]) -> PyResult<usize>) -> PyResult<Ref<Bytes>> {
        let mut count = Ok(0);
        let room = Bytes::build(vm, limit, |room| count = read(room))?;
        let count = count?.min(limit);
        if count <= limit / 2 {
            return Bytes::new(vm, &room.as_bytes()[..count]);
        }
        // SAFETY: nothing else refers to the object, and its block is freed without regard to this length.
        unsafe { (*(room.tail::<BytesData>().sub(1))).len = count };
        Ok(room)
    }

    /// An instance of a subclass.
    pub fn new_as(vm: &Vm, class: &Type, content: &[u8]) -> PyResult<Ref<Bytes>> {
        let bytes = allocate(vm, class, BytesData { hash: Cell::new(0), len: content.len() }, content.len())?;
        // SAFETY: the object is new, and has that tail.
        unsafe { bytes.tail::<u8>().copy_from_nonoverlapping(content.as_ptr(), content.len()) };
        Ok(bytes)
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the tail holds this many bytes, which never change.
        unsafe { core::slice::from_raw_parts(self.tail(), self.len) }
    }

    #[inline]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == 0 {
            self.hash.set(crate::types::str::hash_bytes(self.as_bytes()));
        }
        self.hash.get()
    }
}
