//! The object header, and typed references to heap objects.

use super::{Borrowed, Payload, PyResult, Shape, Type, Value, Word, heap};
use crate::vm::Vm;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::NonNull;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Flags: u64 {
        /// Too big for a size class: the block starts with its size.
        const LARGE = 1 << 0;
        /// In the collector's table.
        const TRACKED = 1 << 1;
        /// In the set that the collector is examining.
        const COLLECTING = 1 << 2;
        /// Its finalizer has run.
        const FINALIZED = 1 << 3;
        /// It has an entry in the table of weak references.
        const WEAKLY_REFERENCED = 1 << 4;
        /// A string in the intern table.
        const INTERNED = 1 << 5;
        /// A name that some cache has found among the built-ins, and not among the globals.
        const NAMES_BUILTIN = 1 << 6;
        /// A tuple whose hash has been remembered.
        const HASH_REMEMBERED = 1 << 7;
    }
}

const COUNT_SHIFT: u32 = 16;
const ONE: u64 = 1 << COUNT_SHIFT;

/// The first 16 bytes of every heap object.
///
/// The state word holds the reference count less one above the flags, so that the borrow out of a
/// single subtraction says that the last reference has gone.
#[repr(C)]
pub struct Header {
    state: Cell<u64>,
    shape: Cell<*const Shape>,
}

impl Header {
    #[inline(always)]
    pub(super) const fn new(shape: *const Shape, flags: Flags) -> Header {
        Header { state: Cell::new(flags.bits()), shape: Cell::new(shape) }
    }

    /// A header whose count never reaches zero.
    pub(super) const fn immortal(shape: *const Shape) -> Header {
        Header { state: Cell::new(1 << 62), shape: Cell::new(shape) }
    }

    #[inline(always)]
    pub fn retain(&self) {
        self.state.set(self.state.get().wrapping_add(ONE));
    }

    /// Takes one from the count, and says whether that was the last.
    #[inline(always)]
    pub(crate) fn decrement(&self) -> bool {
        let (state, was_last) = self.state.get().overflowing_sub(ONE);
        self.state.set(state);
        was_last
    }

    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.state.get().wrapping_add(ONE) >> COUNT_SHIFT
    }

    #[inline(always)]
    pub fn is_unique(&self) -> bool {
        self.state.get() < ONE
    }

    #[inline(always)]
    pub fn has(&self, flags: Flags) -> bool {
        self.state.get() & flags.bits() != 0
    }

    #[inline(always)]
    pub(crate) fn insert(&self, flags: Flags) {
        self.state.set(self.state.get() | flags.bits());
    }

    #[inline(always)]
    pub(crate) fn remove(&self, flags: Flags) {
        self.state.set(self.state.get() & !flags.bits());
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: a shape lives as long as its type, which each instance keeps alive.
        unsafe { &*self.shape.get() }
    }

    /// # Safety
    /// The shape describes this object's memory as it now is.
    #[inline(always)]
    pub(crate) unsafe fn set_shape(&self, shape: *const Shape) {
        self.shape.set(shape);
    }

    /// # Safety
    /// The object's payload starts with a `T`.
    #[inline(always)]
    pub(crate) unsafe fn cast<T>(&self) -> &Object<T> {
        // SAFETY: the caller's promise.
        unsafe { &*(self.address() as *const Object<T>) }
    }

    /// The address, from which the whole block may be reached.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self as *const Header as usize
    }

    #[inline(always)]
    pub fn as_value(&self) -> Borrowed<'_> {
        // SAFETY: the object is alive while it is borrowed.
        unsafe { Word(self.address() as u64).borrow() }
    }

    #[inline(always)]
    pub fn to_value(&self) -> Value {
        self.retain();
        // SAFETY: the new reference belongs to the result.
        unsafe { Word(self.address() as u64).into_value() }
    }
}

/// A heap object with payload `T`. Only the heap makes these, so a `&Object<T>` can always be counted.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    pub(super) data: T,
}

// SAFETY: objects are touched only under the interpreter lock.
unsafe impl<T> Sync for Object<T> {}

