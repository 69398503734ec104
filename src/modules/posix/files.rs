//! Making, changing and removing files by name.

use super::descriptors::HasDescriptor;
use super::identity::Id;
use super::path::{Descriptor, Path, PathOrFd, audited, fs_decode, start};
use super::status::link_flag;
use crate::modules::import::mounted;
use crate::object::prelude::*;
use crate::rt::clock::SECOND;
use crate::rt::sys;
use linux_raw_sys::general::{AT_REMOVEDIR, AT_SYMLINK_FOLLOW, O_CLOEXEC, PATH_MAX, S_IFIFO, timespec};

fn from_seconds(vm: &Vm, time: &Value) -> PyResult<timespec> {
    let tv_sec = crate::modules::time::whole_seconds(vm, time)?;
    Ok(timespec {
        tv_sec,
        tv_nsec: time.as_float().map_or(0, |time| (((time - tv_sec as f64) * 1e9) as i64).min(SECOND - 1)),
    })
}

fn from_nanoseconds(vm: &Vm, time: &Value) -> PyResult<timespec> {
    let time = vm.index(time)?.int_view().and_then(|time| time.to_i128()).unwrap_or(i128::MAX);
    let tv_sec = time
        .div_euclid(SECOND.into())
        .try_into()
        .map_err(|_| error!(vm, OverflowError, "timestamp out of range for platform time_t"))?;
    Ok(timespec { tv_sec, tv_nsec: time.rem_euclid(SECOND.into()) as i64 })
}

fn both_times(
    vm: &Vm,
    pair: &Value,
    rule: &str,
    convert: fn(&Vm, &Value) -> PyResult<timespec>,
) -> PyResult<[timespec; 2]> {
    let Some([accessed, modified]) = pair.exact::<Tuple>().map(Tuple::items) else {
        return raise!(vm, TypeError, "utime: {rule}");
    };
    Ok([convert(vm, accessed)?, convert(vm, modified)?])
}

