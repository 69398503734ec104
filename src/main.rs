//! What only the final binary may define: the entry point, the panic handler, and the few C symbols that Rust and GMP
//! expect. Unit tests get all of these from glibc instead.

#![cfg(not(test))]
#![no_std]
#![no_main]

use apython::rt;
use core::arch::{global_asm, naked_asm};

global_asm!(include_str!("rt/string.s"));

#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn _start() -> ! {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "mov rdi, rsp",
        "call {start}",
        "ud2",
        ".cfi_endproc",
        start = sym start,
    )
}

unsafe extern "C" fn start(initial_stack: *const usize) -> ! {
    // SAFETY: `_start` passes the stack pointer that the kernel set up, and nothing has run yet.
    unsafe { rt::start::run(initial_stack, apython::cli::main) }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    rt::fatal::internal_error(format_args!("{info}"))
}

/// GMP frees without a size, so each of its blocks starts with one.
const SIZE_PREFIX: usize = 16;

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: reallocating null only allocates.
    unsafe { resize(core::ptr::null_mut(), size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: GMP passes only its own blocks.
    unsafe { resize(block, size) }
}

/// Kept apart from `realloc`, whose call with a null block LLVM would turn back into a call to `malloc`.
unsafe fn resize(block: *mut u8, size: usize) -> *mut u8 {
    let size = size.saturating_add(SIZE_PREFIX);
    // SAFETY: a block that is not null came from here, so its size precedes it.
    unsafe {
        let start = rt::alloc::with_reserve(|| match block.is_null() {
            true => rt::alloc::allocate(size),
            false => rt::alloc::reallocate(block.sub(SIZE_PREFIX), *block.sub(SIZE_PREFIX).cast(), size),
        });
        if start.is_null() {
            rt::fatal::abort(format_args!("apython: out of memory in integer arithmetic"));
        }
        *start.cast() = size;
        start.add(SIZE_PREFIX)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut u8) {
    if !block.is_null() {
        // SAFETY: the block came from `realloc`, so its size precedes it.
        unsafe { rt::alloc::free(block.sub(SIZE_PREFIX), *block.sub(SIZE_PREFIX).cast()) }
    }
}

#[unsafe(export_name = "stderr")]
static STDERR: usize = 0;

/// Defines C functions that are reached only on the way to a crash: GMP prints only before it aborts.
macro_rules! fatal_symbols {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            rt::fatal::internal_error(format_args!("{} was called", stringify!($name)))
        }
    )*};
}

fatal_symbols!(abort raise fwrite __fprintf_chk __stack_chk_fail rust_eh_personality _Unwind_Resume);
