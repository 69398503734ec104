//! `select`: waiting until descriptors are ready.

use super::blocking::{Duration, milliseconds_until};
use super::posix::HasDescriptor;
use crate::object::prelude::*;
use crate::rt::clock;
use crate::rt::sys::{self, Fd, Record};
use linux_raw_sys::general::{self as kernel, epoll_event, pollfd};

pub static DEF: ModuleDef = ModuleDef {
    name: "select",
    doc: "Waiting until descriptors are ready.",
    functions: &[FUNCTIONS],
    types: &[&EPOLL],
    init: |vm, module| {
        module.add_constants(vm, constants!(kernel:
            PIPE_BUF POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDNORM POLLRDBAND POLLWRNORM POLLWRBAND POLLMSG
            POLLRDHUP EPOLLIN EPOLLPRI EPOLLOUT EPOLLERR EPOLLHUP EPOLLRDNORM EPOLLRDBAND EPOLLWRNORM EPOLLWRBAND EPOLLMSG
            EPOLLRDHUP EPOLLET EPOLLONESHOT EPOLLEXCLUSIVE EPOLL_CLOEXEC
        ))?;
        module.add(vm, "error", &exc::OSError)
    },
};

const MILLISECOND: i64 = 1_000_000;
const USUAL_EVENTS: u16 = (kernel::POLLIN | kernel::POLLPRI | kernel::POLLOUT) as u16;

/// The deadline for a timeout in the given unit. A negative one is no limit.
fn deadline(vm: &Vm, timeout: Option<&Value>, unit: i64) -> PyResult<Option<i64>> {
    let Some(timeout) = timeout else { return Ok(None) };
    let timeout = vm
        .catch(Duration::of(vm, timeout, unit), &exc::TypeError)?
        .ok_or_else(|| error!(vm, TypeError, "timeout must be an integer or None"))?;
    if i32::try_from(timeout.0 / MILLISECOND).is_err() {
        return raise!(vm, OverflowError, "timeout is too large");
    }
    Ok((timeout.0 >= 0).then(|| timeout.deadline()))
}

/// The events of `poll`, which have to fit 16 bits.
struct Events(u16);

impl FromValue<'_> for Events {
    fn from_value(vm: &Vm, value: &Value, argument: Argument) -> PyResult<Events> {
        if vm.to_clamped_index(value)? < 0 {
            raise!(vm, ValueError, "value must be positive")
        } else {
            u16::from_value(vm, value, argument).map(Events)
        }
    }
}

payload! { struct Poll(PollData) of POLL { watched: Ref<Dict>, is_waiting: Cell<bool> } }
payload! { struct Epoll(EpollData) of EPOLL { fd: Cell<Option<Fd>> } }

native_type! {
    static POLL: Poll = "select.poll" { members: [Poll::METHODS], }
    /// A set of descriptors that the kernel watches.
    static EPOLL: Epoll = "select.epoll" { members: [Epoll::METHODS], slots: { finalize: Epoll::close }, }
}

