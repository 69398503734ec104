//! `_signal`. A signal only marks itself as pending, and the main thread runs its Python handler at the next poll.

use super::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::signal::{self, Action};
use crate::rt::sys::{self, Errno, SignalInfo};
use crate::rt::{clock, poll, thread};
use crate::types::{builtin::Builtin, set::Set, struct_sequence::StructSequence};
use core::sync::atomic::Ordering::SeqCst;
use linux_raw_sys::general::{self as kernel, itimerval};

pub static DEF: ModuleDef =
    ModuleDef { name: "_signal", doc: "Signals and interval timers.", functions: &[FUNCTIONS], types: &[], init };

const LIMIT: i32 = 65;
/// C libraries keep the first two real-time signals for themselves, so programs expect them to be absent.
const FIRST_REAL_TIME: i32 = 34;

#[rustfmt::skip]
const SIGNALS: [(&str, &str); 31] = [
    ("SIGHUP", "Hangup"), ("SIGINT", "Interrupt"), ("SIGQUIT", "Quit"), ("SIGILL", "Illegal instruction"),
    ("SIGTRAP", "Trace/breakpoint trap"), ("SIGABRT", "Aborted"), ("SIGBUS", "Bus error"),
    ("SIGFPE", "Floating point exception"), ("SIGKILL", "Killed"), ("SIGUSR1", "User defined signal 1"),
    ("SIGSEGV", "Segmentation fault"), ("SIGUSR2", "User defined signal 2"), ("SIGPIPE", "Broken pipe"),
    ("SIGALRM", "Alarm clock"), ("SIGTERM", "Terminated"), ("SIGSTKFLT", "Stack fault"), ("SIGCHLD", "Child exited"),
    ("SIGCONT", "Continued"), ("SIGSTOP", "Stopped (signal)"), ("SIGTSTP", "Stopped"), ("SIGTTIN", "Stopped (tty input)"),
    ("SIGTTOU", "Stopped (tty output)"), ("SIGURG", "Urgent I/O condition"), ("SIGXCPU", "CPU time limit exceeded"),
    ("SIGXFSZ", "File size limit exceeded"), ("SIGVTALRM", "Virtual timer expired"), ("SIGPROF", "Profiling timer expired"),
    ("SIGWINCH", "Window changed"), ("SIGIO", "I/O possible"), ("SIGPWR", "Power failure"), ("SIGSYS", "Bad system call"),
];

/// The Python function of each signal that has one.
static HANDLERS: Global<[Field<Option<Value>>; LIMIT as usize]> = Global::new([const { Field::none() }; _]);
static WARNS_WHEN_FULL: Global<Cell<bool>> = Global::new(Cell::new(true));
static INFO: StructSequence = StructSequence::new(
    "signal.struct_siginfo",
    "Where a signal came from.",
    &["si_signo", "si_code", "si_errno", "si_pid", "si_uid", "si_status", "si_band"],
);

fn timer_error(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "signal.ItimerError", &[&exc::OSError], ""))
}

fn interrupt_handler(vm: &Vm) -> PyResult {
    static HANDLER: Lazy<Builtin> = Lazy::new();
    HANDLER.get_or_try(|| Builtin::new(vm, &FUNCTIONS[0], Module::new(vm, name!("_signal"))?.into())).into_py(vm)
}

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    SIGNALS.iter().zip(1..).try_for_each(|((name, _), number)| module.add(vm, name, number))?;
    module.add_constants(vm, &[("SIGIOT", 6), ("SIGCLD", 17), ("SIGPOLL", 29), ("SIG_DFL", 0), ("SIG_IGN", 1)])?;
    module.add_constants(vm, &[("SIGRTMIN", FIRST_REAL_TIME.into()), ("SIGRTMAX", 64), ("NSIG", LIMIT.into())])?;
    module.add_constants(
        vm,
        constants!(kernel: SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF),
    )?;
    module.add(vm, "default_int_handler", interrupt_handler(vm))?;
    module.add(vm, "ItimerError", timer_error(vm))?;
    module.add(vm, "struct_siginfo", INFO.class(vm))
}

