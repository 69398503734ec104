//! Operations on file descriptors.

use super::path::{Path, fs_decode};
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno, Fd, Piece, PieceMut};
use crate::types::struct_sequence::StructSequence;
use alloc::ffi::CString;
use linux_raw_sys::general::*;

pub static TERMINAL_SIZE: StructSequence =
    StructSequence::new("os.terminal_size", "The size of a terminal.", &["columns", "lines"]);

/// A descriptor, or an object with a `fileno` method.
#[derive(Clone, Copy)]
pub struct HasDescriptor(pub Fd);

impl HasDescriptor {
    pub fn of(vm: &Vm, value: &Value) -> PyResult<Fd> {
        let number = match value.is_int() {
            true => value.clone(),
            false => match vm.get_optional_attribute(value, name!("fileno"))? {
                Some(method) => vm.call(&method, &[])?,
                None => return raise!(vm, TypeError, "argument must be an int, or have a fileno() method."),
            },
        };
        if !number.is_int() {
            return raise!(vm, TypeError, "fileno() returned a non-integer");
        }
        match vm.to_bounded_int(&number, i32::MIN.into(), i32::MAX.into(), "int")? {
            fd @ ..0 => raise!(vm, ValueError, "file descriptor cannot be a negative integer ({fd})"),
            fd => Ok(fd as Fd),
        }
    }
}

impl FromValue<'_> for HasDescriptor {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<HasDescriptor> {
        HasDescriptor::of(vm, value).map(HasDescriptor)
    }
}

/// Lends an iterable of bytes-like objects to a gathering write.
pub fn pieces_of<T>(vm: &Vm, buffers: &Value, write: impl FnOnce(&[Piece]) -> PyResult<T>) -> PyResult<T> {
    let buffers = vm.iterate(buffers)?.map(|item| vm.buffer(&item?)).collect::<PyResult<Vec<_>>>()?;
    write(&buffers.iter().map(|buffer| Piece::new(buffer.as_bytes())).collect::<Vec<_>>())
}

/// Lends an iterable of writable buffers to a scattering read.
pub fn writable_pieces_of<T>(vm: &Vm, buffers: &Value, read: impl FnOnce(&[PieceMut]) -> PyResult<T>) -> PyResult<T> {
    let buffers = vm.iterate(buffers)?.map(|item| vm.buffer(&item?)).collect::<PyResult<Vec<_>>>()?;
    if buffers.iter().any(|buffer| buffer.readonly) {
        return raise!(vm, TypeError, "the buffers must be read-write bytes-like objects");
    }
    read(&buffers.iter().map(|buffer| PieceMut::new(buffer.as_mut_bytes())).collect::<Vec<_>>())
}

fn read_bytes(vm: &Vm, length: isize, mut read: impl FnMut(&mut [u8]) -> sys::Result<usize>) -> PyResult<Ref<Bytes>> {
    Bytes::read(vm, vm.checked(length.try_into().map_err(|_| Errno::EINVAL))?, |room| vm.system_call(|| read(room)))
}

