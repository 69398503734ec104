//! `mmap`: a file, or anonymous memory, as bytes that are also a stream.

use crate::object::buffer::MappedStore;
use crate::object::prelude::*;
use crate::rt::mapping::{Mapping, PAGE_SIZE};
use crate::rt::sys::{self, Fd};
use crate::types::sequence::Position;
use crate::types::slice::{Subscript, wrap_index};
use linux_raw_sys::general::{
    self as kernel, MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE, S_IFMT, S_IFREG,
};

const ACCESS_NAMES: [&str; 4] = ["ACCESS_DEFAULT", "ACCESS_READ", "ACCESS_WRITE", "ACCESS_COPY"];
const READ: i32 = 1;
const COPY: i32 = 3;

pub static DEF: ModuleDef = ModuleDef {
    name: "mmap",
    doc: "Files as memory.",
    functions: &[],
    types: &[&MAP],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            PROT_READ PROT_WRITE PROT_EXEC MAP_SHARED MAP_PRIVATE MAP_ANONYMOUS MAP_DENYWRITE MAP_EXECUTABLE MAP_POPULATE
            MAP_STACK MADV_NORMAL MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MADV_DONTNEED MADV_FREE MADV_REMOVE MADV_DONTFORK
            MADV_DOFORK MADV_HUGEPAGE MADV_NOHUGEPAGE MADV_DONTDUMP MADV_DODUMP MADV_MERGEABLE MADV_UNMERGEABLE
        ))?;
        module.add_constants(
            vm,
            &[
                ("MAP_ANON", MAP_ANONYMOUS.into()),
                ("PAGESIZE", PAGE_SIZE as i64),
                ("ALLOCATIONGRANULARITY", PAGE_SIZE as i64),
            ],
        )?;
        ACCESS_NAMES.iter().zip(0..).try_for_each(|(name, access)| module.add(vm, name, access))?;
        module.add(vm, "error", &exc::OSError)
    },
};

payload! {
    struct Map(MapData) of MAP { store: Plain<MappedStore>, position: Cell<usize>, fd: Cell<Fd>, offset: i64, access: i32, flags: u32 }
}

native_type! {
    /// A file, or anonymous memory, that can be used both as bytes and as a stream.
    static MAP: Map = "mmap.mmap" {
        flags: BASE | WEAKREF,
        members: [Map::METHODS],
        slots: {
            repr: Map::repr,
            len: Map::len,
            getitem: Map::subscript,
            setitem: Map::store_item,
            iter: |map: &Map, vm: &Vm| vm.iter(&map.content(vm)?.as_bytes().chunks(1).map(|byte| byte.into_py(vm)).collect::<PyResult<Vec<_>>>().into_py(vm)?),
            buffer: |map: &Map, vm, _| map.content(vm),
            finalize: |map: &Map, _| _ = sys::close(map.fd.replace(-1)),
        },
    }
}

fn closed_error(vm: &Vm) -> Raised {
    error!(vm, ValueError, "mmap closed or invalid")
}

impl Map {
    fn content(&self, vm: &Vm) -> PyResult<Buffer> {
        MappedStore::lend(self, |map| &map.store, self.access == READ).ok_or_else(|| closed_error(vm))
    }

    fn writable(&self, vm: &Vm) -> PyResult<Buffer> {
        Some(self.content(vm)?)
            .filter(|content| !content.readonly)
            .ok_or_else(|| error!(vm, TypeError, "mmap can't modify a readonly memory map."))
    }

    fn len(&self, vm: &Vm) -> PyResult<usize> {
        Ok(self.content(vm)?.as_bytes().len())
    }

    fn consume(&self, vm: &Vm, measure: impl FnOnce(&[u8]) -> usize) -> PyResult<Ref<Bytes>> {
        let content = self.content(vm)?;
        let rest = content.as_bytes().get(self.position.get()..).unwrap_or_default();
        let count = measure(rest).min(rest.len());
        self.position.update(|position| position + count);
        Bytes::new(vm, &rest[..count])
    }

    fn produce(&self, vm: &Vm, bytes: &[u8], complaint: &str) -> PyResult<usize> {
        let (content, start) = (self.writable(vm)?, self.position.get());
        let copy = content.overlaps(bytes).then(|| bytes.to_vec());
        let place = content
            .as_mut_bytes()
            .get_mut(start..start + bytes.len())
            .ok_or_else(|| error!(vm, ValueError, "{complaint} out of range"))?;
        place.copy_from_slice(copy.as_deref().unwrap_or(bytes));
        self.position.set(start + bytes.len());
        Ok(bytes.len())
    }

