"""The stub resolver, against a name server of our own on loopback."""

import _dns
import _resolver
import socket
import threading

udp, tcp = socket.socket(type=socket.SOCK_DGRAM), socket.create_server(("127.0.0.1", 0))
udp.bind(server := tcp.getsockname())


def reply(query, over_tcp):
    count = {b"one": 1, b"big": 40}.get(query[13:16], 0)
    flags = b"\x81\x83" if count == 0 else b"\x83\x80" if count > 1 and not over_tcp else b"\x81\x80"
    records = [b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + bytes([10, 0, 0, n]) for n in range(count)] * (flags == b"\x81\x80")
    whole = query[:2] + flags + b"\0\1" + len(records).to_bytes(2) + bytes(4) + query[12:] + b"".join(records)
    return whole[:5] if query[13:16] == b"bad" else whole


def serve_udp():
    while True:
        query, client = udp.recvfrom(512)
        udp.sendto(reply(query, False), client)


def serve_tcp():
    with tcp.accept()[0] as connection:
        answer = reply(connection.recv(512)[2:], True)
        connection.sendall(len(answer).to_bytes(2) + answer)


for serve in (serve_udp, serve_tcp):
    threading.Thread(target=serve, daemon=True).start()
with socket.socket(type=socket.SOCK_DGRAM) as silent:
    silent.bind(("127.0.0.1", 0))
    print(_dns.ask([silent.getsockname()], "one.test", _dns.A, 0.05))
print(_dns.ask([server], "one.test", _dns.A, 30), len(_dns.ask([server], "big.test", _dns.A, 30)))
print(_dns.ask([server], "not.test", _dns.A, 30), _dns.ask([server], "bad.test", _dns.A, 30))

# getaddrinfo, with files of our own in place of the system's. Queries for port 53 go to the server above.
files = {
    "/etc/hosts": [["192.0.2.7", "listed", "alias"]],
    "/etc/resolv.conf": [["nameserver", "127.0.0.1"], ["search", "first.test", "second.test"], ["options", "timeout:30"]],
}
ask, _resolver._table = _dns.ask, files.get
_dns.ask = lambda servers, name, *rest: print("asks", servers[0], name) or ask([server], name, *rest)
for host in ("alias", "one", "not", "not.here", "not.there.", "bad"):
    try:
        print(socket.getaddrinfo(host, 80, socket.AF_INET, socket.SOCK_STREAM)[0][4])
    except socket.gaierror as error:
        print(error)