functions! { pub FUNCTIONS:
    /// Close a descriptor.
    #[signature = "($module, /, fd)"]
    fn close(vm: &Vm, fd: i32) -> PyResult<()> {
        vm.checked(vm.blocking(|| sys::close(fd)))
    }

    /// Close the descriptors from fd_low up to fd_high, ignoring errors.
    #[signature = "($module, fd_low, fd_high, /)"]
    fn closerange(vm: &Vm, low: i32, high: i32) {
        vm.blocking(|| sys::close_between(low.max(0), high));
    }

    /// Return a second descriptor for the same file.
    #[signature = "($module, fd, /)"]
    fn dup(vm: &Vm, fd: i32) -> PyResult<Fd> {
        vm.checked(sys::duplicate(fd, 0))
    }

    /// Make fd2 a descriptor for the same file as fd.
    #[signature = "($module, /, fd, fd2, inheritable=True)"]
    fn dup2(vm: &Vm, from: i32, to: i32, inheritable: Option<bool>) -> PyResult<Fd> {
        vm.system_call(|| if inheritable == Some(false) { sys::dup3(from, to, O_CLOEXEC) } else { sys::dup2(from, to) })
    }

    /// Read at most length bytes.
    #[signature = "($module, fd, length, /)"]
    fn read(vm: &Vm, fd: i32, length: isize) -> PyResult<Ref<Bytes>> {
        read_bytes(vm, length, |room| sys::read(fd, room))
    }

    /// Read at most length bytes at an offset, leaving the position as it is.
    #[signature = "($module, fd, length, offset, /)"]
    fn pread(vm: &Vm, fd: i32, length: isize, offset: i64) -> PyResult<Ref<Bytes>> {
        read_bytes(vm, length, |room| sys::pread(fd, room, offset))
    }

    /// Write bytes, and return how many went.
    #[signature = "($module, fd, data, /)"]
    fn write(vm: &Vm, fd: i32, data: Buffer) -> PyResult<usize> {
        vm.system_call(|| sys::write(fd, data.as_bytes()))
    }

    /// Write bytes at an offset, leaving the position as it is.
    #[signature = "($module, fd, data, offset, /)"]
    fn pwrite(vm: &Vm, fd: i32, data: Buffer, offset: i64) -> PyResult<usize> {
        vm.system_call(|| sys::pwrite(fd, data.as_bytes(), offset))
    }

    /// Read into several buffers in turn.
    #[signature = "($module, fd, buffers, /)"]
    fn readv(vm: &Vm, fd: i32, buffers: &Value) -> PyResult<usize> {
        preadv(vm, fd, buffers, -1, None)
    }

    /// Read into several buffers in turn, at an offset.
    #[signature = "($module, fd, buffers, offset, flags=0, /)"]
    fn preadv(vm: &Vm, fd: i32, buffers: &Value, offset: i64, flags: Option<i32>) -> PyResult<usize> {
        writable_pieces_of(vm, buffers, |pieces| vm.system_call(|| sys::read_pieces(fd, pieces, offset, flags.unwrap_or(0))))
    }

    /// Write several buffers in turn.
    #[signature = "($module, fd, buffers, /)"]
    fn writev(vm: &Vm, fd: i32, buffers: &Value) -> PyResult<usize> {
        pwritev(vm, fd, buffers, -1, None)
    }

    /// Write several buffers in turn, at an offset.
    #[signature = "($module, fd, buffers, offset, flags=0, /)"]
    fn pwritev(vm: &Vm, fd: i32, buffers: &Value, offset: i64, flags: Option<i32>) -> PyResult<usize> {
        pieces_of(vm, buffers, |pieces| vm.system_call(|| sys::write_pieces(fd, pieces, offset, flags.unwrap_or(0))))
    }

    /// Copy bytes from a file to any descriptor, inside the kernel.
    #[signature = "($module, /, out_fd, in_fd, offset, count)"]
    fn sendfile(vm: &Vm, to: i32, from: i32, offset: &Value, count: isize) -> PyResult<usize> {
        let mut offset = offset.non_none().map(|offset| vm.to_isize(offset)).transpose()?.map(|offset| offset as i64);
        vm.system_call(|| sys::sendfile(to, from, offset.as_mut(), count as usize))
    }

    /// Copy bytes between files, inside the kernel.
    #[signature = "($module, /, src, dst, count, offset_src=None, offset_dst=None)"]
    fn copy_file_range(vm: &Vm, from: i32, to: i32, count: isize, mut from_offset: Option<i64>, mut to_offset: Option<i64>) -> PyResult<usize> {
        let count = count.try_into().map_err(|_| error!(vm, ValueError, "negative value not allowed"))?;
        vm.system_call(|| sys::copy_file_range(from, from_offset.as_mut(), to, to_offset.as_mut(), count, 0))
    }

    /// Move bytes to or from a pipe, inside the kernel.
    #[signature = "($module, /, src, dst, count, offset_src=None, offset_dst=None, flags=0)"]
    fn splice(vm: &Vm, from: i32, to: i32, count: isize, mut from_offset: Option<i64>, mut to_offset: Option<i64>, flags: Option<u32>) -> PyResult<usize> {
        let count = count.try_into().map_err(|_| error!(vm, ValueError, "negative value not allowed"))?;
        vm.system_call(|| sys::splice(from, from_offset.as_mut(), to, to_offset.as_mut(), count, flags.unwrap_or(0)))
    }

    /// Move a descriptor's position, and return the new one.
    #[signature = "($module, fd, position, whence, /)"]
    fn lseek(vm: &Vm, fd: i32, offset: i64, whence: i32) -> PyResult<i64> {
        vm.checked(sys::lseek(fd, offset, whence))
    }

    /// Give an open file this size.
    #[signature = "($module, fd, length, /)"]
    fn ftruncate(vm: &Vm, fd: i32, length: i64) -> PyResult<()> {
        vm.audit("os.truncate", || (fd, length))?;
        vm.system_call(|| sys::ftruncate(fd, length))
    }

    /// Reserve disk space for part of a file.
    #[signature = "($module, fd, offset, length, /)"]
    fn posix_fallocate(vm: &Vm, fd: i32, offset: i64, length: i64) -> PyResult<()> {
        vm.system_call(|| sys::fallocate(fd, 0, offset, length))
    }

    /// Tell the kernel how part of a file will be used.
    #[signature = "($module, fd, offset, length, advice, /)"]
    fn posix_fadvise(vm: &Vm, fd: i32, offset: i64, length: i64, advice: i32) -> PyResult<()> {
        vm.system_call(|| sys::fadvise64(fd, offset, length, advice))
    }

    /// Write a file to disk.
    #[signature = "($module, /, fd)"]
    fn fsync(vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        vm.system_call(|| sys::fsync(fd.0))
    }

    /// Write a file's data to disk, but not needlessly its status.
    #[signature = "($module, /, fd)"]
    fn fdatasync(vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        vm.system_call(|| sys::fdatasync(fd.0))
    }

    /// Lock, unlock or test the bytes from the position on.
    #[signature = "($module, fd, command, length, /)"]
    fn lockf(vm: &Vm, fd: i32, command: i32, length: i64) -> PyResult<()> {
        vm.audit("os.lockf", || (fd, command, length))?;
        let kind = if command == 0 { F_UNLCK } else { F_WRLCK };
        let mut range = flock { l_type: kind as i16, l_whence: SEEK_CUR as i16, l_start: 0, l_len: length, l_pid: 0 };
        vm.system_call(|| match command {
            0..3 => sys::lock_range(fd, &range, command == 1),
            3 => sys::test_lock(fd, &mut range).and(if range.l_type == F_UNLCK as i16 { Ok(()) } else { Err(Errno::EACCES) }),
            _ => Err(Errno::EINVAL),
        })
    }

    /// Return the reading and writing ends of a new pipe.
    #[signature = "($module, /)"]
    fn pipe(vm: &Vm) -> PyResult<(Fd, Fd)> {
        pipe2(vm, O_CLOEXEC as i32)
    }

    /// Return the ends of a new pipe that has these flags.
    #[signature = "($module, flags, /)"]
    fn pipe2(vm: &Vm, flags: i32) -> PyResult<(Fd, Fd)> {
        let mut ends = [0; 2];
        vm.checked(sys::pipe2(&mut ends, flags as u32)).map(|()| ends.into())
    }

    /// Return a descriptor for a new file that exists only in memory.
    #[signature = "($module, /, name, flags=MFD_CLOEXEC)"]
    fn memfd_create(vm: &Vm, name: Path, flags: Option<u32>) -> PyResult<Fd> {
        vm.checked(sys::memfd_create(&name.name, flags.unwrap_or(MFD_CLOEXEC)))
    }

    /// Return a descriptor for a new counter.
    #[signature = "($module, /, initval, flags=EFD_CLOEXEC)"]
    fn eventfd(vm: &Vm, initial: u32, flags: Option<i32>) -> PyResult<Fd> {
        vm.checked(sys::eventfd2(initial, flags.map_or(O_CLOEXEC, |flags| flags as u32)))
    }

    /// Take from a counter.
    #[signature = "($module, /, fd)"]
    fn eventfd_read(vm: &Vm, fd: HasDescriptor) -> PyResult<u64> {
        let mut count = [0; 8];
        vm.system_call(|| sys::read(fd.0, &mut count)).map(|_| u64::from_ne_bytes(count))
    }

    /// Add to a counter.
    #[signature = "($module, /, fd, value)"]
    fn eventfd_write(vm: &Vm, fd: HasDescriptor, count: u64) -> PyResult<()> {
        vm.system_call(|| sys::write(fd.0, &count.to_ne_bytes())).map(drop)
    }

    /// Return whether programs that this process runs get the descriptor.
    #[signature = "($module, fd, /)"]
    fn get_inheritable(vm: &Vm, fd: i32) -> PyResult<bool> {
        Ok(vm.checked(sys::descriptor_flags(fd))? & FD_CLOEXEC == 0)
    }

    /// Choose whether programs that this process runs get the descriptor.
    #[signature = "($module, fd, inheritable, /)"]
    fn set_inheritable(vm: &Vm, fd: i32, inheritable: i32) -> PyResult<()> {
        vm.checked(sys::set_inheritable(fd, inheritable != 0))
    }

    /// Return whether transfers on the descriptor wait.
    #[signature = "($module, fd, /)"]
    fn get_blocking(vm: &Vm, fd: i32) -> PyResult<bool> {
        Ok(vm.checked(sys::status_flags(fd))? & O_NONBLOCK == 0)
    }

    /// Choose whether transfers on the descriptor wait.
    #[signature = "($module, fd, blocking, /)"]
    fn set_blocking(vm: &Vm, fd: i32, blocking: bool) -> PyResult<()> {
        vm.checked(sys::set_blocking(fd, blocking))
    }

    /// Return whether the descriptor is a terminal.
    #[signature = "($module, fd, /)"]
    fn isatty(_vm: &Vm, fd: i32) -> bool {
        sys::is_terminal(fd)
    }

    /// Return a terminal's encoding, or None for any other file.
    #[signature = "($module, /, fd)"]
    fn device_encoding(_vm: &Vm, fd: i32) -> Option<&'static str> {
        sys::is_terminal(fd).then_some("UTF-8")
    }

    /// Return the path of a terminal.
    #[signature = "($module, fd, /)"]
    fn ttyname(vm: &Vm, fd: i32) -> PyResult<Ref<Str>> {
        vm.checked(sys::filled(|mode| sys::terminal_mode(fd, mode)))?;
        let (link, mut buffer) = (CString::new(format!("/proc/self/fd/{fd}")).unwrap_or_default(), [0; 256]);
        let length = vm.checked(sys::readlinkat(AT_FDCWD, &link, &mut buffer))?;
        fs_decode(vm, &buffer[..length])
    }

    /// Return the path of the controlling terminal.
    #[signature = "($module, /)"]
    fn ctermid(_vm: &Vm) -> &'static str {
        "/dev/tty"
    }

    /// Return the columns and lines of a terminal, by default standard output.
    #[signature = "($module, fd=..., /)"]
    fn get_terminal_size(vm: &Vm, fd: Option<i32>) -> PyResult {
        let size = vm.checked(sys::filled(|size| sys::window_size(fd.unwrap_or(1), size)))?;
        TERMINAL_SIZE.make(vm, &[size.ws_col.into(), size.ws_row.into()])
    }

    /// Return the process group in a terminal's foreground.
    #[signature = "($module, fd, /)"]
    fn tcgetpgrp(vm: &Vm, fd: i32) -> PyResult<i32> {
        let mut group = 0;
        vm.checked(sys::foreground_group(fd, &mut group)).map(|()| group)
    }

    /// Put a process group in a terminal's foreground.
    #[signature = "($module, fd, pgid, /)"]
    fn tcsetpgrp(vm: &Vm, fd: i32, group: i32) -> PyResult<()> {
        vm.checked(sys::set_foreground_group(fd, &group))
    }

    /// Return the master and slave ends of a new pseudo-terminal.
    #[signature = "($module, /)"]
    pub fn openpty(vm: &Vm) -> PyResult<(Fd, Fd)> {
        let (flags, mut number) = (O_RDWR | O_NOCTTY | O_CLOEXEC, 0);
        let master = vm.checked(sys::openat(AT_FDCWD, c"/dev/ptmx", flags, 0))?;
        let slave = sys::unlock_pseudo_terminal(master)
            .and_then(|()| sys::pseudo_terminal_number(master, &mut number))
            .and_then(|()| sys::openat(AT_FDCWD, &CString::new(format!("/dev/pts/{number}")).unwrap_or_default(), flags, 0));
        Ok((master, vm.checked(slave.inspect_err(|_| _ = sys::close(master)))?))
    }

    /// Start a session with this terminal as its controlling one and its standard streams.
    #[signature = "($module, fd, /)"]
    pub fn login_tty(vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        _ = sys::setsid();
        vm.checked(sys::take_terminal(fd.0).and_then(|()| (0..3).try_for_each(|standard| sys::dup2(fd.0, standard).map(drop))))?;
        if fd.0 > 2 { close(vm, fd.0) } else { Ok(()) }
    }

    /// Return random bytes that are fit for cryptography.
    #[signature = "($module, size, /)"]
    fn urandom(vm: &Vm, size: isize) -> PyResult<Ref<Bytes>> {
        let size = size.try_into().map_err(|_| error!(vm, ValueError, "negative argument not allowed"))?;
        Bytes::build(vm, size, crate::rt::random::fill)
    }

    /// Return at most size random bytes from the kernel.
    #[signature = "($module, /, size, flags=0)"]
    fn getrandom(vm: &Vm, size: isize, flags: Option<u32>) -> PyResult<Ref<Bytes>> {
        read_bytes(vm, size, |room| sys::getrandom(room, flags.unwrap_or(0)))
    }
}
