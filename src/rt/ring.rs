//! An io_uring: a queue of requests and a queue of completions, shared with the kernel.
//!
//! The only memory that requests name is the ring's own pool of receive buffers, so nothing that the kernel holds can be
//! freed under it. The kernel works on requests only during `enter`, which only the thread that made the ring may call.
//! A ring that has been reaped can therefore be dropped without losing a byte.

use super::mapping::{Mapping, PAGE_SIZE};
use super::sys::{self, Errno, Fd, Result, syscall};
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU16, AtomicU32};
use linux_raw_sys::general::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, O_CLOEXEC, PROT_READ, PROT_WRITE};
use linux_raw_sys::io_uring::*;

const REQUESTS: u32 = 256;
const COMPLETIONS: u32 = 4096;
const BUFFERS: usize = 256;
pub const BUFFER_SIZE: usize = 8192;
/// The tag of requests whose own completions say nothing of interest.
const IGNORED: u64 = u64::MAX;

/// The kernel's `struct io_uring_sqe`.
#[repr(C)]
#[derive(Default)]
struct Request {
    operation: u8,
    flags: u8,
    priority: u16,
    fd: Fd,
    offset: u64,
    address: u64,
    length: u32,
    events: u32,
    tag: u64,
    unused: [u64; 3],
}

pub struct Completion<'a> {
    pub tag: u64,
    pub result: Result<usize>,
    /// What a receive has received.
    pub bytes: &'a [u8],
    pub is_last: bool,
}

pub struct Ring {
    fd: Fd,
    layout: io_uring_params,
    queues: Mapping,
    requests: Mapping,
    /// A page that lists the free buffers, then the buffers.
    pool: Mapping,
}

impl Ring {
    /// Fails where io_uring is missing, refused, or older than Linux 6.1.
    pub fn new() -> Result<Ring> {
        const ACCESS: u32 = PROT_READ | PROT_WRITE;
        let pool = Mapping::new(PAGE_SIZE + BUFFERS * BUFFER_SIZE, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)?;
        // SAFETY: the structure holds only integers.
        let mut layout: io_uring_params = unsafe { core::mem::zeroed() };
        layout.flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_TASKRUN_FLAG;
        layout.flags |= IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
        layout.cq_entries = COMPLETIONS;
        // SAFETY: the kernel fills in the layout.
        let fd = unsafe { syscall!(io_uring_setup, REQUESTS, &mut layout) }? as Fd;
        let map = |size: u32, offset: u32| Mapping::new(size as usize, ACCESS, MAP_SHARED, fd, offset.into());
        let mapped = map(layout.sq_off.array + 4 * REQUESTS, IORING_OFF_SQ_RING)
            .and_then(|queues| Ok((queues, map(64 * REQUESTS, IORING_OFF_SQES)?)));
        let (queues, requests) = mapped.inspect_err(|_| _ = sys::close(fd))?;
        let ring = Ring { fd, layout, queues, requests, pool };
        (0..REQUESTS).for_each(|index| ring.word(layout.sq_off.array + 4 * index).store(index, Release));
        (0..BUFFERS as u16).for_each(|buffer| ring.offer(buffer));
        let registration = [ring.pool.bytes().addr() as u64, BUFFERS as u64, 0, 0, 0];
        // SAFETY: the pool lasts as long as the ring.
        unsafe {
            syscall!(io_uring_register, fd, io_uring_register_op::IORING_REGISTER_PBUF_RING as u32, &registration, 1)
        }?;
        Ok(ring)
    }

    fn word(&self, offset: u32) -> &AtomicU32 {
        self.queues.word(offset)
    }

    fn buffer(&self, number: u16) -> *mut u8 {
        self.pool.bytes().cast::<u8>().wrapping_add(PAGE_SIZE + usize::from(number) % BUFFERS * BUFFER_SIZE)
    }

    /// Gives a buffer to the kernel. An entry is an address, a length and a number, and the first also holds the tail.
    fn offer(&self, number: u16) {
        // SAFETY: the first page has an entry for each buffer, and the kernel reads one only once the tail has passed it.
        unsafe {
            let tail = AtomicU16::from_ptr(self.pool.bytes().byte_add(14).cast());
            let entry = self.pool.bytes().byte_add(usize::from(tail.load(Acquire)) % BUFFERS * 16);
            entry.cast::<usize>().write(self.buffer(number).addr());
            entry.byte_add(8).cast::<u32>().write(BUFFER_SIZE as u32);
            entry.byte_add(12).cast::<u16>().write(number);
            tail.fetch_add(1, Release);
        }
    }

    fn unsubmitted(&self) -> u32 {
        self.word(self.layout.sq_off.tail).load(Acquire).wrapping_sub(self.word(self.layout.sq_off.head).load(Acquire))
    }

