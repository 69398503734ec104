//! Socket addresses, between Python's tuples and the kernel's structures.

use crate::modules::posix::fs_decode;
use crate::object::prelude::*;
use crate::rt::sys::Address;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use linux_raw_sys::net::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX};

/// An IPv4 address of one to four parts, in decimal, octal or hexadecimal. The last part fills the bytes that remain.
pub fn parse_loosely(text: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.as_bytes() {
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&part[2..], 16).ok(),
        [b'0', ..] => u32::from_str_radix(part, 8).ok(),
        [b'1'..=b'9', ..] => part.parse().ok(),
        _ => None,
    };
    let parts = text.split(' ').next()?.split('.').map(number).collect::<Option<Vec<_>>>()?;
    let (&last, leading) =
        parts.split_last().filter(|(_, leading)| leading.len() < 4 && leading.iter().all(|&part| part < 256))?;
    let high = leading.iter().zip([24, 16, 8]).fold(0, |high, (part, shift)| high | part << shift);
    (last <= u32::MAX >> (8 * leading.len())).then(|| (high | last).into())
}

fn host(vm: &Vm, family: u32, name: &Value) -> PyResult<Vec<u8>> {
    let text = match name.downcast::<Str>() {
        Some(text) => text.to_string(),
        None if vm.is_buffer(name) => String::from_utf8_lossy(vm.buffer(name)?.as_bytes()).into(),
        None => return raise!(vm, TypeError, "str, bytes or bytearray expected, not {}", name.type_name()),
    };
    let numeric = |text: &str| match (family, text.parse()) {
        (AF_INET, Ok(IpAddr::V4(address))) => Some(address.octets().to_vec()),
        (AF_INET6, Ok(IpAddr::V6(address))) => Some(address.octets().to_vec()),
        _ => None,
    };
    match text.as_str() {
        "" => Ok(vec![0; if family == AF_INET { 4 } else { 16 }]),
        "<broadcast>" if family == AF_INET => Ok(vec![255; 4]),
        _ if text.contains('\0') => raise!(vm, TypeError, "host name must not contain null character"),
        _ if let Some(octets) = numeric(&text) => Ok(octets),
        _ => {
            let found =
                vm.call2(&vm.import_attribute("_resolver", "first_address")?, &text.into_py(vm)?, &family.into())?;
            numeric(&vm.str(&found)?.to_string()).ok_or_else(|| error!(vm, OSError, "address family mismatched"))
        }
    }
}

pub fn encode(vm: &Vm, family: i32, address: &Value, function: &str) -> PyResult<Address> {
    let (family, tag) = (family as u32, (family as u16).to_ne_bytes());
    let (name, most, form) = match family {
        AF_UNIX => {
            let path =
                address.downcast::<Str>().map(|text| vm.encode(text, "utf-8", Some("surrogateescape"))).transpose()?;
            let path = path.map_or_else(|| vm.buffer(address), |path| Ok(Buffer::of_bytes(&path)))?;
            // An abstract name starts with a zero, and does not end with one.
            let end: &[u8] = if matches!(path.as_bytes(), [] | [0, ..]) { b"" } else { b"\0" };
            let fits = path.as_bytes().len() + end.len() <= 108;
            return if fits {
                Ok(Address::new(&[&tag, path.as_bytes(), end]))
            } else {
                raise!(vm, OSError, "AF_UNIX path too long")
            };
        }
        AF_INET => ("AF_INET", 2, "a pair (host, port)"),
        AF_INET6 => ("AF_INET6", 4, "a tuple (host, port[, flowinfo[, scopeid]])"),
        AF_NETLINK => ("AF_NETLINK", 2, "a pair (pid, groups)"),
        _ => return raise!(vm, OSError, "{function}(): bad family"),
    };
    let Some(parts) = address.downcast::<Tuple>().map(Tuple::items) else {
        return raise!(vm, TypeError, "{function}(): {name} address must be tuple, not {}", address.type_name());
    };
    if !(2..=most).contains(&parts.len()) {
        return raise!(vm, TypeError, "{name} address must be {form}");
    }
    let number =
        |index: usize, role: &str, most: u32| match parts.get(index).map_or(Ok(0), |part| vm.to_clamped_index(part))? {
            number if (0..=most as isize).contains(&number) => Ok(number as u32),
            _ => raise!(vm, OverflowError, "{function}(): {role} must be 0-{most}."),
        };
    if family == AF_NETLINK {
        return Ok(Address::new(&[
            &tag,
            &[0; 2],
            &number(0, "pid", u32::MAX)?.to_ne_bytes(),
            &number(1, "groups", u32::MAX)?.to_ne_bytes(),
        ]));
    }
    let (port, host) = ((number(1, "port", 0xFFFF)? as u16).to_be_bytes(), host(vm, family, &parts[0])?);
    if family == AF_INET {
        return Ok(Address::new(&[&tag, &port, &host, &[0; 8]]));
    }
    Ok(Address::new(&[
        &tag,
        &port,
        &number(2, "flowinfo", 0xF_FFFF)?.to_be_bytes(),
        &host,
        &number(3, "scopeid", u32::MAX)?.to_ne_bytes(),
    ]))
}

impl IntoPy for Address {
    fn into_py(self, vm: &Vm) -> PyResult {
        let Some((tag, rest)) = self.as_bytes().split_first_chunk() else { return Ok(Value::NONE) };
        fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
            bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
        }
        let port = u16::from_be_bytes(field(rest, 0));
        match u16::from_ne_bytes(*tag).into() {
            AF_UNIX if rest.first() == Some(&0) => rest.into_py(vm),
            AF_UNIX => fs_decode(vm, rest.split(|&byte| byte == 0).next().unwrap_or_default()).into_py(vm),
            AF_INET => (Ipv4Addr::from(field::<4>(rest, 2)).to_string(), port).into_py(vm),
            AF_INET6 => (
                Ipv6Addr::from(field::<16>(rest, 6)).to_string(),
                port,
                u32::from_be_bytes(field(rest, 2)),
                u32::from_ne_bytes(field(rest, 22)),
            )
                .into_py(vm),
            AF_NETLINK => (u32::from_ne_bytes(field(rest, 2)), u32::from_ne_bytes(field(rest, 6))).into_py(vm),
            family => (family, rest).into_py(vm),
        }
    }
}
