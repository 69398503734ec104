//! `FileIO`: a file descriptor as a raw stream.

use super::base::{RAW_BASE, StreamData, UNPICKLABLE, describe};
use super::{DEFAULT_BUFFER_SIZE, Limit, at_most, finally, unsupported};
use crate::modules::import::mounted;
use crate::modules::posix::fs_encode;
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno, Fd};
use linux_raw_sys::general::*;

payload! {
    #[derive(Default)]
    pub struct FileIo(FileIoData): StreamData of FILE_IO {
        base: StreamData,
        fd: Cell<Option<Fd>>,
        /// The flags that the mode stands for.
        flags: Cell<u32>,
        owns_fd: Cell<bool>,
        is_seekable: Cell<Option<bool>>,
        is_device: Cell<bool>,
        block_size: Cell<usize>,
    }
}

native_type! {
    /// An unbuffered file.
    pub static FILE_IO: FileIo = "_io.FileIO" {
        base: RAW_BASE,
        flags: BASE,
        members: [FileIo::METHODS, UNPICKLABLE],
        slots: { repr: FileIo::repr },
    }
}

fn parse_mode(vm: &Vm, mode: &str) -> PyResult<u32> {
    if mode.contains(|letter| !"xrwab+".contains(letter)) {
        return raise!(vm, ValueError, "invalid mode: {mode}");
    }
    let mut kinds = mode.matches(['x', 'r', 'w', 'a']);
    let flags = match (kinds.next(), kinds.next(), mode.matches('+').count()) {
        (Some("r"), None, 0..2) => O_RDONLY,
        (Some("w"), None, 0..2) => O_WRONLY | O_CREAT | O_TRUNC,
        (Some("a"), None, 0..2) => O_WRONLY | O_CREAT | O_APPEND,
        (Some("x"), None, 0..2) => O_WRONLY | O_CREAT | O_EXCL,
        _ => {
            return raise!(
                vm,
                ValueError,
                "Must have exactly one of create/read/write/append mode and at most one plus"
            );
        }
    };
    Ok(if mode.contains('+') { flags & !O_ACCMODE | O_RDWR } else { flags })
}

fn open_path(vm: &Vm, file: &Value, flags: u32, opener: Option<&Value>) -> PyResult<Fd> {
    let (path, flags) = (fs_encode(vm, file)?, flags | O_CLOEXEC);
    let Some(opener) = opener else {
        return vm
            .uninterrupted(|| sys::openat(AT_FDCWD, &path, flags, 0o666))?
            .or_else(|errno| mounted::open(errno, path.as_bytes(), flags))
            .map_err(|errno| vm.os_error_on(errno, file, &Value::NONE));
    };
    let fd = vm.call2(opener, file, &flags.into())?;
    if !fd.is_int() {
        return raise!(vm, TypeError, "expected integer from opener");
    }
    match vm.to_bounded_int(&fd, i32::MIN.into(), i32::MAX.into(), "int")? as Fd {
        fd @ ..0 => raise!(vm, ValueError, "opener returned {fd}"),
        fd => vm.checked(sys::set_inheritable(fd, false)).map(|()| fd),
    }
}

/// `None` if the transfer would have had to wait.
fn transfer(vm: &Vm, call: impl FnMut() -> sys::Result<usize>) -> PyResult<Option<usize>> {
    match vm.uninterrupted(call)? {
        Err(Errno::EAGAIN) => Ok(None),
        result => vm.checked(result).map(Some),
    }
}

impl FileIo {
    pub fn may_be_terminal(&self) -> bool {
        self.is_device.get()
    }

    fn fd_for(&self, vm: &Vm, is_writing: bool) -> PyResult<Fd> {
        let fd = self.fileno(vm)?;
        match self.flags.get() & O_ACCMODE {
            O_RDONLY if is_writing => unsupported(vm, "File not open for writing"),
            O_WRONLY if !is_writing => unsupported(vm, "File not open for reading"),
            _ => Ok(fd),
        }
    }

    /// Reads at most `limit` bytes onto the end of a vector.
    pub fn read_appending(&self, vm: &Vm, bytes: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        let fd = self.fd_for(vm, false)?;
        bytes.grow(vm, limit)?;
        transfer(vm, || sys::read_appending(fd, bytes, limit))
    }

    pub fn write_bytes(&self, vm: &Vm, bytes: &[u8]) -> PyResult<Option<usize>> {
        let fd = self.fd_for(vm, true)?;
        transfer(vm, || sys::write(fd, bytes))
    }

