//! Running a program without copying this process.

use super::path::{Path, fs_encode};
use super::process::{argument_list, environment, environment_list, inherited_environment, wait4};
use crate::modules::signal::{Mask, handled};
use crate::object::prelude::*;
use crate::rt::signal::{self, Action};
use crate::rt::sys::{self, Errno, Fd, StringList};
use alloc::ffi::CString;
use linux_raw_sys::general::{AT_FDCWD, SIG_SETMASK};

/// Gives the signals in a mask their default action.
pub fn reset_handlers(mask: u64) {
    (1..=64)
        .filter(|number| mask >> (number - 1) & 1 != 0)
        .for_each(|number| _ = signal::set_action(number, &Action::DEFAULT));
}

/// Runs `child` in a process that borrows our memory until it executes a program. None of our handlers can run there.
pub fn start_child(child: &dyn Fn() -> i32) -> sys::Result<i32> {
    let (blocked, handled) = (signal::change_mask(SIG_SETMASK, u64::MAX)?, handled());
    let result = sys::spawn_sharing_memory(&|| {
        reset_handlers(handled);
        _ = signal::change_mask(SIG_SETMASK, blocked);
        child()
    });
    signal::change_mask(SIG_SETMASK, blocked).and(result)
}

enum FileAction {
    Open(Fd, CString, u32, u32),
    Close(Fd),
    Duplicate(Fd, Fd),
}

impl FileAction {
    fn parse(vm: &Vm, action: &Value) -> PyResult<FileAction> {
        let Some([kind, rest @ ..]) = action.downcast::<Tuple>().map(Tuple::items) else {
            return raise!(vm, TypeError, "Each file_actions element must be a non-empty tuple");
        };
        let number =
            |value| vm.to_bounded_int(value, i32::MIN.into(), i32::MAX.into(), "int").map(|number| number as i32);
        Ok(match (number(kind)?, rest) {
            (0, [fd, path, flags, mode]) => {
                FileAction::Open(number(fd)?, fs_encode(vm, path)?, number(flags)? as u32, number(mode)? as u32)
            }
            (1, [fd]) => FileAction::Close(number(fd)?),
            (2, [from, to]) => FileAction::Duplicate(number(from)?, number(to)?),
            (0..3, _) => return raise!(vm, TypeError, "A file_action tuple has the wrong number of elements"),
            _ => return raise!(vm, TypeError, "Unknown file_actions identifier"),
        })
    }

    fn apply(&self) -> sys::Result<()> {
        match *self {
            FileAction::Open(fd, ref path, flags, mode) => match sys::openat(AT_FDCWD, path, flags, mode)? {
                opened if opened == fd => Ok(()),
                opened => sys::dup2(opened, fd).and_then(|_| sys::close(opened)),
            },
            FileAction::Close(fd) => sys::close(fd).or(Ok(())),
            FileAction::Duplicate(from, to) => sys::dup2(from, to).and_then(|_| sys::set_inheritable(to, true)),
        }
    }
}

/// Starts the first of the programs that exists, after `prepare`.
fn launch(
    vm: &Vm,
    programs: &[CString],
    arguments: &StringList,
    variables: &StringList,
    prepare: impl Fn() -> sys::Result<()>,
) -> PyResult<sys::Result<i32>> {
    let failure = Cell::new(None);
    let child = vm.checked(start_child(&|| {
        failure.set(Some(prepare().err().unwrap_or_else(|| sys::execute_first(programs, arguments, variables))));
        127
    }))?;
    let Some(errno) = failure.get() else { return Ok(Ok(child)) };
    wait4(vm, child, 0).map(|_| Err(errno))
}

fn search_path(vm: &Vm, program: &CString) -> PyResult<Vec<CString>> {
    let path = environment(vm)?.get(vm, &b"PATH".as_slice().into_py(vm)?)?;
    let path = path.as_ref().and_then(Value::downcast::<Bytes>).map_or(&b"/bin:/usr/bin"[..], Bytes::as_bytes);
    let join = |directory: &[u8]| {
        CString::new([if directory.is_empty() { b"." } else { directory }, b"/", program.as_bytes()].concat())
    };
    Ok(path.split(|&byte| byte == b':').flat_map(join).collect())
}

