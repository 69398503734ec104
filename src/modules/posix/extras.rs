//! The less common services: extended attributes, scheduling policies, namespaces and configuration values.

use super::descriptors::HasDescriptor;
use super::identity::Id;
use super::path::{Path, PathOrFd, fs_decode};
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno, Target};
use crate::types::struct_sequence::StructSequence;
use linux_raw_sys::general::{XATTR_LIST_MAX, XATTR_SIZE_MAX};

pub static PRIORITY: StructSequence =
    StructSequence::new("posix.sched_param", "A scheduling priority.", &["sched_priority"]).unwrapped();

pub fn priority_of(vm: &Vm, value: &Value) -> PyResult<i32> {
    let class = PRIORITY.class(vm)?;
    match value.downcast::<Tuple>().filter(|_| value.is_exactly(class)).map(Tuple::items) {
        Some([priority]) => Ok(vm.to_bounded_int(priority, i32::MIN.into(), i32::MAX.into(), "int")? as i32),
        _ => raise!(vm, TypeError, "must have a sched_param object"),
    }
}

fn target<'a>(vm: &Vm, function: &str, path: &'a Path, follows: Option<bool>) -> PyResult<Target<'a>> {
    path.check_options(vm, function, None, follows)?;
    Ok(path
        .fd
        .map_or(if follows == Some(false) { Target::Link(&path.name) } else { Target::File(&path.name) }, Target::Open))
}

/// Names of configuration values, with their numbers in the C library.
pub type Settings<T> = &'static [(&'static str, i64, T)];

/// The name's limit is the file system's to say.
pub const PATH_SETTINGS: Settings<Option<i64>> = &[
    ("PC_LINK_MAX", 0, Some(127)),
    ("PC_MAX_CANON", 1, Some(255)),
    ("PC_MAX_INPUT", 2, Some(255)),
    ("PC_NAME_MAX", 3, None),
    ("PC_PATH_MAX", 4, Some(4096)),
    ("PC_PIPE_BUF", 5, Some(4096)),
];
pub const TEXT_SETTINGS: Settings<&str> = &[("CS_PATH", 0, "/bin:/usr/bin")];

pub fn setting_names<T>(vm: &Vm, settings: Settings<T>) -> PyResult<Ref<Dict>> {
    let names = Dict::new(vm)?;
    settings.iter().try_for_each(|&(name, number, _)| names.set(vm, &name.into_py(vm)?, number.into())).map(|()| names)
}

pub fn find_setting<T: Copy>(vm: &Vm, settings: Settings<T>, name: &Value) -> PyResult<T> {
    let text = name.downcast::<Str>();
    match settings.iter().find(|setting| text.is_some_and(|text| text == setting.0) || name.as_i64() == Some(setting.1))
    {
        Some(setting) => Ok(setting.2),
        None if name.is_int() => Err(vm.os_error(Errno::EINVAL)),
        None if text.is_some() => raise!(vm, ValueError, "unrecognized configuration name"),
        None => raise!(vm, TypeError, "configuration names must be strings or integers"),
    }
}

