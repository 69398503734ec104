//! `termios`: the settings of terminals.

use super::posix::HasDescriptor;
use crate::object::prelude::*;
use crate::rt::sys::{self, Control, Errno};
use linux_raw_sys::general::{self as kernel, CBAUD, ICANON, VMIN, VTIME};
use linux_raw_sys::ioctl;

pub static DEF: ModuleDef =
    ModuleDef { name: "termios", doc: "The settings of terminals.", functions: &[FUNCTIONS], types: &[], init };

/// Programs expect the C library's count of control characters, which is more than the kernel has.
const CHARACTERS: usize = 32;

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    module.add_constants(vm, constants!(kernel:
        B0 B50 B75 B110 B134 B150 B200 B300 B600 B1200 B1800 B2400 B4800 B9600 B19200 B38400 B57600 B115200 B230400 B460800
        B500000 B576000 B921600 B1000000 B1152000 B1500000 B2000000 B2500000 B3000000 B3500000 B4000000 CBAUD CBAUDEX CIBAUD
        TCSANOW TCSADRAIN TCSAFLUSH TCIFLUSH TCOFLUSH TCIOFLUSH TCOOFF TCOON TCIOFF TCION IGNBRK BRKINT IGNPAR PARMRK INPCK
        ISTRIP INLCR IGNCR ICRNL IUCLC IXON IXANY IXOFF IMAXBEL OPOST OLCUC ONLCR OCRNL ONOCR ONLRET OFILL OFDEL NLDLY CRDLY
        TABDLY BSDLY VTDLY FFDLY NL0 NL1 CR0 CR1 CR2 CR3 TAB0 TAB1 TAB2 TAB3 XTABS BS0 BS1 VT0 VT1 FF0 FF1 CSIZE CSTOPB CREAD
        PARENB PARODD HUPCL CLOCAL CRTSCTS CS5 CS6 CS7 CS8 ISIG ICANON XCASE ECHO ECHOE ECHOK ECHONL ECHOCTL ECHOPRT ECHOKE
        FLUSHO NOFLSH TOSTOP PENDIN IEXTEN VINTR VQUIT VERASE VKILL VEOF VTIME VMIN VSWTC VSTART VSTOP VSUSP VEOL VREPRINT
        VDISCARD VWERASE VLNEXT VEOL2
    ))?;
    module.add_constants(vm, constants!(ioctl:
        FIOASYNC FIOCLEX FIONBIO FIONCLEX FIONREAD TCFLSH TCGETS TCSBRK TCSETS TCSETSF TCSETSW TCXONC TIOCCONS TIOCEXCL
        TIOCGPGRP TIOCGWINSZ TIOCINQ TIOCMBIC TIOCMBIS TIOCMGET TIOCMSET TIOCNOTTY TIOCNXCL TIOCOUTQ TIOCPKT TIOCSCTTY
        TIOCSPGRP TIOCSTI TIOCSWINSZ TCSBRKP TIOCGETD TIOCSETD TIOCGICOUNT TIOCGSERIAL TIOCSSERIAL TIOCMIWAIT
    ))?;
    module.add(vm, "NCCS", CHARACTERS)?;
    module.add(vm, "error", error_class(vm))
}

fn error_class(vm: &Vm) -> PyResult<&'static Type> {
    static CLASS: Lazy<Type> = Lazy::new();
    CLASS.get_or_try(|| Type::create(vm, "termios.error", &[&exc::Exception], ""))
}

fn call<T>(vm: &Vm, call: impl FnOnce() -> sys::Result<T>) -> PyResult<T> {
    vm.blocking(call).or_else(|errno| Err(vm.errno_error(error_class(vm)?, errno)))
}

fn command(vm: &Vm, fd: HasDescriptor, request: u32, argument: i32) -> PyResult<()> {
    call(vm, || sys::control(true, fd.0, request, Control::Number(argument as usize))).map(drop)
}

