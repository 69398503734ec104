//! Signal dispositions and masks.

use super::poll::{self, Request};
use super::sys::{self, Result, syscall};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicI32, AtomicU64};
use linux_raw_sys::general::{__NR_rt_sigreturn, SA_ONSTACK, SA_RESTART, SA_RESTORER, SIG_UNBLOCK};

/// The kernel's `struct sigaction`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Action {
    handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

impl Action {
    pub const DEFAULT: Action = Action { handler: 0, flags: 0, restorer: 0, mask: 0 };
    pub const IGNORE: Action = Action { handler: 1, ..Action::DEFAULT };

    /// Marks the signal as pending, for the interpreter to handle at its next poll.
    pub fn deferred() -> Action {
        Action::new(trip as *const () as usize, 0)
    }

    pub fn is_ignore(&self) -> bool {
        self.handler == Action::IGNORE.handler
    }

    /// The same action, with system calls that it interrupts either resumed or not.
    pub fn restarting(self, restarts: bool) -> Action {
        Action { flags: self.flags & !u64::from(SA_RESTART) | if restarts { SA_RESTART.into() } else { 0 }, ..self }
    }

    pub(super) fn new(handler: usize, flags: u32) -> Action {
        let flags = (flags | SA_RESTORER | SA_ONSTACK).into();
        Action { handler, flags, restorer: restore as *const () as usize, mask: 0 }
    }
}

#[unsafe(naked)]
extern "C" fn restore() {
    core::arch::naked_asm!("mov rax, {}", "syscall", const __NR_rt_sigreturn)
}

/// Sets what a signal does, and returns what it did.
pub fn set_action(number: u32, action: &Action) -> Result<Action> {
    let mut old = Action::DEFAULT;
    // SAFETY: an `Action` can only name one of this layer's handlers.
    unsafe { syscall!(rt_sigaction, number, action, &mut old, size_of::<u64>()) }?;
    Ok(old)
}

pub fn action(number: u32) -> Result<Action> {
    let mut action = Action::DEFAULT;
    // SAFETY: the kernel writes one `Action`.
    unsafe { syscall!(rt_sigaction, number, 0, &mut action, size_of::<u64>()) }?;
    Ok(action)
}

static PENDING: AtomicU64 = AtomicU64::new(0);
/// Where the number of each signal is written as it arrives, or -1.
pub static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
/// Why that last failed, or zero.
pub static WAKEUP_ERROR: AtomicI32 = AtomicI32::new(0);

/// Acts as if the signal had arrived.
pub extern "C" fn trip(number: u32) {
    PENDING.fetch_or(1 << (number - 1), SeqCst);
    let fd = WAKEUP_FD.load(SeqCst);
    if fd >= 0
        && let Err(errno) = sys::write(fd, &[number as u8])
    {
        WAKEUP_ERROR.store(errno.into_raw(), SeqCst);
    }
    poll::request(Request::SIGNAL);
}

#[inline]
pub fn any_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Takes the lowest of the signals that have arrived.
pub fn take_pending() -> Option<u32> {
    let bit = core::num::NonZero::new(PENDING.load(SeqCst))?.trailing_zeros();
    PENDING.fetch_and(!(1 << bit), SeqCst);
    Some(bit + 1)
}

/// Changes this thread's mask, in which signal n is bit n - 1, and returns the old one.
pub fn change_mask(how: u32, mask: u64) -> Result<u64> {
    let mut old = 0u64;
    // SAFETY: both masks have the size given.
    unsafe { syscall!(rt_sigprocmask, how, &mask, &mut old, size_of::<u64>()) }?;
    Ok(old)
}

/// Sends a signal to this thread.
pub fn raise(number: u32) -> Result<()> {
    sys::tgkill(sys::getpid()?, sys::gettid()?, number)
}

/// Ends the process as the signal does by default.
pub fn die_by(number: u32) -> ! {
    _ = set_action(number, &Action::DEFAULT);
    _ = change_mask(SIG_UNBLOCK, 1 << (number - 1));
    _ = raise(number);
    // Only the first process of a namespace survives that.
    super::exit(128 + number as i32)
}
