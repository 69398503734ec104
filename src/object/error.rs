//! Raising and catching exceptions from Rust.

use super::prelude::*;
use core::fmt;

/// Proof that an exception is pending in the thread. It has no size, so a `PyResult` fits one register.
#[derive(Debug, Clone, Copy)]
pub struct Raised(());

pub type PyResult<T = Value> = Result<T, Raised>;

impl Raised {
    /// For code that has just seen, by other means, that an exception is pending.
    #[inline(always)]
    pub(crate) fn already() -> Raised {
        Raised(())
    }
}

impl Vm {
    /// Raises `class(message)`. `raise!` and `error!` are the usual way in.
    #[cold]
    #[inline(never)]
    pub fn error(&self, class: &Type, message: fmt::Arguments) -> Raised {
        match Str::format(self, message) {
            Ok(message) => self.raise_new(class, &[message.into()]),
            Err(raised) => raised,
        }
    }

    /// Raises `class(*args)`.
    #[cold]
    #[inline(never)]
    pub fn raise_new(&self, class: &Type, args: &[Value]) -> Raised {
        match Exception::new(self, class, args) {
            Ok(exception) => self.raise(exception),
            Err(raised) => raised,
        }
    }

    /// Raises an exception, with the one being handled as its context.
    #[inline(never)]
    pub fn raise(&self, exception: Ref<Exception>) -> Raised {
        if let Some(handled) = self.handled_exception().filter(|handled| !handled.is(&exception)) {
            exception.chain_to(handled);
        }
        self.restore_exception(exception)
    }

    /// Makes an exception pending again, as it is.
    #[inline]
    pub fn restore_exception(&self, exception: Ref<Exception>) -> Raised {
        self.pending.set(Some(exception));
        Raised(())
    }

    /// Takes the pending exception.
    pub fn take_exception(&self) -> Ref<Exception> {
        self.pending.take().unwrap_or_else(|| {
            error!(self, SystemError, "error return without exception set");
            self.take_exception()
        })
    }

    pub fn clear_exception(&self) {
        self.pending.set(None);
    }

    /// Whether the pending exception is an instance of `class`.
    pub fn exception_matches(&self, class: &Type) -> bool {
        self.pending.get().is_some_and(|exception| exception.class().is_subtype(class))
    }

    /// Python's `except class`: `Ok(None)` if that is what went wrong.
    #[inline]
    pub fn catch<T>(&self, result: PyResult<T>, class: &Type) -> PyResult<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(_) => self.discard(class).map(|()| None),
        }
    }

    /// Drops the pending exception if it is an instance of `class`, and passes on any other.
    #[inline(never)]
    pub fn discard(&self, class: &Type) -> PyResult<()> {
        if !self.exception_matches(class) {
            return Err(Raised(()));
        }
        self.clear_exception();
        Ok(())
    }

    /// Python's `raise class(message) from pending`.
    #[cold]
    pub fn error_from_pending(&self, class: &Type, message: fmt::Arguments) -> Raised {
        let cause = self.take_exception();
        self.error(class, message);
        let exception = self.take_exception();
        exception.context.set(Some(cause.clone()));
        exception.set_cause(Some(cause));
        self.restore_exception(exception)
    }

    /// Runs clean-up code that must neither see nor disturb the pending exception.
    #[inline]
    pub fn preserving_exception<T>(&self, run: impl FnOnce() -> T) -> T {
        let saved = self.pending.take();
        let result = run();
        self.pending.set(saved);
        result
    }

    #[cold]
    #[inline(never)]
    pub fn memory_error(&self) -> Raised {
        static SPARE: Lazy<Exception> = Lazy::new();
        static BUSY: Global<Cell<bool>> = Global::new(Cell::new(false));
        if BUSY.replace(true) {
            return SPARE.get().map_or(Raised(()), |spare| self.restore_exception(spare.to_ref()));
        }
        // If even this fails, the nested call above hands out the spare.
        let _ = SPARE.get_or_try(|| Exception::new(self, &exc::MemoryError, &[]));
        let raised = self.raise_new(&exc::MemoryError, &[]);
        BUSY.set(false);
        raised
    }

    /// Makes a small object where failure cannot be reported. If memory has run out it draws on the
    /// reserve, and `MemoryError` follows at the next poll.
    #[inline(always)]
    pub fn infallibly<T>(&self, make: impl Fn(&Vm) -> PyResult<T>) -> T {
        make(self).unwrap_or_else(|_| {
            core::hint::cold_path();
            self.clear_exception();
            crate::rt::alloc::draw_on_reserve();
            make(self).unwrap_or_else(|_| alloc::alloc::handle_alloc_error(core::alloc::Layout::new::<Value>()))
        })
    }

    /// Raises `KeyError(key)`.
    #[cold]
    pub fn key_error(&self, key: &Value) -> Raised {
        self.raise_new(&exc::KeyError, core::slice::from_ref(key))
    }

    /// Issues a warning through the `warnings` machinery.
    #[cold]
    pub fn warn(&self, category: &Type, stack_level: usize, message: fmt::Arguments) -> PyResult<()> {
        let args = [Str::format(self, message)?.into(), category.to_value(), stack_level.into()];
        self.call(&self.import_attribute("_warnings", "warn")?, &args).map(drop)
    }
}

/// Growth that raises `MemoryError`, for vectors whose size a program chooses.
pub trait TryVec<T> {
    fn grow(&mut self, vm: &Vm, additional: usize) -> PyResult<()>;
    fn try_push(&mut self, vm: &Vm, item: T) -> PyResult<()>;
    fn try_extend(&mut self, vm: &Vm, items: &[T]) -> PyResult<()>
    where
        T: Clone;
}

impl<T> TryVec<T> for Vec<T> {
    #[inline]
    fn grow(&mut self, vm: &Vm, additional: usize) -> PyResult<()> {
        self.try_reserve(additional).map_err(|_| vm.memory_error())
    }

    #[inline]
    fn try_push(&mut self, vm: &Vm, item: T) -> PyResult<()> {
        self.grow(vm, 1)?;
        self.push(item);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, vm: &Vm, items: &[T]) -> PyResult<()>
    where
        T: Clone,
    {
        self.grow(vm, items.len())?;
        self.extend_from_slice(items);
        Ok(())
    }
}

/// `Vec::with_capacity`, raising `MemoryError`.
#[inline]
pub fn try_vec<T>(vm: &Vm, capacity: usize) -> PyResult<Vec<T>> {
    // A small one draws on the reserve if it has to, which takes much less code.
    if capacity <= crate::rt::alloc::SMALL_LIMIT / size_of::<T>().max(1) {
        return Ok(Vec::with_capacity(capacity));
    }
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| vm.memory_error())?;
    Ok(items)
}
