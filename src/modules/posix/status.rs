//! What the kernel knows about files and file systems.

use super::path::{Descriptor, Path, PathOrFd, start};
use crate::modules::import::mounted;
use crate::object::prelude::*;
use crate::rt::sys;
use crate::types::struct_sequence::StructSequence;
use linux_raw_sys::general::{self as kernel, AT_EACCESS, AT_SYMLINK_NOFOLLOW};

#[rustfmt::skip]
pub static STAT: StructSequence = StructSequence::new("os.stat_result", "The status of a file.", &[
    "st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size", "", "", "", "st_atime", "st_mtime", "st_ctime",
    "st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blksize", "st_blocks", "st_rdev",
])
.visible(10)
.completed_by(|fields| {
    for index in 7..10 {
        if fields[index + 3].is_none() {
            fields[index + 3] = fields[index].clone();
        }
    }
});

#[rustfmt::skip]
pub static STATVFS: StructSequence = StructSequence::new("os.statvfs_result", "The status of a file system.", &[
    "f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_favail", "f_flag", "f_namemax", "f_fsid",
])
.visible(10);

impl IntoPy for kernel::stat {
    fn into_py(self, vm: &Vm) -> PyResult {
        let times = [
            (self.st_atime, self.st_atime_nsec),
            (self.st_mtime, self.st_mtime_nsec),
            (self.st_ctime, self.st_ctime_nsec),
        ];
        let mut fields = smallvec::SmallVec::<Value, 19>::new();
        fields.extend(
            [self.st_mode.into(), self.st_ino, self.st_dev, self.st_nlink, self.st_uid.into(), self.st_gid.into()]
                .map(Value::from),
        );
        fields.push(self.st_size.into());
        fields.extend(times.map(|(whole, _)| Value::from(whole as i64)));
        fields.extend(times.map(|(whole, part)| Value::from(whole as i64 as f64 + part as f64 * 1e-9)));
        fields.extend(
            times.map(|(whole, part)| Value::from(i128::from(whole as i64) * 1_000_000_000 + i128::from(part))),
        );
        fields.extend([Value::from(self.st_blksize), self.st_blocks.into(), self.st_rdev.into()]);
        STAT.make(vm, &fields)
    }
}

impl IntoPy for kernel::statfs {
    fn into_py(self, vm: &Vm) -> PyResult {
        const FLAGS_ARE_VALID: i64 = 0x20;
        let id = i64::from(self.f_fsid.val[0] as u32) | i64::from(self.f_fsid.val[1]) << 32;
        let fields = [
            self.f_bsize,
            self.f_frsize,
            self.f_blocks,
            self.f_bfree,
            self.f_bavail,
            self.f_files,
            self.f_ffree,
            self.f_ffree,
            self.f_flags & !FLAGS_ARE_VALID,
            self.f_namelen,
            id,
        ];
        STATVFS.make(vm, &fields.map(|field| (field as u64).into()))
    }
}

pub fn link_flag(follows: Option<bool>) -> u32 {
    if follows == Some(false) { AT_SYMLINK_NOFOLLOW } else { 0 }
}

functions! { pub FUNCTIONS:
    /// Return the status of a file.
    #[signature = "($module, /, path, *, dir_fd=None, follow_symlinks=True)"]
    fn stat(vm: &Vm, path: PathOrFd, directory: Option<Descriptor>, follows: Option<bool>) -> PyResult<kernel::stat> {
        let PathOrFd(path) = path;
        path.check_options(vm, "stat", directory, follows)?;
        path.call_or(vm, || sys::filled(|status| match path.fd {
            Some(fd) => sys::fstat(fd, status),
            None => sys::fstatat(start(directory), &path.name, status, link_flag(follows)),
        }), mounted::status)
    }

    /// Return the status of a file, without following a symbolic link.
    #[signature = "($module, /, path, *, dir_fd=None)"]
    fn lstat(vm: &Vm, path: Path, directory: Option<Descriptor>) -> PyResult<kernel::stat> {
        stat(vm, PathOrFd(path), directory, Some(false))
    }

    /// Return the status of an open file.
    #[signature = "($module, /, fd)"]
    fn fstat(vm: &Vm, fd: i32) -> PyResult<kernel::stat> {
        vm.system_call(|| sys::filled(|status| sys::fstat(fd, status)))
    }

    /// Return the status of the file system that holds a file.
    #[signature = "($module, /, path)"]
    pub fn statvfs(vm: &Vm, path: PathOrFd) -> PyResult<kernel::statfs> {
        let PathOrFd(path) = path;
        path.call(vm, || sys::filled(|status| match path.fd {
            Some(fd) => sys::fstatfs(fd, status),
            None => sys::statfs(&path.name, status),
        }))
    }

    /// Return the status of the file system that holds an open file.
    #[signature = "($module, fd, /)"]
    fn fstatvfs(vm: &Vm, fd: i32) -> PyResult<kernel::statfs> {
        vm.system_call(|| sys::filled(|status| sys::fstatfs(fd, status)))
    }

    /// Return whether this process may use a file in the given ways.
    #[signature = "($module, /, path, mode, *, dir_fd=None, effective_ids=False, follow_symlinks=True)"]
    fn access(vm: &Vm, path: Path, mode: i32, directory: Option<Descriptor>, effective: Option<bool>, follows: Option<bool>) -> bool {
        let result = vm.blocking(|| match link_flag(follows) | if effective == Some(true) { AT_EACCESS } else { 0 } {
            0 => sys::faccessat(start(directory), &path.name, mode),
            flags => sys::faccessat2(start(directory), &path.name, mode, flags),
        });
        result.err().is_none_or(|errno| mounted::access(errno, path.name.as_bytes(), mode))
    }

    /// Return the major part of a device number.
    #[signature = "($module, device, /)"]
    fn major(_vm: &Vm, device: u64) -> u64 {
        device >> 8 & 0xFFF | device >> 32 & 0xFFFF_F000
    }

    /// Return the minor part of a device number.
    #[signature = "($module, device, /)"]
    fn minor(_vm: &Vm, device: u64) -> u64 {
        device & 0xFF | device >> 12 & 0xFFFF_FF00
    }

    /// Return the device number with these parts.
    #[signature = "($module, major, minor, /)"]
    fn makedev(_vm: &Vm, major: u32, minor: u32) -> u64 {
        let (major, minor) = (u64::from(major), u64::from(minor));
        (major & 0xFFF) << 8 | (major & !0xFFF) << 32 | minor & 0xFF | (minor & !0xFF) << 12
    }
}
