//! How an integer is stored when it is not immediate: a sign, and limbs inline after the payload.
//!
//! A plain `int` is on the heap only if it is outside the immediate range. An instance of a subclass always is.

use crate::object::prelude::*;
use crate::object::{allocate, allocate_exact};

payload! {
    pub struct Int(IntData) of INT {
        /// The number of limbs, negated for a negative number. The last limb is never zero.
        size: isize,
    }
}

/// Any integer as a sign and a magnitude.
#[derive(Clone, Copy, Default)]
pub struct IntView<'a> {
    pub negative: bool,
    single: u64,
    heap: Option<&'a [u64]>,
}

impl IntView<'_> {
    /// Least significant first, with no leading zero: zero has none.
    #[inline]
    pub fn limbs(&self) -> &[u64] {
        self.heap.unwrap_or(&core::slice::from_ref(&self.single)[..usize::from(self.single != 0)])
    }

    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        let magnitude = match *self.limbs() {
            [] => 0,
            [low] => u128::from(low),
            [low, high] => u128::from(high) << 64 | u128::from(low),
            _ => return None,
        };
        if self.negative { 0i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }
}

fn trimmed(limbs: &[u64]) -> &[u64] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1)]
}

impl Int {
    /// The plain `int` with this sign and magnitude, immediate if it can be.
    #[inline]
    pub fn from_limbs(vm: &Vm, negative: bool, limbs: &[u64]) -> PyResult {
        let limbs = trimmed(limbs);
        let small = match *limbs {
            [] => Value::small_int(0),
            [limb] => i64::try_from(limb).ok().and_then(|n| Value::small_int(if negative { -n } else { n })),
            _ => None,
        };
        small.map_or_else(
            || Ok(allocate_exact(vm, IntData::of(negative, limbs), size_of_val(limbs), false)?.filled(limbs)),
            Ok,
        )
    }

    /// An instance of a subclass of `int`.
    pub fn new_as(vm: &Vm, class: &Type, negative: bool, limbs: &[u64]) -> PyResult {
        if class.is(&INT) {
            return Int::from_limbs(vm, negative, limbs);
        }
        let limbs = trimmed(limbs);
        Ok(allocate(vm, class, IntData::of(negative, limbs), size_of_val(limbs))?.filled(limbs))
    }

    #[inline(always)]
    pub fn view(&self) -> IntView<'_> {
        // SAFETY: the tail holds the limbs.
        let limbs = unsafe { core::slice::from_raw_parts(self.tail(), self.size.unsigned_abs()) };
        IntView { negative: self.size < 0, single: 0, heap: Some(limbs) }
    }

    /// The number, if it is positive and has one limb.
    #[inline(always)]
    pub fn as_single_limb(&self) -> Option<u64> {
        // SAFETY: the tail has that limb.
        (self.size == 1).then(|| unsafe { self.tail::<u64>().read() })
    }

    /// Changes such a number, and says whether it is one.
    ///
    /// # Safety
    /// The caller has the only reference, and `limb` is not in the immediate range.
    #[inline(always)]
    pub(crate) unsafe fn overwrite_single_limb(&self, limb: u64) -> bool {
        // SAFETY: the tail has that limb.
        (self.size == 1).then(|| unsafe { self.tail::<u64>().write(limb) }).is_some()
    }

    /// A number of up to 128 bits. It draws on the reserve if memory has run out.
    #[inline(never)]
    fn wide(negative: bool, magnitude: u128) -> Value {
        let (low, high) = (magnitude as u64, (magnitude >> 64) as u64);
        let size = 1 + isize::from(high != 0);
        Vm::current().infallibly(|vm| {
            let int = allocate_exact(vm, IntData { size: if negative { -size } else { size } }, 16, false)?;
            // SAFETY: the object is new, and has that tail.
            unsafe { int.tail::<[u64; 2]>().write([low, high]) };
            Ok(int.into_value())
        })
    }
}

impl IntData {
    #[inline(always)]
    fn of(negative: bool, limbs: &[u64]) -> IntData {
        IntData { size: if negative { -(limbs.len() as isize) } else { limbs.len() as isize } }
    }
}

impl Ref<Int> {
    #[inline(always)]
    fn filled(self, limbs: &[u64]) -> Value {
        // SAFETY: both callers have just made the object, with room for these limbs.
        unsafe { self.tail::<u64>().copy_from_nonoverlapping(limbs.as_ptr(), limbs.len()) };
        self.into_value()
    }
}

impl Value {
    /// Whether it is an `int`, a `bool`, or an instance of a subclass.
    #[inline]
    pub fn is_int(&self) -> bool {
        self.word().is_int() || self.word().is_bool() || self.downcast::<Int>().is_some()
    }

    /// The number, if `is_int`.
    #[inline]
    pub fn int_view(&self) -> Option<IntView<'_>> {
        match self.as_small_int().or_else(|| self.as_bool().map(i64::from)) {
            Some(n) => Some(IntView { negative: n < 0, single: n.unsigned_abs(), heap: None }),
            None => self.downcast::<Int>().map(Int::view),
        }
    }

    /// The number, if `is_int` and it fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_small_int().or_else(|| self.int_view()?.to_i64())
    }
}

macro_rules! from_integers {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Value {
            #[inline(always)]
            #[allow(unused_comparisons, irrefutable_let_patterns)]
            fn from(n: $kind) -> Value {
                if let Ok(n) = i64::try_from(n) && let Some(small) = Value::small_int(n) {
                    return small;
                }
                Int::wide(n < 0, n.abs_diff(0) as u128)
            }
        }
    )*};
}

from_integers!(i8, i16, i32, i64, isize, i128, u8, u16, u32, u64, usize, u128);
