//! Starting, ending and waiting for processes, and the environment that they get.

use super::descriptors::{HasDescriptor, login_tty, openpty};
use super::path::{Path, PathOrFd, fs_encode};
use crate::modules::thread;
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno, SignalInfo, StringList};
use crate::rt::{self, clock, signal};
use crate::types::struct_sequence::StructSequence;
use alloc::ffi::CString;
use linux_raw_sys::general::{SIGABRT, rusage};

pub static TIMES: StructSequence = StructSequence::new(
    "posix.times_result",
    "The time that a process and its children have used.",
    &["user", "system", "children_user", "children_system", "elapsed"],
);
pub static WAIT_RESULT: StructSequence = StructSequence::new(
    "posix.waitid_result",
    "What has happened to a child.",
    &["si_pid", "si_uid", "si_signo", "si_status", "si_code"],
);

/// The resources that a process has used.
pub struct Usage(pub rusage);

impl Usage {
    #[rustfmt::skip]
    pub fn record() -> &'static StructSequence {
        static USAGE: StructSequence = StructSequence::new("resource.struct_rusage", "The resources that a process has used.", &[
            "ru_utime", "ru_stime", "ru_maxrss", "ru_ixrss", "ru_idrss", "ru_isrss", "ru_minflt", "ru_majflt", "ru_nswap",
            "ru_inblock", "ru_oublock", "ru_msgsnd", "ru_msgrcv", "ru_nsignals", "ru_nvcsw", "ru_nivcsw",
        ]);
        &USAGE
    }
}

impl IntoPy for Usage {
    fn into_py(self, vm: &Vm) -> PyResult {
        let Usage(u) = self;
        let times = [u.ru_utime, u.ru_stime].map(|time| Value::from(clock::seconds(time.tv_sec, time.tv_usec)));
        let counts = [
            u.ru_maxrss,
            u.ru_ixrss,
            u.ru_idrss,
            u.ru_isrss,
            u.ru_minflt,
            u.ru_majflt,
            u.ru_nswap,
            u.ru_inblock,
            u.ru_oublock,
            u.ru_msgsnd,
            u.ru_msgrcv,
            u.ru_nsignals,
            u.ru_nvcsw,
            u.ru_nivcsw,
        ];
        Usage::record().make(vm, &[&times[..], &counts.map(Value::from)].concat())
    }
}

/// What children inherit: the initial variables, as `putenv` and `unsetenv` have changed them. Both sides are bytes.
pub fn environment(vm: &Vm) -> PyResult<&'static Dict> {
    static VARIABLES: Lazy<Dict> = Lazy::new();
    VARIABLES.get_or_try(|| {
        let variables = Dict::new(vm)?;
        rt::env::vars().try_for_each(|(name, value)| {
            variables.set_default(vm, &name.into_py(vm)?, &value.into_py(vm)?).map(drop)
        })?;
        Ok(variables)
    })
}

pub fn inherited_environment(vm: &Vm) -> PyResult<StringList> {
    environment_list(vm, &environment(vm)?.as_value())
}

fn variable_name(vm: &Vm, name: &Value) -> PyResult<CString> {
    let name = fs_encode(vm, name)?;
    if name.as_bytes().contains(&b'=') { raise!(vm, ValueError, "illegal environment variable name") } else { Ok(name) }
}

pub fn environment_list(vm: &Vm, mapping: &Value) -> PyResult<StringList> {
    let entries = vm.collect(&vm.call_method(mapping, name!("keys"), &[])?)?.into_iter().map(|key| {
        let (name, value) = (variable_name(vm, &key)?, fs_encode(vm, &vm.get_item(mapping, &key)?)?);
        Ok(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).unwrap_or_default())
    });
    entries.collect::<PyResult<_>>().map(StringList::new)
}

pub fn string_list(vm: &Vm, items: &Value) -> PyResult<Vec<CString>> {
    vm.collect(items)?.iter().map(|item| fs_encode(vm, item)).collect()
}

