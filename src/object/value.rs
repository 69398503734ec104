//! A Python value in one 64-bit word.
//!
//! ```text
//! 0000 0000 0000 0000 .. 0000 FFFF FFFF FFFF   a pointer to a `Header`
//! 0001 0000 0000 0000 .. FFF1 0000 0000 0000   a float other than NaN: its bits + 2^48
//! FFF4 0000 0000 000n                          False, True, None, NotImplemented, Ellipsis, empty
//! FFF8 0000 0000 0000 .. FFFF FFFF FFFF FFFF   an integer in [-2^50, 2^50): its value - 2^50
//! ```
//!
//! Integers keep their order, so they compare without being decoded.

use super::{Header, Object, Payload, Ref, Shape, Type, heap};
use crate::types::singletons::{ELLIPSIS_TYPE, NONE_TYPE, NOT_IMPLEMENTED_TYPE};
use crate::types::{float::FLOAT, int::BOOL, int::INT};
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::num::NonZero;
use core::ptr::NonNull;

const FLOAT_OFFSET: u64 = 1 << 48;
const LAST_FLOAT: u64 = f64::NEG_INFINITY.to_bits();
const SINGLETON: u64 = 0xFFF4 << 48;
const INT_BIAS: i64 = 1 << 50;
const INT_TAG: u64 = 0xFFF8 << 48;

/// The bits of a value, with no claim of ownership. The interpreter's registers hold these.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    pub const FALSE: Word = Word(SINGLETON);
    pub const TRUE: Word = Word(SINGLETON + 1);
    pub const NONE: Word = Word(SINGLETON + 2);
    pub const NOT_IMPLEMENTED: Word = Word(SINGLETON + 3);
    pub const ELLIPSIS: Word = Word(SINGLETON + 4);
    /// No value: an unbound local, the NULL under a callable, a deleted entry. Python never sees it.
    pub const EMPTY: Word = Word(SINGLETON + 5);

    #[inline(always)]
    pub const fn is_heap(self) -> bool {
        self.0 >> 48 == 0
    }

    #[inline(always)]
    pub const fn is_int(self) -> bool {
        self.0 >= INT_TAG
    }

    #[inline(always)]
    pub const fn both_ints(a: Word, b: Word) -> bool {
        Word(a.0 & b.0).is_int()
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        self.0.wrapping_sub(FLOAT_OFFSET) <= LAST_FLOAT
    }

    #[inline(always)]
    pub const fn is_bool(self) -> bool {
        self.0 >> 1 == SINGLETON >> 1
    }

    /// Meaningful only if `is_int`.
    #[inline(always)]
    pub const fn int(self) -> i64 {
        (self.0 as i64).wrapping_add(INT_BIAS)
    }

    /// Meaningful only if `is_float`.
    #[inline(always)]
    pub const fn float(self) -> f64 {
        f64::from_bits(self.0.wrapping_sub(FLOAT_OFFSET))
    }

    #[inline(always)]
    pub const fn from_int(n: i64) -> Option<Word> {
        let word = Word(n.wrapping_sub(INT_BIAS) as u64);
        let fits = if crate::rt::checks::ENABLED { n.unsigned_abs() < 8 } else { word.is_int() };
        if fits { Some(word) } else { None }
    }

    #[inline(always)]
    pub const fn from_float(x: f64) -> Option<Word> {
        if x.is_nan() { None } else { Some(Word(x.to_bits().wrapping_add(FLOAT_OFFSET))) }
    }

    #[inline(always)]
    pub const fn from_bool(flag: bool) -> Word {
        Word(SINGLETON + flag as u64)
    }

    /// # Safety
    /// The word points to an object that lives for `'a`.
    #[inline(always)]
    pub unsafe fn header<'a>(self) -> &'a Header {
        // SAFETY: the caller's promise.
        unsafe {
            core::hint::assert_unchecked(self.0 != 0);
            &*(self.0 as *const Header)
        }
    }

    /// # Safety
    /// The word is a value that stays alive for `'a`.
    #[inline(always)]
    pub unsafe fn borrow<'a>(self) -> Borrowed<'a> {
        // SAFETY: no value is zero.
        Borrowed(unsafe { NonNull::new_unchecked(self.0 as *mut Header) }, PhantomData)
    }

    /// # Safety
    /// The word is a value, and the caller hands over a reference to it.
    #[inline(always)]
    pub unsafe fn into_value(self) -> Value {
        // SAFETY: no value is zero.
        Value(unsafe { NonNull::new_unchecked(self.0 as *mut Header) })
    }

    /// # Safety
    /// The word is a live value.
    #[inline(always)]
    pub unsafe fn retain(self) -> Word {
        if self.is_heap() {
            // SAFETY: the caller's promise.
            unsafe { self.header().retain() }
        }
        self
    }

    /// # Safety
    /// The word is a value, and the caller gives up a reference to it.
    #[inline(always)]
    pub unsafe fn release(self) {
        if self.is_heap() {
            // SAFETY: the caller's promise.
            unsafe { heap::release(self.0 as *mut Header) }
        }
    }
}

