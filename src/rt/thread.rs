//! Threads, and the interpreter lock that lets one of them run at a time.
//!
//! Threads that find the lock taken wait in a queue of tickets. One that comes back from a short system call may take
//! a free lock ahead of them, which saves two context switches. Once the first in line has waited for one interval it
//! asks for a switch, and nobody passes it. Without the lock a thread may make system calls, but may not allocate or
//! touch an object.

use super::poll::{self, Request};
use super::stack::Stack;
use super::sys::{self, Errno, Result};
use super::{clock, signal};
use alloc::boxed::Box;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use linux_raw_sys::general::*;

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and the first in line is asleep.
const AWAITED: u32 = 2;

static LOCK: AtomicU32 = AtomicU32::new(HELD);
static NEXT_TICKET: AtomicU32 = AtomicU32::new(0);
static FIRST_IN_LINE: AtomicU32 = AtomicU32::new(0);
static IS_OVERDUE: AtomicBool = AtomicBool::new(false);
/// Until a second thread starts, the lock is never given up.
static IS_SHARED: AtomicBool = AtomicBool::new(false);
static INTERVAL_MICROSECONDS: AtomicU64 = AtomicU64::new(5000);
/// The only thread that may still run, once the interpreter is ending.
static SURVIVOR: AtomicUsize = AtomicUsize::new(0);
static MAIN: AtomicUsize = AtomicUsize::new(0);

/// Identifies the thread that holds the lock. Unlike the kernel's id, it survives `fork`.
#[inline]
pub fn ident() -> usize {
    Stack::running().top
}

pub fn is_main() -> bool {
    !IS_SHARED.load(Relaxed) || MAIN.load(Relaxed) == ident()
}

pub fn switch_interval() -> u64 {
    INTERVAL_MICROSECONDS.load(Relaxed)
}

pub fn set_switch_interval(microseconds: u64) {
    INTERVAL_MICROSECONDS.store(microseconds, Relaxed);
}

/// From now on, any other thread stops for good when it next wants the lock.
pub fn stop_others() {
    SURVIVOR.store(ident(), SeqCst);
}

pub fn is_ending() -> bool {
    SURVIVOR.load(Relaxed) != 0
}

pub fn others_are_waiting() -> bool {
    NEXT_TICKET.load(SeqCst) != FIRST_IN_LINE.load(SeqCst)
}

/// Makes the one thread that a child process has its main thread.
pub fn reset_after_fork() {
    NEXT_TICKET.store(FIRST_IN_LINE.load(SeqCst), SeqCst);
    IS_OVERDUE.store(false, SeqCst);
    IS_SHARED.store(false, SeqCst);
    FORKS.fetch_add(1, SeqCst);
}

static FORKS: AtomicU32 = AtomicU32::new(0);

/// How many forks lie between the first process and this one.
pub fn forks() -> u32 {
    FORKS.load(SeqCst)
}

fn release() {
    if LOCK.swap(FREE, SeqCst) == AWAITED {
        _ = sys::futex_wake(&LOCK, 1, u32::MAX);
    }
}

fn wait_in_line() {
    let ticket = NEXT_TICKET.fetch_add(1, SeqCst);
    while let first = FIRST_IN_LINE.load(SeqCst)
        && first != ticket
    {
        _ = sys::futex_wait(&FIRST_IN_LINE, first, None, 1u32.rotate_left(ticket));
    }
    let interval = switch_interval().saturating_mul(1000).min(1 << 60) as i64;
    let mut deadline = clock::monotonic().saturating_add(interval);
    while LOCK.swap(AWAITED, SeqCst) != FREE {
        _ = sys::futex_wait(&LOCK, AWAITED, Some(&clock::timespec(deadline)), u32::MAX);
        if let now = clock::monotonic()
            && now >= deadline
        {
            IS_OVERDUE.store(true, SeqCst);
            poll::request(Request::SWITCH_THREAD);
            deadline = now.saturating_add(interval);
        }
    }
    LOCK.store(HELD, SeqCst);
    IS_OVERDUE.store(false, SeqCst);
    let next = ticket.wrapping_add(1);
    FIRST_IN_LINE.store(next, SeqCst);
    if others_are_waiting() {
        _ = sys::futex_wake(&FIRST_IN_LINE, i32::MAX, 1u32.rotate_left(next));
    }
}

fn acquire(stack: Stack) {
    if IS_OVERDUE.load(SeqCst) || LOCK.compare_exchange(FREE, HELD, SeqCst, SeqCst).is_err() {
        wait_in_line();
    }
    if ![0, stack.top].contains(&SURVIVOR.load(SeqCst)) {
        release();
        loop {
            _ = sys::pause();
        }
    }
    stack.make_running();
    if signal::any_pending() && is_main() {
        poll::request(Request::SIGNAL);
    }
}

