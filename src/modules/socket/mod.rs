//! `_socket`. Names are looked up by `lib/_resolver.py`.

mod address;
mod class;
mod transfer;

use super::blocking::Duration;
use crate::object::prelude::*;
use crate::rt::sys::{self, Errno, Fd};
use class::{SOCKET, Socket};
use core::net::{Ipv4Addr, Ipv6Addr};
use linux_raw_sys::net::{self, AF_INET, AF_INET6, AF_UNIX, SOCK_STREAM};

pub static DEF: ModuleDef = ModuleDef {
    name: "_socket",
    doc: "Sockets, at the lowest level. The socket module is their public face.",
    functions: &[FUNCTIONS, LOOKUPS, SWAPS],
    types: &[&SOCKET],
    init,
};

const SOCK_CLOEXEC: i32 = linux_raw_sys::general::O_CLOEXEC as i32;
const SOCK_NONBLOCK: i32 = linux_raw_sys::general::O_NONBLOCK as i32;

#[rustfmt::skip]
const LIBRARY_CONSTANTS: &[(&str, i64)] = &[
    ("SOCK_CLOEXEC", SOCK_CLOEXEC as i64), ("SOCK_NONBLOCK", SOCK_NONBLOCK as i64), ("SOMAXCONN", 4096), ("SO_RCVTIMEO", 20),
    ("SO_SNDTIMEO", 21), ("INADDR_ANY", 0), ("INADDR_BROADCAST", 0xFFFF_FFFF), ("INADDR_NONE", 0xFFFF_FFFF),
    ("INADDR_LOOPBACK", 0x7F00_0001), ("IPPORT_RESERVED", 1024), ("IPPORT_USERRESERVED", 5000), ("IPV6_JOIN_GROUP", 20),
    ("IPV6_LEAVE_GROUP", 21), ("AI_PASSIVE", 1), ("AI_CANONNAME", 2), ("AI_NUMERICHOST", 4), ("AI_V4MAPPED", 8), ("AI_ALL", 16),
    ("AI_ADDRCONFIG", 32), ("AI_NUMERICSERV", 1024), ("NI_NUMERICHOST", 1), ("NI_NUMERICSERV", 2), ("NI_NOFQDN", 4),
    ("NI_NAMEREQD", 8), ("NI_DGRAM", 16), ("NI_MAXHOST", 1025), ("NI_MAXSERV", 32), ("EAI_BADFLAGS", -1), ("EAI_NONAME", -2),
    ("EAI_AGAIN", -3), ("EAI_FAIL", -4), ("EAI_NODATA", -5), ("EAI_FAMILY", -6), ("EAI_SOCKTYPE", -7), ("EAI_SERVICE", -8),
    ("EAI_ADDRFAMILY", -9), ("EAI_MEMORY", -10), ("EAI_SYSTEM", -11), ("EAI_OVERFLOW", -12),
];

