//! What the heap knows about each kind of payload.

use super::{Header, Object, Trace, Type, Visitor};

/// The Rust data behind the header of a built-in type. `payload!` implements this.
pub trait Payload: Trace + Sized + 'static {
    const LAYOUT: &'static Layout;

    /// The type that `alloc` makes and `exact` tests for.
    fn class() -> &'static Type;
}

/// One static for each payload. Its address is the payload's identity.
pub struct Layout {
    /// The payload that this one starts with, as `OSError`'s starts with `BaseException`'s.
    pub(super) parent: Option<&'static Layout>,
    pub(super) size: usize,
    pub(super) drop: unsafe fn(*mut Header),
    pub(super) trace: unsafe fn(&Header, &mut Visitor),
    pub(super) clear: unsafe fn(&Header),
}

impl Layout {
    pub const fn of<T: Payload>(parent: Option<&'static Layout>) -> Layout {
        assert!(align_of::<T>() <= 8, "payloads are only 8-aligned: box the field that needs more");
        // SAFETY (all three): the heap calls them only on objects whose shape names this layout.
        Layout {
            parent,
            size: size_of::<Object<T>>(),
            drop: |header| unsafe { core::ptr::drop_in_place(header.cast::<Object<T>>()) },
            trace: |header, visitor| unsafe { header.cast::<T>() }.data.trace(visitor),
            clear: |header| unsafe { header.cast::<T>() }.data.unlink(),
        }
    }

    /// The size of the header and payload, without any variable part.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    pub fn extends(&self, other: &Layout) -> bool {
        core::ptr::eq(self, other) || self.parent.is_some_and(|parent| parent.has_ancestor(other))
    }

    fn has_ancestor(&self, other: &Layout) -> bool {
        core::iter::successors(Some(self), |layout| layout.parent).any(|layout| core::ptr::eq(layout, other))
    }
}