functions! { pub FUNCTIONS:
    /// Return an extended attribute of a file.
    #[signature = "($module, /, path, attribute, *, follow_symlinks=True)"]
    fn getxattr(vm: &Vm, path: PathOrFd, name: Path, follows: Option<bool>) -> PyResult<Ref<Bytes>> {
        vm.audit("os.getxattr", || (&path.0.object, &name.object))?;
        let target = target(vm, "getxattr", &path.0, follows)?;
        Bytes::read(vm, XATTR_SIZE_MAX as usize, |room| path.0.call(vm, || target.attribute(&name.name, room)))
    }

    /// Set an extended attribute of a file.
    #[signature = "($module, /, path, attribute, value, flags=0, *, follow_symlinks=True)"]
    fn setxattr(vm: &Vm, path: PathOrFd, name: Path, value: Buffer, flags: Option<i32>, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.setxattr", || (&path.0.object, &name.object, value.as_bytes(), flags.unwrap_or(0)))?;
        let target = target(vm, "setxattr", &path.0, follows)?;
        path.0.call(vm, || target.set_attribute(&name.name, value.as_bytes(), flags.unwrap_or(0))).map(drop)
    }

    /// Remove an extended attribute of a file.
    #[signature = "($module, /, path, attribute, *, follow_symlinks=True)"]
    fn removexattr(vm: &Vm, path: PathOrFd, name: Path, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.removexattr", || (&path.0.object, &name.object))?;
        let target = target(vm, "removexattr", &path.0, follows)?;
        path.0.call(vm, || target.remove_attribute(&name.name)).map(drop)
    }

    /// Return the names of a file's extended attributes.
    #[signature = "($module, /, path=None, *, follow_symlinks=True)"]
    fn listxattr(vm: &Vm, path: Option<PathOrFd>, follows: Option<bool>) -> PyResult<Vec<Value>> {
        vm.audit("os.listxattr", || (path.as_ref().map(|path| &path.0.object),))?;
        let path = path.map_or_else(Path::current_directory, |path| path.0);
        let target = target(vm, "listxattr", &path, follows)?;
        let names = Bytes::read(vm, XATTR_LIST_MAX as usize, |room| path.call(vm, || target.attribute_names(room)))?;
        names.as_bytes().split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(|name| fs_decode(vm, name).into_py(vm)).collect()
    }

    /// Return a process's scheduling policy.
    #[signature = "($module, pid, /)"]
    fn sched_getscheduler(vm: &Vm, process: i32) -> PyResult<i32> {
        vm.checked(sys::sched_getscheduler(process))
    }

    /// Set a process's scheduling policy and priority.
    #[signature = "($module, pid, policy, param, /)"]
    fn sched_setscheduler(vm: &Vm, process: i32, policy: i32, priority: &Value) -> PyResult<()> {
        vm.checked(sys::sched_setscheduler(process, policy, &priority_of(vm, priority)?))
    }

    /// Return a process's scheduling priority.
    #[signature = "($module, pid, /)"]
    fn sched_getparam(vm: &Vm, process: i32) -> PyResult {
        let mut priority = 0;
        vm.checked(sys::sched_getparam(process, &mut priority)).and_then(|()| PRIORITY.make(vm, &[priority.into()]))
    }

    /// Set a process's scheduling priority.
    #[signature = "($module, pid, param, /)"]
    fn sched_setparam(vm: &Vm, process: i32, priority: &Value) -> PyResult<()> {
        vm.checked(sys::sched_setparam(process, &priority_of(vm, priority)?))
    }

    /// Return the seconds that a process runs for at a turn.
    #[signature = "($module, pid, /)"]
    fn sched_rr_get_interval(vm: &Vm, process: i32) -> PyResult<f64> {
        vm.checked(sys::filled(|turn| sys::sched_rr_get_interval(process, turn))).map(|turn| turn.tv_sec as f64 + turn.tv_nsec as f64 / 1e9)
    }

    /// Stop sharing parts of this process's context.
    #[signature = "($module, /, flags)"]
    fn unshare(vm: &Vm, flags: i32) -> PyResult<()> {
        vm.system_call(|| sys::unshare(flags))
    }

    /// Move this thread into a namespace.
    #[signature = "($module, /, fd, nstype=0)"]
    fn setns(vm: &Vm, fd: HasDescriptor, kind: Option<i32>) -> PyResult<()> {
        vm.system_call(|| sys::setns(fd.0, kind.unwrap_or(0)))
    }

    /// Return the group given, and those that the user belongs to.
    #[signature = "($module, user, group, /)"]
    fn getgrouplist(vm: &Vm, user: &Str, group: Id) -> PyResult {
        vm.call2(&vm.import_attribute("_accounts", "groups_of")?, &user.as_value(), &group.0.into())
    }

    /// Make those the supplementary groups.
    #[signature = "($module, username, gid, /)"]
    fn initgroups(vm: &Vm, user: &Str, group: Id) -> PyResult<()> {
        super::identity::setgroups(vm, &getgrouplist(vm, user, group)?)
    }

    /// Return a limit that applies to a file.
    #[signature = "($module, /, path, name)"]
    fn pathconf(vm: &Vm, path: PathOrFd, name: &Value) -> PyResult<i64> {
        let fixed = find_setting(vm, PATH_SETTINGS, name)?;
        super::status::statvfs(vm, path).map(|status| fixed.unwrap_or(status.f_namelen))
    }

    /// Return a limit that applies to an open file.
    #[signature = "($module, fd, name, /)"]
    fn fpathconf(vm: &Vm, fd: HasDescriptor, name: &Value) -> PyResult<i64> {
        pathconf(vm, PathOrFd(Path { fd: Some(fd.0), ..Path::current_directory() }), name)
    }

    /// Return a setting of the system that is text.
    #[signature = "($module, name, /)"]
    fn confstr(vm: &Vm, name: &Value) -> PyResult<&'static str> {
        find_setting(vm, TEXT_SETTINGS, name)
    }
}
