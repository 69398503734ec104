//! `_io_port`: what the default event loop waits on, by io_uring or by epoll.
//!
//! Both report readiness as epoll's level-triggered mode does. On io_uring, a stream socket's next bytes arrive with the
//! news that it is readable, and wait here for `receive`. One system call then serves a whole turn of the loop.

use crate::modules::blocking::{Duration, milliseconds_until};
use crate::object::prelude::*;
use crate::rt::ring::{BUFFER_SIZE, Ring};
use crate::rt::sys::{self, Address, Errno, Fd, Record};
use alloc::rc::Rc;
use linux_raw_sys::general::{self as kernel, POLLERR, POLLHUP, POLLIN, S_IFMT, S_IFREG, epoll_event};

pub static DEF: ModuleDef = ModuleDef {
    name: "_io_port",
    doc: "What the default event loop waits on.",
    functions: &[],
    types: &[&PORT],
    init: |_, _| Ok(()),
};

/// Larger blocks would each be a mapping of their own.
const LARGEST_READ: usize = 240 << 10;

/// What the ring knows of one descriptor.
#[derive(Default)]
struct Watch {
    interest: u32,
    /// The tag of the poll that is in the ring, and its events.
    poll: Option<(u64, u32)>,
    /// The tag of the receive that is in the ring.
    receive: Option<u64>,
    is_stream: bool,
    /// Large transfers skip the ring's buffers, and are read straight into the program's own.
    is_bulk: bool,
    inbox: Option<sys::Result<Vec<u8>>>,
}

#[derive(Default)]
struct Watches {
    by_descriptor: Vec<Watch>,
    /// The descriptors that may need a new request.
    stale: Vec<Fd>,
    requests_made: u32,
}

impl Watches {
    fn get(&mut self, fd: Fd) -> &mut Watch {
        if self.by_descriptor.len() <= fd as usize {
            self.by_descriptor.resize_with(fd as usize + 1, Watch::default);
        }
        &mut self.by_descriptor[fd as usize]
    }

    fn set_interest(&mut self, ring: &Ring, fd: Fd, interest: u32) -> sys::Result<()> {
        self.stale.push(fd);
        let watch = self.get(fd);
        watch.interest = interest;
        // A receive may finish before it is cancelled, so its tag stays until its completion comes.
        let cancelled = [watch.poll.take().map(|poll| poll.0), watch.receive.filter(|_| interest & POLLIN == 0)];
        cancelled.into_iter().flatten().try_for_each(|tag| ring.cancel(tag))
    }

    /// Makes the requests that are missing, and notes the streams that have bytes waiting.
    fn renew(&mut self, ring: &Ring, ready: &mut Vec<(Fd, u32)>) -> sys::Result<()> {
        let mut stale = core::mem::take(&mut self.stale);
        stale.sort_unstable();
        stale.dedup();
        for fd in stale {
            self.requests_made = self.requests_made.wrapping_add(2);
            let tag = u64::from(self.requests_made) << 32 | fd as u64;
            let watch = self.get(fd);
            let (reads, has_mail) = (watch.interest & POLLIN != 0, watch.inbox.is_some());
            if reads && !has_mail && watch.is_stream && !watch.is_bulk && watch.receive.is_none() {
                ring.receive(fd, *watch.receive.insert(tag | 1 << 32))?;
            }
            let events = watch.interest & !if has_mail || watch.receive.is_some() { POLLIN } else { 0 };
            if let Some((old, _)) = watch.poll.take_if(|poll| poll.1 != events) {
                ring.cancel(old)?;
            }
            if events != 0 && watch.poll.is_none() {
                ring.poll(fd, events, watch.poll.insert((tag, events)).0)?;
            }
            if reads && has_mail {
                ready.push((fd, POLLIN));
                self.stale.push(fd);
            }
        }
        Ok(())
    }

    fn complete(&mut self, tag: u64, result: sys::Result<usize>, bytes: &[u8]) -> Option<(Fd, u32)> {
        let fd = tag as Fd;
        self.stale.push(fd);
        let watch = self.get(fd);
        if watch.poll.take_if(|poll| poll.0 == tag).is_some() {
            return (result != Err(Errno::ECANCELED)).then_some((fd, result.map_or(POLLERR, |events| events as u32)));
        }
        watch.receive.take_if(|known| *known == tag)?;
        match result {
            Err(Errno::ECANCELED | Errno::EAGAIN | Errno::EINTR) => return None,
            // The pool is empty, so the program reads for itself.
            Err(Errno::ENOBUFS) => {}
            _ => watch.inbox = Some(result.map(|_| bytes.to_vec())),
        }
        watch.is_bulk = bytes.len() == BUFFER_SIZE;
        (watch.interest & POLLIN != 0).then_some((fd, POLLIN))
    }
}