functions! { FUNCTIONS:
    /// Return a terminal's settings: [iflag, oflag, cflag, lflag, ispeed, ospeed, cc].
    #[signature = "($module, fd, /)"]
    fn tcgetattr(vm: &Vm, fd: HasDescriptor) -> PyResult<Vec<Value>> {
        let mode = call(vm, || sys::filled(|mode| sys::terminal_mode(fd.0, mode)))?;
        let characters = (0..CHARACTERS).map(|index| match mode.c_cc.get(index).copied().unwrap_or(0) {
            count if mode.c_lflag & ICANON == 0 && matches!(index as u32, VMIN | VTIME) => Ok(count.into()),
            character => [character].as_slice().into_py(vm),
        });
        let numbers = [mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag, mode.c_cflag & CBAUD, mode.c_cflag & CBAUD];
        Ok(numbers.into_iter().map(Value::from).chain([characters.collect::<PyResult<Vec<_>>>().into_py(vm)?]).collect())
    }

    /// Change a terminal's settings: now, or once its output has gone.
    #[signature = "($module, fd, when, attributes, /)"]
    fn tcsetattr(vm: &Vm, fd: HasDescriptor, when: i32, settings: &Value) -> PyResult<()> {
        let list = |value: &Value, length| value.downcast::<List>().filter(|list| list.len() == length).map(|list| list.to_vec(vm));
        let settings = list(settings, 7).unwrap_or_else(|| raise!(vm, TypeError, "tcsetattr, arg 3: must be 7 element list"))?;
        let mut mode = call(vm, || sys::filled(|mode| sys::terminal_mode(fd.0, mode)))?;
        let numbers = settings[..6].iter().map(|number| Ok(vm.to_isize(number)? as u32)).collect::<PyResult<Vec<_>>>()?;
        (mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag) = (numbers[0], numbers[1], numbers[2] & !CBAUD | numbers[5] & CBAUD, numbers[3]);
        let characters = list(&settings[6], CHARACTERS).unwrap_or_else(|| raise!(vm, TypeError, "tcsetattr: attributes[6] must be {CHARACTERS} element list"))?;
        for (index, character) in characters.iter().enumerate() {
            let code = match character.downcast::<Bytes>().map(Bytes::as_bytes) {
                Some(&[code]) => code,
                _ if character.is_int() => vm.to_isize(character)? as u8,
                _ => return raise!(vm, TypeError, "tcsetattr: elements of attributes must be characters or integers"),
            };
            mode.c_cc.iter_mut().skip(index).take(1).for_each(|slot| *slot = code);
        }
        call(vm, || if (0..3).contains(&when) { sys::set_terminal_mode(fd.0, when as u32, &mode) } else { Err(Errno::EINVAL) })
    }

    /// Send a break.
    #[signature = "($module, fd, duration, /)"]
    fn tcsendbreak(vm: &Vm, fd: HasDescriptor, milliseconds: i32) -> PyResult<()> {
        command(vm, fd, ioctl::TCSBRKP, milliseconds.max(0).saturating_add(99) / 100)
    }

    /// Wait until all output has gone.
    #[signature = "($module, fd, /)"]
    fn tcdrain(vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        command(vm, fd, ioctl::TCSBRK, 1)
    }

    /// Throw away queued input, output or both.
    #[signature = "($module, fd, queue, /)"]
    fn tcflush(vm: &Vm, fd: HasDescriptor, queue: i32) -> PyResult<()> {
        command(vm, fd, ioctl::TCFLSH, queue)
    }

    /// Suspend or resume input or output.
    #[signature = "($module, fd, action, /)"]
    fn tcflow(vm: &Vm, fd: HasDescriptor, action: i32) -> PyResult<()> {
        command(vm, fd, ioctl::TCXONC, action)
    }

    /// Return a terminal's rows and columns.
    #[signature = "($module, fd, /)"]
    fn tcgetwinsize(vm: &Vm, fd: HasDescriptor) -> PyResult<(u16, u16)> {
        call(vm, || sys::filled(|size| sys::window_size(fd.0, size))).map(|size| (size.ws_row, size.ws_col))
    }

    /// Set a terminal's rows and columns.
    #[signature = "($module, fd, winsize, /)"]
    fn tcsetwinsize(vm: &Vm, fd: HasDescriptor, wanted: &Value) -> PyResult<()> {
        if !vm.is_sequence(wanted) || vm.len(wanted)? != 2 {
            return raise!(vm, TypeError, "tcsetwinsize, arg 2: must be a two-item sequence");
        }
        let count = |index: i32| vm.to_bounded_int(&vm.get_item(wanted, &index.into())?, 0, u16::MAX.into(), "unsigned short");
        let (ws_row, ws_col) = (count(0)? as u16, count(1)? as u16);
        call(vm, || sys::set_window_size(fd.0, &kernel::winsize { ws_row, ws_col, ..sys::filled(|size| sys::window_size(fd.0, size))? }))
    }
}
