//! How the collector finds the references in a payload, and the cells that hold them.

use super::{Header, Object, Ref, Value};
use alloc::{boxed::Box, collections::VecDeque, string::String, vec::Vec};
use core::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use core::ops::{Deref, DerefMut};

/// Receives each reference that an object owns.
pub struct Visitor<'a>(pub(super) super::gc::Pass<'a>);

impl Visitor<'_> {
    #[inline(always)]
    pub fn visit(&mut self, value: &Value) {
        if let Some(header) = value.header() {
            self.visit_header(header);
        } else if let super::gc::Pass::List(found) = &mut self.0 {
            super::gc::list(found, value);
        }
    }

    #[inline(always)]
    fn visit_header(&mut self, header: &Header) {
        self.0.visit(header);
    }
}

/// Implemented by everything that a payload may hold. `payload!` and `traced!` derive it.
pub trait Trace {
    /// Whether it can hold references at all.
    const TRACED: bool = true;

    /// Visits each owned reference exactly once.
    fn trace(&self, visitor: &mut Visitor);

    /// Drops the references that can be dropped, to break a cycle.
    fn unlink(&self) {}

    /// What a cell that holds this is left with when it is cleared, if it can be.
    fn cleared() -> Option<Self>
    where
        Self: Sized,
    {
        None
    }
}

macro_rules! untraced {
    ($($(<$param:ident>)? for $kind:ty),*) => {$(
        impl$(<$param: ?Sized>)? Trace for $kind {
            const TRACED: bool = false;
            #[inline(always)]
            fn trace(&self, _: &mut Visitor) {}
        }
    )*};
}

untraced!(for bool, for char, for u8, for u16, for u32, for u64, for usize, for i8, for i16, for i32, for i64, for isize);
untraced!(for f64, for (), for String, <T> for Cell<T>, <T> for &'static T, <T> for Plain<T>);

/// Plain Rust data in a payload. Any reference inside is invisible to the collector.
#[derive(Default, Clone, Copy)]
pub struct Plain<T: ?Sized>(pub T);

impl<T> Deref for Plain<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Plain<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl Trace for Value {
    #[inline(always)]
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit(self);
    }

    fn cleared() -> Option<Value> {
        Some(Value::NONE)
    }
}

impl<T> Trace for Ref<Object<T>> {
    #[inline(always)]
    fn trace(&self, visitor: &mut Visitor) {
        visitor.visit_header(self.header());
    }
}

macro_rules! traced_collections {
    ($($kind:ty => $empty:expr),*) => {$(
        impl<T: Trace> Trace for $kind {
            const TRACED: bool = T::TRACED;

            #[inline]
            fn trace(&self, visitor: &mut Visitor) {
                if T::TRACED {
                    self.iter().for_each(|item| item.trace(visitor));
                }
            }

            fn cleared() -> Option<Self> {
                T::TRACED.then(|| $empty)
            }
        }
    )*};
}

traced_collections!(Option<T> => None, Vec<T> => Vec::new(), VecDeque<T> => VecDeque::new(), Box<[T]> => Box::default());

impl<T: Trace, const N: usize> Trace for [T; N] {
    const TRACED: bool = T::TRACED;

    fn trace(&self, visitor: &mut Visitor) {
        self.iter().for_each(|item| item.trace(visitor));
    }

    fn unlink(&self) {
        self.iter().for_each(T::unlink);
    }
}

impl<T: Trace> Trace for Box<T> {
    const TRACED: bool = T::TRACED;

    fn trace(&self, visitor: &mut Visitor) {
        T::trace(self, visitor);
    }

    fn unlink(&self) {
        T::unlink(self);
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    const TRACED: bool = A::TRACED || B::TRACED;

    fn trace(&self, visitor: &mut Visitor) {
        self.0.trace(visitor);
        self.1.trace(visitor);
    }
}

impl<T: Trace> Trace for OnceCell<T> {
    const TRACED: bool = T::TRACED;

    fn trace(&self, visitor: &mut Visitor) {
        if let Some(content) = self.get() {
            content.trace(visitor);
        }
    }
}

/// Never hold a borrow while Python code can run: a call, a comparison, a hash or a drop.
impl<T: Trace> Trace for RefCell<T> {
    const TRACED: bool = T::TRACED;

    fn trace(&self, visitor: &mut Visitor) {
        // What is hidden by a borrow only seems to be referenced from outside, which is safe.
        if let Ok(content) = self.try_borrow() {
            content.trace(visitor);
        }
    }

    fn unlink(&self) {
        let old = T::cleared().and_then(|new| Some(core::mem::replace(&mut *self.try_borrow_mut().ok()?, new)));
        drop(old);
    }
}

/// A mutable field that holds references. Reading clones, so nothing is ever borrowed from it.
#[derive(Default)]
#[repr(transparent)]
pub struct Field<T>(UnsafeCell<T>);

impl<T> Field<T> {
    #[inline(always)]
    pub const fn new(value: T) -> Field<T> {
        Field(UnsafeCell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        // SAFETY: cloning a reference runs no Python code, so nothing writes meanwhile.
        unsafe { self.peek() }.clone()
    }

    /// Stores the new value, then releases the old one.
    #[inline(always)]
    pub fn set(&self, value: T) {
        drop(self.replace(value));
    }

    #[inline(always)]
    pub fn replace(&self, value: T) -> T {
        // SAFETY: no reference to the content outlives a method.
        unsafe { self.0.get().replace(value) }
    }

    #[inline(always)]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// # Safety
    /// The field is not written while the result is in use.
    #[inline(always)]
    pub(crate) unsafe fn peek(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*self.0.get() }
    }
}

impl<T> Field<Option<T>> {
    #[inline(always)]
    pub const fn none() -> Self {
        Field::new(None)
    }

    #[inline(always)]
    pub fn is_set(&self) -> bool {
        // SAFETY: the borrow ends at once.
        unsafe { self.peek() }.is_some()
    }
}

impl<T> From<T> for Field<T> {
    #[inline(always)]
    fn from(value: T) -> Field<T> {
        Field::new(value)
    }
}

impl<T: Trace> Trace for Field<T> {
    const TRACED: bool = T::TRACED;

    #[inline(always)]
    fn trace(&self, visitor: &mut Visitor) {
        // SAFETY: visiting runs no Python code.
        unsafe { self.peek() }.trace(visitor);
    }

    fn unlink(&self) {
        if let Some(empty) = T::cleared() {
            self.set(empty);
        }
    }
}
