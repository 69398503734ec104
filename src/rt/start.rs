//! Brings a bare process to the point where Rust and GMP can run.

use super::stack::{self, Stack};
use super::sys::syscall;
use super::{alloc, env, fatal};
use linux_raw_sys::general::ARCH_SET_FS;

/// What `%fs` points at, in every thread. GMP reads its stack canary from the sixth word.
static mut THREAD_BLOCK: [usize; 8] = [0; 8];

/// Runs `main` on a stack of our own, and exits with its result.
///
/// # Safety
/// `initial_stack` is the stack pointer that the kernel passed to `_start`, and there is no C library.
pub unsafe fn run(initial_stack: *const usize, main: fn() -> i32) -> ! {
    // SAFETY: the kernel laid out the arguments, and nothing else uses `%fs`.
    unsafe {
        env::init(initial_stack);
        THREAD_BLOCK[5] = initial_stack.addr().rotate_left(24) << 8;
        _ = syscall!(arch_prctl, ARCH_SET_FS, &raw const THREAD_BLOCK);
    }
    fatal::catch_faults();
    alloc::refill_reserve();
    alloc::plant_fault();

    // Half the kernel's own stack address is randomised too, and is far from everything.
    let hint = (initial_stack.addr() / 2).next_multiple_of(super::memory::PAGE_SIZE);
    let Some(stack) = Stack::map(hint, stack::DEFAULT_SIZE) else {
        fatal::abort(format_args!("apython: not enough memory to start"));
    };
    stack.make_running();
    // SAFETY: the stack is new and its top is aligned.
    super::exit(unsafe { call_on_stack(&main, enter, stack.top) })
}

extern "C" fn enter(main: &fn() -> i32) -> i32 {
    main()
}

/// The frame is marked as a signal frame, because debuggers stop unwinding at any other jump between stacks.
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack(main: &fn() -> i32, enter: extern "C" fn(&fn() -> i32) -> i32, top: usize) -> i32 {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_signal_frame",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
