//! The two archives that `build.rs` hands to the linker.

macro_rules! archive {
    ($(#[$doc:meta])* $name:ident, $start:ident, $end:ident) => {
        $(#[$doc])*
        pub fn $name() -> &'static [u8] {
            unsafe extern "C" {
                static $start: u8;
                static $end: u8;
            }
            let (start, end) = (&raw const $start, &raw const $end);
            // SAFETY: the two symbols enclose constant data.
            unsafe { core::slice::from_raw_parts(start, end.addr() - start.addr()) }
        }
    };
}

archive! {
    /// CPython's pure-Python library.
    standard_library, apython_stdlib_start, apython_stdlib_end
}

archive! {
    /// The contents of `lib/`.
    own_library, apython_lib_start, apython_lib_end
}