functions! { pub FUNCTIONS:
    /// Open a file, and return its descriptor.
    #[signature = "($module, /, path, flags, mode=511, *, dir_fd=None)"]
    fn open(vm: &Vm, path: Path, flags: i32, mode: Option<i32>, directory: Option<Descriptor>) -> PyResult<i32> {
        vm.audit("open", || (&path.object, (), flags as u32 | O_CLOEXEC))?;
        let open = || sys::openat(start(directory), &path.name, flags as u32 | O_CLOEXEC, mode.unwrap_or(0o777) as u32);
        path.call_or(vm, open, |errno, name| mounted::open(errno, name, flags as u32))
    }

    /// Return the working directory.
    #[signature = "($module, /)"]
    fn getcwd(vm: &Vm) -> PyResult<Ref<Str>> {
        fs_decode(vm, &getcwdb(vm)?)
    }

    /// Return the working directory as bytes.
    #[signature = "($module, /)"]
    fn getcwdb(vm: &Vm) -> PyResult<Vec<u8>> {
        let mut buffer = [0; PATH_MAX as usize];
        vm.checked(sys::getcwd(&mut buffer)).map(|length| buffer[..length - 1].to_vec())
    }

    /// Change the working directory.
    #[signature = "($module, /, path)"]
    fn chdir(vm: &Vm, path: PathOrFd) -> PyResult<()> {
        vm.audit("os.chdir", || (&path.0.object,))?;
        path.0.call(vm, || path.0.fd.map_or_else(|| sys::chdir(&path.0.name), sys::fchdir))
    }

    /// Make an open directory the working one.
    #[signature = "($module, /, fd)"]
    fn fchdir(vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        vm.audit("os.chdir", || (fd.0,))?;
        vm.system_call(|| sys::fchdir(fd.0))
    }

    /// Change the root directory.
    #[signature = "($module, /, path)"]
    fn chroot(vm: &Vm, path: Path) -> PyResult<()> {
        path.call(vm, || sys::chroot(&path.name))
    }

    /// Make a directory.
    #[signature = "($module, /, path, mode=511, *, dir_fd=None)"]
    fn mkdir(vm: &Vm, path: Path, mode: Option<i32>, directory: Option<Descriptor>) -> PyResult<()> {
        vm.audit("os.mkdir", || (&path.object, mode.unwrap_or(0o777), audited(directory)))?;
        path.call(vm, || sys::mkdirat(start(directory), &path.name, mode.unwrap_or(0o777) as u32))
    }

    /// Make a named pipe.
    #[signature = "($module, /, path, mode=438, *, dir_fd=None)"]
    fn mkfifo(vm: &Vm, path: Path, mode: Option<i32>, directory: Option<Descriptor>) -> PyResult<()> {
        mknod(vm, path, Some(mode.unwrap_or(0o666) | S_IFIFO as i32), None, directory)
    }

    /// Make a file of any kind.
    #[signature = "($module, /, path, mode=384, device=0, *, dir_fd=None)"]
    fn mknod(vm: &Vm, path: Path, mode: Option<i32>, device: Option<u64>, directory: Option<Descriptor>) -> PyResult<()> {
        vm.system_call(|| sys::mknodat(start(directory), &path.name, mode.unwrap_or(0o600) as u32, device.unwrap_or(0)))
    }

    /// Remove an empty directory.
    #[signature = "($module, /, path, *, dir_fd=None)"]
    fn rmdir(vm: &Vm, path: Path, directory: Option<Descriptor>) -> PyResult<()> {
        vm.audit("os.rmdir", || (&path.object, audited(directory)))?;
        path.call(vm, || sys::unlinkat(start(directory), &path.name, AT_REMOVEDIR))
    }

    /// Remove a file.
    #[signature = "($module, /, path, *, dir_fd=None)"]
    fn unlink(vm: &Vm, path: Path, directory: Option<Descriptor>) -> PyResult<()> {
        vm.audit("os.remove", || (&path.object, audited(directory)))?;
        path.call(vm, || sys::unlinkat(start(directory), &path.name, 0))
    }

    /// Remove a file.
    #[signature = "($module, /, path, *, dir_fd=None)"]
    fn remove(vm: &Vm, path: Path, directory: Option<Descriptor>) -> PyResult<()> {
        unlink(vm, path, directory)
    }

    /// Give a file another name.
    #[signature = "($module, /, src, dst, *, src_dir_fd=None, dst_dir_fd=None)"]
    fn rename(vm: &Vm, from: Path, to: Path, from_directory: Option<Descriptor>, to_directory: Option<Descriptor>) -> PyResult<()> {
        vm.audit("os.rename", || (&from.object, &to.object, audited(from_directory), audited(to_directory)))?;
        from.call_with(vm, &to.object, || sys::renameat(start(from_directory), &from.name, start(to_directory), &to.name))
    }

    /// Give a file another name, in place of any file that has it.
    #[signature = "($module, /, src, dst, *, src_dir_fd=None, dst_dir_fd=None)"]
    fn replace(vm: &Vm, from: Path, to: Path, from_directory: Option<Descriptor>, to_directory: Option<Descriptor>) -> PyResult<()> {
        rename(vm, from, to, from_directory, to_directory)
    }

    /// Give a file a second name.
    #[signature = "($module, /, src, dst, *, src_dir_fd=None, dst_dir_fd=None, follow_symlinks=True)"]
    fn link(vm: &Vm, from: Path, to: Path, from_directory: Option<Descriptor>, to_directory: Option<Descriptor>, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.link", || (&from.object, &to.object, audited(from_directory), audited(to_directory)))?;
        let flags = if follows != Some(false) && from_directory.or(to_directory).is_some() { AT_SYMLINK_FOLLOW } else { 0 };
        from.call_with(vm, &to.object, || sys::linkat(start(from_directory), &from.name, start(to_directory), &to.name, flags))
    }

    /// Make dst a symbolic link to src.
    #[signature = "($module, /, src, dst, target_is_directory=False, *, dir_fd=None)"]
    fn symlink(vm: &Vm, target: Path, path: Path, _is_directory: Option<bool>, directory: Option<Descriptor>) -> PyResult<()> {
        vm.audit("os.symlink", || (&target.object, &path.object, audited(directory)))?;
        target.call_with(vm, &path.object, || sys::symlinkat(&target.name, start(directory), &path.name))
    }

    /// Return where a symbolic link points.
    #[signature = "($module, /, path, *, dir_fd=None)"]
    fn readlink(vm: &Vm, path: Path, directory: Option<Descriptor>) -> PyResult {
        let mut buffer = [0; PATH_MAX as usize];
        let length = path.call(vm, || sys::readlinkat(start(directory), &path.name, &mut buffer))?;
        path.like(vm, &buffer[..length])
    }

    /// Change a file's permissions.
    #[signature = "($module, /, path, mode, *, dir_fd=None, follow_symlinks=True)"]
    fn chmod(vm: &Vm, path: PathOrFd, mode: i32, directory: Option<Descriptor>, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.chmod", || (&path.0.object, mode, audited(directory)))?;
        let PathOrFd(path) = path;
        let is_link = || sys::readlinkat(start(directory), &path.name, &mut [0]).is_ok();
        if follows == Some(false) && is_link() {
            return raise!(vm, NotImplementedError, "chmod: follow_symlinks unavailable on this platform");
        }
        path.call(vm, || path.fd.map_or_else(|| sys::fchmodat(start(directory), &path.name, mode as u32), |fd| sys::fchmod(fd, mode as u32)))
    }

    /// Change an open file's permissions.
    #[signature = "($module, /, fd, mode)"]
    fn fchmod(vm: &Vm, fd: i32, mode: i32) -> PyResult<()> {
        vm.audit("os.chmod", || (fd, mode, -1))?;
        vm.system_call(|| sys::fchmod(fd, mode as u32))
    }

    /// Change a file's owner and group. -1 leaves one as it is.
    #[signature = "($module, /, path, uid, gid, *, dir_fd=None, follow_symlinks=True)"]
    fn chown(vm: &Vm, path: PathOrFd, user: Id, group: Id, directory: Option<Descriptor>, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.chown", || (&path.0.object, user.0 as i32, group.0 as i32, audited(directory)))?;
        let PathOrFd(path) = path;
        path.check_options(vm, "chown", directory, follows)?;
        path.call(vm, || match path.fd {
            Some(fd) => sys::fchown(fd, user.0, group.0),
            None => sys::fchownat(start(directory), &path.name, user.0, group.0, link_flag(follows)),
        })
    }

    /// Change an open file's owner and group.
    #[signature = "($module, /, fd, uid, gid)"]
    fn fchown(vm: &Vm, fd: i32, user: Id, group: Id) -> PyResult<()> {
        vm.audit("os.chown", || (fd, user.0 as i32, group.0 as i32, -1))?;
        vm.system_call(|| sys::fchown(fd, user.0, group.0))
    }

    /// Change a file's owner and group, without following a symbolic link.
    #[signature = "($module, /, path, uid, gid)"]
    fn lchown(vm: &Vm, path: Path, user: Id, group: Id) -> PyResult<()> {
        chown(vm, PathOrFd(path), user, group, None, Some(false))
    }

    /// Give a file this size.
    #[signature = "($module, /, path, length)"]
    fn truncate(vm: &Vm, path: PathOrFd, length: i64) -> PyResult<()> {
        vm.audit("os.truncate", || (&path.0.object, length))?;
        path.0.call(vm, || path.0.fd.map_or_else(|| sys::truncate(&path.0.name, length), |fd| sys::ftruncate(fd, length)))
    }

    /// Set when a file was accessed and modified, by default to now.
    #[signature = "($module, /, path, times=None, *, ns=..., dir_fd=None, follow_symlinks=True)"]
    fn utime(vm: &Vm, path: PathOrFd, times: Option<&Value>, ns: Option<&Value>, directory: Option<Descriptor>, follows: Option<bool>) -> PyResult<()> {
        vm.audit("os.utime", || (&path.0.object, times, ns, audited(directory)))?;
        let times = match (times, ns) {
            (Some(_), Some(_)) => return raise!(vm, ValueError, "utime: you may specify either 'times' or 'ns' but not both"),
            (Some(times), _) => Some(both_times(vm, times, "'times' must be either a tuple of two ints or None", from_seconds)?),
            (_, ns) => ns.map(|ns| both_times(vm, ns, "'ns' must be a tuple of two ints", from_nanoseconds)).transpose()?,
        };
        let PathOrFd(path) = path;
        path.check_options(vm, "utime", directory, follows)?;
        let name = path.fd.is_none().then_some(&*path.name);
        path.call(vm, || sys::utimensat(path.fd.unwrap_or(start(directory)), name, times.as_ref(), link_flag(follows)))
    }

    /// Set the permissions that new files do not get, and return the old ones.
    #[signature = "($module, mask, /)"]
    fn umask(vm: &Vm, mask: i32) -> PyResult<u32> {
        vm.checked(sys::umask(mask as u32))
    }

    /// Write everything to disk.
    #[signature = "($module, /)"]
    fn sync(vm: &Vm) -> PyResult<()> {
        vm.system_call(sys::sync)
    }
}
