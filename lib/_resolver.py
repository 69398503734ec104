"""The look-ups that _socket offers: hosts from /etc/hosts and DNS, services, protocols and interfaces."""

import _socket
import errno
import posix
import sys
from _socket import AF_INET, AF_INET6, AF_UNSPEC, SOCK_DGRAM, SOCK_RAW, SOCK_STREAM, gaierror, herror

import _dns

_MESSAGES = {
    _socket.EAI_BADFLAGS: "Bad value for ai_flags",
    _socket.EAI_NONAME: "Name or service not known",
    _socket.EAI_AGAIN: "Temporary failure in name resolution",
    _socket.EAI_FAMILY: "ai_family not supported",
    _socket.EAI_SOCKTYPE: "ai_socktype not supported",
    _socket.EAI_SERVICE: "Servname not supported for ai_socktype",
    _socket.EAI_ADDRFAMILY: "Address family for hostname not supported",
}
_KINDS = ((SOCK_STREAM, _socket.IPPROTO_TCP, "tcp"), (SOCK_DGRAM, _socket.IPPROTO_UDP, "udp"), (SOCK_RAW, 0, ""))

Address = tuple[str, int] | tuple[str, int, int, int]


def _failure(code: int) -> OSError:
    return gaierror(code, _MESSAGES[code])


def _table(path: str) -> list[list[str]]:
    """Return the words of each line that has at least two, without comments."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return [words for line in file if len(words := line.partition("#")[0].split()) > 1]
    except OSError:
        return []


def _text(host: object) -> str:
    if isinstance(host, str):
        return host if host.isascii() else host.encode("idna").decode()
    if isinstance(host, bytes | bytearray):
        return host.decode("latin-1")
    raise TypeError(f"str, bytes or bytearray expected, not {type(host).__name__}")


def _family(address: str) -> int:
    return AF_INET6 if ":" in address else AF_INET


def _numeric(host: str) -> str | None:
    """Return an address in its usual form, or None for a name."""
    try:
        if ":" in host:
            return _socket.inet_ntop(AF_INET6, _socket.inet_pton(AF_INET6, host.partition("%")[0]))
        return _socket.inet_ntoa(_socket.inet_aton(host))
    except OSError:
        return None


def _ask(name: str, kinds: list[int]) -> list[tuple[str, str]]:
    """Ask the name servers of /etc/resolv.conf, trying its search domains."""
    settings = _table("/etc/resolv.conf")
    options = dict(option.partition(":")[::2] for words in settings if words[0] == "options" for option in words[1:])
    servers = [(words[1], 53) for words in settings if words[0] == "nameserver" and _numeric(words[1])]
    servers = (servers[:3] or [("127.0.0.1", 53)]) * int(options.get("attempts", 2))
    domains = next((words[1:] for words in reversed(settings) if words[0] in ("search", "domain")), [])
    searched = [] if name.endswith(".") else [f"{name}.{domain}" for domain in domains]
    is_qualified = name.count(".") >= int(options.get("ndots", 1))
    for candidate in [name, *searched] if is_qualified else [*searched, name]:
        found = []
        for kind in kinds:
            records = _dns.ask(servers, candidate, kind, int(options.get("timeout", 5)))
            if records is None:
                raise _failure(_socket.EAI_AGAIN)
            found += records
        if found:
            return found
    return []


def _lookup(host: str, family: int) -> tuple[str, list[str], list[str]]:
    """Return a host's canonical name, its aliases and its addresses."""
    if address := _numeric(host):
        if family not in (AF_UNSPEC, _family(address)):
            raise _failure(_socket.EAI_ADDRFAMILY)
        return host, [], [address]
    rows = [row for row in _table("/etc/hosts") if host.lower() in map(str.lower, row[1:]) and _numeric(row[0])]
    if not rows and f".{host.lower().rstrip('.')}".endswith(".localhost"):
        rows = [["127.0.0.1", "localhost"], ["::1", "localhost"]]
    if rows := [row for row in rows if family in (AF_UNSPEC, _family(row[0]))]:
        return rows[0][1], rows[0][2:], list(dict.fromkeys(row[0] for row in rows))
    kinds = [kind for kind, its in ((_dns.A, AF_INET), (_dns.AAAA, AF_INET6)) if family in (AF_UNSPEC, its)]
    if records := _ask(host, kinds):
        return records[0][0], [host] * (records[0][0] != host), [address for _, address in records]
    raise _failure(_socket.EAI_NONAME)


def _names_of(address: str) -> list[str]:
    for row in _table("/etc/hosts"):
        if _numeric(row[0]) == address:
            return row[1:]
    packed = _socket.inet_pton(_family(address), address)
    parts, zone = (packed.hex(), "ip6") if ":" in address else (address.split("."), "in-addr")
    try:
        return [name for _, name in _ask(f"{'.'.join(reversed(parts))}.{zone}.arpa.", [_dns.PTR])]
    except gaierror:
        return []


def _services(protocol: str | None) -> list[tuple[int, list[str]]]:
    rows = [(*row[1].partition("/")[::2], [row[0], *row[2:]]) for row in _table("/etc/services")]
    return [(int(port), names) for port, its, names in rows if port.isdecimal() and protocol in (None, its)]


def first_address(host: str, family: int) -> str:
    return _lookup(_text(host), family)[2][0]


