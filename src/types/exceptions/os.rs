//! `OSError`, and raising the kernel's errors.

use super::ExceptionData;
use crate::object::prelude::*;
use crate::rt::errno::describe;
use crate::rt::sys::Errno;

exception_with!(OsError(OsErrorData) of OSError { errno, strerror, filename, filename2 } and {
    written: Cell<Option<isize>>
});

fn class_for(errno: Errno) -> &'static Type {
    match errno {
        Errno::EAGAIN | Errno::EALREADY | Errno::EINPROGRESS => &exc::BlockingIOError,
        Errno::EPIPE | Errno::ESHUTDOWN => &exc::BrokenPipeError,
        Errno::ECHILD => &exc::ChildProcessError,
        Errno::ECONNABORTED => &exc::ConnectionAbortedError,
        Errno::ECONNREFUSED => &exc::ConnectionRefusedError,
        Errno::ECONNRESET => &exc::ConnectionResetError,
        Errno::EEXIST => &exc::FileExistsError,
        Errno::ENOENT => &exc::FileNotFoundError,
        Errno::EISDIR => &exc::IsADirectoryError,
        Errno::ENOTDIR => &exc::NotADirectoryError,
        Errno::EINTR => &exc::InterruptedError,
        Errno::EACCES | Errno::EPERM => &exc::PermissionError,
        Errno::ESRCH => &exc::ProcessLookupError,
        Errno::ETIMEDOUT => &exc::TimeoutError,
        _ => &exc::OSError,
    }
}

impl Vm {
    /// Raises the `OSError` for a failed system call.
    #[cold]
    pub fn os_error(&self, errno: Errno) -> Raised {
        self.os_error_on(errno, &Value::NONE, &Value::NONE)
    }

    /// Raises `class(number, message)`.
    #[cold]
    pub fn errno_error(&self, class: &Type, errno: Errno) -> Raised {
        let message = Str::new(self, &describe(errno.into_raw()));
        message
            .map_or_else(|raised| raised, |message| self.raise_new(class, &[errno.into_raw().into(), message.into()]))
    }

    /// `os_error` with the names of the files concerned, either of which may be `None`.
    #[cold]
    pub fn os_error_on(&self, errno: Errno, filename: &Value, filename2: &Value) -> Raised {
        let message = match Str::new(self, &describe(errno.into_raw())) {
            Ok(message) => message.into(),
            Err(raised) => return raised,
        };
        let args = [errno.into_raw().into(), message, filename.clone(), Value::NONE, filename2.clone()];
        self.raise_new(&exc::OSError, if filename.is_none() { &args[..2] } else { &args })
    }
}

/// A subclass with its own `__init__` and the inherited `__new__` may take other arguments than `OSError` does.
fn defers_to_init(class: &Type) -> bool {
    let inherits = |name| class.lookup(name).zip(exc::OSError.lookup(name)).is_some_and(|(a, b)| a.is(&b));
    class.spec.is_none() && !inherits(name!("__init__")) && inherits(name!("__new__"))
}

impl OsError {
    fn fill(&self, vm: &Vm, args: Args) -> PyResult<()> {
        self.base().__init__(vm, args)?;
        let args = args.values;
        if !(2..=5).contains(&args.len()) {
            return Ok(());
        }
        self.errno.set(args[0].clone());
        self.strerror.set(args[1].clone());
        let Some(filename) = args.get(2).and_then(Value::non_none) else { return Ok(()) };
        if self.class().is(&exc::BlockingIOError) && (vm.is_index(filename) || filename.as_float().is_some()) {
            self.written.set(Some(vm.to_index(filename, &exc::ValueError)?));
            return Ok(());
        }
        self.filename.set(filename.clone());
        self.filename2.set(args.get(4).cloned().into());
        self.base().set_arguments(vm, &args[..2])
    }

    pub(super) fn str(&self, vm: &Vm) -> PyResult<Ref<Str>> {
        let (errno, message, first, second) =
            (self.errno.get(), self.strerror.get(), self.filename.get(), self.filename2.get());
        if first.is_none() && (errno.is_none() || message.is_none()) && self.base.args.get().len() != 2 {
            return self.base().str(vm);
        }
        let mut text = crate::types::str::StrBuilder::new();
        text.push_fmt(format_args!("[Errno {}] ", vm.str(&errno)?));
        text.push_str(&*vm.str(&message)?);
        for (separator, name) in [(": ", first), (" -> ", second)].iter().take_while(|(_, name)| !name.is_none()) {
            text.push(separator);
            text.push_str(&*vm.repr(name)?);
        }
        text.finish(vm)
    }
}

methods! { impl OsError as METHODS:
    /// Create the exception, of the subclass that its error number calls for.
    #[signature = "($type, *args, **kwargs)"]
    fn __new__(cls: &Type, vm: &Vm, args: Args) -> PyResult<Ref<OsError>> {
        if defers_to_init(cls) {
            return OsError::blank(cls, vm, &[]);
        }
        let has_number = cls.is(&exc::OSError) && (2..=5).contains(&args.values.len());
        let number = has_number.then(|| i32::try_from(args.values[0].as_i64()?).ok()).flatten();
        let error = OsError::blank(number.map_or(cls, |number| class_for(Errno::new(number))), vm, args.positional())?;
        error.fill(vm, args).map(|()| error)
    }

    /// Store the error number, its meaning and the files concerned.
    #[signature = "($self, /, *args, **kwargs)"]
    fn __init__(&self, vm: &Vm, args: Args) -> PyResult<()> {
        if defers_to_init(self.class()) { self.fill(vm, args) } else { Ok(()) }
    }

    /// Say how to pickle the exception.
    #[signature = "($self, /)"]
    fn __reduce__(&self, vm: &Vm) -> PyResult {
        let (mut args, first, second) = (self.base.args.get().items().to_vec(), self.filename.get(), self.filename2.get());
        if args.len() == 2 && !first.is_none() {
            args.push(first);
            if !second.is_none() {
                args.extend([Value::NONE, second]);
            }
        }
        self.base().reduce_with(vm, Tuple::from_vec(vm, args)?, &[])
    }

    #[getter]
    fn characters_written(&self, vm: &Vm) -> PyResult<isize> {
        self.written.get().ok_or_else(|| error!(vm, AttributeError, "characters_written"))
    }

    #[setter = "characters_written"]
    fn set_characters_written(&self, vm: &Vm, value: Option<&Value>) -> PyResult<()> {
        self.written.set(match value {
            Some(value) => Some(vm.to_index(value, &exc::ValueError)?),
            None => self.characters_written(vm).map(|_| None)?,
        });
        Ok(())
    }
}