fn init(vm: &Vm, module: &Module) -> PyResult<()> {
    module.add_constants(vm, LIBRARY_CONSTANTS)?;
    module.add_constants(vm, constants!(net:
        AF_UNSPEC AF_UNIX AF_INET AF_INET6 AF_NETLINK SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SHUT_RD SHUT_WR
        SHUT_RDWR SOL_SOCKET SOL_IP SOL_TCP SOL_UDP SO_DEBUG SO_REUSEADDR SO_REUSEPORT SO_TYPE SO_ERROR SO_DONTROUTE SO_BROADCAST
        SO_SNDBUF SO_RCVBUF SO_KEEPALIVE SO_OOBINLINE SO_PRIORITY SO_LINGER SO_PASSCRED SO_PEERCRED SO_RCVLOWAT SO_SNDLOWAT
        SO_BINDTODEVICE SO_ACCEPTCONN SO_PEERSEC SO_PASSSEC SO_MARK SO_PROTOCOL SO_DOMAIN SO_INCOMING_CPU SCM_RIGHTS
        SCM_CREDENTIALS MSG_OOB MSG_PEEK MSG_DONTROUTE MSG_CTRUNC MSG_TRUNC MSG_DONTWAIT MSG_EOR MSG_WAITALL MSG_CONFIRM
        MSG_ERRQUEUE MSG_NOSIGNAL MSG_MORE MSG_CMSG_CLOEXEC IPPROTO_IP IPPROTO_ICMP IPPROTO_IGMP IPPROTO_TCP IPPROTO_UDP
        IPPROTO_IPV6 IPPROTO_ICMPV6 IPPROTO_SCTP IPPROTO_RAW IP_TOS IP_TTL IP_HDRINCL IP_OPTIONS IP_PKTINFO IP_RECVTOS
        IP_TRANSPARENT IP_MULTICAST_IF IP_MULTICAST_TTL IP_MULTICAST_LOOP IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP
        IP_BIND_ADDRESS_NO_PORT IPV6_V6ONLY IPV6_UNICAST_HOPS IPV6_MULTICAST_IF IPV6_MULTICAST_HOPS IPV6_MULTICAST_LOOP
        IPV6_RECVPKTINFO IPV6_PKTINFO IPV6_RECVHOPLIMIT IPV6_HOPLIMIT IPV6_RECVTCLASS IPV6_TCLASS TCP_NODELAY TCP_MAXSEG
        TCP_CORK TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT TCP_SYNCNT TCP_LINGER2 TCP_DEFER_ACCEPT TCP_WINDOW_CLAMP TCP_INFO
        TCP_QUICKACK TCP_CONGESTION TCP_USER_TIMEOUT TCP_FASTOPEN TCP_NOTSENT_LOWAT TCP_MD5SIG TCP_THIN_DUPACK
        TCP_THIN_LINEAR_TIMEOUTS TCP_TIMESTAMP IPPROTO_AH IPPROTO_DSTOPTS IPPROTO_EGP IPPROTO_ESP IPPROTO_FRAGMENT IPPROTO_GRE
        IPPROTO_HOPOPTS IPPROTO_IDP IPPROTO_IPIP IPPROTO_NONE IPPROTO_PIM IPPROTO_PUP IPPROTO_ROUTING IPPROTO_RSVP IPPROTO_TP
        IPV6_CHECKSUM IPV6_DSTOPTS IPV6_HOPOPTS IPV6_NEXTHOP IPV6_RECVDSTOPTS IPV6_RECVHOPOPTS IPV6_RECVRTHDR IPV6_RTHDR
        IPV6_RTHDRDSTOPTS IP_ADD_SOURCE_MEMBERSHIP IP_DROP_SOURCE_MEMBERSHIP IP_BLOCK_SOURCE IP_UNBLOCK_SOURCE IP_RECVOPTS
        IP_RECVRETOPTS IP_RETOPTS IP_DEFAULT_MULTICAST_LOOP IP_DEFAULT_MULTICAST_TTL
    ))?;
    module.add(vm, "SocketType", &SOCKET)?;
    module.add(vm, "has_ipv6", true)?;
    module.add(vm, "error", &exc::OSError)?;
    module.add(vm, "timeout", &exc::TimeoutError)?;
    static LOOKUP_ERRORS: [Lazy<Type>; 2] = [const { Lazy::new() }; 2];
    LOOKUP_ERRORS.iter().zip(["gaierror", "herror"]).try_for_each(|(class, name)| {
        module.add(vm, name, class.get_or_try(|| Type::create(vm, &format!("socket.{name}"), &[&exc::OSError], "")))
    })
}

macro_rules! lookups {
    ($($name:literal)*) => {&[$(
        NativeDef::new($name, |_, vm, values, names, def| vm.call_with(&vm.import_attribute("_resolver", def.name)?, Args { values, names }))
            .doc("Look up a host, a service, a protocol or an interface.")
            .signature("($module, /, *args, **kwargs)")
    ),*]};
}

const LOOKUPS: &[NativeDef] = lookups!(
    "getaddrinfo" "getnameinfo" "gethostbyname" "gethostbyname_ex" "gethostbyaddr" "getservbyname" "getservbyport"
    "getprotobyname" "if_nameindex" "if_nametoindex" "if_indextoname"
);

static DEFAULT_TIMEOUT: Global<Cell<Option<Duration>>> = Global::new(Cell::new(None));

fn parse_timeout(vm: &Vm, timeout: &Value) -> PyResult<Option<Duration>> {
    match timeout.non_none().map(|timeout| Duration::of(vm, timeout, crate::rt::clock::SECOND)).transpose()? {
        Some(Duration(..0)) => raise!(vm, ValueError, "Timeout value out of range"),
        timeout => Ok(timeout),
    }
}

fn control_size(vm: &Vm, function: &str, length: isize, size: fn(usize) -> usize) -> PyResult<usize> {
    // Where lengths are padded, there must be room for the padding of any length.
    let overhead = if size(1) == size(2) { size(1) } else { size(0) };
    let size = usize::try_from(length).ok().filter(|&length| length <= i32::MAX as usize - overhead).map(size);
    size.ok_or_else(|| error!(vm, OverflowError, "{function}() argument out of range"))
}

macro_rules! byte_swaps {
    ($($name:ident $kind:ty),*) => { functions! { SWAPS: $(
        /// Convert an integer between the byte orders of this host and of the network.
        #[signature = "($module, x, /)"]
        fn $name(_vm: &Vm, number: $kind) -> $kind {
            number.swap_bytes()
        }
    )* } };
}

byte_swaps!(htons u16, ntohs u16, htonl u32, ntohl u32);