pub fn argument_list(vm: &Vm, function: &str, arguments: &Value) -> PyResult<StringList> {
    if !arguments.is_a(&LIST) && !arguments.is_a(&TUPLE) {
        return raise!(vm, TypeError, "{function}: argv must be a tuple or list");
    }
    let arguments = string_list(vm, arguments)?;
    match arguments.first() {
        None => raise!(vm, ValueError, "{function}: argv must not be empty"),
        Some(first) if first.is_empty() => raise!(vm, ValueError, "{function}: argv first element cannot be empty"),
        Some(_) => Ok(StringList::new(arguments)),
    }
}

/// What to call before a fork, then in the child, and in the parent.
static FORK_HOOKS: Global<[RefCell<Vec<Value>>; 3]> = Global::new([const { RefCell::new(Vec::new()) }; 3]);

fn run_hooks(vm: &Vm, moment: usize) {
    let mut hooks = FORK_HOOKS[moment].borrow().clone();
    if moment == 0 {
        hooks.reverse();
    }
    hooks.iter().filter(|hook| vm.call(hook, &[]).is_err()).for_each(|hook| vm.write_unraisable(None, Some(hook)));
}

pub fn fork_with_hooks(vm: &Vm) -> PyResult<i32> {
    if rt::thread::is_ending() {
        return raise!(vm, RuntimeError, "can't fork at interpreter shutdown");
    }
    run_hooks(vm, 0);
    // No other thread may be halfway through an import that the child would wait on for ever.
    let imports = vm.import("_imp")?;
    vm.call_method(&imports, name!("acquire_lock"), &[])?;
    let result = sys::fork();
    if result == Ok(0) {
        while signal::take_pending().is_some() {}
        thread::after_fork(vm);
    }
    vm.call_method(&imports, name!("release_lock"), &[])?;
    run_hooks(vm, if result == Ok(0) { 1 } else { 2 });
    vm.checked(result)
}

fn fork_and_warn(vm: &Vm, function: &str) -> PyResult<i32> {
    let child = fork_with_hooks(vm)?;
    if child != 0 && thread::count() > 0 {
        let process = sys::getpid().unwrap_or(0);
        let message = format!(
            "This process (pid={process}) is multi-threaded, use of {function}() may lead to deadlocks in the child."
        );
        vm.catch(vm.warn(&exc::DeprecationWarning, 1, format_args!("{message}")), &exc::Exception)?;
    }
    Ok(child)
}

macro_rules! status_tests {
    ($($doc:literal $name:ident |$status:ident| $result:expr;)*) => {
        functions! { pub STATUS_TESTS: $(
            #[doc = $doc]
            #[signature = "($module, /, status)"]
            fn $name(_vm: &Vm, $status: i32) -> Value {
                $result.into()
            }
        )* }
    };
}

status_tests! {
    "Return whether the process ended by itself." WIFEXITED |status| status & 0x7F == 0;
    "Return the status that the process ended with." WEXITSTATUS |status| status >> 8 & 0xFF;
    "Return whether a signal ended the process." WIFSIGNALED |status| (1..0x7F).contains(&(status & 0x7F));
    "Return the signal that ended the process." WTERMSIG |status| status & 0x7F;
    "Return whether the process dumped core." WCOREDUMP |status| status & 0x80 != 0;
    "Return whether the process was stopped." WIFSTOPPED |status| status & 0xFF == 0x7F;
    "Return the signal that stopped the process." WSTOPSIG |status| status >> 8 & 0xFF;
    "Return whether the process was continued." WIFCONTINUED |status| status == 0xFFFF;
}