/// Sets what Python starts with: Ctrl-C raises `KeyboardInterrupt`, and a failed write raises `OSError`.
pub fn install(vm: &Vm) -> PyResult<()> {
    for number in [kernel::SIGPIPE, kernel::SIGXFSZ] {
        vm.checked(signal::set_action(number, &Action::IGNORE))?;
    }
    if !vm.checked(signal::action(kernel::SIGINT))?.is_ignore() {
        HANDLERS[kernel::SIGINT as usize].set(Some(interrupt_handler(vm)?));
        vm.checked(signal::set_action(kernel::SIGINT, &Action::deferred()))?;
    }
    Ok(())
}

/// Gives signals their default actions again, since no handler may run while modules are torn down.
pub fn uninstall() {
    for (number, handler) in (0..).zip(HANDLERS.iter()).filter(|(_, handler)| handler.is_set()) {
        _ = signal::set_action(number, &Action::DEFAULT);
        handler.set(None);
    }
}

pub fn description(number: u32) -> Option<&'static str> {
    SIGNALS.get(number.wrapping_sub(1) as usize).map(|signal| signal.1)
}

/// The signals that have Python handlers, as a mask.
pub fn handled() -> u64 {
    HANDLERS[1..].iter().rev().fold(0, |mask, handler| mask << 1 | u64::from(handler.is_set()))
}

/// Acts as if a signal had arrived, if it has a Python handler.
pub fn simulate(vm: &Vm, number: i32) -> PyResult<()> {
    let number = check_number(vm, number)?;
    if HANDLERS[number as usize].is_set() || thread::is_ending() {
        signal::trip(number);
    }
    Ok(())
}

impl Vm {
    /// Runs the Python handlers of signals that have arrived.
    #[inline]
    pub fn check_signals(&self) -> PyResult<()> {
        if signal::any_pending() && thread::is_main() { self.run_signal_handlers() } else { Ok(()) }
    }

    #[cold]
    fn run_signal_handlers(&self) -> PyResult<()> {
        let failure = Errno::new(signal::WAKEUP_ERROR.swap(0, SeqCst));
        if failure.into_raw() != 0 && (failure != Errno::EAGAIN || WARNS_WHEN_FULL.get()) {
            self.os_error(failure);
            self.write_unraisable(Some("when trying to write to the signal wakeup fd"), None);
        }
        while let Some(number) = signal::take_pending() {
            let Some(handler) = HANDLERS[number as usize].get() else {
                error!(self, OSError, "Signal {number} ignored due to race condition");
                self.write_unraisable(None, None);
                continue;
            };
            // The signals after one whose handler raises wait for the next poll.
            self.call(&handler, &[number.into(), self.frame_object(0)?.into()])
                .inspect_err(|_| poll::request(poll::Request::SIGNAL))?;
        }
        Ok(())
    }
}

fn check_number(vm: &Vm, number: i32) -> PyResult<u32> {
    if (1..LIMIT).contains(&number) { Ok(number as u32) } else { raise!(vm, ValueError, "signal number out of range") }
}

fn check_main_thread(vm: &Vm, function: &str) -> PyResult<()> {
    if thread::is_main() {
        Ok(())
    } else {
        raise!(vm, ValueError, "{function} only works in main thread of the main interpreter")
    }
}

/// An iterable of signal numbers.
pub struct Mask(pub u64);

const VALID: u64 = !(0b11 << 31);

impl FromValue<'_> for Mask {
    fn from_value(vm: &Vm, value: &Value, _: Argument) -> PyResult<Mask> {
        vm.iterate(value)?.try_fold(Mask(0), |mask, number| match vm.to_clamped_index(&number?)? {
            number @ 1..=64 => Ok(Mask(mask.0 | 1 << (number - 1) & VALID)),
            number => raise!(vm, ValueError, "signal number {number} out of range [1; 64]"),
        })
    }
}

impl IntoPy for Mask {
    fn into_py(self, vm: &Vm) -> PyResult {
        let set = Set::new(vm)?;
        (1..LIMIT)
            .filter(|number| self.0 >> (number - 1) & 1 != 0)
            .try_for_each(|number| set.add(vm, number.into()))?;
        Ok(set.into())
    }
}