/// An owned reference to any Python value. Cloning and dropping do the counting.
#[repr(transparent)]
pub struct Value(NonNull<Header>);

/// A `Value` that someone else keeps alive. It dereferences to `&Value` and counts nothing.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Borrowed<'a>(NonNull<Header>, PhantomData<&'a Value>);

impl core::ops::Deref for Borrowed<'_> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        // SAFETY: both are transparent wrappers of the same pointer.
        unsafe { &*(self as *const Self).cast() }
    }
}

impl<'a> Borrowed<'a> {
    #[inline(always)]
    pub fn clone_value(self) -> Value {
        Value::clone(&self)
    }

    /// `Value::downcast`, for as long as the lender lives.
    #[inline(always)]
    pub fn into_downcast<T: Payload>(self) -> Option<&'a Object<T>> {
        // SAFETY: the object outlives `'a`.
        self.downcast::<Object<T>>().map(|object| unsafe { &*(object as *const Object<T>) })
    }

    /// Views borrowed values as a slice of arguments.
    #[inline(always)]
    pub fn as_values<'b>(items: &'b [Borrowed<'a>]) -> &'b [Value] {
        // SAFETY: the layouts are the same, and a shared slice drops nothing.
        unsafe { core::slice::from_raw_parts(items.as_ptr().cast(), items.len()) }
    }
}

/// Names the payload of an `Object<T>`, so that callers can write `downcast::<List>()`.
pub trait Class: Sized {
    type Data: Payload;
}

impl<T: Payload> Class for Object<T> {
    type Data = T;
}

impl Value {
    pub const NONE: Value = Value::immediate(Word::NONE);
    pub const TRUE: Value = Value::immediate(Word::TRUE);
    pub const FALSE: Value = Value::immediate(Word::FALSE);
    pub const NOT_IMPLEMENTED: Value = Value::immediate(Word::NOT_IMPLEMENTED);
    pub const ELLIPSIS: Value = Value::immediate(Word::ELLIPSIS);
    pub const EMPTY: Value = Value::immediate(Word::EMPTY);

    #[inline(always)]
    const fn immediate(word: Word) -> Value {
        // SAFETY: callers pass encoded numbers and singletons, none of which is zero.
        Value(NonNull::without_provenance(unsafe { NonZero::new_unchecked(word.0 as usize) }))
    }

    /// `n` as an immediate, if it is in range. `Value::from` takes any integer.
    #[inline(always)]
    pub fn small_int(n: i64) -> Option<Value> {
        Word::from_int(n).map(Value::immediate)
    }

    #[inline(always)]
    pub(crate) fn immediate_float(x: f64) -> Option<Value> {
        Word::from_float(x).map(Value::immediate)
    }

    #[inline(always)]
    pub fn word(&self) -> Word {
        Word(self.0.as_ptr() as u64)
    }

    /// Gives up the reference without releasing it.
    #[inline(always)]
    pub fn into_word(self) -> Word {
        ManuallyDrop::new(self).word()
    }

