//! `_io_port`: what the default event loop waits on, by io_uring or by epoll.
//!
//! Both report readiness as epoll's level-triggered mode does. On io_uring, a stream socket's next bytes arrive with the
//! news that it is readable, and wait here for `receive`, as a listener's connections wait for `accept`. One system
//! call then serves a whole turn of the loop.

use super::watches::{Role, Watches};
use crate::modules::blocking::{Duration, milliseconds_until};
use crate::object::prelude::*;
use crate::rt::clock::SECOND;
use crate::rt::ring::Ring;
use crate::rt::sys::{self, Address, Errno, Fd, Record};
use crate::rt::thread;
use alloc::rc::Rc;
use linux_raw_sys::general::{self as kernel, POLLERR, POLLHUP, S_IFMT, S_IFREG, epoll_event};
use linux_raw_sys::net::MSG_DONTWAIT;

pub static DEF: ModuleDef = ModuleDef {
    name: "_io_port",
    doc: "What the default event loop waits on.",
    functions: &[],
    types: &[&PORT],
    init: |_, _| Ok(()),
};

/// Larger blocks would each be a mapping of their own.
const LARGEST_READ: usize = 240 << 10;
/// The kernel finishes about this many requests in one call. After a full batch there may be more.
const BATCH: u32 = 16;
const MOST_BATCHES: usize = 16;
/// A wait of this long means that the loop has nothing to do.
const QUIET: i64 = SECOND / 20;

#[derive(Clone, Default)]
enum Backend {
    Ring(Rc<Ring>),
    Epoll(Fd),
    #[default]
    Closed,
}

payload! {
    #[derive(Default)]
    struct Port(PortData) of PORT {
        backend: Plain<RefCell<Backend>>,
        watches: Plain<RefCell<Watches>>,
        has_backlog: Cell<bool>,
        /// `thread::forks` when the ring was made. A child shares the ring's memory, and must leave it alone.
        forks: Cell<u32>,
    }
}

fn is_plain_file(vm: &Vm, fd: Fd) -> PyResult<bool> {
    vm.checked(sys::filled(|status| sys::fstat(fd, status))).map(|status| status.st_mode & S_IFMT == S_IFREG)
}

native_type! {
    /// A set of descriptors to wait on.
    static PORT: Port = "_io_port.Port" { members: [Port::METHODS], slots: { finalize: Port::close }, }
}

impl Port {
    /// Works on the ring. One that belongs to another thread, or to the parent process, is replaced first.
    fn on_ring(&self, ring: &Ring, work: impl Fn(&Ring) -> sys::Result<()>) -> sys::Result<()> {
        if self.forks.replace(thread::forks()) == thread::forks() {
            match work(ring) {
                Err(Errno::EEXIST) => _ = self.reap(ring),
                result => return result,
            }
        }
        self.watches.borrow_mut().restart();
        self.backend.take();
        let ring = Rc::new(Ring::new()?);
        self.backend.replace(Backend::Ring(ring.clone()));
        work(&ring)
    }

    fn reap(&self, ring: &Ring) -> u32 {
        let mut watches = self.watches.borrow_mut();
        ring.reap(|completion| watches.complete(completion))
    }

    fn change(&self, vm: &Vm, operation: u32, fd: Fd, events: u32) -> PyResult<()> {
        let backend = self.backend.borrow().clone();
        vm.checked(match backend {
            Backend::Epoll(epoll) => sys::epoll_ctl(epoll, operation, fd, &epoll_event { events, data: fd as u64 }),
            Backend::Ring(_) if fd < 0 => Err(Errno::EBADF),
            Backend::Ring(_) if operation == kernel::EPOLL_CTL_ADD && is_plain_file(vm, fd)? => Err(Errno::EPERM),
            Backend::Ring(ring) => self.on_ring(&ring, |ring| self.watches.borrow_mut().set_interest(ring, fd, events)),
            Backend::Closed => Err(Errno::EBADF),
        })
    }

    fn wait_on_ring(&self, vm: &Vm, ring: &Ring, timeout: Option<i64>) -> sys::Result<()> {
        self.watches.borrow_mut().renew(ring)?;
        let mut timeout = if self.watches.borrow().has_news() { Some(0) } else { timeout };
        for _ in 0..MOST_BATCHES {
            if timeout != Some(0) || self.has_backlog.get() || ring.has_work() {
                vm.blocking(|| ring.enter(timeout))?;
            }
            self.has_backlog.set(self.reap(ring) >= BATCH);
            if !self.has_backlog.get() {
                break;
            }
            timeout = Some(0);
        }
        Ok(())
    }

    fn collect(&self, fd: Fd, limit: usize) -> Option<sys::Result<Vec<u8>>> {
        self.watches.borrow_mut().collect(fd, limit)
    }

    fn note_direct_read(&self, fd: Fd, count: usize) {
        self.watches.borrow_mut().note_direct_read(fd, count);
    }
}