    fn search(
        &self,
        vm: &Vm,
        start: Option<Position>,
        end: Option<Position>,
        find: impl Fn(&[u8]) -> Option<usize>,
    ) -> PyResult<isize> {
        let content = self.content(vm)?;
        let (bytes, len) = (content.as_bytes(), content.as_bytes().len());
        let (start, end) = (
            start.map_or(self.position.get(), |start| start.within(len)).min(len),
            end.map_or(len, |end| end.within(len)).min(len),
        );
        Ok(bytes.get(start..end).and_then(find).map_or(-1, |found| (start + found) as isize))
    }

    fn subscript(&self, vm: &Vm, key: &Value) -> PyResult {
        let key = Subscript::parse(vm, key)?.ok_or_else(|| error!(vm, TypeError, "mmap indices must be integers"))?;
        let content = self.content(vm)?;
        let bytes = content.as_bytes();
        match key {
            Subscript::Index(index) => wrap_index(index, bytes.len())
                .map(|at| bytes[at].into())
                .ok_or_else(|| error!(vm, IndexError, "mmap index out of range")),
            Subscript::Slice(bounds) => match bounds.clip(bytes.len()) {
                span if span.step == 1 => bytes[span.start..][..span.len].into_py(vm),
                span => span.positions().map(|at| bytes[at]).collect::<Vec<_>>().into_py(vm),
            },
        }
    }

    fn store_item(&self, vm: &Vm, key: &Value, value: Option<&Value>) -> PyResult<()> {
        self.writable(vm)?;
        let key = Subscript::parse(vm, key)?.ok_or_else(|| error!(vm, TypeError, "mmap indices must be integer"))?;
        let value = value.ok_or_else(|| error!(vm, TypeError, "mmap doesn't support item deletion"))?;
        match key {
            Subscript::Index(index) if wrap_index(index, self.len(vm)?).is_none() => {
                return raise!(vm, IndexError, "mmap index out of range");
            }
            Subscript::Index(_) if !vm.is_index(value) => {
                return raise!(vm, TypeError, "mmap item value must be an int");
            }
            Subscript::Index(index) => {
                let byte = u8::try_from(vm.to_clamped_index(value)?)
                    .map_err(|_| error!(vm, ValueError, "mmap item value must be in range(0, 256)"))?;
                let index = wrap_index(index, self.len(vm)?)
                    .ok_or_else(|| error!(vm, IndexError, "mmap index out of range"))?;
                self.writable(vm)?.as_mut_bytes()[index] = byte;
            }
            Subscript::Slice(bounds) => {
                let (new, content) = (vm.buffer(value)?.as_bytes().to_vec(), self.writable(vm)?);
                let (span, bytes) = (bounds.clip(content.as_bytes().len()), content.as_mut_bytes());
                if span.len != new.len() {
                    return raise!(vm, IndexError, "mmap slice assignment is wrong size");
                }
                if span.step == 1 {
                    bytes[span.start..][..span.len].copy_from_slice(&new)
                } else {
                    span.positions().zip(new).for_each(|(at, byte)| bytes[at] = byte)
                }
            }
        }
        Ok(())
    }

    fn repr(&self, _vm: &Vm) -> String {
        let (access, position, offset) = (ACCESS_NAMES[self.access as usize], self.position.get(), self.offset);
        let state = self.store.inspect(|mapping| {
            format!("False, access={access}, length={}, pos={position}, offset={offset}", mapping.bytes().len())
        });
        format!("<{} closed={}>", self.class().display_name(), state.as_deref().unwrap_or("True"))
    }
}

/// How much of a file to map. Zero asks for the rest of it.
fn mapped_length(vm: &Vm, fd: Fd, length: i64, offset: i64) -> PyResult<usize> {
    let size = sys::filled(|status| sys::fstat(fd, status))
        .ok()
        .filter(|status| status.st_mode & S_IFMT == S_IFREG)
        .map(|status| status.st_size);
    match size {
        Some(0) if length == 0 => raise!(vm, ValueError, "cannot mmap an empty file"),
        Some(size) if length == 0 && offset >= size => raise!(vm, ValueError, "mmap offset is greater than file size"),
        Some(size) if length == 0 => Ok((size - offset) as usize),
        Some(size) if size - offset < length => raise!(vm, ValueError, "mmap length is greater than file size"),
        _ => Ok(length as usize),
    }
}

