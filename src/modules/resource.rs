//! `resource`: what a process has used, and may use.

use super::posix::Usage;
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno};
use linux_raw_sys::general::{self as kernel, rlimit64};

pub static DEF: ModuleDef = ModuleDef {
    name: "resource",
    doc: "What a process has used, and may use.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_MSGQUEUE RLIMIT_NICE RLIMIT_NOFILE
            RLIMIT_NPROC RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME RLIMIT_SIGPENDING RLIMIT_STACK RUSAGE_SELF RUSAGE_CHILDREN RUSAGE_THREAD
        ))?;
        module.add_constants(vm, &[("RLIM_INFINITY", -1), ("RLIMIT_OFILE", kernel::RLIMIT_NOFILE.into())])?;
        module.add(vm, "struct_rusage", Usage::record().class(vm))?;
        module.add(vm, "error", &exc::OSError)
    },
};

functions! { FUNCTIONS:
    /// Return what this process, its children or this thread has used.
    #[signature = "($module, who, /)"]
    fn getrusage(vm: &Vm, who: i32) -> PyResult<Usage> {
        sys::filled(|usage| sys::getrusage(who, usage)).map(Usage).map_err(|_| error!(vm, ValueError, "invalid who parameter"))
    }

    /// Return a process's soft and hard limits, and set new ones if they are given.
    #[signature = "($module, pid, resource, limits=None, /)"]
    fn prlimit(vm: &Vm, process: i32, resource: i32, limits: Option<&Value>) -> PyResult<(i64, i64)> {
        vm.audit("resource.prlimit", || (process, resource, limits))?;
        if resource as u32 >= kernel::RLIM_NLIMITS {
            return raise!(vm, ValueError, "invalid resource specified");
        }
        let parse = |limits| match vm.to_tuple(limits)?.items() {
            [soft, hard] => Ok(rlimit64 { rlim_cur: vm.to_isize(soft)? as u64, rlim_max: vm.to_isize(hard)? as u64 }),
            _ => raise!(vm, ValueError, "expected a tuple of 2 integers"),
        };
        let new = limits.map(parse).transpose()?;
        match sys::filled(|old| sys::prlimit64(process, resource, new.as_ref(), old)) {
            Err(Errno::EINVAL) => raise!(vm, ValueError, "current limit exceeds maximum limit"),
            result => vm.checked(result).map(|old| (old.rlim_cur as i64, old.rlim_max as i64)),
        }
    }

    /// Return the soft and hard limits of a resource.
    #[signature = "($module, resource, /)"]
    fn getrlimit(vm: &Vm, resource: i32) -> PyResult<(i64, i64)> {
        prlimit(vm, 0, resource, None)
    }

    /// Set the soft and hard limits of a resource.
    #[signature = "($module, resource, limits, /)"]
    fn setrlimit(vm: &Vm, resource: i32, limits: &Value) -> PyResult<()> {
        vm.audit("resource.setrlimit", || (resource, limits))?;
        let outcome = vm.catch(prlimit(vm, 0, resource, Some(limits)), &exc::PermissionError)?;
        outcome.map(drop).ok_or_else(|| error!(vm, ValueError, "not allowed to raise maximum limit"))
    }

    /// Return the size of a page of memory.
    #[signature = "($module, /)"]
    fn getpagesize(_vm: &Vm) -> usize {
        crate::rt::mapping::PAGE_SIZE
    }
}