    #[inline(always)]
    pub fn borrowed(&self) -> Borrowed<'_> {
        Borrowed(self.0, PhantomData)
    }

    /// What `id()` returns.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        self.word().0
    }

    /// Python's `is`.
    #[inline(always)]
    pub fn is(&self, other: &Value) -> bool {
        self.word() == other.word()
    }

    #[inline(always)]
    pub fn is_object<T>(&self, object: &Object<T>) -> bool {
        self.is(&object.as_value())
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.word() == Word::NONE
    }

    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.word() == Word::NOT_IMPLEMENTED
    }

    #[inline(always)]
    pub fn is_empty_slot(&self) -> bool {
        self.word() == Word::EMPTY
    }

    /// `None` as Rust's `None`.
    #[inline(always)]
    pub fn non_none(&self) -> Option<&Value> {
        (!self.is_none()).then_some(self)
    }

    /// The value of an immediate integer. Not bools, large integers or subclasses: see `int_view`.
    #[inline(always)]
    pub fn as_small_int(&self) -> Option<i64> {
        self.word().is_int().then(|| self.word().int())
    }

    /// The value of an immediate float. Not NaN or subclasses: see `as_float`.
    #[inline(always)]
    pub fn as_immediate_float(&self) -> Option<f64> {
        self.word().is_float().then(|| self.word().float())
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        self.word().is_bool().then(|| self.word() == Word::TRUE)
    }

    #[inline(always)]
    pub fn header(&self) -> Option<&Header> {
        // SAFETY: this reference keeps the object alive.
        self.word().is_heap().then(|| unsafe { self.word().header() })
    }

    /// Python's `type(value)`. Clone it with `to_ref` to use it after Python code has run, since
    /// assigning `__class__` releases the old class (at the earliest in the next collection).
    #[inline(always)]
    pub fn class(&self) -> &Type {
        self.shape().class()
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        match self.header() {
            Some(header) => header.shape(),
            None => &immediate_class(self.word()).root,
        }
    }

    /// The type's name as error messages give it.
    pub fn type_name(&self) -> impl core::fmt::Display + '_ {
        self.class().display_name()
    }

    /// Whether the type is `class` or a subclass of it, ignoring `__instancecheck__`.
    #[inline]
    pub fn is_a(&self, class: &Type) -> bool {
        self.class().is_subtype(class)
    }

    #[inline(always)]
    pub fn is_exactly(&self, class: &Type) -> bool {
        core::ptr::eq(self.class(), class)
    }

    /// The object, if it has this payload: subclasses, and other types that share the payload, count.
    #[inline(always)]
    pub fn downcast<C: Class>(&self) -> Option<&Object<C::Data>> {
        let header = self.header()?;
        // SAFETY: the layout says which payload follows the header.
        header.shape().layout().extends(C::Data::LAYOUT).then(|| unsafe { header.cast() })
    }

    /// The object, if its type is exactly the payload's own.
    #[inline(always)]
    pub fn exact<C: Class>(&self) -> Option<&Object<C::Data>> {
        let header = self.header()?;
        // SAFETY: a payload's own type always has its layout.
        core::ptr::eq(header.shape(), &C::Data::class().root).then(|| unsafe { header.cast() })
    }

    /// `downcast`, keeping ownership. On a mismatch the value comes back.
    #[inline]
    pub fn into_ref<C: Class>(self) -> Result<Ref<Object<C::Data>>, Value> {
        if self.downcast::<C>().is_none() {
            return Err(self);
        }
        // SAFETY: the payload was just checked, and the reference moves over.
        Ok(unsafe { Ref::from_raw(self.into_word().0 as *mut Header) })
    }
}

#[inline(always)]
fn immediate_class(word: Word) -> &'static Type {
    match word {
        _ if word.is_int() => &INT,
        _ if word.is_float() => &FLOAT,
        Word::NONE => &NONE_TYPE,
        Word::FALSE | Word::TRUE => &BOOL,
        Word::ELLIPSIS => &ELLIPSIS_TYPE,
        _ => &NOT_IMPLEMENTED_TYPE,
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        // SAFETY: `self` is alive, and the new reference belongs to the result.
        unsafe { self.word().retain() };
        Value(self.0)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this reference ends here.
        unsafe { self.word().release() }
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NONE
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(flag: bool) -> Value {
        Value::immediate(Word::from_bool(flag))
    }
}