fn timer_result(vm: &Vm, timer: sys::Result<itimerval>) -> PyResult<(f64, f64)> {
    match timer {
        Ok(timer) => {
            Ok([timer.it_value, timer.it_interval].map(|time| clock::seconds(time.tv_sec, time.tv_usec)).into())
        }
        Err(errno) => Err(vm.errno_error(timer_error(vm)?, errno)),
    }
}

fn wait_for(vm: &Vm, mask: Mask, deadline: Option<i64>) -> PyResult<Option<SignalInfo>> {
    let mut info = SignalInfo::default();
    let timeout = || deadline.map(|deadline| clock::timespec((deadline - clock::monotonic()).max(0)));
    match vm.uninterrupted(|| sys::sigtimedwait(&mask.0, &mut info, timeout().as_ref()))? {
        Err(Errno::EAGAIN) => Ok(None),
        result => vm.checked(result).map(|_| Some(info)),
    }
}

impl IntoPy for SignalInfo {
    fn into_py(self, vm: &Vm) -> PyResult {
        let band = i64::from(self.user) << 32 | i64::from(self.process as u32);
        INFO.make(
            vm,
            &[
                self.signal.into(),
                self.code.into(),
                self.errno.into(),
                self.process.into(),
                self.user.into(),
                self.status.into(),
                band.into(),
            ],
        )
    }
}