impl<T> Object<T> {
    pub(super) const fn immortal(shape: *const Shape, data: T) -> Object<T> {
        Object { header: Header::immortal(shape), data }
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// This object as a `&Value`, without counting: `vm.repr(&list.as_value())`.
    #[inline(always)]
    pub fn as_value(&self) -> Borrowed<'_> {
        self.header.as_value()
    }

    #[inline(always)]
    pub fn to_value(&self) -> Value {
        self.header.to_value()
    }

    #[inline(always)]
    pub fn to_ref(&self) -> Ref<Self> {
        self.header.retain();
        Ref(NonNull::from(self))
    }

    /// Python's `type(self)`.
    #[inline(always)]
    pub fn class(&self) -> &Type {
        self.header.shape().class()
    }

    /// Python's `is`.
    #[inline(always)]
    pub fn is<U>(&self, other: &Object<U>) -> bool {
        core::ptr::eq(&self.header, &other.header)
    }

    /// Where the variable part of the object begins.
    #[inline(always)]
    pub(crate) fn tail<U>(&self) -> *mut U {
        (self.header.address() + size_of::<Self>()) as *mut U
    }
}

impl<T: Payload> Object<T> {
    /// Makes an object of the payload's own type.
    #[inline(always)]
    pub fn alloc(vm: &Vm, data: T) -> PyResult<Ref<Self>> {
        heap::allocate_exact(vm, data, 0, T::TRACED)
    }

    /// Makes an object of `class`, which must have this payload: a subclass, or a type that shares it.
    pub fn alloc_as(vm: &Vm, class: &Type, data: T) -> PyResult<Ref<Self>> {
        heap::allocate(vm, class, data, 0)
    }

    /// `alloc_as`, for a built-in container that is made often. `build` must run no Python code.
    #[inline(always)]
    pub fn alloc_with(vm: &Vm, class: &'static Type, build: impl FnOnce() -> T) -> PyResult<Ref<Self>> {
        heap::allocate_built(vm, class, build)
    }

    /// Whether the type is the payload's own, and not a subclass.
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        core::ptr::eq(self.header.shape(), &T::class().root)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.data
    }
}

/// An owned reference to an object of a known payload, such as `Ref<List>`.
#[repr(transparent)]
pub struct Ref<O>(NonNull<O>);

impl<T> Ref<Object<T>> {
    /// # Safety
    /// The object has payload `T`, and the caller hands over a reference.
    #[inline(always)]
    pub(crate) const unsafe fn from_raw(header: *mut Header) -> Self {
        // SAFETY: objects are never at address zero.
        Ref(unsafe { NonNull::new_unchecked(header.cast()) })
    }

    /// Refers to a static object, whose count is too large to need keeping.
    pub(super) const fn of_static(object: &'static Object<T>) -> Self {
        Ref(NonNull::from_ref(object))
    }

    #[inline(always)]
    pub fn into_value(self) -> Value {
        // SAFETY: the reference moves over.
        unsafe { ManuallyDrop::new(self).as_value().word().into_value() }
    }

    /// Keeps the object for the rest of the process.
    #[inline(always)]
    pub fn leak(self) -> &'static Object<T> {
        // SAFETY: this reference is never released.
        unsafe { ManuallyDrop::new(self).0.as_ref() }
    }
}

impl<O> Deref for Ref<O> {
    type Target = O;

    #[inline(always)]
    fn deref(&self) -> &O {
        // SAFETY: this reference keeps the object alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Ref<Object<T>> {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.to_ref()
    }
}

impl<O> Drop for Ref<O> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `O` is always an `Object`, and this reference ends here.
        unsafe { heap::release(self.0.as_ptr().cast()) }
    }
}

impl<O: core::fmt::Display> core::fmt::Display for Ref<O> {
    fn fmt(&self, out: &mut core::fmt::Formatter) -> core::fmt::Result {
        O::fmt(self, out)
    }
}

impl<T> From<Ref<Object<T>>> for Value {
    #[inline(always)]
    fn from(object: Ref<Object<T>>) -> Value {
        object.into_value()
    }
}

impl<T> From<&Object<T>> for Value {
    #[inline(always)]
    fn from(object: &Object<T>) -> Value {
        object.to_value()
    }
}

/// `None` becomes Python's `None`.
impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NONE, Into::into)
    }
}
