//! System calls as safe functions that return the kernel's error number. Each is one row of a `system_calls!` table.

mod file;
mod network;
mod process;

pub use file::*;
pub use network::*;
pub use process::*;
pub use syscalls::Errno;

pub type Result<T> = core::result::Result<T, Errno>;
pub type Fd = i32;

/// A kernel structure of integers, for which zero is a valid value.
pub trait Record: Sized {
    fn zeroed() -> Self;
}

macro_rules! records {
    ($($type:ident)*) => {$(
        impl Record for linux_raw_sys::general::$type {
            fn zeroed() -> Self {
                // SAFETY: it holds only integers and raw pointers.
                unsafe { core::mem::zeroed() }
            }
        }
    )*};
}

records!(stat statfs rusage rlimit64 timespec itimerval termios winsize epoll_event flock);

/// Calls `fill` with a blank record, and returns the record.
pub fn filled<T: Record, U>(fill: impl FnOnce(&mut T) -> Result<U>) -> Result<T> {
    let mut record = T::zeroed();
    fill(&mut record).map(|_| record)
}

/// What can be passed to the kernel in a register.
pub(super) trait Argument {
    fn word(self) -> usize;
}

/// What the kernel's result can be read as.
trait Outcome {
    fn from_word(word: usize) -> Self;
}

macro_rules! integer_words {
    ($($type:ty)*) => {$(
        impl Argument for $type {
            fn word(self) -> usize {
                self as usize
            }
        }

        impl Outcome for $type {
            fn from_word(word: usize) -> Self {
                word as Self
            }
        }
    )*};
}

integer_words!(i32 u32 i64 u64 usize);

impl Outcome for () {
    fn from_word(_: usize) {}
}

impl<T: ?Sized> Argument for *const T {
    fn word(self) -> usize {
        self.cast::<u8>().expose_provenance()
    }
}

impl<T: ?Sized> Argument for *mut T {
    fn word(self) -> usize {
        self.cast_const().word()
    }
}

impl<T: ?Sized> Argument for &T {
    fn word(self) -> usize {
        core::ptr::from_ref(self).word()
    }
}

impl<T: ?Sized> Argument for &mut T {
    fn word(self) -> usize {
        core::ptr::from_mut(self).word()
    }
}

impl<T: Argument> Argument for Option<T> {
    fn word(self) -> usize {
        self.map_or(0, T::word)
    }
}

/// Makes a raw system call. References, slices and C strings are passed as their addresses.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)* $(,)?) => {
        syscalls::syscall!(syscalls::Sysno::$name $(, $crate::rt::sys::Argument::word($argument))*)
    };
}

/// Declares safe system calls. A row passes its parameters as they are, unless it spells out the call after `=`.
macro_rules! system_calls {
    ($($(#[$meta:meta])* fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty
        $(= $call:ident($($argument:expr),*))?;)*) => {$(
        $(#[$meta])*
        pub fn $name($($parameter: $type),*) -> Result<$result> {
            // SAFETY: the row's types cover all the memory that the kernel reads or writes for this call.
            unsafe { system_calls!(@call $(($call $(, $argument)*))? ($name $(, $parameter)*)) }
                .map(super::Outcome::from_word)
        }
    )*};
    (@call ($($call:tt)*) $($default:tt)?) => { syscall!($($call)*) };
}

pub(super) use syscall;
use system_calls;