methods! { impl Map as METHODS:
    /// Map length bytes of a file, or of anonymous memory if fileno is -1.
    #[signature = "($type, /, fileno, length, flags=1, prot=3, access=0, offset=0)"]
    fn __new__(cls: &Type, vm: &Vm, fd: i32, length: i64, flags: Option<u32>, protection: Option<u32>, access: Option<i32>, offset: Option<i64>) -> PyResult<Ref<Map>> {
        vm.audit("mmap.__new__", || (fd, length, access.unwrap_or(0), offset.unwrap_or(0)))?;
        const BOTH: u32 = PROT_READ | PROT_WRITE;
        let offset = offset.unwrap_or(0);
        if length < 0 || offset < 0 {
            return raise!(vm, OverflowError, "memory mapped {} must be positive", if length < 0 { "length" } else { "offset" });
        }
        let (access, flags, protection) = match (access.unwrap_or(0), flags.unwrap_or(MAP_SHARED), protection.unwrap_or(BOTH)) {
            (0, flags, protection) => ([READ, READ, 2, 0][(protection & BOTH) as usize], flags, protection | PROT_READ),
            (READ, MAP_SHARED, BOTH) => (READ, MAP_SHARED, PROT_READ),
            (access @ (2 | COPY), MAP_SHARED, BOTH) => (access, if access == COPY { MAP_PRIVATE } else { MAP_SHARED }, BOTH),
            (_, MAP_SHARED, BOTH) => return raise!(vm, ValueError, "mmap invalid access parameter."),
            _ => return raise!(vm, ValueError, "mmap can't specify both access and flags, prot."),
        };
        let flags = if fd == -1 { flags | MAP_ANONYMOUS } else { flags };
        let mapping = vm.checked(Mapping::new(mapped_length(vm, fd, length, offset)?, protection, flags, fd, offset))?;
        let fd = if fd == -1 { fd } else { vm.checked(sys::duplicate(fd, 0))? }.into();
        let map = Map::alloc_as(vm, cls, MapData { store: Plain::default(), position: Cell::new(0), fd, offset, access, flags })?;
        map.store.change(|slot| *slot = Some(mapping));
        Ok(map)
    }

    /// Unmap the memory.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult<()> {
        self.store.change(Option::take).ok_or_else(|| error!(vm, BufferError, "cannot close exported pointers exist"))?;
        _ = sys::close(self.fd.replace(-1));
        Ok(())
    }

    /// Read at most n bytes, or to the end.
    #[signature = "($self, n=None, /)"]
    fn read(&self, vm: &Vm, limit: Option<isize>) -> PyResult<Ref<Bytes>> {
        self.consume(vm, |_| limit.unwrap_or(-1) as usize)
    }

    /// Read one byte, as an integer.
    #[signature = "($self, /)"]
    fn read_byte(&self, vm: &Vm) -> PyResult<u8> {
        self.consume(vm, |_| 1)?.as_bytes().first().copied().ok_or_else(|| error!(vm, ValueError, "read byte out of range"))
    }

    /// Read up to and including the next newline.
    #[signature = "($self, /)"]
    fn readline(&self, vm: &Vm) -> PyResult<Ref<Bytes>> {
        self.consume(vm, |rest| memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1))
    }

    /// Write bytes, which have to fit.
    #[signature = "($self, bytes, /)"]
    fn write(&self, vm: &Vm, data: Buffer) -> PyResult<usize> {
        self.produce(vm, data.as_bytes(), "data")
    }

    /// Write one byte.
    #[signature = "($self, byte, /)"]
    fn write_byte(&self, vm: &Vm, byte: u8) -> PyResult<()> {
        self.produce(vm, &[byte], "write byte").map(drop)
    }

    /// Return where some bytes first occur, from the position on, or -1.
    #[signature = "($self, sub, start=..., end=..., /)"]
    fn find(&self, vm: &Vm, wanted: Buffer, start: Option<Position>, end: Option<Position>) -> PyResult<isize> {
        self.search(vm, start, end, |bytes| memchr::memmem::find(bytes, wanted.as_bytes()))
    }

    /// Return where some bytes last occur, from the position on, or -1.
    #[signature = "($self, sub, start=..., end=..., /)"]
    fn rfind(&self, vm: &Vm, wanted: Buffer, start: Option<Position>, end: Option<Position>) -> PyResult<isize> {
        self.search(vm, start, end, |bytes| memchr::memmem::rfind(bytes, wanted.as_bytes()))
    }

    /// Move relative to the start (0), the position (1) or the end (2).
    #[signature = "($self, pos, whence=0, /)"]
    fn seek(&self, vm: &Vm, offset: isize, whence: Option<usize>) -> PyResult<()> {
        let len = self.len(vm)?;
        let origin = [0, self.position.get(), len].get(whence.unwrap_or(0)).copied().ok_or_else(|| error!(vm, ValueError, "unknown seek type"))?;
        let target = origin.checked_add_signed(offset).filter(|&target| target <= len);
        target.map(|target| self.position.set(target)).ok_or_else(|| error!(vm, ValueError, "seek out of range"))
    }

    /// Return the position.
    #[signature = "($self, /)"]
    fn tell(&self, vm: &Vm) -> PyResult<usize> {
        self.len(vm).map(|_| self.position.get())
    }

    /// Return the size of the file.
    #[signature = "($self, /)"]
    fn size(&self, vm: &Vm) -> PyResult<i64> {
        self.len(vm)?;
        vm.checked(sys::filled(|status| sys::fstat(self.fd.get(), status))).map(|status| status.st_size)
    }

    /// Change the size of the map and of its file.
    #[signature = "($self, newsize, /)"]
    fn resize(&self, vm: &Vm, size: i64) -> PyResult<()> {
        let grows = size > self.len(vm)? as i64;
        if matches!(self.access, READ | COPY) {
            return raise!(vm, TypeError, "mmap can't resize a readonly or copy-on-write memory map.");
        }
        let end = size.checked_add(self.offset).filter(|_| size >= 0).ok_or_else(|| error!(vm, ValueError, "new size out of range"))?;
        if grows && self.fd.get() == -1 && self.flags & MAP_PRIVATE == 0 {
            return raise!(vm, ValueError, "mmap: can't expand a shared anonymous mapping on Linux");
        }
        let resized = self.store.change(|mapping| {
            if self.fd.get() != -1 {
                sys::ftruncate(self.fd.get(), end)?;
            }
            mapping.as_mut().map_or(Ok(()), |mapping| mapping.resize(size as usize))
        });
        vm.checked(resized.ok_or_else(|| error!(vm, BufferError, "mmap can't resize with extant buffers exported."))?)
    }

    /// Copy count bytes from src to dest.
    #[signature = "($self, dest, src, count, /)"]
    fn py_move(&self, vm: &Vm, to: isize, from: isize, count: isize) -> PyResult<()> {
        let content = self.writable(vm)?;
        if to.min(from).min(count) < 0 || to.max(from) as usize + count as usize > content.as_bytes().len() {
            return raise!(vm, ValueError, "source, destination, or count out of range");
        }
        content.as_mut_bytes().copy_within(from as usize..(from + count) as usize, to as usize);
        Ok(())
    }

    /// Write changes back to the file.
    #[signature = "($self, offset=0, size=..., /)"]
    fn flush(&self, vm: &Vm, offset: Option<isize>, size: Option<isize>) -> PyResult<()> {
        let len = self.len(vm)?;
        let (offset, size) = (offset.unwrap_or(0) as usize, size.map_or(len, |size| size as usize));
        if offset.saturating_add(size) > len {
            return raise!(vm, ValueError, "flush values out of range");
        }
        vm.checked(self.store.inspect(|mapping| mapping.sync(offset, size)).unwrap_or(Ok(())))
    }

    /// Tell the kernel how part of the map will be used.
    #[signature = "($self, option, start=0, length=..., /)"]
    fn madvise(&self, vm: &Vm, advice: i32, start: Option<isize>, length: Option<isize>) -> PyResult<()> {
        let (len, start) = (self.len(vm)? as isize, start.unwrap_or(0));
        match length.unwrap_or(len) {
            _ if !(0..len).contains(&start) => raise!(vm, ValueError, "madvise start out of bounds"),
            ..0 => raise!(vm, ValueError, "madvise length invalid"),
            length if start.checked_add(length).is_none() => raise!(vm, OverflowError, "madvise length too large"),
            length => vm.checked(self.store.inspect(|mapping| mapping.advise(start as usize, length as usize, advice)).unwrap_or(Ok(()))),
        }
    }

    /// Return the map, which must be open.
    #[signature = "($self, /)"]
    fn __enter__(&self, vm: &Vm) -> PyResult {
        self.len(vm).map(|_| self.into())
    }

    /// Unmap the memory.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) -> PyResult<()> {
        self.close(vm)
    }

    #[getter]
    fn closed(&self, _vm: &Vm) -> bool {
        self.store.inspect(|_| ()).is_none()
    }
}
