//! Who and where this process is: its ids, its priority and its machine.

use super::extras::{Settings, find_setting};
use super::path::fs_decode;
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno};
use crate::types::{set::Set, struct_sequence::StructSequence};
use linux_raw_sys::general::{NGROUPS_MAX, RLIMIT_NOFILE};

pub static UNAME: StructSequence = StructSequence::new(
    "posix.uname_result",
    "The names of the system.",
    &["sysname", "nodename", "release", "version", "machine"],
);

/// A user or a group, or -1.
#[derive(Clone, Copy)]
pub struct Id(pub u32);

impl FromValue<'_> for Id {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Id> {
        let kind = if argument.name().contains('g') { "gid" } else { "uid" };
        if !vm.is_index(value) {
            return raise!(vm, TypeError, "{kind} should be integer, not {}", value.type_name());
        }
        match vm.to_clamped_index(value)? {
            ..-1 => raise!(vm, OverflowError, "{kind} is less than minimum"),
            0x1_0000_0000.. => raise!(vm, OverflowError, "{kind} is greater than maximum"),
            id => Ok(Id(id as u32)),
        }
    }
}

/// Declares functions that only pass their arguments to the kernel.
macro_rules! direct {
    ($($doc:literal $name:ident $signature:literal ($($parameter:ident: $kind:ty),*) => $call:expr;)*) => {
        functions! { pub DIRECT: $(
            #[doc = $doc]
            #[signature = $signature]
            fn $name(vm: &Vm $(, $parameter: $kind)*) -> PyResult {
                vm.checked($call).into_py(vm)
            }
        )* }
    };
}

fn three_ids(get: fn(&mut u32, &mut u32, &mut u32) -> sys::Result<()>) -> sys::Result<(u32, u32, u32)> {
    let mut ids = (0, 0, 0);
    get(&mut ids.0, &mut ids.1, &mut ids.2).map(|()| ids)
}

direct! {
    "Return this process's id." getpid "($module, /)" () => sys::getpid();
    "Return the parent process's id." getppid "($module, /)" () => sys::getppid();
    "Return this process's group." getpgrp "($module, /)" () => sys::getpgid(0);
    "Make this process the leader of a new group." setpgrp "($module, /)" () => sys::setpgid(0, 0);
    "Return a process's group." getpgid "($module, /, pid)" (process: i32) => sys::getpgid(process);
    "Move a process to a group." setpgid "($module, pid, pgrp, /)" (process: i32, group: i32) => sys::setpgid(process, group);
    "Return a process's session." getsid "($module, pid, /)" (process: i32) => sys::getsid(process);
    "Make this process the leader of a new session." setsid "($module, /)" () => sys::setsid();
    "Return the real user id." getuid "($module, /)" () => sys::getuid();
    "Return the effective user id." geteuid "($module, /)" () => sys::geteuid();
    "Return the real group id." getgid "($module, /)" () => sys::getgid();
    "Return the effective group id." getegid "($module, /)" () => sys::getegid();
    "Return the real, effective and saved user ids." getresuid "($module, /)" () => three_ids(sys::getresuid);
    "Return the real, effective and saved group ids." getresgid "($module, /)" () => three_ids(sys::getresgid);
    "Set the user id." setuid "($module, uid, /)" (user: Id) => sys::setuid(user.0);
    "Set the group id." setgid "($module, gid, /)" (group: Id) => sys::setgid(group.0);
    "Set the effective user id." seteuid "($module, euid, /)" (user: Id) => sys::setresuid(u32::MAX, user.0, u32::MAX);
    "Set the effective group id." setegid "($module, egid, /)" (group: Id) => sys::setresgid(u32::MAX, group.0, u32::MAX);
    "Set the real and effective user ids." setreuid "($module, ruid, euid, /)" (real: Id, effective: Id)
        => sys::setreuid(real.0, effective.0);
    "Set the real and effective group ids." setregid "($module, rgid, egid, /)" (real: Id, effective: Id)
        => sys::setregid(real.0, effective.0);
    "Set the real, effective and saved user ids." setresuid "($module, ruid, euid, suid, /)" (real: Id, effective: Id, saved: Id)
        => sys::setresuid(real.0, effective.0, saved.0);
    "Set the real, effective and saved group ids." setresgid "($module, rgid, egid, sgid, /)" (real: Id, effective: Id, saved: Id)
        => sys::setresgid(real.0, effective.0, saved.0);
    "Return the niceness of a process, group or user." getpriority "($module, /, which, who)" (kind: i32, id: i32)
        => sys::getpriority(kind, id).map(|biased| 20 - biased);
    "Set the niceness of a process, group or user." setpriority "($module, /, which, who, priority)" (kind: i32, id: i32, niceness: i32)
        => sys::setpriority(kind, id, niceness);
    "Return a scheduling policy's lowest priority." sched_get_priority_min "($module, /, policy)" (policy: i32)
        => sys::sched_get_priority_min(policy);
    "Return a scheduling policy's highest priority." sched_get_priority_max "($module, /, policy)" (policy: i32)
        => sys::sched_get_priority_max(policy);
    "Return a descriptor that stands for a process." pidfd_open "($module, /, pid, flags=0)" (process: i32, flags: Option<u32>)
        => sys::pidfd_open(process, flags.unwrap_or(0));
}

