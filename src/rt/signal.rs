//! Signal dispositions and masks.

use super::sys::{self, Result, syscall};
use linux_raw_sys::general::{__NR_rt_sigreturn, SA_ONSTACK, SA_RESTORER, SIG_UNBLOCK};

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