    fn push(&self, request: Request) -> Result<()> {
        while self.unsubmitted() == REQUESTS {
            self.enter(Some(0))?;
        }
        let tail = self.word(self.layout.sq_off.tail);
        // SAFETY: the kernel has finished with the place at the tail.
        unsafe { self.requests.bytes().cast::<Request>().add((tail.load(Acquire) % REQUESTS) as usize).write(request) };
        tail.store(tail.load(Acquire).wrapping_add(1), Release);
        Ok(())
    }

    /// Asks to hear, once, of these events.
    pub fn poll(&self, fd: Fd, events: u32, tag: u64) -> Result<()> {
        self.push(Request { operation: io_uring_op::IORING_OP_POLL_ADD as u8, fd, events, tag, ..Request::default() })
    }

    /// Asks for a socket's bytes until it is cancelled. A buffer is taken from the pool only when they come.
    pub fn receive(&self, fd: Fd, tag: u64) -> Result<()> {
        let flags = 1 << io_uring_sqe_flags_bit::IOSQE_BUFFER_SELECT_BIT as u8;
        let priority = (IORING_RECVSEND_POLL_FIRST | IORING_RECV_MULTISHOT) as u16;
        self.push(Request {
            operation: io_uring_op::IORING_OP_RECV as u8,
            flags,
            priority,
            fd,
            tag,
            ..Request::default()
        })
    }

    /// Asks for a listening socket's connections until it is cancelled. Each result is a new descriptor.
    pub fn accept(&self, fd: Fd, tag: u64) -> Result<()> {
        let (operation, priority) = (io_uring_op::IORING_OP_ACCEPT as u8, IORING_ACCEPT_MULTISHOT as u16);
        self.push(Request { operation, priority, fd, events: O_CLOEXEC, tag, ..Request::default() })
    }

    /// Withdraws a request. The kernel lets go of its descriptor at the next `enter`.
    pub fn cancel(&self, tag: u64) -> Result<()> {
        self.push(Request {
            operation: io_uring_op::IORING_OP_ASYNC_CANCEL as u8,
            address: tag,
            tag: IGNORED,
            ..Request::default()
        })
    }

    /// Whether `enter` could do anything without waiting.
    pub fn has_work(&self) -> bool {
        self.unsubmitted() != 0
            || self.word(self.layout.sq_off.flags).load(Acquire) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW) != 0
    }

    /// Submits the requests, and waits at most so many nanoseconds for a completion. It needs no interpreter lock.
    /// In a thread other than the ring's own it fails with `EEXIST`.
    pub fn enter(&self, timeout: Option<i64>) -> Result<()> {
        let limit = timeout.map(super::clock::timespec);
        let extra = [0, 0, limit.as_ref().map_or(0, |limit| core::ptr::from_ref(limit).expose_provenance())];
        let (wanted, flags) = (u32::from(timeout != Some(0)), IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG);
        // SAFETY: the kernel reads the extra arguments and the timeout.
        match unsafe {
            syscall!(io_uring_enter, self.fd, self.unsubmitted(), wanted, flags, &extra, size_of_val(&extra))
        } {
            Ok(_) | Err(Errno::ETIME | Errno::EINTR | Errno::EBUSY) => Ok(()),
            Err(errno) => Err(errno),
        }
    }

    /// Passes on each completion, and returns how many there were.
    pub fn reap(&self, mut deliver: impl FnMut(Completion)) -> u32 {
        let (offsets, head) = (&self.layout.cq_off, self.word(self.layout.cq_off.head));
        let first = head.load(Acquire);
        while head.load(Acquire) != self.word(offsets.tail).load(Acquire) {
            let start = offsets.cqes + head.load(Acquire) % COMPLETIONS * 16;
            let [low, high, result, flags] = [0, 4, 8, 12].map(|field| self.word(start + field).load(Acquire));
            head.store(head.load(Acquire).wrapping_add(1), Release);
            let (tag, result) = (u64::from(low) | u64::from(high) << 32, Errno::from_ret(result as i32 as usize));
            let buffer = (flags & IORING_CQE_F_BUFFER != 0).then_some((flags >> IORING_CQE_BUFFER_SHIFT) as u16);
            let length = buffer.and(result.ok()).unwrap_or(0).min(BUFFER_SIZE);
            if tag != IGNORED {
                // SAFETY: the buffer is ours until it is offered again.
                let bytes = unsafe { core::slice::from_raw_parts(self.buffer(buffer.unwrap_or(0)), length) };
                deliver(Completion { tag, result, bytes, is_last: flags & IORING_CQE_F_MORE == 0 });
            }
            buffer.inspect(|&number| self.offer(number));
        }
        head.load(Acquire).wrapping_sub(first)
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        _ = sys::close(self.fd);
    }
}