functions! { pub FUNCTIONS:
    /// Set a variable for the programs that this process runs.
    #[signature = "($module, name, value, /)"]
    fn putenv(vm: &Vm, name: &Value, value: &Value) -> PyResult<()> {
        vm.audit("os.putenv", || (fs_encode(vm, name).map(|text| text.into_bytes()), fs_encode(vm, value).map(|text| text.into_bytes())))?;
        let (name, value) = (variable_name(vm, name)?, fs_encode(vm, value)?);
        if name.is_empty() {
            return Err(vm.os_error(Errno::EINVAL));
        }
        environment(vm)?.set(vm, &name.as_bytes().into_py(vm)?, value.as_bytes().into_py(vm)?)
    }

    /// Remove a variable for the programs that this process runs.
    #[signature = "($module, name, /)"]
    fn unsetenv(vm: &Vm, name: &Value) -> PyResult<()> {
        vm.audit("os.unsetenv", || (fs_encode(vm, name).map(|text| text.into_bytes()),))?;
        let name = fs_encode(vm, name)?;
        if name.is_empty() || name.as_bytes().contains(&b'=') {
            return Err(vm.os_error(Errno::EINVAL));
        }
        environment(vm)?.remove(vm, &name.as_bytes().into_py(vm)?).map(drop)
    }

    /// Make a copy of this process. The copy gets 0, and the original the copy's id.
    #[signature = "($module, /)"]
    fn fork(vm: &Vm) -> PyResult<i32> {
        vm.audit("os.fork", Tuple::empty)?;
        fork_and_warn(vm, "fork")
    }

    /// Fork, with a new pseudo-terminal for the child, and return its id and the master end.
    #[signature = "($module, /)"]
    fn forkpty(vm: &Vm) -> PyResult<(i32, i32)> {
        vm.audit("os.forkpty", Tuple::empty)?;
        let (master, slave) = openpty(vm)?;
        let child = fork_and_warn(vm, "forkpty")?;
        _ = sys::close(if child == 0 { master } else { slave });
        if child == 0 { login_tty(vm, HasDescriptor(slave)).map(|()| (0, -1)) } else { Ok((child, master)) }
    }

    /// Add functions to call around each fork.
    #[signature = "($module, /, *, before=..., after_in_child=..., after_in_parent=...)"]
    fn register_at_fork(vm: &Vm, before: Option<Value>, in_child: Option<Value>, in_parent: Option<Value>) -> PyResult<()> {
        let hooks = [before, in_child, in_parent];
        if hooks.iter().all(Option::is_none) {
            return raise!(vm, TypeError, "At least one argument is required.");
        }
        for (hook, name) in hooks.iter().zip(["before", "after_in_child", "after_in_parent"]) {
            if let Some(hook) = hook.as_ref().filter(|hook| !vm.is_callable(hook)) {
                return raise!(vm, TypeError, "'{name}' must be callable, not {}", hook.type_name());
            }
        }
        FORK_HOOKS.iter().zip(hooks).for_each(|(list, hook)| list.borrow_mut().extend(hook));
        Ok(())
    }

    /// Replace this process with a program.
    #[signature = "($module, path, argv, /)"]
    fn execv(vm: &Vm, path: Path, arguments: &Value) -> PyResult<()> {
        vm.audit("os.exec", || (&path.object, arguments, ()))?;
        vm.checked(sys::execve(&path.name, &argument_list(vm, "execv", arguments)?, &inherited_environment(vm)?))
    }

    /// Replace this process with a program that has this environment.
    #[signature = "($module, /, path, argv, env)"]
    fn execve(vm: &Vm, path: PathOrFd, arguments: &Value, variables: &Value) -> PyResult<()> {
        vm.audit("os.exec", || (&path.0.object, arguments, variables))?;
        let (PathOrFd(path), arguments) = (path, argument_list(vm, "execve", arguments)?);
        if !vm.is_mapping(variables) {
            return raise!(vm, TypeError, "execve: environment must be a mapping object");
        }
        let variables = environment_list(vm, variables)?;
        path.call(vm, || path.fd.map_or_else(|| sys::execve(&path.name, &arguments, &variables), |fd| sys::fexecve(fd, &arguments, &variables)))
    }

    /// End the process at once, without any clean-up.
    #[signature = "($module, /, status)"]
    fn _exit(_vm: &Vm, status: i32) {
        rt::exit(status)
    }

    /// End the process with SIGABRT.
    #[signature = "($module, /)"]
    fn abort(_vm: &Vm) {
        _ = signal::raise(SIGABRT);
        signal::die_by(SIGABRT)
    }

    /// Send a signal to a process.
    #[signature = "($module, pid, signal, /)"]
    fn kill(vm: &Vm, process: i32, number: i32) -> PyResult<()> {
        vm.audit("os.kill", || (process, number))?;
        vm.checked(sys::kill(process, number)).and_then(|()| vm.check_signals())
    }

    /// Send a signal to a process group.
    #[signature = "($module, pgid, signal, /)"]
    fn killpg(vm: &Vm, group: i32, number: i32) -> PyResult<()> {
        vm.audit("os.killpg", || (group, number))?;
        vm.checked(if group < 0 { Err(Errno::EINVAL) } else { sys::kill(-group, number) }).and_then(|()| vm.check_signals())
    }

    /// Wait for a child, and return its id, its status and what it used.
    #[signature = "($module, /, pid, options)"]
    pub fn wait4(vm: &Vm, process: i32, options: i32) -> PyResult<(i32, i32, Usage)> {
        let (mut status, mut usage) = (0, sys::Record::zeroed());
        let child = vm.system_call(|| sys::wait4(process, &mut status, options, &mut usage))?;
        Ok((child, status, Usage(usage)))
    }

    /// Wait for any child, and return its id, its status and what it used.
    #[signature = "($module, /, options)"]
    fn wait3(vm: &Vm, options: i32) -> PyResult<(i32, i32, Usage)> {
        wait4(vm, -1, options)
    }

    /// Wait for a child, and return its id and its status.
    #[signature = "($module, pid, options, /)"]
    fn waitpid(vm: &Vm, process: i32, options: i32) -> PyResult<(i32, i32)> {
        wait4(vm, process, options).map(|(child, status, _)| (child, status))
    }

    /// Wait for any child, and return its id and its status.
    #[signature = "($module, /)"]
    fn wait(vm: &Vm) -> PyResult<(i32, i32)> {
        waitpid(vm, -1, 0)
    }

    /// Wait for a child to change state, and describe how.
    #[signature = "($module, idtype, id, options, /)"]
    fn waitid(vm: &Vm, kind: i32, id: i32, options: i32) -> PyResult<Option<Value>> {
        let mut info = SignalInfo::default();
        vm.system_call(|| sys::waitid(kind, id, &mut info, options))?;
        let fields = [info.process.into(), info.user.into(), info.signal.into(), info.status.into(), info.code.into()];
        (info.process != 0).then(|| WAIT_RESULT.make(vm, &fields)).transpose()
    }

    /// Return the exit code in a wait status, or minus the signal that ended the process.
    #[signature = "($module, /, status)"]
    fn waitstatus_to_exitcode(vm: &Vm, status: i32) -> PyResult<i32> {
        match (status & 0x7F, status >> 8 & 0xFF) {
            (0, code) => Ok(code),
            (0x7F, number) => raise!(vm, ValueError, "process stopped by delivery of signal {number}"),
            (number, _) => Ok(-number),
        }
    }

    /// Return the time that this process and its children have used.
    #[signature = "($module, /)"]
    fn times(vm: &Vm) -> PyResult {
        let mut ticks = [0; 4];
        let elapsed = vm.checked(sys::times(&mut ticks))?;
        TIMES.make(vm, &[ticks[0], ticks[1], ticks[2], ticks[3], elapsed].map(|ticks| (ticks as f64 / 100.0).into()))
    }
}
