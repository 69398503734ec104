//! `_posixsubprocess`: the start of a child for the `subprocess` module.

use super::posix::{self, fs_encode, string_list};
use crate::object::prelude::*;
use crate::rt::io::Writer;
use crate::rt::sys::{self, Errno, Fd, StringList};
use alloc::ffi::CString;
use core::fmt::Write;
use linux_raw_sys::general::{SIGPIPE, SIGXFSZ};

pub static DEF: ModuleDef = ModuleDef {
    name: "_posixsubprocess",
    doc: "Starts child processes for subprocess.",
    functions: &[FUNCTIONS],
    types: &[],
    init: |_, _| Ok(()),
};

/// All that the child needs, made beforehand because it may not allocate.
struct Child {
    programs: Vec<CString>,
    arguments: StringList,
    environment: StringList,
    directory: Option<CString>,
    /// The parent's ends of the pipes.
    unused: [Fd; 4],
    /// What become its standard streams, or -1.
    streams: [Fd; 3],
    report: Fd,
    /// In ascending order.
    kept: Vec<Fd>,
    closes_others: bool,
    restores_signals: bool,
    new_session: bool,
    process_group: i32,
    mask: i32,
    groups: Option<Vec<u32>>,
    group: Option<u32>,
    user: Option<u32>,
}

impl Child {
    fn redirect(&self) -> sys::Result<()> {
        self.kept.iter().filter(|&&fd| fd != self.report).try_for_each(|&fd| sys::set_inheritable(fd, true))?;
        self.unused.iter().filter(|&&fd| fd != -1).try_for_each(|&fd| sys::close(fd))?;
        let mut streams = self.streams;
        for (target, source) in (0..).zip(&mut streams) {
            // A source that is an earlier standard stream would be overwritten before its turn.
            if (0..target).contains(source) {
                *source = sys::duplicate(*source, 3)?;
            }
        }
        (0..).zip(streams).filter(|&(_, source)| source != -1).try_for_each(|(target, source)| {
            if source == target { sys::set_inheritable(source, true) } else { sys::dup2(source, target).map(drop) }
        })
    }

    fn configure(&self) -> sys::Result<()> {
        if self.mask >= 0 {
            sys::umask(self.mask as u32)?;
        }
        if self.restores_signals {
            posix::reset_handlers(1 << (SIGPIPE - 1) | 1 << (SIGXFSZ - 1));
        }
        if self.new_session {
            sys::setsid()?;
        }
        if self.process_group >= 0 {
            sys::setpgid(0, self.process_group)?;
        }
        self.groups.as_deref().map_or(Ok(()), sys::setgroups)?;
        self.group.map_or(Ok(()), |group| sys::setregid(group, group))?;
        self.user.map_or(Ok(()), |user| sys::setreuid(user, user))
    }

    /// Returns only on failure: the error, if it is the kernel's, and how far the child got.
    /// The hook may give a new environment.
    fn execute(
        &self,
        hook: impl FnOnce() -> PyResult<Option<StringList>>,
    ) -> Result<(), (Option<Errno>, &'static str)> {
        self.redirect().map_err(|errno| (Some(errno), "noexec"))?;
        self.directory.as_deref().map_or(Ok(()), sys::chdir).map_err(|errno| (Some(errno), "noexec:chdir"))?;
        self.configure().map_err(|errno| (Some(errno), "noexec"))?;
        let environment = hook().map_err(|_| (None, "Exception occurred in preexec_fn."))?;
        if self.closes_others {
            self.kept.iter().chain(&[Fd::MAX]).fold(3, |low, &kept| {
                sys::close_between(low, kept);
                low.max(kept.saturating_add(1))
            });
        }
        Err((
            Some(sys::execute_first(
                &self.programs,
                &self.arguments,
                environment.as_ref().unwrap_or(&self.environment),
            )),
            "",
        ))
    }

    fn run(&self, hook: impl FnOnce() -> PyResult<Option<StringList>>) -> i32 {
        _ = match self.execute(hook) {
            Err((Some(errno), stage)) => write!(Writer::new(self.report), "OSError:{:x}:{stage}", errno.into_raw()),
            Err((None, message)) => write!(Writer::new(self.report), "SubprocessError:0:{message}"),
            Ok(()) => Ok(()),
        };
        255
    }
}

functions! { FUNCTIONS:
    /// Start a child, and return its id. A failure in the child is described on the error pipe.
    #[signature = "($module, args, executable_list, close_fds, pass_fds, cwd, env, p2cread, p2cwrite, c2pread, c2pwrite, errread, errwrite, errpipe_read, errpipe_write, restore_signals, call_setsid, pgid_to_set, gid, extra_groups, uid, child_umask, preexec_fn, allow_vfork, /)"]
    fn fork_exec(
        vm: &Vm, arguments: &Value, programs: &Value, closes_others: bool, kept: &Tuple, directory: &Value, environment: &Value,
        input: i32, input_end: i32, output_end: i32, output: i32, errors_end: i32, errors: i32, report_end: i32, report: i32,
        restores_signals: bool, new_session: bool, process_group: i32, group: &Value, groups: &Value, user: &Value, mask: i32,
        hook: &Value, may_share_memory: bool,
    ) -> PyResult<i32> {
        let kept: Option<Vec<Fd>> = kept.items().iter().map(|fd| fd.as_i64()?.try_into().ok().filter(|&fd| fd >= 0)).collect();
        let kept = kept.filter(|kept| kept.is_sorted_by(|a, b| a < b)).ok_or_else(|| error!(vm, ValueError, "bad value(s) in fds_to_keep"))?;
        if closes_others && report < 3 {
            return raise!(vm, ValueError, "errpipe_write must be >= 3");
        }
        let id = |value: &Value| vm.to_bounded_int(value, -1, u32::MAX.into(), "id_t").map(|id| id as u32);
        let group_id = |value: PyResult| vm.catch(id(&value?), &exc::OverflowError)?.ok_or_else(|| error!(vm, ValueError, "invalid group id"));
        let child = Child {
            programs: string_list(vm, programs)?,
            arguments: StringList::new(arguments.non_none().map_or(Ok(Vec::new()), |arguments| string_list(vm, arguments))?),
            environment: environment.non_none().map_or_else(|| posix::inherited_environment(vm), |list| string_list(vm, list).map(StringList::new))?,
            directory: directory.non_none().map(|path| fs_encode(vm, path)).transpose()?,
            unused: [input_end, output_end, errors_end, report_end],
            streams: [input, output, errors],
            groups: groups.non_none().map(|groups| vm.iterate(groups)?.map(group_id).collect()).transpose()?,
            group: group.non_none().map(id).transpose()?,
            user: user.non_none().map(id).transpose()?,
            report, kept, closes_others, restores_signals, new_session, process_group, mask,
        };
        if hook.is_none() && may_share_memory {
            return vm.checked(posix::start_child(&|| child.run(|| Ok(None))));
        }
        if !hook.is_none() && crate::rt::thread::is_ending() {
            return raise!(vm, RuntimeError, "preexec_fn not supported at interpreter shutdown");
        }
        match if hook.is_none() { vm.checked(sys::fork())? } else { posix::fork_with_hooks(vm)? } {
            0 => crate::rt::exit(child.run(|| {
                hook.non_none().map(|hook| vm.call(hook, &[])).transpose()?;
                environment.is_none().then(|| posix::inherited_environment(vm)).transpose()
            })),
            process => Ok(process),
        }
    }
}