methods! { impl Poll as METHODS:
    /// Watch a descriptor for these events.
    #[signature = "($self, fd, eventmask=7, /)"]
    fn register(&self, vm: &Vm, fd: HasDescriptor, events: Option<Events>) -> PyResult<()> {
        self.watched.set(vm, &fd.0.into(), events.map_or(USUAL_EVENTS, |events| events.0).into())
    }

    /// Change the events of a descriptor that is being watched.
    #[signature = "($self, fd, eventmask, /)"]
    fn modify(&self, vm: &Vm, fd: HasDescriptor, events: Events) -> PyResult<()> {
        if self.watched.contains(vm, &fd.0.into())? { self.register(vm, fd, Some(events)) } else { Err(vm.os_error(sys::Errno::ENOENT)) }
    }

    /// Stop watching a descriptor.
    #[signature = "($self, fd, /)"]
    fn unregister(&self, vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        self.watched.store(vm, &fd.0.into(), None)
    }

    /// Wait at most some milliseconds, and return the ready descriptors with their events.
    #[signature = "($self, timeout=None, /)"]
    fn poll(&self, vm: &Vm, timeout: Option<&Value>) -> PyResult<Vec<Value>> {
        let deadline = deadline(vm, timeout, MILLISECOND)?;
        if self.is_waiting.replace(true) {
            return raise!(vm, RuntimeError, "concurrent poll() invocation");
        }
        let entry = |(fd, events): (Value, Value)| Some(pollfd { fd: fd.as_i64()? as Fd, events: events.as_i64()? as i16, revents: 0 });
        let mut fds: Vec<_> = self.watched.entries().filter_map(entry).collect();
        let waited = vm.system_call(|| sys::poll(&mut fds, milliseconds_until(deadline)));
        self.is_waiting.set(false);
        waited.and_then(|_| fds.iter().filter(|fd| fd.revents != 0).map(|fd| (fd.fd, fd.revents as u16).into_py(vm)).collect())
    }
}

impl Epoll {
    fn control(&self, vm: &Vm, operation: u32, fd: Fd, events: u32) -> PyResult<()> {
        vm.checked(sys::epoll_ctl(self.fileno(vm)?, operation, fd, &epoll_event { events, data: fd as u64 }))
    }
}

methods! { impl Epoll as METHODS:
    /// Create an empty set.
    #[signature = "($type, /, sizehint=-1, flags=0)"]
    fn __new__(cls: &Type, vm: &Vm, size: Option<i32>, flags: Option<i32>) -> PyResult<Ref<Epoll>> {
        if size.is_some_and(|size| size <= 0 && size != -1) {
            return raise!(vm, ValueError, "negative sizehint");
        }
        if flags.is_some_and(|flags| flags as u32 & !kernel::EPOLL_CLOEXEC != 0) {
            return raise!(vm, OSError, "invalid flags");
        }
        Epoll::fromfd(cls, vm, vm.checked(sys::epoll_create1(kernel::EPOLL_CLOEXEC))?)
    }

    /// Take over the descriptor of a set.
    #[classmethod]
    #[signature = "($type, fd, /)"]
    fn fromfd(_cls: &Type, vm: &Vm, fd: i32) -> PyResult<Ref<Epoll>> {
        Epoll::alloc(vm, EpollData { fd: Some(fd).into() })
    }

    /// Return the set's own descriptor.
    #[signature = "($self, /)"]
    fn fileno(&self, vm: &Vm) -> PyResult<Fd> {
        self.fd.get().ok_or_else(|| error!(vm, ValueError, "I/O operation on closed epoll object"))
    }

    /// Close the set.
    #[signature = "($self, /)"]
    fn close(&self, _vm: &Vm) {
        self.fd.take().map(sys::close);
    }

    /// Watch a descriptor for these events.
    #[signature = "($self, /, fd, eventmask=7)"]
    fn register(&self, vm: &Vm, fd: HasDescriptor, events: Option<i64>) -> PyResult<()> {
        self.control(vm, kernel::EPOLL_CTL_ADD, fd.0, events.unwrap_or(USUAL_EVENTS.into()) as u32)
    }

    /// Change the events of a descriptor that is being watched.
    #[signature = "($self, /, fd, eventmask)"]
    fn modify(&self, vm: &Vm, fd: HasDescriptor, events: i64) -> PyResult<()> {
        self.control(vm, kernel::EPOLL_CTL_MOD, fd.0, events as u32)
    }

    /// Stop watching a descriptor.
    #[signature = "($self, /, fd)"]
    fn unregister(&self, vm: &Vm, fd: HasDescriptor) -> PyResult<()> {
        self.control(vm, kernel::EPOLL_CTL_DEL, fd.0, 0)
    }

    /// Wait at most some seconds, and return the ready descriptors with their events.
    #[signature = "($self, /, timeout=None, maxevents=-1)"]
    fn poll(&self, vm: &Vm, timeout: Option<&Value>, most: Option<i32>) -> PyResult<Vec<Value>> {
        let (fd, deadline) = (self.fileno(vm)?, deadline(vm, timeout, clock::SECOND)?);
        let most = match most.unwrap_or(-1) {
            -1 => 1023,
            most @ 1.. => most.min(1 << 16) as usize,
            other => return raise!(vm, ValueError, "maxevents must be greater than 0, got {other}"),
        };
        let mut events = vec![epoll_event::zeroed(); most];
        let count = vm.system_call(|| sys::epoll_wait(fd, &mut events, milliseconds_until(deadline)))?;
        events[..count].iter().map(|event| (event.data as Fd, { event.events }).into_py(vm)).collect()
    }

    /// Return the set, which must be open.
    #[signature = "($self, /)"]
    fn __enter__(&self, vm: &Vm) -> PyResult {
        self.fileno(vm).map(|_| self.into())
    }

    /// Close the set.
    #[signature = "($self, /, *args)"]
    fn __exit__(&self, vm: &Vm, _args: &[Value]) {
        self.close(vm);
    }

    #[getter]
    fn closed(&self, _vm: &Vm) -> bool {
        self.fd.get().is_none()
    }
}

