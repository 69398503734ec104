//! The arguments and the environment that the process started with.

use core::ffi::{CStr, c_char};

static mut ARGUMENTS: &[*const c_char] = &[];
static mut ENVIRONMENT: &[*const c_char] = &[];

/// `initial_stack` is the kernel's block: a count, then the arguments, environment and auxiliary vector.
pub(super) unsafe fn init(initial_stack: *const usize) {
    // SAFETY: the kernel ends both lists with null, and the block lasts as long as the process.
    unsafe {
        let arguments = initial_stack.add(1).cast::<*const c_char>();
        let environment = arguments.add(*initial_stack + 1);
        let count = (0..).take_while(|&index| !(*environment.add(index)).is_null()).count();
        ARGUMENTS = core::slice::from_raw_parts(arguments, *initial_stack);
        ENVIRONMENT = core::slice::from_raw_parts(environment, count);
        rustix::param::init(environment.cast_mut().cast());
    }
}

fn strings(list: &'static [*const c_char]) -> impl ExactSizeIterator<Item = &'static [u8]> + Clone {
    // SAFETY: both lists hold the kernel's C strings.
    list.iter().map(|&string| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// The command line, starting with the program's name.
pub fn args() -> impl ExactSizeIterator<Item = &'static [u8]> + Clone {
    // SAFETY: written once, before anything else runs.
    strings(unsafe { ARGUMENTS })
}

/// The names and values of the initial environment.
pub fn vars() -> impl Iterator<Item = (&'static [u8], &'static [u8])> {
    // SAFETY: written once, before anything else runs.
    strings(unsafe { ENVIRONMENT }).filter_map(|entry| {
        let equals = entry.iter().position(|&byte| byte == b'=')?;
        Some((&entry[..equals], &entry[equals + 1..]))
    })
}

/// The value that a variable had when the process started.
pub fn var(name: impl AsRef<[u8]>) -> Option<&'static [u8]> {
    let name = name.as_ref();
    // SAFETY: the list is written once, before anything else runs, and a C string has at least one byte.
    let candidates = unsafe { ENVIRONMENT }.iter().filter(|&&entry| name.first() == Some(&(unsafe { *entry } as u8)));
    candidates
        .flat_map(|entry| strings(core::slice::from_ref(entry)))
        .find_map(|entry| entry.strip_prefix(name)?.strip_prefix(b"="))
}