fn system_figures() -> [u64; 16] {
    let mut words = [0; 16];
    _ = sys::sysinfo(&mut words);
    words
}

fn affinity(process: i32) -> sys::Result<impl Iterator<Item = usize>> {
    let mut mask = [0u64; 128];
    sys::sched_getaffinity(process, &mut mask)
        .map(|size| (0..size * 8).filter(move |cpu| mask[cpu / 64] >> (cpu % 64) & 1 != 0))
}

/// How many processors are online, from a list such as "0-3,8".
fn processor_count() -> i64 {
    let list = crate::rt::io::read_file(b"/sys/devices/system/cpu/online").unwrap_or_default();
    let size = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(last.parse::<i64>().ok()? - first.parse::<i64>().ok()? + 1)
    };
    let listed: Option<i64> = String::from_utf8_lossy(&list).trim().split(',').map(size).sum();
    listed.unwrap_or_else(|| affinity(0).map_or(1, |cpus| cpus.count() as i64))
}

pub const SETTINGS: Settings<fn() -> i64> = &[
    ("SC_CLK_TCK", 2, || 100),
    ("SC_NGROUPS_MAX", 3, || NGROUPS_MAX.into()),
    ("SC_OPEN_MAX", 4, || {
        sys::filled(|limit| sys::prlimit64(0, RLIMIT_NOFILE as i32, None, limit))
            .map_or(-1, |limit| limit.rlim_cur as i64)
    }),
    ("SC_PAGESIZE", 30, || 4096),
    ("SC_PAGE_SIZE", 30, || 4096),
    ("SC_SEM_NSEMS_MAX", 32, || -1),
    ("SC_IOV_MAX", 60, || 1024),
    ("SC_NPROCESSORS_CONF", 83, processor_count),
    ("SC_NPROCESSORS_ONLN", 84, processor_count),
    ("SC_PHYS_PAGES", 85, || system_figures()[4] as i64 / 4096),
    ("SC_AVPHYS_PAGES", 86, || system_figures()[5] as i64 / 4096),
];

