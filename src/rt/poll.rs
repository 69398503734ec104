//! The one word that calls and backward jumps check. It is a stack limit: asking for attention raises it above every
//! stack pointer, so a single comparison covers both pending requests and a native stack that has grown.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicUsize};

bitflags::bitflags! {
    /// What the interpreter should do at its next poll.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Request: u32 {
        const SIGNAL = 1;
        const COLLECT = 1 << 1;
        const SWITCH_THREAD = 1 << 2;
        const OUT_OF_MEMORY = 1 << 3;
        const CALLBACK = 1 << 4;
    }
}

static PENDING: AtomicU32 = AtomicU32::new(0);
pub static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// Asks for attention. Signal handlers and threads without the interpreter lock may call this.
pub fn request(request: Request) {
    PENDING.fetch_or(request.bits(), SeqCst);
    LIMIT.store(usize::MAX, SeqCst);
}

/// Takes the pending requests, which may be none.
pub fn take() -> Request {
    LIMIT.store(super::stack::soft_mark(), SeqCst);
    Request::from_bits_retain(PENDING.swap(0, SeqCst))
}

/// Makes the limit follow a change of stack, without losing a request.
pub(super) fn rearm() {
    LIMIT.store(super::stack::soft_mark(), SeqCst);
    if PENDING.load(SeqCst) != 0 {
        LIMIT.store(usize::MAX, Relaxed);
    }
}

/// Whether a request is pending, or the native stack is past its soft mark.
#[inline(always)]
pub fn due() -> bool {
    // SAFETY: this only compares the stack pointer with the limit, in one aligned read.
    unsafe {
        core::arch::asm!(
            "cmp rsp, [rip + {limit}]",
            "jb {due}",
            limit = sym LIMIT,
            due = label {
                core::hint::cold_path();
                return true;
            },
            options(nomem, nostack),
        );
    }
    false
}
