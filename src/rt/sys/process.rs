//! System calls on processes, their credentials and their limits.

use super::{Errno, Fd, Result, syscall, system_calls};
use alloc::{ffi::CString, vec::Vec};
use core::ffi::{CStr, c_char};
use core::sync::atomic::AtomicU32;
use linux_raw_sys::general::*;

/// The kernel's `siginfo_t`, with the fields that signals from processes have.
#[repr(C)]
#[derive(Default)]
pub struct SignalInfo {
    pub signal: i32,
    pub errno: i32,
    pub code: i32,
    padding: i32,
    pub process: i32,
    pub user: u32,
    pub status: i32,
    rest: [i32; 25],
}

/// A list of C strings in the form that `execve` takes.
pub struct StringList {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl StringList {
    pub fn new(strings: Vec<CString>) -> StringList {
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([core::ptr::null()]).collect();
        StringList { pointers, _strings: strings }
    }
}

/// Runs `child` in a process that shares our memory, and returns its id once it has called `execve` or ended.
///
/// The child runs with every signal blocked, and may neither allocate nor touch an object.
pub fn spawn_sharing_memory(child: &dyn Fn() -> i32) -> Result<i32> {
    extern "C" fn enter(child: &&dyn Fn() -> i32) -> ! {
        crate::rt::exit(child())
    }
    let result: usize;
    // SAFETY: this thread is suspended while the child uses the stack below its frame, and the child never returns.
    unsafe {
        core::arch::asm!(
            "syscall",
            "test rax, rax",
            "jnz 2f",
            "call {enter}",
            "2:",
            enter = sym enter,
            inlateout("rax") __NR_vfork as usize => result,
            in("rdi") &child,
            clobber_abi("C"),
        );
    }
    Errno::from_ret(result).map(|process| process as i32)
}

system_calls! {
    fn exit_group(status: i32) -> ();
    fn getpid() -> i32;
    fn gettid() -> i32;
    fn tgkill(process: i32, thread: i32, signal: u32) -> ();
    fn getrandom(buffer: &mut [u8], flags: u32) -> usize = getrandom(buffer.as_mut_ptr(), buffer.len(), flags);
    fn fork() -> i32;
    fn execve(path: &CStr, arguments: &StringList, environment: &StringList) -> ()
        = execve(path, arguments.pointers.as_ptr(), environment.pointers.as_ptr());
    fn fexecve(fd: Fd, arguments: &StringList, environment: &StringList) -> ()
        = execveat(fd, c"", arguments.pointers.as_ptr(), environment.pointers.as_ptr(), AT_EMPTY_PATH);
    fn wait4(process: i32, status: &mut i32, options: i32, usage: &mut rusage) -> i32;
    fn waitid(kind: i32, id: i32, info: &mut SignalInfo, options: i32) -> () = waitid(kind, id, info, options, 0);
    fn kill(process: i32, signal: i32) -> ();
    fn pidfd_open(process: i32, flags: u32) -> Fd;
    fn pidfd_send_signal(fd: Fd, signal: i32, flags: i32) -> () = pidfd_send_signal(fd, signal, 0, flags);
    fn getppid() -> i32;
    fn getpgid(process: i32) -> i32;
    fn setpgid(process: i32, group: i32) -> ();
    fn getsid(process: i32) -> i32;
    fn setsid() -> ();
    fn getuid() -> u32;
    fn geteuid() -> u32;
    fn getgid() -> u32;
    fn getegid() -> u32;
    fn setuid(user: u32) -> ();
    fn setgid(group: u32) -> ();
    fn setreuid(real: u32, effective: u32) -> ();
    fn setregid(real: u32, effective: u32) -> ();
    fn setresuid(real: u32, effective: u32, saved: u32) -> ();
    fn setresgid(real: u32, effective: u32, saved: u32) -> ();
    fn getresuid(real: &mut u32, effective: &mut u32, saved: &mut u32) -> ();
    fn getresgid(real: &mut u32, effective: &mut u32, saved: &mut u32) -> ();
    fn getgroups(groups: &mut [u32]) -> usize = getgroups(groups.len(), groups.as_mut_ptr());
    fn setgroups(groups: &[u32]) -> () = setgroups(groups.len(), groups);
    fn getpriority(kind: i32, id: i32) -> i32;
    fn setpriority(kind: i32, id: i32, priority: i32) -> ();
    fn getrusage(who: i32, usage: &mut rusage) -> ();
    fn prlimit64(process: i32, resource: i32, new: Option<&rlimit64>, old: &mut rlimit64) -> ();
    fn times(ticks: &mut [i64; 4]) -> i64;
    fn uname(fields: &mut [[u8; 65]; 6]) -> ();
    /// The uptime, three load averages, then amounts of memory.
    fn sysinfo(words: &mut [u64; 16]) -> ();
    fn sched_yield() -> ();
    fn sched_getaffinity(process: i32, mask: &mut [u64]) -> usize = sched_getaffinity(process, size_of_val(mask), mask.as_mut_ptr());
    fn sched_setaffinity(process: i32, mask: &[u64]) -> () = sched_setaffinity(process, size_of_val(mask), mask);
    fn sched_get_priority_min(policy: i32) -> i32;
    fn sched_get_priority_max(policy: i32) -> i32;
    fn sched_getscheduler(process: i32) -> i32;
    fn sched_setscheduler(process: i32, policy: i32, priority: &i32) -> ();
    fn sched_getparam(process: i32, priority: &mut i32) -> ();
    fn sched_setparam(process: i32, priority: &i32) -> ();
    fn sched_rr_get_interval(process: i32, turn: &mut timespec) -> ();
    fn unshare(flags: i32) -> ();
    fn setns(fd: Fd, kind: i32) -> ();
    fn shared_futex_wait(word: &AtomicU32, expected: u32, deadline: Option<&timespec>) -> ()
        = futex(word, FUTEX_WAIT_BITSET, expected, deadline, 0, u32::MAX);
    fn shared_futex_wake(word: &AtomicU32) -> () = futex(word, FUTEX_WAKE, 1);
    fn pause() -> ();
    fn alarm(seconds: u32) -> u32;
    fn setitimer(which: i32, new: &itimerval, old: &mut itimerval) -> ();
    fn getitimer(which: i32, timer: &mut itimerval) -> ();
    fn sigpending(mask: &mut u64) -> () = rt_sigpending(mask, size_of::<u64>());
    fn sigtimedwait(mask: &u64, info: &mut SignalInfo, timeout: Option<&timespec>) -> i32 = rt_sigtimedwait(mask, info, timeout, size_of::<u64>());
    fn clock_gettime(clock: i32, time: &mut timespec) -> ();
    fn clock_settime(clock: i32, time: &timespec) -> ();
    fn clock_getres(clock: i32, resolution: &mut timespec) -> ();
    fn sleep_until(deadline: &timespec) -> () = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, deadline, 0);
    fn futex_wait(word: &AtomicU32, expected: u32, deadline: Option<&timespec>, channels: u32) -> ()
        = futex(word, FUTEX_WAIT_BITSET | FUTEX_PRIVATE_FLAG, expected, deadline, 0, channels);
    fn futex_wake(word: &AtomicU32, count: i32, channels: u32) -> () = futex(word, FUTEX_WAKE_BITSET | FUTEX_PRIVATE_FLAG, count, 0, 0, channels);
}

/// Executes the first of the programs that can be. It returns only to say why none could.
pub fn execute_first(programs: &[CString], arguments: &StringList, environment: &StringList) -> Errno {
    let errors = programs.iter().filter_map(|program| execve(program, arguments, environment).err());
    errors
        .reduce(|kept, next| if matches!(kept, Errno::ENOENT | Errno::ENOTDIR) { next } else { kept })
        .unwrap_or(Errno::ENOENT)
}
