//! Sending and receiving.

use super::class::Socket;
use crate::modules::posix::{pieces_of, writable_pieces_of};
use crate::object::prelude::*;
use crate::rt::sys::{self, Address, PieceMut};
use linux_raw_sys::general::{POLLIN, POLLOUT};

/// A control message starts with its length, its level and its type.
pub const CONTROL_HEADER: usize = 16;

fn pack_control(vm: &Vm, messages: &Value) -> PyResult<Vec<u8>> {
    let mut packed = Vec::new();
    for message in vm.iterate(messages)? {
        let message = vm.to_tuple(&message?)?;
        let [level, kind, data] = message.items() else {
            return raise!(vm, TypeError, "[sendmsg ancillary data items]() argument must be sequence of length 3");
        };
        let number = |value| {
            vm.to_bounded_int(value, i32::MIN.into(), i32::MAX.into(), "int")
                .map(|number| (number as i32).to_ne_bytes())
        };
        let data = vm.buffer(data)?;
        packed.try_extend(
            vm,
            &[
                &(CONTROL_HEADER + data.as_bytes().len()).to_ne_bytes()[..],
                &number(level)?,
                &number(kind)?,
                data.as_bytes(),
            ]
            .concat(),
        )?;
        packed.resize(packed.len().next_multiple_of(8), 0);
    }
    Ok(packed)
}

fn unpack_control(vm: &Vm, mut packed: &[u8]) -> PyResult<Vec<Value>> {
    let mut messages = Vec::new();
    while let Some((length, rest)) = packed.split_first_chunk()
        && let Some((level, rest)) = rest.split_first_chunk()
        && let Some((kind, rest)) = rest.split_first_chunk()
    {
        let length = usize::from_ne_bytes(*length).saturating_sub(CONTROL_HEADER).min(rest.len());
        messages.push((i32::from_ne_bytes(*level), i32::from_ne_bytes(*kind), &rest[..length]).into_py(vm)?);
        packed = rest.get(length.next_multiple_of(8)..).unwrap_or_default();
    }
    Ok(messages)
}

fn checked_size(vm: &Vm, size: isize, function: &str) -> PyResult<usize> {
    size.try_into().map_err(|_| error!(vm, ValueError, "negative buffersize in {function}"))
}

fn zeroed(vm: &Vm, size: isize, function: &str) -> PyResult<Vec<u8>> {
    let mut bytes = try_vec(vm, checked_size(vm, size, function)?)?;
    bytes.resize(size as usize, 0);
    Ok(bytes)
}

impl Socket {
    fn receive(&self, vm: &Vm, size: isize, flags: Option<i32>, function: &str) -> PyResult<(Ref<Bytes>, Address)> {
        let (size, flags, mut from) = (checked_size(vm, size, function)?, flags.unwrap_or(0), Address::default());
        let bytes = Bytes::read(vm, size, |room| {
            // With this flag the kernel may count bytes that it does not store.
            if flags as u32 & linux_raw_sys::net::MSG_TRUNC != 0 {
                room.fill(0);
            }
            self.perform(vm, POLLIN, self.deadline(), |fd| sys::recvfrom(fd, room, flags, &mut from))
        })?;
        Ok((bytes, from))
    }

    fn receive_message(
        &self,
        vm: &Vm,
        pieces: &[PieceMut],
        control: Option<isize>,
        flags: Option<i32>,
    ) -> PyResult<(usize, Vec<Value>, i32, Address)> {
        let size @ 0..=0x7FFF_FFFF = control.unwrap_or(0) else {
            return raise!(vm, ValueError, "invalid ancillary data buffer length");
        };
        let (mut control, mut from) = (zeroed(vm, size, "")?, Address::default());
        let (count, used, flags) = self.perform(vm, POLLIN, self.deadline(), |fd| {
            sys::recvmsg(fd, pieces, &mut control, flags.unwrap_or(0), &mut from)
        })?;
        Ok((count, unpack_control(vm, &control[..used])?, flags, from))
    }
}