functions! { pub FUNCTIONS:
    /// Return the supplementary groups.
    #[signature = "($module, /)"]
    fn getgroups(vm: &Vm) -> PyResult<Vec<Value>> {
        let mut groups = vec![0; vm.checked(sys::getgroups(&mut []))?];
        vm.checked(sys::getgroups(&mut groups)).map(|_| groups.into_iter().map(Value::from).collect())
    }

    /// Set the supplementary groups.
    #[signature = "($module, groups, /)"]
    pub fn setgroups(vm: &Vm, groups: &Value) -> PyResult<()> {
        let groups = vm.iterate(groups)?.map(|group| Ok(vm.to_bounded_int(&group?, 0, u32::MAX.into(), "gid_t")? as u32));
        vm.checked(sys::setgroups(&groups.collect::<PyResult<Vec<_>>>()?))
    }

    /// Return the name of the user who logged in to this session.
    #[signature = "($module, /)"]
    fn getlogin(vm: &Vm) -> PyResult {
        let text = vm.checked(crate::rt::io::read_file(b"/proc/self/loginuid"))?;
        let user = String::from_utf8_lossy(&text).parse::<u32>().ok().filter(|&user| user != u32::MAX);
        let entry = vm.call1(&vm.import_attribute("pwd", "getpwuid")?, &vm.checked(user.ok_or(Errno::ENXIO))?.into())?;
        vm.get_item(&entry, &0.into())
    }

    /// Add to this process's niceness, and return the result.
    #[signature = "($module, increment, /)"]
    fn nice(vm: &Vm, increment: i32) -> PyResult {
        vm.checked(sys::getpriority(0, 0).and_then(|biased| sys::setpriority(0, 0, increment.saturating_add(20 - biased))))?;
        getpriority(vm, 0, 0)
    }

    /// Let other threads and processes run.
    #[signature = "($module, /)"]
    fn sched_yield(vm: &Vm) -> PyResult<()> {
        vm.system_call(sys::sched_yield)
    }

    /// Return the set of processors that a process may use.
    #[signature = "($module, pid, /)"]
    fn sched_getaffinity(vm: &Vm, process: i32) -> PyResult<Ref<Set>> {
        let set = Set::new(vm)?;
        vm.checked(affinity(process))?.try_for_each(|cpu| set.add(vm, cpu.into())).map(|()| set)
    }

    /// Limit a process to these processors.
    #[signature = "($module, pid, mask, /)"]
    fn sched_setaffinity(vm: &Vm, process: i32, cpus: &Value) -> PyResult<()> {
        let mut mask = [0u64; 128];
        for cpu in vm.iterate(cpus)? {
            let cpu = usize::try_from(vm.to_isize(&cpu?)?).map_err(|_| error!(vm, ValueError, "negative CPU number"))?;
            *mask.get_mut(cpu / 64).ok_or_else(|| error!(vm, OverflowError, "CPU number too large"))? |= 1 << (cpu % 64);
        }
        vm.checked(sys::sched_setaffinity(process, &mask))
    }

    /// Return how many processors the machine has.
    #[signature = "($module, /)"]
    fn cpu_count(_vm: &Vm) -> i64 {
        processor_count()
    }

    /// Return the average number of runnable processes over 1, 5 and 15 minutes.
    #[signature = "($module, /)"]
    fn getloadavg(_vm: &Vm) -> (f64, f64, f64) {
        let figures = system_figures();
        [1, 2, 3].map(|index| figures[index] as f64 / 65536.0).into()
    }

    /// Return a limit or a figure of the system.
    #[signature = "($module, name, /)"]
    fn sysconf(vm: &Vm, name: &Value) -> PyResult<i64> {
        Ok(find_setting(vm, SETTINGS, name)?())
    }

    /// Return the names of the system, the host, the kernel and the processor.
    #[signature = "($module, /)"]
    fn uname(vm: &Vm) -> PyResult {
        let mut fields = [[0; 65]; 6];
        vm.checked(sys::uname(&mut fields))?;
        let names = fields[..5].iter().map(|field| fs_decode(vm, field.split(|&byte| byte == 0).next().unwrap_or_default()).into_py(vm));
        UNAME.make(vm, &names.collect::<PyResult<Vec<_>>>()?)
    }

    /// Return the message for an error number.
    #[signature = "($module, code, /)"]
    fn strerror(_vm: &Vm, number: i32) -> String {
        crate::rt::errno::describe(number).into_owned()
    }
}
