//! `time`: clocks, sleeping, and the calendar.

mod calendar;
mod format;

pub use calendar::{Civil, whole_seconds};

use super::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::clock::{self, SECOND};
use crate::rt::sys;
use crate::types::namespace::Namespace;
use linux_raw_sys::general::{
    self as kernel, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, CLOCK_THREAD_CPUTIME_ID,
};

pub static DEF: ModuleDef = ModuleDef {
    name: "time",
    doc: "Clocks, and conversions between times and dates.",
    functions: &[FUNCTIONS, CLOCKS, calendar::FUNCTIONS, format::FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_BOOTTIME CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID CLOCK_TAI
        ))?;
        module.add(vm, "struct_time", calendar::STRUCT_TIME.class(vm))?;
        module.add(vm, "_STRUCT_TM_ITEMS", 11)?;
        calendar::publish_zone(vm, module)
    },
};

fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

macro_rules! clocks {
    ($($name:ident $in_nanoseconds:ident $doc:literal |$vm:tt| $read:expr;)*) => { functions! { CLOCKS: $(
        #[doc = $doc]
        #[signature = "($module, /)"]
        fn $name(vm: &Vm) -> PyResult<f64> {
            $in_nanoseconds(vm).map(seconds)
        }

        /// Return the same clock's time in nanoseconds.
        #[signature = "($module, /)"]
        fn $in_nanoseconds($vm: &Vm) -> PyResult<i64> {
            $read
        }
    )* } };
}

clocks! {
    time time_ns "Return the seconds since 1970 began." |_| Ok(clock::realtime());
    monotonic monotonic_ns "Return the seconds on a clock that never goes back." |_| Ok(clock::monotonic());
    perf_counter perf_counter_ns "Return the seconds on the best clock for timing." |_| Ok(clock::monotonic());
    process_time process_time_ns "Return the processor seconds that this process has used." |vm| clock_gettime_ns(vm, CLOCK_PROCESS_CPUTIME_ID as i32);
    thread_time thread_time_ns "Return the processor seconds that this thread has used." |vm| clock_gettime_ns(vm, CLOCK_THREAD_CPUTIME_ID as i32);
}

functions! { FUNCTIONS:
    /// Wait for some seconds.
    #[signature = "($module, seconds, /)"]
    fn sleep(vm: &Vm, duration: Duration) -> PyResult<()> {
        if duration.0 < 0 {
            return raise!(vm, ValueError, "sleep length must be non-negative");
        }
        let deadline = clock::timespec(duration.deadline());
        vm.system_call(|| sys::sleep_until(&deadline))
    }

    /// Return a clock's time in seconds.
    #[signature = "($module, clk_id, /)"]
    fn clock_gettime(vm: &Vm, clock: i32) -> PyResult<f64> {
        clock_gettime_ns(vm, clock).map(seconds)
    }

    /// Return a clock's time in nanoseconds.
    #[signature = "($module, clk_id, /)"]
    fn clock_gettime_ns(vm: &Vm, clock: i32) -> PyResult<i64> {
        vm.checked(sys::filled(|time| sys::clock_gettime(clock, time))).map(|time| time.tv_sec * SECOND + time.tv_nsec)
    }

    /// Set a clock, in seconds.
    #[signature = "($module, clk_id, time, /)"]
    fn clock_settime(vm: &Vm, clock: i32, time: Duration) -> PyResult<()> {
        clock_settime_ns(vm, clock, time.0)
    }

    /// Set a clock, in nanoseconds.
    #[signature = "($module, clk_id, time, /)"]
    fn clock_settime_ns(vm: &Vm, clock: i32, time: i64) -> PyResult<()> {
        vm.checked(sys::clock_settime(clock, &clock::timespec(time)))
    }

    /// Return a clock's resolution in seconds.
    #[signature = "($module, clk_id, /)"]
    fn clock_getres(vm: &Vm, clock: i32) -> PyResult<f64> {
        vm.checked(sys::filled(|step| sys::clock_getres(clock, step))).map(|step| seconds(step.tv_sec * SECOND + step.tv_nsec))
    }

    /// Return the clock of the processor time that a thread has used.
    #[signature = "($module, thread_id, /)"]
    fn pthread_getcpuclockid(_vm: &Vm, ident: usize) -> i32 {
        // The kernel's encoding: the complement of the id, then "per thread" and "scheduler time".
        !super::thread::kernel_id(ident) << 3 | 0b110
    }

    /// Describe one of this module's clocks.
    #[signature = "($module, name, /)"]
    fn get_clock_info(vm: &Vm, name: &str) -> PyResult<Ref<Namespace>> {
        let (clock, source) = match name {
            "time" => (CLOCK_REALTIME, "REALTIME"),
            "monotonic" | "perf_counter" => (CLOCK_MONOTONIC, "MONOTONIC"),
            "process_time" => (CLOCK_PROCESS_CPUTIME_ID, "PROCESS_CPUTIME_ID"),
            "thread_time" => (CLOCK_THREAD_CPUTIME_ID, "THREAD_CPUTIME_ID"),
            _ => return raise!(vm, ValueError, "unknown clock"),
        };
        Namespace::new(vm, &[
            ("adjustable", (clock == CLOCK_REALTIME).into()),
            ("implementation", format!("clock_gettime(CLOCK_{source})").into_py(vm)?),
            ("monotonic", (clock != CLOCK_REALTIME).into()),
            ("resolution", clock_getres(vm, clock as i32)?.into()),
        ])
    }
}
