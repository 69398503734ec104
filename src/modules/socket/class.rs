//! The `socket` type: its life, its settings and its connections.

use super::{DEFAULT_TIMEOUT, SOCK_CLOEXEC, SOCK_NONBLOCK, address, parse_timeout};
use crate::modules::blocking::{Duration, milliseconds_until};
use crate::object::prelude::*;
use crate::rt::sys::{self, Address, Errno, Fd};
use linux_raw_sys::general::{POLLIN, POLLOUT, pollfd};
use linux_raw_sys::net::{AF_INET, SO_DOMAIN, SO_ERROR, SO_PROTOCOL, SO_TYPE, SOCK_STREAM, SOL_SOCKET};

payload! {
    pub struct Socket(SocketData) of SOCKET {
        /// -1 when it is closed.
        pub fd: Cell<Fd>,
        /// The family, the type and the protocol.
        kinds: Cell<[i32; 3]>,
        /// With a timeout, even zero, the descriptor does not block.
        timeout: Cell<Option<Duration>>,
    }
}

native_type! {
    /// One end of a network connection.
    pub static SOCKET: Socket = "_socket.socket" {
        flags: BASE,
        members: [Socket::METHODS, Socket::TRANSFERS],
        slots: { repr: Socket::repr, finalize: Socket::finalize },
    }
}

fn integer_option(fd: Fd, level: i32, option: i32) -> sys::Result<i32> {
    let mut value = [0; 4];
    sys::getsockopt(fd, level, option, &mut value).map(|_| i32::from_ne_bytes(value))
}

impl Socket {
    pub(super) fn adopt(&self, vm: &Vm, fd: Fd, [family, kind, protocol]: [i32; 3]) -> PyResult<()> {
        self.fd.set(fd);
        self.kinds.set([family, kind & !(SOCK_CLOEXEC | SOCK_NONBLOCK), protocol]);
        self.timeout.set(if kind & SOCK_NONBLOCK != 0 { Some(Duration(0)) } else { DEFAULT_TIMEOUT.get() });
        self.timeout.get().map_or(Ok(()), |_| vm.checked(sys::set_blocking(fd, false)))
    }

    pub(super) fn address(&self, vm: &Vm, address: &Value, function: &str) -> PyResult<Address> {
        address::encode(vm, self.family(vm), address, function)
    }

    /// When an operation that starts now has to give up, if it can wait at all.
    pub(super) fn deadline(&self) -> Option<i64> {
        self.timeout.get().filter(|timeout| timeout.0 > 0).map(Duration::deadline)
    }

    /// Whether the events came before the deadline.
    fn wait(&self, vm: &Vm, events: u32, deadline: Option<i64>) -> PyResult<bool> {
        let fd = self.fd.get();
        Ok(fd < 0
            || vm.system_call(|| {
                sys::poll(&mut [pollfd { fd, events: events as i16, revents: 0 }], milliseconds_until(deadline))
            })? > 0)
    }

    /// Makes a call that may have to wait for these events, until the deadline.
    #[inline]
    pub(super) fn perform<T>(
        &self,
        vm: &Vm,
        events: u32,
        deadline: Option<i64>,
        mut call: impl FnMut(Fd) -> sys::Result<T>,
    ) -> PyResult<T> {
        loop {
            let fd = self.fd.get();
            match vm.uninterrupted(|| call(fd))? {
                Err(Errno::EAGAIN) if deadline.is_some() && !self.wait(vm, events, deadline)? => {
                    return raise!(vm, TimeoutError, "timed out");
                }
                Err(Errno::EAGAIN) if deadline.is_some() => {}
                result => return vm.checked(result),
            }
        }
    }

    /// How the attempt ended, or `None` if the time ran out.
    fn try_connect(&self, vm: &Vm, address: &Address) -> PyResult<Option<sys::Result<()>>> {
        let (fd, deadline) = (self.fd.get(), self.deadline());
        match vm.blocking(|| sys::connect(fd, address)) {
            Err(Errno::EINTR) if self.getblocking(vm) => vm.check_signals()?,
            Err(Errno::EINPROGRESS) if deadline.is_some() => {}
            result => return Ok(Some(result)),
        }
        let outcome = || {
            integer_option(fd, SOL_SOCKET as i32, SO_ERROR as i32)
                .and_then(|error| if error == 0 { Ok(()) } else { Err(Errno::new(error)) })
        };
        Ok(self.wait(vm, POLLOUT, deadline)?.then(outcome))
    }