#[derive(Clone, Default)]
enum Backend {
    Ring(Rc<Ring>),
    Epoll(Fd),
    #[default]
    Closed,
}

payload! { struct Port(PortData) of PORT { backend: Plain<RefCell<Backend>>, watches: Plain<RefCell<Watches>>, owner: i32 } }

native_type! {
    /// A set of descriptors to wait on.
    static PORT: Port = "_io_port.Port" { members: [Port::METHODS], slots: { finalize: Port::close }, }
}

impl Port {
    fn change(&self, vm: &Vm, operation: u32, fd: Fd, events: u32) -> PyResult<()> {
        let backend = self.backend.borrow().clone();
        vm.checked(match backend {
            Backend::Epoll(epoll) => sys::epoll_ctl(epoll, operation, fd, &epoll_event { events, data: fd as u64 }),
            // A child process shares the ring's memory with its parent, and must leave it alone.
            Backend::Ring(_) if sys::getpid() != Ok(self.owner) => Ok(()),
            Backend::Ring(_) if fd < 0 => Err(Errno::EBADF),
            Backend::Ring(ring) => {
                let status = (operation == kernel::EPOLL_CTL_ADD)
                    .then(|| sys::filled(|status| sys::fstat(fd, status)))
                    .transpose();
                match vm.checked(status)? {
                    Some(status) if status.st_mode & S_IFMT == S_IFREG => Err(Errno::EPERM),
                    _ => self.watches.borrow_mut().set_interest(&ring, fd, events),
                }
            }
            Backend::Closed => Err(Errno::EBADF),
        })
    }

    fn wait_on_ring(&self, vm: &Vm, ring: &Ring, timeout: Option<i64>) -> sys::Result<Vec<(Fd, u32)>> {
        let mut ready = Vec::new();
        self.watches.borrow_mut().renew(ring, &mut ready)?;
        let timeout = if ready.is_empty() { timeout } else { Some(0) };
        if timeout != Some(0) || ring.has_work() {
            vm.blocking(|| ring.enter(timeout))?;
        }
        ring.reap(|tag, result, bytes| ready.extend(self.watches.borrow_mut().complete(tag, result, bytes)));
        Ok(ready)
    }

    /// Takes at most `limit` of the bytes that the ring has received. `None` means that the socket may be read directly.
    fn collect(&self, fd: Fd, limit: usize) -> Option<sys::Result<Vec<u8>>> {
        let mut watches = self.watches.borrow_mut();
        let watch = watches.by_descriptor.get_mut(fd as usize)?;
        match &mut watch.inbox {
            Some(Ok(bytes)) if bytes.len() > limit => Some(Ok(bytes.drain(..limit).collect())),
            inbox => inbox.take().or(watch.receive.map(|_| Err(Errno::EAGAIN))),
        }
    }

    fn note_direct_read(&self, fd: Fd, count: usize) {
        if let Some(watch) = self.watches.borrow_mut().by_descriptor.get_mut(fd as usize) {
            watch.is_bulk = count >= BUFFER_SIZE;
        }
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
        Port::alloc(vm, PortData { backend: Plain(vm.checked(backend)?.into()), watches: Plain::default(), owner: vm.checked(sys::getpid())? })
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

    /// Say that an open socket is, or is no longer, read only through this port. Bytes that are waiting are dropped.
    #[signature = "($self, fd, is_stream, /)"]
    fn set_stream(&self, _vm: &Vm, fd: i32, is_stream: bool) {
        if matches!(*self.backend.borrow(), Backend::Ring(_)) && sys::descriptor_flags(fd).is_ok() {
            let mut watches = self.watches.borrow_mut();
            let watch = watches.get(fd);
            *watch = Watch { interest: watch.interest, poll: watch.poll, is_stream, ..Watch::default() };
        }
    }

    /// Wait at most some seconds, and return the ready descriptors with their events. An error counts as every event.
    #[signature = "($self, timeout, /)"]
    fn wait(&self, vm: &Vm, timeout: &Value) -> PyResult<Vec<Value>> {
        let timeout = timeout.non_none().map(|timeout| Duration::of(vm, timeout, crate::rt::clock::SECOND)).transpose()?;
        let backend = self.backend.borrow().clone();
        let ready = match backend {
            Backend::Ring(ring) => vm.checked(self.wait_on_ring(vm, &ring, timeout.map(|timeout| timeout.0.max(0))))?,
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

    /// Close the port.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        if let Backend::Epoll(epoll) = self.backend.take() {
            _ = sys::close(epoll);
        }
        self.watches.take();
    }

    #[getter]
    fn py_backend(&self, _vm: &Vm) -> &'static str {
        if matches!(*self.backend.borrow(), Backend::Ring(_)) { "io_uring" } else { "epoll" }
    }
}
