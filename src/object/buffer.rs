//! The buffer protocol: bytes lent through a guard, which keeps their owner alive and stops it from resizing.
//!
//! Lent bytes never move, but Python code may write to them. Take a slice, use it, and take it again after a call.

use super::prelude::*;
use core::cell::UnsafeCell;
use core::ops::{Deref, Range};
use smallvec::SmallVec;

bitflags::bitflags! {
    /// What the borrower needs, and can cope with. These are `inspect.BufferFlags`.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct BufferFlags: i32 {
        const WRITABLE = 0x1;
        const FORMAT = 0x4;
        const ND = 0x8;
        const STRIDES = 0x18;
        const C_CONTIGUOUS = 0x38;
        const F_CONTIGUOUS = 0x58;
        const ANY_CONTIGUOUS = 0x98;
        const FULL_RO = 0x11c;
    }
}

/// How items lie in the bytes. Only the first dimension can have gaps.
#[derive(Clone)]
pub struct Geometry {
    pub format: SmallVec<u8, 8>,
    pub item_size: usize,
    pub shape: SmallVec<usize, 2>,
    /// Where the first row starts, and the distance to the next.
    pub offset: usize,
    pub stride: isize,
}

impl Geometry {
    pub fn flat(format: &[u8], item_size: usize, count: usize) -> Geometry {
        let shape = SmallVec::from(&[count]);
        Geometry { format: SmallVec::from(format), item_size, shape, offset: 0, stride: item_size as isize }
    }

    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    pub fn row_size(&self) -> usize {
        self.shape.iter().skip(1).product::<usize>() * self.item_size
    }

    pub fn row(&self, index: usize) -> Range<usize> {
        let start = self.offset.wrapping_add_signed(self.stride.wrapping_mul(index as isize));
        start..start + self.row_size()
    }

    pub fn byte_len(&self) -> usize {
        self.rows() * self.row_size()
    }

    pub fn is_contiguous(&self) -> bool {
        self.rows() == 1 || self.stride == self.row_size() as isize
    }
}

/// A loan of bytes. As a parameter it takes any contiguous bytes-like object.
pub struct Buffer {
    owner: Value,
    bytes: *mut [u8],
    exports: *const Cell<usize>,
    pub readonly: bool,
    /// Absent for plain bytes, and unless the borrower asked for `BufferFlags::ND`.
    pub details: Option<Box<Details>>,
}

#[derive(Default)]
pub struct Details {
    pub geometry: Option<Geometry>,
    /// An object whose class exports buffers from Python code, and the memoryview that it gave.
    pub lender: Option<(Value, Value)>,
}

impl Buffer {
    #[inline]
    pub fn of_bytes(bytes: &Bytes) -> Buffer {
        Buffer::constant(bytes.to_value(), bytes.as_bytes())
    }

    /// The text of a string, as it is stored.
    #[inline]
    pub fn of_text(text: &Str) -> Buffer {
        Buffer::constant(text.to_value(), text.as_bytes())
    }

    #[inline]
    fn constant(owner: Value, bytes: &[u8]) -> Buffer {
        let bytes = core::ptr::from_ref(bytes).cast_mut();
        Buffer { owner, bytes, exports: core::ptr::null(), readonly: true, details: None }
    }

    /// # Safety
    /// `exports` lives as long as `owner`, and the bytes stay where they are while it is not zero.
    #[inline]
    pub unsafe fn counted(owner: Value, bytes: *mut [u8], exports: &Cell<usize>, readonly: bool) -> Buffer {
        exports.update(|count| count + 1);
        Buffer { owner, bytes, exports, readonly, details: None }
    }

    pub fn owner(&self) -> &Value {
        &self.owner
    }

    pub fn geometry(&self) -> Option<&Geometry> {
        self.details.as_ref()?.geometry.as_ref()
    }

    pub fn with_geometry(mut self, geometry: Geometry) -> Buffer {
        self.details.get_or_insert_default().geometry = Some(geometry);
        self
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the loan keeps the bytes in place.
        unsafe { &*self.bytes }
    }