    fn name_by(&self, vm: &Vm, get: fn(Fd, &mut Address) -> sys::Result<()>) -> PyResult<Address> {
        let mut address = Address::default();
        vm.checked(get(self.fd.get(), &mut address)).map(|()| address)
    }

    fn repr(&self, _vm: &Vm) -> String {
        let [family, kind, protocol] = self.kinds.get();
        format!("<socket object, fd={}, family={family}, type={kind}, proto={protocol}>", self.fd.get())
    }

    fn finalize(&self, vm: &Vm) {
        if self.fd.get() != -1 {
            vm.warn_unclosed("unclosed", &self.as_value());
            _ = sys::close(self.detach(vm));
        }
    }
}

methods! { impl Socket as METHODS:
    /// Create a socket that is not yet open.
    #[signature = "($type, *args, **kwargs)"]
    pub(super) fn __new__(cls: &Type, vm: &Vm, _args: Args) -> PyResult<Ref<Socket>> {
        Socket::alloc_as(vm, cls, SocketData { fd: Cell::new(-1), kinds: Cell::default(), timeout: Cell::default() })
    }

    /// Open a socket, or take over a descriptor.
    #[signature = "($self, /, family=-1, type=-1, proto=-1, fileno=None)"]
    fn __init__(&self, vm: &Vm, family: Option<i32>, kind: Option<i32>, protocol: Option<i32>, fd: Option<i32>) -> PyResult<()> {
        vm.audit("socket.__new__", || (self, family.unwrap_or(-1), kind.unwrap_or(-1), protocol.unwrap_or(-1)))?;
        let given = [family, kind, protocol].map(|value| value.filter(|&value| value != -1));
        let Some(fd) = fd else {
            let kinds = [given[0].unwrap_or(AF_INET as i32), given[1].unwrap_or(SOCK_STREAM as i32), given[2].unwrap_or(0)];
            return self.adopt(vm, vm.checked(sys::socket(kinds[0], kinds[1] | SOCK_CLOEXEC, kinds[2]))?, kinds);
        };
        if fd < 0 {
            return raise!(vm, ValueError, "negative file descriptor");
        }
        let ask = |option: u32| vm.checked(integer_option(fd, SOL_SOCKET as i32, option as i32));
        let (family, or_ask) = (ask(SO_DOMAIN)?, |given: Option<i32>, option| given.map_or_else(|| ask(option), Ok));
        self.adopt(vm, fd, [given[0].unwrap_or(family), or_ask(given[1], SO_TYPE)?, or_ask(given[2], SO_PROTOCOL)?])
    }

    /// Close the socket.
    #[signature = "($self, /)"]
    fn close(&self, vm: &Vm) -> PyResult<()> {
        if self.fd.get() == -1 { Ok(()) } else { super::close(vm, self.detach(vm)) }
    }

    /// Give up the descriptor without closing it, and return it.
    #[signature = "($self, /)"]
    fn detach(&self, _vm: &Vm) -> Fd {
        self.fd.replace(-1)
    }

    /// Return the descriptor, or -1.
    #[signature = "($self, /)"]
    fn fileno(&self, _vm: &Vm) -> Fd {
        self.fd.get()
    }

    /// Give the socket a local address.
    #[signature = "($self, address, /)"]
    fn bind(&self, vm: &Vm, address: &Value) -> PyResult<()> {
        vm.audit("socket.bind", || (self, address))?;
        let address = self.address(vm, address, "bind")?;
        vm.checked(sys::bind(self.fd.get(), &address))
    }

    /// Start taking connections.
    #[signature = "($self, backlog=128, /)"]
    fn listen(&self, vm: &Vm, backlog: Option<i32>) -> PyResult<()> {
        vm.checked(sys::listen(self.fd.get(), backlog.unwrap_or(128).max(0)))
    }

    /// Wait for a connection, and return its descriptor and its peer's address.
    #[signature = "($self, /)"]
    fn _accept(&self, vm: &Vm) -> PyResult<(Fd, Address)> {
        let mut peer = Address::default();
        self.perform(vm, POLLIN, self.deadline(), |fd| sys::accept(fd, &mut peer, SOCK_CLOEXEC as u32)).map(|fd| (fd, peer))
    }

    /// Connect to an address.
    #[signature = "($self, address, /)"]
    fn connect(&self, vm: &Vm, address: &Value) -> PyResult<()> {
        vm.audit("socket.connect", || (self, address))?;
        vm.checked(self.try_connect(vm, &self.address(vm, address, "connect")?)?.ok_or_else(|| error!(vm, TimeoutError, "timed out"))?)
    }

    /// Connect to an address, and return the error number, or zero.
    #[signature = "($self, address, /)"]
    fn connect_ex(&self, vm: &Vm, address: &Value) -> PyResult<i32> {
        vm.audit("socket.connect", || (self, address))?;
        Ok(self.try_connect(vm, &self.address(vm, address, "connect_ex")?)?.unwrap_or(Err(Errno::EAGAIN)).err().map_or(0, Errno::into_raw))
    }

    /// End reading, writing or both.
    #[signature = "($self, how, /)"]
    fn shutdown(&self, vm: &Vm, how: i32) -> PyResult<()> {
        vm.checked(sys::shutdown(self.fd.get(), how))
    }

    /// Return the local address.
    #[signature = "($self, /)"]
    fn getsockname(&self, vm: &Vm) -> PyResult<Address> {
        self.name_by(vm, sys::getsockname)
    }

    /// Return the peer's address.
    #[signature = "($self, /)"]
    fn getpeername(&self, vm: &Vm) -> PyResult<Address> {
        self.name_by(vm, sys::getpeername)
    }

    /// Return an option as an integer, or as at most buflen bytes.
    #[signature = "($self, level, option, buflen=0, /)"]
    fn getsockopt(&self, vm: &Vm, level: i32, option: i32, room: Option<i32>) -> PyResult {
        let mut value = match room.unwrap_or(0) {
            0 => return vm.checked(integer_option(self.fd.get(), level, option)).into_py(vm),
            room @ 1..=1024 => vec![0; room as usize],
            _ => return raise!(vm, OSError, "getsockopt buflen out of range"),
        };
        let length = vm.checked(sys::getsockopt(self.fd.get(), level, option, &mut value))?;
        value[..length].into_py(vm)
    }

    /// Set an option to an integer, to bytes, or to None with a length.
    #[signature = "($self, level, option, value, optlen=0, /)"]
    fn setsockopt(&self, vm: &Vm, level: i32, option: i32, value: &Value, size: Option<u32>) -> PyResult<()> {
        let bytes = match value.as_i64().and_then(|number| i32::try_from(number).ok()) {
            Some(number) => Some(number.to_ne_bytes().to_vec()),
            None if value.is_none() && size.is_some() => None,
            None => Some(vm.buffer(value)?.as_bytes().to_vec()),
        };
        vm.checked(sys::setsockopt(self.fd.get(), level, option, bytes.as_deref(), size.unwrap_or(0) as usize))
    }

    /// Set how many seconds an operation may wait. None is for ever.
    #[signature = "($self, timeout, /)"]
    fn settimeout(&self, vm: &Vm, timeout: &Value) -> PyResult<()> {
        self.timeout.set(parse_timeout(vm, timeout)?);
        vm.checked(sys::set_blocking(self.fd.get(), timeout.is_none()))
    }

    /// Return how many seconds an operation may wait.
    #[signature = "($self, /)"]
    fn gettimeout(&self, _vm: &Vm) -> Option<f64> {
        self.timeout.get().map(|timeout| timeout.0 as f64 / 1e9)
    }

    /// Let operations wait for ever, or not at all.
    #[signature = "($self, flag, /)"]
    fn setblocking(&self, vm: &Vm, waits: bool) -> PyResult<()> {
        self.settimeout(vm, &(!waits).then_some(0).into())
    }

    /// Return whether operations may wait.
    #[signature = "($self, /)"]
    fn getblocking(&self, _vm: &Vm) -> bool {
        !matches!(self.timeout.get(), Some(Duration(0)))
    }

    #[getter]
    fn py_timeout(&self, vm: &Vm) -> Option<f64> {
        self.gettimeout(vm)
    }

    #[getter]
    fn family(&self, _vm: &Vm) -> i32 {
        self.kinds.get()[0]
    }

    #[getter]
    fn py_type(&self, _vm: &Vm) -> i32 {
        self.kinds.get()[1]
    }

    #[getter]
    fn proto(&self, _vm: &Vm) -> i32 {
        self.kinds.get()[2]
    }
}
