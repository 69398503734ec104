//! `fcntl`: control requests and locks on descriptors.

use super::posix::HasDescriptor;
use crate::object::prelude::*;
use crate::rt::sys::{self, Control, Fd};
use linux_raw_sys::general::{self as kernel, F_RDLCK, F_UNLCK, F_WRLCK, LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN};

pub static DEF: ModuleDef = ModuleDef {
    name: "fcntl",
    doc: "Control requests and locks on descriptors.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW
            F_GETOWN F_SETOWN F_GETSIG F_SETSIG F_GETLEASE F_SETLEASE F_NOTIFY F_GETPIPE_SZ F_SETPIPE_SZ F_ADD_SEALS F_GET_SEALS
            F_SEAL_SEAL F_SEAL_SHRINK F_SEAL_GROW F_SEAL_WRITE F_RDLCK F_WRLCK F_UNLCK F_EXLCK F_SHLCK FD_CLOEXEC FASYNC LOCK_SH
            LOCK_EX LOCK_NB LOCK_UN DN_ACCESS DN_MODIFY DN_CREATE DN_DELETE DN_RENAME DN_ATTRIB DN_MULTISHOT
        ))
    },
};

const ROOM: usize = 1024;

/// A request with a number gives the kernel's result. One with bytes gives them as it leaves them, or changes them in place.
fn request(vm: &Vm, name: &str, fd: Fd, code: u32, argument: Option<&Value>, may_mutate: bool) -> PyResult {
    let is_ioctl = name == "ioctl";
    let memory = match argument {
        Some(text) if let Some(text) = text.downcast::<Str>() => Buffer::of_text(text),
        Some(bytes) if vm.is_buffer(bytes) => vm.buffer(bytes)?,
        _ => {
            let number = argument.map_or(Ok(0), |number| vm.to_isize(number))? as usize;
            return vm.system_call(|| sys::control(is_ioctl, fd, code, Control::Number(number))).into_py(vm);
        }
    };
    let (length, mutates) = (memory.as_bytes().len(), may_mutate && !memory.readonly);
    if length > ROOM && !mutates {
        return raise!(vm, ValueError, "{name} string arg too long");
    }
    let mut copy = [memory.as_bytes(), &[0; ROOM]].concat();
    let result = vm.system_call(|| sys::control(is_ioctl, fd, code, Control::Memory(&mut copy)))?;
    if !mutates {
        return copy[..length].into_py(vm);
    }
    memory.as_mut_bytes().copy_from_slice(&copy[..length]);
    Ok(result.into())
}

functions! { FUNCTIONS:
    /// Make a request of the descriptor itself.
    #[signature = "($module, fd, cmd, arg=0, /)"]
    fn fcntl(vm: &Vm, fd: HasDescriptor, code: i32, argument: Option<&Value>) -> PyResult {
        vm.audit("fcntl.fcntl", || (fd.0, code, argument))?;
        request(vm, "fcntl", fd.0, code as u32, argument, false)
    }

    /// Make a request of the device behind a descriptor.
    #[signature = "($module, fd, request, arg=0, mutate_flag=True, /)"]
    fn ioctl(vm: &Vm, fd: HasDescriptor, code: i64, argument: Option<&Value>, may_mutate: Option<bool>) -> PyResult {
        vm.audit("fcntl.ioctl", || (fd.0, code, argument))?;
        request(vm, "ioctl", fd.0, code as u32, argument, may_mutate != Some(false))
    }

    /// Lock or unlock a whole file.
    #[signature = "($module, fd, operation, /)"]
    fn flock(vm: &Vm, fd: HasDescriptor, operation: i32) -> PyResult<()> {
        vm.audit("fcntl.flock", || (fd.0, operation))?;
        vm.system_call(|| sys::flock(fd.0, operation))
    }

    /// Lock or unlock part of a file.
    #[signature = "($module, fd, cmd, len=0, start=0, whence=0, /)"]
    fn lockf(vm: &Vm, fd: HasDescriptor, code: u32, length: Option<i64>, start: Option<i64>, whence: Option<i16>) -> PyResult<()> {
        vm.audit("fcntl.lockf", || (fd.0, code, length, start, whence.unwrap_or(0)))?;
        let kind = match code {
            LOCK_UN => F_UNLCK,
            _ if code & LOCK_SH != 0 => F_RDLCK,
            _ if code & LOCK_EX != 0 => F_WRLCK,
            _ => return raise!(vm, ValueError, "unrecognized lockf argument"),
        };
        let range = kernel::flock { l_type: kind as i16, l_whence: whence.unwrap_or(0), l_start: start.unwrap_or(0), l_len: length.unwrap_or(0), l_pid: 0 };
        vm.system_call(|| sys::lock_range(fd.0, &range, code & LOCK_NB == 0))
    }
}