    /// The bytes of a writable loan, and none of any other.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub fn as_mut_bytes(&self) -> &mut [u8] {
        // SAFETY: the loan keeps the bytes in place. Callers copy out a source that `overlaps` them.
        if self.readonly { &mut [] } else { unsafe { &mut *self.bytes } }
    }

    pub fn overlaps(&self, other: &[u8]) -> bool {
        let (own, other) = (self.as_bytes().as_ptr_range(), other.as_ptr_range());
        own.start < other.end && other.start < own.end
    }

    /// The items in order, without the gaps between them.
    pub fn gather(&self, vm: &Vm) -> PyResult<alloc::borrow::Cow<'_, [u8]>> {
        self.geometry().map_or(Ok(self.as_bytes().into()), |geometry| gather(vm, self, geometry))
    }
}

/// The items that `geometry` picks out of `bytes`.
pub fn gather<'a>(vm: &Vm, bytes: &'a [u8], geometry: &Geometry) -> PyResult<alloc::borrow::Cow<'a, [u8]>> {
    if geometry.is_contiguous() {
        return Ok(bytes[geometry.offset..][..geometry.byte_len()].into());
    }
    let mut copy = try_vec(vm, geometry.byte_len())?;
    (0..geometry.rows()).for_each(|row| copy.extend_from_slice(&bytes[geometry.row(row)]));
    Ok(copy.into())
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the count lives as long as the owner, which is released after this.
        if let Some(exports) = unsafe { self.exports.as_ref() } {
            exports.update(|count| count - 1);
        }
        if let Some((lender, view)) = self.details.as_ref().and_then(|details| details.lender.as_ref()) {
            give_back(Vm::current(), lender, view);
        }
    }
}

/// Whether a class has a `__release_buffer__` that is written in Python.
fn has_release_hook(class: &Type) -> bool {
    let defines = |class: &Type| class.own_attribute(name!("__release_buffer__")).map(|_| class.spec.is_none());
    class.has_flag(TypeFlags::HEAP) && class.find_in_mro(defines) == Some(true)
}

#[cold]
fn give_back(vm: &Vm, lender: &Value, view: &Value) {
    vm.preserving_exception(|| {
        let (hook, args) = (name!("__release_buffer__"), core::slice::from_ref(view));
        // The hook must not make the bytes outlive the loan.
        let own = view.downcast::<crate::types::memoryview::MemoryView>();
        let own = own.filter(|view| view.loan(vm).is_ok_and(|loan| loan.buffer.owner().is(lender)));
        own.inspect(|view| view.is_restricted.set(true));
        if has_release_hook(lender.class()) && vm.call_special(lender, hook, args).is_err() {
            vm.write_unraisable(Some("in __release_buffer__ of"), Some(lender));
        }
        // A view of the lender's own bytes must not keep them from being resized.
        own.inspect(|view| _ = view.end_loan(vm));
    });
}

impl Trace for Buffer {
    fn trace(&self, visitor: &mut Visitor) {
        self.owner.trace(visitor);
        if let Some(details) = &self.details {
            details.lender.trace(visitor);
        }
    }
}

/// A parameter that takes a writable, contiguous bytes-like object.
pub struct WritableBuffer(pub Buffer);

impl Deref for WritableBuffer {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.0
    }
}

impl FromValue<'_> for Buffer {
    #[inline]
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Buffer> {
        vm.buffer(value)
    }
}

impl FromValue<'_> for WritableBuffer {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Self> {
        let buffer = vm.buffer_with(value, BufferFlags::WRITABLE);
        buffer.map(WritableBuffer).map_err(|_| argument.mismatch(vm, "read-write bytes-like object", value))
    }
}

impl Vm {
    #[inline]
    pub fn is_buffer(&self, value: &Value) -> bool {
        value.class().buffer_slot().is_some()
    }

    /// Borrows contiguous bytes.
    #[inline]
    pub fn buffer(&self, value: &Value) -> PyResult<Buffer> {
        match value.exact::<Bytes>() {
            Some(bytes) => Ok(Buffer::of_bytes(bytes)),
            None => self.buffer_with(value, BufferFlags::empty()),
        }
    }

