//! `_stat`: the parts of a file's mode.

use crate::object::prelude::*;
use linux_raw_sys::general::{self as kernel, S_ISGID, S_ISUID, S_ISVTX};

pub static DEF: ModuleDef = ModuleDef {
    name: "_stat",
    doc: "The parts of a file's mode.",
    functions: &[FUNCTIONS, KINDS],
    types: &[],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            S_IFDIR S_IFCHR S_IFBLK S_IFREG S_IFIFO S_IFLNK S_IFSOCK S_ISUID S_ISGID S_ISVTX S_IRWXU S_IRUSR S_IWUSR S_IXUSR
            S_IRWXG S_IRGRP S_IWGRP S_IXGRP S_IRWXO S_IROTH S_IWOTH S_IXOTH
        ))
    },
};

macro_rules! kinds {
    ($($name:ident $kind:ident)*) => { functions! { KINDS: $(
        /// Return whether the mode is that of this kind of file.
        #[signature = "($module, mode, /)"]
        fn $name(_vm: &Vm, mode: u32) -> bool {
            mode & kernel::S_IFMT == kernel::$kind
        }
    )* } };
}

kinds!(S_ISDIR S_IFDIR S_ISCHR S_IFCHR S_ISBLK S_IFBLK S_ISREG S_IFREG S_ISFIFO S_IFIFO S_ISLNK S_IFLNK S_ISSOCK S_IFSOCK);

functions! { FUNCTIONS:
    /// Return the permissions in a mode.
    #[signature = "($module, mode, /)"]
    fn S_IMODE(_vm: &Vm, mode: u32) -> u32 {
        mode & 0o7777
    }

    /// Return the kind of file in a mode.
    #[signature = "($module, mode, /)"]
    fn S_IFMT(_vm: &Vm, mode: u32) -> u32 {
        mode & kernel::S_IFMT
    }

    /// Return a mode as ls shows it.
    #[signature = "($module, mode, /)"]
    fn filemode(_vm: &Vm, mode: u32) -> String {
        let mut text = vec![b"?pc?d?b?-?l?s???"[(mode >> 12 & 15) as usize]];
        for (shift, special, marks) in [(6, S_ISUID, b"-xSs"), (3, S_ISGID, b"-xSs"), (0, S_ISVTX, b"-xTt")] {
            let bits = (mode >> shift) as usize;
            text.extend([b"-r"[bits >> 2 & 1], b"-w"[bits >> 1 & 1], marks[bits & 1 | usize::from(mode & special != 0) << 1]]);
        }
        text.into_iter().map(char::from).collect()
    }
}
