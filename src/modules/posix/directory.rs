//! Listing directories.

use super::path::{Path, PathOrFd};
use super::status::link_flag;
use crate::modules::import::mounted;
use crate::object::prelude::*;
use crate::rt::sys::{self, Fd};
use crate::types::struct_sequence::field_at;
use linux_raw_sys::general::{
    AT_FDCWD, DT_DIR, DT_LNK, DT_REG, DT_UNKNOWN, O_CLOEXEC, O_DIRECTORY, O_NONBLOCK, S_IFMT,
};

/// The descriptor of a folder in the binary, whose records are all there from the start.
const EMBEDDED: Fd = -1;

/// An open directory, and the records last read from it.
struct Reader {
    fd: Fd,
    path: Path,
    records: Vec<u8>,
    position: usize,
}

impl Drop for Reader {
    fn drop(&mut self) {
        // A duplicate shares its position with the program's descriptor.
        if self.path.fd.is_some() {
            _ = sys::lseek(self.fd, 0, 0);
        }
        _ = sys::close(self.fd);
    }
}

impl Reader {
    fn open(vm: &Vm, path: Option<PathOrFd>) -> PyResult<Reader> {
        let path = path.map_or_else(Path::current_directory, |path| path.0);
        let open = || match path.fd {
            Some(fd) => sys::duplicate(fd, 0),
            None => sys::openat(AT_FDCWD, &path.name, O_DIRECTORY | O_CLOEXEC | O_NONBLOCK, 0),
        };
        let mut records = Vec::new();
        let list = |errno, name: &[u8]| mounted::list(errno, name).map(|all| records = all).map(|()| EMBEDDED);
        let fd = path.call_or(vm, open, list)?;
        let mut reader = Reader { fd, path, records, position: 0 };
        if reader.path.fd.is_some() {
            reader.refill(vm)?;
        }
        Ok(reader)
    }

    fn refill(&mut self, vm: &Vm) -> PyResult<()> {
        self.records.resize(16 << 10, 0);
        let length = self.path.call(vm, || sys::getdents(self.fd, &mut self.records));
        self.records.truncate(length.unwrap_or(0));
        self.position = 0;
        length.map(drop)
    }

    /// The next entry's name, inode and kind.
    fn next(&mut self, vm: &Vm) -> PyResult<Option<(Vec<u8>, u64, u32)>> {
        loop {
            if self.position == self.records.len() && self.fd != EMBEDDED {
                self.refill(vm)?;
            }
            // A record has an inode, an offset, its own length, a kind, and a name that ends in zero.
            let Some((inode, [_, _, _, _, _, _, _, _, low, high, kind, rest @ ..])) =
                self.records[self.position..].split_first_chunk()
            else {
                return Ok(None);
            };
            self.position += usize::from(u16::from_le_bytes([*low, *high]));
            let name = rest.split(|&byte| byte == 0).next().unwrap_or_default();
            if name != b"." && name != b".." {
                return Ok(Some((name.to_vec(), u64::from_le_bytes(*inode), u32::from(*kind))));
            }
        }
    }
}

payload! { struct Scanner(ScannerData) of SCANNER { reader: Plain<Cell<Option<Reader>>> } }
payload! {
    pub struct DirEntry(DirEntryData) of DIR_ENTRY {
        name: Value,
        path: Value,
        directory: i32,
        inode: u64,
        kind: u32,
        /// The status of the entry itself, and of what it links to.
        statuses: [Field<Option<Value>>; 2],
    }
}

native_type! {
    static SCANNER: Scanner = "posix.ScandirIterator" {
        members: [Scanner::METHODS],
        slots: { iter: crate::object::slots::self_iter, next: Scanner::next, finalize: Scanner::finalize },
    }
    /// One file that scandir has found.
    pub static DIR_ENTRY: DirEntry = "posix.DirEntry" {
        members: [DirEntry::METHODS, crate::types::sequence::GENERIC],
        slots: { repr: |entry: &DirEntry, vm| crate::types::sequence::join_reprs(vm, "<DirEntry ", [entry.name.clone()], ">") },
    }
}

impl Scanner {
    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let Some(mut reader) = self.reader.take() else { return Ok(None) };
        let Some((name, inode, kind)) = reader.next(vm)? else { return Ok(None) };
        let (parent, directory) = (reader.path.name.as_bytes(), reader.path.fd.unwrap_or(AT_FDCWD));
        let separator: &[u8] = if parent.is_empty() || parent.ends_with(b"/") { b"" } else { b"/" };
        let (name, path) = (reader.path.like(vm, &name)?, reader.path.like(vm, &[parent, separator, &name].concat())?);
        self.reader.set(Some(reader));
        Ok(Some(
            DirEntry::alloc(vm, DirEntryData { name, path, directory, inode, kind, statuses: Default::default() })?
                .into(),
        ))
    }

    fn finalize(&self, vm: &Vm) {
        if self.reader.take().is_some() {
            vm.warn_unclosed("unclosed scandir iterator", &self.as_value());
        }
    }
}

