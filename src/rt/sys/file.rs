//! System calls on files and descriptors.

use super::{Fd, Result, syscall, system_calls};
use alloc::vec::Vec;
use core::ffi::CStr;
use linux_raw_sys::general::*;
use linux_raw_sys::ioctl;

system_calls! {
    fn openat(directory: Fd, path: &CStr, flags: u32, mode: u32) -> Fd;
    fn close(fd: Fd) -> ();
    fn read(fd: Fd, buffer: &mut [u8]) -> usize = read(fd, buffer.as_mut_ptr(), buffer.len());
    fn write(fd: Fd, bytes: &[u8]) -> usize = write(fd, bytes, bytes.len());
    fn poll(fds: &mut [pollfd], milliseconds: i32) -> usize = poll(fds.as_mut_ptr(), fds.len(), milliseconds);
    fn close_range(first: u32, last: u32, flags: u32) -> ();
    fn pread(fd: Fd, buffer: &mut [u8], offset: i64) -> usize = pread64(fd, buffer.as_mut_ptr(), buffer.len(), offset);
    fn pwrite(fd: Fd, bytes: &[u8], offset: i64) -> usize = pwrite64(fd, bytes, bytes.len(), offset);
    fn sendfile(to: Fd, from: Fd, offset: Option<&mut i64>, count: usize) -> usize;
    fn copy_file_range(from: Fd, from_offset: Option<&mut i64>, to: Fd, to_offset: Option<&mut i64>, count: usize, flags: u32) -> usize;
    fn splice(from: Fd, from_offset: Option<&mut i64>, to: Fd, to_offset: Option<&mut i64>, count: usize, flags: u32) -> usize;
    fn lseek(fd: Fd, offset: i64, whence: i32) -> i64;
    fn fstat(fd: Fd, status: &mut stat) -> ();
    fn fstatat(directory: Fd, path: &CStr, status: &mut stat, flags: u32) -> () = newfstatat(directory, path, status, flags);
    fn statfs(path: &CStr, status: &mut statfs) -> ();
    fn fstatfs(fd: Fd, status: &mut statfs) -> ();
    fn faccessat(directory: Fd, path: &CStr, mode: i32) -> ();
    fn faccessat2(directory: Fd, path: &CStr, mode: i32, flags: u32) -> ();
    fn getdents(fd: Fd, buffer: &mut [u8]) -> usize = getdents64(fd, buffer.as_mut_ptr(), buffer.len());
    fn getcwd(buffer: &mut [u8]) -> usize = getcwd(buffer.as_mut_ptr(), buffer.len());
    fn chdir(path: &CStr) -> ();
    fn fchdir(fd: Fd) -> ();
    fn chroot(path: &CStr) -> ();
    fn mkdirat(directory: Fd, path: &CStr, mode: u32) -> ();
    fn mknodat(directory: Fd, path: &CStr, mode: u32, device: u64) -> ();
    fn unlinkat(directory: Fd, path: &CStr, flags: u32) -> ();
    fn renameat(from_directory: Fd, from: &CStr, to_directory: Fd, to: &CStr) -> ();
    fn linkat(from_directory: Fd, from: &CStr, to_directory: Fd, to: &CStr, flags: u32) -> ();
    fn symlinkat(target: &CStr, directory: Fd, path: &CStr) -> ();
    fn readlinkat(directory: Fd, path: &CStr, buffer: &mut [u8]) -> usize = readlinkat(directory, path, buffer.as_mut_ptr(), buffer.len());
    fn fchmod(fd: Fd, mode: u32) -> ();
    fn fchmodat(directory: Fd, path: &CStr, mode: u32) -> ();
    fn fchown(fd: Fd, user: u32, group: u32) -> ();
    fn fchownat(directory: Fd, path: &CStr, user: u32, group: u32, flags: u32) -> ();
    fn utimensat(directory: Fd, path: Option<&CStr>, times: Option<&[timespec; 2]>, flags: u32) -> ();
    fn truncate(path: &CStr, length: i64) -> ();
    fn ftruncate(fd: Fd, length: i64) -> ();
    fn fallocate(fd: Fd, mode: u32, offset: i64, length: i64) -> ();
    fn fadvise64(fd: Fd, offset: i64, length: i64, advice: i32) -> ();
    fn fsync(fd: Fd) -> ();
    fn fdatasync(fd: Fd) -> ();
    fn sync() -> ();
    fn flock(fd: Fd, operation: i32) -> ();
    fn umask(mask: u32) -> u32;
    fn pipe2(ends: &mut [Fd; 2], flags: u32) -> ();
    fn dup2(from: Fd, to: Fd) -> Fd;
    fn dup3(from: Fd, to: Fd, flags: u32) -> Fd;
    fn duplicate(fd: Fd, lowest: Fd) -> Fd = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    fn descriptor_flags(fd: Fd) -> u32 = fcntl(fd, F_GETFD);
    fn set_inheritable(fd: Fd, is_inheritable: bool) -> () = fcntl(fd, F_SETFD, u32::from(!is_inheritable));
    fn status_flags(fd: Fd) -> u32 = fcntl(fd, F_GETFL);
    fn set_blocking(fd: Fd, is_blocking: bool) -> () = ioctl(fd, ioctl::FIONBIO, &i32::from(!is_blocking));
    fn lock_range(fd: Fd, range: &flock, waits: bool) -> () = fcntl(fd, if waits { F_SETLKW } else { F_SETLK }, range);
    fn test_lock(fd: Fd, range: &mut flock) -> () = fcntl(fd, F_GETLK, range);
    fn memfd_create(name: &CStr, flags: u32) -> Fd;
    fn eventfd2(initial: u32, flags: u32) -> Fd;
    fn terminal_mode(fd: Fd, mode: &mut termios) -> () = ioctl(fd, ioctl::TCGETS, mode);
    fn set_terminal_mode(fd: Fd, when: u32, mode: &termios) -> () = ioctl(fd, ioctl::TCSETS + when.min(2), mode);
    fn window_size(fd: Fd, size: &mut winsize) -> () = ioctl(fd, ioctl::TIOCGWINSZ, size);
    fn set_window_size(fd: Fd, size: &winsize) -> () = ioctl(fd, ioctl::TIOCSWINSZ, size);
    fn foreground_group(fd: Fd, group: &mut i32) -> () = ioctl(fd, ioctl::TIOCGPGRP, group);
    fn set_foreground_group(fd: Fd, group: &i32) -> () = ioctl(fd, ioctl::TIOCSPGRP, group);
    fn take_terminal(fd: Fd) -> () = ioctl(fd, ioctl::TIOCSCTTY, 0);
    fn unlock_pseudo_terminal(fd: Fd) -> () = ioctl(fd, ioctl::TIOCSPTLCK, &0i32);
    fn pseudo_terminal_number(fd: Fd, number: &mut u32) -> () = ioctl(fd, ioctl::TIOCGPTN, number);
    fn epoll_create1(flags: u32) -> Fd;
    fn epoll_ctl(epoll: Fd, operation: u32, fd: Fd, event: &epoll_event) -> ();
    fn epoll_wait(epoll: Fd, events: &mut [epoll_event], milliseconds: i32) -> usize = epoll_wait(epoll, events.as_mut_ptr(), events.len(), milliseconds);
    fn select(read: &mut [u64; 16], write: &mut [u64; 16], other: &mut [u64; 16], limit: usize, timeout: Option<&mut timeval>) -> usize
        = select(limit.min(1024), read, write, other, timeout);
}