    pub fn buffer_with(&self, value: &Value, flags: BufferFlags) -> PyResult<Buffer> {
        let Some(lend) = value.class().buffer_slot() else {
            return raise!(self, TypeError, "a bytes-like object is required, not '{}'", value.type_name());
        };
        match lend(value, self, flags)? {
            buffer if buffer.readonly && flags.contains(BufferFlags::WRITABLE) => {
                raise!(self, BufferError, "Object is not writable.")
            }
            buffer if buffer.owner.is(value) && has_release_hook(value.class()) => {
                let view = crate::types::memoryview::MemoryView::of(self, buffer)?;
                view.lend_for(self, value, flags)
            }
            buffer => Ok(buffer),
        }
    }
}

/// Growable bytes that can be lent: the content of a `bytearray`, an `array` or a `BytesIO`.
#[derive(Default)]
pub struct ByteStore {
    bytes: UnsafeCell<Vec<u8>>,
    /// How many bytes have been deleted from the front, and not yet moved out of the way.
    start: Cell<usize>,
    exports: Cell<usize>,
}

impl Trace for ByteStore {
    const TRACED: bool = false;

    fn trace(&self, _: &mut Visitor) {}
}

/// A `ByteStore`'s content, which cannot be resized while this lives.
pub struct Pinned<'a>(&'a ByteStore);

impl Deref for Pinned<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the export keeps the bytes in place.
        unsafe { &*self.0.raw() }
    }
}

impl core::ops::DerefMut for Pinned<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the export keeps the bytes in place.
        unsafe { &mut *self.0.raw() }
    }
}

impl Drop for Pinned<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.exports.update(|count| count - 1);
    }
}

impl ByteStore {
    pub fn new(bytes: Vec<u8>) -> ByteStore {
        ByteStore { bytes: UnsafeCell::new(bytes), ..ByteStore::default() }
    }

