//! Level-triggered readiness on top of an io_uring, with bytes received and connections accepted ahead.

use crate::object::prelude::*;
use crate::rt::ring::{BUFFER_SIZE, Completion, Ring};
use crate::rt::sys::{self, Errno, Fd};
use alloc::collections::VecDeque;
use linux_raw_sys::general::{POLLERR, POLLIN};

/// Marks the tag of an accept, whose results have to be closed even if nobody wants them any more.
const ACCEPTING: u64 = 1 << 31;

/// What the ring may do for a descriptor, besides saying that it is ready.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    Stream,
    Listener,
}

/// A connection that the program has yet to take.
struct Accepted(Fd);

impl Drop for Accepted {
    fn drop(&mut self) {
        _ = sys::close(self.0);
    }
}

/// What the ring knows of one descriptor.
#[derive(Default)]
struct Watch {
    interest: u32,
    /// The tag of the poll that is in the ring, and its events.
    poll: Option<(u64, u32)>,
    /// The tag of the receive or accept that is in the ring. It may deliver after it is cancelled, so it stays until its end.
    receive: Option<u64>,
    role: Role,
    /// The program does its own reading: of large transfers, which skip the ring's buffers, and after an accept has failed.
    is_direct: bool,
    inbox: Vec<u8>,
    accepted: VecDeque<Accepted>,
    /// The end of the stream, or its failure, which follows the inbox.
    end: Option<sys::Result<()>>,
    /// The last turn in which it was reported, and its place in that report.
    reported: (u64, usize),
}

#[derive(Default)]
pub struct Watches {
    by_descriptor: Vec<Watch>,
    /// The descriptors that may need a new request, or still have bytes waiting.
    stale: Vec<Fd>,
    requests_made: u32,
    turn: u64,
    ready: Vec<(Fd, u32)>,
}

impl Watches {
    fn get(&mut self, fd: Fd) -> &mut Watch {
        if self.by_descriptor.len() <= fd as usize {
            self.by_descriptor.resize_with(fd as usize + 1, Watch::default);
        }
        &mut self.by_descriptor[fd as usize]
    }

    /// Withdrawn requests are cancelled at once, so that closing the descriptor really closes it.
    pub fn set_interest(&mut self, ring: &Ring, fd: Fd, interest: u32) -> sys::Result<()> {
        self.stale.push(fd);
        let watch = self.get(fd);
        watch.interest = interest;
        let cancelled = [watch.poll.take().map(|poll| poll.0), watch.receive.filter(|_| interest & POLLIN == 0)];
        cancelled.into_iter().flatten().try_for_each(|tag| ring.cancel(tag))?;
        if cancelled == [None; 2] { Ok(()) } else { ring.enter(Some(0)) }
    }

    pub fn set_role(&mut self, fd: Fd, role: Role) {
        let watch = self.get(fd);
        *watch = Watch { interest: watch.interest, poll: watch.poll, role, ..Watch::default() };
    }

    /// Forgets the requests of a ring that is being replaced.
    pub fn restart(&mut self) {
        self.by_descriptor.iter_mut().for_each(|watch| (watch.poll, watch.receive) = (None, None));
        self.stale = (0..self.by_descriptor.len() as Fd).collect();
    }

    fn report(&mut self, fd: Fd, events: u32) {
        let (now, watch) = ((self.turn + 1, self.ready.len()), &mut self.by_descriptor[fd as usize]);
        if watch.reported.0 == now.0 {
            self.ready[watch.reported.1].1 |= events;
        } else {
            watch.reported = now;
            self.ready.push((fd, events));
        }
    }