pub fn is_terminal(fd: Fd) -> bool {
    super::filled(|mode| terminal_mode(fd, mode)).is_ok()
}

/// What a program passes to `fcntl` or `ioctl`.
pub enum Control<'a> {
    Number(usize),
    Memory(&'a mut [u8]),
}

/// `fcntl` or `ioctl` with any request. As in CPython, the program answers for what the request does with its argument.
pub fn control(is_ioctl: bool, fd: Fd, request: u32, argument: Control) -> Result<i32> {
    let argument = match argument {
        Control::Number(number) => number,
        Control::Memory(bytes) => bytes.as_mut_ptr().expose_provenance(),
    };
    // SAFETY: the kernel checks the address, and callers pad memory to 1,024 bytes, which every common request fits.
    unsafe { if is_ioctl { syscall!(ioctl, fd, request, argument) } else { syscall!(fcntl, fd, request, argument) } }
        .map(|n| n as i32)
}

/// One piece of a scattered transfer.
#[repr(C)]
pub struct Piece<'a>(*const u8, usize, core::marker::PhantomData<&'a [u8]>);

/// A piece that the kernel may write.
#[repr(transparent)]
pub struct PieceMut<'a>(Piece<'a>);

impl<'a> Piece<'a> {
    pub fn new(bytes: &'a [u8]) -> Piece<'a> {
        Piece(bytes.as_ptr(), bytes.len(), core::marker::PhantomData)
    }
}

impl<'a> PieceMut<'a> {
    pub fn new(bytes: &'a mut [u8]) -> PieceMut<'a> {
        PieceMut(Piece(bytes.as_mut_ptr(), bytes.len(), core::marker::PhantomData))
    }
}

system_calls! {
    /// An offset of -1 is the file's position.
    fn read_pieces(fd: Fd, pieces: &[PieceMut], offset: i64, flags: i32) -> usize = preadv2(fd, pieces, pieces.len(), offset, 0, flags);
    fn write_pieces(fd: Fd, pieces: &[Piece], offset: i64, flags: i32) -> usize = pwritev2(fd, pieces, pieces.len(), offset, 0, flags);
}

/// Reads at most `limit` bytes into a vector's spare capacity.
pub fn read_appending(fd: Fd, bytes: &mut Vec<u8>, limit: usize) -> Result<usize> {
    let room = bytes.spare_capacity_mut();
    // SAFETY: the kernel initialises as many bytes of the spare capacity as it reports.
    unsafe {
        let count = syscall!(read, fd, room.as_mut_ptr(), room.len().min(limit))?;
        bytes.set_len(bytes.len() + count);
        Ok(count)
    }
}

/// Closes the descriptors from `low` up to `high`, whichever of them are open.
pub fn close_between(low: Fd, high: Fd) {
    if low < high && close_range(low as u32, high as u32 - 1, 0).is_err() {
        let limit = super::filled(|limit| super::prlimit64(0, RLIMIT_NOFILE as i32, None, limit))
            .map_or(1024, |limit| limit.rlim_cur);
        (low..limit.min(high as u64) as Fd).for_each(|fd| _ = close(fd));
    }
}

/// What has extended attributes.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    File(&'a CStr),
    Link(&'a CStr),
    Open(Fd),
}

/// Makes one of three system calls that differ only in how they name the target.
macro_rules! on_target {
    ($target:expr, [$file:ident $link:ident $open:ident] $(, $argument:expr)*) => {
        // SAFETY: each caller passes C strings, and slices with their lengths.
        unsafe {
            match $target {
                Target::File(path) => syscall!($file, path $(, $argument)*),
                Target::Link(path) => syscall!($link, path $(, $argument)*),
                Target::Open(fd) => syscall!($open, fd $(, $argument)*),
            }
        }
    };
}

impl Target<'_> {
    pub fn attribute(self, name: &CStr, room: &mut [u8]) -> Result<usize> {
        on_target!(self, [getxattr lgetxattr fgetxattr], name, room.as_mut_ptr(), room.len())
    }

    pub fn set_attribute(self, name: &CStr, value: &[u8], flags: i32) -> Result<usize> {
        on_target!(self, [setxattr lsetxattr fsetxattr], name, value, value.len(), flags)
    }

    pub fn remove_attribute(self, name: &CStr) -> Result<usize> {
        on_target!(self, [removexattr lremovexattr fremovexattr], name)
    }

    pub fn attribute_names(self, room: &mut [u8]) -> Result<usize> {
        on_target!(self, [listxattr llistxattr flistxattr], room.as_mut_ptr(), room.len())
    }
}