/// Objects with their descriptors, and those as a bit set.
fn watch_list(vm: &Vm, objects: &Value) -> PyResult<(Vec<(Value, usize)>, [u64; 16])> {
    if !vm.is_iterable(objects) {
        return raise!(vm, TypeError, "arguments 1-3 must be sequences");
    }
    let (mut list, mut bits) = (Vec::new(), [0; 16]);
    for object in vm.iterate(objects)? {
        let object = object?;
        let fd = HasDescriptor::of(vm, &object)? as usize;
        *bits.get_mut(fd / 64).ok_or_else(|| error!(vm, ValueError, "filedescriptor out of range in select()"))? |=
            1 << (fd % 64);
        list.try_push(vm, (object, fd))?;
    }
    Ok((list, bits))
}

functions! { FUNCTIONS:
    /// Wait at most some seconds, and return what is ready for reading, for writing, and with an exceptional condition.
    #[signature = "($module, rlist, wlist, xlist, timeout=None, /)"]
    fn select(vm: &Vm, read: &Value, write: &Value, other: &Value, timeout: Option<&Value>) -> PyResult<(Vec<Value>, Vec<Value>, Vec<Value>)> {
        let timeout = timeout.map(|timeout| vm.catch(Duration::of(vm, timeout, clock::SECOND), &exc::TypeError)).transpose()?;
        let mut remaining = match timeout {
            Some(None) => return raise!(vm, TypeError, "timeout must be a float or None"),
            Some(Some(Duration(..0))) => return raise!(vm, ValueError, "timeout must be non-negative"),
            timeout => timeout.flatten().map(|timeout| clock::timeval(timeout.0)),
        };
        let mut lists = [watch_list(vm, read)?, watch_list(vm, write)?, watch_list(vm, other)?];
        let limit = lists.iter().flat_map(|list| &list.0).map(|(_, fd)| fd + 1).max().unwrap_or(0);
        let [read, write, other] = &mut lists;
        // An interrupted call leaves the sets alone, and counts the time down.
        vm.system_call(|| sys::select(&mut read.1, &mut write.1, &mut other.1, limit, remaining.as_mut()))?;
        Ok(lists.map(|(list, bits)| list.into_iter().filter(|(_, fd)| bits[fd / 64] >> (fd % 64) & 1 != 0).map(|(object, _)| object).collect()).into())
    }

    /// Return an object that watches any number of descriptors.
    #[signature = "($module, /)"]
    fn poll(vm: &Vm) -> PyResult<Ref<Poll>> {
        Poll::alloc(vm, PollData { watched: Dict::new(vm)?, is_waiting: Cell::new(false) })
    }
}
