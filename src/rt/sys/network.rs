//! System calls on sockets.

use super::{Fd, Piece, PieceMut, Result, syscall, system_calls};

/// Room for any socket address.
#[derive(Clone)]
pub struct Address {
    bytes: [u8; 128],
    len: u32,
}

impl Default for Address {
    fn default() -> Address {
        Address { bytes: [0; 128], len: 128 }
    }
}

impl Address {
    /// The concatenation of its fields, which must fit.
    pub fn new(fields: &[&[u8]]) -> Address {
        let mut address = Address { len: 0, ..Address::default() };
        for field in fields {
            address.bytes[address.len as usize..][..field.len()].copy_from_slice(field);
            address.len += field.len() as u32;
        }
        address
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..(self.len as usize).min(self.bytes.len())]
    }

    fn blank_len(&mut self) -> *mut u32 {
        self.len = self.bytes.len() as u32;
        &raw mut self.len
    }
}

system_calls! {
    fn socket(family: i32, kind: i32, protocol: i32) -> Fd;
    fn socketpair(family: i32, kind: i32, protocol: i32, ends: &mut [Fd; 2]) -> ();
    fn bind(fd: Fd, address: &Address) -> () = bind(fd, address.as_bytes(), address.as_bytes().len());
    fn connect(fd: Fd, address: &Address) -> () = connect(fd, address.as_bytes(), address.as_bytes().len());
    fn listen(fd: Fd, backlog: i32) -> ();
    fn accept(fd: Fd, peer: &mut Address, flags: u32) -> Fd = accept4(fd, peer.bytes.as_mut_ptr(), peer.blank_len(), flags);
    fn getsockname(fd: Fd, address: &mut Address) -> () = getsockname(fd, address.bytes.as_mut_ptr(), address.blank_len());
    fn getpeername(fd: Fd, address: &mut Address) -> () = getpeername(fd, address.bytes.as_mut_ptr(), address.blank_len());
    fn shutdown(fd: Fd, how: i32) -> ();
    fn sendto(fd: Fd, bytes: &[u8], flags: i32, to: &[u8]) -> usize = sendto(fd, bytes, bytes.len(), flags, (!to.is_empty()).then_some(to), to.len());
    fn recvfrom(fd: Fd, buffer: &mut [u8], flags: i32, from: &mut Address) -> usize
        = recvfrom(fd, buffer.as_mut_ptr(), buffer.len(), flags, from.bytes.as_mut_ptr(), from.blank_len());
    fn setsockopt(fd: Fd, level: i32, option: i32, value: Option<&[u8]>, size: usize) -> ()
        = setsockopt(fd, level, option, value, value.map_or(size, <[u8]>::len));
    fn sethostname(name: &[u8]) -> () = sethostname(name, name.len());
}

/// Returns the length of the value.
pub fn getsockopt(fd: Fd, level: i32, option: i32, value: &mut [u8]) -> Result<usize> {
    let mut len = value.len() as u32;
    // SAFETY: the kernel writes at most `len` bytes.
    unsafe { syscall!(getsockopt, fd, level, option, value.as_mut_ptr(), &mut len) }?;
    Ok(value.len().min(len as usize))
}

/// The kernel's `struct msghdr`: three spans of memory, then flags.
type Message = [usize; 7];

pub fn sendmsg(fd: Fd, pieces: &[Piece], control: &[u8], flags: i32, to: &[u8]) -> Result<usize> {
    let name = if to.is_empty() { 0 } else { to.as_ptr() as usize };
    let message: Message =
        [name, to.len(), pieces.as_ptr() as usize, pieces.len(), control.as_ptr() as usize, control.len(), 0];
    // SAFETY: the kernel only reads these spans.
    unsafe { syscall!(sendmsg, fd, &message, flags) }
}

/// Returns the lengths of the data and of the control messages, and the message's flags.
pub fn recvmsg(
    fd: Fd,
    pieces: &[PieceMut],
    control: &mut [u8],
    flags: i32,
    from: &mut Address,
) -> Result<(usize, usize, i32)> {
    let (name, control_start) = (from.bytes.as_mut_ptr() as usize, control.as_mut_ptr() as usize);
    let mut message: Message =
        [name, from.bytes.len(), pieces.as_ptr() as usize, pieces.len(), control_start, control.len(), 0];
    // SAFETY: each span is writable.
    let count = unsafe { syscall!(recvmsg, fd, &mut message, flags) }?;
    from.len = message[1] as u32;
    Ok((count, message[5].min(control.len()), message[6] as i32))
}