def getaddrinfo(
    host: object, port: object, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> list[tuple[int, int, int, str, Address]]:
    if not isinstance(host, str | bytes | None):
        raise TypeError("getaddrinfo() argument 1 must be string or None")
    if not isinstance(port, int | str | bytes | None):
        raise OSError("Int or String expected")
    sys.audit("socket.getaddrinfo", host, port, family, type, proto)
    if family not in (AF_UNSPEC, AF_INET, AF_INET6):
        raise _failure(_socket.EAI_FAMILY)
    service = port.decode() if isinstance(port, bytes) else port.encode().decode() if isinstance(port, str) else port
    kinds = [(kind, number, name) for kind, number, name in _KINDS if type in (0, kind) and proto in (0, number)]
    if type == SOCK_RAW:
        kinds = [(SOCK_RAW, proto, "")]
    if not kinds:
        raise _failure(_socket.EAI_SOCKTYPE)
    if not isinstance(service, str) or service.isdecimal() or not service:
        ports = [(kind, number, int(service or 0)) for kind, number, _ in kinds if 0 <= int(service or 0) < 65536]
    elif flags & _socket.AI_NUMERICSERV:
        raise _failure(_socket.EAI_NONAME)
    else:
        ports = [
            (kind, number, at) for kind, number, name in kinds for at, names in _services(name) if service in names
        ]
    if not ports:
        raise _failure(_socket.EAI_SERVICE)

    name = "" if host is None else _text(host)
    if host is None and port is not None:
        addresses = ["0.0.0.0", "::"] if flags & _socket.AI_PASSIVE else ["::1", "127.0.0.1"]
        canonical, addresses = "", [address for address in addresses if family in (AF_UNSPEC, _family(address))]
    elif not name or flags & _socket.AI_NUMERICHOST and not _numeric(name):
        raise _failure(_socket.EAI_NONAME)
    else:
        canonical, _, addresses = _lookup(name, family)
    zone = name.partition("%")[2]
    scope = int(zone) if zone.isdecimal() else if_nametoindex(zone) if zone else 0
    results: list[tuple[int, int, int, str, Address]] = []
    for address in addresses:
        for kind, number, at in ports:
            shown = canonical if flags & _socket.AI_CANONNAME and not results else ""
            place: Address = (address, at, 0, scope) if ":" in address else (address, at)
            results.append((_family(address), kind, number, shown, place))
    return results


def getnameinfo(sockaddr: Address, flags: int, /) -> tuple[str, str]:
    if not isinstance(sockaddr, tuple):
        raise TypeError("getnameinfo() argument 1 must be a tuple")
    if not 2 <= len(sockaddr) <= 4 or not isinstance(sockaddr[0], str):
        raise TypeError("getnameinfo(): illegal sockaddr argument")
    sys.audit("socket.getnameinfo", sockaddr)
    host, port, flow, scope = (*sockaddr, 0, 0)[:4]
    if not 0 <= int(flow) <= 0xFFFFF:
        raise OverflowError("getnameinfo(): flowinfo must be 0-1048575.")
    if not (address := _numeric(str(host))):
        raise _failure(_socket.EAI_NONAME)
    names = [] if flags & _socket.NI_NUMERICHOST else _names_of(address)
    if not names and flags & _socket.NI_NAMEREQD:
        raise _failure(_socket.EAI_NONAME)
    services = [] if flags & _socket.NI_NUMERICSERV else _services("udp" if flags & _socket.NI_DGRAM else "tcp")
    service = next((names[0] for at, names in services if at == port), str(port))
    return names[0] if names else f"{address}%{if_indextoname(int(scope))}" if scope else address, service


def gethostbyname(host: object, /) -> str:
    return gethostbyname_ex(host)[2][0]


def gethostbyname_ex(host: object, /) -> tuple[str, list[str], list[str]]:
    sys.audit("socket.gethostbyname", host)
    name = _text(host)
    return _lookup({"": "0.0.0.0", "<broadcast>": "255.255.255.255"}.get(name, name), AF_INET)


def gethostbyaddr(host: object, /) -> tuple[str, list[str], list[str]]:
    sys.audit("socket.gethostbyaddr", host)
    address = first_address(_text(host), AF_UNSPEC)
    if names := _names_of(address):
        return names[0], names[1:], [address]
    raise herror(1, "Unknown host")


def getservbyname(servicename: str, protocolname: str | None = None, /) -> int:
    sys.audit("socket.getservbyname", servicename, protocolname)
    for port, names in _services(protocolname):
        if servicename in names:
            return port
    raise OSError("service/proto not found")


def getservbyport(port: int, protocolname: str | None = None, /) -> str:
    if not 0 <= port < 65536:
        raise OverflowError("getservbyport: port must be 0-65535.")
    sys.audit("socket.getservbyport", port, protocolname)
    for at, names in _services(protocolname):
        if at == port:
            return names[0]
    raise OSError("port/proto not found")


def getprotobyname(name: str, /) -> int:
    for row in _table("/etc/protocols"):
        if name in (row[0], *row[2:]):
            return int(row[1])
    raise OSError("protocol not found")


def if_nameindex() -> list[tuple[int, str]]:
    interfaces = []
    for entry in posix.scandir("/sys/class/net"):
        if entry.is_dir():
            with open(f"{entry.path}/ifindex", "rb") as file:
                interfaces.append((int(file.read()), entry.name))
    return sorted(interfaces)


def if_nametoindex(name: str, /) -> int:
    wanted = _text(posix.fspath(name))
    for index, known in if_nameindex():
        if known == wanted:
            return index
    raise OSError("no interface with this name")


def if_indextoname(index: int, /) -> str:
    if not 0 <= index < 1 << 32:
        raise OverflowError("index is out of range")
    if name := dict(if_nameindex()).get(index):
        return name
    raise OSError(errno.ENXIO, posix.strerror(errno.ENXIO))
