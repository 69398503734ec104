//! Panics and faults. Both print a message and end the process by a signal, so that neither looks like an exception.

use super::io::{STDERR, Writer};
use super::signal::{self, Action};
use super::sys::syscall;
use core::fmt::{self, Write};
use linux_raw_sys::general::{SA_NODEFER, SA_RESETHAND, SA_SIGINFO, SI_USER, siginfo, stack_t};
use linux_raw_sys::general::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

static LAST_WORDS: spin::Mutex<Option<fn(u32)>> = spin::Mutex::new(None);
/// Writes the Python stack, once there is one. It must not allocate.
pub static SHOW_STACK: spin::Mutex<Option<fn(&mut Writer)>> = spin::Mutex::new(None);

pub fn abort(message: fmt::Arguments) -> ! {
    _ = writeln!(Writer::new(STDERR), "{message}");
    signal::die_by(SIGABRT)
}

/// Ends the process for a bug of ours.
pub fn internal_error(what: fmt::Arguments) -> ! {
    own_up(what);
    signal::die_by(SIGABRT)
}

fn own_up(what: fmt::Arguments) {
    // This much is out before the stack is read, in case that is damaged too.
    _ = writeln!(
        Writer::new(STDERR),
        "apython: internal error: {what}\nThis is a bug in apython, not in your program. Please report it."
    );
    if let Some(show) = SHOW_STACK.try_lock().and_then(|mut show| show.take()) {
        let out = &mut Writer::new(STDERR);
        _ = write!(out, "Python stack");
        show(out);
    }
}

/// Sets what to call, with the signal's number, just before a fault or an abort ends the process.
pub fn set_last_words(speak: Option<fn(u32)>) {
    *LAST_WORDS.lock() = speak;
    _ = signal::set_action(SIGABRT, &speak.map_or(Action::DEFAULT, |_| fault_action()));
}

fn fault_action() -> Action {
    Action::new(report_fault as *const () as usize, SA_SIGINFO | SA_NODEFER | SA_RESETHAND)
}

const HANDLER_STACK_SIZE: usize = 64 << 10;

/// Gives this thread's signal handlers a stack.
///
/// # Safety
/// The memory stays mapped, and holds nothing of value while the stack pointer is outside it.
pub(super) unsafe fn handle_signals_at(bottom: usize) {
    let stack = stack_t { ss_sp: bottom as *mut _, ss_flags: 0, ss_size: HANDLER_STACK_SIZE as u64 };
    // SAFETY: the caller's promise.
    _ = unsafe { syscall!(sigaltstack, &stack, 0) };
}

pub(super) fn catch_faults() {
    // A fault may be an overflow of the ordinary stack.
    static mut HANDLER_STACK: [u8; HANDLER_STACK_SIZE] = [0; _];
    // SAFETY: nothing else uses that memory.
    unsafe { handle_signals_at((&raw mut HANDLER_STACK).addr()) };
    for number in [SIGSEGV, SIGBUS, SIGILL, SIGFPE] {
        _ = signal::set_action(number, &fault_action());
    }
}

extern "C" fn report_fault(number: u32, info: &siginfo, context: &[usize; 22]) {
    /// The place of `rip` in a `ucontext_t`.
    const INSTRUCTION_POINTER: usize = 21;
    // SAFETY: the kernel fills in these fields for every fault.
    let (code, address) = unsafe {
        let info = info.__bindgen_anon_1.__bindgen_anon_1;
        (info.si_code, info._sifields._sigfault._addr)
    };
    // A signal that a program sent is not a fault of ours, and nor is a mapped file that has been cut short.
    if code > SI_USER as i32 && number != SIGBUS {
        own_up(format_args!("signal {number} at {:#x}, touching {address:p}", context[INSTRUCTION_POINTER]));
    }
    if let Some(speak) = LAST_WORDS.try_lock().and_then(|mut words| words.take()) {
        speak(number);
    }
    signal::die_by(number)
}