    fn move_to(&self, fd: Fd, offset: i64, whence: i32) -> sys::Result<i64> {
        let result = sys::lseek(fd, offset, whence);
        self.is_seekable.update(|known| known.or(Some(result != Err(Errno::ESPIPE))));
        result
    }

    fn adopt(&self, vm: &Vm, fd: Fd, file: &Value) -> PyResult<()> {
        let status = vm.checked(sys::filled(|status| sys::fstat(fd, status)))?;
        let kind = status.st_mode & S_IFMT;
        self.block_size.set(status.st_blksize as usize);
        if kind == S_IFDIR {
            return Err(vm.os_error_on(Errno::EISDIR, file, &Value::NONE));
        }
        self.is_device.set(kind == S_IFCHR);
        self.is_seekable.set((kind == S_IFREG).then_some(true));
        vm.set_attribute(&self.as_value(), name!("name"), file)?;
        if self.flags.get() & O_APPEND != 0 {
            _ = self.move_to(fd, 0, SEEK_END as i32);
        }
        self.fd.set(Some(fd));
        Ok(())
    }

    fn repr(&self, vm: &Vm) -> PyResult<String> {
        let Some(fd) = self.fd.get() else { return Ok("<_io.FileIO [closed]>".into()) };
        let name = Some(describe(vm, &self.as_value(), name!("name"))?).filter(|name| !name.is_empty());
        let (name, owns_fd) = (name.unwrap_or(format!(" fd={fd}")), if self.owns_fd.get() { "True" } else { "False" });
        Ok(format!("<_io.FileIO{name} mode='{}' closefd={owns_fd}>", self.mode(vm)))
    }
}

