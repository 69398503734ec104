//! Intrusive doubly linked lists, for pages and arenas.

use core::ptr::null_mut;

/// The first field of anything that can be in a [`List`].
#[repr(C)]
pub struct Link {
    next: *mut Link,
    /// The pointer that points here.
    referrer: *mut *mut Link,
}

impl Link {
    pub const DETACHED: Link = Link { next: null_mut(), referrer: null_mut() };
}

/// The head of a list, which is null when it is empty. It may not move.
pub type List = *mut Link;

/// Puts `node`, which is in no list, at the front.
pub unsafe fn push<T>(list: *mut List, node: *mut T) {
    let node = node.cast::<Link>();
    // SAFETY: the caller passes a live list and a node that starts with a link.
    unsafe {
        *node = Link { next: *list, referrer: list };
        if let Some(next) = (*list).as_mut() {
            next.referrer = &raw mut (*node).next;
        }
        *list = node;
    }
}

/// Takes `node` out of the list that it is in.
pub unsafe fn remove<T>(node: *mut T) {
    // SAFETY: the caller passes a listed node, whose neighbours are live.
    unsafe {
        let Link { next, referrer } = node.cast::<Link>().read();
        *referrer = next;
        if let Some(next) = next.as_mut() {
            next.referrer = referrer;
        }
    }
}