functions! { FUNCTIONS:
    /// Return two sockets that are connected to each other.
    #[signature = "($module, family=1, type=1, proto=0, /)"]
    fn socketpair(vm: &Vm, family: Option<i32>, kind: Option<i32>, protocol: Option<i32>) -> PyResult<(Ref<Socket>, Ref<Socket>)> {
        let (mut ends, kinds) = ([0; 2], [family.unwrap_or(AF_UNIX as i32), kind.unwrap_or(SOCK_STREAM as i32), protocol.unwrap_or(0)]);
        vm.checked(sys::socketpair(kinds[0], kinds[1] | SOCK_CLOEXEC, kinds[2], &mut ends))?;
        let [first, second] = ends.map(|fd| Socket::__new__(&SOCKET, vm, Args::NONE).and_then(|socket| socket.adopt(vm, fd, kinds).map(|()| socket)));
        Ok((first?, second?))
    }

    /// Close a socket's descriptor.
    #[signature = "($module, integer, /)"]
    fn close(vm: &Vm, fd: i32) -> PyResult<()> {
        vm.checked(vm.blocking(|| sys::close(fd)).or_else(|errno| if errno == Errno::ECONNRESET { Ok(()) } else { Err(errno) }))
    }

    /// Return a second descriptor for the same socket.
    #[signature = "($module, integer, /)"]
    fn dup(vm: &Vm, fd: i32) -> PyResult<Fd> {
        vm.checked(sys::duplicate(fd, 0))
    }

    /// Return the timeout that new sockets get.
    #[signature = "($module, /)"]
    fn getdefaulttimeout(_vm: &Vm) -> Option<f64> {
        DEFAULT_TIMEOUT.get().map(|timeout| timeout.0 as f64 / 1e9)
    }

    /// Set the timeout that new sockets get.
    #[signature = "($module, timeout, /)"]
    fn setdefaulttimeout(vm: &Vm, timeout: &Value) -> PyResult<()> {
        parse_timeout(vm, timeout).map(|timeout| DEFAULT_TIMEOUT.set(timeout))
    }

    /// Return this host's name.
    #[signature = "($module, /)"]
    fn gethostname(vm: &Vm) -> PyResult {
        vm.audit("socket.gethostname", Tuple::empty)?;
        vm.get_item(&vm.call(&vm.import_attribute("posix", "uname")?, &[])?, &1.into())
    }

    /// Set this host's name.
    #[signature = "($module, name, /)"]
    fn sethostname(vm: &Vm, name: &Value) -> PyResult<()> {
        vm.audit("socket.sethostname", || (name,))?;
        vm.checked(sys::sethostname(super::posix::fs_encode(vm, name)?.as_bytes()))
    }

    /// Return the four bytes of an IPv4 address, in any of its traditional forms.
    #[signature = "($module, ip_addr, /)"]
    fn inet_aton(vm: &Vm, text: &str) -> PyResult<Vec<u8>> {
        let address = address::parse_loosely(text).ok_or_else(|| error!(vm, OSError, "illegal IP address string passed to inet_aton"))?;
        Ok(address.octets().into())
    }

    /// Return the text of an IPv4 address.
    #[signature = "($module, packed_ip, /)"]
    fn inet_ntoa(vm: &Vm, packed: Buffer) -> PyResult<String> {
        let octets: [u8; 4] = packed.as_bytes().try_into().map_err(|_| error!(vm, OSError, "packed IP wrong length"))?;
        Ok(Ipv4Addr::from(octets).to_string())
    }

    /// Return the bytes of an IPv4 or IPv6 address.
    #[signature = "($module, af, ip, /)"]
    fn inet_pton(vm: &Vm, family: i32, text: &str) -> PyResult<Vec<u8>> {
        let octets = match family as u32 {
            AF_INET => text.parse().map(|address: Ipv4Addr| address.octets().into()),
            AF_INET6 => text.parse().map(|address: Ipv6Addr| address.octets().into()),
            _ => return Err(vm.os_error(Errno::EAFNOSUPPORT)),
        };
        octets.map_err(|_| error!(vm, OSError, "illegal IP address string passed to inet_pton"))
    }

    /// Return the text of an IPv4 or IPv6 address.
    #[signature = "($module, af, packed_ip, /)"]
    fn inet_ntop(vm: &Vm, family: i32, packed: Buffer) -> PyResult<String> {
        let text = match family as u32 {
            AF_INET => <[u8; 4]>::try_from(packed.as_bytes()).map(|octets| Ipv4Addr::from(octets).to_string()),
            AF_INET6 => <[u8; 16]>::try_from(packed.as_bytes()).map(|octets| Ipv6Addr::from(octets).to_string()),
            _ => return raise!(vm, ValueError, "unknown address family {family}"),
        };
        text.map_err(|_| error!(vm, ValueError, "invalid length of packed IP address string"))
    }

    /// Return the length of a control message with this much data.
    #[signature = "($module, length, /)"]
    fn CMSG_LEN(vm: &Vm, length: isize) -> PyResult<usize> {
        control_size(vm, "CMSG_LEN", length, |length| transfer::CONTROL_HEADER + length)
    }

    /// Return the room that a control message with this much data takes.
    #[signature = "($module, length, /)"]
    fn CMSG_SPACE(vm: &Vm, length: isize) -> PyResult<usize> {
        control_size(vm, "CMSG_SPACE", length, |length| transfer::CONTROL_HEADER + length.next_multiple_of(8))
    }
}