functions! { FUNCTIONS:
    /// Raise KeyboardInterrupt.
    #[signature = "($module, signalnum, frame, /)"]
    fn default_int_handler(vm: &Vm, _number: i32, _frame: &Value) -> PyResult {
        Err(vm.raise_new(&exc::KeyboardInterrupt, &[]))
    }

    /// Set what a signal does, and return what it did.
    #[signature = "($module, signalnum, handler, /)"]
    fn py_signal(vm: &Vm, number: i32, handler: Value) -> PyResult {
        check_main_thread(vm, "signal")?;
        let (old, is_function) = (getsignal(vm, number)?, vm.is_callable(&handler));
        let action = match handler.as_small_int() {
            Some(0) => Action::DEFAULT,
            Some(1) => Action::IGNORE,
            _ if is_function => Action::deferred(),
            _ => return raise!(vm, TypeError, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"),
        };
        vm.check_signals()?;
        vm.checked(signal::set_action(number as u32, &action))?;
        HANDLERS[number as usize].set(is_function.then_some(handler));
        Ok(old)
    }

    /// Return what a signal does.
    #[signature = "($module, signalnum, /)"]
    fn getsignal(vm: &Vm, number: i32) -> PyResult {
        let action = vm.checked(signal::action(check_number(vm, number)?))?;
        Ok(HANDLERS[number as usize].get().unwrap_or(i32::from(action.is_ignore()).into()))
    }

    /// Return a signal's description, or None.
    #[signature = "($module, signalnum, /)"]
    fn strsignal(vm: &Vm, number: i32) -> PyResult<Option<String>> {
        let known = description(check_number(vm, number)?).map(String::from);
        Ok(known.or_else(|| (number >= FIRST_REAL_TIME).then(|| format!("Real-time signal {}", number - FIRST_REAL_TIME))))
    }

    /// Return the set of all signal numbers.
    #[signature = "($module, /)"]
    fn valid_signals(_vm: &Vm) -> Mask {
        Mask(VALID)
    }

    /// Send a signal to this thread.
    #[signature = "($module, signalnum, /)"]
    pub fn raise_signal(vm: &Vm, number: i32) -> PyResult<()> {
        vm.checked(signal::raise(number as u32)).and_then(|()| vm.check_signals())
    }

    /// Send a signal to a thread.
    #[signature = "($module, thread_id, signalnum, /)"]
    fn pthread_kill(vm: &Vm, ident: usize, number: i32) -> PyResult<()> {
        vm.audit("signal.pthread_kill", || (ident, number))?;
        vm.checked(sys::getpid().and_then(|process| sys::tgkill(process, super::thread::kernel_id(ident), number as u32)))?;
        vm.check_signals()
    }

    /// Send a signal to the process that a descriptor stands for.
    #[signature = "($module, pidfd, signalnum, siginfo=None, flags=0, /)"]
    fn pidfd_send_signal(vm: &Vm, fd: i32, number: i32, info: Option<&Value>, flags: Option<i32>) -> PyResult<()> {
        if info.is_some() {
            return raise!(vm, TypeError, "siginfo must be None");
        }
        vm.checked(sys::pidfd_send_signal(fd, number, flags.unwrap_or(0))).and_then(|()| vm.check_signals())
    }

    /// Change which signals this thread blocks, and return those that it did.
    #[signature = "($module, how, mask, /)"]
    fn pthread_sigmask(vm: &Vm, how: i32, mask: Mask) -> PyResult<Mask> {
        let old = vm.checked(signal::change_mask(how as u32, mask.0))?;
        vm.check_signals().map(|()| Mask(old))
    }

    /// Return the blocked signals that have arrived.
    #[signature = "($module, /)"]
    fn sigpending(vm: &Vm) -> PyResult<Mask> {
        let mut mask = 0;
        vm.checked(sys::sigpending(&mut mask)).map(|()| Mask(mask))
    }

    /// Wait for one of the signals, and return its number.
    #[signature = "($module, sigset, /)"]
    fn sigwait(vm: &Vm, mask: Mask) -> PyResult<Option<i32>> {
        Ok(wait_for(vm, mask, None)?.map(|info| info.signal))
    }

    /// Wait for one of the signals, and describe it.
    #[signature = "($module, sigset, /)"]
    fn sigwaitinfo(vm: &Vm, mask: Mask) -> PyResult<Option<SignalInfo>> {
        wait_for(vm, mask, None)
    }

    /// Wait for one of the signals and describe it, or return None after the timeout.
    #[signature = "($module, sigset, timeout, /)"]
    fn sigtimedwait(vm: &Vm, mask: Mask, timeout: Duration) -> PyResult<Option<SignalInfo>> {
        if timeout.0 < 0 { raise!(vm, ValueError, "timeout must be non-negative") } else { wait_for(vm, mask, Some(timeout.deadline())) }
    }

    /// Wait for any signal.
    #[signature = "($module, /)"]
    fn pause(vm: &Vm) -> PyResult<()> {
        _ = vm.blocking(sys::pause);
        vm.check_signals()
    }

    /// Choose whether a signal interrupts system calls.
    #[signature = "($module, signalnum, flag, /)"]
    fn siginterrupt(vm: &Vm, number: i32, flag: i32) -> PyResult<()> {
        let number = check_number(vm, number)?;
        vm.checked(signal::action(number).and_then(|action| signal::set_action(number, &action.restarting(flag == 0)))).map(drop)
    }

    /// Have SIGALRM sent after some seconds, and return those left of the previous alarm.
    #[signature = "($module, seconds, /)"]
    fn alarm(vm: &Vm, seconds: i32) -> PyResult<u32> {
        vm.checked(sys::alarm(seconds as u32))
    }

    /// Start or stop an interval timer, and return its old delay and interval.
    #[signature = "($module, which, seconds, interval=0.0, /)"]
    fn setitimer(vm: &Vm, which: i32, delay: Duration, interval: Option<Duration>) -> PyResult<(f64, f64)> {
        let new = itimerval { it_value: clock::timeval(delay.0), it_interval: clock::timeval(interval.map_or(0, |interval| interval.0)) };
        timer_result(vm, sys::filled(|old| sys::setitimer(which, &new, old)))
    }

    /// Return an interval timer's delay and interval.
    #[signature = "($module, which, /)"]
    fn getitimer(vm: &Vm, which: i32) -> PyResult<(f64, f64)> {
        timer_result(vm, sys::filled(|timer| sys::getitimer(which, timer)))
    }

    /// Have each signal's number written to a descriptor, and return the previous one.
    #[signature = "($module, fd, /, *, warn_on_full_buffer=True)"]
    fn set_wakeup_fd(vm: &Vm, fd: i32, warns: Option<bool>) -> PyResult<i32> {
        check_main_thread(vm, "set_wakeup_fd")?;
        if fd != -1 && vm.checked(sys::status_flags(fd))? & kernel::O_NONBLOCK == 0 {
            return raise!(vm, ValueError, "the fd {fd} must be in non-blocking mode");
        }
        WARNS_WHEN_FULL.set(warns.unwrap_or(true));
        Ok(signal::WAKEUP_FD.swap(fd, SeqCst))
    }
}