/// Runs `wait` without the interpreter lock.
#[inline]
pub fn unlocked<T>(wait: impl FnOnce() -> T) -> T {
    let stack = IS_SHARED.load(Relaxed).then(Stack::running).inspect(|_| release());
    let result = wait();
    if let Some(stack) = stack {
        acquire(stack);
    }
    result
}

struct Launch {
    stack: Stack,
    body: Box<dyn FnOnce()>,
}

/// Starts a thread, which runs `body` under the interpreter lock. Returns its `ident` and the kernel's id.
pub fn spawn(stack_size: usize, body: Box<dyn FnOnce()>) -> Result<(usize, i32)> {
    let stack = Stack::map(0, stack_size).ok_or(Errno::ENOMEM)?;
    if !IS_SHARED.swap(true, SeqCst) {
        MAIN.store(ident(), SeqCst);
    }
    let launch = Box::into_raw(Box::new(Launch { stack, body }));
    let flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
    // SAFETY: the stack is new. The thread owns it and `launch` if it starts, and otherwise they are still ours.
    unsafe {
        let result = Errno::from_ret(clone(flags, stack.top, launch));
        if result.is_err() {
            drop(Box::from_raw(launch));
            super::memory::unmap(core::ptr::with_exposed_provenance_mut(stack.bottom), stack.top - stack.bottom);
        }
        Ok((stack.top, result? as i32))
    }
}

/// The kernel ignores the third argument with these flags, and leaves it in place for the new thread.
#[unsafe(naked)]
unsafe extern "C" fn clone(flags: u32, stack_top: usize, launch: *mut Launch) -> usize {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov edi, edi",
        "mov eax, {clone}",
        "syscall",
        "test rax, rax",
        "jz 2f",
        "ret",
        "2:",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "mov rdi, rdx",
        "call {run}",
        "ud2",
        ".cfi_endproc",
        clone = const __NR_clone,
        run = sym run,
    )
}

unsafe extern "C" fn run(launch: *mut Launch) -> ! {
    // SAFETY: `spawn` handed `launch` over. It is freed, and the body is run, under the lock. Handlers use the far end
    // of the stack, which is unused above the guard page, and no longer matters below it.
    unsafe {
        super::fatal::handle_signals_at((*launch).stack.bottom + super::memory::PAGE_SIZE);
        acquire((*launch).stack);
        let Launch { body, .. } = *Box::from_raw(launch);
        body();
    }
    let stack = Stack::running();
    _ = signal::change_mask(SIG_BLOCK, u64::MAX);
    release();
    // SAFETY: with signals blocked, nothing uses the stack between these two calls.
    unsafe {
        core::arch::asm!(
            "syscall",
            "mov eax, {exit}",
            "xor edi, edi",
            "syscall",
            exit = const __NR_exit,
            in("rax") __NR_munmap as usize,
            in("rdi") stack.bottom,
            in("rsi") stack.top - stack.bottom,
            options(noreturn, nostack),
        )
    }
}

/// A lock that any thread may release. Only `wait` may be called without the interpreter lock.
#[derive(Default)]
pub struct Lock {
    is_held: AtomicU32,
    /// While this is zero the interpreter lock alone guards `is_held`, and no atomic instruction is needed.
    waiters: AtomicU32,
}

impl Lock {
    pub const fn new() -> Lock {
        Lock { is_held: AtomicU32::new(0), waiters: AtomicU32::new(0) }
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.is_held.load(Relaxed) != 0
    }

    #[inline]
    pub fn try_acquire(&self) -> bool {
        if self.waiters.load(Relaxed) != 0 {
            return self.is_held.swap(1, SeqCst) == 0;
        }
        let was_free = !self.is_held();
        self.is_held.store(1, Relaxed);
        was_free
    }

    /// Gives up the interpreter lock until it has this one, a signal arrives, or the monotonic clock passes `deadline`.
    pub fn wait(&self, deadline: Option<i64>) -> Result<()> {
        self.waiters.fetch_add(1, SeqCst);
        let deadline = deadline.map(clock::timespec);
        let result = unlocked(|| {
            while self.is_held.swap(1, SeqCst) != 0 {
                match sys::futex_wait(&self.is_held, 1, deadline.as_ref(), u32::MAX) {
                    Ok(()) | Err(Errno::EAGAIN) => {}
                    failure => return failure,
                }
            }
            Ok(())
        });
        self.waiters.fetch_sub(1, SeqCst);
        result
    }

    #[inline]
    pub fn release(&self) {
        if self.waiters.load(Relaxed) == 0 {
            return self.is_held.store(0, Relaxed);
        }
        self.is_held.store(0, SeqCst);
        _ = sys::futex_wake(&self.is_held, 1, u32::MAX);
    }
}