methods! { impl Port as METHODS:
    /// Create a port on "io_uring", on "epoll", or with "auto" on the first of them that works.
    #[signature = "($type, backend, /)"]
    fn __new__(_cls: &Type, vm: &Vm, name: &str) -> PyResult<Ref<Port>> {
        let (ring, epoll) = (|| Ring::new().map(|ring| Backend::Ring(ring.into())), || sys::epoll_create1(kernel::EPOLL_CLOEXEC).map(Backend::Epoll));
        let backend = match name {
            "auto" => ring().or_else(|_| epoll()),
            "io_uring" => ring(),
            "epoll" => epoll(),
            _ => return raise!(vm, ValueError, "the I/O backend must be auto, io_uring or epoll, not '{name}'"),
        };
        Port::alloc(vm, PortData { backend: Plain(vm.checked(backend)?.into()), forks: thread::forks().into(), ..PortData::default() })
    }

    /// Watch a descriptor for these poll events.
    #[signature = "($self, fd, events, /)"]
    fn register(&self, vm: &Vm, fd: i32, events: u32) -> PyResult<()> {
        self.change(vm, kernel::EPOLL_CTL_ADD, fd, events)
    }

    /// Change the events of a descriptor that is being watched.
    #[signature = "($self, fd, events, /)"]
    fn modify(&self, vm: &Vm, fd: i32, events: u32) -> PyResult<()> {
        self.change(vm, kernel::EPOLL_CTL_MOD, fd, events)
    }

    /// Stop watching a descriptor.
    #[signature = "($self, fd, /)"]
    fn unregister(&self, vm: &Vm, fd: i32) -> PyResult<()> {
        self.change(vm, kernel::EPOLL_CTL_DEL, fd, 0)
    }

    /// Say that an open socket is read only through this port, as a "stream" or a "listener", or with None that it no longer is.
    #[signature = "($self, fd, role, /)"]
    fn set_role(&self, _vm: &Vm, fd: i32, role: &Value) {
        let role = match role.downcast::<Str>().map(Str::as_bytes) {
            Some(b"stream") => Role::Stream,
            Some(b"listener") => Role::Listener,
            _ => Role::Plain,
        };
        if matches!(*self.backend.borrow(), Backend::Ring(_)) && sys::descriptor_flags(fd).is_ok() {
            self.watches.borrow_mut().set_role(fd, role);
        }
    }

    /// Return the descriptor of a listener's next connection, or None if the caller should accept it.
    #[signature = "($self, fd, /)"]
    fn accept(&self, vm: &Vm, fd: i32) -> PyResult<Option<i32>> {
        let connection = self.watches.borrow_mut().take_connection(fd);
        vm.checked(connection.transpose())
    }

    /// Wait at most some seconds, and return the ready descriptors with their events. An error counts as every event.
    #[signature = "($self, timeout, /)"]
    fn wait(&self, vm: &Vm, timeout: &Value) -> PyResult<Vec<Value>> {
        let timeout = timeout.non_none().map(|timeout| Duration::of(vm, timeout, SECOND)).transpose()?;
        // A server that has gone quiet gives its memory back, and wakes to do so if need be.
        let is_quiet = timeout.is_none_or(|timeout| timeout.0 >= QUIET);
        let timeout = [timeout.map(|timeout| timeout.0), is_quiet.then(crate::modules::gc::give_back_idle_memory).flatten()].into_iter().flatten().min().map(Duration);
        let backend = self.backend.borrow().clone();
        let ready = match backend {
            Backend::Ring(ring) => {
                vm.checked(self.on_ring(&ring, |ring| self.wait_on_ring(vm, ring, timeout.map(|timeout| timeout.0.max(0)))))?;
                self.watches.borrow_mut().take_news()
            }
            Backend::Epoll(epoll) => {
                let (mut events, deadline) = ([epoll_event::zeroed(); 256], timeout.map(Duration::deadline));
                let count = vm.system_call(|| sys::epoll_wait(epoll, &mut events, milliseconds_until(deadline)))?;
                events[..count].iter().map(|event| (event.data as Fd, event.events)).collect()
            }
            Backend::Closed => return Err(vm.os_error(Errno::EBADF)),
        };
        ready.into_iter().map(|(fd, events)| (fd, if events & (POLLERR | POLLHUP) != 0 { u32::MAX } else { events }).into_py(vm)).collect()
    }

    /// Return at most size of a stream's next bytes, as socket.recv does without blocking.
    #[signature = "($self, fd, size, /)"]
    fn receive(&self, vm: &Vm, fd: i32, size: usize) -> PyResult<Ref<Bytes>> {
        if let Some(received) = self.collect(fd, size) {
            return Bytes::new(vm, &vm.checked(received)?);
        }
        let bytes = Bytes::read(vm, size.min(LARGEST_READ), |room| vm.checked(sys::recvfrom(fd, room, 0, &mut Address::default())))?;
        self.note_direct_read(fd, bytes.as_bytes().len());
        Ok(bytes)
    }

    /// Put a stream's next bytes in a buffer, as socket.recv_into does without blocking.
    #[signature = "($self, fd, buffer, /)"]
    fn receive_into(&self, vm: &Vm, fd: i32, buffer: WritableBuffer) -> PyResult<usize> {
        let room = buffer.as_mut_bytes();
        vm.checked(match self.collect(fd, room.len()) {
            Some(received) => received.inspect(|bytes| room[..bytes.len()].copy_from_slice(bytes)).map(|bytes| bytes.len()),
            None => sys::recvfrom(fd, room, 0, &mut Address::default()).inspect(|&count| self.note_direct_read(fd, count)),
        })
    }

    /// Send what a stream has room for, straight from the bytes, and return how many went.
    #[signature = "($self, fd, data, /)"]
    fn send(&self, vm: &Vm, fd: i32, data: &Bytes) -> PyResult<usize> {
        match sys::sendto(fd, data.as_bytes(), MSG_DONTWAIT as i32, &[]) {
            Err(Errno::EAGAIN | Errno::EINTR) => Ok(0),
            sent => vm.checked(sent),
        }
    }

    /// Close the port.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        match self.backend.take() {
            Backend::Epoll(epoll) => _ = sys::close(epoll),
            // Completions may hold descriptors.
            Backend::Ring(ring) if self.forks.get() == thread::forks() => _ = self.reap(&ring),
            _ => {}
        }
        self.watches.take();
    }

    #[getter]
    fn py_backend(&self, _vm: &Vm) -> &'static str {
        if matches!(*self.backend.borrow(), Backend::Ring(_)) { "io_uring" } else { "epoll" }
    }
}