    pub fn has_news(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Ends a turn, and returns the ready descriptors with their events.
    pub fn take_news(&mut self) -> Vec<(Fd, u32)> {
        self.turn += 1;
        core::mem::take(&mut self.ready)
    }

    /// Makes the requests that are missing, and reports the streams that have bytes waiting.
    pub fn renew(&mut self, ring: &Ring) -> sys::Result<()> {
        let mut stale = core::mem::take(&mut self.stale);
        stale.sort_unstable();
        stale.dedup();
        for fd in stale {
            self.requests_made = self.requests_made.wrapping_add(2);
            let tag = u64::from(self.requests_made) << 32 | fd as u64;
            let watch = self.get(fd);
            let (reads, has_mail) = (
                watch.interest & POLLIN != 0,
                !watch.inbox.is_empty() || watch.end.is_some() || !watch.accepted.is_empty(),
            );
            match watch.receive {
                Some(tag) if watch.is_direct => ring.cancel(tag)?,
                None if reads && !has_mail && !watch.is_direct => match watch.role {
                    Role::Stream => ring.receive(fd, *watch.receive.insert(tag | 1 << 32))?,
                    Role::Listener => ring.accept(fd, *watch.receive.insert(tag | ACCEPTING))?,
                    Role::Plain => {}
                },
                _ => {}
            }
            let events = watch.interest & !if has_mail || watch.receive.is_some() { POLLIN } else { 0 };
            if let Some((old, _)) = watch.poll.take_if(|poll| poll.1 != events) {
                ring.cancel(old)?;
            }
            if events != 0 && watch.poll.is_none() {
                ring.poll(fd, events, watch.poll.insert((tag, events)).0)?;
            }
            if reads && has_mail {
                self.report(fd, POLLIN);
                self.stale.push(fd);
            }
        }
        Ok(())
    }

    pub fn complete(&mut self, Completion { tag, result, bytes, is_last }: Completion) {
        let fd = (tag & !ACCEPTING) as Fd;
        let accepted = result.ok().filter(|_| tag & ACCEPTING != 0).map(|new| Accepted(new as Fd));
        self.stale.push(fd);
        let watch = self.get(fd);
        if watch.poll.take_if(|poll| poll.0 == tag).is_some() && result != Err(Errno::ECANCELED) {
            return self.report(fd, result.map_or(POLLERR, |events| events as u32));
        }
        if watch.receive != Some(tag) {
            return;
        }
        watch.receive.take_if(|_| is_last);
        match result {
            Err(Errno::ECANCELED) => return,
            _ if watch.role == Role::Listener => {
                watch.is_direct = accepted.is_none();
                watch.accepted.extend(accepted);
            }
            Err(Errno::EAGAIN | Errno::EINTR) => return,
            // The pool is empty, so the program reads for itself.
            Err(Errno::ENOBUFS) => {}
            Ok(1..) => watch.inbox.extend_from_slice(bytes),
            end => watch.end = Some(end.map(drop)),
        }
        watch.is_direct |= bytes.len() == BUFFER_SIZE;
        if watch.interest & POLLIN != 0 {
            self.report(fd, POLLIN);
        }
    }

    /// Takes at most `limit` of the bytes that the ring has received. `None` means that the socket may be read directly.
    pub fn collect(&mut self, fd: Fd, limit: usize) -> Option<sys::Result<Vec<u8>>> {
        let watch = self.by_descriptor.get_mut(fd as usize)?;
        match watch.inbox.len() {
            0 => watch.end.take().or(watch.receive.map(|_| Err(Errno::EAGAIN))).map(|end| end.map(|()| Vec::new())),
            size if size <= limit => Some(Ok(core::mem::take(&mut watch.inbox))),
            _ => Some(Ok(watch.inbox.drain(..limit).collect())),
        }
    }

    /// Takes a connection that the ring has accepted. `None` means that the program should accept for itself.
    pub fn take_connection(&mut self, fd: Fd) -> Option<sys::Result<Fd>> {
        let watch = self.by_descriptor.get_mut(fd as usize)?;
        let taken = watch.accepted.pop_front().map(|accepted| Ok(core::mem::ManuallyDrop::new(accepted).0));
        taken.or(watch.receive.map(|_| Err(Errno::EAGAIN)))
    }

    pub fn note_direct_read(&mut self, fd: Fd, count: usize) {
        if let Some(watch) = self.by_descriptor.get_mut(fd as usize) {
            watch.is_direct = count >= BUFFER_SIZE;
        }
    }
}
