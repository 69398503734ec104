//! File names: between Python's text and the kernel's bytes.

use crate::object::prelude::*;
use crate::rt::sys::{self, Fd};
use alloc::ffi::CString;
use linux_raw_sys::general::AT_FDCWD;

/// A name from the system as text. Bytes that are not UTF-8 become lone surrogates.
pub fn fs_decode(vm: &Vm, bytes: &[u8]) -> PyResult<Ref<Str>> {
    str::from_utf8(bytes).map_or_else(|_| vm.decode(bytes, "utf-8", Some("surrogateescape")), |text| Str::new(vm, text))
}

/// A path-like object as the kernel takes it.
pub fn fs_encode(vm: &Vm, path: &Value) -> PyResult<CString> {
    let path = fspath(vm, path)?;
    let bytes = match path.downcast::<Str>() {
        Some(text) if text.as_str().is_some() => Buffer::of_text(text),
        Some(text) => Buffer::of_bytes(&*vm.encode(text, "utf-8", Some("surrogateescape"))?),
        None => vm.buffer(&path)?,
    };
    CString::new(bytes.as_bytes()).map_err(|_| error!(vm, ValueError, "embedded null byte"))
}

fn is_name(value: &Value) -> bool {
    value.downcast::<Str>().is_some() || value.downcast::<Bytes>().is_some()
}

fn path_of(vm: &Vm, value: &Value) -> PyResult<Option<Value>> {
    if is_name(value) {
        return Ok(Some(value.clone()));
    }
    let Some(method) = vm.lookup_special(value, name!("__fspath__"))?.filter(|method| !method.is_none()) else {
        return Ok(None);
    };
    match vm.call(&method, &[])? {
        name if is_name(&name) => Ok(Some(name)),
        other => raise!(
            vm,
            TypeError,
            "expected {}.__fspath__() to return str or bytes, not {}",
            value.type_name(),
            other.type_name()
        ),
    }
}

/// A parameter that names a file.
pub struct Path {
    pub name: CString,
    /// What errors show.
    pub object: Value,
    /// The descriptor that was given in place of a name.
    pub fd: Option<Fd>,
}

/// A `Path` that may be a descriptor.
pub struct PathOrFd(pub Path);

impl Path {
    pub fn current_directory() -> Path {
        Path { name: c".".into(), object: Value::NONE, fd: None }
    }

    fn convert(vm: &Vm, value: &Value, argument: Argument, kinds: &str) -> PyResult<Path> {
        let Some(object) = path_of(vm, value)? else {
            return raise!(
                vm,
                TypeError,
                "{}: {} should be {kinds}, not {}",
                argument.function(),
                argument.name(),
                value.type_name()
            );
        };
        Ok(Path { name: fs_encode(vm, &object)?, object, fd: None })
    }

    /// Makes a system call, and raises an `OSError` that names the file.
    #[inline]
    pub fn call<T>(&self, vm: &Vm, call: impl FnMut() -> sys::Result<T>) -> PyResult<T> {
        self.call_with(vm, &Value::NONE, call)
    }

    #[inline]
    pub fn call_with<T>(&self, vm: &Vm, second: &Value, call: impl FnMut() -> sys::Result<T>) -> PyResult<T> {
        vm.uninterrupted(call)?.map_err(|errno| vm.os_error_on(errno, &self.object, second))
    }

    /// `call`, for a call that may also be about an embedded file. `otherwise` takes over from its error.
    #[inline]
    pub fn call_or<T>(
        &self,
        vm: &Vm,
        call: impl FnMut() -> sys::Result<T>,
        otherwise: impl FnOnce(sys::Errno, &[u8]) -> sys::Result<T>,
    ) -> PyResult<T> {
        let result = vm.uninterrupted(call)?.or_else(|errno| otherwise(errno, self.name.as_bytes()));
        result.map_err(|errno| vm.os_error_on(errno, &self.object, &Value::NONE))
    }

    /// A name from the system, as bytes if this one was.
    pub fn like(&self, vm: &Vm, name: &[u8]) -> PyResult {
        if self.object.downcast::<Bytes>().is_some() { name.into_py(vm) } else { fs_decode(vm, name).into_py(vm) }
    }

    /// Rejects options that make no sense with a descriptor.
    pub fn check_options(
        &self,
        vm: &Vm,
        function: &str,
        directory: Option<Descriptor>,
        follows: Option<bool>,
    ) -> PyResult<()> {
        match self.fd {
            Some(_) if directory.is_some() => raise!(vm, ValueError, "{function}: can't specify both dir_fd and fd"),
            Some(_) if follows == Some(false) => {
                raise!(vm, ValueError, "{function}: cannot use fd and follow_symlinks together")
            }
            _ => Ok(()),
        }
    }
}

impl FromValue<'_> for Path {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Path> {
        Path::convert(vm, value, argument, "string, bytes or os.PathLike")
    }
}

impl FromValue<'_> for PathOrFd {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<PathOrFd> {
        if vm.is_index(value) {
            let Descriptor(fd) = Descriptor::from_value(vm, value, argument)?;
            return Ok(PathOrFd(Path { name: CString::default(), object: value.clone(), fd: Some(fd) }));
        }
        Path::convert(vm, value, argument, "string, bytes, os.PathLike or integer").map(PathOrFd)
    }
}

/// The directory that a relative path starts from.
#[derive(Clone, Copy)]
pub struct Descriptor(Fd);

/// A `dir_fd` as audit hooks see it.
pub fn audited(directory: Option<Descriptor>) -> Fd {
    directory.map_or(-1, |directory| directory.0)
}

pub fn start(directory: Option<Descriptor>) -> Fd {
    directory.map_or(AT_FDCWD, |directory| directory.0)
}

impl FromValue<'_> for Descriptor {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Descriptor> {
        if !vm.is_index(value) {
            return raise!(vm, TypeError, "argument should be integer or None, not {}", value.type_name());
        }
        let number = vm.to_clamped_index(value)?;
        let problem = if number < 0 { "less than minimum" } else { "greater than maximum" };
        number.try_into().map(Descriptor).map_err(|_| error!(vm, OverflowError, "fd is {problem}"))
    }
}

pub fn normalize(path: &[u8]) -> Vec<u8> {
    let root = match path {
        [b'/', b'/', b'/', ..] => 1,
        _ => path.iter().take_while(|&&byte| byte == b'/').count(),
    };
    let mut parts: Vec<&[u8]> = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if root > 0 || parts.last().is_some_and(|last| last != b"..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    if root == 0 && parts.is_empty() { b".".to_vec() } else { [&path[..root], &parts.join(&b'/')].concat() }
}

functions! { pub FUNCTIONS:
    /// Return the str or bytes that a path-like object stands for.
    #[signature = "($module, /, path)"]
    pub fn fspath(vm: &Vm, path: &Value) -> PyResult {
        path_of(vm, path)?.ok_or_else(|| error!(vm, TypeError, "expected str, bytes or os.PathLike object, not {}", path.type_name()))
    }

    /// Return the path without needless separators, dots and steps back.
    #[signature = "($module, /, path)"]
    fn _path_normpath(vm: &Vm, path: &Value) -> PyResult {
        let path = fspath(vm, path)?;
        match path.downcast::<Str>() {
            Some(text) => Str::from_text(vm, &normalize(text.as_bytes())).into_py(vm),
            None => normalize(vm.buffer(&path)?.as_bytes()).into_py(vm),
        }
    }
}