methods! { impl FileIo as METHODS:
    /// Create a file that is not yet open.
    #[signature = "($type, *args, **kwargs)"]
    pub fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<FileIo>> {
        FileIo::alloc_as(vm, cls, FileIoData::default())
    }

    /// Open a path, or take over a descriptor.
    #[signature = "($self, /, file, mode='r', closefd=True, opener=None)"]
    pub fn __init__(&self, vm: &Vm, file: &Value, mode: Option<&str>, closefd: Option<bool>, opener: Option<&Value>) -> PyResult<()> {
        if let Some(old) = self.fd.take().filter(|_| self.owns_fd.get()) {
            vm.checked(sys::close(old))?;
        }
        let given = if vm.is_index(file) { i32::try_from(vm.to_clamped_index(file)?).ok() } else { None };
        self.flags.set(parse_mode(vm, mode.unwrap_or("r"))?);
        vm.audit("open", || (file, mode.unwrap_or("r"), self.flags.get() | O_CLOEXEC))?;
        self.owns_fd.set(closefd.unwrap_or(true));
        match given {
            Some(..0) => raise!(vm, ValueError, "negative file descriptor"),
            Some(fd) => self.adopt(vm, fd, file),
            None if !self.owns_fd.get() => raise!(vm, ValueError, "Cannot use closefd=False with file name"),
            None => {
                let fd = open_path(vm, file, self.flags.get(), opener)?;
                self.adopt(vm, fd, file).inspect_err(|_| _ = sys::close(fd))
            }
        }
    }

    /// Read at most size bytes with one system call. None means that it would have to wait.
    #[signature = "($self, size=-1, /)"]
    fn read(&self, vm: &Vm, limit: Option<Limit>) -> PyResult<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        match at_most(limit) {
            usize::MAX => self.readall(vm),
            limit => Ok(self.read_appending(vm, &mut bytes, limit)?.map(|_| bytes)),
        }
    }

    /// Read to the end.
    #[signature = "($self, /)"]
    pub fn readall(&self, vm: &Vm) -> PyResult<Option<Vec<u8>>> {
        let fd = self.fd_for(vm, false)?;
        let size = sys::filled(|status| sys::fstat(fd, status)).map_or(0, |status| status.st_size);
        let position = if size > 1 << 16 { sys::lseek(fd, 0, SEEK_CUR as i32).unwrap_or(0) } else { 0 };
        let mut bytes = try_vec(vm, (size - position).max(0) as usize + 1)?;
        loop {
            let room = bytes.capacity() - bytes.len();
            match self.read_appending(vm, &mut bytes, if room == 0 || size == 0 { room.max(DEFAULT_BUFFER_SIZE) } else { room })? {
                None if bytes.is_empty() => return Ok(None),
                None | Some(0) => return Ok(Some(bytes)),
                Some(_) => vm.check_signals()?,
            }
        }
    }

    /// Read into a buffer with one system call, and return how many bytes came.
    #[signature = "($self, buffer, /)"]
    fn readinto(&self, vm: &Vm, buffer: WritableBuffer) -> PyResult<Option<usize>> {
        let (fd, bytes) = (self.fd_for(vm, false)?, buffer.as_mut_bytes());
        transfer(vm, || sys::read(fd, bytes))
    }

    /// Write with one system call, and return how many bytes went.
    #[signature = "($self, b, /)"]
    fn write(&self, vm: &Vm, data: Buffer) -> PyResult<Option<usize>> {
        self.write_bytes(vm, data.as_bytes())
    }

    /// Move relative to the start (0), the position (1) or the end (2), and return the new position.
    #[signature = "($self, pos, whence=0, /)"]
    pub fn seek(&self, vm: &Vm, offset: i64, whence: Option<i32>) -> PyResult<i64> {
        vm.checked(self.move_to(self.fileno(vm)?, offset, whence.unwrap_or(0)))
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult<i64> {
        self.seek(vm, 0, Some(1))
    }

    /// Give the file this size, or end it at the position.
    #[signature = "($self, size=None, /)"]
    fn truncate(&self, vm: &Vm, size: Option<i64>) -> PyResult<i64> {
        let (fd, size) = (self.fd_for(vm, true)?, size.map_or_else(|| self.tell(vm), Ok)?);
        vm.system_call(|| sys::ftruncate(fd, size)).map(|()| size)
    }

    /// Close the file.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult<()> {
        finally(vm, self.base().close(vm), || {
            if self.base.is_finalizing.get() {
                self._dealloc_warn(vm, &self.as_value());
            }
            self.fd.take().filter(|_| self.owns_fd.get()).map_or(Ok(()), |fd| vm.checked(vm.blocking(|| sys::close(fd))))
        })
    }

    /// Warn that a stream over this file was dropped while open.
    #[signature = "($self, source, /)"]
    fn _dealloc_warn(&self, vm: &Vm, source: &Value) {
        if self.fd.get().is_some() && self.owns_fd.get() {
            vm.warn_unclosed("unclosed file", source);
        }
    }

    /// Return the descriptor.
    #[signature = "($self, /)"]
    fn fileno(&self, vm: &Vm) -> PyResult<Fd> {
        self.fd.get().ok_or_else(|| error!(vm, ValueError, "I/O operation on closed file"))
    }

    /// Return whether the file is a terminal.
    #[signature = "($self, /)"]
    pub fn isatty(&self, vm: &Vm) -> PyResult<bool> {
        self.fileno(vm).map(sys::is_terminal)
    }

    /// Return whether the file is open for reading.
    #[signature = "($self, /)"]
    fn readable(&self, vm: &Vm) -> PyResult<bool> {
        self.fileno(vm).map(|_| self.flags.get() & O_ACCMODE != O_WRONLY)
    }

    /// Return whether the file is open for writing.
    #[signature = "($self, /)"]
    fn writable(&self, vm: &Vm) -> PyResult<bool> {
        self.fileno(vm).map(|_| self.flags.get() & O_ACCMODE != O_RDONLY)
    }

    /// Return whether the position can be changed.
    #[signature = "($self, /)"]
    fn seekable(&self, vm: &Vm) -> PyResult<bool> {
        self.fileno(vm).map(|fd| self.is_seekable.get().unwrap_or_else(|| self.move_to(fd, 0, 1).is_ok()))
    }

    /// True if the file is closed
    #[getter]
    pub fn closed(&self, _vm: &Vm) -> bool {
        self.fd.get().is_none()
    }

    #[getter]
    fn closefd(&self, _vm: &Vm) -> bool {
        self.owns_fd.get()
    }

    #[getter]
    pub fn _blksize(&self, _vm: &Vm) -> usize {
        self.block_size.get()
    }

    #[getter]
    fn mode(&self, _vm: &Vm) -> &'static str {
        let has = |flag| self.flags.get() & flag != 0;
        let mode = if has(O_EXCL) { "xb+" } else if has(O_APPEND) { "ab+" } else if has(O_WRONLY) { "wb+" } else { "rb+" };
        if has(O_RDWR) { mode } else { &mode[..2] }
    }
}

impl Vm {
    /// Issues a `ResourceWarning` from a finalizer.
    pub fn warn_unclosed(&self, what: &str, source: &Value) {
        self.preserving_exception(|| {
            let warned = self.repr(source).and_then(|shown| {
                let args = [
                    Str::format(self, format_args!("{what} {shown}"))?.into(),
                    exc::ResourceWarning.to_value(),
                    1.into(),
                    source.clone(),
                ];
                self.call(&self.import_attribute("_warnings", "warn")?, &args)
            });
            if warned.is_err() && self.exception_matches(&exc::Warning) {
                self.write_unraisable(None, Some(source));
            }
        });
    }
}