methods! { impl Scanner as METHODS:
    /// Close the directory.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        self.reader.take();
    }

    /// Return the iterator.
    #[signature = "($self, /)"]
    fn __enter__(&self, _vm: &Vm) -> Value {
        self.into()
    }

    /// Close the directory.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) {
        self.close(vm);
    }
}

impl DirEntry {
    fn is_kind(&self, vm: &Vm, kind: u32, follows: Option<bool>) -> PyResult<bool> {
        if self.kind != DT_UNKNOWN && (self.kind != DT_LNK || follows == Some(false)) {
            return Ok(self.kind == kind);
        }
        let status = vm.catch(self.stat(vm, follows), &exc::FileNotFoundError)?;
        let mode = status.and_then(|status| field_at(status.downcast::<Tuple>()?, 0).as_i64());
        Ok(mode.is_some_and(|mode| mode as u32 & S_IFMT == kind << 12))
    }
}

methods! { impl DirEntry as METHODS:
    /// Return whether it is a directory.
    #[signature = "($self, /, *, follow_symlinks=True)"]
    fn is_dir(&self, vm: &Vm, follows: Option<bool>) -> PyResult<bool> {
        self.is_kind(vm, DT_DIR, follows)
    }

    /// Return whether it is a regular file.
    #[signature = "($self, /, *, follow_symlinks=True)"]
    fn is_file(&self, vm: &Vm, follows: Option<bool>) -> PyResult<bool> {
        self.is_kind(vm, DT_REG, follows)
    }

    /// Return whether it is a symbolic link.
    #[signature = "($self, /)"]
    fn is_symlink(&self, vm: &Vm) -> PyResult<bool> {
        self.is_kind(vm, DT_LNK, Some(false))
    }

    /// Return False: only Windows has junctions.
    #[signature = "($self, /)"]
    fn is_junction(&self, _vm: &Vm) -> bool {
        false
    }

    /// Return its status, which is fetched once.
    #[signature = "($self, /, *, follow_symlinks=True)"]
    fn stat(&self, vm: &Vm, follows: Option<bool>) -> PyResult {
        let follows = follows != Some(false) && self.is_symlink(vm)?;
        let cached = &self.statuses[usize::from(follows)];
        if !cached.is_set() {
            let path = Path { name: super::fs_encode(vm, &self.path)?, object: self.path.clone(), fd: None };
            let status = path.call_or(vm, || sys::filled(|status| sys::fstatat(self.directory, &path.name, status, link_flag(Some(follows)))), mounted::status);
            cached.set(Some(status.into_py(vm)?));
        }
        Ok(cached.get().into())
    }

    /// Return its inode number.
    #[signature = "($self, /)"]
    fn py_inode(&self, _vm: &Vm) -> u64 {
        self.inode
    }

    /// Return its path.
    #[signature = "($self, /)"]
    fn __fspath__(&self, _vm: &Vm) -> Value {
        self.path.clone()
    }

    #[getter]
    fn py_path(&self, _vm: &Vm) -> Value {
        self.path.clone()
    }

    #[getter]
    fn py_name(&self, _vm: &Vm) -> Value {
        self.name.clone()
    }
}

functions! { pub FUNCTIONS:
    /// Return the names in a directory, in no particular order.
    #[signature = "($module, /, path=None)"]
    fn listdir(vm: &Vm, path: Option<PathOrFd>) -> PyResult<Vec<Value>> {
        vm.audit("os.listdir", || (path.as_ref().map(|path| &path.0.object),))?;
        let (mut reader, mut names) = (Reader::open(vm, path)?, Vec::new());
        while let Some((name, ..)) = reader.next(vm)? {
            names.try_push(vm, reader.path.like(vm, &name)?)?;
        }
        Ok(names)
    }

    /// Return an iterator over the entries of a directory.
    #[signature = "($module, /, path=None)"]
    fn scandir(vm: &Vm, path: Option<PathOrFd>) -> PyResult<Ref<Scanner>> {
        vm.audit("os.scandir", || (path.as_ref().map(|path| &path.0.object),))?;
        Scanner::alloc(vm, ScannerData { reader: Plain(Cell::new(Some(Reader::open(vm, path)?))) })
    }
}
