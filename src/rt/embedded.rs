//! The two archives that `build.rs` hands to the linker, and the one that `--bundle` adds.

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

/// Where `--bundle` has the kernel map an app's archive: above the binary, and below the stack and all mappings.
pub const APP_ADDRESS: usize = 1 << 30;

/// The archive of the app that has been bundled with this binary.
pub fn app() -> Option<&'static [u8]> {
    const LOAD: u64 = 1;
    unsafe extern "C" {
        static __ehdr_start: [u64; 8];
    }
    // SAFETY: the linker maps the ELF header and the table of segments, and the kernel maps what the table lists.
    unsafe {
        let header = &raw const __ehdr_start;
        let (table, count) = ((*header)[4] as usize, (*header)[7] as u16);
        let table = core::ptr::with_exposed_provenance::<[u64; 7]>(header.expose_provenance() + table);
        let is_app = |segment: &&[u64; 7]| segment[0] & 0xFFFF_FFFF == LOAD && segment[2] == APP_ADDRESS as u64;
        let size = core::slice::from_raw_parts(table, count.into()).iter().find(is_app)?[4];
        Some(core::slice::from_raw_parts(core::ptr::with_exposed_provenance(APP_ADDRESS), size as usize))
    }
}