macro_rules! spawners {
    ($($doc:literal $name:ident $searches:literal)*) => { functions! { pub SPAWNERS: $(
        #[doc = $doc]
        #[signature = "($module, path, argv, env, /, *, file_actions=None, setpgroup=..., resetids=False, setsid=False, setsigmask=..., setsigdef=..., scheduler=None)"]
        fn $name(
            vm: &Vm, path: Path, arguments: &Value, variables: &Value, actions: Option<&Value>, group: Option<i32>,
            resets_ids: Option<bool>, new_session: Option<bool>, blocked: Option<Mask>, defaults: Option<Mask>, scheduler: Option<&Value>,
        ) -> PyResult<i32> {
            vm.audit("os.posix_spawn", || (&path.object, arguments, variables))?;
            let scheduler = scheduler.map(|pair| parse_scheduler(vm, pair)).transpose()?;
            let options = Options { group, resets_ids, new_session, blocked, defaults, scheduler };
            spawn(vm, &path, $searches, &argument_list(vm, stringify!($name), arguments)?, variables, actions, options)
        }
    )* } };
}

spawners! {
    "Run a program in a new process, and return its id." posix_spawn false
    "Run a program that is found through PATH in a new process, and return its id." posix_spawnp true
}

fn parse_scheduler(vm: &Vm, pair: &Value) -> PyResult<(Option<i32>, i32)> {
    let Some([policy, priority]) = pair.downcast::<Tuple>().map(Tuple::items) else {
        return raise!(vm, TypeError, "A scheduler tuple must have two elements");
    };
    Ok((
        policy.non_none().map(|policy| vm.to_isize(policy)).transpose()?.map(|policy| policy as i32),
        super::extras::priority_of(vm, priority)?,
    ))
}

struct Options {
    group: Option<i32>,
    resets_ids: Option<bool>,
    new_session: Option<bool>,
    blocked: Option<Mask>,
    defaults: Option<Mask>,
    /// The policy, if it changes, and the priority.
    scheduler: Option<(Option<i32>, i32)>,
}

impl Options {
    fn apply(&self) -> sys::Result<()> {
        reset_handlers(self.defaults.as_ref().map_or(0, |mask| mask.0));
        if self.new_session == Some(true) {
            sys::setsid()?;
        }
        self.group.map_or(Ok(()), |group| sys::setpgid(0, group))?;
        match self.scheduler {
            Some((Some(policy), priority)) => sys::sched_setscheduler(0, policy, &priority)?,
            Some((None, priority)) => sys::sched_setparam(0, &priority)?,
            None => {}
        }
        if self.resets_ids == Some(true) {
            sys::setregid(u32::MAX, sys::getgid()?)?;
            sys::setreuid(u32::MAX, sys::getuid()?)?;
        }
        self.blocked.as_ref().map_or(Ok(()), |mask| signal::change_mask(SIG_SETMASK, mask.0).map(drop))
    }
}

fn spawn(
    vm: &Vm,
    path: &Path,
    searches: bool,
    arguments: &StringList,
    variables: &Value,
    actions: Option<&Value>,
    options: Options,
) -> PyResult<i32> {
    if !vm.is_mapping(variables) {
        return raise!(vm, TypeError, "posix_spawn: environment must be a mapping object");
    }
    let actions = actions.map_or(Ok(Vec::new()), |actions| vm.collect(actions))?;
    let actions = actions.iter().map(|action| FileAction::parse(vm, action)).collect::<PyResult<Vec<_>>>()?;
    let programs = if searches && !path.name.as_bytes().contains(&b'/') {
        search_path(vm, &path.name)?
    } else {
        vec![path.name.clone()]
    };
    let prepare = || options.apply().and_then(|()| actions.iter().try_for_each(FileAction::apply));
    let started = launch(vm, &programs, arguments, &environment_list(vm, variables)?, prepare)?;
    started.map_err(|errno: Errno| vm.os_error_on(errno, &path.object, &Value::NONE))
}

functions! { pub FUNCTIONS:
    /// Run a command in a shell, and return its wait status.
    #[signature = "($module, /, command)"]
    fn system(vm: &Vm, command: &Value) -> PyResult<i32> {
        vm.audit("os.system", || (fs_encode(vm, command).map(|text| text.into_bytes()),))?;
        let arguments = StringList::new(vec![c"sh".into(), c"-c".into(), fs_encode(vm, command)?]);
        match launch(vm, &[c"/bin/sh".into()], &arguments, &inherited_environment(vm)?, || Ok(()))? {
            Ok(child) => Ok(wait4(vm, child, 0)?.1),
            Err(_) => Ok(127 << 8),
        }
    }
}
