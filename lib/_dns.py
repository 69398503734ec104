"""A stub resolver: asks one question of a name server, over UDP and then TCP if the answer is cut short."""

import _socket
import posix

A, CNAME, PTR, AAAA = 1, 5, 12, 28
_NO_SUCH_NAME = 3
_TRUNCATED = 0x02


def _name_at(message: bytes, offset: int) -> tuple[str, int]:
    """Return a name, which may be compressed, and the offset after it."""
    labels: list[str] = []
    end = 0
    for _ in range(255):
        length = message[offset]
        if length == 0:
            return ".".join(labels), end or offset + 1
        if length >= 0xC0:
            offset, end = int.from_bytes(message[offset : offset + 2]) & 0x3FFF, end or offset + 2
        else:
            labels.append(message[offset + 1 : offset + 1 + length].decode("ascii"))
            offset += 1 + length
    raise ValueError("the name loops")


def _answers(message: bytes, kind: int) -> list[tuple[str, str]]:
    offset = _name_at(message, 12)[1] + 4
    found = []
    for _ in range(int.from_bytes(message[6:8])):
        owner, offset = _name_at(message, offset)
        start = offset + 10
        end = start + int.from_bytes(message[offset + 8 : start])
        if int.from_bytes(message[offset : offset + 2]) == kind:
            family = _socket.AF_INET if kind == A else _socket.AF_INET6
            value = _name_at(message, start)[0] if kind == PTR else _socket.inet_ntop(family, message[start:end])
            found.append((owner, value))
        offset = end
    return found


def read_reply(query: bytes, reply: bytes, kind: int) -> list[tuple[str, str]] | None:
    """Return a reply's records, or None if it is damaged, reports a failure or answers another query."""
    is_ours = reply[:2] == query[:2] and reply[12 : len(query)].lower() == query[12:].lower()
    try:
        return _answers(reply, kind) if is_ours and reply[3] & 15 in (0, _NO_SUCH_NAME) else None
    except (ValueError, IndexError):
        return None


def _exchange(server: tuple[str, int], query: bytes, timeout: float, over_tcp: bool) -> bytes:
    family = _socket.AF_INET6 if ":" in server[0] else _socket.AF_INET
    connection = _socket.socket(family, _socket.SOCK_STREAM if over_tcp else _socket.SOCK_DGRAM)
    try:
        connection.settimeout(timeout)
        connection.connect(server)
        if not over_tcp:
            connection.send(query)
            return connection.recv(65535)
        connection.sendall(len(query).to_bytes(2) + query)
        reply = b""
        while len(reply) < 2 + int.from_bytes(reply[:2]) and (more := connection.recv(65535)):
            reply += more
        return reply[2:]
    finally:
        connection.close()


def ask(servers: list[tuple[str, int]], name: str, kind: int, timeout: float) -> list[tuple[str, str]] | None:
    """Return the owners and values of a name's records, or None if no server gives a usable reply."""
    labels = name.rstrip(".").encode().split(b".")
    if not all(0 < len(label) < 64 for label in labels):
        return []
    question = b"".join(bytes([len(label)]) + label for label in labels) + b"\0" + kind.to_bytes(2) + b"\0\1"
    for server in servers:
        query = posix.urandom(2) + b"\1\0\0\1\0\0\0\0\0\0" + question
        try:
            reply = _exchange(server, query, timeout, False)
            if len(reply) > 2 and reply[2] & _TRUNCATED:
                reply = _exchange(server, query, timeout, True)
        except OSError:
            continue
        if (records := read_reply(query, reply, kind)) is not None:
            return records
    return None