methods! { impl Socket as TRANSFERS:
    /// Receive at most buffersize bytes.
    #[signature = "($self, buffersize, flags=0, /)"]
    fn recv(&self, vm: &Vm, size: isize, flags: Option<i32>) -> PyResult<Ref<Bytes>> {
        if size == 0 { Bytes::new(vm, b"") } else { Ok(self.receive(vm, size, flags, "recv")?.0) }
    }

    /// Receive at most buffersize bytes, and return them with the sender's address.
    #[signature = "($self, buffersize, flags=0, /)"]
    fn recvfrom(&self, vm: &Vm, size: isize, flags: Option<i32>) -> PyResult<(Ref<Bytes>, Address)> {
        self.receive(vm, size, flags, "recvfrom")
    }

    /// Receive into a buffer, and return how many bytes came.
    #[signature = "($self, /, buffer, nbytes=0, flags=0)"]
    fn recv_into(&self, vm: &Vm, buffer: WritableBuffer, size: Option<isize>, flags: Option<i32>) -> PyResult<usize> {
        if buffer.as_bytes().is_empty() && size.unwrap_or(0) == 0 { Ok(0) } else { Ok(self.recvfrom_into(vm, buffer, size, flags)?.0) }
    }

    /// Receive into a buffer, and return how many bytes came and the sender's address.
    #[signature = "($self, /, buffer, nbytes=0, flags=0)"]
    fn recvfrom_into(&self, vm: &Vm, buffer: WritableBuffer, size: Option<isize>, flags: Option<i32>) -> PyResult<(usize, Address)> {
        let (bytes, mut from) = (buffer.as_mut_bytes(), Address::default());
        let bytes = match size.unwrap_or(0) {
            0 => bytes,
            size @ 1.. => bytes.get_mut(..size as usize).ok_or_else(|| error!(vm, ValueError, "buffer too small for requested bytes"))?,
            _ => return raise!(vm, ValueError, "negative buffersize in recv_into"),
        };
        self.perform(vm, POLLIN, self.deadline(), |fd| sys::recvfrom(fd, bytes, flags.unwrap_or(0), &mut from)).map(|count| (count, from))
    }

    /// Receive a message, and return its data, its control messages, its flags and the sender's address.
    #[signature = "($self, bufsize, ancbufsize=0, flags=0, /)"]
    fn recvmsg(&self, vm: &Vm, size: isize, control: Option<isize>, flags: Option<i32>) -> PyResult {
        let mut bytes = zeroed(vm, size, "recvmsg()")?;
        let (count, messages, flags, from) = self.receive_message(vm, &[PieceMut::new(&mut bytes)], control, flags)?;
        (&bytes[..count.min(bytes.len())], messages, flags, from).into_py(vm)
    }

    /// Receive a message into several buffers in turn.
    #[signature = "($self, buffers, ancbufsize=0, flags=0, /)"]
    fn recvmsg_into(&self, vm: &Vm, buffers: &Value, control: Option<isize>, flags: Option<i32>) -> PyResult {
        writable_pieces_of(vm, buffers, |pieces| self.receive_message(vm, pieces, control, flags)).into_py(vm)
    }

    /// Send bytes, and return how many went.
    #[signature = "($self, data, flags=0, /)"]
    fn send(&self, vm: &Vm, data: Buffer, flags: Option<i32>) -> PyResult<usize> {
        self.perform(vm, POLLOUT, self.deadline(), |fd| sys::sendto(fd, data.as_bytes(), flags.unwrap_or(0), &[]))
    }

    /// Send all the bytes.
    #[signature = "($self, data, flags=0, /)"]
    fn sendall(&self, vm: &Vm, data: Buffer, flags: Option<i32>) -> PyResult<()> {
        let (mut rest, deadline) = (data.as_bytes(), self.deadline());
        loop {
            rest = &rest[self.perform(vm, POLLOUT, deadline, |fd| sys::sendto(fd, rest, flags.unwrap_or(0), &[]))?..];
            vm.check_signals()?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    /// Send bytes to an address, which may follow flags.
    #[signature = "($self, /, *args)"]
    fn sendto(&self, vm: &Vm, args: &[Value]) -> PyResult<usize> {
        let (data, flags, to) = match args {
            [data, to] => (vm.buffer(data)?, 0, to),
            [data, flags, to] => (vm.buffer(data)?, vm.to_isize(flags)? as i32, to),
            _ => return raise!(vm, TypeError, "sendto() takes 2 or 3 arguments ({} given)", args.len()),
        };
        vm.audit("socket.sendto", || (self, to))?;
        let to = self.address(vm, to, "sendto")?;
        self.perform(vm, POLLOUT, self.deadline(), |fd| sys::sendto(fd, data.as_bytes(), flags, to.as_bytes()))
    }

    /// Send several buffers as one message, with control messages.
    #[signature = "($self, buffers, ancdata=(), flags=0, address=None, /)"]
    fn sendmsg(&self, vm: &Vm, buffers: &Value, messages: Option<&Value>, flags: Option<i32>, to: Option<&Value>) -> PyResult<usize> {
        vm.audit("socket.sendmsg", || (self, to))?;
        let to = to.map_or(Ok(Address::new(&[])), |to| self.address(vm, to, "sendmsg"))?;
        let control = messages.map_or(Ok(Vec::new()), |messages| pack_control(vm, messages))?;
        pieces_of(vm, buffers, |pieces| self.perform(vm, POLLOUT, self.deadline(), |fd| sys::sendmsg(fd, pieces, &control, flags.unwrap_or(0), to.as_bytes())))
    }
}