    /// `change` runs no Python code, and moves the bytes only if there are no exports.
    #[inline(always)]
    fn edit<T>(&self, change: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        // SAFETY: by that rule the borrow is the only one.
        change(unsafe { &mut *self.bytes.get() })
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> *mut [u8] {
        let start = self.start.get();
        self.edit(|bytes| {
            core::ptr::slice_from_raw_parts_mut(bytes.as_mut_ptr().wrapping_add(start), bytes.len() - start)
        })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.raw().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn capacity(&self) -> usize {
        self.edit(|bytes| bytes.capacity())
    }

    pub fn is_lent(&self) -> bool {
        self.exports.get() != 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u8> {
        // SAFETY: the borrow ends at once.
        unsafe { &*self.raw() }.get(index).copied()
    }

    /// Replaces a byte, and says whether there was one.
    #[inline(always)]
    pub fn set(&self, index: usize, byte: u8) -> bool {
        // SAFETY: the borrow ends at once.
        unsafe { &mut *self.raw() }.get_mut(index).map(|slot| *slot = byte).is_some()
    }

    #[inline(always)]
    pub fn pin(&self) -> Pinned<'_> {
        self.exports.update(|count| count + 1);
        Pinned(self)
    }

    /// A writable loan of the store that `owner` holds.
    #[inline]
    pub fn lend<T>(owner: &Object<T>, store: impl FnOnce(&Object<T>) -> &ByteStore) -> Buffer {
        let store = store(owner);
        // SAFETY: the store is borrowed from the owner, and resizes only when it has no exports.
        unsafe { Buffer::counted(owner.to_value(), store.raw(), &store.exports, false) }
    }

    #[inline]
    pub fn check_resizable(&self, vm: &Vm) -> PyResult<()> {
        match self.is_lent() {
            true => raise!(vm, BufferError, "Existing exports of data: object cannot be re-sized"),
            false => Ok(()),
        }
    }

    #[inline]
    fn reserve(&self, vm: &Vm, additional: usize) -> PyResult<()> {
        self.check_resizable(vm)?;
        if self.edit(|bytes| bytes.capacity() - bytes.len() >= additional) { Ok(()) } else { self.grow(vm, additional) }
    }

    #[inline(never)]
    fn grow(&self, vm: &Vm, additional: usize) -> PyResult<()> {
        let grown = self.edit(|bytes| {
            bytes.drain(..self.start.take());
            bytes.try_reserve_exact(additional.max(bytes.len() / 4 + 8))
        });
        grown.map_err(|_| vm.memory_error())
    }

    #[inline]
    pub fn push(&self, vm: &Vm, byte: u8) -> PyResult<()> {
        self.reserve(vm, 1).map(|()| self.edit(|bytes| bytes.push(byte)))
    }

    #[inline]
    pub fn extend(&self, vm: &Vm, new: &[u8]) -> PyResult<()> {
        if new.is_empty() {
            return Ok(());
        }
        self.reserve(vm, new.len()).map(|()| self.edit(|bytes| bytes.extend_from_slice(new)))
    }

    /// Cuts it short, or adds zeros.
    pub fn resize(&self, vm: &Vm, len: usize) -> PyResult<()> {
        if len == self.len() {
            return Ok(());
        }
        self.reserve(vm, len.saturating_sub(self.len()))?;
        self.edit(|bytes| bytes.resize(self.start.get() + len, 0));
        self.trim();
        Ok(())
    }

    /// Gives back memory once most of it is unused.
    fn trim(&self) {
        if self.len() + 64 < self.capacity() / 4 {
            self.edit(|bytes| {
                bytes.drain(..self.start.take());
                bytes.shrink_to_fit();
            });
        }
    }

    /// Replaces a range, as far as it exists, with bytes from elsewhere. Deleting from the front takes constant time.
    pub fn splice(&self, vm: &Vm, range: Range<usize>, new: &[u8]) -> PyResult<()> {
        let (len, end) = (self.len(), range.end.min(self.len()));
        let start = range.start.min(end);
        let (new_end, new_len) = (start + new.len(), len - (end - start) + new.len());
        if new_len != len {
            self.check_resizable(vm)?;
            if start == 0 && new_len < len {
                self.start.update(|skipped| skipped + len - new_len);
                self.trim();
            } else {
                self.resize(vm, new_len.max(len))?;
                self.pin().copy_within(end..len, new_end);
                self.resize(vm, new_len)?;
            }
        }
        self.pin()[start..new_end].copy_from_slice(new);
        Ok(())
    }

    /// Swaps in other content.
    pub fn replace(&self, vm: &Vm, new: Vec<u8>) -> PyResult<()> {
        self.check_resizable(vm)?;
        self.start.set(0);
        self.edit(|bytes| *bytes = new);
        Ok(())
    }
}

/// A memory mapping that can be lent: the content of an `mmap`.
#[derive(Default)]
pub struct MappedStore {
    mapping: RefCell<Option<crate::rt::mapping::Mapping>>,
    exports: Cell<usize>,
}

impl MappedStore {
    /// A loan of the store that `owner` holds, unless that is closed.
    pub fn lend<T>(
        owner: &Object<T>,
        store: impl FnOnce(&Object<T>) -> &MappedStore,
        readonly: bool,
    ) -> Option<Buffer> {
        let store = store(owner);
        let bytes = store.mapping.borrow().as_ref()?.bytes();
        // SAFETY: the store is part of its owner, and `change` refuses while there are exports.
        Some(unsafe { Buffer::counted(owner.to_value(), bytes, &store.exports, readonly) })
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&crate::rt::mapping::Mapping) -> T) -> Option<T> {
        self.mapping.borrow().as_ref().map(look)
    }

    /// Replaces or resizes the mapping, unless it is lent.
    pub fn change<T>(&self, change: impl FnOnce(&mut Option<crate::rt::mapping::Mapping>) -> T) -> Option<T> {
        (self.exports.get() == 0).then(|| change(&mut self.mapping.borrow_mut()))
    }
}
