//! `_fault_report`: the part of `lib/faulthandler.py` that runs when the process is dying.

use crate::object::prelude::*;
use crate::rt::io::Writer;
use crate::rt::{fatal, thread};
use core::fmt::Write;
use linux_raw_sys::general::{SIGFPE, SIGSEGV};

pub static DEF: ModuleDef = ModuleDef {
    name: "_fault_report",
    doc: "Shows the Python stack on a fatal signal.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

/// The descriptor, and whether to name the thread.
static TARGET: Global<Cell<(i32, bool)>> = Global::new(Cell::new((2, true)));

/// This runs in a signal handler, so it allocates nothing.
fn report(number: u32) {
    let (fd, names_thread) = TARGET.get();
    let out = &mut Writer::new(fd);
    _ = writeln!(out, "Fatal Python error: {}\n", super::signal::description(number).unwrap_or_default());
    _ = if names_thread { write!(out, "Current thread {:#018x}", thread::ident()) } else { write!(out, "Stack") };
    write_stack(out);
}

/// Ends a heading, and lists the running thread's frames under it.
pub fn write_stack(out: &mut Writer) {
    _ = writeln!(out, " (most recent call first):");
    for (code, line, _) in Vm::current().call_sites().take(100) {
        _ = writeln!(out, "  File \"{}\", line {} in {}", code.filename.get(), line.unwrap_or(0), *code.name);
    }
}

functions! { FUNCTIONS:
    /// Show the stack on this descriptor when a fatal signal arrives, or with -1 stop doing so.
    #[signature = "($module, fd, names_thread, /)"]
    fn set_target(_vm: &Vm, fd: i32, names_thread: bool) {
        TARGET.set((fd, names_thread));
        fatal::set_last_words((fd >= 0).then_some(report));
    }

    /// End the process by SIGSEGV, to try out a crash handler.
    #[signature = "($module, release_gil=False, /)"]
    fn sigsegv(vm: &Vm, _releases_lock: Option<bool>) -> PyResult<()> {
        super::signal::raise_signal(vm, SIGSEGV as i32)
    }

    /// End the process by SIGFPE.
    #[signature = "($module, /)"]
    fn sigfpe(vm: &Vm) -> PyResult<()> {
        super::signal::raise_signal(vm, SIGFPE as i32)
    }
}
