//! `posix`: the system calls behind `os`.

mod descriptors;
mod directory;
mod extras;
mod files;
mod identity;
mod path;
mod process;
mod spawn;
mod status;

pub use descriptors::{HasDescriptor, pieces_of, writable_pieces_of};
pub use path::{fs_decode, fs_encode, fspath, normalize};
pub use process::{Usage, environment, fork_with_hooks, inherited_environment, string_list};
pub use spawn::{reset_handlers, start_child};

use crate::object::prelude::*;
use linux_raw_sys::general as kernel;

pub static DEF: ModuleDef = ModuleDef {
    name: "posix",
    doc: "The operating system's services. The os module is their public face.",
    functions: &[
        descriptors::FUNCTIONS,
        directory::FUNCTIONS,
        extras::FUNCTIONS,
        files::FUNCTIONS,
        identity::FUNCTIONS,
        identity::DIRECT,
        path::FUNCTIONS,
        process::FUNCTIONS,
        process::STATUS_TESTS,
        spawn::FUNCTIONS,
        spawn::SPAWNERS,
        status::FUNCTIONS,
    ],
    types: &[&directory::DIR_ENTRY],
    init,
};

/// The C functions whose abilities `os` asks about, to fill its `supports_*` sets.
const ABILITIES: &str = "FACCESSAT FCHDIR FCHMOD FCHMODAT FCHOWN FCHOWNAT FDOPENDIR FEXECVE FSTATAT FSTATVFS FTRUNCATE FUTIMENS \
    FUTIMES LCHOWN LINKAT LSTAT LUTIMES MEMFD_CREATE MKDIRAT MKFIFOAT MKNODAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT \
    UTIMENSAT EVENTFD";

#[rustfmt::skip]
const LIBRARY_CONSTANTS: &[(&str, i64)] = &[
    ("F_OK", 0), ("X_OK", 1), ("W_OK", 2), ("R_OK", 4), ("O_ASYNC", 0o20000), ("O_SYNC", 0o4010000), ("O_RSYNC", 0o4010000),
    ("O_FSYNC", 0o4010000), ("O_LARGEFILE", 0), ("F_ULOCK", 0), ("F_LOCK", 1), ("F_TLOCK", 2), ("F_TEST", 3), ("SCHED_OTHER", 0),
    ("EX_OK", 0), ("EX_USAGE", 64), ("EX_DATAERR", 65), ("EX_NOINPUT", 66), ("EX_NOUSER", 67), ("EX_NOHOST", 68),
    ("EX_UNAVAILABLE", 69), ("EX_SOFTWARE", 70), ("EX_OSERR", 71), ("EX_OSFILE", 72), ("EX_CANTCREAT", 73), ("EX_IOERR", 74),
    ("EX_TEMPFAIL", 75), ("EX_PROTOCOL", 76), ("EX_NOPERM", 77), ("EX_CONFIG", 78), ("ST_RDONLY", 1), ("ST_NOSUID", 2),
    ("ST_NODEV", 4), ("ST_NOEXEC", 8), ("ST_SYNCHRONOUS", 16), ("ST_MANDLOCK", 64), ("ST_WRITE", 128), ("ST_APPEND", 256),
    ("ST_NOATIME", 1024), ("ST_NODIRATIME", 2048), ("ST_RELATIME", 4096),
    ("POSIX_SPAWN_OPEN", 0), ("POSIX_SPAWN_CLOSE", 1), ("POSIX_SPAWN_DUP2", 2),
    ("TMP_MAX", 238_328), ("EFD_SEMAPHORE", 1), ("EFD_CLOEXEC", 0o2000000), ("EFD_NONBLOCK", 0o4000), ("RWF_HIPRI", 1),
    ("RWF_DSYNC", 2), ("RWF_SYNC", 4), ("RWF_NOWAIT", 8), ("RWF_APPEND", 16), ("RTLD_LAZY", 1), ("RTLD_NOW", 2),
    ("RTLD_GLOBAL", 256), ("RTLD_LOCAL", 0), ("RTLD_NOLOAD", 4), ("RTLD_NODELETE", 4096), ("RTLD_DEEPBIND", 8),
];

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    module.add_constants(vm, LIBRARY_CONSTANTS)?;
    module.add_constants(vm, constants!(kernel:
        O_RDONLY O_WRONLY O_RDWR O_ACCMODE O_APPEND O_CREAT O_EXCL O_TRUNC O_NONBLOCK O_NDELAY O_NOCTTY O_DSYNC O_CLOEXEC
        O_DIRECT O_DIRECTORY O_NOFOLLOW O_NOATIME O_PATH O_TMPFILE SEEK_DATA SEEK_HOLE WNOHANG WUNTRACED WCONTINUED WEXITED
        WSTOPPED WNOWAIT P_ALL P_PID P_PGID P_PIDFD CLD_EXITED CLD_KILLED CLD_DUMPED CLD_TRAPPED CLD_STOPPED CLD_CONTINUED
        PRIO_PROCESS PRIO_PGRP PRIO_USER SCHED_FIFO SCHED_RR SCHED_BATCH SCHED_IDLE GRND_NONBLOCK GRND_RANDOM NGROUPS_MAX
        MFD_CLOEXEC MFD_ALLOW_SEALING MFD_HUGETLB POSIX_FADV_NORMAL POSIX_FADV_RANDOM POSIX_FADV_SEQUENTIAL
        POSIX_FADV_WILLNEED POSIX_FADV_DONTNEED POSIX_FADV_NOREUSE SPLICE_F_MOVE SPLICE_F_NONBLOCK SPLICE_F_MORE
        XATTR_CREATE XATTR_REPLACE XATTR_SIZE_MAX SCHED_RESET_ON_FORK CLONE_FS CLONE_FILES CLONE_NEWNS CLONE_NEWUTS CLONE_NEWIPC
        CLONE_NEWNET CLONE_NEWPID CLONE_NEWUSER CLONE_NEWCGROUP CLONE_NEWTIME CLONE_VM CLONE_SIGHAND CLONE_THREAD CLONE_SYSVSEM
    ))?;
    let records = [
        &extras::PRIORITY,
        &status::STAT,
        &status::STATVFS,
        &descriptors::TERMINAL_SIZE,
        &identity::UNAME,
        &process::TIMES,
        &process::WAIT_RESULT,
    ];
    for record in records {
        let class = record.class(vm)?;
        module.dict().set_str(vm, &class.name(), class.into())?;
    }
    module.add(vm, "environ", process::environment(vm)?.copy(vm))?;
    module.add(vm, "sysconf_names", extras::setting_names(vm, identity::SETTINGS))?;
    module.add(vm, "pathconf_names", extras::setting_names(vm, extras::PATH_SETTINGS))?;
    module.add(vm, "confstr_names", extras::setting_names(vm, extras::TEXT_SETTINGS))?;
    module.add(vm, "error", &exc::OSError)?;
    let abilities = ABILITIES.split(' ').map(|name| format!("HAVE_{name}").into_py(vm));
    module.add(vm, "_have_functions", abilities.collect::<PyResult<Vec<_>>>())
}
